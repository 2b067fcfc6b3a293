/* The strict subscriber. */
#include "subscriber.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ID_LIMIT = 1 << 24 }; /* Far more than any test issues; keeps a wild id from exhausting memory. */
#define ANY_SIZE UINT64_MAX

/* When the event is over, the id has this size, and has members exactly if it has not ended. */
struct claim {
    uint64_t id, size;
};

struct subscriber *subscriber_create(int node_limit)
{
    struct subscriber *subscriber = allocate(1, sizeof *subscriber);
    subscriber->node_limit = node_limit;
    subscriber->members = allocate((size_t)node_limit, sizeof *subscriber->members);
    return subscriber;
}

void subscriber_destroy(struct subscriber *subscriber)
{
    free(subscriber->members);
    free(subscriber->lives);
    buffer_free(&subscriber->claims);
    buffer_free(&subscriber->transcript);
    free(subscriber);
}

static void transcribe(struct subscriber *subscriber, const struct accrete_change *change)
{
    static const char *const types[] = {"born", "split", "moved", "merged", "died"};
    struct buffer *out = &subscriber->transcript;
    char text[400];
    int length = snprintf(text, sizeof text,
                          "seq=%" PRIu64 " event=%" PRIu64 " time=%" PRId64 " %s last=%d community=%" PRIu64
                          " size=%" PRIu64 " into=%" PRIu64 " from=%" PRIu64 " to=%" PRIu64 " G=%a by=",
                          change->seq, change->event, change->time_us - subscriber->time_origin_us,
                          types[change->type], change->last, change->community, change->size, change->into,
                          change->from, change->to, change->attraction);
    buffer_append(out, text, (size_t)length);
    buffer_append(out, change->by.bytes, change->by.length);
    for (size_t i = 0; i < change->part_count; i++) {
        length = snprintf(text, sizeof text, " %" PRIu64, change->parts[i]);
        buffer_append(out, text, (size_t)length);
    }
    for (size_t i = 0; i < change->node_count; i++) {
        buffer_append(out, " ", 1);
        buffer_append(out, change->nodes[i].bytes, change->nodes[i].length);
    }
    buffer_append(out, "\n", 1);
}

static enum accrete_status mention(struct subscriber *subscriber, uint64_t id, uint64_t size,
                                   struct accrete_error *error)
{
    REQUIRE(id <= subscriber->greatest_id && id != 0 && subscriber->lives[id].began_in != 0,
            "id %" PRIu64 " never began", id);
    REQUIRE(subscriber->lives[id].ended_in == 0, "id %" PRIu64 " has ended", id);
    subscriber->lives[id].mentioned_in = subscriber->event;
    buffer_append(&subscriber->claims, &(struct claim){id, size}, sizeof(struct claim));
    return ACCRETE_OK;
}

static enum accrete_status begin(struct subscriber *subscriber, uint64_t id, uint64_t size, uint64_t parent,
                                 struct accrete_error *error)
{
    REQUIRE(id > subscriber->greatest_earlier_id && id < ID_LIMIT, "id %" PRIu64 " is not new", id);
    REQUIRE(subscriber->greatest_id != 0 || id == 1, "the first id is %" PRIu64, id);
    if (id >= subscriber->life_capacity) {
        struct life *lives = allocate(2 * id, sizeof *lives);
        if (subscriber->lives) memcpy(lives, subscriber->lives, subscriber->life_capacity * sizeof *lives);
        free(subscriber->lives);
        subscriber->lives = lives;
        subscriber->life_capacity = 2 * id;
    }
    REQUIRE(subscriber->lives[id].began_in == 0, "id %" PRIu64 " begins twice", id);
    subscriber->lives[id] = (struct life){.began_in = subscriber->event, .parent = parent};
    if (id > subscriber->greatest_id) subscriber->greatest_id = id;
    subscriber->communities++;
    return mention(subscriber, id, size, error);
}

static enum accrete_status end(struct subscriber *subscriber, uint64_t id, uint64_t into,
                               struct accrete_error *error)
{
    TRY(mention(subscriber, id, 0, error));
    REQUIRE(id <= subscriber->greatest_earlier_id, "id %" PRIu64 " begins and ends in one event", id);
    subscriber->lives[id].ended_in = subscriber->event;
    subscriber->lives[id].into = into;
    subscriber->communities--;
    return ACCRETE_OK;
}

static enum accrete_status receive_split(struct subscriber *subscriber, const struct accrete_change *change,
                                         struct accrete_error *error)
{
    REQUIRE(change->part_count >= 2 && change->part_count <= ACCRETE_LIST_MAX, "a split has %zu parts",
            change->part_count);
    REQUIRE(change->parts[0] == change->community, "a split's parts do not begin with its community");
    REQUIRE(change->community <= subscriber->greatest_earlier_id, "an id splits in the event that began it");
    TRY(mention(subscriber, change->community, change->size, error));
    for (size_t i = 1; i < change->part_count; i++)
        TRY(begin(subscriber, change->parts[i], ANY_SIZE, change->community, error));
    return ACCRETE_OK;
}

