/* Questions put to a store without loading its graph, whether its writer has finished, crashed or is running.
 *
 * A viewer is a way into one store, and any number of threads may open views from it at once. A view is a
 * snapshot of the last durable commit, used by one thread at a time. Opening one takes microseconds. It never
 * holds up the writer, but while it is open the writer reuses no page: open one for each question, and close
 * it before waiting for anything.
 *
 * Text and arrays that a call hands back are valid until the view is closed; those handed to a visitor, until
 * the visitor returns. A visitor may call the view. Any status but OK from it stops the walk, which returns
 * it. Weights are in millionths. A question about the past that the kept history cannot answer is BAD_INPUT.
 */
#ifndef ACCRETE_VIEW_H
#define ACCRETE_VIEW_H

#include "accrete.h"

#ifdef __cplusplus
extern "C" {
#endif

struct accrete_viewer;
struct accrete_view;

/* For a process that does not have this store open already. */
enum accrete_status accrete_viewer_open(const char *directory, struct accrete_viewer **viewer,
                                        struct accrete_error *error);
/* For one that does. Call it on the store's thread, and close the viewer before the store. */
enum accrete_status accrete_store_viewer(struct accrete_store *store, struct accrete_viewer **viewer,
                                         struct accrete_error *error);
/* Close its views first. */
void accrete_viewer_close(struct accrete_viewer *viewer);

/* At most 126 can be open on one store, in all processes together. */
enum accrete_status accrete_view_open(struct accrete_viewer *viewer, struct accrete_view **view,
                                      struct accrete_error *error);
void accrete_view_close(struct accrete_view *view);

/* ---- The whole graph ---- */

struct accrete_view_state {
    struct accrete_store_state store; /* With the settings. If its commit is 0, the graph is empty. */
    struct accrete_stats stats;       /* Every answer is current to event `stats.events`. */
    uint64_t released_seq;            /* The last seq that the store knows to have been published. */
    double modularity;                /* At resolution 1. */
    double weight;                    /* Of all edges. */
    int64_t first_us;                 /* The first event time, or ACCRETE_NO_TIME. */
    int64_t kept_us; /* The earliest time that can be asked about; ACCRETE_NO_TIME for any. */
};

struct accrete_view_state accrete_view_state(const struct accrete_view *view); /* O(1). */

/* Visit at most `limit` changes whose seq is above `after_seq`, in order. BAD_INPUT if the first of them is
 * no longer kept, that is, if `after_seq` is below state.store.dropped. */
enum accrete_status accrete_view_each_change(struct accrete_view *view, uint64_t after_seq, uint64_t limit,
                                             accrete_change_visitor *visit, void *context,
                                             struct accrete_error *error);

/* ---- Nodes ---- */

struct accrete_view_node {
    struct accrete_node node;
    double growth; /* Its own growth term, γ·n / ΔT; under `paper`, as last sampled. */
};

/* *found is false if there is no such node now. */
enum accrete_status accrete_view_node(struct accrete_view *view, struct accrete_text id,
                                      struct accrete_view_node *node, bool *found,
                                      struct accrete_error *error);

struct accrete_attractor {
    struct accrete_node node;
    struct accrete_attraction attraction; /* Of it on the node that was asked about. */
    int64_t weight;                       /* Of the edge between them. */
    bool estimated;                       /* Both are large, so `shared` was scaled up from a sample. */
};

/* What a node's neighbours say about it. The work is bounded, so around a hub this rests on a sample. */
struct accrete_surroundings {
    uint64_t examined; /* Neighbours looked at: all, unless this is below the degree. */
    uint64_t outside;  /* Those of them in other communities. A boundary node has some. */
    bool sampled;      /* A stronger attractor may have been missed, or one's `shared` is estimated. */
    const struct accrete_attractor *attractors; /* Strongest first. */
    size_t attractor_count;
};

/* With at most `limit` attractors, and never more than 256. All zero if there is no such node. */
enum accrete_status accrete_view_surroundings(struct accrete_view *view, struct accrete_text id, size_t limit,
                                              struct accrete_surroundings *surroundings,
                                              struct accrete_error *error);

enum accrete_cause {
    ACCRETE_CAUSE_JOINED,    /* It got its first edge. `by` may be set. */
    ACCRETE_CAUSE_LEFT,      /* It lost its last edge, or was removed. */
    ACCRETE_CAUSE_ATTRACTED, /* `by` drew it over. */
    ACCRETE_CAUSE_SPLIT,     /* `to` split from `from` in this event. */
    ACCRETE_CAUSE_MERGED,    /* `from` merged into `to` in this event. */
    ACCRETE_CAUSE_REGROUPED, /* Any other move, such as that of a group between two communities. */
};

struct accrete_move {
    uint64_t seq, event;
    int64_t time_us; /* As in a change. */
    uint64_t from, to;
    enum accrete_cause cause;
    uint64_t together; /* Nodes in the same change, this one included. */
    struct accrete_text by;
    double attraction;
};

/* The last `limit` kept moves of an id, newest first, also if the node has since been removed. */
enum accrete_status accrete_view_moves(struct accrete_view *view, struct accrete_text id, size_t limit,
                                       const struct accrete_move **moves, size_t *count,
                                       struct accrete_error *error);

/* An id's community, or 0, after the last event that left the clock at or before `time_us`. */
enum accrete_status accrete_view_community_at(struct accrete_view *view, struct accrete_text id,
                                              int64_t time_us, uint64_t *community,
                                              struct accrete_error *error);

/* ---- Communities ---- */

struct accrete_community {
    uint64_t id;
    uint64_t size;
    uint64_t inside_edges;
    uint64_t edge_ends; /* The degrees of its members. Less twice inside_edges, the edges that leave it. */
    double inside_weight, volume; /* The same two, by weight. */
    double density;               /* Inside edges ÷ pairs of members; 0 for a single node. */
    uint64_t born_event;
    int64_t born_us; /* The clock when its id began, or ACCRETE_NO_TIME. */
    uint64_t parent; /* The id that it split from, or 0. */
    /* Members gained less members lost, each counting half as much for every time scale since. Without times,
     * for every 100,000 events since. */
    double growth;
};

/* *found is false unless the id is alive. The lineage tells what became of a dead one. */
enum accrete_status accrete_view_community(struct accrete_view *view, uint64_t id,
                                           struct accrete_community *community, bool *found,
                                           struct accrete_error *error);

/* Every living community, in no set order. */
typedef enum accrete_status accrete_community_visitor(void *context,
                                                      const struct accrete_community *community,
                                                      struct accrete_error *error);
enum accrete_status accrete_view_each_community(struct accrete_view *view, accrete_community_visitor *visit,
                                                void *context, struct accrete_error *error);

/* Skip `offset` members and visit at most `limit`. Members that stay keep their order from view to view. */
typedef enum accrete_status accrete_member_visitor(void *context, const struct accrete_node *node,
                                                   struct accrete_error *error);
enum accrete_status accrete_view_each_member(struct accrete_view *view, uint64_t id, uint64_t offset,
                                             uint64_t limit, accrete_member_visitor *visit, void *context,
                                             struct accrete_error *error);

/* A page of the members as of `time_us`, of a living or a dead id, and in *size how many there were. This
 * reads the community's members and its moves since, so it takes longer for a large one. */
enum accrete_status accrete_view_members_at(struct accrete_view *view, uint64_t id, int64_t time_us,
                                            uint64_t offset, uint64_t limit, const struct accrete_text **ids,
                                            size_t *count, uint64_t *size, struct accrete_error *error);

struct accrete_link {
    uint64_t community;
    uint64_t edges;
    double weight;
};

struct accrete_outline {
    struct accrete_node
        centre; /* Of the members read, the one with most neighbours; among equals, the oldest. */
    const struct accrete_link *links; /* To the neighbouring communities, heaviest first. */
    size_t link_count;
    bool
        sampled; /* It was too large to read whole. The links are scaled up, and light ones may be missing. */
};

/* Reads at most `effort` members, and as many ends of edges. A few hundred give a sketch within a millisecond
 * or two. All zero for an id that is not alive. */
enum accrete_status accrete_view_outline(struct accrete_view *view, uint64_t id, uint64_t effort,
                                         struct accrete_outline *outline, struct accrete_error *error);

/* The same without the links, which are most of the work. */
enum accrete_status accrete_view_centre(struct accrete_view *view, uint64_t id, uint64_t effort,
                                        struct accrete_outline *outline, struct accrete_error *error);

/* The last `limit` kept changes other than moves that name an id, living or dead, newest first: its birth or
 * the split that made it, its own splits, the merges into it, and its end. */
enum accrete_status accrete_view_each_lineage(struct accrete_view *view, uint64_t id, uint64_t limit,
                                              accrete_change_visitor *visit, void *context,
                                              struct accrete_error *error);

#ifdef __cplusplus
}
#endif

#endif
