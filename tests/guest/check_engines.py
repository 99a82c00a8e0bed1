"""The ata-* engines on emulated IDE and AHCI disks. The images and the kernel are the witnesses."""
import hashlib

import pytest
from conftest import MIB, finding_ids, value_of
from guest import TOOLS, booted, modelled_disk

SERIAL = ["ata-pio", "ata-multi", "ata-dma"]
ENGINES = {"IDE0": SERIAL, "AHCI0": [*SERIAL, "ata-ncq"]}
PAIRS = [(disk, engine) for disk, engines in ENGINES.items() for engine in engines]
LIMIT_28 = 1 << 28
FALSE_NOTES = {"cached", "unflushed", "depth-not-reached"}


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    paths = {disk: tmp_path_factory.mktemp("images") / disk for disk in ENGINES}
    for path in paths.values():
        with open(path, "wb") as file:
            file.truncate(2 * LIMIT_28 * 512)
    yield paths
    for path in paths.values():
        path.unlink()


@pytest.fixture(scope="module")
def guest(images):
    with modelled_disk(2000, 100, 90000) as modelled, booted(
        [
            f"ide,file={images['IDE0']}",
            "ide",
            f"ahci,file={images['AHCI0']}",
            "ahci",
            f"ahci,{modelled}",
            "scsi",
        ],
        [TOOLS / "transfer", "sfdisk", "dmsetup"],
        ["dm_mod"],
    ) as machine:
        yield machine


def image_sum(path, offset, length):
    with open(path, "rb") as file:
        file.seek(offset)
        return hashlib.md5(file.read(length)).hexdigest()


def digest(guest, command):
    return guest(f"set -o pipefail; {command} | md5sum").split()[0]


@pytest.mark.parametrize("disk, writer", PAIRS)
@pytest.mark.parametrize(
    "sector, count",
    [
        (0x0A0B0C0D, 9),  # 28 bits, with every byte of the address in use
        (LIMIT_28 - 4, 8),  # across their limit
        (LIMIT_28 + 0x01020304, 1100),  # beyond it, and too long for one command
    ],
)
def test_what_one_writes_all_read(guest, images, disk, writer, sector, count):
    place = f"/dev/${disk} {sector * 512} {count * 512}"
    written = digest(guest, f"head -c {count * 512} /dev/urandom | tee /tmp/data")
    guest(f"transfer {writer} write {place} </tmp/data")
    assert image_sum(images[disk], sector * 512, count * 512) == written
    assert (
        digest(
            guest,
            f"dd if=/dev/${disk} bs={count * 512} count=1 skip={sector * 512} "
            "iflag=direct,skip_bytes",
        )
        == written
    )
    for reader in ENGINES[disk]:
        assert digest(guest, f"transfer {reader} read {place}") == written, reader


