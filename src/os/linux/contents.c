#include "base/list.h"
#include "base/text.h"
#include "os/block.h"
#include "os/claim.h"
#include "os/sysfs.h"

#include <blkid.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static void add_found(blkid_probe probe, const char *key, const char *what, GPtrArray *found)
{
    const char *type;

    if (blkid_probe_lookup_value(probe, key, &type, NULL) == 0) {
        g_autofree char *text = g_strdup_printf("%s %s", type, what);

        text_add_once(found, text);
    }
}

static bool find_signatures(int fd, bool only_raid, GPtrArray *found)
{
    blkid_probe probe = blkid_new_probe();
    int state = -1;

    if (probe && blkid_probe_set_device(probe, fd, 0, 0) == 0) {
        if (only_raid) {
            blkid_probe_filter_superblocks_usage(probe, BLKID_FLTR_ONLYIN, BLKID_USAGE_RAID);
        } else {
            blkid_probe_set_superblocks_flags(probe, BLKID_SUBLKS_TYPE | BLKID_SUBLKS_BADCSUM);
            blkid_probe_enable_partitions(probe, true);
            blkid_probe_set_partitions_flags(probe, BLKID_PARTS_FORCE_GPT);
        }
        while ((state = blkid_do_probe(probe)) == 0) {
            add_found(probe, "TYPE", "signature", found);
            add_found(probe, "PTTYPE", "partition table", found);
        }
    }
    blkid_free_probe(probe);
    return state > 0;
}

/* libblkid calls these blank without a look. An idle one may hold the blocks of mounted volumes. */
static bool is_inner_volume(const char *device)
{
    g_autofree char *uuid = device ? sysfs_text(device, "dm/uuid") : NULL;

    return uuid && g_regex_match_simple("^(LVM-.*-.|stratis-1-private|CRYPT-SUBDEV-)", uuid,
                                        G_REGEX_RAW, 0);
}

/* An array's partition table can show on an idle member, whose "partitions" are then its data. */
static bool check_whole_disk(const char *device, GError **error)
{
    g_autofree char *disk = device ? block_whole_disk(device) : NULL;

    if (!disk || text_equal(disk, device))
        return true;

    g_autoptr(GPtrArray) found = LIST_OF(g_free);
    int disk_fd = block_open(disk, O_RDONLY);

    if (disk_fd < 0)
        return refuse(error, "cannot open its disk, %s, to look for a RAID signature: %s",
                      block_name(disk), g_strerror(errno));

    bool searched_all = find_signatures(disk_fd, true, found);

    close(disk_fd);
    if (found->len)
        return refuse(error, "found %s on its disk, %s; wipefs lists it", (char *)found->pdata[0],
                      block_name(disk));
    return searched_all || refuse(error, "cannot read its disk, %s, to look for a RAID signature",
                                  block_name(disk));
}

bool claim_check_contents(int fd, const char *name, GError **error)
{
    g_autofree char *device = block_device_at(fd);

    if (is_inner_volume(device))
        return refuse(error, "it is a pool, or another inner part of someone's volumes");

    g_autoptr(GPtrArray) found = LIST_OF(g_free);
    bool searched_all = find_signatures(fd, false, found);
    g_autofree char *list = text_join(found, "and");
    g_autofree char *quoted = text_shell_word(name);

    if (found->len)
        return refuse(error,
                      "found %s. If nothing on it matters, erase that first with: "
                      "wipefs --all %s",
                      list, quoted);
    return searched_all ? check_whole_disk(device, error)
                        : refuse(error, "cannot read it to look for signatures");
}
