"""Other tools' output. tests/fixtures/pastes holds that of Debian's; the rest is written here."""
import json
import os
import quopri
import random
import re
import statistics
import textwrap

import pytest
from conftest import MIB, ROOT, comparison_of, finding_ids, phase_of, shell, value_of
from pytest import approx
from scipy import stats

FIXTURES = ROOT / "tests" / "fixtures" / "pastes"


def fixture(name):
    return (FIXTURES / name).read_text()


@pytest.fixture
def read(tool):
    return lambda text: tool.json("show", "-", stdin=textwrap.dedent(text))


@pytest.fixture
def sides(tmp_path):
    def write(**texts):
        for name, text in texts.items():
            (tmp_path / name).write_text(text)
        return list(texts)

    return write


def phases(result, setup=0):
    return {phase["name"]: phase for phase in result["setups"][setup]["phases"]}


def samples(phase, metric):
    return phase["metrics"][metric]["samples"]


def findings(result, wanted):
    return [finding for finding in result["findings"] if finding["id"] == wanted]


def gnu_dd(operands, seconds, count=100, block=MIB, prompt="$"):
    size = count * block
    return (
        f"{prompt} dd {operands}\n{count}+0 records in\n{count}+0 records out\n"
        f"{size} bytes ({size / 1e6:.3g} MB) copied, {seconds} s, {size / seconds / 1e6:.3g} MB/s\n"
    )


def bsd_dd(operands, seconds, count=100, block=MIB):
    return (
        f"# dd {operands}\n{count}+0 records in\n{count}+0 records out\n{count * block} bytes "
        f"transferred in {seconds:.6f} secs ({count * block / seconds:.0f} bytes/sec)\n"
    )


def timed(dd, real, user, system):
    return (
        dd.replace(" dd ", " time dd ")
        + f"\nreal\t0m{real:.3f}s\nuser\t0m{user:.3f}s\nsys\t0m{system:.3f}s\n"
    )


WRITE = "if=/dev/zero of=f bs=1M count=100"
READ = "if=f of=/dev/null bs=1M count=100"


def test_a_live_dd_under_bash(read, tmp_path):
    command = "time dd if=/dev/zero of=f bs=64k count=50 conv=fsync"
    output = shell(
        "bash", "-c", f"exec 2>&1; {command}", cwd=tmp_path, env={**os.environ, "LC_ALL": "C"}
    )
    result = read(f"$ {command}\n{output}\n")
    (phase,) = phases(result).values()
    assert phase["params"] == dict(
        bs=65536, size=50 * 65536, on="file", cache="buffered", flush="end"
    )
    assert phase["totals"]["seconds"] == float(re.search(r"copied, (\S+) s", output)[1])
    assert value_of(phase, "sys_s") == float(re.search(r"sys\t0m(\S+)s", output)[1])
    assert "unflushed" not in finding_ids(result)


def test_dd_in_nine_languages(read):
    text = fixture("dd-languages.txt")
    seconds = [float(word) for word in re.findall(r"(0\.\d{4,}) s", text)]
    assert len(seconds) == 9
    assert samples(phase_of(read(text), "dd"), "bytes_per_s") == approx(
        [6553600 / s for s in seconds]
    )


def test_dd_summaries_of_every_shape(read):
    lines = [
        "209715200 bytes (210 MB) copied, {} seconds, 83.9 MB/s",
        "209715200 bytes (200.0MB) copied, {} seconds, 80.0MB/s",
        "209715200 bytes transferred in {} seconds (83886080 bytes/sec)",
        "209715200 bytes transferred in {} secs (83886080\nbytes/sec)",
        "209715200 バイト (210 MB) コピーされました、 {} 秒、 83.9 MB/秒",
        "209715200字节(210 MB)已复制，{} 秒，83.9 MB/秒",
        "209715200字节（210 MB，200 MiB）已复制，{} s，83.9 MB/s",
        "skopiowane 209715200 bajtów (210 MB), {} s, 83,9 MB/s",
        "209\u00a0715\u00a0200 bajtů (210 MB) zkopírováno, {} s, 83,9 MB/s",
        "209715200 bájt (210 MB) másolva, {} mp, 83,9 MB/mp",
    ]
    times = [f"2{'.,'['83,9' in line]}50{i:02}1" for i, line in enumerate(lines)]
    result = read("\n".join(line.format(time) for line, time in zip(lines, times)))
    rates = [rate for phase in phases(result).values() for rate in samples(phase, "bytes_per_s")]
    assert sorted(rates) == approx(sorted(209715200 / float(t.replace(",", ".")) for t in times))


