/* Collecting decoded events and faults. */
#include "codec/items.h"

#include "support/error.h"

void item_list_clear(struct item_list *list)
{
    list->items.length = list->causes.length = 0;
    list->items.failed = list->causes.failed = false;
}

void item_list_free(struct item_list *list)
{
    buffer_free(&list->items);
    buffer_free(&list->causes);
}

void item_list_add_event(struct item_list *list, const struct accrete_event *event, struct accrete_text graph)
{
    const struct input_item item = {.event = *event, .graph = graph};
    buffer_append(&list->items, &item, sizeof item);
}

void item_list_add_fault(struct item_list *list, const char *cause)
{
    /* The causes may still move, so the item points at its own only when the list is finished. */
    const struct input_item item = {.event.time_us = ACCRETE_NO_TIME, .fault = ""};
    buffer_append(&list->items, &item, sizeof item);
    buffer_append(&list->causes, cause, strlen(cause) + 1);
}

enum accrete_status item_list_check_count(size_t count, struct accrete_error *error)
{
    if (count <= INPUT_BATCH_MAX) return ACCRETE_OK;
    return error_set(error, ACCRETE_BAD_INPUT, "the batch is over the limit of %d events", INPUT_BATCH_MAX);
}

enum accrete_status item_list_finish(struct item_list *list, enum accrete_status status,
                                     const struct input_item **items, size_t *count,
                                     struct accrete_error *error)
{
    if (status == ACCRETE_BAD_INPUT) {
        item_list_clear(list);
        item_list_add_fault(list, error->message);
    }
    if (status == ACCRETE_NO_MEMORY || list->items.failed || list->causes.failed)
        return error_no_memory(error);

    struct input_item *all = (struct input_item *)list->items.bytes;
    *items = all;
    *count = list->items.length / sizeof *all;
    size_t offset = 0;
    for (size_t i = 0; offset < list->causes.length; i++) {
        if (all[i].fault == NULL) continue;
        all[i].fault = list->causes.bytes + offset;
        offset += strlen(all[i].fault) + 1;
    }
    return ACCRETE_OK;
}
