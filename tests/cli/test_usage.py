"""Options, help, and what reaches the terminal."""
import os
import pty
import re

import pytest
from conftest import is_fit_for_a_terminal

NULL = ["--engine", "null", "--time", "10ms"]


@pytest.mark.parametrize(
    "arguments, wanted",
    [
        ("run --bs 0", "less than 1 byte"),
        ("run --size 1e30", "limit"),
        ("run --bs 4q", "not a size"),
        ("run --bs 1000", "multiple of"),
        ("run --bs 1m --size 4k", "smaller --bs"),
        ("run --bs 1g --depth 64 --jobs 64", "memory"),
        ("run --depth 0", "from 1 to"),
        ("run --time 0", "above zero"),
        ("run --time soon", "such as 2"),
        ("run --tolerance -1", "percentage"),
        ("run -w randrw --read-percent 101", "from 0 to 100"),
        ("run -w read --read-percent 70", "no meaning for read"),
        ("run -w read --runs 3", "--time"),
        ("run --engine mmap --cache direct", "cannot do direct"),
        ("run -w overhead --cache warm", "needs direct"),
        ("run --dept 4", "did you mean '--depth'"),
        ("run --iodepth=4", "did you mean '--depth'"),
        ("run -w randraed", "did you mean 'randread'"),
        ("run --engine iouring", "did you mean 'io_uring'"),
        ("run --cache bufered", "did you mean 'buffered'"),
        ("rnu", "did you mean 'run'"),
        ("run --bs", "needs a value"),
        ("run --label --dry-run", "--label needs a value"),
        ("run –w read", "typographic dash"),
        ("--json run", "a command comes before --json"),
        ("run --json=1", "takes no value"),
        ("run missing", "missing: No such file"),
        ("run /dev/null", "not a directory, a regular file or a block device"),
        ("run -o result.txt", ".json"),
        ("run -o missing/result.json", "cannot write"),
        ("run --fail-on-regression", "two set-ups"),
        ("run --expect randread.ops_per_s", "quotes"),
        ("run --expect randread.ops_per_sec>1", "did you mean 'ops_per_s'"),
        ("run --expect randraed.ops_per_s>1", "did you mean 'randread'"),
        ("run --vary dpeth=1,2", "did you mean 'depth'"),
        ("run --vary bs", "KEY=V1,V2"),
        ("run --vary bs=4k,x", "not a size"),
        ("run --vary bs=4k,8k --bs 1m", "given as well"),
        ("run --vary write-cache=yes,no", "neither on nor off"),
        ("run --driver mine", "neither kernel nor own"),
        ("run --completion interrupt", "only for --driver own"),
        ("run --vary mode=PIO4,UDMA5", "needs --driver own"),
        ("run --driver own --vary mode=PIO9", "no transfer mode"),
        ("show", "one file"),
        ("compare", "needs"),
    ],
)
def test_bad_usage_names_its_cause(tool, tmp_path, arguments, wanted):
    assert wanted in tool.refuses(*arguments.split())
    assert os.listdir(tmp_path) == []


def test_help_fits_and_has_examples(tool):
    for command in [], ["run"], ["compare"], ["show"]:
        text = tool(*command, "--help").stdout
        assert "Examples:\n  ioverdict " in text and max(map(len, text.splitlines())) <= 80


def test_a_dry_run_touches_nothing(tool, tmp_path):
    before = tmp_path.stat().st_mtime_ns
    text = tool("run", "-w", "write", "--size", "16m", "--dry-run", "-o", "out/").stdout
    assert "16 MiB of scratch files" in text
    assert "touch hooked" in tool("run", "--setup", "touch hooked", "--dry-run").stdout
    assert tmp_path.stat().st_mtime_ns == before


def test_a_directory_gains_a_result_each_time(tool, tmp_path):
    for _ in range(3):
        tool("run", "-w", "read", *NULL, "-o", "runs/old/", "--label", "before")
    saved = [tool.json("show", path) for path in (tmp_path / "runs" / "old").iterdir()]
    assert len({result["run"]["id"] for result in saved}) == 3
    assert {result["label"] for result in saved} == {"before"}


def test_hostile_names_stay_text(tool, tmp_path):
    names = ["\033[2Jclear\nline " + "long" * 40, os.fsdecode(b"bad\xff%s%n")]
    for name in names:
        (tmp_path / name).mkdir()
    done = tool("run", *names, "-w", "read", "--size", "1m", "--time", "10ms", "-v", "-o", "r.json")
    assert is_fit_for_a_terminal(done.stdout)
    assert not re.search("[\0-\t\v-\x1f]", done.stderr)
    assert tool.json("show", "r.json")["setups"][0]["name"] == names[0]


def on_a_terminal(tool, *arguments):
    ours, theirs = pty.openpty()
    tool.environment["TERM"] = "xterm"
    tool(*arguments, stdout=theirs, stderr=theirs)
    text = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    return text


def test_progress_and_colour_are_for_terminals_only(tool):
    load = ["run", "-w", "read", *NULL]
    tool.environment.pop("NO_COLOR", None)
    tool.environment["LC_ALL"] = "C.UTF-8"
    piped = tool(*load)
    assert piped.stderr == "" and "\033" not in piped.stdout
    assert re.search(r"\rread on .* s left.*\033\[1m", on_a_terminal(tool, *load), re.S)
    tool.environment["NO_COLOR"] = "1"
    assert "\033" not in on_a_terminal(tool, *load)


def test_a_path_in_the_wrong_place_gets_the_right_command(tool, tmp_path):
    (tmp_path / "job.fio").write_text("[job]\n")
    (tmp_path / "mail.txt").write_text("")
    for path, command in ("job.fio", "fio"), ("mail.txt", "show"), (".", "run"):
        assert f"ioverdict {command} {path}" in tool.refuses(path)
    assert "--fio" in tool.refuses("run", "job.fio")


def test_a_value_may_follow_an_equals_sign_or_a_blank(tool, tmp_path):
    tool("run", "-w=read", *NULL, "--label=--verify", "--vary", "jobs=1, 2", "-o=r.json")
    result = tool.json("show", "r.json")
    assert result["label"] == "--verify"
    assert [setup["name"] for setup in result["setups"]] == ["jobs=1", "jobs=2"]
