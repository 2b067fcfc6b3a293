/* Makes the Nth of a chosen set of calls fail, or kills or stops the process at it.
 *
 * Link it into a test and use fault_arm, or load BUILD/libfaults.so into any program with LD_PRELOAD and set:
 *
 *   FAULT_CALLS   The calls to count, together, with commas between them.
 *                   Memory: malloc calloc realloc posix_memalign strdup mmap mremap
 *                   Files:  write pwrite writev fdatasync fsync ftruncate fallocate renameat mkdir
 *                           Writes count only for regular files other than the standard streams.
 *                   store_commit: the synced write of LMDB's meta page. It follows the commit's fdatasync,
 *                           and is the moment from which the commit exists.
 *                   Kafka:  rd_kafka_begin_transaction rd_kafka_send_offsets_to_transaction
 *                           rd_kafka_commit_transaction. These take the actions that send a signal.
 *   FAULT_AT      N, from 1.
 *   FAULT_ACTION  kill-before, kill-after, stop-before, stop-after: SIGKILL or SIGSTOP, around the call.
 *                 ENOMEM, ENOSPC, EIO: fail so, without making the call.
 *                 short: write half of the bytes, or fail with EIO if the call writes none.
 *                 undo: abort the transaction that was to be committed, and report success.
 *   FAULT_LASTING If set, every later call in the set meets the fault too.
 *   FAULT_MARK    A file that is made when the Nth call is reached. If it is absent, there were fewer.
 *
 * A plan that cannot be read aborts the program.
 */
#ifndef ACCRETE_TESTS_FAULT_H
#define ACCRETE_TESTS_FAULT_H

#include <stdbool.h>

struct fault_plan {
    const char *calls, *action;
    long at;
    bool lasting;
    bool one_thread;  /* Count only the arming thread's calls. A sanitizer allocates as a thread starts. */
    const char *mark; /* Optional. */
};

/* Start counting from zero. The plan's text must outlive it. */
void fault_arm(struct fault_plan plan);

/* End the plan, and return how many of its calls were made. */
long fault_disarm(void);

/* Bytes mapped and not yet unmapped, which a leak checker does not follow. */
long fault_mapped_bytes(void);

#endif
