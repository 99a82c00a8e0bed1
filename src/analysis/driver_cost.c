/* What the kernel's path adds to a request: its time there, less its time under our own driver. */
#include "analysis/analysis.h"
#include "base/list.h"
#include "base/text.h"
#include "model/pairing.h"

static bool differ_only_in_driver(const struct setup *own, const struct setup *other)
{
    g_autoptr(GPtrArray) differing = facts_differing(own->varied, other->varied);

    return text_equal(own->target, other->target) && differing->len == 1 &&
           text_equal(differing->pdata[0], "driver");
}

static bool is_a_rate(const struct phase *phase)
{
    return metric_types[phase->primary].judgement == HIGHER_IS_BETTER;
}

static double time_ns(const struct phase *phase)
{
    return is_a_rate(phase) ? 1e9 / phase_value(phase, METRIC_OPS_PER_S)
                            : phase_value(phase, phase->primary);
}

/* The interval is that of the two sides' ratio, and scaled as their pooled figures are. */
static void add_cost(const struct result *result, const struct setup *kernel_setup,
                     const struct phase *kernel, struct phase *own)
{
    double kernel_ns = time_ns(kernel);
    double own_ns = time_ns(own);
    struct interval ratio = {NAN, NAN, NAN};

    if (!isfinite(kernel_ns + own_ns))
        return;
    if (result->design == DESIGN_INTERLEAVED)
        ratio = is_a_rate(own) ? paired_ratio(kernel, own, own->primary, REPORT_ALPHA)
                               : paired_ratio(own, kernel, own->primary, REPORT_ALPHA);

    json_t *cost = facts_group(own->details, "kernel_cost");

    facts_set_text(cost, "against", kernel_setup->name);
    facts_set_number(cost, "kernel_ns", kernel_ns);
    facts_set_number(cost, "own_ns", own_ns);
    facts_set_number(cost, "ns", kernel_ns - own_ns);
    if (!isfinite(ratio.low + ratio.high))
        return;
    facts_set_number(cost, "low_ns", kernel_ns * ratio.low / ratio.estimate - own_ns);
    facts_set_number(cost, "high_ns", kernel_ns * ratio.high / ratio.estimate - own_ns);
}

static void add_costs(const struct result *result, const struct setup *kernel,
                      const struct setup *own)
{
    FOR_EACH (struct phase, phase, own->phases) {
        const struct phase *other = setup_find_phase(kernel, phase->name);

        if (other && phase_has_own_driver(phase) && !phase_has_own_driver(other))
            add_cost(result, kernel, other, phase);
    }
}

void add_driver_costs(struct result *result)
{
    FOR_EACH (const struct setup, own, result->setups) {
        if (!text_equal(facts_text(own->varied, "driver"), "own"))
            continue;
        FOR_EACH (const struct setup, other, result->setups)
            if (differ_only_in_driver(own, other))
                add_costs(result, other, own);
    }
}
