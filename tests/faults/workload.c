#include "workload.h"

#include "replication.h"
#include "store/graphs.h"
#include "store/store.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    GROUP_NODES = 8,
    CHANGES_PER_EVENT_MAX = 64,
    HISTORY_BYTES = 1 << 16,
    DIRTY_BYTES_MAX = 1 << 18,
    ID_DIGITS = 8
};

static void need(bool condition, const char *what)
{
    if (condition) return;
    (void)fprintf(stderr, "workload: %s\n", what);
    abort();
}

static size_t draw(size_t event, uint64_t purpose, size_t limit)
{
    return XXH3_64bits_withSeed(&event, sizeof event, purpose) % limit;
}

static struct accrete_text id_of(const struct workload *workload, size_t node)
{
    char *id = workload->ids + node * workload->shape.id_bytes;
    char digits[32];
    (void)snprintf(digits, sizeof digits, "%0*zu", ID_DIGITS, node);
    memset(id, '.', workload->shape.id_bytes);
    memcpy(id, digits, ID_DIGITS);
    return (struct accrete_text){id, workload->shape.id_bytes};
}

static struct accrete_event event_at(const struct workload *workload, size_t at)
{
    static const enum accrete_op RARE_OPS[] = {ACCRETE_REMOVE_EDGE, ACCRETE_ADD_NODE, ACCRETE_REMOVE_NODE};
    const size_t oldest = at / 3;
    const size_t src = oldest + draw(at, 1, workload->shape.nodes);
    const size_t dst = draw(at, 2, 8) == 0 ? oldest + draw(at, 3, workload->shape.nodes)
                                           : src - src % GROUP_NODES + draw(at, 3, GROUP_NODES);
    const size_t op = draw(at, 4, 40);
    return (struct accrete_event){.op = op < 3 ? RARE_OPS[op] : ACCRETE_ADD_EDGE,
                                  .src = id_of(workload, src),
                                  .dst = id_of(workload, dst),
                                  .time_us = (int64_t)at * ACCRETE_MILLION,
                                  .weight = (int64_t)(1 + draw(at, 5, 3)) * ACCRETE_MILLION};
}

enum accrete_status workload_check_change(void *context, const struct accrete_change *change,
                                          struct accrete_error *error)
{
    struct workload *workload = context;
    const uint64_t fields[] = {change->event, change->type, change->last, change->community,
                               change->size,  change->into, change->from, change->to};
    uint64_t digest = XXH3_64bits(fields, sizeof fields);
    digest = XXH3_64bits_withSeed(change->parts, change->part_count * sizeof *change->parts, digest);
    for (size_t i = 0; i < change->node_count; i++)
        digest = XXH3_64bits_withSeed(change->nodes[i].bytes, ID_DIGITS, digest);
    need(change->seq < workload->shape.events * CHANGES_PER_EVENT_MAX, "too many changes");
    if (workload->changes == 0) workload->digests[change->seq] = digest;
    if (workload->digests[change->seq] == digest) return ACCRETE_OK;
    return error_set(error, ACCRETE_CORRUPT, "change %" PRIu64 " differs from a clean run's", change->seq);
}

struct accrete_settings workload_settings(const struct workload *workload)
{
    struct accrete_settings settings = accrete_default_settings();
    settings.method = workload->shape.method;
    settings.window_us = (int64_t)workload->shape.nodes * 3 * ACCRETE_MILLION;
    settings.repeats = ACCRETE_SUM;
    return settings;
}

struct session {
    struct workload *workload;
    struct accrete_store *store;
    struct accrete *engine;
    struct accrete_commit *commit;
};

static enum accrete_status begin(struct session *session, const char *directory, enum accrete_access access,
                                 struct accrete_error *error)
{
    const struct accrete_settings settings = workload_settings(session->workload);
    TRY(accrete_store_open(directory, access, &session->store, error));
    accrete_store_keep_history(session->store, HISTORY_BYTES);
    /* So that faults also fall between the transactions of one commit. */
    session->store->disk.dirty_bytes_max = DIRTY_BYTES_MAX;
    return accrete_store_load(session->store, &settings, &session->engine, error);
}

static enum accrete_status end(struct session *session, enum accrete_status status)
{
    accrete_commit_destroy(session->commit);
    accrete_destroy(session->engine);
    accrete_store_close(session->store);
    return status;
}

static enum accrete_status commit_events(struct session *session, struct accrete_error *error)
{
    struct workload *workload = session->workload;
    const size_t count = workload->shape.events / workload->shape.commits;
    size_t applied = 0;
    TRY(accrete_apply(session->engine, workload->events + accrete_stats(session->engine).events, count,
                      &applied, error));
    TRY(accrete_take(session->engine, session->commit, error));
    const struct accrete_text note = text_of("a position, or a reject");
    const enum accrete_status status =
        accrete_store_write(session->store, session->commit, note, note, error);
    /* A caller may try again, whatever state the failure left LMDB in. */
    struct accrete_error ignored;
    if (status == ACCRETE_OK ||
        accrete_store_write(session->store, session->commit, note, note, &ignored) == ACCRETE_OK)
        workload->written = accrete_store_state(session->store).commit;
    TRY(status);
    TRY(accrete_commit_each_change(session->commit, workload_check_change, workload, error));
    accrete_store_release(session->store, workload->written);
    return ACCRETE_OK;
}

