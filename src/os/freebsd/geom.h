/* The disks, and the partitions, labels and volumes on them. This only reads text. */
#pragma once

#include "base/error.h"

#define GEOM_TABLE "kern.geom.conftxt"

struct provider {
    char *node; /* "/dev/ada0p2" */
    double size_bytes;
    double sector_bytes;
    double start_bytes;           /* NAN unless it is a partition */
    const struct provider *below; /* NULL for a disk */
};

/* A volume on several disks is listed once for each. `text` may be NULL. */
GPtrArray *geom_parse(const char *text);
const struct provider *geom_disk_of(const struct provider *provider);
/* The one with this node; if `disk` is not NULL, as it lies on that disk. */
const struct provider *geom_find(const GPtrArray *providers, const char *node, const char *disk);
