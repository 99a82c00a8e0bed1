"""Each fault ends in the right status and message, with no wrong figure and nothing left behind."""
import contextlib
import fcntl
import glob
import os
import pathlib
import random
import resource
import shlex
import signal
import struct
import tempfile
import time

import pytest
from conftest import MIB, POSIX, bytes_moved, finding_ids, phase_of, shell, value_of, wait_for
from schema import parse_result

ENDLESSLY = ["--time", "2m", "--full-time"]
BRIEFLY = ["--time", "30ms"]
LOADS = {
    "direct": ["-w", "randwrite", "--size", "8m", "--jobs", "2"],
    "buffered": ["-w", "write", "--size", "8m", "--cache", "buffered"],
    "mapped": ["-w", "randwrite", "--size", "8m", "--engine", "mmap"],
    "fsync": ["-w", "fsync", "--size", "8m", "--bs", "64k"],
    "bonnie": ["-w", "bonnie", "--size", "8m"],
    "postmark": ["--postmark", "{inputs}/postmark"],
    "fio": ["--fio", "{inputs}/job.fio"],
}
INPUTS = {
    "postmark": "set number 100\nset size 20000 60000\nset transactions 200\n",
    "job.fio": "[global]\nsize=4m\ntime_based\nruntime=120\nrw=randrw\n"
    f"[a]\ndirect=1\nioengine={'psync' if POSIX else 'libaio'}\niodepth=4\n[b]\nfsync=8\n",
}
AS_SSH = ["--ssh", """sh -c 'exec sh -c "$2"' -"""]
SHUT_DOWN_EXT4 = 0x8004587D
LOOP_SET_CAPACITY = 0x4C07


@pytest.fixture
def load(request, tmp_path_factory):
    inputs = tmp_path_factory.mktemp("inputs")
    for name, text in INPUTS.items():
        (inputs / name).write_text(text)
    return [word.format(inputs=inputs) for word in LOADS[request.param]]


def each_load(*names):
    return pytest.mark.parametrize("load", names or LOADS, indirect=True)


@contextlib.contextmanager
def running(tool, *arguments, until=12 * MIB):
    with tool.start("run", *arguments, *ENDLESSLY, "--json") as process:
        try:
            wait_for(lambda: process.poll() is not None or bytes_moved(process.pid) > until)
            assert process.poll() is None, process.stderr.read()
            yield process
        finally:
            process.kill()


def ends(process, status):
    """Returns the message. Whatever figures come with it are marked as partial."""
    out, err = process.communicate(timeout=60)
    assert process.returncode == status, err
    assert out == "" or parse_result(out)["partial"]
    return err


def leftovers(directory):
    return sorted(set(os.listdir(directory)) - {"lost+found", "filler"})


def journals(tool):
    return [name for name in os.listdir(tool.state) if not name.endswith((".made", ".size"))]


def set_quota(point, loop):
    shell("btrfs", "quota", "enable", point)
    shell("btrfs", "qgroup", "limit", "64k", point)
    return "quota|No space|writing back|Input/output"


def remount_read_only(point, loop):
    with open(f"/sys/fs/ext4/{loop.sys.name}/trigger_fs_error", "w") as trigger:
        trigger.write("planted")
    return "Read-only|Input/output"


def shut_down(point, loop):
    directory = os.open(point, os.O_RDONLY)
    fcntl.ioctl(directory, SHUT_DOWN_EXT4, struct.pack("I", 2))
    os.close(directory)
    return "Input/output"


def make_device_vanish(point, loop):
    """A write that comes between the two steps makes the image grow again."""
    with open(loop.path, "rb") as device:
        while int((loop.sys / "size").read_text()):
            os.truncate(loop.image, 0)
            fcntl.ioctl(device, LOOP_SET_CAPACITY)
    return "Input/output|Read-only"


@each_load()
@pytest.mark.parametrize("fault", [remount_read_only, shut_down, make_device_vanish])
def test_a_file_system_that_breaks(tool, disks, load, fault):
    point, loop = disks.filesystem("ext4", "-o", "errors=remount-ro", mib=128)
    with running(tool, point, *load) as process:
        words = fault(point, loop)
        message = ends(process, 3)
    assert str(point) in message and any(word in message for word in words.split("|"))


@each_load("fio")
@pytest.mark.parametrize("host", ["", "host:"])
def test_a_tree_that_cannot_be_removed_after_an_error_is_named(tool, disks, load, host):
    point, loop = disks.filesystem("ext4", "-o", "errors=remount-ro", mib=128)
    options = [*load, *ENDLESSLY, "--json", *AS_SSH, "--remote-program", tool.binary]
    with tool.start("run", f"{host}{point}", *options) as process:
        try:
            wait_for(lambda: list(point.glob(".ioverdict-*/*")))
            remount_read_only(point, loop)
            message = ends(process, 3)
        finally:
            process.kill()
    (tree,) = leftovers(point)
    assert f"left for the next run to undo: cannot remove {point / tree}" in message


