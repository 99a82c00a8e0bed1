/* info, set and reinit: each describes disks, the last two after changing them. */
#include "analysis/flaws.h"
#include "base/list.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "model/about.h"
#include "model/address.h"
#include "os/setting.h"
#include "probe/change.h"
#include "probe/inventory.h"
#include "runner/remote/ssh.h"

#include <string.h>

#define MODE_KEY "mode"

typedef bool filler(const struct arguments *arguments, struct result *result, GError **error);

static enum exit_status describe(const struct arguments *arguments, const char *subject,
                                 filler *fill, GError **error)
{
    g_autoptr(result_t) result = result_new_about(subject);

    if (output_check(arguments, 1, arguments->operands, error) && fill(arguments, result, error)) {
        add_flaws(result);
        output_sign(arguments, result);
        output_deliver(arguments, result, error);
    }
    return STATUS_DONE;
}

static bool fill_info(const struct arguments *arguments, struct result *result, GError **error)
{
    const char *path = arguments->operands->len ? arguments->operands->pdata[0] : NULL;
    const char *root = argument(arguments, OPTION_SYSROOT);

    if (arguments->operands->len > 1)
        return refuse(error, "info takes one target, or none for all disks");
    if (root)
        return inventory_add_copied(result, root, path, error);

    g_autofree char *host = path ? address_host(path) : NULL;
    struct login login;

    if (!host)
        return inventory_add(result, path, error);
    return login_from_arguments(arguments, &login, error) &&
           ssh_inspect(host, path, &login, result, error);
}

static struct target *locate_here(const char *path, GError **error)
{
    g_autofree char *host = address_host(path);

    if (!host)
        return target_locate(path, error);
    error_set(error, STATUS_REFUSED, "only run and info take HOST:PATH; give this command on %s",
              host);
    return NULL;
}

static bool refuse_key(const char *key, GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();

    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        g_ptr_array_add(known, (char *)setting_names[setting]);
    g_ptr_array_add(known, MODE_KEY);
    return refuse_unknown(error, "setting", key, known);
}

static bool read_assignment(const char *text, json_t *settings, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, "=", 2);
    enum setting setting = SETTING_COUNT;

    if (g_strv_length(parts) != 2 || !*parts[1])
        return refuse(error, "'%s' should look like KEY=VALUE, as in write-cache=off", text);
    if (!text_equal(parts[0], MODE_KEY) && !setting_find(parts[0], &setting))
        return refuse_key(parts[0], error);
    if (facts_text(settings, parts[0]))
        return refuse(error, "%s is given twice", parts[0]);
    if (!text_equal(parts[0], MODE_KEY) && !setting_check_value(setting, parts[1], error)) {
        g_prefix_error(error, "%s: ", parts[0]);
        return false;
    }
    facts_set_text(settings, parts[0], parts[1]);
    return true;
}

static bool fill_set(const struct arguments *arguments, struct result *result, GError **error)
{
    const GPtrArray *operands = arguments->operands;
    g_autoptr(json_t) settings = json_object();

    if (operands->len < 2)
        return refuse(error,
                      "set takes a device and KEY=VALUE, as in 'set /dev/sdb write-cache=off'");
    for (guint i = 1; i < operands->len; i++)
        if (!read_assignment(operands->pdata[i], settings, error))
            return false;

    g_autoptr(target_t) target = locate_here(operands->pdata[0], error);
    const char *mode = facts_text(settings, MODE_KEY);

    return target && (mode ? change_mode(target, mode, error)
                           : change_settings(target, settings, result, error));
}

static bool fill_reinit(const struct arguments *arguments, struct result *result, GError **error)
{
    if (arguments->operands->len != 1)
        return refuse(error, "reinit takes one device, as in 'reinit /dev/sdb'");

    g_autoptr(target_t) target = locate_here(arguments->operands->pdata[0], error);

    return target && change_reinit(target, argument(arguments, OPTION_FORCE), result, error);
}

static enum exit_status info(const struct arguments *arguments, GError **error)
{
    return describe(arguments, arguments->operands->len ? ABOUT_TARGET : ABOUT_ALL_DISKS, fill_info,
                    error);
}

static enum exit_status set(const struct arguments *arguments, GError **error)
{
    return describe(arguments, ABOUT_SET, fill_set, error);
}

static enum exit_status reinit(const struct arguments *arguments, GError **error)
{
    return describe(arguments, ABOUT_REINIT, fill_reinit, error);
}

static void list_keys(GString *text)
{
    static const char *const meanings[SETTING_COUNT] = {
        [SETTING_WRITE_CACHE] = "on or off: the drive's own cache",
        [SETTING_QUEUE_DEPTH] = "commands that a SATA or SCSI disk holds; 1 turns NCQ off",
        [SETTING_SCHEDULER] = "none, mq-deadline, bfq or kyber, as the kernel offers",
        [SETTING_NR_REQUESTS] = "requests that the kernel queues",
        [SETTING_MAX_SECTORS_KB] = "the largest request that the kernel sends",
        [SETTING_READ_AHEAD_KB] = "how far buffered reads run ahead",
    };

    g_string_append(text, "\nKeys:\n");
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        help_add_entry(text, setting_names[setting], meanings[setting]);
    help_add_entry(text, MODE_KEY, "PIO4, UDMA5 and so on: prints the boot parameter, and exits 2");
}

const struct command_type command_info = {
    .name = "info",
    .id = COMMAND_INFO,
    .operands = "[TARGET]",
    .summary = "show how a disk is driven, and what is wrong",
    .examples = "  ioverdict info                      # all disks\n"
                "  ioverdict info /home                # from the file system to the controller\n"
                "  sudo ioverdict info /dev/sdb        # root also sees its health\n",
    .perform = info,
};

const struct command_type command_set = {
    .name = "set",
    .id = COMMAND_SET,
    .operands = "DEVICE KEY=VALUE",
    .summary = "change a disk's settings, and keep them",
    .examples = "  ioverdict set /dev/sdb write-cache=off\n"
                "  ioverdict set /dev/sdb scheduler=none queue-depth=32\n",
    .perform = set,
    .more_help = list_keys,
};

const struct command_type command_reinit = {
    .name = "reinit",
    .id = COMMAND_REINIT,
    .operands = "DEVICE",
    .summary = "reset a disk's ATA channel, and show what changed",
    .examples = "  ioverdict reinit /dev/sdb\n"
                "  ioverdict reinit /dev/sda --force   # though it is mounted\n",
    .perform = reinit,
};
