/* The signs that a third column is not a time. Small whole numbers in order pass, since made-up traces
 * count 1, 2, 3; so do a few that are out of order, unless all are as small as counts or ratings. */
#include "trace/guess.h"

#include "codec/decimal.h"
#include "codec/iso8601.h"
#include "support/error.h"

enum { ROWS_JUDGED = 1000, DESCENTS_MAX = 2 };

static const int64_t UNIX_TIME_LEAST = 100000000 * ACCRETE_MILLION; /* 1973. */
static const int64_t RATING_MOST = 99 * ACCRETE_MILLION;

static bool read_value(struct accrete_text cell, int64_t *value)
{
    return decimal_read(cell, 6, value) != DECIMAL_NOT_A_NUMBER;
}

static int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static void add_row(struct time_guess *guess, const struct cells *row)
{
    int64_t first = 0, second = 0, third = 0;
    if (row->count != 3 || !read_value(row->text[2], &third)) return;
    if (!read_value(row->text[0], &first) || (guess->rows > 0 && first < guess->last_first))
        guess->first_could_be_time = false;
    if (guess->rows == 0) guess->least_first = first;
    guess->last_first = first;
    read_value(row->text[1], &second);
    guess->most_other = larger(guess->most_other, larger(second, third));

    guess->descents += guess->rows > 0 && third < guess->last_third;
    guess->has_fraction |= third < 0 || (third < UNIX_TIME_LEAST && third % ACCRETE_MILLION != 0);
    guess->last_third = third;
    guess->most_third = larger(guess->most_third, third);
    guess->active = ++guess->rows < ROWS_JUDGED;
}

static enum accrete_status judge(const struct time_guess *guess, struct accrete_error *error)
{
    const bool first_is_apart = guess->first_could_be_time && guess->least_first > guess->most_other;
    if (first_is_apart && (guess->least_first >= UNIX_TIME_LEAST || guess->descents > DESCENTS_MAX)) {
        return error_set(error, ACCRETE_BAD_INPUT,
                         "the first of the three columns looks like the time; pass --columns time,src,dst "
                         "if it is, or else --columns src,dst,time or --columns src,dst,weight");
    }
    const size_t descents_max = guess->most_third <= RATING_MOST ? 0 : DESCENTS_MAX;
    if (!guess->has_fraction && (!guess->order_expected || guess->descents <= descents_max))
        return ACCRETE_OK;
    return error_set(error, ACCRETE_BAD_INPUT,
                     "the third column does not look like a time, since its values are small and %s; pass "
                     "--columns src,dst,weight or --columns src,dst,time to say what it is, or --columns "
                     "src,dst to ignore it",
                     guess->has_fraction ? "fractional or negative" : "out of order");
}

enum accrete_status time_guess_start(struct time_guess *guess, struct cells *row, struct cursor sample,
                                     struct dialect dialect, struct accrete_error *error)
{
    int64_t value = 0;
    if (!read_value(row->text[2], &value)) {
        if (iso8601_read(row->text[2], &value)) return ACCRETE_OK;
        return error_set(error, ACCRETE_BAD_INPUT,
                         "the third column, %s, is not a time; pass --columns src,dst to ignore it, "
                         "--columns src,dst,weight if it is a weight, or "
                         "--columns src=NAME,dst=NAME if this line is a header",
                         quote(row->text[2]).text);
    }
    if (value >= UNIX_TIME_LEAST) return ACCRETE_OK;
    guess->first_could_be_time = true;
    do {
        add_row(guess, row);
        guess->rows_ahead++;
    } while (guess->active && cells_split_next(row, &sample, dialect));
    return judge(guess, error);
}

enum accrete_status time_guess_follow(struct time_guess *guess, const struct cells *row,
                                      struct accrete_error *error)
{
    if (guess->rows_ahead > 0) {
        guess->rows_ahead--;
        return ACCRETE_OK;
    }
    add_row(guess, row);
    return judge(guess, error);
}
