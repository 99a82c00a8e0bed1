"""Each way of getting ioverdict ends in a program that an ordinary user can run anywhere."""
import os
import pathlib
import re
import shutil
import subprocess
import tempfile

import pytest
from conftest import OPTIMISED, ROOT, comparison_of, phase_of, shell
from schema import parse_result

pytestmark = pytest.mark.linux

NOBODY = 65534
AS_ROOT = os.geteuid() == 0
JOB = ["run", "a", "b", "--size", "4m", "--time", "20ms", "--json", "-o", "report.json"]
INSTALLED = {
    "bin/ioverdict",
    "share/man/man1/ioverdict.1",
    "share/bash-completion/completions/ioverdict",
    "share/zsh/site-functions/_ioverdict",
    "share/doc/ioverdict/README.md",
    "share/doc/ioverdict/docs/result.schema.json",
}


class User:
    """Someone without root, with an empty home and none of our environment."""

    def __init__(self, home):
        self.home = home
        self.environment = dict(HOME=home, PATH="/usr/bin:/bin", IOVERDICT_STATE_DIR=home / "state")
        # Without debugging data no object names its directory, so ccache compiles each file once.
        # The other tests run optimised code; these are about how it is delivered.
        self.environment.update(CFLAGS="-g0 -O0")
        self.identity = dict(user=NOBODY, group=NOBODY, extra_groups=[]) if AS_ROOT else {}
        self.own(home)

    def own(self, path):
        if AS_ROOT:
            shell("chown", "-R", f"{NOBODY}:{NOBODY}", path)

    def __call__(self, *words, cwd=None, errors=subprocess.STDOUT):
        done = subprocess.run(
            [str(word) for word in words],
            cwd=cwd or self.home,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            **self.identity,
        )
        assert done.returncode == 0, f"{words}\n{done.stdout[-4000:]}"
        return done.stdout

    def runs_the_main_job(self, *program):
        place = pathlib.Path(self("mktemp", "-d", "-p", self.home).strip())
        self("mkdir", "a", "b", cwd=place)
        check_job(self(*program, *JOB, cwd=place, errors=None), place)
        assert "randread" in self(*program, "show", "report.json", cwd=place)


def check_job(output, place):
    result = parse_result(output)
    assert phase_of(result, "write", 1)["totals"]["bytes"] > 0
    assert comparison_of(result, "ops_per_s", "randread")["ratio"] > 0
    assert files_under(place) == {"report.json"}


def files_under(root):
    return {str(path.relative_to(root)) for path in root.rglob("*") if not path.is_dir()}


@pytest.fixture
def user():
    # pytest's own folders are closed to other users.
    with tempfile.TemporaryDirectory(prefix="ioverdict-test-", dir="/var/tmp") as home:
        yield User(pathlib.Path(home))


def publish(user):
    """Returns the URL of a repository that holds the working tree, committed or not."""
    origin = user.home / "origin"
    shutil.copytree(ROOT, origin, ignore=shutil.ignore_patterns(".git", "build", "build-*"))
    user.own(origin)
    author = ["-c", "user.name=test", "-c", "user.email=test@ioverdict.invalid"]
    for step in ["init", "-q"], ["add", "."], [*author, "commit", "-qm", "Publish"]:
        user("git", *step, cwd=origin)
    return origin.as_uri()


def check_package(user, package):
    assert user("lintian", "--fail-on", "error,warning", package) == ""
    depends = user("dpkg-deb", "--field", package, "Depends")
    assert "libglib2.0" in depends and "mpi" not in depends
    user("dpkg-deb", "--extract", package, "unpacked")
    usr = user.home / "unpacked" / "usr"
    assert files_under(usr / "bin") == {"ioverdict"}
    assert "--destroy-data" in user("man", "-M", usr / "share" / "man", "ioverdict")
    user.runs_the_main_job(usr / "bin" / "ioverdict")


