/* Reading a request's parameters into a question and a filter. */
#include "http/exchange.h"

#include "support/error.h"

struct reading {
    struct exchange *exchange;
    const char *names;
    enum accrete_status status;
    struct accrete_error *error;
};

static bool is_listed(const char *names, struct accrete_text name)
{
    for (; *names != '\0'; names += strspn(names, " ")) {
        const struct accrete_text word = {names, strcspn(names, " ")};
        if (text_equal(word, name)) return true;
        names += word.length;
    }
    return false;
}

static enum accrete_status read_value(struct exchange *exchange, const char *name, const char *value,
                                      struct accrete_error *error)
{
    struct question *question = &exchange->inquiry.question;
    struct change_filter *filter = &exchange->filter;
    const struct {
        const char *name;
        const char **text;
        int64_t *time_us, *count;
        double least, most;
        bool may_be_empty;
    } fields[] = {
        {"id", .text = &question->id},
        {"node", .text = &filter->node},
        {"graph", .text = &exchange->inquiry.source.name, .may_be_empty = true},
        {"match", .text = &question->match, .may_be_empty = true},
        {"at", .time_us = &question->at_us},
        {"born_after", .time_us = &question->born_after_us},
        {"born_before", .time_us = &question->born_before_us},
        {"limit", .count = &question->limit, .least = 1, .most = QUESTION_LIMIT_MAX},
        {"offset", .count = &question->offset, .most = QUESTION_COUNT_MAX},
        {"min_size", .count = &question->min_size, .most = QUESTION_COUNT_MAX},
        {"max_size", .count = &question->max_size, .least = 1, .most = QUESTION_COUNT_MAX},
        {"community", .count = &filter->community, .least = 1, .most = QUESTION_COUNT_MAX},
        {"after_seq", .count = &filter->after_seq, .most = QUESTION_COUNT_MAX},
    };
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        if (strcmp(name, fields[i].name) != 0) continue;
        if (fields[i].time_us != NULL) return read_time(value, fields[i].time_us, error);
        if (fields[i].count != NULL)
            return read_count(value, fields[i].least, fields[i].most, fields[i].count, error);
        *fields[i].text = value;
        return *value != '\0' || fields[i].may_be_empty ? ACCRETE_OK
                                                        : error_set(error, ACCRETE_BAD_SETTING, "an id");
    }
    if (strcmp(name, "type") == 0) return read_choices(value, change_type_names, &filter->types, error);
    unsigned order = 0;
    TRY(read_choice(text_of(value), top_order_names, &order, error));
    question->by = (enum top_order)order;
    return ACCRETE_OK;
}

static enum accrete_status read_one(const struct reading *reading, struct accrete_text name,
                                    struct accrete_text value, struct accrete_error *error)
{
    if (name.length == 0 && value.length == 0) return ACCRETE_OK;
    if (!is_listed(reading->names, name))
        return error_set(error, ACCRETE_BAD_SETTING, "unknown parameter %s; this route takes %s",
                         quote(name).text, *reading->names != '\0' ? reading->names : "none");
    if (strlen(value.bytes) != value.length)
        return error_set(error, ACCRETE_BAD_SETTING, "%s has a NUL byte", name.bytes);
    buffer_put_text(&reading->exchange->wording, name);
    buffer_put_text(&reading->exchange->wording, value);
    if (read_value(reading->exchange, name.bytes, value.bytes, error) == ACCRETE_OK) return ACCRETE_OK;
    return error_set(error, ACCRETE_BAD_SETTING, "%s expects %s, not %s", name.bytes, error->message,
                     quote(value).text);
}

static enum MHD_Result visit(void *context, enum MHD_ValueKind kind, const char *name, size_t name_length,
                             const char *value, size_t value_length)
{
    (void)kind;
    struct reading *reading = context;
    reading->status =
        read_one(reading, (struct accrete_text){name, name_length},
                 (struct accrete_text){value != NULL ? value : "", value_length}, reading->error);
    return reading->status == ACCRETE_OK ? MHD_YES : MHD_NO;
}

enum accrete_status read_parameters(struct exchange *exchange, const char *names, struct accrete_error *error)
{
    struct question *question = &exchange->inquiry.question;
    *question = question_defaults();
    exchange->filter.after_seq = -1;
    struct reading reading = {exchange, names, ACCRETE_OK, error};
    (void)MHD_get_connection_values_n(exchange->connection, MHD_GET_ARGUMENT_KIND, visit, &reading);
    TRY(reading.status);
    if (exchange->wording.failed) return error_no_memory(error);
    exchange->filter.min_size = question->min_size;
    if (is_listed(names, text_of("id")) && question->id == NULL)
        return error_set(error, ACCRETE_BAD_SETTING, "this route needs the parameter id");
    return ACCRETE_OK;
}