@each_load("direct", "fsync", "postmark", "fio")
def test_a_quota_that_runs_out(tool, disks, load):
    point, loop = disks.filesystem("btrfs")
    with running(tool, point, *load) as process:
        words = set_quota(point, loop)
        message = ends(process, 3)
    assert any(word in message for word in words.split("|")), message
    assert leftovers(point) == [] and journals(tool) == []


@each_load("bonnie", "postmark")
def test_a_disk_that_another_program_fills(tool, disks, load):
    point, loop = disks.filesystem("ext4", mib=128)
    with running(tool, point, *load) as process:
        with open(point / "filler", "ab", buffering=0) as filler:
            while process.poll() is None:
                with contextlib.suppress(OSError):
                    os.posix_fallocate(filler.fileno(), os.fstat(filler.fileno()).st_size, 65536)
        message = ends(process, 3)
    assert "No space left" in message or "is full" in message
    assert leftovers(point) == [] and journals(tool) == []


@pytest.mark.parametrize("engine", ["psync", "io_uring", "libaio", "mmap"])
def test_a_device_that_vanishes(tool, disks, engine):
    loop = disks.loop(16, filled=True)
    before = loop.settings()
    options = ["-w", "randread", "--engine", engine, "--vary", "read-ahead-kb=8,16"]
    with running(tool, loop, *options, until=MIB) as process:
        make_device_vanish(None, loop)
        message = ends(process, 3)
    assert str(loop) in message and loop.settings() == before and journals(tool) == []


def test_a_device_that_hangs(tool, disks):
    point, _ = disks.filesystem("ext4", mib=64)
    shell("truncate", "-s", "16M", point / "image")
    loop = disks.attach(point / "image")
    before = loop.settings()
    options = ["-w", "randwrite", "--depth", "8", "--vary", "read-ahead-kb=8,16"]
    with running(tool, loop, *options, "--destroy-data", loop, until=MIB) as process:
        shell("fsfreeze", "--freeze", point)
        try:
            wait_for(lambda: (loop.sys / "inflight").read_text().split()[1] != "0")
            process.terminate()
            while "still waiting" not in process.stderr.readline():
                assert process.poll() is None
            process.terminate()
        finally:
            shell("fsfreeze", "--unfreeze", point)
        ends(process, 128 + signal.SIGTERM)
    wait_for(lambda: journals(tool) == [])
    assert loop.settings() == before


def measures(tool, *arguments, **options):
    """It either measures or says why not. Returns whether it measured."""
    with tool.start("run", *arguments, "--json", **options) as process:
        try:
            out, err = process.communicate(timeout=120)
        finally:
            process.kill()
    assert process.returncode in (0, 2, 3), err
    assert os.listdir(tool.directory) == [] and journals(tool) == []
    if process.returncode:
        assert (
            err.splitlines()[-1].startswith("ioverdict: ") and "will " not in err.splitlines()[-1]
        )
        assert out == "" or parse_result(out)["partial"]
    else:
        assert parse_result(out)["setups"][0]["phases"][0]["totals"]["seconds"] > 0
    return process.returncode == 0


def under_limit(tool, limit, amount, *arguments):
    return measures(
        tool, *arguments, preexec_fn=lambda: resource.setrlimit(limit, (amount, amount))
    )


@each_load("direct", "postmark", "fio")
def test_few_open_files(tool, load):
    tool.unsanitized()
    counts = [*range(4, 16), 20, 64]
    measured = [under_limit(tool, resource.RLIMIT_NOFILE, n, *load, *BRIEFLY) for n in counts]
    assert not measured[0] and measured[-1]


@each_load("direct", "postmark", "fio")
def test_little_memory(tool, load):
    tool.unsanitized()
    sizes = [16, 17, 18, 20, 24, 32, 64, 512]
    measured = [under_limit(tool, resource.RLIMIT_AS, n * MIB, *load, *BRIEFLY) for n in sizes]
    assert measured[-1]


@pytest.fixture
def few_tasks():
    """few_tasks(3) gives words that start a program with so many processes and threads at most."""
    parent = pathlib.Path("/sys/fs/cgroup/pids")
    if not os.access(parent, os.W_OK):
        pytest.skip("needs the pids controller of cgroup v1")
    groups = []

    def prefix(count):
        groups.append(pathlib.Path(tempfile.mkdtemp(prefix="ioverdict-test-", dir=parent)))
        (groups[-1] / "pids.max").write_text(str(count))
        return ["sh", "-c", 'echo $$ >"$0" && exec "$@"', groups[-1] / "cgroup.procs"]

    yield prefix
    for group in groups:
        wait_for(lambda: not (group / "cgroup.procs").read_text())
        group.rmdir()


