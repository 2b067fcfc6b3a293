/* The tests' one reach into the engine, kept apart so that its private names meet none of theirs. */
#include "hubs.h"

#include "engine.h"

void treat_as_hubs_above(struct accrete *engine, uint32_t degree)
{
    engine_set_hub_degree(engine, degree);
}
