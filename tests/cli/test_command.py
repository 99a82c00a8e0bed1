"""--command and its hooks, the gates, and the recipes in the docs."""
import json
import os
import pathlib
import re
import signal
import sys

import pytest
from conftest import MIB, ROOT, comparison_of, phase_of, shell, value_of, wait_for


def test_hooks_run_in_order(tool, tmp_path):
    hooks = [
        word
        for name in ("setup", "prepare", "command", "cleanup")
        for word in (f"--{name}", f"printf ' {name}{{n}}' >>log")
    ]
    result = tool.json("run", *hooks, "--vary", "n=1,2", "--runs", 4, "--warmup", 2)
    log = (tmp_path / "log").read_text()
    assert re.fullmatch(r"( setup(\d)( prepare\2 command\2 cleanup\2)+)+", log)
    assert log.count("command1") == log.count("command2") == 6
    assert len(phase_of(result, "command", 1)["metrics"]["real_s"]["samples"]) == 4


def test_times_and_memory_include_children(tool):
    burn = "import time; x = bytearray(b'x') * (200 << 20)\nwhile time.process_time() < 0.4: pass"
    result = tool.json(
        "run",
        "--command",
        f'{sys.executable} -c "{burn}"; sleep 0.1',
        "--prepare",
        "sleep 0.01",
        "--runs",
        1,
        "--warmup",
        0,
    )
    phase = phase_of(result, "command")
    cpu_s = value_of(phase, "user_s") + value_of(phase, "sys_s")
    assert 0.39 <= cpu_s <= value_of(phase, "real_s") - 0.09
    assert 200 * MIB < value_of(phase, "peak_memory_bytes") < 260 * MIB


def test_device_bytes_and_what_is_left_behind(tool, disks):
    point, _ = disks.filesystem()
    result = tool.json(
        "run",
        point,
        "--runs",
        2,
        "--cleanup",
        "rm {target}/file",
        "--vary",
        "how=conv=fsync,status=none",
        "--command",
        "dd if=/dev/zero of={target}/file bs=1M count=8 {how}",
    )
    flushed, unflushed = (phase_of(result, "command", side) for side in (0, 1))
    assert value_of(flushed, "device_bytes_written") == pytest.approx(8 * MIB, rel=0.05)
    assert value_of(flushed, "writeback_bytes") < MIB
    assert value_of(unflushed, "device_bytes_written") < MIB
    assert value_of(unflushed, "writeback_bytes") == pytest.approx(8 * MIB, rel=0.05)


@pytest.mark.parametrize("spelling", ["{v}", '"{v}"', "'{v}'", '"$(printf %s {v})"'])
def test_a_value_stays_one_word(tool, tmp_path, spelling):
    values = ["a  b", "$(touch owned); `touch owned`", 'it\'s "x" *', "1,2", ""]
    tool(
        "run",
        "--command",
        f"printf '[%s]\\n' {spelling} >>log",
        "--runs",
        1,
        "--warmup",
        0,
        "--vary",
        "v=" + ",".join(value.replace(",", "\\,") for value in values),
    )
    assert sorted((tmp_path / "log").read_text().splitlines()) == sorted(f"[{v}]" for v in values)
    assert os.listdir(tmp_path) == ["log"]


def test_an_options_name_can_be_a_commands_own(tool, tmp_path):
    tool(
        "run",
        "--command",
        "echo {size} ${HOME:+x} {other} >>log",
        "--vary",
        "size=small",
        "--runs",
        1,
        "--warmup",
        0,
    )
    assert (tmp_path / "log").read_text() == "small x {other}\n"


@pytest.mark.parametrize("failing", ["--command", "--prepare"])
def test_a_failure_stops_the_run_and_keeps_the_rest(tool, tmp_path, failing):
    script = 'echo >>count; [ "$(wc -l <count)" -lt 4 ] || { printf "it \\033broke"; exit 7; }'
    commands = {"--command": "true", failing: script, "--cleanup": "echo >>cleaned"}
    done = tool("run", *sum(commands.items(), ()), "--runs", 9, "--json", status=3)
    result = json.loads(done.stdout)
    assert "status 7" in done.stderr and "it \\x1bbroke" in done.stderr
    assert result["partial"] and phase_of(result, "command")["totals"]["repeats"] == 2
    assert (tmp_path / "cleaned").read_text() == "\n" * 4


@pytest.mark.parametrize(
    "command, wanted",
    [
        ("no-such-program", "not found"),
        ("if", "yntax error"),
        ("yes | head -c 30000000; echo last; false", "last"),
    ],
)
def test_a_broken_command_is_quoted(tool, command, wanted):
    done = tool("run", "--command", command, status=3)
    assert wanted in done.stderr.splitlines()[-1] and len(done.stderr) < 3000 and done.stdout == ""


def is_alive(pid):
    status = pathlib.Path(f"/proc/{pid}/status")
    return status.exists() and "zombie" not in status.read_text()


def test_ctrl_c_reaches_the_children(tool, tmp_path):
    pid_file = tmp_path / "pid"
    with tool.start(
        "run", "--command", "sleep 600 & echo $! >pid; wait", "--cleanup", "touch cleaned"
    ) as process:
        wait_for(lambda: pid_file.exists() and pid_file.read_text())
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert process.returncode == 130 and (tmp_path / "cleaned").exists()
    wait_for(lambda: not is_alive(int(pid_file.read_text())))


