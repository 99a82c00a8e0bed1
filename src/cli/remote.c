#include "cli/remote.h"

#include "cli/commands.h"
#include "runner/remote/ssh.h"

#define USUAL_SILENCE_NS (60 * SECOND)

bool login_from_arguments(const struct arguments *arguments, struct login *login, GError **error)
{
    const char *command = argument(arguments, OPTION_SSH);
    const char *program = argument(arguments, OPTION_REMOTE_PROGRAM);
    const char *silence = argument(arguments, OPTION_SSH_TIMEOUT);

    /* A terminal at the far end would echo and rewrite what we send. */
    *login = (struct login){command ? command : "ssh -T", program ? program : "ioverdict",
                            USUAL_SILENCE_NS};
    return !silence ||
           option_check(OPTION_SSH_TIMEOUT,
                        parse_duration(silence, &login->silence_ns, error) &&
                            (login->silence_ns >= SECOND || refuse(error, "the least is 1 s")),
                        error);
}

static enum exit_status serve(const struct arguments *arguments, GError **error)
{
    uint64_t silence_ns;

    if (arguments->operands->len != 1)
        error_set(error, STATUS_REFUSED, "'ioverdict run HOST:PATH' starts the agent by itself");
    else if (parse_duration(arguments->operands->pdata[0], &silence_ns, error))
        ssh_serve(silence_ns, error);
    return STATUS_DONE;
}

const struct command_type command_agent = {
    .name = "agent",
    .id = COMMAND_AGENT,
    .operands = "TIMEOUT",
    .summary = "the far end of HOST:PATH, which ssh starts",
    .examples = "  ioverdict run old:/data new:/data   # starts one on each machine\n",
    .perform = serve,
};
