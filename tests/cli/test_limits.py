"""Each refusal of docs/limits.md, under a cap on memory and CPU time; and files as people save them."""
import json

import pytest
from conftest import MIB, ROOT

SHOW = "show f"
FIO = "fio --dry-run f"
POSTMARK = "run . --dry-run --postmark f"
RUN = "run . --dry-run -w randread "
JOB = "[j]\nsize=1m\n"


def capped(tool, mebibytes=256):
    """The cap on time is about ten times what the largest case needs."""
    return tool.unsanitized("prlimit", f"--as={mebibytes * MIB}", "--cpu=20", "--core=0")


def phase(name="p", speed=1000, **more):
    return dict(name=name, metrics=dict(ops_per_s=dict(value=speed)), **more)


def result(*setups, **more):
    setups = [dict(name=f"s{i}", phases=phases) for i, phases in enumerate(setups)]
    return json.dumps(dict(format=1, setups=setups, **more))


def listed(count, form, separator=","):
    return separator.join(form.format(i + 1) for i in range(count))


# The command, the file or its beginning, the size that it is extended to, and the limit as it is named.
PAST = {
    "set-ups": (RUN + "--vary depth=" + listed(257, "{}"), "", 0, "256"),
    "jobs": (RUN + "--jobs 1025", "", 0, "1024"),
    "depth": (RUN + "--depth 16385", "", 0, "16384"),
    "bs": (RUN + "--bs 1025m", "", 0, "1 GiB"),
    "buffers": (RUN + "--bs 1g --jobs 1024", "", 0, "memory"),
    "size": (RUN + "--size 1025p", "", 0, "1 EiB"),
    "runs": ("run --dry-run --command true --runs 100001", "", 0, "100000"),
    "warmup": ("run --dry-run --command true --warmup 1001", "", 0, "1000"),
    "time": (RUN + "--time 721h", "", 0, "30 days"),
    "ssh timeout": (RUN + "--ssh-timeout 721h", "", 0, "30 days"),
    "sides": ("compare" + " f" * 4097, "1\n", 0, "4096"),
    "numbers": (SHOW, "1\n", 1025 * MIB, "1 GiB"),
    "column": (SHOW + " --column 10001", "7 " * 10001, 0, "past the limit of 10000"),
    "value": (SHOW, "1\n2e150\n", 0, "1e150"),
    "result": (SHOW, '{"format": 1', 257 * MIB, "256 MiB"),
    "result set-ups": (SHOW, lambda: result(*[[]] * 4097), 0, "4096 set-ups"),
    "phases": (SHOW, lambda: result([phase()] * 16385), 0, "16384 phases"),
    "slices": (SHOW, lambda: result([phase(slices=dict(round=[0] * 1000001))]), 0, "1000000 sl"),
    "commands": (SHOW, listed(1001, "$ time x{}\nreal 1\nuser 0\nsys 0\n", ""), 0, "1000 diff"),
    "job file": (FIO, JOB, 5 * MIB, "4 MiB"),
    "includes": (FIO, JOB + "include empty\n" * 20000, 0, "20000 files"),
    "included text": (FIO, JOB + "include long\n" * 500, 0, "4 MiB"),
    "nesting": (FIO, JOB + "include again\n", 0, "16 deep"),
    "sections": (FIO, JOB * 4097, 0, "4096 jobs"),
    "clones": (FIO, JOB + "numjobs=4097", 0, "4096"),
    "files": (FIO, JOB + "numjobs=1001\nnrfiles=1000", 0, "1000000"),
    "long paths": (FIO, f"[{'j' * 500}]\nfilesize=4k\nnrfiles=1000000", 0, "256 MiB"),
    "long name": (FIO, f"[{'j' * 513}]", 0, "512 bytes"),
    "long value": (FIO, JOB + "description=" + "x" * 262145, 0, "256 KiB"),
    "arithmetic": (FIO, JOB + "bs=" + "(" * 10000 + "1" + ")" * 10000, 0, "deep"),
    "bssplit": (FIO, JOB + "bssplit=" + listed(65, "{}k/1", ":"), 0, "64"),
    "zones": (FIO, JOB + "random_distribution=zoned" + ":1/1" * 65, 0, "64 zones"),
    "config": (POSTMARK, "run\n", 900 * MIB, "1 MiB"),
    "endless config": ("run . --dry-run --postmark /dev/zero", "", 0, "1 MiB"),
    "loads": (POSTMARK, "load f\n", 0, "32 files"),
    "config runs": (POSTMARK, "run\n" * 65, 0, "64 runs"),
    "locations": (POSTMARK, listed(65, "set location +d{}", "\n"), 0, "64 locations"),
    "number": (POSTMARK, "set number 100000001", 0, "to 100000000"),
    "transactions": (POSTMARK, "set transactions 1000000001", 0, "to 1000000000"),
    "subdirectories": (POSTMARK, "set subdirectories 1000001", 0, "to 1000000"),
    "file size": (POSTMARK, "set size 1073741824", 0, "to 1073741823"),
    "write block": (POSTMARK, "set write 67108865", 0, "to 67108864"),
    "block": (POSTMARK, "set read 67108865", 0, "to 67108864"),
}


