"""Disks with a bad sector. Errors change how the kernel drives a disk, so each test has its own."""
import pytest
from conftest import finding_ids
from guest import booted

BAD = 1003


@pytest.fixture(scope="module")
def guest():
    with booted([f"ide,eio={BAD}"] * 2 + [f"ahci,eio={BAD}"] * 3) as machine:
        yield machine


@pytest.mark.parametrize(
    "disk, options, words",
    [
        ("IDE0", "--engine ata-pio --bs 512", f"READ SECTORS of sector {BAD} failed"),
        ("IDE0", "--engine ata-multi --bs 4k", "READ MULTIPLE of sectors 1000 to 1007 failed"),
        ("IDE0", "--engine ata-dma --bs 512", f"READ DMA of sector {BAD} failed"),
        ("AHCI0", "--engine ata-dma --bs 1m", "READ DMA EXT of sectors 768 to 1023 failed"),
        ("AHCI1", "--engine ata-ncq --bs 512", f"READ FPDMA QUEUED of sector {BAD} failed"),
    ],
)
def test_a_failed_command_is_told_in_words(guest, disk, options, words):
    message = guest(f"ioverdict run /dev/${disk} -w read --size 1m --full-time {options}", status=3)
    assert words in message and "aborted" in message


@pytest.mark.parametrize(
    "disk, note, key, good",
    [
        ("IDE1", "transfer-mode", "ata.mode", "MWDMA2"),
        ("AHCI2", "queue-depth", "ata.ncq", True),
    ],
)
def test_reinit_lifts_what_errors_lowered(guest, disk, note, key, good):
    device = f"/dev/$(disk {disk})"
    assert guest.facts(device)[key] == good
    guest(f"for i in 1 2 3; do ! dd if={device} of=/dev/null skip={BAD} count=1 iflag=direct; done")
    result = guest.json(f"info {device}")
    lowered = result["setups"][0]["facts"][key]
    assert lowered != good and note in finding_ids(result)
    guest(f"blockdev --setro {device}; echo 48 >/sys/block/$(disk {disk})/queue/read_ahead_kb")
    changes = guest.json(f"reinit {device}")["run"]["changes"]
    assert (key, lowered, good) in [(each["key"], each["old"], each["new"]) for each in changes]
    assert guest(f"cd /sys/block/$(disk {disk}); echo $(cat ro queue/read_ahead_kb)") == "1 48"
    assert not guest.json(f"info {device}")["findings"]
