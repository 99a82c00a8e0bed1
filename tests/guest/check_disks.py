"""info, set, reinit and --vary on each kind of disk, and through device-mapper and md."""
import json
import re
import subprocess

import pytest
from captured import lay_out
from conftest import MIB, finding_ids
from guest import BINARY, HERE, booted

DISKS = [
    "ide",
    "ide",
    "ide",
    "ahci",
    "ahci,dev.physical_block_size=4096",
    "nvme",
    "nvme,shared",
    "virtio",
    "scsi",
    "usb",
]
# Each asks the drive itself, or reads a file that the kernel fills in by asking it.
CACHE_IS_ON = {
    "IDE0": "hdparm -W /dev/$IDE0 | grep -q '1 (on)'",
    "AHCI0": "hdparm -W /dev/$AHCI0 | grep -q '1 (on)'",
    "NVME0": "nvme get-feature -f 6 /dev/$NVME0 | grep -q 'value:0x0*1'",
    "VIRTIO0": "grep -q back /sys/block/$VIRTIO0/cache_type",
    "SCSI0": "grep -q back /sys/block/$SCSI0/device/scsi_disk/*/cache_type",
}


@pytest.fixture(scope="module")
def guest():
    programs = [*"hdparm nvme sfdisk dmsetup mdadm mke2fs udevadm".split(), HERE / "capture-sys"]
    modules = ["dm_mod", "raid0", "ext4", "crc32c_generic", "scsi_debug", "loop"]
    with booted(DISKS, programs, modules, kernel="nvme.poll_queues=1") as machine:
        machine("modprobe -a dm_mod raid0 crc32c_generic ext4 loop")
        yield machine


@pytest.fixture(scope="module")
def stack(guest):
    """ext4 on /mnt, on a linear volume, on RAID 0, on two partitions. Returns their disks."""
    disks = [guest.name("IDE2"), guest.name("AHCI1")]
    members = [guest.partition(disks[0], 2048, 131072), guest.partition(disks[1], 63, 131072)]
    guest(
        f"""set -e; mdadm --create /dev/md0 --run -q --level 0 -n 2 {' '.join(members)}
        dmsetup create --noudevsync data --table '0 200000 linear /dev/md0 2048'
        mke2fs -q -t ext4 -b 4096 -E lazy_itable_init=0,lazy_journal_init=0,nodiscard /dev/dm-0
        mount -t ext4 -o noatime /dev/dm-0 /mnt"""
    )
    return disks


@pytest.mark.parametrize(
    "disk, expected",
    [
        (
            "IDE0",
            {
                "driver": "ata_piix",
                "ata.mode": "MWDMA2",
                "controller.mode_max": "MWDMA2",
                "ata.mode_max": "UDMA5",
                "ata.sectors": 524288,
                "ata.model": "QEMU HARDDISK",
                "ata.write_cache": True,
                "ata.multi_count": 16,
                "ata.port": "ata1.00",
                "controller.id": "8086:7010",
                "health.reallocated_sectors": 0,
            },
        ),
        ("IDE2", {"ata.port": "ata1.01", "controller.interrupts": "14"}),
        (
            "AHCI0",
            {
                "driver": "ahci",
                "ata.mode": "UDMA5",
                "ata.link_gbps": 1.5,
                "ata.ncq": True,
                "controller.link_max_gbps": 1.5,
                "ata.ncq_depth": 32,
                "ata.transport": "SATA",
            },
        ),
        ("AHCI1", {"ata.sector_bytes": 512, "ata.physical_sector_bytes": 4096}),
        (
            "NVME0",
            {
                "driver": "nvme",
                "pcie.speed_gts": 2.5,
                "pcie.lanes": 1,
                "health.media_errors": 0,
                "health.temperature_c": 50,
                "device.write_cache": True,
            },
        ),
        ("NVME1", {"driver": "nvme", "device.bus": "NVMe", "health.temperature_c": 50}),
        ("VIRTIO0", {"driver": "virtio_blk", "device.bus": "virtio"}),
        ("SCSI0", {"driver": "sym53c8xx", "device.bus": "SCSI"}),
        ("USB0", {"driver": "usb-storage", "device.bus": "USB", "usb.speed_mbps": 5000}),
    ],
)
def test_info_and_run_know_each_kind_of_disk(guest, disk, expected):
    text = guest(f"ioverdict info /dev/${disk} --json")
    facts = json.loads(text)["setups"][0]["facts"]
    assert {key: facts.get(key) for key in expected} == expected
    assert facts["device.size_bytes"] == 256 * MIB
    assert disk not in text, "the rig gives each disk its name as a serial number"
    result = guest.json(f"run /dev/${disk} -w read --time 0.05")
    assert result["setups"][0]["facts"] == {
        key: value for key, value in facts.items() if not key.startswith("own_driver.")
    }
    totals = result["setups"][0]["phases"][0]["totals"]
    assert totals["device_bytes_read"] == totals["bytes"] > 0


