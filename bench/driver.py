"""Our own AHCI driver beside fio on the kernel's, in a QEMU guest with an IOMMU."""
import json
import pathlib
import random
import statistics
import subprocess
import sys
import time

from .harness import FIO, IOVERDICT, ROUNDS, output_of, row

RIG = pathlib.Path(__file__).resolve().parent.parent / "tests" / "guest"
DISK = "/dev/$(disk AHCI0)"
# fio's figure is that of its best engine, without a scheduler in its way.
FIO_ENGINES = {1: ["psync", "io_uring"], 32: ["libaio", "io_uring"]}
NO_SCHEDULER = "echo none >/sys/block/$(disk AHCI0)/queue/scheduler"


def command_of(contender: str, depth: int, seconds: int) -> str:
    if contender == "ours":
        return (
            f"ioverdict run {DISK} --driver own -w randread --depth {depth} --time {seconds}"
            " --full-time --json"
        )
    return (
        f"{pathlib.Path(FIO).name} --name=peer --filename={DISK} --readonly --rw=randread --bs=4k"
        f" --direct=1 --norandommap --ioengine={contender} --iodepth={depth} --runtime={seconds}"
        " --time_based --output-format=json"
    )


def rate_in(path: pathlib.Path) -> float:
    found = json.loads(path.read_text())
    if "jobs" in found:
        return float(found["jobs"][0]["read"]["iops"])
    return float(found["setups"][0]["phases"][0]["metrics"]["ops_per_s"]["value"])


def contest(directory: pathlib.Path, disk: str, title: str, seconds: int, at_least: float) -> None:
    runs = [(name, depth) for depth, names in FIO_ENGINES.items() for name in ["ours", *names]]
    lines = ["set -e", NO_SCHEDULER] + [
        f"{command_of(name, depth, seconds)} >/out/{name}-{depth}-{turn}"
        for turn in range(ROUNDS)
        for name, depth in random.sample(runs, len(runs))
    ]
    (directory / "script").write_text("\n".join(lines))
    # With iommu=pt the kernel's driver does not pay for the IOMMU that only ours needs.
    output_of(
        *(RIG / "boot", "-t", 900, "-d", f"ahci,{disk}", "-b", IOVERDICT, "-b", FIO),
        *("-m", "vfio-pci", "-m", "vfio_iommu_type1", "-a", "intel_iommu=on iommu=pt"),
        *("-o", directory, directory / "script"),
        *("--", "-machine", "q35", "-device", "intel-iommu,intremap=on"),
    )
    rates = {
        (name, depth): statistics.median(map(rate_in, directory.glob(f"{name}-{depth}-*")))
        for name, depth in runs
    }
    for depth, names in FIO_ENGINES.items():
        best = max(rates[name, depth] for name in names)
        row(f"{title}, depth {depth}: IOPS", rates["ours", depth], best, at_least=at_least)


def without_delay(directory: pathlib.Path) -> None:
    contest(directory, "null=0", "own driver, no delay", seconds=1, at_least=2)


def modelled(directory: pathlib.Path) -> None:
    """2 ms a command, 100 MB/s, and 8 ms for a seek across the whole disk."""
    socket = directory / "disk"
    words = [sys.executable, str(RIG / "modeldisk.py"), str(socket), "2000", "100", "8000"]
    with subprocess.Popen(words) as disk:
        try:
            while not socket.exists() and disk.poll() is None:
                time.sleep(0.01)
            contest(directory, f"nbd={socket}", "own driver, modelled disk", seconds=3, at_least=1)
        finally:
            disk.terminate()


BENCHMARKS = {"driver": without_delay, "driver-slow": modelled}
