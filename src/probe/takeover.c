#include "probe/takeover.h"

#include "ata/ahci/layout.h"
#include "base/list.h"
#include "base/text.h"
#include "guard/hold.h"
#include "guard/journal.h"
#include "os/claim.h"
#include "os/clock.h"
#include "os/handover.h"
#include "os/setting.h"
#include "probe/target_facts.h"

#include <unistd.h>

/* udev reads a disk for a moment whenever it appears, or a writer closes it. */
#define READER_NS (3 * SECOND)
#define POLL_NS (50 * MILLISECOND)

struct takeover {
    char *name;
    char *controller;
    json_t *facts; /* under the kernel */
    struct ata_disk *disk;
    struct pci_device *device;
    struct own_disk *own;
};

static struct own_wishes wishes_of(const json_t *settings)
{
    const char *depth = facts_text(settings, setting_names[SETTING_QUEUE_DEPTH]);
    struct own_wishes wishes = {
        .mode = facts_text(settings, "mode"),
        .write_cache = facts_text(settings, setting_names[SETTING_WRITE_CACHE]),
        .interrupts = text_equal(facts_text(settings, "completion"), "interrupt"),
    };

    if (depth)
        parse_count(depth, 1, G_MAXINT, &wishes.tags, NULL);
    return wishes;
}

static const char *device_of(const struct target *target)
{
    return target->stack->tops->pdata[0];
}

static char *controller_of(const struct target *target, GError **error)
{
    bool may = ((target->kind == TARGET_DEVICE && target->stack->tops->len == 1) ||
                refuse(error, "it takes a SATA disk or a partition of one, such as /dev/sdb")) &&
               (geteuid() == 0 || refuse(error, "only root can do that"));

    return may ? handover_controller(device_of(target), error) : NULL;
}

static bool await_no_readers(const char *disk, GError **error)
{
    for (uint64_t waited_ns = 0; waited_ns < READER_NS; waited_ns += POLL_NS) {
        if (claim_check_readers(disk, NULL))
            return true;
        clock_sleep_ns(POLL_NS);
    }
    return claim_check_readers(disk, error);
}

/* A target that may be written is held already, and so its disk can be held only in parts. */
static bool hold_device(const struct target *target, const char *device, GArray *held,
                        GError **error)
{
    g_autofree char *disk = block_whole_disk(device);
    g_autofree char *target_disk = block_whole_disk(device_of(target));
    bool whole = text_equal(disk, device);
    bool wanted = whole;

    if (target->overwritable && text_equal(disk, target_disk))
        wanted = !whole && !text_equal(device, device_of(target)) &&
                 !text_equal(disk, device_of(target));
    return (!wanted || hold_unused(device, held, error)) &&
           (!whole || await_no_readers(device, error));
}

static bool hold_controller(const struct target *target, const char *controller, GArray *held,
                            GError **error)
{
    g_autoptr(GPtrArray) devices = handover_devices(controller);

    FOR_EACH (const char, device, devices) {
        if (!hold_device(target, device, held, error)) {
            g_prefix_error(error, "every disk on its controller must be unused, and %s is not: ",
                           block_name(device));
            return false;
        }
    }
    return true;
}

static bool name_the_target(bool fine, const char *name, GError **error)
{
    if (!fine)
        g_prefix_error(error, "our own driver cannot take %s: ", name);
    return fine;
}

bool takeover_check(const struct target *target, const json_t *settings, struct ata_identity *offer,
                    GError **error)
{
    struct own_wishes wishes = wishes_of(settings);
    g_autofree char *controller = controller_of(target, error);
    g_autoptr(GArray) held = g_array_new(false, false, sizeof(int));
    bool unused = controller && hold_controller(target, controller, held, error);
    g_autoptr(ata_disk_t) disk = unused ? ata_disk_open(target->fd, error) : NULL;

    hold_release(held);
    if (disk)
        *offer = own_identity(disk->identity, &wishes, handover_has_ncq(device_of(target)));
    return name_the_target(disk && own_check_wishes(disk, &wishes, error), target->name, error);
}

static bool looks_unused(const char *controller, GError **error)
{
    g_autoptr(GPtrArray) devices = handover_devices(controller);

    FOR_EACH (const char, device, devices) {
        g_autofree char *user = claim_find_user(device);

        if (user)
            return refuse(error, "%s, on its controller, is not unused: %s", block_name(device),
                          user);
    }
    return true;
}

