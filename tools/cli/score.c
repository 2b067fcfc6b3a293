/* `accrete score`: how well communities fit a graph and agree with a truth, as JSON. */
#include "score/score.h"
#include "answer.h"
#include "commands.h"
#include "progress.h"
#include "replay.h"
#include "support/error.h"

#include <inttypes.h>
#include <math.h>

struct scoring {
    const struct options *options;
    struct accrete *engine;
    struct cover members, truth;
    struct fit fit;
    struct agreement agreement;
};

static void put_scores(yajl_gen json, const void *context)
{
    const struct scoring *scoring = context;
    yajl_gen_map_open(json);
    put_real(json, "modularity", scoring->fit.modularity);
    put_real(json, "eq", scoring->fit.eq);
    if (scoring->options->truth != NULL) {
        put_real(json, "nmi", scoring->agreement.nmi);
        put_real(json, "ami", scoring->agreement.ami);
        put_count(json, "compared", scoring->agreement.compared);
    }
    put_count(json, "nodes", scoring->fit.nodes);
    put_count(json, "edges", scoring->fit.edges);
    put_count(json, "communities", scoring->fit.communities);
    put_count(json, "overlapping", scoring->fit.overlapping);
    put_count(json, "unassigned", scoring->fit.unassigned);
    put_count(json, "unknown", scoring->fit.unknown);
    yajl_gen_map_close(json);
}

static enum accrete_status measure_fit(struct scoring *scoring, struct accrete_error *error)
{
    const struct options *options = scoring->options;
    const char *members = options->second_operand;
    const struct fit *fit = &scoring->fit;
    TRY(replay_graph(options, options->operand, &scoring->engine, error));
    TRY(score_fit(scoring->engine, options->settings.unweighted, &scoring->members, &scoring->fit, error));
    if (fit->nodes > 0 && fit->unassigned == fit->nodes)
        return error_set(
            error, ACCRETE_BAD_INPUT,
            "%s lists none of the nodes of %s (ids are compared as text, and the node comes first)", members,
            options->operand);
    if (fit->edges == 0) note("the graph has no edges, so modularity and EQ are not defined");
    if (fit->unassigned > 0)
        note("%s does not list %" PRIu64 " of the graph's nodes; each counts as a community of its own",
             members, fit->unassigned);
    if (fit->unknown > 0)
        note("%s lists %" PRIu64 " nodes with no edge; modularity and EQ leave them out", members,
             fit->unknown);
    if (fit->overlapping > 0) note("communities overlap, so EQ stands in for modularity");
    return ACCRETE_OK;
}

static enum accrete_status measure_agreement(struct scoring *scoring, struct accrete_error *error)
{
    const char *members = scoring->options->second_operand, *truth = scoring->options->truth;
    const struct agreement *agreement = &scoring->agreement;
    TRY(score_agreement(&scoring->members, &scoring->truth, &scoring->agreement, error));
    if (agreement->compared == 0)
        return error_set(error, ACCRETE_BAD_INPUT, "%s and %s have no node in common", members, truth);
    if (isnan(agreement->nmi))
        note("a node is in several communities, so NMI and AMI are not defined");
    else if (agreement->compared < scoring->members.nodes.count ||
             agreement->compared < scoring->truth.nodes.count)
        note("NMI and AMI compare the %" PRIu64 " nodes that both files list, out of %zu and %zu",
             agreement->compared, scoring->members.nodes.count, scoring->truth.nodes.count);
    return ACCRETE_OK;
}

static enum accrete_status measure(struct scoring *scoring, struct accrete_error *error)
{
    const struct options *options = scoring->options;
    TRY(options_check_stdin((const char *[]){options->operand, options->second_operand, options->truth}, 3,
                            error));
    /* The lists first, since a fault in them shows sooner. */
    TRY(cover_read(&scoring->members, options->second_operand, error));
    if (options->truth != NULL) {
        TRY(cover_read(&scoring->truth, options->truth, error));
        TRY(measure_agreement(scoring, error));
    }
    TRY(measure_fit(scoring, error));
    return answer_print(put_scores, scoring, error);
}

enum accrete_status command_score(const struct options *options, struct accrete_error *error)
{
    struct scoring scoring = {.options = options};
    const enum accrete_status status = measure(&scoring, error);
    accrete_destroy(scoring.engine);
    cover_free(&scoring.members);
    cover_free(&scoring.truth);
    return status;
}
