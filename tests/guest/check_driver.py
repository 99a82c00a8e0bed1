"""Our own AHCI driver. The kernel, the images and QEMU are the witnesses."""
import pytest
from conftest import MIB, finding_ids, value_of
from guest import IOMMU, TOOLS, booted, modelled_disk

ENGINES = ["ata-pio", "ata-multi", "ata-dma", "ata-ncq"]
LIMIT_28 = 1 << 28
BAD = 1003
FAULTY, MODELLED, LARGE, PARTED = (f"/dev/$(disk AHCI{port})" for port in range(4))
BOUND = "basename $(readlink /sys/bus/pci/devices/0000:00:01.0/driver)"


@pytest.fixture(scope="module")
def guest():
    with modelled_disk(2000, 100, 90000) as modelled, booted(
        [f"ahci,eio={BAD}", f"ahci,{modelled}", "ahci,size=256G", "ahci", "ide"],
        [TOOLS / "drive", "sfdisk", "mke2fs"],
        **{**IOMMU, "modules": [*IOMMU["modules"], "ext4", "crc32c_generic"]},
    ) as machine:
        yield machine


def name_in_order(guest, *disks):
    guest(
        "set -e; cd /sys/bus/scsi/drivers/sd; for unit in *:*; do echo $unit >unbind; done\n"
        f"for name in {' '.join(disks)}; do\n"
        "  echo $(cd ../../devices; grep -l $name */vpd_pg80 | cut -d/ -f1) >bind\n"
        "done"
    )


def drive(guest, device, steps):
    lines = "\n".join(" ".join(map(str, step)) for step in steps)
    return guest(f"drive {device} <<END\n{lines}\nEND").splitlines()


def kernel_read(device, sector, count):
    return f"dd if={device} iflag=direct,skip_bytes skip={sector * 512} bs={count * 512} count=1"


def kernel_write(device, sector, count):
    return f"dd of={device} oflag=direct,seek_bytes seek={sector * 512} bs={count * 512}"


def test_each_driver_reads_what_the_other_wrote(guest):
    """On the third port: on both sides of the 28-bit limit, and in one command of two pieces."""
    spans = [(0x0A0B0C0D, 9), (LIMIT_28 - 4, 8), (LIMIT_28 + 0x01020304, 70)]
    cases = [
        (engine, sector + 1000 * index, count)
        for index, engine in enumerate(ENGINES)
        for sector, count in spans
    ] + [("ata-ncq", 77, 8300)]
    before, steps, after = [], [], []
    for index, (engine, sector, count) in enumerate(cases):
        ours, theirs, got = (f"/tmp/{name}{index}" for name in ("ours", "theirs", "got"))
        before += [
            f"head -c {count * 512} /dev/urandom >{theirs}; tr '\\0-\\377' '\\1-\\377\\0' <{theirs} >{ours}",
            f"{kernel_write('$d', sector, count)} if={theirs}",
        ]
        steps += [
            (engine, "read", sector * 512, count * 512, got),
            (engine, "write", sector * 512, count * 512, ours),
        ]
        after += [f"cmp {got} {theirs}", f"{kernel_read('$d', sector, count)} | cmp - {ours}"]
    guest("\n".join([f"set -e; d={LARGE}", *before, "! cmp -s /tmp/ours0 /tmp/theirs0"]))
    assert drive(guest, LARGE, steps) == ["done"] * len(steps)
    guest("\n".join([f"set -e; d={LARGE}", *after]))


def test_a_failed_sector_is_reported_and_the_next_command_works(guest):
    guest(f"head -c 512 /dev/urandom >/tmp/next; {kernel_write(FAULTY, BAD + 8, 1)} if=/tmp/next")
    steps = [
        (engine, "read", sector * 512, 512, f"/tmp/{engine}")
        for engine in ENGINES
        for sector in (BAD, BAD + 8)
    ]
    answers = drive(guest, FAULTY, steps)
    assert answers[1::2] == ["done"] * len(ENGINES)
    assert all(f"of sector {BAD} failed: the disk aborted" in line for line in answers[::2])
    guest("set -e; " + "; ".join(f"cmp /tmp/next /tmp/{engine}" for engine in ENGINES))


