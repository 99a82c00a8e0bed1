"""Many results and many disks: ten times the input should take ten times as long at most."""
import json
import pathlib
import re
import uuid

from tests.captured import lay_out

from .harness import IOVERDICT, alternate, ioverdict, row, seconds_of

LISTING = pathlib.Path(__file__).resolve().parent.parent / "tests" / "fixtures" / "guest.sys"


def tenfold(title: str, small: list[object], large: list[object]) -> None:
    medians = alternate(
        {
            "small": lambda: {"ms": 1e3 * seconds_of(IOVERDICT, *small)},
            "large": lambda: {"ms": 1e3 * seconds_of(IOVERDICT, *large)},
        },
        rounds=3,
    )
    row(title, medians["large"]["ms"], medians["small"]["ms"], at_most=12)


def many_results(directory: pathlib.Path) -> None:
    """Copies of 20 short runs of the default suite, each with an id and a pace of its own."""
    runs = [ioverdict("run", directory, "--size", "16m", "--time", "100ms") for _ in range(20)]
    for count in 100, 1000:
        for number in range(count):
            result = runs[number % len(runs)]
            result["run"]["id"] = str(uuid.uuid4())
            for phase in result["setups"][0]["phases"]:
                for figure in phase["metrics"].values():
                    figure["value"] *= 1.0001
            folder = directory / f"{count}-{number % 2}"
            folder.mkdir(exist_ok=True)
            (folder / f"{number}.json").write_text(json.dumps(result))
    tenfold(
        "compare 1,000 results against 100, ms",
        ["compare", directory / "100-0", directory / "100-1"],
        ["compare", directory / "1000-0", directory / "1000-1"],
    )


def lay_out_disks(root: pathlib.Path, count: int) -> pathlib.Path:
    """A guest's /sys, with its first disk there `count` times more."""
    lines = LISTING.read_text().splitlines()
    first = [line for line in lines if re.search(r"/sda(/| |$)", line.split(" ")[0])]
    for number in range(count):
        name = "sd" + "".join(chr(ord("a") + int(digit)) for digit in f"{number:03}")
        lines += [line.replace("sda", name) for line in first]
    return lay_out("\n".join(lines), root)


def many_disks(directory: pathlib.Path) -> None:
    small, large = (lay_out_disks(directory / str(count), count) for count in (50, 500))
    assert len(ioverdict("info", "--sysroot", large)["setups"]) > 500
    tenfold(
        "info on 500 disks against 50, ms",
        ["info", "--sysroot", small],
        ["info", "--sysroot", large],
    )


BENCHMARKS = {"many-results": many_results, "many-disks": many_disks}
