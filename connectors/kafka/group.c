/* Members are static, so that a process that is restarted on its store takes its place back at once. Their
 * ids begin with the time of joining, and the range assignor deals in order of id. So the first partition,
 * and with it a single graph, stays with the member that has served longest. */
#include "kafka/group.h"

#include "support/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#define NOTE_FILE "member"
#define BOOT_ID_PATH "/proc/sys/kernel/random/boot_id"

enum { TOUCH_MS = 250, LEAVE_MS = 1000, LEAVE_POLL_MS = 10, FILE_MODE = 0666 };

static int64_t ms_of(struct timespec time)
{
    return (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static int64_t wall_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return ms_of(now);
}

/* The same for a restart, and different for a copy of the store, here or on another machine. The length of
 * the session is part of it, as the note's age says nothing about a session of another length. */
static uint64_t place_of(const struct stat *note, int64_t session_ms)
{
    struct {
        char boot[40], host[256];
        uint64_t device, inode;
        int64_t session_ms;
    } place = {.device = note->st_dev, .inode = note->st_ino, .session_ms = session_ms};
    (void)gethostname(place.host, sizeof place.host - 1);
    const int boot = open(BOOT_ID_PATH, O_RDONLY | O_CLOEXEC);
    if (read(boot, place.boot, sizeof place.boot) <= 0) arc4random_buf(place.boot, sizeof place.boot);
    if (boot >= 0) (void)close(boot);
    return XXH3_64bits(&place, sizeof place);
}

static enum accrete_status cannot_note(const struct kafka_group *group, struct accrete_error *error)
{
    return error_set(error, ACCRETE_FAILED, "cannot write %s: %s", group->note_path, strerror(errno));
}

/* A member whose session has run out comes back as the youngest, and so displaces nobody. */
static enum accrete_status choose_id(struct kafka_group *group, bool may_resume, struct accrete_error *error)
{
    struct stat note;
    struct kafka_member_id old = {""};
    if (fstat(group->note, &note) < 0 || pread(group->note, old.text, sizeof old.text - 1, 0) < 0)
        return cannot_note(group, error);
    group->id = kafka_member_id_of(group->context->options, wall_ms(), place_of(&note, group->session_ms));
    if (may_resume && wall_ms() - ms_of(note.st_mtim) < group->session_ms &&
        kafka_member_id_matches(&old, &group->id))
        group->id = old;
    const size_t length = strlen(group->id.text);
    return pwrite(group->note, group->id.text, length, 0) == (ssize_t)length ? ACCRETE_OK
                                                                             : cannot_note(group, error);
}

static void unsettle(struct kafka_group *group)
{
    if (group->peers) rd_kafka_queue_destroy(group->peers);
    group->peers = NULL;
    group->settled = false;
}

static void close_client(struct kafka_group *group)
{
    unsettle(group);
    if (group->events) rd_kafka_queue_destroy(group->events);
    group->events = NULL;
    kafka_client_close(&group->client);
}

static enum accrete_status subscribe(struct kafka_group *group, struct accrete_error *error)
{
    const char *name = group->context->options->input_topic;
    /* With the topic looked up already, the join need not wait for that. */
    struct kafka_topic input;
    const enum accrete_status status = kafka_topic_require(&input, &group->client, name, error);
    kafka_topic_close(&input);
    TRY(status);
    rd_kafka_poll_set_consumer(group->client.handle);
    group->events = rd_kafka_queue_get_consumer(group->client.handle);
    rd_kafka_topic_partition_list_t *topics = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(topics, name, RD_KAFKA_PARTITION_UA);
    const rd_kafka_resp_err_t code = rd_kafka_subscribe(group->client.handle, topics);
    rd_kafka_topic_partition_list_destroy(topics);
    return code ? kafka_topic_error(&input, "subscribe to", rd_kafka_err2str(code), error) : ACCRETE_OK;
}

#define SESSION_MS "6000" /* The least that brokers allow by default. */

static enum accrete_status open_client(struct kafka_group *group, bool may_resume,
                                       struct accrete_error *error)
{
    TRY(choose_id(group, may_resume, error));
    char events[16];
    (void)snprintf(events, sizeof events, "%d", RD_KAFKA_EVENT_REBALANCE);
    const struct kafka_setting settings[] = {
        {"group.id", group->context->options->group, true},
        {"group.instance.id", group->id.text, false},
        {"partition.assignment.strategy", "range", true},
        {"enabled_events", events, true},
        {"enable.auto.commit", "false", true},
        {"isolation.level", "read_uncommitted", false},
        {"session.timeout.ms", SESSION_MS, false},
        {"heartbeat.interval.ms", "250", false}, /* A member learns of a rebalance from the answer to one. */
        {"topic.metadata.refresh.interval.ms", "5000", false},
        {NULL, NULL, false},
    };
    enum accrete_status status =
        kafka_client_open(&group->client, group->context, RD_KAFKA_CONSUMER, settings, error);
    if (status == ACCRETE_OK) status = subscribe(group, error);
    if (status != ACCRETE_OK) close_client(group);
    group->polled_ms = kafka_now_ms();
    return status;
}

enum accrete_status kafka_group_join(struct kafka_group *group, const struct kafka_context *context,
                                     const char *directory, struct accrete_error *error)
{
    const char *session = kafka_property(context, "session.timeout.ms");
    *group = (struct kafka_group){
        .context = context, .note = -1, .session_ms = strtol(session ? session : SESSION_MS, NULL, 10)};
    if (asprintf(&group->note_path, "%s/" NOTE_FILE, directory) < 0) {
        group->note_path = NULL;
        return error_no_memory(error);
    }
    group->note = open(group->note_path, O_RDWR | O_CREAT | O_CLOEXEC, FILE_MODE);
    return group->note >= 0 ? open_client(group, true, error) : cannot_note(group, error);
}

/* The range assignor gives each member partitions that are next to one another. */
static struct kafka_span range_of(const rd_kafka_topic_partition_list_t *list)
{
    struct kafka_span range = {0};
    for (int i = 0; i < list->cnt; i++) {
        const int32_t partition = list->elems[i].partition;
        if (i == 0 || partition < range.first) range.first = partition;
        if (partition >= range.end) range.end = partition + 1;
    }
    return range;
}

static void settle(struct kafka_group *group)
{
    group->settled = true;
    group->assigned = group->offered;
    group->assignments++;
}

/* It fetches nothing, as each shard has a reader of its own. */
static void rebalance(struct kafka_group *group, rd_kafka_event_t *event)
{
    unsettle(group);
    const bool assigns = rd_kafka_event_error(event) == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
    rd_kafka_topic_partition_list_t *none = rd_kafka_topic_partition_list_new(0);
    (void)rd_kafka_assign(group->client.handle, assigns ? none : NULL);
    rd_kafka_topic_partition_list_destroy(none);
    if (!assigns) return;
    group->offered = range_of(rd_kafka_event_topic_partition_list(event));
    group->peers = kafka_peers_ask(&group->client);
    if (!group->peers) settle(group);
}

/* Single graphs can share a group, as each then goes to its own service's longest-serving member. */
static enum accrete_status heed_peers(struct kafka_group *group, struct accrete_error *error)
{
    rd_kafka_event_t *answer = group->peers ? rd_kafka_queue_poll(group->peers, 0) : NULL;
    if (!answer) return ACCRETE_OK;
    const struct kafka_options *options = group->context->options;
    struct kafka_elders elders;
    if (kafka_peers_read(answer, &group->id, &elders, error) != ACCRETE_OK)
        kafka_log(group->context, "cannot tell whether another service is in group %s: %s",
                  quote(text_of(options->group)).text, error->message);
    else if (!options->graph_per_key && !elders.of_this_service)
        group->offered = (struct kafka_span){0, 1};
    rd_kafka_event_destroy(answer);
    unsettle(group);
    settle(group);
    if (!elders.of_many_graphs && !(elders.of_another && options->graph_per_key)) return ACCRETE_OK;
    return error_set(error, ACCRETE_BAD_INPUT,
                     "group %s is in use by another service, and one with --graph-per-key cannot share it. "
                     "Give another --group, or leave that out",
                     quote(text_of(options->group)).text);
}

/* Other errors pass, or are met by the shards' own clients. */
static enum accrete_status heed(struct kafka_group *group, rd_kafka_event_t *event,
                                struct accrete_error *error)
{
    const rd_kafka_resp_err_t code = rd_kafka_event_error(event);
    const bool too_brief = code == RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT;
    if (!too_brief && code != RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED &&
        code != RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL && code != RD_KAFKA_RESP_ERR_INVALID_GROUP_ID &&
        code != RD_KAFKA_RESP_ERR_GROUP_MAX_SIZE_REACHED)
        return ACCRETE_OK;
    return error_set(error, ACCRETE_BAD_INPUT, "cannot join group %s: %s%s",
                     quote(text_of(group->context->options->group)).text, rd_kafka_err2str(code),
                     too_brief ? ". Give -X session.timeout.ms a value that the brokers allow" : "");
}

static bool was_frozen(const struct kafka_group *group)
{
    return kafka_now_ms() - group->polled_ms > group->session_ms;
}

static enum accrete_status serve_event(struct kafka_group *group, int timeout_ms, struct accrete_error *error)
{
    rd_kafka_event_t *event = rd_kafka_queue_poll(group->events, timeout_ms);
    enum accrete_status status = ACCRETE_OK;
    /* An answer would let the client rejoin under its old id, and so displace the successor. */
    if (rd_kafka_event_type(event) == RD_KAFKA_EVENT_REBALANCE && !was_frozen(group)) rebalance(group, event);
    if (rd_kafka_event_type(event) == RD_KAFKA_EVENT_ERROR) status = heed(group, event, error);
    rd_kafka_event_destroy(event);
    return status == ACCRETE_OK ? heed_peers(group, error) : status;
}

enum accrete_status kafka_group_poll(struct kafka_group *group, int timeout_ms, struct accrete_error *error)
{
    if (!group->client.handle) {
        const enum accrete_status status = open_client(group, false, error);
        if (status != ACCRETE_FAILED) return status;
        kafka_log(group->context, "%s. Trying again", error->message);
        sleep(1);
        return ACCRETE_OK;
    }
    TRY(serve_event(group, timeout_ms, error));
    const int64_t now_ms = kafka_now_ms();
    const bool has_lapsed = was_frozen(group);
    group->polled_ms = now_ms;
    if (has_lapsed || rd_kafka_fatal_error(group->client.handle, NULL, 0)) {
        kafka_log(group->context, "this instance has lost its place in group %s, and joins it anew",
                  quote(text_of(group->context->options->group)).text);
        close_client(group);
    } else if (now_ms - group->touched_ms >= TOUCH_MS) {
        (void)futimens(group->note, NULL);
        group->touched_ms = now_ms;
    }
    return ACCRETE_OK;
}

/* Closing would keep a static member's place, and can hang; giving up the subscription leaves the group. The
 * question that follows goes to the same broker, so its answer shows that the leaving has arrived. */
static void say_goodbye(struct kafka_group *group)
{
    group->polled_ms = kafka_now_ms();
    const int64_t deadline_ms = group->polled_ms + LEAVE_MS;
    struct accrete_error ignored;
    while (!group->settled && kafka_now_ms() < deadline_ms) (void)serve_event(group, LEAVE_POLL_MS, &ignored);
    if (rd_kafka_unsubscribe(group->client.handle)) return;
    while (group->settled && kafka_now_ms() < deadline_ms) (void)serve_event(group, LEAVE_POLL_MS, &ignored);
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(list, group->context->options->input_topic, 0);
    (void)rd_kafka_committed(group->client.handle, list, LEAVE_MS);
    rd_kafka_topic_partition_list_destroy(list);
}

void kafka_group_leave(struct kafka_group *group)
{
    if (!group->note_path) return;
    if (group->client.handle) say_goodbye(group);
    close_client(group);
    if (group->note >= 0) (void)close(group->note);
    (void)unlink(group->note_path);
    free(group->note_path);
    *group = (struct kafka_group){0};
}
