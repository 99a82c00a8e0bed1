/* The options that all reporting commands share: labels, tolerance, outputs and gates. */
#pragma once

#include "cli/options.h"
#include "model/result.h"

bool output_read_tolerance(const struct arguments *arguments, double *tolerance, GError **error);
/* Whether there is one --label for each of `setup_count` set-ups. More or fewer are refused, but
 * for one. */
bool output_check_labels(const struct arguments *arguments, guint setup_count, GError **error);
/* The label for a set-up, or `otherwise`. */
const char *output_label(const struct arguments *arguments, guint setup_count, guint index,
                         const char *otherwise);

/* Refuses now what would fail after the work is done. `inputs` are paths that must not be replaced.
 */
bool output_check(const struct arguments *arguments, guint setup_count, const GPtrArray *inputs,
                  GError **error);
/* Stamps the result with the version, the command line and its label. */
void output_sign(const struct arguments *arguments, struct result *result);
/* Whether -o takes this path for a directory of results. */
bool output_names_directory(const char *path);
/* Does what -o asks for. */
bool output_save(const struct arguments *arguments, const struct result *result, GError **error);
/* Saves and prints. Each is tried even if another fails. */
bool output_deliver(const struct arguments *arguments, const struct result *result, GError **error);
/* Applies --expect and --fail-on-regression. */
enum exit_status output_gate(const struct arguments *arguments, const struct result *result);
