#include "analysis/analysis.h"
#include "analysis/flaws.h"
#include "base/list.h"
#include "fuzz.h"
#include "model/result_file.h"
#include "report/format.h"
#include "report/stream_words.h"
#include "report/terminal.h"
#include "runner/choices.h"

#include <string.h>

bool check_answer(bool accepted, const GError *error)
{
    g_assert_true(accepted == !error);
    if (error) {
        g_assert_cmpint(error->code, >=, STATUS_REFUSED);
        g_assert_cmpstr(error->message, !=, "");
    }
    return accepted;
}

static void check_absent(const char *name, const char *text, const char *part)
{
    const char *at = strstr(text, part);

    if (at)
        g_error("%s holds %s: %.120s", name, part, at - MIN(at - text, 80));
}

void check_report(const char *name, const char *text)
{
    g_assert_true(g_utf8_validate(text, -1, NULL));
    if (g_str_has_suffix(name, ".json")) {
        g_autoptr(GError) error = NULL;
        g_autoptr(result_t) again = result_from_text(text, strlen(text), name, &error);

        g_assert_no_error(error);
        g_assert_nonnull(again);
        return;
    }
    check_absent(name, text, "(null)");
    check_absent(name, text, "\033");
    if (g_str_has_suffix(name, ".html"))
        check_absent(name, text, FUZZ_MARKUP);
}

void check_document(const struct document *document)
{
    g_autofree char *text = terminal_render(document, (struct terminal_style){.unicode = true});

    check_report("terminal", text);
}

void check_result(struct result *result)
{
    static const char *const names[] = {"r.json", "r.html", "r.md", "r.csv"};

    analyse(result);
    if (result->setups->len == 1)
        add_flaws(result);

    g_autoptr(document_t) document = report_build(result, LAYOUT_TERMINAL, true);

    check_document(document);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *text = format_write(format_of_name(names[i]), result, false);

        check_report(names[i], text);
    }
}

bool settle_plan(struct plan *plan, const struct stage *stage, const struct survey *surveys)
{
    g_autoptr(GPtrArray) remarks = LIST_OF(g_free);
    g_autoptr(GError) error = NULL;
    struct data_plan data = {0};
    bool settled = choose_methods(plan, stage, surveys, remarks, &error) &&
                   choose_sizes(plan, surveys, &data, &error);

    return check_answer(settled, error);
}

static bool any_engine_works(struct executor *executor, const struct engine_type *engine,
                             GError **error)
{
    (void)executor, (void)engine, (void)error;
    return true;
}

static bool settle_on_large_directory(struct plan *plan)
{
    struct executor executor = {&(const struct executor_ops){.engine_works = any_engine_works}};
    g_autofree struct executor **executors = g_new(struct executor *, plan->setups->len);
    g_autofree struct survey *surveys = g_new(struct survey, plan->setups->len);

    for (guint i = 0; i < plan->setups->len; i++) {
        executors[i] = &executor;
        surveys[i] = (struct survey){TARGET_DIRECTORY, .free_bytes = TIB, .memory_bytes = 64 * GIB,
                                     .direct_alignment = 512, .may_write = true};
    }
    return settle_plan(plan, &(struct stage){executors, plan->setups->len}, surveys);
}

static void check_descriptions(const struct setup_plan *setup)
{
    g_autoptr(document_t) document = document_new();

    FOR_EACH (const struct phase_plan, phase, setup->phases) {
        g_autoptr(json_t) params = json_object();

        phase_describe(setup, phase, NULL, params);
        if (phase->streams->len)
            document_add_streams(document, phase, setup->files_as_named);
    }
    check_document(document);
}

/* A stream has hundreds of members, and its clones teach nothing new. */
static bool has_few_streams(const struct plan *plan)
{
    guint count = 0;

    FOR_EACH (const struct setup_plan, setup, plan->setups)
        FOR_EACH (const struct phase_plan, phase, setup->phases)
            count += phase->streams->len;
    return count <= 4;
}

void check_plan(struct plan *plan)
{
    if (settle_on_large_directory(plan))
        check_descriptions(plan->setups->pdata[0]);
    if (has_few_streams(plan))
        check_travel(plan);
}
