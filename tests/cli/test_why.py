"""Findings. The rules get modelled results with a planted cause; the counters behind them are live."""
import json
import os

import pytest
from conftest import (
    MIB,
    finding_ids,
    is_fit_for_a_terminal,
    needs_kernel_threads,
    phase_of,
    reading,
)

KIB = 1024
SECONDS = 2


def phase(
    name="read",
    us=1000,
    bs=MIB,
    depth=1,
    at_device=None,
    pieces=1,
    cpu_us=20,
    cache="direct",
    waits_above=0,
    details=None,
    **more,
):
    """A device that takes `us` over each operation. Amounts in `more` are for one operation."""
    ops = SECONDS * 1e6 / us
    direction, count = (
        ("written", "writes") if "write" in name or name == "fsync" else ("read", "reads")
    )
    busy_ns = SECONDS * 1e9 * (1 - waits_above)
    totals = dict.fromkeys(
        [
            "bytes_read",
            "bytes_written",
            "device_reads",
            "device_writes",
            "device_bytes_read",
            "device_bytes_written",
            "device_flushes",
            "device_flush_ns",
            "process_bytes_read",
            "process_bytes_written",
            "device_reads_merged",
            "device_writes_merged",
            "device_write_ns",
        ],
        0,
    )
    totals.update(
        {
            "ops": ops,
            "bytes": ops * bs,
            "seconds": SECONDS,
            "latency_ns": SECONDS * 1e9 * depth,
            f"bytes_{direction}": ops * bs,
            f"process_bytes_{direction}": ops * bs,
            f"device_bytes_{direction}": ops * bs,
            f"device_{count}": ops * pieces,
            f"device_{count[:-1]}_ns": busy_ns * depth,
            "device_busy_ns": busy_ns,
            "device_queue_ns": busy_ns * depth,
            "cpu_ns": ops * cpu_us * 1e3,
            "process_cpu_ns": ops * cpu_us * 1e3,
            "user_cpu_ns": 0,
            "system_cpu_ns": ops * cpu_us * 1e3,
            "interrupts": ops * pieces,
        }
    )
    totals.update({key: ops * amount for key, amount in more.items()})
    metrics = {
        "ops_per_s": 1e6 / us,
        "bytes_per_s": bs * 1e6 / us,
        "latency_mean_ns": us * 1e3 * depth,
        "latency_p50_ns": 1e6 * depth,
        "depth_reached": at_device or depth,
        "cpu_ns_per_byte": cpu_us * 1e3 / bs,
    }
    return {
        "name": name,
        "workload": name,
        "params": {"bs": bs, "depth": depth, "jobs": 1, "cache": cache},
        "totals": totals,
        "details": details or {},
        "metrics": {key: {"value": value} for key, value in metrics.items()},
    }


USUAL = {
    "cpu.count": 4,
    "queue.scheduler": "none",
    "queue.read_ahead_kb": 128,
    "queue.max_sectors_kb": 1280,
    "queue.nr_requests": 64,
    "queue.depth": 32,
    "device.write_cache": True,
    "ata.mode": "UDMA5",
    "ata.link_gbps": 6,
}
# Each of these differs, and has no effect unless the planting says so.
INNOCENT = {
    "queue.scheduler": "kyber",
    "queue.read_ahead_kb": 64,
    "queue.max_sectors_kb": 1024,
    "queue.nr_requests": 48,
    "ata.link_gbps": 3,
}
SMALL = dict(name="randread", bs=4 * KIB)
SYNC = dict(name="fsync", bs=4 * KIB)

