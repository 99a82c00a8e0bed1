/* The block devices under a target, and their counters. On Linux a device is its /sys folder. */
#pragma once

#include "model/counter.h"

#include <glib.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/stat.h>

#define DEEPEST_STACK 16

/* Commands that were sent past the block layer, which does not count them. */
struct block_tally {
    _Atomic uint64_t reads;
    _Atomic uint64_t bytes_read;
    _Atomic uint64_t writes;
    _Atomic uint64_t bytes_written;
    _Atomic uint64_t flushes;
    const _Atomic unsigned *in_flight; /* NULL if the kernel's driver has them */
    bool polled;                       /* they are waited for by spinning */
};

struct block_stack {
    GPtrArray *tops;   /* what holds the target: a disk, partition or volume; several for btrfs */
    GPtrArray *leaves; /* the disks and partitions at the bottom; none for memory or a network */
    dev_t number;      /* of the target, or of its file system; 0 if unknown */
    GArray *interrupt_lines;         /* of unsigned: their controllers' */
    const struct block_tally *tally; /* if set, it stands in for the kernel's counters */
};

struct block_stack *block_stack_new(void);
void block_stack_free(struct block_stack *stack);
/* Adds a device and, through device-mapper and md, all below it. */
void block_stack_add(struct block_stack *stack, const char *device);
/* A descriptor that is good for block_stack_of and mount_of, even without the right to read. */
int block_open_to_look(const char *path, bool is_device);
/* The devices under an open directory, file or block device. */
struct block_stack *block_stack_of(int fd);

/* Whether it is a disk, partition or volume. */
bool block_is_device(const struct stat *status);
/* NULL if there is no such device. */
char *block_device_of(dev_t number);
/* NULL unless `fd` is an open device. On Linux only. */
char *block_device_at(int fd);
/* The disk that a partition is on, or a copy of `device`. */
char *block_whole_disk(const char *device);
/* "sda1", which is part of `device`. */
const char *block_name(const char *device);
/* Opens its node in /dev, provided that the node is this device. -1 and errno. */
int block_open(const char *device, int flags);
/* The devices that a disk or volume passes its requests to; none at the bottom. */
GPtrArray *block_below(const char *device);
/* Appends the interrupt lines (of unsigned) that serve a disk. */
void block_add_interrupt_lines(GArray *lines, const char *disk);

/* Sets the COUNTER_DEVICE_* totals, summed over the leaves. */
void block_read_counters(const struct block_stack *stack, struct counters *counters);
/* Requests that the leaves' drivers hold at this moment; NAN if unknown. */
double block_in_flight(const struct block_stack *stack);

typedef struct block_stack block_stack_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(block_stack_t, block_stack_free)
