/* The variants of the target for small parsers that have files of their own. */
#ifndef ACCRETE_TESTS_FUZZ_VALUES_H
#define ACCRETE_TESTS_FUZZ_VALUES_H

#include "fuzz.h"

/* A byte for the command, a line of arguments, and a config file. */
void fuzz_settings(struct accrete_text input);

void fuzz_position(struct accrete_text input);
void fuzz_mark(struct accrete_text input);
void fuzz_change_log(struct accrete_text input);

/* A byte for engine_of, then edits to the rows of a small graph: each a table, a slot and a text. */
void fuzz_rows(struct accrete_text input);

#endif
