"""Verdicts beside hyperfine's and ministat's: false alarms, time to decide, and overhead."""
import contextlib
import json
import os
import pathlib
import random
import statistics
import subprocess
import sys
from typing import Any, Iterator

from .harness import IOVERDICT, Figures, alternate, ioverdict, output_of, row, seconds_of

TRIALS = int(os.environ.get("TRIALS", "40"))

# Computes and writes in bursts of random length, as a build or a backup would.
NEIGHBOUR = """
import os, random, sys, time
fd, block = os.open(sys.argv[1], os.O_CREAT | os.O_WRONLY), os.urandom(1 << 20)
while True:
    end = time.monotonic() + random.uniform(0.05, 1)
    while time.monotonic() < end:
        os.pwrite(fd, block, random.randrange(32) << 20)
        os.fsync(fd)
        sum(range(50000))
    time.sleep(random.uniform(0, 0.5))
"""


@contextlib.contextmanager
def neighbour(directory: pathlib.Path) -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", NEIGHBOUR, directory / "neighbour"]) as process:
        try:
            yield
        finally:
            process.kill()


def raises_alarm(result: Any) -> bool:
    return any(entry["verdict"] in ("better", "worse") for entry in result["comparisons"])


def hyperfine_times(directory: pathlib.Path, *arguments: object) -> list[list[float]]:
    export = directory / "hyperfine.json"
    output_of("hyperfine", "--export-json", export, *arguments)
    return [entry["times"] for entry in json.loads(export.read_text())["results"]]


def write_column(path: pathlib.Path, values: list[float]) -> pathlib.Path:
    path.write_text("".join(f"{value:.6f}\n" for value in values))
    return path


def peers_raise_alarm(directory: pathlib.Path, command: str) -> bool:
    times = hyperfine_times(directory, "--warmup", 1, "--runs", 30, command, command)
    files = [write_column(directory / f"times{i}", own) for i, own in enumerate(times)]
    return "Difference at" in output_of("ministat", "-A", *files)


def false_alarms(directory: pathlib.Path) -> None:
    sides = [directory / "a", directory / "b"]
    for side in sides:
        side.mkdir()
    (directory / "input").write_bytes(os.urandom(1 << 19))
    command = f"gzip -k -f {directory / 'input'}"
    total = 0
    for state, context in (("quiet", contextlib.nullcontext()), ("busy", neighbour(directory))):
        with context:
            disks = sum(
                raises_alarm(
                    ioverdict("run", *sides, "-w", "randread", "--size", "64m", "--time", "1")
                )
                for _ in range(TRIALS)
            )
            commands = sum(
                raises_alarm(
                    ioverdict(
                        "run", directory, "--command", command, "--command", command, "--runs", 30
                    )
                )
                for _ in range(TRIALS)
            )
            peers = sum(peers_raise_alarm(directory, command) for _ in range(TRIALS))
        print(
            f"A against A, {state}: false alarms in {TRIALS} trials each: directories {disks}, "
            f"command {commands}; hyperfine with ministat {peers}",
            flush=True,
        )
        total += disks + commands
    row("  our false alarms, against 5% of the trials", total, 0.05 * 4 * TRIALS, at_most=1)


def planted_gap(directory: pathlib.Path) -> None:
    """Gaps of 15%: a command that sleeps longer, and one that reads more."""
    (directory / "data").write_bytes(os.urandom(16 << 20))
    reads = "dd if={target}/data of=/dev/null iflag=direct bs=4k count={n}"
    for title, arguments in (
        ("sleep", ["--command", "sleep {s}", "--vary", "s=0.0200,0.0233"]),
        ("read", ["--command", reads, "--vary", "n=400,470"]),
    ):
        seconds = []
        for _ in range(10):
            result = ioverdict("run", directory, *arguments)
            decided = result["comparisons"][0]["verdict"] != "undecided"
            seconds.append(result["run"]["seconds"] if decided else float("inf"))
        row(
            f"15% gap in a {title}: seconds to decide, of 3",
            statistics.median(seconds),
            3,
            at_most=1,
        )


def many_numbers(directory: pathlib.Path) -> None:
    files = [
        write_column(directory / name, [random.gauss(100, 10) for _ in range(3_000_000)])
        for name in "ab"
    ]
    medians = alternate(
        {
            "ours": lambda: {"s": seconds_of(IOVERDICT, "compare", *files)},
            "ministat": lambda: {"s": seconds_of("ministat", *files)},
        }
    )
    row(
        "compare 2 x 3 million values, s",
        medians["ours"]["s"],
        medians["ministat"]["s"],
        at_most=1 / 3,
    )


def command_overhead(directory: pathlib.Path) -> None:
    """What each tool adds to a sleep of known length."""
    for command in ("sleep 0.005", "sleep 0.005; :"):

        def ours() -> Figures:
            result = ioverdict("run", directory, "--command", command, "--runs", 100)
            times = result["setups"][0]["phases"][0]["metrics"]["real_s"]["samples"]
            return {"us": 1e6 * (statistics.median(times) - 0.005)}

        def peer() -> Figures:
            times = hyperfine_times(directory, "--warmup", 1, "--runs", 100, command)[0]
            return {"us": 1e6 * (statistics.median(times) - 0.005)}

        medians = alternate({"ours": ours, "hyperfine": peer})
        row(
            f"'{command}' beyond its 5 ms, us",
            medians["ours"]["us"],
            medians["hyperfine"]["us"],
            at_most=1,
        )


BENCHMARKS = {
    "numbers": many_numbers,
    "command": command_overhead,
    "gap": planted_gap,
    "false-alarms": false_alarms,
}
