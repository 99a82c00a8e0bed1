"""`compare` and `show`, against SciPy and known truths."""
import json
import math
import random
import resource
import statistics

import pytest
from conftest import MIB, ROOT, comparison_of, finding_ids, phase_of
from scipy import integrate, optimize, stats

FIXTURES = ROOT / "tests" / "fixtures"
RELEASED = sorted(FIXTURES.glob("0.*/*.json")) + [FIXTURES / "format-1.json"]


@pytest.fixture
def columns(tmp_path):
    def write(*sets):
        for index, values in enumerate(sets):
            (tmp_path / f"set{index}").write_text("".join(f"{value!r}\n" for value in values))
        return [f"set{index}" for index in range(len(sets))]

    return write


def samples_of(result, side=0):
    return phase_of(result, "value", side)["metrics"]["value"]["samples"]


@pytest.mark.parametrize("seed", range(6))
def test_statistics_agree_with_scipy(tool, columns, seed):
    draw = random.Random(seed)
    a, b = (
        [draw.gauss(mean, draw.uniform(1, 5)) for _ in range(draw.randint(3, 40))]
        for mean in (100, 103)
    )
    result = tool.json("compare", *columns(a, b), "--tolerance", 0)
    entry = comparison_of(result, "value")
    for name, equal_variances in ("welch", False), ("pooled", True):
        test, peer = entry[name], stats.ttest_ind(b, a, equal_var=equal_variances)
        assert test["p"] == pytest.approx(peer.pvalue, rel=1e-9)
        half_width = stats.t.ppf(0.975, test["degrees"]) * test["difference"] / peer.statistic
        assert test["high"] - test["difference"] == pytest.approx(half_width, rel=1e-6)
    assert (entry["verdict"] != "undecided") == (entry["welch"]["p"] < 0.05)
    assert entry["ratio"] == pytest.approx(statistics.mean(b) / statistics.mean(a))
    assert phase_of(result, "value")["metrics"]["value"]["stddev"] == pytest.approx(
        statistics.stdev(a)
    )


def test_a_large_offset_loses_no_digits(tool, columns):
    values = [10000000.2] + [10000000.1, 10000000.3] * 500
    figure = phase_of(tool.json("show", *columns(values)), "value")["metrics"]["value"]
    assert figure["value"] == 10000000.2
    assert figure["stddev"] == pytest.approx(statistics.stdev(values), rel=1e-13)


def test_the_report_has_summary_plot_and_tests(tool, columns):
    files = columns([50, 200, 150, 400, 750, 400, 150], [150, 400, 720, 500, 930])
    text = tool("compare", *files, "-v").stdout
    assert ["x", "set0", "7", "50", "200", "300", "750", "238.04761"] in map(
        str.split, text.splitlines()
    )
    assert "Welch" in text and "Student" in text and "\n| x" in text
    assert "Student" not in tool("compare", *files).stdout


@pytest.mark.parametrize(
    "a, b, options, verdict",
    [
        ([100, 101, 99], [120, 121, 119], [], "worse"),
        ([100, 101, 99], [120, 121, 119], ["--higher-is-better"], "better"),
        ([100, 100.1, 99.9], [101, 101.1, 100.9], [], "same"),
        ([100, 100.1, 99.9], [101, 101.1, 100.9], ["--tolerance", 0], "worse"),
        ([100], [200], [], "undecided"),
        ([100, 101, 99, 100], [200], [], "worse"),
        ([5, 5, 5], [7, 7, 7], [], "worse"),
        ([0, 0, 0], [0, 0, 0], [], "same"),
        ([0, 0, 0], [3, 4, 3.5, 3.2], [], "worse"),
        ([-10, -11, -9], [-20, -21, -19], [], "better"),
        ([-1, 0, 1], [-1.5, 0, 1.5], [], "undecided"),
    ],
)
def test_edge_cases(tool, columns, a, b, options, verdict):
    files = columns(a, b)
    entry = comparison_of(tool.json("compare", *files, *options), "value")
    assert entry["verdict"] == verdict
    assert ("ratio" in entry) == (sum(a) > 0)
    assert not {"nan", "-nan", "inf"} & set(tool("compare", *files, *options, "-v").stdout.split())


