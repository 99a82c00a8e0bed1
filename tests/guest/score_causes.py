"""`make score`: plants each cause, with an innocent setting beside it, and sees what is blamed.

These are live measurements, so they are no part of `make test`. The results stay in build/score/.
"""
import contextlib
import json

import pytest
from conftest import MIB, ROOT, shell
from guest import booted, modelled_disk

RESULTS = ROOT / "build" / "score"
NOTHING = "nothing"
LEAST_SCORE = 0.9
table = []


def top_finding(result):
    causes = [finding["id"] for finding in result["findings"] if finding["status"] != "note"]
    if causes:
        return causes[0]
    return "unexplained" if any(f["id"] == "unexplained" for f in result["findings"]) else NOTHING


def record(planted, how, innocent, result):
    RESULTS.mkdir(exist_ok=True)
    (RESULTS / f"{planted}: {how}.json".replace("/", " ")).write_text(json.dumps(result))
    table.append((planted, how, innocent, result["comparisons"][0]["ratio"], top_finding(result)))


@pytest.fixture
def measure(tool):
    tool.unsanitized()

    def run(planted, how, innocent, *arguments):
        record(planted, how, innocent, tool.json("run", *arguments, "--size", "32m", "--time", 2))

    return run


@pytest.fixture
def pair(disks):
    loops = [disks.loop(32, filled=True) for _ in "ab"]
    for loop in loops:
        for name, value in ("scheduler", "none"), ("max_sectors_kb", 1280), ("read_ahead_kb", 512):
            loop.set(name, value)
    return loops


def test_loops_alike(measure, pair):
    pair[1].set("read_ahead_kb", 64)
    measure(NOTHING, "two loop devices", "read-ahead", *pair, "-w", "read,randread")


def test_file_systems_alike(measure, disks):
    points = [disks.filesystem("ext4", "-o", option)[0] for option in ("relatime", "noatime")]
    measure(NOTHING, "two ext4", "noatime", *points, "-w", "write,fsync")


def test_cgroup_limits(measure, pair, tool, throttle):
    pair[1].set("scheduler", "mq-deadline")
    throttle(tool, pair[1], read_iops=2000)
    measure("throttled", "cgroup, IOPS", "scheduler", *pair, "-w", "randread", "--depth", 8)
    pair[1].set("max_sectors_kb", 256)
    throttle(tool, pair[1], read_iops=0, read_bps=100 * MIB)
    measure("throttled", "cgroup, bytes", "max_sectors_kb", *pair, "-w", "read")


def test_small_requests(measure, pair):
    pair[1].set("max_sectors_kb", 8)
    pair[1].set("read_ahead_kb", 64)
    measure("request-split", "loop, 8 KiB at most", "read-ahead", *pair, "-w", "read")


def test_little_read_ahead(measure, pair):
    pair[1].set("read_ahead_kb", 0)
    pair[1].set("nr_requests", 64)
    measure(
        "read-ahead",
        "loop, none",
        "nr_requests",
        *pair,
        "-w",
        "read",
        "--cache",
        "buffered",
        "--bs",
        "64k",
    )


def test_barriers(measure, disks):
    (fast, _), (slow, loop) = (
        disks.filesystem("ext4", "-o", option) for option in ("nobarrier", "barrier")
    )
    loop.set("read_ahead_kb", 64)
    measure("flush-cost", "ext4 barriers", "read-ahead", fast, slow, "-w", "fsync")


def test_a_slower_flush(measure, disks):
    image = disks.mount("none", "-t", "tmpfs") / "image"
    shell("truncate", "-s", "32M", image)
    fast, slow = disks.attach(image), disks.loop(32, filled=True)
    slow.set("max_sectors_kb", 256)
    measure(
        "flush-cost",
        "loop on a disk, not memory",
        "max_sectors_kb",
        fast,
        slow,
        "-w",
        "fsync",
        "--destroy-data",
        fast,
        "--destroy-data",
        slow,
    )


def test_data_journal(measure, disks):
    sides = [disks.filesystem("ext4", "-o", f"data={mode}") for mode in ("ordered", "journal")]
    sides[1][1].set("read_ahead_kb", 64)
    measure(
        "write-amplification",
        "ext4 data=journal",
        "read-ahead",
        *(point for point, _ in sides),
        "-w",
        "write",
    )


def test_mirrored_data(measure, disks):
    points = []
    for profile in "single", "dup":
        loop = disks.loop(1024)
        shell("mkfs.btrfs", "-q", "-d", profile, loop)
        points.append(disks.mount(loop))
    loop.set("nr_requests", 64)
    measure("write-amplification", "btrfs with two copies", "nr_requests", *points, "-w", "write")


