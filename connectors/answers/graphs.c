/* Counting and listing the graphs of a folder. */
#include "answers/graphs.h"

#include "answers/summary.h"
#include "support/error.h"
#include "support/sort.h"

#include <stdlib.h>

enum { USUAL_LIMIT = 100 };

struct entry {
    struct accrete_stats stats;
    int32_t shard;
    size_t name_at, name_length; /* In the names, which move as they grow. */
};

struct survey {
    struct census census;
    int32_t shard;
    const char *match; /* NULL if no entries are wanted. */
    struct buffer entries, names;
};

static void add_stats(struct accrete_stats *sum, const struct accrete_stats *stats)
{
    sum->events += stats->events;
    sum->changes += stats->changes;
    sum->nodes += stats->nodes;
    sum->edges += stats->edges;
    sum->communities += stats->communities;
    sum->moves += stats->moves;
    sum->self_loops += stats->self_loops;
    sum->absent_removals += stats->absent_removals;
    sum->expired += stats->expired;
}

static enum accrete_status note_graph(void *context, struct accrete_text name,
                                      const struct accrete_stats *stats, struct accrete_error *error)
{
    struct survey *survey = context;
    survey->census.graphs++;
    add_stats(&survey->census.stats, stats);
    if (survey->match == NULL ||
        memmem(name.bytes, name.length, survey->match, strlen(survey->match)) == NULL)
        return ACCRETE_OK;
    const struct entry entry = {*stats, survey->shard, survey->names.length, name.length};
    buffer_append(&survey->entries, &entry, sizeof entry);
    buffer_append(&survey->names, name.bytes, name.length);
    return survey->entries.failed || survey->names.failed ? error_no_memory(error) : ACCRETE_OK;
}

static enum accrete_status read_shard(struct survey *survey, struct accrete_viewer *viewer,
                                      struct accrete_error *error)
{
    struct accrete_view *root = NULL;
    TRY(accrete_view_open(viewer, &root, error));
    const struct accrete_store_state stored = accrete_view_state(root).store;
    accrete_view_close(root);
    if (stored.commit == 0) return ACCRETE_OK;
    survey->census.has_settings = true;
    survey->census.settings = stored.settings;
    return viewer_each_graph(viewer, note_graph, survey, error);
}

static enum accrete_status note_shard(void *context, int32_t shard, struct accrete_viewer *viewer,
                                      struct accrete_error *error)
{
    struct survey *survey = context;
    survey->shard = shard;
    const enum accrete_status status = viewer != NULL ? read_shard(survey, viewer, error) : ACCRETE_FAILED;
    survey->census.shards++;
    survey->census.unreadable += status != ACCRETE_OK;
    return status == ACCRETE_NO_MEMORY ? status : ACCRETE_OK;
}

enum accrete_status census_take(const struct graph_source *source, struct census *census,
                                struct accrete_error *error)
{
    struct survey survey = {.census.stats.clock_us = ACCRETE_NO_TIME};
    TRY(source_each_shard(source, note_shard, &survey, error));
    *census = survey.census;
    return ACCRETE_OK;
}

void put_census(yajl_gen json, const struct census *census)
{
    put_count(json, "graphs", census->graphs);
    put_count(json, "shards", census->shards);
    put_count(json, "unreadable_shards", census->unreadable);
}

enum accrete_status answer_totals(struct inquiry *inquiry, struct accrete_error *error)
{
    struct census census;
    TRY(census_take(&inquiry->source, &census, error));
    put_census(inquiry->json, &census);
    put_sizes(inquiry->json, &census.stats);
    put_tallies(inquiry->json, &census.stats);
    if (census.has_settings)
        put_settings(inquiry->json, &census.settings);
    else
        put_null(inquiry->json, "settings");
    return ACCRETE_OK;
}

static int compare_names(const void *first, const void *second, void *names)
{
    const struct entry *a = first;
    const struct entry *b = second;
    const int order = memcmp((char *)names + a->name_at, (char *)names + b->name_at,
                             a->name_length < b->name_length ? a->name_length : b->name_length);
    return order != 0 ? order : sort_order(a->name_length, b->name_length);
}

static void put_page(yajl_gen json, const struct survey *survey, const struct question *question)
{
    struct entry *entries = (struct entry *)survey->entries.bytes;
    const size_t count = survey->entries.length / sizeof *entries;
    if (count > 0) qsort_r(entries, count, sizeof *entries, compare_names, survey->names.bytes);
    const size_t end = (size_t)question->offset + question_limit(question, USUAL_LIMIT);
    put_count(json, "total", survey->census.graphs);
    put_count(json, "matched", count);
    put_count(json, "unreadable_shards", survey->census.unreadable);
    put_array(json, "graphs");
    for (size_t i = (size_t)question->offset; i < count && i < end; i++) {
        const struct entry *entry = &entries[i];
        put_object(json, NULL);
        put_text(json, "graph",
                 (struct accrete_text){survey->names.bytes + entry->name_at, entry->name_length});
        put_count(json, "shard", (uint64_t)entry->shard);
        put_sizes(json, &entry->stats);
        put_seconds(json, "clock", entry->stats.clock_us, ACCRETE_NO_TIME);
        yajl_gen_map_close(json);
    }
    yajl_gen_array_close(json);
    if (end < count)
        put_count(json, "next_offset", end);
    else
        put_null(json, "next_offset");
}

enum accrete_status answer_graphs(struct inquiry *inquiry, struct accrete_error *error)
{
    if (inquiry->source.folder == NULL)
        return error_set(error, ACCRETE_BAD_SETTING,
                         "this store holds a single graph; only `run --graph-per-key` keeps many");
    const struct question *question = &inquiry->question;
    struct survey survey = {.match = question->match != NULL ? question->match : ""};
    const enum accrete_status status = source_each_shard(&inquiry->source, note_shard, &survey, error);
    if (status == ACCRETE_OK) put_page(inquiry->json, &survey, question);
    buffer_free(&survey.entries);
    buffer_free(&survey.names);
    return status;
}
