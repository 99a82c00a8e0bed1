"""--vary, and the undo journal behind its device settings."""
import json
import os
import signal
import uuid

import pytest
from conftest import bytes_moved, children_of, comparison_of, phase_of, shell, wait_for, MIB

BRIEFLY = ["--size", "8m", "--time", "50ms"]


def test_keys_multiply(tool):
    result = tool.json(
        "run", "-w", "randread", "--vary", "bs=4k,64k", "--vary", "engine=psync,null", *BRIEFLY
    )
    assert [
        (s["name"], s["phases"][0]["params"]["bs"], s["phases"][0]["params"]["engine"])
        for s in result["setups"]
    ] == [
        ("bs=4k engine=psync", 4096, "psync"),
        ("bs=4k engine=null", 4096, "null"),
        ("bs=64k engine=psync", 65536, "psync"),
        ("bs=64k engine=null", 65536, "null"),
    ]
    assert result["comparisons"][0]["metric"] == "bytes_per_s"
    assert not [
        c for c in result["comparisons"] if "64k" in c["setup"] and c["metric"] == "ops_per_s"
    ]


def test_workloads_can_be_varied(tool):
    assert comparison_of(
        tool.json("run", "--vary", "workload=read,randread", *BRIEFLY), "bytes_per_s"
    )


@pytest.mark.linux
def test_caches_can_be_varied(tool):
    result = tool.json("run", "-w", "randread", "--vary", "cache=direct,warm,buffered", *BRIEFLY)
    fetched = [
        s["phases"][0]["totals"]["process_bytes_read"] / s["phases"][0]["totals"]["bytes"]
        for s in result["setups"]
    ]
    assert fetched == pytest.approx([1, 0, 1], abs=0.05)


def test_a_sweep_names_its_knee(tool, tmp_path):
    rates = {1: 10, 2: 19, 4: 37, 8: 40, 16: 39}
    setups = [
        {
            "name": f"depth={depth}",
            "varied": {"depth": str(depth)},
            "phases": [{"name": "randread", "metrics": {"ops_per_s": {"value": rate}}}],
        }
        for depth, rate in rates.items()
    ]
    (tmp_path / "sweep.json").write_text(json.dumps({"format": 1, "setups": setups}))
    assert tool("compare", "sweep.json").stdout.startswith("randread has its knee at depth=4")
    text = tool("run", "-w", "randread", "--vary", "depth=1,2,4,8", *BRIEFLY).stdout
    assert "knee" in text.splitlines()[0]
    assert sum(line.startswith("depth=") and "IOPS  " in line for line in text.splitlines()) >= 3


def test_settings_take_effect_and_are_restored(tool, disks):
    loop = disks.loop(16, filled=True)
    for name, value in ("scheduler", "mq-deadline"), ("nr_requests", 37), ("read_ahead_kb", 44):
        loop.set(name, value)
    before = loop.settings()
    result = tool.json(
        "run",
        loop,
        "-w",
        "read",
        "--bs",
        "256k",
        "--vary",
        "max-sectors-kb=16,64",
        "--vary",
        "scheduler=none,mq-deadline",
        *BRIEFLY,
    )
    for setup in result["setups"]:
        limit, totals = int(setup["varied"]["max-sectors-kb"]), setup["phases"][0]["totals"]
        assert totals["device_reads"] == totals["ops"] * 256 // limit
        assert setup["facts"]["queue.max_sectors_kb"] == limit
        assert setup["facts"]["queue.scheduler"] == setup["varied"]["scheduler"]
    assert loop.settings() == before and os.listdir(tool.state) == []


def test_a_dry_run_knows_the_schedulers(tool, disks):
    command = "run", disks.loop(16), "-w", "read", "--dry-run", "--vary"
    assert "it offers" in tool.refuses(*command, "scheduler=none,mq")
    assert "would set scheduler=bfq" in tool(*command, "scheduler=none,bfq").stdout


@pytest.mark.parametrize(
    "setting, wanted",
    [
        ("scheduler=none,elevator", "it offers"),
        ("read-ahead-kb=8,13", "reads back 12"),
        ("write-cache=on,off", "no write-cache"),
    ],
)
def test_a_setting_that_does_not_take_is_refused(tool, disks, setting, wanted):
    loop = disks.loop(16)
    before = loop.settings()
    assert wanted in tool.refuses("run", loop, "-w", "read", "--vary", setting)
    assert loop.settings() == before


