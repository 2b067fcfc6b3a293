/* Reaching the engine's code for hubs and large communities with small graphs. */
#ifndef ACCRETE_TESTS_SMALL_LIMITS_H
#define ACCRETE_TESTS_SMALL_LIMITS_H

#include "accrete.h"

/* Each 0 leaves the engine's own. The hub degree must not change the output. */
void lower_limits(struct accrete *engine, uint32_t hub_degree, uint32_t region_ends);

#endif