def test_different_commands_are_different_phases(read):
    result = read(
        gnu_dd(WRITE, 2.0001)
        + "and once more:\n"
        + gnu_dd(WRITE, 2.5001)
        + gnu_dd(WRITE + " oflag=direct", 4.0001)
        + gnu_dd("if=/dev/zero of=f bs=4k count=100 conv=sync", 0.10001, block=4096)
        + gnu_dd("if=/dev/sdb of=/dev/null bs=1M count=100", 1.0001, prompt="me@one:~$")
        + gnu_dd("if=/dev/sdb of=/dev/null bs=1M count=100", 3.0001, prompt="me@two:~$")
    )
    counts = {name: len(samples(phase, "bytes_per_s")) for name, phase in phases(result).items()}
    assert counts == {
        "write-1m": 2,
        "write-1m-direct": 1,
        "write-4k": 1,
        "read-one": 1,
        "read-two": 1,
    }
    assert [f["phase"] for f in findings(result, "unflushed")] == ["write-1m", "write-4k"]


def test_a_loop_of_two_commands(read):
    outputs = "".join(gnu_dd("", s).split("\n", 1)[1] for s in (4.0001, 1.0001, 4.1001, 1.1001))
    result = read(f"$ for i in 1 2; do dd {WRITE}; dd {READ}; done\n{outputs}")
    assert phase_of(result, "write")["totals"]["seconds"] == approx(8.1002)
    assert phase_of(result, "read")["totals"]["seconds"] == approx(2.1002)


def test_progress_is_no_run(read, tool):
    command, *rest = gnu_dd(WRITE + " status=progress", 2.5001).splitlines(True)
    progress = "".join(
        f"\r{n * 41943040} bytes ({n * 42} MB) copied, {n} s, 41.9 MB/s" for n in (1, 2)
    )
    on_a_signal = gnu_dd("", 1.0001, count=40).split("\n", 1)[1]
    for between in progress + "\n", on_a_signal:
        totals = phase_of(read(command + between + "".join(rest)), "write")["totals"]
        assert (totals["repeats"], totals["seconds"]) == (1, 2.5001)
    assert "stdin:2: this progress line" in tool.refuses("show", "-", stdin=command + progress)


def test_a_dd_without_a_rate(read, tool):
    run = "# date; dd if=/dev/hdb of=/dev/null bs=2x4k count=1000; date\n{}1000+0 records in\n1000+0 records out\n{}"
    result = read(run.format("Mon Mar  1 23:59:58 UTC 2004\n", "Tue Mar  2 00:00:06 UTC 2004\n"))
    assert value_of(phase_of(result, "read"), "bytes_per_s") == 8192000 / 8
    assert "by date" in findings(result, "clock-floor")[0]["text"]
    result = read(run.format("", "real\t0m 4.00s\nuser\t0m 0.00s\nsys\t0m 1.00s\n"))
    assert value_of(phase_of(result, "read"), "bytes_per_s") == 8192000 / 4
    assert "stdin:2: this dd gives no rate" in tool.refuses("show", "-", stdin=run.format("", ""))


def test_a_sync_within_the_time_gives_the_true_rate(read):
    result = read(timed(gnu_dd(f"{WRITE} && sync", 1.0001), 10, 0, 0.5))
    assert "gives 10.5 MB/s" in findings(result, "unflushed")[0]["text"]


def test_a_time_around_two_dds_is_of_neither(read):
    outputs = "".join(gnu_dd("", s).split("\n", 1)[1] for s in (4.0001, 1.0001))
    result = read(f"$ time (dd {WRITE}; dd {READ})\n{outputs}\nreal 5.01\nuser 0.10\nsys 2.00\n")
    assert "cpu_ns_per_byte" not in phase_of(result, "read")["metrics"]
    assert value_of(phase_of(result, "command"), "real_s") == 5.01


TIMES = [
    "real\t1m2.500s\nuser\t0m1.250s\nsys\t0m3.750s",
    "real\t1m2,500s\nuser\t0m1,250s\nsys\t0m3,750s",
    "real 62.50\nuser 1.25\nsys 3.75",
    "real 62.50 user 1.25 sys 3.75",
    "10:00:01 real\t1m 2.50s\n10:00:01 user\t0m 1.25s\n10:00:01 sys\t0m 3.75s",
    "       62.50 real         1.25 user         3.75 sys",
    "62.50 real 1.25 user 3.75 sys 901120 maximum resident set size",
    "10:00:01.5 real 62.50 user 1.25 sys 3.75",
    "    1m02.50s real     0m01.25s user     0m03.75s system",
    "1.25user 3.75system 1:02.50elapsed 8%CPU (0avgtext+0avgdata 900maxresident)k",
    "1.250u 3.750s 1:02.50 8.0%\t0+0k 0+8io 0pf+0w",
    "make  1.25s user 3.75s system 8% cpu 1:02.50 total",
    '\tCommand being timed: "make"\n\tUser time (seconds): 1.25\n\tSystem time (seconds): 3.75\n'
    "\tPercent of CPU this job got: 8%\n\tElapsed (wall clock) time (h:mm:ss or m:ss): 1:02.50",
]


def test_time_of_every_shell(read):
    (phase,) = phases(read("".join(f"$ time make\n{text}\n" for text in TIMES))).values()
    assert phase["params"] == {"command": "make"}
    for metric, value in dict(real_s=62.5, user_s=1.25, sys_s=3.75).items():
        assert samples(phase, metric) == [value] * len(TIMES)


