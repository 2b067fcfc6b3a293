/* The first weight that can be read in only one way settles the mark for the rest of the file. */
#include "trace/decimal_mark.h"

#include "support/error.h"

#include <string.h>

enum { GROUP_DIGITS = 3 };

enum accrete_status decimal_mark_respell(struct decimal_mark *state, struct accrete_text *weight,
                                         struct accrete_error *error)
{
    if (memchr(weight->bytes, '.', weight->length) != NULL) {
        if (state->mark == ',')
            return error_set(error, ACCRETE_BAD_INPUT,
                             "weight %s has a point, but those above it have a decimal comma; write it with "
                             "no grouping, as in 1250,75",
                             quote(*weight).text);
        if (decimal_is_number(*weight)) state->mark = '.';
        return ACCRETE_OK;
    }
    const char *comma = memchr(weight->bytes, ',', weight->length);
    if (comma == NULL || state->mark == '.' || weight->length > sizeof state->respelled) return ACCRETE_OK;
    const size_t before = (size_t)(comma - weight->bytes);
    const bool may_group =
        weight->length - before - 1 == GROUP_DIGITS && before <= GROUP_DIGITS && weight->bytes[0] != '0';
    if (may_group && state->mark != ',') return ACCRETE_OK;

    const struct accrete_text respelled = {state->respelled, weight->length};
    memcpy(state->respelled, weight->bytes, weight->length);
    state->respelled[before] = '.';
    if (!decimal_is_number(respelled)) return ACCRETE_OK;
    state->mark = ',';
    *weight = respelled;
    return ACCRETE_OK;
}
