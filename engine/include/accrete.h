/* libaccrete: keeps the communities of a changing graph up to date, event by event.
 *
 * Events go into an engine with accrete_apply. accrete_take moves all that has happened since the last
 * take into a commit, which a store makes durable and whose changes the caller then publishes.
 *
 * After each event every node with an edge is in exactly one community and every community is connected.
 * The same events in the same order give the same changes, wherever the takes and restarts fall.
 *
 * Each engine, commit and store is used by one thread at a time, but the three may be on different
 * threads. A call that fails says why in its `error`. Text passed in is borrowed for the call, and text
 * handed to a visitor is valid until the visitor returns. Destroy and close functions accept NULL.
 */
#ifndef ACCRETE_H
#define ACCRETE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Times and weights are whole millionths: of a second, and of a unit of weight. */
#define ACCRETE_MILLION INT64_C(1000000)
#define ACCRETE_NO_TIME INT64_MIN
#define ACCRETE_TIME_LIMIT_US INT64_C(100000000000000000) /* 10^11 s; times lie strictly within ± this. */
#define ACCRETE_WEIGHT_MAX INT64_C(1000000000000000000)   /* 10^12 units, for one event. */
#define ACCRETE_WEIGHT_SUM_MAX (4 * ACCRETE_WEIGHT_MAX)   /* For the summed repeats of one pair. */
#define ACCRETE_ID_MAX 4096                               /* Bytes. */
#define ACCRETE_LIST_MAX 1000                             /* Nodes or parts in one change. */

enum accrete_status {
    ACCRETE_OK,
    ACCRETE_BAD_INPUT,   /* An event breaks a rule. */
    ACCRETE_TOO_LATE,    /* An added edge is already outside the window. */
    ACCRETE_NO_CLOCK,    /* There is a window, but neither this edge nor any earlier event has a time. */
    ACCRETE_NO_UNIT,     /* An edge has a weight, but CPM has no resolution in its unit. */
    ACCRETE_BAD_SETTING, /* A setting is out of range, or differs from the store's. */
    ACCRETE_NO_MEMORY,
    ACCRETE_CORRUPT, /* Stored or kept values disagree with a checksum or a recount. */
    ACCRETE_FAILED,  /* The outside world refused: a file, a lock, a broker. */
};

struct accrete_error {
    char message[1024];
};

/* Bytes with no terminator. */
struct accrete_text {
    const char *bytes;
    size_t length;
};

/* ---- Settings ---- */

enum accrete_method { ACCRETE_GUARDED, ACCRETE_PAPER };
enum accrete_objective { ACCRETE_MODULARITY, ACCRETE_CPM };
enum accrete_repeats { ACCRETE_KEEP, ACCRETE_SUM };

struct accrete_settings {
    enum accrete_method method;
    enum accrete_objective objective;
    double alpha;          /* 0 to 1: the weight of structure in G. Growth weighs 1 − alpha. */
    int64_t time_scale_us; /* The unit of a node's age in G. */
    /* Higher gives smaller communities. 0 is the default: 1 for modularity, and for CPM 0.2 with events that
     * have any weight but 1 refused, since the result would depend on their unit. */
    double resolution;
    int64_t max_degree; /* A node with more neighbours is kept in a community of its own; 0 for no limit. */
    int64_t window_us;  /* An edge expires this long after its last time; 0 for never. */
    enum accrete_repeats repeats;
    bool directed;   /* Keep a→b and b→a apart; the pair weighs their sum. */
    bool unweighted; /* Every linked pair weighs 1 in the communities, whatever its events said. */
};

struct accrete_settings accrete_default_settings(void);
double accrete_resolution(const struct accrete_settings *settings); /* With 0 replaced by its meaning. */

/* ---- Events in ---- */

enum accrete_op {
    ACCRETE_ADD_EDGE,
    ACCRETE_REMOVE_EDGE,
    ACCRETE_ADD_NODE,
    ACCRETE_REMOVE_NODE,
    ACCRETE_TICK,
    ACCRETE_DROP_GRAPH /* For named graphs. accrete_apply refuses it. */
};

struct accrete_event {
    enum accrete_op op;
    struct accrete_text src; /* The node, for add_node and remove_node. UTF-8 without NUL. */
    struct accrete_text dst;
    int64_t time_us; /* ACCRETE_NO_TIME: at the clock. A tick needs a time. */
    int64_t weight;  /* Millionths, 1 to ACCRETE_WEIGHT_MAX. Only add_edge reads it. */
};

/* Check what can be checked without a graph: the operation, ids, time and weight. */
enum accrete_status accrete_event_check(const struct accrete_event *event, struct accrete_error *error);

struct accrete;

