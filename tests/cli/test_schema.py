"""The result file's schema. `tool.json` holds every result in the other tests to it as well."""
import copy
import json
import signal

import pytest
from ata_sector import PARALLEL, sector_of, words_of
from conftest import ROOT, phase_of, wait_for
from fastjsonschema import JsonSchemaValueException
from schema import parse_result

SAVED = (ROOT / "tests" / "fixtures" / "format-1.json").read_text()
PHASE = "setups.0.phases.0"
SHORT = ["--size", "1m", "--time", "10ms"]
GONE = object()


@pytest.fixture(scope="module")
def example():
    """The fixture of format 1, with the finding that it lacks."""
    finding = dict(id="request-split", status="likely", text="Split.", evidence=["64 against 1"])
    return dict(json.loads(SAVED), findings=[finding])


def changed(result, path, value):
    result = copy.deepcopy(result)
    *steps, last = [int(step) if step.isdigit() else step for step in path.split(".")]
    place = result
    for step in steps:
        place = place[step]
    if value is GONE:
        del place[last]
    else:
        place[last] = value
    return json.dumps(result)


def test_a_result_of_the_first_version_is_valid():
    assert parse_result(SAVED) == json.loads(SAVED)


@pytest.mark.parametrize(
    "path, value",
    [
        ("later", {"any": [None]}),
        ("run.later", [1]),
        ("setups.0.later", 1),
        ("setups.0.facts.later", "fact"),
        (f"{PHASE}.later", "text"),
        (f"{PHASE}.totals.later", 1),
        (f"{PHASE}.metrics.later", {"value": -1, "unit": "K"}),
        ("comparisons.0.later", True),
        ("findings.0.later", {}),
        ("findings.0.id", "later-cause"),
    ],
)
def test_a_later_version_may_add_keys(example, path, value):
    text = changed(example, path, value)
    assert parse_result(text) == json.loads(text)


@pytest.mark.parametrize(
    "path, value",
    [
        ("format", GONE),
        ("format", 2),
        ("format", "1"),
        ("partial", "true"),
        ("tolerance", -0.03),
        ("run.started", "yesterday"),
        ("setups", {}),
        ("setups.0.name", GONE),
        ("setups.0.facts.driver", None),
        ("setups.0.facts.queue", {"scheduler": "none"}),
        (f"{PHASE}.name", ""),
        (f"{PHASE}.params.bs", "4k"),
        (f"{PHASE}.params.depth", 0),
        (f"{PHASE}.totals.ops", -1),
        (f"{PHASE}.totals.cpu_ns", None),
        (f"{PHASE}.metrics.ops_per_s", 2000),
        (f"{PHASE}.metrics.ops_per_s.value", GONE),
        (f"{PHASE}.metrics.ops_per_s.value", -1),
        (f"{PHASE}.metrics.ops_per_s.samples", [1, "NaN"]),
        (f"{PHASE}.histograms.read.counts", [0.5]),
        (f"{PHASE}.histograms.read.from_ns", GONE),
        (f"{PHASE}.slices.ops", 7),
        ("comparisons.0.verdict", "slower"),
        ("comparisons.0.baseline", GONE),
        ("comparisons.0.ratio", GONE),
        ("comparisons.0.welch", {"p": 5}),
        ("findings.0.status", "certain"),
        ("findings.0.id", "Request split"),
        ("findings.0.evidence", "one line"),
    ],
)
def test_a_mistake_is_rejected(example, path, value):
    with pytest.raises(JsonSchemaValueException):
        parse_result(changed(example, path, value))


def test_the_example_in_the_docs_is_valid():
    page = (ROOT / "docs" / "result-file.md").read_text()
    assert parse_result(page.split("```json\n")[1].split("```")[0])["findings"]


@pytest.mark.linux
def test_results_that_measure_nothing_are_valid(tool, disks):
    loop = disks.loop()
    assert tool.json("run", "--dry-run")["run"]["dry_run"]
    assert tool.json("info", loop)["setups"][0]["facts"]["driver"] == "loop"
    assert tool.json("set", loop, "read-ahead-kb=24")["run"]["changes"][0]["new"] in (24, "24")
    assert tool.json("show", "-", stdin=words_of(sector_of(PARALLEL)))["run"]["about"] == "identify"


def test_sweeps_and_saved_runs_are_valid(tool):
    sweep = tool.json("run", "-w", "read", "--vary", "bs=4k,8k,16k", *SHORT)
    assert sweep["knees"] and phase_of(sweep, "read")["slices"]
    for side in "old/", "new/", "old/", "new/":
        tool("run", "-w", "read", *SHORT, "-o", side)
    assert "welch" in tool.json("compare", "old", "new")["comparisons"][0]


def test_an_interrupted_result_is_valid(tool, tmp_path):
    with tool.start("run", "--command", "echo >>ran", "--runs", "99999", "--json") as process:
        wait_for(lambda: (tmp_path / "ran").exists() and (tmp_path / "ran").stat().st_size > 3)
        process.send_signal(signal.SIGTERM)
        assert parse_result(process.communicate()[0])["partial"]
