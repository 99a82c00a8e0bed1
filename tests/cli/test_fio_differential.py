"""Generated jobs under fio and under ioverdict. JOBS=N tries more of them."""
import collections
import os
import random
import re

import pytest
from fio_peer import (
    data_files,
    fio,
    fio_json,
    job_text,
    log_of,
    needs_fio,
    our_json,
    strace_to,
    traced_calls,
)

pytestmark = [needs_fio, pytest.mark.linux]

JOBS_AT_ONCE = 12
BATCHES = int(os.environ.get("JOBS", 48)) // JOBS_AT_ONCE
LOGGED = dict(write_lat_log="requests", log_offset=1, thread=True, disk_util=0)


def generate(chance, name):
    """A job whose requests are all of one size, so that its counts are not left to chance."""

    def sometimes(**choices):
        if chance.random() < 0.25:
            job.update({key: chance.choice(values) for key, values in choices.items()})

    job = dict(
        rw=chance.choice(["read", "write", "randread", "randwrite", "rw", "randrw"]),
        bs=chance.choice(["4k", "8k", "16384", "0x8000", "12k"]),
        size=chance.choice(["256k", "384K", "1m", "500KiB", "777777"]),
        ioengine=chance.choice(["psync", "psync", "sync", "libaio", "io_uring", "mmap"]),
    )
    sometimes(numjobs=[2, 3])
    sometimes(nrfiles=[2, 3], file_service_type=["roundrobin", "sequential", "random"])
    sometimes(offset=["4k", "64k", "1m"])
    sometimes(loops=[2, 3])
    sometimes(unlink=[1])
    sometimes(overwrite=[1])
    sometimes(end_fsync=[1])
    sometimes(**chance.choice([dict(number_ios=[5, 7, 1000]), dict(io_size=["96k", "1536k"])]))
    sometimes(filename_format=["$jobname-$filenum-$jobnum", "in/$jobname/$jobnum.$filenum"])
    if "nrfiles" not in job:
        sometimes(filename=[name, f"{name}-a:{name}-b"], offset_increment=["0", "128k"])
    if job["ioengine"] in ("libaio", "io_uring"):
        sometimes(iodepth=[2, 4], iodepth_batch=[1, 2])
    if job["ioengine"] != "mmap" and "nrfiles" not in job and ":" not in job.get("filename", ""):
        sometimes(direct=[1])
    if job["rw"].endswith("write"):
        sometimes(**{chance.choice(["fsync", "fdatasync"]): [1, 3, 8]})
        sometimes(fallocate=["none", "keep", "truncate", "posix"])
    if job["rw"] == "rw" and "loops" in job:
        # Where the last request overshoots the size, fio makes up for it in the next loop.
        job.update(size="384k")
    if "number_ios" in job or "io_size" in job:
        # Without a reserved size, a file would end wherever the last write happened to fall.
        job.pop("fallocate", None)
    if "numjobs" in job and "filename" in job:
        # In fio one clone may unlink the file before another has opened it.
        job.pop("unlink", None)
    return job


def both(tool, sections):
    """Each tool's directory and JSON."""
    runs = []
    for name in "fio", "ours":
        directory = tool.directory / name
        directory.mkdir()
        (directory / "job.fio").write_text(job_text([("global", LOGGED), *sections]))
        run = fio_json if name == "fio" else lambda *words, cwd: our_json(tool, *words, cwd=cwd)
        runs.append((directory, run("job.fio", cwd=directory)))
    return runs


def requests_of(directory, number):
    return log_of(directory / f"requests_lat.{number}.log")


def is_placed_by_chance(job):
    stops_short = "number_ios" in job or "io_size" in job
    by_chance = job["rw"].startswith("rand") or job.get("file_service_type") == "random"
    return job["rw"] == "rw" or (stops_short and by_chance)


def summary_of(job, entry, requests):
    """What must be the same under both tools. The share of reads in a mix is left to chance."""
    sides = [(entry[side]["total_ios"], entry[side]["io_bytes"]) for side in ("read", "write")]
    offsets = {request.offset for request in requests}
    return dict(
        name=entry["jobname"],
        counts=[sum(column) for column in zip(*sides)] if job["rw"].endswith("rw") else sides,
        logged=len(requests),
        sizes={request.size for request in requests},
        offsets=None if is_placed_by_chance(job) else offsets,
    )


