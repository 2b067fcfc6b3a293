/* Checks a store's history against its rows, as a subscriber would see it, and its indexes against both. */
#include "store/pages.h"
#include "store/store.h"

#include <inttypes.h>
#include <stdlib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

/* For a node that has not moved within a history whose beginning was dropped. */
static const uint64_t UNKNOWN = UINT64_MAX;

static const char *const INDEX_NAMES[STACK_COUNT - TABLE_COUNT] = {
    "ids", "links", "members", "communities", "moves by node", "moves by community", "lineage"};

struct audit {
    struct accrete_store *store;
    const struct accrete *engine;
    uint64_t page;
    uint64_t *told; /* By node: the community that the changes so far put it in. */
    /* Of the hashes of the entries that each index should hold. A sum needs them in no order. */
    uint64_t digests[STACK_COUNT];
};

static uint64_t digest(uint64_t key, uint64_t number)
{
    const uint64_t both[] = {key, number};
    return XXH3_64bits(both, sizeof both);
}

static enum accrete_status follow(void *context, const struct accrete_change *change,
                                  struct accrete_error *error)
{
    struct audit *audit = context;
    const struct names *names = &audit->engine->names;
    index_change(audit->store->sorters, change, audit->page);
    for (size_t i = 0; i < change->node_count; i++) {
        const uint32_t node = names_find(names, change->nodes[i], names_hash(names, change->nodes[i]));
        if (node == 0) continue;
        if (audit->told[node] != UNKNOWN && audit->told[node] != change->from)
            return error_set(error, ACCRETE_CORRUPT, "change %" PRIu64 " moves node %s from where it was not",
                             change->seq, quote(change->nodes[i]).text);
        audit->told[node] = change->to;
    }
    return ACCRETE_OK;
}

static enum accrete_status digest_page(struct audit *audit, struct accrete_error *error)
{
    for (size_t i = 0; i < HISTORY_INDEXES; i++) {
        struct radix *sorter = &audit->store->sorters[i];
        const struct entry *entries = NULL;
        for (size_t count; (count = radix_drain(sorter, &entries)) > 0;)
            for (size_t at = 0; at < count; at++)
                audit->digests[INDEX_NODE_MOVES + i] += digest(entries[at].key, entries[at].value);
        if (sorter->failed) return error_no_memory(error);
    }
    return ACCRETE_OK;
}

static enum accrete_status check_history(struct audit *audit, struct accrete_error *error)
{
    struct accrete_store *store = audit->store;
    const struct accrete *engine = audit->engine;
    uint64_t seq = store->draft.dropped;
    for (size_t node = 0; seq > 0 && node < engine->graph.nodes.count; node++) audit->told[node] = UNKNOWN;
    for (audit->page = store->draft.pages_dropped + 1; audit->page <= store->draft.pages; audit->page++) {
        struct page_of_changes page;
        TRY(pages_read(&store->disk, audit->page, &store->blob, &page, error));
        index_begin_history(store->sorters);
        TRY(page_visit(&page, &seq, UINT64_MAX, follow, audit, error));
        TRY(digest_page(audit, error));
    }
    if (seq != engine->story.seq)
        return error_set(error, ACCRETE_CORRUPT, "its changes end at %" PRIu64 ", not at %" PRIu64, seq,
                         engine->story.seq);
    for (uint32_t node = 1; node < engine->graph.nodes.count; node++)
        if (audit->told[node] != UNKNOWN && audit->told[node] != partition_id_of(&engine->partition, node))
            return error_set(error, ACCRETE_CORRUPT, "its changes leave node %s in another community",
                             quote(names_text(&engine->names, node)).text);
    return ACCRETE_OK;
}