@each_load("direct", "bonnie", "fio")
def test_few_threads(tool, few_tasks, load):
    counts = [1, 2, 3, 16]
    measured = [measures(tool.unsanitized(*few_tasks(n)), *load, *BRIEFLY) for n in counts]
    assert not measured[0] and measured[-1]


@pytest.mark.linux
def test_no_thread_for_io_uring(tool, few_tasks):
    """The kernel hands each fsync to a thread that counts as ours."""
    options = [*LOADS["fsync"], "--engine", "io_uring", *BRIEFLY]
    assert "limit on processes" in tool.unsanitized(*few_tasks(1))("run", *options, status=3).stderr


def test_a_far_end_that_can_start_no_process(tool, few_tasks):
    program = shlex.join(map(str, [*few_tasks(1), tool.unsanitized().binary]))
    message = tool("run", "host:", *AS_SSH, "--remote-program", program, status=3).stderr
    assert "cannot start a helper" in message and "version" not in message


def test_buffers_past_the_limit_on_memory(tool):
    options = ["-w", "read", "--bs", "16m", "--depth", "16", "--size", "16m", *BRIEFLY]
    assert not under_limit(tool.unsanitized(), resource.RLIMIT_AS, 128 * MIB, *options)


@pytest.mark.linux
def test_no_locked_memory(tool):
    tool.prefix = ["setpriv", "--bounding-set=-ipc_lock"] if os.geteuid() == 0 else []
    options = ["-w", "randread", "--size", "8m", *BRIEFLY]
    assert under_limit(tool, resource.RLIMIT_MEMLOCK, 0, *options)


@pytest.mark.parametrize("redirection", [">&-", ">/dev/full"])
def test_nowhere_to_print(tool, tmp_path, redirection):
    tool.prefix = ["sh", "-c", f'exec "$@" {redirection}', "sh"]
    done = tool("run", *LOADS["direct"], *BRIEFLY, "-o", "result.json", status=3)
    assert "cannot write to standard output" in done.stderr
    assert not parse_result((tmp_path / "result.json").read_text()).get("partial")


def test_a_reader_that_has_gone(tool, tmp_path):
    with tool.start("run", *LOADS["direct"], *BRIEFLY) as process:
        process.stdout.close()
        assert "Broken pipe" in process.stderr.read()
    assert process.returncode == 3 and os.listdir(tmp_path) == []


@pytest.mark.parametrize("ending", [".json", ".html", ".md", ".csv", "/"])
def test_an_output_file_on_a_full_disk(tool, disks, ending):
    small = disks.mount("none", "-t", "tmpfs", "-o", "size=4k")
    (small / "filler").write_bytes(bytes(4096))
    output = f"{small}{'' if ending == '/' else '/report'}{ending}"
    done = tool("run", "--engine", "null", "-w", "read", *BRIEFLY, "-o", output, status=3)
    assert "No space left" in done.stderr and "read" in done.stdout and leftovers(small) == []


@each_load("direct", "bonnie", "postmark", "fio")
def test_signals_at_random_moments(tool, disks, load):
    point, loop = disks.filesystem("ext4", mib=128)
    before = loop.settings()
    moments = random.Random(load[-1][-8:])
    options = [*load, *ENDLESSLY, "--vary", "read-ahead-kb=8,16", "-o", "result.json"]
    for number in [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL] * 2:
        written = loop.counters()["bytes_written"]
        with tool.start("run", point, *options) as process:
            time.sleep(moments.random() ** 3 * 0.6)
            process.send_signal(number)
            _, err = process.communicate(timeout=60)
        assert process.returncode in (-number, 128 + number), err
        wait_for(lambda: leftovers(point) == [] and loop.settings() == before)
        wait_for(lambda: not any(name.endswith(".json") for name in journals(tool)))
        saved = tool.directory / "result.json"
        if saved.exists():
            result = parse_result(saved.read_text())
            assert result["partial"]
            saved.unlink()
            if load[:2] == LOADS["direct"][:2]:
                phases = [phase for setup in result["setups"] for phase in setup["phases"]]
                claimed = sum(phase["totals"]["bytes"] for phase in phases)
                assert claimed <= loop.counters()["bytes_written"] - written


def test_a_pause_is_no_part_of_any_figure(tool, tmp_path):
    options = ["-w", "randread", "--engine", "null", "--time", "1s", "--full-time", "--json"]
    with tool.start("run", *options) as process:
        time.sleep(0.3)
        process.send_signal(signal.SIGSTOP)
        time.sleep(2)
        process.send_signal(signal.SIGCONT)
        out, err = process.communicate()
    assert process.returncode == 0, err
    assert phase_of(parse_result(out), "randread")["totals"]["seconds"] < 2


