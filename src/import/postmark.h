/* PostMark's config language. Nothing in it is ever run, and no file that it names is written. */
#pragma once

#include "base/units.h"
#include "model/postmark.h"

#define POSTMARK_MOST_TEXT_BYTES MIB

struct postmark_location {
    char *path;
    char *place; /* "FILE:LINE"; NULL for the default, which is "." */
};

struct postmark_run {
    struct postmark_config config;
    GPtrArray *locations; /* one for each of the config's weights */
};

/* Hands over the text of the config, or of a file that it loads, unless it is over the limit. */
typedef GString *postmark_loader(const char *path, GError **error);

/*
 * One struct postmark_run for each `run`, or for the final settings if there is none. Adds a line
 * to `remarks` for whatever is passed over.
 */
GPtrArray *postmark_read(const char *path, postmark_loader *load, GPtrArray *remarks,
                         GError **error);