def test_a_missing_time_is_not_zero_and_a_column_is_still_a_column(read, tool):
    assert list(phase_of(read("real\t0m1.5s\nreal\t0m2.5s\n"), "command")["metrics"]) == ["real_s"]
    column = tool.json("show", "-", "--column", 1, stdin="1.50 real 0.20 user 0.30 sys\n")
    assert samples(phase_of(column, "value"), "value") == [1.5]


def test_bonnie_table_and_csv_are_one_run(read):
    text = fixture("bonnie++.txt")
    fields = text.splitlines()[-1].split(",")
    found = phases(read(text))
    assert samples(found["bonnie/block-output"], "bytes_per_s") == [int(fields[11]) * 1024]
    assert samples(found["bonnie/seq-create"], "ops_per_s") == [int(fields[26])]
    assert fields[13] == "+++++" and "bonnie/rewrite" not in found
    table = phases(read(text.rsplit("\n1.98,", 1)[0]))
    assert value_of(table["bonnie/block-output"], "bytes_per_s") == 394 * MIB
    assert "bonnie/seq-create" not in table, "that version prints the number of files there"


BONNIE_HEADING = "Machine    MB K/sec %CPU K/sec %CPU K/sec %CPU K/sec %CPU K/sec %CPU  /sec %CPU\n"


@pytest.mark.parametrize(
    "text",
    [
        BONNIE_HEADING
        + "          100   900 90.0  2000 25.0  1100  9.0   950 95.0  3000 12.0  70.5  3.0",
        BONNIE_HEADING.replace("MB", "Size")
        + "box  100M            2000  25  1100   9    3000  12  70.5   3\n",
        "box,100M,900,90,2000,25,1100,9,950,95,3000,12,70.5,3,16" + ",+++++,+++" * 6,
        "1.97,1.97,box,1,1400000000,100M,,,,2000,25,1100,9,,,3000,12,70.5,3" + "," * 29,
    ],
)
def test_older_bonnies(read, text):
    found = phases(read(text))
    assert value_of(found["bonnie/block-input"], "bytes_per_s") == 3000 * 1024
    assert value_of(found["bonnie/block-output"], "cpu_ns_per_byte") == approx(0.25e9 / 2048000)
    assert value_of(found["bonnie/seeks"], "ops_per_s") == 70.5


def test_bonnie_rows_under_titles_and_in_two_tables(read):
    cells = "{} 10 200 10 300 10 400 10 500 10 60.0 1"
    rows = "".join(f"{title}:\nbox 2G {cells.format(n)}\n" for title, n in [("old", 1), ("new", 2)])
    files = "".join(f"box 16 {cells.format(n)}\n" for n in (3, 4))
    found = phases(read(f"{BONNIE_HEADING}{rows}files:max:min{' /sec %CP' * 6}\n{files}"))
    assert value_of(found["bonnie-new-box/char-output"], "bytes_per_s") == 2048
    assert value_of(found["bonnie-old-box/seq-create"], "ops_per_s") == 3


def test_overhead_and_bonnie_on_one_line(read):
    line = "> > Command overhead is 9 usec (time_4096 = {}, time_8192 = {}) > > transfer speed is 1e+06 bytes/sec "
    row = BONNIE_HEADING.strip() + " 100 900 90.0 {} 25.0 1100 9.0 950 95.0 3000 12.0 70.5 3.0 "
    result = read(
        row.format(2000)
        + "> > slow port "
        + line.format(1000, 1800)
        + line.format(1010, 1810)
        + "which the other drive beats. > > fast port "
        + line.format(300, 500)
        + row.format(4000)
    )
    assert samples(phase_of(result, "overhead-slow-port"), "overhead_ns") == [200e3, 210e3]
    assert value_of(phase_of(result, "overhead-fast-port"), "transfer_bytes_per_s") == 4096 / 200e-6
    assert value_of(phase_of(result, "bonnie-2/block-output"), "bytes_per_s") == 4000 * 1024
    assert "interface's rate" in findings(result, "cached")[0]["text"]


def test_postmark(read):
    result = read(fixture("postmark.txt"))
    totals = phase_of(result, "postmark")["totals"]
    assert [totals[f"files_{kind}"] for kind in ("created", "read", "appended")] == [
        33209,
        29915,
        29990,
    ]
    assert totals["bytes_written"] == approx(835.86 * MIB)
    assert value_of(phase_of(result, "postmark/transactions"), "ops_per_s") == 6000
    assert "one tick" in next(
        f["text"] for f in findings(result, "clock-floor") if f["phase"] == "postmark/delete"
    )