PLANTINGS = {
    "request-split": (
        [phase(us=5000, cpu_us=200)],
        [phase(us=20000, pieces=64, cpu_us=9000)],
        {"queue.max_sectors_kb": 16},
    ),
    "read-ahead": (
        [phase(us=8000, cache="buffered", pieces=8)],
        [phase(us=40000, cache="buffered", pieces=128)],
        {"queue.read_ahead_kb": 8},
    ),
    "queue-depth": (
        [phase(**SMALL, us=100, depth=32)],
        [phase(**SMALL, us=1500, depth=32, at_device=2)],
        {"queue.depth": 2},
    ),
    "flush-cost": (
        [phase(**SYNC, device_flushes=1, device_flush_ns=1e5)],
        [phase(**SYNC, us=5000, device_flushes=1, device_flush_ns=4e6)],
        {},
    ),
    "write-cache": (
        [phase("randwrite", bs=4 * KIB)],
        [phase("randwrite", 8000, 4 * KIB)],
        {"device.write_cache": False},
    ),
    "write-amplification": (
        [phase("write", 10000)],
        [phase("write", 21000, pieces=2, device_bytes_written=2 * MIB)],
        {},
    ),
    "scheduler": (
        [phase(**SMALL, us=30, cpu_us=29, depth=32)],
        [phase(**SMALL, us=60, cpu_us=59, depth=32)],
        {"queue.scheduler": "bfq"},
    ),
    "transfer-mode": (
        [phase(us=20000)],
        [phase(us=90000, cpu_us=80000, interrupts=2048)],
        {"ata.mode": "PIO4"},
    ),
    "link-speed": ([phase(us=2000)], [phase(us=7500)], {"ata.link_gbps": 1.5}),
    "throttled": (
        [phase(**SMALL, us=100)],
        [phase(**SMALL, us=2000, waits_above=0.95)],
        {"cgroup.read_iops": 500},
    ),
    "competing-io": (
        [phase(**SMALL)],
        [
            phase(
                **SMALL,
                us=3000,
                pieces=3,
                device_bytes_read=12 * KIB,
                details={"neighbours": {"backup": {"bytes_read": 6e6}}},
            )
        ],
        {},
    ),
    "device-errors": (
        [phase(**SMALL)],
        [phase(**SMALL, us=4000, details={"kernel_log": {"ata2: hard resetting link": 3}})],
        {},
    ),
    "command-overhead": (
        [phase(**SMALL, us=500), phase(us=10500)],
        [phase(**SMALL, us=2500), phase(us=12500)],
        {},
    ),
    "cpu-cost": ([phase(us=10000)], [phase(us=25000, cpu_us=15000)], {"queue.scheduler": "none"}),
    "unexplained": ([phase(**SMALL)], [phase(**SMALL, us=3000)], {}),
}


def save_runs(directory, phases, facts):
    directory.mkdir()
    for number, luck in enumerate([0.999, 1, 1.001, 1.0005]):
        own = json.loads(json.dumps(phases))
        for metric in (metric for phase in own for metric in phase["metrics"].values()):
            metric["value"] *= luck
        setup = {
            "name": "disk",
            "target": f"/mnt/{directory.name}",
            "facts": {**USUAL, **facts},
            "phases": own,
        }
        (directory / f"{number}.json").write_text(json.dumps({"format": 1, "setups": [setup]}))


def causes(result):
    return [finding for finding in result["findings"] if finding["status"] != "note"]


@pytest.mark.parametrize("cause", PLANTINGS)
def test_the_planted_cause_comes_first_and_alone(tool, tmp_path, cause):
    fast, slow, facts = PLANTINGS[cause]
    save_runs(tmp_path / "fast", fast, {})
    save_runs(tmp_path / "slow", slow, {**INNOCENT, **facts})
    for order in ("fast", "slow"), ("slow", "fast"):
        result = tool.json("compare", *order)
        top = result["findings"][0]
        assert (top["id"], top["setup"], top["against"]) == (cause, "slow", "fast")
        assert {finding["id"] for finding in causes(result)} == {cause} - {"unexplained"}
        assert cause == "competing-io" or top["next"].startswith("ioverdict ")
        assert cause == "unexplained" or (top["evidence"] and 0.4 <= top["share"] <= 1)
    text = tool("compare", "fast", "slow", "-o", "verdict.json").stdout
    assert "time per op" in text and max(map(len, text.splitlines())) <= 80
    assert tool("show", "verdict.json").stdout == text
    assert (
        tool.json("compare", "verdict.json")["findings"]
        == tool.json("show", "verdict.json")["findings"]
    )
    one_a_side = tool.json("compare", "fast/0.json", "slow/0.json")["findings"][0]
    assert one_a_side["id"] == cause
    assert one_a_side["text"].startswith("If ") == (cause != "unexplained")
    text = tool("compare", "fast/0.json", "slow/0.json").stdout
    assert text.startswith("One run a side proves nothing") and "stddev" not in text


