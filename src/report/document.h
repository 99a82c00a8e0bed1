/* A report as blocks of plain text, tables and charts. Each output format renders this one model.
 */
#pragma once

#include "report/chart.h"

/* Nobody reads more charts than this makes. */
enum {
    MOST_MARKS_IN_SECTION = 2000
};

enum block_kind {
    BLOCK_LEAD,  /* the answer */
    BLOCK_ALERT, /* what must be known before the answer is read */
    BLOCK_HEADING,
    BLOCK_APPENDIX, /* a heading over what few will read */
    BLOCK_PARAGRAPH,
    BLOCK_CAUSE,
    BLOCK_NOTE,
    BLOCK_DETAIL,  /* belongs to the paragraph before it */
    BLOCK_COMMAND, /* likewise, and is meant to be copied */
    BLOCK_TABLE,
    BLOCK_CHART,
    BLOCK_DRAWING, /* lines that must stay as they are */
};

struct cell {
    char *text;
    enum tone tone;
};

struct block {
    enum block_kind kind;
    char *title; /* may be NULL; it leads into the text */
    char *text;
    /* Of a table, by column: 'r' right, 'l' left, 'f' left and never cut, 'w' left and wrapped. */
    const char *alignment;
    struct chart *chart;
    GPtrArray *rows; /* each a list of struct cell; the first is the heading */
};

struct document {
    GPtrArray *blocks;
    unsigned marks_drawn; /* since the last heading, as is the next */
    unsigned charts_left_out;
};

struct document *document_new(void);
void document_free(struct document *document);
struct block *document_add(struct document *document, enum block_kind kind, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Takes the chart. It is left out if it is empty, or if its section has drawn its fill. */
bool document_add_chart(struct document *document, struct chart *chart);
static inline bool document_is_full(const struct document *document)
{
    return document->marks_drawn >= MOST_MARKS_IN_SECTION;
}

/* Says how many charts were left out, if any, and lets the next section draw its own fill. */
void document_end_section(struct document *document);

/* `alignment` is static text. A table with no row but its heading is left out. */
struct block *document_add_table(struct document *document, const char *alignment);
/* Starts a row with these cells, which end in NULL. */
void table_add_row(struct block *table, ...) G_GNUC_NULL_TERMINATED;
void table_add_cell(struct block *table, enum tone tone, const char *text);

/* An empty one beyond the end of a short row. */
const struct cell *row_cell(const GPtrArray *row, guint column);
/* Whether a table has any text in this column. */
bool table_uses_column(const struct block *table, guint column);

static inline bool block_is_empty(const struct block *block)
{
    return block->kind == BLOCK_TABLE && block->rows->len < 2;
}

static inline bool block_is_heading(const struct block *block)
{
    return block->kind == BLOCK_HEADING || block->kind == BLOCK_APPENDIX;
}

static inline bool block_is_detail(const struct block *block)
{
    return block->kind == BLOCK_DETAIL || block->kind == BLOCK_COMMAND;
}

/* Whether a row is set in under the one before it, as its first cell's blanks say. */
static inline bool row_is_indented(const GPtrArray *row)
{
    return row_cell(row, 0)->text[0] == ' ';
}

typedef struct document document_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(document_t, document_free)
