"""PostMark, held against Debian's postmark: the same calls on the same files, in the same order."""
import collections
import os
import re
import signal

import pytest

from conftest import MIB, finding_ids, phase_of, shell, value_of, wait_for

TOTALS = [
    "files_created",
    "files_read",
    "files_appended",
    "files_deleted",
    "bytes_read",
    "bytes_written",
]
TRACE = ["strace", "-s0", "-y", "-e", "trace=openat,read,write,unlink,unlinkat", "-o"]
CALL = re.compile(
    r'(?P<call>\w+)\((?:\w+<(?P<fd>[^>]*)>, )?"(?P<name>[^"]*)"\.*(?:, )?'
    r"(?P<rest>[^,)]*).* = (?P<result>\d+)"
)
SMALL = "set number 40; set transactions 150; "
CONFIGS = {
    "defaults": "",
    "seed": SMALL + "set seed 2147483647",
    "reads and deletes": SMALL + "set bias read 9; set bias create 4",
    "appends until full": SMALL + "set bias read 0; set bias create 8",
    "no first step": SMALL + "set bias read -1",
    "no second step": SMALL + "set bias create -1",
    "no step": SMALL + "set bias read -1; set bias create -1",
    "out of files": SMALL + "set bias create 1",
    "slots wrap": "set number 70; set transactions 900; set bias create 6; set size 1 50",
    "fixed size": SMALL + "set size 8192",
    "sizes reversed": SMALL + "set size 900 100",
    "subdirectories": SMALL + "set subdirectories 7",
    "one subdirectory": SMALL + "set subdirectories 1",
    "weights": SMALL + "set location a 2; set location +b 5; set location +c; set subdirectories 3",
    "location taken away": SMALL + "set location +a; set location +b 2; set location +c 3; "
    "set location -b",
    "unbuffered": SMALL + "set buffering false; set read 1000; set write 3000",
    "unbuffered, whole blocks": SMALL + "set buffering false; set size 2048",
    "large blocks": SMALL + "set size 100 90000; set read 10000; set write 20000",
    "odd blocks": SMALL + "set size 100 90000; set read 4097; set write 5000",
    "aligned blocks": SMALL + "set size 32768; set read 8192; set write 8192",
    "several runs": SMALL + "run; set seed 7; set number 25; run; set bias create 7",
}


@pytest.fixture
def config(tmp_path):
    """Writes a config from commands joined by semicolons. It may use the locations a, b and c."""
    for location in "abc":
        (tmp_path / location).mkdir()

    def write(commands, name="test.pm"):
        (tmp_path / name).write_text(commands.replace("; ", "\n") + "\n")
        return name

    return write


def calls_in(trace, root):
    """(call, file, flags or bytes asked, bytes moved), without the directory of our own."""
    calls = []
    for match in filter(None, map(CALL.match, trace.read_text().splitlines())):
        path = os.path.join(root, match["fd"] or "", match["name"]).rstrip("/")
        path = re.sub(r"/\.ioverdict-[^/]*", "", path)
        if path.startswith(f"{root}/") and re.search(r"/\d+$", path):
            call = match["call"].removesuffix("at")
            calls.append(
                (
                    call,
                    path,
                    "" if call == "unlink" else match["rest"].replace("|O_CLOEXEC", ""),
                    int(match["result"]) if call in ("read", "write") else 0,
                )
            )
    return calls


def totals_in(calls):
    totals = collections.Counter()
    for call, _, flags, moved in calls:
        if call == "open":
            totals[
                "files_appended"
                if "O_APPEND" in flags
                else "files_created"
                if "O_CREAT" in flags
                else "files_read"
            ] += 1
        totals["files_deleted"] += call == "unlink"
        totals["bytes_read" if call == "read" else "bytes_written"] += moved
    return {key: totals[key] for key in TOTALS}


def original_calls(tmp_path, name):
    shell(*TRACE, "original.trace", "postmark", name, cwd=tmp_path, input="")
    return calls_in(tmp_path / "original.trace", tmp_path)


def totals_of(result, setup=0):
    wholes = [phase for phase in result["setups"][setup]["phases"] if "/" not in phase["name"]]
    return {key: sum(phase["totals"][key] for phase in wholes) for key in TOTALS}


def trees_in(directory):
    return list(directory.glob(".ioverdict-*"))


