/* Putting a disk under our own driver: the conditions, the handover, and the way back. */
#pragma once

#include "ata/own.h"
#include "guard/target.h"

struct takeover;

/*
 * Refuses, naming the condition that fails, and changes nothing. `settings` are a set-up's;
 * `offer` is what the disk could do under them.
 */
bool takeover_check(const struct target *target, const json_t *settings, struct ata_identity *offer,
                    GError **error);
/* Adds own_driver.*: whether a disk qualifies, as far as can be seen without claiming any. */
void takeover_add_verdict(const char *disk, json_t *facts);

/*
 * Checks again, and takes the controller. The target loses its descriptor, and the disk may be
 * written only as the target might. No other disk on the controller may be open.
 */
struct takeover *takeover_begin(struct target *target, GError **error);
/* Flushes the disk, and returns when the kernel has all disks again. Frees it either way. */
bool takeover_end(struct takeover *takeover, GError **error);

/* Due before the disk is used. */
bool takeover_apply(struct takeover *takeover, const json_t *settings, GError **error);
struct ata_disk *takeover_disk(const struct takeover *takeover);
void takeover_add_facts(const struct takeover *takeover, json_t *facts);
