/* What several answers say about a community or a graph. Private to this folder. */
#ifndef ACCRETE_ANSWERS_SUMMARY_H
#define ACCRETE_ANSWERS_SUMMARY_H

#include "answers/answers.h"

/* The members and ends of edges that one answer may read, for all its outlines together. */
static inline uint64_t effort_allowed(const struct question *question)
{
    return question->exact ? UINT64_MAX : 100000;
}

void put_summary(yajl_gen json, const struct accrete_community *community,
                 const struct accrete_outline *outline);

/* The counts of a graph: first what it holds, and then what has happened to it. */
void put_sizes(yajl_gen json, const struct accrete_stats *stats);
void put_tallies(yajl_gen json, const struct accrete_stats *stats);
void put_settings(yajl_gen json, const struct accrete_settings *settings);

#endif