static enum accrete_status advance(struct session *session, size_t commits, struct accrete_error *error)
{
    TRY(begin(session, session->workload->store, ACCRETE_WRITE, error));
    session->commit = accrete_commit_create();
    if (session->commit == NULL) return error_no_memory(error);
    while (accrete_store_state(session->store).commit < commits) TRY(commit_events(session, error));
    for (bool more = true; more;) TRY(accrete_store_tidy(session->store, &more, error));
    return ACCRETE_OK;
}

static enum accrete_status audit(struct session *session, const char *directory, uint64_t commits,
                                 struct accrete_error *error)
{
    struct workload *workload = session->workload;
    TRY(begin(session, directory, ACCRETE_READ, error));
    const struct accrete_store_state state = accrete_store_state(session->store);
    if (state.commit < commits) return error_set(error, ACCRETE_CORRUPT, "a durable commit was lost");
    if (state.commit == workload->shape.commits && workload->changes > 0 && state.seq != workload->changes)
        return error_set(error, ACCRETE_CORRUPT, "the changes end at %" PRIu64, state.seq);
    TRY(accrete_store_verify(session->store, session->engine, error));
    return accrete_store_each_change(session->store, 0, workload_check_change, workload, error);
}

bool workload_has_store(const char *directory)
{
    char path[128];
    (void)snprintf(path, sizeof path, "%s/data.mdb", directory);
    return access(path, F_OK) == 0;
}

enum accrete_status workload_run(struct workload *workload, struct accrete_error *error)
{
    if (workload->shape.replicated) return replication_run(workload, error);
    for (size_t half = 1; half <= 2; half++) {
        struct session writing = {.workload = workload};
        TRY(end(&writing, advance(&writing, workload->shape.commits * half / 2, error)));
    }
    struct session reading = {.workload = workload};
    TRY(end(&reading, audit(&reading, workload->store, workload->shape.commits, error)));
    return workload_has_store(workload->backup)
               ? ACCRETE_OK
               : accrete_store_backup(workload->store, workload->backup, error);
}

enum accrete_status workload_check(struct workload *workload, struct accrete_error *error)
{
    if (workload->shape.replicated) return replication_check(workload, error);
    struct session store = {.workload = workload};
    struct session backup = {.workload = workload};
    if (workload->written > 0 || workload_has_store(workload->store))
        TRY(end(&store, audit(&store, workload->store, workload->written, error)));
    if (workload_has_store(workload->backup))
        TRY(end(&backup, audit(&backup, workload->backup, workload->shape.commits, error)));
    return ACCRETE_OK;
}

static void remove_store(const char *path)
{
    const int directory = open(path, O_RDONLY | O_DIRECTORY);
    if (directory < 0) return;
    (void)unlinkat(directory, "data.mdb", 0);
    (void)unlinkat(directory, "lock.mdb", 0);
    (void)unlinkat(directory, "new.mdb", 0);
    (void)close(directory);
    need(rmdir(path) == 0, "a store holds a stray file");
}

void workload_reset(struct workload *workload)
{
    remove_store(workload->store);
    remove_store(workload->backup);
    workload->written = 0;
}

void workload_create(struct workload *workload, struct workload_shape shape)
{
    /* In memory, because thousands of runs would otherwise spend their time in syncs. */
    *workload = (struct workload){.shape = shape,
                                  .events = calloc(shape.events, sizeof(struct accrete_event)),
                                  .ids = calloc(shape.events + shape.nodes + GROUP_NODES, shape.id_bytes),
                                  .folder = "/dev/shm/accrete-faults-XXXXXX",
                                  .digests = calloc(shape.events * CHANGES_PER_EVENT_MAX, sizeof(uint64_t))};
    need(workload->events != NULL && workload->ids != NULL && workload->digests != NULL, "out of memory");
    need(mkdtemp(workload->folder) != NULL, "cannot make a folder in /dev/shm");
    (void)snprintf(workload->store, sizeof workload->store, "%s/store", workload->folder);
    (void)snprintf(workload->backup, sizeof workload->backup, "%s/backup", workload->folder);
    for (size_t at = 0; at < shape.events; at++) workload->events[at] = event_at(workload, at);

    struct accrete_error error;
    struct accrete_store *store = NULL;
    need(workload_run(workload, &error) == ACCRETE_OK, error.message);
    need(accrete_store_open(workload->store, ACCRETE_READ, &store, &error) == ACCRETE_OK, error.message);
    bool found = false;
    if (shape.replicated)
        need(store_choose_graph(store, text_of(REPLICATION_KEPT), &found, &error) == ACCRETE_OK && found,
             "no graph");
    workload->changes = accrete_store_state(store).seq;
    accrete_store_close(store);
}

void workload_destroy(struct workload *workload)
{
    workload_reset(workload);
    (void)rmdir(workload->folder);
    free(workload->events);
    free(workload->ids);
    free(workload->digests);
}