@pytest.mark.parametrize("seed", range(BATCHES))
def test_generated_jobs_do_what_they_do_in_fio(tool, seed):
    chance = random.Random(seed)
    sections = [(f"job{n}", generate(chance, f"file{n}")) for n in range(JOBS_AT_ONCE)]
    (theirs, their_report), (ours, our_report) = both(tool, sections)
    clones = [job for _, job in sections for _ in range(job.get("numjobs", 1))]

    assert data_files(ours) == data_files(theirs)
    assert len(our_report["jobs"]) == len(their_report["jobs"]) == len(clones)
    for number, job in enumerate(clones, 1):
        our_entry, their_entry = our_report["jobs"][number - 1], their_report["jobs"][number - 1]
        assert summary_of(job, our_entry, requests_of(ours, number)) == summary_of(
            job, their_entry, requests_of(theirs, number)
        ), job
        # Whether fio syncs once more after a loop's last write depends on what ended the loop.
        syncs = [entry["sync"]["lat_ns"]["N"] for entry in (our_entry, their_entry)]
        assert abs(syncs[0] - syncs[1]) <= ("io_size" in job or "loops" in job), job


def test_limits_end_a_job_where_they_do_in_fio(tool):
    jobs = [
        dict(rw="write", verify="md5", io_size="1100k"),
        dict(rw="write", verify="md5", io_size="1m", number_ios=100),
        dict(rw="randwrite", norandommap=1, io_size="1m", loops=2),
        dict(rw="randread", norandommap=1, io_size="1m", loops=2),
        dict(rw="randread", norandommap=1, io_size="1m", loops=2, ioengine="libaio"),
        dict(rw="write:8k", bs="8k", size="260k"),
        dict(rw="write:8k", bs="8k"),
        dict(rw="write", verify="md5", blockalign=100),
    ]
    sections = [(f"job{n}", {"size": "256k", **job}) for n, job in enumerate(jobs)]
    theirs, ours = (
        [(job["read"]["total_ios"], job["write"]["total_ios"]) for job in report["jobs"]]
        for _, report in both(tool, sections)
    )
    assert ours == theirs


def test_the_kernel_gets_the_same_calls(tool):
    """Seen by strace, and so resting on neither tool's own count."""
    sections = [
        ("global", dict(size="256k", thread=True)),
        ("wal", dict(rw="write", bs=2300, size=92000, fdatasync=1)),
        ("shuffled", dict(rw="randwrite", bs="8k", fsync=4, end_fsync=1, offset="64k")),
        ("strided", dict(rw="read:12k", number_ios=10)),
        ("clones", dict(rw="randread", filename="shared", numjobs=3, offset_increment="256k")),
        ("several", dict(rw="write", nrfiles=4, bs="16k", loops=2)),
    ]
    seen = []
    for name in "fio", "ours":
        directory = tool.directory / name
        directory.mkdir()
        (directory / "job.fio").write_text(job_text(sections))
        if name == "fio":
            fio("--create_only=1", "job.fio", cwd=directory)
            fio("job.fio", cwd=directory, prefix=strace_to(directory))
        else:
            tool("fio", "--create_only=1", "job.fio", cwd=directory)
            tool.unsanitized(*strace_to(directory))("fio", "job.fio", cwd=directory)
        seen.append(collections.Counter(traced_calls(directory)))
    assert seen[0][("fdatasync", "wal.0.0", 0, 0)] == 39
    assert seen[1] == seen[0]


def test_each_pass_over_a_file_starts_cold_and_ends_synced(tool):
    common = dict(size="64k", io_size="200k", thread=True)
    sections = [("global", common), ("in", dict(rw="read")), ("out", dict(rw="write", end_fsync=1))]
    seen = []
    for name in "fio", "ours":
        directory = tool.directory / name
        directory.mkdir()
        (directory / "job.fio").write_text(job_text(sections))
        strace = ["strace", "-f", "-y", "-e", "trace=fadvise64,fsync", "-o", directory / "trace"]
        if name == "fio":
            fio("job.fio", cwd=directory, prefix=strace)
        else:
            tool.unsanitized(*strace)("fio", "job.fio", cwd=directory)
        calls = (directory / "trace").read_text()
        patterns = r"in\.0\.0>.*DONTNEED", r"fsync\(.*out\.0\.0"
        seen.append([len(re.findall(pattern, calls)) for pattern in patterns])
    # Four passes, and one eviction after the file is laid out.
    assert seen == [[5, 4], [5, 4]]


