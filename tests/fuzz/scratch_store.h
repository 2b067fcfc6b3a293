/* An empty store for a fuzz target. */
#ifndef ACCRETE_TESTS_SCRATCH_STORE_H
#define ACCRETE_TESTS_SCRATCH_STORE_H

#include "fuzz.h"
#include "store/store.h"

#include <stdlib.h>
#include <unistd.h>

/* Its files are removed at once, and live on for as long as they are open. */
static inline struct accrete_store *store_in_memory(enum disk_use use)
{
    char directory[] = "/dev/shm/accrete-fuzz-XXXXXX";
    struct accrete_error error;
    struct accrete_store *store = NULL;
    REQUIRE(mkdtemp(directory) != NULL);
    REQUIRE_OK(store_open(directory, use, &store, &error), error);
    const int folder = store->disk.directory;
    REQUIRE(unlinkat(folder, "data.mdb", 0) == 0 && unlinkat(folder, "lock.mdb", 0) == 0);
    REQUIRE(rmdir(directory) == 0);
    return store;
}

#endif
