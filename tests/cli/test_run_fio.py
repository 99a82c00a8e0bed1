"""run --fio: a job on several targets, with a verdict."""
import pytest
from conftest import MIB, comparison_of, finding_ids, phase_of

TIMED = "[job]\nrw=randread\ndirect=1\nsize=4m\ntime_based\nruntime=60\n"


def job_file(tool, text):
    (tool.directory / "job.fio").write_text(text)
    return ["--fio", "job.fio"]


def test_a_throttled_disk_gets_its_verdict_and_cause(tool, disks, throttle):
    fast, slow = disks.loop(8, filled=True), disks.loop(8, filled=True)
    throttle(tool, slow, read_iops=200)
    result = tool.json("run", fast, slow, *job_file(tool, TIMED), "--time", "1.5")
    assert comparison_of(result, "ops_per_s", "job")["verdict"] == "worse"
    assert "throttled" in finding_ids(result)


def test_the_paths_in_a_job_are_never_touched(tool):
    (tool.directory / "a").mkdir()
    (tool.directory / "b").mkdir()
    (tool.directory / "precious").write_text("data")
    job = job_file(
        tool,
        "[global]\nsize=256k\nfilename=precious\nunlink=1\nwrite_bw_log\n"
        "[fill]\nrw=write\n[one]\nstonewall\n[two]\nrw=randwrite\nnumjobs=2\n",
    )
    result = tool.json("run", "a", "b", *job, "--runs", "3")
    names = [phase["name"] for phase in result["setups"][1]["phases"]]
    assert names == ["fill", "group1", "group1/one", "group1/two"]
    assert phase_of(result, "group1/two")["totals"]["bytes_written"] == 3 * 2 * 256 << 10
    assert (tool.directory / "precious").read_text() == "data"
    assert {path.name for path in tool.directory.rglob("*")} == {"a", "b", "precious", "job.fio"}


def test_a_job_that_writes_needs_destroy_data_for_a_file(tool):
    (tool.directory / "image").write_bytes(bytes(MIB))
    job = job_file(tool, "[job]\nrw=write\nsize=64k\n")
    assert "--destroy-data" in tool.refuses("run", "image", *job)
    tool("run", "image", *job, "--runs", "1", "--destroy-data", "image")
    assert (tool.directory / "image").read_bytes().index(bytes(4096)) in range(65530, 65537)


@pytest.mark.linux
def test_it_announces_the_stretch_that_it_overwrites(tool):
    (tool.directory / "image").write_bytes(bytes(8 * MIB))
    job = job_file(tool, "[in]\nsize=1m\n[out]\nrw=write\noffset=1m\nsize=2m\n")
    done = tool("run", "image", *job, "--runs", "1", "--destroy-data", "image")
    assert "overwrite 2 MiB of image from offset 2 MiB on" in done.stderr
    data = (tool.directory / "image").read_bytes()
    assert data[: 2 * MIB] + data[4 * MIB :] == bytes(6 * MIB)
    assert bytes(4096) not in data[2 * MIB : 4 * MIB]


def test_clones_take_their_shares_of_one_whole(tool):
    job = job_file(tool, "[job]\nfilename=disk\nsize=25%\noffset_increment=25%\nnumjobs=4\n")
    assert "1.00 GiB of scratch files" in " ".join(tool("run", *job, "--dry-run").stdout.split())


def test_options_override_the_job(tool):
    job = job_file(tool, "[job]\nrw=randrw\nbssplit=4k/50:8k/50\nsize=100t\nnumjobs=9\n")
    options = "--bs 16k --size 1m --jobs 2 --depth 4 --engine null --read-percent 100 --runs 2"
    phase = phase_of(tool.json("run", *job, *options.split()), "job")
    assert [phase["params"][key] for key in ("bs", "depth", "engine")] == [16384, 4, "null"]
    assert (phase["totals"]["ops"], phase["totals"]["bytes_read"]) == (2 * 2 * 64, 4 * MIB)


@pytest.mark.parametrize("key", ["depth", "iodepth", "DEPTH"])
def test_vary_takes_our_options_those_of_fio_and_variables(tool, key):
    depth = "${DEPTH}" if key == "DEPTH" else "9"
    job = job_file(tool, f"[job]\nioengine=null\nsize=1m\niodepth={depth}\n")
    result = tool.json("run", *job, "--vary", f"{key}=2,4", "--runs", "2")
    assert [phase_of(result, "job", setup)["params"]["depth"] for setup in (0, 1)] == [2, 4]


def test_unlike_jobs_are_compared_by_bytes(tool):
    (tool.directory / "timed.fio").write_text(TIMED + "ioengine=null\nruntime=10ms\n")
    (tool.directory / "whole.fio").write_text("[other]\nioengine=null\nsize=1m\nbs=64k\n")
    result = tool.json("run", "--vary", "fio=timed.fio,whole.fio", "--time", "0.2")
    assert comparison_of(result, "bytes_per_s")["ratio"] > 0


def test_time_bounds_a_job_that_would_run_for_hours(tool):
    job = job_file(tool, "[job]\nioengine=null\nsize=1p\nbs=512\n")
    result = tool.json("run", *job, "--vary", "iodepth=1,2", "--time", "0.3")
    assert 0 < phase_of(result, "job")["totals"]["bytes"] < 1 << 50


def test_verify_reads_back_what_the_job_writes(tool):
    job = job_file(tool, "[job]\nrw=randwrite\nsize=256k\nzero_buffers\n")
    totals = phase_of(tool.json("run", *job, "--verify", "--runs", "1"), "job")["totals"]
    assert totals["bytes_read"] == totals["bytes_written"] == 256 << 10


def test_verify_checks_the_scratch_files_of_a_job_that_only_reads(tool):
    job = job_file(tool, "[job]\nrw=randread\nsize=256k\n")
    phase = phase_of(tool.json("run", *job, "--verify", "--runs", "1"), "job")
    assert phase["params"]["verify"] and phase["totals"]["bytes_read"] == 256 << 10


def test_what_has_no_meaning_is_refused(tool):
    job = job_file(tool, TIMED)
    assert "only data of our own" in tool.refuses("run", "job.fio", *job, "--verify")
    assert "no meaning" in tool.refuses("run", *job, "--read-percent", "70")
    assert "no meaning" in tool.refuses("run", *job, "--cache", "warm")
    assert "'nonsense' is no option" in tool.refuses("run", *job, "--vary", "nonsense=1,2")
    assert "--fio FILE" in tool.refuses("run", "-w", "fio")


def test_a_job_that_syncs_more_often_is_told_so(tool, disks):
    point, _ = disks.filesystem(mib=64)
    job = job_file(tool, "[wal]\nrw=write\nsize=264k\n")
    result = tool.json("run", point, *job, "--vary", "fdatasync=1,32", "--runs", 16)
    causes = {finding["id"]: finding for finding in result["findings"]}
    assert "syncs its files more often" in causes["flush-cost"]["text"]
    assert all("-w " not in finding.get("next", "") for finding in result["findings"])
