/* `accrete backup`: copies a store, beside a running engine or not. */
#include "commands.h"
#include "progress.h"
#include "shards/folder.h"
#include "support/error.h"

enum accrete_status command_backup(const struct options *options, struct accrete_error *error)
{
    if (shard_folder_exists(options->store))
        TRY(shard_folder_backup(options->store, options->operand, error));
    else if (shard_folder_exists(options->operand))
        return error_set(error, ACCRETE_FAILED, "backup %s: it holds a store already; name a new folder",
                         options->operand);
    else
        TRY(accrete_store_backup(options->store, options->operand, error));
    note("copied %s to %s", options->store, options->operand);
    return ACCRETE_OK;
}
