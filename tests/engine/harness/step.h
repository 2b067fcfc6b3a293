/* An event whose nodes are small numbers, so that the model and the subscriber can index arrays by them. */
#ifndef ACCRETE_TESTS_STEP_H
#define ACCRETE_TESTS_STEP_H

#include "accrete.h"
#include "support/error.h"

#define SECOND ACCRETE_MILLION
#define UNIT ACCRETE_MILLION
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Return a mismatch from the calling function, which has an `error`. Checks report rather than abort, so
 * that a failing stream can be shrunk and the checks themselves can be tested. */
#define REQUIRE(condition, ...)                                                                              \
    do {                                                                                                     \
        if (!(condition)) return error_set(error, ACCRETE_CORRUPT, __VA_ARGS__);                             \
    } while (0)

enum { NOBODY = -1 };

struct step {
    enum accrete_op op;
    int src, dst;
    int64_t time_us, weight;
};

struct name {
    char bytes[12];
};

/* A node's id is its number in decimal. The text lives in `name`. */
struct accrete_text node_name(int node, struct name *name);
/* NOBODY unless `id` is the name of a node below `limit`. */
int node_number(struct accrete_text id, int limit);

/* These have no time, and an edge weighs one unit. */
struct step add_edge(int src, int dst);
struct step remove_edge(int src, int dst);
struct step add_node(int node);
struct step remove_node(int node);

struct step tick(int64_t time_us);
struct step at(int64_t time_us, struct step step);
struct step weighing(int64_t weight, struct step step);

void step_print(struct step step);

/* Zeroed memory. Aborts if there is none. */
void *allocate(size_t count, size_t size);

#endif