def test_hdparm_gprof_and_hyperfine_in_one_mail(read):
    result = read("Hello,\n" + fixture("hdparm.txt") + "and\n" + fixture("gprof.txt"))
    rates = [value_of(phase, "bytes_per_s") / MIB for phase in list(phases(result).values())[:3]]
    assert rates == approx([7122.86, 149.28, 326.22])
    assert [f["phase"] for f in findings(result, "cached")] == ["cached-read"]
    profile = phase_of(result, "profile")
    assert profile["params"]["unit"] == "seconds"
    assert profile["details"]["functions"][1:] == [
        dict(name="light", percent=20.03, self=0.05, calls=700),
        dict(name="main", percent=12.02, self=0.03),
    ]
    lines = [
        (seen["format"], seen["first_line"], seen["last_line"])
        for seen in result["run"]["recognised"]
    ]
    assert lines == [("hdparm", 4, 8), ("gprof", 13, 17)]
    result = read(fixture("hyperfine.json"))
    for index, entry in enumerate(json.loads(fixture("hyperfine.json"))["results"]):
        assert result["setups"][index]["name"] == entry["command"]
        assert samples(phase_of(result, "command", index), "real_s") == entry["times"]


def test_diskinfo(read):
    result = read(
        """\
        /dev/ada1
        \t512         \t# sectorsize
        \t1000204886016\t# mediasize in bytes (932G)
        \tSERIAL123   \t# Disk ident.
        I/O command overhead:
        \ttime to read 10MB block      0.100000 sec\t=    0.005 msec/sector
        \ttime to read 20480 sectors   2.150400 sec\t=    0.105 msec/sector
        \tcalculated command overhead\t\t\t=    0.100 msec/sector
        Seek times:
        \tFull stroke:\t  250 iter in   5.000000 sec =   20.000 msec
        \tSeq outer:\t 2048 iter in   0.204800 sec =    0.100 msec
        Transfer rates:
        \tinside:        102400 kbytes in   2.000000 sec =    51200 kbytes/sec
        """
    )
    values = {name: value_of(phase, phase["primary"]) for name, phase in phases(result).items()}
    assert values == {
        "overhead": 1e5,
        "seek/full": 2e7,
        "seek/seq-outer": 1e5,
        "zones/inside": 50 * MIB,
    }
    assert result["setups"][0]["facts"]["device.size_bytes"] == 1000204886016
    assert "SERIAL123" not in json.dumps(result)


@pytest.mark.parametrize("depth", [1, 64])
def test_waiting_time_at_depth_needs_latencies(read, depth):
    output = json.loads(fixture("fio.json"))
    job = output["jobs"][-1]
    job["job options"]["iodepth"] = str(depth)
    for key in "slat_ns", "clat_ns", "lat_ns":
        del job["read"][key]
    split = phase_of(read(json.dumps(output, indent=2)), "stream")["details"]["time_per_op_ns"]
    if depth == 1:
        assert split["total"] == approx(1e9 / job["read"]["iops"], 0.01)
    else:
        assert "user" in split and not {"total", "elsewhere"} & set(split)


def test_a_change_that_rounds_to_nothing_has_no_minus(tool, sides):
    a, b = (gnu_dd("if=/dev/sda of=/dev/null bs=1M", seconds) for seconds in (10, 10.01))
    text = tool("compare", *sides(a=a, b=b)).stdout
    assert "+0%" in text and "-0%" not in text


def test_runs_that_differ_only_in_cpu_are_not_averaged_in_silence(read):
    times = "real\t0m10.0s\nuser\t0m0.0s\nsys\t0m{}.0s\n"
    dd = gnu_dd("if=file of=/dev/null bs=1M", 10, prompt="$ time")
    (finding,) = findings(read(dd + times.format(3) + dd + times.format(8)), "noisy")
    assert "CPU" in finding["text"]


@pytest.mark.parametrize("names", [["fio.txt"], ["fio.json"], ["fio.json", "fio.txt"]])
def test_fio_says_the_same_in_text_and_json(read, names):
    *clones, stream = json.loads(fixture("fio.json"))["jobs"]
    result = read("".join(map(fixture, names)))
    for direction in "read", "write":
        phase = phase_of(result, f"mixed/{direction}")
        assert samples(phase, "ops_per_s") == approx(
            [sum(c[direction]["iops"] for c in clones)], 0.01
        )
        assert phase["totals"]["ops"] == sum(c[direction]["total_ios"] for c in clones)
        assert "latency_p99_ns" not in phase["metrics"]
    phase = phase_of(result, "stream")
    assert (phase["params"]["bs"], phase_of(result, "mixed")["params"]["jobs"]) == (65536, 2)
    assert samples(phase, "bytes_per_s") == approx([stream["read"]["bw_bytes"]], 0.01)
    assert value_of(phase, "latency_mean_ns") == approx(stream["read"]["lat_ns"]["mean"], 0.01)
    p99 = stream["read"]["clat_ns"]["percentile"]["99.000000"]
    assert value_of(phase, "latency_p99_ns") == approx(p99, 0.01)
    assert [f["phase"] for f in findings(result, "depth-not-reached")] == ["stream"]


OLD_FIO = """\
old: (groupid=0, jobs=1): err= 0: pid={pid}: Mon Mar  3 10:15:{second} 2014
  read : io=80000KB, bw=8000.0KB/s, iops=2000, runt= {ms}msec
    clat (msec): min=1, max=1,200, avg= 2.50, stdev= 1.00
Run status group 0 (all jobs):
   READ: io=80000KB, aggrb=8000KB/s, minb=8000KB/s, maxb=8000KB/s, mint={ms}msec, maxt={ms}msec
"""


