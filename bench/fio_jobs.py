"""The very same job under `ioverdict fio` and under fio."""
import json
import os
import pathlib
import tempfile
from typing import Sequence

from .classics import BLKIO, throttled_disk
from .harness import FIO, IOVERDICT, SECONDS, Contender, Figures, alternate, output_of, row

# The throttle lets requests through every 100 ms. So a run must be long, and a queue's wait a
# whole number of such steps: between two of them, the median would jump from one to the other.
LONG_ENOUGH = "--runtime=6"


def job(command: Sequence[object], path: pathlib.Path, options: str) -> Contender:
    def run() -> Figures:
        text = output_of(
            *command,
            "--name=job",
            f"--filename={path}",
            "--time_based",
            f"--runtime={SECONDS}",
            "--lat_percentiles=1",
            "--unified_rw_reporting=1",
            "--output-format=json",
            *options.split(),
        )
        figures = json.loads(text[text.index("{") :])["jobs"][0]["mixed"]
        return {"rate": figures["iops"], "median": figures["lat_ns"]["percentile"]["50.000000"]}

    return run


def both(directory: pathlib.Path, options: str, start: Sequence[str] = ()) -> dict[str, Figures]:
    """On one file, whose place on the disk then favours neither."""
    path = directory / "data"
    path.unlink(missing_ok=True)
    output_of(
        FIO,
        "--name=job",
        f"--filename={path}",
        *options.split(),
        "--create_only=1",
        "--overwrite=1",
    )
    ours = [*start, IOVERDICT, "fio", "--destroy-data", path]
    return alternate({"ours": job(ours, path, options), "fio": job([*start, FIO], path, options)})


def compare(title: str, directory: pathlib.Path, options: str, at_least: float) -> None:
    medians = both(directory, options)
    row(f"job: {title}, ops/s", medians["ours"]["rate"], medians["fio"]["rate"], at_least)


def tool_bound(directory: pathlib.Path) -> None:
    null = "--ioengine=null --size=1g"
    cached = "--rw=randread --size=16m --invalidate=0"
    sizes = "--bssplit=4k/60:8k/20:64k/20 --random_distribution=zipf:1.2"
    compare("null, random reads", directory, f"{null} --rw=randread", 2)
    compare("null, mixed sizes, Zipf", directory, f"{null} --rw=randrw {sizes}", 2)
    compare("cached, psync", directory, cached, 1.2)
    compare("cached, io_uring q32", directory, f"{cached} --ioengine=io_uring --iodepth=32", 2)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as memory:
        writes = "--rw=write --bs=128k --size=256m"
        compare("fresh 128 KiB, tmpfs", pathlib.Path(memory), f"{writes} --refill_buffers", 2)
        compare(
            "verified 128 KiB, tmpfs",
            pathlib.Path(memory),
            f"{writes} --verify=crc32c --verify_state_save=0",
            2,
        )


def device_bound(directory: pathlib.Path) -> None:
    direct = "--direct=1 --size=256m"
    compare(
        "direct reads, libaio q32",
        directory,
        f"{direct} --rw=randread --ioengine=libaio --iodepth=32",
        0.97,
    )
    compare(
        "direct mix, io_uring q32",
        directory,
        f"{direct} --rw=randrw --ioengine=io_uring --iodepth=32",
        0.97,
    )
    compare(
        "2300 B and fdatasync", directory, "--rw=write --bs=2300 --size=22m --fdatasync=1", 0.97
    )


def agreement(directory: pathlib.Path) -> None:
    if os.geteuid() != 0 or not BLKIO.is_dir():
        print("jobs on a throttled disk: skipped; needs root and cgroup v1")
        return
    with throttled_disk(directory) as (point, start):
        for title, options in (
            ("64 KiB reads, q64", "--rw=randread --bs=64k --ioengine=libaio --iodepth=64"),
            ("1 MiB writes, q1", "--rw=write --bs=1m"),
            ("4 KiB reads, q1", "--rw=randread"),
        ):
            medians = both(point, f"{options} {LONG_ENOUGH} --direct=1 --size=32m", start)
            for figure, unit in ("rate", "ops/s"), ("median", "median ns"):
                row(
                    f"throttled job: {title}, {unit}",
                    medians["ours"][figure],
                    medians["fio"][figure],
                    0.97,
                    1.03,
                )


BENCHMARKS = {
    "jobs": tool_bound,
    "jobs-direct": device_bound,
    "jobs-throttled": agreement,
}
