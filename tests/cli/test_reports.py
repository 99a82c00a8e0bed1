"""Each format is read back by a program that is not ours: Chromium, cmark-gfm and Gnumeric."""
import csv
import gzip
import html.parser
import json
import math
import os
import pty
import random
import re
import shlex
import xml.etree.ElementTree

import pytest
from browser import Browser
from conftest import ROOT, shell

ALL_FORMATS = ["-o", "r.html", "-o", "r.md", "-o", "r.csv"]
SMALL = ["--size", "4m", "--time", "40ms"]
NAMES = [
    "<script>alert(1)</script><img src=x>",
    "\"'><b>&amp;",
    "a|b `c` *d* _e_ ~~f~~ \\ [g](http://h.invalid) $i$",
    "```",
    "=1+1",
    "+1+cmd",
    "-2,3;4",
    "@SUM(1) #12",
    "6.10",
    "true",
    "may-1",
    "5 pm",
    "(5)",
    "#N/A",
    "1. # é 磁盘 www.h.invalid",
    "\033[31mred\nline",
]


def phase(rates, name="read", **more):
    """Slices of a second. Of 10,000 latencies, 9,000 take 1 ms, 990 take 10 and 10 take 100."""
    mean = sum(rates) / len(rates)
    return dict(
        name=name,
        primary="ops_per_s",
        totals=dict(ops=sum(rates), seconds=len(rates)),
        metrics=dict(ops_per_s=dict(value=mean, samples=rates)),
        histograms=dict(read=dict(from_ns=[10**6, 10**7, 10**8], counts=[9000, 990, 10])),
        slices=dict(
            round=list(range(len(rates))),
            start_s=list(range(len(rates))),
            ops=rates,
            seconds=[1] * len(rates),
        ),
        **more,
    )


def planted(sides, **more):
    """The others are said to run at half the speed of the first."""
    first, *others = sides
    verdict = dict(metric="ops_per_s", primary=True, ratio=0.5, low=0.25, high=0.8, verdict="worse")
    return dict(
        format=1,
        design="interleaved",
        setups=[dict(name=name, facts=dict(disk=name), phases=sides[name]) for name in sides],
        comparisons=[
            dict(verdict, phase=own["name"], baseline=first, setup=name)
            for name in others
            for own in sides[name]
        ],
        **dict(dict(findings=[]), **more),
    )


def profile(ops, stacks):
    batch = dict(counters=dict(ops=ops, seconds=1), functions=dict(main=sum(stacks.values())))
    return dict(profile=dict(batches=[batch], stacks=stacks))


def pair():
    """b does twice the work of a, so only `new` and `gone` change for each operation."""
    before = profile(1000, {"main;kept": 1e9, "main;gone": 1e9})
    after = profile(2000, {"main;kept": 2e9, "main;new": 6e9})
    cliff = dict(cliff=dict(at_s=2))
    return planted(
        dict(
            a=[phase([1000, 2000, 3000, 4000], details=before)],
            b=[phase([1500, 1500, 500, 500], details=after | cliff)],
        ),
        run=dict(command="ioverdict run a b"),
        findings=[dict(id="throttled", status="proven", setup="b", against="a", text="A limit.")],
    )


def convert(tool, result, *options, status=0):
    (tool.directory / "in.json").write_text(json.dumps(result))
    return tool("show", "in.json", *ALL_FORMATS, *options, status=status).stdout


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    opened = Browser(tmp_path_factory.mktemp("chromium"))
    yield opened
    opened.close()


def each(browser, selector, expression="e.textContent"):
    return browser.value(f"[...document.querySelectorAll('{selector}')].map(e => {expression})")


X = "(r => r.x + r.width / 2)(e.getBoundingClientRect())"
Y = "(r => r.y + r.height / 2)(e.getBoundingClientRect())"


