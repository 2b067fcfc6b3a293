#include "kafka/aside.h"

#include "kafka/frame.h"
#include "kafka/position.h"

static enum accrete_status find_log(const struct kafka_context *context, struct kafka_extent *log,
                                    struct accrete_error *error)
{
    struct kafka_client consumer;
    struct kafka_topic topic = {0};
    enum accrete_status status = kafka_consumer_open(&consumer, context, NULL, error);
    if (status == ACCRETE_OK)
        status = kafka_topic_open(&topic, &consumer, context->options->changelog_topic, error);
    if (status == ACCRETE_OK) status = kafka_extent_find(&topic, context->shard, 0, log, error);
    kafka_topic_close(&topic);
    kafka_client_close(&consumer);
    return status;
}

/* The new owner may have begun the shard anew, as under a new output topic, and this is then the only copy.
 */
static enum accrete_status check_logged(const struct kafka_context *context, struct accrete_store_state state,
                                        struct accrete_error *error)
{
    if (state.commit <= 1) return ACCRETE_OK; /* The first has no events. */
    struct kafka_position position = {0};
    const enum accrete_status status = kafka_position_read(&position, state.position, error);
    const uint64_t identity = position.identity;
    kafka_position_free(&position);
    TRY(status);
    struct kafka_extent log;
    TRY(find_log(context, &log, error));
    if (log.is_whole && log.last.identity == identity && log.last.commit >= state.released) return ACCRETE_OK;
    return error_set(error, ACCRETE_FAILED, "changelog topic %s could not bring it back",
                     quote(text_of(context->options->changelog_topic)).text);
}

enum accrete_status kafka_aside_remove(const struct kafka_context *context, struct shard_folder *folder,
                                       struct accrete_error *error)
{
    struct accrete_store *store = NULL;
    TRY(shard_folder_open_aside(folder, context->shard, &store, error));
    const enum accrete_status status = check_logged(context, accrete_store_state(store), error);
    accrete_store_close(store);
    TRY(status);
    return shard_folder_remove(folder, context->shard, error);
}