def test_fio_2(read):
    reports = [(7, 10, 5000), (7, 15, 10000), (90, 40, 10001)]
    text = "".join(OLD_FIO.format(pid=pid, second=second, ms=ms) for pid, second, ms in reports)
    phase = phase_of(read(text), "old")
    assert samples(phase, "bytes_per_s") == [8000 * 1024] * 2, "the first is a report on the second"
    assert (value_of(phase, "latency_mean_ns"), phase["details"]["latency_max_ns"]) == (
        2.5e6,
        1.2e9,
    )
    flow = dict(io_bytes=80000, bw=8000, iops=2000, runtime=10000, lat=dict(mean=2500.0))
    phase = phase_of(
        read(json.dumps({"fio version": "fio-2.2", "jobs": [dict(jobname="a", read=flow)]})), "a"
    )
    assert (phase["totals"]["bytes"], value_of(phase, "latency_mean_ns")) == (80000 * 1024, 2.5e6)


def test_fio_json_at_intervals(read):
    def report(at_ms, runtime, iops):
        job = dict(jobname="a", read=dict(bw=4 * iops, iops=iops, runtime=runtime))
        return json.dumps({"fio version": "fio-3.1", "timestamp_ms": at_ms, "jobs": [job]})

    text = report(11000, 900, 1) + report(12000, 1900, 2) + report(15000, 1901, 3)
    assert samples(phase_of(read(text), "a"), "ops_per_s") == [2, 3]


@pytest.mark.parametrize("version", [3, 4, 5])
def test_terse_says_what_json_says(read, version):
    lines = fixture("fio-terse.txt").splitlines()
    (line,) = [line for line in lines if line.startswith(f"{version};")]
    told = json.loads(lines[lines.index(line) + 1])
    result = read(line)
    for direction, flow in told.items():
        phase = phase_of(result, f"mix/{direction}")
        assert phase["totals"]["bytes"] == flow["io_bytes"]
        assert value_of(phase, "ops_per_s") == approx(flow["iops"], abs=1)
        assert value_of(phase, "bytes_per_s") == approx(flow["bw_bytes"], abs=1024)
        assert value_of(phase, "latency_mean_ns") == approx(flow["mean_ns"])
        assert value_of(phase, "latency_p99_ns") == approx(flow["p99_ns"], abs=1000)
    assert "cpu_ns_per_op" not in phase_of(result, "mix")["metrics"]


@pytest.mark.parametrize("separator, quote", [(",", ""), ("\t", ""), ("; ", ""), (",", '"')])
def test_terse_as_a_spreadsheet_saves_it(read, tool, separator, quote):
    clean = fixture("fio-terse.txt").splitlines()[1]
    row = separator.join(quote + field + quote for field in clean.split(";"))
    assert read(row)["setups"] == read(clean)["setups"]
    assert "told apart" in tool.refuses("show", "-", stdin=row.replace("mix", f"m{separator}x"))


def terse(name, iops, ms=10000, share=100):
    def side(iops):
        rest = f"{'0;' * 8}{'0%=0;' * 20}{'0;' * 6}{share * bool(iops)}%;0;0;"
        return f"{4 * iops * ms // 1000};{4 * iops};{iops};{ms};{rest}"

    return f"3;fio-3.1;{name};0;0;{side(iops)}{side(0)}1.0%;2.0%;{iops};0;0;100.0%\n"


def test_terse_lines_of_one_job_are_repeats_reports_or_unclear(read, tool):
    def rates(*lines):
        return samples(phase_of(read("".join(lines)), "a"), "ops_per_s")

    assert rates(terse("a", 100), terse("a", 110, 10002), terse("a", 90)) == [100, 110, 90]
    assert rates(*(terse(name, n, share=50) for n in (100, 110) for name in "ab")) == [100, 110]
    reports = [terse("a", 100, 1000), terse("a", 105, 2000), terse("a", 110, 2100)]
    assert rates(*reports, terse("a", 101, 1000), terse("a", 111, 2100)) == [110, 111]
    for text, cause in [
        (terse("a", 100, share=48) + terse("a", 110, share=52), "clones or repeats"),
        (terse("a", 100)[:200], "cut off"),
        ("2;a;0;0;400;4;1;100;0;0;0.0;0.0;1;9;5.0;1.0;1.000000%=3;0%=0\n", "version 2"),
    ]:
        assert cause in tool.refuses("show", "-", stdin=text)


def test_scraps_of_fio(read):
    result = read(
        """\
        $ fio --name=a --rw=randread --bs=4k
          read: IOPS=12.5k, BW=48.8MiB/s (51.2MB/s)(488MiB/10000msec)
        $ fio --name=a --rw=write --bs=1m
          WRITE: bw=100MiB/s (105MB/s), 100MiB/s-100MiB/s (105MB/s-105MB/s), io=1000MiB (1049MB), run=10000-10000msec
        """
    )
    assert value_of(phase_of(result, "fio-randread"), "ops_per_s") == 12500
    assert value_of(phase_of(result, "fio-write"), "bytes_per_s") == 100 * MIB