def test_compression(measure, disks):
    sides = [
        disks.filesystem("btrfs", "-o", option, mib=1024)
        for option in ("nodatasum", "compress-force=zlib:9")
    ]
    sides[1][1].set("nr_requests", 64)
    measure(
        "cpu-cost",
        "btrfs compressing",
        "nr_requests",
        *(point for point, _ in sides),
        "-w",
        "write",
        "--cache",
        "buffered",
    )


class Rig:
    """Compares two disks of a guest, and puts the second's settings back afterwards."""

    def __init__(self, guest):
        self.guest = guest

    def __call__(self, planted, how, disks, load, before=":", after=":", **settings):
        """The last of `settings` is the innocent one."""
        fast, slow = (self.guest.name(disk) if disk.isupper() else disk for disk in disks.split())
        paths = {
            name: f"/sys/block/{slow}/{'device' if name == 'queue_depth' else 'queue'}/{name}"
            for name in settings
        }
        old = {
            name: self.guest(f"cat {path}").split("[")[-1].split("]")[0]
            for name, path in paths.items()
        }
        for name, value in settings.items():
            self.guest(f"echo {value} >{paths[name]}")
        self.guest(f"disk={slow}; {before}")
        allow = f"--destroy-data /dev/{fast} --destroy-data /dev/{slow}"
        record(
            planted,
            how,
            list(settings)[-1],
            self.guest.json(f"run /dev/{fast} /dev/{slow} {allow} --time 3 --size 64m {load}"),
        )
        self.guest(f"disk={slow}; {after}")
        for name, value in old.items():
            self.guest(f"echo {value} >{paths[name]}")


def in_background(command):
    return dict(
        before=f"(while [ ! -e /tmp/stop ]; do {command}; done; rm /tmp/stop) >/dev/null 2>&1 &",
        after="touch /tmp/stop; while [ -e /tmp/stop ]; do usleep 50000; done",
    )


def test_virtual_disks():
    with contextlib.ExitStack() as stack:
        models = [
            stack.enter_context(modelled_disk(us, 100, seek))
            for us, seek in ((1000, 0), (1000, 0), (4000, 0))
        ]
        specs = [
            *(f"virtio,{model}" for model in models),
            "virtio,null=1000000",
            "virtio,null=1000000",
            "virtio,null=4000000",
            "virtio,null=1000000,throttling.iops-total=150",
            "virtio,null=1000000,throttling.bps-total=8000000",
        ]
        rig = Rig(stack.enter_context(booted(specs, modules=["bfq"])))
        rig.guest("modprobe bfq; for d in /sys/block/vd*; do echo none >$d/queue/scheduler; done")
        rig(NOTHING, "two modelled disks", "VIRTIO0 VIRTIO1", "-w randread,read", read_ahead_kb=16)
        rig(
            "unexplained",
            "a slower disk, at one size",
            "VIRTIO3 VIRTIO5",
            "-w randread",
            scheduler="mq-deadline",
        )
        rig(
            "command-overhead",
            "modelled, by the fit",
            "VIRTIO0 VIRTIO2",
            "-w randread,overhead",
            read_ahead_kb=16,
        )
        rig(
            "command-overhead",
            "a slower disk, at two sizes",
            "VIRTIO3 VIRTIO5",
            "-w randread,read",
            scheduler="mq-deadline",
        )
        rig(
            "throttled",
            "hypervisor, IOPS",
            "VIRTIO3 VIRTIO6",
            "-w randread",
            scheduler="mq-deadline",
        )
        rig("throttled", "hypervisor, bytes", "VIRTIO3 VIRTIO7", "-w read --bs 64k", nr_requests=64)
        rig(
            "request-split",
            "modelled, 4 KiB at most",
            "VIRTIO0 VIRTIO1",
            "-w write",
            max_sectors_kb=4,
            scheduler="mq-deadline",
        )
        rig(
            "read-ahead",
            "a 1 ms disk, 16 KiB",
            "VIRTIO3 VIRTIO4",
            "-w read --bs 4k --cache buffered",
            read_ahead_kb=16,
            scheduler="mq-deadline",
        )
        rig(
            "queue-depth",
            "nr_requests of 4",
            "VIRTIO3 VIRTIO4",
            "-w randread --depth 32",
            nr_requests=4,
            read_ahead_kb=16,
        )
        rig(
            "scheduler",
            "bfq",
            "VIRTIO3 VIRTIO4",
            "-w randread --depth 32 --jobs 2",
            scheduler="bfq",
            read_ahead_kb=16,
        )
        rig(
            "competing-io",
            "a reader",
            "VIRTIO0 VIRTIO1",
            "-w randread",
            scheduler="mq-deadline",
            **in_background("dd if=/dev/$disk of=/dev/null bs=1M count=64 iflag=direct"),
        )
        rig(
            "competing-io",
            "a writer",
            "VIRTIO0 VIRTIO1",
            "-w read --bs 64k",
            read_ahead_kb=16,
            **in_background("dd if=/dev/zero of=/dev/$disk bs=256k count=64 oflag=direct"),
        )