def share_of(requests, test):
    return sum(map(test, requests)) / len(requests)


def hottest_share(requests):
    counts = collections.Counter(request.offset for request in requests)
    return sum(count for _, count in counts.most_common(10)) / len(requests)


def follows_on(requests):
    pairs = list(zip(requests, requests[1:]))
    return share_of(pairs, lambda pair: pair[1].offset == pair[0].offset + pair[0].size)


def share_where(test):
    return lambda requests: share_of(requests, test)


def distinct_share(requests):
    return len({request.offset for request in requests}) / len(requests)


CHANCES = {
    "mix": (dict(rw="randrw", rwmixwrite=30), share_where(lambda r: r.direction == 0)),
    "pair": (dict(rw="randrw", bs="4k,16k"), share_where(lambda r: r.size == 16384)),
    "split": (dict(bssplit="4k/20:8k/:16k/", norandommap=1), share_where(lambda r: r.size == 8192)),
    "rest": (dict(bssplit="4k/20:8k/30", norandommap=1), share_where(lambda r: r.size == 8192)),
    "range": (dict(bsrange="4k-16k", norandommap=1), share_where(lambda r: r.size == 12288)),
    "aligned": (dict(blockalign="1k"), share_where(lambda r: r.offset % 4096 == 0)),
    "unmapped": (dict(norandommap=1), distinct_share),
    "zipf": (dict(random_distribution="zipf:1.2"), hottest_share),
    "pareto": (dict(random_distribution="pareto:0.2"), distinct_share),
    "zoned": (
        dict(random_distribution="zoned:60/10:30/20:10/70"),
        share_where(lambda r: r.offset < 0.1 * (32 << 20)),
    ),
    "runs": (dict(rw="randread:4", norandommap=1), follows_on),
    "partly": (dict(percentage_random=30, norandommap=1), follows_on),
}


def test_what_is_left_to_chance_falls_as_in_fio(tool):
    """With 8192 requests each, two shares differ by 0.04 at five standard deviations."""
    common = dict(rw="randread", ioengine="null", size="32m", io_size="1g", number_ios=8192)
    (theirs, _), (ours, _) = both(tool, [(k, {**common, **v}) for k, (v, _) in CHANCES.items()])
    shares = [
        {
            name: measure(requests_of(directory, number))
            for number, (name, (_, measure)) in enumerate(CHANCES.items(), 1)
        }
        for directory in (ours, theirs)
    ]
    assert all(0.1 < share < 0.9 for share in shares[1].values()), shares[1]
    assert shares[0] == pytest.approx(shares[1], abs=0.04)


def test_groups_verify_and_file_sizes_are_as_in_fio(tool):
    sections = [
        ("global", dict(size="128k", group_reporting=True)),
        ("a", dict(rw="randwrite", verify="crc32c", numjobs=2)),
        ("b", dict(rw="write", verify="md5", do_verify=0, filename="kept")),
        ("c", dict(rw="read", verify="md5", filename="kept", stonewall=True)),
        ("d", dict(new_group=True, nrfiles=3, filesize="64k", size="1m", name="renamed")),
        ("e", dict(stonewall=True, size="50%", filename="half", filesize="1m")),
        ("f", dict(stonewall=True, create_only=1, nrfiles=2)),
    ]
    (theirs, their_report), (ours, our_report) = both(tool, sections)
    seen = [
        [
            (job["jobname"], job["groupid"], job["read"]["io_bytes"], job["write"]["io_bytes"])
            for job in report["jobs"]
        ]
        for report in (our_report, their_report)
    ]
    assert seen[0] == seen[1]
    assert data_files(ours) == data_files(theirs)
