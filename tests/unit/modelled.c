#include "modelled.h"

#include "analysis/analysis.h"
#include "base/list.h"
#include "base/random.h"
#include "runner/schedule.h"

#define TICK_NS 1e7
#define CPU_NS_PER_OP 8000.0

const char *const noise_names[NOISE_COUNT] = {"white", "correlated", "drifting", "stepped",
                                              "heavy-tailed"};

struct device {
    struct executor executor;
    const struct setup_plan *setup;
    struct model *model;
    unsigned index;
    double luck;
    double used_ns;
};

static uint64_t fake_ns;
static unsigned slices_run;

static uint64_t fake_clock(void)
{
    return fake_ns;
}

static double uniform(uint64_t *random)
{
    return ((double)(random_next(random) >> 11) + 0.5) / 0x1p53;
}

static double normal(uint64_t *random)
{
    double radius = sqrt(-2 * log(uniform(random)));

    return radius * cos(2 * G_PI * uniform(random));
}

double weather_next(struct weather *weather)
{
    uint64_t *random = &weather->random;
    double fresh = weather->deviation * normal(random);
    double squares = 0;

    switch (weather->kind) {
    case NOISE_CORRELATED:
        return weather->level = 0.8 * weather->level + 0.6 * fresh;
    case NOISE_DRIFTING:
        return (weather->level -= weather->deviation / 20) + fresh;
    case NOISE_STEPPED:
        if (uniform(random) < 0.03)
            weather->level = 4 * weather->deviation * normal(random);
        return weather->level + fresh;
    case NOISE_HEAVY_TAILED: /* Student's t with three degrees of freedom */
        for (int i = 0; i < 3; i++)
            squares += pow(normal(random), 2);
        return fmax(-3, fmin(3, fresh / sqrt(squares / 3)));
    default:
        return fresh;
    }
}

static bool enter(struct executor *executor, GError **error)
{
    struct device *device = (struct device *)executor;
    struct model *model = device->model;

    (void)error;
    fake_ns += model->switch_ns;
    device->luck = model->switch_deviation * normal(&model->weather.random);
    if (model->log && model->switch_ns)
        g_string_append_c(model->log, '|');
    return true;
}

static bool nothing(struct executor *executor, GError **error)
{
    (void)executor;
    (void)error;
    return true;
}

static void describe(struct executor *executor, json_t *facts)
{
    (void)executor;
    facts_set_text(facts, "device.model", "modelled");
}

static void add_latencies(struct model *model, double latency_ns, struct reading *reading)
{
    struct histogram *histogram = latencies_for(&reading->latencies, OP_READ);

    for (int i = 0; i < 100; i++)
        histogram_add(histogram,
                      (uint64_t)(latency_ns * (0.7 - 0.3 * log(uniform(&model->weather.random)))));
}

/* Interrupt time comes in whole ticks, as it does from the kernel. */
static void add_cpu(struct model *model, double *of)
{
    uint64_t *random = &model->weather.random;
    double cost_ns =
        of[COUNTER_OPS] * CPU_NS_PER_OP * exp(model->weather.deviation * normal(random));

    of[COUNTER_PROCESS_CPU_NS] = cost_ns;
    of[COUNTER_INTERRUPT_CPU_NS] = TICK_NS * floor(cost_ns / 2 / TICK_NS + uniform(random));
    of[COUNTER_CPU_NS] = cost_ns + of[COUNTER_INTERRUPT_CPU_NS];
}

static bool run(struct executor *executor, unsigned index, struct slice_limit limit,
                struct outcome *outcome, GError **error)
{
    struct device *device = (struct device *)executor;
    struct model *model = device->model;
    const struct phase_plan *phase = device->setup->phases->pdata[index];
    double *of = outcome_whole(outcome)->counters.of;
    double rate = model->ops_per_s * exp(weather_next(&model->weather) + device->luck);
    double depth = MAX(model->depth, 1);

    if (++slices_run == model->fail_at_slice)
        return fail(error, "modelled fault");
    rate *= device->index && index == 0 ? model->ratio : 1;
    rate /= model->cliff_ns && device->used_ns > (double)model->cliff_ns ? 4 : 1;
    /* What is in flight when the time is up still has to end. */
    of[COUNTER_OPS] = phase->whole ? 1 : floor(rate * (double)limit.ns / 1e9) + depth;
    if (phase->write_limit_bytes)
        of[COUNTER_OPS] = fmin(of[COUNTER_OPS], ceil((double)limit.bytes_written / 4096));
    of[COUNTER_SECONDS] = of[COUNTER_OPS] / rate;
    of[COUNTER_BYTES] = of[COUNTER_BYTES_WRITTEN] = 4096 * of[COUNTER_OPS];
    of[COUNTER_LATENCY_NS] = 1e9 * depth * of[COUNTER_SECONDS];
    of[COUNTER_REPEATS] = phase->whole ? 1 : NAN;
    add_cpu(model, of);
    if (model->with_histograms)
        add_latencies(model, 1e9 * depth / rate, outcome_whole(outcome));
    if (model->log)
        g_string_append_c(model->log, (char)('A' + device->index));
    device->used_ns += 1e9 * of[COUNTER_SECONDS];
    fake_ns += (uint64_t)(1e9 * of[COUNTER_SECONDS]);
    return true;
}

static bool settle(struct executor *executor, unsigned phase, struct counters *counters,
                   GError **error)
{
    (void)phase;
    (void)counters;
    return nothing(executor, error);
}

struct plan *model_plan(unsigned setups, unsigned phases, const char *workload, uint64_t seed)
{
    struct plan *plan = plan_new();

    plan->tolerance = DEFAULT_TOLERANCE;
    plan->seed = random_mix(seed);
    for (unsigned i = 0; i < setups; i++) {
        struct setup_plan *setup = plan_add_setup(plan, (char[]){(char)('A' + i), 0}, "model");

        for (unsigned j = 0; j < phases; j++) {
            struct phase_plan *phase =
                plan_add_phase(setup, (char[]){(char)('p' + j), 0}, workload);

            phase->whole = g_str_equal(workload, "command");
            phase->warmups = 1;
            phase->primary = phase->whole ? METRIC_REAL_S : METRIC_OPS_PER_S;
            phase->load = (struct load){"psync", CACHE_DIRECT, 4096, 1, 1};
        }
    }
    return plan;
}

struct result *model_run(const struct plan *plan, struct model *model, GError **error)
{
    static const struct executor_ops ops = {.enter = enter,
                                            .begin = nothing,
                                            .end = nothing,
                                            .describe = describe,
                                            .run = run,
                                            .settle = settle,
                                            .check = nothing};
    g_autofree struct device *devices = g_new(struct device, plan->setups->len);
    g_autofree struct executor **executors = g_new(struct executor *, plan->setups->len);
    struct stage stage = {executors, plan->setups->len};
    struct result *result = result_new();

    FOR_EACH (const struct setup_plan, setup, plan->setups) {
        devices[setup_index] =
            (struct device){{&ops, model->switch_ns > 0}, setup, model, setup_index};
        executors[setup_index] = &devices[setup_index].executor;
        result_add_setup(result, setup->name);
    }
    fake_ns = slices_run = 0;
    result->tolerance = plan->tolerance;
    result->partial = !schedule_run(&(struct schedule){plan, &stage, result, 0, fake_clock}, error);
    facts_set_number(result->run, "seconds", (double)fake_ns / 1e9);
    analyse(result);
    return result;
}
