"""overhead, seek, zones, trim, --verify and --rate."""
import json
import os
import re
import signal
import time

import pytest
from conftest import MIB, bytes_moved, finding_ids, on_linux, phase_of, value_of, wait_for

BRIEFLY = ["--size", "8m", "--time", "100ms"]


def traced_reads(tool, tmp_path, mib, workload):
    """Each read's size and offset, as the kernel saw them."""
    data = tmp_path / "data"
    with open(data, "wb") as file:
        file.truncate(mib * MIB)
    tool.unsanitized("strace", "-o", "trace", "-e", "trace=pread64", "-s", 0, "-P", data)
    result = tool.json("run", data, "-w", workload, "--time", 1, "--full-time")
    calls = re.findall(r"(\d+), (\d+)\)", (tmp_path / "trace").read_text())
    return result, [(int(size), int(offset)) for size, offset in calls]


def test_overhead_rereads_one_place_at_interleaved_sizes(tool, tmp_path):
    result, reads = traced_reads(tool, tmp_path, 1, "overhead")
    assert {offset for _, offset in reads} == {0}
    sizes = [size for size, _ in reads]
    assert {4096, 8192} < set(sizes[:7]) == set(sizes[7:14]) == set(sizes)
    phase = phase_of(result, "overhead")
    curve = dict(phase["details"]["curve"])
    assert phase["details"]["classic"]["time_8192_ns"] == curve[8192]
    assert "no_fit" in phase["details"] or value_of(phase, "transfer_bytes_per_s") > 0


def test_seeks_have_their_distances(tool, tmp_path):
    size = 4096 * MIB
    result, reads = traced_reads(tool, tmp_path, 4096, "seek")
    shares = [abs(b - a) / size for (_, a), (_, b) in zip(reads, reads[1:])]
    for name, share in ("track", 0), ("quarter", 0.25), ("half", 0.5), ("full", 0.985):
        seen = sum(abs(moved - share) < 0.02 for moved in shares)
        assert seen >= phase_of(result, f"seek/{name}")["totals"]["ops"] > 0