def test_a_clock_that_jumps(tool, tmp_path):
    """Each reading of the time of day is an hour after the one before."""
    tool.unsanitized()
    tool.environment.update(
        LD_PRELOAD=glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")[0],
        FAKETIME="@2040-01-01 00:00:00 i3600",
        FAKETIME_DONT_FAKE_MONOTONIC="1",
    )
    start = time.monotonic()
    result = tool.json("run", "-w", "randwrite", "--size", "8m", "--time", "100ms", "--full-time")
    phase = phase_of(result, "randwrite")
    assert result["run"]["started"].startswith("2040")
    assert 0.09 < phase["totals"]["seconds"] < result["run"]["seconds"] < time.monotonic() - start
    assert value_of(phase, "latency_p999_ns") < 1e9 * result["run"]["seconds"]


@each_load("direct", "postmark", "fio")
def test_two_runs_in_one_directory(tool, disks, load):
    point, _ = disks.filesystem("ext4", mib=128)
    with running(tool, point, *load) as first:
        second = tool.json(
            "run", point, "-w", "randrw", "--size", "8m", "--verify", "--time", "0.4s"
        )
        assert first.poll() is None
        first.terminate()
        ends(first, 128 + signal.SIGTERM)
    # PostMark's files may never leave the page cache, and then they disturb nothing.
    assert "postmark" in " ".join(map(str, load)) or finding_ids(second) & {"competing-io", "noisy"}
    assert leftovers(point) == [] and journals(tool) == []


def test_two_runs_on_one_device(tool, disks):
    loop = disks.loop(16, filled=True)
    before = loop.settings()
    writing = ["-w", "randwrite", "--destroy-data", loop]
    with running(tool, loop, *writing, "--vary", "read-ahead-kb=8,16", until=MIB) as first:
        assert "in use" in tool.refuses("run", loop, *writing)
        varying = ["-w", "read", "--vary", "read-ahead-kb=32,64"]
        assert "another ioverdict" in tool.refuses("run", loop, *varying)
        first.terminate()
        ends(first, 128 + signal.SIGTERM)
    assert loop.settings() == before


@each_load("direct", "bonnie", "postmark", "fio")
def test_a_directory_swapped_for_a_link(tool, tmp_path, load):
    """The other directory gets a twin of each scratch tree, and keeps all that is in it."""
    target, moved, other = (tmp_path / name for name in ["target", "moved", "other"])
    target.mkdir()
    other.mkdir()
    with running(tool, target, *load, until=9 * MIB) as process:
        process.send_signal(signal.SIGSTOP)
        for tree in ["plain", *os.listdir(target)]:
            (other / tree).mkdir()
            (other / tree / "1").write_text("precious")
        expected = sorted(other.rglob("*"))
        target.rename(moved)
        target.symlink_to(other)
        process.send_signal(signal.SIGCONT)
        time.sleep(0.3)
        process.terminate()
        process.communicate()
    assert sorted(other.rglob("*")) == expected
    assert {path.read_text() for path in other.glob("*/1")} == {"precious"}
    assert os.listdir(moved) == []


def test_a_file_swapped_for_a_link(tool, tmp_path):
    target, other = tmp_path / "target", tmp_path / "other"
    target.write_bytes(bytes(MIB))
    other.write_bytes(b"precious" * MIB)
    with running(tool, target, "-w", "write,randwrite", "--destroy-data", target) as process:
        target.unlink()
        target.symlink_to(other)
        time.sleep(0.1)
        process.terminate()
        ends(process, 128 + signal.SIGTERM)
    assert other.read_bytes() == b"precious" * MIB


@each_load()
@pytest.mark.parametrize("hidden", ["/sys", "/sys /proc"])
def test_an_ordinary_user_in_a_container(tool, disks, load, hidden):
    point, _ = disks.filesystem("ext4", mib=128)
    for directory in point / "data", point / "state":
        directory.mkdir()
        os.chown(directory, 65534, 65534)
    shell("cp", tool.unsanitized().binary, *[word for word in load if "/" in word], point)
    tool.binary = "./ioverdict"
    tool.environment["IOVERDICT_STATE_DIR"] = "/mnt/state"
    script = (
        f"mount --bind {point} /mnt && cd /mnt && for d in {hidden}; do mount -t tmpfs none $d; done"
        ' && exec setpriv --reuid 65534 --regid 65534 --clear-groups "$@"'
    )
    tool.prefix = ["unshare", "--mount", "--pid", "--net", "--fork", "sh", "-c", script, "sh"]
    result = tool.json("run", "data", *map(os.path.basename, load), *BRIEFLY)
    for phase in result["setups"][0]["phases"]:
        assert phase["totals"]["seconds"] > 0 and "device_writes" not in phase["totals"]
    assert leftovers(point / "data") == []