def test_undecided_says_how_many_more_runs(tool, columns):
    pattern = [-1, 0, 1]
    entry = comparison_of(
        tool.json(
            "compare", *columns([100 + 5 * x for x in pattern], [110 + 5 * x for x in pattern])
        ),
        "value",
    )
    assert entry["verdict"] == "undecided"
    repeats = math.ceil((3 + entry["more_runs"]) / 3)
    assert 2 <= repeats <= 4
    files = columns(
        [100 + 5 * x for x in pattern * repeats], [110 + 5 * x for x in pattern * repeats]
    )
    assert comparison_of(tool.json("compare", *files), "value")["verdict"] == "worse"


def test_the_same_numbers_twice(tool, columns):
    assert "duplicate-sample" in finding_ids(
        tool.json("compare", *columns([1, 2, 4], [9, 8, 7], [4, 1, 2]))
    )
    assert "duplicate-sample" not in finding_ids(
        tool.json("compare", *columns([1, 2, 6], [1, 3, 5]))
    )


@pytest.mark.parametrize(
    "text, options",
    [
        ("1.5\n2\n3.25", []),
        ("\ufeff# times\r\n\r\n1.5\t\r\n 2 # second\r\n+3.25e0\r\n", []),
        ("Build times, run 2\nseconds\n1.5\n2\n3.25\n", []),
        ("1.5 real 9 user\n2 real 8 user\n3.25 real 7 user\n", []),
        ("real 1.5\nreal 2\nreal 3.25\n", []),
        ('run,seconds\n1,"1.5"\n,\n2,2\n3,3.25\n', ["--column", "Seconds"]),
        ("run;seconds\n1;1,5\n2;2\n3;3,25\n", ["--column", 2]),
        ("a\tb\n\t1.5\n7\t2\n8\t3.25\n9\t\n", ["-C", "b"]),
        ("1,5\n2\n3,25\n", ["--decimal-comma"]),
        ("host,seconds,load\na,1.5,n/a\nb,2,7\nc,3.25,8\n", []),
        ("host,seconds\nR&amp;D,1.5\nb,2\nc,3.25\n", []),
        ("host,seconds,load\nz,,6\na,1.5,7\nb,2,7\nc,3.25,8\n", []),
        ("Machine,box\nRuns,3\nhost,seconds\na,1.5\nb,2\nc,3.25\n", []),
        ("Build times, sorted\n1,5 s\n2 s\n3,25 s\n", []),
    ],
)
def test_columns_as_people_save_them(tool, text, options):
    assert samples_of(tool.json("show", "-", *options, stdin=text)) == [1.5, 2, 3.25]


@pytest.mark.parametrize(
    "text, wanted",
    [
        ("", "is empty"),
        ("no numbers\nhere\n", "no column of numbers"),
        ("1\n2\nNaN\n", "input:3: 'NaN'"),
        ("nan\n2\n", "input:1: 'nan'"),
        ("1\n1e999\n", "input:2:"),
        ("1\n2x\n", "input:2: '2x'"),
        ("1,5\n2,5\n", "--decimal-comma"),
        ("a;1,234\nb;2,345\n", "thousands"),
        ("900 ms\n1.2 s\n", "input:2: 's' is not the unit"),
        ("2024 results\n1\n2\n", "title"),
        ("a,1.5\nb,2.5\ntotal,4\n", "input:3:"),
        ("```\n1\nn/a\n```\n", "input:3:"),
        ("real 1.5\nuser 1.2\n", "input:2:"),
        ("900 msec\n1.2 seconds\n", "not the unit"),
        ("1,234.5\n2,345.5\n", "one number or two"),
        ("iops;ms\n15.230;1,25\n999;2,5\n", "input:2: '15.230' may have a point for thousands"),
        ("host,iops,ms\na,n/a,1\nb,200,2\n", "input:2: 'n/a'"),
        ("1\n#DIV/0!\n2\n", "input:2: '#DIV/0!'"),
        ("1\0\n", "UTF-16"),
        ('{"format": 1, "setups": [{"na', "cut off"),
        ('{"format": 2, "setups": []}', "later version"),
        ('{"results": []}', "not an ioverdict result"),
        (
            '{"format": 1, "setups": [{"name": "a", "phases": [{"name": "p", "metrics": {"value": 1}}]}]}',
            "phase 'p'",
        ),
    ],
)
def test_bad_input_names_its_cause(tool, tmp_path, columns, text, wanted):
    (tmp_path / "input").write_text(text)
    assert wanted in tool.refuses("compare", *columns([1, 2]), "input")


