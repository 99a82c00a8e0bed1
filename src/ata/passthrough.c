/* The kernel's call waits for its command, so a deeper queue has a thread for each place in it. */
#include "ata/sat.h"
#include "ata/transport.h"
#include "os/clock.h"
#include "os/thread.h"

#include <errno.h>

struct line {
    struct ata_line tasks;
    pthread_cond_t grown;
};

struct queue {
    pthread_mutex_t mutex;
    struct line waiting;
    struct line ended;
    bool closing;
    unsigned thread_count;
    pthread_t threads[];
};

static void perform(struct ata_task *task)
{
    static const enum ata_outcome outcomes[] = {[SCSI_DONE] = ATA_DONE,
                                                [SCSI_SHORT] = ATA_SHORT,
                                                [SCSI_TIMED_OUT] = ATA_TIMED_OUT,
                                                [SCSI_LOST] = ATA_LOST,
                                                [SCSI_NOT_SENT] = ATA_NOT_SENT};
    struct scsi_command scsi = sat_wrap(&task->command, task->data);
    enum scsi_outcome outcome = scsi_send(*(const int *)task->port, &scsi);

    task->answer = outcome == SCSI_SENSE ? sat_read_sense(&scsi)
                                         : (struct ata_answer){outcomes[outcome], errno};
}

static void join_line(struct queue *queue, struct line *line, struct ata_task *task)
{
    pthread_mutex_lock(&queue->mutex);
    ata_line_add(&line->tasks, task);
    pthread_mutex_unlock(&queue->mutex);
    pthread_cond_signal(&line->grown);
}

static struct ata_task *leave_line(struct queue *queue, struct line *line, uint64_t wait_ns)
{
    bool timed = wait_ns && wait_ns != UINT64_MAX;
    struct timespec deadline = timespec_of(timed ? clock_now_ns() + wait_ns : 0);
    int late = !wait_ns;

    pthread_mutex_lock(&queue->mutex);
    while (!line->tasks.first && !queue->closing && !late)
        late = timed ? pthread_cond_timedwait(&line->grown, &queue->mutex, &deadline)
                     : pthread_cond_wait(&line->grown, &queue->mutex);

    struct ata_task *task = ata_line_take(&line->tasks);

    pthread_mutex_unlock(&queue->mutex);
    return task;
}

static void *serve(void *argument)
{
    struct queue *queue = argument;

    for (struct ata_task *task; (task = leave_line(queue, &queue->waiting, UINT64_MAX));) {
        perform(task);
        join_line(queue, &queue->ended, task);
    }
    return NULL;
}

static void close_queue(void *state)
{
    struct queue *queue = state;

    pthread_mutex_lock(&queue->mutex);
    queue->closing = true;
    pthread_mutex_unlock(&queue->mutex);
    pthread_cond_broadcast(&queue->waiting.grown);
    for (unsigned i = 0; i < queue->thread_count; i++)
        pthread_join(queue->threads[i], NULL);
    pthread_cond_destroy(&queue->waiting.grown);
    pthread_cond_destroy(&queue->ended.grown);
    pthread_mutex_destroy(&queue->mutex);
    g_free(queue);
}

static void *open_queue(void *port, unsigned depth, void *buffers, size_t buffer_bytes,
                        GError **error)
{
    unsigned threads = depth > 1 ? MIN(depth, ATA_MOST_TAGS) : 0;
    struct queue *queue = g_malloc0(sizeof *queue + threads * sizeof(pthread_t));
    pthread_condattr_t monotonic;

    (void)port;
    (void)buffers;
    (void)buffer_bytes;
    pthread_mutex_init(&queue->mutex, NULL);
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&queue->waiting.grown, &monotonic);
    pthread_cond_init(&queue->ended.grown, &monotonic);
    pthread_condattr_destroy(&monotonic);
    for (; queue->thread_count < threads; queue->thread_count++) {
        if (!thread_start(&queue->threads[queue->thread_count], serve, queue, error)) {
            close_queue(queue);
            return NULL;
        }
    }
    return queue;
}

static void submit(void *state, struct ata_task *task)
{
    struct queue *queue = state;

    if (!queue->thread_count)
        perform(task);
    join_line(queue, queue->thread_count ? &queue->waiting : &queue->ended, task);
}

static struct ata_task *reap(void *state, uint64_t wait_ns)
{
    struct queue *queue = state;

    return leave_line(queue, &queue->ended, wait_ns);
}

const struct ata_transport ata_passthrough = {open_queue, close_queue, submit, reap};
