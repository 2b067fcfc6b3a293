/* What can be asked of a store, in the words that the command line and the HTTP API share. */
#ifndef ACCRETE_ANSWERS_QUESTION_H
#define ACCRETE_ANSWERS_QUESTION_H

#include "accrete.h"

enum top_order { TOP_BY_SIZE, TOP_BY_DENSITY, TOP_BY_GROWTH };

/* Each list is in the order of its enum, and ends with NULL. */
extern const char *const top_order_names[];
extern const char *const method_names[];
extern const char *const objective_names[];
extern const char *const repeats_names[];
extern const char *const change_type_names[];

enum { QUESTION_LIMIT_MAX = 10000 };
#define QUESTION_COUNT_MAX 1e18

/* A time that was not given is ACCRETE_NO_TIME. */
struct question {
    const char *id;
    const char *match; /* What a graph's name must contain. */
    int64_t at_us;
    int64_t offset;
    int64_t limit; /* 0: as many as is usual for the question. */
    enum top_order by;
    int64_t min_size, max_size; /* 0: no bound. */
    int64_t born_after_us, born_before_us;
    bool exact; /* Read large communities whole, however long that takes. */
};

struct question question_defaults(void);

static inline size_t question_limit(const struct question *question, size_t usual)
{
    return question->limit > 0 ? (size_t)question->limit : usual;
}

/* Each of these fails with BAD_SETTING, and the error then says what was expected. */
enum accrete_status read_count(const char *value, double least, double most, int64_t *count,
                               struct accrete_error *error);
enum accrete_status read_time(const char *value, int64_t *time_us, struct accrete_error *error);
enum accrete_status read_choice(struct accrete_text value, const char *const *choices, unsigned *index,
                                struct accrete_error *error);

/* Set a bit for each choice in a list that has commas between. */
enum accrete_status read_choices(const char *value, const char *const *choices, unsigned *bits,
                                 struct accrete_error *error);

#endif
