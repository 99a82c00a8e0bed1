"""info on a copy of the test guest's /sys with faults planted in it; info and set on loop devices."""
import os

import pytest
from ata_sector import DISKS, PARALLEL, SERIAL_SSD, sector_of, words_of
from captured import lay_out
from conftest import ROOT, finding_ids, shell, wait_for


class Copy:
    def __init__(self, root):
        self.root = lay_out((ROOT / "tests" / "fixtures" / "guest.sys").read_text(), root)

    def plant(self, changes):
        for pattern, text in changes.items():
            folder, name = pattern.rsplit("/", 1)
            [place] = (self.root / "sys" / "devices").glob(f"**/{folder}")
            (place / name).write_text(text)


@pytest.fixture
def copy(tmp_path):
    return Copy(tmp_path / "copy")


def identify(words):
    return words_of(sector_of(words))


@pytest.mark.linux
def test_the_list_of_a_copy(tool, copy):
    result = tool.json("info", "--sysroot", copy.root)
    facts = [setup["facts"] for setup in result["setups"]]
    assert sorted((each["driver"], each["device.bus"]) for each in facts) == sorted(
        [("ata_piix", "ATA")] * 3
        + [("ahci", "ATA")] * 2
        + [("nvme", "NVMe")] * 2
        + [("virtio_blk", "virtio"), ("sym53c8xx", "SCSI"), ("usb-storage", "USB")]
    )
    assert {
        each["ata.port"]: each["controller.interrupts"]
        for each in facts
        if each["driver"] == "ata_piix"
    } == {"ata1.00": "14", "ata1.01": "14", "ata2.00": "15"}
    assert not result["findings"]


@pytest.mark.linux
def test_a_stack_in_a_copy(tool, copy):
    result = tool.json("info", "--sysroot", copy.root, "/dev/dm-0")
    assert {setup["facts"]["partition.start_bytes"] for setup in result["setups"]} == {
        63 * 512,
        1 << 20,
    }
    assert finding_ids(result) == {"misaligned"}
    report = tool("info", "--sysroot", copy.root, "dm-0").stdout
    assert "dm-0 (device-mapper data) > md0 (md raid0) >" in report
    assert "82371SB PIIX3 IDE" in report
    assert max(map(len, report.splitlines())) <= 80


IDE = "ata_device/dev2.0"
SATA = "ata_device/dev3.0"
LINK = "ata_link/link3"
FAST_AHCI = {"scsi_host/host2/ahci_host_caps": "c0341f05", f"{SATA}/id": identify(SERIAL_SSD)}
NVME = "0000:00:03.0"


@pytest.mark.parametrize(
    "changes, flaw, words",
    [
        ({f"{IDE}/xfer_mode": "XFER_PIO_4"}, "transfer-mode", "runs in PIO"),
        (
            {f"{IDE}/xfer_mode": "XFER_UDMA_2", f"{IDE}/id": identify(DISKS["40 wires"])},
            "transfer-mode",
            "40-wire cable holds it to UDMA2 (33.3 MB/s)",
        ),
        (
            {f"{IDE}/xfer_mode": "XFER_UDMA_3", f"{IDE}/spdn_cnt": "2"},
            "transfer-mode",
            "after errors",
        ),
        ({f"{IDE}/xfer_mode": "XFER_UDMA_2", f"{IDE}/id": identify(PARALLEL)}, None, ""),
        # Before Linux 5.19 this file lists every mode whose number shares a bit with the real one.
        ({f"{IDE}/xfer_mode": "XFER_UDMA_7, XFER_UDMA_6, XFER_PIO_0"}, None, ""),
        ({**FAST_AHCI, f"{LINK}/sata_spd": "3.0 Gbps"}, "link-speed", "both ends have 6 Gb/s"),
        ({**FAST_AHCI, f"{LINK}/sata_spd": "6.0 Gbps"}, None, ""),
        ({f"{SATA}/id": identify(SERIAL_SSD)}, None, ""),
        ({"target2:0:0/2:0:0:0/queue_depth": "1"}, "queue-depth", "NCQ is off"),
        (
            {f"{NVME}/max_link_width": "4"},
            "link-speed",
            "runs at 2.5 GT/s x1, though the drive has",
        ),
        ({f"{NVME}/max_link_speed": "8.0 GT/s PCIe"}, "link-speed", "has 8 GT/s x1"),
        ({"usb*/?-1/speed": "480"}, "link-speed", "480 Mb/s"),
    ],
)
@pytest.mark.linux
def test_a_planted_fault_and_no_other_is_flagged(tool, copy, changes, flaw, words):
    copy.plant(changes)
    findings = tool.json("info", "--sysroot", copy.root)["findings"]
    assert [finding["id"] for finding in findings] == ([flaw] if flaw else [])
    assert all(words in finding["text"] for finding in findings)


