/* Our AHCI driver on a scripted controller: what QEMU's cannot be made to do. */
#include "ata/ahci/ahci.h"
#include "ata/own.h"
#include "base/units.h"
#include "os/machine.h"
#include "scripted.h"

#include <errno.h>
#include <string.h>

#define TASKS 100
#define VICTIM 37
#define BLOCK 4096

static const struct ata_identity identity = {.sector_bytes = 512, .multi_count = 16, .lba48 = true};

struct rig {
    struct scripted *controller;
    struct ahci_port *port;
    uint8_t *buffers;
    void *queue;
    struct ata_task tasks[TASKS];
};

static void tell_the_disk(const struct rig *rig)
{
    uint8_t sector[512];

    scripted_identify(rig->controller, sector);
    ahci_set_disk(rig->port, sector);
}

static struct rig *rig_new(bool interrupts)
{
    struct rig *rig = g_new0(struct rig, 1);

    rig->controller = scripted_new();
    rig->port = ahci_open(&rig->controller->device, SCRIPTED_PORT, NULL);
    g_assert_nonnull(rig->port);
    g_assert_true(ahci_set_interrupts(rig->port, interrupts, NULL));
    ahci_set_tags(rig->port, 32);
    tell_the_disk(rig);
    rig->buffers = memory_map(SCRIPTED_BYTES);
    rig->queue = ata_ahci.open(rig->port, TASKS, rig->buffers, SCRIPTED_BYTES, NULL);
    for (uint32_t i = 0; i < TASKS * BLOCK / 4; i++)
        ((uint32_t *)rig->controller->data)[i] = i;
    return rig;
}

static void rig_free(struct rig *rig)
{
    ata_ahci.close(rig->queue);
    ahci_close(rig->port);
    memory_unmap(rig->buffers, SCRIPTED_BYTES);
    scripted_free(rig->controller);
    g_free(rig);
}

static void submit_read(struct rig *rig, unsigned index, enum ata_protocol protocol)
{
    rig->tasks[index] =
        (struct ata_task){ata_transfer(&identity, protocol, false, SCRIPTED_BASE + index * 8, 8),
                          rig->port,
                          rig->buffers + index * BLOCK,
                          {ATA_NOT_SENT}};
    ata_ahci.submit(rig->queue, &rig->tasks[index]);
}

/* Each comes back once, and those that are done have their data. Returns how many are not. */
static unsigned reap_all(struct rig *rig)
{
    bool seen[TASKS] = {0};
    unsigned failed = 0;

    for (int i = 0; i < TASKS; i++) {
        struct ata_task *task = ata_ahci.reap(rig->queue, UINT64_MAX);
        ptrdiff_t index = task - rig->tasks;

        g_assert_false(seen[index]);
        seen[index] = true;
        failed += task->answer.outcome != ATA_DONE;
        if (task->answer.outcome == ATA_DONE && task->data)
            g_assert_cmpmem(task->data, BLOCK, rig->controller->data + index * BLOCK, BLOCK);
    }
    g_assert_null(ata_ahci.reap(rig->queue, UINT64_MAX));
    g_assert_cmpuint(*ahci_in_flight(rig->port), ==, 0);
    return failed;
}

static unsigned read_all(struct rig *rig, enum ata_protocol protocol)
{
    memset(rig->buffers, 0, TASKS * BLOCK);
    for (unsigned i = 0; i < TASKS; i++)
        submit_read(rig, i, protocol);
    return reap_all(rig);
}

static void test_a_queue_fills_its_tags(void)
{
    for (unsigned tags = 2; tags <= 32; tags *= 4) {
        struct rig *rig = rig_new(false);

        ahci_set_tags(rig->port, tags);
        g_assert_cmpuint(read_all(rig, ATA_NCQ), ==, 0);
        g_assert_cmpuint(rig->controller->most_at_once, ==, tags);
        g_assert_cmpuint(rig->controller->sleeps, ==, 0);
        rig_free(rig);
    }
}

