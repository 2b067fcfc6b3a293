/* Replay as a way to load a graph, for the commands that measure one. */
#ifndef ACCRETE_CLI_REPLAY_H
#define ACCRETE_CLI_REPLAY_H

#include "options.h"

/* Run the whole trace at `path` through a new engine, with the given input and engine options, and print no
 * changes. On OK the caller destroys *engine. */
enum accrete_status replay_graph(const struct options *options, const char *path, struct accrete **engine,
                                 struct accrete_error *error);

#endif