def test_a_failed_fio_gives_no_result(tool):
    failure = "fio: pid=7, err=5/file:io_u.c:1, func=io_u error, error=Input/output error\n"
    message = tool.refuses("show", "-", stdin=failure + fixture("fio.json")[:500])
    assert "stdin:1: fio's run failed: Input/output error" in message and "incomplete" in message
    failed = OLD_FIO.format(pid=7, second=10, ms=5).replace("err= 0", "err= 5")
    assert "failed with error 5" in tool.refuses("show", "-", stdin=failed)


def ministat(**columns):
    marks = dict(zip(columns, "x+*"))
    rows = [
        f"{marks[name]} {len(v)} {min(v)} {max(v)} {statistics.median(v)} {statistics.mean(v):.8g} "
        f"{statistics.stdev(v):.8g}\n"
        + "No difference proven at 95.0% confidence\n" * (marks[name] != "x")
        for name, v in columns.items()
    ]
    legend = "".join(f"{mark} {name}\n" for name, mark in marks.items())
    return (
        f"{legend}+-----+\n|x + x|\n+-----+\n    N  Min  Max  Median  Avg  Stddev\n{''.join(rows)}"
    )


OLD, NEW = [100.1, 101.9, 99.5, 100.7, 100.2], [101.5, 101.1, 101.8, 101.3, 101.6]


def test_ministat_tables_are_judged_from_their_summaries(read, tool):
    result = read(
        ministat(old_make=OLD, new_make=NEW, own_make=OLD[:3])
        + ministat(rm_old=[5, 9, 9], rm_new=[9, 9, 9], rm_own=[1, 2, 3])
    )
    assert [setup["name"] for setup in result["setups"]] == ["old", "new", "own"]
    make = comparison_of(result, "value", "make")
    assert make["welch"]["p"] == approx(stats.ttest_ind(OLD, NEW, equal_var=False).pvalue, 1e-5)
    assert [(f["setup"], f["phase"]) for f in findings(result, "clock-floor")] == [("new", "rm")]
    assert (
        tool.json("compare", "-", stdin=json.dumps(result))["comparisons"] == result["comparisons"]
    )


def bsd_times(real, system):
    return "".join(f"{r:.2f} real 5.00 user {s:.2f} sys\n" for r, s in zip(real, system))


def test_a_row_that_was_copied_is_held_against_the_runs(read):
    low, high = [1, 2, 3, 4, 5], [6, 7, 8, 9, 11]
    result = read(
        f"% grep real old.log\n{bsd_times(OLD, low)}% grep real new.log\n{bsd_times(NEW, high)}"
        f"REAL\n{ministat(old=OLD, new=NEW)}SYS\n{ministat(old=high, new=high)}"
    )
    (finding,) = findings(result, "duplicate-sample")
    assert finding["phase"] == "sys" and "The runs of old give a mean of 3." in finding["text"]


def test_repeats_get_a_verdict(tool, sides):
    files = sides(a=bsd_times(OLD, OLD), b=bsd_times(NEW, [2 * value for value in NEW]))
    result = tool.json("compare", *files)
    real = comparison_of(result, "real_s")
    assert real["pooled"]["p"] == approx(stats.ttest_ind(OLD, NEW).pvalue)
    assert (real["verdict"], comparison_of(result, "sys_s")["verdict"]) == ("same", "worse")


def test_repeats_differ_only_by_the_test_for_saved_runs(tool, sides):
    def verdict(gap, *options):
        old = [99, 99.5, 100, 100.5, 101]
        texts = ["".join(f"real 0m{value + more}s\n" for value in old) for more in (0, gap)]
        result = tool.json("compare", *sides(a=texts[0], b=texts[1]), *options)
        return comparison_of(result, "real_s")["verdict"]

    # With 8 degrees of freedom t is 2.31 at 5% and 3.68 at an eighth of that. Here it is 2 * gap.
    assert [verdict(gap, "--tolerance", 0) for gap in (1.5, 2)] == ["undecided", "worse"]
    assert [verdict(gap) for gap in (1.5, 2)] == ["same", "undecided"]


def test_cpu_cost_in_the_buffered_path(tool, sides):
    raw = "if=/dev/rwd1 of=/dev/null bs=1m count=100"
    files = sides(
        a=timed(bsd_dd(READ, 10), 10.1, 0, 2) + timed(bsd_dd(raw, 9), 9.1, 0, 0.2),
        b=timed(bsd_dd(raw, 9.1), 9.2, 0, 0.2) + timed(bsd_dd(READ, 10.1), 10.2, 0.5, 4.5),
    )
    result = tool.json("compare", *files, "-o", "page.html", "-o", "table.csv", "-o", "note.md")
    cpu = comparison_of(result, "cpu_ns_per_byte", "read")
    assert (cpu["ratio"], cpu["verdict"], "low" in cpu) == (approx(2.5), "undecided", False)
    (finding,) = findings(result, "cpu-cost")
    assert (finding["setup"], finding["phase"]) == ("b", "read")
    assert "buffered path" in finding["evidence"][-1]