/* The controller aborts if a flush or a plain read meets a queued one. */
static void test_kinds_take_turns(void)
{
    for (int interrupts = 0; interrupts < 2; interrupts++) {
        struct rig *rig = rig_new(interrupts);

        for (unsigned i = 0; i < TASKS; i++) {
            rig->tasks[i] = (struct ata_task){ata_flush(&identity), rig->port};
            if (i % 10 == 9)
                ata_ahci.submit(rig->queue, &rig->tasks[i]);
            else
                submit_read(rig, i, i % 7 ? ATA_NCQ : (enum ata_protocol)(i % 3));
        }
        g_assert_cmpuint(reap_all(rig), ==, 0);
        g_assert_cmpuint(rig->controller->commands[0xe7], ==, TASKS / 10);
        g_assert_cmpint(rig->controller->sleeps > 0, ==, interrupts);
        /* An interrupt that was lost would have cost a whole sleep. */
        g_assert_cmpuint(rig->controller->now_ns, <, 100 * MILLISECOND);
        rig_free(rig);
    }
}

static void test_a_long_command_is_scattered(void)
{
    struct rig *rig = rig_new(false);
    uint32_t bytes = 9 * MIB + 512;
    struct ata_task task = {ata_transfer(&identity, ATA_NCQ, true, SCRIPTED_BASE + 1, bytes / 512),
                            rig->port, rig->buffers + BLOCK};

    for (uint32_t i = 0; i < SCRIPTED_BYTES / 4; i++)
        ((uint32_t *)rig->buffers)[i] = ~i;
    ata_ahci.submit(rig->queue, &task);
    g_assert_cmpint(ata_ahci.reap(rig->queue, UINT64_MAX)->answer.outcome, ==, ATA_DONE);
    g_assert_cmpmem(rig->controller->data + 512, bytes, task.data, bytes);

    task.data = rig->buffers + SCRIPTED_BYTES - bytes + 512;
    ata_ahci.submit(rig->queue, &task);
    g_assert_cmpint(ata_ahci.reap(rig->queue, UINT64_MAX)->answer.problem, ==, EFAULT);
    rig_free(rig);
}

#define ANY UINT_MAX

static const struct mishap {
    const char *name;
    enum ata_protocol protocol;
    enum fault fault;
    enum error_log log;
    const char *words; /* for the command that met it; NULL if another may be blamed */
    unsigned failed;
    unsigned link_resets;
} mishaps[] = {
    {"unreadable", ATA_DMA, FAULT_UNREADABLE, .words = "at sector 11042563100461: the medium", 1,
     0},
    {"unreadable-busy", ATA_PIO, FAULT_UNREADABLE_AND_BUSY, .words = "the medium", 1, 1},
    {"short", ATA_DMA, FAULT_SHORT, .words = "only part", 1, 0},
    {"silent", ATA_DMA, FAULT_SILENT, .words = "in time", 1, 1},
    {"garbled", ATA_DMA, FAULT_GARBLED, .words = "lost", 1, 1},
    {"queued-log", ATA_NCQ, FAULT_UNREADABLE, LOG_GOOD, "at sector 11042563100461: the medium", 1,
     0},
    {"queued-no-log", ATA_NCQ, FAULT_UNREADABLE, LOG_MISSING, "failed: the medium", 1, ANY},
    {"queued-damaged-log", ATA_NCQ, FAULT_UNREADABLE, LOG_DAMAGED, "failed: the medium", 1, ANY},
    {"queued-once", ATA_NCQ, FAULT_UNREADABLE_ONCE, LOG_MISSING, NULL, 1, 1},
    {"queued-silent", ATA_NCQ, FAULT_SILENT, .words = "in time", 1, 1},
    {"queued-stuck", ATA_NCQ, FAULT_SILENT_AND_RUNNING, .words = "in time", 1, 1},
    {"queued-garbled", ATA_NCQ, FAULT_GARBLED, .words = "lost", ANY, 1},
};

static void test_a_mishap_is_told_and_survived(const void *data)
{
    const struct mishap *mishap = data;

    for (int interrupts = 0; interrupts < 2; interrupts++) {
        struct rig *rig = rig_new(interrupts);
        struct scripted *controller = rig->controller;
        const struct ata_task *victim = &rig->tasks[VICTIM];

        controller->fault = mishap->fault;
        controller->log = mishap->log;
        controller->sector = SCRIPTED_BASE + VICTIM * 8 + 5;
        controller->read_ns = 5 * MILLISECOND;
        controller->link_resets = 0;

        unsigned failed = read_all(rig, mishap->protocol);
        g_autofree char *words = ata_describe_failure(&victim->command, &victim->answer);

        if (mishap->words && !strstr(words, mishap->words))
            g_error("%s", words);
        g_assert_true(failed == mishap->failed || (mishap->failed == ANY && failed <= 32));
        g_assert_true(controller->link_resets == mishap->link_resets || mishap->link_resets == ANY);
        g_assert_cmpuint(controller->controller_resets, ==,
                         1 + (mishap->fault == FAULT_SILENT_AND_RUNNING));
        g_assert_cmpuint(controller->now_ns, <, 70 * SECOND);
        if (victim->answer.outcome == ATA_TIMED_OUT)
            g_assert_cmpuint(controller->now_ns, >, 30 * SECOND);
        controller->fault = FAULT_NONE;
        g_assert_cmpuint(read_all(rig, mishap->protocol), ==, 0);
        rig_free(rig);
    }
}

