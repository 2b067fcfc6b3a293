#include "store/index.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint32_t index_hash(struct accrete_text id)
{
    return (uint32_t)XXH3_64bits(id.bytes, id.length);
}

/* In each index the deletions go first, because what was removed may have come back. */

static void add_ids(struct radix *sorter, const struct buffer *names, uint64_t value)
{
    for (struct cursor in = cursor_over(buffer_text(names)); cursor_has_more(&in);) {
        const uint32_t node = (uint32_t)cursor_number(&in);
        const struct accrete_text id = cursor_text(&in);
        if (id.length > 0) radix_add(sorter, index_pair(index_hash(id), node), value);
    }
}

static inline void add_link(struct radix *sorter, struct edge ends, uint64_t weight)
{
    radix_add(sorter, index_pair(ends.low, ends.high), weight);
    radix_add(sorter, index_pair(ends.high, ends.low), weight);
}

static void add_links(struct radix *sorter, const struct accrete_commit *commit)
{
    for (size_t at = 0; at < commit->unlinked.length; at += sizeof(struct edge)) {
        struct edge ends;
        memcpy(&ends, commit->unlinked.bytes + at, sizeof ends);
        add_link(sorter, ends, ENTRY_DELETED);
    }
    for (struct cursor in = cursor_over(buffer_text(&commit->runs[TABLE_EDGES])); cursor_has_more(&in);) {
        cursor_number(&in);
        struct cursor value = cursor_over(cursor_text(&in));
        if (!cursor_has_more(&value)) continue;
        const struct edge_row row = row_read_edge(&value);
        add_link(sorter, (struct edge){(uint32_t)row.low, (uint32_t)row.high}, row.weight);
    }
}

static void add_members(struct radix *sorter, const struct buffer *reseated)
{
    for (size_t at = 0; at < reseated->length; at += sizeof(struct reseating)) {
        struct reseating move;
        memcpy(&move, reseated->bytes + at, sizeof move);
        if (move.from != 0) radix_add(sorter, index_pair(move.from, move.node), ENTRY_DELETED);
        if (move.to != 0) radix_add(sorter, index_pair(move.to, move.node), ENTRY_PLAIN);
    }
}

static void add_communities(struct radix *sorter, const struct buffer *renamed, bool old)
{
    for (size_t at = 0; at < renamed->length; at += sizeof(struct renaming)) {
        struct renaming change;
        memcpy(&change, renamed->bytes + at, sizeof change);
        const uint64_t id = old ? change.from : change.to;
        if (id != 0) radix_add(sorter, id, old ? ENTRY_DELETED : change.group);
    }
}

void index_commit(const struct accrete_commit *commit, size_t index, struct radix *sorter)
{
    const struct head *head = &commit->head;
    if (index == INDEX_IDS) {
        radix_begin(sorter, UINT64_MAX);
        add_ids(sorter, &commit->unnamed, ENTRY_DELETED);
        add_ids(sorter, &commit->runs[TABLE_NAMES], ENTRY_PLAIN);
    } else if (index == INDEX_LINKS) {
        radix_begin(sorter, index_pair(head->highest[TABLE_NODES], UINT32_MAX));
        add_links(sorter, commit);
    } else if (index == INDEX_MEMBERS) {
        radix_begin(sorter, index_pair(head->highest[TABLE_GROUPS], UINT32_MAX));
        add_members(sorter, &commit->reseated);
    } else {
        radix_begin(sorter, head->totals[TOTAL_IDS]);
        add_communities(sorter, &commit->renamed, true);
        add_communities(sorter, &commit->renamed, false);
    }
}

void index_begin_history(struct radix sorters[HISTORY_INDEXES])
{
    for (size_t i = 0; i < HISTORY_INDEXES; i++) radix_begin(&sorters[i], UINT64_MAX);
}

static void add_community(struct radix *sorter, uint64_t id, uint64_t page)
{
    if (id != 0) radix_add(sorter, index_page_key(index_community_subject(id), page), ENTRY_PLAIN);
}

void index_change(struct radix sorters[HISTORY_INDEXES], const struct accrete_change *change, uint64_t page)
{
    struct radix *moves = &sorters[INDEX_COMMUNITY_MOVES - INDEX_NODE_MOVES];
    struct radix *lineage = &sorters[INDEX_LINEAGE - INDEX_NODE_MOVES];
    for (size_t i = 0; i < change->node_count; i++)
        radix_add(&sorters[0], index_page_key(index_node_subject(change->nodes[i]), page), ENTRY_PLAIN);
    add_community(moves, change->from, page);
    add_community(moves, change->to, page);
    add_community(lineage, change->community, page);
    add_community(lineage, change->into, page);
    for (size_t i = 1; i < change->part_count; i++) add_community(lineage, change->parts[i], page);
}

enum accrete_status index_write(struct radix *sorter, struct run_writer *writer, struct accrete_error *error)
{
    const struct entry *entries = NULL;
    for (size_t count; (count = radix_drain(sorter, &entries)) > 0;) {
        for (size_t i = 0; i < count; i++) {
            const uint64_t number = entries[i].value;
            char bytes[VARINT_MAX];
            struct accrete_text value = {number != ENTRY_DELETED ? bytes : NULL, 0};
            if (number != ENTRY_DELETED && number != ENTRY_PLAIN)
                value.length = (size_t)(varint_write(bytes, number) - bytes);
            TRY(run_add(writer, entries[i].key, value, error));
        }
    }
    return sorter->failed ? error_no_memory(error) : ACCRETE_OK;
}
