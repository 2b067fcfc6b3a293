/* Making, naming and printing steps. */
#include "step.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct accrete_text node_name(int node, struct name *name)
{
    char *const end = name->bytes + sizeof name->bytes;
    char *start = end;
    do {
        *--start = (char)('0' + node % 10);
        node /= 10;
    } while (node > 0);
    return (struct accrete_text){start, (size_t)(end - start)};
}

int node_number(struct accrete_text id, int limit)
{
    if (id.length == 0 || (id.length > 1 && id.bytes[0] == '0')) return NOBODY;
    int node = 0;
    for (size_t i = 0; i < id.length; i++) {
        if (id.bytes[i] < '0' || id.bytes[i] > '9') return NOBODY;
        node = 10 * node + (id.bytes[i] - '0');
        if (node >= limit) return NOBODY;
    }
    return node;
}

struct step add_edge(int src, int dst)
{
    return (struct step){ACCRETE_ADD_EDGE, src, dst, ACCRETE_NO_TIME, UNIT};
}

struct step remove_edge(int src, int dst)
{
    return (struct step){ACCRETE_REMOVE_EDGE, src, dst, ACCRETE_NO_TIME, 0};
}

struct step add_node(int node)
{
    return (struct step){ACCRETE_ADD_NODE, node, NOBODY, ACCRETE_NO_TIME, 0};
}

struct step remove_node(int node)
{
    return (struct step){ACCRETE_REMOVE_NODE, node, NOBODY, ACCRETE_NO_TIME, 0};
}

struct step tick(int64_t time_us)
{
    return (struct step){ACCRETE_TICK, NOBODY, NOBODY, time_us, 0};
}

struct step at(int64_t time_us, struct step step)
{
    step.time_us = time_us;
    return step;
}

struct step weighing(int64_t weight, struct step step)
{
    step.weight = weight;
    return step;
}

void step_print(struct step step)
{
    static const char *const ops[] = {"add_edge", "remove_edge", "add_node", "remove_node", "tick"};
    printf("  %s", ops[step.op]);
    if (step.src != NOBODY) printf(" %d", step.src);
    if (step.dst != NOBODY) printf(" %d", step.dst);
    if (step.time_us != ACCRETE_NO_TIME) printf(" time_us=%" PRId64, step.time_us);
    if (step.op == ACCRETE_ADD_EDGE) printf(" weight=%" PRId64, step.weight);
    printf("\n");
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (memory == NULL) abort();
    return memory;
}
