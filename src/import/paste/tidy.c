#include "import/paste/tidy.h"

#include <stdbool.h>
#include <string.h>

#define LONGEST_ESCAPE 256
#define MOST_INITIALS 4

static const struct {
    const char *from;
    char to;
} spellings[] = {
    {"\xc2\xa0", ' '},     {"\xe2\x80\xaf", ' '}, {"\xe2\x80\x89", ' '}, {"\xe2\x80\x9c", '"'},
    {"\xe2\x80\x9d", '"'}, {"\xe2\x88\x92", '-'}, {"\xef\xbc\x88", '('}, {"\xef\xbc\x89", ')'},
    {"\xef\xbb\xbf", ' '}, {"^C", ' '},           {"&nbsp;", ' '},       {"&gt;", '>'},
    {"&lt;", '<'},         {"&amp;", '&'},        {"&quot;", '"'},       {"<pre>", ' '},
    {"</pre>", ' '},       {"<code>", ' '},       {"</code>", ' '},      {"<br>", ' '},
    {"<br/>", ' '},        {"<br />", ' '},       {"```", ' '},
};

struct tidier {
    const char *at;
    const char *end;
    char *out;
    char line_end;
    bool quoted_printable;
    unsigned joined; /* lines that were joined to this one */
};

static bool follows(const struct tidier *tidier, const char *word)
{
    size_t length = strlen(word);

    return (size_t)(tidier->end - tidier->at) >= length && !memcmp(tidier->at, word, length);
}

static bool take(struct tidier *tidier, const char *word)
{
    bool found = follows(tidier, word);

    tidier->at += found ? strlen(word) : 0;
    return found;
}

/* A colour or a cursor's move ends in a letter, and a window's title in a bell. */
static void skip_escape(struct tidier *tidier)
{
    const char *limit = tidier->at + MIN(LONGEST_ESCAPE, tidier->end - tidier->at);
    bool is_title = follows(tidier, "\033]");

    for (const char *at = tidier->at + 1; at < limit && *at != '\n'; at++) {
        if (is_title ? *at == '\a' : g_ascii_isalpha(*at)) {
            tidier->at = at;
            break;
        }
    }
    tidier->at++;
}

static bool decode_printable(struct tidier *tidier)
{
    const char *at = tidier->at;

    if (take(tidier, "=\n") || take(tidier, "=\r\n")) {
        tidier->joined++;
        return true;
    }
    if (tidier->end - at < 3 || !g_ascii_isxdigit(at[1]) || !g_ascii_isxdigit(at[2]))
        return false;

    int byte = g_ascii_xdigit_value(at[1]) << 4 | g_ascii_xdigit_value(at[2]);

    /* Only these need encoding. Anything else is a figure, in a part that was not encoded. */
    if (byte != '=' && byte != ' ' && byte != '\t' && !(byte >= 0x80 && g_ascii_isalpha(at[1])) &&
        !(byte >= 0x80 && tidier->out[-1] & 0x80))
        return false;
    *tidier->out++ = (char)(byte == '\t' ? ' ' : byte);
    tidier->at += 3;
    return true;
}

static void copy_special(struct tidier *tidier)
{
    char byte = *tidier->at;

    if (byte == '\033') {
        skip_escape(tidier);
        return;
    }
    if (byte == '=' && decode_printable(tidier))
        return;
    for (size_t i = 0; !g_ascii_iscntrl(byte) && i < G_N_ELEMENTS(spellings); i++) {
        if (byte == *spellings[i].from && take(tidier, spellings[i].from)) {
            *tidier->out++ = spellings[i].to;
            return;
        }
    }
    tidier->at++;
    if (byte != '\r')
        *tidier->out++ = (char)(g_ascii_iscntrl(byte) ? ' ' : byte);
    else if (!follows(tidier, "\n") && !follows(tidier, "\r\n"))
        *tidier->out++ = '\r';
}

/* "> > ", ">>" or "JD> ". */
static guint8 skip_quoting(struct tidier *tidier)
{
    for (unsigned depth = 0;; depth++) {
        const char *before = tidier->at;

        while (tidier->at < tidier->end && *tidier->at == ' ')
            tidier->at++;
        for (int i = 0;
             i < MOST_INITIALS && tidier->at < tidier->end && g_ascii_isupper(*tidier->at); i++)
            tidier->at++;
        if (tidier->at == tidier->end || (*tidier->at != '>' && *tidier->at != '&') ||
            follows(tidier, ">=") || !(take(tidier, ">") || take(tidier, "&gt;"))) {
            tidier->at = before;
            return (guint8)MIN(depth, G_MAXUINT8);
        }
    }
}

static void copy_line(struct tidier *tidier, const bool *is_special)
{
    for (;;) {
        const char *at = tidier->at;
        const char *end = tidier->end;
        char *out = tidier->out;

        while (at < end && !is_special[(guchar)*at])
            *out++ = *at++;
        tidier->at = at;
        tidier->out = out;
        if (at == end || *at == tidier->line_end)
            return;
        copy_special(tidier);
    }
}

char *tidy(const char *text, size_t length, GByteArray *depths)
{
    char *tidied = g_malloc(length + 3);
    struct tidier tidier = {text, text + length, tidied + 1,
                            memchr(text, '\n', length) ? '\n' : '\r',
                            memmem(text, length, "=3D", 3) != NULL};
    bool is_special[256];

    for (int i = 0; i < 256; i++)
        is_special[i] = g_ascii_iscntrl(i) || (i == '=' && tidier.quoted_printable);
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        is_special[(guchar)*spellings[i].from] = true;
    *tidied = '\0';
    while (tidier.at < tidier.end) {
        guint8 depth = skip_quoting(&tidier);

        copy_line(&tidier, is_special);
        tidier.at += tidier.at < tidier.end;
        for (tidier.joined++; tidier.joined; tidier.joined--) {
            *tidier.out++ = '\n';
            g_byte_array_append(depths, &depth, 1);
        }
    }
    *tidier.out = '\0';
    return tidied;
}