def test_the_page_leads_with_the_answer_and_draws_what_was_measured(tool, tmp_path, browser):
    convert(tool, pair())
    assert browser.open(tmp_path / "r.html") == [(tmp_path / "r.html").as_uri()]
    assert each(browser, "script, link, img") == []
    assert each(browser, "h1") == ["b is slower than a at read."]
    assert each(browser, "h1 + .cause") == ["Why (proven, throttled), bA limit.\n"]
    assert each(browser, ".command") == ["ioverdict run a b"]
    assert each(browser, "section:has(.w) td") == ["disk", "a", "b"]

    time = "section:nth-of-type(3)"
    rules = dict(zip(each(browser, f"{time} .y"), each(browser, f"{time} .y", Y)))
    heights = [rules[label] for label in ("1k/s", "2k/s", "3k/s", "4k/s")]
    assert each(browser, f"{time} .plot .c0 .p", Y) == pytest.approx(heights, abs=1.5)
    assert each(browser, ".event") == ["cliff"]

    ticks = dict(zip(each(browser, ".ratios .x i"), each(browser, ".ratios .rule", X)))
    assert each(browser, ".ratios .p", X) == pytest.approx([ticks["-50%"]], abs=1.5)
    start = each(browser, ".interval", "e.getBoundingClientRect().x")
    assert start == pytest.approx([ticks["-75%"]], abs=1.5)

    tips = each(browser, "section:nth-of-type(4) .plot .c0 .p", "e.dataset.v")
    tail = {tip.split(" at ")[1]: float(tip.split()[1]) for tip in tips}
    expected = {"50%": 1, "90%": 1, "95%": 10, "99.9%": 10, "99.95%": 100, "most": 100}
    assert {key: tail[key] for key in expected} == pytest.approx(expected, rel=0.01)


def test_a_result_without_histograms_or_slices_shows_its_percentiles(tool, tmp_path, browser):
    figures = dict(ops_per_s=50, latency_p50_ns=2e6, latency_p99_ns=7e6)
    bare = dict(name="read", metrics={key: dict(value=value) for key, value in figures.items()})
    convert(tool, planted(dict(a=[bare])))
    browser.open(tmp_path / "r.html")
    assert each(browser, "[data-v]", "e.dataset.v") == ["2.00 ms at 50%", "7.00 ms at 99%"]
    assert "Over time" not in each(browser, "h2")


def test_a_point_shows_its_value_under_the_pointer(tool, tmp_path, browser):
    convert(tool, pair())
    browser.open(tmp_path / "r.html")
    shown = "getComputedStyle(e, '::after').content"
    assert set(each(browser, "[data-v]", shown)) == {"none"}
    browser.point_at(".plot .c1 .p")
    assert set(each(browser, "[data-v]", shown)) == {"none", '"b: 1.50k/s at 1.00 s"'}


def test_the_flame_graph_compares_time_for_each_operation(tool, tmp_path, browser):
    convert(tool, pair())
    browser.open(tmp_path / "r.html")
    frames = each(browser, ".frames i", "[e.textContent, e.className, e.offsetWidth]")
    unit = frames[0][2] / 4
    assert [(name, heat, round(width / unit)) for name, heat, width in frames] == [
        *[("all", "more", 4), ("main", "more", 4), ("kept", "", 1), ("new", "more", 3)],
        *[("all", "more", 2), ("main", "more", 2), ("gone", "less", 1), ("kept", "", 1)],
    ]


def luminance(colour):
    channels = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.05 + sum(weight * c for weight, c in zip((0.2126, 0.7152, 0.0722), linear))


@pytest.mark.parametrize(
    "scheme, media, dark",
    [("light", "screen", False), ("dark", "screen", True), ("dark", "print", False)],
)
def test_text_has_the_contrast_that_wcag_asks(tool, tmp_path, browser, scheme, media, dark):
    convert(tool, pair())
    browser.open(tmp_path / "r.html", scheme=scheme, media=media)
    page = luminance(each(browser, "body", "getComputedStyle(e).backgroundColor")[0])
    assert (page < 0.5) == dark
    for colour in set(each(browser, "main *", "getComputedStyle(e).color")):
        assert abs(math.log(luminance(colour) / page)) >= math.log(4.5), colour


