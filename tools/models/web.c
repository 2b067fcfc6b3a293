/* The web community evolution model: communities are chosen by size (WSP), and pages by degree + λ (PDP). */
#include "models/run.h"

#include <math.h>

/* Draws that may hit pages that are already chosen, before any free page will do. */
enum { PATIENCE = 64 };

/* A page weighs `base`, plus 1 for each of its tickets. So a draw by degree + λ is two uniform draws. */
struct community {
    index_list pages, tickets;
};

struct web {
    struct run *run;
    index_list community_of; /* By page. Item 0 is not a page. */
    index_list degree_of;    /* Counted only up to `unticketed`. */
    LIST(struct community) communities;
    uint32_t
        unticketed; /* A page's first ⌈−λ⌉ links earn no ticket, which keeps `base` from going below 0. */
    double base;

    /* Chosen for the page that is being linked. Looking their communities up again would miss the cache. */
    uint32_t targets[MODEL_LINKS_MAX], target_communities[MODEL_LINKS_MAX];
    size_t target_count;
};

static uint32_t add_page(struct web *web, uint32_t community)
{
    const uint32_t page = (uint32_t)web->community_of.count;
    list_push(&web->run->memory, web->community_of, community);
    if (web->unticketed > 0) list_extend(&web->run->memory, web->degree_of, (size_t)page + 1);
    list_push(&web->run->memory, web->communities.items[community].pages, page);
    return page;
}

static void add_link_end(struct web *web, uint32_t page, uint32_t community)
{
    if (web->unticketed > 0 && web->degree_of.items[page] < web->unticketed)
        web->degree_of.items[page]++;
    else
        list_push(&web->run->memory, web->communities.items[community].tickets, page);
}

static void add_link(struct web *web, uint32_t src, uint32_t dst, uint32_t dst_community)
{
    add_link_end(web, src, web->community_of.items[src]);
    add_link_end(web, dst, dst_community);
    run_put_event(web->run, ACCRETE_ADD_EDGE, src, dst);
}

/* Eq. 2: the community of a uniformly chosen page. */
static uint32_t draw_community(struct web *web)
{
    return web->community_of.items[draw_below(web->run, web->community_of.count - 1) + 1];
}

static uint32_t draw_other_community(struct web *web, uint32_t own)
{
    uint32_t other = own;
    while (other == own) other = draw_community(web);
    return other;
}

/* Eq. 3. If every weight is 0, the pages are equally likely. */
static uint32_t draw_page(struct web *web, const struct community *community)
{
    const double tickets = (double)community->tickets.count;
    const bool by_ticket =
        draw_chance(web->run, tickets, tickets + web->base * (double)community->pages.count);
    return draw_from(web->run, by_ticket ? &community->tickets : &community->pages);
}

static bool take_target(struct web *web, uint32_t page)
{
    if (is_among(page, web->targets, web->target_count)) return false;
    web->targets[web->target_count++] = page;
    return true;
}

/* Choose one more page of the community, unless all of them are chosen. */
static void choose_target(struct web *web, uint32_t index)
{
    const struct community *community = &web->communities.items[index];
    web->target_communities[web->target_count] = index;
    for (int tries = 0; tries < PATIENCE; tries++)
        if (take_target(web, draw_page(web, community))) return;
    const index_list *pages = &community->pages;
    const size_t first = draw_below(web->run, pages->count);
    for (size_t i = 0; i < pages->count; i++)
        if (take_target(web, pages->items[(first + i) % pages->count])) return;
}

static void link_to_targets(struct web *web, uint32_t page)
{
    for (size_t i = 0; i < web->target_count; i++)
        add_link(web, page, web->targets[i], web->target_communities[i]);
    web->target_count = 0;
}

static void add_community(struct web *web)
{
    struct run *run = web->run;
    const uint32_t community = (uint32_t)web->communities.count;
    for (int64_t i = 0; community > 0 && i < run->model.links; i++) choose_target(web, draw_community(web));

    list_push(&run->memory, web->communities, (struct community){0});
    for (int64_t founder = 0; founder < run->model.size; founder++) {
        const uint32_t page = add_page(web, community);
        for (uint32_t back = 1; back <= web_founder_links(&run->model, founder); back++)
            add_link(web, page, page - back, community);
    }
    link_to_targets(web, draw_from(run, &web->communities.items[community].pages));
}

static void join_community(struct web *web)
{
    const struct model *model = &web->run->model;
    const uint32_t own = draw_community(web);
    for (int64_t i = 0; i < model->links; i++)
        choose_target(web,
                      draw_chance(web->run, model->pro_inside, 1) ? own : draw_other_community(web, own));
    link_to_targets(web, add_page(web, own));
}

static void start(void *state, struct run *run)
{
    struct web *web = state;
    web->run = run;
    web->unticketed = run->model.lambda < 0 ? (uint32_t)ceil(-run->model.lambda) : 0;
    web->base = run->model.lambda + web->unticketed;
    list_extend(&run->memory, web->community_of, (size_t)1);
    for (int i = 0; i < WEB_FIRST_COMMUNITIES; i++) add_community(web);
}

static void step(void *state)
{
    struct web *web = state;
    if (draw_chance(web->run, web->run->model.pro, 1))
        add_community(web);
    else
        join_community(web);
}

static void tell_truth(void *state)
{
    const struct web *web = state;
    for (uint32_t page = 1; page < web->community_of.count; page++)
        run_put_member(web->run, page, web->community_of.items[page] + 1);
}

static void release(void *state)
{
    struct web *web = state;
    for (size_t i = 0; i < web->communities.count; i++) {
        list_free(web->communities.items[i].pages);
        list_free(web->communities.items[i].tickets);
    }
    list_free(web->communities);
    list_free(web->community_of);
    list_free(web->degree_of);
}

const struct generator web_generator = {sizeof(struct web), start, step, tell_truth, release};
