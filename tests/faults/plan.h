/* What the interposed calls ask of the plan. */
#ifndef ACCRETE_TESTS_FAULT_PLAN_H
#define ACCRETE_TESTS_FAULT_PLAN_H

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>

struct verdict {
    int error;        /* If not 0, fail with this. It is in errno already. */
    bool halve;       /* A write is to be cut short instead of failing. */
    int signal_after; /* For fault_after. */
};

bool fault_counts(const char *call);

/* Count the call if the plan names it, and send any signal that is due before it. */
struct verdict fault_before(const char *call);
void fault_after(struct verdict verdict);

/* The function that an interposed one stands in front of. */
#define REAL(name)                                                                                           \
    __extension__({                                                                                          \
        static void *_Atomic next;                                                                           \
        if (next == NULL) next = dlsym(RTLD_NEXT, #name);                                                    \
        (__typeof__(name) *)next;                                                                            \
    })

/* The body of an interposed function that returns `failure` when it is to fail. */
#define INTERPOSE(name, failure, ...)                                                                        \
    const struct verdict verdict = fault_before(#name);                                                      \
    if (verdict.error != 0) return failure;                                                                  \
    __auto_type result = REAL(name)(__VA_ARGS__);                                                            \
    fault_after(verdict);                                                                                    \
    return result

#endif