def test_the_failed_one_of_32_queued_commands_is_named(guest):
    run = f"ioverdict run {FAULTY} --driver own -w read --bs 512 --depth 32 --size 1m --full-time"
    assert f"READ FPDMA QUEUED of sector {BAD} failed" in guest(run, status=3)
    assert guest(BOUND) == "ahci"


def test_a_queue_reaches_a_modelled_disk(guest):
    """It serves the nearest first, so a seek of 30 ms on average shrinks only if it has a choice."""
    result = guest.json(
        f"run {MODELLED} --driver own --completion interrupt -w randread --vary depth=1,32"
        " --sustained --time 0.6"
    )
    one, deep = (setup["phases"][0] for setup in result["setups"])
    assert deep["params"]["engine"] == "ata-ncq"
    assert value_of(one, "interrupts_per_op") == pytest.approx(1, abs=0.2)
    assert value_of(deep, "depth_reached") > 8
    assert value_of(deep, "ops_per_s") > 1.5 * value_of(one, "ops_per_s")
    assert value_of(one, "cpu_ns_per_op") < value_of(one, "latency_mean_ns") / 2


def test_the_comparison_follows_a_partition_and_says_what_the_kernel_costs(guest):
    """sda is free, so sdb becomes sda, and its neighbour with the same partition becomes sdb."""
    name_in_order(guest, "IDE0", "AHCI3", "AHCI2", "AHCI1", "AHCI0")
    guest("basename $(readlink /sys/block/sda/device) >/sys/bus/scsi/drivers/sd/unbind")
    part = guest.partition("sdb", 2048, 2048)
    guest.partition("sdc", 2048, 2048)
    outside = [(FAULTY, 2048, 2048), (LARGE, 2048, 2048), (PARTED, 0, 2048), (PARTED, 4096, 2048)]
    sums = "; ".join(f"{kernel_read(*span)} | md5sum" for span in outside)
    before = guest(sums)
    report = guest(
        f"ioverdict run {part} -w randwrite --verify --destroy-data {part} --vary driver=own,kernel"
        " --sustained --time 0.2 -o /tmp/result.json"
    )
    assert guest(sums) == before and guest.name("AHCI2") == "sdb"
    guest("dd if=/dev/zero of=/dev/sdb count=1 conv=fsync; blockdev --rereadpt /dev/sdb")
    assert guest.bytes(kernel_read(PARTED, 2048, 2048)).count(0) < MIB / 2
    last = " ".join(report.split("\n\n")[-1].split())
    assert "the kernel's block layer and driver cost" in last
    assert "psync on the kernel's driver" in last and "ata-ncq on our own driver, polled" in last
    result = guest.json("show /tmp/result.json")
    own, kernel = (setup["phases"][0] for setup in result["setups"])
    assert own["details"]["kernel_cost"]["ns"] == pytest.approx(
        1e9 / value_of(kernel, "ops_per_s") - 1e9 / value_of(own, "ops_per_s")
    )
    assert not [name for name in own["metrics"] if "cpu" in name]
    assert not finding_ids(result) & {"cached", "unflushed", "device-errors"}
    assert "/dev/sdb is now /dev/sda" in " ".join(result["remarks"])


def test_features_are_switched_and_put_back(guest):
    result = guest.json(
        f"run {LARGE} --driver own -w read --bs 16k --time 20ms"
        " --vary mode=UDMA5,pio4 --vary write-cache=on,off"
    )
    assert [
        (each["facts"]["ata.mode"], each["facts"]["ata.write_cache"], phase["params"]["engine"])
        for each in result["setups"]
        for phase in each["phases"]
    ] == [
        (mode, cache, engine)
        for mode, engine in (("UDMA5", "ata-ncq"), ("PIO4", "ata-multi"))
        for cache in (True, False)
    ]
    facts = guest.facts(LARGE)
    assert facts["ata.write_cache"] and facts["ata.mode"] == "UDMA5"


