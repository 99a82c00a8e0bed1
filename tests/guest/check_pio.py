"""A boot with the kernel held to PIO. Its clock counts instructions, so a busy host does no harm."""
import pytest
from conftest import finding_ids, value_of
from guest import TOOLS, booted


@pytest.fixture(scope="module")
def guest():
    with booted(
        ["ide,null=0", "ide"],
        [TOOLS / "spin"],
        kernel="libata.force=1.00:pio4",
        qemu=["-icount", "shift=4"],
    ) as machine:
        yield machine


def test_the_parameter_that_set_prints_is_the_one_in_force(guest):
    assert "libata.force=1.00:pio4" in guest("ioverdict set /dev/$IDE0 mode=PIO4", status=2)
    assert "ata1.00: FORCE: xfer_mask set to pio4" in guest("dmesg")
    result = guest.json("info")
    assert {
        setup["facts"]["ata.port"]: setup["facts"]["ata.mode"] for setup in result["setups"]
    } == {"ata1.00": "PIO4", "ata2.00": "MWDMA2"}
    assert [(note["id"], note["setup"]) for note in result["findings"]] == [
        ("transfer-mode", guest.name("IDE0"))
    ]


def test_dma_is_refused_in_words(guest):
    message = guest("ioverdict run /dev/$IDE0 -w read --engine ata-dma", status=2)
    assert "READ DMA of sector 0 was refused" in message and "without DMA" in message


@pytest.mark.parametrize("engine", ["ata-pio", "psync"])
def test_the_cpu_cost_is_what_a_spinner_loses(guest, engine):
    run = f"run /dev/$IDE0 -w read --bs 64k --engine {engine} --full-time"
    result = guest.json(f"{run} --time 2")
    phase = result["setups"][0]["phases"][0]
    count = "awk '$1 == \"14:\" { print $2 }' /proc/interrupts"
    idle_share = float(guest("spin 0.2"))
    first, share, last = map(
        float,
        guest(
            f"ioverdict {run} --time 100 >/dev/null & start=$({count})\n"
            f"until [ $({count}) -gt $((start + 500)) ]; do usleep 20000; done\n"
            f"{count}; spin 1; {count}; kill $!; wait"
        ).split(),
    )
    ops = (last - first) / value_of(phase, "interrupts_per_op")
    lost_ns = (share - idle_share) * 1e9 / ops
    assert 0.5 * lost_ns < value_of(phase, "cpu_ns_per_op") < 1.5 * lost_ns
    assert "cached" not in finding_ids(result)


def test_the_cpu_cost_is_left_out_where_a_busy_program_would_be_charged_with_it(guest):
    guest("spin 100 >/dev/null & echo $! >/tmp/pid")
    result = guest.json("run /dev/$IDE0 -w read --bs 64k --engine ata-pio --time 0.3")
    guest("kill $(cat /tmp/pid)")
    metrics = result["setups"][0]["phases"][0]["metrics"]
    assert "process_cpu_ns_per_op" in metrics and "cpu_ns_per_op" not in metrics