@pytest.mark.parametrize(
    "command, charts",
    [
        (["run", "-w", "read,randrw", *SMALL], {"latency", "time per op"}),
        (["run", "-w", "randread", "--vary", "bs=4k,16k,64k", *SMALL], {"bs", "change"}),
        (["run", ".", ".", "-w", "zones,overhead,seek", "--bs", "64k", *SMALL], {"latency"}),
        (["run", "-w", "write", "--sustained", *SMALL], {"latency"}),
        (["run", "-w", "bonnie", "--size", "1m", "--runs", "2"], {"real time"}),
        (["run", "-w", "postmark", "--runs", "3"], {"repeat", "percentile"}),
        (["run", "--command", "true", "--command", "ls", "--runs", "3"], {"real time", "change"}),
        (["compare", "old", "new"], {"value", "change"}),
        (["show", ROOT / "tests" / "fixtures" / "format-1.json"], {"size of a request"}),
        (["info", "."], set()),
    ],
    ids="one sweep curves sustained bonnie postmark commands numbers saved info".split(),
)
def test_every_kind_of_result_takes_every_format(tool, tmp_path, browser, command, charts):
    (tmp_path / "old").write_text("1\n2\n3\n")
    (tmp_path / "new").write_text("4\n5\n7\n")
    printed = tool(*command, "-v", *ALL_FORMATS).stdout
    assert printed.isascii() and max(map(len, printed.splitlines())) <= 80
    browser.open(tmp_path / "r.html", width=360)
    answer = each(browser, "h1")[0]
    assert " ".join(printed.split()).startswith(answer)
    assert Markdown(tmp_path / "r.md").texts["strong"][0] == answer
    assert charts <= set(each(browser, ".x span, .y-title"))
    each(browser, "details", "e.open = true")
    assert browser.value("document.documentElement.scrollWidth") == 360
    rows = list(csv.reader((tmp_path / "r.csv").read_text("utf-8-sig").splitlines()))
    assert len(rows) > 2 and {len(row) for row in rows} == {12}


class Markdown(html.parser.HTMLParser):
    """The text of each element, as GitHub's parser makes them."""

    def __init__(self, path):
        super().__init__()
        self.texts, self.within = {}, []
        extensions = ["-e", "table", "-e", "autolink", "-e", "strikethrough", "--unsafe"]
        self.feed(shell("cmark-gfm", *extensions, path))

    def handle_starttag(self, tag, attributes):
        self.within.append(tag)
        self.texts.setdefault(tag, []).append("")

    def handle_endtag(self, tag):
        self.within.remove(tag)

    def handle_data(self, data):
        for tag in self.within:
            self.texts[tag][-1] += data


def spreadsheet(path):
    """Rows by heading, with numbers as floats. A formula has no type, and fails."""
    shell("ssconvert", path, path.with_suffix(".gnumeric"), env=dict(os.environ, LC_ALL="C.UTF-8"))
    rows = {}
    tree = xml.etree.ElementTree.parse(gzip.open(path.with_suffix(".gnumeric")))
    for cell in tree.iterfind(".//{*}Cell"):
        kind = {"40": float, "60": str}[cell.get("ValueType")]
        rows.setdefault(cell.get("Row"), {})[cell.get("Col")] = kind(cell.text)
    heading = rows.pop("0")
    return [{heading[column]: value for column, value in row.items()} for row in rows.values()]


def test_names_stay_text_in_every_format(tool, tmp_path, browser):
    findings = [
        dict(id=name, status="note", text=name, evidence=[name], next=name) for name in NAMES
    ]
    sides = {name: [phase([1, 2, 3], details=profile(1, {name: 1e9}))] for name in NAMES}
    printed = convert(tool, planted(sides, findings=findings, run=dict(command="```\nx")), "-v")
    shown = [name.replace("\033", "\\x1b").replace("\n", "\\x0a") for name in NAMES]
    assert "\033" not in printed + "".join(path.read_text() for path in tmp_path.glob("r.*"))

    browser.open(tmp_path / "r.html", width=360)
    assert each(browser, "script, img, b:not(.title)") == []
    assert each(browser, ".ratios .name") == shown[1:] and each(browser, ".note li") == shown
    assert f"{shown[1]}: 1.00/s at 1.00 s" in each(browser, "[data-v]", "e.dataset.v")
    assert browser.value("document.documentElement.scrollWidth") == 360

    markdown = Markdown(tmp_path / "r.md").texts
    assert set(markdown) <= set("p strong ul li pre code table thead tbody tr th td".split())
    assert set(shown) <= set(markdown["td"]) & set(markdown["li"])
    assert {"@SUM", "#12", "```\nx\n"} <= set(markdown["code"])

    rows = spreadsheet(tmp_path / "r.csv")
    assert [row["setup"] for row in rows if row["kind"] == "metric"] == shown