/* Make an empty engine that no store backs. */
enum accrete_status accrete_create(const struct accrete_settings *settings, struct accrete **engine,
                                   struct accrete_error *error);
void accrete_destroy(struct accrete *engine);

/* Apply events one after another, and set *applied to how many were. Longer arrays are faster, because
 * the engine prefetches for the events ahead. On BAD_INPUT, TOO_LATE, NO_CLOCK or NO_UNIT, events[*applied]
 * was refused and changed nothing; go on after it if you wish. After NO_MEMORY only accrete_destroy is of
 * use, and a store still holds its last commit. */
enum accrete_status accrete_apply(struct accrete *engine, const struct accrete_event *events, size_t count,
                                  size_t *applied, struct accrete_error *error);

/* The same, but return OK early, after the first event that leaves more than `waiting_max` bytes of changes
 * waiting. One event can move a whole community, so this is how to bound the memory that changes take. */
enum accrete_status accrete_apply_some(struct accrete *engine, const struct accrete_event *events,
                                       size_t count, size_t waiting_max, size_t *applied,
                                       struct accrete_error *error);

/* ---- Changes out ---- */

enum accrete_change_type { ACCRETE_BORN, ACCRETE_SPLIT, ACCRETE_MOVED, ACCRETE_MERGED, ACCRETE_DIED };

/* Fields that a type does not use are zero. Community 0 means none. */
struct accrete_change {
    uint64_t seq;    /* From 1, with no gaps. */
    uint64_t event;  /* The accepted event that caused it, from 1. */
    int64_t time_us; /* The clock; 0 until an event has had a time. */
    enum accrete_change_type type;
    bool last;             /* The final change of its event. */
    uint64_t community;    /* All but moved. */
    uint64_t size;         /* All but moved: nodes afterwards in `community`, or for merged in `into`. */
    uint64_t into;         /* Merged. */
    const uint64_t *parts; /* Split: `community`, then the new ids. */
    size_t part_count;
    const struct accrete_text *nodes; /* Moved. */
    size_t node_count;
    uint64_t from, to;      /* Moved. */
    struct accrete_text by; /* Moved: the neighbour that drew a single node over; else empty. */
    double attraction;      /* Moved: G of `by` on the node. */
};

/* Any status but OK stops the walk, which returns it. */
typedef enum accrete_status accrete_change_visitor(void *context, const struct accrete_change *change,
                                                   struct accrete_error *error);

struct accrete_commit;

/* Returns NULL if memory is short. A commit can be filled again and again. */
struct accrete_commit *accrete_commit_create(void);
void accrete_commit_destroy(struct accrete_commit *commit);

/* Bytes of changes that wait in the engine. They pile up until they are taken. */
size_t accrete_waiting_bytes(const struct accrete *engine);

/* Replace the contents of `commit` with all that has happened since the last take. */
enum accrete_status accrete_take(struct accrete *engine, struct accrete_commit *commit,
                                 struct accrete_error *error);
enum accrete_status accrete_commit_each_change(const struct accrete_commit *commit,
                                               accrete_change_visitor *visit, void *context,
                                               struct accrete_error *error);

/* ---- Looking at the graph ---- */

struct accrete_stats {
    uint64_t events;  /* Accepted so far. */
    uint64_t changes; /* The last seq. */
    uint64_t nodes;
    uint64_t edges; /* Linked pairs. */
    uint64_t communities;
    uint64_t moves; /* Times that a node has gone from one community to another. */
    uint64_t self_loops, absent_removals, expired;
    int64_t clock_us; /* Or ACCRETE_NO_TIME. */
};

struct accrete_node {
    struct accrete_text id;
    uint64_t community;
    uint64_t degree;   /* k: neighbours. */
    uint64_t gained;   /* n: links gained since it joined. */
    int64_t joined_us; /* Or ACCRETE_NO_TIME. */
};

/* G = structure + growth. */
struct accrete_attraction {
    uint64_t shared;  /* s: neighbours of both. */
    double structure; /* α·k_i·k_j / r², where r = (k_i + k_j − s) / (s + 2). */
    double growth;    /* γ·n_i / ΔT; under `paper`, as last sampled. */
};

struct accrete_edge {
    struct accrete_text src, dst; /* In either order, unless the graph is directed. */
    int64_t weight;               /* Millionths. */
};

struct accrete_stats accrete_stats(const struct accrete *engine); /* O(1). */
double accrete_modularity(const struct accrete *engine);          /* At resolution 1. O(communities). */

/* False if there is no such node. The id in *node is valid until the next accrete_apply. */
bool accrete_find_node(const struct accrete *engine, struct accrete_text id, struct accrete_node *node);

