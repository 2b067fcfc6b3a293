/* Entries and slices are series of steps, each a number and its fields. */
#ifndef ACCRETE_STORE_REPLICA_STEPS_H
#define ACCRETE_STORE_REPLICA_STEPS_H

#include "store/addition.h"
#include "store/catalog.h"
#include "store/replica.h"

enum {
    /* Below these, a shelf: put a value there. Its number, its part and its text follow. */
    STEP_GRAPH = SHELF_COUNT, /* Turn to the graph whose number follows. */
    /* Add a commit to that graph: its number, last page, bytes of pages, a bit for each stack that gets a
     * run, and those runs. The values come next. */
    STEP_COMMIT,
};

#endif
