/* What a shard keeps about its graphs, under a graph number of its own: the number of each name, and the
 * roster of the graphs that its last commit wrote. All calls here work inside a transaction, and turn the
 * disk to other graphs. */
#ifndef ACCRETE_STORE_CATALOG_H
#define ACCRETE_STORE_CATALOG_H

#include "store/graphs.h"
#include "store/store.h"

#define CATALOG_GRAPH UINT32_MAX
static const enum shelf SHELF_NAMES = SHELF_LEDGER, SHELF_ROSTERS = SHELF_HEADS;

/* The root's head counts the graphs, which are numbered from 1, with this total. */
enum { TOTAL_GRAPHS = TOTAL_IDS };

/* The value under it is the name. */
struct key catalog_key(struct accrete_text name, uint32_t graph);

/* *graph is 0 if there is no such name. */
enum accrete_status catalog_find(struct disk *disk, struct accrete_text name, uint32_t *graph,
                                 struct accrete_error *error);

/* Turn to a graph and read its state, unless there is none or it was dropped. */
enum accrete_status catalog_read_live(struct disk *disk, struct accrete_text name, struct ledger *ledger,
                                      struct heading *last, bool *found, struct accrete_error *error);

/* What a named graph has for a position. */
struct graph_position {
    uint64_t shard_commit;
    bool dropped;
};

void graph_position_write(struct graph_position position, struct buffer *out);
struct graph_position graph_position_of(const struct heading *heading);

struct roster_line {
    uint32_t graph;
    bool is_new, dropped;
    struct accrete_text name;
};

void roster_add(struct buffer *roster, struct roster_line line);

/* Visit the roster of a commit that is not released, with the disk turned to each graph. A store of a single
 * graph has none. Afterwards the disk is turned to the root. */
typedef enum accrete_status roster_visitor(void *context, struct roster_line line,
                                           struct accrete_error *error);
enum accrete_status roster_each(struct disk *disk, uint64_t commit, roster_visitor *visit, void *context,
                                struct accrete_error *error);

/* Free the graphs that commits up to `released` have dropped, and their rosters. It uses store->draft. */
enum accrete_status roster_release(struct accrete_store *store, uint64_t released,
                                   struct accrete_error *error);

#endif
