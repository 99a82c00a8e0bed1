"""Runs contenders in alternation and prints their medians side by side."""
import json
import os
import pathlib
import random
import statistics
import subprocess
import time
from typing import Any, Callable, Mapping

IOVERDICT = str(pathlib.Path(__file__).resolve().parent.parent / "build" / "ioverdict")
FIO = os.environ.get("FIO", "fio")
ROUNDS = int(os.environ.get("ROUNDS", "5"))
SECONDS = "2"

Figures = dict[str, float]
Contender = Callable[[], Figures]


def output_of(*words: object) -> str:
    return subprocess.run(
        [str(word) for word in words], check=True, capture_output=True, text=True
    ).stdout


def seconds_of(*words: object) -> float:
    start = time.perf_counter()
    output_of(*words)
    return time.perf_counter() - start


def ioverdict(*arguments: object) -> Any:
    return json.loads(output_of(IOVERDICT, *arguments, "--json"))


def alternate(contenders: Mapping[str, Contender], rounds: int = ROUNDS) -> dict[str, Figures]:
    """The median of each contender's figures, over rounds in random order."""
    runs: dict[str, list[Figures]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name in random.sample(list(contenders), len(contenders)):
            runs[name].append(contenders[name]())
    return {
        name: {key: statistics.median(run[key] for run in own) for key in own[0]}
        for name, own in runs.items()
    }


def shown(value: float) -> str:
    for limit, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if value >= limit:
            return f"{value / limit:.3g}{suffix}"
    return f"{value:.3g}"


def heading() -> None:
    print(f"{'':<46}{'ours':>8}{'peer':>8}{'ratio':>8}  target")


def row(
    title: str,
    ours: float,
    peer: float,
    at_least: float | None = None,
    at_most: float | None = None,
) -> None:
    ratio = ours / peer
    target = " ".join(
        f"{sign} {bound:g}"
        for sign, bound in ((">=", at_least), ("<=", at_most))
        if bound is not None
    )
    missed = ratio < (at_least or 0) or (at_most is not None and ratio > at_most)
    print(
        f"{title:<46}{shown(ours):>8}{shown(peer):>8}{ratio:>8.3g}  {target}"
        f"{'  MISSED' if missed else ''}",
        flush=True,
    )
