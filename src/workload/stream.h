/* A stream of requests from one or more jobs, measured slice by slice. */
#pragma once

#include "workload/workload.h"

struct stream;

/* Over the first `size_bytes` of the site's dataset. `steering` may be NULL. */
struct stream *stream_new(const struct site *site, const struct load *load, struct shape shape,
                          uint64_t size_bytes, const struct steering *steering, GError **error);
void stream_free(struct stream *stream);

/* The bytes of each file that it covers, and the number of files. */
const struct course *stream_course(const struct stream *stream);

/* Adds one slice to `reading`. */
bool stream_run(struct stream *stream, struct slice_limit limit, struct reading *reading,
                GError **error);
bool stream_settle(struct stream *stream, struct counters *counters, GError **error);
