#include "os/linux/symbols.h"

#include "os/sysfs.h"

#include <stdlib.h>
#include <string.h>

#define LONGEST_FUNCTION_BYTES (1 << 17)

struct symbol {
    uint64_t address;
    const char *name;
};

struct symbols {
    char *text;
    GArray *list;
};

static int by_address(const void *a, const void *b)
{
    uint64_t left = ((const struct symbol *)a)->address;
    uint64_t right = ((const struct symbol *)b)->address;

    return (left > right) - (left < right);
}

/* "ADDRESS TYPE NAME [MODULE]". Endings such as .cold and .isra.0 differ from build to build. */
static void add_line(char *line, GArray *list)
{
    char *rest;
    uint64_t address = strtoull(line, &rest, 16);

    if (!address || strlen(rest) < 4 || !strchr("tTwW", rest[1]) ||
        g_str_has_prefix(rest + 3, "__pfx_"))
        return;
    rest[4 + strcspn(rest + 4, ".\t ")] = '\0';
    g_array_append_vals(list, &(struct symbol){address, rest + 3}, 1);
}

struct symbols *symbols_load(GError **error)
{
    struct symbols *symbols = g_new(struct symbols, 1);
    char *position = NULL;

    *symbols = (struct symbols){sysfs_text("/proc", "kallsyms"),
                                g_array_new(false, false, sizeof(struct symbol))};
    for (char *line = symbols->text ? strtok_r(symbols->text, "\n", &position) : NULL; line;
         line = strtok_r(NULL, "\n", &position))
        add_line(line, symbols->list);
    g_array_sort(symbols->list, by_address);
    if (symbols->list->len)
        return symbols;
    symbols_free(symbols);
    error_set(error, STATUS_REFUSED,
              "/proc/kallsyms hides its addresses; it needs root and kernel.kptr_restrict below 2");
    return NULL;
}

void symbols_free(struct symbols *symbols)
{
    g_free(symbols->text);
    g_array_unref(symbols->list);
    g_free(symbols);
}

const char *symbols_name_at(const struct symbols *symbols, uint64_t address)
{
    const struct symbol *first = &g_array_index(symbols->list, struct symbol, 0);

    for (size_t count = symbols->list->len; count > 1; count -= count / 2)
        if (first[count / 2].address <= address)
            first += count / 2;
    return address - first->address < LONGEST_FUNCTION_BYTES ? first->name : "[unknown]";
}
