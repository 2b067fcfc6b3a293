/* Counts calls and decides their fate. It runs inside malloc, so it allocates nothing. */
#include "plan.h"
#include "fault.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct action {
    const char *name;
    int signal_before;
    struct verdict verdict;
} ACTIONS[] = {
    {"kill-before", SIGKILL, {0}},    {"kill-after", 0, {.signal_after = SIGKILL}},
    {"stop-before", SIGSTOP, {0}},    {"stop-after", 0, {.signal_after = SIGSTOP}},
    {"ENOMEM", 0, {.error = ENOMEM}}, {"ENOSPC", 0, {.error = ENOSPC}},
    {"EIO", 0, {.error = EIO}},       {"short", 0, {.error = EIO, .halve = true}},
    {"undo", 0, {.error = EIO}},
};

static struct fault_plan plan;
static const struct action *_Atomic action; /* NULL while there is no plan. */
static atomic_long count;
static pthread_t arming_thread;

void fault_arm(struct fault_plan new_plan)
{
    plan = new_plan;
    count = 0;
    arming_thread = pthread_self();
    for (size_t i = 0; i < sizeof ACTIONS / sizeof *ACTIONS; i++)
        if (strcmp(ACTIONS[i].name, plan.action) == 0) action = &ACTIONS[i];
    if (action == NULL || plan.at < 1) abort();
}

long fault_disarm(void)
{
    action = NULL;
    return count;
}

__attribute__((constructor)) static void arm_from_environment(void)
{
    const char *calls = getenv("FAULT_CALLS");
    const char *name = getenv("FAULT_ACTION");
    const char *at = getenv("FAULT_AT");
    if (calls == NULL) return;
    if (name == NULL || at == NULL) abort();
    fault_arm((struct fault_plan){.calls = calls,
                                  .action = name,
                                  .at = strtol(at, NULL, 10),
                                  .lasting = getenv("FAULT_LASTING") != NULL,
                                  .mark = getenv("FAULT_MARK")});
}

bool fault_counts(const char *call)
{
    if (action == NULL || (plan.one_thread && !pthread_equal(pthread_self(), arming_thread))) return false;
    for (const char *name = plan.calls;; name++) {
        const size_t length = strcspn(name, ",");
        if (strncmp(name, call, length) == 0 && call[length] == '\0') return true;
        name += length;
        if (*name == '\0') return false;
    }
}

struct verdict fault_before(const char *call)
{
    const struct action *due = action;
    if (due == NULL || !fault_counts(call)) return (struct verdict){0};
    const long number = ++count;
    if (number < plan.at || (number > plan.at && !plan.lasting)) return (struct verdict){0};
    if (number == plan.at && plan.mark != NULL) (void)close(creat(plan.mark, 0600));
    if (due->signal_before != 0) (void)raise(due->signal_before);
    if (due->verdict.error != 0) errno = due->verdict.error;
    return due->verdict;
}

void fault_after(struct verdict verdict)
{
    if (verdict.signal_after != 0) (void)raise(verdict.signal_after);
}
