"""What `run` reports, against the kernel's own counts."""
import json
import lzma
import mmap
import os
import re
import subprocess
import sys
import tempfile

import pytest
from conftest import (
    ENGINES,
    MIB,
    POSIX,
    comparison_of,
    finding_ids,
    needs_kernel_threads,
    phase_of,
    reading,
    shell,
    value_of,
)

KERNEL = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
needs_cachestat = pytest.mark.skipif(KERNEL < (6, 5), reason="needs cachestat")
QUICK = ["--size", "8m", "--time", "100ms"]
STREAMS = ["read", "write", "rewrite", "randread", "randwrite", "rw", "randrw", "fsync"]


def with_warmup(phase, counter):
    return phase["totals"][counter] + phase["warmup"][counter]


def test_default_suite(tool, tmp_path):
    done = tool("run", *QUICK, "-o", "result.json")
    result = json.loads((tmp_path / "result.json").read_text())
    phases = result["setups"][0]["phases"]
    queue = "jobs" if POSIX else "depth"
    assert [(p["name"], p["params"].get("bs"), p["params"][queue]) for p in phases] == [
        ("read", MIB, 1),
        ("write", MIB, 1),
        ("randread", 4096, 1),
        ("randread-q32", 4096, 32),
        ("randwrite", 4096, 1),
        ("randwrite-q32", 4096, 32),
        ("fsync", 4096, 1),
        ("overhead", None, 1),
    ]
    for phase in phases:
        totals = phase["totals"]
        assert value_of(phase, "ops_per_s") == pytest.approx(totals["ops"] / totals["seconds"])
        assert value_of(phase, "process_cpu_ns_per_op") > 0
        assert sum(sum(h["counts"]) for h in phase["histograms"].values()) == totals["ops"]
        assert sum(phase["slices"]["ops"]) == totals["ops"]
    assert result["setups"][0]["facts"]["kernel.release"] == os.uname().release
    assert os.listdir(tmp_path) == ["result.json"]
    assert "8 MiB of scratch files" in done.stderr
    assert max(map(len, done.stdout.splitlines())) <= 80
    assert tool("show", "result.json").stdout == done.stdout
    assert tool.json("show", "result.json") == result


@pytest.mark.parametrize("engine", ENGINES[:3])
@pytest.mark.parametrize("workload", STREAMS)
def test_counts_are_the_devices(tool, disks, engine, workload):
    loop = disks.loop(16, filled=True)
    queue = [] if workload == "fsync" or engine == "psync" else ["--depth", 8]
    result = tool.json(
        "run",
        loop,
        "-w",
        workload,
        "--engine",
        engine,
        "--bs",
        "8k",
        "--jobs",
        2,
        *queue,
        "--time",
        "60ms",
        "--destroy-data",
        loop,
    )
    totals = phase_of(result, workload)["totals"]
    assert totals["bytes"] == 8192 * totals["ops"] > 0
    assert totals["bytes_read"] == totals["device_bytes_read"]
    assert totals["bytes_written"] == totals["device_bytes_written"]
    assert (totals["bytes_read"] > 0) == (
        "write" not in workload and workload != "fsync" or workload == "rewrite"
    )
    assert (totals["bytes_written"] > 0) == ("read" not in workload)
    if workload == "fsync":
        assert totals["device_flushes"] >= totals["ops"] / 2
    assert not finding_ids(result) & {"cached", "unflushed", "unwritten"}


def test_all_that_buffered_jobs_write_reaches_the_device_on_the_clock(tool, disks):
    loop = disks.loop(16, filled=True)
    load = ["-w", "randwrite", "--cache", "buffered", "--jobs", 16, "--time", "200ms"]
    totals = phase_of(tool.json("run", loop, *load, "--destroy-data", loop), "randwrite")["totals"]
    assert totals["device_bytes_written"] >= totals["bytes_written"] > 0
    assert 0 < totals["flush_ns"] < 1e9 * totals["seconds"]