@pytest.mark.parametrize("case", PAST)
def test_input_past_a_limit_is_refused_cheaply(tool, tmp_path, case):
    command, text, size, limit = PAST[case]
    for name, content in dict(empty="", long="#" * 10000, again="include again").items():
        (tmp_path / name).write_text(content)
    with open(tmp_path / "f", "w") as file:
        file.write(text() if callable(text) else text)
        if size:
            file.truncate(size)
    assert limit in capped(tool).refuses(*command.split())


def test_a_paste_past_its_limit_is_not_searched(tool, tmp_path):
    with open(tmp_path / "f", "w") as file:
        file.write("real 1.0\nuser 0.1\nsys 0.2\n")
        file.truncate(257 * MIB)
    assert "limit of 256 MiB" in capped(tool, 1024).refuses("show", "f")


def test_a_file_past_the_limit_is_not_searched_for_a_dump(tool):
    dump = (ROOT / "tests/fuzz/inputs/identify/seed-hexdump").read_text()
    assert "ata.model" in capped(tool)("show", "-", "--json", stdin=dump.ljust(65536, "\n")).stdout
    assert "Nor was any" in capped(tool).refuses("show", "-", stdin=dump.ljust(65537, "\n"))


def test_devices_past_the_limit_are_left_out_aloud(tool):
    text = listed(2100, "ata{}.00: ATA-8: DISK, 1, max UDMA/133\n", "")
    report = " ".join(capped(tool)("show", "-", stdin=text).stdout.split())
    assert "devices past the limit of 2000 are left out" in report


def test_a_result_with_thousands_of_phases_is_judged(tool, tmp_path):
    sides = [[phase(f"p{i}", speed) for i in range(8192)] for speed in (1000, 1100)]
    (tmp_path / "f").write_text(result(*sides))
    capped(tool, 512)("show", "f", "-o", "r.json", "-o", "r.html")
    comparisons = json.loads((tmp_path / "r.json").read_text())["comparisons"]
    assert [entry["phase"] for entry in comparisons] == [f"p{i}" for i in range(8192)]
    assert {round(entry["ratio"], 6) for entry in comparisons} == {1.1}


def test_thousands_of_findings_are_told_once(tool):
    findings = [dict(id="noisy", text="It varies.", phase=f"p{i}") for i in range(50000)]
    text = result([phase("p0"), phase("p1")], findings=findings)
    report = " ".join(capped(tool)("show", "-", stdin=text).stdout.split())
    assert "It varies. Likewise p1, p2, p3, p4, p5 and 49994 more." in report


def test_a_result_that_a_script_rewrote_with_fractions_opens(tool):
    text = (ROOT / "tests/fixtures/format-1.json").read_text()
    rewritten = json.dumps(json.loads(text, parse_int=float))
    judged = [tool.json("compare", "-", stdin=it)["comparisons"] for it in (text, rewritten)]
    assert judged[0] and judged[0] == judged[1]


def test_a_result_in_a_fence_is_named(tool):
    fenced = f"```json\n{result([phase()])}\n```\n"
    assert "other text before a result file" in tool.refuses("show", "-", stdin=fenced)


def test_a_config_from_a_web_page_has_no_break_spaces(tool, tmp_path):
    (tmp_path / "f").write_text("set\xa0number\xa0123\nrun\n", encoding="utf-8")
    assert "123" in tool(*POSTMARK.split()).stdout


def test_fio_json_with_sorted_keys_gives_the_same_figures(tool):
    report = json.loads((ROOT / "tests/fixtures/pastes/fio.json").read_text())
    report["disk_util"] = [dict(name="sda")]
    read = [tool.json("show", "-", stdin=json.dumps(report, sort_keys=it)) for it in (False, True)]
    assert read[0]["setups"][0]["phases"] and read[0]["setups"] == read[1]["setups"]