def test_the_list_has_every_disk_and_names_controllers(guest):
    report = guest("ioverdict info")
    assert report.startswith(f"{len(DISKS)} disks.")
    assert guest.name("NVME1") in report and max(map(len, report.splitlines())) <= 80
    assert "82371SB PIIX3 IDE" in guest("ioverdict info /dev/$IDE0")


def test_a_scsi_disk_tells_its_temperature(guest):
    guest("modprobe scsi_debug")
    disk = "/sys/bus/pseudo/drivers/scsi_debug/adapter0/host*/target*/*/block"
    guest.await_true(f"[ -b /dev/$(ls {disk}) ]")
    assert guest.facts(f"/dev/$(ls {disk})")["health.temperature_c"] == 38
    guest.await_true("rmmod scsi_debug")


def test_without_root_it_shows_what_it_can(guest):
    nobody = "su nobody -c '/opt/bin/ioverdict {}'"
    facts = json.loads(guest(nobody.format("info /dev/$AHCI0 --json")))["setups"][0]["facts"]
    assert facts["ata.mode"] == "UDMA5" and "health.temperature_c" not in facts
    assert "root" in guest(nobody.format("set /dev/$AHCI0 queue-depth=2"), status=2)
    assert "root" in guest(nobody.format("reinit /dev/$AHCI0"), status=2)


def test_info_walks_a_stack(guest, stack):
    result = guest.json("info /mnt")
    assert sorted(setup["name"] for setup in result["setups"]) == sorted(stack)
    for setup in result["setups"]:
        facts = setup["facts"]
        assert facts["fs.type"] == "ext4" and "noatime" in facts["fs.options"]
        assert (
            facts["device.route"]
            == f"dm-0 (device-mapper data) > md0 (md raid0) > {setup['name']}1"
        )
    assert [(note["id"], note["setup"]) for note in result["findings"]] == [
        ("misaligned", stack[1])
    ]


def test_device_counters_are_found_through_a_stack(guest, stack):
    result = guest.json("run /mnt -w read,write --size 8m --time 0.2")
    read, write = (phase["totals"] for phase in result["setups"][0]["phases"])
    assert read["device_bytes_read"] == pytest.approx(read["bytes"], rel=0.05)
    assert write["device_bytes_written"] == pytest.approx(write["bytes"], rel=0.05)
    assert not finding_ids(result) & {"cached", "unflushed"}


def test_a_directorys_facts_cost_its_disks_no_command(guest, stack):
    count = "cat " + " ".join(f"/sys/block/{disk}/device/iorequest_cnt" for disk in stack)
    before = guest(f"mount -o remount,ro /mnt; ls /mnt >/dev/null; {count}")
    facts = guest.json("run /mnt -w read --engine null --time 1ms")["setups"][0]["facts"]
    after = guest(f"{count}; mount -o remount,rw /mnt")
    assert after == before and facts["ata.model"] == "QEMU HARDDISK"


def test_a_copy_of_sys_gives_the_facts_of_the_machine(guest, stack, tmp_path):
    listing = guest("capture-sys")
    (tmp_path / "listing").write_text(listing + "\n")
    words = [BINARY, "info", "--json", "--sysroot", lay_out(listing, tmp_path / "root")]
    copied = json.loads(subprocess.run(words, check=True, capture_output=True).stdout)["setups"]
    live = guest.json("info")["setups"]
    assert [setup["name"] for setup in copied] == [setup["name"] for setup in live]
    for ours, theirs in zip(copied, live):
        assert ours["facts"].items() <= theirs["facts"].items()
        assert all(
            re.match(r"health\.|own_driver\.|controller\.mode_max|device\.write_cache", key)
            for key in theirs["facts"].keys() - ours["facts"].keys()
        )


