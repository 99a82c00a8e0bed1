#include "base/text.h"

#include "base/list.h"

#include <string.h>

#define LONGEST_WORD 40

char *text_printable(const char *text, bool keep_lines)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_new(NULL);

    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);

        if (g_unichar_isprint(letter) || (keep_lines && (letter == '\n' || letter == '\t')))
            g_string_append_unichar(out, letter);
        else
            g_string_append_printf(out, "\\x%02x", letter);
    }
    return g_string_free(out, false);
}

bool text_is_plain_word(const char *text)
{
    return *text && !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=.,/:@%")];
}

char *text_shell_word(const char *text)
{
    return text_is_plain_word(text) ? g_strdup(text) : g_shell_quote(text);
}

char *text_join(const GPtrArray *words, const char *conjunction)
{
    GString *out = g_string_new(NULL);

    FOR_EACH (const char, word, words) {
        if (word_index > 0 && word_index + 1 == words->len)
            g_string_append_printf(out, " %s ", conjunction);
        else if (word_index > 0)
            g_string_append(out, ", ");
        g_string_append(out, word);
    }
    return g_string_free(out, false);
}

void text_add_once(GPtrArray *words, const char *word)
{
    if (!g_ptr_array_find_with_equal_func(words, word, g_str_equal, NULL))
        g_ptr_array_add(words, g_strdup(word));
}

/* Insertions, deletions, replacements and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, LONGEST_WORD);
    size_t columns = strnlen(b, LONGEST_WORD);
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {0};

    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;

            if (i && j) {
                bool differs = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
                size_t gap = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;

                best = MIN(gap, cost[i - 1][j - 1] + differs);
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

const char *text_nearest(const char *typed, const GPtrArray *known)
{
    size_t length = strspn(typed, "-") + 2;
    size_t best = 2 + strlen(typed) / 4;
    const char *nearest = NULL;

    FOR_EACH (const char, word, known) {
        bool cut_short = strlen(typed) > length && g_str_has_prefix(word, typed);
        size_t distance = cut_short ? 1 : edit_distance(typed, word);

        if (distance < best) {
            best = distance;
            nearest = word;
        }
    }
    return nearest;
}

bool refuse_unknown(GError **error, const char *what, const char *typed, const GPtrArray *known)
{
    const char *nearest = text_nearest(typed, known);

    if (nearest)
        return refuse(error, "unknown %s '%s'; did you mean '%s'?", what, typed, nearest);

    g_autofree char *choices = text_join(known, "or");

    return refuse(error, "unknown %s '%s'; choose from %s", what, typed, choices);
}