@pytest.fixture
def changed(tool, disks):
    """A run that is under way, its loop device, and that device's original settings."""
    loop = disks.loop(16, filled=True)
    before = loop.settings()
    with tool.start(
        "run",
        loop,
        "-w",
        "read",
        "--vary",
        "read-ahead-kb=12,20",
        "--vary",
        "max-sectors-kb=24",
        "--time",
        "1m",
        "--full-time",
    ) as process:
        wait_for(lambda: bytes_moved(process.pid) > 16 * MIB)
        yield process, loop, before
        process.kill()


def kill_with_guardian(process, loop, before):
    """While its settings are in force, which between two set-ups they are not."""
    while True:
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        if loop.settings() != before:
            break
        process.send_signal(signal.SIGCONT)
    (guardian,) = children_of(process.pid)
    os.kill(guardian, signal.SIGKILL)
    process.kill()
    process.wait()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_settings_are_restored_after_a_signal(tool, changed, number):
    process, loop, before = changed
    process.send_signal(number)
    process.communicate()
    wait_for(lambda: os.listdir(tool.state) == [])
    assert loop.settings() == before


def test_the_next_run_restores_if_the_guardian_died_too(tool, changed):
    _, loop, before = changed
    kill_with_guardian(*changed)
    assert loop.settings() != before
    assert "restored the settings" in tool("run", "-w", "read", *BRIEFLY).stderr
    assert loop.settings() == before


def test_another_users_journal_is_not_obeyed(tool, changed):
    _, loop, before = changed
    kill_with_guardian(*changed)
    os.chown(next(tool.state.glob("*.json")), 65534, -1)
    tool("run", "-w", "read", *BRIEFLY)
    assert loop.settings() != before


def test_two_runs_cannot_change_one_disk(tool, changed):
    assert "another ioverdict" in tool.refuses(
        "run", changed[1], "-w", "read", "--vary", "read-ahead-kb=4,8"
    )


def plant_journal(tool, entry):
    (tool.state / "x.lock").touch(0o600)
    (tool.state / "x.json").touch(0o600)
    (tool.state / "x.json").write_text(json.dumps([entry]))


def test_a_journal_removes_only_trees_of_ours(tool, tmp_path):
    (tmp_path / "precious").mkdir()
    plant_journal(tool, {"kind": "tree", "path": str(tmp_path / "precious")})
    assert "will not remove" in tool("run", "-w", "read", *BRIEFLY).stderr
    assert (tmp_path / "precious").exists()


def test_what_is_mounted_within_a_tree_is_not_removed(tool, disks):
    precious = disks.directory / "precious"
    precious.mkdir()
    (precious / "data").touch()
    tree = disks.directory / f".ioverdict-{uuid.uuid4()}"
    shell("mount", "--bind", "--mkdir", precious, tree / "point")
    disks.undo.append(lambda: shell("umount", tree / "point"))
    plant_journal(tool, {"kind": "tree", "path": str(tree)})
    message = tool("run", "-w", "read", *BRIEFLY).stderr
    assert (precious / "data").exists() and "busy" in message


def test_settings_from_before_a_reboot_are_dropped_unannounced(tool, disks):
    loop = disks.loop(4)
    before = loop.settings()
    path = str(loop.sys.resolve())
    plant_journal(tool, {"kind": "settings", "path": path, "boot_id": "x", "read-ahead-kb": "44"})
    assert "restored" not in tool("run", "-w", "read", *BRIEFLY).stderr
    assert loop.settings() == before and not list(tool.state.iterdir())


def test_a_hook_can_make_each_set_ups_file_system(tool, disks):
    point, loop = disks.filesystem()
    result = tool.json(
        "run",
        point,
        "-w",
        "read,write",
        *BRIEFLY,
        "--vary",
        "fs=ext4,xfs",
        "--setup",
        f"umount {point} && wipefs -aq {loop} && mkfs.{{fs}} -q {loop} && mount {loop} {point}",
    )
    assert [setup["facts"]["fs.type"] for setup in result["setups"]] == ["ext4", "xfs"]
    totals = phase_of(result, "read", 1)["totals"]
    assert totals["device_bytes_read"] >= totals["bytes"]
