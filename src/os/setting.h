/* A disk's switchable settings. A disk is its folder in /sys. */
#pragma once

#include "model/facts.h"

/* In the order in which they are to be written: a write may reset those that follow it. */
enum setting {
    SETTING_WRITE_CACHE,
    SETTING_QUEUE_DEPTH,
    SETTING_SCHEDULER,
    SETTING_NR_REQUESTS,
    SETTING_MAX_SECTORS_KB,
    SETTING_READ_AHEAD_KB,
    SETTING_COUNT,
};

extern const char *const setting_names[SETTING_COUNT];

bool setting_find(const char *name, enum setting *setting);
/* Refuses a value that no disk could take. */
bool setting_check_value(enum setting setting, const char *value, GError **error);
char *setting_read(const char *disk, enum setting setting, GError **error);
/* Adds those that the disk has, by name. */
void setting_read_all(const char *disk, json_t *values);
/* Sends the drive no command. NULL if the kernel does not know. */
char *setting_read_from_kernel(const char *disk, enum setting setting);
/* Refuses what a write is all but sure to fail on, without trying. */
bool setting_foresee(const char *disk, enum setting setting, const char *value, GError **error);
/* Writes it unless it is in force already, and refuses unless it then reads back the same. */
bool setting_write(const char *disk, enum setting setting, const char *value, GError **error);
/* The same, but a disk that can save it across a power cut does. */
bool setting_keep(const char *disk, enum setting setting, const char *value, GError **error);

#define SETTING_BOOT_FILE "/etc/udev/rules.d/99-ioverdict.rules"

/* The lines for SETTING_BOOT_FILE that put the values that are not NULL in force at each boot. */
char *setting_boot_rule(const char *disk, const char *const values[SETTING_COUNT]);
