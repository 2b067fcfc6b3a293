/* Reaching the engine's code for hubs with small graphs. */
#ifndef ACCRETE_TESTS_HUBS_H
#define ACCRETE_TESTS_HUBS_H

#include "accrete.h"

/* For an empty engine. It must not change the output. */
void treat_as_hubs_above(struct accrete *engine, uint32_t degree);

#endif