static void test_nothing_is_sent_after_the_link_changed(void)
{
    struct rig *rig = rig_new(false);

    rig->controller->fault = FAULT_SWAPPED;
    rig->controller->sector = SCRIPTED_BASE + VICTIM * 8;
    g_assert_cmpuint(read_all(rig, ATA_DMA), ==, TASKS - VICTIM);
    rig->controller->fault = FAULT_NONE;
    g_assert_cmpuint(read_all(rig, ATA_DMA), ==, TASKS);
    g_assert_cmpuint(rig->controller->commands[0x25], ==, VICTIM + 1);
    rig_free(rig);
}

/* The reset brings another disk, turns the write cache on, or forgets the multi-sector count. */
static void test_nothing_is_sent_to_a_disk_that_a_reset_changed(void)
{
    for (int change = 0; change < 3; change++) {
        struct rig *rig = rig_new(false);
        struct scripted *controller = rig->controller;

        controller->serial_after_reset = change == 0 ? 'b' : 'a';
        controller->write_cache = change != 1;
        controller->multi_count = change == 2 ? 8 : 0;
        tell_the_disk(rig);
        controller->fault = FAULT_GARBLED;
        controller->sector = SCRIPTED_BASE + VICTIM * 8;
        g_assert_cmpuint(read_all(rig, ATA_DMA), ==, TASKS - VICTIM);
        g_assert_cmpuint(controller->commands[0x25], ==, VICTIM + 1);
        rig_free(rig);
    }
}

static void test_a_controller_that_vanishes(void)
{
    struct rig *rig = rig_new(false);

    rig->controller->fault = FAULT_VANISHED;
    g_assert_cmpuint(read_all(rig, ATA_NCQ), ==, TASKS);
    rig_free(rig);
}

static void test_a_wait_ends_on_time(void)
{
    for (int interrupts = 0; interrupts < 2; interrupts++) {
        struct rig *rig = rig_new(interrupts);
        uint64_t start_ns = rig->controller->now_ns;

        rig->controller->fault = FAULT_SILENT;
        rig->controller->sector = SCRIPTED_BASE;
        submit_read(rig, 0, ATA_NCQ);
        g_assert_null(ata_ahci.reap(rig->queue, 0));
        g_assert_cmpuint(*ahci_in_flight(rig->port), ==, 1);
        g_assert_null(ata_ahci.reap(rig->queue, MILLISECOND));
        g_assert_cmpfloat_with_epsilon((double)(rig->controller->now_ns - start_ns), 1.01e6, 1.1e4);
        rig->controller->ignored = 0;
        rig->controller->fault = FAULT_NONE;
        rig_free(rig);
    }
}

