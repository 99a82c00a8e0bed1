#include "probe/profiler.h"

#include "os/sampler.h"
#include "probe/ticker.h"

#include <unistd.h>

/* Well within the time that a busy CPU takes to fill its ring. */
#define DRAIN_EVERY_MS 150

/* The innermost function that a pattern matches decides. Helpers such as memcpy match none. */
static const struct {
    const char *name;
    const char *pattern;
} layers[] = {
    {"driver",
     "^_*(virtblk|virtio|virtqueue|vp_|vring|nvme|ata_|ahci|sata_|scsi_|sd_|sym_|loop_|lo_|usb|uas_"
     "|[xeuo]hci|mmc|dm_|md_|raid|crypt_|zram|null_|nbd_|mpt3|megasas|blkif|storvsc)"},
    {"block", "^_*(blk|bio_|submit_bio|dd_|deadline_|bfq_|kyber_|elv_|sbitmap_|wbt_|rq_qos|throtl|"
              "tg_|bdev_)"},
    {"file system", "^_*(ext[234]_|jbd2|kjournald|xfs|xlog|btrfs|f2fs|iomap_|shmem_|nfs|fuse_|ovl_|"
                    "zfs|zpl_|zio_|fat_|exfat|ntfs|cifs|smb|ceph|bch2)"},
    {"page cache", "^_*(filemap_|page_cache_|read_pages|ondemand_|generic_perform_write|generic_"
                   "file_|wb_|writeback_|write_cache_pages|do_writepages|balance_dirty|truncate_"
                   "inode|invalidate_|shrink_)"},
    {"scheduling", "^_*(schedule|io_schedule|try_to_wake_up)"},
    {"system call", "^_*(do_syscall|entry_SYSCALL|el0_svc|invoke_syscall)"},
};

#define INTERRUPT_PATTERN                                                                          \
    "^_*(do_softirq|handle_softirqs|common_interrupt|handle_irq_event|irq_thread|softirqentry_"    \
    "text_start)"

enum {
    LAYER_COUNT = G_N_ELEMENTS(layers),
    NO_LAYER = LAYER_COUNT,
    INTERRUPT
};

struct profiler {
    struct sampler *sampler;
    struct ticker *ticker;
    const struct cpu_watch *watch;
    bool children;
    GRegex *patterns[INTERRUPT + 1];
    GHashTable *kinds; /* a function's name, by its address, to its layer + 1 */
    json_t *window;    /* weights */
    json_t *interrupts;
    double own_weight; /* these two cover all windows, and say what a cycle is worth */
    double own_ns;
};

static unsigned kind_of(struct profiler *profiler, const char *function)
{
    unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(profiler->kinds, function));
    unsigned kind = NO_LAYER;

    if (known)
        return known - 1;
    for (unsigned i = INTERRUPT + 1; i-- > 0;)
        if (profiler->patterns[i] && g_regex_match(profiler->patterns[i], function, 0, NULL))
            kind = i;
    g_hash_table_insert(profiler->kinds, (void *)function, GUINT_TO_POINTER(kind + 1));
    return kind;
}

/* An interrupt's chain ends where it broke in, since what lies beyond is only its host. */
static const char *layer_of(struct profiler *profiler, const struct sample *sample, unsigned *depth)
{
    unsigned layer = NO_LAYER;

    for (*depth = 0; *depth < sample->depth;) {
        unsigned kind = kind_of(profiler, sample->functions[(*depth)++]);

        if (kind == INTERRUPT)
            return "interrupts";
        layer = layer == NO_LAYER ? kind : layer;
    }
    return layer < NO_LAYER ? layers[layer].name : sample->depth ? "other kernel" : "user";
}

static bool is_the_loads(const struct profiler *profiler, pid_t pid)
{
    enum task_kind kind = cpu_watch_kind_of(profiler->watch, pid);

    return pid > 0 &&
           (pid == getpid() || kind == TASK_KERNEL || (kind == TASK_NEW && profiler->children));
}

