"""A target over ssh beside the same one here, and four ranks beside four jobs."""
import json
import pathlib
import time
from typing import Callable

from tests import sshd
from tests.mpirun import MPIRUN

from .harness import IOVERDICT, SECONDS, Contender, Figures, alternate, output_of, row


def contender(*words: object) -> Contender:
    def run() -> Figures:
        start = time.perf_counter()
        result = json.loads(output_of(*words, "--time", SECONDS, "--full-time", "--json"))
        wall = time.perf_counter() - start
        phase = result["setups"][0]["phases"][0]
        totals, starts = phase["totals"], phase["slices"]["start_s"]
        rests = starts[-1] - starts[0] - sum(phase["slices"]["seconds"][:-1])
        return {
            "rate": totals["ops"] / totals["seconds"],
            "p99": phase["metrics"]["latency_p99_ns"]["value"],
            "cpu": totals["process_cpu_ns"] / totals["ops"],
            "rest": 1e3 * rests / (len(starts) - 1),
            "wall": wall,
        }

    return run


def ranks_of(count: int) -> list[object]:
    return [*MPIRUN, "-n", count, f"{IOVERDICT}-mpi"]


def over_ssh(directory: pathlib.Path) -> None:
    load = ["-w", "randread", "--size", "256m"]
    with sshd.serving(directory, {}) as ssh:
        login = ["--ssh", ssh, "--remote-program", IOVERDICT]
        medians = alternate(
            {
                "ssh": contender(IOVERDICT, "run", f"host:{directory}", *load, *login),
                "local": contender(IOVERDICT, "run", directory, *load),
            }
        )
    far, near = medians["ssh"], medians["local"]
    row("ssh / local: random reads", far["rate"], near["rate"], at_least=0.9, at_most=1.1)
    row("  own CPU, ns", far["cpu"], near["cpu"])
    row("  rest between slices, ms", far["rest"], near["rest"])
    row("  the whole run, s", far["wall"], near["wall"])


def beside_jobs(workload: str, directory: pathlib.Path) -> None:
    load = ["run", directory, "-w", workload, "--size"]
    medians = alternate(
        {
            "a file each": contender(*ranks_of(4), *load, "64m"),
            "one file": contender(*ranks_of(4), *load, "64m", "--shared-file"),
            "jobs": contender(IOVERDICT, *load, "256m", "--jobs", 4),
        }
    )
    jobs = medians.pop("jobs")
    for name, own in medians.items():
        title = f"4 ranks / 4 jobs: {workload}, {name}"
        row(title, own["rate"], jobs["rate"], at_least=0.9, at_most=1.1)
        row("  p99 latency, ns", own["p99"], jobs["p99"])
        row("  own CPU, ns", own["cpu"], jobs["cpu"])
        row("  rest between slices, ms", own["rest"], jobs["rest"])


BENCHMARKS: dict[str, Callable[[pathlib.Path], None]] = {
    "ssh": over_ssh,
    "ranks-read": lambda directory: beside_jobs("randread", directory),
    "ranks-write": lambda directory: beside_jobs("randwrite", directory),
}