@pytest.mark.parametrize("disk", CACHE_IS_ON)
def test_vary_switches_the_drives_own_cache(guest, disk):
    guest(CACHE_IS_ON[disk])
    guest(f'echo "{CACHE_IS_ON[disk]}; echo \\$1 \\$? >>/tmp/seen" >/tmp/ask; : >/tmp/seen')
    result = guest.json(
        f"run /dev/${disk} --vary write-cache=on,off --runs 2 --warmup 0 "
        "--command 'PATH=/opt/bin:$PATH sh /tmp/ask {write-cache}'"
    )
    assert set(guest("cat /tmp/seen").splitlines()) == {"on 0", "off 1"}
    assert [setup["facts"]["device.write_cache"] for setup in result["setups"]] == [True, False]
    guest(CACHE_IS_ON[disk])


@pytest.mark.parametrize(
    "disk, setting, is_original",
    [
        *((disk, "write-cache=off", question) for disk, question in CACHE_IS_ON.items()),
        ("AHCI0", "queue-depth=1", "grep -qx 32 /sys/block/$AHCI0/device/queue_depth"),
    ],
)
def test_a_setting_is_restored_after_kill_9(guest, disk, setting, is_original):
    guest(
        f"ioverdict run /dev/${disk} -w read --vary {setting} --time 100 --full-time "
        "&>/dev/null & echo $! >/tmp/pid"
    )
    guest.await_true(f"! ({is_original})")
    guest("kill -9 $(cat /tmp/pid)")
    guest.await_true(is_original)
    guest.await_true("! pidof ioverdict")


def test_vary_queue_depth(guest):
    result = guest.json("run /dev/$AHCI0 -w randread --depth 32 --vary queue-depth=1,32 --time 0.2")
    assert [
        (setup["facts"]["queue.depth"], setup["facts"]["ata.ncq"]) for setup in result["setups"]
    ] == [(1, False), (32, True)]
    assert guest("cat /sys/block/$AHCI0/device/queue_depth") == "32"


def test_set_stays_and_tells_the_old_value(guest):
    result = guest.json("set /dev/$AHCI0 write-cache=off queue-depth=1")
    assert [
        (change["key"], change["old"], change["new"]) for change in result["run"]["changes"]
    ] == [("write-cache", "on", "off"), ("queue-depth", "32", "1")]
    guest(CACHE_IS_ON["AHCI0"], status=1)
    assert "NCQ is off" in guest("ioverdict info /dev/$AHCI0")
    assert "udev" in guest("ioverdict set /dev/$AHCI0 write-cache=on queue-depth=32")
    guest(CACHE_IS_ON["AHCI0"])


def test_udev_obeys_the_printed_rules(guest):
    def settings():
        disks = [setup["facts"] for setup in guest.json("info")["setups"]]
        return [
            {key: facts[key] for key in facts if re.match(r"queue\.|device\.write_cache", key)}
            for facts in disks
        ]

    add = "udevadm trigger -c add -s block; udevadm settle"
    guest(
        f"""set -e; mkdir -p /etc/udev/rules.d; ln -s /opt/bin/udevadm /tmp/systemd-udevd
        echo 'SUBSYSTEM=="block", IMPORT{{builtin}}="path_id"' >/etc/udev/rules.d/60-place.rules
        /tmp/systemd-udevd --daemon &>/dev/null; {add}"""
    )
    back = "set -e"
    for disk, changes in (
        ("AHCI0", "write-cache=off queue-depth=2 read-ahead-kb=44"),
        ("NVME1", "write-cache=off max-sectors-kb=64"),
    ):
        run = guest.json(f"set /dev/${disk} {changes}")["run"]
        guest(f"echo '{run['boot_rules'][0]}' >>{run['boot_file']}")
        back += f"; ioverdict set /dev/${disk} "
        back += " ".join(f"{change['key']}={change['old']}" for change in run["changes"])
    wanted = settings()
    guest(back)
    assert settings() != wanted
    guest(f"set -e; udevadm control --reload; {add}; udevadm control --exit")
    assert settings() == wanted
    guest(back)


def test_set_is_all_or_nothing(guest):
    assert "fixed" in guest("ioverdict set /dev/$IDE0 write-cache=off queue-depth=8", status=2)
    guest(CACHE_IS_ON["IDE0"])


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("/dev/$IDE1 mode=pio4", "libata.force=2.00:pio4"),
        ("/dev/$IDE2 mode=MWDMA1", "libata.force=1.01:mwdma1"),
        ("/dev/$IDE0 mode=UDMA6", "best mode is UDMA5"),
        ("/dev/$NVME0 mode=UDMA5", "no mode"),
    ],
)
def test_set_mode_names_the_boot_parameter(guest, arguments, words):
    assert words in guest(f"ioverdict set {arguments}", status=2)


