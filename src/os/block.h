/* The block devices under a target, and their counters. A device is its folder in /sys. */
#pragma once

#include "model/counter.h"

#include <glib.h>
#include <sys/types.h>

struct block_stack {
    GPtrArray *tops;   /* what holds the target: a disk, partition or volume; several for btrfs */
    GPtrArray *leaves; /* the disks and partitions at the bottom; none for memory or a network */
    GArray *interrupt_lines; /* of unsigned: their controllers' */
};

struct block_stack *block_stack_new(void);
void block_stack_free(struct block_stack *stack);
/* Adds a device and, through device-mapper and md, all below it. */
void block_stack_add(struct block_stack *stack, const char *device);
/* The devices under an open directory, file or block device. */
struct block_stack *block_stack_of(int fd);

/* NULL if there is no such device. */
char *block_device_of(dev_t number);
/* The disk that a partition is on, or a copy of `device`. */
char *block_whole_disk(const char *device);

/* Sets the COUNTER_DEVICE_* totals, summed over the leaves. */
void block_read_counters(const struct block_stack *stack, struct counters *counters);
/* Requests that the leaves' drivers hold at this moment; NAN if unknown. */
double block_in_flight(const struct block_stack *stack);

typedef struct block_stack block_stack_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(block_stack_t, block_stack_free)
