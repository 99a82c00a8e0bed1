#include "os/linux/scsi_cache.h"

#include "os/block.h"
#include "os/scsi.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    MODE_SENSE = 0x1a,
    MODE_SELECT = 0x15,
    NO_DESCRIPTORS = 0x08,
    PAGE_FORMAT = 0x10,
    CACHING_PAGE = 0x08,
    PAGE_SAVABLE = 0x80,
    WRITE_CACHE = 0x04,
    MOST_TRIES = 3,
};

/* As both commands carry it, without block descriptors. */
struct mode_data {
    uint8_t length; /* of all that follows */
    uint8_t medium;
    uint8_t device_flags;
    uint8_t descriptor_bytes;
    uint8_t page[60]; /* its code, the length of the rest, its flags */
};

/* A disk turns one command down to tell of a reset, or of another machine's change. */
static int send_command(const char *disk, struct scsi_command command)
{
    int fd = block_open(disk, O_RDONLY);
    enum scsi_outcome outcome = fd < 0 ? SCSI_NOT_SENT : SCSI_SENSE;

    for (int i = 0; i < MOST_TRIES && outcome == SCSI_SENSE; i++)
        outcome = scsi_send(fd, &command);

    int problem = outcome == SCSI_NOT_SENT ? errno : EINVAL;

    if (fd >= 0)
        close(fd);
    return outcome == SCSI_DONE || outcome == SCSI_SHORT ? 0 : problem;
}

static int read_page(const char *disk, struct mode_data *data)
{
    int problem = send_command(
        disk, (struct scsi_command){{MODE_SENSE, NO_DESCRIPTORS, CACHING_PAGE, 0, sizeof *data},
                                    6,
                                    .data = data,
                                    .data_bytes = sizeof *data});
    size_t start = MIN(data->descriptor_bytes, sizeof data->page);

    /* Some disks send descriptors all the same. */
    memmove(data->page, data->page + start, sizeof data->page - start);
    data->page[0] &= (uint8_t)~PAGE_SAVABLE;

    size_t end = start + 2 + data->page[1];
    bool whole = data->page[1] && end <= sizeof data->page && end + 3 <= data->length;

    return problem || (data->page[0] == CACHING_PAGE && whole) ? problem : EINVAL;
}

int scsi_read_write_cache(const char *disk, bool *enabled)
{
    struct mode_data data = {0};
    int problem = read_page(disk, &data);

    *enabled = data.page[2] & WRITE_CACHE;
    return problem;
}

int scsi_switch_write_cache(const char *disk, bool enabled)
{
    struct mode_data data = {0};
    int problem = read_page(disk, &data);
    uint8_t bytes = (uint8_t)(offsetof(struct mode_data, page) + 2 + data.page[1]);

    if (problem)
        return problem;
    data.length = data.device_flags = data.descriptor_bytes = 0;
    data.page[2] = (uint8_t)((data.page[2] & ~WRITE_CACHE) | (enabled ? WRITE_CACHE : 0));
    return send_command(disk, (struct scsi_command){{MODE_SELECT, PAGE_FORMAT, 0, 0, bytes},
                                                    6,
                                                    .writes = true,
                                                    .data = &data,
                                                    .data_bytes = bytes});
}