def test_the_kernel_has_all_disks_as_they_were_after_a_kill(guest):
    order = ["AHCI3", "AHCI1", "IDE0", "AHCI2", "AHCI0"]
    name_in_order(guest, *order)
    large, neighbour = "/sys/block/sdd", "/sys/block/sdb"
    state = (
        f"cat {neighbour}/ro {neighbour}/queue/read_ahead_kb {large}/device/scsi_disk/*/cache_type"
    )
    guest(f"blockdev --setro {MODELLED}; echo 48 >{neighbour}/queue/read_ahead_kb")
    guest(
        f"ioverdict run {LARGE} --driver own -w randwrite --size 1m --destroy-data {LARGE}"
        " --vary write-cache=off --completion interrupt --full-time --time 100"
        " >/dev/null 2>&1 & echo $! >/tmp/pid"
    )
    guest.await_true("awk '/vfio-msi/ && $2 > 100' /proc/interrupts | grep -q .")
    guest("dmesg -c >/tmp/log; kill -9 $(cat /tmp/pid)")
    guest.await_true("! ls /var/lib/ioverdict/*.json")
    assert guest(BOUND) == "ahci"
    assert guest("; ".join(f"disk {disk}" for disk in order)).split() == [f"sd{x}" for x in "abcde"]
    assert guest("cat /sys/bus/scsi/drivers_autoprobe") == "1"
    assert "Write cache: disabled" in guest("dmesg")
    assert guest(state).splitlines() == ["1", "48", "write back"]
    assert int(guest("cat /sys/block/$(disk AHCI0)/stat").split()[15]) > 0, "no flush"


def test_naming_is_resumed_after_a_kill_while_it_was_paused(guest):
    autoprobe = "/sys/bus/scsi/drivers_autoprobe"
    guest(
        f"ioverdict run {LARGE} --driver own -w randread --time 10ms >/dev/null 2>&1 &\n"
        f"until read on <{autoprobe}; [ $on = 0 ]; do [ -e /proc/$!/exe ] || exit; done; kill -9 $!"
    )
    guest.await_true("! ls /var/lib/ioverdict/*.json")
    assert guest(f"cat {autoprobe}; ls /sys/block | grep -c sd").split() == ["1", "5"]


def test_a_disk_elsewhere_that_has_no_driver_gets_none(guest):
    unit = guest("basename $(readlink /sys/block/$(disk IDE0)/device)")
    guest(f"echo {unit} >/sys/bus/scsi/drivers/sd/unbind")
    guest(f"ioverdict run {LARGE} --driver own -w randread --time 10ms")
    guest(f"[ ! -e /sys/bus/scsi/devices/{unit}/driver ]")
    guest(f"echo {unit} >/sys/bus/scsi/drivers/sd/bind")


def test_what_is_refused_leaves_the_kernel_alone(guest):
    def refusal(target, options="-w read"):
        return guest(f"ioverdict run {target} --driver own {options}", status=2)

    guest("dmesg -c >/tmp/log")
    assert guest.facts(LARGE)["own_driver.qualifies"]
    assert "shares its IOMMU group with 0000:00:1f.0" in refusal("/dev/$(disk IDE0)")
    assert "--destroy-data" in refusal(LARGE, "-w write")
    assert "its best is UDMA5" in refusal(LARGE, "--vary mode=UDMA6")
    guest(f"modprobe -a crc32c_generic ext4; mke2fs -q {PARTED} -F 1m; mount -t ext4 {PARTED} /mnt")
    assert "is mounted on /mnt" in refusal(LARGE)
    assert "is mounted on /mnt" in guest.facts(LARGE)["own_driver.obstacle"]
    guest("umount /mnt")
    assert "ext2" in refusal(PARTED, f"-w write --destroy-data {PARTED}")
    assert "SATA link" not in guest("dmesg")
