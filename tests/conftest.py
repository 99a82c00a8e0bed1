"""Fixtures for the command-line tests. They touch only their own files and loop devices."""
import collections
import contextlib
import os
import pathlib
import re
import signal
import subprocess
import tempfile
import time

import pytest
from schema import parse_result

ROOT = pathlib.Path(__file__).resolve().parent.parent
OPTIMISED = ROOT / "build" / "ioverdict"
SANITIZED = pathlib.Path(os.environ.get("IOVERDICT", ROOT / "build-sanitize" / "ioverdict"))
POSIX = os.environ.get("IOVERDICT_PLATFORM") == "posix"
if POSIX:
    OPTIMISED = SANITIZED = ROOT / "build-posix" / "ioverdict"
SANITIZER_STATUS = 99
MIB = 1 << 20

os.environ["PATH"] += ":/usr/sbin:/sbin"

# In the background or under nohup these are ignored. Children would inherit that, but no handler.
for number in signal.SIGINT, signal.SIGHUP:
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


# In a container, or any other PID namespace, process 2 is not the parent of the kernel's threads.
KTHREADD = pathlib.Path("/proc/2/comm")
needs_kernel_threads = pytest.mark.skipif(
    not (KTHREADD.exists() and KTHREADD.read_text() == "kthreadd\n"),
    reason="the kernel's threads cannot be seen from here",
)


def on_linux(*values):
    """One case of a parametrized test, which the POSIX build lacks."""
    return pytest.param(*values, marks=pytest.mark.linux)


ENGINES = ["psync", on_linux("io_uring"), on_linux("libaio"), "mmap"]


def pytest_collection_modifyitems(config, items):
    """A build gets all tests but the other's. Those on loop devices are Linux's unless marked."""

    def suits(item):
        if item.get_closest_marker("posix"):
            return POSIX
        return not (POSIX and (item.get_closest_marker("linux") or "disks" in item.fixturenames))

    config.hook.pytest_deselected(items=[item for item in items if not suits(item)])
    items[:] = filter(suits, items)


def pytest_terminal_summary(terminalreporter):
    """Counts what the tests recorded with `record_property`."""
    reports = terminalreporter.stats.get("passed", [])
    counts = collections.Counter(tuple(pair) for test in reports for pair in test.user_properties)
    for (subject, outcome), count in counts.most_common():
        terminalreporter.write_line(f"{subject}: {count:3} {outcome}")


def shell(*words, **options):
    return subprocess.run(
        [str(word) for word in words], check=True, capture_output=True, text=True, **options
    ).stdout.strip()


