/* What makes an event or a setting valid, whatever the graph holds. */
#include "engine.h"
#include "store/graphs.h"
#include "support/error.h"

#include <utf8proc.h>

static const int64_t HOUR_US = 3600 * ACCRETE_MILLION;
static const double RESOLUTION_MAX = 1e12;
static const double CPM_RESOLUTION = 0.2;

static enum accrete_status check_id(const char *field, struct accrete_text id, struct accrete_error *error)
{
    if (id.length == 0) return error_set(error, ACCRETE_BAD_INPUT, "%s is missing or empty", field);
    if (id.length > ACCRETE_ID_MAX)
        return error_set(error, ACCRETE_BAD_INPUT, "%s %s has %zu bytes, and an id may have at most %d",
                         field, quote(id).text, id.length, ACCRETE_ID_MAX);
    for (size_t at = 0; at < id.length;) {
        utf8proc_int32_t code = 0;
        const utf8proc_ssize_t width = utf8proc_iterate((const utf8proc_uint8_t *)id.bytes + at,
                                                        (utf8proc_ssize_t)(id.length - at), &code);
        if (width <= 0)
            return error_set(error, ACCRETE_BAD_INPUT, "%s %s is not valid UTF-8 at byte %zu", field,
                             quote(id).text, at + 1);
        if (code == 0)
            return error_set(error, ACCRETE_BAD_INPUT, "%s %s holds a NUL byte", field, quote(id).text);
        at += (size_t)width;
    }
    return ACCRETE_OK;
}

enum accrete_status graph_name_check(const char *field, struct accrete_text name, struct accrete_error *error)
{
    return check_id(field, name, error);
}

enum accrete_status event_check(const struct accrete_event *event, bool src_known, bool dst_known,
                                struct accrete_error *error)
{
    if (event->op > ACCRETE_DROP_GRAPH)
        return error_set(error, ACCRETE_BAD_INPUT, "unknown op %u", event->op);
    if (op_has_src(event->op) && !src_known)
        TRY(check_id(op_has_dst(event->op) ? "src" : "node", event->src, error));
    if (op_has_dst(event->op) && !dst_known) TRY(check_id("dst", event->dst, error));
    if (event->time_us == ACCRETE_NO_TIME) {
        if (event->op == ACCRETE_TICK) return error_set(error, ACCRETE_BAD_INPUT, "a tick needs a time");
    } else if (event->time_us >= ACCRETE_TIME_LIMIT_US || event->time_us <= -ACCRETE_TIME_LIMIT_US) {
        return error_set(
            error, ACCRETE_BAD_INPUT,
            "time %.0f is 10^11 seconds or more from 1970; if it is not in seconds, pass --time-unit",
            (double)event->time_us / ACCRETE_MILLION);
    }
    if (event->op == ACCRETE_ADD_EDGE && (event->weight < 1 || event->weight > ACCRETE_WEIGHT_MAX))
        return error_set(error, ACCRETE_BAD_INPUT, "weight %g is not between 0.000001 and 10^12",
                         (double)event->weight / ACCRETE_MILLION);
    return ACCRETE_OK;
}

enum accrete_status accrete_event_check(const struct accrete_event *event, struct accrete_error *error)
{
    return event_check(event, false, false, error);
}

struct accrete_settings accrete_default_settings(void)
{
    return (struct accrete_settings){.alpha = 0.9, .time_scale_us = HOUR_US};
}

double accrete_resolution(const struct accrete_settings *settings)
{
    if (settings->resolution != 0) return settings->resolution;
    return settings->objective == ACCRETE_CPM ? CPM_RESOLUTION : 1;
}

enum accrete_status settings_check(const struct accrete_settings *settings, struct accrete_error *error)
{
    const char *fault = NULL;
    if (settings->method > ACCRETE_PAPER) fault = "--method is unknown";
    if (settings->repeats > ACCRETE_SUM) fault = "--repeats must be keep or sum";
    if (!(settings->alpha >= 0 && settings->alpha <= 1)) fault = "--alpha must be between 0 and 1";
    if (!(settings->resolution >= 0 && settings->resolution <= RESOLUTION_MAX))
        fault = "--resolution must be above 0 and at most 10^12";
    if (settings->objective > ACCRETE_CPM) fault = "--objective must be modularity or cpm";
    if (settings->max_degree < 0) fault = "--max-degree must be positive";
    if (settings->method == ACCRETE_PAPER &&
        (settings->objective != ACCRETE_MODULARITY || settings->max_degree != 0))
        fault = "--method paper follows attraction alone, and so takes neither --objective nor --max-degree";
    if (settings->time_scale_us <= 0 || settings->time_scale_us >= ACCRETE_TIME_LIMIT_US)
        fault = "--time-scale must be positive and under 10^11 seconds";
    if (settings->window_us < 0 || settings->window_us >= ACCRETE_TIME_LIMIT_US)
        fault = "--window must be positive and under 10^11 seconds";
    return fault != NULL ? error_set(error, ACCRETE_BAD_SETTING, "%s", fault) : ACCRETE_OK;
}

static enum accrete_status compare_number(const char *option, const char *unit, double stored, double given,
                                          struct accrete_error *error)
{
    if (stored == given) return ACCRETE_OK;
    return error_set(error, ACCRETE_BAD_SETTING, "was made with %s %.15g%s, not %.15g%s", option, stored,
                     unit, given, unit);
}

static enum accrete_status compare_switch(const char *option, bool stored, bool given,
                                          struct accrete_error *error)
{
    if (stored == given) return ACCRETE_OK;
    return error_set(error, ACCRETE_BAD_SETTING, "was made %s %s", stored ? "with" : "without", option);
}

enum accrete_status settings_compare(const struct accrete_settings *stored,
                                     const struct accrete_settings *given, struct accrete_error *error)
{
    const double second = ACCRETE_MILLION;
    TRY(compare_switch("--method paper", stored->method == ACCRETE_PAPER, given->method == ACCRETE_PAPER,
                       error));
    TRY(compare_number("--alpha", "", stored->alpha, given->alpha, error));
    TRY(compare_switch("--objective cpm", stored->objective == ACCRETE_CPM, given->objective == ACCRETE_CPM,
                       error));
    TRY(compare_number("--resolution", "", accrete_resolution(stored), accrete_resolution(given), error));
    TRY(compare_switch("--max-degree", stored->max_degree > 0, given->max_degree > 0, error));
    TRY(compare_number("--max-degree", "", (double)stored->max_degree, (double)given->max_degree, error));
    TRY(compare_number("--time-scale", "s", (double)stored->time_scale_us / second,
                       (double)given->time_scale_us / second, error));
    TRY(compare_switch("--window", stored->window_us > 0, given->window_us > 0, error));
    TRY(compare_number("--window", "s", (double)stored->window_us / second, (double)given->window_us / second,
                       error));
    TRY(compare_switch("--repeats sum", stored->repeats == ACCRETE_SUM, given->repeats == ACCRETE_SUM,
                       error));
    TRY(compare_switch("--directed", stored->directed, given->directed, error));
    return compare_switch("--unweighted", stored->unweighted, given->unweighted, error);
}
