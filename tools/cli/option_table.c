/* Every option: its name, type, range, commands and help. */
#include "option_table.h"

#include <ctype.h>
#include <stdio.h>

enum {
    FOR_ENGINE = COMMAND_RUN | COMMAND_REPLAY,
    FOR_TRACE = COMMAND_REPLAY | COMMAND_SEND,
    FOR_MERGE = COMMAND_RUN | COMMAND_RECORD,
    FOR_KAFKA = FOR_MERGE | COMMAND_SEND | COMMAND_WATCH | COMMAND_RESTORE,
    FOR_ONE = COMMAND_QUERY_NODE | COMMAND_QUERY_COMMUNITY,
    FOR_HTTP = FOR_ENGINE | COMMAND_SERVE,
    FOR_READERS = FOR_ONE | COMMAND_QUERY_TOP | COMMAND_QUERY_STATS | COMMAND_SERVE | COMMAND_EXPORT |
                  COMMAND_VERIFY | COMMAND_BACKUP | COMMAND_QUERY_GRAPHS,
    FOR_FILTERS = COMMAND_WATCH | COMMAND_EXPORT,
    FOR_GENERATE = COMMAND_GENERATE_EVOLVING | COMMAND_GENERATE_WEB | COMMAND_GENERATE_PLANTED,
    FOR_PREDICT = COMMAND_PREDICT_EVOLVING | COMMAND_PREDICT_WEB,
    FOR_EVOLVING = COMMAND_GENERATE_EVOLVING | COMMAND_PREDICT_EVOLVING,
    FOR_WEB = COMMAND_GENERATE_WEB | COMMAND_PREDICT_WEB,
    FOR_GRAPH = FOR_ENGINE | COMMAND_SCORE,
    FOR_FILES = FOR_TRACE | COMMAND_SCORE | FOR_PREDICT,
};

#define FIELD(member) offsetof(struct options, member), sizeof((struct options *)NULL)->member
#define LONGEST_US (1e6 * 86400e6) /* A million days, which is within ACCRETE_TIME_LIMIT_US. */
#define LARGEST_COUNT 1e18
#define LARGEST_BYTES 0x1p50

/* Each list is in the order of its enum. */
static const char *const format_names[] = {"protobuf", "json", NULL};
static const char *const time_from_names[] = {"event", "record", NULL};
static const char *const removal_names[] = {"link", "pair", NULL};
static const char *const time_unit_names[] = {"s", "ms", "us", "ns", NULL};