def test_small_raw_reads_against_a_cached_device(tool, sides):
    files = sides(
        bsd=bsd_dd("if=/dev/ada0p2 of=/dev/null count=50000", 10, 50000, 512),
        linux=gnu_dd("if=/dev/sda2 of=/dev/null count=50000", 0.50001, 50000, 512),
    )
    result = tool.json("compare", *files)
    top = result["findings"][0]
    assert (top["id"], top["status"], top["setup"]) == ("command-overhead", "likely", "bsd")
    assert "every 200 us" in top["text"]
    assert "Only linux reads through" in findings(result, "not-like-for-like")[0]["text"]


def test_phases_are_matched_by_their_load(tool, sides):
    small = gnu_dd("if=/dev/zero of=f bs=4k count=100", 0.10001, block=4096)
    result = tool.json("compare", *sides(a=gnu_dd(WRITE, 2.0), b=small + gnu_dd(WRITE, 4.0)))
    assert comparison_of(result, "bytes_per_s")["ratio"] == 0.5
    assert "not-like-for-like" not in finding_ids(result)


def disks_of(result):
    return {setup["name"]: setup["facts"] for setup in result["setups"]}


def has(facts, wanted):
    return {key: facts.get(key) for key in wanted} == wanted


def test_linux_boot_messages(read):
    result = read(
        """\
        [    0.000000] Linux version 5.4.0-1-amd64 (builder) #1 SMP
        [    1.100000] scsi host0: ahci
        [    1.100001] ata1: SATA max UDMA/133 abar m2048@0xf7 port 0xf7 irq 27
        [    1.200000] scsi host1: pata_via
        [    1.200001] ata2: PATA max UDMA/133 cmd 0x1f0 ctl 0x3f6 bmdma 0xfc00 irq 14
        [    1.400000] ata1: SATA link up 6.0 Gbps (SStatus 133 SControl 300)
        [    1.400001] ata1.00: ATA-9: FAST DISK, 1.0, max UDMA/133
        [    1.400002] ata1.00: 2000000 sectors, multi 16: LBA48 NCQ (depth 31/32), AA
        [    1.500000] ata2.00: ATA-6: OLD DISK, 2.0, max UDMA/100
        [    1.500001] ata2.01: ATAPI: SOME DVD, 3.0, max UDMA/66
        [    1.500002] ata2.00: limited to UDMA/33 due to 40-wire cable
        [    1.500003] ata2.01: configured for PIO4
        [    1.600000] sd 0:0:0:0: [sda] 2000000 512-byte logical blocks: (1.02 GB/977 MiB)
        [    1.600001] sd 0:0:0:0: [sda] Write cache: disabled, read cache: enabled
        [   90.000000] ata1: SError: { 10B8B BadCRC }
        [   91.000000] ata1: SATA link up 3.0 Gbps (SStatus 123 SControl 320)
        hdc: 8000 sectors (4 MB) w/512KiB Cache, CHS=8/16/63, UDMA(66)
        """
    )
    disks = disks_of(result)
    assert set(disks) == {"sda", "ata2.00", "hdc"}
    wanted = {"ata.model": "FAST DISK", "driver": "ahci", "ata.ncq": True, "ata.link_gbps": 3}
    assert has(disks["sda"], {**wanted, "device.write_cache": False, "kernel.name": "Linux"})
    assert has(
        disks["ata2.00"], {"ata.mode": "UDMA2", "ata.mode_max": "UDMA5", "driver": "pata_via"}
    )
    assert disks["hdc"]["ata.mode"] == "UDMA4"
    assert {(f["setup"], f["id"]) for f in result["findings"]} == {
        ("sda", "link-speed"),
        ("sda", "device-errors"),
        ("ata2.00", "transfer-mode"),
    }


def test_freebsd_boot_messages(read):
    result = read(
        """\
        wdc0: unit 0 (wd0): <FIRST DISK>, DMA, 32-bit, multi-block-4
        ad1: <SECOND DISK/A1> ATA-4 disk at ata0 as slave
        ad1: 16 secs/int, 1 depth queue, PIO
        ad4: 76319MB <THIRD DISK 3.0> at ata2-master SATA150
        ahci0: <Some AHCI SATA controller> port 0xf0 irq 19 at device 31.2 on pci0
        ahci0: AHCI v1.30 with 6 6Gbps ports, Port Multiplier not supported
        ahcich0: <AHCI channel> at channel 0 on ahci0
        ada0 at ahcich0 bus 0 scbus0 target 0 lun 0
        ada0: <FOURTH DISK 4.0> ACS-2 ATA SATA 3.x device
        ada0: Serial Number SERIAL123
        ada0: 300.000MB/s transfers (SATA 2.x, UDMA6, PIO 8192bytes)
        ada0: Command Queueing enabled
        ada0: 1000MB (2048000 512 byte sectors)
        """
    )
    disks = disks_of(result)
    assert has(disks["wd0"], {"driver": "wd", "ata.dma": True, "ata.multi_count": 4})
    assert has(disks["ad1"], {"driver": "ata", "ata.dma": False, "ata.firmware": "A1"})
    assert has(disks["ad4"], {"ata.model": "THIRD DISK", "ata.link_gbps": 1.5})
    assert has(disks["ada0"], {"driver": "ahci", "ata.mode": "UDMA6", "ata.ncq": True})
    assert disks["ada0"]["controller.name"] == "Some AHCI SATA controller"
    assert [(f["setup"], f["id"]) for f in result["findings"]] == [
        ("ad1", "transfer-mode"),
        ("ada0", "link-speed"),
    ]
    assert "SERIAL123" not in json.dumps(result)


