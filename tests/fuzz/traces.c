/* Fuzzes traces, all the way into an engine, which must then verify.
 *
 * An input is the variant, a byte for engine_of, a line for --columns, and the trace. The
 * variant MEMBERS is a list of memberships instead, as the scores read it. A `1` before the columns asks for
 * the graph "a", and a `*` for all graphs. */
#include "fuzz.h"

#include "score/cover.h"
#include "store/graphs.h"
#include "trace/trace.h"

#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

enum { SORTED = 1, PIPED = 2, GZIPPED = 4, ZSTD_PACKED = 8, MEMBERS = GZIPPED | ZSTD_PACKED, UNIT_SHIFT = 4 };

/* A few compressed bytes can stand for any number of lines. */
enum { STEPS_MAX = 20000, PIECE_BYTES = 13 };

/* Mutation alone would rarely get past a checksum. */
static void compress_into(struct buffer *out, struct accrete_text text, unsigned variant)
{
    REQUIRE(buffer_reserve(out, 2 * text.length + 1024));
    if (variant & GZIPPED) {
        z_stream zlib = {.next_in = (Bytef *)text.bytes,
                         .avail_in = (uInt)text.length,
                         .next_out = (Bytef *)out->bytes,
                         .avail_out = (uInt)out->capacity};
        REQUIRE(deflateInit2(&zlib, 1, Z_DEFLATED, 16 + 9, 1, Z_DEFAULT_STRATEGY) == Z_OK);
        REQUIRE(deflate(&zlib, Z_FINISH) == Z_STREAM_END);
        out->length = zlib.total_out;
        deflateEnd(&zlib);
    } else if (variant & ZSTD_PACKED) {
        out->length = ZSTD_compress(out->bytes, out->capacity, text.bytes, text.length, 1);
        REQUIRE(!ZSTD_isError(out->length));
    } else {
        buffer_append(out, text.bytes, text.length);
    }
}

/* Write the next few bytes, or close the pipe after the last. */
static void drip(int *pipe_end, struct accrete_text *rest)
{
    const size_t length = rest->length < PIECE_BYTES ? rest->length : PIECE_BYTES;
    if (length > 0) {
        REQUIRE(write(*pipe_end, rest->bytes, length) == (ssize_t)length);
        *rest = (struct accrete_text){rest->bytes + length, rest->length - length};
    } else if (*pipe_end >= 0) {
        close(*pipe_end);
        *pipe_end = -1;
    }
}

static void apply(struct accrete *engine, const struct input_item *item)
{
    struct accrete_error error;
    size_t applied = 0;
    if (item->fault != NULL) {
        require_message(item->fault);
        return;
    }
    const enum accrete_status status = accrete_apply(engine, &item->event, 1, &applied, &error);
    if (status == ACCRETE_OK) return;
    REQUIRE(status == ACCRETE_BAD_INPUT || status == ACCRETE_TOO_LATE || status == ACCRETE_NO_CLOCK);
    require_message(error.message);
}

static void require_graph(const struct input_options *options, struct accrete_text graph)
{
    struct accrete_error error;
    if (options->graph_per_key) {
        REQUIRE_OK(graph_name_check("graph", graph, &error), error);
    } else {
        REQUIRE(text_equal(graph, text_of(options->graph ? options->graph : "")));
    }
}

static void replay(struct trace *trace, const struct input_options *options, bool sorted, int *pipe_end,
                   struct accrete_text rest, struct accrete *engine)
{
    struct accrete_error error;
    struct trace_entry entry = {.step = TRACE_WAITING};
    int64_t last_time = ACCRETE_NO_TIME;
    for (size_t step = 0; step < STEPS_MAX && entry.step != TRACE_END; step++) {
        const enum accrete_status status = trace_next(trace, 0, &entry, &error);
        if (status != ACCRETE_OK) {
            REQUIRE(status == ACCRETE_BAD_INPUT);
            require_message(error.message);
            return;
        }
        REQUIRE(trace_progress(trace) <= 1);
        if (entry.step == TRACE_WAITING && *pipe_end >= 0) drip(pipe_end, &rest);
        if (entry.step != TRACE_ITEM) continue;
        REQUIRE(entry.line > 0);
        if (entry.item.fault == NULL) require_graph(options, entry.item.graph);
        if (sorted && entry.item.fault == NULL && entry.item.event.time_us != ACCRETE_NO_TIME) {
            REQUIRE(entry.item.event.time_us >= last_time);
            last_time = entry.item.event.time_us;
        }
        apply(engine, &entry.item);
    }
}

static void require_sound(struct accrete *engine)
{
    struct accrete_error error;
    struct accrete_commit *commit = accrete_commit_create();
    REQUIRE_OK(accrete_verify(engine, &error), error);
    REQUIRE_OK(accrete_take(engine, commit, &error), error);
    REQUIRE_OK(accrete_commit_each_change(commit, require_change_round_trip, NULL, &error), error);
    accrete_commit_destroy(commit);
}

static void fuzz_members(struct accrete_text input)
{
    const int file = file_holding(input);
    struct cover cover = {0};
    struct accrete_error error;
    if (cover_read(&cover, path_of(file).text, &error) == ACCRETE_OK) {
        for (uint32_t node = 1; node <= cover.nodes.count; node++) {
            REQUIRE(cover_share(&cover, node) > 0);
            REQUIRE(cover_memberships(&cover, node)[cover_share(&cover, node) - 1].first == node);
        }
    } else {
        require_message(error.message);
    }
    cover_free(&cover);
    close(file);
}

static void fuzz_trace(unsigned variant, struct accrete_text input)
{
    struct accrete *engine = engine_of(take_byte(&input));
    char *line = take_line(&input);
    const char graphs = *line;
    const char *columns = line + (graphs == '1' || graphs == '*');
    struct buffer bytes = {0};
    compress_into(&bytes, input, variant);
    int ends[2] = {-1, -1};
    if (variant & PIPED) {
        REQUIRE(pipe(ends) == 0);
    } else {
        ends[0] = file_holding(buffer_text(&bytes));
    }

    const struct input_options options = {.columns = *columns ? columns : NULL,
                                          .time_unit_ns = time_unit_of(variant >> UNIT_SHIFT),
                                          .graph = graphs == '1' ? "a" : NULL,
                                          .graph_per_key = graphs == '*'};
    const bool sorted = (variant & SORTED) != 0;
    struct trace *trace = NULL;
    struct accrete_error error;
    const enum accrete_status status = trace_open(path_of(ends[0]).text, &options, sorted, &trace, &error);
    if (status == ACCRETE_OK) {
        replay(trace, &options, sorted, &ends[1], buffer_text(&bytes), engine);
        require_sound(engine);
    } else {
        REQUIRE(status == ACCRETE_BAD_SETTING);
        require_message(error.message);
    }

    trace_close(trace);
    close(ends[0]);
    if (ends[1] >= 0) close(ends[1]);
    buffer_free(&bytes);
    free(line);
    accrete_destroy(engine);
}

void fuzz_one(unsigned variant, struct accrete_text input)
{
    if ((variant & MEMBERS) == MEMBERS) {
        fuzz_members(input);
    } else {
        fuzz_trace(variant, input);
    }
}
