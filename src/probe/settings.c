#include "probe/settings.h"

#include "base/list.h"
#include "base/text.h"
#include "guard/journal.h"
#include "os/platform.h"
#include "os/setting.h"

GPtrArray *settings_disks(const struct target *target, const char *name)
{
    bool on_top = text_equal(name, setting_names[SETTING_READ_AHEAD_KB]);
    GPtrArray *disks = LIST_OF(g_free);

    FOR_EACH (const char, device, on_top ? target->stack->tops : target->stack->leaves) {
        g_autofree char *disk = block_whole_disk(device);

        text_add_once(disks, disk);
    }
    return disks;
}

typedef bool disk_action(const char *disk, enum setting setting, const char *value, GError **error);

static bool for_each_disk(const struct target *target, json_t *settings, disk_action *action,
                          GError **error)
{
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        const char *name = setting_names[setting];
        const char *value = facts_text(settings, name);
        g_autoptr(GPtrArray) disks = value ? settings_disks(target, name) : NULL;

        if (!value)
            continue;
        if (!platform_require_linux(name, error))
            return false;
        if (disks->len == 0)
            return refuse(error, "%s is on no block device, so it has no %s", target->name, name);
        /* btrfs reads ahead by a figure of its own, so the disk's would change nothing. */
        if (setting == SETTING_READ_AHEAD_KB && text_equal(target->mount.type, "btrfs"))
            return refuse(error, "%s is on btrfs, which ignores its disks' %s", target->name, name);
        FOR_EACH (const char, disk, disks)
            if (!action(disk, setting, value, error))
                return false;
    }
    return true;
}

static bool has_setting(const char *disk, enum setting setting, const char *value, GError **error)
{
    g_autofree char *now = setting_read(disk, setting, error);

    (void)value;
    return now != NULL;
}

static bool record_disk(const char *disk, enum setting setting, const char *value, GError **error)
{
    (void)setting;
    (void)value;
    return journal_record_settings(disk, error);
}

bool settings_check(const struct target *target, json_t *settings, GError **error)
{
    return for_each_disk(target, settings, has_setting, error);
}

bool settings_rehearse(const struct target *target, json_t *settings, GError **error)
{
    return settings_check(target, settings, error) &&
           for_each_disk(target, settings, setting_foresee, error);
}

bool settings_apply(const struct target *target, json_t *settings, GError **error)
{
    /* Restoring first gives every set-up the same start, whichever ran before it. */
    return settings_check(target, settings, error) && journal_restore_settings(error) &&
           for_each_disk(target, settings, record_disk, error) &&
           for_each_disk(target, settings, setting_write, error);
}
