"""python3 -m bench [NAME...]. FIO names another fio; ROUNDS sets the number of rounds."""
import pathlib
import sys
import tempfile
from typing import Callable

from . import (
    classics,
    driver,
    elsewhere,
    fio_jobs,
    harness,
    pastes,
    reports,
    requests,
    scale,
    sweep,
    verdicts,
    workloads,
)

BENCHMARKS: dict[str, Callable[[pathlib.Path], None]] = {
    **requests.BENCHMARKS,
    **sweep.BENCHMARKS,
    **scale.BENCHMARKS,
    **fio_jobs.BENCHMARKS,
    **verdicts.BENCHMARKS,
    **pastes.BENCHMARKS,
    **classics.BENCHMARKS,
    **workloads.BENCHMARKS,
    **driver.BENCHMARKS,
    **elsewhere.BENCHMARKS,
    **reports.BENCHMARKS,
}


def main(names: list[str]) -> None:
    if set(names) - set(BENCHMARKS):
        sys.exit(f"choose from: {' '.join(BENCHMARKS)}")
    print(harness.output_of(harness.FIO, "--version").strip())
    harness.heading()
    for name in names or BENCHMARKS:
        with tempfile.TemporaryDirectory(dir=pathlib.Path(harness.IOVERDICT).parent) as directory:
            BENCHMARKS[name](pathlib.Path(directory))


main(sys.argv[1:])
