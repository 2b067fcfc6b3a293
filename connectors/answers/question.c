/* Reading the values in a question. */
#include "answers/question.h"

#include "codec/fields.h"
#include "support/buffer.h"
#include "support/error.h"

#include <stdlib.h>

const char *const top_order_names[] = {"size", "density", "growth", NULL};
const char *const method_names[] = {"guarded", "paper", NULL};
const char *const objective_names[] = {"modularity", "cpm", NULL};
const char *const repeats_names[] = {"keep", "sum", NULL};
const char *const change_type_names[] = {"born", "split", "moved", "merged", "died", NULL};

struct question question_defaults(void)
{
    return (struct question){
        .at_us = ACCRETE_NO_TIME, .born_after_us = ACCRETE_NO_TIME, .born_before_us = ACCRETE_NO_TIME};
}

enum accrete_status read_count(const char *value, double least, double most, int64_t *count,
                               struct accrete_error *error)
{
    char *end = NULL;
    *count = strtoll(value, &end, 10);
    if (end > value && *end == '\0' && (double)*count >= least && (double)*count <= most) return ACCRETE_OK;
    return error_set(error, ACCRETE_BAD_SETTING, "a whole number from %g to %g", least, most);
}

enum accrete_status read_time(const char *value, int64_t *time_us, struct accrete_error *error)
{
    if (field_read_time(text_of(value), 0, time_us, error) == ACCRETE_OK) return ACCRETE_OK;
    return error_set(error, ACCRETE_BAD_SETTING, "Unix seconds or a date such as 2023-11-14T22:13:20Z");
}

enum accrete_status read_choice(struct accrete_text value, const char *const *choices, unsigned *index,
                                struct accrete_error *error)
{
    for (*index = 0; choices[*index] != NULL; ++*index)
        if (text_equal(value, text_of(choices[*index]))) return ACCRETE_OK;
    error_format(error, "%s", choices[0]);
    while (*++choices != NULL) error_format(error, "%s or %s", error->message, *choices);
    return ACCRETE_BAD_SETTING;
}

enum accrete_status read_choices(const char *value, const char *const *choices, unsigned *bits,
                                 struct accrete_error *error)
{
    do {
        const size_t length = strcspn(value, ", ");
        unsigned index = 0;
        TRY(read_choice((struct accrete_text){value, length}, choices, &index, error));
        *bits |= 1U << index;
        value += length + strspn(value + length, ", ");
    } while (*value != '\0');
    return ACCRETE_OK;
}
