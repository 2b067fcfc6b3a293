/* The indexes, which a commit's rows and changes imply. Each maps a key to a number, and an empty value
 * stands for ENTRY_PLAIN.
 *
 *     ids              hash of an id, node       nothing
 *     links            node, neighbour           weight
 *     members          group, node               nothing
 *     communities      community id              group
 *     node moves       hash of an id, page       nothing: the page moves such a node
 *     community moves  hash of a community, page nothing: it moves nodes into or out of such a community
 *     lineage          the same                  nothing: another kind of change in it names one
 */
#ifndef ACCRETE_STORE_INDEX_H
#define ACCRETE_STORE_INDEX_H

#include "store/ledger.h"
#include "store/radix.h"

enum { PAGE_BITS = 40, HISTORY_INDEXES = STACK_COUNT - INDEX_NODE_MOVES };
#define PAGE_MASK ((UINT64_C(1) << PAGE_BITS) - 1)

static inline uint64_t index_pair(uint64_t first, uint32_t second)
{
    return first << 32 | second;
}

/* Unlike the engine's own, it is the same in every process. */
uint32_t index_hash(struct accrete_text id);

/* The part of a key that lies above its page. A hash's 24 bits can be shared, so check what the page says. */
static inline uint64_t index_node_subject(struct accrete_text id)
{
    return (uint64_t)index_hash(id) << PAGE_BITS;
}

static inline uint64_t index_community_subject(uint64_t id)
{
    return id * 0x9e3779 << PAGE_BITS;
}

/* Later pages come first. */
static inline uint64_t index_page_key(uint64_t subject, uint64_t page)
{
    return subject | (~page & PAGE_MASK);
}

static inline uint64_t index_page_of(uint64_t key)
{
    return ~key & PAGE_MASK;
}

static inline uint64_t index_number(struct accrete_text value)
{
    if (value.length == 0) return value.bytes != NULL ? ENTRY_PLAIN : ENTRY_DELETED;
    struct cursor in = cursor_over(value);
    return cursor_number(&in);
}

/* Begin the sorter, and fill it with a commit's entries for one of the indexes of the present. */
void index_commit(const struct accrete_commit *commit, size_t index, struct radix *sorter);

/* Begin a sorter for each index of the history, and add the entries for a change in that page. */
void index_begin_history(struct radix sorters[HISTORY_INDEXES]);
void index_change(struct radix sorters[HISTORY_INDEXES], const struct accrete_change *change, uint64_t page);

enum accrete_status index_write(struct radix *sorter, struct run_writer *writer, struct accrete_error *error);

#endif