@pytest.mark.parametrize("commands", CONFIGS.values(), ids=CONFIGS)
def test_the_kernel_gets_what_the_original_sends(tool, tmp_path, config, commands):
    name = config(commands + "; run; quit")
    expected = original_calls(tmp_path, name)
    result = tool.unsanitized(*TRACE, "our.trace").json("run", "--postmark", name, "--runs", 1)
    assert len(expected) > 100
    assert calls_in(tmp_path / "our.trace", tmp_path) == expected
    assert totals_of(result) == totals_in(expected)
    assert not list(tmp_path.glob("**/.ioverdict-*"))


def test_totals_are_of_one_repeat_whatever_the_runs_jobs_and_target(tool, tmp_path, config):
    name = config(
        CONFIGS["weights"] + "; set number 400; set transactions 2500; set size 1 900; run"
    )
    expected = totals_in(original_calls(tmp_path, name))
    for directory in "abc":
        (tmp_path / directory).rmdir()
    result = tool.json("run", ".", "--postmark", name, "--runs", 3, "--vary", "jobs=1,3")
    for setup in (0, 1):
        whole = phase_of(result, "postmark", setup)
        parts = [
            phase_of(result, f"postmark/{part}", setup)["totals"]
            for part in ("create", "transactions")
        ]
        assert totals_of(result, setup) == expected
        assert sum(part["bytes_written"] for part in parts) == expected["bytes_written"]
        assert whole["totals"]["seconds"] == pytest.approx(value_of(whole, "real_s"))
        assert len(whole["metrics"]["real_s"]["samples"]) == 3
        assert sum(whole["histograms"]["append"]["counts"]) == 3 * expected["files_appended"]


def test_saved_runs_compare_and_keep_the_totals_of_one_repeat(tool, tmp_path, config):
    expected = totals_in(original_calls(tmp_path, config("run")))
    for side, runs in (("old", 1), ("old", 2), ("new", 3), ("new", 1)):
        tool("run", "a", "-w", "postmark", "--runs", runs, "-o", f"{side}/")
    result = tool.json("compare", "old", "new")
    assert totals_of(result, 0) == totals_of(result, 1) == expected
    assert "not-like-for-like" not in finding_ids(result)
    assert f"created {expected['files_created']} files" in tool("compare", "old", "new").stdout


def test_the_transactions_part_counts_transactions(tool, config):
    result = tool.json("run", "--postmark", config(SMALL + "run"), "--runs", 1)
    assert phase_of(result, "postmark/transactions")["totals"]["ops"] == 150
    report = tool("run", "--postmark", config(CONFIGS["out of files"]), "--runs", 1).stdout
    assert re.search(r"ran\sout\sof\sfiles\safter\s\d+\sof\s150", report)


def test_a_pasted_session_is_read(tool, tmp_path, config):
    config("set seed 9; quit; set seed 10", "more.pm")
    (tmp_path / "pasted.pm").write_bytes(
        b"\xef\xbb\xbf# mail server\r\npm> set numbers 30\r\n\r\npm>SET  Size\t10 20 # bytes\r\n"
        b"set report terse\r\nload more.pm\r\nshow settings.txt\r\nhelp\r\nrun report.txt\r\n"
        b"quit\r\nnonsense"
    )
    done = tool("run", "--postmark", "pasted.pm", "--runs", 1, "-o", "result.json")
    params = phase_of(tool.json("show", "result.json"), "postmark")["params"]
    assert [params[key] for key in ("number", "size_low", "size_high", "seed")] == [30, 10, 20, 9]
    assert "pasted.pm:9: the file named here is not written" in done.stderr
    assert not list(tmp_path.glob("*.txt"))


@pytest.mark.parametrize(
    "line, cause",
    [
        ("set numbr 5", "did you mean 'set number'"),
        ("set number", "needs a whole number"),
        ("set number 0", "not '0'"),
        ("set number 99999999999999999999", "from 1 to 100000000"),
        ("set number 10 000", "'000' is one word too many"),
        ("set size 1k 20k", "not '1k'"),
        ("set bias read 11", "from -1 to 10"),
        ("set buffering no", "'true' or 'false'"),
        ("set location a heavy", "weight"),
        ("set location nowhere", "no directory nowhere"),
        ("set location test.pm", "no directory test.pm"),
        ("set location -z", "no location 'z'"),
        ("set location a1#2", "may start a comment"),
        ("load missing.pm", "missing.pm: No such file"),
        ("load test.pm", "does one load itself"),
        ("!touch escaped", "never run"),
    ],
)
def test_a_bad_config_gives_file_line_and_cause(tool, tmp_path, config, line, cause):
    message = tool.refuses("run", "--postmark", config(f"set seed 1; {line}; run"))
    assert message.count("test.pm:2: ") == 1 and cause in " ".join(message.split())
    assert not (tmp_path / "escaped").exists()


