/* Memory for yajl, which does not check its own allocations. A failed one jumps out of it. */
#ifndef ACCRETE_CODEC_JSON_MEMORY_H
#define ACCRETE_CODEC_JSON_MEMORY_H

#include <setjmp.h>
#include <yajl/yajl_common.h>

/* A parser holds 8 blocks at most. */
enum { JSON_BLOCKS_MAX = 16 };

/* Zero it, and call setjmp on `escape` before each call into yajl that may allocate. */
struct json_memory {
    jmp_buf escape;
    void *blocks[JSON_BLOCKS_MAX];
};

yajl_alloc_funcs json_memory_functions(struct json_memory *memory);

/* Free all that yajl holds. Unlike yajl_free, this is safe after a jump. */
void json_memory_free(struct json_memory *memory);

#endif
