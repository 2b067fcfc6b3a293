#include "tenants.h"

#include <stdio.h>
#include <stdlib.h>

/* A name begins with its graph's number. Every third is as long as names can be, or nearly. */
static void put_name(struct buffer *name, size_t number)
{
    char digits[32];
    buffer_append(name, digits, (size_t)snprintf(digits, sizeof digits, "%zu/é", number));
    while (number % 3 == 1 && name->length < ACCRETE_ID_MAX - 8 * (number / 3)) buffer_append(name, "x", 1);
}

static struct accrete_text name_of(const struct tenant *tenant)
{
    return buffer_text(&tenant->name);
}

static struct tenant *tenant_named(const struct tenants *tenants, struct accrete_text name)
{
    const size_t number = strtoul(name.bytes, NULL, 10);
    assert_true(number < tenants->count && text_equal(name, name_of(&tenants->of[number])));
    return &tenants->of[number];
}

void tenants_begin(struct tenants *tenants, struct recipe recipe, struct site *site)
{
    const struct plan plan = {.settings = tenants->settings, .nodes = recipe.nodes, .no_model = true};
    tenants->of = allocate(tenants->count, sizeof *tenants->of);
    for (size_t i = 0; i < tenants->count; i++) {
        struct tenant *tenant = &tenants->of[i];
        tenant->stream = stream_make(recipe, tenants->random);
        tenant->own = rig_create(plan);
        tenant->twin = rig_create(plan);
        tenant->chronicle.node_limit = recipe.nodes;
        put_name(&tenant->name, i);
    }
    tenants_reload(tenants, site, 1);
}

void tenants_end(struct tenants *tenants)
{
    for (struct tenant *tenant = tenants->of; tenant < tenants->of + tenants->count; tenant++) {
        buffer_free(&tenant->name);
        free(tenant->stream.steps);
        rig_destroy(tenant->own);
        rig_destroy(tenant->twin);
        chronicle_free(&tenant->chronicle);
    }
    free(tenants->of);
}

bool tenants_are_done(const struct tenants *tenants)
{
    return tenants->of[0].done == tenants->of[0].stream.length;
}

void tenants_reload(struct tenants *tenants, struct site *site, uint64_t odds)
{
    for (struct tenant *tenant = tenants->of; tenant < tenants->of + tenants->count; tenant++) {
        if (random_below(tenants->random, odds) != 0) continue;
        accrete_destroy(tenant->own->engine);
        tenant->own->engine = site_load(site, name_of(tenant), &tenants->settings);
    }
}

static void feed(struct rig *rig, const struct step *steps, size_t count, bool dropping)
{
    assert_ok(rig_apply(rig, steps, count), &rig->error);
    if (dropping) assert_ok(graph_drop(rig->engine, &rig->error), &rig->error);
}

static struct graph_commit advance(struct tenants *tenants, struct tenant *tenant, bool may_drop, bool stray)
{
    uint64_t *random = tenants->random;
    const size_t first = stray ? random_below(random, tenant->stream.length) : tenant->done;
    size_t count = random_below(random, random_below(random, 3) == 0 ? tenants->longest_commit : 20);
    if (count > tenant->stream.length - first) count = tenant->stream.length - first;
    const bool dropped = may_drop && random_below(random, stray ? 3 : tenants->drop_odds) == 0;
    struct rig *own = tenant->own;
    feed(own, tenant->stream.steps + first, count, dropped);
    assert_ok(accrete_take(own->engine, own->commit, &own->error), &own->error);
    if (!stray) {
        feed(tenant->twin, tenant->stream.steps + first, count, dropped);
        assert_ok(rig_take(tenant->twin), &tenant->twin->error);
        tenant->done += count;
        tenant->present = !dropped;
        tenants->drops += dropped;
    }
    return (struct graph_commit){name_of(tenant), own->commit, dropped};
}

static void write_some(struct tenants *tenants, struct site *site, struct accrete_text position, bool stray)
{
    struct graph_commit *graphs = allocate(tenants->count, sizeof *graphs);
    size_t count = 0;
    const size_t first = random_below(tenants->random, tenants->count);
    for (size_t i = 0; i < tenants->count; i++)
        if (!site->is_shard || random_below(tenants->random, 2) == 0)
            graphs[count++] =
                advance(tenants, &tenants->of[(first + i) % tenants->count], site->is_shard, stray);
    site_write(site, &tenants->settings, graphs, count, position);
    free(graphs);
}