def wait_for(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def phase_of(result, name, setup=0):
    return next(phase for phase in result["setups"][setup]["phases"] if phase["name"] == name)


def value_of(phase, metric):
    return phase["metrics"][metric]["value"]


def finding_ids(result):
    return {finding["id"] for finding in result["findings"]}


def comparison_of(result, metric, phase=None):
    return next(
        entry
        for entry in result["comparisons"]
        if entry["metric"] == metric and phase in (None, entry["phase"])
    )


def is_fit_for_a_terminal(text):
    """No control characters, and nothing past 80 columns but a lone word of a suggested command."""
    lone_word = r"    ('[^']*'|\S+)( \\)?"
    too_wide = [line for line in text.splitlines() if len(line) > 80]
    in_commands = "".join(re.findall(r"(?m)^  [A-Z][\w ]+: (?:.*\\\n)*.*", text))
    return not re.search("[\0-\t\v-\x1f]", text) and all(
        line in in_commands and re.fullmatch(lone_word, line) for line in too_wide
    )


def children_of(pid):
    return [
        int(word)
        for word in subprocess.run(["pgrep", "-P", str(pid)], capture_output=True).stdout.split()
    ]


def bytes_moved(pid):
    """By a running process, to or from block devices."""
    lines = dict(
        line.split(": ") for line in pathlib.Path(f"/proc/{pid}/io").read_text().splitlines()
    )
    return int(lines["read_bytes"]) + int(lines["write_bytes"])


@contextlib.contextmanager
def reading(device):
    """A neighbour, named python3, that reads the device without pause."""
    script = (
        "import mmap, os, sys\nfd, block = os.open(sys.argv[1], os.O_DIRECT), mmap.mmap(-1, 1 << 22)\n"
        "while True: os.preadv(fd, [block], 0)"
    )
    with subprocess.Popen(["/usr/bin/python3", "-c", script, str(device)]) as neighbour:
        try:
            wait_for(lambda: bytes_moved(neighbour.pid) > 64 * MIB)
            yield
        finally:
            neighbour.kill()


class Tool:
    """Runs ioverdict in the test's directory, with an undo journal of its own."""

    def __init__(self, directory, state):
        self.binary = SANITIZED
        self.directory = directory
        self.state = state
        self.prefix = []
        self.environment = dict(
            os.environ,
            IOVERDICT_STATE_DIR=str(state),
            ASAN_OPTIONS=f"exitcode={SANITIZER_STATUS}",
            UBSAN_OPTIONS=f"exitcode={SANITIZER_STATUS}",
        )

    def unsanitized(self, *prefix):
        """For what the sanitizers cannot run under: ptrace, and limits on memory."""
        self.binary = OPTIMISED
        self.prefix = list(prefix)
        return self

    def start(self, *arguments, **options):
        options = dict(
            dict(
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=self.directory,
            ),
            **options,
        )
        return subprocess.Popen(
            [str(word) for word in [*self.prefix, self.binary, *arguments]],
            text=True,
            env=self.environment,
            **options,
        )

    def __call__(self, *arguments, status=0, stdin="", **options):
        with self.start(*arguments, stdin=subprocess.PIPE, **options) as process:
            try:
                out, err = process.communicate(stdin, timeout=180)
            finally:
                process.kill()
        assert process.returncode == status, f"status {process.returncode}\n{err}\n{out}"
        return subprocess.CompletedProcess(process.args, status, out, err)

    def json(self, *arguments, **options):
        return parse_result(self(*arguments, "--json", **options).stdout)

    def refuses(self, *arguments, **options):
        """Returns the message."""
        done = self(*arguments, status=2, **options)
        assert done.stdout == ""
        return done.stderr


@pytest.fixture
def tool(tmp_path, tmp_path_factory):
    return Tool(tmp_path, tmp_path_factory.mktemp("state"))


class Loop:
    """A loop device, with the kernel's own counters and settings for it."""

    def __init__(self, path, image):
        self.path = path
        self.image = image
        self.sys = pathlib.Path("/sys/block") / pathlib.Path(path).name

    def __str__(self):
        return self.path

    def counters(self):
        fields = [int(field) for field in (self.sys / "stat").read_text().split()]
        return dict(
            reads=fields[0],
            bytes_read=fields[2] * 512,
            writes=fields[4],
            bytes_written=fields[6] * 512,
            discards=fields[11],
            bytes_discarded=fields[13] * 512,
            flushes=fields[15],
        )

    def since(self, before):
        return {key: count - before[key] for key, count in self.counters().items()}

    def settings(self):
        """In the order in which they can be restored."""
        names = ["scheduler", "nr_requests", "max_sectors_kb", "read_ahead_kb"]
        texts = {name: (self.sys / "queue" / name).read_text() for name in names}
        return {name: text.split("[")[-1].split("]")[0].strip() for name, text in texts.items()}

    def set(self, name, value):
        if self.settings().get(name) != str(value):
            (self.sys / "queue" / name).write_text(str(value))


class Disks:
    """Makes loop devices and file systems, and takes them away again."""

    def __init__(self, directory):
        self.directory = directory
        self.undo = []

    def attach(self, image, *options):
        # Two that raced for one free device would each look like a user of the other's.
        find = ["flock", "/dev/loop-control", "losetup", "--find", "--show"]
        loop = Loop(shell(*find, *options, image), image)
        settings = loop.settings()
        self.undo.append(lambda: subprocess.run(["losetup", "-d", loop.path], check=False))
        # A loop device keeps its settings after it is detached.
        self.undo.append(lambda: [loop.set(name, value) for name, value in settings.items()])
        return loop

    def image(self, mib, filled=False):
        image = self.directory / f"image{len(list(self.directory.iterdir()))}"
        with open(image, "wb") as file:
            file.write(os.urandom(mib * MIB) if filled else b"")
            file.truncate(mib * MIB)
        return image

    def loop(self, mib=64, *options, filled=False):
        return self.attach(self.image(mib, filled), *options)

    def partition(self, loop, start_mib, mib, number=1):
        """Told to the kernel only, so the disk gets no partition table."""
        shell("addpart", loop, number, start_mib * 2048, mib * 2048)
        return f"{loop}p{number}"

    def mount(self, source, *options):
        point = self.directory / f"mount{len(list(self.directory.iterdir()))}"
        point.mkdir()
        shell("mount", *options, source, point)
        self.undo.append(lambda: subprocess.run(["umount", "-lq", point], check=False))
        return point

    def filesystem(self, kind="ext4", *options, mib=320):
        """Returns the mount point and the device."""
        if f"\t{kind}\n" not in pathlib.Path("/proc/filesystems").read_text():
            pytest.skip(f"this kernel has no {kind}")
        loop = self.loop(mib)
        eager = ["-b", "4096", "-E", "lazy_itable_init=0,lazy_journal_init=0"]
        shell(f"mkfs.{kind}", "-q", *(eager if kind == "ext4" else []), loop)
        return self.mount(loop, *options), loop


@pytest.fixture
def disks(tmp_path_factory):
    if os.geteuid() != 0 or not os.path.exists("/dev/loop-control"):
        pytest.skip("needs root and loop devices")
    made = Disks(tmp_path_factory.mktemp("disks"))
    yield made
    for step in reversed(made.undo):
        step()
    for image in made.directory.glob("image*"):
        image.unlink()


@pytest.fixture
def throttle(disks):
    """throttle(tool, loop, read_iops=100) runs the tool in a cgroup of its own with that limit."""
    parent = pathlib.Path("/sys/fs/cgroup/blkio")
    if not os.access(parent, os.W_OK):
        pytest.skip("needs the blkio controller of cgroup v1")
    group = pathlib.Path(tempfile.mkdtemp(prefix="ioverdict-test-", dir=parent))

    def limit(tool, loop, **limits):
        device = (loop.sys / "dev").read_text().strip()
        for name, value in limits.items():
            (group / f"blkio.throttle.{name}_device").write_text(f"{device} {value}")
        tool.prefix = ["sh", "-c", 'echo $$ >"$0" && exec "$@"', group / "cgroup.procs"]

    yield limit
    wait_for(lambda: not (group / "cgroup.procs").read_text())
    group.rmdir()
