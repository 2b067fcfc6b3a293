/* Which communities each node is in, as read from a file. A node may be in several. */
#ifndef ACCRETE_SCORE_COVER_H
#define ACCRETE_SCORE_COVER_H

#include "graph/names.h"
#include "score/couple.h"

/* Nodes and communities are numbered from 1, in the order in which the file first names them. */
struct cover {
    struct memory memory;
    struct names nodes, communities;
    couple_list memberships; /* Node and community. Sorted, with no repeats. */
    index_list starts;       /* Node n has memberships starts[n] to starts[n + 1] − 1. */
    index_list sizes;        /* Item 0 is that of community 1. */
};

/* Read `node,community` CSV or `node label` lines, plain or gzipped; "-" is standard input. `cover` starts
 * zeroed and stays where it is. Call cover_free whatever this returns. */
enum accrete_status cover_read(struct cover *cover, const char *path, struct accrete_error *error);
void cover_free(struct cover *cover);

/* The number that `names` has for `id`. A new id gets the next one. */
uint32_t cover_number(struct names *names, struct accrete_text id);

/* The node's number, or 0. */
static inline uint32_t cover_find(const struct cover *cover, struct accrete_text id)
{
    return names_find(&cover->nodes, id, names_hash(&cover->nodes, id));
}

static inline const struct couple *cover_memberships(const struct cover *cover, uint32_t node)
{
    return cover->memberships.items + cover->starts.items[node];
}

/* How many communities the node is in. 0 for node 0. */
static inline uint32_t cover_share(const struct cover *cover, uint32_t node)
{
    return cover->starts.items[node + 1] - cover->starts.items[node];
}

#endif