static void digest_engine(struct audit *audit)
{
    const struct accrete *engine = audit->engine;
    const struct graph *graph = &engine->graph;
    for (uint32_t node = 1; node < graph->nodes.count; node++) {
        if (graph->nodes.items[node].arrival == 0) continue;
        const uint32_t group = partition_group_of(&engine->partition, node);
        const uint32_t hash = index_hash(names_text(&engine->names, node));
        audit->digests[INDEX_IDS] += digest(index_pair(hash, node), ENTRY_PLAIN);
        if (group != 0) audit->digests[INDEX_MEMBERS] += digest(index_pair(group, node), ENTRY_PLAIN);
    }
    for (uint32_t edge = 1; edge < graph->edges.count; edge++) {
        const struct edge ends = graph->edges.items[edge];
        if (ends.low == 0) continue;
        const uint64_t weight = (uint64_t)graph_weight(graph, edge);
        audit->digests[INDEX_LINKS] +=
            digest(index_pair(ends.low, ends.high), weight) + digest(index_pair(ends.high, ends.low), weight);
    }
    for (uint32_t group = 1; group < engine->partition.groups.count; group++) {
        const uint64_t id = engine->partition.groups.items[group].id;
        if (id != 0) audit->digests[INDEX_COMMUNITIES] += digest(id, group);
    }
}

static enum accrete_status check_index(const struct audit *audit, size_t index, struct scan *scan,
                                       struct accrete_error *error)
{
    uint64_t sum = 0;
    TRY(scan_seek(scan, 0, error));
    while (scan->key != NO_KEY) {
        const bool outdated =
            index >= INDEX_NODE_MOVES && index_page_of(scan->key) <= audit->store->draft.pages_dropped;
        if (scan->value.bytes != NULL && !outdated) sum += digest(scan->key, index_number(scan->value));
        TRY(scan_next(scan, error));
    }
    if (sum == audit->digests[index]) return ACCRETE_OK;
    return error_set(error, ACCRETE_CORRUPT, "its index of %s differs from a recount",
                     INDEX_NAMES[index - TABLE_COUNT]);
}

/* A community's row holds sums that only views read. */
static enum accrete_status check_groups(const struct audit *audit, struct scan *scan,
                                        struct accrete_error *error)
{
    for (uint32_t group = 1; group < audit->engine->partition.groups.count; group++) {
        char bytes[FIXED_ROW_MAX];
        const struct accrete_text own = {bytes,
                                         (size_t)(row_write_group(audit->engine, group, bytes) - bytes)};
        struct accrete_text stored;
        TRY(scan_find(scan, group, &stored, error));
        if (!text_equal(own, stored))
            return error_set(error, ACCRETE_CORRUPT,
                             "the sums of community %" PRIu64 " differ from a recount",
                             audit->engine->partition.groups.items[group].id);
    }
    if (audit->store->last.head.totals[TOTAL_MODULARITY] == real_to_number(accrete_modularity(audit->engine)))
        return ACCRETE_OK;
    return error_set(error, ACCRETE_CORRUPT, "its modularity differs from a recount");
}

static enum accrete_status check_stack(const struct audit *audit, size_t stack, struct accrete_error *error)
{
    struct scan scan;
    enum accrete_status status = ledger_scan(&audit->store->draft, stack, &audit->store->disk, &scan, error);
    if (status == ACCRETE_OK)
        status = stack == TABLE_GROUPS ? check_groups(audit, &scan, error)
                                       : check_index(audit, stack, &scan, error);
    scan_close(&scan);
    return status;
}

static enum accrete_status check(void *context, struct accrete_error *error)
{
    struct audit *audit = context;
    TRY(store_read_draft(audit->store, error));
    TRY(check_history(audit, error));
    digest_engine(audit);
    for (size_t index = TABLE_COUNT; index < STACK_COUNT; index++) TRY(check_stack(audit, index, error));
    return check_stack(audit, TABLE_GROUPS, error);
}

enum accrete_status accrete_store_verify(struct accrete_store *store, struct accrete *engine,
                                         struct accrete_error *error)
{
    TRY(store_explain(store->directory, accrete_verify(engine, error), error));
    struct audit audit = {
        .store = store, .engine = engine, .told = calloc(engine->graph.nodes.count, sizeof(uint64_t))};
    if (audit.told == NULL) return error_no_memory(error);
    const enum accrete_status status = disk_read(&store->disk, check, &audit, error);
    free(audit.told);
    return store_explain(store->directory, status, error);
}
