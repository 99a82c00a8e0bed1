/* --expect and --fail-on-regression: from a result to an exit status. */
#pragma once

#include "model/result.h"

struct expectation {
    char *text;
    char *phase; /* NULL is every phase that has the metric */
    enum metric metric;
    bool at_least;
    bool or_equal;
    double bound;
};

/* "randread.ops_per_s>=50k", "fsync.latency_p99_ns<5ms". */
struct expectation *expectation_parse(const char *text, GError **error);
void expectation_free(struct expectation *expectation);

/* Each adds a line to `reasons` for what made it other than STATUS_DONE. */
enum exit_status gate_expectation(const struct result *result,
                                  const struct expectation *expectation, GPtrArray *reasons);
enum exit_status gate_regression(const struct result *result, GPtrArray *reasons);
