/* The report's last paragraph: how it was measured, and what would settle an open verdict. */
#include "base/list.h"
#include "base/text.h"
#include "model/address.h"
#include "report/sections.h"

typedef char *param_wording(const json_t *params, const char *key);

static char *word_size(const json_t *params, const char *key)
{
    double bytes = facts_number(params, key);

    return is_known(bytes) ? g_strdup(format_value(bytes, UNIT_BYTES).text) : NULL;
}

static char *word_rate(const json_t *params, const char *key)
{
    double rate = facts_number(params, key);

    return is_known(rate) ? g_strdup(format_value(rate, UNIT_OPS_PER_S).text) : NULL;
}

static char *word_count(const json_t *params, const char *key)
{
    return is_known(facts_number(params, key)) ? facts_describe(params, key) : NULL;
}

static char *word_text(const json_t *params, const char *key)
{
    return g_strdup(facts_text(params, key));
}

/* Appends " LABEL a and b", with each value that the parameter takes anywhere. */
static void append_values(const struct report *report, GString *text, const char *label,
                          const char *key, param_wording *word)
{
    g_autoptr(GPtrArray) values = LIST_OF(g_free);

    FOR_EACH (const struct setup, setup, report->result->setups) {
        FOR_EACH (const struct phase, phase, setup->phases) {
            g_autofree char *value = word(phase->params, key);

            if (value)
                text_add_once(values, value);
        }
    }

    g_autofree char *list = text_join(values, "and");

    if (values->len)
        g_string_append_printf(text, "%s%s %s", text->len ? "; " : "", label, list);
}

static bool any_flag(const struct report *report, const char *key)
{
    FOR_EACH (const struct phase, phase, report->baseline->phases)
        if (facts_flag(phase->params, key))
            return true;
    return false;
}

/* Set-ups that take turns on one device give it no rest. */
static bool is_all_on_one_device(const struct report *report)
{
    const char *device = facts_text(report->baseline->facts, "device.name");
    g_autofree char *first_host =
        report->baseline->target ? address_host(report->baseline->target) : NULL;

    FOR_EACH (const struct setup, setup, report->result->setups) {
        g_autofree char *host = setup->target ? address_host(setup->target) : NULL;

        if (!device || !text_equal(facts_text(setup->facts, "device.name"), device) ||
            !text_equal(host, first_host))
            return false;
    }
    return true;
}

static void append_load(const struct report *report, GString *text)
{
    append_values(report, text, "size", "size", word_size);
    append_values(report, text, "cache", "cache", word_text);
    append_values(report, text, "engine", "engine", word_text);
    append_values(report, text, "rate", "rate", word_rate);
    append_values(report, text, "ranks", "ranks", word_count);
    if (any_flag(report, "shared_file"))
        g_string_append(text, ", on one file");
    if (any_flag(report, "verify") && !report->result->partial)
        g_string_append(text, "; written data verified");
    if (text->len) {
        text->str[0] = g_ascii_toupper(text->str[0]);
        g_string_append(text, ". ");
    }
    if (report->result->design == DESIGN_INTERLEAVED && text->len && !is_all_on_one_device(report))
        g_string_append(text, "Each side rested while another ran, so these are burst speeds; "
                              "--sustained runs each unbroken. ");
}

static void append_advice(const struct report *report, GString *text)
{
    const struct result *result = report->result;
    double more_runs = NAN;
    bool undecided = false;
    bool has_spread = false;

    FOR_EACH (const struct comparison, comparison, result->comparisons) {
        undecided |= comparison->primary && comparison->verdict == VERDICT_UNDECIDED;
        has_spread |= is_known(comparison->pooled.p);
        more_runs = fmax(more_runs, comparison->primary ? comparison->more_runs : NAN);
    }
    if (result->comparisons->len)
        g_string_append_printf(text, "Changes within %g%% count as the same. ",
                               100 * result->tolerance);
    if (!undecided)
        return;
    if (is_known(more_runs) && !has_spread && result->design != DESIGN_INTERLEAVED)
        g_string_append(text, "A verdict needs several runs a side; five is a good start. ");
    else if (is_known(more_runs))
        g_string_append_printf(text,
                               "About %.0f more run%s a side would settle what is undecided. ",
                               more_runs, more_runs > 1 ? "s" : "");
    else if (result->design == DESIGN_IN_TURN)
        g_string_append(text, "One run a side gives no interval: save several of each with -o "
                              "DIR/, and compare those. ");
    else if (result->design == DESIGN_INTERLEAVED)
        g_string_append(text,
                        "A longer --time or a wider --tolerance may settle what is undecided. ");
    else
        g_string_append(text, "The change lies so near the tolerance that no practical number of "
                              "more runs would settle it. ");
}

void report_method(const struct report *report)
{
    g_autoptr(GString) text = g_string_new(NULL);

    append_load(report, text);
    append_advice(report, text);
    FOR_EACH (const char, remark, report->result->remarks) {
        if (result_has_pastes(report->result))
            document_add(report->document,
                         g_str_has_prefix(remark, "Read from") ? BLOCK_PARAGRAPH : BLOCK_DETAIL,
                         "%s", remark);
        else
            g_string_append_printf(text, "%s ", remark);
    }
    if (report->result->label && !text_equal(report->result->label, report->baseline->name))
        g_string_append_printf(text, "Label: %s", report->result->label);
    if (text->len)
        document_add(report->document, BLOCK_PARAGRAPH, "%s", g_strchomp(text->str));
}

void report_origin(const struct report *report)
{
    const json_t *run = report->result->run;
    const char *version = facts_text(run, "version");
    const char *started = facts_text(run, "started");
    g_autoptr(GDateTime) time = started ? g_date_time_new_from_iso8601(started, NULL) : NULL;
    g_autofree char *when = time ? g_date_time_format(time, " on %Y-%m-%d at %H:%M %Z") : NULL;

    if (!facts_text(run, "command"))
        return;
    document_add(report->document, BLOCK_PARAGRAPH,
                 "Made by ioverdict%s%s%s. To repeat it:", version ? " " : "",
                 version ? version : "", when ? when : "");
    document_add(report->document, BLOCK_COMMAND, "%s", facts_text(run, "command"));
}
