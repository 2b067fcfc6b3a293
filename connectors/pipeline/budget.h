/* Holding the process to a budget of memory. */
#ifndef ACCRETE_PIPELINE_BUDGET_H
#define ACCRETE_PIPELINE_BUDGET_H

#include "accrete.h"

struct budget {
    uint64_t bytes; /* 0: no limit. */
    int usage_file;
};

/* Call budget_close whatever this returns. */
enum accrete_status budget_open(struct budget *budget, uint64_t bytes, struct accrete_error *error);
void budget_close(struct budget *budget);

/* NO_MEMORY if the process's anonymous resident memory is over the budget. Pages of files, such as the
 * store's, do not count, because the system can take them back. Costs one system call. */
enum accrete_status budget_check(const struct budget *budget, struct accrete_error *error);

/* The same measure, from any thread. False if the system does not tell. */
bool memory_in_use(uint64_t *bytes);

#endif
