"""A chroot in which a command from the manual can run as it is written.

It has no network, its only writable file system is on a loop device, and its only disks are loop
devices: a device's name in a command is replaced by one.
"""
import os
import re
import shutil
import subprocess

from conftest import OPTIMISED, SANITIZED, shell
from mpirun import MPIRUN

MPI_BINARY = SANITIZED.with_name("ioverdict-mpi")
DISK = re.compile(r"/dev/(?!(?:null|zero|u?random|stdin)\b)[\w/.-]+")
BORROWED = {
    "/usr": "ro",
    "/etc": "ro",
    "/proc": "ro",
    "/sys": "ro",
    "/sys/devices/virtual/block": "rw",
}
# Nothing else is on the PATH, so no page can restart the machine.
PROGRAMS = (
    "cat cp mkdir mkfs mkfs.ext4 mkfs.xfs mount mountpoint rm sh sleep sync umount wipefs make"
)
# Cuts a run short, and notes each status where no `|| true` can hide it.
IOVERDICT = """
case $1 in
run)
    if /ioverdict "$@" --size 4m --dry-run >/dev/null 2>&1; then set -- "$@" --size 4m; fi
    /ioverdict "$@" --dry-run >/dev/null && /ioverdict "$@" --time 10ms ;;
fio) shift; /ioverdict fio --runtime=50ms "$@" ;;
*) /ioverdict "$@" ;;
esac
status=$?
echo $status >>/statuses
exit $status
"""
# Two ranks on this machine, however many the page asks for.
LAUNCHER = f"""
while [ "$1" != ioverdict-mpi ]; do shift; done
shift
case "$*" in *postmark*) ;; *) set -- "$@" --size 4m ;; esac
export PATH=/usr/bin:/usr/sbin ASAN_OPTIONS=detect_leaks=0
ip link set lo up
exec {" ".join(MPIRUN)} -n 2 /ioverdict-mpi "$@" --time 10ms
"""
STAND_INS = {
    "mpirun": LAUNCHER,
    "srun": LAUNCHER,
    "ioverdict": IOVERDICT,
    "ssh": "exec /ioverdict agent 60s",
    "sudo": 'exec "$@"',
    "man": "/usr/bin/grep '^[.]TH '",
    "hdparm": "cat /samples/identify",
    "some-benchmark": "cat /samples/numbers",
}


class Playground:
    def __init__(self, disks):
        self.disks = disks
        self.root, loop = disks.filesystem(mib=512)
        self.loops = {}
        for folder in "dev/shm", "tmp", "commands", "samples", "home/user/work":
            (self.root / folder).mkdir(parents=True)
        for folder, access in BORROWED.items():
            self.path(folder).mkdir(exist_ok=True)
            shell("mount", "-o", f"bind,private,{access}", folder, self.path(folder))
        links = [path for path in ("/bin", "/sbin", "/lib", "/lib64") if os.path.islink(path)]
        shell("cp", "-a", *links, self.root)
        shell("cp", "-a", "/dev/null", "/dev/zero", "/dev/urandom", loop, self.root / "dev")
        shutil.copy(OPTIMISED, self.root)
        if MPI_BINARY.exists():
            shutil.copy(MPI_BINARY, self.root)
        for name in PROGRAMS.split():
            self.path(f"/commands/{name}").symlink_to(shutil.which(name))
        for name, script in STAND_INS.items():
            self.write(f"/commands/{name}", f"#!/bin/sh\n{script}\n")

    def path(self, name):
        return self.root / os.path.normpath(os.path.join("/home/user/work", name)).lstrip("/")

    def loop_for(self, name):
        if name not in self.loops:
            self.loops[name] = self.disks.loop(320).path
            shell("cp", "-a", self.loops[name], self.root / "dev")
        return self.loops[name]

    def with_loops(self, text):
        return DISK.sub(lambda name: self.loop_for(name[0]), text)

    def write(self, name, text):
        self.path(name).parent.mkdir(parents=True, exist_ok=True)
        self.path(name).write_text(self.with_loops(text))
        self.path(name).chmod(0o755)

    def run(self, command):
        """Returns the status of each call of ioverdict, and all that was printed."""
        self.write("/statuses", "")
        enter = [shutil.which("unshare"), "--net", f"-R{self.root}", "-w/home/user/work"]
        done = subprocess.run(
            [*enter, "/bin/sh", "-c", self.with_loops(command)],
            env=dict(PATH="/commands", HOME="/home/user", IOVERDICT_STATE_DIR="/state"),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=180,
        )
        statuses = {int(word) for word in self.path("/statuses").read_text().split()}
        return statuses | {done.returncode}, done.stdout
