/* The answer about one node: where it is, what pulls it, and how it came there. */
#include "answers/answers.h"

#include "support/error.h"

enum { USUAL_LIMIT = 10 };

static const char *const cause_names[] = {
    [ACCRETE_CAUSE_JOINED] = "joined",       [ACCRETE_CAUSE_LEFT] = "left",
    [ACCRETE_CAUSE_ATTRACTED] = "attracted", [ACCRETE_CAUSE_SPLIT] = "split",
    [ACCRETE_CAUSE_MERGED] = "merged",       [ACCRETE_CAUSE_REGROUPED] = "regrouped",
};

static void put_node(yajl_gen json, const struct accrete_node *node)
{
    put_text(json, "node", node->id);
    put_count(json, "community", node->community);
    put_count(json, "degree", node->degree);
}

static void put_attractor(yajl_gen json, const struct accrete_attractor *attractor)
{
    const struct accrete_attraction *pull = &attractor->attraction;
    put_object(json, NULL);
    put_node(json, &attractor->node);
    put_seconds(json, "weight", attractor->weight, 0);
    put_count(json, "shared", pull->shared);
    put_real(json, "attraction", pull->structure + pull->growth);
    put_real(json, "structure", pull->structure);
    put_real(json, "growth", pull->growth);
    yajl_gen_map_close(json);
}

static void put_move(yajl_gen json, const struct accrete_move *move)
{
    put_object(json, NULL);
    put_count(json, "seq", move->seq);
    put_count(json, "event", move->event);
    put_seconds(json, "time", move->time_us, ACCRETE_NO_TIME);
    put_count(json, "from", move->from);
    put_count(json, "to", move->to);
    put_text(json, "cause", text_of(cause_names[move->cause]));
    put_count(json, "together", move->together);
    if (move->by.length > 0) {
        put_text(json, "by", move->by);
        put_real(json, "attraction", move->attraction);
    }
    yajl_gen_map_close(json);
}

static enum accrete_status put_surroundings(struct inquiry *inquiry, uint64_t degree, size_t limit,
                                            struct accrete_error *error)
{
    yajl_gen json = inquiry->json;
    struct accrete_surroundings around;
    TRY(accrete_view_surroundings(inquiry->view, text_of(inquiry->question.id), limit, &around, error));
    if (around.outside > 0 || around.examined == degree)
        put_truth(json, "boundary", around.outside > 0);
    else
        put_null(json, "boundary"); /* A neighbour that was not examined may be outside. */
    put_count(json, "outside", around.outside);
    put_count(json, "examined", around.examined);
    put_truth(json, "sampled", around.sampled);
    put_array(json, "attractors");
    for (size_t i = 0; i < around.attractor_count; i++) put_attractor(json, &around.attractors[i]);
    yajl_gen_array_close(json);
    return ACCRETE_OK;
}

static enum accrete_status put_past(struct inquiry *inquiry, struct accrete_error *error)
{
    const struct question *question = &inquiry->question;
    uint64_t community = 0;
    TRY(answer_put_at(inquiry, error));
    TRY(accrete_view_community_at(inquiry->view, text_of(question->id), question->at_us, &community, error));
    put_text(inquiry->json, "node", text_of(question->id));
    put_count(inquiry->json, "community", community);
    return ACCRETE_OK;
}

enum accrete_status answer_node(struct inquiry *inquiry, struct accrete_error *error)
{
    yajl_gen json = inquiry->json;
    const struct accrete_text id = text_of(inquiry->question.id);
    const size_t limit = question_limit(&inquiry->question, USUAL_LIMIT);
    const struct accrete_event naming = {.op = ACCRETE_ADD_NODE, .src = id, .time_us = ACCRETE_NO_TIME};
    if (accrete_event_check(&naming, error) != ACCRETE_OK) return ACCRETE_BAD_SETTING;

    struct accrete_view_node node;
    bool present = false;
    const struct accrete_move *moves = NULL;
    size_t move_count = 0;
    TRY(accrete_view_node(inquiry->view, id, &node, &present, error));
    TRY(accrete_view_moves(inquiry->view, id, limit, &moves, &move_count, error));
    inquiry->absent = !present && move_count == 0;
    if (inquiry->absent) return error_set(error, ACCRETE_BAD_INPUT, "there is no node %s", quote(id).text);
    if (inquiry->question.at_us != ACCRETE_NO_TIME) return put_past(inquiry, error);

    /* Of a node that has gone, the moves still tell where it was and when it left. */
    if (!present) node = (struct accrete_view_node){.node = {.id = id, .joined_us = ACCRETE_NO_TIME}};
    put_node(json, &node.node);
    put_truth(json, "present", present);
    put_count(json, "gained", node.node.gained);
    put_seconds(json, "joined", node.node.joined_us, ACCRETE_NO_TIME);
    put_real(json, "growth", node.growth);
    TRY(put_surroundings(inquiry, node.node.degree, limit, error));
    put_array(json, "moves");
    for (size_t i = 0; i < move_count; i++) put_move(json, &moves[i]);
    yajl_gen_array_close(json);
    return ACCRETE_OK;
}
