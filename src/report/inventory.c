#include "base/list.h"
#include "base/text.h"
#include "model/about.h"
#include "report/sections.h"
#include "report/sheet.h"

static const struct {
    const char *heading;
    const char *forms;
} columns[] = {
    {"size", "{device.size_bytes:size}"},
    {"bus", "{device.bus}"},
    {"driver", "{driver}"},
    {"link", "{usb.speed_mbps} Mb/s|{ata.dma:-/}{ata.mode}|{ata.link_gbps} Gb/s|{ata.mode}|"
             "{pcie.speed_gts} GT/s x{pcie.lanes}"},
    {"model", "{ata.model}|{device.model}|{loop.file}"},
};

static char *count_flaws(const struct result *result)
{
    guint count = result->findings->len;

    if (count == 0)
        return g_strdup("Nothing looks wrong.");
    return g_strdup_printf("%u thing%s wrong.", count, count == 1 ? " looks" : "s look");
}

static void add_list(struct document *document, const struct result *result)
{
    g_autofree char *flaws = count_flaws(result);
    guint count = result->setups->len;

    document_add(document, BLOCK_LEAD, "%u disk%s. %s", count, count == 1 ? "" : "s", flaws);

    struct block *table = document_add_table(document, "lrllll");

    table_add_row(table, "disk", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        table_add_cell(table, TONE_PLAIN, columns[i].heading);
    FOR_EACH (const struct setup, setup, result->setups) {
        table_add_row(table, setup->name, NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
            g_autofree char *text = sheet_phrase(columns[i].forms, setup->facts);

            table_add_cell(table, TONE_PLAIN, text ? text : "-");
        }
    }
}

static void add_lead(struct document *document, const struct result *result)
{
    const struct setup *first = result->setups->pdata[0];
    g_autofree char *flaws = count_flaws(result);
    g_autofree char *kind =
        sheet_phrase("{ata.transport} disk|{device.bus} disk|disk", first->facts);
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    FOR_EACH (const struct setup, setup, result->setups)
        g_ptr_array_add(names, setup->name);

    g_autofree char *list = text_join(names, "and");
    const char *subject = first->target ? first->target : facts_text(first->facts, "device.name");

    if (result_is_about(result, ABOUT_IDENTIFY))
        document_add(document, BLOCK_LEAD, "%s is the IDENTIFY data of a %s. %s", first->name, kind,
                     flaws);
    else if (result_is_about(result, ABOUT_PASTE))
        document_add(document, BLOCK_LEAD, "No measurement, but facts of %s. %s", list, flaws);
    else if (!facts_text(first->facts, "device.name"))
        document_add(document, BLOCK_LEAD, "%s is on no disk that this system shows%s.",
                     first->name,
                     facts_flag(first->facts, "fs.in_memory") ? ": its files are in memory" : "");
    else if (!facts_text(first->facts, "fs.type") &&
             text_equal(list, facts_text(first->facts, "device.name")))
        document_add(document, BLOCK_LEAD, "%s is a whole %s. %s", subject, kind, flaws);
    else
        document_add(document, BLOCK_LEAD, "%s is on the %s %s. %s", subject,
                     names->len > 1 ? "disks" : kind, list, flaws);
}

static void add_sheets(struct document *document, const struct result *result, bool verbose)
{
    FOR_EACH (const struct setup, setup, result->setups) {
        const char *key;
        json_t *value;

        if (result->setups->len > 1)
            document_add(document, BLOCK_PARAGRAPH, "%s:", setup->name);
        sheet_add(document, setup->facts);
        if (!verbose)
            continue;
        document_add(document, BLOCK_PARAGRAPH, "Facts:");
        json_object_foreach (setup->facts, key, value) {
            g_autofree char *text = facts_describe(setup->facts, key);

            document_add(document, BLOCK_DETAIL, "%s: %s", key, text);
        }
    }
}

static void add_changes(struct document *document, const struct result *result)
{
    static const char *const keys[] = {"disk", "key", "old", "new"};
    const json_t *changes = json_object_get(result->run, "changes");
    g_autofree char *channel = facts_describe(result->run, "channel");

    if (result_is_about(result, ABOUT_SET))
        document_add(document, BLOCK_LEAD, "Set, and read back.");
    else
        document_add(document, BLOCK_LEAD, "%s was reset and probed again.%s", channel,
                     json_array_size(changes) ? "" : " No fact changed.");

    struct block *table = document_add_table(document, "llll");

    table_add_row(table, "disk", "", "was", "now", NULL);
    for (size_t i = 0; i < json_array_size(changes); i++) {
        table_add_row(table, NULL);
        for (size_t j = 0; j < G_N_ELEMENTS(keys); j++) {
            g_autofree char *text = facts_describe(json_array_get(changes, i), keys[j]);

            table_add_cell(table, TONE_PLAIN, text);
        }
    }
}

static void add_boot_rules(struct document *document, const struct result *result)
{
    const json_t *rules = json_object_get(result->run, "boot_rules");
    const char *file = facts_text(result->run, "boot_file");

    if (!file)
        return;
    document_add(document, BLOCK_PARAGRAPH,
                 "This lasts until the next boot. To keep it, add to %s:", file);
    for (size_t i = 0; i < json_array_size(rules); i++)
        if (json_is_string(json_array_get(rules, i)))
            document_add(document, BLOCK_DRAWING, "%s\n",
                         json_string_value(json_array_get(rules, i)));
}

void report_inventory(const struct report *report)
{
    const struct result *result = report->result;
    struct document *document = report->document;
    bool changed = result_is_about(result, ABOUT_SET) || result_is_about(result, ABOUT_REINIT);
    bool listed = result_is_about(result, ABOUT_ALL_DISKS);

    if (changed)
        add_changes(document, result);
    else if (listed)
        add_list(document, result);
    else
        add_lead(document, result);
    if (report->verbose || (!changed && !listed))
        add_sheets(document, result, report->verbose && !report->page);
    FOR_EACH (const struct finding, finding, result->findings) {
        bool named = result->setups->len > 1 && finding->setup;

        document_add(document, BLOCK_NOTE, "%s", finding->text)->title = g_strdup_printf(
            "Note (%s)%s%s", finding->id, named ? ", " : "", named ? finding->setup : "");
    }
    FOR_EACH (const char, remark, result->remarks)
        document_add(document, BLOCK_PARAGRAPH, "%s", remark);
    add_boot_rules(document, result);
}
