/* For --verify: when each sector was last written, and what is wrong with one that differs. */
#pragma once

#include "base/error.h"
#include "workload/data.h"

/* The stamp's time on data that a file was filled with. Later writes carry milliseconds. */
#define LEDGER_FILL_TIME 0

/* One file's. Jobs may use it at once, as long as their blocks do not overlap. */
struct ledger;

/*
 * `origin` is the stamp of the file's first sector. Unless the file was `filled`, sectors that we
 * have not written are not checked. It covers `file_bytes` from `start_bytes` on.
 */
struct ledger *ledger_new(struct stamp origin, uint64_t start_bytes, uint64_t file_bytes,
                          bool filled, GError **error);
void ledger_free(struct ledger *ledger);
/* Its entries, to be copied into another that covers the same. */
void *ledger_times(const struct ledger *ledger, size_t *bytes);

/* The stamp for a write at `now_ms`, later than that of all it replaces. It is recorded at once. */
struct stamp ledger_stamp_write(struct ledger *ledger, uint64_t offset, size_t length,
                                uint64_t now_ms);
/* Whether any of the range was written since the fill. */
bool ledger_has_writes(const struct ledger *ledger, uint64_t offset, size_t length);
/* `write_bytes` is the size of the latest writes, which tells a torn block from a stale one. */
bool ledger_check(const struct ledger *ledger, const void *buffer, uint64_t offset, size_t length,
                  size_t write_bytes, GError **error);
/* The same for one write, to a file whose first sector would carry `origin`. */
bool ledger_check_against(struct stamp origin, const void *buffer, uint64_t offset, size_t length,
                          GError **error);
