/* An engine wired to a subscriber and, as the plan says, to a model and a store. */
#ifndef ACCRETE_TESTS_RIG_H
#define ACCRETE_TESTS_RIG_H

#include "checks.h"
#include "stream.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

struct plan {
    struct accrete_settings settings;
    int nodes;            /* Steps name nodes below this. */
    uint32_t hub_degree;  /* 0 for the engine's own. It lasts until the first reopening. */
    uint32_t region_ends; /* Communities with more edge ends are surveyed. 0 for the engine's own. */
    bool no_model;        /* For graphs too large for a matrix. */
    bool stored;
};

struct rig {
    struct plan plan;
    struct accrete *engine;
    struct accrete_commit *commit;
    struct subscriber *subscriber;
    struct model *model;
    struct accrete_store *store;
    char *directory;
    struct accrete_error error;
};

/* Fail the running test unless a call gives ACCRETE_OK. */
#define assert_ok(call, error) assert_ok_at((call), (error), __FILE__, __LINE__)
void assert_ok_at(enum accrete_status status, const struct accrete_error *error, const char *file, int line);

void assert_mentions(const struct accrete_error *error, const char *words);

/* A new folder for a store. Removing it also frees the name. */
char *directory_make(void);
void directory_remove(char *directory);

/* With the default settings. */
struct plan plan_for(int nodes);

struct rig *rig_create(struct plan plan);
void rig_destroy(struct rig *rig);

/* These return a mismatch, and describe it in rig->error. An event that is rightly refused is no mismatch. */
enum accrete_status rig_apply(struct rig *rig, const struct step *steps, size_t count);
enum accrete_status rig_take(struct rig *rig); /* Write the commit, and give it to the subscriber. */
enum accrete_status rig_check(struct rig *rig);
enum accrete_status rig_try(struct rig *rig, struct step step); /* All three. */

/* The rest fail the running test on a mismatch. */
void rig_step(struct rig *rig, struct step step);                      /* rig_try. */
void rig_run(struct rig *rig, const struct step *steps, size_t count); /* One commit, then a check. */
void rig_feed(struct rig *rig, struct step step);                      /* Unchecked until the next take. */
void rig_feed_clique(struct rig *rig, int first, int size);
void rig_settle(struct rig *rig); /* Give deferred work many events that change nothing, then check. */

void rig_close_store(struct rig *rig);
void rig_reopen(struct rig *rig);
void rig_fold(struct rig *rig); /* Release every commit, and tidy until nothing is due. */

struct accrete_stats rig_stats(const struct rig *rig);
uint64_t rig_community(const struct rig *rig, int node);
bool rig_has_node(const struct rig *rig, int node);
struct accrete_node rig_node(const struct rig *rig, int node); /* Without its id. */
struct accrete_attraction rig_attraction(const struct rig *rig, int from, int to);

void assert_same_output(const struct subscriber *actual, const struct subscriber *expected);

#endif
