/* Whether three columns without a header really are `src dst time`. The third could be a weight, and the
 * first could be the time, so the first rows are checked for signs of either. */
#ifndef ACCRETE_TRACE_GUESS_H
#define ACCRETE_TRACE_GUESS_H

#include "trace/cells.h"

struct time_guess {
    bool active;         /* There are rows left to judge. */
    bool order_expected; /* False if the user has said that there are times, as --sort does. */
    size_t rows_ahead;   /* Rows that were judged before the reader came to them. */
    size_t rows, descents;
    bool has_fraction; /* Or a negative value. */
    bool first_could_be_time;
    int64_t least_first, last_first, most_other, last_third, most_third; /* Millionths. */
};

/* Judge the first row, and then those in `sample`, which overwrites `row`. BAD_INPUT says what to pass. */
enum accrete_status time_guess_start(struct time_guess *guess, struct cells *row, struct cursor sample,
                                     struct dialect dialect, struct accrete_error *error);

/* Call with each row that is read while the guess is active, because a pipe may have shown no sample. */
enum accrete_status time_guess_follow(struct time_guess *guess, const struct cells *row,
                                      struct accrete_error *error);

#endif
