#include "guard/undo.h"

#include "base/list.h"
#include "base/text.h"
#include "os/block.h"
#include "os/clock.h"
#include "os/handover.h"
#include "os/machine.h"
#include "os/setting.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define TREE_PREFIX ".ioverdict-"
#define DEEPEST_TREE 8
/* Disks may have to spin up, one after the other. */
#define RETURN_NS (60 * SECOND)

char *undo_tree_path(const char *parent)
{
    g_autofree char *id = g_uuid_string_random();
    g_autofree char *name = g_strconcat(TREE_PREFIX, id, NULL);

    return g_build_filename(parent, name, NULL);
}

/* A path is any bytes, and JSON holds only UTF-8. */
static json_t *entry_for(const char *kind, const char *path)
{
    g_autofree char *escaped = g_strescape(path, NULL);

    return json_pack("{s:s, s:s}", "kind", kind, "path", escaped);
}

json_t *undo_entry_for_tree(const char *path)
{
    return entry_for("tree", path);
}

static json_t *entry_for_this_boot(const char *kind, const char *path)
{
    json_t *entry = entry_for(kind, path);
    g_autofree char *boot_id = machine_boot_id();

    facts_set_text(entry, "boot_id", boot_id);
    return entry;
}

bool undo_is_void(const json_t *entry)
{
    g_autofree char *boot_id = machine_boot_id();

    return facts_text(entry, "boot_id") && !text_equal(boot_id, facts_text(entry, "boot_id"));
}

json_t *undo_entry_for_settings(const char *disk)
{
    json_t *entry = entry_for_this_boot("settings", disk);

    setting_read_all(disk, entry);
    return entry;
}

json_t *undo_entry_for_controller(const char *controller)
{
    json_t *entry = entry_for_this_boot("controller", controller);
    g_autoptr(GPtrArray) devices = handover_devices(controller);

    facts_set_flag(entry, "names_by_itself", handover_names_by_itself());
    FOR_EACH (const char, device, devices) {
        g_autofree char *berth = handover_berth(device);
        g_autofree char *disk = block_whole_disk(device);
        bool whole = text_equal(disk, device);
        json_t *kept = whole ? undo_entry_for_settings(disk) : json_object();

        facts_set_flag(kept, "read_only",
                       handover_is_read_only(device) && (whole || !handover_is_read_only(disk)));
        json_object_set_new(facts_group(entry, "devices"), berth, kept);
    }
    return entry;
}

const char *undo_subject(const json_t *entry)
{
    const char *path = facts_text(entry, "path");

    return path ? path : "";
}

bool undo_is_about(const json_t *entry, const char *path)
{
    g_autofree char *own = g_strcompress(undo_subject(entry));

    return text_equal(own, path);
}

bool undo_is_settings(const json_t *entry)
{
    return text_equal(facts_text(entry, "kind"), "settings");
}

static bool is_controller(const json_t *entry)
{
    return text_equal(facts_text(entry, "kind"), "controller");
}

const char *undo_deed(const json_t *entry)
{
    if (is_controller(entry))
        return "gave the kernel back the controller";
    return undo_is_settings(entry) ? "restored the settings of" : "removed";
}

/* Returns an errno. It works from open directories, so a swapped path leads nowhere else. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_TREE. */
static int remove_directory(int parent, const char *name, int depth)
{
    /* A mount point says that it is busy, and so is never entered. */
    if (unlinkat(parent, name, AT_REMOVEDIR) == 0)
        return 0;
    if ((errno != ENOTEMPTY && errno != EEXIST) || depth > DEEPEST_TREE)
        return errno;

    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    int problem = 0;

    if (!folder)
        return errno;
    for (const struct dirent *entry; !problem && (entry = readdir(folder));)
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, "..") &&
            unlinkat(fd, entry->d_name, 0) != 0 && errno != ENOENT)
            problem = errno == EISDIR || errno == EPERM
                          ? remove_directory(fd, entry->d_name, depth + 1)
                          : errno;
    closedir(folder);
    if (!problem && unlinkat(parent, name, AT_REMOVEDIR) != 0)
        problem = errno;
    return problem;
}

bool undo_tree(int parent, const char *path, GError **error)
{
    g_autofree char *name = g_path_get_basename(path);

    if (!g_str_has_prefix(name, TREE_PREFIX) || !g_uuid_string_is_valid(name + strlen(TREE_PREFIX)))
        return fail(error, "will not remove %s, which is not a tree of ours", path);

    int problem = remove_directory(parent, parent == AT_FDCWD ? path : name, 0);

    return !problem || problem == ENOENT ||
           fail(error, "cannot remove %s: %s", path, g_strerror(problem));
}

static bool undo_settings(const json_t *entry, const char *disk, GError **error)
{
    bool restored = true;

    if (!g_file_test(disk, G_FILE_TEST_IS_DIR))
        return true;
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        const char *value = facts_text(entry, setting_names[setting]);

        if (value && !setting_write(disk, setting, value, unless_set(error)))
            restored = false;
    }
    if (!restored)
        g_prefix_error(error, "cannot restore a setting: ");
    return restored;
}

bool undo_disks(const json_t *entry, uint64_t deadline_ns, GError **error)
{
    g_autofree char *controller = g_strcompress(undo_subject(entry));
    bool restored = true;
    const char *berth;
    json_t *kept;

    json_object_foreach (json_object_get(entry, "devices"), berth, kept) {
        g_autofree char *device = handover_await(controller, berth, facts_flag(kept, "read_only"),
                                                 deadline_ns, unless_set(error));

        restored &= device && undo_settings(kept, device, unless_set(error));
    }
    return restored;
}

static bool undo_controller(const json_t *entry, const char *controller, GError **error)
{
    uint64_t deadline_ns = clock_now_ns() + RETURN_NS;
    g_autoptr(GPtrArray) disks = g_ptr_array_new();
    bool was_ours = false;
    const char *berth;
    json_t *kept;

    json_object_foreach (json_object_get(entry, "devices"), berth, kept)
        if (undo_is_settings(kept))
            g_ptr_array_add(disks, (char *)berth);
    if (!handover_give_back(controller, disks, facts_flag(entry, "names_by_itself"), deadline_ns,
                            &was_ours, error))
        return false;
    /* A disk that is gone for good fails the first try only, or it would hold up every run. */
    return !g_file_test(controller, G_FILE_TEST_IS_DIR) ||
           undo_disks(entry, deadline_ns, was_ours ? error : NULL) || !was_ours;
}

bool undo_apply(const json_t *entry, GError **error)
{
    g_autofree char *path = g_strcompress(undo_subject(entry));

    if (is_controller(entry))
        return undo_controller(entry, path, error);
    return undo_is_settings(entry) ? undo_settings(entry, path, error)
                                   : undo_tree(AT_FDCWD, path, error);
}