static enum accrete_status hear(void *context, const struct accrete_change *change,
                                struct accrete_error *error)
{
    struct tenant *tenant = context;
    TRY(subscriber_receive(tenant->own->subscriber, change, error));
    return chronicle_receive(&tenant->chronicle, change, error);
}

static enum accrete_status route(void *context, struct accrete_text graph,
                                 const struct accrete_change *change, struct accrete_error *error)
{
    return hear(tenant_named(context, graph), change, error);
}

void tenants_commit(struct tenants *tenants, struct site *site, struct accrete_text position)
{
    write_some(tenants, site, position, false);
    site_ok(site, site->is_shard ? shard_each_new_change(site->store, route, tenants, &site->error)
                                 : accrete_store_each_change(site->store, tenants->of->own->subscriber->seq,
                                                             hear, tenants->of, &site->error));
    for (struct tenant *tenant = tenants->of; tenant < tenants->of + tenants->count; tenant++) {
        assert_same_output(tenant->own->subscriber, tenant->twin->subscriber);
        buffer_clear(&tenant->own->subscriber->transcript);
        buffer_clear(&tenant->twin->subscriber->transcript);
        assert_false(tenant->own->subscriber->open);
        if (tenant->present) continue;
        assert_int_equal(tenant->own->subscriber->communities, 0);
        tenant->chronicle.ended = tenant->chronicle.count;
    }
}

void tenants_stray(struct tenants *tenants, struct site *site)
{
    write_some(tenants, site, text_of("astray"), true);
}

struct listing {
    const struct tenants *tenants;
    size_t count;
};

static enum accrete_status check_listed(void *context, struct accrete_text name,
                                        const struct accrete_stats *stats, struct accrete_error *error)
{
    (void)error;
    struct listing *listing = context;
    const struct tenant *tenant = tenant_named(listing->tenants, name);
    const struct accrete_stats expected = rig_stats(tenant->twin);
    assert_true(tenant->present);
    assert_memory_equal(stats, &expected, sizeof expected);
    listing->count++;
    return ACCRETE_OK;
}

void tenants_assert_views(struct tenants *tenants, struct site *site)
{
    size_t present = 0;
    uint64_t events = 0;
    for (struct tenant *tenant = tenants->of; tenant < tenants->of + tenants->count; tenant++) {
        struct accrete_view *view = site_view(site, name_of(tenant));
        present += tenant->present;
        events += rig_stats(tenant->twin).events;
        assert_int_equal(view != NULL, tenant->present || !site->is_shard);
        if (view == NULL) continue;
        assert_view_of_communities(view, tenant->twin);
        assert_view_of_node(view, tenant->twin,
                            (int)random_below(tenants->random, (uint64_t)tenant->twin->plan.nodes));
        assert_view_of_past(view, tenant->twin, &tenant->chronicle, tenants->random);
        accrete_view_close(view);
    }
    if (!site->is_shard) return;
    struct listing listing = {tenants, 0};
    site_ok(site, viewer_each_graph(site->viewer, check_listed, &listing, &site->error));
    assert_int_equal(listing.count, present);
    assert_int_equal(shard_events(site->store), events);
}

void tenants_assert_sound(struct tenants *tenants, struct site *site)
{
    site_close(site);
    site_ok(site, accrete_store_open(site->directory, ACCRETE_READ, &site->store, &site->error));
    assert_int_equal(store_is_shard(site->store), site->is_shard);
    for (struct tenant *tenant = tenants->of; tenant < tenants->of + tenants->count; tenant++) {
        bool found = tenant->present;
        if (site->is_shard)
            site_ok(site, store_choose_graph(site->store, name_of(tenant), &found, &site->error));
        assert_int_equal(found, tenant->present);
        if (!found) continue;
        struct accrete *engine = NULL;
        site_ok(site, accrete_store_load(site->store, &tenants->settings, &engine, &site->error));
        site_ok(site, accrete_store_verify(site->store, engine, &site->error));
        site_ok(site, check_folded_output(engine, tenant->twin->subscriber, &site->error));
        accrete_destroy(engine);
    }
    site_reopen(site);
}
