/* The list of items that one record or line decodes to. Its memory is reused for the next. */
#ifndef ACCRETE_CODEC_ITEMS_H
#define ACCRETE_CODEC_ITEMS_H

#include "codec/input.h"
#include "support/buffer.h"

/* A zeroed list is empty. */
struct item_list {
    struct buffer items;
    struct buffer causes; /* Of the faults, in order, each ending in NUL. */
};

void item_list_clear(struct item_list *list);
void item_list_free(struct item_list *list);

void item_list_add_event(struct item_list *list, const struct accrete_event *event,
                         struct accrete_text graph);
void item_list_add_fault(struct item_list *list, const char *cause);

/* BAD_INPUT if a batch of `count` events is over the limit. */
enum accrete_status item_list_check_count(size_t count, struct accrete_error *error);

/* Take the status of decoding the whole record, with its cause in `error`, and hand out the items. On
 * BAD_INPUT one fault replaces them all. Fails only for lack of memory. */
enum accrete_status item_list_finish(struct item_list *list, enum accrete_status status,
                                     const struct input_item **items, size_t *count,
                                     struct accrete_error *error);

#endif