def test_no_line_is_dropped_in_silence(tool):
    assert "line 2" in tool.json("show", "-", stdin="seconds\nn/a\n1\n2\n")["remarks"][0]
    assert "remarks" not in tool.json("show", "-", stdin="seconds\n1\n2\n")
    assert "stdin:2" in tool.refuses("show", "-", "-C", "b", stdin="a,b\n1,n/a\n2,3\n")


def test_a_huge_file_is_refused_unread(tool, tmp_path):
    with open(tmp_path / "huge", "wb") as file:
        file.truncate(2048 * MIB)
    assert "limit" in tool.unsanitized().refuses(
        "show", "huge", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (200 * MIB,) * 2)
    )


@pytest.fixture
def runs(tmp_path):
    """Saves a run for each rate. Its slices agree closely, as they do in life."""

    def save(name, rates, kernel="6.1", size=4096):
        (tmp_path / name).mkdir(exist_ok=True)
        for rate in rates:
            metric = {"value": rate, "samples": [rate + step / 100 for step in range(-20, 21)]}
            phase = {"name": "randread", "params": {"bs": size}, "metrics": {"ops_per_s": metric}}
            (tmp_path / name / f"{rate}.json").write_text(
                json.dumps(
                    {
                        "format": 1,
                        "run": {"id": f"{name}{rate}"},
                        "setups": [
                            {
                                "name": "disk",
                                "facts": {"kernel.release": kernel, "fs.type": "xfs"},
                                "phases": [phase],
                            }
                        ],
                    }
                )
            )
        return name

    return save


def test_the_unit_is_the_run(tool, runs):
    old, new = runs("old", [1000, 1100, 900]), runs("new", [1150, 1050, 950], kernel="6.12")
    result = tool.json("compare", old, new)
    assert sorted(phase_of(result, "randread")["metrics"]["ops_per_s"]["samples"]) == [
        900,
        1000,
        1100,
    ]
    assert comparison_of(result, "ops_per_s")["verdict"] == "undecided"
    assert finding_ids(result) == {"not-interleaved"}
    text = " ".join(tool("compare", old, new).stdout.split())
    assert "kernel.release: 6.1 against 6.12" in text and "xfs" not in text and "more runs" in text
    entry = comparison_of(tool.json("compare", "old/900.json", "new/1150.json"), "ops_per_s")
    assert entry["verdict"] == "undecided" and "low" not in entry
    assert entry["ratio"] == pytest.approx(1150 / 900)


def test_a_run_saved_in_the_wrong_directory_is_named(tool, runs):
    runs("old", [1000, 1001, 1002])
    runs("old", [1500, 1501], kernel="6.12")
    findings = tool.json("compare", "old", runs("new", [1502, 1503], kernel="6.12"))["findings"]
    (text,) = [finding["text"] for finding in findings if finding["id"] == "not-like-for-like"]
    assert "old/1500.json has kernel.release 6.12 and the runs before it have 6.1," in text


def test_different_loads_and_copied_runs_get_notes(tool, runs, tmp_path):
    old, new = runs("old", [1000, 1001]), runs("new", [500, 501], size=8192)
    (tmp_path / "old" / "copy.json").write_text((tmp_path / "old" / "1000.json").read_text())
    result = tool.json("compare", old, new)
    assert {"not-like-for-like", "duplicate-sample"} <= finding_ids(result)
    assert len(phase_of(result, "randread")["metrics"]["ops_per_s"]["samples"]) == 2


@pytest.mark.parametrize(
    "rates, status", [([700], 1), ([1001, 999, 1000.5], 0), ([1500], 0), ([1031], 0), ([970], 4)]
)
def test_regression_gate(tool, runs, rates, status):
    tool(
        "compare",
        runs("old", [1000, 1002, 998, 1001, 999]),
        runs("new", rates),
        "--fail-on-regression",
        status=status,
    )


@pytest.mark.parametrize(
    "test, status",
    [
        ("randread.ops_per_s>=1k", 0),
        ("randread.ops_per_s > 1000", 1),
        ("ops_per_s<=1000", 0),
        ("randread.real_s<1", 2),
    ],
)
def test_expectations(tool, runs, test, status):
    tool("compare", runs("old", [900, 1100]), "--expect", test, status=status)


def test_measured_runs_can_be_compared_and_saved_again(tool):
    for side in "aabb":
        tool(
            "run",
            "-w",
            "randread",
            "--vary",
            "depth=1,2",
            "--size",
            "4m",
            "--time",
            "20ms",
            "-o",
            f"{side}/",
        )
    text = tool("compare", "a", "b", "-o", "verdict.json").stdout
    assert "randread (depth=2)" in text and tool("show", "verdict.json").stdout == text