def test_a_pool_is_refused_though_libblkid_calls_it_blank(guest):
    guest('dmsetup create --noudevsync pool -u LVM-x-pool --table "0 8192 linear /dev/$USB0 0"')
    pool = "/dev/dm-" + guest("dmsetup info -c --noheadings -o minor pool")
    message = guest(f"ioverdict run {pool} -w write --destroy-data {pool}", status=2)
    guest("dmsetup remove --noudevsync pool")
    assert "inner part" in message


def test_a_partition_that_overlaps_another_is_refused(guest):
    """sfdisk will not make such a table, so the second entry's start is moved to sector 4096."""
    disk = guest.name("VIRTIO0")
    guest(
        rf"""set -e; printf '2048,4096\n8192,4096\n' | sfdisk -q /dev/{disk}
        printf '\0\20' | dd of=/dev/{disk} bs=1 seek=470 conv=fsync; blockdev --rereadpt /dev/{disk}"""
    )
    run = f"ioverdict run /dev/{disk}1 -w write --destroy-data /dev/{disk}1"
    assert f"overlaps the partition {disk}2" in guest(run, status=2)


def test_a_limit_of_cgroup_v2_is_found_in_a_group_above(guest):
    guest(
        """set -e; mount -t cgroup2 none /sys/fs/cgroup; cd /sys/fs/cgroup; mkdir -p outer/inner
        echo +io >cgroup.subtree_control
        echo $(cat /sys/block/$NVME0/dev) riops=100 wbps=2000000 >outer/io.max"""
    )
    text = guest(
        "echo $$ >/sys/fs/cgroup/outer/inner/cgroup.procs\n"
        "ioverdict run /dev/$NVME0 -w randread --time 10ms --json"
    )
    facts = json.loads(text)["setups"][0]["facts"]
    assert {key: facts[key] for key in facts if key.startswith("cgroup.")} == {
        "cgroup.read_iops": 100,
        "cgroup.write_bytes_per_s": 2000000,
    }


def test_a_polling_job_has_no_interrupts_and_no_cpu_cost(guest):
    guest("echo [a] rw=randread direct=1 ioengine=io_uring hipri size=1m | tr ' ' '\\n' >/tmp/job")
    result = guest.json("run /dev/$NVME0 --fio /tmp/job --runs 1 --warmup 0")
    totals = result["setups"][0]["phases"][0]["totals"]
    assert (totals["device_reads"], totals["interrupts"]) == (256, 0)
    assert "cpu_ns" not in totals and "cpu-bound" not in finding_ids(result)
    fio = guest("ioverdict fio --filename=/dev/$NVME0 --output-format=json /tmp/job")
    assert json.loads(fio)["jobs"][0]["sys_cpu"] > 0


def test_reinit_needs_force_while_a_neighbour_is_in_use(guest, stack):
    trace = "/sys/kernel/tracing"
    guest(f"mount -t tracefs none {trace}")
    guest(f"echo 1 >{trace}/events/libata/ata_link_softreset_begin/enable")
    message = guest("ioverdict reinit /dev/$IDE0", status=2)
    assert stack[0] in message and "--force" in message
    assert "softreset" not in guest(f"cat {trace}/trace")
    guest("head -c 300000 /dev/urandom | tee /tmp/data >/mnt/data")
    assert "ata1 was reset" in guest("ioverdict reinit /dev/$IDE0 --force")
    assert "softreset" in guest(f"cat {trace}/trace")
    guest("sync; echo 3 >/proc/sys/vm/drop_caches; cmp /tmp/data /mnt/data")


def test_reinit_of_an_idle_channel(guest):
    links = "dmesg | grep -c 'ata3: SATA link up'"
    before = int(guest(links))
    reader = "exec 7</dev/$AHCI0; ioverdict reinit /dev/$AHCI0 7<&-; exit"
    assert "open for reading" in guest(reader, status=2)
    assert "No fact changed" in guest("ioverdict reinit /dev/$AHCI0")
    assert int(guest(links)) > before
    assert "not a disk on an ATA channel" in guest("ioverdict reinit /dev/$NVME0", status=2)