def check_static(user, binary):
    """Where there are locale, gconv and NSS files it loads none, and it works where there are none."""
    trace = user.home / "trace"
    tracer = ["strace", "-f", "--seccomp-bpf", "-e", "trace=openat", "-A", "-o", trace]
    user.runs_the_main_job("env", "LC_ALL=C.UTF-8", *tracer, binary)
    assert "report.json" in trace.read_text()
    assert not re.findall(r'.*(?:\.so[."]|nsswitch|passwd|/locale).*', trace.read_text())
    if AS_ROOT:
        check_alone(user, binary)


def check_alone(user, binary):
    """In a tree that holds nothing else but /proc."""
    jail = user.home / "jail"
    for folder in "proc", "work/a", "work/b":
        (jail / folder).mkdir(parents=True)
    shutil.copy(binary, jail)
    user.own(jail)
    inside = ["unshare", f"-R{jail}", "-w/work", f"-S{NOBODY}", f"-G{NOBODY}", "/static"]
    shell("mount", "-t", "proc", "proc", jail / "proc")
    try:
        check_job(shell(*inside, *JOB), jail / "work")
    finally:
        shell("umount", "-l", jail / "proc")
    # GLib passes the system's messages through iconv.
    missing = subprocess.run([*inside, "show", "gone"], capture_output=True, text=True)
    assert missing.stdout + missing.stderr == "ioverdict: gone: No such file or directory\n"


def test_a_clone_and_its_tarball_package_and_static_binary(user):
    """One test, since the builds share a compiler cache."""
    clone = user.home / "clone"
    user("git", "clone", "-q", publish(user), clone)
    extras = ["mpi"] if shutil.which("mpicc") else []
    user("make", *extras, "install", "PREFIX=~/from-clone", cwd=clone)
    assert (user.home / "from-clone" / "bin" / "ioverdict-mpi").exists() == bool(extras)
    user("make", "dist", "deb", cwd=clone)
    assert user("git", "status", "--porcelain", cwd=clone) == ""
    version = user(clone / "build" / "ioverdict", "--version").split()[1]
    (package,) = (clone / "build").glob(f"ioverdict_{version}_*.deb")
    user("mv", package, clone / "build" / f"ioverdict-{version}.tar.gz", ".")
    user("rm", "-rf", "clone", "origin")
    user.runs_the_main_job("env", f"PATH={user.home}/from-clone/bin", "ioverdict")
    check_package(user, user.home / package.name)

    user("tar", "xf", f"ioverdict-{version}.tar.gz")
    source = user.home / f"ioverdict-{version}"
    # glibc makes the linker warn of each function that would load a shared library.
    assert "statically linked" not in user("make", "static", cwd=source)
    user("mv", source / "build-static" / "ioverdict", "static")
    shutil.rmtree(source)
    check_static(user, user.home / "static")


def test_install_and_uninstall_keep_to_destdir_and_prefix(tmp_path):
    stage = tmp_path / "a stage"
    prefix = stage / "opt" / "io"
    (prefix / "bin").mkdir(parents=True)
    (prefix / "bin" / "other").touch()
    # -o all: other tests are running the binary, so it must not be built anew.
    make = ["make", "-C", ROOT, "-o", "all", f"DESTDIR={stage}", "PREFIX=/opt/io"]
    shell(*make, "install", umask=0o077)
    shell(*make, "install")
    assert files_under(prefix) >= INSTALLED
    assert (prefix / "bin" / "ioverdict").read_bytes() == OPTIMISED.read_bytes()
    assert all(path.stat().st_mode & 0o044 == 0o044 for path in (prefix / "share").rglob("*"))
    loads = "source /usr/share/bash-completion/bash_completion; __load_completion ioverdict"
    found = shell("env", f"XDG_DATA_DIRS={prefix}/share", "bash", "-c", f"{loads}; complete -p")
    assert "-F _ioverdict ioverdict" in found
    shell(*make, "uninstall")
    assert files_under(stage) == {"opt/io/bin/other"}