void takeover_add_verdict(const char *disk, json_t *facts)
{
    g_autoptr(GError) obstacle = NULL;
    g_autofree char *controller = handover_controller(disk, &obstacle);

    facts_set_flag(facts, "own_driver.qualifies",
                   controller && looks_unused(controller, &obstacle));
    facts_set_text(facts, "own_driver.obstacle", obstacle ? obstacle->message : NULL);
}

/* The disks stay held until they vanish, so that none is mounted in between. */
static bool take_from_kernel(struct takeover *takeover, struct target *target, GError **error)
{
    g_autoptr(GArray) held = g_array_new(false, false, sizeof(int));
    bool taken = hold_controller(target, takeover->controller, held, error) &&
                 journal_record_controller(takeover->controller, error) &&
                 handover_take(takeover->controller, error);

    /* An open disk keeps its name taken, and would come back under another. */
    hold_release(held);
    target_let_go(target);
    return taken;
}

/* The kernel's limit on a command's length stands, as it knows the disks that need one. */
static bool start_driver(struct takeover *takeover, unsigned port, GError **error)
{
    double command_bytes = facts_number(takeover->facts, "queue.max_hw_sectors_kb") * KIB;
    struct block_stack *stack = takeover->disk->stack;

    takeover->device = pci_open(takeover->controller, AHCI_BAR, error);
    if (!takeover->device)
        return false;
    g_ptr_array_set_size(stack->tops, 0);
    g_ptr_array_set_size(stack->leaves, 0);
    g_array_set_size(stack->interrupt_lines, 0);
    pci_add_interrupt_lines(stack->interrupt_lines, takeover->controller);
    takeover->own = own_disk_open(takeover->disk, takeover->device, port,
                                  (uint64_t)or_zero(command_bytes), error);
    return takeover->own != NULL;
}

static bool take(struct takeover *takeover, struct target *target, GError **error)
{
    if (!(takeover->controller = controller_of(target, error)) ||
        !journal_restore_settings(error) || !(takeover->disk = ata_disk_open(target->fd, error)))
        return false;

    unsigned port = handover_port(device_of(target));

    takeover->disk->fd = -1;
    target_add_facts(target, takeover->facts);
    return take_from_kernel(takeover, target, error) && start_driver(takeover, port, error);
}

struct takeover *takeover_begin(struct target *target, GError **error)
{
    struct takeover *takeover = g_new(struct takeover, 1);

    *takeover = (struct takeover){g_strdup(target->name), .facts = json_object()};
    if (name_the_target(take(takeover, target, error), target->name, error))
        return takeover;
    takeover_end(takeover, NULL);
    return NULL;
}

bool takeover_end(struct takeover *takeover, GError **error)
{
    bool flushed = !takeover->own || own_disk_close(takeover->own, error);

    if (!flushed)
        g_prefix_error(error, "%s: ", takeover->name);
    g_clear_pointer(&takeover->device, pci_close);
    g_clear_pointer(&takeover->disk, ata_disk_close);

    bool back = !takeover->controller ||
                journal_restore_controller(takeover->controller, unless_set(error));

    json_decref(takeover->facts);
    g_free(takeover->controller);
    g_free(takeover->name);
    g_free(takeover);
    return flushed && back;
}

bool takeover_apply(struct takeover *takeover, const json_t *settings, GError **error)
{
    struct own_wishes wishes = wishes_of(settings);

    return name_the_target(own_disk_configure(takeover->own, &wishes, error), takeover->name,
                           error);
}

struct ata_disk *takeover_disk(const struct takeover *takeover)
{
    return takeover->disk;
}

void takeover_add_facts(const struct takeover *takeover, json_t *facts)
{
    const char *key;
    json_t *value;

    /* The queue is the block layer's, and the rest is how the kernel drove the link. */
    json_object_foreach (takeover->facts, key, value)
        if (!g_regex_match_simple("^(queue\\.|controller\\.interrupts|ata\\.(port|slowdowns|"
                                  "link_(gbps|limit_gbps|power)))",
                                  key, 0, 0))
            json_object_set(facts, key, value);
    own_disk_add_facts(takeover->own, facts);
}
