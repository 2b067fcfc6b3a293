/* What a stored engine notes for the store's indexes. A row gives only its new value, and an index must also
 * be told which of its entries no longer hold. */
#ifndef ACCRETE_STORE_NOTES_H
#define ACCRETE_STORE_NOTES_H

#include "community/moments.h"
#include "support/buffer.h"

struct noted_group {
    weight_sum volume, inside_weight;
    uint64_t id;
};

struct notes {
    /* Since the last take. */
    struct buffer unlinked; /* Each struct edge that was removed. */
    struct buffer unnamed;  /* The slot and the id of each node that was. */

    /* As of the last take. */
    index_list seats;
    LIST(struct noted_group) groups;
    struct moments moments;
};

static inline void notes_unlink(struct notes *notes, struct edge ends)
{
    buffer_append(&notes->unlinked, &ends, sizeof ends);
}

static inline void notes_unname(struct notes *notes, uint32_t node, struct accrete_text id)
{
    buffer_put_number(&notes->unnamed, node);
    buffer_put_text(&notes->unnamed, id);
}

static inline void notes_free(struct notes *notes)
{
    buffer_free(&notes->unlinked);
    buffer_free(&notes->unnamed);
    list_free(notes->seats);
    list_free(notes->groups);
}

#endif
