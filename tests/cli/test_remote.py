"""HOST:PATH, through an sshd of the test's own."""
import contextlib
import json
import os
import pathlib
import re
import signal

import pytest
import sshd
from conftest import MIB, POSIX, ROOT, comparison_of, phase_of, wait_for

BRIEFLY = ["--size", "8m", "--time", "50ms"]


class Far:
    """The other machine. Its `ioverdict` notes the ids of its process and of sshd's."""

    def __init__(self, directory, ssh):
        self.home = directory / "home"
        self.program = directory / "ioverdict"
        self.ids = directory / "ids"
        self.ssh = ["--ssh", ssh]

    def install(self, script, shell="sh"):
        self.program.write_text(f"#!/usr/bin/env {shell}\necho $$ $PPID >{self.ids}\n{script}\n")
        self.program.chmod(0o755)

    def pids(self):
        wait_for(lambda: self.ids.exists() and self.ids.read_text())
        return [int(word) for word in self.ids.read_text().split()]


@pytest.fixture
def far(tool, tmp_path_factory):
    if not os.path.exists(sshd.SSHD):
        pytest.skip("needs sshd")
    directory = tmp_path_factory.mktemp("far")
    names = ["IOVERDICT_STATE_DIR", "ASAN_OPTIONS", "UBSAN_OPTIONS"]
    environment = {name: tool.environment[name] for name in names}
    with sshd.serving(directory, dict(environment, PATH=f"{directory}:/usr/bin:/bin")) as ssh:
        made = Far(directory, ssh)
        made.install(f'echo welcome; printf "no line break"; exec {tool.binary} "$@"')
        yield made


