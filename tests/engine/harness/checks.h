/* Comparisons between the engine, the model and the subscriber. A mismatch is ACCRETE_CORRUPT. */
#ifndef ACCRETE_TESTS_CHECKS_H
#define ACCRETE_TESTS_CHECKS_H

#include "model.h"
#include "subscriber.h"

/* The subscriber's copy of the partition is the engine's. */
enum accrete_status check_folded_output(const struct accrete *engine, const struct subscriber *subscriber,
                                        struct accrete_error *error);

/* All that the engine shows equals a recount from the model, and each community is connected. */
enum accrete_status check_recount(const struct accrete *engine, const struct model *model,
                                  const struct subscriber *subscriber, struct accrete_error *error);

/* In the model's latest event, ids went to the right side of each plain split and merge. */
enum accrete_status check_identity(const struct model *model, const struct subscriber *subscriber,
                                   struct accrete_error *error);

/* The communities are the trees that the `paper` rule gives from scratch. */
enum accrete_status check_leaders(const struct accrete *engine, const struct model *model,
                                  const struct subscriber *subscriber, struct accrete_error *error);

#endif
