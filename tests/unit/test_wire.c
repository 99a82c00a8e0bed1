#include "base/random.h"
#include "model/address.h"
#include "model/stream_plan.h"
#include "runner/remote/layouts.h"
#include "runner/remote/message.h"

#include <string.h>

static void plan_arrives_as_it_left(void)
{
    g_autoptr(plan_t) sent = plan_new();
    g_autoptr(plan_t) got = plan_new();
    struct setup_plan *setup = plan_add_setup(sent, "", "/caf\xe9\n%41\\");
    struct phase_plan *phase = plan_add_phase(setup, "mixed", "randrw");
    struct stream_plan *stream = stream_plan_new("job");

    sent->seed = UINT64_MAX - 1;
    sent->tolerance = 0.1 + 0.2;
    setup->hooks[HOOK_CLEANUP] = g_strdup("umount \"$x\"");
    setup->environment = g_strsplit("A=1 B=", " ", -1);
    phase->load = (struct load){"psync", CACHE_WARM, 4096, 32, 4, 70, 1e-3};
    g_ptr_array_add(phase->streams, stream);
    stream->flows[DIRECTION_WRITE].sizes[STREAM_MOST_SIZES - 1].share = 1.0 / 3;
    stream->timing = (struct timing){1, 2, 3, true, 4, 5, 6, 7, 8, true, true};
    g_ptr_array_add(stream->filing.paths, g_strdup("a:b"));

    g_autofree char *text = wire_to_text(&plan_layout, sent);

    g_assert_true(g_str_is_ascii(text) && !strchr(text, '\n'));
    g_assert_true(wire_from_text(&plan_layout, text, strlen(text), got, NULL));

    const struct setup_plan *their_setup = got->setups->pdata[0];
    const struct phase_plan *their_phase = their_setup->phases->pdata[0];
    const struct stream_plan *their_stream = their_phase->streams->pdata[0];

    g_assert_true(got->seed == sent->seed && got->tolerance == sent->tolerance);
    g_assert_cmpstr(their_setup->name, ==, "");
    g_assert_cmpstr(their_setup->target, ==, setup->target);
    g_assert_null(their_setup->hooks[HOOK_SETUP]);
    g_assert_cmpstr(their_setup->hooks[HOOK_CLEANUP], ==, "umount \"$x\"");
    g_assert_cmpstrv(their_setup->environment, setup->environment);
    g_assert_true(their_phase->load.engine == engine_psync.name);
    g_assert_true(their_phase->load.cache == CACHE_WARM && their_phase->load.ops_per_s == 1e-3);
    g_assert_cmpmem(their_stream->flows, sizeof stream->flows, stream->flows, sizeof stream->flows);
    g_assert_cmpuint(their_stream->timing.think_ops, ==, 8);
    g_assert_cmpstr(their_stream->filing.paths->pdata[0], ==, "a:b");
}

static char *sample_reply(void)
{
    g_autoptr(reply_t) reply = reply_new();
    struct reading *part = outcome_part(&reply->outcome, "create");

    outcome_whole(&reply->outcome)->counters.of[COUNTER_SECONDS] = 0.05;
    part->counters.of[COUNTER_INTERRUPT_CPU_NS] = -7;
    part->seen = json_pack("{s:{s:{s:i}}}", "neighbours", "dd", "bytes_read", 5);
    reading_add_point(part, 4096, 1.5);
    for (uint64_t ns = 1; ns < UINT64_C(1) << 50; ns *= 3)
        histogram_add(latencies_for(&part->latencies, OP_STAT), ns);
    return wire_to_text(&reply_layout, reply);
}

static void outcome_arrives_as_it_left(void)
{
    g_autofree char *text = sample_reply();
    g_autoptr(reply_t) reply = reply_from_text(&(struct call){CALL_RUN}, text, strlen(text), NULL);
    const struct reading *part = reply->outcome.readings->pdata[1];

    g_assert_cmpstr(part->part, ==, "create");
    g_assert_true(part->counters.of[COUNTER_INTERRUPT_CPU_NS] == -7);
    g_assert_false(is_known(part->counters.of[COUNTER_OPS]));
    g_assert_cmpuint(histogram_count(part->latencies.of[OP_STAT]), ==, 32);
    g_assert_cmpuint(part->latencies.of[OP_STAT]->counts[81], ==, 1);
    g_assert_null(part->latencies.of[OP_READ]);
    g_assert_true(g_array_index(part->points, struct point, 0).y == 1.5);
}

