#include "os/cpu.h"

#include "os/clock.h"
#include "os/sysfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define MOST_FILES_SEEN 256
#define KERNEL_THREAD_FLAG 0x00200000 /* PF_KTHREAD */
#define FLAGS_FIELD 6                 /* in /proc/PID/stat, counted from the state */

struct task {
    clockid_t clock;
    bool in_kernel;
    uint64_t cpu_ns;
    double bytes_read;
    double bytes_written;
    unsigned last_scan;
};

struct cpu_watch {
    GHashTable *tasks; /* pid to struct task */
    unsigned scans;
    double kernel_threads_ns;
    double others_ns;
    double others_bytes;
    json_t *neighbours; /* these two are for the scan under way */
    dev_t device;
};

struct cpu_watch *cpu_watch_new(void)
{
    struct cpu_watch *watch = g_new0(struct cpu_watch, 1);

    watch->tasks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return watch;
}

void cpu_watch_free(struct cpu_watch *watch)
{
    g_hash_table_unref(watch->tasks);
    g_free(watch);
}

static bool is_kernel_thread(const char *pid)
{
    g_autofree char *directory = g_build_filename("/proc", pid, NULL);
    g_autofree char *text = sysfs_text(directory, "stat");
    const char *field = text ? strrchr(text, ')') : NULL;

    for (int i = 0; field && i <= FLAGS_FIELD; i++)
        field = strchr(field + 1, ' ');
    return field && (strtoul(field, NULL, 10) & KERNEL_THREAD_FLAG);
}

/* Asks no server, as a dead one would hang us. */
static bool has_file_on(const char *process, dev_t device)
{
    g_autofree char *path = g_build_filename(process, "fd", NULL);
    DIR *folder = opendir(path);
    const struct dirent *entry;
    struct statx file;
    bool found = false;

    for (int i = 0; folder && !found && i < MOST_FILES_SEEN && (entry = readdir(folder)); i++)
        found = statx(dirfd(folder), entry->d_name, AT_STATX_DONT_SYNC, 0, &file) == 0 &&
                (makedev(file.stx_dev_major, file.stx_dev_minor) == device ||
                 (S_ISBLK(file.stx_mode) &&
                  makedev(file.stx_rdev_major, file.stx_rdev_minor) == device));
    if (folder)
        closedir(folder);
    return found;
}

/* A program's figures include those of the children that it has waited for. */
static void read_io(struct cpu_watch *watch, struct task *task, const char *pid)
{
    json_t *neighbours = watch->neighbours;
    g_autofree char *directory = g_build_filename("/proc", pid, NULL);
    g_autofree char *text = sysfs_text(directory, "io");
    double read = sysfs_field(text, "\nread_bytes:") - task->bytes_read;
    double written = sysfs_field(text, "\nwrite_bytes:") - task->bytes_written;

    if (!(read + written > 0))
        return;
    watch->others_bytes += read + written;
    task->bytes_read += read;
    task->bytes_written += written;

    g_autofree char *name = neighbours ? sysfs_text(directory, "comm") : NULL;
    g_autofree char *valid = name ? g_utf8_make_valid(name, -1) : NULL;

    if (valid) {
        facts_add(facts_group(neighbours, valid), "bytes_read", read);
        facts_add(facts_group(neighbours, valid), "bytes_written", written);
        if (watch->device && has_file_on(directory, watch->device))
            facts_add(facts_group(neighbours, valid), "seen_using_it", 1);
    }
}

/* A process's CPU clock is exact and costs one system call; /proc's figures are neither. */
static void visit_task(struct cpu_watch *watch, const char *name, pid_t pid)
{
    struct task *task = g_hash_table_lookup(watch->tasks, GINT_TO_POINTER(pid));
    struct timespec time;
    clockid_t clock;

    if (!task) {
        if (clock_getcpuclockid(pid, &clock) != 0)
            return;
        task = g_new(struct task, 1);
        *task = (struct task){.clock = clock, .in_kernel = is_kernel_thread(name)};
        g_hash_table_insert(watch->tasks, GINT_TO_POINTER(pid), task);
    }
    if (clock_gettime(task->clock, &time) != 0 || timespec_ns(time) < task->cpu_ns)
        return;
    if (!task->in_kernel && timespec_ns(time) > task->cpu_ns)
        read_io(watch, task, name);
    *(task->in_kernel ? &watch->kernel_threads_ns : &watch->others_ns) +=
        (double)(timespec_ns(time) - task->cpu_ns);
    task->cpu_ns = timespec_ns(time);
    task->last_scan = watch->scans;
}

