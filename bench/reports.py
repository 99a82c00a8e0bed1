"""The size of each format, and the time that it takes, for long and for large results."""
import copy
import json
import pathlib
import statistics
from typing import Any

from .harness import IOVERDICT, ROUNDS, ioverdict, seconds_of, shown

# Slices grow with the time used, so a phase that ran for a whole hour has about this many.
SLICES_IN_AN_HOUR = 800


def lengthened(result: Any, slices: int) -> Any:
    """Each phase's slices, repeated."""
    result = copy.deepcopy(result)
    for phase in (phase for setup in result["setups"] for phase in setup["phases"]):
        samples = [figure.get("samples", []) for figure in phase["metrics"].values()]
        for column in [*phase["slices"].values(), *samples]:
            column[:] = (column * slices)[:slices]
    return result


def reports(directory: pathlib.Path) -> None:
    short = ["--size", "16m", "--time", "30ms"]
    usual = ioverdict("run", directory, directory, *short)
    many = ioverdict("run", *[directory] * 20, *short)
    results = {
        "the suite on 2 set-ups": lengthened(usual, 40),
        "on 20 set-ups": lengthened(many, 40),
        "on 2, an hour for each phase": lengthened(usual, SLICES_IN_AN_HOUR),
        "on 20, an hour for each phase": lengthened(many, SLICES_IN_AN_HOUR),
    }
    saved = directory / "saved.json"
    for title, result in results.items():
        saved.write_text(json.dumps(result))
        print(f"{title:<31}", end="")
        for ending in ("", "html", "md", "csv", "json"):
            path = directory / f"report.{ending}"
            command = [IOVERDICT, "show", saved, *(["-o", path] if ending else [])]
            seconds = statistics.median(seconds_of(*command) for _ in range(ROUNDS))
            size = f" {shown(path.stat().st_size)}B" if ending else ""
            print(f"  {ending or 'terminal'} {1000 * seconds:.0f} ms{size}", end="", flush=True)
        print()


BENCHMARKS = {"reports": reports}
