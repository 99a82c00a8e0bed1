"""The safety rules, and how a run ends when something goes wrong."""
import fcntl
import json
import os
import resource
import signal
import struct

import pytest
from conftest import ENGINES, MIB, POSIX, bytes_moved, phase_of, shell, wait_for

WRITERS = ["write", "rewrite", "randwrite", "rw", "randrw", "fsync", "trim"]
BRIEFLY = ["--time", "20ms"]
ENDLESSLY = ["--size", "8m", "--time", "1m", "--full-time"]


@pytest.fixture
def data(tmp_path):
    path = tmp_path / "data"
    path.write_bytes(os.urandom(4 * MIB))
    return path


def refuses_to_destroy(tool, target, image):
    before = image.read_bytes()
    message = tool.refuses("run", target, "-w", "write", "--destroy-data", target)
    assert image.read_bytes() == before
    return message


def started(tool, *arguments):
    process = tool.start("run", *arguments, *ENDLESSLY)
    wait_for(lambda: bytes_moved(process.pid) > 40 * MIB)
    return process


def test_a_directory_stays_as_it_was_even_if_killed(tool, tmp_path, data):
    content = data.read_bytes()
    with started(tool, tmp_path, "-w", "write") as process:
        assert os.listdir(tmp_path) == ["data"]
        process.kill()
    assert os.listdir(tmp_path) == ["data"] and data.read_bytes() == content


@pytest.mark.parametrize("workload", WRITERS)
def test_an_existing_file_is_not_written(tool, data, workload):
    content = data.read_bytes()
    assert "--destroy-data" in tool.refuses("run", data, "-w", f"read,{workload}")
    assert data.read_bytes() == content


def test_the_default_suite_only_reads_a_file(tool, data):
    content, before = data.read_bytes(), data.stat()
    result = tool.json("run", data, *BRIEFLY)
    assert [phase["name"] for phase in result["setups"][0]["phases"]] == [
        "read",
        "randread",
        "randread-q32",
        "overhead",
    ]
    after = data.stat()
    assert (after.st_mtime_ns, after.st_atime_ns) == (before.st_mtime_ns, before.st_atime_ns)
    assert data.read_bytes() == content


def test_destroy_data_allows_that_one_file_and_no_more_of_it(tool, tmp_path, data):
    if POSIX:
        data.write_bytes(bytes(data.stat().st_size))
    content = data.read_bytes()
    (tmp_path / "other").write_bytes(content)
    (tmp_path / "link").symlink_to(data)
    tool.refuses("run", data, "other", "-w", "write", "--destroy-data", data)
    tool.refuses("run", data, "-w", "write", "--destroy-data", tmp_path)
    assert "more than" in tool.refuses(
        "run", data, "-w", "write", "--destroy-data", data, "--size", "8m"
    )
    tool("run", data, "-w", "write", "--destroy-data", data, "--dry-run")
    assert data.read_bytes() == content
    done = tool("run", data, "-w", "write", "--destroy-data", "link", "--size", "1m", *BRIEFLY)
    assert "overwrite the first 1 MiB" in done.stderr
    assert data.read_bytes()[:MIB] != content[:MIB] and data.read_bytes()[MIB:] == content[MIB:]


def test_a_device_is_only_read(tool, disks):
    loop = disks.loop(8, filled=True)
    before = loop.counters()
    tool("run", loop, *BRIEFLY)
    tool.refuses("run", loop, "-w", "randwrite")
    assert loop.since(before)["writes"] == 0


def plant_raid(image):
    """A version 1.2 superblock: its magic, its version and its own sector."""
    with open(image, "r+b") as file:
        file.seek(4096)
        file.write(struct.pack("<II136xQ", 0xA92B4EFC, 1, 8).ljust(256, b"\0"))


SIGNATURES = {
    "ext4": lambda image: shell("mkfs.ext4", "-qF", image),
    "swap": lambda image: shell("mkswap", image),
    "gpt": lambda image: shell("sfdisk", image, input="label: gpt\n,\n"),
    "dos": lambda image: shell("sfdisk", image, input="label: dos\n,\n"),
    "LUKS": lambda image: shell(
        "cryptsetup",
        "luksFormat",
        "-q",
        "--type",
        "luks1",
        "--pbkdf-force-iterations",
        1000,
        image,
        "-",
        input="key",
    ),
    "raid": plant_raid,
}


