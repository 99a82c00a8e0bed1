"""A throw-away QEMU machine with a real kernel, which runs shell commands for the tests."""
import base64
import contextlib
import os
import pathlib
import socket
import subprocess
import sys
import tempfile
import time

from schema import parse_result

HERE = pathlib.Path(__file__).resolve().parent
BUILD = HERE.parent.parent / "build"
BINARY = pathlib.Path(os.environ.get("IOVERDICT", BUILD / "ioverdict"))
TOOLS = BUILD / "tests" / "guest"
BOOT_SECONDS = 600  # the first boot fetches a kernel
COMMAND_SECONDS = 120
# For `booted`: a machine in which the `ahci` disks' controller has an IOMMU group to itself. The
# kernel would take QEMU's disks for bridged ones, and hold their commands to 128 KiB. Without
# iommu=pt, QEMU drops those of the kernel's commands whose scatter list crosses a page.
IOMMU = {
    "modules": ["vfio-pci", "vfio_iommu_type1"],
    "kernel": "intel_iommu=on iommu=pt libata.force=max_sec_lba48",
    "qemu": ["-machine", "q35", "-device", "intel-iommu,intremap=on"],
}


class Guest:
    """Its disks' names are in the shell's $IDE0, $AHCI0 and so on; `name` looks one up."""

    def __init__(self, stream):
        self.stream = stream

    def attempt(self, command):
        self.stream.write(base64.b64encode(command.encode()) + b"\n")
        self.stream.flush()
        status, *lengths = map(int, self.stream.readline().split())
        return (status, *(self.stream.read(length) for length in lengths))

    def bytes(self, command, status=0):
        found, out, err = self.attempt(command)
        assert found == status, f"{command}: status {found}\n{err.decode()}\n{out[:4000]}"
        return out if status == 0 else err

    def __call__(self, command, status=0):
        """Returns its output, or its message if it is meant to fail."""
        return self.bytes(command, status).decode().strip()

    def name(self, disk):
        return self(f"disk {disk}")

    def json(self, arguments):
        return parse_result(self(f"ioverdict {arguments} --json"))

    def facts(self, target):
        return self.json(f"info {target}")["setups"][0]["facts"]

    def partition(self, disk, start, sectors):
        """Returns the only partition of a new table."""
        self(f"echo {start},{sectors} | sfdisk -q /dev/{disk}")
        self.await_true(f"[ -b /dev/{disk}1 ]")
        return f"/dev/{disk}1"

    def await_true(self, condition):
        self(f"for i in $(seq 600); do {condition} && exit; usleep 50000; done; exit 1")


def accept(server, process):
    deadline = time.monotonic() + BOOT_SECONDS
    server.settimeout(0.2)
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(socket.timeout):
            return server.accept()[0]
    raise RuntimeError("the guest did not start")


@contextlib.contextmanager
def booted(disks, programs=(), modules=(), kernel="", qemu=()):
    """`disks` are as for `boot -d`."""
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as server:
        server.bind(f"{folder}/agent")
        server.listen(1)
        words = [HERE / "boot", "-t", "900", "-a", kernel]
        for option, values in (
            ("-d", disks),
            ("-b", [BINARY, *programs]),
            ("-m", ["virtio_pci", "virtio_console", *modules]),
        ):
            words += [word for value in values for word in (option, value)]
        words += [
            HERE / "agent",
            "--",
            *qemu,
            "-device",
            "virtio-serial-pci",
            "-chardev",
            f"socket,id=agent,path={folder}/agent",
            "-device",
            "virtserialport,chardev=agent",
        ]
        with subprocess.Popen(words, stdout=subprocess.DEVNULL) as process:
            try:
                with accept(server, process) as link, link.makefile("rwb") as stream:
                    link.settimeout(COMMAND_SECONDS)
                    assert stream.readline() == b"ready\n", "the guest did not boot"
                    yield Guest(stream)
                    stream.write(b"\n")
                process.wait(COMMAND_SECONDS)
            finally:
                process.terminate()


@contextlib.contextmanager
def modelled_disk(overhead_us, mb_per_s, seek_us):
    """Yields the option of `boot -d` for a disk with this timing."""
    with tempfile.TemporaryDirectory() as folder:
        path = pathlib.Path(folder) / "disk"
        words = [sys.executable, HERE / "modeldisk.py", path, overhead_us, mb_per_s, seek_us]
        with subprocess.Popen([str(word) for word in words]) as process:
            try:
                while not path.exists():
                    assert process.poll() is None
                    time.sleep(0.01)
                yield f"nbd={path}"
            finally:
                process.terminate()
