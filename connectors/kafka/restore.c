#include "kafka/restore.h"

#include "kafka/follower.h"
#include "kafka/names.h"
#include "shards/folder.h"

struct restoring {
    struct kafka_names names;
    struct kafka_client consumer;
    struct kafka_topic topic;
    uint64_t history_bytes;
    struct kafka_restored *restored;
};

static enum accrete_status count_graph(void *context, struct accrete_text name,
                                       const struct accrete_stats *stats, struct accrete_error *error)
{
    (void)name;
    (void)error;
    struct kafka_restored *restored = context;
    restored->graphs++;
    restored->nodes += stats->nodes;
    restored->edges += stats->edges;
    return ACCRETE_OK;
}

static enum accrete_status count(struct accrete_viewer *viewer, bool is_shard,
                                 struct kafka_restored *restored, struct accrete_error *error)
{
    if (is_shard) return viewer_each_graph(viewer, count_graph, restored, error);
    struct accrete_view *view = NULL;
    TRY(accrete_view_open(viewer, &view, error));
    const struct accrete_stats stats = accrete_view_state(view).stats;
    accrete_view_close(view);
    return count_graph(restored, text_of(""), &stats, error);
}

static enum accrete_status restore_store(struct restoring *restoring, int32_t partition,
                                         struct accrete_store *store, struct accrete_error *error)
{
    struct kafka_follower follower = {
        .consumer = &restoring->consumer, .partition = partition, .store = store};
    struct accrete_viewer *viewer = NULL;
    accrete_store_keep_history(store, restoring->history_bytes);
    enum accrete_status status = kafka_follower_catch_up(&follower, error);
    kafka_follower_close(&follower);
    if (status == ACCRETE_OK && follower.log.last.commit == 0)
        kafka_log(&restoring->names.context, "shard %d: the changelog holds nothing of it", partition);
    if (status == ACCRETE_OK) status = accrete_store_viewer(store, &viewer, error);
    if (status == ACCRETE_OK) status = count(viewer, store_is_shard(store), restoring->restored, error);
    accrete_viewer_close(viewer);
    return status;
}

static enum accrete_status restore_shards(struct restoring *restoring, struct shard_folder *folder,
                                          struct accrete_error *error)
{
    for (int32_t shard = 0; shard < restoring->topic.partitions; shard++) {
        struct accrete_store *store = NULL;
        TRY(shard_folder_take(folder, shard, &store, error));
        const enum accrete_status status = restore_store(restoring, shard, store, error);
        shard_folder_put_back(folder, shard);
        if (status != ACCRETE_OK) return error_set(error, status, "shard %d: %s", shard, error->message);
        restoring->restored->shards++;
    }
    return ACCRETE_OK;
}

/* First, so that a wrong topic leaves no store behind. */
static enum accrete_status find_kind(struct restoring *restoring, struct accrete_error *error)
{
    struct kafka_options *options = &restoring->names.options;
    struct kafka_extent log = {0};
    TRY(kafka_consumer_open(&restoring->consumer, &restoring->names.context, NULL, error));
    TRY(kafka_topic_open(&restoring->topic, &restoring->consumer, options->changelog_topic, error));
    for (int32_t partition = 0; partition < restoring->topic.partitions && log.last.commit == 0; partition++)
        TRY(kafka_extent_find(&restoring->topic, partition, 0, &log, error));
    options->graph_per_key = log.last.is_shard;
    if (log.last.commit > 0) return ACCRETE_OK;
    return error_set(error, ACCRETE_FAILED,
                     "there is nothing to restore: changelog topic %s %s. Give the --output-topic, and any "
                     "--changelog-topic, that `run` had",
                     quote(text_of(options->changelog_topic)).text,
                     restoring->topic.partitions > 0 ? "is empty" : "does not exist");
}

static enum accrete_status restore(struct restoring *restoring, const char *directory,
                                   struct accrete_error *error)
{
    TRY(find_kind(restoring, error));
    struct shard_folder *folder = NULL;
    struct accrete_store *store = NULL;
    if (restoring->names.options.graph_per_key)
        TRY(shard_folder_open(directory, ACCRETE_WRITE, &folder, error));
    else if (shard_folder_exists(directory))
        return error_set(error, ACCRETE_BAD_INPUT,
                         "store %s holds many graphs, and the changelog a single one", directory);
    else
        TRY(accrete_store_open(directory, ACCRETE_WRITE, &store, error));
    const enum accrete_status status =
        folder ? restore_shards(restoring, folder, error) : restore_store(restoring, 0, store, error);
    shard_folder_close(folder);
    accrete_store_close(store);
    return status;
}

enum accrete_status kafka_restore(const struct kafka_context *context, const char *directory,
                                  uint64_t history_bytes, struct kafka_restored *restored,
                                  struct accrete_error *error)
{
    struct restoring restoring = {.history_bytes = history_bytes, .restored = restored};
    *restored = (struct kafka_restored){0};
    TRY(kafka_names_choose(&restoring.names, context, error));
    const enum accrete_status status = restore(&restoring, directory, error);
    kafka_topic_close(&restoring.topic);
    kafka_client_close(&restoring.consumer);
    return status;
}