def test_counts_are_the_devices_as_seen_from_outside(tool, disks):
    loop = disks.loop(16, filled=True)
    before = loop.counters()
    phase = phase_of(
        tool.json("run", loop, "-w", "randread", "--depth", 32, "--time", "200ms"), "randread"
    )
    assert loop.since(before)["bytes_read"] == 4096 * with_warmup(phase, "ops")


def test_set_ups_that_share_a_ring_each_reach_their_own_device(tool, disks):
    loops = [disks.loop(16, filled=True) for _ in range(2)]
    before = [loop.counters() for loop in loops]
    load = ["-w", "randwrite", "--engine", "io_uring", "--depth", 8, "--time", "100ms"]
    allowed = [word for loop in loops for word in ("--destroy-data", loop)]
    result = tool.json("run", *loops, *load, *allowed)
    for side, loop in enumerate(loops):
        ops = with_warmup(phase_of(result, "randwrite", side), "ops")
        assert loop.since(before[side])["bytes_written"] == 4096 * ops > 0


@pytest.mark.parametrize("size", [1, 4096])
def test_cached_reads_are_each_a_system_call(tool, tmp_path, size):
    (tmp_path / "data").write_bytes(os.urandom(MIB))
    tool.unsanitized("sh", "-c", '"$@" >out && cat /proc/$$/io', "sh")
    kernel = tool(
        "run",
        "data",
        "-w",
        "randread",
        "--cache",
        "warm",
        "--engine",
        "psync",
        "--bs",
        size,
        "--time",
        "100ms",
        "--json",
    ).stdout
    result = json.loads((tmp_path / "out").read_text())
    extra = int(re.search(r"syscr: (\d+)", kernel)[1]) - with_warmup(
        phase_of(result, "randread"), "ops"
    )
    assert 0 < extra < 5000
    assert "cached" in finding_ids(result)


def test_each_block_is_read_once_before_any_twice(tool, tmp_path):
    (tmp_path / "data").write_bytes(os.urandom(300 * 4096))
    tool.unsanitized(
        "strace", "-o", "trace", "-e", "trace=pread64", "-s", 0, "-P", tmp_path / "data"
    )
    tool("run", "data", "-w", "randread", "--time", "1", "--full-time")
    offsets = [
        int(offset) for offset in re.findall(r"4096, (\d+)\)", (tmp_path / "trace").read_text())
    ]
    assert sorted(offsets[:300]) == list(range(0, 300 * 4096, 4096)) != offsets[:300]


def test_read_percent(tool):
    totals = phase_of(
        tool.json("run", "-w", "randrw", "--read-percent", 70, "--engine", "null", *QUICK), "randrw"
    )["totals"]
    assert totals["bytes_read"] / totals["bytes"] == pytest.approx(
        0.7, abs=5 / totals["ops"] ** 0.5
    )


@pytest.mark.parametrize("engine", ENGINES)
def test_written_data_is_new_and_incompressible(tool, tmp_path, engine):
    data = tmp_path / "data"
    data.write_bytes(bytes(2 * MIB))
    tool(
        "run",
        data,
        "-w",
        "write",
        "--bs",
        "128k",
        "--engine",
        engine,
        "--time",
        "300ms",
        "--full-time",
        "--destroy-data",
        data,
    )
    blocks = [block for block in re.findall(b".{4096}", data.read_bytes(), re.S) if any(block)]
    assert len(set(blocks)) == len(blocks) >= 32
    assert len(lzma.compress(b"".join(blocks))) >= 4096 * len(blocks)


