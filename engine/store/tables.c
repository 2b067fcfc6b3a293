#include "store/tables.h"

#include "support/error.h"

static const uint64_t NO_SLOT = UINT64_C(1) << 32;

static struct key key_of(uint64_t commit, enum table table, uint64_t slot)
{
    return (struct key){commit, (uint64_t)table * NO_SLOT + slot};
}

enum accrete_status tables_write_run(struct disk *disk, uint64_t commit, enum table table,
                                     struct accrete_text run, struct accrete_error *error)
{
    struct cursor in = cursor_over(run);
    while (cursor_has_more(&in)) {
        const char *start = in.next;
        uint64_t last = 0;
        for (struct cursor ahead = in; cursor_has_more(&ahead); in = ahead) {
            const uint64_t slot = cursor_number(&ahead);
            cursor_text(&ahead);
            if (ahead.next - start > VALUE_BYTES && in.next > start) break;
            last = slot;
        }
        TRY(disk_put(disk, commit > 0 ? SHELF_JOURNAL : SHELF_TABLES, key_of(commit, table, last),
                     (struct accrete_text){start, (size_t)(in.next - start)}, error));
    }
    return ACCRETE_OK;
}

/* Reading the slots from `from` up to `to` of one slice. */
struct reading {
    struct slice *slice;
    enum table table;
    uint64_t from, to;
    uint64_t beyond; /* The lowest slot seen past them. */
    uint64_t bytes;
};

/* Fill the gaps in the slice from one run. So runs are read from the newest to the oldest. */
static enum accrete_status read_run(struct disk *disk, uint64_t commit, struct reading *reading,
                                    struct accrete_error *error)
{
    for (struct key key = key_of(commit, reading->table, reading->from);; key.part++) {
        struct found found;
        TRY(disk_seek(disk, commit > 0 ? SHELF_JOURNAL : SHELF_TABLES, key, &found, error));
        if (!found.exists || found.key.number != commit || found.key.part / NO_SLOT != reading->table)
            return ACCRETE_OK;
        key = found.key;
        for (struct cursor in = cursor_over(found.value); cursor_has_more(&in);) {
            const char *start = in.next;
            const uint64_t slot = cursor_number(&in);
            const struct accrete_text value = cursor_text(&in);
            if (in.failed) return error_set(error, ACCRETE_CORRUPT, "a stored row cannot be read");
            if (slot < reading->from) continue;
            if (slot >= reading->to) {
                if (slot < reading->beyond) reading->beyond = slot;
                return ACCRETE_OK;
            }
            struct accrete_text *row = &reading->slice->rows[slot % SLICE_SLOTS];
            if (row->bytes == NULL) *row = value;
            reading->slice->touched[slot % SLICE_SLOTS / BLOCK_SLOTS] = true;
            reading->bytes += (uint64_t)(in.next - start);
        }
    }
}

/* Start a slice afresh with what the journal has for it. */
static enum accrete_status read_journal(struct disk *disk, struct slice *slice, const struct merge *merge,
                                        struct reading *reading, struct accrete_error *error)
{
    for (size_t block = 0; block < SLICE_BLOCKS; block++) {
        if (slice->touched[block])
            memset(&slice->rows[block * BLOCK_SLOTS], 0, BLOCK_SLOTS * sizeof *slice->rows);
        slice->touched[block] = false;
    }
    *reading = (struct reading){slice, merge->table, merge->slot, merge->slot + SLICE_SLOTS, NO_SLOT, 0};
    for (uint64_t commit = merge->last; commit >= merge->first; commit--)
        TRY(read_run(disk, commit, reading, error));
    return ACCRETE_OK;
}

enum accrete_status tables_load(struct disk *disk, struct slice *slice, uint64_t first, uint64_t last,
                                const struct head *head, struct accrete *engine, uint64_t *bytes,
                                struct accrete_error *error)
{
    restore_begin(engine, head);
    for (enum table table = 0; table < TABLE_COUNT; table++) {
        const uint64_t highest = head->highest[table];
        for (uint64_t start = 0; highest > 0 && start <= highest; start += SLICE_SLOTS) {
            struct reading reading;
            TRY(read_journal(disk, slice, &(struct merge){first, last, table, start}, &reading, error));
            TRY(read_run(disk, 0, &reading, error));
            *bytes += reading.bytes;
            for (uint64_t slot = start; slot < reading.to && slot <= highest; slot++) {
                const struct accrete_text *row = &slice->rows[slot % SLICE_SLOTS];
                if (table == TABLE_EDGES) restore_fetch_edges(engine, row, reading.to - slot);
                if (row->length > 0) TRY(restore_row(engine, head, table, (uint32_t)slot, *row, error));
            }
        }
        TRY(restore_table_end(engine, head, table, error));
    }
    return restore_finish(engine, head, error);
}

static enum accrete_status fold_block(struct disk *disk, struct slice *slice, enum table table,
                                      uint64_t start, uint64_t *table_bytes, struct accrete_error *error)
{
    struct reading old = {slice, table, start, start + BLOCK_SLOTS, NO_SLOT, 0};
    TRY(read_run(disk, 0, &old, error));
    struct buffer *block = &slice->block;
    buffer_clear(block);
    for (uint64_t slot = start; slot < old.to; slot++) {
        const struct accrete_text row = slice->rows[slot % SLICE_SLOTS];
        if (row.length == 0) continue;
        buffer_put_number(block, slot);
        buffer_put_text(block, row);
    }
    if (block->failed) return error_no_memory(error);
    *table_bytes += block->length - old.bytes;
    size_t budget = SIZE_MAX;
    TRY(disk_delete(disk, SHELF_TABLES, key_of(0, table, start), key_of(0, table, old.to), &budget, error));
    return tables_write_run(disk, 0, table, buffer_text(block), error);
}

enum accrete_status tables_fold(struct disk *disk, struct slice *slice, struct merge *merge, uint64_t *folded,
                                uint64_t *table_bytes, struct accrete_error *error)
{
    struct reading reading;
    TRY(read_journal(disk, slice, merge, &reading, error));
    for (size_t block = 0; block < SLICE_BLOCKS; block++)
        if (slice->touched[block])
            TRY(fold_block(disk, slice, merge->table, merge->slot + block * BLOCK_SLOTS, table_bytes, error));
    *folded += reading.bytes;
    merge->slot = reading.beyond == NO_SLOT ? 0 : reading.beyond / SLICE_SLOTS * SLICE_SLOTS;
    if (reading.beyond == NO_SLOT) merge->table++;
    return ACCRETE_OK;
}
