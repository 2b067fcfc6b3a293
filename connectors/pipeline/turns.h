/* Tells the scheduler that a thread does bulk work. */
#ifndef ACCRETE_PIPELINE_TURNS_H
#define ACCRETE_PIPELINE_TURNS_H

/* Ask for long turns on the processor that never cut in on another thread's, for this thread and those that
 * it starts. Its share stays the same, but a request is seldom kept waiting. Linux heeds the length from 6.12
 * on. */
void turns_give_way(void);

#endif
