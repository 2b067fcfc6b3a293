/* The engine's state as rows of bytes. docs/storage.md lists the fields.
 *
 * A commit holds the changed rows of each table in order of slot. Each is its slot, then its length and its
 * value; an empty value deletes the row. What can be recounted from the rows (shared neighbours, trees) is
 * not stored.
 */
#ifndef ACCRETE_STORE_ROWS_H
#define ACCRETE_STORE_ROWS_H

#include "engine.h"

/* In the order in which they are loaded. */
enum table { TABLE_GROUPS, TABLE_NAMES, TABLE_NODES, TABLE_EDGES, TABLE_PARTS, TABLE_COUNT };

/* All that is not in a row. Times and reals are stored as their 64 bits. */
enum total {
    TOTAL_EVENTS,
    TOTAL_SEQ,
    TOTAL_MOVES,
    TOTAL_IDS,
    TOTAL_ARRIVALS,
    TOTAL_SELF_LOOPS,
    TOTAL_ABSENT_REMOVALS,
    TOTAL_EXPIRED,
    TOTAL_FIRST_TIME,
    TOTAL_CLOCK,
    TOTAL_EDGE_CHANGES,
    TOTAL_SWEPT,
    TOTAL_SETTLED_WEIGHT,
    TOTAL_SAVINGS,
    TOTAL_REVIEW_ROUNDS,
    TOTAL_UNTIMED_SEQ,
    TOTAL_WEIGHT,
    TOTAL_MODULARITY,
    TOTAL_COUNT,
};

struct head {
    struct accrete_settings settings;
    uint64_t totals[TOTAL_COUNT];
    uint64_t highest[TABLE_COUNT], rows[TABLE_COUNT];
    struct accrete_text survey; /* Empty unless one is under way. Borrowed. */
};

struct reseating {
    uint32_t node, from, to;
};

struct renaming {
    uint64_t group, from, to;
};

struct accrete_commit {
    bool has_rows;
    struct head head;
    struct buffer changes, survey;
    struct buffer runs[TABLE_COUNT];
    struct buffer unlinked, unnamed; /* See notes.h. */
    struct buffer reseated, renamed; /* The nodes with another group, and the groups with another id. */
};

void head_write(const struct head *head, struct buffer *out);
struct accrete_stats head_stats(const struct head *head);
void head_read(struct cursor *in, struct head *head);

/* The slots that a table's rows are numbered by. */
struct slots *rows_slots(struct accrete *engine, enum table table);
/* Move the slots of a table's changed rows to engine->scratch. */
void rows_drain_changed(struct accrete *engine, enum table table);

/* Bring the engine's notes up to date with the changed rows in engine->scratch, and log the
 * differences in `commit`, unless it is NULL. */
void rows_note_changed(struct accrete *engine, enum table table, struct accrete_commit *commit);

enum { NODE_PINNED = 1, NODE_TIMED = 2 };
/* Of any row but an id. */
enum { FIXED_ROW_MAX = 127 };

/* Write at `out`, and return the end. */
char *row_write_group(const struct accrete *engine, uint32_t slot, char *out);

struct group_row {
    uint64_t id, regrouped_at;
    double drift;
    struct biography life;
    uint64_t inside_edges, edge_ends;
    double inside_weight, volume;
};

/* The fields that both methods have. The method's own follow. */
struct node_row {
    bool pinned;
    uint64_t arrival, degree, gained;
    int64_t joined_us;
    uint64_t group;
};

struct edge_row {
    uint64_t low, high, weight;
};

struct group_row row_read_group(struct cursor *in);
struct node_row row_read_node(struct cursor *in);

static inline bool row_is_time(int64_t time_us)
{
    return time_us == ACCRETE_NO_TIME ||
           (time_us > -ACCRETE_TIME_LIMIT_US && time_us < ACCRETE_TIME_LIMIT_US);
}

static inline struct edge_row row_read_edge(struct cursor *in)
{
    const uint64_t low = cursor_number(in);
    const uint64_t high = cursor_number(in);
    return (struct edge_row){low, high, cursor_has_more(in) ? cursor_number(in) : ACCRETE_MILLION};
}

/* Loading, inside engine_guard: begin, then each table's rows in order of slot and its end, then finish. */
void restore_begin(struct accrete *engine, const struct head *head);
enum accrete_status restore_row(struct accrete *engine, const struct head *head, enum table table,
                                uint32_t slot, struct accrete_text value, struct accrete_error *error);
/* The ends that an edge's row names, with slot 0 in place of any that is out of range. */
struct edge restore_peek_ends(const struct accrete *engine, struct accrete_text row);
/* Start reading the memory that some of the `count` edges from `ends` on will need. */
void restore_fetch_edges(const struct accrete *engine, const struct edge *ends, size_t count);
enum accrete_status restore_table_end(struct accrete *engine, const struct head *head, enum table table,
                                      struct accrete_error *error);
enum accrete_status restore_finish(struct accrete *engine, const struct head *head,
                                   struct accrete_error *error);

#endif
