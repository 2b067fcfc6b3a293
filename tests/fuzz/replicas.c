/* Fuzzes a follower's taking of entries and snapshots, as if damage had passed their checksums.
 *
 * The variant chooses a single graph or a shard, and whether the snapshot or the entry after it is edited.
 * The input is a series of edits: two bytes for a place, a count, and that many bytes to put there. A count
 * of 0 cuts the steps short instead. Sound entries follow, so that what was taken is also merged and trimmed.
 */
#include "fuzz.h"

#include "scratch_store.h"
#include "store/replica_steps.h"

enum { NODES = 12, COMMITS = 16, SNAPSHOT_COMMIT = 5, COMMIT_EVENTS = 4, EDITS_MAX = 8, EDIT_BYTES_MAX = 12 };
enum { SNAPSHOT, NEXT_ENTRY, LATER_ENTRIES, RECORD_COUNT };

struct specimen {
    struct accrete_store *follower;
    struct buffer records[RECORD_COUNT];
};

static struct accrete_text id_of(size_t node)
{
    return (struct accrete_text){&"abcdefghijkl"[node % NODES], 1};
}

static void give(struct accrete_store *leader, size_t commit, struct specimen *specimen)
{
    struct accrete_error error;
    if (commit == SNAPSHOT_COMMIT) {
        struct replica_snapshot *snapshot = NULL;
        bool last = false;
        REQUIRE_OK(replica_snapshot_open(leader, UINT64_MAX, &snapshot, &error), error);
        REQUIRE_OK(replica_snapshot_next(snapshot, 1 << 20, &specimen->records[SNAPSHOT], &last, &error),
                   error);
        replica_snapshot_close(snapshot);
    } else if (commit > SNAPSHOT_COMMIT) {
        struct buffer before = {0};
        struct buffer *out = &specimen->records[commit == SNAPSHOT_COMMIT + 1 ? NEXT_ENTRY : LATER_ENTRIES];
        REQUIRE_OK(replica_entry(leader, out, &before, &error), error);
        buffer_free(&before);
    }
}

static void prepare(struct specimen *specimen, enum disk_use use)
{
    struct accrete_store *leader = store_in_memory(use);
    specimen->follower = store_in_memory(use);
    accrete_store_keep_history(specimen->follower, 200);
    const struct accrete_settings settings = accrete_default_settings();
    const struct accrete_text none = text_of("");
    struct accrete *engine = NULL;
    struct accrete_commit *commit = accrete_commit_create();
    struct accrete_error error;
    REQUIRE_OK(accrete_store_load(leader, &settings, &engine, &error), error);
    for (size_t i = 1, applied = 0; i <= (size_t)COMMITS * COMMIT_EVENTS; i++) {
        const struct accrete_event event = {i % 5 == 0 ? ACCRETE_REMOVE_NODE : ACCRETE_ADD_EDGE, id_of(i * 7),
                                            id_of(i * 7 + 1 + i % 3), (int64_t)i, ACCRETE_MILLION};
        REQUIRE_OK(accrete_apply(engine, &event, 1, &applied, &error), error);
        if (i % COMMIT_EVENTS != 0) continue;
        REQUIRE_OK(accrete_take(engine, commit, &error), error);
        const struct graph_commit graph = {id_of(0), commit, false};
        REQUIRE_OK(use == DISK_WRITE ? accrete_store_write(leader, commit, none, none, &error)
                                     : shard_write(leader, &settings, &graph, 1, none, none, &error),
                   error);
        give(leader, i / COMMIT_EVENTS, specimen);
        accrete_store_release(leader, i / COMMIT_EVENTS);
    }
    accrete_commit_destroy(commit);
    accrete_destroy(engine);
    accrete_store_close(leader);
}

static void edit(struct buffer *record, struct accrete_text edits)
{
    for (size_t done = 0; edits.length > 0 && done < EDITS_MAX && record->length > FRAME_HEAD_BYTES; done++) {
        size_t place = take_byte(&edits);
        place = (place + (size_t)256 * take_byte(&edits)) % (record->length - FRAME_HEAD_BYTES);
        place += FRAME_HEAD_BYTES;
        size_t count = take_byte(&edits) % EDIT_BYTES_MAX;
        if (count == 0) record->length = place;
        for (; count > 0 && place < record->length; count--) record->bytes[place++] = (char)take_byte(&edits);
    }
    frame_end(record, 0);
}

static void take(struct accrete_store *follower, struct accrete_text record, bool is_snapshot, bool damaged)
{
    struct accrete_error error;
    const uint64_t commit = accrete_store_state(follower).commit;
    const enum accrete_status status = is_snapshot ? replica_restore(follower, record, true, true, &error)
                                                   : replica_apply(follower, record, &error);
    if (!damaged) REQUIRE_OK(status, error);
    if (status == ACCRETE_OK) return;
    require_message(error.message);
    REQUIRE(accrete_store_state(follower).commit == commit);
}

static enum accrete_status ignore(void *context, struct accrete_text name, const struct accrete_stats *stats,
                                  struct accrete_error *error)
{
    (void)context, (void)name, (void)stats, (void)error;
    return ACCRETE_OK;
}

void fuzz_one(unsigned variant, struct accrete_text input)
{
    static struct specimen specimens[2];
    struct specimen *specimen = &specimens[variant % 2];
    if (specimen->follower == NULL) prepare(specimen, variant % 2 ? DISK_WRITE_SHARD : DISK_WRITE);
    const size_t chosen = variant / 2 % 2 ? NEXT_ENTRY : SNAPSHOT;
    struct buffer edited = {0};
    buffer_append(&edited, specimen->records[chosen].bytes, specimen->records[chosen].length);
    edit(&edited, input);
    for (size_t at = 0; at < RECORD_COUNT; at++)
        take(specimen->follower, buffer_text(at == chosen ? &edited : &specimen->records[at]), at == SNAPSHOT,
             input.length > 0 && at >= chosen);
    buffer_free(&edited);

    struct accrete_error error;
    struct accrete_viewer *viewer = NULL;
    REQUIRE_OK(accrete_store_viewer(specimen->follower, &viewer, &error), error);
    if (viewer_each_graph(viewer, ignore, NULL, &error) != ACCRETE_OK) require_message(error.message);
    accrete_viewer_close(viewer);
}