def test_a_spreadsheet_reads_the_figures_as_numbers(tool, tmp_path):
    convert(tool, pair(), "-v")
    rows = spreadsheet(tmp_path / "r.csv")
    about = dict(setup="b", phase="read", name="ops_per_s")
    assert dict(about, kind="metric", value=1000, unit="ops/s") in rows
    assert dict(about, kind="sample", value=500, unit="ops/s", at=3) in rows
    ratio = dict(value=0.5, low=0.25, high=0.8, baseline="a", verdict="worse")
    assert dict(about, kind="ratio", **ratio) in rows
    assert dict(about, kind="function", name="main", value=8e9, unit="ns") in rows
    assert dict(kind="fact", setup="b", name="disk", text="b") in rows


@pytest.mark.parametrize("setups, phases, slices", [(1, 1, 30000), (2, 8, 800), (64, 8, 60)])
def test_a_long_run_makes_a_small_page_that_keeps_its_stall(tool, tmp_path, setups, phases, slices):
    rates = [1000] * slices
    rates[slices // 3] = 0
    sides = {f"disk{i}": [phase(rates, f"load{j}") for j in range(phases)] for i in range(setups)}
    assert re.search(r"^ +0 \| +[x=]$", convert(tool, planted(sides), "-v"), re.M)
    page = (tmp_path / "r.html").read_text()
    assert len(page) < 2e6
    assert ",100.0 " in re.search('<polygon points="(.*?)"', page)[1]
    assert ("Charts left out" in page) == (setups == 64)


def test_a_page_of_many_set_ups_cuts_its_longest_sections(tool, tmp_path, browser):
    phases = [phase([1, 2, 3], f"load{j}") for j in range(8)]
    convert(tool, planted({f"{'d' * 900}{i}": phases for i in range(128)}, run=dict(command="x")))
    assert 1e6 < (tmp_path / "r.html").stat().st_size <= 2e6
    browser.open(tmp_path / "r.html")
    ends = dict(each(browser, "section", "[e.firstChild.textContent, e.lastChild.textContent]"))
    assert ends["Figures"].startswith("The rest is left out") and ends["How it was made"] == "x"
    assert (tmp_path / "r.csv").read_text().count("\nmetric,") == 128 * 8


def test_the_answer_counts_the_phases_that_it_has_no_room_for(tool):
    phases = [phase([1], f"load{j}") for j in range(40)]
    printed = " ".join(convert(tool, planted(dict(a=phases, b=phases))).split())
    assert "load9, load10 and 29 more." in printed


def test_wide_names_of_one_key_head_their_columns_by_value(tool):
    sides = {f"write-cache={state}": [phase([1])] for state in ("on", "off")}
    assert re.search("^write-cache= +on +off +change", convert(tool, planted(sides)), re.M)


def test_seek_is_drawn_against_its_distance(tool, tmp_path, browser):
    times = {"seek": 9, "seek/track": 4, "seek/quarter": 8, "seek/half": 11, "seek/full": 17}
    phases = [
        dict(name=name, workload="seek", metrics=dict(latency_mean_ns=dict(value=ms * 1e6)))
        for name, ms in times.items()
    ]
    convert(tool, planted(dict(a=phases)))
    browser.open(tmp_path / "r.html")
    tips = ["4.00 ms at 0", "8.00 ms at 25", "11.0 ms at 50", "17.0 ms at 100"]
    assert each(browser, "[data-v]", "e.dataset.v") == tips


def test_zones_are_drawn_on_one_scale(tool, tmp_path, browser):
    sides = {
        name: [phase([1], "zones", details=dict(curve=[[0, rate], [4096, 0]]))]
        for name, rate in dict(a=200, b=100).items()
    }
    fast, slow = map(len, re.findall("#+", convert(tool, planted(sides))))
    assert fast == 2 * slow
    browser.open(tmp_path / "r.html")
    assert "b: 100 B/s at 0 B" in each(browser, "[data-v]", "e.dataset.v")


def test_a_long_command_can_be_pasted_from_the_terminal(tool):
    words = ["/mnt/" + "a" * 50, "it's a #1 " * 4, "--vary", "bs=4k,16k,64k,256k", "-w", "read"]
    command = f"printf '%s\\n' {shlex.join(words)} # and a remark that does not fit on that line"
    findings = [dict(id="noisy", status="note", text="Noisy.", next=command)]
    printed = convert(tool, planted(dict(a=[phase([1])]), findings=findings))
    pasted = printed.split("Next:")[1].split("\n\n")[0]
    assert shell("sh", "-ec", pasted).splitlines() == words
    assert max(map(len, printed.splitlines())) <= 80


def test_absurd_numbers_break_no_chart(tool, tmp_path):
    chance = random.Random(1)
    saved = json.loads((ROOT / "tests" / "fixtures" / "format-1.json").read_text())

    def spoil(value, key=""):
        if isinstance(value, dict):
            return {name: spoil(inner, name) for name, inner in value.items()}
        if key in ("format", "tolerance", "round", "from_ns", "counts"):
            return value
        if isinstance(value, list):
            return [spoil(inner) for inner in value]
        if type(value) in (int, float) and chance.random() < 0.2:
            return chance.choice([0, -1, 1e-300, 1.7e308, -1.7e308])
        return value

    for result in [saved, pair()] * 6:
        convert(tool, spoil(result), "-v")
        places = re.findall('(?:style|points)="(.*?)"', (tmp_path / "r.html").read_text())
        assert not re.search("nan|inf", " ".join(places))


def test_terminal_plots_put_values_on_their_rows(tool):
    assert "by percentile" not in convert(tool, pair())
    plot = convert(tool, pair(), "-v").split("read: operations by time measured\n")[1]
    rows = dict(line.split("|") for line in plot.splitlines()[:9])
    columns = {label.strip(): row.find("x") for label, row in rows.items()}
    assert (
        columns["0"] == -1 < columns["1k/s"] < columns["2k/s"] < columns["3k/s"] < columns["4k/s"]
    )


@pytest.mark.parametrize("locale, plain", [("C", True), ("", True), ("en_GB.utf8", False)])
def test_the_c_locale_gets_plain_text_even_on_a_terminal(tool, locale, plain):
    tool.environment.update(TERM="xterm", NO_COLOR="", LC_ALL="", LC_CTYPE="", LANG=locale)
    piped = convert(tool, planted(dict(a=[phase([1, 2, 3])])), "-v")
    ours, theirs = pty.openpty()
    tool("show", "in.json", "-v", stdout=theirs)
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        text = terminal.read(1 << 16).decode()
    assert piped.isascii() and "\033" not in piped
    assert text.isascii() == ("\033" not in text) == plain


def test_an_unknown_ending_is_refused_before_any_work(tool):
    assert ".html, .md or .csv" in tool.refuses("run", "-o", "report.pdf")


def test_many_knees_make_a_table_and_one_cause_is_told_once(tool):
    sides = {f"depth={depth}": [phase([depth], name) for name in "wxyz"] for depth in (1, 2, 4)}
    places = dict(w="inside", x="inside", y="last", z="first")
    knees = [dict(phase=name, key="depth", setup="depth=2", place=places[name]) for name in places]
    cause = dict(id="queue-depth", status="likely", setup="depth=1", phase="w", text="Shallow.")
    findings = [dict(cause, against="depth=2"), dict(cause, against="depth=4")]
    printed = " ".join(convert(tool, planted(sides, knees=knees, findings=findings)).split())
    assert printed.startswith("2 of the 4 sweeps have a knee") and "y still gains at" in printed
    assert "Shallow. Likewise against depth=4." in printed
