#include "store/merge.h"

#include "store/index.h"

enum {
    /* A run is merged with the later ones once they make it this many times as large. So a byte is rewritten
     * once for each such factor, and a stack holds fewer runs than this for each. */
    FANOUT = 8,
    /* All runs are merged once they hold this many entries for each that counts. */
    WASTE = 3,
    WASTE_BYTES_MIN = 1 << 16,
};

struct span {
    size_t first, count;
};

/* How many entries a stack would hold if it were merged whole, at most. */
static uint64_t entries_needed(const struct head *head, size_t stack)
{
    if (stack < TABLE_COUNT) return head->rows[stack];
    if (stack == INDEX_LINKS) return 2 * head->rows[TABLE_EDGES];
    return head->rows[stack == INDEX_COMMUNITIES ? TABLE_GROUPS : TABLE_NODES];
}

/* The runs to merge from the bottom of a stack, among the first `idle`, for the room that they waste. */
static size_t count_wasteful(const struct ledger *ledger, const struct head *head, size_t stack, size_t idle)
{
    const struct run *runs = ledger->stacks[stack].runs;
    if (stack >= INDEX_NODE_MOVES) {
        size_t outdated = 0;
        while (outdated < idle && runs[outdated].page <= ledger->pages_dropped) outdated++;
        return outdated;
    }
    uint64_t entries = 0;
    uint64_t bytes = 0;
    for (size_t i = 0; i < idle; i++) {
        entries += runs[i].entries;
        bytes += runs[i].bytes;
    }
    return idle > 1 && bytes > WASTE_BYTES_MIN && entries > WASTE * entries_needed(head, stack) ? idle : 0;
}

static struct span find_tier(const struct run *runs, size_t first, size_t end)
{
    struct span span = {0};
    uint64_t bytes = 0;
    for (size_t at = end; at-- > first;) {
        /* Reading a run costs a page, however small it is. */
        const uint64_t own = runs[at].bytes > VALUE_BYTES ? runs[at].bytes : VALUE_BYTES;
        bytes += own;
        if (bytes >= FANOUT * own) span = (struct span){at, end - at};
    }
    return span;
}

/* Look through each stretch of released runs that no merge is using. */
static struct span find_due(const struct ledger *ledger, const struct head *head, size_t stack)
{
    const struct run *runs = ledger->stacks[stack].runs;
    const size_t count = ledger->stacks[stack].count;
    for (size_t first = 0, at = 0;; first = ++at) {
        while (at < count && runs[at].inputs == 0 && runs[at].commit <= ledger->released) at++;
        const size_t inputs = at < count ? runs[at].inputs : 0;
        const size_t wasteful = first == 0 ? count_wasteful(ledger, head, stack, at - inputs) : 0;
        const struct span span =
            wasteful > 0 ? (struct span){0, wasteful} : find_tier(runs, first, at - inputs);
        if (span.count > 0 || inputs == 0) return span;
    }
}

bool merge_is_due(const struct ledger *ledger, const struct head *head, size_t stack)
{
    for (size_t at = 0; at < ledger->stacks[stack].count; at++)
        if (ledger->stacks[stack].runs[at].inputs > 0) return true;
    return find_due(ledger, head, stack).count > 0;
}

struct sieve {
    bool bottom;            /* No older run is left for a deletion to hide. */
    uint64_t pages_dropped; /* 0 unless the keys lead into the history. */
};

static enum accrete_status copy_entries(struct scan *scan, struct run *output, struct sieve sieve,
                                        uint64_t bytes, struct accrete_error *error)
{
    struct run_writer writer;
    run_writer_begin(&writer, scan->disk, output);
    TRY(scan_seek(scan, 0, error));
    for (bytes += scan->bytes; scan->key != NO_KEY && scan->bytes <= bytes;) {
        const bool outdated = sieve.pages_dropped > 0 && index_page_of(scan->key) <= sieve.pages_dropped;
        if (!outdated && (scan->value.bytes != NULL || !sieve.bottom))
            TRY(run_add(&writer, scan->key, scan->value, error));
        TRY(scan_next(scan, error));
    }
    return run_flush(&writer, error);
}

/* One slice of the merge whose output is run `at`. The chunks that it has passed are freed at once. */
static enum accrete_status merge_slice(struct disk *disk, struct stack *stack, size_t at,
                                       uint64_t pages_dropped, uint64_t bytes, struct accrete_error *error)
{
    struct run *output = &stack->runs[at];
    const struct span inputs = {at - output->inputs, output->inputs};
    struct scan scan;
    enum accrete_status status = scan_open(&scan, disk, stack->runs + inputs.first, inputs.count, error);
    if (status == ACCRETE_OK)
        status = copy_entries(&scan, output, (struct sieve){inputs.first == 0, pages_dropped}, bytes, error);
    scan_close(&scan);
    TRY(status);
    for (struct run *input = stack->runs + inputs.first; input < output; input++) {
        if (input->floor < scan.key) input->floor = scan.key;
        TRY(disk_delete(disk, SHELF_RUNS, (struct key){input->number, 0},
                        (struct key){input->number, scan.key}, error));
    }
    if (scan.key != NO_KEY) return ACCRETE_OK;
    output->inputs = 0;
    stack_remove(stack, inputs.first, inputs.count + (output->entries == 0));
    return ACCRETE_OK;
}

enum accrete_status merge_advance(struct disk *disk, struct ledger *ledger, const struct head *head,
                                  size_t stack, uint64_t bytes, struct accrete_error *error)
{
    struct stack *own = &ledger->stacks[stack];
    for (struct span span; (span = find_due(ledger, head, stack)).count > 0;) {
        const struct run last = own->runs[span.first + span.count - 1];
        const struct run output = {.number = FIRST_MERGED_RUN + ledger->merges++,
                                   .commit = last.commit,
                                   .page = last.page,
                                   .inputs = span.count};
        TRY(stack_insert(own, span.first + span.count, output, error));
        if (last.commit > ledger->merged) ledger->merged = last.commit;
    }
    const uint64_t pages_dropped = stack >= INDEX_NODE_MOVES ? ledger->pages_dropped : 0;
    for (size_t at = own->count; at-- > 0;) {
        const size_t inputs = own->runs[at].inputs;
        if (inputs > 0) TRY(merge_slice(disk, own, at, pages_dropped, bytes, error));
        at -= inputs;
    }
    return ACCRETE_OK;
}
