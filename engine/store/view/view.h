/* A view's insides, and the lookups that its questions share. */
#ifndef ACCRETE_STORE_VIEW_VIEW_H
#define ACCRETE_STORE_VIEW_VIEW_H

#include "accrete_view.h"
#include "store/pages.h"
#include "store/store.h"

struct accrete_viewer {
    char *directory;
    struct disk disk;
    bool borrowed; /* The environment is a store's. */
};

struct accrete_view {
    const char *directory;
    struct disk disk;
    struct ledger ledger;
    struct heading last;
    struct field field;
    uint64_t released_seq;
    struct scan scans[STACK_COUNT]; /* Each is opened at its first use, and is never held across a visit. */
    struct kept *kept;              /* What has been handed out. */
    struct buffer lists[3];         /* Working space for calls that have no visitor. */
};

/* A change gives its time as 0 until there is a clock. Here that is before all times. */
static inline int64_t view_time_of(const struct accrete_view *view, uint64_t seq, int64_t time_us)
{
    const bool timed =
        view->field.clock_us != ACCRETE_NO_TIME && seq > view->last.head.totals[TOTAL_UNTIMED_SEQ];
    return timed ? time_us : ACCRETE_NO_TIME;
}

/* Name the store in the message, if the fault is its own. */
enum accrete_status view_explain(const struct accrete_view *view, enum accrete_status status,
                                 struct accrete_error *error);

/* Zeroed memory that lasts until the view is closed, or NULL. */
void *view_allocate(struct accrete_view *view, size_t bytes);
/* A copy of a list in such memory, or NULL. */
void *view_keep_list(struct accrete_view *view, const struct buffer *list);
/* Replace a text with a copy that lasts as long. */
enum accrete_status view_keep(struct accrete_view *view, struct accrete_text *text,
                              struct accrete_error *error);

/* The value under a key, which is valid until the stack is next read; DELETED if there is none. */
enum accrete_status view_find(struct accrete_view *view, size_t stack, uint64_t key,
                              struct accrete_text *value, struct accrete_error *error);

/* A node's links or a group's members: the entries of an index whose keys begin with `owner`, from slot
 * `from` on. Skips `offset` of them, and fills `list` with at most `limit`, each with its slot as the key. */
struct listing {
    size_t index;
    uint64_t owner, from, offset, limit;
};
enum accrete_status view_list(struct accrete_view *view, struct listing listing, struct buffer *list,
                              struct accrete_error *error);

static inline struct entry *entries_of(const struct buffer *list)
{
    return (struct entry *)(void *)list->bytes;
}

static inline size_t entry_count(const struct buffer *list)
{
    return list->length / sizeof(struct entry);
}

/* Keep at most `limit` of a list's entries, evenly spaced. */
void entries_thin(struct buffer *list, size_t limit);

struct stored_node {
    uint32_t slot; /* 0 if there is none. */
    struct node_row row;
    double growth;
};

/* Those that take a slot report damage if it is empty, since an index or a row has named it. */
enum accrete_status view_node_at(struct accrete_view *view, uint64_t slot, struct stored_node *node,
                                 struct accrete_error *error);
enum accrete_status view_name_at(struct accrete_view *view, uint64_t slot, struct accrete_text *id,
                                 struct accrete_error *error);
enum accrete_status view_group_at(struct accrete_view *view, uint64_t slot, struct group_row *group,
                                  struct accrete_error *error);
enum accrete_status view_find_node(struct accrete_view *view, struct accrete_text id,
                                   struct stored_node *node, struct accrete_error *error);
/* *slot is 0 unless the id is alive. */
enum accrete_status view_find_group(struct accrete_view *view, uint64_t id, uint64_t *slot,
                                    struct group_row *group, struct accrete_error *error);

/* The id is valid until the names are next read. */
enum accrete_status view_describe(struct accrete_view *view, const struct stored_node *stored,
                                  struct accrete_node *node, struct accrete_error *error);

/* Visit the kept changes in the pages that an index of the history gives for a subject, newest first, from
 * `from_page` back. Those about other subjects come too. The visitor may set `done`, and read `page`. */
struct trail {
    size_t index;
    uint64_t subject, from_page;
    accrete_change_visitor *visit;
    void *context;
    uint64_t page;
    bool done;
};
enum accrete_status view_follow(struct accrete_view *view, struct trail *trail, struct accrete_error *error);

#endif