@pytest.mark.parametrize(
    "kind, options", [("ext4", []), ("xfs", []), ("btrfs", ["-o", "compress-force=zstd"])]
)
def test_file_systems_pass_everything_on(tool, disks, kind, options):
    point, loop = disks.filesystem(kind, *options)
    for cache in "direct", "buffered":
        result = tool.json(
            "run", point, "-w", "read,write,randread,randwrite,fsync", "--cache", cache, *QUICK
        )
        assert result["setups"][0]["facts"]["fs.type"] == kind
        assert result["setups"][0]["facts"]["device.name"] == loop.sys.name
        for phase in result["setups"][0]["phases"]:
            totals = phase["totals"]
            assert totals["device_bytes_read"] >= 0.9 * totals["bytes_read"], phase["name"]
            assert totals["device_bytes_written"] >= totals["bytes_written"], phase["name"]
        fsync = phase_of(result, "fsync")["totals"]
        assert fsync["device_flushes"] >= fsync["ops"]
        assert not finding_ids(result) & {"cached", "unflushed", "unwritten"}
        assert set(os.listdir(point)) <= {"lost+found"}


def test_mmap_reads_are_cold(tool, disks):
    point, _ = disks.filesystem()
    result = tool.json("run", point, "-w", "randread,write", "--engine", "mmap", *QUICK)
    assert not finding_ids(result) & {"cached", "unflushed"}
    assert phase_of(result, "randread")["params"]["cache"] == "buffered"


def test_many_cold_readers_use_what_they_read_ahead(tool, disks):
    loop = disks.loop(16, filled=True)
    loop.set("read_ahead_kb", 512)
    load = "-w read --cache buffered --bs 4k --jobs 16 --time 1s --full-time"
    totals = phase_of(tool.unsanitized().json("run", loop, *load.split()), "read")["totals"]
    assert totals["bytes_read"] == pytest.approx(totals["process_bytes_read"], rel=0.25)


def test_a_cold_reader_leads_in_and_reads_no_block_twice(tool, tmp_path):
    data = tmp_path / "data"
    data.write_bytes(os.urandom(4 * MIB))
    tracing = "strace -f --seccomp-bpf -o trace -e trace=pread64,/fadvise64 -s 0 -P"
    tool.unsanitized(*tracing.split(), data)
    load = "-w read --cache buffered --bs 8k --jobs 4 --time 1s --full-time"
    phase = phase_of(tool.json("run", data, *load.split()), "read")
    trace = (tmp_path / "trace").read_text()
    passes = [re.findall(r" 8192, (\d+)\)", text) for text in trace.split("FADV_DONTNEED")]
    assert "FADV_SEQUENTIAL" in trace
    assert all(len(offsets) == len(set(offsets)) for offsets in passes)
    assert sum(map(len, passes)) > phase["totals"]["ops"] + phase["warmup"]["ops"]


@pytest.mark.parametrize("engine", ["psync", "mmap"])
def test_set_ups_of_a_fio_job_do_not_warm_the_cache_for_each_other(tool, disks, engine):
    loop = disks.loop(16, filled=True)
    job = f"[job]\nioengine={engine}\nrw=randread\nrate_iops=2000\ntime_based\nruntime=60\n"
    (tool.directory / "job.fio").write_text(job)
    options = "--fio job.fio --vary read-ahead-kb=8,16,32 --time 1s --full-time"
    for setup in tool.json("run", loop, *options.split())["setups"]:
        totals = setup["phases"][0]["totals"]
        assert totals["process_bytes_read"] >= 0.98 * totals["bytes_read"] > 0


def test_a_cold_fio_reader_leads_in_and_a_writer_does_not(tool, tmp_path):
    tracing = "strace -f --seccomp-bpf -o trace -e trace=pread64,pwrite64 -s 0"
    tool.unsanitized(*tracing.split())
    uncounted = {}
    for rw in "read", "rw":
        job = f"[job]\nioengine=psync\nrw={rw}\nbs=12k\nsize=3m\ntime_based\nruntime=1\n"
        (tmp_path / "job.fio").write_text(job)
        phase = phase_of(tool.json("run", ".", "--fio", "job.fio", "--full-time"), "job")
        made = (tmp_path / "trace").read_text().count(" 12288, ")
        uncounted[rw] = made - phase["totals"]["ops"] - phase["warmup"]["ops"]
    assert uncounted["read"] > uncounted["rw"] == 0


