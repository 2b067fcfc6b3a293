/* Reading ISO 8601 dates. The calendar is left to timegm. */
#include "codec/iso8601.h"

#include "codec/decimal.h"
#include "support/buffer.h"

#include <time.h>

static bool take(struct cursor *cursor, char byte)
{
    if (!cursor_has_more(cursor) || *cursor->next != byte) return false;
    cursor->next++;
    return true;
}

static bool at_digit(const struct cursor *cursor)
{
    return cursor_has_more(cursor) && decimal_is_digit(*cursor->next);
}

static int take_number(struct cursor *cursor, int digits, int least, int most)
{
    int number = 0;
    for (; digits > 0 && at_digit(cursor); digits--) number = number * 10 + (*cursor->next++ - '0');
    if (digits > 0 || number < least || number > most) cursor->failed = true;
    return number;
}

/* Microseconds since midnight. */
static int64_t take_time_of_day(struct cursor *cursor)
{
    int64_t minutes = 60 * (int64_t)take_number(cursor, 2, 0, 23);
    take(cursor, ':');
    minutes += take_number(cursor, 2, 0, 59);
    int64_t seconds_us = 0;
    if (take(cursor, ':') || at_digit(cursor)) {
        const char *start = cursor->next;
        take_number(cursor, 2, 0, 60);
        if (take(cursor, '.')) {
            while (at_digit(cursor)) cursor->next++;
        }
        decimal_read((struct accrete_text){start, (size_t)(cursor->next - start)}, 6, &seconds_us);
    }
    return minutes * 60 * ACCRETE_MILLION + seconds_us;
}

/* Minutes ahead of UTC. */
static int64_t take_zone(struct cursor *cursor)
{
    take(cursor, ' ');
    if (take(cursor, 'Z') || take(cursor, 'z')) return 0;
    if (take(cursor, 'U')) {
        if (!take(cursor, 'T') || !take(cursor, 'C')) cursor->failed = true;
        return 0;
    }
    const bool behind = take(cursor, '-');
    if (!behind && !take(cursor, '+')) return 0;
    int minutes = 60 * take_number(cursor, 2, 0, 23);
    if (take(cursor, ':') || at_digit(cursor)) minutes += take_number(cursor, 2, 0, 59);
    return behind ? -minutes : minutes;
}

bool iso8601_read(struct accrete_text text, int64_t *time_us)
{
    struct cursor cursor = cursor_over(text);
    struct tm date = {.tm_year = take_number(&cursor, 4, 0, 9999) - 1900};
    take(&cursor, '-');
    date.tm_mon = take_number(&cursor, 2, 1, 12) - 1;
    take(&cursor, '-');
    const int day = take_number(&cursor, 2, 1, 31);
    int64_t within_day_us = 0;
    if (take(&cursor, 'T') || take(&cursor, 't') || take(&cursor, ' ')) {
        within_day_us = take_time_of_day(&cursor);
        within_day_us -= take_zone(&cursor) * 60 * ACCRETE_MILLION;
    }
    if (cursor.failed || cursor_has_more(&cursor)) return false;
    date.tm_mday = day;
    *time_us = (int64_t)timegm(&date) * ACCRETE_MILLION + within_day_us;
    return date.tm_mday == day; /* timegm carries a day that does not exist into the next month. */
}
