/* Fuzzes a view's reading of a store, as if damage had passed the checksums.
 *
 * The variant chooses the method. The input is a series of edits: a byte that chooses a stored value, two for
 * a place in it, a count, and that many bytes to put there. A count of 0 cuts the value short instead. */
#include "fuzz.h"

#include "accrete_view.h"
#include "scratch_store.h"

enum { NODES = 12, COMMITS = 12, COMMIT_EVENTS = 8, VALUES_MAX = 256, EDITS_MAX = 8, EDIT_BYTES_MAX = 12 };

struct specimen {
    struct accrete_store *store;
    struct accrete_viewer *viewer;
    size_t count;
    enum shelf shelves[VALUES_MAX];
    struct found values[VALUES_MAX];
};

static struct accrete_text id_of(size_t node)
{
    return (struct accrete_text){&"abcdefghijkl"[node % NODES], 1};
}

/* Enough commits for merges, expiries and a history whose beginning is dropped. */
static void fill(struct accrete_store *store, enum accrete_method method)
{
    struct accrete_settings settings = accrete_default_settings();
    settings.method = method;
    settings.window_us = 20;
    struct accrete *engine = NULL;
    struct accrete_commit *commit = accrete_commit_create();
    struct accrete_error error;
    REQUIRE_OK(accrete_store_load(store, &settings, &engine, &error), error);
    accrete_store_keep_history(store, 1000);
    for (size_t i = 1, applied = 0; i <= (size_t)COMMITS * COMMIT_EVENTS; i++) {
        const struct accrete_event event = {ACCRETE_ADD_EDGE, id_of(i * 5), id_of(i * 5 + 1 + i * i / 7 % 3),
                                            (int64_t)i, (int64_t)(1 + i % 2) * ACCRETE_MILLION};
        REQUIRE_OK(accrete_apply(engine, &event, 1, &applied, &error), error);
        if (i % COMMIT_EVENTS != 0) continue;
        REQUIRE_OK(accrete_take(engine, commit, &error), error);
        REQUIRE_OK(accrete_store_write(store, commit, text_of(""), text_of(""), &error), error);
        accrete_store_release(store, i / COMMIT_EVENTS);
    }
    accrete_commit_destroy(commit);
    accrete_destroy(engine);
}

static enum accrete_status list_values(void *context, struct accrete_error *error)
{
    struct specimen *specimen = context;
    for (enum shelf shelf = 0; shelf < SHELF_COUNT; shelf++) {
        for (struct key key = {0, 0};; specimen->shelves[specimen->count++] = shelf) {
            REQUIRE(specimen->count < VALUES_MAX);
            struct found *found = &specimen->values[specimen->count];
            TRY(disk_seek(&specimen->store->disk, shelf, key, found, error));
            if (!found->exists) break;
            key = (struct key){found->key.number, found->key.part + 1};
        }
    }
    return ACCRETE_OK;
}

static void prepare(struct specimen *specimen, enum accrete_method method)
{
    struct accrete_error error;
    specimen->store = store_in_memory(DISK_WRITE);
    struct disk *disk = &specimen->store->disk;
    fill(specimen->store, method);
    REQUIRE_OK(disk_read(disk, list_values, specimen, &error), error);
    REQUIRE_OK(accrete_store_viewer(specimen->store, &specimen->viewer, &error), error);
}

struct editing {
    struct specimen *specimen;
    struct accrete_text edits;
    bool undoing;
};

static enum accrete_status edit(void *context, struct accrete_error *error)
{
    const struct editing *editing = context;
    struct specimen *specimen = editing->specimen;
    struct accrete_text edits = editing->edits;
    for (size_t done = 0; edits.length > 0 && done < EDITS_MAX; done++) {
        const size_t chosen = take_byte(&edits) % specimen->count;
        const struct found *original = &specimen->values[chosen];
        size_t place = take_byte(&edits);
        place = (place + (size_t)256 * take_byte(&edits)) % original->value.length;
        const size_t count = take_byte(&edits) % EDIT_BYTES_MAX;
        char bytes[STORED_BYTES_MAX + EDIT_BYTES_MAX];
        memcpy(bytes, original->bytes, original->value.length);
        for (size_t i = 0; i < count; i++) bytes[place + i] = (char)take_byte(&edits);
        const struct accrete_text edited = {bytes, count > 0 ? original->value.length : place};
        TRY(disk_put(&specimen->store->disk, specimen->shelves[chosen], original->key,
                     editing->undoing ? original->value : edited, error));
    }
    return ACCRETE_OK;
}