@pytest.mark.parametrize("cause", [*PLANTINGS, "no gap"])
def test_only_a_word_of_a_command_runs_over_the_terminal(tool, tmp_path, cause):
    fast, slow, facts = PLANTINGS.get(cause, ([phase()], [phase()], {}))
    names = ["\033[2Jclear\nline " + "long" * 40, "bad%s%n"]
    save_runs(tmp_path / names[0], fast, {})
    save_runs(tmp_path / names[1], slow, facts)
    assert is_fit_for_a_terminal(tool("compare", *names, "-v").stdout)


def test_settings_that_differ_without_a_gap_are_not_blamed(tool, tmp_path):
    save_runs(tmp_path / "a", [phase(us=9000)], {})
    save_runs(tmp_path / "b", [phase(us=9010, pieces=64)], {**INNOCENT, "queue.max_sectors_kb": 16})
    result = tool.json("compare", "a", "b")
    assert not causes(result) and "unexplained" not in finding_ids(result)


def test_a_split_is_not_blamed_where_unsplit_reads_are_as_much_slower(tool, tmp_path):
    save_runs(tmp_path / "a", [phase(us=9000), phase(**SMALL)], {})
    save_runs(
        tmp_path / "b",
        [phase(us=27000, pieces=4), phase(**SMALL, us=3000)],
        {"queue.max_sectors_kb": 256},
    )
    assert not causes(tool.json("compare", "a", "b"))


def test_read_ahead_that_was_not_used_gets_a_note(tool, tmp_path):
    for name, fetched in ("little", 1.1 * MIB), ("much", 2 * MIB):
        counts = dict(device_bytes_read=fetched, process_bytes_read=fetched)
        save_runs(tmp_path / name, [phase(cache="buffered", **counts)], {})
    findings = tool.json("compare", "little", "much")["findings"]
    (note,) = [finding for finding in findings if finding["id"] == "read-ahead-unused"]
    assert note["setup"] == "much" and "50%" in note["text"]


def test_more_cpu_at_the_same_speed(tool, tmp_path):
    save_runs(tmp_path / "a", [phase(us=9000, cpu_us=500)], {})
    save_runs(tmp_path / "b", [phase(us=9000, cpu_us=1000)], {})
    assert [(f["id"], f["setup"]) for f in causes(tool.json("compare", "a", "b"))] == [
        ("cpu-cost", "b")
    ]


def test_all_cpu_on_one_side_is_not_set_against_part_of_it_on_the_other(tool, tmp_path):
    hidden = phase(us=10000, cpu_us=2000, kernel_thread_cpu_ns=13e6)
    del hidden["totals"]["cpu_ns"], hidden["metrics"]["cpu_ns_per_byte"]
    seen = phase(us=25000, cpu_us=2000, kernel_thread_cpu_ns=13e6, cpu_ns=15e6)
    save_runs(tmp_path / "a", [hidden], {})
    save_runs(tmp_path / "b", [seen], {})
    assert tool.json("compare", "a", "b")["findings"][0]["id"] == "unexplained"


