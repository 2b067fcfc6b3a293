/* The answer about one community, living or ended. */
#include "answers/summary.h"

#include "codec/record.h"
#include "support/error.h"

#include <inttypes.h>

enum { USUAL_MEMBERS = 100, NEIGHBOURS = 20, LINEAGE = 50 };

void put_summary(yajl_gen json, const struct accrete_community *community,
                 const struct accrete_outline *outline)
{
    put_count(json, "community", community->id);
    put_count(json, "size", community->size);
    put_count(json, "edges", community->inside_edges);
    put_count(json, "outside_edges", community->edge_ends - 2 * community->inside_edges);
    put_real(json, "weight", community->inside_weight / (double)ACCRETE_MILLION);
    put_real(json, "density", community->density);
    put_real(json, "growth", community->growth);
    put_seconds(json, "born", community->born_us, ACCRETE_NO_TIME);
    put_text(json, "centre", outline->centre.id);
    put_truth(json, "sampled", outline->sampled);
}

/* ---- Lineage ---- */

struct lineage {
    uint64_t id;
    struct record_encoder *encoder;
    struct buffer change;
    struct buffer changes; /* Newest first, each as text of its own. */
    bool ended;            /* By the newest. */
};

static enum accrete_status gather_change(void *context, const struct accrete_change *change,
                                         struct accrete_error *error)
{
    struct lineage *lineage = context;
    lineage->ended |=
        (change->type == ACCRETE_MERGED || change->type == ACCRETE_DIED) && change->community == lineage->id;
    lineage->change.length = 0;
    record_encode_change(lineage->encoder, change, &lineage->change);
    buffer_put_text(&lineage->changes, buffer_text(&lineage->change));
    return lineage->change.failed || lineage->changes.failed ? error_no_memory(error) : ACCRETE_OK;
}

static void put_lineage(yajl_gen json, const struct lineage *lineage)
{
    struct cursor changes = cursor_over(buffer_text(&lineage->changes));
    struct cursor newest = changes;
    put_encoded(json, "ended", lineage->ended ? cursor_text(&newest) : text_of("null"));
    put_array(json, "lineage");
    while (cursor_has_more(&changes)) put_encoded(json, NULL, cursor_text(&changes));
    yajl_gen_array_close(json);
}

/* ---- Members and neighbours ---- */

static enum accrete_status put_member(void *context, const struct accrete_node *node,
                                      struct accrete_error *error)
{
    (void)error;
    yajl_gen json = context;
    put_object(json, NULL);
    put_text(json, "node", node->id);
    put_count(json, "degree", node->degree);
    yajl_gen_map_close(json);
    return ACCRETE_OK;
}

static void put_next_offset(const struct inquiry *inquiry, uint64_t size)
{
    const uint64_t next =
        (uint64_t)inquiry->question.offset + question_limit(&inquiry->question, USUAL_MEMBERS);
    if (next < size)
        put_count(inquiry->json, "next_offset", next);
    else
        put_null(inquiry->json, "next_offset");
}

static enum accrete_status put_neighbours(struct inquiry *inquiry, const struct accrete_outline *outline,
                                          struct accrete_error *error)
{
    yajl_gen json = inquiry->json;
    put_array(json, "neighbours");
    for (size_t i = 0; i < outline->link_count && i < NEIGHBOURS; i++) {
        const struct accrete_link *link = &outline->links[i];
        struct accrete_community other;
        bool found = false;
        TRY(accrete_view_community(inquiry->view, link->community, &other, &found, error));
        put_object(json, NULL);
        put_count(json, "community", link->community);
        put_count(json, "size", found ? other.size : 0);
        put_count(json, "edges", link->edges);
        put_real(json, "weight", link->weight / (double)ACCRETE_MILLION);
        yajl_gen_map_close(json);
    }
    yajl_gen_array_close(json);
    return ACCRETE_OK;
}

static enum accrete_status put_past(struct inquiry *inquiry, uint64_t id, struct accrete_error *error)
{
    yajl_gen json = inquiry->json;
    const struct question *question = &inquiry->question;
    const struct accrete_text *members = NULL;
    size_t count = 0;
    uint64_t size = 0;
    TRY(answer_put_at(inquiry, error));
    TRY(accrete_view_members_at(inquiry->view, id, question->at_us, (uint64_t)question->offset,
                                question_limit(question, USUAL_MEMBERS), &members, &count, &size, error));
    put_count(json, "community", id);
    put_count(json, "size", size);
    put_array(json, "members");
    for (size_t i = 0; i < count; i++) {
        put_object(json, NULL);
        put_text(json, "node", members[i]);
        yajl_gen_map_close(json);
    }
    yajl_gen_array_close(json);
    put_next_offset(inquiry, size);
    return ACCRETE_OK;
}

static enum accrete_status put_community(struct inquiry *inquiry, struct lineage *lineage,
                                         struct accrete_error *error)
{
    yajl_gen json = inquiry->json;
    const struct question *question = &inquiry->question;
    const uint64_t id = lineage->id;
    struct accrete_community community;
    bool living = false;
    TRY(accrete_view_community(inquiry->view, id, &community, &living, error));
    TRY(accrete_view_each_lineage(inquiry->view, id, LINEAGE, gather_change, lineage, error));
    inquiry->absent = !living && lineage->changes.length == 0;
    if (inquiry->absent)
        return error_set(error, ACCRETE_BAD_INPUT, "there is no community %" PRIu64 "%s", id,
                         inquiry->state.store.dropped > 0 ? ", now or in the kept history" : "");
    if (question->at_us != ACCRETE_NO_TIME) return put_past(inquiry, id, error);

    if (!living) community = (struct accrete_community){.id = id, .born_us = ACCRETE_NO_TIME};
    struct accrete_outline outline;
    TRY(accrete_view_outline(inquiry->view, id, effort_allowed(question), &outline, error));
    put_summary(json, &community, &outline);
    put_count(json, "parent", community.parent);
    put_array(json, "members");
    TRY(accrete_view_each_member(inquiry->view, id, (uint64_t)question->offset,
                                 question_limit(question, USUAL_MEMBERS), put_member, json, error));
    yajl_gen_array_close(json);
    put_next_offset(inquiry, community.size);
    TRY(put_neighbours(inquiry, &outline, error));
    put_lineage(json, lineage);
    return ACCRETE_OK;
}

enum accrete_status answer_community(struct inquiry *inquiry, struct accrete_error *error)
{
    const char *text = inquiry->question.id;
    int64_t id = 0;
    if (read_count(text, 1, QUESTION_COUNT_MAX, &id, error) != ACCRETE_OK)
        return error_set(error, ACCRETE_BAD_SETTING, "a community's id is %s, not %s", error->message,
                         quote(text_of(text)).text);
    struct lineage lineage = {.id = (uint64_t)id, .encoder = record_encoder_create(RECORD_JSON)};
    if (lineage.encoder == NULL) return error_no_memory(error);
    const enum accrete_status status = put_community(inquiry, &lineage, error);
    record_encoder_destroy(lineage.encoder);
    buffer_free(&lineage.change);
    buffer_free(&lineage.changes);
    return status;
}
