#include "cli/options.h"

#include "base/list.h"
#include "base/text.h"
#include "workload/workload.h"

#include <string.h>

#define RUN COMMAND_RUN
#define JUDGES (COMMAND_RUN | COMMAND_COMPARE)
#define READS (COMMAND_COMPARE | COMMAND_SHOW)
#define REPORTS (JUDGES | COMMAND_SHOW | COMMAND_INFO | COMMAND_SET | COMMAND_REINIT)
#define REACHES (COMMAND_RUN | COMMAND_INFO)
#define EVERY (~0U)
#define VARIES .describes_setup = true

const struct option_type option_types[OPTION_COUNT] = {
    [OPTION_WORKLOAD] = {"workload", "LIST", "what to measure (default: a suite of 30 s at most)",
                         RUN, 'w', VARIES},
    [OPTION_POSTMARK] = {"postmark", "FILE",
                         "run a PostMark config; a TARGET overrides its location", RUN, VARIES},
    [OPTION_FIO] = {"fio", "FILE",
                    "run a fio job file on each TARGET, in place of the files that it names; "
                    "--bs, --size and the like override its options",
                    RUN, VARIES},
    [OPTION_COMMAND] = {"command", "CMD",
                        "time a shell command; repeat it to compare several. With several targets "
                        "and no {target} in it, it and its hooks run inside each",
                        RUN, VARIES},
    [OPTION_BS] = {"bs", "SIZE", "bytes in a request; k, m and g are binary", RUN, VARIES,
                   .use = USES_BS},
    [OPTION_SIZE] = {"size", "SIZE", "bytes of data to work on", RUN, VARIES, .use = USES_SIZE},
    [OPTION_DEPTH] = {"depth", "N", "requests that each job keeps in flight (1)", RUN, VARIES,
                      .use = USES_DEPTH},
    [OPTION_JOBS] = {"jobs", "N", "threads (1)", RUN, VARIES, .use = USES_JOBS},
    [OPTION_READ_PERCENT] = {"read-percent", "N", "the share of reads in rw and randrw (50)", RUN,
                             VARIES, .use = USES_MIX},
    [OPTION_RATE] = {"rate", "RATE", "hold a load: 500 or 2k requests, or 10m bytes, a second", RUN,
                     VARIES, .use = USES_RATE},
    [OPTION_ENGINE] = {"engine", "NAME",
                       "psync, io_uring, libaio, mmap, null, ata-pio, ata-multi, ata-dma or "
                       "ata-ncq (default: what suits the load)",
                       RUN, VARIES, .use = USES_ENGINE},
    [OPTION_DRIVER] = {"driver", "NAME",
                       "kernel (default), or own: take the disk's AHCI controller and drive it "
                       "ourselves, which has run only on emulated controllers",
                       RUN, VARIES, .use = USES_ENGINE, .choices = "kernel own"},
    [OPTION_COMPLETION] =
        {"completion", "HOW",
         "our own driver's wait: poll (default), or interrupt to learn the CPU cost", RUN, VARIES,
         .use = USES_ENGINE, .choices = "poll interrupt"},
    [OPTION_CACHE] = {"cache", "MODE", "direct (default), buffered, or warm to time the cache", RUN,
                      VARIES, .use = USES_CACHE},
    [OPTION_VERIFY] = {"verify", NULL, "check every block that is read back", RUN,
                       .use = USES_VERIFY},
    [OPTION_TIME] = {"time", "TIME", "most time for a workload on a set-up: 2, 500ms, 1m", RUN},
    [OPTION_FULL_TIME] = {"full-time", NULL, "use all of it, even once the answer is clear", RUN},
    [OPTION_SUSTAINED] = {"sustained", NULL,
                          "run each set-up unbroken (60 s), and look for a cliff", RUN},
    [OPTION_RUNS] = {"runs", "N", "how often to run a command, bonnie, PostMark or a whole fio job",
                     RUN, .use = USES_RUNS},
    [OPTION_WARMUP] = {"warmup", "N", "untimed repeats before those (1 for a command)", RUN,
                       .use = USES_RUNS},
    [OPTION_VARY] = {"vary", "KEY=A,B",
                     "a set-up for each value of an option, a device setting or a {KEY} in a "
                     "command; repeatable",
                     RUN},
    [OPTION_SETUP] = {"setup", "CMD", "untimed, on each switch to a set-up", RUN, VARIES},
    [OPTION_PREPARE] = {"prepare", "CMD", "untimed, before each repeat", RUN, VARIES},
    [OPTION_CLEANUP] = {"cleanup", "CMD", "untimed, after each repeat", RUN, VARIES},
    [OPTION_PROFILE] = {"profile", NULL,
                        "sample the kernel: CPU per operation by layer and function", RUN},
    [OPTION_PROVE] = {"prove", NULL, "test a suspected cause by switching that setting alone", RUN},
    [OPTION_DESTROY_DATA] = {"destroy-data", "PATH",
                             "allow writes to this file or device; repeatable", RUN | COMMAND_FIO},
    [OPTION_DRY_RUN] = {"dry-run", NULL, "print the plan and touch nothing", RUN | COMMAND_FIO},
    [OPTION_SSH] = {"ssh", "CMD", "how to reach the HOST of HOST:PATH (ssh -T)", REACHES},
    [OPTION_REMOTE_PROGRAM] = {"remote-program", "CMD",
                               "ioverdict there, such as ./ioverdict or 'sudo ioverdict'", REACHES},
    [OPTION_SSH_TIMEOUT] = {"ssh-timeout", "TIME", "a connection this silent is lost (60 s)",
                            REACHES},
    [OPTION_SHARED_FILE] = {"shared-file", NULL,
                            "ioverdict-mpi: one file for all ranks, not one each", RUN},
    [OPTION_SYSROOT] = {"sysroot", "DIR", "read the copy of a machine's /sys in DIR/sys",
                        COMMAND_INFO},
    [OPTION_FORCE] = {"force", NULL, "even while a disk on the channel is in use", COMMAND_REINIT},
    [OPTION_COLUMN] = {"column", "N|NAME", "the column of a file of numbers to read", READS, 'C'},
    [OPTION_DECIMAL_COMMA] = {"decimal-comma", NULL, "1,5 is one and a half", READS},
    [OPTION_HIGHER_IS_BETTER] = {"higher-is-better", NULL, "for plain numbers; otherwise lower is",
                                 COMMAND_COMPARE},
    [OPTION_TOLERANCE] = {"tolerance", "PERCENT", "changes within this count as the same (3)",
                          JUDGES},
    [OPTION_FAIL_ON_REGRESSION] = {"fail-on-regression", NULL,
                                   "exit 1 if anything is worse, 4 if it may be", JUDGES},
    [OPTION_EXPECT] = {"expect", "TEST", "exit 1 unless, say, 'randread.ops_per_s>=50000'", JUDGES},
    [OPTION_LABEL] = {"label", "TEXT", "name the result, or if repeated each set-up", JUDGES},
    [OPTION_JSON] = {"json", NULL, "print the result file instead of the report",
                     REPORTS | COMMAND_FIO},
    [OPTION_OUTPUT] =
        {"output", "FILE|DIR/",
         "save as FILE.html, .md, .csv or .json, or as a new .json in DIR; repeatable", REPORTS,
         'o'},
    [OPTION_VERBOSE] = {"verbose", NULL, "every metric, percentile and fact, and plots", REPORTS,
                        'v'},
    [OPTION_HELP] = {"help", NULL, "this text", EVERY, 'h'},
};

