#include "report/document.h"

#include "base/list.h"

static void cell_free(struct cell *cell)
{
    g_free(cell->text);
    g_free(cell);
}

static void block_free(struct block *block)
{
    g_free(block->title);
    g_free(block->text);
    g_clear_pointer(&block->chart, chart_free);
    g_clear_pointer(&block->rows, g_ptr_array_unref);
    g_free(block);
}

struct document *document_new(void)
{
    struct document *document = g_new0(struct document, 1);

    document->blocks = LIST_OF(block_free);
    return document;
}

void document_free(struct document *document)
{
    g_ptr_array_unref(document->blocks);
    g_free(document);
}

static struct block *add_block(struct document *document, enum block_kind kind)
{
    struct block *block = g_new0(struct block, 1);

    block->kind = kind;
    g_ptr_array_add(document->blocks, block);
    return block;
}

struct block *document_add(struct document *document, enum block_kind kind, const char *format, ...)
{
    struct block *block = add_block(document, kind);
    va_list arguments;

    va_start(arguments, format);
    block->text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return block;
}

bool document_add_chart(struct document *document, struct chart *chart)
{
    bool has_data = chart_fit(chart);

    if (!has_data || document_is_full(document)) {
        document->charts_left_out += has_data;
        chart_free(chart);
        return false;
    }
    document->marks_drawn += chart_size(chart);
    add_block(document, BLOCK_CHART)->chart = chart;
    return true;
}

void document_end_section(struct document *document)
{
    if (document->charts_left_out)
        document_add(document, BLOCK_PARAGRAPH,
                     "Charts left out to keep this short: %u. The result file has their data.",
                     document->charts_left_out);
    document->marks_drawn = document->charts_left_out = 0;
}

struct block *document_add_table(struct document *document, const char *alignment)
{
    struct block *table = add_block(document, BLOCK_TABLE);

    table->alignment = alignment;
    table->rows = LIST_OF(g_ptr_array_unref);
    return table;
}

void table_add_row(struct block *table, ...)
{
    va_list arguments;

    g_ptr_array_add(table->rows, LIST_OF(cell_free));
    va_start(arguments, table);
    for (const char *text; (text = va_arg(arguments, const char *));)
        table_add_cell(table, TONE_PLAIN, text);
    va_end(arguments);
}

void table_add_cell(struct block *table, enum tone tone, const char *text)
{
    struct cell *cell = g_new(struct cell, 1);

    *cell = (struct cell){g_strdup(text), tone};
    g_ptr_array_add(table->rows->pdata[table->rows->len - 1], cell);
}

const struct cell *row_cell(const GPtrArray *row, guint column)
{
    static const struct cell empty = {""};

    return column < row->len ? row->pdata[column] : &empty;
}

bool table_uses_column(const struct block *table, guint column)
{
    FOR_EACH (const GPtrArray, row, table->rows)
        if (*row_cell(row, column)->text)
            return true;
    return false;
}
