/* Errors travel up as GError; an error's code is the exit status that it ends in. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum exit_status {
    STATUS_DONE = 0,
    STATUS_MISSED = 1,
    STATUS_REFUSED = 2,
    STATUS_FAILED = 3,
    STATUS_UNDECIDED = 4,
    STATUS_SIGNAL_BASE = 128,
};

void error_set(GError **error, enum exit_status status, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Both are false, so that a function can `return refuse(error, ...)`. */
#define refuse(error, ...) (error_set(error, STATUS_REFUSED, __VA_ARGS__), false)
#define fail(error, ...) (error_set(error, STATUS_FAILED, __VA_ARGS__), false)

/* For work that a signal cut short, which needs no message. */
#define interrupted(error) (error_set(error, STATUS_SIGNAL_BASE, "interrupted"), false)

/*
 * For a clean-up whose failure must be heard even after another: takes `later`, and makes it the
 * error or a further line of it. True if `later` is NULL.
 */
bool error_add(GError **error, GError *later);

/* For clean-up steps that run even after a failure: the first error is the one reported. */
static inline GError **unless_set(GError **error)
{
    return error && *error ? NULL : error;
}