def test_a_full_link_needs_no_second_side(tool, tmp_path):
    save_runs(tmp_path / "a", [phase(us=3900)], {"ata.link_gbps": 3})
    assert [finding["id"] for finding in causes(tool.json("compare", "a"))] == ["link-speed"]


def test_timer_interrupts_follow_the_length_of_a_run(tool, tmp_path):
    def profiled(us):
        batches = [
            {
                "counters": {"ops": SECONDS * 1e6 / us, "seconds": SECONDS},
                "layers": {},
                "functions": {},
            }
        ]
        return phase(
            us=us,
            details={
                "profile": {
                    "batches": batches,
                    "interrupts": {"Local timer interrupts": 1000 * SECONDS},
                }
            },
        )

    save_runs(tmp_path / "a", [profiled(10000)], {})
    save_runs(tmp_path / "b", [profiled(23800)], {})
    assert "timer-interrupts" in finding_ids(tool.json("compare", "a", "b"))


def test_a_profile_shows_the_function_that_changed_and_no_other(tool, tmp_path):
    def profiled(us, lock_ns):
        ops = 1e6 / us
        times = {"vfs_read": 4e5 + lock_ns, "slow_lock": lock_ns, "copy": 3e5}
        batches = [
            {
                "counters": {"ops": ops, "seconds": 1},
                "layers": {"file system": ops * times["vfs_read"] * luck},
                "functions": {name: ops * ns * luck for name, ns in times.items()},
            }
            for luck in (0.99, 1, 1.01) * 3
        ]
        return phase(
            us=us,
            details={
                "profile": {
                    "batches": batches,
                    "stacks": {"vfs_read;slow_lock": 1, "vfs_read;copy": 1},
                }
            },
        )

    save_runs(tmp_path / "a", [profiled(1000, 1e5)], {})
    save_runs(tmp_path / "b", [profiled(2400, 15e5)], {})
    changes = phase_of(tool.json("compare", "a", "b"), "read", 1)["details"]["profile_changes"][
        "functions"
    ]
    assert (
        set(changes) == {"vfs_read", "slow_lock"}
        and changes["slow_lock"]["low"] < 14e5 < changes["slow_lock"]["high"]
    )
    text = tool("compare", "a", "b").stdout
    assert "slow_lock" in text and "vfs_read" not in text


def test_a_cgroup_limit_is_seen(tool, disks, throttle):
    loop = disks.loop(16, filled=True)
    throttle(tool, loop, read_iops=100)
    result = tool.json("run", loop, "-w", "randread", "--time", 1, "--full-time")
    assert result["setups"][0]["facts"]["cgroup.read_iops"] == 100
    assert [finding["id"] for finding in causes(result)] == ["throttled"]


def test_the_limit_of_a_version_1_parent_is_not_ours(tool, disks, throttle):
    loop = disks.loop(8, filled=True)
    throttle(tool, loop, read_iops=1)
    child = tool.prefix[-1].parent / "child"
    child.mkdir()
    tool.prefix[-1] = child / "cgroup.procs"
    try:
        result = tool.json("run", loop, "-w", "randread", "--time", "50ms")
    finally:
        child.rmdir()
    assert "cgroup.read_iops" not in result["setups"][0]["facts"]


def test_a_neighbour_is_named(tool, disks):
    loop = disks.loop(8, filled=True)
    with reading(loop):
        result = tool.json("run", loop, "-w", "randread", "--time", "300ms", "--full-time")
    (finding,) = [f for f in result["findings"] if f["id"] == "competing-io"]
    assert "python3" in finding["text"]


def test_the_cache_and_not_a_neighbour_explains_direct_against_buffered(tool, disks):
    loop = disks.loop(8, filled=True)
    load = "-w", "read", "--bs", 512, "--vary", "cache=buffered,direct", "--time", "2"
    with reading(loop):
        result = tool.json("run", loop, *load)
    assert "competing-io" not in [finding["id"] for finding in causes(result)]
    (finding,) = causes(tool.json("run", loop, *load))
    assert (finding["id"], finding["status"]) == ("command-overhead", "proven")