@pytest.mark.linux
def test_a_copy_with_files_missing_or_spoilt(tool, copy):
    files = sorted(
        path for path in copy.root.rglob("*") if path.is_file() and not path.is_symlink()
    )
    for index, path in enumerate(files):
        if path.name != "size" and index % 3 == 0:
            path.unlink()
        elif path.name != "size" and index % 3 == 1:
            path.write_bytes(b"\033[2J\xff-1e99")
    for arguments in [], ["dm-0"], ["-v"]:
        assert "\033" not in tool("info", "--sysroot", copy.root, *arguments).stdout


@pytest.mark.linux
def test_a_saved_description_is_shown_again(tool, copy):
    report = tool("info", "--sysroot", copy.root, "dm-0", "-o", "saved.json").stdout
    assert tool("show", "saved.json").stdout == report


def test_a_file_system_on_a_loop_device(tool, disks):
    point, loop = disks.filesystem("ext4", "-o", "noatime")
    facts = tool.json("info", point)["setups"][0]["facts"]
    assert facts["fs.type"] == "ext4" and "noatime" in facts["fs.options"]
    assert facts["driver"] == "loop" and facts["loop.file"] == str(loop.image)
    assert facts["device.size_bytes"] == int(shell("blockdev", "--getsize64", loop))
    assert facts["queue.scheduler"] == loop.settings()["scheduler"]
    assert (
        tool.json("run", point, "-w", "read", "--time", "10ms", "--size", "1m")["setups"][0][
            "facts"
        ]
        == facts
    )
    assert os.path.basename(loop.path) in tool("info").stdout


def test_info_does_not_open_a_device_that_it_has_nothing_to_ask(tool, disks, tmp_path):
    loop = disks.loop()
    tool.unsanitized("strace", "-o", tmp_path / "calls", "-e", "trace=open,openat")("info", loop)
    opens = [line for line in (tmp_path / "calls").read_text().splitlines() if f'"{loop}"' in line]
    assert opens and all("O_PATH" in line for line in opens)


@pytest.mark.linux
def test_memory_is_no_disk(tool):
    assert "in memory" in tool("info", "/dev/shm").stdout


def test_set_stays_and_prints_the_old_value_and_a_rule(tool, disks):
    loop = disks.loop()
    loop.set("read_ahead_kb", 48)
    report = tool("set", loop, "read-ahead-kb=96").stdout
    assert loop.settings()["read_ahead_kb"] == "96"
    assert "read-ahead-kb 48 96" in " ".join(report.split())
    assert 'ATTR{queue/read_ahead_kb}="96"' in report


def test_set_is_refused_while_a_run_would_undo_it(tool, disks):
    loop = disks.loop()
    loop.set("read_ahead_kb", 48)
    words = ["run", loop, "-w", "read", "--vary", "read-ahead-kb=8", "--time", "60", "--full-time"]
    with tool.start(*words) as run:
        try:
            wait_for(lambda: loop.settings()["read_ahead_kb"] == "8")
            assert "another ioverdict" in tool.refuses("set", loop, "read-ahead-kb=96")
        finally:
            run.terminate()


def test_a_refused_value_undoes_the_others(tool, disks):
    loop = disks.loop()
    before = loop.settings()
    other = "none" if before["scheduler"] != "none" else "mq-deadline"
    assert "max-sectors-kb" in tool.refuses("set", loop, f"scheduler={other}", "max-sectors-kb=1")
    assert loop.settings() == before


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["set", "{}"], "KEY=VALUE"),
        (["set", "{}", "scheduler"], "KEY=VALUE"),
        (["set", "{}", "write_cache=off"], "did you mean 'write-cache'"),
        (["set", "{}", "write-cache=0"], "neither on nor off"),
        (["set", "{}", "write-cache=off"], "no write-cache"),
        (["set", "{}", "nr-requests=8", "nr-requests=9"], "twice"),
        (["set", "{}", "mode=fast"], "no transfer mode"),
        (["set", "{}", "mode=UDMA5"], "ATA channel"),
        (["reinit", "{}"], "ATA channel"),
        (["reinit"], "one device"),
        (["info", "{}", "{}"], "one target"),
        (["info", "missing"], "No such file"),
        (["info", "/dev/null"], "not a directory"),
        (["info", "--sysroot", "."], "no copy of /sys"),
        (["run", "{}", "-w", "read", "--engine", "ata-dma"], "takes an ATA disk"),
        (["run", ".", "-w", "write", "--engine", "ata-pio"], "takes an ATA disk"),
    ],
)
def test_refusals(tool, disks, arguments, words):
    loop = disks.loop()
    assert words in tool.refuses(*(word.format(loop) for word in arguments))


def test_a_file_system_that_went_read_only_under_its_mount(tool, disks):
    point, _ = disks.filesystem()
    bound = disks.mount(point, "--bind")
    shell("mount", "-o", "remount,ro", point)
    assert tool.json("info", bound)["setups"][0]["facts"]["fs.options"].startswith("ro,")
