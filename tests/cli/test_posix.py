"""The POSIX build: it uses nothing of Linux's, leaves out what it cannot know, and says so."""
import fcntl
import os
import re
import resource

import pytest
from conftest import MIB, phase_of, shell

pytestmark = pytest.mark.posix

BRIEFLY = ["--size", "4m", "--time", "50ms"]
LINUX_ONLY = (
    "syscall prctl statx fstatfs syncfs fallocate memfd_create close_range klogctl strverscmp "
    "sync_file_range preadv2 pwritev2 getrandom gettid mremap eventfd signalfd epoll_create1 "
    "sched_setaffinity sched_getaffinity pthread_setaffinity_np renameat2"
)


def test_it_links_nothing_of_linux(tool):
    names = re.findall(r" U (\w+?)(?:64)?\b", shell("nm", "-D", "-u", tool.binary))
    assert "pread" in names and not set(names) & set(LINUX_ONLY.split())
    assert not re.search("uring|aio|blkid", shell("objdump", "-p", tool.binary))
    assert not re.search(rb"\0/(proc|sys)\b", tool.binary.read_bytes())


def test_a_run_opens_nothing_in_proc_or_sys(tool, tmp_path):
    tool.unsanitized("strace", "-f", "--seccomp-bpf", "-o", "calls", "-e", "trace=%file")
    tool("run", *BRIEFLY)
    paths = set(re.findall(r'"(/[^"]*)"', (tmp_path / "calls").read_text()))
    # The C library counts the CPUs there.
    assert str(tmp_path) in paths and not [
        path for path in paths if re.match("/proc|/sys(?!/devices/system/cpu/)", path)
    ]


@pytest.mark.parametrize(
    "arguments",
    [
        "run --engine io_uring",
        "run --engine libaio",
        "run --engine ata-dma",
        "run --engine ata-dma --driver own",
        "run -w trim --size 4m",
        "run -w read --vary write-cache=on,off",
        "info",
        "info --sysroot .",
        "set . scheduler=none",
        "set . mode=UDMA5",
        "reinit .",
    ],
)
def test_a_feature_of_linux_is_refused(tool, tmp_path, arguments):
    assert "needs Linux, and this is the POSIX build" in tool.refuses(*arguments.split())
    assert os.listdir(tmp_path) == []


def test_what_it_cannot_know_is_left_out(tool):
    result = tool.json("run", "-w", "randrw", "--depth", 4, "--profile", *BRIEFLY)
    phase = phase_of(result, "randrw")
    unknown = "device|interrupt|kernel_thread|other_|process_bytes|depth|cpu_ns|fs\\.|queue\\."
    keys = [*phase["totals"], *phase["metrics"], *result["setups"][0]["facts"]]
    assert "process_cpu_ns_per_op" in keys and not [key for key in keys if re.match(unknown, key)]
    assert (phase["params"]["jobs"], phase["params"]["depth"]) == (4, 1)
    assert re.search("no profile.*thread for each", " ".join(result["remarks"]))

    metrics = phase_of(tool.json("run", "--command", "echo >file", "--runs", 2), "command")[
        "metrics"
    ]
    assert "real_s" in metrics and "writeback_s" not in metrics


@pytest.mark.parametrize("cache, share", [("direct", 1), ("buffered", 1), ("warm", 0)])
def test_reads_reach_the_disk_unless_warm(tool, cache, share):
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_inblock
    phase = phase_of(tool.json("run", "-w", "randread", "--cache", cache, *BRIEFLY), "randread")
    fetched = 512 * (resource.getrusage(resource.RUSAGE_CHILDREN).ru_inblock - before)
    asked = phase["totals"]["bytes"] + phase["warmup"]["bytes"]
    # Besides that, the file may be read once to warm it.
    assert 0.95 * share * asked <= fetched <= 1.05 * share * asked + 8 * MIB


@pytest.mark.parametrize("offset", [0, 8 * MIB - 1, 12 * MIB, 20 * MIB - 1])
def test_a_file_that_is_not_blank_is_not_written(tool, tmp_path, offset):
    content = bytes(offset) + b"\1" + bytes(20 * MIB - offset - 1)
    (tmp_path / "data").write_bytes(content)
    assert "not blank" in tool.refuses("run", "data", "-w", "write", "--destroy-data", "data")
    assert (tmp_path / "data").read_bytes() == content


@pytest.mark.parametrize("lock", [fcntl.flock, fcntl.lockf])
def test_a_locked_file_is_not_written(tool, tmp_path, lock):
    with open(tmp_path / "data", "wb") as file:
        file.truncate(MIB)
        lock(file, fcntl.LOCK_EX)
        assert "holds a lock" in tool.refuses(
            "run", "data", "-w", "write", "--destroy-data", "data"
        )


def test_a_device_is_read_and_never_written(tool, disks):
    loop = disks.loop(8)
    before = loop.counters()
    phase = phase_of(tool.json("run", loop, "-w", "read", *BRIEFLY), "read")
    for workload in [], ["-w", "write"]:
        message = tool.refuses("run", loop, *workload, "--destroy-data", loop)
        assert "writing to a device needs Linux" in message
    assert loop.since(before)["bytes_read"] >= phase["totals"]["bytes"] > 0
    assert loop.since(before)["writes"] == 0


def test_a_commands_output_does_not_grow_without_end(tool, tmp_path):
    command = "head -c 257m /dev/zero; sleep 0.3; stat -L -c %s /proc/$$/fd/2 | cat >size; false"
    tool("run", "--command", command, status=3)
    assert int((tmp_path / "size").read_text()) < MIB
