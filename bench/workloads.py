"""--verify, --rate, --sustained, --profile, trim and zones beside their peers; overhead and seek on a model."""
import json
import os
import pathlib
import statistics
import subprocess
import sys
import tempfile
import time
from typing import Any

from .classics import BLKIO, throttled_disk
from .harness import FIO, IOVERDICT, Figures, alternate, output_of, row
from .requests import filled_file, fio, ours

RIG = pathlib.Path(IOVERDICT).parent.parent / "tests" / "guest"


def verify(_: pathlib.Path) -> None:
    with tempfile.TemporaryDirectory(dir="/dev/shm") as memory:
        path = filled_file(pathlib.Path(memory), "256m")
        checked = "--bs=128k --verify=crc32c --verify_state_save=0"
        for workload, options in ("write", "--rw=write --do_verify=0"), ("read", "--rw=read"):
            medians = alternate(
                {
                    "ours": ours(memory, f"-w {workload} --bs 128k --size 256m --verify"),
                    "fio": fio(path, f"{checked} {options}"),
                }
            )
            row(
                f"128 KiB verified {workload}s, tmpfs, ops/s",
                medians["ours"]["rate"],
                medians["fio"]["rate"],
                2.2,
            )


def rate(directory: pathlib.Path) -> None:
    path = filled_file(directory, "256m")
    medians = alternate(
        {
            "ours": ours(path, "-w randread --rate 5000"),
            "fio": fio(path, "--rw=randread --direct=1 --rate_iops=5000"),
        }
    )
    row("a rate of 5000, ops/s held", medians["ours"]["rate"], medians["fio"]["rate"], 0.99, 1.01)


def profile(directory: pathlib.Path) -> None:
    """Many short runs, since the cost is far less than a machine's drift."""
    path = filled_file(directory, "256m")
    for title, options in ("cached", "--cache warm"), ("direct q32", "--depth 32"):
        load = f"-w randread {options} --time 0.3"
        medians = alternate(
            {"with": ours(path, f"{load} --profile"), "without": ours(path, load)}, rounds=80
        )
        row(
            f"{title} with --profile against without, ops/s",
            medians["with"]["rate"],
            medians["without"]["rate"],
            0.97,
        )


def trim(directory: pathlib.Path) -> None:
    """Punching holes in a file whose blocks are all written."""

    def peer() -> Figures:
        path = filled_file(directory, "256m")
        output_of(
            FIO,
            "--name=fill",
            f"--filename={path}",
            "--rw=write",
            "--bs=1m",
            "--direct=1",
            "--end_fsync=1",
        )
        report = output_of(
            FIO,
            "--name=peer",
            f"--filename={path}",
            "--rw=trim",
            "--bs=1m",
            "--ioengine=falloc",
            "--output-format=json",
        )
        return {"rate": json.loads(report)["jobs"][0]["trim"]["iops"]}

    medians = alternate({"ours": ours(directory, "-w trim --size 256m"), "fio": peer})
    row("1 MiB trims of a file, ops/s", medians["ours"]["rate"], medians["fio"]["rate"], 0.97)


def throttled(directory: pathlib.Path) -> None:
    if os.geteuid() != 0 or not BLKIO.is_dir():
        print("reads of a throttled disk: skipped; needs root and cgroup v1")
        return
    with throttled_disk(directory) as (point, start):
        path = filled_file(point, "32m")

        def measured(*options: object) -> Any:
            return json.loads(
                output_of(*start, IOVERDICT, "run", path, *options, "--time", 4, "--json")
            )["setups"][0]["phases"][0]

        def zcav() -> Figures:
            descriptor = os.open(path, os.O_RDONLY)
            os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
            os.close(descriptor)
            lines = output_of(*start, "zcav", "-b", 8, path).splitlines()
            return {
                "rate": statistics.median(
                    float(line.split()[1]) * (1 << 20) for line in lines if line[:1].isdigit()
                )
            }

        def read_rate(options: str) -> Figures:
            phase = measured("-w", "read", *options.split())
            return {"rate": phase["metrics"]["bytes_per_s"]["value"]}

        def fio_read_rate(options: str) -> Figures:
            job = ["--name=peer", f"--filename={path}", "--runtime=4", *options.split()]
            report = output_of(*start, FIO, *job, "--group_reporting", "--output-format=json")
            return {"rate": json.loads(report)["jobs"][0]["read"]["bw_bytes"]}

        medians = alternate(
            {
                "zones": lambda: {
                    "rate": statistics.mean(
                        y for _, y in measured("-w", "zones")["details"]["curve"]
                    )
                },
                "zcav": zcav,
                "sustained": lambda: read_rate("--sustained"),
                "fio": lambda: fio_read_rate("--bs=1m --direct=1 --time_based"),
                "cold": lambda: read_rate("--cache buffered --bs 64k --jobs 2"),
                "fio cold": lambda: fio_read_rate(
                    "--bs=64k --numjobs=2 --size=16m --offset_increment=16m"
                ),
            },
            rounds=3,
        )
    row(
        "zones against zcav, throttled, B/s",
        medians["zones"]["rate"],
        medians["zcav"]["rate"],
        0.97,
    )
    row(
        "--sustained against fio, throttled, B/s",
        medians["sustained"]["rate"],
        medians["fio"]["rate"],
        0.97,
        1.03,
    )
    row(
        "two cold readers against fio, throttled, B/s",
        medians["cold"]["rate"],
        medians["fio cold"]["rate"],
        0.97,
        1.03,
    )


def modelled(directory: pathlib.Path) -> None:
    """The peer is the model: fixed costs of 1 and 5 ms, 10 MB/s, and a full stroke of 32 ms."""
    models = [(1000, 10, 0), (5000, 10, 0), (1000, 100, 32000)]
    script = directory / "script"
    script.write_text(
        "ioverdict run /dev/$VIRTIO0 /dev/$VIRTIO1 -w overhead --full-time -o /out/overhead.json\n"
        "ioverdict run /dev/$VIRTIO2 -w seek -o /out/seek.json\n"
    )
    sockets = [directory / f"disk{number}" for number in range(len(models))]
    servers = [
        subprocess.Popen([sys.executable, RIG / "modeldisk.py", path, *map(str, model)])
        for path, model in zip(sockets, models)
    ]
    try:
        while not all(path.exists() for path in sockets):
            time.sleep(0.01)
        output_of(
            RIG / "boot",
            "-b",
            IOVERDICT,
            "-o",
            directory,
            *(f"-dvirtio,nbd={path}" for path in sockets),
            script,
        )
    finally:
        for server in servers:
            server.terminate()
    fits = [
        setup["phases"][0]["metrics"]
        for setup in json.loads((directory / "overhead.json").read_text())["setups"]
    ]
    seeks = {
        phase["name"]: phase["metrics"]["latency_mean_ns"]["value"]
        for phase in json.loads((directory / "seek.json").read_text())["setups"][0]["phases"]
    }
    row(
        "overhead: transfer rate of a model, B/s",
        fits[0]["transfer_bytes_per_s"]["value"],
        10e6,
        0.9,
        1.1,
    )
    row(
        "  difference of two fixed costs, ns",
        fits[1]["overhead_ns"]["value"] - fits[0]["overhead_ns"]["value"],
        4e6,
        0.9,
        1.1,
    )
    row(
        "seek: half stroke less a quarter, ns",
        seeks["seek/half"] - seeks["seek/quarter"],
        8e6,
        0.9,
        1.1,
    )


BENCHMARKS = {
    "verify": verify,
    "rate": rate,
    "profile": profile,
    "trim": trim,
    "throttled": throttled,
    "modelled": modelled,
}
