/* `accrete predict`: what the theory expects of a model, beside what a trace shows. */
#include "models/predict.h"
#include "answer.h"
#include "commands.h"
#include "destination.h"
#include "output.h"
#include "progress.h"
#include "replay.h"
#include "score/cover.h"
#include "support/error.h"

struct prediction {
    struct destination plot;
    struct buffer degrees; /* Of uint32_t. */
    struct cover truth;
    struct report report;
    struct buffer text;
};

static bool collect_degree(void *context, const struct accrete_node *node)
{
    const uint32_t degree = (uint32_t)node->degree;
    buffer_append(context, &degree, sizeof degree);
    return true;
}

static enum accrete_status measure_degrees(const struct options *options, struct buffer *degrees,
                                           struct accrete_error *error)
{
    struct accrete *engine = NULL;
    TRY(replay_graph(options, options->second_operand, &engine, error));
    accrete_each_node(engine, collect_degree, degrees);
    accrete_destroy(engine);
    if (degrees->failed) return error_no_memory(error);
    if (degrees->length == 0)
        return error_set(error, ACCRETE_BAD_INPUT, "%s leaves no nodes to measure", options->second_operand);
    return ACCRETE_OK;
}

static void put_report(yajl_gen json, const void *context)
{
    const struct report *report = context;
    yajl_gen_map_open(json);
    put_word(json, "title");
    put_word(json, report->title);
    for (size_t f = 0; f < report->figure_count; f++)
        put_real(json, report->figures[f].key, report->figures[f].value);
    for (const struct chart *chart = report->charts; chart < report->charts + report->chart_count; chart++) {
        put_word(json, chart->key);
        yajl_gen_array_open(json);
        for (size_t x = chart->first; x < chart->count; x = report_next_row(x)) {
            yajl_gen_map_open(json);
            put_count(json, chart->x_key, x);
            for (size_t s = 0; s < chart->series_count; s++)
                put_real(json, chart->series[s].key, chart->series[s].values[x]);
            yajl_gen_map_close(json);
        }
        yajl_gen_array_close(json);
    }
    yajl_gen_map_close(json);
}

/* With `--plot -`, the picture takes the place of the tables. */
static enum accrete_status show(struct prediction *prediction, const struct options *options,
                                struct accrete_error *error)
{
    if (options->plot != NULL) {
        report_write_plot(&prediction->report, &prediction->text);
        TRY(destination_write(&prediction->plot, &prediction->text, error));
        if (destination_is_stdout(&prediction->plot)) return ACCRETE_OK;
    }
    if (options->json) return answer_print(put_report, &prediction->report, error);
    report_write_tables(&prediction->report, &prediction->text);
    return output_flush(&prediction->text, error);
}

static enum accrete_status work_out(enum model_kind kind, struct prediction *prediction,
                                    const struct options *options, struct accrete_error *error)
{
    const char *trace = options->second_operand;
    TRY(model_check(kind, &options->model, error));
    TRY(options_check_stdin((const char *[]){trace, options->truth}, 2, error));
    TRY(destination_open(&prediction->plot, error));
    if (destination_overwrites(&prediction->plot, trace) ||
        destination_overwrites(&prediction->plot, options->truth))
        return error_set(error, ACCRETE_BAD_SETTING, "the output and an input are the same file");
    if (options->truth != NULL) {
        TRY(cover_read(&prediction->truth, options->truth, error));
        if (prediction->truth.sizes.count == 0)
            return error_set(error, ACCRETE_BAD_INPUT, "%s lists no communities to measure", options->truth);
    }
    if (trace != NULL) TRY(measure_degrees(options, &prediction->degrees, error));
    if (kind == MODEL_WEB && trace != NULL && options->truth == NULL)
        note("a trace does not name its communities; pass --truth to measure their sizes too");

    const struct sample degrees = {(const void *)prediction->degrees.bytes,
                                   prediction->degrees.length / sizeof(uint32_t)};
    const struct sample sizes = {prediction->truth.sizes.items, prediction->truth.sizes.count};
    if (kind == MODEL_WEB ? !predict_web(&options->model, degrees, sizes, &prediction->report)
                          : !predict_evolving(&options->model, degrees, &prediction->report))
        return error_no_memory(error);
    return show(prediction, options, error);
}

static enum accrete_status predict(enum model_kind kind, const struct options *options,
                                   struct accrete_error *error)
{
    struct prediction prediction = {.plot.path = options->plot};
    const enum accrete_status status = work_out(kind, &prediction, options, error);
    buffer_free(&prediction.degrees);
    cover_free(&prediction.truth);
    report_free(&prediction.report);
    buffer_free(&prediction.text);
    return destination_close(&prediction.plot, status, error);
}

enum accrete_status command_predict_evolving(const struct options *options, struct accrete_error *error)
{
    return predict(MODEL_EVOLVING, options, error);
}

enum accrete_status command_predict_web(const struct options *options, struct accrete_error *error)
{
    return predict(MODEL_WEB, options, error);
}
