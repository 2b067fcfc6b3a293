/* Changes as bytes: the form in which they wait in the engine, travel in a commit and lie in the store.
 *
 * A log is a run of records. Each is a byte of type and flags, then varints: seq, event and time as
 * differences from the record before, and the fields of its type.
 */
#ifndef ACCRETE_CHANGES_H
#define ACCRETE_CHANGES_H

#include "support/buffer.h"

struct change_log {
    struct buffer bytes;
    uint64_t seq, event; /* Of the last record in `bytes`; 0 if there is none. */
    int64_t time_us;
    size_t last_record; /* Where it begins. */
};

/* `last` is not read: change_log_end_event sets it. */
void change_log_add(struct change_log *log, const struct accrete_change *change);
void change_log_end_event(struct change_log *log);

/* Swap the log's bytes with `into`, and begin a new log. */
void change_log_take(struct change_log *log, struct buffer *into);

/* A place between two records, with what the next one's differences are added to. */
struct change_place {
    struct cursor rest;
    uint64_t seq, event, time_us;
};

struct change_room {
    struct accrete_change change;
    struct accrete_text nodes[ACCRETE_LIST_MAX];
    uint64_t parts[ACCRETE_LIST_MAX];
};

/* Read the record at `place`, and move past it. */
enum accrete_status change_log_next(struct change_place *place, struct change_room *room,
                                    struct accrete_error *error);

enum accrete_status change_log_read(struct accrete_text bytes, uint64_t after_seq,
                                    accrete_change_visitor *visit, void *context,
                                    struct accrete_error *error);

#endif
