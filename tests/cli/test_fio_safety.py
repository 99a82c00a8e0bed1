"""What a fio job may and may not do to data."""
import os

import pytest
from conftest import MIB, POSIX, shell
from fio_peer import our_json

WRITE = ["--name=job", "--rw=write", "--size=64k"]


@pytest.fixture
def precious(tool):
    """A file that ioverdict did not make, and that must come through unchanged."""
    path = tool.directory / "precious"
    content = os.urandom(128 << 10)
    path.write_bytes(content)
    yield path
    assert path.read_bytes() == content


def test_a_foreign_file_is_only_read(tool, precious):
    job = ["--name=job", f"--filename={precious}"]
    assert "--destroy-data" in tool.refuses("fio", *job, "--rw=randrw")
    assert "not laid out anew" in tool.refuses("fio", *job, "--size=1m")
    assert "not laid out anew" in tool.refuses("fio", *job, "--size=1m", "--create_only=1")
    report = our_json(tool, *job, "--unlink=1", "--overwrite=1")
    assert report["jobs"][0]["read"]["io_bytes"] == 128 << 10


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_link_under_a_generated_name_is_no_way_in(tool, precious, link):
    link(precious, tool.directory / "job.0.0")
    assert "--destroy-data" in tool.refuses("fio", *WRITE)


def test_many_foreign_files_pass_the_soft_limit_on_descriptors(tool):
    for number in range(100):
        (tool.directory / f"job.0.{number}").write_bytes(bytes(4096))
    limited = tool.unsanitized("sh", "-c", 'ulimit -Sn 64 && exec "$@"', "sh")
    job = our_json(limited, "--name=job", "--nrfiles=100", "--filesize=4k")["jobs"][0]
    assert job["read"]["total_ios"] == 100


def test_a_later_job_is_checked_before_the_first_one_runs(tool, precious):
    tool.refuses("fio", *WRITE, "--name=late", "--stonewall", "--rw=write", "--filename=precious")
    assert not (tool.directory / "job.0.0").exists()


def test_its_own_files_may_be_written_again_until_they_change(tool):
    data = tool.directory / "job.0.0"
    tool("fio", *WRITE)
    tool("fio", *WRITE, "--size=128k")
    assert data.stat().st_size == 128 << 10
    with open(data, "r+b") as file:
        file.write(b"mine now")
    assert "--destroy-data" in tool.refuses("fio", *WRITE, "--unlink=1")
    assert data.read_bytes().startswith(b"mine now")
    tool("fio", *WRITE, "--unlink=1", "--destroy-data", data, status=2 if POSIX else 0)
    assert data.read_bytes().startswith(b"mine now") == POSIX


def test_its_own_files_stay_so_when_others_are_removed(tool):
    tool("fio", *WRITE, "--numjobs=3")
    (tool.directory / "job.2.0").unlink()
    tool("fio", *WRITE)
    tool("fio", *WRITE, "--numjobs=2")


@pytest.mark.linux
def test_nothing_before_an_offset_in_percent_is_written(tool):
    path = tool.directory / "image"
    path.write_bytes(bytes(MIB))
    job = ["--name=job", "--rw=write", "--filename=image", "--offset=33%"]
    tool("fio", *job, "--destroy-data", path)
    untouched = MIB - len(path.read_bytes().lstrip(b"\0"))
    assert 0.33 * MIB <= untouched < 0.33 * MIB + 4096


def test_a_job_named_like_a_device_needs_destroy_data(tool, disks):
    loop = disks.loop(4)
    job = [f"--name={loop}", "--rw=write", "--direct=1", "--bs=1m"]
    before = loop.counters()
    assert "--destroy-data" in tool.refuses("fio", *job)
    assert loop.since(before)["writes"] == 0
    tool("fio", *job, "--destroy-data", loop)
    assert loop.since(before)["bytes_written"] == 4 * MIB
    tool("fio", *job, "--rw=trim", "--ioengine=libaio", "--destroy-data", loop)
    assert loop.since(before)["bytes_discarded"] == 4 * MIB