@needs_cachestat
def test_what_one_set_up_is_reading_ahead_does_not_reach_the_next(tool, disks, throttle):
    loop = disks.loop(8, filled=True)
    throttle(tool, loop, read_bps=20_000_000)
    (tool.directory / "job.fio").write_text("[job]\nbs=8k\ntime_based\nruntime=60\n")
    options = "--fio job.fio --vary read-ahead-kb=8,2048 --time 1s --full-time"
    totals = tool.json("run", loop, *options.split())["setups"][0]["phases"][0]["totals"]
    assert totals["bytes_read"] <= totals["process_bytes_read"] + MIB


@needs_cachestat
def test_pages_that_stay_cached_are_waited_for_once(tool, disks, tmp_path):
    loop = disks.loop(8, filled=True)
    (tmp_path / "job.fio").write_text("[job]\nrw=read\ntime_based\nruntime=60\n")
    tool.unsanitized(*"strace -f --seccomp-bpf -o trace -e trace=/nanosleep".split())
    options = "--fio job.fio --vary bs=4k,8k --time 200ms --full-time"
    with open(loop.path, "rb") as device:
        with mmap.mmap(device.fileno(), 65536, prot=mmap.PROT_READ) as pinned:
            pinned.read()
            tool("run", loop, *options.split())
    waits_of_a_second = (tmp_path / "trace").read_text().count("tv_nsec=5000000}") // 200
    # One for each set-up, and room for a page that comes and goes.
    assert 2 <= waits_of_a_second < 8


def test_a_large_mmap_request_goes_with_the_read_ahead(tool, disks):
    loop = disks.loop(16, filled=True)
    loop.set("read_ahead_kb", 128)
    before = loop.counters()
    tool.unsanitized()("fio", f"--name={loop}", "--ioengine=mmap", "--bs=2m")
    moved = loop.since(before)
    assert moved["bytes_read"] >= 16 * MIB and moved["bytes_read"] / moved["reads"] > 32768


def test_the_reads_of_rw_are_in_sequence_and_so_are_its_writes(tool, tmp_path):
    data = tmp_path / "data"
    data.write_bytes(bytes(8 * MIB))
    tool.unsanitized("strace", "-o", "trace", "-e", "trace=pread64,pwrite64", "-s", 0, "-P", data)
    load = ["-w", "rw", "--bs", "8k", "--engine", "psync", "--time", "300ms", "--full-time"]
    tool("run", data, *load, "--cache", "warm", "--destroy-data", data)
    for call in "pread64", "pwrite64":
        trace = re.findall(rf"{call}.* 8192, (\d+)\)", (tmp_path / "trace").read_text())
        steps = [int(later) - int(earlier) for earlier, later in zip(trace, trace[1:])]
        assert steps.count(8192) > 0.8 * len(steps)


def test_a_partition_is_counted_on_its_own(tool, disks):
    loop = disks.loop(32, "--partscan", filled=True)
    partition = disks.partition(loop, 8, 16)
    result = tool.json("run", partition, "-w", "randread", "--time", "100ms")
    totals = phase_of(result, "randread")["totals"]
    assert totals["device_bytes_read"] == totals["bytes"]
    assert phase_of(result, "randread")["params"]["size"] == 16 * MIB


def test_zeros_get_a_note(tool, disks, tmp_path):
    shell("fallocate", "-l", "8M", tmp_path / "reserved")
    for target in disks.loop(16), tmp_path / "reserved":
        assert "unwritten" in finding_ids(tool.json("run", target, "-w", "randread", *QUICK))


