"""Runs one job under fio and under ioverdict, and gathers what each did. FIO names another fio."""
import collections
import json
import os
import re
import shutil
import subprocess

import pytest

FIO = os.environ.get("FIO", "fio")
needs_fio = pytest.mark.skipif(not shutil.which(FIO), reason="needs fio")

Request = collections.namedtuple("Request", "ms value direction size offset")


def fio(*arguments, cwd=None, prefix=(), check=True):
    done = subprocess.run(
        [*prefix, FIO, *map(str, arguments)], cwd=cwd, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0 or not check, done.stdout + done.stderr
    return done.stdout


def fio_json(*arguments, **options):
    """fio may print notes before its JSON."""
    text = fio("--output-format=json", *arguments, **options)
    return json.loads(text[text.index("{\n") :])


def our_json(tool, *arguments, **options):
    return json.loads(tool("fio", "--output-format=json", *arguments, **options).stdout)


def job_text(sections):
    """From a list of (name, options), where True is an option with no value."""
    return "".join(
        f"[{name}]\n"
        + "".join(f"{key}\n" if value is True else f"{key}={value}\n" for key, value in own.items())
        for name, own in sections
    )


def log_of(path):
    return [Request(*map(int, line.split(", ")[:5])) for line in path.read_text().splitlines()]


def data_files(directory):
    return {
        str(path.relative_to(directory)): path.stat().st_size
        for path in directory.rglob("*")
        if path.is_file() and path.suffix not in (".log", ".fio", ".state", ".trace")
    }


def strace_to(directory):
    calls = "trace=pread64,pwrite64,fsync,fdatasync"
    return ["strace", "-ff", "-y", "-qq", "-s0", "-e", calls, "-o", str(directory / "calls.trace")]


def traced_calls(directory):
    """Takes strace's files away, and returns (call, file, size, offset) for each on a data file."""
    pattern = re.compile(r'(\w+)\(\d+<([^>]*)>(?:, ""\.*, (\d+), (\d+))?\)')
    calls = []
    for trace in directory.glob("calls.trace.*"):
        for call, path, size, offset in pattern.findall(trace.read_text()):
            if path.startswith(f"{directory}/"):
                calls.append((call, os.path.basename(path), int(size or 0), int(offset or 0)))
        trace.unlink()
    return calls
