/* One pass over the text. Where a format's cue stands, that format tries to read on from there. */
#include "import/paste.h"

#include "base/text.h"
#include "import/paste/assemble.h"
#include "import/paste/tidy.h"

#include <string.h>

#define PAIRS (128 * 128)

static const struct format *const formats[] = {
    &format_dd,       &format_time,       &format_bonnie,       &format_postmark,
    &format_ministat, &format_hdparm,     &format_diskinfo,     &format_overhead,
    &format_fio,      &format_fio_json,   &format_fio_terse,    &format_hyperfine,
    &format_gprof,    &format_linux_boot, &format_freebsd_boot, &format_freebsd_tools,
};

struct entry {
    const struct format *format;
    const struct cue *cue;
    struct entry *next;
};

static unsigned pair_of(char first, char second)
{
    return ((unsigned)first & 127) << 7 | ((unsigned)second & 127);
}

/* The cues by their first two bytes, so that most of the text costs one look-up a byte. */
static struct entry **index_cues(void)
{
    struct entry **index = g_new0(struct entry *, PAIRS);

    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        for (const struct cue *cue = formats[i]->cues; cue->text; cue++) {
            const char *seconds = cue->text[1] == '#' ? G_CSET_DIGITS : (char[]){cue->text[1], 0};

            for (; *seconds; seconds++) {
                struct entry **first = &index[pair_of(cue->text[0], *seconds)];
                struct entry entry = {formats[i], cue, *first};

                *first = g_memdup2(&entry, sizeof entry);
            }
        }
    }
    return index;
}

static bool stands_at(const char *cue, const char *at)
{
    for (; *cue; cue++, at++)
        if (*cue == '#' ? !g_ascii_isdigit(*at) : *cue != *at)
            return false;
    return true;
}

static const char *try_cues(struct paste *paste, const struct entry *entry, const char *at)
{
    if (g_ascii_isalpha(at[0]) && g_ascii_isalpha(at[-1]))
        return at + 1;
    for (; entry; entry = entry->next) {
        if (!stands_at(entry->cue->text, at))
            continue;
        paste->format = entry->format;

        const char *end = entry->cue->read(paste, at);

        if (end && end > at)
            return paste->done = end;
    }
    return at + 1;
}

static void read_all(struct paste *paste)
{
    static struct entry **index;

    index = index ? index : index_cues();
    for (const char *at = paste->text; *at;) {
        const struct entry *entry = index[pair_of(at[0], at[1])];

        at = entry ? try_cues(paste, entry, at) : at + 1;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        paste->format = formats[i];
        if (formats[i]->finish)
            formats[i]->finish(paste);
    }
}

struct result *paste_read(const char *text, size_t length, const char *name, GError **error)
{
    g_autoptr(GByteArray) depths = g_byte_array_new();
    g_autofree char *tidied = tidy(text, length, depths);
    g_autoptr(paste_t) paste = paste_new(tidied + 1, depths, name);

    read_all(paste);
    return assemble(paste, error);
}

char *paste_list_formats(void)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        g_ptr_array_add(names, (char *)formats[i]->name);
    return text_join(names, "or");
}
