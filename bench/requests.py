"""The request loop beside fio's."""
import json
import pathlib
import tempfile

from .harness import (
    FIO,
    IOVERDICT,
    SECONDS,
    Contender,
    Figures,
    alternate,
    ioverdict,
    output_of,
    row,
    seconds_of,
)

BATCHES = "--iodepth_batch_submit=32 --iodepth_batch_complete_max=32"
TUNED_URING = "--norandommap --fixedbufs --registerfiles"


def ours(target: object, options: str) -> Contender:
    def run() -> Figures:
        result = ioverdict("run", target, "--time", SECONDS, "--full-time", *options.split())
        totals = result["setups"][0]["phases"][0]["totals"]
        return {
            "rate": totals["ops"] / totals["seconds"],
            "user": totals["user_cpu_ns"] / totals["ops"],
        }

    return run


def fio(path: object, options: str, timed: bool = True) -> Contender:
    def run() -> Figures:
        timing = ["--time_based", f"--runtime={SECONDS}"] if timed else []
        job = json.loads(
            output_of(
                FIO,
                "--name=peer",
                f"--filename={path}",
                "--group_reporting",
                "--output-format=json",
                *timing,
                *options.split(),
            )
        )["jobs"][0]
        ops = job["read"]["total_ios"] + job["write"]["total_ios"]
        return {
            "rate": job["read"]["iops"] + job["write"]["iops"],
            "user": job["usr_cpu"] / 100 * job["job_runtime"] * 1e6 / ops,
        }

    return run


def filled_file(directory: pathlib.Path, size: str) -> pathlib.Path:
    path = directory / "data"
    fio(path, f"--rw=write --bs=1m --size={size} --refill_buffers --end_fsync=1", timed=False)()
    return path


def best_peer(medians: dict[str, Figures]) -> Figures:
    return max(
        (figures for name, figures in medians.items() if name.startswith("fio")),
        key=lambda figures: figures["rate"],
    )


def null(directory: pathlib.Path) -> None:
    load = "-w randread --engine null --depth 32 --size 1g"
    peer = "--rw=randread --ioengine=null --size=1g"
    medians = alternate(
        {
            "ours": ours(directory, load),
            "two jobs": ours(directory, f"{load} --jobs 2"),
            "fio": fio("none", f"{peer} --iodepth=32"),
            "fio tuned": fio("none", f"{peer} --iodepth=32 --norandommap {BATCHES}"),
            "fio depth 1": fio("none", f"{peer} --norandommap"),
        }
    )
    row("null, 4 KiB random, q32, ops/s", medians["ours"]["rate"], best_peer(medians)["rate"], 5)
    row("  two jobs against our one", medians["two jobs"]["rate"], medians["ours"]["rate"], 1.8)


def cached(directory: pathlib.Path) -> None:
    """In the larger file, half of the time goes to fetching each block from memory."""
    for size in "16m", "256m":
        path = filled_file(directory, size)
        load = f"-w randread --cache warm --size {size}"
        peer = f"--rw=randread --invalidate=0 --size={size}"
        uring = f"{peer} --ioengine=io_uring --iodepth=32"
        medians = alternate(
            {
                "io_uring": ours(path, f"{load} --engine io_uring --depth 32"),
                "default": fio(path, uring),
                "tuned": fio(path, f"{uring} {TUNED_URING} {BATCHES}"),
                "psync": ours(path, f"{load} --engine psync"),
                "fio psync": fio(path, f"{peer} --ioengine=psync"),
            }
        )
        rate = {name: figures["rate"] for name, figures in medians.items()}
        row(
            f"cached 4 KiB random, {size}, io_uring q32, ops/s",
            rate["io_uring"],
            rate["default"],
            2,
        )
        row("  against fio tuned", rate["io_uring"], rate["tuned"], 1.3)
        row("  psync against fio's psync", rate["psync"], rate["fio psync"], 1.2)


