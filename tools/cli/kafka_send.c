/* `accrete replay --brokers`: sends a trace to an input topic. */
#include "commands.h"
#include "kafka/sender.h"
#include "kafka_setup.h"
#include "pace.h"
#include "progress.h"
#include "support/error.h"
#include "trace/trace.h"

#include <inttypes.h>

enum { PATIENCE_MS = 100, REPORT_EVENTS = 4096 };

struct sending {
    const struct options *options;
    const char *name;
    struct kafka_context context;
    struct trace *trace;
    struct kafka_sender *sender;
    struct pace pace;
    struct progress progress;
    uint64_t sent, skipped;
};

static void report(struct sending *sending)
{
    progress_report(&sending->progress, &(struct accrete_stats){.events = sending->sent},
                    trace_progress(sending->trace));
}

/* Nothing may linger in a batch while the input pauses. */
static enum accrete_status pause_sending(struct sending *sending, struct accrete_error *error)
{
    report(sending);
    return kafka_sender_push(sending->sender, error);
}

static enum accrete_status refuse(struct sending *sending, uint64_t line, const char *cause,
                                  struct accrete_error *error)
{
    if (!sending->options->skip_bad)
        return error_set(error, ACCRETE_BAD_INPUT,
                         "%s:%" PRIu64 ": %s (the %" PRIu64
                         " events before it were sent; --skip-bad passes over bad lines)",
                         sending->name, line, cause, sending->sent);
    note_skipped(++sending->skipped, sending->name, line, cause, "");
    return ACCRETE_OK;
}

static enum accrete_status send_item(struct sending *sending, const struct trace_entry *entry,
                                     struct accrete_error *error)
{
    const struct accrete_event *event = &entry->item.event;
    if (entry->item.fault != NULL) return refuse(sending, entry->line, entry->item.fault, error);
    if (accrete_event_check(event, error) != ACCRETE_OK)
        return refuse(sending, entry->line, error->message, error);
    if (event->op == ACCRETE_DROP_GRAPH && entry->item.graph.length == 0)
        return refuse(sending, entry->line, "drop_graph needs --graph or --graph-per-key", error);
    for (int patience_ms = 0; !pace_is_due(&sending->pace, event->time_us, patience_ms);) {
        if (atomic_load(sending->context.stop)) return ACCRETE_OK;
        TRY(pause_sending(sending, error));
        patience_ms = PATIENCE_MS;
    }
    if (sending->sent == 0 && trace_mixes_graphs(sending->trace))
        note("%s names graphs, but its events are being sent as one. --graph-per-key keeps them apart, and "
             "--columns graph=- mixes them without this note",
             sending->name);
    TRY(kafka_sender_add(sending->sender, entry->item.graph, event, error));
    if (++sending->sent % REPORT_EVENTS == 0) report(sending);
    return ACCRETE_OK;
}

static enum accrete_status send_all(struct sending *sending, struct accrete_error *error)
{
    struct trace_entry entry = {.step = TRACE_ITEM};
    while (!atomic_load(sending->context.stop)) {
        TRY(trace_next(sending->trace, entry.step == TRACE_WAITING ? PATIENCE_MS : 0, &entry, error));
        if (entry.step == TRACE_END) return ACCRETE_OK;
        TRY(entry.step == TRACE_ITEM ? send_item(sending, &entry, error) : pause_sending(sending, error));
    }
    note("stopped before the end of %s", sending->name);
    return ACCRETE_OK;
}

static enum accrete_status run(struct sending *sending, struct accrete_error *error)
{
    const struct options *options = sending->options;
    /* First, so that a wrong path leaves no topic behind. */
    const struct input_options input = options_for_trace(options);
    TRY(trace_open(options->operand, &input, options->sort, &sending->trace, error));
    TRY(kafka_setup(options, "the last events may not have reached the brokers", &sending->context, error));
    TRY(kafka_sender_open(&sending->context, &sending->sender, error));
    sending->progress = progress_start(NULL, false);
    const enum accrete_status status = send_all(sending, error);
    /* After a bad line too, so that the topic holds exactly the events before it. */
    TRY(kafka_sender_finish(sending->sender, error));
    TRY(status);
    note("sent %" PRIu64 " events to topic %s in %.2f s, %" PRIu64 " skipped", sending->sent,
         quote(text_of(options->kafka.input_topic)).text, progress_seconds(&sending->progress),
         sending->skipped);
    return ACCRETE_OK;
}

enum accrete_status command_send(const struct options *options, struct accrete_error *error)
{
    struct sending sending = {
        .options = options, .name = options_trace_name(options), .pace.speed = options->speed};
    const enum accrete_status status = run(&sending, error);
    kafka_sender_close(sending.sender);
    if (sending.trace != NULL) trace_close(sending.trace);
    return status;
}
