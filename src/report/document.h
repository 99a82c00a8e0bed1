/* A report as blocks of plain text and tables. Each output format renders this one model. */
#pragma once

#include "base/error.h"

enum tone {
    TONE_PLAIN,
    TONE_GOOD,
    TONE_BAD,
    TONE_QUIET,
};

enum block_kind {
    BLOCK_LEAD, /* the answer */
    BLOCK_PARAGRAPH,
    BLOCK_DETAIL, /* belongs to the paragraph before it */
    BLOCK_TABLE,
    BLOCK_DRAWING, /* lines that must stay as they are */
};

struct cell {
    char *text;
    enum tone tone;
};

struct block {
    enum block_kind kind;
    char *text;
    const char *alignment; /* of a table, by column: 'r' right, 'l' left, 'f' left and never cut */
    GPtrArray *rows;       /* each a list of struct cell; the first is the heading */
};

struct document {
    GPtrArray *blocks;
};

struct document *document_new(void);
void document_free(struct document *document);
void document_add(struct document *document, enum block_kind kind, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* `alignment` is static text. A table with no row but its heading is left out. */
struct block *document_add_table(struct document *document, const char *alignment);
/* Starts a row with these cells, which end in NULL. */
void table_add_row(struct block *table, ...) G_GNUC_NULL_TERMINATED;
void table_add_cell(struct block *table, enum tone tone, const char *text);

typedef struct document document_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(document_t, document_free)
