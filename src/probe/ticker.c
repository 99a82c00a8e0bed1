#include "probe/ticker.h"

#include "base/random.h"
#include "os/process.h"
#include "os/thread.h"

struct ticker {
    void (*tick)(void *context);
    void *context;
    unsigned mean_pause_ms;
    GMutex mutex;
    GCond changed;
    pthread_t thread;
    bool has_thread;
    bool running;
    bool ending;
    double start_cpu_ns;
};

static void *keep_ticking(void *argument)
{
    struct ticker *ticker = argument;
    uint64_t random = 0;

    process_files_leave();
    g_mutex_lock(&ticker->mutex);
    while (!ticker->ending) {
        gint64 pause_us = (gint64)random_below(&random, UINT64_C(2000) * ticker->mean_pause_ms);

        if (!ticker->running)
            g_cond_wait(&ticker->changed, &ticker->mutex);
        else if (!g_cond_wait_until(&ticker->changed, &ticker->mutex,
                                    g_get_monotonic_time() + pause_us) &&
                 ticker->running)
            ticker->tick(ticker->context);
    }
    g_mutex_unlock(&ticker->mutex);
    return NULL;
}

struct ticker *ticker_new(void (*tick)(void *context), void *context, unsigned mean_pause_ms)
{
    struct ticker *ticker = g_new(struct ticker, 1);

    *ticker = (struct ticker){tick, context, mean_pause_ms};
    g_mutex_init(&ticker->mutex);
    g_cond_init(&ticker->changed);
    return ticker;
}

static void tell(struct ticker *ticker, bool *flag, bool value)
{
    g_mutex_lock(&ticker->mutex);
    *flag = value;
    if (value)
        g_cond_signal(&ticker->changed);
    g_mutex_unlock(&ticker->mutex);
}

void ticker_free(struct ticker *ticker)
{
    tell(ticker, &ticker->ending, true);
    if (ticker->has_thread)
        pthread_join(ticker->thread, NULL);
    g_mutex_clear(&ticker->mutex);
    g_cond_clear(&ticker->changed);
    g_free(ticker);
}

void ticker_start(struct ticker *ticker)
{
    if (!ticker->has_thread)
        ticker->has_thread = thread_start(&ticker->thread, keep_ticking, ticker, NULL);
    if (!ticker->has_thread)
        return;
    ticker->start_cpu_ns = thread_cpu_ns(ticker->thread);
    tell(ticker, &ticker->running, true);
}

double ticker_stop(struct ticker *ticker)
{
    if (!ticker->running)
        return 0;
    tell(ticker, &ticker->running, false);
    return thread_cpu_ns(ticker->thread) - ticker->start_cpu_ns;
}