def test_caches_get_a_note(tool, disks):
    assert {"cached", "unflushed"} <= finding_ids(
        tool.json("run", disks.filesystem()[0], "-w", "read,write", "--cache", "warm", *QUICK)
    )
    assert "cached" in finding_ids(
        tool.json("run", disks.mount("none", "-t", "tmpfs"), "-w", "write", *QUICK)
    )


@pytest.mark.parametrize(
    "options", [["--engine", "libaio", "--cache", "buffered"], ["--engine", "psync"]]
)
def test_a_depth_that_is_not_reached_gets_a_note(tool, disks, options):
    result = tool.json(
        "run",
        disks.loop(16, filled=True),
        "-w",
        "randread",
        "--depth",
        32,
        *options,
        "--time",
        "300ms",
    )
    assert value_of(phase_of(result, "randread"), "depth_reached") <= 1
    assert "depth-not-reached" in finding_ids(result)


@needs_kernel_threads
def test_cpu_cost_has_kernel_threads_but_not_neighbours(tool, disks):
    loop = disks.loop(16, filled=True)
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as neighbour:
        try:
            result = tool.json("run", loop, "-w", "read", "--time", "500ms", "--full-time")
        finally:
            neighbour.kill()
    totals = phase_of(result, "read")["totals"]
    # A loop device copies in a kernel thread, which is far more work than asking for it.
    assert totals["kernel_thread_cpu_ns"] > totals["user_cpu_ns"]
    assert totals["other_cpu_ns"] > 0
    clocked = totals["process_cpu_ns"] + totals["kernel_thread_cpu_ns"]
    assert totals.get("cpu_ns", clocked) == pytest.approx(
        clocked + totals.get("interrupt_cpu_ns", 0)
    )
    assert clocked + totals["other_cpu_ns"] < 1.2e9 * totals["seconds"] * os.cpu_count()


@needs_kernel_threads
def test_short_lived_programs_do_not_pass_for_interrupts(tool, disks):
    loop = disks.loop(16, filled=True)
    # Each spends its short life in the kernel, clearing memory.
    churn = "while :; do dd if=/dev/zero of=/dev/null bs=1M count=200 status=none; done"
    with subprocess.Popen(["sh", "-c", churn]) as neighbour:
        try:
            result = tool.json("run", loop, "-w", "randread", "--time", "500ms", "--full-time")
        finally:
            neighbour.kill()
    phase = phase_of(result, "randread")
    totals = phase["totals"]
    # A loop device has no interrupts of its own.
    assert totals.get("interrupt_cpu_ns", 0) < 0.3e9 * totals["seconds"]
    assert min(*totals.values(), *phase["warmup"].values()) >= 0


def test_kernel_threads_are_not_ours_while_a_neighbour_uses_them(tool, disks):
    loop = disks.loop(16, filled=True)
    with reading(loop):
        result = tool.json(
            "run",
            "-w",
            "randread",
            "--engine",
            "null",
            "--rate",
            1000,
            "--time",
            "500ms",
            "--full-time",
        )
    metrics = phase_of(result, "randread")["metrics"]
    assert "process_cpu_ns_per_op" in metrics and "cpu_ns_per_op" not in metrics


def test_without_direct_io_all_sides_are_buffered(tool, disks, tmp_path):
    refusing = disks.mount("none", "-t", "ramfs")
    result = tool.json("run", tmp_path, refusing, *QUICK[:2], "--time", "20ms")
    assert {p["params"]["cache"] for s in result["setups"] for p in s["phases"]} == {"buffered"}
    assert "refuses direct I/O" in result["remarks"][0]
    assert "refuses direct I/O" in tool.refuses("run", refusing, "--cache", "direct")