@pytest.mark.parametrize("kind", SIGNATURES)
def test_a_signature_is_refused(tool, disks, kind):
    image = disks.image(16)
    SIGNATURES[kind](image)
    for make_target in lambda: image, lambda: disks.attach(image):
        message = refuses_to_destroy(tool, make_target(), image)
        assert kind in message and "wipefs" in message


def test_a_partition_of_an_idle_raid_member_is_refused(tool, disks):
    image = disks.image(32)
    plant_raid(image)
    partition = disks.partition(disks.attach(image, "--partscan"), 8, 16)
    assert "raid_member signature on its disk" in refuses_to_destroy(tool, partition, image)


def test_a_partition_is_refused_where_its_disk_cannot_be_examined(tool, disks):
    """As in a container that was given the partition alone."""
    disk = disks.loop(32, "--partscan")
    partition = disks.partition(disk, 8, 16)
    hide = f'mount --bind /dev/null {disk} && exec "$@"'
    tool.prefix = ["unshare", "--mount", "sh", "-c", hide, "sh"]
    assert f"cannot open its disk, {disk.sys.name}" in refuses_to_destroy(
        tool, partition, disk.image
    )
    tool("run", partition, "-w", "read", *BRIEFLY)


def test_a_virtual_disk_is_refused(tool, data):
    data.write_bytes(b"QFI\xfb\0\0\0\3".ljust(4 * MIB, b"\0"))
    assert "qcow" in refuses_to_destroy(tool, data, data)


def test_what_is_mounted_or_overlaps_it_is_refused(tool, disks):
    disk = disks.loop(48, "--partscan")
    mounted, free = disks.partition(disk, 8, 16), disks.partition(disk, 24, 16, number=2)
    shell("mkfs.ext4", "-q", mounted)
    point = disks.mount(mounted, "-o", "ro")
    for target in mounted, disk:
        assert f"mounted on {point}" in refuses_to_destroy(tool, target, disk.image)
    assert str(disk) in refuses_to_destroy(tool, disk.image, disk.image)
    before = disk.image.read_bytes()
    tool("run", free, "-w", "randwrite", "--destroy-data", free, *BRIEFLY)
    after = disk.image.read_bytes()
    assert (
        after != before
        and after[: 24 * MIB] + after[40 * MIB :] == before[: 24 * MIB] + before[40 * MIB :]
    )
    for backing in disk.image, disk:
        twin = disks.attach(backing, "--offset", 12 * MIB, "--sizelimit", 4 * MIB)
        message = refuses_to_destroy(tool, twin, disk.image)
        assert "in use" in message


def test_what_another_program_uses_is_refused(tool, disks, data):
    loop = disks.loop(8)
    for flags in os.O_RDONLY | os.O_EXCL, os.O_RDWR:
        with open(os.open(loop.path, flags), "rb"):
            assert "in use" in refuses_to_destroy(tool, loop, loop.image)
    above = disks.attach(loop)
    with open(loop.path, "r+b"):
        assert "open for writing" in refuses_to_destroy(tool, above, loop.image)
    with open(data, "r+b") as file:
        fcntl.lockf(file, fcntl.LOCK_EX, 1, 100)
        assert "lock" in tool.refuses("run", data, "-w", "write", "--destroy-data", data)


def test_a_device_is_held_while_it_is_written(tool, disks):
    loop = disks.loop(8)
    with started(tool, loop, "-w", "write", "--destroy-data", loop) as process:
        with pytest.raises(OSError, match="busy"):
            os.open(loop.path, os.O_RDONLY | os.O_EXCL)
        process.kill()


def test_a_target_is_checked_again_after_each_hook(tool, disks, tmp_path, data):
    loop = disks.loop(16)
    fifth_time = 'echo >>count; [ "$(wc -l <count)" != 5 ] ||'
    done = tool(
        "run",
        loop,
        "-w",
        "write",
        "--destroy-data",
        loop,
        *BRIEFLY,
        "--vary",
        "n=1,2",
        "--setup",
        f": {{n}}; {fifth_time} mkfs.ext4 -qF {loop}",
        status=2,
    )
    assert "ext4" in done.stderr
    shell("fsck.ext4", "-fn", loop)

    content = data.read_bytes()
    (tmp_path / "count").unlink()
    (tmp_path / "place").mkdir()
    done = tool(
        "run",
        "place",
        "-w",
        "write",
        "--size",
        "1m",
        *BRIEFLY,
        "--vary",
        "n=1,2",
        "--setup",
        f": {{n}}; {fifth_time} {{ rmdir place; ln -s data place; }}",
        status=2,
    )
    assert "--destroy-data" in done.stderr and data.read_bytes() == content


