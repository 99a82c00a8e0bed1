/* The streams' files on disk: lays them out, opens them, and in the end keeps or removes them. */
#pragma once

#include "workload/file_plan.h"

struct depot {
    struct file_plan *plan;
    GPtrArray *filesystems; /* struct target: a directory on each that holds files of ours */
    bool accepted;          /* every check has passed, so files may have changed */
    struct ensemble *last_user;
};

struct depot *depot_new(const struct target *target, const GPtrArray *destroy_data, bool as_named);
/* Frees it, even if it fails to remove or record a file. */
bool depot_close(struct depot *depot, GError **error);

/* Makes what the set-up's streams need and is not there yet, once every check has passed. */
bool depot_lay_out(struct depot *depot, const struct setup_plan *setup, GError **error);
/* Empties a fresh file again, so that each repeat has to allocate it. */
bool depot_renew(const struct planned_file *file, GError **error);

/* A descriptor of the stream's own, with its flags; or -1. */
int depot_open(const struct depot *depot, const struct stream_plan *stream,
               const struct holding *holding, GError **error);
/* What holds the file, for its devices. */
const struct target *depot_holder(const struct depot *depot, const struct planned_file *file);
