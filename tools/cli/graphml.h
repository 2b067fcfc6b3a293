/* A graph and its communities as GraphML on stdout. */
#ifndef ACCRETE_CLI_GRAPHML_H
#define ACCRETE_CLI_GRAPHML_H

#include "accrete.h"

enum accrete_status graphml_print(const struct accrete *engine, bool directed, struct accrete_error *error);

#endif