def save(directory, rates, name="randread", setups=("disk",), totals=None, **params):
    """Adds a run for each rate, in operations a second."""
    directory.mkdir(exist_ok=True)
    params = dict(dict(bs=4096), **params)
    for rate in rates:
        phase = {
            "name": name,
            "primary": "bytes_per_s" if name == "read" else "ops_per_s",
            "params": params,
            "totals": dict(totals or {}, ops=rate, seconds=1),
            "metrics": {
                "ops_per_s": {"value": rate},
                "bytes_per_s": {"value": rate * params["bs"]},
            },
        }
        sides = [{"name": setup, "phases": [phase]} for setup in setups]
        path = directory / f"{len(list(directory.iterdir())):03}.json"
        path.write_text(json.dumps({"format": 1, "setups": sides}))


def main_verdicts(result):
    return {entry["phase"]: entry["verdict"] for entry in result["comparisons"] if entry["primary"]}


def near(rate):
    return [rate * 0.999, rate, rate * 1.001]


@pytest.mark.parametrize("name", ["randread", "read"])
def test_saved_runs_of_other_block_sizes_are_judged_by_bytes(tool, tmp_path, name):
    save(tmp_path / "small", near(1000))
    save(tmp_path / "large", near(250), name, bs=65536)
    result = tool.json("compare", "small", "small/000.json", "large")
    assert {entry["metric"] for entry in result["comparisons"] if entry["primary"]} == {
        "bytes_per_s"
    }
    assert {side["phases"][0]["primary"] for side in result["setups"]} == {"bytes_per_s"}
    assert result["comparisons"][-1]["ratio"] == pytest.approx(4)


@pytest.mark.parametrize(
    "one, other, names",
    [
        ({}, {"bs": 8192}, ["bs=4096", "bs=8192"]),
        ({}, {"rate": 100}, ["rate=none", "rate=100"]),
        (
            {"command": "xz /a/f"},
            {"command": "gzip /a/f"},
            ["command=xz PATH", "command=gzip PATH"],
        ),
    ],
)
def test_runs_of_different_loads_are_no_repeats(tool, tmp_path, one, other, names):
    save(tmp_path / "old", near(1000), **one)
    save(tmp_path / "old", near(100), **other)
    save(tmp_path / "new", near(80), **other)
    save(tmp_path / "new", near(1000), **one)
    names = [f"randread ({name})" for name in names]
    assert main_verdicts(tool.json("compare", "old", "new")) == dict(zip(names, ["same", "worse"]))
    save(tmp_path / "only", near(80), **other)
    assert main_verdicts(tool.json("compare", "old", "only")) == {names[1]: "worse"}


@pytest.mark.parametrize(
    "key, values", [("size", [MIB, 2 * MIB]), ("command", ["du /tmp/a1", "du /tmp/b2"])]
)
def test_a_chosen_size_or_place_may_differ_between_repeats(tool, tmp_path, key, values):
    for value in values:
        save(tmp_path / "old", near(1000), **{key: value})
    result = tool.json("compare", "old")
    assert len(phase_of(result, "randread")["metrics"]["ops_per_s"]["samples"]) == 6
    assert [key in finding["text"] for finding in result["findings"]] == [True]


def test_a_counter_that_some_runs_lack_is_not_set_against_the_work_of_all(tool, tmp_path):
    read = dict(bytes=4e6, bytes_read=4e6, process_bytes_read=4e6)
    save(tmp_path / "old", [1000], totals=dict(read, device_bytes_read=4e6))
    save(tmp_path / "old", [1000, 1001], totals=read)
    result = tool.json("compare", "old")
    assert phase_of(result, "randread")["totals"]["bytes"] == 12e6
    assert "cached" not in finding_ids(result)


def test_a_slash_in_a_set_ups_name_does_not_open_the_gate(tool, tmp_path):
    save(tmp_path / "old", [1000, 1500], setups=["/mnt/a", "/mnt/b"])
    save(tmp_path / "new", [500, 900], setups=["/mnt/a", "/mnt/b"])
    result = tool.json("compare", "old", "new", "--fail-on-regression", status=4)
    assert list(main_verdicts(result)) == ["randread (/mnt/a)", "randread (/mnt/b)"]


