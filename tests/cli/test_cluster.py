"""ioverdict-mpi."""
import json
import os
import re
import signal

import pytest
from conftest import (
    MIB,
    OPTIMISED,
    bytes_moved,
    children_of,
    finding_ids,
    phase_of,
    shell,
    wait_for,
)
from mpirun import MPIRUN

BRIEFLY = ["--size", "4m", "--time", "100ms"]


@pytest.fixture
def ranks(tool, tmp_path_factory):
    """ranks(4) makes the tool that many ranks, each behind the words that follow."""
    binary = tool.binary.with_name(tool.binary.name + "-mpi")
    if not binary.exists():
        pytest.skip("needs ioverdict-mpi")
    # Open MPI does not free all that it allocates.
    tool.environment["ASAN_OPTIONS"] += ":detect_leaks=0"
    session = ["--mca", "orte_tmpdir_base", tmp_path_factory.mktemp("mpi")]

    def launch(count, *wrapper, grace_seconds=0):
        grace = ["--mca", "odls_base_sigkill_timeout", grace_seconds]
        tool.binary, tool.prefix = binary, [*MPIRUN, *session, *grace, "-n", count, *wrapper]
        return tool

    return launch


def test_the_plain_binary_knows_nothing_of_mpi(tool):
    assert "mpi" not in shell("ldd", OPTIMISED)
    assert "ioverdict-mpi" in tool.refuses("run", "--shared-file")


@pytest.mark.linux
def test_four_ranks_count_as_four_jobs_do(tool, ranks, disks):
    loop = disks.loop(64, filled=True)
    load = ["run", loop, "-w", "randread", "--time", "300ms", "--full-time"]
    threads = phase_of(tool.json(*load, "--jobs", 4), "randread")
    before = loop.counters()
    result = ranks(4).json(*load)
    measured = phase_of(result, "randread")
    totals = measured["totals"]
    assert measured["params"] == dict(threads["params"], ranks=4)
    assert result["setups"][0]["facts"]["cluster.nodes"] == 1
    assert loop.since(before)["reads"] == pytest.approx(
        totals["ops"] + measured["warmup"]["ops"], rel=0.01
    )
    assert totals["device_reads"] == pytest.approx(totals["ops"], rel=0.01)
    assert sum(measured["histograms"]["read"]["counts"]) == totals["ops"]
    # Each rank has one request in flight, so a true common window holds a quarter of their time.
    assert totals["latency_ns"] / 4e9 <= totals["seconds"] < 0.6
    assert "competing-io" not in finding_ids(result)
    assert not any("ioverdict-mpi" in name for name in measured["details"].get("neighbours", []))


@pytest.mark.parametrize("shared", [False, True])
def test_each_rank_reads_just_what_another_wrote(ranks, tmp_path_factory, shared):
    logs = tmp_path_factory.mktemp("logs")
    trace = f'exec strace -qys0 -e pread64,pwrite64 -o {logs}/$OMPI_COMM_WORLD_RANK "$@"'
    tool = ranks(3, "sh", "-c", trace, "-")
    load = ["-w", "write,read", "--bs", "192k", "--engine", "psync", "--verify", *BRIEFLY]
    tool("run", *load, *["--shared-file"] * shared)

    def touched(rank, call):
        pattern = rf"{call}\(\d+<(.*ioverdict-.*)>, .*, (\d+), (\d+)\)"
        return {
            (path, at)
            for path, length, offset in re.findall(pattern, (logs / str(rank)).read_text())
            for at in range(int(offset), int(offset) + int(length), 1 << 16)
        }

    written = [touched(rank, "pwrite64") for rank in range(3)]
    assert sum(map(len, written)) == len(set.union(*written)) == 3 * 4 * MIB >> 16
    assert len({path for path, _ in set.union(*written)}) == (1 if shared else 3)
    for rank in range(3):
        read = touched(rank, "pread64")
        assert read and read <= written[rank - 1]
    assert os.listdir(tool.directory) == []


