#include "os/scsi.h"

#include "base/units.h"
#include "os/block.h"
#include "os/sysfs.h"

#include <fcntl.h>
#include <scsi/sg.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    /* Long enough for a spin-up, a full cache's flush or a drive's own retries. */
    TIMEOUT_MS = 60000,
    HOST_TIMED_OUT = 0x03,
    LOG_SENSE = 0x4d,
    LOG_CURRENT_VALUES = 0x40,
    LOG_TEMPERATURE = 0x0d,
    LOG_CELSIUS_AT = 9,
    NO_TEMPERATURE = 0xff,
};

enum scsi_outcome scsi_send(int fd, struct scsi_command *command)
{
    int direction = command->writes ? SG_DXFER_TO_DEV : SG_DXFER_FROM_DEV;
    sg_io_hdr_t header = {
        .interface_id = 'S',
        .dxfer_direction = command->data_bytes ? direction : SG_DXFER_NONE,
        .cmd_len = command->cdb_bytes,
        .cmdp = command->cdb,
        .dxfer_len = command->data_bytes,
        .dxferp = command->data,
        .mx_sb_len = sizeof command->sense,
        .sbp = command->sense,
        .timeout = TIMEOUT_MS,
    };

    if (ioctl(fd, SG_IO, &header) != 0)
        return SCSI_NOT_SENT;
    if (header.host_status == HOST_TIMED_OUT)
        return SCSI_TIMED_OUT;
    command->ended_short = command->data_bytes && header.resid > 0;
    if (header.sb_len_wr)
        return SCSI_SENSE;
    if (header.status || header.host_status || header.driver_status)
        return SCSI_LOST;
    return header.resid ? SCSI_SHORT : SCSI_DONE;
}

/* Device-mapper hands commands on without moving their addresses, so a volume does not count. */
bool scsi_reach_of(int fd, struct scsi_reach *reach)
{
    g_autofree char *device = block_device_at(fd);
    g_autofree char *disk = device ? block_whole_disk(device) : NULL;

    if (!disk || !sysfs_has(disk, "device/scsi_disk"))
        return false;

    double start = sysfs_has(device, "partition") ? sysfs_number(device, "start") : 0;
    double size = sysfs_number(device, "size");
    double disk_size = sysfs_number(disk, "size");
    double sector_bytes = sysfs_number(disk, "queue/logical_block_size");
    /* Each page of the buffer may take a segment of its own. */
    double command_bytes = fmin(sysfs_number(disk, "queue/max_hw_sectors_kb") * KIB,
                                sysfs_number(disk, "queue/max_segments") * getpagesize());

    if (!is_known(start + size + disk_size + sector_bytes + command_bytes))
        return false;
    *reach = (struct scsi_reach){
        .disk_bytes = (uint64_t)disk_size * 512,
        .start_bytes = (uint64_t)start * 512,
        .size_bytes = (uint64_t)size * 512,
        .sector_bytes = (uint32_t)sector_bytes,
        .command_bytes = (uint32_t)fmin(command_bytes, GIB),
        .writable = (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDWR && sysfs_number(device, "ro") == 0,
        .disk = g_steal_pointer(&disk),
    };
    return true;
}

double scsi_temperature_c(int fd)
{
    uint8_t page[16] = {0};
    struct scsi_command command = {
        .cdb = {LOG_SENSE, 0, LOG_CURRENT_VALUES | LOG_TEMPERATURE, [8] = sizeof page},
        .cdb_bytes = 10,
        .data = page,
        .data_bytes = sizeof page,
    };
    enum scsi_outcome outcome = scsi_send(fd, &command);
    bool answered = (outcome == SCSI_DONE || outcome == SCSI_SHORT) &&
                    (page[0] & 0x3f) == LOG_TEMPERATURE && page[3] >= 6;
    uint8_t celsius = page[LOG_CELSIUS_AT];

    return answered && celsius && celsius != NO_TEMPERATURE ? (double)celsius : NAN;
}
