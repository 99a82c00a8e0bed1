"""Workloads, engines, sizes, depths and jobs through each interface, beside fio on the same job."""
import functools
import itertools
import json
import math
import os
import pathlib
import random
import tempfile
from typing import Any, Callable, Iterator, NamedTuple, Sequence

from tests import sshd

from .elsewhere import ranks_of
from .harness import FIO, IOVERDICT, Figures, alternate, output_of, row
from .requests import filled_file

SIZE = 256 << 20
PATTERNS = ["read", "write", "randread", "randwrite", "rw", "randrw", "fsync"]
ENGINES = ["psync", "io_uring", "libaio"]
BLOCKS = [512, 4 << 10, 64 << 10, 1 << 20, 16 << 20]
DEPTHS = [1, 4, 32, 256, 1024]
JOBS = [1, 2, 8, 64]
MOST_BUFFER_BYTES = 256 << 20
CASES = int(os.environ.get("CASES", "24"))
SEED = int(os.environ.get("SEED", "1"))
# Milliseconds and rounds. A glance can be 30% off, so whatever seems slower gets a close look.
GLANCE = (400, 3)
CLOSE_LOOK = (1200, 7)
AT_LEAST = 0.95

# A buffered job makes one cold pass and flushes, since a second would find its data in the cache.
FIO_CACHE = {
    "direct": "direct=1\ntime_based\nramp_time=50ms",
    "warm": "invalidate=0\ntime_based\nramp_time=50ms\nrefill_buffers",
    "buffered": "invalidate=1\nend_fsync=1\nrefill_buffers",
}

Timed = Callable[[int], float]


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
        queues = engine in ("io_uring", "libaio", "null") and pattern != "fsync"
        while True:
            depth = dice.choice(DEPTHS) if queues else 1
            # fio maps each job's part from the file's start, so its jobs would share their pages.
            jobs = 1 if engine == "mmap" else dice.choice(JOBS)
            case = Case(pattern, engine, dice.choice(BLOCKS), depth, jobs)
            # fio refuses to sync less than a page of a mapping.
            if (pattern, engine) == ("fsync", "mmap") and case.block < 4096:
                continue
            if case.block * case.depth * case.jobs <= MOST_BUFFER_BYTES and (
                case.depth * case.jobs <= 8192
            ):
                yield case
                break


def job_of(case: Case, cache: str) -> str:
    """Each job has its own part of the file, as under `run`."""
    return (
        f"ioengine={case.engine}\nbs={case.block}\niodepth={case.depth}\n"
        f"rw={'write' if case.pattern == 'fsync' else case.pattern}\nrwmixread=50\n"
        f"fsync={int(case.pattern == 'fsync')}\nnumjobs={case.jobs}\ngroup_reporting\n"
        f"size={SIZE // case.jobs}\noffset_increment={SIZE // case.jobs}\noverwrite=1\n"
        + FIO_CACHE[cache]
    )


def job_file(path: pathlib.Path, job: str, milliseconds: int) -> pathlib.Path:
    file = path.with_name("job.fio")
    file.write_text(f"[job]\nfilename={path}\nruntime={milliseconds}ms\n{job}\n")
    return file


def as_fio(path: pathlib.Path, job: str, *command: object) -> Timed:
    def run(milliseconds: int) -> float:
        words = [*command, job_file(path, job, milliseconds), "--output-format=json"]
        # A single pass has no ramp, so it gets a warm-up as `run` does. In a guest that hands its
        # free memory back, the first to fill the page cache can be six times slower.
        if "ramp_time" not in job:
            output_of(*words)
        text = output_of(*words)
        figures = json.loads(text[text.index("{") :])["jobs"][0]
        return float(figures["read"]["iops"] + figures["write"]["iops"])

    return run


def phase_of(milliseconds: int, *words: object) -> Any:
    timing = ["--time", f"{milliseconds}ms", "--full-time", "--json"]
    return json.loads(output_of(*words, *timing))["setups"][0]["phases"][0]


def as_run(*words: object, start: Sequence[object] = (IOVERDICT,)) -> Timed:
    def run(milliseconds: int) -> float:
        totals = phase_of(milliseconds, *start, "run", *words)["totals"]
        return float(totals["ops"] / totals["seconds"])

    return run


def as_run_fio(path: pathlib.Path, job: str) -> Timed:
    return lambda milliseconds: as_run(
        path, "--fio", job_file(path, job, milliseconds), "--destroy-data", path
    )(milliseconds)


def options_of(case: Case, cache: str) -> list[object]:
    words: list[object] = ["-w", case.pattern, "--engine", case.engine, "--bs", case.block]
    words += ["--jobs", case.jobs, "--cache", cache]
    words += ["--depth", case.depth] if case.depth > 1 else []
    return words + (["--read-percent", 50] if case.pattern.endswith("rw") else [])


