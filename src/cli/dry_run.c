#include "cli/dry_run.h"

#include "base/list.h"
#include "cli/console.h"
#include "model/result_file.h"
#include "report/stream_words.h"

char *describe_intent(const struct intent *intent)
{
    g_autofree char *in_all = intent->most_written_bytes == UINT64_MAX
                                  ? g_strdup("again and again until the run ends")
                                  : g_strdup_printf("and at most about %s over the whole run",
                                                    format_size(intent->most_written_bytes).text);
    const char *directory = g_strcmp0(intent->target, ".") ? intent->target : "this directory";

    if (intent->deed)
        return g_strdup(intent->deed);
    if (intent->overwrite_from)
        return g_strdup_printf("overwrite %s of %s from offset %s on, %s",
                               format_size(intent->overwrite_bytes).text, intent->target,
                               format_size(intent->overwrite_from).text, in_all);
    if (intent->overwrite_bytes)
        return g_strdup_printf("overwrite the first %s of %s, %s",
                               format_size(intent->overwrite_bytes).text, intent->target, in_all);
    if (intent->room_bytes == 0)
        return NULL;
    if (intent->room_bytes == intent->most_written_bytes)
        return g_strdup_printf("write up to %s of scratch files in %s",
                               format_size(intent->room_bytes).text, directory);
    return g_strdup_printf("write up to %s of scratch files in %s, %s",
                           format_size(intent->room_bytes).text, directory, in_all);
}

static void add_phase(struct document *document, const struct phase *phase)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const char *key;
    json_t *value;

    json_object_foreach (phase->params, key, value) {
        bool is_size = g_str_equal(key, "bs") || g_str_equal(key, "size");
        g_autofree char *plain = facts_describe(phase->params, key);

        if (!is_size || json_number_value(value) > 0)
            g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", key,
                                   is_size ? format_value(json_number_value(value), UNIT_BYTES).text
                                           : plain);
    }
    document_add(document, BLOCK_DETAIL, "%s: %s", phase->name, text->str);
}

static void add_setup(struct document *document, const struct setup_plan *plan,
                      const struct setup *setup)
{
    const char *key;
    json_t *value;

    if (plan->files_as_named)
        document_add(document, BLOCK_PARAGRAPH, "The jobs, in their order:");
    else if (g_str_equal(plan->target, "."))
        document_add(document, BLOCK_PARAGRAPH, "%s, in this directory:", setup->name);
    else
        document_add(document, BLOCK_PARAGRAPH,
                     g_str_equal(setup->name, plan->target) ? "%s:" : "%s, on %s:", setup->name,
                     plan->target);
    for (enum hook hook = 0; hook < HOOK_COUNT; hook++)
        if (plan->hooks[hook])
            document_add(document, BLOCK_DETAIL, "%s%s: %s", hook_names[hook],
                         plan->hook_runs_in_target[hook] ? ", inside the target" : "",
                         plan->hooks[hook]);
    for (char **pair = plan->environment; pair && *pair; pair++)
        document_add(document, BLOCK_DETAIL, "with %s", *pair);
    json_object_foreach (plan->settings, key, value)
        document_add(document, BLOCK_DETAIL, "would set %s=%s, and restore it afterwards", key,
                     json_string_value(value));
    FOR_EACH (const struct phase_plan, phase, plan->phases) {
        if (phase->streams->len)
            document_add_streams(document, phase, plan->files_as_named);
        else
            add_phase(document, setup->phases->pdata[phase_index]);
    }
}

static void list_writes(const GArray *intents, GPtrArray *lines)
{
    for (guint i = 0; i < intents->len; i++) {
        const struct intent *intent = &g_array_index(intents, struct intent, i);
        g_autofree char *writes = describe_intent(intent);

        g_ptr_array_add(lines, writes ? g_strdup_printf("It would %s.", writes)
                                      : g_strdup_printf("It would write nothing of its own to %s.",
                                                        intent->target));
    }
    if (intents->len == 0)
        g_ptr_array_add(
            lines,
            g_strdup(
                "Hooks were not run, so the targets are checked and sized only in the real run."));
}

static void add_timing(struct document *document, const struct plan *plan,
                       const struct result *result)
{
    const struct setup_plan *first = plan->setups->pdata[0];
    const struct phase_plan *phase = first->phases->pdata[0];

    if (first->files_as_named)
        document_add(document, BLOCK_PARAGRAPH, "Each would run once.");
    else if (plan->runs)
        document_add(document, BLOCK_PARAGRAPH,
                     "What runs whole would be repeated %u times on each set-up.", plan->runs);
    else if (phase->streams->len && !plan->time_ns)
        document_add(document, BLOCK_PARAGRAPH,
                     "A job that goes by time would get up to its runtime on each set-up. Others "
                     "would be repeated whole; --time bounds both.");
    else if (phase->whole && !plan->time_ns)
        document_add(
            document, BLOCK_PARAGRAPH,
            "What runs whole would be repeated for about %s on each set-up, but never cut "
            "short; --runs sets how often.",
            format_value(facts_number(result->run, "most_seconds_per_phase"), UNIT_SECONDS).text);
    else
        document_add(
            document, BLOCK_PARAGRAPH, "Each phase would get about %s on each set-up.",
            format_value(facts_number(result->run, "most_seconds_per_phase"), UNIT_SECONDS).text);
}

bool dry_run(const struct arguments *arguments, struct plan *plan, const GPtrArray *remarks,
             GError **error)
{
    g_autoptr(GArray) intents = g_array_new(false, false, sizeof(struct intent));
    g_autoptr(result_t) result = result_new();
    g_autoptr(document_t) document = document_new();

    if (!rehearse_plan(plan, result, intents, error))
        return false;
    if (!((struct setup_plan *)plan->setups->pdata[0])->files_as_named)
        list_writes(intents, result->remarks);
    for (guint i = 0; remarks && i < remarks->len; i++)
        g_ptr_array_add(result->remarks, g_strdup(remarks->pdata[i]));
    facts_set_flag(result->run, "dry_run", true);
    if (argument(arguments, OPTION_JSON)) {
        g_autofree char *text = result_to_text(result);

        return console_print(text, error);
    }
    document_add(document, BLOCK_LEAD, "Dry run: nothing was touched.");
    FOR_EACH (const struct setup, setup, result->setups)
        add_setup(document, plan->setups->pdata[setup_index], setup);
    add_timing(document, plan, result);
    FOR_EACH (const char, remark, result->remarks)
        document_add(document, BLOCK_DETAIL, "%s", remark);
    return console_print_document(document, error);
}
