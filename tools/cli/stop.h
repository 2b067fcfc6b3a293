/* Stopping cleanly on SIGINT and SIGTERM. */
#ifndef ACCRETE_CLI_STOP_H
#define ACCRETE_CLI_STOP_H

#include <stdatomic.h>

/* From now on the first of those signals sets the returned flag, and one that comes half a second
 * later or more ends the process at once. Every call returns the same flag. */
const atomic_bool *stop_on_signals(void);

#endif