def fresh_data(_: pathlib.Path) -> None:
    """The smaller file stays in the CPU's cache, where the kernel's copy is quicker for both."""
    for size in "16m", "256m":
        with tempfile.TemporaryDirectory(dir="/dev/shm") as memory:
            path = filled_file(pathlib.Path(memory), size)
            medians = alternate(
                {
                    "ours": ours(memory, f"-w write --bs 128k --size {size}"),
                    "fio": fio(path, "--rw=write --bs=128k --refill_buffers"),
                }
            )
        row(
            f"128 KiB fresh writes, {size} on tmpfs, ops/s",
            medians["ours"]["rate"],
            medians["fio"]["rate"],
            2,
        )


def direct(directory: pathlib.Path) -> None:
    path = filled_file(directory, "1g")
    peer = "--rw=randread --direct=1 --iodepth=32"
    medians = alternate(
        {
            "ours": ours(path, "-w randread --depth 32"),
            "fio io_uring": fio(path, f"{peer} --ioengine=io_uring"),
            "fio libaio": fio(path, f"{peer} --ioengine=libaio"),
            "fio registered": fio(path, f"{peer} --ioengine=io_uring {TUNED_URING}"),
            "fio batched": fio(path, f"{peer} --ioengine=io_uring {TUNED_URING} {BATCHES}"),
        }
    )
    best = best_peer(medians)
    row("direct 4 KiB random, q32, ops/s", medians["ours"]["rate"], best["rate"], 0.97)
    row("  user CPU, ns/op", medians["ours"]["user"], best["user"], at_most=0.5)


def device_bound(directory: pathlib.Path) -> None:
    """The other phases of the default suite, where the device is the limit."""
    path = filled_file(directory, "1g")
    for workload, size, depth, peer in (
        ("read", "1m", 1, "--rw=read"),
        ("write", "1m", 1, "--rw=write"),
        ("randread", "4k", 1, "--rw=randread"),
        ("randwrite", "4k", 1, "--rw=randwrite"),
        ("randwrite", "4k", 32, "--rw=randwrite --ioengine=io_uring"),
        ("fsync", "4k", 1, "--rw=write --fsync=1"),
    ):
        queue = f"--depth {depth}" if depth > 1 else ""
        medians = alternate(
            {
                "ours": ours(path, f"-w {workload} --bs {size} {queue} --destroy-data {path}"),
                "fio": fio(path, f"{peer} --bs={size} --iodepth={depth} --direct=1"),
            }
        )
        row(
            f"direct {workload} {size}, q{depth}, ops/s",
            medians["ours"]["rate"],
            medians["fio"]["rate"],
            0.97,
        )


def start(directory: pathlib.Path) -> None:
    medians = alternate(
        {
            "ours": lambda: {
                "ms": 1e3
                * seconds_of(
                    IOVERDICT,
                    "run",
                    directory,
                    "-w",
                    "randread",
                    "--engine",
                    "null",
                    "--time",
                    "1ms",
                )
            },
            "fio": lambda: {
                "ms": 1e3
                * seconds_of(
                    FIO,
                    "--name=peer",
                    "--ioengine=null",
                    "--size=1g",
                    "--rw=randread",
                    "--runtime=1ms",
                    "--time_based",
                )
            },
        },
        rounds=15,
    )
    row("start, 1 ms null run, exit, ms", medians["ours"]["ms"], medians["fio"]["ms"], at_most=0.05)


def memory(directory: pathlib.Path) -> None:
    report = directory / "peak"
    output_of(
        "time",
        "-f",
        "%M",
        "-o",
        report,
        IOVERDICT,
        "run",
        directory,
        "-w",
        "randread",
        "--engine",
        "null",
        "--size",
        "16t",
        "--depth",
        "32",
        "--time",
        "5",
        "--full-time",
    )
    row(
        "random over 16 TiB, peak bytes, against 16 MB",
        int(report.read_text()) * 1024,
        16e6,
        at_most=1,
    )


BENCHMARKS = {
    "null": null,
    "cached": cached,
    "fresh-data": fresh_data,
    "direct": direct,
    "device-bound": device_bound,
    "start": start,
    "memory": memory,
}
