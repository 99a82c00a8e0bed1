#include "report/format.h"

#include "model/result_file.h"

struct format {
    const char *ending;
    enum layout layout;
    char *(*render)(const struct document *document); /* NULL for the result file itself */
};

static const struct format formats[] = {
    {".json"},
    {".html", LAYOUT_PAGE, html_render},
    {".htm", LAYOUT_PAGE, html_render},
    {".md", LAYOUT_MESSAGE, markdown_render},
    {".csv", LAYOUT_VALUES, csv_render},
};

const struct format *format_of_name(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);

    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_str_has_suffix(lower, formats[i].ending))
            return &formats[i];
    return NULL;
}

char *format_write(const struct format *format, const struct result *result, bool verbose)
{
    if (!format->render)
        return result_to_text(result);

    g_autoptr(document_t) document = report_build(result, format->layout, verbose);

    return format->render(document);
}