/* A sample that waited for interrupts to come back on lands in the unlock, not in its cause. */
static unsigned innermost_frame(const struct sample *sample, unsigned depth)
{
    return depth > 1 && g_str_has_prefix(sample->functions[0], "_raw_spin_unlock_irq");
}

static void take(void *context, const struct sample *sample)
{
    struct profiler *profiler = context;
    unsigned depth;
    const char *layer = layer_of(profiler, sample, &depth);

    if (!g_str_equal(layer, "interrupts") && !is_the_loads(profiler, sample->pid))
        return;

    g_autoptr(GString) stack = g_string_new(depth ? NULL : "[user]");

    for (unsigned i = depth; i-- > innermost_frame(sample, depth);) {
        unsigned outer = i + 1;

        while (outer < depth && !g_str_equal(sample->functions[outer], sample->functions[i]))
            outer++;
        /* A function that is on the chain twice has the time once. */
        if (outer == depth)
            facts_add(facts_group(profiler->window, "functions"), sample->functions[i],
                      sample->weight);
        g_string_append_printf(stack, "%s%s", stack->len ? ";" : "", sample->functions[i]);
    }
    facts_add(facts_group(profiler->window, "stacks"), stack->str, sample->weight);
    facts_add(facts_group(profiler->window, "layers"), layer, sample->weight);
    if (sample->pid > 0 && is_the_loads(profiler, sample->pid) &&
        cpu_watch_kind_of(profiler->watch, sample->pid) != TASK_KERNEL)
        profiler->own_weight += sample->weight;
}

static void drain(void *profiler)
{
    sampler_drain(((struct profiler *)profiler)->sampler, take, profiler);
}

struct profiler *profiler_new(const struct cpu_watch *watch, bool children, GError **error)
{
    struct sampler *sampler = sampler_open(error);

    if (!sampler)
        return NULL;

    struct profiler *profiler = g_new(struct profiler, 1);

    *profiler = (struct profiler){sampler,
                                  ticker_new(drain, profiler, DRAIN_EVERY_MS),
                                  watch,
                                  children,
                                  .kinds = g_hash_table_new(NULL, NULL),
                                  .window = json_object(),
                                  .interrupts = json_object()};
    for (unsigned i = 0; i < LAYER_COUNT; i++)
        profiler->patterns[i] = g_regex_new(layers[i].pattern, 0, 0, NULL);
    profiler->patterns[INTERRUPT] = g_regex_new(INTERRUPT_PATTERN, 0, 0, NULL);
    return profiler;
}

void profiler_free(struct profiler *profiler)
{
    ticker_free(profiler->ticker);
    sampler_close(profiler->sampler);
    for (unsigned i = 0; i <= INTERRUPT; i++)
        g_clear_pointer(&profiler->patterns[i], g_regex_unref);
    g_hash_table_unref(profiler->kinds);
    json_decref(profiler->window);
    json_decref(profiler->interrupts);
    g_free(profiler);
}

void profiler_get_ready(struct profiler *profiler)
{
    interrupts_add_by_source(profiler->interrupts, -1);
}

void profiler_start(struct profiler *profiler)
{
    ticker_start(profiler->ticker);
    sampler_enable(profiler->sampler, true);
}

double profiler_stop(struct profiler *profiler)
{
    sampler_enable(profiler->sampler, false);
    return ticker_stop(profiler->ticker);
}

void profiler_collect(struct profiler *profiler, double own_cpu_ns, json_t *profile)
{
    interrupts_add_by_source(profiler->interrupts, 1);
    drain(profiler);
    profiler->own_ns += own_cpu_ns;

    bool cycles = sampler_counts_cycles(profiler->sampler);

    facts_add_all(profile, profiler->window,
                  cycles ? profiler->own_ns / MAX(profiler->own_weight, 1) : 1);
    facts_add_all(facts_group(profile, "interrupts"), profiler->interrupts, 1);
    json_object_clear(profiler->window);
    json_object_clear(profiler->interrupts);
}