def test_postmark_runs_on_each_rank_and_hooks_run_once(tool, ranks):
    (tool.directory / "small").write_text("set number 40\nset transactions 60\nrun\n")
    load = ["run", "--postmark", "small", "--runs", 2]
    alone = phase_of(tool.json(*load), "postmark")["totals"]
    result = ranks(4).json(*load, "--setup", "echo once >>log")
    for key in "files_created", "files_read", "files_deleted", "bytes_written":
        assert phase_of(result, "postmark")["totals"][key] == 4 * alone[key]
    assert phase_of(result, "postmark/transactions")["totals"]["ops"] == 4 * 60
    assert (tool.directory / "log").read_text() == "once\n"


def test_each_rank_runs_a_fio_job(ranks):
    tool = ranks(3)
    (tool.directory / "job.fio").write_text("[log]\nsize=1m\nrw=write\nbs=64k\nnumjobs=2\n")
    measured = tool.json("run", ".", "--fio", "job.fio", "--runs", 1)["setups"][0]["phases"][0]
    assert (measured["params"]["jobs"], measured["totals"]["ops"]) == (6, 6 * 16)


def test_a_slow_rank_is_named_and_sets_the_time(ranks):
    command = "[ $OMPI_COMM_WORLD_RANK != 3 ] || sleep 0.5; sleep 0.1"
    result = ranks(5).json("run", "--command", command, "--runs", 1, "--warmup", 0)
    assert phase_of(result, "command")["metrics"]["real_s"]["value"] >= 0.6
    (note,) = [finding for finding in result["findings"] if finding["id"] == "slow-ranks"]
    assert note["evidence"][0].startswith("rank 3 on ")


def test_ranks_must_share_the_directory(ranks):
    tool = ranks(2, "sh", "-c", 'cd $OMPI_COMM_WORLD_RANK && exec "$@"', "-")
    for name in "01":
        (tool.directory / name).mkdir()
    assert "one and the same directory" in tool.refuses("run", "-w", "read", *BRIEFLY)
    assert list(tool.directory.glob("*/*")) == []


@pytest.mark.parametrize(
    "words, reason",
    [
        (["--destroy-data", "image"], "only read"),
        (["-w", "seek"], "to itself"),
        (["-w", "read", "--size", "1000t"], "for each of 2 ranks"),
    ],
)
def test_refusals_are_said_once(ranks, words, reason):
    assert ranks(2).refuses("run", *words).count(reason) == 1


@pytest.mark.linux
@pytest.mark.parametrize("how", ["bad data", "one stopped", "one killed", "ctrl-c"])
def test_a_failure_ends_all_ranks_and_leaves_nothing(ranks, tmp_path_factory, how):
    # mpirun's own default, between its SIGTERM and its SIGKILL.
    tool = ranks(4, grace_seconds=int(how in ("one killed", "ctrl-c")))
    saved = tmp_path_factory.mktemp("saved") / "result.json"
    load = ["-w", "read", "--bs", "4k", "--rate", "2k", "--verify", "--size", "4m"]
    load += ["--time", "1m", "--full-time", "-o", saved]
    with tool.start("run", *load) as launcher:
        try:
            wait_for(lambda: len(list(tool.directory.glob("*/0"))) == 4)
            last = max(children_of(launcher.pid))
            wait_for(lambda: bytes_moved(last) > 8 * MIB)
            if how == "bad data":
                with open(next(tool.directory.glob("*/0")), "r+b") as file:
                    file.write(bytes(4096))
            elif how == "ctrl-c":
                launcher.send_signal(signal.SIGTERM)
            else:
                os.kill(last, signal.SIGKILL if how == "one killed" else signal.SIGTERM)
            _, err = launcher.communicate(timeout=30)
        finally:
            launcher.terminate()
    wait_for(lambda: os.listdir(tool.directory) == [] and os.listdir(tool.state) == [])
    result = json.loads(saved.read_text())
    assert result["partial"] and launcher.returncode != 0
    if how in ("bad data", "one stopped"):
        assert launcher.returncode == 3
        assert re.search(r"rank \d on .*(zeroed block|stopped by signal 15)", err)