const struct option_row option_rows[] = {
    {"config", FIELD(config), OPTION_TEXT, FOR_FILES | FOR_KAFKA | FOR_READERS | FOR_GENERATE,
     .value_name = "FILE", .heading = "General", .help = "Read options from this INI file."},
    {"store", FIELD(store), OPTION_TEXT, FOR_ENGINE | FOR_READERS | COMMAND_RESTORE,
     .required = COMMAND_RUN | FOR_READERS | COMMAND_RESTORE, .value_name = "DIR",
     .help = "The directory that keeps the graph, its communities and their changes. Each instance of run "
             "needs its own."},
    {"graph", FIELD(graph), OPTION_TEXT,
     (FOR_READERS & ~(COMMAND_BACKUP | COMMAND_QUERY_GRAPHS)) | COMMAND_RUN | FOR_TRACE | COMMAND_SCORE |
         COMMAND_RECORD | COMMAND_WATCH,
     .value_name = "NAME",
     .help = "One of the graphs of `run --graph-per-key`, or of a trace that names graphs. For run and "
             "serve, only the one that HTTP answers about by default."},
    {"history", FIELD(history_bytes), OPTION_SIZE, FOR_ENGINE | COMMAND_RESTORE, .value_name = "SIZE",
     .most = LARGEST_BYTES,
     .help = "Keep about this much of the published changes in the store, and drop older ones."},
    {"max-memory", FIELD(max_memory_bytes), OPTION_SIZE, FOR_ENGINE, .value_name = "SIZE",
     .most = LARGEST_BYTES,
     .help = "Commit and stop once the process uses more memory than this; 0 for no limit."},

    {"method", FIELD(settings.method), OPTION_CHOICE, FOR_ENGINE, .choices = method_names,
     .heading = "Engine",
     .help = "With guarded, attraction proposes and modularity accepts. With paper, each node follows its "
             "strongest attractor."},
    {"alpha", FIELD(settings.alpha), OPTION_NUMBER, FOR_ENGINE, .value_name = "NUMBER", .most = 1,
     .help = "The weight of structure in attraction, from 0 to 1. Growth weighs the rest."},
    {"time-scale", FIELD(settings.time_scale_us), OPTION_DURATION, FOR_ENGINE, .value_name = "DURATION",
     .least = 1, .most = LONGEST_US, .help = "The unit of a node's age in the growth term."},
    {"objective", FIELD(settings.objective), OPTION_CHOICE, FOR_ENGINE, .choices = objective_names,
     .help = "What guarded maximises. With cpm, small dense groups are found in a graph of any size."},
    {"resolution", FIELD(settings.resolution), OPTION_NUMBER, FOR_ENGINE, .value_name = "NUMBER",
     .least = 1e-6, .most = 1e12, .unset = "1",
     .help = "Higher gives smaller communities. With cpm it is the least weight for each pair of members, "
             "and 0.2 by default."},
    {"max-degree", FIELD(settings.max_degree), OPTION_COUNT, FOR_ENGINE, .value_name = "N",
     .most = LARGEST_COUNT,
     .help = "Keep a node with more neighbours in a community of its own, so that it binds no others; 0 for "
             "no limit."},
    {"window", FIELD(settings.window_us), OPTION_DURATION, FOR_GRAPH, .value_name = "DURATION",
     .most = LONGEST_US, .help = "Expire an edge this long after its last event time; 0 for never."},
    {"directed", FIELD(settings.directed), OPTION_SWITCH, FOR_GRAPH,
     .help = "Keep the two directions of a pair apart. The pair weighs their sum."},
    {"repeats", FIELD(settings.repeats), OPTION_CHOICE, FOR_GRAPH, .choices = repeats_names,
     .help = "Whether an edge that is added again keeps the latest weight or sums them."},
    {"unweighted", FIELD(settings.unweighted), OPTION_SWITCH, FOR_GRAPH,
     .help = "Let every linked pair weigh 1 in the communities."},

    {"columns", FIELD(input.columns), OPTION_TEXT, FOR_MERGE | FOR_FILES, .value_name = "LIST",
     .heading = "Input",
     .help = "Name columns by position (src,dst,-,time), or map header names or JSON paths "
             "(src=payer.id,dst=payee.id)."},
    {"time-unit", FIELD(input.time_unit_ns), OPTION_TIME_UNIT, FOR_MERGE | FOR_FILES,
     .choices = time_unit_names, .unset = "s", .help = "The unit of times that are written as numbers."},
    {"sort", FIELD(sort), OPTION_SWITCH, FOR_FILES,
     .help = "Read the whole trace first, and replay it in order of time."},
    {"skip-bad", FIELD(skip_bad), OPTION_SWITCH, FOR_FILES,
     .help = "Count bad lines and go on, instead of stopping at the first."},
    {"append", FIELD(append), OPTION_SWITCH, COMMAND_REPLAY,
     .help = "Add input to a store that has consumed something else."},
    {"speed", FIELD(speed), OPTION_NUMBER, FOR_TRACE, .value_name = "FACTOR", .most = 1e12,
     .help = "Pace by event time: 60 plays a minute each second. 0 is as fast as possible."},

    {"brokers", FIELD(kafka.brokers), OPTION_TEXT, FOR_KAFKA, .required = FOR_KAFKA, .value_name = "LIST",
     .heading = "Kafka", .help = "Bootstrap brokers, as host:port with commas between."},
    {"input-topic", FIELD(kafka.input_topic), OPTION_TEXT, FOR_MERGE | COMMAND_SEND,
     .required = FOR_MERGE | COMMAND_SEND, .value_name = "TOPIC", .help = "The topic of events."},
    {"output-topic", FIELD(kafka.output_topic), OPTION_TEXT, COMMAND_RUN | COMMAND_WATCH | COMMAND_RESTORE,
     .required = COMMAND_RUN | COMMAND_WATCH | COMMAND_RESTORE, .value_name = "TOPIC",
     .help = "The topic of changes."},
    {"graph-per-key", FIELD(kafka.graph_per_key), OPTION_SWITCH, FOR_MERGE | COMMAND_SEND,
     .help = "Many graphs: a record's key names its graph, as does the field graph in a trace. Instances of "
             "run share the input's partitions."},
    {"changelog-topic", FIELD(kafka.changelog_topic), OPTION_TEXT, COMMAND_RUN | COMMAND_RESTORE,
     .value_name = "TOPIC", .unset = "OUTPUT-TOPIC.changelog",
     .help = "The topic from which a store can be rebuilt."},
    {"changelog-slack", FIELD(kafka.changelog_slack_bytes), OPTION_SIZE, COMMAND_RUN, .value_name = "SIZE",
     .most = LARGEST_BYTES, .help = "Let the changelog grow by at least this much between snapshots."},
    {"no-changelog", FIELD(kafka.no_changelog), OPTION_SWITCH, COMMAND_RUN,
     .help = "Write no changelog. The store is then the only copy, and there can be no standby."},
    {"members-topic", FIELD(kafka.members_topic), OPTION_TEXT, COMMAND_RUN, .value_name = "TOPIC",
     .help = "Also keep each node's community in this compacted topic."},
    {"dead-letter-topic", FIELD(kafka.dead_letter_topic), OPTION_TEXT, COMMAND_RUN, .value_name = "TOPIC",
     .unset = "OUTPUT-TOPIC.dead-letters", .help = "The topic for input that is turned away."},
    {"group", FIELD(kafka.group), OPTION_TEXT, COMMAND_RUN, .value_name = "NAME",
     .unset = "accrete.OUTPUT-TOPIC",
     .help = "The consumer group that says which instance runs what, and holds the input offsets."},
    {"partial-history", FIELD(kafka.partial_history), OPTION_SWITCH, COMMAND_RUN,
     .help = "Let a new output topic begin with the oldest change that the store still keeps."},
    {"kafka-property", FIELD(kafka.property_count), OPTION_PROPERTY, FOR_KAFKA, .value_name = "KEY=VALUE",
     .help = "Set a librdkafka property, such as those for TLS and SASL. May be repeated."},
    {"output-format", FIELD(kafka.output_format), OPTION_CHOICE, COMMAND_RUN, .choices = format_names,
     .help = "The encoding of published changes."},
    {"input-format", FIELD(kafka.input_format), OPTION_CHOICE, COMMAND_SEND, .choices = format_names,
     .help = "The encoding of the events that are sent."},
    {"partitions", FIELD(kafka.partitions), OPTION_COUNT, COMMAND_SEND, .value_name = "N", .least = 1,
     .most = 10000, .help = "Partitions of the input topic, if it has to be created."},
    {"batch", FIELD(kafka.batch_events), OPTION_COUNT, COMMAND_SEND, .value_name = "N", .least = 1,
     .most = 10000, .help = "The most events in one record."},
    {"time-from", FIELD(kafka.time_from), OPTION_CHOICE, FOR_MERGE, .choices = time_from_names,
     .help = "Take times from the events, or from the timestamps of their Kafka records."},
    {"max-skew", FIELD(kafka.max_skew_us), OPTION_DURATION, FOR_MERGE, .value_name = "DURATION",
     .most = LONGEST_US, .help = "Turn away an event that is further than this past its record's timestamp."},
    {"connect-timeout", FIELD(kafka.connect_timeout_us), OPTION_DURATION, FOR_KAFKA, .value_name = "DURATION",
     .least = 1e3, .most = 3600e6, .help = "How long to wait for a first answer from the brokers."},
    {"exit-at-end", FIELD(kafka.exit_at_end), OPTION_SWITCH, FOR_ENGINE | COMMAND_WATCH,
     .help = "Exit at the end of the input, instead of waiting for more or going on serving --http."},

    {"quiet", FIELD(quiet), OPTION_SWITCH, FOR_TRACE, .heading = "Printed changes",
     .help = "Print no changes."},
    {"type", FIELD(filter.types), OPTION_CHOICES, FOR_FILTERS, .value_name = "LIST",
     .choices = change_type_names,
     .help = "Only changes of these types, with commas between: born, split, moved, merged, died."},
    {"community", FIELD(filter.community), OPTION_COUNT, FOR_FILTERS, .value_name = "ID", .least = 1,
     .most = LARGEST_COUNT, .unset = "", .help = "Only changes that name this community in any field."},
    {"node", FIELD(filter.node), OPTION_TEXT, FOR_FILTERS, .value_name = "ID",
     .help = "Only changes that move this node."},
    {"after-seq", FIELD(filter.after_seq), OPTION_COUNT, FOR_FILTERS, .value_name = "N",
     .most = LARGEST_COUNT, .unset = "", .help = "Only changes whose seq is above N."},

    {"min-size", FIELD(filter.min_size), OPTION_COUNT, FOR_FILTERS | COMMAND_QUERY_TOP, .value_name = "N",
     .most = LARGEST_COUNT, .unset = "", .heading = "Sizes",
     .help = "Only communities, or changes, of at least N nodes."},
    {"max-size", FIELD(question.max_size), OPTION_COUNT, COMMAND_QUERY_TOP, .value_name = "N", .least = 1,
     .most = LARGEST_COUNT, .unset = "", .help = "Only communities of at most N nodes."},

    {"at", FIELD(question.at_us), OPTION_TIME, FOR_ONE, .value_name = "TIME", .heading = "Queries",
     .help = "Give the membership as it was at this event time: Unix seconds, or an ISO 8601 date."},
    {"by", FIELD(question.by), OPTION_CHOICE, COMMAND_QUERY_TOP, .choices = top_order_names,
     .help = "What to rank the communities by."},
    {"born-after", FIELD(question.born_after_us), OPTION_TIME, COMMAND_QUERY_TOP, .value_name = "TIME",
     .help = "Only communities that began at this time or later."},
    {"born-before", FIELD(question.born_before_us), OPTION_TIME, COMMAND_QUERY_TOP, .value_name = "TIME",
     .help = "Only communities that began before this time."},
    {"match", FIELD(question.match), OPTION_TEXT, COMMAND_QUERY_GRAPHS, .value_name = "TEXT",
     .help = "Only graphs whose names contain this."},
    {"limit", FIELD(question.limit), OPTION_COUNT, FOR_ONE | COMMAND_QUERY_TOP | COMMAND_QUERY_GRAPHS,
     .value_name = "N", .least = 1, .most = QUESTION_LIMIT_MAX, .unset = "10, or 100 members or graphs",
     .help = "The most attractors, moves, members, communities or graphs to list."},
    {"offset", FIELD(question.offset), OPTION_COUNT, COMMAND_QUERY_COMMUNITY | COMMAND_QUERY_GRAPHS,
     .value_name = "N", .most = LARGEST_COUNT, .help = "Skip this many members or graphs."},
    {"exact", FIELD(question.exact), OPTION_SWITCH, COMMAND_QUERY_COMMUNITY | COMMAND_QUERY_TOP,
     .help = "Read large communities whole to find their centres and neighbours, instead of a sample."},

    {"http", FIELD(http), OPTION_TEXT, FOR_HTTP, .value_name = "[HOST:]PORT", .heading = "Live view",
     .help = "Serve the page, the API and the metrics here. HOST is 127.0.0.1 unless given, and serve uses "
             "port 8080 unless given."},
    {"http-token", FIELD(http_token), OPTION_TEXT, FOR_HTTP, .value_name = "TOKEN",
     .help = "A secret that clients must send. Needed on any address but loopback."},

    {"steps", FIELD(model.steps), OPTION_COUNT, FOR_GENERATE | COMMAND_PREDICT_WEB, .value_name = "N",
     .most = 1e9, .heading = "Models and scores", .help = "How many steps the model takes."},
    {"seed", FIELD(model.seed), OPTION_COUNT, FOR_GENERATE, .value_name = "N", .most = LARGEST_COUNT,
     .help = "The same seed gives the same trace."},
    {"interval", FIELD(model.interval_us), OPTION_DURATION, FOR_GENERATE, .value_name = "DURATION",
     .least = 1, .most = LONGEST_US, .help = "The event time from one step to the next."},
    {"output", FIELD(output), OPTION_TEXT, FOR_GENERATE, .value_name = "FILE",
     .help = "Write the trace to this file instead of stdout; compressed if it ends in .gz or .zst."},
    {"truth", FIELD(truth), OPTION_TEXT, COMMAND_SCORE | FOR_WEB | COMMAND_GENERATE_PLANTED,
     .value_name = "FILE",
     .help = "The true communities, which generate writes, and score and predict read."},
    {"plot", FIELD(plot), OPTION_TEXT, FOR_PREDICT, .value_name = "FILE",
     .help = "Draw the distributions in this file, as a log-log SVG plot."},
    {"json", FIELD(json), OPTION_SWITCH, FOR_PREDICT, .help = "Print JSON instead of tables."},

    {"m", FIELD(model.m), OPTION_COUNT, FOR_EVOLVING, .value_name = "N", .least = 1, .most = MODEL_LINKS_MAX,
     .heading = "The evolving model", .help = "The links that each new node makes."},
    {"c", FIELD(model.c), OPTION_COUNT, FOR_EVOLVING, .value_name = "N", .most = MODEL_LINKS_MAX,
     .help = "The removals in each step."},
    {"p", FIELD(model.p), OPTION_NUMBER, FOR_EVOLVING, .value_name = "NUMBER", .most = 1,
     .help = "From 0 for attachment by degree + 1, to 1 for attachment at random."},
    {"removal", FIELD(model.removal), OPTION_CHOICE, FOR_EVOLVING, .choices = removal_names,
     .help = "Remove a random link, or the link of a random pair of nodes if they have one."},

    {"links", FIELD(model.links), OPTION_COUNT, FOR_WEB | COMMAND_GENERATE_PLANTED, .value_name = "N",
     .least = 1, .most = MODEL_LINKS_MAX, .heading = "The web and planted models",
     .help = "The links that each new node makes."},
    {"pro-inside", FIELD(model.pro_inside), OPTION_NUMBER, FOR_WEB | COMMAND_GENERATE_PLANTED,
     .value_name = "NUMBER", .most = 1,
     .help = "The probability that a link stays inside the node's community."},
    {"pro", FIELD(model.pro), OPTION_NUMBER, FOR_WEB, .value_name = "NUMBER", .most = 1,
     .help = "Web: the probability that a step brings a new community, and not one page."},
    {"size", FIELD(model.size), OPTION_COUNT, FOR_WEB, .value_name = "N", .least = 1, .most = 1e5,
     .help = "Web: the pages of a new community."},
    {"lambda", FIELD(model.lambda), OPTION_NUMBER, FOR_WEB, .value_name = "NUMBER", .least = -MODEL_LINKS_MAX,
     .most = 1e6, .help = "Web: pages are chosen by degree plus this, which is at least minus --links."},
    {"groups", FIELD(model.groups), OPTION_COUNT, COMMAND_GENERATE_PLANTED, .value_name = "N", .least = 2,
     .most = 1e7, .help = "Planted: the usual number of groups."},
    {"group-size", FIELD(model.group_size), OPTION_COUNT, COMMAND_GENERATE_PLANTED, .value_name = "N",
     .least = 3, .most = 1e6, .help = "Planted: the usual size of a group."},
    {0},
};

