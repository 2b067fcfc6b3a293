#include "replication.h"

#include "store/graphs.h"
#include "store/replica.h"
#include "support/error.h"

enum { KEPT, DROPPED, GRAPHS, SLICE_BYTES = 20000 };
static const char *const NAMES[GRAPHS] = {REPLICATION_KEPT, "dropped"};

struct session {
    struct workload *workload;
    struct accrete_store *leader, *follower;
    struct accrete_viewer *viewer;
    struct replica_snapshot *snapshot;
    struct accrete *engine;
    struct accrete_commit *commits[GRAPHS];
    struct buffer records, before;
};

static enum accrete_status end(struct session *session, enum accrete_status status)
{
    for (size_t graph = 0; graph < GRAPHS; graph++) accrete_commit_destroy(session->commits[graph]);
    buffer_free(&session->records);
    buffer_free(&session->before);
    accrete_destroy(session->engine);
    replica_snapshot_close(session->snapshot);
    accrete_viewer_close(session->viewer);
    accrete_store_close(session->leader);
    accrete_store_close(session->follower);
    return status;
}

static uint64_t commit_of(const struct accrete_store *store)
{
    return accrete_store_state(store).commit;
}

static size_t events_a_commit(const struct workload *workload)
{
    return workload->shape.events / workload->shape.commits;
}

static enum accrete_status take(struct session *session, size_t graph, struct graph_commit *taken,
                                struct accrete_error *error)
{
    const struct workload *workload = session->workload;
    const struct accrete_settings settings = workload_settings(workload);
    const uint64_t done = commit_of(session->leader);
    if (session->commits[graph] == NULL) session->commits[graph] = accrete_commit_create();
    if (session->commits[graph] == NULL) return error_no_memory(error);
    *taken = (struct graph_commit){text_of(NAMES[graph]), session->commits[graph],
                                   graph == DROPPED && done == workload->shape.commits / 2};
    bool known = false;
    size_t applied = 0;
    accrete_destroy(session->engine);
    TRY(viewer_load_graph(session->viewer, taken->name, &settings, &session->engine, &known, error));
    TRY(accrete_apply(session->engine, workload->events + done * events_a_commit(workload),
                      events_a_commit(workload), &applied, error));
    if (taken->dropped) TRY(graph_drop(session->engine, error));
    return accrete_take(session->engine, session->commits[graph], error);
}

static enum accrete_status check_new_change(void *context, struct accrete_text graph,
                                            const struct accrete_change *change, struct accrete_error *error)
{
    return text_equal(graph, text_of(NAMES[KEPT])) ? workload_check_change(context, change, error)
                                                   : ACCRETE_OK;
}

/* It is written, taken back and written again. */
static enum accrete_status lead(struct session *session, struct accrete_error *error)
{
    struct accrete_store *leader = session->leader;
    const struct accrete_settings settings = workload_settings(session->workload);
    const struct accrete_text note = text_of("a position, or a reject");
    struct graph_commit graphs[GRAPHS];
    for (size_t graph = 0; graph < GRAPHS; graph++) TRY(take(session, graph, &graphs[graph], error));
    accrete_store_release(leader, commit_of(leader));
    const enum accrete_status status = shard_write(leader, &settings, graphs, GRAPHS, note, note, error);
    /* A caller may try again, and must not get the commit twice. */
    if (status != ACCRETE_OK)
        (void)shard_write(leader, &settings, graphs, GRAPHS, note, note, &(struct accrete_error){""});
    TRY(status);
    TRY(replica_rewind(leader, error));
    TRY(shard_write(leader, &settings, graphs, GRAPHS, note, note, error));
    session->workload->written = commit_of(leader);
    return shard_each_new_change(leader, check_new_change, session->workload, error);
}

