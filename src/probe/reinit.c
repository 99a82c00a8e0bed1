#include "base/list.h"
#include "base/text.h"
#include "guard/hold.h"
#include "guard/undo.h"
#include "os/claim.h"
#include "os/clock.h"
#include "os/libata.h"
#include "os/platform.h"
#include "os/signals.h"
#include "probe/change.h"
#include "probe/inventory.h"

#include <unistd.h>

/* After a reset the kernel adds and removes disks in the background. */
#define POLL_NS (50 * MILLISECOND)
#define QUIET_NS (300 * MILLISECOND)
#define MOST_WAIT_NS (15 * SECOND)

static bool hold_channel(const char *channel, const GPtrArray *disks, GArray *held, GError **error)
{
    FOR_EACH (const char, disk, disks) {
        g_autoptr(GError) problem = NULL;

        if (!hold_unused(disk, held, &problem) || !claim_check_readers(disk, &problem))
            return refuse(
                error,
                "will not reset %s, which %s is on: %s. With --force its I/O waits for the "
                "reset, and fails if the disk does not come back",
                block_name(channel), block_name(disk), problem->message);
    }
    return true;
}

static void describe_channel(const char *channel, struct result *result)
{
    g_autoptr(GPtrArray) disks = libata_channel_disks(channel);

    FOR_EACH (const char, disk, disks)
        inventory_add_disk(result, disk);
}

static bool was_slowed(const json_t *facts)
{
    return facts_number(facts, "ata.slowdowns") > 0 ||
           (facts_flag(facts, "ata.ncq_supported") && facts_flag(facts, "ata.dma") &&
            facts_number(facts, "queue.depth") > 1 && !facts_flag(facts, "ata.ncq"));
}

/* The limits that the kernel sets after errors outlast a reset. Only a new disk is free of them. */
static bool detach_slowed(const GPtrArray *disks, const struct result *before, bool unused,
                          struct result *result, GError **error)
{
    FOR_EACH (const char, disk, disks) {
        const struct setup *setup = result_find_setup(before, block_name(disk));

        if (!setup || !was_slowed(setup->facts))
            continue;
        if (unused && !libata_detach(disk, error))
            return false;
        g_ptr_array_add(
            result->remarks,
            g_strdup_printf("The kernel had slowed %s down after errors%s", setup->name,
                            unused
                                ? ", so it was detached and found anew."
                                : ". That is lifted only when no disk on the channel is in use."));
    }
    return true;
}

static void await_disks(const char *channel, guint expected)
{
    uint64_t deadline_ns = clock_now_ns() + MOST_WAIT_NS;

    for (uint64_t quiet_ns = 0;
         quiet_ns < QUIET_NS && clock_now_ns() < deadline_ns && !stop_requested();) {
        g_autoptr(GPtrArray) disks = libata_channel_disks(channel);

        quiet_ns = disks->len >= expected ? quiet_ns + POLL_NS : 0;
        clock_sleep_ns(POLL_NS);
    }
}

/* Its name may have changed; its place has not. */
static const struct setup *at_same_place(const struct result *among, const struct setup *setup)
{
    const char *port = facts_text(setup->facts, "ata.port");

    FOR_EACH (const struct setup, other, among->setups)
        if (port ? text_equal(port, facts_text(other->facts, "ata.port"))
                 : text_equal(setup->name, other->name))
            return other;
    return NULL;
}

static bool compare_channel(const struct result *before, struct result *result, GError **error)
{
    FOR_EACH (const struct setup, now, result->setups) {
        const struct setup *then = at_same_place(before, now);

        if (then)
            change_record(result, now->name, then->facts, now->facts);
        else
            g_ptr_array_add(result->remarks, g_strdup_printf("%s is new.", now->name));
    }
    FOR_EACH (const struct setup, then, before->setups)
        if (!at_same_place(result, then))
            return fail(error, "%s did not come back after the reset; 'dmesg' may say why",
                        then->name);
    return true;
}

static bool reset_channel(const char *channel, bool force, GArray *held, struct result *result,
                          GError **error)
{
    g_autoptr(GPtrArray) disks = libata_channel_disks(channel);
    bool unused = hold_channel(channel, disks, held, force ? NULL : error);

    if (!unused && !force)
        return false;

    g_autoptr(result_t) before = result_new();
    g_autoptr(json_t) as_they_were = undo_entry_for_controller(channel);
    g_autoptr(GError) unrestored = NULL;

    describe_channel(channel, before);

    bool detached = detach_slowed(disks, before, unused, result, error);

    /* An open disk keeps its name taken, and would come back under another. */
    hold_release(held);
    /* Even after a failure, as only this brings back those that were detached. */
    if (!libata_reset(channel, unless_set(error)))
        return false;
    await_disks(channel, disks->len);
    if (unused && !undo_disks(as_they_were, clock_now_ns(), &unrestored))
        g_ptr_array_add(result->remarks, g_strdup(unrestored->message));
    describe_channel(channel, result);
    facts_set_text(result->run, "channel", block_name(channel));
    return detached && compare_channel(before, result, error);
}

bool change_reinit(const struct target *target, bool force, struct result *result, GError **error)
{
    const GPtrArray *tops = target->stack->tops;
    g_autofree char *channel =
        target->kind == TARGET_DEVICE && tops->len == 1 ? libata_channel(tops->pdata[0]) : NULL;
    g_autoptr(GArray) held = g_array_new(false, false, sizeof(int));

    if (!platform_require_linux("reinit", error))
        return false;
    if (!channel)
        return refuse(error, "%s is not a disk on an ATA channel; 'ioverdict info' lists the disks",
                      target->name);
    if (geteuid() != 0)
        return refuse(error, "only root can reset %s", block_name(channel));

    bool fine = reset_channel(channel, force, held, result, error);

    hold_release(held);
    return fine;
}