def test_kill_9_ends_the_command_too(tool, tmp_path):
    pid_file = tmp_path / "pid"
    with tool.start("run", "--command", "sleep 600 & echo $! >pid; wait") as process:
        wait_for(lambda: pid_file.exists() and pid_file.read_text())
        process.kill()
    wait_for(lambda: not is_alive(int(pid_file.read_text())))


def test_ctrl_c_lets_a_cleanup_finish(tool, tmp_path):
    cleanup = "kill -INT $PPID; sleep 0.3; touch cleaned"
    tool("run", "--command", "true", "--cleanup", cleanup, status=130)
    assert (tmp_path / "cleaned").exists()


def test_a_command_and_its_hooks_share_a_directory(tool, tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
    load = ["--command", "touch made", "--cleanup", "mv made cleaned", "--runs", 1]
    tool("run", "a", "b", *load)
    assert sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("cleaned")) == [
        "a/cleaned",
        "b/cleaned",
    ]
    tool("run", "a", *load)
    assert (tmp_path / "cleaned").exists()


def test_a_script_needs_no_first_line(tool, tmp_path):
    (tmp_path / "script").write_text("touch ran\n")
    (tmp_path / "script").chmod(0o755)
    tool("run", "--command", "./script", "--runs", 1)
    assert (tmp_path / "ran").exists()


def test_gates(tool):
    commands = ["--command", "true", "--command", "sleep 0.01"]
    result = tool.json("run", *commands, "--runs", 1, "--fail-on-regression", status=4)
    assert "low" not in comparison_of(result, "real_s")
    tool("run", *commands[2:], "--runs", 1, "--expect", "command.real_s>=10ms")
    done = tool("run", *commands[2:], "--runs", 1, "--expect", "command.real_s<0.01", status=1)
    assert "expected command.real_s<0.01" in done.stderr and "real time" in done.stdout


def recipe(name, directory):
    """A script from the docs, which names itself in its second line."""
    text = (ROOT / "docs" / "regressions.md").read_text()
    path = directory / name
    path.write_text(re.search(rf"```sh\n(#!/bin/sh\n# {name}.*?)```", text, re.S)[1])
    path.chmod(0o755)
    return path


@pytest.fixture
def scripted(tool, tmp_path):
    """An `ioverdict` whose `run` judges the numbers that a build left, so that no clock decides."""
    stand_in = tmp_path / "bin" / "ioverdict"
    stand_in.parent.mkdir()
    stand_in.write_text(
        f'#!/bin/sh\n{tool.binary} "$@" --dry-run >/dev/null || exit\n'
        f"exec {tool.binary} compare ../good/times times --fail-on-regression\n"
    )
    stand_in.chmod(0o755)
    return dict(tool.environment, PATH=f"{stand_in.parent}:{os.environ['PATH']}")


def make_history(directory, versions):
    directory.mkdir()
    shell("git", "init", "-q", cwd=directory)
    for number, times in enumerate(versions):
        (directory / "Makefile").write_text(
            f"all:\n\t{'' if times else 'false &&'} printf '%s\\n' {times} >times # {number}\n"
        )
        shell("git", "add", "Makefile", cwd=directory)
        shell(
            "git",
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.org",
            "commit",
            "-qm",
            f"version {number}",
            cwd=directory,
        )


FAST, SLOW, UNCLEAR, BROKEN = "100 101 100 99", "200 201 199 200", "60 100 190", ""


def test_the_bisect_recipe_skips_what_it_cannot_judge(tmp_path, scripted):
    work = tmp_path / "work"
    make_history(work, [FAST, FAST, BROKEN, UNCLEAR, UNCLEAR, FAST, SLOW, SLOW])
    shell("git", "worktree", "add", "../good", "HEAD~7", cwd=work)
    shell("make", cwd=tmp_path / "good")
    shell("git", "bisect", "start", "HEAD", "HEAD~7", cwd=work)
    log = shell("git", "bisect", "run", recipe("bisect-speed", tmp_path), cwd=work, env=scripted)
    assert re.search(r"is the first bad commit.*version 6", log, re.S)
    assert "# skip:" in shell("git", "bisect", "log", cwd=work)


@pytest.mark.parametrize(
    "change, passes", [(FAST, True), (UNCLEAR, True), (SLOW, False), (BROKEN, False)]
)
def test_the_ci_recipe(tool, tmp_path, scripted, change, passes):
    work = tmp_path / "work"
    make_history(work, [FAST, change])
    tool.binary, tool.environment = recipe("check-speed", tmp_path), scripted
    with tool.start("HEAD~1", cwd=work) as process:
        out, _ = process.communicate()
    assert (process.returncode == 0) == passes
    assert ("warning" in out) == (change == UNCLEAR)


def test_target_is_the_directory_that_is_measured(tool, tmp_path):
    """Whatever the bytes of its name, and though a link comes before `..`."""
    name = os.fsdecode(b"caf\xe9")
    for folder in "far/away", f"far/{name}", name:
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "link").symlink_to("far/away")
    tool("run", f"link/../{name}", "--command", "touch {target}/seen", "--runs", 1)
    assert list(tmp_path.rglob("seen")) == [tmp_path / "far" / name / "seen"]


def test_a_hook_for_each_command_is_refused(tool):
    pairs = ["--prepare", "touch a", "--command", "true", "--prepare", "touch b", "--command", "ls"]
    assert "--prepare takes one command" in tool.refuses("run", *pairs)