struct asking {
    struct accrete_view *view;
    struct accrete_error error;
    bool damaged;
    struct buffer copy; /* Of all text that is handed out, so that the sanitizer sees it read. */
};

static bool answered(struct asking *asking, enum accrete_status status)
{
    if (!asking->damaged) REQUIRE_OK(status, asking->error);
    REQUIRE(status == ACCRETE_OK || status == ACCRETE_CORRUPT || status == ACCRETE_BAD_INPUT);
    if (status != ACCRETE_OK) require_message(asking->error.message);
    return status == ACCRETE_OK;
}

static enum accrete_status take_change(void *context, const struct accrete_change *change,
                                       struct accrete_error *error)
{
    (void)error;
    struct asking *asking = context;
    for (size_t i = 0; i < change->node_count; i++) buffer_put_text(&asking->copy, change->nodes[i]);
    return ACCRETE_OK;
}

static enum accrete_status take_member(void *context, const struct accrete_node *node,
                                       struct accrete_error *error)
{
    (void)error;
    buffer_put_text(&((struct asking *)context)->copy, node->id);
    return ACCRETE_OK;
}

static enum accrete_status ask_about_community(void *context, const struct accrete_community *community,
                                               struct accrete_error *error)
{
    (void)error;
    struct asking *asking = context;
    struct accrete_view *view = asking->view;
    const uint64_t id = community->id;
    struct accrete_outline outline;
    const struct accrete_text *ids = NULL;
    size_t count = 0;
    uint64_t size = 0;
    answered(asking, accrete_view_each_member(view, id, 1, 100, take_member, asking, &asking->error));
    answered(asking, accrete_view_each_lineage(view, id, 3, take_change, asking, &asking->error));
    if (answered(asking, accrete_view_outline(view, id, id % 2 ? 8 : 1000, &outline, &asking->error)))
        buffer_put_text(&asking->copy, outline.centre.id);
    answered(asking, accrete_view_members_at(view, id, accrete_view_state(view).kept_us, 1, 100, &ids, &count,
                                             &size, &asking->error));
    for (size_t i = 0; i < count; i++) buffer_put_text(&asking->copy, ids[i]);
    return ACCRETE_OK;
}

static void ask_about_node(struct asking *asking, struct accrete_text id)
{
    struct accrete_view *view = asking->view;
    struct accrete_surroundings around;
    const struct accrete_move *moves = NULL;
    size_t count = 0;
    uint64_t community = 0;
    if (answered(asking, accrete_view_surroundings(view, id, 2, &around, &asking->error)))
        for (size_t i = 0; i < around.attractor_count; i++)
            buffer_put_text(&asking->copy, around.attractors[i].node.id);
    answered(asking, accrete_view_moves(view, id, 5, &moves, &count, &asking->error));
    for (size_t i = 0; i < count; i++) buffer_put_text(&asking->copy, moves[i].by);
    answered(asking, accrete_view_community_at(view, id, accrete_view_state(view).kept_us, &community,
                                               &asking->error));
}

void fuzz_one(unsigned variant, struct accrete_text input)
{
    static struct specimen specimens[2];
    struct specimen *specimen = &specimens[variant % 2];
    if (specimen->store == NULL) prepare(specimen, variant % 2 ? ACCRETE_PAPER : ACCRETE_GUARDED);
    struct asking asking = {.damaged = input.length > 0};
    struct disk *disk = &specimen->store->disk;
    REQUIRE_OK(disk_write(disk, 0, edit, &(struct editing){specimen, input, false}, &asking.error),
               asking.error);
    if (answered(&asking, accrete_view_open(specimen->viewer, &asking.view, &asking.error))) {
        const uint64_t dropped = accrete_view_state(asking.view).store.dropped;
        for (size_t node = 0; node < NODES; node += 3) ask_about_node(&asking, id_of(node));
        answered(&asking,
                 accrete_view_each_community(asking.view, ask_about_community, &asking, &asking.error));
        answered(&asking, accrete_view_each_change(asking.view, dropped + 9, 1000, take_change, &asking,
                                                   &asking.error));
    }
    accrete_view_close(asking.view);
    buffer_free(&asking.copy);
    REQUIRE_OK(disk_write(disk, 0, edit, &(struct editing){specimen, input, true}, &asking.error),
               asking.error);
}