def test_freebsd_tools(read):
    text = """\
        atapci0@pci0:17:1:\tclass=0x01018a card=0x00000000 chip=0x05711106 rev=0x06 hdr=0x00
            vendor   = 'Maker'
            device   = 'IDE Controller'
        # atacontrol mode 1
        Master = UDMA66
        Slave  = BIOSPIO
        # atacontrol info 1
        Master:  ad2 <ONE DISK/1.0> ATA/ATAPI revision 5
        hw.ata.wc: 0
        # camcontrol identify ada3
        pass3: <OTHER DISK 2.0> ATA8-ACS SATA 2.x device
        pass3: 300.000MB/s transfers (SATA 2.x, UDMA6, PIO 8192bytes)
        device model          OTHER DISK
        firmware revision     2.0
        serial number         SERIAL123
        LBA supported         268435455 sectors
        LBA48 supported       400000000 sectors
        write cache                    yes\tyes
        Native Command Queuing (NCQ)   yes\t\t32 tags
        """
    disks = disks_of(read(text))
    assert set(disks) == {"ad2", "ada3"} and "SERIAL123" not in json.dumps(disks)
    assert has(
        disks["ad2"], {"ata.mode": "UDMA4", "ata.write_cache": False, "controller.id": "1106:0571"}
    )
    assert has(
        disks["ada3"], {"ata.sectors": 400000000, "ata.write_cache": True, "ata.ncq_depth": 32}
    )
    measured = read(textwrap.dedent(text) + bsd_dd("if=/dev/ada3p1 of=/dev/null bs=1m", 2))
    assert measured["setups"][0]["facts"]["ata.model"] == "OTHER DISK"


MAIL = timed(gnu_dd(WRITE, 2.5001), 2.51, 0.01, 0.5) + "".join(
    map(fixture, ["hdparm.txt", "postmark.txt", "bonnie++.txt", "fio.txt", "gprof.txt"])
)
DAMAGE = {
    "quoted": lambda text: textwrap.indent(text, "> > "),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "quoted-printable": lambda text: quopri.encodestring(text.encode()).decode(),
    "coloured": lambda text: re.sub(r"(?m)^(.+)$", "\033[1;32m\\1\033[0m", text),
    "from a web page": lambda text: text.replace(">", "&gt;").replace("  ", "\u00a0 "),
    "wrapped": lambda text: "\n".join(
        textwrap.fill(line, 60, break_long_words=False, break_on_hyphens=False)
        for line in text.splitlines()
    ),
    "joined": lambda text: " ".join(text.split()),
    "with a reply": lambda text: text + textwrap.indent(text, "> "),
}


def test_damage_on_the_way_changes_no_figure(read):
    def figures(text):
        return [phase["metrics"] for phase in phases(read(text)).values()]

    clean = figures(MAIL)
    assert len(clean) == 20
    assert [name for name, damage in DAMAGE.items() if figures(damage(MAIL)) != clean] == []


def test_control_characters_stay_out_of_the_report(tool):
    text = "$ time ls \033]0;title\a\033[2J\x08\x9b1m\u202e\nreal 1.0\nuser 0.1\nsys 0.2\n"
    report = tool("show", "-", "-v", stdin=text).stdout
    assert "'ls" in report and report.replace("\n", "").isprintable()


def test_nothing_recognised(tool):
    message = tool.refuses(
        "show", "-", stdin="The real time to read 2+2 files (5 MB) with dd is long.\n"
    )
    assert all(name in message for name in ("dd", "PostMark", "fio", "gprof", "sysctl"))


def test_too_many_commands(tool):
    text = "".join(f"$ time job {n}\nreal 1.0\nuser 0.1\nsys 0.2\n" for n in range(1001))
    assert "limit of 1000 different commands" in tool.refuses("show", "-", stdin=text)


def test_shredded_pastes_are_read_or_refused(tool):
    shuffler = random.Random(1)
    words = re.split(r"(?<=[ \n=,])", MAIL + ministat(a=OLD, b=NEW) + "\n".join(TIMES))
    for _ in range(30):
        kept = [
            shuffler.choice([*words, "0", "1e+99"]) if shuffler.random() < 0.03 else w
            for w in words
        ]
        with tool.start("show", "-", "-v", stdin=-1) as process:
            errors = process.communicate("".join(kept))[1]
        assert process.returncode in (0, 2), errors
