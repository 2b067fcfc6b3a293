/* Entries and slices are series of steps, each a number and its fields. */
#ifndef ACCRETE_STORE_REPLICA_STEPS_H
#define ACCRETE_STORE_REPLICA_STEPS_H

#include "store/addition.h"
#include "store/catalog.h"
#include "store/replica.h"

enum {
    /* Below these, a shelf: put a value there. Its number, its part and its text follow. */
    STEP_GRAPH = SHELF_COUNT, /* Turn to the graph whose number follows. */
    /* Add a commit to that graph: its number, last page, bytes of pages, a bit for each stack that gets a
     * run, and those runs. The values come next. */
    STEP_COMMIT,
};

/* Each entry and slice lies in a frame. Its values get new checksums in the store that takes them, so damage
 * on the way must be found before that. frame_begin returns what frame_end needs. */
enum { FRAME_HEAD_BYTES = 16 };
size_t frame_begin(struct buffer *out);
void frame_end(struct buffer *out, size_t start);
/* The steps of the next frame. The cursor fails unless that is whole and sound. */
struct accrete_text frame_open(struct cursor *in);

#endif
