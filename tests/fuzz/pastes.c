/* The readers of pasted output alone: without reports they get through far more inputs. */
#include "base/list.h"
#include "fuzz.h"
#include "import/paste.h"

static void check_phase(const struct phase *phase)
{
    g_assert_true(g_utf8_validate(phase->name, -1, NULL));
    g_assert_cmpuint(figure_count(&phase->figures[phase->primary]), >, 0);
    for (int i = 0; i < METRIC_COUNT; i++)
        g_assert_false(isinf(phase->figures[i].value));
}

bool fuzz_paste_readers(const GString *input)
{
    g_autoptr(GError) error = NULL;
    /* Without a NUL after it, so that a look past its end is caught. */
    g_autofree char *text = g_memdup2(input->str, MAX(input->len, 1));
    g_autoptr(result_t) result = paste_read(text, input->len, "paste", &error);

    if (!result)
        return error && check_answer(false, error);
    FOR_EACH (const struct setup, setup, result->setups) {
        g_assert_true(g_utf8_validate(setup->name, -1, NULL));
        FOR_EACH (const struct phase, phase, setup->phases)
            check_phase(phase);
    }
    return check_answer(true, error);
}
