/* What the page and its charts share. */
#pragma once

#include "report/chart.h"

/* As text, in an element or in a quoted attribute. */
void html_append_text(GString *out, const char *text);
/* <tag class="...">text</tag> */
void html_append_element(GString *out, const char *tag, const char *class, const char *text);
const char *html_tone_class(enum tone tone);

void html_draw_chart(GString *out, const struct chart *chart);
