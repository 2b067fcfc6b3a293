#include "changes.h"

#include "support/error.h"

enum { TYPE_MASK = 7, FLAG_LAST = 8 };

void change_log_add(struct change_log *log, const struct accrete_change *change)
{
    struct buffer *out = &log->bytes;
    log->last_record = out->length;
    buffer_put_number(out, change->type);
    buffer_put_number(out, change->seq - log->seq);
    buffer_put_number(out, change->event - log->event);
    buffer_put_number(out, (uint64_t)change->time_us - (uint64_t)log->time_us);
    log->seq = change->seq;
    log->event = change->event;
    log->time_us = change->time_us;
    if (change->type == ACCRETE_MOVED) {
        buffer_put_number(out, change->from);
        buffer_put_number(out, change->to);
        buffer_put_number(out, change->node_count);
        for (size_t i = 0; i < change->node_count; i++) buffer_put_text(out, change->nodes[i]);
        buffer_put_text(out, change->by);
        if (change->by.length > 0) buffer_put_real(out, change->attraction);
        return;
    }
    buffer_put_number(out, change->community);
    buffer_put_number(out, change->size);
    if (change->type == ACCRETE_MERGED) buffer_put_number(out, change->into);
    if (change->type != ACCRETE_SPLIT) return;
    buffer_put_number(out, change->part_count);
    for (size_t i = 0; i < change->part_count; i++) buffer_put_number(out, change->parts[i]);
}

void change_log_end_event(struct change_log *log)
{
    if (!log->bytes.failed && log->bytes.length > 0) log->bytes.bytes[log->last_record] |= FLAG_LAST;
}

void change_log_take(struct change_log *log, struct buffer *into)
{
    const struct buffer spare = *into;
    *into = log->bytes;
    *log = (struct change_log){.bytes = {.bytes = spare.bytes, .capacity = spare.capacity}};
}

static size_t read_count(struct cursor *in)
{
    const uint64_t count = cursor_number(in);
    in->failed |= count > ACCRETE_LIST_MAX;
    return in->failed ? 0 : count;
}

static void read_fields(struct cursor *in, struct accrete_change *change, struct accrete_text *nodes,
                        uint64_t *parts)
{
    if (change->type == ACCRETE_MOVED) {
        change->from = cursor_number(in);
        change->to = cursor_number(in);
        change->nodes = nodes;
        change->node_count = read_count(in);
        for (size_t i = 0; i < change->node_count; i++) nodes[i] = cursor_text(in);
        change->by = cursor_text(in);
        if (change->by.length > 0) change->attraction = cursor_real(in);
        return;
    }
    change->community = cursor_number(in);
    change->size = cursor_number(in);
    if (change->type == ACCRETE_MERGED) change->into = cursor_number(in);
    if (change->type != ACCRETE_SPLIT) return;
    change->parts = parts;
    change->part_count = read_count(in);
    for (size_t i = 0; i < change->part_count; i++) parts[i] = cursor_number(in);
}

enum accrete_status change_log_next(struct change_place *place, struct change_room *room,
                                    struct accrete_error *error)
{
    struct cursor in = place->rest;
    const uint64_t head = cursor_number(&in);
    place->seq += cursor_number(&in);
    place->event += cursor_number(&in);
    place->time_us += cursor_number(&in);
    room->change = (struct accrete_change){.seq = place->seq,
                                           .event = place->event,
                                           .time_us = (int64_t)place->time_us,
                                           .type = (enum accrete_change_type)(head & TYPE_MASK),
                                           .last = (head & FLAG_LAST) != 0};
    read_fields(&in, &room->change, room->nodes, room->parts);
    place->rest = in;
    if (!in.failed && room->change.type <= ACCRETE_DIED) return ACCRETE_OK;
    return error_set(error, ACCRETE_CORRUPT, "a stored change cannot be read");
}

enum accrete_status change_log_read(struct accrete_text bytes, uint64_t after_seq,
                                    accrete_change_visitor *visit, void *context, struct accrete_error *error)
{
    struct change_room room;
    for (struct change_place place = {.rest = cursor_over(bytes)}; cursor_has_more(&place.rest);) {
        TRY(change_log_next(&place, &room, error));
        if (place.seq > after_seq) TRY(visit(context, &room.change, error));
    }
    return ACCRETE_OK;
}
