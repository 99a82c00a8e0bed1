#include "ata/disk.h"

#include "os/filesystem.h"
#include "os/machine.h"
#include "os/scsi.h"

#include <errno.h>
#include <inttypes.h>

struct ata_answer ata_disk_execute(const struct ata_disk *disk, struct ata_command command,
                                   void *data)
{
    /* A controller that is given memory gets whole pages, so they hold nothing else. */
    size_t bytes = command.data_bytes;
    void *pages = bytes ? memory_map(bytes) : NULL;
    struct ata_task task = {command, disk->port, pages, {ATA_NOT_SENT, ENOMEM}};
    void *queue = pages || !bytes ? disk->transport->open(disk->port, 1, pages, bytes, NULL) : NULL;

    if (queue) {
        disk->transport->submit(queue, &task);
        disk->transport->reap(queue, UINT64_MAX);
        disk->transport->close(queue);
    }
    if (pages)
        memcpy(data, pages, bytes);
    memory_unmap(pages, bytes);
    return task.answer;
}

static bool refuse_command(const struct ata_command *command, const struct ata_answer *answer,
                           GError **error)
{
    g_autofree char *words = ata_describe_failure(command, answer);

    return refuse(error, "%s", words);
}

static bool identify(struct ata_disk *disk, GError **error)
{
    struct ata_command command = ata_identify();
    struct ata_answer answer = ata_disk_execute(disk, command, disk->identify);

    if (answer.outcome != ATA_DONE)
        return refuse_command(&command, &answer, error);
    disk->identity = identify_decode(disk->identify);
    return identify_check(disk->identify, error);
}

/* Behind a bridge that regroups or hides sectors, our addresses would not be the kernel's. */
static bool set_bounds(struct ata_disk *disk, const struct scsi_reach *reach, GError **error)
{
    const struct ata_identity *identity = &disk->identity;
    uint64_t sectors = reach->disk_bytes / reach->sector_bytes;

    if (!identity->lba)
        return refuse(error, "it takes only cylinder, head and sector addresses");
    if (identity->sector_bytes != reach->sector_bytes || identity->sectors != sectors)
        return refuse(error,
                      "the disk has %" PRIu64 " sectors of %u bytes, but the kernel sees %" PRIu64
                      " of %u, so something between them changes addresses",
                      identity->sectors, identity->sector_bytes, sectors, reach->sector_bytes);
    if (reach->start_bytes % reach->sector_bytes ||
        reach->start_bytes + reach->size_bytes > reach->disk_bytes)
        return refuse(error, "the partition does not lie on the disk's sectors");
    disk->first_sector = reach->start_bytes / reach->sector_bytes;
    disk->sectors = reach->size_bytes / reach->sector_bytes;
    disk->writable = reach->writable;
    disk->most_sectors =
        CLAMP(reach->command_bytes / reach->sector_bytes, 1, ata_most_sectors(identity));
    return true;
}

struct ata_disk *ata_disk_open(int fd, GError **error)
{
    struct scsi_reach reach;

    if (!scsi_reach_of(fd, &reach)) {
        error_set(error, STATUS_REFUSED,
                  "it takes an ATA disk or a partition of one, such as /dev/sdb");
        return NULL;
    }

    g_autoptr(ata_disk_t) disk = g_new0(struct ata_disk, 1);

    disk->transport = &ata_passthrough;
    disk->fd = fd;
    disk->port = &disk->fd;
    disk->stack = block_stack_new();
    disk->stack->tally = &disk->tally;
    block_stack_add(disk->stack, reach.disk);
    g_free(reach.disk);
    return identify(disk, error) && set_bounds(disk, &reach, error) ? g_steal_pointer(&disk) : NULL;
}

void ata_disk_close(struct ata_disk *disk)
{
    /* The kernel did not see our writes, so what it has cached since the start may be stale. */
    if (disk->writable && disk->fd >= 0)
        file_evict(disk->fd);
    block_stack_free(disk->stack);
    g_free(disk->failure);
    g_free(disk);
}

/* Only trying tells what the driver allows. A bad sector is for the run itself to report. */
static bool try_a_read(const struct ata_disk *disk, enum ata_protocol protocol, GError **error)
{
    g_autofree void *sector = g_malloc(disk->identity.sector_bytes);
    struct ata_command command;

    if (ata_disk_transfer(disk, protocol, false, 0, disk->identity.sector_bytes, &command))
        return refuse(error, "it has no whole sector");

    struct ata_answer answer = ata_disk_execute(disk, command, sector);

    return answer.outcome != ATA_REFUSED || refuse_command(&command, &answer, error);
}

bool ata_check_protocol(const struct ata_identity *identity, enum ata_protocol protocol,
                        GError **error)
{
    unsigned multi = identity->multi_count;

    if (protocol == ATA_MULTI && (!multi || (multi & (multi - 1))))
        return refuse(error, "its multi-sector count is %u; 'hdparm -m' sets one", multi);
    if (protocol == ATA_DMA && !identity->dma)
        return refuse(error, "the disk has no DMA");
    return protocol != ATA_NCQ || identity->ncq_depth || refuse(error, "the disk has no NCQ");
}

bool ata_disk_check_protocol(const struct ata_disk *disk, enum ata_protocol protocol,
                             GError **error)
{
    return ata_check_protocol(&disk->identity, protocol, error) &&
           try_a_read(disk, protocol, error);
}

static uint32_t most_sectors_of(const struct ata_disk *disk, enum ata_protocol protocol)
{
    if (disk->short_pio && protocol == ATA_PIO)
        return 1;
    if (disk->short_pio && protocol == ATA_MULTI)
        return MIN(disk->identity.multi_count, disk->most_sectors);
    return disk->most_sectors;
}

int ata_disk_transfer(const struct ata_disk *disk, enum ata_protocol protocol, bool writes,
                      uint64_t offset, uint32_t bytes, struct ata_command *command)
{
    uint32_t sector_bytes = disk->identity.sector_bytes;
    uint64_t first = offset / sector_bytes;
    uint32_t count = bytes / sector_bytes;

    if (writes && !disk->writable)
        return EROFS;
    if (!count || offset % sector_bytes || bytes % sector_bytes)
        return EINVAL;
    if (first > disk->sectors || count > disk->sectors - first)
        return ERANGE;
    *command = ata_transfer(&disk->identity, protocol, writes, disk->first_sector + first,
                            MIN(count, most_sectors_of(disk, protocol)));
    return 0;
}

bool ata_disk_account(struct ata_disk *disk, const struct ata_task *task)
{
    const struct ata_command *command = &task->command;
    struct block_tally *tally = &disk->tally;

    if (task->answer.outcome != ATA_DONE) {
        char *words = ata_describe_failure(command, &task->answer);

        if (!g_atomic_pointer_compare_and_exchange(&disk->failure, NULL, words))
            g_free(words);
        return false;
    }
    if (!command->sectors) {
        tally->flushes++;
    } else if (command->writes) {
        tally->writes++;
        tally->bytes_written += command->data_bytes;
    } else {
        tally->reads++;
        tally->bytes_read += command->data_bytes;
    }
    return true;
}
