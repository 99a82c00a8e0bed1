"""Workloads, engines, sizes, depths and jobs through each interface, beside fio on the same job."""
import itertools
import json
import os
import pathlib
import random
import tempfile
from typing import Iterator, NamedTuple, Sequence

from tests import sshd

from .elsewhere import ranks_of
from .harness import FIO, IOVERDICT, Contender, Figures, alternate, output_of, row
from .requests import filled_file

MILLISECONDS = 400
SIZE = 256 << 20
PATTERNS = ["read", "write", "randread", "randwrite", "rw", "randrw", "fsync"]
BLOCKS = [512, 4 << 10, 64 << 10, 1 << 20, 16 << 20]
DEPTHS = [1, 4, 32, 256, 1024]
JOBS = [1, 2, 8, 64]
MOST_BUFFER_BYTES = 256 << 20
CASES = int(os.environ.get("CASES", "24"))
SEED = int(os.environ.get("SEED", "1"))


class Case(NamedTuple):
    pattern: str
    engine: str
    block: int
    depth: int
    jobs: int

    def __str__(self) -> str:
        return f"{self.pattern} {self.engine} {self.block} q{self.depth} j{self.jobs}"


def cases(engines: list[str]) -> Iterator[Case]:
    """A seeded sample, in which each pattern and engine comes up equally often."""
    dice = random.Random(SEED)
    pairs = list(itertools.product(PATTERNS, engines))
    dice.shuffle(pairs)
    for pattern, engine in itertools.islice(itertools.cycle(pairs), CASES):
        queues = engine in ("io_uring", "libaio") and pattern != "fsync"
        while True:
            depth = dice.choice(DEPTHS) if queues else 1
            case = Case(pattern, engine, dice.choice(BLOCKS), depth, dice.choice(JOBS))
            if case.block * case.depth * case.jobs <= MOST_BUFFER_BYTES and (
                case.depth * case.jobs <= 8192
            ):
                yield case
                break


def job_of(case: Case, path: pathlib.Path, direct: bool) -> str:
    """Each job has its own part of the file, and data is new for each write, as under `run`."""
    return (
        f"[job]\nfilename={path}\nioengine={case.engine}\nbs={case.block}\niodepth={case.depth}\n"
        f"rw={'write' if case.pattern == 'fsync' else case.pattern}\nrwmixread=50\n"
        f"fsync={int(case.pattern == 'fsync')}\nnumjobs={case.jobs}\ngroup_reporting\n"
        f"size={SIZE // case.jobs}\noffset_increment={SIZE // case.jobs}\noverwrite=1\n"
        f"direct={int(direct)}\ninvalidate=0\ntime_based\nruntime={MILLISECONDS}ms\n"
        f"ramp_time=50ms\nrefill_buffers={int(not direct)}\n"
    )


def as_fio(*words: object) -> Contender:
    def run() -> Figures:
        text = output_of(*words, "--output-format=json")
        job = json.loads(text[text.index("{") :])["jobs"][0]
        return {"rate": job["read"]["iops"] + job["write"]["iops"]}

    return run


def as_run(*words: object, start: Sequence[object] = (IOVERDICT,)) -> Contender:
    def run() -> Figures:
        timing = ["--time", f"{MILLISECONDS}ms", "--full-time", "--json"]
        result = json.loads(output_of(*start, "run", *words, *timing))
        totals = result["setups"][0]["phases"][0]["totals"]
        return {"rate": totals["ops"] / totals["seconds"]}

    return run


def options_of(case: Case, direct: bool) -> list[object]:
    words: list[object] = ["-w", case.pattern, "--engine", case.engine, "--bs", case.block]
    words += ["--jobs", case.jobs, "--cache", "direct" if direct else "warm"]
    words += ["--depth", case.depth] if case.depth > 1 else []
    return words + (["--read-percent", 50] if case.pattern.endswith("rw") else [])


def compare(contenders: dict[str, Contender]) -> None:
    medians = alternate(contenders, rounds=3)
    peer = medians.pop("peer")["rate"]
    for title, figures in medians.items():
        row(title, figures["rate"], peer, 0.9)


def sweep(directory: pathlib.Path, engines: list[str], direct: bool) -> None:
    path = filled_file(directory, str(SIZE))
    job = directory / "job.fio"
    allowed = ["--destroy-data", path]
    for case in cases(engines):
        job.write_text(job_of(case, path, direct))
        compare(
            {
                str(case): as_run(path, *options_of(case, direct), *allowed),
                "  as fio": as_fio(IOVERDICT, "fio", job, *allowed),
                "  --fio": as_run(path, "--fio", job, *allowed),
                "peer": as_fio(FIO, job),
            }
        )


def elsewhere(directory: pathlib.Path) -> None:
    """Here the peer is the same load run locally. Two ranks share its jobs and its size."""
    with sshd.serving(directory, {}) as ssh:
        login = ["--ssh", ssh, "--remote-program", IOVERDICT]
        for case in cases(["psync", "io_uring", "libaio"]):
            half = case._replace(jobs=max(case.jobs // 2, 1))
            whole = case._replace(jobs=2 * half.jobs)
            load = [*options_of(whole, True), "--size", SIZE]
            share = [*options_of(half, True), "--size", SIZE // 2]
            compare(
                {
                    f"{whole}, ssh": as_run(f"host:{directory}", *load, *login),
                    "  two ranks": as_run(directory, *share, start=ranks_of(2)),
                    "peer": as_run(directory, *load),
                }
            )


def on_disk(directory: pathlib.Path) -> None:
    sweep(directory, ["psync", "io_uring", "libaio"], direct=True)


def in_memory(_: pathlib.Path) -> None:
    with tempfile.TemporaryDirectory(dir="/dev/shm") as memory:
        sweep(pathlib.Path(memory), ["psync", "io_uring", "libaio", "mmap"], direct=False)


BENCHMARKS = {"sweep-disk": on_disk, "sweep-memory": in_memory, "sweep-elsewhere": elsewhere}
