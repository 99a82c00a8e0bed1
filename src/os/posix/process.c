#include "os/process.h"

#include "base/text.h"
#include "os/clock.h"
#include "os/posix/native.h"
#include "os/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define QUOTED_OUTPUT_BYTES 2048
#define KEPT_OUTPUT_BYTES (64 * KIB)
#define LOOK_EVERY_NS (50 * MILLISECOND)
#define GRACE_NS (2 * SECOND)
#define GATE_FD 9

/* The shell says that it is up, then waits: its start is no part of the command's time. */
#define GATE_SCRIPT "echo >&9; read -r _ <&9 || exit; exec 9>&-; "

struct process {
    char *command;
    char **words;
    char *directory;
    char **environment;
    int output; /* a file: unlike a pipe it never blocks the command or wakes us */
    int gate;   /* -1 if there is no shell */
    pid_t pid;
    double start_up_cpu_ns;
    bool shielded;
};

/* Shared with the watcher: the process group that is running, or 0. */
static volatile pid_t *running_group;

static void detach(const char *name, int end, int keep)
{
    static const int ignored[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP};
    int highest = MAX(end, keep);

    setsid();
    native_name_process(name);
    for (size_t i = 0; i < G_N_ELEMENTS(ignored); i++)
        (void)signal(ignored[i], SIG_IGN);
    for (int fd = 0; fd < highest; fd++)
        if (fd != end && fd != keep)
            close(fd);
    closefrom(highest + 1);
    (void)!chdir("/");
}

pid_t process_fork_helper(const char *name, enum helper_role role, int keep, int *end)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;

    int theirs = ends[role == HELPER_WRITES];
    int ours = ends[role == HELPER_READS];
    pid_t child = fork();

    if (child == 0) {
        detach(name, theirs, keep);
        *end = theirs;
        return 0;
    }
    close(theirs);
    if (child < 0)
        close(ours);
    else
        *end = ours;
    return child;
}

/* A process that outlives us, however we end, for long enough to end the running command. */
static void watch_over_groups(void)
{
    int lifeline;
    char nothing;

    if (running_group)
        return;

    void *shared =
        mmap(NULL, sizeof(pid_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    running_group = shared == MAP_FAILED ? NULL : shared;
    if (running_group && process_fork_helper("iov-watcher", HELPER_READS, -1, &lifeline) == 0) {
        if (read(lifeline, &nothing, 1) == 0 && *running_group > 0)
            kill(-*running_group, SIGKILL);
        _exit(0);
    }
}

static void set_running_group(pid_t group)
{
    if (running_group)
        *running_group = group;
}

/* The words of a command that needs nothing from a shell, else NULL. */
static char **plain_words(const char *command)
{
    static const char *const built_in[] = {"cd",  "echo", "exec", "kill", "printf",
                                           "pwd", "test", "time", NULL};
    g_auto(GStrv) words = NULL;

    if (strpbrk(command, "|&;<>()$`\\*?[]#~{}!\n") ||
        !g_shell_parse_argv(command, NULL, &words, NULL) || strchr(words[0], '=') ||
        g_strv_contains(built_in, words[0]))
        return NULL;

    g_autofree char *program = g_find_program_in_path(words[0]);

    return program ? g_steal_pointer(&words) : NULL;
}

static char **shell_words(const char *command)
{
    g_autofree char *script = g_strconcat(GATE_SCRIPT, command, NULL);

    return g_strdupv((char *[]){"/bin/sh", "-c", script, NULL});
}

/* Its own process group lets a signal reach all its children. Returns an errno. */
static int spawn(struct process *process, int gate)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, process->output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, process->output, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (gate >= 0)
        posix_spawn_file_actions_adddup2(&actions, gate, GATE_FD);
    if (process->directory)
        posix_spawn_file_actions_addchdir_np(&actions, process->directory);
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);

    int problem = posix_spawnp(&process->pid, process->words[0], &actions, &attributes,
                               process->words, process->environment);

    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return problem;
}

static bool start_shell(struct process *process, GError **error)
{
    int ends[2];
    char ready;
    clockid_t clock;
    struct timespec used;

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(error, "cannot start a shell: %s", g_strerror(errno));
    g_strfreev(process->words);
    process->words = shell_words(process->command);
    process->gate = ends[0];

    int problem = spawn(process, ends[1]);

    close(ends[1]);
    if (problem)
        return fail(error, "cannot start a shell in %s: %s",
                    process->directory ? process->directory : ".", g_strerror(problem));
    /* After a syntax error there is no answer, and process_run reports the shell's message. */
    if (read(process->gate, &ready, 1) == 1 && clock_getcpuclockid(process->pid, &clock) == 0 &&
        clock_gettime(clock, &used) == 0)
        process->start_up_cpu_ns = (double)timespec_ns(used);
    return true;
}

struct process *process_prepare(const char *command, const char *directory,
                                char *const *environment, GError **error)
{
    g_autoptr(process_t) process = g_new0(struct process, 1);

    process->gate = -1;
    watch_over_groups();
    process->command = g_strdup(command);
    process->directory = g_strdup(directory);
    process->environment = g_get_environ();
    for (char *const *pair = environment; pair && *pair; pair++) {
        g_autofree char *name = g_strndup(*pair, strcspn(*pair, "="));

        process->environment =
            g_environ_setenv(process->environment, name, *pair + strlen(name) + 1, true);
    }
    process->output = native_output_open();
    if (process->output < 0 || fcntl(process->output, F_SETFL, O_APPEND) != 0) {
        error_set(error, STATUS_FAILED, "cannot keep a command's output: %s", g_strerror(errno));
        return NULL;
    }
    process->words = plain_words(command);
    if (!process->words && !start_shell(process, error))
        return NULL;
    return g_steal_pointer(&process);
}

