"""What --driver own refuses before it touches a controller. The rest is tested in the guest."""
import pytest

pytestmark = pytest.mark.linux


@pytest.mark.parametrize(
    "arguments, wanted",
    [
        ("", "it takes a SATA disk or a partition of one"),
        ("--engine psync", "the psync engine is the kernel's"),
        ("-w randread --jobs 2", "one job"),
        ("-w trim", "cannot run trim"),
        ("-w read,bonnie", "cannot run bonnie"),
        ("--prepare true", "hooks cannot be used"),
        ("--prove", "--prove cannot be used"),
        ("--vary scheduler=none,bfq", "the kernel's block layer"),
        ("--completion poll --profile", "no CPU cost"),
        ("--completion poll --expect read.cpu_ns_per_op<5", "no CPU cost"),
    ],
)
def test_what_it_cannot_do_is_refused(tool, arguments, wanted):
    assert wanted in tool.refuses("run", "--driver", "own", *arguments.split())


@pytest.mark.parametrize("key", ["driver", "completion", "mode"])
def test_a_key_that_a_command_uses_stays_the_commands(tool, tmp_path, key):
    tool("run", "--command", f"touch {{{key}}}", "--vary", f"{key}=own,other", "--runs", "1")
    assert (tmp_path / "own").exists() and (tmp_path / "other").exists()
