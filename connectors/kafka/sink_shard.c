/* What a sink does for a shard. Other shards write to the same output partitions, so it is the changelog that
 * says how far it has got, or else the mark in the group's offsets. Only the last commit can be unpublished.
 */
#include "kafka/sink_kind.h"

#include "kafka/names.h"
#include "store/graphs.h"

static enum accrete_status screen(struct kafka_sink *sink, struct kafka_client *consumer,
                                  struct accrete_error *error)
{
    (void)consumer;
    if (!sink->is_new_output || sink->context->options->partial_history) return ACCRETE_OK;
    return error_set(
        error, ACCRETE_BAD_INPUT,
        "the store last published to another topic, and under --graph-per-key topic %s cannot be "
        "given the earlier changes. Give that topic, or add --partial-history",
        quote(text_of(sink->context->options->output_topic)).text);
}

static enum accrete_status add_change(void *context, struct accrete_text graph,
                                      const struct accrete_change *change, struct accrete_error *error)
{
    struct kafka_sink *sink = context;
    return kafka_publisher_add_graph_change(&sink->publisher, graph, sink->output_partitions, change, error);
}

static enum accrete_status transact(struct kafka_sink *sink, const struct accrete_commit *commit,
                                    struct accrete_error *error)
{
    (void)commit;
    TRY(kafka_publisher_begin(&sink->publisher, error));
    TRY(shard_each_new_change(sink->store, add_change, sink, error));
    return kafka_sink_commit(sink, accrete_store_state(sink->store).commit - 1, error);
}

/* The last commit that is published, when the changelog cannot say. */
static enum accrete_status ask_group(const struct kafka_sink *sink, struct kafka_client *consumer,
                                     uint64_t *published, struct accrete_error *error)
{
    const struct kafka_options *options = sink->context->options;
    const struct accrete_store_state state = accrete_store_state(sink->store);
    struct kafka_mark mark = {0};
    TRY(kafka_mark_of_group(consumer, &mark, error));
    if (mark.identity && state.commit == 0)
        return error_set(error, ACCRETE_BAD_INPUT,
                         "group %s shows that it has published before, but neither the store nor changelog "
                         "topic %s holds it. Run with the store that has it, or give a new --output-topic%s",
                         quote(text_of(options->group)).text, quote(text_of(options->changelog_topic)).text,
                         kafka_names_has_own_group(options) ? "" : " and a new --group");
    if (mark.identity) TRY(kafka_mark_check(sink->context, mark, kafka_sink_mark(sink), error));
    *published = mark.commit > state.released ? mark.commit : state.released;
    if (mark.identity || *published == state.commit || state.commit == 1 || sink->is_new_output)
        return ACCRETE_OK;
    return error_set(
        error, ACCRETE_BAD_INPUT,
        "cannot tell what was published: changelog topic %s has lost its records, and the group its "
        "offsets. Give a new --output-topic, with --partial-history",
        quote(text_of(options->changelog_topic)).text);
}

static enum accrete_status catch_up(struct kafka_sink *sink, struct kafka_client *consumer,
                                    struct accrete_error *error)
{
    const struct accrete_store_state state = accrete_store_state(sink->store);
    if (sink->publisher.output.partitions < sink->output_partitions)
        return error_set(error, ACCRETE_BAD_INPUT,
                         "output topic %s had %d partitions, so it was recreated. Give a new --output-topic, "
                         "with --partial-history",
                         quote(text_of(sink->publisher.output.name)).text, sink->output_partitions);
    TRY(kafka_sink_check_kept(sink, consumer, 0, error));
    uint64_t published = sink->changelog.found.last.commit;
    if (published == 0 || published + 1 < state.commit) TRY(ask_group(sink, consumer, &published, error));
    return published < state.commit && state.released < state.commit ? transact(sink, NULL, error)
                                                                     : ACCRETE_OK;
}

const struct kafka_sink_kind KAFKA_SINK_SHARD = {
    .screen = screen, .catch_up = catch_up, .transact = transact};