static off_t output_bytes(const struct process *process)
{
    return lseek(process->output, 0, SEEK_END);
}

static char *last_output(const struct process *process)
{
    char text[QUOTED_OUTPUT_BYTES + 1] = "";
    off_t start = MAX(0, output_bytes(process) - QUOTED_OUTPUT_BYTES);
    ssize_t length = pread(process->output, text, QUOTED_OUTPUT_BYTES, start);
    g_autofree char *valid = g_utf8_make_valid(text, MAX(length, 0));

    if (!*g_strchomp(valid))
        return g_strdup(" and printed nothing");
    return g_strdup_printf(". Its output%s:\n%s", start ? " ended" : "", valid);
}

/* Waits for the group's leader. Returns the signal that it was sent on our behalf, or 0. */
static int await_exit(struct process *process, const sigset_t *child_signal, int *status,
                      struct rusage *usage)
{
    const struct timespec pause = timespec_of(LOOK_EVERY_NS);
    uint64_t kill_at_ns = UINT64_MAX;
    int sent = 0;

    for (;;) {
        sigtimedwait(child_signal, NULL, &pause);

        pid_t changed = wait4(process->pid, status, WNOHANG | WUNTRACED, usage);

        if (changed && !(changed > 0 && WIFSTOPPED(*status)))
            return sent;
        if (changed && (WSTOPSIG(*status) == SIGTTIN || WSTOPSIG(*status) == SIGTTOU)) {
            sent = SIGTTIN;
            kill_at_ns = 0;
        } else if (!sent && !process->shielded && stop_requested()) {
            sent = stop_requested();
            kill(-process->pid, sent);
            kill_at_ns = clock_now_ns() + GRACE_NS;
        }
        if (clock_now_ns() >= kill_at_ns)
            kill(-process->pid, SIGKILL);
        native_output_shorten(process->output, KEPT_OUTPUT_BYTES);
    }
}

/* Children in the background ignore SIGINT, so whatever outlives the grace is killed. */
static void end_group(pid_t group)
{
    uint64_t deadline_ns = clock_now_ns() + GRACE_NS / 4;

    while (kill(-group, 0) == 0 && clock_now_ns() < deadline_ns)
        clock_sleep_ns(LOOK_EVERY_NS / 5);
    kill(-group, SIGKILL);
}

static void read_usage(const struct process *process, const struct rusage *used,
                       struct process_usage *usage)
{
    double user_ns = timeval_ns(used->ru_utime);
    double system_ns = timeval_ns(used->ru_stime);
    double share = fmax(0, 1 - process->start_up_cpu_ns / (user_ns + system_ns));

    usage->user_ns = round(user_ns * share);
    usage->system_ns = round(system_ns * share);
    /* A new process inherits our peak as its own starting figure. */
    usage->peak_memory_bytes =
        (double)used->ru_maxrss > native_peak_memory_kib() ? (double)used->ru_maxrss * KIB : NAN;
    usage->wrote = used->ru_oublock > 0;
}

static bool check_status(const struct process *process, int status, int sent, GError **error)
{
    if (sent == SIGTTIN)
        return fail(error, "it asked for the terminal, which commands and hooks do not get");
    if (sent)
        return interrupted(error);
    if (WIFEXITED(status) && WEXITSTATUS(status) == 0)
        return true;

    g_autofree char *output = last_output(process);

    if (WIFEXITED(status))
        return fail(error, "it ended with status %d%s", WEXITSTATUS(status), output);
    return fail(error, "it was ended by signal %d%s", WTERMSIG(status), output);
}

bool process_run(struct process *process, struct process_usage *usage, GError **error)
{
    struct rusage used = {0};
    sigset_t child_signal;
    int status = 0;

    /* It stays blocked: an exit that comes before the wait must not be lost. */
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &child_signal, NULL);

    uint64_t start_ns = clock_now_ns();

    /* The shell knows what to do with a script that has no #!, or says why it cannot be run. */
    if (process->gate < 0 && spawn(process, -1) != 0) {
        if (!start_shell(process, error))
            return false;
        start_ns = clock_now_ns();
    }
    set_running_group(process->pid);
    if (process->gate >= 0)
        (void)send(process->gate, "\n", 1, MSG_NOSIGNAL);

    int sent = await_exit(process, &child_signal, &status, &used);

    usage->real_ns = clock_now_ns() - start_ns;
    if (sent)
        end_group(process->pid);
    process->pid = 0;
    set_running_group(0);
    read_usage(process, &used, usage);
    return check_status(process, status, sent, error);
}

void process_free(struct process *process)
{
    if (process->gate >= 0)
        close(process->gate);
    if (process->pid > 0)
        waitpid(process->pid, NULL, 0);
    if (process->output >= 0)
        close(process->output);
    g_strfreev(process->words);
    g_strfreev(process->environment);
    g_free(process->command);
    g_free(process->directory);
    g_free(process);
}

bool process_run_untimed(const char *command, const char *directory, char *const *environment,
                         bool shielded, GError **error)
{
    g_autoptr(process_t) process = process_prepare(command, directory, environment, error);
    struct process_usage usage;

    if (process)
        process->shielded = shielded;
    return process && process_run(process, &usage, error);
}

void process_allow_most_files(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}
