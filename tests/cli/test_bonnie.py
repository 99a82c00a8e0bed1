"""bonnie, held against the kernel's counters and the calls that strace sees."""
import os
import re
import signal

import pytest

from conftest import MIB, comparison_of, finding_ids, phase_of, value_of, wait_for

DATA_PARTS = ["char-output", "block-output", "rewrite", "char-input", "block-input", "seeks"]
NAME_PARTS = [
    f"{order}-{kind}" for order in ("seq", "random") for kind in ("create", "stat", "delete")
]
ONCE = ["-w", "bonnie", "--runs", 1]


def part_of(result, name, setup=0):
    return phase_of(result, f"bonnie/{name}", setup)


@pytest.mark.parametrize(
    "kind, options", [("ext4", []), ("xfs", []), ("btrfs", ["-o", "compress-force=zstd"])]
)
def test_every_byte_passes_the_device_while_the_clock_runs(tool, disks, kind, options):
    point, loop = disks.filesystem(kind, *options)
    before = loop.counters()
    result = tool.json("run", point, *ONCE, "--size", "16m")
    moved = loop.since(before)
    assert moved["bytes_written"] >= 32 * MIB and moved["bytes_read"] >= 34 * MIB
    for name in DATA_PARTS:
        totals = part_of(result, name)["totals"]
        assert totals["device_bytes_read"] >= totals["bytes_read"], name
        assert totals["device_bytes_written"] >= totals["bytes_written"], name
    for name in ("seq-create", "random-delete"):
        assert part_of(result, name)["totals"]["device_bytes_written"] > 0
    assert not {"cached", "unflushed"} & finding_ids(result)
    assert set(os.listdir(point)) <= {"lost+found"}


def test_the_counts_are_the_calls_that_were_made(tool, tmp_path):
    traced = tool.unsanitized(
        "strace",
        "-ff",
        "-s0",
        "-y",
        "-o",
        "trace",
        "--seccomp-bpf",
        "-e",
        "trace=lseek,openat,newfstatat,unlinkat",
    )
    result = traced.json("run", *ONCE, "--size", "4m", "--bs", "4k")
    trace = "".join(file.read_text() for file in tmp_path.glob("trace.*"))
    ops = {name: part_of(result, name)["totals"]["ops"] for name in DATA_PARTS + NAME_PARTS}
    created, looked_at, deleted = (
        re.findall(rf'{call}\(\d+<[^>]*\.ioverdict-[^>]*>, "(\w{{11,}})"', trace)
        for call in ("openat", "newfstatat", "unlinkat")
    )
    assert sorted(created) == sorted(looked_at) == sorted(deleted)
    assert [ops[name] for name in NAME_PARTS] == [len(created) / 2] * 6
    assert len({tuple(names[-20:]) for names in (created, looked_at, deleted)}) == 3
    assert ops["block-output"] == ops["rewrite"] == ops["block-input"] == 4 * MIB / 4096
    rewritten_seeks = sum(part_of(result, "seeks")["histograms"]["rewrite"]["counts"])
    assert rewritten_seeks == pytest.approx(ops["seeks"] / 10, abs=1)
    assert len(re.findall(r"lseek\(\d+<[^>]*/blocks>", trace)) == (
        ops["rewrite"] + ops["seeks"] + rewritten_seeks
    )
    assert sum("/blocks>" in file.read_text() for file in tmp_path.glob("trace.*")) > 1


def test_the_familiar_rows_hold_the_saved_figures(tool):
    report = tool("run", *ONCE, "--size", "2m", "-o", "result.json").stdout
    result = tool.json("show", "result.json")
    rows = [
        report.splitlines()[i + 1].split()
        for i, line in enumerate(report.splitlines())
        if "%CP" in line
    ]
    assert max(map(len, report.splitlines())) <= 80
    assert [row[0] for row in rows] == ["2", "1024"]
    cells = rows[0][1:] + rows[1][1:]
    for name, rate, percent in zip(DATA_PARTS + NAME_PARTS, cells[::2], cells[1::2], strict=True):
        part = part_of(result, name)
        totals = part["totals"]
        amount = totals["bytes"] / 1024 if name in DATA_PARTS[:5] else totals["ops"]
        shown = float(rate.rstrip("M")) * (1024 if rate.endswith("M") else 1)
        assert shown == pytest.approx(amount / totals["seconds"], rel=0.01)
        assert float(percent) == pytest.approx(
            totals["process_cpu_ns"] / 1e7 / totals["seconds"], abs=0.51
        )
        assert value_of(part, "latency_p99_ns") > 0


def test_set_ups_do_the_same_work_at_the_size_that_fits_all(tool, disks):
    points = [disks.mount("tmpfs", "-t", "tmpfs", "-o", f"size={mib}m") for mib in (200, 20)]
    result = tool.json("run", *points, "-w", "bonnie", "--runs", 2)
    for name in DATA_PARTS + NAME_PARTS:
        assert (
            part_of(result, name, 0)["totals"]["ops"] == part_of(result, name, 1)["totals"]["ops"]
        )
    assert part_of(result, "block-output")["totals"]["bytes"] <= 10 * MIB
    assert comparison_of(result, "bytes_per_s", "bonnie/block-input")["ratio"] > 0
    assert "cached" in finding_ids(result)


def test_it_refuses_a_file_and_a_size_without_room(tool, tmp_path):
    (tmp_path / "data").write_bytes(bytes(MIB))
    assert "needs a directory" in tool.refuses("run", "data", *ONCE, "--destroy-data", "data")
    assert "free space" in tool.refuses("run", *ONCE, "--size", "900t")
    assert (tmp_path / "data").read_bytes() == bytes(MIB)


@pytest.mark.parametrize("stop, status", [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_repeat_is_discarded_and_leaves_no_tree(tool, tmp_path, stop, status):
    with tool.start("run", *ONCE, "--size", "64m", "--bs", "2") as process:
        wait_for(lambda: list(tmp_path.glob(".ioverdict-*/blocks")))
        process.send_signal(stop)
        out, _ = process.communicate()
    assert (process.returncode, out) == (status, "")
    wait_for(lambda: not os.listdir(tmp_path))