def test_a_file_system_is_never_overwritten(tool, disks):
    loop = disks.loop(16)
    shell("mkfs.ext4", "-q", loop)
    job = [*WRITE, f"--filename={loop}", "--allow_mounted_write=1", "--destroy-data", loop]
    assert "ext4" in tool.refuses("fio", *job)
    assert "device" in tool.refuses("fio", *WRITE, f"--output={loop}")
    assert "not a job file" in tool.refuses("fio", loop)
    assert shell("blkid", "-p", "-o", "value", "-s", "TYPE", loop) == "ext4"


@pytest.mark.parametrize(
    "option",
    [
        "exec_prerun=touch ran",
        "exec_postrun=touch ran",
        "ioengine=exec",
        "ioengine=external:./engine.so",
        "ioengine=./engine.so",
    ],
)
def test_nothing_that_a_job_names_is_run(tool, option):
    assert "never runs" in tool.refuses("fio", *WRITE, f"--{option}")
    assert not list(tool.directory.iterdir())


def test_readonly_and_dry_run_touch_nothing(tool):
    assert "--readonly forbids rw=write" in tool.refuses("fio", *WRITE, "--readonly")
    tool.refuses("fio", "--name=job", "--size=64k", "--readonly")
    plan = tool("fio", *WRITE, "--dry-run", "--output=out", "--write_bw_log=log").stdout
    assert "make job.0.0, of 64 KiB" in plan
    assert not list(tool.directory.iterdir()) and not list(tool.state.iterdir())


def test_readonly_lays_out_not_even_its_own_file_anew(tool):
    tool("fio", *WRITE)
    content = (tool.directory / "job.0.0").read_bytes()
    tool.refuses("fio", "--name=job", "--size=1m", "--readonly")
    assert (tool.directory / "job.0.0").read_bytes() == content


def test_output_and_logs_replace_no_job_and_no_data(tool, precious):
    text = "[job]\nrw=write\nsize=64k\ninclude more\n"
    (tool.directory / "jobs").write_text(text)
    (tool.directory / "more").write_text("bs=4k\n")
    (tool.directory / "link_bw.1.log").symlink_to("jobs")
    for output in "jobs", "more", "./job.0.0", "precious":
        assert f"may not go to {output}" in tool.refuses("fio", "jobs", f"--output={output}")
    assert "a job file" in tool.refuses("fio", "--write_bw_log=link", "jobs")
    assert "data file" in tool.refuses("fio", "--filename=x_bw.1.log", "--write_bw_log=x", "jobs")
    assert "data file" in tool.refuses("fio", "--filename=x.json", "-o", "x.json", "jobs")
    assert "cannot write" in tool.refuses("fio", "jobs", "--output=absent/out")
    assert (tool.directory / "jobs").read_text() == text
    assert not (tool.directory / "job.0.0").exists()
    for _ in range(2):
        tool("fio", "jobs", "--output=out", "--minimal")
    assert (tool.directory / "out").read_text().count("\n") == 1
    assert tool("fio", "jobs", "--output=/dev/stdout", "--minimal").stdout.startswith("3;")


def test_damage_is_found_by_a_later_job(tool):
    job = ["--name=job", "--rw=randwrite", "--size=256k", "--verify=crc32c"]
    tool("fio", *job, "--do_verify=0")
    assert our_json(tool, *job, "--verify_only")["jobs"][0]["read"]["io_bytes"] == 256 << 10
    with open(tool.directory / "job.0.0", "r+b") as file:
        file.seek(70000)
        file.write(b"damage")
    assert our_json(tool, *job, "--verify_only", status=3)["jobs"][0]["error"] != 0


def test_a_file_stays_ours_after_its_neighbours_were_removed(tool, tmp_path):
    job = ["--rw=write", "--filesize=4k"]
    tool("fio", "--name=many", "--nrfiles=20", *job)
    for path in tmp_path.glob("many.*"):
        path.unlink()
    for _ in range(2):
        tool("fio", "--name=one", *job)
    assert (tmp_path / "one.0.0").stat().st_size == 4096


def test_a_write_that_never_replaced_the_layout_is_found(tool):
    job = ["--name=job", "--size=256k", "--verify=crc32c"]
    tool("fio", *job, "--rw=write", "--overwrite=1", "--do_verify=0", "--number_ios=63")
    assert f"stale block at offset {63 * 4096}" in tool("fio", *job, "--rw=read", status=3).stderr
