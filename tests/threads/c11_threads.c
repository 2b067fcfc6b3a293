// The C11 thread calls that librdkafka makes, on top of pthreads, for builds with ThreadSanitizer.
// glibc's own versions bypass the sanitizer, which then crashes in a thread that it never saw start.
// The casts hold because glibc lays out each C11 type like its pthreads twin.
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <threads.h>

static thread_local bool in_librdkafka_thread;

// A fetched buffer is freed by whichever thread drops its last reference, and the sanitizer cannot see
// librdkafka count them. So tell it that handing a message back comes before a later free in one of
// librdkafka's threads. Nothing is said of a read after the message was handed back.
static char messages_handed_back;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the sanitizer's and the linker's
// names.
void __tsan_acquire(void *address);
void __tsan_release(void *address);
void __real_rd_kafka_message_destroy(void *message);

void __wrap_rd_kafka_message_destroy(void *message)
{
    __tsan_release(&messages_handed_back);
    __real_rd_kafka_message_destroy(message);
}

void __sanitizer_free_hook(const volatile void *block)
{
    (void)block;
    if (in_librdkafka_thread) __tsan_acquire(&messages_handed_back);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.

typedef struct {
    thrd_start_t function;
    void *argument;
} Start;

static int outcome(int error)
{
    if (error == ETIMEDOUT) return thrd_timedout;
    return error ? thrd_error : thrd_success;
}

static void *run_thread(void *pointer)
{
    Start start = *(Start *)pointer;
    free(pointer);
    in_librdkafka_thread = true;
    intptr_t result = start.function(start.argument);
    in_librdkafka_thread = false;
    return (void *)result; // NOLINT(performance-no-int-to-ptr)
}

int thrd_create(thrd_t *thread, thrd_start_t function, void *argument)
{
    Start *start = malloc(sizeof *start);
    if (!start) return thrd_nomem;
    *start = (Start){function, argument};
    int error = pthread_create(thread, NULL, run_thread, start);
    if (error) free(start);
    return outcome(error);
}

int thrd_join(thrd_t thread, int *result)
{
    void *value = NULL;
    int error = pthread_join(thread, &value);
    if (!error && result) *result = (int)(intptr_t)value;
    return outcome(error);
}

void call_once(once_flag *flag, void (*function)(void))
{
    pthread_once((pthread_once_t *)flag, function);
}

int mtx_init(mtx_t *mutex, int type)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    if (type & mtx_recursive) pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    int error = pthread_mutex_init((pthread_mutex_t *)mutex, &attributes);
    pthread_mutexattr_destroy(&attributes);
    return outcome(error);
}

int mtx_lock(mtx_t *mutex)
{
    return outcome(pthread_mutex_lock((pthread_mutex_t *)mutex));
}

int mtx_unlock(mtx_t *mutex)
{
    return outcome(pthread_mutex_unlock((pthread_mutex_t *)mutex));
}

void mtx_destroy(mtx_t *mutex)
{
    pthread_mutex_destroy((pthread_mutex_t *)mutex);
}

int cnd_init(cnd_t *condition)
{
    return outcome(pthread_cond_init((pthread_cond_t *)condition, NULL));
}

int cnd_signal(cnd_t *condition)
{
    return outcome(pthread_cond_signal((pthread_cond_t *)condition));
}

int cnd_broadcast(cnd_t *condition)
{
    return outcome(pthread_cond_broadcast((pthread_cond_t *)condition));
}

int cnd_wait(cnd_t *condition, mtx_t *mutex)
{
    return outcome(pthread_cond_wait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex));
}

int cnd_timedwait(cnd_t *restrict condition, mtx_t *restrict mutex, const struct timespec *restrict deadline)
{
    return outcome(pthread_cond_timedwait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex, deadline));
}

void cnd_destroy(cnd_t *condition)
{
    pthread_cond_destroy((pthread_cond_t *)condition);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
