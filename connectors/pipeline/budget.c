/* The kernel's own count is used, so that the libraries' memory is included. */
#include "pipeline/budget.h"

#include "support/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define USAGE_PATH "/proc/self/statm"
#define MEBIBYTE 1048576.0

static enum accrete_status cannot_measure(struct accrete_error *error)
{
    return error_set(error, ACCRETE_FAILED, "--max-memory needs to read " USAGE_PATH ": %s", strerror(errno));
}

enum accrete_status budget_open(struct budget *budget, uint64_t bytes, struct accrete_error *error)
{
    *budget = (struct budget){.bytes = bytes, .usage_file = -1};
    if (bytes == 0) return ACCRETE_OK;
    budget->usage_file = open(USAGE_PATH, O_RDONLY | O_CLOEXEC);
    return budget->usage_file >= 0 ? ACCRETE_OK : cannot_measure(error);
}

void budget_close(struct budget *budget)
{
    if (budget->usage_file >= 0) (void)close(budget->usage_file);
}

static bool measure(int usage_file, uint64_t *bytes)
{
    char text[160] = "";
    if (pread(usage_file, text, sizeof text - 1, 0) < 0) return false;

    /* The fields count pages: mapped, resident, and resident with a file behind them. */
    char *next = text + strcspn(text, " ");
    const uint64_t resident = strtoull(next, &next, 10);
    const uint64_t from_files = strtoull(next, NULL, 10);
    *bytes = (resident - from_files) * (uint64_t)sysconf(_SC_PAGESIZE);
    return true;
}

bool memory_in_use(uint64_t *bytes)
{
    const int usage_file = open(USAGE_PATH, O_RDONLY | O_CLOEXEC);
    if (usage_file < 0) return false;
    const bool measured = measure(usage_file, bytes);
    (void)close(usage_file);
    return measured;
}

enum accrete_status budget_check(const struct budget *budget, struct accrete_error *error)
{
    if (budget->bytes == 0) return ACCRETE_OK;
    uint64_t used = 0;
    if (!measure(budget->usage_file, &used)) return cannot_measure(error);
    if (used <= budget->bytes) return ACCRETE_OK;
    return error_set(
        error, ACCRETE_NO_MEMORY,
        "stopped at %.1f MiB of memory, which is over --max-memory (%.1f MiB). All that was applied "
        "is committed; run again with a higher --max-memory, or bound the graph with --window "
        "in a new store",
        (double)used / MEBIBYTE, (double)budget->bytes / MEBIBYTE);
}