static enum accrete_status receive_moved(struct subscriber *subscriber, const struct accrete_change *change,
                                         struct accrete_error *error)
{
    REQUIRE(change->node_count >= 1 && change->node_count <= ACCRETE_LIST_MAX, "a move has %zu nodes",
            change->node_count);
    REQUIRE(change->from != change->to, "a move leads nowhere");
    if (change->from != 0) TRY(mention(subscriber, change->from, ANY_SIZE, error));
    if (change->to != 0) TRY(mention(subscriber, change->to, ANY_SIZE, error));
    const int by = node_number(change->by, subscriber->node_limit);
    if (change->by.length != 0) {
        REQUIRE(by != NOBODY && change->node_count == 1, "`by` is unknown, or draws several nodes");
        REQUIRE(isfinite(change->attraction), "the attraction is not finite");
        subscriber->attracted_moves++;
    }
    for (size_t i = 0; i < change->node_count; i++) {
        const int node = node_number(change->nodes[i], subscriber->node_limit);
        REQUIRE(node != NOBODY, "unknown node %s moves", quote(change->nodes[i]).text);
        struct member *member = &subscriber->members[node];
        REQUIRE(member->moved_in != change->event, "node %d moves twice in one event", node);
        REQUIRE(member->community == change->from, "node %d leaves %" PRIu64 " but is in %" PRIu64, node,
                change->from, member->community);
        *member = (struct member){change->to, change->event, change->from, by, change->attraction};
    }
    if (change->from != 0) subscriber->lives[change->from].size -= change->node_count;
    if (change->to != 0) subscriber->lives[change->to].size += change->node_count;
    return ACCRETE_OK;
}

static bool unused_fields_are_zero(const struct accrete_change *change)
{
    if (change->type != ACCRETE_SPLIT && change->part_count != 0) return false;
    if (change->type != ACCRETE_MERGED && change->into != 0) return false;
    if (change->by.length == 0 && change->attraction != 0) return false;
    if (change->type == ACCRETE_MOVED) return change->community == 0 && change->size == 0;
    return change->node_count == 0 && change->from == 0 && change->to == 0 && change->by.length == 0;
}

static enum accrete_status check_place(struct subscriber *subscriber, const struct accrete_change *change,
                                       struct accrete_error *error)
{
    static const int phases[] = {[ACCRETE_BORN] = 0,
                                 [ACCRETE_SPLIT] = 0,
                                 [ACCRETE_MOVED] = 1,
                                 [ACCRETE_MERGED] = 2,
                                 [ACCRETE_DIED] = 2};
    REQUIRE(change->seq == subscriber->seq + 1, "seq %" PRIu64 " follows %" PRIu64, change->seq,
            subscriber->seq);
    if (subscriber->open) {
        REQUIRE(change->event == subscriber->event, "event %" PRIu64 " lacks `last`", subscriber->event);
        REQUIRE(change->time_us == subscriber->time_us, "the time changes within an event");
        REQUIRE(phases[change->type] >= subscriber->phase, "seq %" PRIu64 " is out of order", change->seq);
    } else {
        REQUIRE(change->event > subscriber->event, "event %" PRIu64 " goes on after `last`", change->event);
        subscriber->greatest_earlier_id = subscriber->greatest_id;
    }
    subscriber->seq = change->seq;
    subscriber->event = change->event;
    subscriber->time_us = change->time_us;
    subscriber->phase = phases[change->type];
    subscriber->open = !change->last;
    return ACCRETE_OK;
}

static enum accrete_status check_claims(struct subscriber *subscriber, struct accrete_error *error)
{
    for (size_t offset = 0; offset < subscriber->claims.length; offset += sizeof(struct claim)) {
        struct claim claim;
        memcpy(&claim, subscriber->claims.bytes + offset, sizeof claim);
        const struct life *life = &subscriber->lives[claim.id];
        REQUIRE(claim.size == ANY_SIZE || claim.size == life->size,
                "id %" PRIu64 " has size %" PRIu64 ", not %" PRIu64, claim.id, life->size, claim.size);
        REQUIRE(life->size != 0 || life->ended_in != 0, "id %" PRIu64 " is empty but lives on", claim.id);
    }
    subscriber->claims.length = 0;
    return ACCRETE_OK;
}

enum accrete_status subscriber_receive(void *context, const struct accrete_change *change,
                                       struct accrete_error *error)
{
    struct subscriber *subscriber = context;
    transcribe(subscriber, change);
    TRY(check_place(subscriber, change, error));
    REQUIRE(unused_fields_are_zero(change), "seq %" PRIu64 " sets a field that it does not use", change->seq);
    subscriber->type_counts[change->type]++;
    switch (change->type) {
    case ACCRETE_BORN:
        TRY(begin(subscriber, change->community, change->size, 0, error));
        break;
    case ACCRETE_SPLIT:
        TRY(receive_split(subscriber, change, error));
        break;
    case ACCRETE_MOVED:
        TRY(receive_moved(subscriber, change, error));
        break;
    case ACCRETE_MERGED:
        REQUIRE(change->size != 0, "id %" PRIu64 " merges into an empty one", change->community);
        TRY(mention(subscriber, change->into, change->size, error));
        TRY(end(subscriber, change->community, change->into, error));
        break;
    case ACCRETE_DIED:
        REQUIRE(change->size == 0, "id %" PRIu64 " dies with a size", change->community);
        TRY(end(subscriber, change->community, 0, error));
        break;
    }
    return change->last ? check_claims(subscriber, error) : ACCRETE_OK;
}
