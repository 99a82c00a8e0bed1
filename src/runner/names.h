/*
 * Where a lower name has become free, a disk that the kernel takes back gets another one, which
 * may have been its neighbour's. So each name in a plan is tied at the start to a controller, a
 * port and an identity.
 */
#pragma once

#include "model/plan.h"

struct names;

struct names *names_new(const struct plan *plan);
void names_free(struct names *names);

/* Due after each handover. Fails if a disk is no longer there. */
bool names_follow(struct names *names, GError **error);
/* The path that now leads to what `given` led to at the start. */
const char *names_now(const struct names *names, const char *given);
/* The plan's destroy_data, likewise. */
const GPtrArray *names_destroy_data(const struct names *names);
/* A sentence on the disks whose names are not what they were, or NULL. */
char *names_describe_changes(const struct names *names);
