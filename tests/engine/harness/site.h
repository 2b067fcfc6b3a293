/* A store that can be a single graph's or a shard, behind one set of calls. They fail the running test. */
#ifndef ACCRETE_TESTS_SITE_H
#define ACCRETE_TESTS_SITE_H

#include "rig.h"
#include "store/graphs.h"
#include "store/replica.h"

struct site {
    bool is_shard;
    uint64_t history_bytes;
    char *directory;
    struct accrete_store *store;
    struct accrete_viewer *viewer;
    struct accrete_error error;
};

#define site_ok(site, call) assert_ok((call), &(site)->error)

struct site *site_create(bool is_shard, uint64_t history_bytes);
void site_destroy(struct site *site);
void site_close(struct site *site);
void site_reopen(struct site *site);

uint64_t site_commit(const struct site *site);
void site_release(struct site *site);
void site_fold(struct site *site); /* Release, and tidy until nothing is due. */

/* A single graph's store ignores the name, and takes exactly one commit at a time. */
void site_write(struct site *site, const struct accrete_settings *settings, const struct graph_commit *graphs,
                size_t count, struct accrete_text position);
struct accrete *site_load(struct site *site, struct accrete_text name,
                          const struct accrete_settings *settings);
struct accrete_view *site_view(struct site *site, struct accrete_text name); /* NULL if it is not there. */

/* Append the last commit's entry. */
void site_give_entry(struct site *site, struct buffer *out);
/* Append a whole snapshot. */
void site_give_snapshot(struct site *site, uint64_t history_bytes, struct buffer *out);

#endif
