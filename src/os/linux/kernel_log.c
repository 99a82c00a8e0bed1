#include "os/kernel_log.h"

#include "base/list.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define LONGEST_RECORD 8192
#define MOST_RECORDS 10000

#define TROUBLE                                                                                    \
    "error|reset|time(d )?out|abort|failed|exception|frozen|limiting|link (is "                    \
    ")?(down|up|slow)|offline|retr(y|ies)"
/* The parts of a disk's path in /sys that drivers sign their messages with. */
#define SIGNATURE "^(ata\\d+|nvme\\d+|mmc\\d+|virtio\\d+|\\d+:\\d+:\\d+:\\d+|\\d+-[\\d.]+)$"

int kernel_log_open(void)
{
    int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

    if (log >= 0)
        lseek(log, 0, SEEK_END);
    return log;
}

static bool holds_word(const char *message, const char *word)
{
    for (const char *at = message; (at = strstr(at, word)); at++)
        if ((at == message || !g_ascii_isalnum(at[-1])) && !g_ascii_isalnum(at[strlen(word)]))
            return true;
    return false;
}

static bool names_any(const char *message, const GPtrArray *devices)
{
    FOR_EACH (const char, device, devices) {
        g_autofree char *disk = block_whole_disk(device);
        g_auto(GStrv) parts = g_strsplit(disk, "/", -1);

        if (holds_word(message, block_name(device)))
            return true;
        for (char **part = parts; *part; part++)
            if ((!part[1] || g_regex_match_simple(SIGNATURE, *part, 0, 0)) &&
                holds_word(message, *part))
                return true;
    }
    return false;
}

/* A record is "PRIORITY,SEQUENCE,TIME,FLAGS;MESSAGE\n", with other bytes than ASCII escaped. */
void kernel_log_read_trouble(int log, const struct block_stack *stack, json_t *messages)
{
    char record[LONGEST_RECORD];

    for (int i = 0; log >= 0 && i < MOST_RECORDS; i++) {
        ssize_t length = read(log, record, sizeof record - 1);

        /* Records were overwritten before we came to them. */
        if (length < 0 && errno == EPIPE)
            continue;
        if (length <= 0)
            return;
        record[length] = '\0';
        record[strcspn(record, "\n")] = '\0';

        const char *message = strchr(record, ';');

        if (message++ && (names_any(message, stack->leaves) || names_any(message, stack->tops)) &&
            g_regex_match_simple(TROUBLE, message, G_REGEX_CASELESS, 0))
            facts_add(messages, message, 1);
    }
}