def rates(contenders: dict[str, Timed], peer: Timed, look: tuple[int, int]) -> dict[str, Figures]:
    milliseconds, rounds = look

    def timed(contender: Timed) -> Callable[[], Figures]:
        return lambda: {"rate": contender(milliseconds)}

    medians = alternate({k: timed(v) for k, v in {**contenders, "": peer}.items()}, rounds)
    return {k: {"ours": medians[k]["rate"], "peer": medians[""]["rate"]} for k in contenders}


def compare(contenders: dict[str, Timed], peer: Timed) -> None:
    found = rates(contenders, peer, GLANCE)
    slower = {k: contenders[k] for k, v in found.items() if v["ours"] < AT_LEAST * v["peer"]}
    if slower:
        found |= rates(slower, peer, CLOSE_LOOK)
    for title, pair in found.items():
        row(title + " *" * (title in slower), pair["ours"], pair["peer"], AT_LEAST)


def one_slice_of_fio(path: pathlib.Path, case: Case, words: list[object]) -> Timed:
    """`run` starts cold and flushes in every slice, so fio gets as many requests as a slice has."""

    @functools.cache
    def job(milliseconds: int) -> str:
        phase = phase_of(milliseconds, IOVERDICT, "run", *words)
        each = phase["totals"]["ops"] / len(phase["metrics"]["ops_per_s"]["samples"]) / case.jobs
        return f"{job_of(case, 'buffered')}\nnumber_ios={math.ceil(each)}"

    return lambda milliseconds: as_fio(path, job(milliseconds), FIO)(milliseconds)


def compare_interfaces(path: pathlib.Path, case: Case, cache: str) -> None:
    allowed = ["--destroy-data", path]
    words = [path, *options_of(case, cache), *allowed]
    job = job_of(case, cache)
    contenders = {
        str(case): as_run(*words),
        "  as fio": as_fio(path, job, IOVERDICT, "fio", *allowed),
        "  --fio": as_run_fio(path, job),
    }
    if cache == "buffered":
        compare({str(case): contenders.pop(str(case))}, one_slice_of_fio(path, case, words))
    compare(contenders, as_fio(path, job, FIO))


def sweep(directory: pathlib.Path, engines: list[str], cache: str) -> None:
    path = filled_file(directory, str(SIZE))
    for case in cases(engines):
        compare_interfaces(path, case, cache)


def in_memory(_: pathlib.Path) -> None:
    with tempfile.TemporaryDirectory(dir="/dev/shm") as memory:
        sweep(pathlib.Path(memory), [*ENGINES, "mmap", "null"], "warm")


def others(directory: pathlib.Path) -> None:
    """Workloads that fio lacks, beside its nearest job. A rewrite is two of fio's requests."""
    path = filled_file(directory, str(SIZE))

    def beside(options: str, job: str, requests: int = 1) -> None:
        ours = as_run(path, *options.split(), "--destroy-data", path)
        peer = as_fio(path, "\n".join([*job.split(), FIO_CACHE["direct"]]), FIO)
        compare({options: lambda milliseconds: requests * ours(milliseconds)}, peer)

    beside("-w seek", "rw=randread bs=4k")
    sizes = ":".join(f"{kib}k/" for kib in (4, 8, 16, 32, 64, 96, 128))
    beside("-w overhead", f"rw=randread size=256k norandommap bssplit={sizes}")
    for block in BLOCKS:
        beside(f"-w zones --bs {block}", f"rw=read bs={block}")
        for depth in 1, 8:
            job = f"rw=rw bs={block} ioengine=io_uring iodepth={depth}"
            beside(f"-w rewrite --bs {block} --depth {depth}", job, requests=2)


def elsewhere(directory: pathlib.Path) -> None:
    """Here the peer is the same load run locally. Two ranks share its jobs and its size."""
    with sshd.serving(directory, {}) as ssh:
        login = ["--ssh", ssh, "--remote-program", IOVERDICT]
        for case in cases(ENGINES):
            half = case._replace(jobs=max(case.jobs // 2, 1))
            whole = case._replace(jobs=2 * half.jobs)
            load = [*options_of(whole, "direct"), "--size", SIZE]
            share = [*options_of(half, "direct"), "--size", SIZE // 2]
            compare(
                {
                    f"{whole}, ssh": as_run(f"host:{directory}", *load, *login),
                    "  two ranks": as_run(directory, *share, start=ranks_of(2)),
                },
                peer=as_run(directory, *load),
            )


BENCHMARKS: dict[str, Callable[[pathlib.Path], None]] = {
    "sweep-direct": lambda directory: sweep(directory, ENGINES, "direct"),
    "sweep-buffered": lambda directory: sweep(directory, [*ENGINES, "mmap"], "buffered"),
    "sweep-memory": in_memory,
    "sweep-others": others,
    "sweep-elsewhere": elsewhere,
}
