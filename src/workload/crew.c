#include "workload/crew.h"

#include "base/list.h"
#include "os/thread.h"

#include <semaphore.h>

struct worker {
    struct crew *crew;
    unsigned index;
    pthread_t thread;
    sem_t go;
    GError *error;
};

struct crew {
    GPtrArray *workers; /* from worker 1 on */
    sem_t finished;
    crew_task *task; /* NULL dismisses a worker */
    void *context;
};

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct crew *crew = worker->crew;

    for (await(&worker->go); crew->task; await(&worker->go)) {
        crew->task(crew->context, worker->index, &worker->error);
        sem_post(&crew->finished);
    }
    return NULL;
}

struct crew *crew_new(void)
{
    struct crew *crew = g_new0(struct crew, 1);

    crew->workers = LIST_OF(g_free);
    sem_init(&crew->finished, 0, 0);
    return crew;
}

void crew_free(struct crew *crew)
{
    crew->task = NULL;
    FOR_EACH (struct worker, worker, crew->workers) {
        sem_post(&worker->go);
        pthread_join(worker->thread, NULL);
    }
    g_ptr_array_unref(crew->workers);
    g_free(crew);
}

static bool hire(struct crew *crew, GError **error)
{
    g_autofree struct worker *worker = g_new0(struct worker, 1);

    worker->crew = crew;
    worker->index = crew->workers->len + 1;
    sem_init(&worker->go, 0, 0);
    if (!thread_start(&worker->thread, work, worker, error))
        return false;
    g_ptr_array_add(crew->workers, g_steal_pointer(&worker));
    return true;
}

bool crew_run(struct crew *crew, unsigned count, crew_task *task, void *context, GError **error)
{
    GError *first = NULL;

    while (crew->workers->len + 1 < count)
        if (!hire(crew, error))
            return false;
    crew->task = task;
    crew->context = context;
    for (unsigned i = 1; i < count; i++)
        sem_post(&((struct worker *)crew->workers->pdata[i - 1])->go);
    task(context, 0, &first);
    for (unsigned i = 1; i < count; i++)
        await(&crew->finished);
    FOR_EACH (struct worker, worker, crew->workers) {
        if (!first)
            first = g_steal_pointer(&worker->error);
        g_clear_error(&worker->error);
    }
    if (!first)
        return true;
    g_propagate_error(error, first);
    return false;
}