static enum accrete_status send_snapshot(struct session *session, struct accrete_error *error)
{
    uint64_t bytes = 0;
    TRY(replica_abandon(session->follower, error));
    TRY(replica_measure(session->leader, UINT64_MAX, &bytes, error));
    TRY(replica_snapshot_open(session->leader, UINT64_MAX, &session->snapshot, error));
    for (bool first = true, last = false; !last; first = false) {
        buffer_clear(&session->records);
        TRY(replica_snapshot_next(session->snapshot, SLICE_BYTES, &session->records, &last, error));
        TRY(replica_restore(session->follower, buffer_text(&session->records), first, last, error));
    }
    replica_snapshot_close(session->snapshot);
    session->snapshot = NULL;
    return ACCRETE_OK;
}

static enum accrete_status send_entry(struct session *session, struct accrete_error *error)
{
    buffer_clear(&session->records);
    TRY(replica_entry(session->leader, &session->records, &session->before, error));
    return replica_apply(session->follower, buffer_text(&session->records), error);
}

static enum accrete_status advance(struct session *session, struct accrete_error *error)
{
    const struct workload *workload = session->workload;
    TRY(shard_open(workload->store, &session->leader, error));
    TRY(shard_open(workload->backup, &session->follower, error));
    TRY(accrete_store_viewer(session->leader, &session->viewer, error));
    if (commit_of(session->follower) != commit_of(session->leader)) TRY(send_snapshot(session, error));
    while (commit_of(session->leader) < workload->shape.commits) {
        TRY(lead(session, error));
        TRY(commit_of(session->leader) == 2 ? send_snapshot(session, error) : send_entry(session, error));
    }
    accrete_store_release(session->leader, workload->shape.commits);
    bool more = false;
    TRY(accrete_store_tidy(session->leader, &more, error));
    return commit_of(session->follower) == workload->shape.commits
               ? ACCRETE_OK
               : error_set(error, ACCRETE_CORRUPT, "the follower is behind");
}

enum accrete_status replication_run(struct workload *workload, struct accrete_error *error)
{
    struct session session = {.workload = workload};
    return end(&session, advance(&session, error));
}

static enum accrete_status audit_graph(struct session *session, size_t graph, uint64_t commits,
                                       struct accrete_error *error)
{
    bool found = false;
    TRY(store_choose_graph(session->leader, text_of(NAMES[graph]), &found, error));
    if (found != (graph == KEPT || commits != session->workload->shape.commits / 2 + 1))
        return error_set(error, ACCRETE_CORRUPT, "graph %s is wrongly there, or not there", NAMES[graph]);
    if (!found) return ACCRETE_OK;
    accrete_destroy(session->engine);
    TRY(accrete_store_load(session->leader, NULL, &session->engine, error));
    TRY(accrete_store_verify(session->leader, session->engine, error));
    if (graph != KEPT) return ACCRETE_OK;
    if (accrete_stats(session->engine).events != commits * events_a_commit(session->workload))
        return error_set(error, ACCRETE_CORRUPT, "its events do not fit its commits");
    return accrete_store_each_change(session->leader, 0, workload_check_change, session->workload, error);
}

static enum accrete_status audit(struct session *session, const char *directory, uint64_t written,
                                 struct accrete_error *error)
{
    if (written == 0 && !workload_has_store(directory)) return ACCRETE_OK;
    /* Only a writer can open a store that is half restored. */
    TRY(shard_open(directory, &session->leader, error));
    const uint64_t commits = commit_of(session->leader);
    if (commits < written) return error_set(error, ACCRETE_CORRUPT, "a durable commit was lost");
    if (commits == 0) return ACCRETE_OK;
    accrete_store_close(session->leader);
    TRY(accrete_store_open(directory, ACCRETE_READ, &session->leader, error));
    for (size_t graph = 0; graph < GRAPHS; graph++) TRY(audit_graph(session, graph, commits, error));
    return ACCRETE_OK;
}

enum accrete_status replication_check(struct workload *workload, struct accrete_error *error)
{
    struct session leading = {.workload = workload};
    struct session following = {.workload = workload};
    TRY(end(&leading, audit(&leading, workload->store, workload->written, error)));
    return end(&following, audit(&following, workload->backup, 0, error));
}