@pytest.mark.parametrize("disk", ENGINES)
def test_a_run_stays_inside_its_partition(guest, images, disk):
    start, sectors = LIMIT_28 + 2048, 256
    partition = guest.partition(guest.name(disk), start, sectors)
    spans = [(0, MIB), (start * 512 - MIB // 2, MIB // 2), ((start + sectors) * 512, MIB)]
    before = [image_sum(images[disk], *span) for span in spans]
    result = guest.json(
        f"run {partition} --destroy-data {partition} -w write,randrw,fsync --bs 64k "
        f"--verify --time 0.1 --vary engine={','.join(ENGINES[disk])}"
    )
    assert [image_sum(images[disk], *span) for span in spans] == before
    for edge in start, start + sectors - 1:
        assert image_sum(images[disk], edge * 512, 512) != hashlib.md5(bytes(512)).hexdigest()
    assert not finding_ids(result) & FALSE_NOTES
    for setup in result["setups"]:
        totals = setup["phases"][2]["totals"]
        assert totals["device_flushes"] == totals["ops"] > 0
    assert "out of range" in guest(
        f"transfer ata-dma write {partition} {(sectors - 1) * 512} 1024 </dev/zero", status=1
    )
    assert image_sum(images[disk], *spans[2]) == before[2]


@pytest.mark.parametrize("disk, line", [("IDE0", 14), ("IDE1", 15)])
@pytest.mark.parametrize(
    "engine, interrupts", [("ata-pio", 128), ("ata-multi", 8), ("ata-dma", 1), ("psync", 1)]
)
def test_interrupts_for_64_kib(guest, disk, line, engine, interrupts):
    other = "IDE1" if disk == "IDE0" else "IDE0"

    def counted_by_the_kernel():
        words = guest(f"grep '^ *{line}:.*ata_piix' /proc/interrupts").split()
        return sum(int(word) for word in words if word.isdigit())

    before = counted_by_the_kernel()
    guest(f"dd if=/dev/${other} of=/dev/null bs=4k iflag=direct &>/dev/null & echo $! >/tmp/pid")
    try:
        result = guest.json(f"run /dev/${disk} -w read --bs 64k --engine {engine} --time 0.2")
    finally:
        guest("kill $(cat /tmp/pid)")
    setup = result["setups"][0]
    assert setup["facts"]["controller.interrupts"] == str(line)
    phase = setup["phases"][0]
    ours = phase["totals"]["interrupts"] + phase["warmup"]["interrupts"]
    # A few more come while the disk is identified and the engine is tried.
    assert 0 <= counted_by_the_kernel() - before - ours <= 32
    # The kernel misses those that come while it handles the last, and more so on a busy host.
    assert interrupts / 4 < value_of(phase, "interrupts_per_op") <= interrupts


def test_commands_are_counted_as_the_scsi_layer_counts_them(guest):
    count = "cat /sys/block/$AHCI1/device/iorequest_cnt"
    guest("dd if=/dev/urandom of=/dev/$AHCI1 bs=1M count=2 conv=fsync")
    before = int(guest(count), 16)
    result = guest.json("run /dev/$AHCI1 -w read --size 2m --engine ata-dma --time 0.2")
    phase = result["setups"][0]["phases"][0]
    commands = phase["totals"]["device_reads"] + phase.get("warmup", {}).get("device_reads", 0)
    assert 0 <= int(guest(count), 16) - before - commands < 16
    assert phase["totals"]["device_reads"] == phase["totals"]["ops"] * MIB // (128 << 10)
    assert not finding_ids(result) & {"unwritten", *FALSE_NOTES}


def test_ncq_gains_from_depth_on_a_disk_that_sorts_its_queue(guest):
    result = guest.json("run /dev/$AHCI2 -w randread --engine ata-ncq --vary depth=1,32 --time 1.5")
    shallow, deep = (setup["phases"][0] for setup in result["setups"])
    # The model's mean seek is a third of the disk at depth 1, and far less among 32.
    assert value_of(deep, "ops_per_s") > 1.5 * value_of(shallow, "ops_per_s")
    assert 16 < value_of(deep, "depth_reached") <= 32
    assert not [note for note in result["findings"] if "on average, not the" in note["text"]]


def test_a_queue_that_is_too_short_is_noted(guest):
    result = guest.json(
        "run /dev/$AHCI2 -w randread --engine ata-ncq --depth 32 " "--vary queue-depth=2 --time 0.5"
    )
    assert value_of(result["setups"][0]["phases"][0], "depth_reached") <= 2
    assert "depth-not-reached" in finding_ids(result)
    result = guest.json("run /dev/$AHCI1 -w randread --engine ata-dma --depth 8 --time 0.1")
    assert "depth-not-reached" in finding_ids(result)


def test_the_other_workloads_take_these_engines(guest):
    result = guest.json(
        "run /dev/$AHCI1 -w overhead,seek,zones,randread --jobs 2 --time 0.2 --vary engine=ata-multi,ata-ncq"
    )
    assert not finding_ids(result) & FALSE_NOTES
    for setup in result["setups"]:
        assert all(phase["totals"]["ops"] > 0 for phase in setup["phases"])


def test_the_page_cache_is_not_left_stale(guest):
    read = "head -c 65536 /dev/$IDE1 | md5sum"
    # The open descriptor keeps the cache alive, and the loop fills it during the run.
    sums = guest(
        f"""exec 7</dev/$IDE1; {read}
        ioverdict run /dev/$IDE1 --destroy-data /dev/$IDE1 -w write --size 64k --bs 64k \
            --engine ata-dma --time 0.5 --full-time >/dev/null &
        while [ -e /proc/$!/exe ]; do {read} >/dev/null; done; wait $! || exit
        {read}; dd if=/dev/$IDE1 bs=64k count=1 iflag=direct | md5sum"""
    ).splitlines()
    assert sums[1] == sums[2] != sums[0]


def test_writes_obey_the_safety_rules(guest):
    run = "ioverdict run /dev/$AHCI1 -w write --engine ata-dma --time 0.1"
    guest.partition(guest.name("AHCI1"), 2048, 2048)
    before = digest(guest, "dd if=/dev/$AHCI1 bs=1M count=2 iflag=direct")
    assert "--destroy-data" in guest(run, status=2)
    assert "wipefs" in guest(f"{run} --destroy-data /dev/$AHCI1", status=2)
    guest("blockdev --setro /dev/${AHCI1}1")
    status, _, message = guest.attempt(
        "ioverdict run /dev/${AHCI1}1 --destroy-data /dev/${AHCI1}1 "
        "-w write --engine ata-dma --time 0.1"
    )
    guest("blockdev --setrw /dev/${AHCI1}1")
    assert status in (2, 3) and b"Read-only" in message
    assert digest(guest, "dd if=/dev/$AHCI1 bs=1M count=2 iflag=direct") == before


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("/tmp --engine ata-dma", "takes an ATA disk"),
        ("/bin/busybox --engine ata-pio", "takes an ATA disk"),
        ("/dev/$SCSI0 --engine ata-dma", "not an ATA disk"),
        ("/dev/$IDE0 --engine ata-ncq", "no NCQ"),
        ("/dev/$AHCI1 --engine ata-ncq --vary queue-depth=1", "NCQ is off"),
        ("/dev/$IDE0 --engine ata-dma --cache buffered", "--cache direct"),
        ("/dev/$IDE0 --engine ata-dma --bs 1000", "multiple of 512"),
    ],
)
def test_refusals(guest, arguments, words):
    assert words in guest(f"ioverdict run -w read {arguments}", status=2)


def test_a_volume_is_refused_as_commands_would_miss_its_offset(guest):
    guest(
        'modprobe dm_mod; dmsetup create --noudevsync part --table "0 2048 linear /dev/$IDE1 4096"'
    )
    message = guest("ioverdict run /dev/dm-0 -w read --engine ata-dma", status=2)
    guest("dmsetup remove --noudevsync part")
    assert "takes an ATA disk" in message
