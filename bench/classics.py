"""postmark and bonnie beside Debian's postmark and bonnie++."""
import contextlib
import json
import os
import pathlib
import resource
import subprocess
import tempfile
import time
from typing import Iterator

from .harness import IOVERDICT, Figures, alternate, output_of, row

MIB = 1 << 20
BLKIO = pathlib.Path("/sys/fs/cgroup/blkio")
# Slow enough that the cost of filling the page cache, which varies in a virtual machine, is lost.
THROTTLE_BYTES_PER_S = 8 * MIB
BONNIE_MIB = 32
BONNIE_COLUMNS = {"block-output": 11, "rewrite": 13, "block-input": 17}
POSTMARK_CONFIGS = {
    "small files": "set number 20000\nset transactions 200000",
    "large files": "set number 1000\nset transactions 6000\nset size 30000 650000",
    "unbuffered": "set number 5000\nset transactions 60000\nset buffering false",
}

os.environ["PATH"] += ":/usr/sbin:/sbin"


def usage_of(*words: object) -> Figures:
    """Of the whole process, from its start to its end."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run([str(word) for word in words], check=True, capture_output=True, input=b"")
    return {
        "real": time.perf_counter() - start,
        "user": resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before.ru_utime,
    }


@contextlib.contextmanager
def postmark_config(directory: pathlib.Path, settings: str) -> Iterator[pathlib.Path]:
    """Its location is in memory, where the tool's own cost is the largest share."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as location:
        config = directory / "postmark.conf"
        config.write_text(f"set location {location}\n{settings}\nrun\nquit\n")
        yield config


def postmark_cpu(directory: pathlib.Path) -> None:
    for title, settings in POSTMARK_CONFIGS.items():
        with postmark_config(directory, settings) as config:
            medians = alternate(
                {
                    "ours": lambda: usage_of(IOVERDICT, "run", "--postmark", config, "--runs", 1),
                    "peer": lambda: usage_of("postmark", config),
                }
            )
        row(
            f"postmark, {title}: user CPU, s",
            medians["ours"]["user"],
            medians["peer"]["user"],
            at_most=0.5,
        )
        row("  real time, s", medians["ours"]["real"], medians["peer"]["real"])


def peak_bytes_of(directory: pathlib.Path, *words: object) -> float:
    output_of("time", "-f", "%M", "-o", directory / "peak", *words)
    return 1024 * float((directory / "peak").read_text())


def postmark_memory(directory: pathlib.Path) -> None:
    """POSTMARK_FILES=10000000 needs that many inodes and 40 GiB in the build directory."""
    files = int(os.environ.get("POSTMARK_FILES", "200000"))
    config = directory / "postmark.conf"
    config.write_text(
        f"set location {directory}\nset number {files}\nset size 1 2\n"
        "set subdirectories 100\nrun\nquit\n"
    )
    row(
        f"postmark, {files} files: peak memory, bytes",
        peak_bytes_of(directory, IOVERDICT, "run", "--postmark", config, "--runs", 1),
        peak_bytes_of(directory, "postmark", config),
    )


@contextlib.contextmanager
def throttled_disk(directory: pathlib.Path) -> Iterator[tuple[pathlib.Path, list[str]]]:
    """A mount point, and the words that start a command under the throttle."""
    point = directory / "mount"
    point.mkdir()
    with contextlib.ExitStack() as undo:
        image = undo.enter_context(tempfile.NamedTemporaryFile(dir="/dev/shm"))
        image.write(bytes(8 * BONNIE_MIB * MIB))
        image.flush()
        loop = output_of("losetup", "--find", "--show", image.name).strip()
        undo.callback(output_of, "losetup", "-d", loop)
        output_of(
            "mkfs.ext4",
            "-q",
            "-b",
            4096,
            "-E",
            "nodiscard,lazy_itable_init=0,lazy_journal_init=0",
            loop,
        )
        output_of("mount", loop, point)
        undo.callback(output_of, "umount", point)
        device = os.stat(loop).st_rdev
        limit = f"{os.major(device)}:{os.minor(device)} {THROTTLE_BYTES_PER_S}"
        group = BLKIO / f"ioverdict-bench-{os.getpid()}"
        group.mkdir()
        undo.callback(group.rmdir)
        for way in ("read", "write"):
            (group / f"blkio.throttle.{way}_bps_device").write_text(limit)
        yield point, ["sh", "-ec", f'echo $$ >{group}/cgroup.procs; exec "$@"', "sh"]


def bonnie_blocks(directory: pathlib.Path) -> None:
    if os.geteuid() != 0 or not BLKIO.is_dir():
        print("bonnie: skipped; it needs root and the blkio controller of cgroup v1")
        return
    evictor = directory / "evict.so"
    output_of(
        "cc",
        "-shared",
        "-fPIC",
        "-o",
        evictor,
        pathlib.Path(__file__).with_name("evict_after_fsync.c"),
    )
    with throttled_disk(directory) as (point, throttled):

        def ours() -> Figures:
            result = json.loads(
                output_of(
                    *throttled,
                    IOVERDICT,
                    "run",
                    point,
                    "-w",
                    "bonnie",
                    "--size",
                    f"{BONNIE_MIB}m",
                    "--runs",
                    1,
                    "--json",
                )
            )
            phases = {phase["name"]: phase for phase in result["setups"][0]["phases"]}
            return {
                part: phases[f"bonnie/{part}"]["metrics"]["bytes_per_s"]["value"]
                for part in BONNIE_COLUMNS
            }

        def peer() -> Figures:
            fields = output_of(
                *throttled,
                "env",
                f"LD_PRELOAD={evictor}",
                "bonnie++",
                "-q",
                "-f",
                "-n",
                0,
                "-u",
                "root",
                "-d",
                point,
                "-s",
                BONNIE_MIB,
                "-r",
                0,
            ).split(",")
            return {part: 1024 * float(fields[column]) for part, column in BONNIE_COLUMNS.items()}

        medians = alternate({"ours": ours, "peer": peer})
    for part in BONNIE_COLUMNS:
        row(
            f"bonnie {part} at {THROTTLE_BYTES_PER_S // MIB} MiB/s, bytes/s",
            medians["ours"][part],
            medians["peer"][part],
            at_least=0.95,
            at_most=1.05,
        )


BENCHMARKS = {"postmark": postmark_cpu, "postmark-memory": postmark_memory, "bonnie": bonnie_blocks}
