#include "runner/remote/ssh.h"

#include "base/list.h"
#include "base/text.h"
#include "model/address.h"
#include "model/result_file.h"
#include "os/signals.h"
#include "runner/remote/agent.h"
#include "runner/remote/line.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* What a shell's start-up files may print before the agent speaks. */
#define MOST_NOISE_BYTES (64 * KIB)
#define MOST_NOISE_LINES 1000
#define EXIT_PATIENCE_NS SECOND
#define SSH_OWN_FAILURE 255

struct ssh {
    struct link link;
    const struct login *login;
    GPid pid; /* 0 once it has ended */
    struct line_end line;
    bool passed_on_stop;
    GError *failure;
};

/* Its exit status; -1 if it was killed. */
static int reap(struct ssh *ssh, uint64_t patience_ns)
{
    uint64_t deadline_ns = clock_now_ns() + patience_ns;
    int status = -1;

    while (ssh->pid && waitpid(ssh->pid, &status, WNOHANG) == 0) {
        if (clock_now_ns() >= deadline_ns)
            kill(ssh->pid, SIGKILL);
        clock_sleep_ns(MILLISECOND);
    }
    ssh->pid = 0;
    return status >= 0 && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static void ssh_free(struct link *link)
{
    struct ssh *ssh = (struct ssh *)link;

    line_close(&ssh->line);
    reap(ssh, EXIT_PATIENCE_NS);
    g_clear_error(&ssh->failure);
    g_free(ssh);
}

static bool connection_lost(GError **error)
{
    return fail(error, "the connection was lost; the far end cleans up by itself");
}

static bool await_line(struct ssh *ssh, char **line, GError **error)
{
    for (uint64_t heard_ns = clock_now_ns();;) {
        if (stop_requested() && !ssh->passed_on_stop)
            ssh->passed_on_stop = line_say(&ssh->line, (char[]){LINE_STOP, '\0'});

        uint64_t asked_ns = clock_now_ns();
        enum hearing heard = line_hear(&ssh->line, MESSAGE_MOST_BYTES, line);

        if (heard == HEARD_LINE)
            return true;
        if (heard == HEARD_END)
            return connection_lost(error);
        if (heard == HEARD_TOO_MUCH)
            return fail(error, "a reply is longer than the limit of %s",
                        format_size(MESSAGE_MOST_BYTES).text);
        /* While we were suspended, so was ssh. */
        if (heard == HEARD_SOMETHING || clock_now_ns() - asked_ns > SECOND)
            heard_ns = clock_now_ns();
        if (clock_now_ns() - heard_ns > ssh->login->silence_ns)
            return fail(error, "nothing was heard for %s; the far end cleans up by itself",
                        format_ns((double)ssh->login->silence_ns).text);
    }
}

static struct reply *exchange(struct ssh *ssh, const struct call *call, GError **error)
{
    g_autofree char *text = wire_to_text(&call_layout, call);
    g_autofree char *question = g_strconcat(text, "\n", NULL);
    g_autofree char *answer = NULL;

    if (!(line_say(&ssh->line, question) || connection_lost(error)) ||
        !await_line(ssh, &answer, error))
        return NULL;
    return reply_from_text(call, answer, strlen(answer), error);
}

static struct reply *ssh_call(struct link *link, const struct call *call, GError **error)
{
    struct ssh *ssh = (struct ssh *)link;
    struct reply *reply = ssh->failure ? NULL : exchange(ssh, call, &ssh->failure);

    if (!reply) {
        reap(ssh, 0);
        g_propagate_error(error, g_error_copy(ssh->failure));
    }
    return reply;
}

/* ssh must share our terminal to ask for a password, and yet outlive Ctrl-C. */
static void ignore_keyboard(void *unused)
{
    (void)unused;
    (void)signal(SIGINT, SIG_IGN);
    (void)signal(SIGQUIT, SIG_IGN);
}

/* The far shell sees nothing but the program: targets and commands go down the pipe. */
static struct ssh *spawn(const char *host, const struct login *login, GError **error)
{
    g_autofree char *name = address_for_ssh(host);
    g_autofree char *command = g_strdup_printf("%s agent %" G_GUINT64_FORMAT "ms", login->program,
                                               login->silence_ns / MILLISECOND);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_auto(GStrv) given = NULL;
    g_autoptr(GError) problem = NULL;
    struct ssh ssh = {{ssh_call, ssh_free, host}, login};
    int in = -1;
    int out = -1;

    g_shell_parse_argv(login->command, NULL, &given, &problem);
    for (char **word = given; word && *word; word++)
        g_strv_builder_add(builder, *word);
    g_strv_builder_add(builder, name);
    g_strv_builder_add(builder, command);

    g_auto(GStrv) words = g_strv_builder_end(builder);

    if (problem || !g_spawn_async_with_pipes(
                       NULL, words, NULL,
                       G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES,
                       ignore_keyboard, NULL, &ssh.pid, &out, &in, NULL, &problem)) {
        error_set(error, STATUS_REFUSED, "cannot run '%s' to reach %s: %s", login->command, host,
                  problem->message);
        return NULL;
    }
    ssh.line = line_open(in, out, login->silence_ns);
    return g_memdup2(&ssh, sizeof ssh);
}

static bool refuse_program(const struct ssh *ssh, const char *problem, GError **error)
{
    g_autofree char *own = g_find_program_in_path(g_get_prgname());
    g_autofree char *source = text_shell_word(own ? own : "ioverdict");
    g_autofree char *home = g_strconcat(ssh->link.host, ":", NULL);
    g_autofree char *destination = text_shell_word(home);

    return refuse(error,
                  "%s: '%s' %s.\nIt needs this very version, " IOVERDICT_VERSION
                  ". Install that there, or copy it:\n  scp %s %s\n"
                  "and add --remote-program ./ioverdict. A copy needs the same kind of system and "
                  "the same libraries, unless 'make static' built it",
                  ssh->link.host, ssh->login->program, problem, source, destination);
}

static bool check_dialect(const struct ssh *ssh, const char *theirs, GError **error)
{
    g_autofree char *ours = message_dialect();
    g_autofree char *problem =
        g_str_has_prefix(theirs, IOVERDICT_VERSION " ")
            ? g_strdup("is another build there")
            : g_strdup_printf("is version %.*s there", (int)MIN(strcspn(theirs, " "), 32), theirs);

    return text_equal(theirs, ours) || refuse_program(ssh, problem, error);
}

static bool explain_silence(struct ssh *ssh, GError **error)
{
    int status = reap(ssh, EXIT_PATIENCE_NS);

    if (status == SSH_OWN_FAILURE)
        return refuse(error,
                      "cannot reach %s with ssh. If a local path was meant, start it with ./",
                      ssh->link.host);
    return refuse_program(ssh,
                          status == 127              ? "was not found there, or lacks a library"
                          : status == STATUS_REFUSED ? "is too old there"
                                                     : "did not start there",
                          error);
}

/* There is no limit on the time, as the user may be typing a password. */
static bool await_greeting(struct ssh *ssh, GError **error)
{
    for (unsigned lines = 0; lines < MOST_NOISE_LINES && !stop_requested();) {
        g_autofree char *line = NULL;
        enum hearing heard = line_hear(&ssh->line, MOST_NOISE_BYTES, &line);
        const char *greeting = line ? strstr(line, MESSAGE_GREETING) : NULL;

        if (greeting)
            return check_dialect(ssh, greeting + strlen(MESSAGE_GREETING), error);
        if (heard == HEARD_END || heard == HEARD_TOO_MUCH)
            break;
        lines += heard == HEARD_LINE;
    }
    if (!stop_requested())
        return explain_silence(ssh, error);
    reap(ssh, 0);
    return interrupted(error);
}

struct link *ssh_connect(const char *host, const struct login *login, GError **error)
{
    /* Even a dry run must outlive a broken pipe, and end the ssh that ignores Ctrl-C. */
    signals_install();

    struct ssh *ssh = spawn(host, login, error);
    g_autoptr(link_t) link = (struct link *)ssh;

    if (!ssh || !await_greeting(ssh, error) || !line_start_pulse(&ssh->line, error))
        return NULL;
    return g_steal_pointer(&link);
}

bool ssh_inspect(const char *host, const char *address, const struct login *login,
                 struct result *result, GError **error)
{
    bool all = !address[strlen(host) + 1];
    struct call call = {CALL_INSPECT, .path = all ? NULL : (char *)address_path(address, host)};
    g_autoptr(link_t) link = ssh_connect(host, login, error);
    g_autoptr(reply_t) reply = link ? link_ask(link, &call, error) : NULL;
    g_autoptr(result_t) theirs =
        reply ? result_from_text(reply->result, strlen(reply->result), host, error) : NULL;

    if (!theirs)
        return false;
    FOR_EACH (const struct setup, found, theirs->setups) {
        struct setup *setup = result_add_setup(result, found->name);

        setup->target = all ? NULL : g_strdup(address);
        json_object_update(setup->facts, found->facts);
    }
    FOR_EACH (const char, remark, theirs->remarks)
        text_add_once(result->remarks, remark);
    return true;
}

static bool answer_calls(struct line_end *end, GError **error)
{
    g_autoptr(agent_t) agent = agent_new();

    for (;;) {
        g_autofree char *line = NULL;
        enum hearing heard = line_hear(end, MESSAGE_MOST_BYTES, &line);

        if (heard == HEARD_END || heard == HEARD_TOO_MUCH)
            return heard == HEARD_END || fail(error, "a call is too long");
        if (heard != HEARD_LINE)
            continue;

        g_autoptr(call_t) call = call_from_text(line, strlen(line), error);

        if (!call)
            return false;

        g_autoptr(reply_t) reply = agent_answer(agent, call);
        g_autofree char *text = wire_to_text(&reply_layout, reply);
        g_autofree char *answer = g_strconcat(text, "\n", NULL);

        if (!line_say(end, answer))
            return true;
    }
}

bool ssh_serve(uint64_t silence_ns, GError **error)
{
    g_autofree char *dialect = message_dialect();
    g_autofree char *greeting = g_strconcat(MESSAGE_GREETING, dialect, "\n", NULL);
    struct line_end end = line_open(STDIN_FILENO, STDOUT_FILENO, silence_ns);

    signals_install();

    /* A failure before the greeting would be taken for a version that has no agent. */
    bool fine = line_say(&end, greeting) && line_start_watch(&end, error) &&
                line_start_pulse(&end, error) && answer_calls(&end, error);

    line_close(&end);
    return fine;
}
