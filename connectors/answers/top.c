/* The answers that rank the communities: the top list, and the map of the largest. */
#include "answers/summary.h"

#include "support/error.h"

#include <stdlib.h>

enum { USUAL_LIMIT = 10, MAP_COMMUNITIES = 200, MAP_LINKS = 1000 };

struct ranked {
    double score;
    struct accrete_community community;
    struct accrete_outline outline;
};

/* It has room for twice its limit, so that it is sorted and cut only now and then. */
struct ranking {
    const struct question *question;
    struct ranked *items;
    size_t count, limit;
    bool linked; /* The outlines' links are wanted, and not only their centres. */
    bool cut;    /* The first `limit` items are in order, so nothing behind the last of them can get in. */
    uint64_t matched;
};

/* Best first. Among equals the larger, and then the older. */
static int compare_ranked(const void *first, const void *second)
{
    const struct ranked *a = first;
    const struct ranked *b = second;
    if (a->score != b->score) return a->score > b->score ? -1 : 1;
    if (a->community.size != b->community.size) return a->community.size > b->community.size ? -1 : 1;
    return (a->community.id > b->community.id) - (a->community.id < b->community.id);
}

static void sort_and_cut(struct ranking *ranking)
{
    qsort(ranking->items, ranking->count, sizeof *ranking->items, compare_ranked);
    ranking->cut = ranking->count >= ranking->limit;
    if (ranking->cut) ranking->count = ranking->limit;
}

/* A community that began before any event had a time counts as born before every time. */
static bool matches(const struct question *question, const struct accrete_community *community)
{
    return community->size >= (uint64_t)question->min_size &&
           (question->max_size == 0 || community->size <= (uint64_t)question->max_size) &&
           community->born_us >= question->born_after_us &&
           (question->born_before_us == ACCRETE_NO_TIME || community->born_us < question->born_before_us);
}

static enum accrete_status consider(void *context, const struct accrete_community *community,
                                    struct accrete_error *error)
{
    (void)error;
    struct ranking *ranking = context;
    if (!matches(ranking->question, community)) return ACCRETE_OK;
    ranking->matched++;
    const double scores[] = {[TOP_BY_SIZE] = (double)community->size,
                             [TOP_BY_DENSITY] = community->density,
                             [TOP_BY_GROWTH] = community->growth};
    struct ranked *next = &ranking->items[ranking->count];
    next->score = scores[ranking->question->by];
    next->community = *community;
    if (ranking->cut && compare_ranked(next, &ranking->items[ranking->limit - 1]) > 0) return ACCRETE_OK;
    if (++ranking->count == 2 * ranking->limit) sort_and_cut(ranking);
    return ACCRETE_OK;
}

/* From the end, where the small ones usually are, so that the large ones get the effort that those leave. */
static enum accrete_status outline_all(struct inquiry *inquiry, struct ranking *ranking,
                                       struct accrete_error *error)
{
    uint64_t left = effort_allowed(&inquiry->question);
    for (size_t count = ranking->count; count > 0; count--) {
        struct ranked *item = &ranking->items[count - 1];
        const uint64_t share = left / count;
        const uint64_t whole = item->community.size + (ranking->linked ? item->community.edge_ends : 0);
        TRY((ranking->linked ? accrete_view_outline : accrete_view_centre)(inquiry->view, item->community.id,
                                                                           share, &item->outline, error));
        left -= whole < share ? whole : share;
    }
    return ACCRETE_OK;
}

/* Give the ranking its limit and `linked`, and free its items whatever this returns. */
static enum accrete_status put_ranking(struct inquiry *inquiry, struct ranking *ranking,
                                       struct accrete_error *error)
{
    yajl_gen json = inquiry->json;
    ranking->question = &inquiry->question;
    ranking->items = calloc(2 * ranking->limit, sizeof *ranking->items);
    if (ranking->items == NULL) return error_no_memory(error);
    TRY(accrete_view_each_community(inquiry->view, consider, ranking, error));
    sort_and_cut(ranking);
    TRY(outline_all(inquiry, ranking, error));
    put_count(json, "total", inquiry->state.stats.communities);
    put_count(json, "matched", ranking->matched);
    put_array(json, "communities");
    for (size_t i = 0; i < ranking->count; i++) {
        put_object(json, NULL);
        put_summary(json, &ranking->items[i].community, &ranking->items[i].outline);
        yajl_gen_map_close(json);
    }
    yajl_gen_array_close(json);
    return ACCRETE_OK;
}