@pytest.mark.linux
def test_without_io_uring_the_next_best_is_taken(tool):
    def forbid(calls):
        return tool.unsanitized(
            "strace",
            "-f",
            "--seccomp-bpf",
            "-o",
            os.devnull,
            "-e",
            f"trace={calls}",
            "-e",
            f"inject={calls}:error=EPERM",
        )

    load = ["run", "-w", "randread", "--depth", 4, *QUICK]
    result = forbid("io_uring_setup").json(*load)
    assert phase_of(result, "randread")["params"]["engine"] == "libaio"
    assert "io_uring is not available" in result["remarks"][0]
    assert "io_uring is not available" in tool.refuses(*load, "--engine", "io_uring")
    params = phase_of(forbid("io_uring_setup,io_setup").json(*load), "randread")["params"]
    assert (params["engine"], params["jobs"], params["depth"]) == ("psync", 4, 1)
    assert "5120 threads, and the limit is 4096" in tool.refuses(
        *load, "--jobs", 1024, "--depth", 5
    )


def test_two_targets_take_turns(tool, tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
    result = tool.json(
        "run", "a", "b", "-w", "randread", "--size", "8m", "--time", "300ms", "--full-time"
    )
    a, b = (phase_of(result, "randread", side) for side in (0, 1))
    assert a["slices"]["round"] == b["slices"]["round"]
    starts = list(zip(a["slices"]["start_s"], b["slices"]["start_s"]))
    assert all(max(earlier) < min(later) for earlier, later in zip(starts, starts[1:]))
    for metric in "ops_per_s", "latency_p99_ns":
        entry = comparison_of(result, metric)
        assert (entry["baseline"], entry["setup"]) == ("a", "b")
        assert entry["ratio"] == pytest.approx(value_of(b, metric) / value_of(a, metric))
        assert entry["low"] <= entry["ratio"] <= entry["high"]


def test_the_slowest_device_sets_the_size(tool, disks, throttle, tmp_path):
    point, loop = disks.filesystem()
    throttle(tool, loop, write_bps=4 * MIB)
    result = tool.json("run", tmp_path, point, "-w", "randread", "--time", "50ms")
    sizes = {phase_of(result, "randread", side)["params"]["size"] for side in (0, 1)}
    assert len(sizes) == 1 and sizes.pop() <= 16 * MIB


def chosen_size(tool, directory, *options):
    result = tool.json("run", directory, "-w", "randread", "--time", "10ms", *options)
    return phase_of(result, "randread")["params"]["size"]


def test_the_size_outlasts_a_halving_of_the_speed(tool, disks, throttle):
    """With a hook the fill has a second, which is for 16 MiB at first and then for 8."""
    point, loop = disks.filesystem()
    sizes = []
    for speed in 24, 12:
        throttle(tool, loop, write_bps=speed * MIB)
        sizes.append(chosen_size(tool, point, "--setup", "true"))
    assert sizes[0] == sizes[1]


def test_a_noted_size_gives_way_when_it_is_far_off(tool, disks, throttle):
    point, loop = disks.filesystem(mib=80)
    chosen_size(tool, point, "--setup", "true")
    (note,) = tool.state.glob("*.size")
    note.write_text(str(32 * MIB))
    throttle(tool, loop, write_bps=4 * MIB)
    assert chosen_size(tool, point, "--setup", "true") == 4 * MIB
    note.unlink()

    memory = disks.mount("none", "-t", "tmpfs", "-o", "size=64m")
    assert chosen_size(tool, memory) == 32 * MIB
    (note,) = tool.state.glob("*.size")
    for text in str(4 * MIB), "nonsense", str(1 << 70):
        note.write_text(text)
        assert chosen_size(tool, memory) == 32 * MIB


def test_an_ordinary_user_can_run_the_suite(tool, disks):
    point, _ = disks.filesystem()
    point.chmod(0o777)
    shell("cp", tool.binary, point / "tool")
    tool.binary = "./tool"
    with_user = dict(cwd=point, user=65534, group=65534)
    for parent in point.parents:
        if parent.parent.is_relative_to(tempfile.gettempdir()):
            parent.chmod(parent.stat().st_mode | 0o011)
    assert len(tool.json("run", *QUICK, **with_user)["setups"][0]["phases"]) == 8
