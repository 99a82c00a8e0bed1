#include "probe/depth_watch.h"

#include "base/random.h"
#include "os/thread.h"

/* At random times, so as not to beat with the device or the timer tick. */
#define MEAN_PAUSE_US 8000

struct depth_watch {
    GMutex mutex;
    GCond changed;
    pthread_t thread;
    bool has_thread;
    bool ending;
    const struct block_stack *stack; /* NULL between windows */
    double sum;
    double samples;
    double start_cpu_ns;
};

static void *sample(void *argument)
{
    struct depth_watch *watch = argument;
    uint64_t random = 0;

    g_mutex_lock(&watch->mutex);
    while (!watch->ending) {
        gint64 pause_us = (gint64)random_below(&random, UINT64_C(2) * MEAN_PAUSE_US);

        if (!watch->stack) {
            g_cond_wait(&watch->changed, &watch->mutex);
        } else if (!g_cond_wait_until(&watch->changed, &watch->mutex,
                                      g_get_monotonic_time() + pause_us) &&
                   watch->stack) {
            watch->sum += block_in_flight(watch->stack);
            watch->samples++;
        }
    }
    g_mutex_unlock(&watch->mutex);
    return NULL;
}

struct depth_watch *depth_watch_new(void)
{
    struct depth_watch *watch = g_new0(struct depth_watch, 1);

    g_mutex_init(&watch->mutex);
    g_cond_init(&watch->changed);
    return watch;
}

void depth_watch_free(struct depth_watch *watch)
{
    g_mutex_lock(&watch->mutex);
    watch->ending = true;
    g_cond_signal(&watch->changed);
    g_mutex_unlock(&watch->mutex);
    if (watch->has_thread)
        pthread_join(watch->thread, NULL);
    g_mutex_clear(&watch->mutex);
    g_cond_clear(&watch->changed);
    g_free(watch);
}

void depth_watch_start(struct depth_watch *watch, const struct block_stack *stack)
{
    /* Without a thread the depth stays unknown, which is no reason to stop. */
    if (!watch->has_thread)
        watch->has_thread = thread_start(&watch->thread, sample, watch, NULL);
    if (!watch->has_thread)
        return;
    g_mutex_lock(&watch->mutex);
    watch->stack = stack;
    watch->sum = watch->samples = 0;
    watch->start_cpu_ns = thread_cpu_ns(watch->thread);
    g_cond_signal(&watch->changed);
    g_mutex_unlock(&watch->mutex);
}

double depth_watch_stop(struct depth_watch *watch, struct counters *counters)
{
    if (!watch->stack)
        return 0;
    g_mutex_lock(&watch->mutex);
    watch->stack = NULL;
    if (is_known(watch->sum)) {
        counters_add(counters, COUNTER_DEPTH_SUM, watch->sum);
        counters_add(counters, COUNTER_DEPTH_SAMPLES, watch->samples);
    }
    g_mutex_unlock(&watch->mutex);
    return thread_cpu_ns(watch->thread) - watch->start_cpu_ns;
}
