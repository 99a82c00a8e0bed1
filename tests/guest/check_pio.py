"""A boot with the kernel held to PIO. Its clock counts instructions, so a busy host does no harm."""
import pytest
from conftest import finding_ids, value_of
from guest import TOOLS, booted


@pytest.fixture(scope="module")
def guest():
    with booted(
        ["ide,null=0", "ide"],
        [TOOLS / "spin", TOOLS / "transfer"],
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
    """A busy host lets few reads end beside the spinner, so a loop of nothing else sends them."""
    result = guest.json(f"run /dev/$IDE0 -w read --bs 64k --engine {engine} --full-time --time 2")
    phase = result["setups"][0]["phases"][0]
    idle_share = float(guest("spin 1").split()[0])
    report = guest(f"transfer {engine} repeat /dev/$IDE0 0 65536 & usleep 300000; spin 1; kill $!")
    share, interrupts = map(float, report.split())
    lost_ns = (share - idle_share) * 1e9 / (interrupts / value_of(phase, "interrupts_per_op"))
    assert 0.5 * lost_ns < value_of(phase, "cpu_ns_per_op") < 1.5 * lost_ns
    assert "cached" not in finding_ids(result)


def test_the_cpu_cost_is_left_out_where_a_busy_program_would_be_charged_with_it(guest):
    guest("spin 100 >/dev/null & echo $! >/tmp/pid")
    result = guest.json("run /dev/$IDE0 -w read --bs 64k --engine ata-pio --time 0.3")
    guest("kill $(cat /tmp/pid)")
    metrics = result["setups"][0]["phases"][0]["metrics"]
    assert "process_cpu_ns_per_op" in metrics and "cpu_ns_per_op" not in metrics