def test_zones_span_the_target(tool, tmp_path):
    result, reads = traced_reads(tool, tmp_path, 1600, "zones")
    assert [x for x, _ in phase_of(result, "zones")["details"]["curve"]] == list(
        range(0, 1600 * MIB, 100 * MIB)
    )
    assert {offset // (100 * MIB) for _, offset in reads} == set(range(16))


def test_trim_discards_only_written_blocks(tool, disks):
    loop = disks.loop(16)
    before = loop.counters()
    phase = phase_of(tool.json("run", loop, "-w", "trim", "--destroy-data", loop, *BRIEFLY), "trim")
    seen = loop.since(before)
    assert (
        seen["bytes_discarded"]
        == phase["totals"]["bytes"] + phase["warmup"]["bytes"]
        == seen["bytes_written"]
    )
    assert phase["totals"]["device_bytes_written"] == 0


def test_trim_leaves_scratch_files_full(tool, disks):
    totals = phase_of(tool.json("run", disks.filesystem()[0], "-w", "trim,read", *BRIEFLY), "read")[
        "totals"
    ]
    assert totals["device_bytes_read"] == totals["bytes"]


@pytest.mark.parametrize(
    "options",
    [
        on_linux("--engine psync --bs 512"),
        on_linux("--engine io_uring --depth 64"),
        on_linux("--engine libaio --depth 16 --bs 64k"),
        "--engine mmap --bs 1536",
        "--cache warm --depth 8 --bs 128k",
        "--engine psync --bs 4k",
    ],
)
def test_verify_passes_on_a_sound_disk(tool, options):
    text = tool(
        "run",
        "-w",
        "read,randwrite,randrw,rewrite,write,randread,fsync",
        "--verify",
        "--jobs",
        3,
        "--size",
        "4m",
        "--time",
        "40ms",
        *options.split(),
    ).stdout
    assert "data verified" in " ".join(text.split())


def flip_a_bit(fd):
    os.pwrite(fd, bytes([os.pread(fd, 1, 70000)[0] ^ 4]), 70000)


@pytest.mark.parametrize(
    "damage, wanted",
    [
        (flip_a_bit, "1 flipped bit at offset 70000"),
        (lambda fd: os.pwrite(fd, bytes(4096), 8192), "zeroed block at offset 8192"),
        (lambda fd: os.pwrite(fd, os.pread(fd, 4096, 0), 16384), "misplaced block at offset 16384"),
    ],
)
def test_damage_to_a_scratch_file_is_reported(tool, tmp_path, damage, wanted):
    with tool.start(
        "run",
        "-w",
        "randread",
        "--verify",
        "--depth",
        16,
        "--jobs",
        2,
        "--size",
        "4m",
        "--time",
        60,
        "--full-time",
    ) as process:
        wait_for(lambda: bytes_moved(process.pid) > 8 * MIB)
        links = [
            f"/proc/{process.pid}/fd/{name}"
            for name in os.listdir(f"/proc/{process.pid}/fd")
            if int(name) < 9
        ]
        with open(
            next(link for link in links if os.path.realpath(link).startswith(f"{tmp_path}/")),
            "r+b",
        ) as file:
            damage(file.fileno())
        out, err = process.communicate()
    assert process.returncode == 3 and wanted in err and "verified" not in out


@pytest.mark.parametrize("lost_bytes, wanted", [(65536, "stale block"), (512, "torn block")])
def test_lost_writes_are_found_on_reading_back(tool, tmp_path, lost_bytes, wanted):
    data = tmp_path / "data"
    data.write_bytes(bytes(65536))
    load = [
        "run",
        data,
        "-w",
        "write",
        "--bs",
        "64k",
        "--engine",
        "psync",
        "--verify",
        "--destroy-data",
        data,
        "--time",
        "20ms",
    ]
    tool(*load)
    old = data.read_bytes()[:lost_bytes]
    data.write_bytes(bytes(65536))
    # The tool is held at its first flush, which comes between its last write and the check.
    tool.unsanitized(
        "strace", "-o", "trace", "-e", "trace=fsync", "-e", "inject=fsync:signal=STOP:when=1"
    )
    with tool.start(*load, start_new_session=True) as process:
        wait_for(
            lambda: (tmp_path / "trace").exists()
            and "stopped by" in (tmp_path / "trace").read_text()
        )
        with open(data, "r+b") as file:
            file.write(old)
        os.killpg(process.pid, signal.SIGCONT)
        _, err = process.communicate()
    assert process.returncode == 3 and f"{wanted} at offset 0" in err


def test_verify_needs_data_of_its_own(tool, tmp_path):
    (tmp_path / "data").write_bytes(bytes(MIB))
    assert "only what this run wrote" in tool.refuses("run", "data", "-w", "read", "--verify")


@pytest.mark.parametrize(
    "rate, options",
    [
        ("400", []),
        ("400", ["--jobs", 3, "--depth", 4]),
        on_linux("1600kB/s", ["--engine", "libaio"]),
    ],
)
def test_a_rate_is_never_exceeded(tool, rate, options):
    phase = phase_of(
        tool.json(
            "run",
            "-w",
            "randread",
            "--rate",
            rate,
            *options,
            "--size",
            "4m",
            "--time",
            "500ms",
            "--full-time",
        ),
        "randread",
    )
    assert phase["params"]["rate"] == 400
    assert (
        0
        < phase["totals"]["ops"]
        <= 400 * (phase["totals"]["seconds"] + phase["warmup"]["seconds"]) + 3
    )


def stalled(tool, *options):
    with tool.start(
        "run", "-w", "randread", *options, "--size", "4m", "--time", 2, "--full-time", "--json"
    ) as process:
        wait_for(lambda: bytes_moved(process.pid) > 4 * MIB + 4096 * 200)
        process.send_signal(signal.SIGSTOP)
        time.sleep(0.5)
        process.send_signal(signal.SIGCONT)
        return phase_of(json.loads(process.communicate()[0]), "randread")


def test_under_a_rate_a_stall_shows_in_the_tail(tool):
    """Some 250 requests fell due in its first half, where a closed loop would have one slow one."""
    histogram = stalled(tool, "--rate", 1000)["histograms"]["read"]
    assert (
        sum(
            count
            for start, count in zip(histogram["from_ns"], histogram["counts"])
            if start > 0.24e9
        )
        > 200
    )


def test_a_rate_that_cannot_be_held_gets_a_note(tool):
    assert "rate-not-reached" in finding_ids(
        tool.json("run", "-w", "randread", "--rate", 1e8, *BRIEFLY)
    )