def test_a_dry_run_names_each_location_and_touches_none(tool, tmp_path, config):
    before = [(tmp_path / name).stat().st_mtime_ns for name in "abc"]
    plan = tool("run", "--postmark", config(CONFIGS["weights"]), "--dry-run").stdout
    assert re.findall(r"scratch files in (\w)", plan) == ["a", "b", "c"]
    assert before == [(tmp_path / name).stat().st_mtime_ns for name in "abc"]


def test_a_hook_may_make_the_location(tool, config):
    name = config(SMALL + "set location a; set location +late")
    tool(
        "run", "--postmark", name, "--runs", 2, "--prepare", "mkdir late", "--cleanup", "rmdir late"
    )
    assert "late" in tool.refuses("run", "--postmark", name, "--prepare", "true")


def test_files_at_a_location_are_left_alone(tool, tmp_path, config):
    (tmp_path / "a" / "1").write_text("precious")
    tool("run", "--postmark", config(SMALL + "set location a"), "--runs", 1)
    assert [file.read_text() for file in (tmp_path / "a").iterdir()] == ["precious"]


def test_every_location_is_checked_before_the_run(tool, config, disks):
    small = disks.mount("tmpfs", "-t", "tmpfs", "-o", "size=1m,nr_inodes=200")
    for commands, cause in (
        (f"set location +{small}", "of free space"),
        (
            f"set location +{small}; set size 1; set number 100; "
            "set transactions 900; set bias create 10; set location -a",
            "inodes",
        ),
    ):
        assert cause in tool.refuses("run", "--postmark", config(f"set location a; {commands}"))


def test_notes_follow_the_devices_own_counters(tool, config, disks):
    point, loop = disks.filesystem(mib=64)
    before = loop.counters()
    result = tool.json("run", point, "-w", "postmark", "--runs", 1)
    whole = phase_of(result, "postmark")
    assert loop.since(before)["bytes_written"] < whole["totals"]["bytes_written"] / 2
    assert {"cached", "unflushed"} <= finding_ids(result)
    assert value_of(whole, "writeback_s") > 0
    shell("mount", "-o", "remount,sync", point)
    result = tool.json("run", point, "--postmark", config(SMALL + "run"), "--runs", 1)
    assert "unflushed" not in finding_ids(result)


def test_the_devices_under_all_locations_are_watched(tool, config, disks):
    memory = disks.mount("tmpfs", "-t", "tmpfs")
    point, loop = disks.filesystem("ext4", "-o", "sync", mib=64)
    name = config(SMALL + f"set location {memory}; set location +{point} 4")
    before = loop.counters()
    result = tool.json("run", "--postmark", name, "--runs", 1)
    seen = phase_of(result, "postmark")["totals"]["device_bytes_written"]
    assert seen == pytest.approx(loop.since(before)["bytes_written"], rel=0.2)
    assert "no disk was measured" not in str(result["findings"])


ENDLESS = "set number 300; set transactions 3000000; set bias create -1; set bias read 10"


def start_and_await_files(tool, directory, *arguments):
    process = tool.start("run", directory, "--runs", 1, "--postmark", *arguments)
    wait_for(lambda: list(directory.glob(".ioverdict-*/[0-9]*")))
    return process


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_full_disk_is_an_error_and_leaves_no_tree(tool, config, disks, jobs):
    point = disks.mount("tmpfs", "-t", "tmpfs", "-o", "size=64m")
    name = config("set number 1000; set transactions 1000000")
    with start_and_await_files(tool, point, name, "--jobs", jobs) as process:
        with open(point / "filler", "wb", buffering=0) as filler:
            while process.poll() is None:
                try:
                    filler.write(bytes(MIB))
                except OSError:
                    pass
        out, err = process.communicate()
    assert (process.returncode, out) == (3, "") and "No space left on device" in err
    assert os.listdir(point) == ["filler"]


@pytest.mark.parametrize("stop, status", [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_repeat_is_discarded_and_leaves_no_tree(tool, tmp_path, config, stop, status):
    with start_and_await_files(tool, tmp_path / "a", config(ENDLESS)) as process:
        process.send_signal(stop)
        out, _ = process.communicate()
    assert (process.returncode, out) == (status, "")
    wait_for(lambda: not trees_in(tmp_path / "a"))