def test_one_wild_run_makes_no_verdict(tool, tmp_path):
    old, new = near(1000) * 7, near(1000) * 7 + [50000]
    save(tmp_path / "old", old)
    save(tmp_path / "new", new)
    assert stats.ttest_ind(*(list(map(math.log, side)) for side in (old, new))).pvalue > 0.3
    assert main_verdicts(tool.json("compare", "old", "new")) == {"randread": "undecided"}


def test_saved_numbers_keep_their_direction(tool, columns):
    for name in columns(near(100), near(200)):
        tool("compare", name, "--higher-is-better", "-o", f"{name}.json")
    assert main_verdicts(tool.json("compare", "set0.json", "set1.json")) == {"value": "better"}


def judge_rounds(tool, sides, counter, metric, scale=1, **more):
    """Judges an interleaved run in which each round took a second, or one repeat."""
    setups = []
    for name, amounts in zip("ab", sides):
        ones = [1] * len(amounts)
        slices = dict(round=list(range(len(ones))), start_s=ones, seconds=ones, repeats=ones)
        metrics = {metric: {"value": scale * statistics.mean(amounts)}}
        phase = dict(more, name="p", slices={**slices, counter: amounts}, metrics=metrics)
        setups.append({"name": name, "phases": [phase]})
    saved = {"format": 1, "design": "interleaved", "setups": setups}
    return comparison_of(tool.json("compare", "-", stdin=json.dumps(saved)), metric)


def test_one_tick_a_side_makes_no_verdict(tool):
    sides = [[0, 0, 0, ns, 0, 0] for ns in (5e5, 6e5)]
    assert judge_rounds(tool, sides, "system_cpu_ns", "sys_s", 1e-9)["verdict"] == "undecided"


def test_the_interval_of_an_early_stop_is_where_the_evidence_reaches_its_bound(tool):
    """The evidence is a mixture of likelihood ratios of t, here integrated numerically."""
    draw = random.Random(1)
    sides = [[draw.gauss(mean, 50) for _ in range(30)] for mean in (1000, 1100)]

    def evidence(t):
        def weighted(effect):
            return stats.nct.pdf(t, 29, effect * math.sqrt(30)) * stats.norm.pdf(effect)

        return integrate.quad(weighted, -2, 3)[0] / stats.t.pdf(t, 29)

    a, b = (statistics.mean(ops) for ops in sides)
    error = stats.sem([y / b - x / a for x, y in zip(*sides)])
    factor = math.exp(error * optimize.brentq(lambda t: evidence(t) - 1 / 0.025, 2, 5, xtol=1e-6))
    entry = judge_rounds(tool, sides, "ops", "ops_per_s", sequential=True)
    assert [entry["low"], entry["high"]] == pytest.approx([b / a / factor, b / a * factor])


def test_the_last_of_several_cliffs_gives_the_rate(tool, tmp_path):
    ops = [900] * 20 + [200] * 30 + [20] * 30
    slices = {
        "round": list(range(80)),
        "ops": [count + i % 3 for i, count in enumerate(ops)],
        "seconds": [1] * 80,
    }
    phase = {
        "name": "write",
        "params": {"sustained": True},
        "metrics": {"ops_per_s": {"value": 308}},
        "slices": slices,
    }
    (tmp_path / "run.json").write_text(
        json.dumps({"format": 1, "setups": [{"name": "a", "phases": [phase]}]})
    )
    judged = phase_of(tool.json("compare", "run.json"), "write")
    assert judged["metrics"]["ops_per_s"]["value"] == pytest.approx(21, abs=0.1)
    assert judged["details"]["cliff"]["at_s"] == 20


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.stem)
def test_what_a_release_saved_opens_whole(tool, path):
    saved = json.loads(path.read_text())
    assert tool.json("show", path) == saved
    text = tool("show", path, "-v").stdout
    assert all(phase["name"].split("/")[-1] in text for phase in saved["setups"][0]["phases"])


@pytest.mark.parametrize("kind, noted", [("zfs", True), ("nfs", False)])
def test_reads_on_zfs_may_be_cached(tool, tmp_path, kind, noted):
    phase = {
        "name": "read",
        "params": {"cache": "direct"},
        "totals": {"ops": 1, "bytes": 4096, "bytes_read": 4096, "seconds": 1},
        "metrics": {"ops_per_s": {"value": 1}},
    }
    setup = {"name": "a", "facts": {"fs.type": kind}, "phases": [phase]}
    (tmp_path / "run.json").write_text(json.dumps({"format": 1, "setups": [setup]}))
    assert ("cached" in finding_ids(tool.json("compare", "run.json"))) == noted
