#include "os/freebsd/geom.h"

#include "base/list.h"
#include "base/text.h"

#include <math.h>

/* "LEVEL CLASS NAME SIZE SECTOR ...", each after the one that it lies on. */
#define LINE "^(\\d+) (\\S+) (.+?) (\\d+) (\\d+)(?: i \\d+ o (\\d+))?(?: |$)"

enum {
    FIELD_LEVEL = 1,
    FIELD_CLASS,
    FIELD_NAME,
    FIELD_SIZE,
    FIELD_SECTOR,
    FIELD_START,
};

static void provider_free(struct provider *provider)
{
    g_free(provider->node);
    g_free(provider);
}

static struct provider *provider_of(char **fields)
{
    struct provider *provider = g_new(struct provider, 1);
    bool is_partition = text_equal(fields[FIELD_CLASS], "PART") && fields[FIELD_START];

    *provider = (struct provider){
        .node = g_strconcat("/dev/", fields[FIELD_NAME], NULL),
        .size_bytes = g_ascii_strtod(fields[FIELD_SIZE], NULL),
        .sector_bytes = g_ascii_strtod(fields[FIELD_SECTOR], NULL),
        .start_bytes = is_partition ? g_ascii_strtod(fields[FIELD_START], NULL) : NAN,
    };
    return provider;
}

GPtrArray *geom_parse(const char *text)
{
    g_autoptr(GRegex) line = g_regex_new(LINE, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GPtrArray) latest = g_ptr_array_new(); /* by level */
    GPtrArray *providers = LIST_OF(provider_free);

    for (g_regex_match(line, text ? text : "", 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_auto(GStrv) fields = g_match_info_fetch_all(match);
        guint64 level = g_ascii_strtoull(fields[FIELD_LEVEL], NULL, 10);

        if (level > latest->len)
            continue;

        struct provider *provider = provider_of(fields);

        provider->below = level ? latest->pdata[level - 1] : NULL;
        g_ptr_array_set_size(latest, (int)level);
        g_ptr_array_add(latest, provider);
        g_ptr_array_add(providers, provider);
    }
    return providers;
}

const struct provider *geom_disk_of(const struct provider *provider)
{
    while (provider->below)
        provider = provider->below;
    return provider;
}

const struct provider *geom_find(const GPtrArray *providers, const char *node, const char *disk)
{
    FOR_EACH (const struct provider, provider, providers)
        if (text_equal(provider->node, node) &&
            (!disk || text_equal(geom_disk_of(provider)->node, disk)))
            return provider;
    return NULL;
}
