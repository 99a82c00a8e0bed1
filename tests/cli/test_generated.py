"""The manual page and the completions say what --help says; the latter are tried in real shells."""
import os
import pty
import re
import select
import shutil
import subprocess

import pytest
from conftest import shell

PROMPT = "READY>"
# Ctrl-T prints the line as it stands, and Ctrl-G lists what could come next.
SET_UP = {
    "bash": f"""
        source ./ioverdict.bash
        PS1='{PROMPT}'
        bind -x '"\\C-t": printf "<%s>\\n" "LINE $READLINE_LINE"'
        bind '"\\C-g": possible-completions'
        bind 'set page-completions off'
        bind 'set completion-query-items 0'
    """,
    "zsh": f"""
        fpath=($PWD $fpath); autoload compinit; compinit -u -D
        PS1='{PROMPT}'; LISTMAX=1000
        show() {{ printf "<%s>\\n" "LINE $BUFFER" }}; zle -N show
        bindkey -e; bindkey '^T' show; bindkey '^G' list-choices
    """,
}
START = {"bash": ["bash", "--rcfile", ".zshrc", "-i"], "zsh": ["zsh", "-d", "-i"]}


def options_by_command(tool):
    overview = tool("--help").stdout.split("Examples:")[0]
    commands = re.findall(r"^  ([a-z]+) ", overview, re.M)
    assert {"run", "compare", "reinit"} < set(commands)
    return {
        command: set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", tool(command, "--help").stdout, re.M))
        for command in commands
    }


class Terminal:
    def __init__(self, fd):
        self.fd = fd

    def read_until(self, pattern):
        screen = ""
        while not re.search(pattern, screen):
            assert select.select([self.fd], [], [], 60)[0], screen
            screen += os.read(self.fd, 1 << 16).decode(errors="replace")
        return re.sub(r"\0|\033\[[0-9;?]*[A-Za-z]", " ", screen)

    def press(self, keys):
        """No line is ever entered: it is shown, and rubbed out."""
        os.write(self.fd, f"{keys}\x14\x15".encode())
        return self.read_until(r"<LINE .*>\r?\n")

    def completed(self, line):
        return re.search(r"<LINE ioverdict (.*)>", self.press(f"ioverdict {line}\t"))[1]

    def choices(self, line):
        return set(re.split(r"[\s=]+", self.press(f"ioverdict {line}\x07")))


@pytest.fixture(params=["bash", "zsh"])
def terminal(request, tool, tmp_path):
    name = request.param
    (tmp_path / "ioverdict.bash").write_text(tool("--generate", "bash").stdout)
    (tmp_path / "_ioverdict").write_text(tool("--generate", "zsh").stdout)
    (tmp_path / ".zshrc").write_text(SET_UP[name])
    (tmp_path / "my results").mkdir()
    (tmp_path / "mail.pm").touch()
    ours, theirs = pty.openpty()
    settings = dict(HOME=tmp_path, TERM="vt100", LINES="200", COLUMNS="200", PATH="/usr/bin:/bin")
    with subprocess.Popen(
        ["setsid", "--ctty", *START[name]],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        cwd=tmp_path,
        env=settings,
    ) as process:
        try:
            screen = Terminal(ours)
            screen.read_until(PROMPT)
            yield screen
        finally:
            process.kill()
    os.close(ours)
    os.close(theirs)


def test_tab_completes_words_values_and_paths(terminal):
    for typed, wanted in {
        "comp": "compare ",
        "help rei": "help reinit ",
        "--ver": "--version ",
        "run . --full": "run . --full-time ",
        "run --engine io": "run --engine io_uring ",
        "run --cache=bu": "run --cache=buffered ",
        "run --driver k": "run --driver kernel ",
        "run -w read,zo": "run -w read,zones",
        "run --vary write": "run --vary write-cache=",
        "run --vary engine=ma": "run --vary engine=ma",
        "run --bs ma": "run --bs ma",
        "run --postmark ma": "run --postmark mail.pm ",
        "run --verify ma": "run --verify mail.pm ",
        "compare a -o my": "compare a -o my\\ results/",
        "info --sysroot m": "info --sysroot my\\ results/",
        "run --command mkdi": "run --command mkdir",
        "fio --numj": "fio --numjobs=",
        "fio --reado": "fio --readonly ",
        "fio --output=ma": "fio --output=mail.pm ",
        "set ma": "set mail.pm ",
        "set disk ma": "set disk max-sectors-kb=",
        "show --destroy": "show --destroy",
    }.items():
        # The shells differ in what they put after a value.
        assert terminal.completed(typed).removesuffix(",").rstrip() == wanted.rstrip()


def test_every_command_and_option_is_offered(tool, terminal):
    known = options_by_command(tool)
    assert set(known) <= terminal.choices("")
    for command, options in known.items():
        offered = terminal.choices(f"{command} --")
        assert {word for word in offered if re.fullmatch(r"--\w[\w-]*", word)} >= options
    assert {"direct", "buffered", "warm"} < terminal.choices("run --cache=")
    assert "--vary" not in terminal.choices("show --")


def test_the_bash_completion_passes_shellcheck(tool):
    if not shutil.which("shellcheck"):
        pytest.skip("needs shellcheck")
    assert shell("shellcheck", "-s", "bash", "-", input=tool("--generate", "bash").stdout) == ""


def test_the_manual_page_has_every_option_and_example(tool):
    done = subprocess.run(
        ["man", "--warnings=w", "-l", "-"],
        input=tool("--generate", "man").stdout,
        env=dict(os.environ, MANWIDTH="200", LC_ALL="C.UTF-8"),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    lines = {line.strip() for line in done.stdout.splitlines()}
    described = set(re.findall(r"^ {7}(?:-\w, )?(--[\w-]+)", done.stdout, re.M))
    for command, options in options_by_command(tool).items():
        assert options <= described
        for example in tool(command, "--help").stdout.split("Examples:\n")[1].splitlines():
            assert example.split(" # ")[0].strip() in lines


def test_generate_names_what_it_makes(tool):
    assert "man, bash or zsh" in tool.refuses("--generate", "fish")
    assert "man, bash or zsh" in tool.refuses("--generate")
