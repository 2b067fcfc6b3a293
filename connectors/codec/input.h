/* What every decoder of events shares: its options, and the items that it yields. */
#ifndef ACCRETE_CODEC_INPUT_H
#define ACCRETE_CODEC_INPUT_H

#include "accrete.h"

enum {
    INPUT_RECORD_MAX = 8 << 20, /* Bytes in one Kafka record. */
    INPUT_LINE_MAX = 1 << 20,   /* Bytes in one line of a trace. */
    INPUT_BATCH_MAX = 200000,   /* Events in one record or line. */
    INPUT_DEPTH_MAX = 64,       /* JSON objects and arrays within one another. */
};

struct input_options {
    const char *columns;  /* The text of --columns, or NULL. */
    int64_t time_unit_ns; /* Of numeric times: 10^9 for seconds. 0 if not given, which means seconds. */

    /* For traces. With neither, `graph` is an unknown field like any other. */
    const char *graph;  /* A valid name: pass over the events of other graphs. */
    bool graph_per_key; /* Unless `graph` is set: every event must name its graph. */
};

/* One event, or one piece of input that could not be read as an event. */
struct input_item {
    struct accrete_event event;
    const char *fault;         /* NULL, or the cause, without the place. */
    struct accrete_text graph; /* Empty unless the options ask for graphs. */
};

#endif
