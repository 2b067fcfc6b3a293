/* The tests' one reach into the engine, kept apart so that its private names meet none of theirs. */
#include "small_limits.h"

#include "engine.h"

void lower_limits(struct accrete *engine, uint32_t hub_degree, uint32_t region_ends)
{
    engine_set_limits(engine, hub_degree, region_ends);
}