static gboolean has_ended(void *pid, void *task, void *watch)
{
    (void)pid;
    return ((struct task *)task)->last_scan != ((struct cpu_watch *)watch)->scans;
}

void cpu_watch_read_tasks(struct cpu_watch *watch, struct cpu_reading *reading, json_t *neighbours,
                          dev_t device)
{
    DIR *proc = opendir("/proc");
    pid_t self = getpid();

    watch->neighbours = neighbours;
    watch->device = device;
    watch->scans++;
    for (const struct dirent *entry; proc && (entry = readdir(proc));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

        if (pid > 0 && pid != self)
            visit_task(watch, entry->d_name, pid);
    }
    if (proc)
        closedir(proc);
    g_hash_table_foreach_remove(watch->tasks, has_ended, watch);
    reading->kernel_threads_ns = watch->kernel_threads_ns;
    reading->others_ns = watch->others_ns;
    reading->others_bytes = watch->others_bytes;
}

enum task_kind cpu_watch_kind_of(const struct cpu_watch *watch, pid_t pid)
{
    const struct task *task = g_hash_table_lookup(watch->tasks, GINT_TO_POINTER(pid));

    return !task ? TASK_NEW : task->in_kernel ? TASK_KERNEL : TASK_PROGRAM;
}

/* "intr TOTAL LINE0 LINE1 ...": timers and wake-ups are in the total but on no line. */
static void read_interrupts(char *at, const GArray *lines, struct cpu_reading *reading)
{
    reading->all_interrupts = (double)strtoull(at, &at, 10);
    reading->device_interrupts = 0;
    for (unsigned line = 0; *at == ' '; line++) {
        unsigned long long count = strtoull(at + 1, &at, 10);
        /* Line 0 is the PC's old timer. */
        bool counts = lines->len == 0 && line > 0;

        for (guint i = 0; count && i < lines->len; i++)
            counts |= g_array_index(lines, unsigned, i) == line;
        reading->device_interrupts += counts ? (double)count : 0;
    }
}

/*
 * Idle time is clocked, while busy time is sampled by ticks that miss whatever runs with
 * interrupts off. So busy time is taken as what idle time leaves.
 */
void cpu_read_machine(const GArray *lines, struct cpu_reading *reading)
{
    enum {
        USER,
        NICE,
        SYSTEM,
        IDLE,
        IOWAIT,
        IRQ,
        SOFTIRQ,
        STEAL,
        FIELDS
    };
    double own_ns = own_usage_read().cpu_ns;
    double now_ns = (double)clock_now_ns();
    g_autofree char *text = sysfs_text("/proc", "stat");
    char *interrupts = text ? strstr(text, "\nintr ") : NULL;
    double tick_ns = 1e9 / (double)sysconf(_SC_CLK_TCK);
    double ticks[FIELDS];
    unsigned cpus = 0;

    reading->own_ns = own_ns;
    reading->capacity_ns = reading->unused_ns = reading->user_ns = NAN;
    reading->all_interrupts = reading->device_interrupts = NAN;
    if (!interrupts || !g_str_has_prefix(text, "cpu "))
        return;

    char *at = text + strlen("cpu ");

    for (int i = 0; i < FIELDS; i++)
        ticks[i] = (double)strtoull(at, &at, 10);
    while ((at = strstr(at + 1, "\ncpu")))
        cpus++;
    reading->capacity_ns = now_ns * cpus;
    reading->unused_ns = (ticks[IDLE] + ticks[IOWAIT] + ticks[STEAL]) * tick_ns;
    reading->user_ns = (ticks[USER] + ticks[NICE]) * tick_ns;
    reading->system_ns = ticks[SYSTEM] * tick_ns;
    reading->starts = sysfs_field(text, "\nprocesses ");
    read_interrupts(interrupts + strlen("\nintr "), lines, reading);
}