#define WHOLE(members) "{'outcome':{'readings':[{'counters':{'seconds':1}" members "}]}}"
#define PART(name) "},{'counters':{},'part':'" name "'"

static bool is_accepted(const char *quoted)
{
    g_autofree char *text = g_strdelimit(g_strdup(quoted), "'", '"');
    g_autoptr(GError) error = NULL;
    g_autoptr(reply_t) reply =
        reply_from_text(&(struct call){CALL_RUN}, text, strlen(text), &error);

    g_assert_true(!reply == !!error);
    return reply != NULL;
}

static void senseless_replies_are_refused(void)
{
    static const char *const texts[] = {
        "",
        "[]",
        "{}",
        "{'outcome':{'readings':[{'counters':{}}]}}",
        "{'outcome':{'readings':[{'counters':{'seconds':1,'ops':-1}}]}}",
        "{'outcome':{'readings':[{'counters':{'seconds':1e300}}]}}",
        "{'status':1,'message':'x','outcome':{'readings':[{'counters':{}}]}}",
        "{'status':3,'outcome':{'readings':[{'counters':{}}]}}",
        WHOLE(",'part':'first'"),
        WHOLE(",'primary':1000"),
        WHOLE(",'latencies':{'of':{'0':[4864,1]}}"),
        WHOLE(",'latencies':{'of':{'0':[1,-1]}}"),
        WHOLE(",'latencies':{'of':{'0':[1]}}"),
        WHOLE(",'points':[[1]]"),
        WHOLE(",'seen':{'a':[[[[[[[[[]]]]]]]]]}"),
        WHOLE(PART("a") PART("a")),
        WHOLE(PART("")),
        WHOLE(PART("a%00b")),
    };

    g_assert_true(is_accepted(WHOLE(PART("a") PART("b"))));
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (is_accepted(texts[i]))
            g_error("accepted: %s", texts[i]);
}

static void damaged_replies_do_no_harm(void)
{
    static const char letters[] = "0123456789-e.\"[]{}:,%";
    g_autofree char *sample = sample_reply();
    uint64_t random = 1;
    unsigned accepted = 0;

    for (int i = 0; i < 3000; i++) {
        g_autofree char *text = g_strdup(sample);

        text[random_below(&random, strlen(text))] = letters[random_below(&random, strlen(letters))];
        accepted += is_accepted(text);
    }
    g_assert_true(accepted > 0 && accepted < 3000);
}

static void addresses_split_as_for_scp(void)
{
    static const char *const cases[][3] = {
        {"old:/data", "old", "/data"},
        {"me@old.example:a:b", "me@old.example", "a:b"},
        {"me@[fe80::1%eth0]:/d", "me@[fe80::1%eth0]", "/d"},
        {"old:", "old", "."},
        {"old:~//x", "old", "x"},
        {"./old:/data"},
        {"/dev/disk/by-path/pci-0000:00:1f.2"},
        {":/data"},
        {"-oProxyCommand=x:/data"},
        {"me@-x:/data"},
        {"a;b:/data"},
        {"a\nb:/data"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *host = address_host(cases[i][0]);

        g_assert_cmpstr(host, ==, cases[i][1]);
        g_assert_cmpstr(address_path(cases[i][0], host), ==, cases[i][host ? 2 : 0]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/wire/plan", plan_arrives_as_it_left);
    g_test_add_func("/wire/outcome", outcome_arrives_as_it_left);
    g_test_add_func("/wire/senseless-replies", senseless_replies_are_refused);
    g_test_add_func("/wire/damaged-replies", damaged_replies_do_no_harm);
    g_test_add_func("/wire/addresses", addresses_split_as_for_scp);
    return g_test_run();
}
