"""Made-up answers to IDENTIFY DEVICE, and what hdparm reads from them."""
import re
import struct

from conftest import shell

SERIAL = "SECRET0123"
COMMON = {
    0: 0x0040,
    1: 16383,
    3: 16,
    6: 63,
    47: 0x8010,
    49: 0x2F00,
    53: 0x0007,
    59: 0x0110,
    60: 0xFFFF,
    61: 0x0FFF,
    63: 0x0007,
    64: 0x0003,
    80: 0x00FE,
    82: 0x0061,
    83: 0x7400,
    84: 0x4000,
    85: 0x0061,
    86: 0x3400,
    87: 0x4000,
    100: 0x5970,
    101: 0x1D1C,
}
PARALLEL = {**COMMON, 88: 0x203F, 93: 0x600B, 21: 4096}
SERIAL_SSD = {**COMMON, 88: 0x407F, 75: 31, 76: 0x010E, 77: 0x0006, 80: 0x07F0, 169: 1, 217: 1}
DISKS = {
    "parallel": PARALLEL,
    "40 wires": {**PARALLEL, 88: 0x043F, 93: 0x400B},
    "pio": {**PARALLEL, 88: 0x003F, 85: 0x0041},
    "28 bits": {
        **PARALLEL,
        83: 0x5000,
        86: 0x1000,
        60: 0x1234,
        61: 0x0254,
        100: 0,
        101: 0,
        88: 0,
        63: 0x0407,
        59: 0x0108,
    },
    "ssd": SERIAL_SSD,
    "512e": {**SERIAL_SSD, 106: 0x6003, 209: 0x4000, 217: 7200, 169: 0, 102: 3, 75: 30},
    "4Kn": {**SERIAL_SSD, 106: 0x5000, 117: 2048, 76: 0x0106, 77: 0x0004, 59: 0x0100},
}


def sector_of(words, model="ACME Platter 3000"):
    sector = bytearray(struct.pack("<256H", *(words.get(index, 0) for index in range(256))))
    for index, text in (10, SERIAL.ljust(20)), (23, "FW 1.0a "), (27, model.ljust(40)):
        letters = text.encode()
        sector[2 * index : 2 * index + len(letters) : 2] = letters[1::2]
        sector[2 * index + 1 : 2 * index + len(letters) : 2] = letters[::2]
    sector[510] = 0xA5
    sector[511] = -sum(sector) % 256
    return bytes(sector)


def words_of(sector):
    """As hdparm --Istdout prints it."""
    words = [f"{word:04x}" for word in struct.unpack("<256H", sector)]
    return "".join(" ".join(words[at : at + 8]) + "\n" for at in range(0, 256, 8))


def hdparm_facts(dump):
    """None stands for a fact that must be absent."""
    text = shell("hdparm", "--Istdin", input=dump)

    def last(pattern, convert=str):
        found = re.findall(pattern, text, re.M)
        return convert(found[-1]) if found else None

    def mode(name):
        return name.upper().replace("MDMA", "MWDMA")

    return {
        "ata.model": last(r"Model Number: +(.*?) *$"),
        "ata.firmware": last(r"Firmware Revision: +(.*?) *$"),
        "ata.sectors": last(r"LBA\d* +user addressable sectors: *(\d+)", int),
        "ata.lba48": "LBA48" in text,
        "ata.sector_bytes": last(r"Logical.* Sector size: +(\d+)", int),
        "ata.physical_sector_bytes": last(r"Physical Sector size: +(\d+)", int),
        "ata.mode": last(r"\*([mu]dma\d)", mode),
        "ata.mode_max": last(r"\b([mu]dma\d)", mode),
        "ata.pio_max": last(r"\b(pio\d)", mode),
        "ata.multi_max": last(r"transfer: Max = (\d+)", int),
        "ata.multi_count": last(r"\tCurrent = (\d+)", int),
        "ata.write_cache": last(r"^\t +(\*?) *\tWrite cache", bool),
        "ata.look_ahead": last(r"^\t +(\*?) *\tLook-ahead", bool) or False,
        "ata.ncq_depth": last(r"Queue depth: (\d+)", int) if "(NCQ)" in text else None,
        "ata.link_max_gbps": last(r"signaling speed \((.*)Gb/s", float),
        "ata.rpm": last(r"Rotation Rate: (\d+)", int),
        "ata.trim": "TRIM supported" in text,
        "ata.buffer_bytes": last(r"buffer size += (\d+) KB", lambda kib: int(kib) * 1024),
        "ata.cable_wires": last(r"CBLID- (\w+)", {"above": 80, "below": 40}.get),
        "ata.checksum_correct": last(r"Checksum: (\w+)", lambda word: word == "correct"),
    }
