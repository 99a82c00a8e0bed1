#include "os/sampler.h"

#include "base/list.h"
#include "model/profile.h"
#include "os/linux/symbols.h"
#include "os/sysfs.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define RING_PAGES 64
#define MOST_FRAMES 128

struct ring {
    int fd;
    struct perf_event_mmap_page *control;
};

struct sampler {
    GPtrArray *rings; /* one for each CPU */
    struct symbols *symbols;
    bool counts_cycles;
};

/* As PERF_SAMPLE_TID, PERIOD and CALLCHAIN lay it out. */
struct record {
    struct perf_event_header header;
    uint32_t pid;
    uint32_t tid;
    uint64_t period;
    uint64_t count;
    uint64_t frames[MOST_FRAMES];
};

static size_t ring_bytes(void)
{
    return (size_t)getpagesize() * (RING_PAGES + 1);
}

static void ring_free(struct ring *ring)
{
    if (ring->control != MAP_FAILED)
        munmap(ring->control, ring_bytes());
    close(ring->fd);
    g_free(ring);
}

/* Returns an errno. */
static int open_rings(struct sampler *sampler)
{
    struct perf_event_attr wish = {
        .size = sizeof wish,
        .type = sampler->counts_cycles ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
        .config =
            sampler->counts_cycles ? (uint64_t)PERF_COUNT_HW_CPU_CYCLES : PERF_COUNT_SW_CPU_CLOCK,
        .sample_freq = PROFILE_SAMPLES_PER_S,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN,
        .freq = 1,
        .disabled = 1,
        .exclude_callchain_user = 1,
    };

    g_ptr_array_set_size(sampler->rings, 0);
    for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
        int fd = (int)syscall(SYS_perf_event_open, &wish, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);

        if (fd < 0 && errno == ENODEV) /* offline */
            continue;
        if (fd < 0)
            return errno;

        struct ring *ring = g_new(struct ring, 1);

        *ring =
            (struct ring){fd, mmap(NULL, ring_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)};
        g_ptr_array_add(sampler->rings, ring);
        if (ring->control == MAP_FAILED)
            return errno;
    }
    return sampler->rings->len ? 0 : ENODEV;
}

struct sampler *sampler_open(GError **error)
{
    struct sampler *sampler = g_new(struct sampler, 1);

    *sampler = (struct sampler){.rings = LIST_OF(ring_free), .counts_cycles = true};
    sampler->counts_cycles = open_rings(sampler) == 0;

    int problem = sampler->counts_cycles ? 0 : open_rings(sampler);

    if (problem)
        error_set(error, STATUS_REFUSED,
                  "perf_event_open: %s; it needs root, CAP_PERFMON, or kernel.perf_event_paranoid "
                  "at 0 or below",
                  g_strerror(problem));
    else if ((sampler->symbols = symbols_load(error)))
        return sampler;
    sampler_close(sampler);
    return NULL;
}

void sampler_close(struct sampler *sampler)
{
    g_ptr_array_unref(sampler->rings);
    g_clear_pointer(&sampler->symbols, symbols_free);
    g_free(sampler);
}

bool sampler_counts_cycles(const struct sampler *sampler)
{
    return sampler->counts_cycles;
}

void sampler_enable(struct sampler *sampler, bool enabled)
{
    FOR_EACH (const struct ring, ring, sampler->rings)
        ioctl(ring->fd, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

static void copy_from_ring(const struct perf_event_mmap_page *control, uint64_t position, void *out,
                           size_t bytes)
{
    const char *data = (const char *)control + control->data_offset;
    size_t start = position % control->data_size;
    size_t before_end = MIN(bytes, control->data_size - start);

    memcpy(out, data + start, before_end);
    memcpy((char *)out + before_end, data, bytes - before_end);
}

static void name_frames(const struct sampler *sampler, const struct record *record,
                        struct sample *sample)
{
    for (uint64_t i = 0; i < MIN(record->count, MOST_FRAMES); i++)
        /* A caller's frame is where it will return to, which may be just past its end. */
        if (record->frames[i] < (uint64_t)PERF_CONTEXT_MAX) {
            sample->functions[sample->depth] =
                symbols_name_at(sampler->symbols, record->frames[i] - (sample->depth > 0));
            sample->depth++;
        }
}

void sampler_drain(struct sampler *sampler, void (*take)(void *context, const struct sample *),
                   void *context)
{
    const char *functions[MOST_FRAMES];
    struct record record = {0};

    FOR_EACH (const struct ring, ring, sampler->rings) {
        uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);

        for (uint64_t at = ring->control->data_tail; at < head; at += record.header.size) {
            copy_from_ring(ring->control, at, &record.header, sizeof record.header);
            if (record.header.type != PERF_RECORD_SAMPLE)
                continue;
            copy_from_ring(ring->control, at, &record, MIN(record.header.size, sizeof record));

            struct sample sample = {(pid_t)record.pid, (double)record.period, 0, functions};

            name_frames(sampler, &record, &sample);
            take(context, &sample);
        }
        __atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
    }
}

/* " 36:  0  7199  PCI-MSIX 1-edge  virtio1-req.0" or "LOC:  5188  6079  Local timer interrupts". */
static void add_source(char *line, json_t *sources, double sign)
{
    char *at = strchr(line, ':');
    double count = 0;

    if (!at++)
        return;
    for (char *end = at;; at = end) {
        double on_one_cpu = (double)strtoull(at, &end, 10);

        if (end == at || (*end && *end != ' '))
            break;
        count += on_one_cpu;
    }

    const char *name = g_strstrip(at);
    const char *last_column = g_strrstr(name, "  ");

    if (*name && g_utf8_validate(name, -1, NULL))
        facts_add(sources, last_column ? last_column + 2 : name, sign * count);
}

void interrupts_add_by_source(json_t *sources, double sign)
{
    g_autofree char *text = sysfs_text("/proc", "interrupts");
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);

    for (char **line = lines; *line; line++)
        add_source(*line, sources, sign);
}
