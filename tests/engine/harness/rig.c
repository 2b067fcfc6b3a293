/* Driving an engine for the tests. */
#include "rig.h"

#include "small_limits.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SETTLING_EVENTS = 64, TIDY_STEP_LIMIT = 100000 };

void assert_ok_at(enum accrete_status status, const struct accrete_error *error, const char *file, int line)
{
    if (status == ACCRETE_OK) return;
    fail_msg("%s:%d: status %d: %s", file, line, status, error->message);
    abort(); /* Not reached, but cmocka does not tell static analysis so. */
}

void assert_mentions(const struct accrete_error *error, const char *words)
{
    if (strcasestr(error->message, words) == NULL) fail_msg("\"%s\" lacks \"%s\"", error->message, words);
}

struct plan plan_for(int nodes)
{
    return (struct plan){.settings = accrete_default_settings(), .nodes = nodes};
}

/* In memory unless TMPDIR says otherwise, because some tests sync thousands of commits. */
char *directory_make(void)
{
    const char *parent = getenv("TMPDIR");
    if (parent == NULL) parent = access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp";
    char *directory = NULL;
    if (asprintf(&directory, "%s/accrete-test-XXXXXX", parent) < 0) abort();
    assert_non_null(mkdtemp(directory));
    return directory;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void directory_remove(char *directory)
{
    if (directory) assert_int_equal(nftw(directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS), 0);
    free(directory);
}

struct rig *rig_create(struct plan plan)
{
    struct rig *rig = allocate(1, sizeof *rig);
    rig->plan = plan;
    rig->commit = accrete_commit_create();
    assert_non_null(rig->commit);
    rig->subscriber = subscriber_create(plan.nodes);
    if (!plan.no_model) rig->model = model_create(&plan.settings, plan.nodes);
    if (plan.stored) {
        rig->directory = directory_make();
        rig_reopen(rig);
    } else {
        assert_ok(accrete_create(&plan.settings, &rig->engine, &rig->error), &rig->error);
    }
    lower_limits(rig->engine, plan.hub_degree, plan.region_ends);
    return rig;
}

void rig_destroy(struct rig *rig)
{
    rig_close_store(rig);
    accrete_commit_destroy(rig->commit);
    subscriber_destroy(rig->subscriber);
    model_destroy(rig->model);
    directory_remove(rig->directory);
    free(rig);
}

static enum accrete_status apply_events(struct rig *rig, const struct step *steps,
                                        const struct accrete_event *events, size_t count)
{
    struct accrete_error *error = &rig->error;
    for (size_t next = 0; next < count;) {
        size_t applied = SIZE_MAX;
        const enum accrete_status status =
            accrete_apply(rig->engine, events + next, count - next, &applied, error);
        const bool refused = status != ACCRETE_OK;
        if (refused && status != ACCRETE_BAD_INPUT && status != ACCRETE_TOO_LATE &&
            status != ACCRETE_NO_CLOCK)
            return status;
        REQUIRE(refused ? applied < count - next : applied == count - next, "`applied` is %zu", applied);
        for (size_t i = 0; rig->model != NULL && i < applied + refused; i++) {
            const enum accrete_status actual = i < applied ? ACCRETE_OK : status;
            const enum accrete_status expected = model_apply(rig->model, steps[next + i]);
            REQUIRE(actual == expected, "an event got status %d, not %d", actual, expected);
        }
        next += applied + refused;
    }
    return ACCRETE_OK;
}

enum accrete_status rig_apply(struct rig *rig, const struct step *steps, size_t count)
{
    struct accrete_event *events = allocate(count, sizeof *events);
    struct name *names = allocate(2 * count, sizeof *names);
    for (size_t i = 0; i < count; i++) {
        events[i] =
            (struct accrete_event){.op = steps[i].op, .time_us = steps[i].time_us, .weight = steps[i].weight};
        if (steps[i].src != NOBODY) events[i].src = node_name(steps[i].src, &names[2 * i]);
        if (steps[i].dst != NOBODY) events[i].dst = node_name(steps[i].dst, &names[2 * i + 1]);
    }
    const enum accrete_status status = apply_events(rig, steps, events, count);
    free(events);
    free(names);
    return status;
}

enum accrete_status rig_take(struct rig *rig)
{
    TRY(accrete_take(rig->engine, rig->commit, &rig->error));
    if (rig->store) TRY(accrete_store_write(rig->store, rig->commit, text_of(""), text_of(""), &rig->error));
    return accrete_commit_each_change(rig->commit, subscriber_receive, rig->subscriber, &rig->error);
}

enum accrete_status rig_check(struct rig *rig)
{
    TRY(check_folded_output(rig->engine, rig->subscriber, &rig->error));
    if (rig->model) {
        TRY(check_recount(rig->engine, rig->model, rig->subscriber, &rig->error));
        if (rig->plan.settings.method == ACCRETE_PAPER)
            TRY(check_leaders(rig->engine, rig->model, rig->subscriber, &rig->error));
        TRY(check_identity(rig->model, rig->subscriber, &rig->error));
    }
    return accrete_verify(rig->engine, &rig->error);
}

enum accrete_status rig_try(struct rig *rig, struct step step)
{
    struct accrete_error *error = &rig->error;
    const uint64_t events = rig_stats(rig).events, seq = rig_stats(rig).changes;
    TRY(rig_apply(rig, &step, 1));
    TRY(rig_take(rig));
    REQUIRE(rig->subscriber->seq == seq || rig->subscriber->event == events + 1,
            "changes name the wrong event");
    return rig_check(rig);
}

void rig_step(struct rig *rig, struct step step)
{
    const enum accrete_status status = rig_try(rig, step);
    if (status != ACCRETE_OK) step_print(step);
    assert_ok(status, &rig->error);
}

void rig_run(struct rig *rig, const struct step *steps, size_t count)
{
    assert_ok(rig_apply(rig, steps, count), &rig->error);
    assert_ok(rig_take(rig), &rig->error);
    assert_ok(rig_check(rig), &rig->error);
}

void rig_feed(struct rig *rig, struct step step)
{
    assert_ok(rig_apply(rig, &step, 1), &rig->error);
}

void rig_feed_clique(struct rig *rig, int first, int size)
{
    for (int a = first + 1; a < first + size; a++) {
        for (int b = first; b < a; b++) rig_feed(rig, add_edge(b, a));
    }
}

void rig_settle(struct rig *rig)
{
    struct step steps[SETTLING_EVENTS];
    /* A self-loop needs no clock, unlike a tick. */
    for (size_t i = 0; i < COUNT_OF(steps); i++) steps[i] = add_edge(0, 0);
    rig_run(rig, steps, COUNT_OF(steps));
}

void rig_close_store(struct rig *rig)
{
    accrete_destroy(rig->engine);
    accrete_store_close(rig->store);
    rig->engine = NULL;
    rig->store = NULL;
}

void rig_reopen(struct rig *rig)
{
    rig_close_store(rig);
    assert_ok(accrete_store_open(rig->directory, ACCRETE_WRITE, &rig->store, &rig->error), &rig->error);
    assert_ok(accrete_store_load(rig->store, &rig->plan.settings, &rig->engine, &rig->error), &rig->error);
    lower_limits(rig->engine, 0, rig->plan.region_ends);
}

void rig_fold(struct rig *rig)
{
    accrete_store_release(rig->store, accrete_store_state(rig->store).commit);
    bool more = true;
    for (int i = 0; more && i < TIDY_STEP_LIMIT; i++)
        assert_ok(accrete_store_tidy(rig->store, &more, &rig->error), &rig->error);
    assert_false(more);
}

struct accrete_stats rig_stats(const struct rig *rig)
{
    return accrete_stats(rig->engine);
}

uint64_t rig_community(const struct rig *rig, int node)
{
    return rig->subscriber->members[node].community;
}

bool rig_has_node(const struct rig *rig, int node)
{
    struct name name;
    struct accrete_node found;
    return accrete_find_node(rig->engine, node_name(node, &name), &found);
}

struct accrete_node rig_node(const struct rig *rig, int node)
{
    struct name name;
    struct accrete_node found = {0};
    assert_true(accrete_find_node(rig->engine, node_name(node, &name), &found));
    found.id = (struct accrete_text){0};
    return found;
}

struct accrete_attraction rig_attraction(const struct rig *rig, int from, int to)
{
    struct name names[2];
    struct accrete_attraction found = {0};
    assert_true(
        accrete_find_attraction(rig->engine, node_name(from, &names[0]), node_name(to, &names[1]), &found));
    return found;
}

static void print_line(const char *label, const struct buffer *text, size_t start)
{
    size_t end = start;
    while (end < text->length && text->bytes[end] != '\n') end++;
    printf("%s %.*s\n", label, (int)(end - start), end > start ? text->bytes + start : "");
}

void assert_same_output(const struct subscriber *actual, const struct subscriber *expected)
{
    const struct buffer *a = &actual->transcript, *b = &expected->transcript;
    assert_false(a->failed || b->failed);
    if (text_equal(buffer_text(a), buffer_text(b))) return;
    size_t line = 0;
    for (size_t i = 0; i < a->length && i < b->length && a->bytes[i] == b->bytes[i]; i++) {
        if (a->bytes[i] == '\n') line = i + 1;
    }
    print_line("actual:  ", a, line);
    print_line("expected:", b, line);
    fail_msg("%s", "the outputs differ");
}
