/* Tells the scheduler that a thread does bulk work. */
#ifndef ACCRETE_PIPELINE_BULK_H
#define ACCRETE_PIPELINE_BULK_H

/* Ask for long turns on the processor that never cut in on another thread's, for this thread and those that
 * it starts. Its share stays the same, but a request is seldom kept waiting. Linux heeds the length from 6.12
 * on. */
void bulk_give_way(void);

#endif
