#include "store/ledger.h"

#include <stdlib.h>

/* Both are stored as the numbers that they begin with, in order. */
enum {
    LEDGER_NUMBERS = offsetof(struct ledger, stacks) / sizeof(uint64_t),
    RUN_NUMBERS = sizeof(struct run) / sizeof(uint64_t),
};

static void get_numbers(struct cursor *in, void *record, size_t count)
{
    struct cursor own = *in; /* So that it can stay in registers. */
    for (size_t i = 0; i < count; i++)
        memcpy((char *)record + i * sizeof(uint64_t), &(uint64_t){cursor_number(&own)}, sizeof(uint64_t));
    *in = own;
}

static void put_numbers(struct buffer *out, const void *record, size_t count)
{
    if (!buffer_reserve(out, count * VARINT_MAX)) return;
    char *end = out->bytes + out->length;
    for (size_t i = 0; i < count; i++) {
        uint64_t number = 0;
        memcpy(&number, (const char *)record + i * sizeof number, sizeof number);
        end = varint_write(end, number);
    }
    out->length = (size_t)(end - out->bytes);
}

void ledger_free(struct ledger *ledger)
{
    for (size_t i = 0; i < STACK_COUNT; i++) free(ledger->stacks[i].runs);
}

enum accrete_status stack_insert(struct stack *stack, size_t at, struct run run, struct accrete_error *error)
{
    if (stack->count == stack->capacity) {
        const size_t capacity = 2 * stack->capacity + 16;
        struct run *grown = realloc(stack->runs, capacity * sizeof run);
        if (grown == NULL) return error_no_memory(error);
        stack->runs = grown;
        stack->capacity = capacity;
    }
    memmove(stack->runs + at + 1, stack->runs + at, (stack->count++ - at) * sizeof run);
    stack->runs[at] = run;
    return ACCRETE_OK;
}

void stack_remove(struct stack *stack, size_t at, size_t count)
{
    stack->count -= count;
    memmove(stack->runs + at, stack->runs + at + count, (stack->count - at) * sizeof *stack->runs);
}

void ledger_forget(struct ledger *ledger, const struct head *head, bool rows)
{
    for (size_t i = rows ? 0 : INDEX_NODE_MOVES; i < STACK_COUNT; i++) ledger->stacks[i].count = 0;
    ledger->pages_dropped = ledger->pages;
    ledger->dropped = head->totals[TOTAL_SEQ];
    ledger->history_bytes = 0;
}

void run_encode(const struct run *run, struct buffer *out)
{
    put_numbers(out, run, RUN_NUMBERS);
}

struct run run_decode(struct cursor *in)
{
    struct run run;
    get_numbers(in, &run, RUN_NUMBERS);
    return run;
}

static enum accrete_status read_stack(struct cursor *in, struct stack *stack, struct accrete_error *error)
{
    size_t idle = 0; /* Runs since the last merge's output. */
    for (uint64_t left = cursor_number(in); left > 0 && !in->failed; left--) {
        const struct run run = run_decode(in);
        in->failed |= run.inputs > idle;
        idle = run.inputs > 0 ? 0 : idle + 1;
        TRY(stack_insert(stack, stack->count, run, error));
    }
    return ACCRETE_OK;
}

enum accrete_status ledger_read(struct disk *disk, struct ledger *ledger, struct buffer *blob,
                                struct accrete_error *error)
{
    uint64_t number = 0;
    TRY(disk_get_blob(disk, SHELF_LEDGER, &number, blob, error));
    if (number == LEDGER_ABSENT.number)
        return error_set(error, ACCRETE_FAILED, "it is being restored from the changelog");
    struct cursor in = cursor_over(buffer_text(blob));
    get_numbers(&in, ledger, LEDGER_NUMBERS);
    for (size_t i = 0; i < STACK_COUNT; i++) {
        ledger->stacks[i].count = 0;
        TRY(read_stack(&in, &ledger->stacks[i], error));
    }
    if (blob->length == 0 || (!in.failed && ledger->pages_dropped <= ledger->pages)) return ACCRETE_OK;
    return error_set(error, ACCRETE_CORRUPT, "its ledger cannot be read");
}

void ledger_encode(const struct ledger *ledger, struct buffer *blob)
{
    buffer_clear(blob);
    put_numbers(blob, ledger, LEDGER_NUMBERS);
    for (size_t i = 0; i < STACK_COUNT; i++) {
        const struct stack *stack = &ledger->stacks[i];
        buffer_put_number(blob, stack->count);
        put_numbers(blob, stack->runs, stack->count * RUN_NUMBERS);
    }
}

enum accrete_status ledger_write(struct disk *disk, const struct ledger *ledger, struct buffer *blob,
                                 struct accrete_error *error)
{
    ledger_encode(ledger, blob);
    if (blob->failed) return error_no_memory(error);
    TRY(disk_delete(disk, SHELF_LEDGER, (struct key){0, blob->length}, (struct key){1, 0}, error));
    return disk_put_blob(disk, SHELF_LEDGER, 0, buffer_text(blob), error);
}
