/* bonnie's one-row table, and bonnie++'s second one. */
#include "base/list.h"
#include "report/classics.h"
#include "report/terminal.h"

#define COLUMNS 6
#define WIDEST_RATE 9999999

static const struct layout {
    const char *heading;
    const char *parts[COLUMNS];
    enum counter amount; /* of the second part, for the first column */
    double amount_unit;
} layouts[] = {
    {"        ---------Sequential Output--------- ---Sequential Input---- --Random---\n"
     "        -Per Char-- ---Block--- --Rewrite-- -Per Char-- ---Block--- ---Seeks---\n"
     "    MiB   KiB/s %CP   KiB/s %CP   KiB/s %CP   KiB/s %CP   KiB/s %CP    /sec %CP\n",
     {"char-output", "block-output", "rewrite", "char-input", "block-input", "seeks"},
     COUNTER_BYTES,
     MIB},
    {"        ---------Sequential Create--------- -----------Random Create-----------\n"
     "        --Create--- ---Stat---- --Delete--- --Create--- ---Stat---- --Delete---\n"
     "  files    /sec %CP    /sec %CP    /sec %CP    /sec %CP    /sec %CP    /sec %CP\n",
     {"seq-create", "seq-stat", "seq-delete", "random-create", "random-stat", "random-delete"},
     COUNTER_OPS,
     1},
};

static const struct phase *part_of(const struct setup *setup, const char *part)
{
    g_autofree char *name = g_strconcat("bonnie/", part, NULL);
    const struct phase *phase = setup_find_phase(setup, name);

    return phase && !phase_is_pasted(phase) ? phase : NULL;
}

/* In seven columns: beyond those, in the next larger unit, which is `step` times as much. */
static void append_number(GString *text, double number, double step)
{
    if (!is_known(number))
        g_string_append_printf(text, "%7s", "-");
    else if (number > WIDEST_RATE)
        g_string_append_printf(text, "%6.0f%c", number / step, step == KIB ? 'M' : 'k');
    else
        g_string_append_printf(text, "%7.*f", number < 100 && number != floor(number), number);
}

/* %CPU is the process's own, as bonnie's is. */
static void append_part(GString *text, const struct phase *phase)
{
    bool by_bytes = phase && phase->primary == METRIC_BYTES_PER_S;
    double rate = phase ? phase_value(phase, phase->primary) : NAN;
    double percent =
        phase ? phase->totals.of[COUNTER_PROCESS_CPU_NS] / 1e7 / phase->totals.of[COUNTER_SECONDS]
              : NAN;

    g_string_append_c(text, ' ');
    append_number(text, by_bytes ? rate / KIB : rate, by_bytes ? KIB : 1000);
    if (isfinite(percent))
        g_string_append_printf(text, " %3.*f", percent < 9.95, percent);
    else
        g_string_append_printf(text, " %3s", "-");
}

static void add_table(const struct report *report, const struct layout *layout)
{
    g_autoptr(GString) rows = g_string_new(NULL);

    FOR_EACH (const struct setup, setup, report->result->setups) {
        const struct phase *sized = part_of(setup, layout->parts[1]);
        g_autofree char *name = terminal_fit(setup->name, TERMINAL_COLUMNS - 1);

        if (!sized)
            continue;
        if (report->result->setups->len > 1)
            g_string_append_printf(rows, "%s:\n", name);
        append_number(rows,
                      sized->totals.of[layout->amount] / sized->totals.of[COUNTER_REPEATS] /
                          layout->amount_unit,
                      1000);
        for (int i = 0; i < COLUMNS; i++)
            append_part(rows, part_of(setup, layout->parts[i]));
        g_string_append_c(rows, '\n');
    }
    if (rows->len)
        document_add(report->document, BLOCK_DRAWING, "%s%s", layout->heading, rows->str);
}

void report_bonnie(const struct report *report)
{
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++)
        add_table(report, &layouts[i]);
    if (part_of(report->baseline, "seq-stat"))
        document_add(report->document, BLOCK_DETAIL,
                     "Stat finds the new files in the kernel's cache, as it does in bonnie++.");
}
