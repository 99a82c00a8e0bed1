"""Long logs: how fast they are read, and whether ten times the text takes ten times as long."""
import pathlib
import random
from typing import Callable

from .harness import IOVERDICT, alternate, row, seconds_of

LIMIT_S = 2
FIXTURES = pathlib.Path(__file__).resolve().parent.parent / "tests" / "fixtures" / "pastes"
CHATTER = [
    "Mar  3 10:15:02 box kernel: [ 8123.441207] EXT4-fs (sda1): mounted filesystem (4096 bytes)\n",
    "cc -O2 -c src/real/user_time.c -o build/user_time.o  # 12 files, 3+4 warnings\n",
    "> > and the time it takes to read the data back is about the same as before, I think\n",
    "2024-03-03T10:15:02Z GET /files/4711 200 5120 bytes in 0.004 s (1.3 MB/s) user=7\n",
]


def dd_run() -> str:
    seconds = random.uniform(5, 6)
    return (
        "$ dd if=/dev/zero of=f bs=1M count=1000 conv=fsync\n1000+0 records in\n1000+0 records out\n"
        f"1048576000 bytes (1.0 GB, 1000 MiB) copied, {seconds:.5f} s, {1048.576 / seconds:.0f} MB/s\n"
    )


def fio_run() -> str:
    return (FIXTURES / "fio.txt").read_text().replace("ctx=", f"ctx={random.randrange(10**6)}")


LOGS: dict[str, Callable[[], str]] = {
    "a log with some dd runs": lambda: "".join(random.choices(CHATTER, k=200)) + dd_run(),
    "nothing but dd runs": dd_run,
    "nothing but time": lambda: f"\nreal\t0m{random.uniform(5, 6):.3f}s\nuser\t0m0.104s\nsys\t0m1.2s\n",
    "nothing but fio runs": fio_run,
    "nothing but disk errors": lambda: "[ 81.4] ata3.00: exception Emask 0x10 SAct 0x0 SErr 0x0 frozen\n",
}


def long_logs(directory: pathlib.Path) -> None:
    for name, piece in LOGS.items():
        block = ""
        while len(block) < 10**6:
            block += piece()
        for mb in 10, 100:
            (directory / str(mb)).write_text(block * mb)
        medians = alternate(
            {
                "10": lambda: {"s": seconds_of(IOVERDICT, "show", directory / "10")},
                "100": lambda: {"s": seconds_of(IOVERDICT, "show", directory / "100")},
            },
            rounds=3,
        )
        row(f"100 MB, {name}, s", medians["100"]["s"], LIMIT_S, at_most=1)
        row("  against 10 MB", medians["100"]["s"], medians["10"]["s"], at_most=12)


BENCHMARKS = {"pastes": long_logs}
