/* Keeping the meter's counts, and working out the rates when it is read. */
#include "pipeline/meter.h"

#include "pipeline/clock.h"

/* The engine's thread takes several samples a second, so after this long it is waiting for the writer. */
enum { STALLED_US = 2000 * 1000 };

const int64_t METER_BOUNDS_US[] = {1000,   2500,   5000,   10000,   25000,   50000,
                                   100000, 250000, 500000, 1000000, 2500000, 10000000};

void meter_init(struct meter *meter)
{
    *meter = (struct meter){.lock = PTHREAD_MUTEX_INITIALIZER, .reading.progress = -1};
}

static bool lock(struct meter *meter)
{
    return meter != NULL && pthread_mutex_lock(&meter->lock) == 0;
}

static void unlock(struct meter *meter)
{
    (void)pthread_mutex_unlock(&meter->lock);
}

static void work_out_rates(const struct meter *meter, int64_t now_us, struct meter_reading *reading)
{
    const uint64_t count = meter->sample_count;
    if (reading->state != METER_RUNNING || count < 2) return;
    const struct meter_sample *first = &meter->samples[count > METER_SAMPLES ? count % METER_SAMPLES : 0];
    const struct meter_sample *last = &meter->samples[(count - 1) % METER_SAMPLES];
    if (now_us - last->at_us > STALLED_US || last->events == first->events) return;
    const double events = (double)(last->events - first->events);
    reading->rate = events * (double)ACCRETE_MILLION / (double)(last->at_us - first->at_us);
    reading->churn = (double)(last->moves - first->moves) / events;
}

static struct meter_reading own_reading(const struct meter *meter)
{
    const int64_t now_us = monotonic_us();
    struct meter_reading reading = meter->reading;
    reading.lag = meter->read - meter->published + meter->unread;
    if (meter->writing_read_us != 0 && now_us - meter->writing_read_us > reading.delay_us)
        reading.delay_us = now_us - meter->writing_read_us;
    work_out_rates(meter, now_us, &reading);
    return reading;
}

static void add_counts(struct meter_reading *sum, const struct meter_reading *part)
{
    sum->rejected += part->rejected;
    sum->delays_us += part->delays_us;
    sum->commits += part->commits;
    for (size_t i = 0; i < METER_BUCKETS; i++) sum->commits_within[i] += part->commits_within[i];
}

/* Delay and progress are those of the part that is furthest behind. */
static void add_part(struct meter_reading *sum, const struct meter_reading *part)
{
    add_counts(sum, part);
    if (part->state == METER_RUNNING) sum->state = METER_RUNNING;
    if (part->rate > 0) sum->churn += (part->churn - sum->churn) * part->rate / (sum->rate + part->rate);
    sum->rate += part->rate;
    sum->lag += part->lag;
    if (part->progress >= 0 && (sum->progress < 0 || part->progress < sum->progress))
        sum->progress = part->progress;
    if (part->heard_us > sum->heard_us) sum->heard_us = part->heard_us;
    if (part->delay_us > sum->delay_us) sum->delay_us = part->delay_us;
}

struct meter_reading meter_read(struct meter *meter)
{
    (void)lock(meter);
    struct meter_reading reading = own_reading(meter);
    for (struct meter *part = meter->parts; part != NULL; part = part->next_part) {
        (void)lock(part);
        const struct meter_reading its = own_reading(part);
        unlock(part);
        add_part(&reading, &its);
    }
    unlock(meter);
    return reading;
}

struct meter *meter_attach(struct meter *whole, struct meter *part)
{
    if (!lock(whole)) return NULL;
    meter_init(part);
    part->next_part = whole->parts;
    whole->parts = part;
    unlock(whole);
    return part;
}

void meter_detach(struct meter *whole, struct meter *part)
{
    if (!lock(whole)) return;
    struct meter **link = &whole->parts;
    while (*link != part) link = &(*link)->next_part;
    *link = part->next_part;
    add_counts(&whole->reading, &part->reading);
    unlock(whole);
}

void meter_set_state(struct meter *meter, enum meter_state state)
{
    if (!lock(meter)) return;
    meter->reading.state = state;
    unlock(meter);
}

void meter_note_read(struct meter *meter, uint64_t items, uint64_t unread, double progress, int64_t heard_us)
{
    if (!lock(meter)) return;
    meter->read += items;
    meter->unread = unread;
    meter->reading.progress = progress;
    if (heard_us > meter->reading.heard_us) meter->reading.heard_us = heard_us;
    unlock(meter);
}

void meter_note_applied(struct meter *meter, const struct accrete_stats *stats)
{
    if (!lock(meter)) return;
    meter->samples[meter->sample_count++ % METER_SAMPLES] =
        (struct meter_sample){monotonic_us(), stats->events, stats->moves};
    unlock(meter);
}

void meter_note_taken(struct meter *meter, int64_t read_us, uint64_t rejected)
{
    if (!lock(meter)) return;
    meter->writing_read_us = read_us;
    meter->reading.rejected = rejected;
    unlock(meter);
}

void meter_note_published(struct meter *meter, uint64_t items)
{
    if (!lock(meter)) return;
    struct meter_reading *reading = &meter->reading;
    meter->published += items;
    reading->delay_us = monotonic_us() - meter->writing_read_us;
    meter->writing_read_us = 0;
    reading->delays_us += reading->delay_us;
    reading->commits++;
    for (size_t i = 0; i < METER_BUCKETS; i++)
        reading->commits_within[i] += reading->delay_us <= METER_BOUNDS_US[i];
    unlock(meter);
}