def test_ata_disks():
    with contextlib.ExitStack() as stack:
        models = [stack.enter_context(modelled_disk(2000, 100, 0)) for _ in "ab"]
        specs = [
            "ide",
            "ide",
            "ahci,null=2000000",
            "ahci,null=2000000",
            "ahci",
            "ahci",
            "nvme",
            "nvme",
            *(f"ahci,{model}" for model in models),
        ]
        guest = stack.enter_context(
            booted(
                specs,
                ["dmsetup"],
                ["dm_crypt", "aes_generic", "xts", "ecb"],
                kernel="libata.force=2.00:pio4",
            )
        )
        rig = Rig(guest)
        rig(
            "transfer-mode",
            "PIO forced at boot",
            "IDE0 IDE1",
            "-w read --bs 128k",
            read_ahead_kb=16,
        )
        record(
            "transfer-mode",
            "engine ata-pio",
            "none",
            guest.json("run /dev/$IDE0 -w read --bs 64k --time 3 --vary engine=ata-dma,ata-pio"),
        )
        rig(
            "queue-depth",
            "NCQ at depth 1",
            "AHCI0 AHCI1",
            "-w randread --depth 32",
            queue_depth=1,
            scheduler="none",
        )
        rig(
            "scheduler",
            "none, so no merging",
            "AHCI4 AHCI5",
            "-w read --bs 4k --depth 128",
            scheduler="none",
            read_ahead_kb=16,
        )
        for how, disks, load in ("AHCI, off", "AHCI2 AHCI3", "-w randwrite"), (
            "NVMe, off",
            "NVME0 NVME1",
            "-w write --bs 64k",
        ):
            rig(
                "write-cache",
                how,
                disks,
                load,
                "ioverdict set /dev/$disk write-cache=off",
                "ioverdict set /dev/$disk write-cache=on",
                read_ahead_kb=16,
            )
        for how, disks, load in ("resets of an AHCI link", "AHCI0 AHCI1", "-w randread --time 8"), (
            "resets under writes",
            "AHCI4 AHCI5",
            "-w write --bs 64k --time 8",
        ):
            rig(
                "device-errors",
                how,
                disks,
                load,
                read_ahead_kb=16,
                **in_background("ioverdict reinit /dev/$disk --force"),
            )
        guest(
            "modprobe -a dm_crypt aes_generic xts ecb; for t in 'plain linear /dev/'$NVME0' 0' "
            "'secret crypt aes-xts-plain64 '$(printf %064d 1234567)' 0 /dev/'$NVME1' 0'; do "
            'dmsetup create --noudevsync ${t%% *} --table "0 262144 ${t#* }"; done'
        )
        rig("cpu-cost", "dm-crypt", "dm-0 dm-1", "-w read --bs 128k", read_ahead_kb=16)


def test_a_slow_link():
    slow = "-device piix3-usb-uhci,id=old -device usb-storage,bus=old.0,drive=stick"
    slow += " -drive if=none,id=stick,driver=null-co,read-zeroes=on,size=256M"
    with booted(["usb"], modules=["uhci_hcd"], qemu=slow.split()) as guest:
        guest("modprobe uhci_hcd")
        guest.await_true("[ -b /dev/sdb ]")
        Rig(guest)("link-speed", "USB 1.1, reads", "USB0 sdb", "-w read --bs 64k", read_ahead_kb=16)
        Rig(guest)(
            "link-speed", "USB 1.1, writes", "USB0 sdb", "-w write --bs 256k", scheduler="none"
        )


def test_score(capsys):
    hits = [
        planted == found
        for planted, _, _, _, found in table
        if planted not in (NOTHING, "unexplained")
    ]
    with capsys.disabled():
        print(
            "\n\n| Planted | How | Innocent difference | Ratio | Top finding |\n|---|---|---|---|---|"
        )
        for planted, how, innocent, ratio, found in sorted(table):
            print(
                f"| {planted} | {how} | {innocent} | {ratio:.2f} | {found if found == planted else f'**{found}**'} |"
            )
        print(f"\n{sum(hits)} of {len(hits)} planted causes came out on top.")
    assert sum(hits) >= LEAST_SCORE * len(hits) > 0
    assert all(
        found == planted for planted, _, _, _, found in table if planted in (NOTHING, "unexplained")
    )