enum accrete_status answer_top(struct inquiry *inquiry, struct accrete_error *error)
{
    const struct question *question = &inquiry->question;
    const bool by_birth =
        question->born_after_us != ACCRETE_NO_TIME || question->born_before_us != ACCRETE_NO_TIME;
    if (by_birth && inquiry->state.stats.clock_us == ACCRETE_NO_TIME)
        return error_set(error, ACCRETE_BAD_SETTING,
                         "no event in this store had a time, so it cannot filter by time of birth");
    put_text(inquiry->json, "by", text_of(top_order_names[question->by]));
    struct ranking ranking = {.limit = question_limit(question, USUAL_LIMIT)};
    const enum accrete_status status = put_ranking(inquiry, &ranking, error);
    free(ranking.items);
    return status;
}

/* ---- The map ---- */

struct pair {
    uint64_t a, b, edges;
    bool exact;
};

static int compare_pairs(const void *first, const void *second)
{
    const struct pair *x = first;
    const struct pair *y = second;
    if (x->edges != y->edges) return x->edges > y->edges ? -1 : 1;
    if (x->a != y->a) return x->a < y->a ? -1 : 1;
    return (x->b > y->b) - (x->b < y->b);
}

static size_t place_of(const struct ranking *ranking, uint64_t id)
{
    size_t place = 0;
    while (place < ranking->count && ranking->items[place].community.id != id) place++;
    return place;
}

/* Each pair is seen from both sides. A side that was read whole is right.
 * Of two samples, that of the smaller side is the better, and it comes later. */
static void gather_pairs(const struct ranking *ranking, struct pair *pairs)
{
    for (size_t i = 0; i < ranking->count; i++) {
        const struct ranked *item = &ranking->items[i];
        for (size_t k = 0; k < item->outline.link_count; k++) {
            const struct accrete_link *link = &item->outline.links[k];
            const size_t j = place_of(ranking, link->community);
            if (j == ranking->count) continue;
            struct pair *pair = &pairs[i < j ? j * (j - 1) / 2 + i : i * (i - 1) / 2 + j];
            if (pair->exact) continue;
            const uint64_t own = item->community.id;
            const uint64_t other = link->community;
            *pair = (struct pair){own < other ? own : other, own < other ? other : own, link->edges,
                                  !item->outline.sampled};
        }
    }
}

static enum accrete_status put_links(yajl_gen json, const struct ranking *ranking,
                                     struct accrete_error *error)
{
    enum { PAIRS = MAP_COMMUNITIES * (MAP_COMMUNITIES - 1) / 2 };
    struct pair *pairs = calloc(PAIRS, sizeof *pairs);
    if (pairs == NULL) return error_no_memory(error);
    gather_pairs(ranking, pairs);
    size_t count = 0;
    for (size_t i = 0; i < PAIRS; i++)
        if (pairs[i].edges > 0) pairs[count++] = pairs[i];
    qsort(pairs, count, sizeof *pairs, compare_pairs);
    put_array(json, "links");
    for (size_t i = 0; i < count && i < MAP_LINKS; i++) {
        put_object(json, NULL);
        put_count(json, "a", pairs[i].a);
        put_count(json, "b", pairs[i].b);
        put_count(json, "edges", pairs[i].edges);
        yajl_gen_map_close(json);
    }
    yajl_gen_array_close(json);
    free(pairs);
    return ACCRETE_OK;
}

enum accrete_status answer_map(struct inquiry *inquiry, struct accrete_error *error)
{
    struct ranking ranking = {.limit = MAP_COMMUNITIES, .linked = true};
    enum accrete_status status = put_ranking(inquiry, &ranking, error);
    if (status == ACCRETE_OK) status = put_links(inquiry->json, &ranking, error);
    free(ranking.items);
    return status;
}