def has_ended(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return ") Z " in pathlib.Path(f"/proc/{pid}/stat").read_text()
    return True


def test_every_member_of_a_plan_or_outcome_has_a_row():
    def text_of(pattern):
        text = "".join(path.read_text() for path in (ROOT / "src").rglob(pattern))
        return re.sub(r"/\*.*?\*/", "", text, flags=re.S)

    headers, tables = text_of("*.h"), text_of("remote/*.c")
    owners = re.findall(r"= LAYOUT\((\w+),", tables)
    assert {"plan", "setup_plan", "phase_plan", "stream_plan", "reading"} <= set(owners)
    for owner in owners:
        body = re.search(rf"^struct {owner} {{(.*?)^}};", headers, re.S | re.M)[1]
        members = re.findall(r"(\w+)(?:\[.*\])?[;,]", body)
        assert re.findall(rf"FIELD\({owner}, (\w+),", tables) == members, owner


def test_two_machines_are_compared_and_the_cause_is_proven(tool, far, disks):
    fast, slow = disks.loop(32, filled=True), disks.loop(32, filled=True)
    slow.set("max_sectors_kb", 4)
    before, settings = slow.counters(), slow.settings()
    targets = [f"old:{fast}", f"new:{slow}", "-w", "read", *far.ssh]
    result = tool.json("run", *targets, "--time", "200ms")
    measured = phase_of(result, "read", 1)
    assert [setup["name"] for setup in result["setups"]] == targets[:2]
    assert result["design"] == "interleaved"
    assert result["setups"][1]["facts"]["queue.max_sectors_kb"] == 4
    asked = measured["totals"]["bytes"] + measured["warmup"]["bytes"]
    assert slow.since(before)["bytes_read"] == pytest.approx(asked, abs=2 * MIB)
    assert sum(measured["histograms"]["read"]["counts"]) == measured["totals"]["ops"]

    result = tool.json("run", *targets, "--time", "600ms", "--prove")
    assert comparison_of(result, "bytes_per_s")["verdict"] == "worse"
    assert ("request-split", "proven") in [(f["id"], f["status"]) for f in result["findings"]]
    assert slow.settings() == settings


def test_the_far_end_gives_what_a_local_run_does(tool, far):
    (tool.directory / "small").write_text("set number 40\nset transactions 60\nrun\n")
    load = ["-w", "randrw,overhead", "--postmark", "small", "--runs", 1, "--verify", "--profile"]
    result = tool.json("run", ".", "host:", *load, *BRIEFLY, *far.ssh)
    here, there = result["setups"]
    assert [(p["name"], p["params"]) for p in here["phases"]] == [
        (p["name"], p["params"]) for p in there["phases"]
    ]
    for key in "files_created", "files_read", "bytes_written":
        assert len({phase_of(result, "postmark", side)["totals"][key] for side in (0, 1)}) == 1
    assert ("settle_ns" in phase_of(result, "postmark", 1)["totals"]) != POSIX
    assert phase_of(result, "overhead", 1)["details"]["curve"]
    assert result.get("remarks") or phase_of(result, "randrw", 1)["details"]["profile"]
    assert os.listdir(far.home) == []


def test_a_fio_job_runs_on_both_machines(tool, far):
    job = "[global]\nsize=1m\n[log]\nrw=write\nbs=64k\n[scan]\nrw=randread\nbssplit=4k/100\n"
    (tool.directory / "job.fio").write_text(job)
    result = tool.json("run", "old:", "new:", "--fio", "job.fio", "--runs", 1, *far.ssh)
    for setup in result["setups"]:
        ops = {phase["name"].split("/")[-1]: phase["totals"]["ops"] for phase in setup["phases"]}
        assert (ops["log"], ops["scan"]) == (16, 256)
    assert os.listdir(far.home) == []


def test_commands_and_hooks_run_there_and_paths_stay_text(tool, far):
    odd = far.home / "a b;$(touch pwned)'\n:%41"
    odd.mkdir()
    hooks = [f"--{hook}=echo {hook} >>log" for hook in ("setup", "prepare", "cleanup")]
    command = ["--command", "echo ran >>log; touch {target}/here", "--runs", 1, "--warmup", 0]
    tool("run", f"host:{odd}", *command, *hooks, *far.ssh)
    assert (far.home / "log").read_text().split() == ["setup", "prepare", "ran", "cleanup"]
    assert sorted(os.listdir(far.home)) == [odd.name, "log"] and os.listdir(odd) == ["here"]
    failure = tool("run", "host:", "--command", r"printf '\033[2J'; false", *far.ssh, status=3)
    assert "host: the command" in failure.stderr and "\033" not in failure.stderr
    assert "absolute" in tool.refuses("run", "host:x", *command, *far.ssh)


def test_a_local_path_may_hold_a_colon(tool):
    (tool.directory / "a:b").mkdir()
    result = tool.json("run", "a:b", "./a:b", "-w", "read", *BRIEFLY, "--ssh", "false")
    assert len(result["setups"]) == 2
    for name in "-oProxyCommand=x:/", "a;b:/":
        assert "No such file" in tool.refuses("run", "--ssh", "false", "--", name)


def test_data_is_destroyed_only_on_the_host_that_is_named(tool, far):
    path, original = far.home / "data", bytes(8 * MIB)
    path.write_bytes(original)
    write = ["run", f"new:{path}", "-w", "write", "--time", "50ms", *far.ssh]
    others = ["--destroy-data", path, "--destroy-data", f"old:{path}"]
    assert f"--destroy-data new:{path}" in tool.refuses(*write, *others)
    write += ["--destroy-data", f"new:{path}"]
    assert f"first 8 MiB of new:{path}" in " ".join(tool(*write, "--dry-run").stdout.split())
    assert path.read_bytes() == original
    tool(*write)
    assert path.read_bytes() != original


def test_info_describes_the_far_target(tool, far):
    here = tool.json("info", far.home)["setups"][0]
    there = tool.json("info", f"host:{far.home}", *far.ssh)["setups"][0]
    assert there["target"] == f"host:{far.home}"
    assert there["facts"].get("fs.type") == here["facts"].get("fs.type")
    assert there["facts"]["kernel.release"] == os.uname().release
    assert "host: gone: No such file" in tool.refuses("info", "host:gone", *far.ssh)
    assert "on host" in tool.refuses("set", "host:gone", "scheduler=none")


@pytest.mark.parametrize(
    "script, problem",
    [
        ("exec /nowhere/ioverdict", "was not found"),
        ("exit 2", "too old"),
        ("echo ioverdict agent 9.9.9 abc; exec cat >/dev/null", "version 9.9.9"),
    ],
)
def test_a_missing_or_mismatched_far_end_says_what_to_copy(tool, far, script, problem):
    far.install(script)
    message = tool.refuses("run", "host:", *far.ssh)
    assert problem in message and f"scp {tool.binary} host:" in message


def test_a_far_end_that_talks_nonsense_is_dropped(tool, far):
    greet = f"{tool.binary} agent 1s </dev/null; read -r call"
    for reply, problem in ("echo '{\"status\":[]}'", "no sense"), ("cat /dev/zero", "the limit"):
        far.install(f"{greet}; {reply}")
        assert problem in tool("run", "host:", *far.ssh, status=3).stderr
    tool.unsanitized("prlimit", f"--as={256 * MIB}", "--cpu=20", "--core=0")
    assert "the limit" in tool("run", "host:", *far.ssh, status=3).stderr
    assert "cannot reach host" in tool.refuses("run", "host:", "--ssh", "sh -c 'exit 255'")


@pytest.mark.parametrize(
    "then, problem",
    [
        ('echo "$reply" | cut -c -200', "no sense"),
        ('echo "$reply" | sed \'s/"ops":/&-/\'', "ops is out of range"),
        ('printf %.200s "$reply"; kill $$; exit', "connection was lost"),
        ('printf %.200s "$reply"; cat >/dev/null', "nothing was heard"),
    ],
    ids=["cut", "negative", "cut and closed", "cut and stalled"],
)
def test_a_reply_that_is_spoilt_in_mid_run_adds_no_figure(tool, far, then, problem):
    """The far end passes on a warm-up and two slices, and spoils the third."""
    relay = 'case $reply in *\\"ops\\":*) [ $((n += 1)) -lt 4 ] || break; esac; echo "$reply"'
    far.install(
        f'exec 3<&0; exec 4< <(exec {tool.binary} "$@" <&3)\n'
        f"while read -r reply; do {relay}; done <&4; exec <&4; {then}",
        shell="bash",
    )
    load = ["-w", "read", "--engine", "null", "--time", "1m", "--full-time", "--ssh-timeout", 3]
    result = tool.json("run", "host:", *load, *far.ssh, status=3)
    assert result["partial"] and problem in result["stopped_by"]
    assert len(phase_of(result, "read")["slices"]["seconds"]) == 2


def test_a_far_end_that_takes_no_call_in_is_dropped(tool):
    """The plan is more than a pipe holds."""
    deaf = f"sh -c '{tool.binary} agent 1s </dev/null; exec sleep 600'"
    load = ["--command", "true " + "x" * 100_000, "--ssh-timeout", 1]
    assert "was lost" in tool("run", "host:", *load, "--ssh", deaf, status=3).stderr


@pytest.mark.parametrize(
    "how", ["dropped", "silent", "ctrl-c", "near killed", "far stopped", "far killed"]
)
def test_however_it_ends_the_far_end_restores_and_the_figures_are_kept(tool, far, disks, how):
    loop = disks.loop(16, filled=True)
    before = loop.settings()
    log = far.home / "log"
    words = ["run", f"host:{loop}", "-w", "read", "--vary", "read-ahead-kb=12,16", "--json"]
    words += ["--prepare", "echo prepare >>log", "--cleanup", "echo cleanup >>log", *far.ssh]
    words += ["--time", "1m", "--full-time", "--ssh-timeout", 2 if how == "silent" else 60]
    with tool.start(*words, start_new_session=True) as near:
        agent, session = far.pids()
        try:
            # Each set-up is surveyed, laid out, warmed up and measured once.
            wait_for(lambda: log.exists() and log.read_text().count("prepare") > 8)
            pid, number = {
                "dropped": (session, signal.SIGKILL),
                "silent": (session, signal.SIGSTOP),
                "ctrl-c": (-near.pid, signal.SIGINT),
                "near killed": (near.pid, signal.SIGKILL),
                "far stopped": (agent, signal.SIGTERM),
                "far killed": (agent, signal.SIGKILL),
            }[how]
            os.kill(pid, number)
            out, err = near.communicate(timeout=30)
            wait_for(lambda: has_ended(agent) and os.listdir(tool.state) == [])
        finally:
            near.kill()
            if how == "silent":
                os.kill(session, signal.SIGKILL)
    assert loop.settings() == before
    assert log.read_text().endswith("cleanup\n") or how == "far killed"
    if how != "near killed":
        result = json.loads(out)
        assert result["partial"] and phase_of(result, "read")["totals"]["ops"] > 0
        assert near.returncode == (130 if how == "ctrl-c" else 3), err
        assert how == "ctrl-c" or "host: " in result["stopped_by"]


def test_a_long_hook_is_no_silence_and_ctrl_c_reaches_it(tool, far):
    hook = ["--prepare", "sleep 2.5; touch slept; sleep 600", "--ssh-timeout", 2]
    with tool.start("run", "host:", "--command", "true", *hook, *far.ssh) as near:
        wait_for((far.home / "slept").exists)
        near.send_signal(signal.SIGINT)
        assert near.wait(30) == 130