struct arguments *arguments_new(void)
{
    struct arguments *arguments = g_new(struct arguments, 1);

    for (int i = 0; i < OPTION_COUNT; i++)
        arguments->given[i] = g_ptr_array_new();
    arguments->operands = g_ptr_array_new();
    return arguments;
}

struct arguments *arguments_copy(const struct arguments *arguments)
{
    struct arguments *copy = arguments_new();

    for (int i = 0; i < OPTION_COUNT; i++)
        g_ptr_array_extend(copy->given[i], arguments->given[i], NULL, NULL);
    g_ptr_array_extend(copy->operands, arguments->operands, NULL, NULL);
    return copy;
}

void arguments_free(struct arguments *arguments)
{
    for (int i = 0; i < OPTION_COUNT; i++)
        g_ptr_array_unref(arguments->given[i]);
    g_ptr_array_unref(arguments->operands);
    g_free(arguments);
}

/* What fio's users will type. */
static const char *usual_meaning(const char *name)
{
    static const char *const pairs[][2] = {
        {"--iodepth", "--depth"},          {"--numjobs", "--jobs"},
        {"--runtime", "--time"},           {"--rw", "--workload"},
        {"--ioengine", "--engine"},        {"--direct", "--cache"},
        {"--rwmixread", "--read-percent"}, {"--blocksize", "--bs"},
        {"--block-size", "--bs"},          {"--threads", "--jobs"},
        {"--time_based", "--full-time"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        if (text_equal(name, pairs[i][0]))
            return pairs[i][1];
    return NULL;
}

static bool refuse_option(enum command command, const char *name, GError **error)
{
    g_autoptr(GPtrArray) known = LIST_OF(g_free);

    for (int i = 0; i < OPTION_COUNT; i++)
        if (option_types[i].commands & command)
            g_ptr_array_add(known, g_strconcat("--", option_types[i].name, NULL));

    const char *nearest = command == COMMAND_RUN ? usual_meaning(name) : NULL;

    nearest = nearest ? nearest : text_nearest(name, known);
    if (nearest && strlen(name) > 2)
        return refuse(error, "unknown option '%s'; did you mean '%s'?", name, nearest);
    return refuse(error, "unknown option '%s'; --help lists them", name);
}

/* Names must be whole: an abbreviation in a script would break when an option is added. */
static enum option find_option(enum command command, const char *name)
{
    for (enum option option = 0; option < OPTION_COUNT; option++) {
        const struct option_type *type = &option_types[option];

        if (type->commands & command &&
            (name[1] == '-' ? text_equal(name + 2, type->name) : name[1] == type->letter))
            return option;
    }
    return OPTION_COUNT;
}

/* Otherwise `--label $UNSET --dry-run` would be a real run. */
static bool can_be_a_value(enum command command, const char *word)
{
    if (!word || !g_str_has_prefix(word, "--"))
        return word;

    g_autofree char *name = g_strndup(word, strcspn(word, "="));

    return find_option(command, name) == OPTION_COUNT;
}

static bool take_option(enum command command, char *const **words, struct arguments *arguments,
                        GError **error)
{
    const char *word = **words;
    bool is_long = word[1] == '-';
    g_autofree char *name = g_strndup(word, is_long ? strcspn(word, "=") : 2);
    const char *rest = word + strlen(name);
    const char *value = *rest ? rest + (*rest == '=') : NULL;
    enum option option = find_option(command, name);

    if (option == OPTION_COUNT) {
        g_autofree char *as_long = g_strdup_printf("-%.*s", (int)strcspn(word, "="), word);

        return refuse_option(command, is_long || !value ? name : as_long, error);
    }

    const struct option_type *type = &option_types[option];

    if (value && !type->value)
        return refuse(error, "%s takes no value", name);
    if (type->value && !value && !can_be_a_value(command, value = *++*words))
        return refuse(error, "%s needs a value: %s %s", name, name, type->value);
    g_ptr_array_add(arguments->given[option], (char *)(value ? value : ""));
    return true;
}

/* Web pages and word processors put dashes for hyphens. */
static bool take_operand(char *word, struct arguments *arguments, GError **error)
{
    if ((g_str_has_prefix(word, "\u2013") || g_str_has_prefix(word, "\u2014")) &&
        !g_file_test(word, G_FILE_TEST_EXISTS))
        return refuse(error, "'%s' starts with a typographic dash; type - or -- in its place",
                      word);
    g_ptr_array_add(arguments->operands, word);
    return true;
}

struct arguments *arguments_parse(enum command command, char *const *words, GError **error)
{
    g_autoptr(arguments_t) arguments = arguments_new();
    bool options_ended = false;

    for (; *words; words++) {
        bool is_operand = options_ended || (*words)[0] != '-' || !(*words)[1];

        if (!is_operand && text_equal(*words, "--"))
            options_ended = true;
        else if (!(is_operand ? take_operand(*words, arguments, error)
                              : take_option(command, &words, arguments, error)))
            return NULL;
    }
    return g_steal_pointer(&arguments);
}

const char *argument(const struct arguments *arguments, enum option option)
{
    const GPtrArray *values = arguments->given[option];

    return values->len ? values->pdata[values->len - 1] : NULL;
}

void arguments_replace(struct arguments *arguments, enum option option, const char *value)
{
    g_ptr_array_set_size(arguments->given[option], 0);
    if (value)
        g_ptr_array_add(arguments->given[option], (char *)value);
}

bool option_check(enum option option, bool parsed, GError **error)
{
    if (!parsed)
        g_prefix_error(error, "--%s: ", option_types[option].name);
    return parsed;
}
