"""show, on IDENTIFY DEVICE data."""
import random

import pytest
from ata_sector import DISKS, PARALLEL, SERIAL, SERIAL_SSD, hdparm_facts, sector_of, words_of
from conftest import finding_ids, shell


def shown(tool, dump):
    return tool.json("show", "-", stdin=dump)


@pytest.mark.parametrize("disk", DISKS)
def test_it_agrees_with_hdparm(tool, disk):
    dump = words_of(sector_of(DISKS[disk]))
    expected = hdparm_facts(dump)
    result = shown(tool, dump)
    assert {key: result["setups"][0]["facts"].get(key) for key in expected} == expected
    assert SERIAL not in str(result)


@pytest.mark.parametrize(
    "command",
    [
        "cat",
        "xxd",
        "xxd -g1",
        "xxd -u",
        "hexdump",
        "hexdump -C",
        "hexdump -v",
        "od -x",
        "od -An -v -tx2",
        "od -Ax -tx1",
        "dd conv=swab",
    ],
)
def test_any_tools_dump_gives_the_same_facts(tool, tmp_path, command):
    sector = sector_of(SERIAL_SSD)
    (tmp_path / "raw").write_bytes(sector)
    shell("sh", "-c", f"{command} <raw >dump", cwd=tmp_path)
    assert (
        tool.json("show", "dump")["setups"][0]["facts"]
        == shown(tool, words_of(sector))["setups"][0]["facts"]
    )


@pytest.mark.parametrize(
    "spoil",
    [
        lambda dump: "Here it is, from 2009:\n\n$ hdparm --Istdout /dev/sda\n/dev/sda:\n"
        + dump
        + "Bye",
        lambda dump: "".join(f"> > {line}\r\n" for line in dump.upper().splitlines()),
        lambda dump: dump.replace("\n", " "),
        lambda dump: dump.replace(" ", "\t"),
    ],
)
def test_a_paste_is_read(tool, spoil):
    facts = shown(tool, spoil(words_of(sector_of(PARALLEL))))["setups"][0]["facts"]
    assert facts["ata.sectors"] == 0x1D1C5970 and facts["ata.checksum_correct"]


@pytest.mark.parametrize(
    "words, ids, text",
    [
        (PARALLEL, set(), "Nothing looks wrong"),
        (SERIAL_SSD, set(), "Nothing looks wrong"),
        (DISKS["pio"], {"transfer-mode"}, "PIO"),
        (DISKS["40 wires"], {"transfer-mode"}, "40-wire cable"),
        ({**SERIAL_SSD, 77: 0x0002}, {"link-speed"}, "1.5 Gb/s"),
    ],
)
def test_what_is_wrong_is_flagged(tool, words, ids, text):
    dump = words_of(sector_of(words))
    assert finding_ids(shown(tool, dump)) == ids
    assert text in " ".join(tool("show", "-", stdin=dump).stdout.split())


def test_a_changed_word_fails_the_checksum(tool):
    assert finding_ids(shown(tool, words_of(sector_of(PARALLEL)).replace("5970", "5971"))) == {
        "damaged"
    }


@pytest.mark.parametrize(
    "dump, words",
    [
        (words_of(sector_of(PARALLEL))[:-40], "496 bytes"),
        (words_of(sector_of(PARALLEL)) * 2, "1024 bytes"),
        (words_of(bytes(512)), "not what an ATA disk answers"),
        (words_of(sector_of({**PARALLEL, 0: 0x85C0})), "packet device"),
    ],
)
def test_bad_dumps_are_refused(tool, dump, words):
    assert words in tool.refuses("show", "-", stdin=dump)


def test_a_table_of_numbers_is_no_dump(tool):
    table = "1000 2000 3000 4000 5000 6000 7000 10000\n" * 32
    assert tool.json("show", "-", "-C", "2", stdin=table)["setups"][0]["phases"]


def test_a_disks_text_stays_text(tool):
    report = tool("show", "-", stdin=words_of(sector_of(PARALLEL, "Evil\033[2J disk"))).stdout
    assert "\033" not in report and "Evil\\x1b[2J" in report


def test_random_words_never_crash_it(tool):
    generator = random.Random(1)
    for _ in range(20):
        words = {
            index: generator.choice([0xFFFF, 0x7FFF, generator.getrandbits(16)])
            for index in range(1, 255)
        }
        dump = words_of(sector_of({**words, 3: 16, 47: 0x8010, 49: 0x0F00}))
        assert max(map(len, tool("show", "-", stdin=dump).stdout.splitlines())) <= 80


@pytest.mark.parametrize(
    "words", [{0: 0x848A}, {0: 0x844A}, dict.fromkeys([69, 230, 231, 232, 233], 0xFFFF)]
)
def test_flash_cards_and_unfilled_words_keep_their_size(tool, words):
    facts = shown(tool, words_of(sector_of({**PARALLEL, **words})))["setups"][0]["facts"]
    assert facts["ata.sectors"] == 0x1D1C5970