static void test_a_start_that_fails(void)
{
    static const struct {
        enum fault fault;
        const char *words;
    } cases[] = {
        {FAULT_ENDLESS_RESET, "the controller did not finish its reset"},
        {FAULT_VANISHED, "the controller did not finish its reset"},
        {FAULT_NO_LINK, "the link of port 3 did not come up"},
        {FAULT_NEVER_READY, "the disk on port 3 stayed busy after a reset"},
        {FAULT_OPTICAL, "what is on port 3 is no disk"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct scripted *controller = scripted_new();
        g_autoptr(GError) error = NULL;

        controller->fault = cases[i].fault;
        g_assert_null(ahci_open(&controller->device, SCRIPTED_PORT, &error));
        g_assert_cmpstr(error->message, ==, cases[i].words);
        g_assert_cmpuint(controller->now_ns, <, 35 * SECOND);
        scripted_free(controller);
    }
}

/* As the kernel had it: the write cache off, and 8 sectors a block. */
static struct ata_disk disk_under_the_kernel(struct scripted *controller)
{
    struct ata_disk disk = {.first_sector = SCRIPTED_BASE, .sectors = SCRIPTED_BYTES / 512};

    controller->multi_count = 8;
    scripted_identify(controller, disk.identify);
    disk.identity = identify_decode(disk.identify);
    return disk;
}

static void test_features_outlast_the_reset(void)
{
    struct scripted *controller = scripted_new();
    struct ata_disk disk = disk_under_the_kernel(controller);
    struct own_disk *own = own_disk_open(&disk, &controller->device, SCRIPTED_PORT, MIB, NULL);

    g_assert_true(controller->write_cache);
    g_assert_true(own_disk_configure(own, &(struct own_wishes){0}, NULL));
    g_assert_false(controller->write_cache);
    g_assert_cmpuint(controller->multi_count, ==, 8);
    g_assert_cmphex(controller->mode, ==, 0x45);
    g_assert_true(own_disk_configure(own, &(struct own_wishes){"PIO4", "on"}, NULL));
    g_assert_true(controller->write_cache);
    g_assert_cmphex(controller->mode, ==, 0x0c);
    g_assert_false(ata_check_protocol(&disk.identity, ATA_DMA, NULL));
    g_assert_true(own_disk_configure(own, &(struct own_wishes){"MWDMA2"}, NULL));
    g_assert_cmphex(controller->mode, ==, 0x22);
    g_assert_true(ata_check_protocol(&disk.identity, ATA_NCQ, NULL));
    g_assert_true(own_disk_close(own, NULL));
    g_assert_cmpuint(controller->commands[0xea], ==, 1);
    scripted_free(controller);
}

static void test_a_plain_controller(void)
{
    struct scripted *controller = scripted_new();
    struct ata_disk disk = disk_under_the_kernel(controller);
    struct ata_command command;

    controller->capabilities = 0x00000005;
    controller->device.await_interrupt = NULL;

    struct own_disk *own = own_disk_open(&disk, &controller->device, SCRIPTED_PORT, MIB, NULL);

    g_assert_false(own_disk_configure(own, &(struct own_wishes){.interrupts = true}, NULL));
    g_assert_true(own_disk_configure(own, &(struct own_wishes){0}, NULL));
    g_assert_false(ata_check_protocol(&disk.identity, ATA_NCQ, NULL));
    for (enum ata_protocol protocol = ATA_PIO; protocol <= ATA_DMA; protocol++) {
        g_assert_cmpint(ata_disk_transfer(&disk, protocol, false, 0, 2 * MIB, &command), ==, 0);
        g_assert_cmpuint(command.sectors, ==, ((unsigned[]){1, 8, 2048})[protocol]);
    }
    g_assert_true(own_disk_close(own, NULL));
    scripted_free(controller);
}

static void test_another_disk_is_refused(void)
{
    struct scripted *controller = scripted_new();
    struct ata_disk disk = disk_under_the_kernel(controller);
    g_autoptr(GError) error = NULL;

    controller->serial = 'b';
    g_assert_null(own_disk_open(&disk, &controller->device, SCRIPTED_PORT, MIB, &error));
    g_assert_cmpstr(error->message, ==, "another disk answers on its port");
    scripted_free(controller);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/ahci/tags", test_a_queue_fills_its_tags);
    g_test_add_func("/ahci/kinds", test_kinds_take_turns);
    g_test_add_func("/ahci/scatter", test_a_long_command_is_scattered);
    for (size_t i = 0; i < G_N_ELEMENTS(mishaps); i++) {
        g_autofree char *path = g_strconcat("/ahci/mishap/", mishaps[i].name, NULL);

        g_test_add_data_func(path, &mishaps[i], test_a_mishap_is_told_and_survived);
    }
    g_test_add_func("/ahci/link-changed", test_nothing_is_sent_after_the_link_changed);
    g_test_add_func("/ahci/reset-changed", test_nothing_is_sent_to_a_disk_that_a_reset_changed);
    g_test_add_func("/ahci/vanished", test_a_controller_that_vanishes);
    g_test_add_func("/ahci/timed-wait", test_a_wait_ends_on_time);
    g_test_add_func("/ahci/failed-start", test_a_start_that_fails);
    g_test_add_func("/ahci/features", test_features_outlast_the_reset);
    g_test_add_func("/ahci/plain-controller", test_a_plain_controller);
    g_test_add_func("/ahci/another-disk", test_another_disk_is_refused);
    return g_test_run();
}
