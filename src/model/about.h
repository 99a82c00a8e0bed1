/* A result that describes disks, where others measure them. It has a set-up for each disk. */
#pragma once

#include "model/result.h"

#define ABOUT_TARGET "target"
#define ABOUT_ALL_DISKS "disks"
#define ABOUT_IDENTIFY "identify"
#define ABOUT_PASTE "paste"
#define ABOUT_SET "set"
#define ABOUT_REINIT "reinit"

static inline struct result *result_new_about(const char *subject)
{
    struct result *result = result_new();

    facts_set_text(result->run, "about", subject);
    return result;
}

/* NULL for a measurement. */
static inline const char *result_about(const struct result *result)
{
    return facts_text(result->run, "about");
}

static inline bool result_is_about(const struct result *result, const char *subject)
{
    return g_strcmp0(result_about(result), subject) == 0;
}