def test_free_space_is_checked_first(tool, disks):
    point, loop = disks.filesystem(mib=32)
    for name in "ab":
        (point / name).mkdir()
    os.sync()
    before = loop.counters()
    assert "free space" in tool.refuses("run", point, "--size", "64m")
    assert "free space" in tool.refuses("run", point / "a", point / "b", "--size", "16m")
    assert loop.since(before)["bytes_written"] < MIB
    size = phase_of(tool.json("run", point, "-w", "write", *BRIEFLY), "write")["params"]["size"]
    assert size <= 16 * MIB


def test_a_read_only_file_system(tool, disks):
    point, _ = disks.filesystem("ext4", "-o", "ro", mib=32)
    for extra in [], ["--dry-run"]:
        assert "Read-only file system" in tool.refuses("run", point, *extra)


def test_a_disk_that_fills_up_is_an_error(tool, disks):
    thin = disks.mount("none", "-t", "tmpfs", "-o", "size=4m") / "image"
    shell("truncate", "-s", "64M", thin)
    assert "free space" in tool.refuses("run", thin, "-w", "write", "--destroy-data", thin)
    assert "holes" in tool.refuses("run", thin, "-w", "read", "--engine", "mmap")
    loop = disks.attach(thin)
    for engine in "psync", "io_uring", "libaio", "mmap":
        done = tool(
            "run", loop, "-w", "randwrite", "--engine", engine, "--destroy-data", loop, status=3
        )
        assert "failed" in done.stderr
        assert done.stdout == "" or done.stdout.startswith("Partial result")


def test_a_failed_fill_prints_no_figure(tool, tmp_path):
    done = tool(
        "run",
        "--size",
        "64m",
        status=3,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2 * MIB, 2 * MIB)),
    )
    assert "File too large" in done.stderr and done.stdout == "" and os.listdir(tmp_path) == []


@pytest.mark.parametrize("engine", ENGINES)
def test_a_file_that_shrinks_is_an_error(tool, data, engine):
    data.write_bytes(os.urandom(8 * MIB))
    with started(tool, data, "-w", "read", "--engine", engine, "--json") as process:
        os.truncate(data, 1000)
        out, err = process.communicate()
    assert process.returncode == 3 and "at offset" in err
    assert out == "" or json.loads(out)["partial"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_saves_what_was_measured(tool, tmp_path, number):
    with tool.start("run", "-w", "randread,write", *ENDLESSLY, "-o", "result.json") as process:
        wait_for(lambda: bytes_moved(process.pid) > 24 * MIB)
        process.send_signal(number)
        out, _ = process.communicate()
    result = json.loads((tmp_path / "result.json").read_text())
    assert process.returncode == 128 + number and out.startswith("Partial result")
    assert result["partial"] and [p["name"] for p in result["setups"][0]["phases"]] == ["randread"]
    assert os.listdir(tmp_path) == ["result.json"]


def test_a_result_appears_whole_or_not_at_all(tool, disks):
    small = disks.mount("none", "-t", "tmpfs", "-o", "size=8k")
    (small / "result.json").write_text("earlier")
    done = tool("run", "--engine", "null", *BRIEFLY, "-o", small / "result.json", status=3)
    assert "cannot save" in done.stderr and "randread" in done.stdout
    assert os.listdir(small) == ["result.json"] and (small / "result.json").read_text() == "earlier"


def test_a_result_never_replaces_the_target(tool, tmp_path, data):
    os.link(data, tmp_path / "data.json")
    assert "would replace" in tool.refuses("run", data, "-o", "data.json")


def test_messages_never_land_in_the_target(tool, data):
    if POSIX:
        data.write_bytes(bytes(data.stat().st_size))
    content = data.read_bytes()
    tool.prefix = ["sh", "-c", 'exec "$@" >&- 2>&-', "sh"]
    tool("run", data, "-w", "write", "--size", "1m", "--destroy-data", data, *BRIEFLY, status=3)
    assert b"ioverdict" not in data.read_bytes() and data.read_bytes()[MIB:] == content[MIB:]


def test_an_image_is_in_use_though_its_loop_device_knows_it_by_a_lost_name(tool, disks, tmp_path):
    loop = disks.loop(4)
    os.link(loop.image, tmp_path / "data")
    loop.image.unlink()
    assert loop.path in tool.refuses("run", "data", "-w", "write", "--destroy-data", "data")