/* The pull of `from` on `to`. False unless they are neighbours. */
bool accrete_find_attraction(const struct accrete *engine, struct accrete_text from, struct accrete_text to,
                             struct accrete_attraction *attraction);

/* Return false to stop. A directed graph gives each direction of a pair as an edge of its own. */
typedef bool accrete_node_visitor(void *context, const struct accrete_node *node);
typedef bool accrete_edge_visitor(void *context, const struct accrete_edge *edge);
void accrete_each_node(const struct accrete *engine, accrete_node_visitor *visit, void *context);
void accrete_each_edge(const struct accrete *engine, accrete_edge_visitor *visit, void *context);

/* Recount every kept value from the edges, and check that each community is connected. */
enum accrete_status accrete_verify(struct accrete *engine, struct accrete_error *error);

/* ---- The store ---- */

struct accrete_store;

enum accrete_access {
    ACCRETE_READ,  /* Sees the store as it was when opened, beside a writer or not. Close it soon. */
    ACCRETE_WRITE, /* Makes the directory and the store if need be. One writer at a time. */
};

/* What a store holds about its last commit. The text is valid until the store's next write. */
struct accrete_store_state {
    uint64_t commit;                  /* From 1. 0: nothing was written yet, and the rest is empty. */
    uint64_t released;                /* The last commit that was released. */
    uint64_t seq;                     /* Of the last change. */
    uint64_t dropped;                 /* The changes up to this seq are no longer kept. */
    struct accrete_text position;     /* As given to accrete_store_write. */
    struct accrete_settings settings; /* Those of the engine that wrote it. */
};

/* A process opens one directory at most once at a time. */
enum accrete_status accrete_store_open(const char *directory, enum accrete_access access,
                                       struct accrete_store **store, struct accrete_error *error);
void accrete_store_close(struct accrete_store *store);
struct accrete_store_state accrete_store_state(const struct accrete_store *store);

/* Build the engine as it was at the last commit, or an empty one if there is none. `settings` must equal
 * the stored ones; NULL takes those, or the defaults. Every take from that engine must then be written. */
enum accrete_status accrete_store_load(struct accrete_store *store, const struct accrete_settings *settings,
                                       struct accrete **engine, struct accrete_error *error);

/* Make a commit durable, all or nothing, together with two values that the store does not interpret:
 * the input `position`, and `rejects`, the input that was turned away and has yet to be reported. */
enum accrete_status accrete_store_write(struct accrete_store *store, const struct accrete_commit *commit,
                                        struct accrete_text position, struct accrete_text rejects,
                                        struct accrete_error *error);

/* Say that the output of all commits up to `commit` has been published. The store may then drop their
 * rejects and merge their rows with older ones. It is recorded with the next write or tidy. */
void accrete_store_release(struct accrete_store *store, uint64_t commit);

/* Keep about this many bytes of released changes; later writes drop the oldest. Not stored. */
#define ACCRETE_HISTORY_DEFAULT (UINT64_C(1) << 30)
void accrete_store_keep_history(struct accrete_store *store, uint64_t bytes);

/* Do one bounded step of merging, and set *more if another is due. Writes do their share by themselves;
 * call this when idle, and once before closing. */
enum accrete_status accrete_store_tidy(struct accrete_store *store, bool *more, struct accrete_error *error);

/* Visit the kept changes whose seq is above `after_seq`, in order. A reader gives up its snapshot here, so
 * that a slow visitor cannot bloat the store: load first. Fails if a writer drops changes not yet visited. */
enum accrete_status accrete_store_each_change(struct accrete_store *store, uint64_t after_seq,
                                              accrete_change_visitor *visit, void *context,
                                              struct accrete_error *error);

/* Visit the non-empty rejects of the unreleased commits above `after_commit`, in order. */
typedef enum accrete_status accrete_rejects_visitor(void *context, uint64_t commit,
                                                    struct accrete_text rejects, struct accrete_error *error);
enum accrete_status accrete_store_each_rejects(struct accrete_store *store, uint64_t after_commit,
                                               accrete_rejects_visitor *visit, void *context,
                                               struct accrete_error *error);

/* accrete_verify on an engine just loaded from the store, plus: the stored changes have no gap,
 * applying them gives the stored communities, and the indexes agree with both. */
enum accrete_status accrete_store_verify(struct accrete_store *store, struct accrete *engine,
                                         struct accrete_error *error);

/* Copy the store in `directory`, as of its last commit and beside a writer or not, to a new store in
 * `destination`. The copy is compact, and is either whole and synced or absent. */
enum accrete_status accrete_store_backup(const char *directory, const char *destination,
                                         struct accrete_error *error);

#ifdef __cplusplus
}
#endif

#endif
