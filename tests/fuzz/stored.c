/* Fuzzes what Accrete reads back from its store and from Kafka, as if damage had passed the checksums. */
#include "values.h"

#include "changes.h"
#include "kafka/position.h"
#include "kafka/reject.h"
#include "store/rows.h"
#include "support/error.h"

/* The mark's parser is private to this file. */
#include "kafka/mark.c" // NOLINT(bugprone-suspicious-include)

enum { SLOTS_MAX = 64 };

void fuzz_position(struct accrete_text input)
{
    struct kafka_position position = {0}, copy = {0};
    struct buffer bytes = {0};
    struct accrete_error error;
    if (kafka_position_read(&position, input, &error) == ACCRETE_OK) {
        kafka_position_write(&position, &bytes);
        REQUIRE_OK(kafka_position_read(&copy, buffer_text(&bytes), &error), error);
        REQUIRE(copy.identity == position.identity && text_equal(copy.cluster, position.cluster));
        REQUIRE(text_equal(copy.input_topic, position.input_topic));
        REQUIRE(text_equal(copy.output_topic, position.output_topic));
        REQUIRE(kafka_position_partitions(&copy) == kafka_position_partitions(&position));
        for (int32_t i = 0; i < kafka_position_partitions(&copy); i++) {
            const struct kafka_place a = kafka_position_get(&position, i), b = kafka_position_get(&copy, i);
            REQUIRE(a.offset == b.offset && a.index == b.index && a.fingerprint == b.fingerprint);
        }
    }
    buffer_free(&bytes);
    kafka_position_free(&position);
    kafka_position_free(&copy);

    /* Rejects are stored beside the position. */
    for (struct cursor cursor = cursor_over(input); cursor_has_more(&cursor);) {
        const struct kafka_reject reject = kafka_reject_read(&cursor);
        REQUIRE(reject.payload.bytes + reject.payload.length <= input.bytes + input.length);
    }
}

void fuzz_mark(struct accrete_text input)
{
    struct kafka_mark mark = {0}, copy = {0};
    parse(input.bytes, input.length, &mark);
    const struct kafka_mark_text text = kafka_mark_format(mark);
    parse(text.text, strlen(text.text), &copy);
    REQUIRE(memcmp(&mark, &copy, sizeof mark) == 0);
}

static enum accrete_status log_again(void *log, const struct accrete_change *change,
                                     struct accrete_error *error)
{
    (void)error;
    change_log_add(log, change);
    if (change->last) change_log_end_event(log);
    return ACCRETE_OK;
}

void fuzz_change_log(struct accrete_text input)
{
    struct change_log first = {0}, second = {0};
    struct accrete_error error;
    const enum accrete_status status = change_log_read(input, 0, log_again, &first, &error);
    REQUIRE(status == ACCRETE_OK || status == ACCRETE_CORRUPT);
    REQUIRE_OK(change_log_read(buffer_text(&first.bytes), 0, log_again, &second, &error), error);
    REQUIRE(text_equal(buffer_text(&first.bytes), buffer_text(&second.bytes)));
    buffer_free(&first.bytes);
    buffer_free(&second.bytes);
}

struct image {
    struct head head;
    struct accrete_text rows[TABLE_COUNT][SLOTS_MAX];
};

/* Two triangles with a bridge and a tail, and a node on its own. */
static void commit_small_graph(unsigned bits, struct accrete_commit *commit)
{
    static const char pairs[] = "abbccadeeffdcdfgz";
    struct accrete *engine = engine_of(bits);
    struct accrete_error error;
    engine->stored = true;
    for (size_t i = 0, applied = 0; i < sizeof pairs - 1; i += 2) {
        const struct accrete_event event = {pairs[i + 1] ? ACCRETE_ADD_EDGE : ACCRETE_ADD_NODE,
                                            {&pairs[i], 1},
                                            {&pairs[i + 1], 1},
                                            (int64_t)i,
                                            ACCRETE_MILLION + (int64_t)i};
        REQUIRE_OK(accrete_apply(engine, &event, 1, &applied, &error), error);
    }
    REQUIRE_OK(accrete_take(engine, commit, &error), error);
    accrete_destroy(engine);
}

/* An edit past the last table replaces the head. False if a store would not go on to load the rows. */
static bool edit(struct image *image, struct accrete_text edits)
{
    for (struct cursor in = cursor_over(edits); cursor_has_more(&in);) {
        const uint64_t table = cursor_number(&in) % (TABLE_COUNT + 1);
        const uint64_t slot = cursor_number(&in) % SLOTS_MAX;
        const struct accrete_text value = cursor_text(&in);
        if (table < TABLE_COUNT) {
            image->rows[table][slot] = value;
            continue;
        }
        struct cursor head = cursor_over(value);
        head_read(&head, &image->head);
        if (head.failed) return false;
    }
    /* A large table is no fault, but would only test the allocator. */
    for (enum table table = 0; table < TABLE_COUNT; table++) {
        if (image->head.highest[table] >= SLOTS_MAX) return false;
    }
    return true;
}

static enum accrete_status load(struct accrete *engine, void *context, struct accrete_error *error)
{
    const struct image *image = context;
    restore_begin(engine, &image->head);
    for (enum table table = 0; table < TABLE_COUNT; table++) {
        for (uint32_t slot = 0; slot <= image->head.highest[table]; slot++) {
            const struct accrete_text row = image->rows[table][slot];
            if (row.length > 0) TRY(restore_row(engine, &image->head, table, slot, row, error));
        }
        TRY(restore_table_end(engine, &image->head, table, error));
    }
    return restore_finish(engine, &image->head, error);
}

void fuzz_rows(struct accrete_text input)
{
    struct accrete_commit *commit = accrete_commit_create();
    commit_small_graph(take_byte(&input), commit);
    struct image image = {.head = commit->head};
    for (enum table table = 0; table < TABLE_COUNT; table++) {
        for (struct cursor in = cursor_over(buffer_text(&commit->runs[table])); cursor_has_more(&in);) {
            const uint64_t slot = cursor_number(&in);
            image.rows[table][slot] = cursor_text(&in);
        }
    }
    struct accrete *engine = NULL;
    struct accrete_error error;
    if (edit(&image, input) && accrete_create(&image.head.settings, &engine, &error) == ACCRETE_OK) {
        engine->stored = true;
        enum accrete_status status = engine_guard(engine, load, &image, &error);
        if (status == ACCRETE_OK) status = accrete_verify(engine, &error);
        if (status != ACCRETE_CORRUPT || input.length == 0) REQUIRE_OK(status, error);
    }
    accrete_destroy(engine);
    accrete_commit_destroy(commit);
}
