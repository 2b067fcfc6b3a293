/* `accrete backup`: copies a store, beside a running engine or not. */
#include "commands.h"
#include "progress.h"
#include "support/error.h"

enum accrete_status command_backup(const struct options *options, struct accrete_error *error)
{
    TRY(accrete_store_backup(options->store, options->operand, error));
    note("copied %s to %s", options->store, options->operand);
    return ACCRETE_OK;
}