def test_cpu_that_neighbours_hid_is_shown_as_a_floor(tool, tmp_path):
    hidden = phase(cpu_us=20, kernel_thread_cpu_ns=5e5)
    del hidden["totals"]["cpu_ns"], hidden["metrics"]["cpu_ns_per_byte"]
    save_runs(tmp_path / "a", [hidden], {})
    text = tool("compare", "a").stdout
    assert ">20.0 us" in text and ">20.5 ms" in text and "CPU after >" in text
    split = phase_of(tool.json("compare", "a"), "read")["details"]["time_per_op_ns"]
    assert split["kernel"] == pytest.approx(20e3)


def test_an_fsync_without_flushes_gets_a_note(tool, disks):
    point, _ = disks.filesystem("ext4", "-o", "nobarrier")
    assert "unflushed" in finding_ids(
        tool.json("run", point, "-w", "fsync", "--size", "4m", "--time", "100ms")
    )


def test_a_commands_compressible_data_gets_a_note(tool, disks):
    point, _ = disks.filesystem("btrfs", "-o", "compress-force=zstd")
    for source, noted in ("zero", True), ("urandom", False):
        result = tool.json(
            "run",
            point,
            "--command",
            f"dd if=/dev/{source} of={{target}}/file bs=1M count=16",
            "--runs",
            1,
        )
        assert ("compressible" in finding_ids(result)) == noted


@pytest.fixture
def capped_pair(tool, disks, throttle):
    """Both have one cap on requests, so that the kernel's clock sets the gap, not this machine's speed."""
    loops = [disks.loop(16, filled=True) for _ in "ab"]
    for loop in loops:
        throttle(tool, loop, read_iops=400)
        loop.set("read_ahead_kb", 256)
    return loops


@pytest.mark.parametrize("load", ["-w read --bs 8k --cache buffered", "--fio job.fio"])
def test_prove_confirms_a_cause_and_restores_it(tool, capped_pair, load):
    fast, slow = capped_pair
    slow.set("read_ahead_kb", 8)
    before = slow.settings()
    job = "[job]\nbs=8k\nfadvise_hint=0\ntime_based\nruntime=60\n"
    (tool.directory / "job.fio").write_text(job)
    result = tool.json("run", fast, slow, *load.split(), "--time", 2, "--prove")
    top = result["findings"][0]
    assert (top["id"], top["status"], top["value"]) == ("read-ahead", "proven", "256")
    assert slow.settings() == before and os.listdir(tool.state) == []


@needs_kernel_threads
def test_a_profile_is_saved_and_has_kernel_threads(tool, disks):
    result = tool.json(
        "run", disks.loop(16, filled=True), "-w", "read", "--time", "500ms", "--profile"
    )
    if result.get("remarks"):
        pytest.skip(result["remarks"][0])
    measured = phase_of(result, "read")
    profile = measured["details"]["profile"]
    assert any("loop_process_work" in stack for stack in profile["stacks"])
    assert (
        sum(batch["counters"]["ops"] for batch in profile["batches"]) == measured["totals"]["ops"]
    )


@pytest.mark.linux
def test_without_permission_there_is_no_profile_but_a_result(tool):
    tool.unsanitized(
        "strace",
        "-o",
        os.devnull,
        "-e",
        "trace=perf_event_open",
        "-e",
        "inject=perf_event_open:error=EACCES",
    )
    command = "run", "-w", "read", "--engine", "null", "--time", "10ms", "--profile"
    assert "perf_event_paranoid" in tool(*command, "-o", "r.json").stderr
    result = json.loads((tool.directory / "r.json").read_text())
    assert "perf_event_paranoid" in result["remarks"][0]
    assert phase_of(result, "read")["totals"]["ops"] > 0
    assert "perf_event_paranoid" in tool(*command, "--dry-run").stdout
