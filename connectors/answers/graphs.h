/* The answers about all the graphs in a folder of shards. Each reads every graph's totals once. */
#ifndef ACCRETE_ANSWERS_GRAPHS_H
#define ACCRETE_ANSWERS_GRAPHS_H

#include "answers/answers.h"

struct census {
    uint64_t graphs, shards;
    uint64_t unreadable;        /* Those of the shards whose graphs could not be counted. */
    struct accrete_stats stats; /* Sums, without a clock. */
    bool has_settings;
    struct accrete_settings settings;
};

enum accrete_status census_take(const struct graph_source *source, struct census *census,
                                struct accrete_error *error);

/* Write its counts of graphs and shards. */
void put_census(yajl_gen json, const struct census *census);

answer_function answer_graphs, answer_totals;

#endif
