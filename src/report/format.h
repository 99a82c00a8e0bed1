/* The kinds of file that a result can be saved as. */
#pragma once

#include "report/report.h"

struct format;

/* By the name's ending, in either case; NULL if it has none of them. */
const struct format *format_of_name(const char *name);
char *format_write(const struct format *format, const struct result *result, bool verbose);

char *html_render(const struct document *document);
char *markdown_render(const struct document *document);
/* Only its tables. What is aligned to the right is taken for a number. */
char *csv_render(const struct document *document);