_Static_assert(sizeof option_rows / sizeof *option_rows <= OPTION_ROWS_MAX, "raise OPTION_ROWS_MAX");

struct options option_defaults(void)
{
    return (struct options){.settings = accrete_default_settings(),
                            .question = question_defaults(),
                            .history_bytes = ACCRETE_HISTORY_DEFAULT,
                            .kafka = {.output_format = RECORD_PROTOBUF,
                                      .input_format = RECORD_PROTOBUF,
                                      .partitions = 1,
                                      .batch_events = 1,
                                      .time_from = KAFKA_TIME_FROM_EVENT,
                                      .changelog_slack_bytes = 8 << 20,
                                      .max_skew_us = 3600 * ACCRETE_MILLION,
                                      .connect_timeout_us = 10 * ACCRETE_MILLION},
                            .model = {.steps = 1000,
                                      .seed = 1,
                                      .interval_us = ACCRETE_MILLION,
                                      .m = 6,
                                      .c = 1,
                                      .p = 0.1,
                                      .removal = REMOVAL_LINK,
                                      .links = 3,
                                      .pro_inside = 0.9,
                                      .pro = 0.1,
                                      .size = 6,
                                      .groups = 10,
                                      .group_size = 30}};
}

const struct option_row *option_find(struct accrete_text name)
{
    for (const struct option_row *row = option_rows; row->name != NULL; row++)
        if (text_equal(name, text_of(row->name))) return row;
    return NULL;
}

struct option_text option_variable(const struct option_row *row)
{
    struct option_text variable;
    (void)snprintf(variable.text, sizeof variable.text, "ACCRETE_%s", row->name);
    for (char *c = variable.text; *c != '\0'; c++) *c = (char)(*c == '-' ? '_' : toupper((unsigned char)*c));
    return variable;
}

static bool is_given(const struct options *options, const struct option_row *row)
{
    return options->given[row - option_rows];
}

bool options_has(const struct options *options, const char *name)
{
    return is_given(options, option_find(text_of(name)));
}

struct accrete_settings options_settings(const struct options *options, struct accrete_settings base)
{
    struct options merged = {.settings = base};
    for (const struct option_row *row = option_rows; row->name != NULL; row++) {
        if (is_given(options, row))
            memcpy((char *)&merged + row->offset, (const char *)options + row->offset, row->size);
    }
    return merged.settings;
}
