#include "pipeline/bulk.h"

#include <linux/sched.h>
#include <linux/sched/types.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { TURN_NS = 10 * 1000 * 1000 };

void bulk_give_way(void)
{
    struct sched_attr attributes = {0};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
        attributes.sched_policy != SCHED_NORMAL)
        return;
    attributes.sched_policy = SCHED_BATCH;
    attributes.sched_runtime = TURN_NS;
    (void)syscall(SYS_sched_setattr, 0, &attributes, 0);
}
