"""fio's language and output, under `ioverdict fio`."""
import json
import os
import re
import signal
import zlib

import pytest
from conftest import MIB, ROOT, finding_ids, phase_of, wait_for
from fio_peer import fio, fio_json, log_of, needs_fio, our_json

NULL = ["--name=job", "--ioengine=null", "--size=1m"]


def run_text(tool, text, *arguments, **options):
    (tool.directory / "job.fio").write_bytes(text.encode())
    return our_json(tool, "job.fio", *arguments, **options)["jobs"]


def refusal_of(tool, text, *arguments):
    (tool.directory / "job.fio").write_bytes(text if isinstance(text, bytes) else text.encode())
    return tool.refuses("fio", "job.fio", *arguments)


def bytes_read(jobs):
    return {job["jobname"]: job["read"]["io_bytes"] for job in jobs}


def test_units_arithmetic_and_keywords(tool):
    sizes = {
        "4096": 4096,
        "0x2000": 8192,
        "3k": 3072,
        "3KB": 3072,
        "3KiB": 3000,
        "1.5k": 1536,
        "2 k": 2048,
        "(2+3*4)": 14,
        "((2+3)*4k)": 20480,
        "(2^3^2)": 512,
        "(100-10-1)": 89,
        "(17%5)": 2,
        "2*$pagesize": 2 * os.sysconf("SC_PAGE_SIZE"),
        "10*$ncpus": 10 * os.cpu_count(),
        "$mb_memory": os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // MIB,
        "${AMOUNT}k": 7168,
        "3k\nkb_base=1000": 3000,
        "3KiB\nkb_base=1000": 3072,
    }
    tool.environment["AMOUNT"] = "7"
    sections = "".join(f"[{n}]\nsize={size}\n" for n, size in enumerate(sizes))
    jobs = run_text(tool, f"[global]\nioengine=null\nbs=1\n{sections}")
    assert list(bytes_read(jobs).values()) == list(sizes.values())


@pytest.mark.parametrize("runtime", ["90", "90s", "1.5m", "90000ms", "(90*1000*1000)", "(1m+30s)"])
def test_times(tool, runtime):
    assert "most 90.0 s" in " ".join(
        tool("fio", *NULL, f"--runtime={runtime}", "--dry-run").stdout.split()
    )


def test_a_file_as_people_save_it(tool):
    text = "\ufeff; why\r\n[global] # all\r\n\tioengine = null\r\n\r\n[ a ]\r\nsize\u00a0=8k;c\r\nbs=4k#c"
    assert bytes_read(run_text(tool, text)) == {"a": 8192}


def test_globals_includes_and_sections(tool):
    (tool.directory / "jobs").mkdir()
    (tool.directory / "jobs/size.inc").write_text("include deeper.inc\n")
    (tool.directory / "jobs/deeper.inc").write_text("size=12k\n")
    (tool.directory / "jobs/all.fio").write_text(
        "[a]\n[b]\ninclude size.inc\n[global]\nsize=20k\n[c]\n[broken]\nnonsense\n"
    )
    wanted = ["--section=a", "--section", "b", "-section=c"]
    report = our_json(tool, "--ioengine=null", "jobs/all.fio", "--size=4k", *wanted)
    assert bytes_read(report["jobs"]) == {"a": 4096, "b": 12288, "c": 20480}
    assert "no section [d]" in tool.refuses("fio", "jobs/all.fio", "--section=d")


def test_flags_in_all_their_forms(tool):
    report = our_json(
        tool,
        *"-ioeng null --blocksize 8k --name a -size=16k -thread --name=global --bs=1k".split(),
        *"--name b --size 3k --readwrite=randread --stonew".split(),
    )
    assert [(job["groupid"], job["read"]["total_ios"]) for job in report["jobs"]] == [
        (0, 2),
        (1, 3),
    ]
    assert "buffered" in tool.refuses("fio", *NULL, "--buffer=1")


def test_a_job_on_standard_input_and_several_files(tool):
    (tool.directory / "second.fio").write_text("[b]\nioengine=null\nsize=8k\n")
    report = our_json(tool, "-", "second.fio", stdin="[global]\nbs=8k\n[a]\nioengine=null\nsize=8k")
    assert [(job["groupid"], job["read"]["total_ios"]) for job in report["jobs"]] == [
        (0, 1),
        (1, 2),
    ]


@pytest.mark.parametrize(
    "lines, message",
    [
        ("siez=1m", "job.fio:3: unknown option 'siez'; did you mean 'size'?"),
        ("bs=4x", "job.fio:3: bs=4x: its unit"),
        ("bs=16k-4k", "arithmetic needs brackets"),
        ("bs=(1/0)", "divides by zero"),
        ("bs=" + "(" * 5000, "nested too deeply"),
        ("bs=0", "the least is 1"),
        ("size=99999999999p", "too large"),
        ("direct=yes", "must be 0 or 1"),
        ("bs=${NOT_SET}", "NOT_SET is not set"),
        ("bs={{ size }}", "template"),
        ("bs=4k // small", "job.fio:3: // starts no comment"),
        ("bssplit=4k/60:8k/60", "add up to 120%"),
        ("random_distribution=zoned:50/10", "add up to 50%"),
        ("random_distribution=zipf:1", "not defined at 1"),
        ("rw=trimwrite", "rw=trimwrite"),
        ("zonemode=zbd", "job.fio:3: zonemode=zbd: not supported"),
        ("ioengine=rbd\npool=x", "job.fio:3: ioengine=rbd"),
        ("hipri", "hipri needs ioengine=io_uring"),
        ("ioengine=io_uring\nhipri", "hipri needs direct=1"),
        ("rw=write\nioengine=io_uring\nhipri\ndirect=1\nfsync=4", "takes no fsync"),
        ("rate=1m\nrate_iops=5", "exclude each other"),
        ("numjobs=100000", "the limit is 4096"),
        ("numjobs=4000\nnrfiles=4000", "the limit is 1000000"),
        ("include missing.inc", "job.fio:3: job file missing.inc: No such file"),
        ("include job.fio", "may not have sections"),
        ("include loop.inc", "include itself"),
        ("[b", "must end in ]"),
        ("directory=absent", "there is no directory absent"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_jobs_are_refused_by_name_and_line(tool, lines, message):
    (tool.directory / "loop.inc").write_text("include loop.inc\n")
    assert message in refusal_of(tool, f"[a]\nsize=1m\n{lines}\n")
    assert sorted(path.name for path in tool.directory.iterdir()) == ["job.fio", "loop.inc"]


def test_files_that_are_no_jobs(tool):
    assert "no job" in refusal_of(tool, "[global]\nbs=4k\n")
    assert "UTF-16" in refusal_of(tool, "[a]\n".encode("utf-16"))
    assert "not a text file" in refusal_of(tool, b"[a]\n\0")
    assert "this is a command" in refusal_of(tool, "sudo fio --name=a\n")
    assert "is a directory" in tool.refuses("fio", ".")


def test_harmless_options_get_a_notice_unless_they_ask_for_nothing(tool):
    done = tool("fio", *NULL, "--gtod_reduce=1", "--disable_lat=0", "--zonemode=none")
    assert "gtod_reduce is ignored" in done.stderr
    assert "disable_lat" not in done.stderr and "zonemode" not in done.stderr


def test_output_for_programs_comes_with_nothing_but_what_will_be_written(tool):
    job = ["--name=a", "--rw=write", "--size=64k", "--iodepth=8", "--gtod_reduce=1"]
    (said,) = tool("fio", *job, "--minimal").stderr.splitlines()
    assert said.startswith("ioverdict: will ") and "64 KiB" in said
    done = tool("fio", *job, "--rw=read", "--output-format=json")
    notes = " ".join(json.loads(done.stdout)["ioverdict_notes"])
    assert done.stderr == "" and "gtod_reduce" in notes and "depth-not-reached" in notes


@pytest.mark.parametrize("flag", ["--name", "--filename", "--output"])
def test_a_flag_without_its_value_does_not_swallow_the_next(tool, tmp_path, flag):
    job = ["--name=a", "--rw=write", "--size=64k"]
    assert "needs a value" in tool.refuses("fio", *job, flag, "--dry-run")
    assert list(tmp_path.iterdir()) == []


def test_the_page_of_options_is_current(tool):
    page = tool("fio", "--cmdhelp").stdout
    assert page == (ROOT / "docs/fio-options.md").read_text(), "make it anew with --cmdhelp"


@needs_fio
def test_the_table_holds_every_option_of_fio(tool):
    engines = fio("--enghelp").split()[3:]
    lists = fio("--cmdhelp=all") + "".join(fio(f"--enghelp={e}", check=False) for e in engines)
    theirs = set(re.findall(r"^ *([\w-]+) *:", lists, re.MULTILINE))
    ours = set(re.findall(r"`([\w-]+)`", tool("fio", "--cmdhelp").stdout))
    assert len(theirs) > 250 and theirs - ours == set()


def shape_of(value):
    if isinstance(value, dict):
        return {key: shape_of(inner) for key, inner in value.items()}
    return [shape_of(inner) for inner in value] if isinstance(value, list) else type(value)


def keys_missing(theirs, ours, path=""):
    if not isinstance(theirs, dict):
        return [] if theirs == ours else [path]
    return [
        missing
        for key in theirs
        for missing in keys_missing(theirs[key], (ours or {}).get(key), f"{path}/{key}")
    ]


MIXED = "--name=job --rw=randrw --size=256k --fsync=4 --description=text --unlink=1".split()


@needs_fio
def test_json_has_the_keys_and_types_of_fio(tool):
    arguments = ["--bs=4k", *MIXED, "--percentile_list=50:99.9", "--lat_percentiles=1"]
    theirs, ours = fio_json(*arguments, cwd=tool.directory), our_json(tool, *arguments)
    assert set(theirs) - {"disk_util"} <= set(ours)
    assert keys_missing(shape_of(theirs["jobs"][0]), shape_of(ours["jobs"][0])) == []
    assert ours["global options"] == theirs["global options"]
    assert ours["jobs"][0]["job options"] == theirs["jobs"][0]["job options"]


@needs_fio
@pytest.mark.parametrize("version", [3, 4, 5])
def test_terse_has_the_fields_of_fio(tool, version):
    arguments = [*MIXED, "--minimal", f"--terse-version={version}", "--disk_util=0"]
    lines = fio(*arguments, cwd=tool.directory), tool("fio", *arguments).stdout
    theirs, ours = ([re.sub(r"\d+", "0", f) for f in line.split(";")[2:]] for line in lines)
    assert ours == theirs


def test_all_formats_and_logs_tell_of_the_same_requests(tool):
    logs = [f"--write_{kind}_log=log" for kind in ("lat", "bw", "iops")]
    text = tool("fio", *MIXED, *logs, "--output-format=terse,json+,normal").stdout
    terse, rest = text.split("\n", 1)
    report, end = json.JSONDecoder().raw_decode(rest)
    side, fields = report["jobs"][0]["write"], terse.split(";")
    times = sorted(r.value for r in log_of(tool.directory / "log_lat.1.log") if r.direction == 1)

    assert side["total_ios"] == len(times) == sum(side["clat_ns"]["bins"].values())
    assert side["io_bytes"] == 4096 * len(times) == 1024 * int(fields[46])
    assert side["bw_bytes"] == pytest.approx(4096 * side["iops"], rel=1e-3)
    assert [int(field) for field in fields[47:50]] == [
        side["bw"],
        int(side["iops"]),
        side["runtime"],
    ]
    assert side["lat_ns"]["mean"] == pytest.approx(sum(times) / len(times), rel=0.01)
    assert side["lat_ns"]["min"] == pytest.approx(times[0], rel=0.01)
    assert side["lat_ns"]["max"] == pytest.approx(times[-1], rel=0.01)
    median = side["clat_ns"]["percentile"]["50.000000"]
    assert median == pytest.approx(times[(len(times) - 1) // 2], rel=0.01)
    assert f"50.000000%={median // 1000}" == fields[64]
    assert f"total={64 - len(times)},{len(times)},0," in rest[end:]
    assert '"iops" : ' in rest
    assert {entry.value for entry in log_of(tool.directory / "log_iops.1.log")} == {1}


@pytest.mark.linux
@pytest.mark.parametrize("engine", ["libaio", "io_uring"])
def test_a_queued_request_is_timed_in_two_parts(tool, disks, throttle, engine):
    loop = disks.loop(4)
    throttle(tool, loop, read_iops=100)
    job = ["--name=a", f"--filename={loop}", "--direct=1", "--number_ios=30", "--write_lat_log"]
    side = our_json(tool, *job, f"--ioengine={engine}", "--slat_percentiles=1")["jobs"][0]["read"]
    slat, clat, lat = (
        [entry.value for entry in log_of(tool.directory / f"a_{kind}.1.log")]
        for kind in ("slat", "clat", "lat")
    )
    assert len(lat) == 30 and [s + c for s, c in zip(slat, clat)] == lat
    assert 0 < sum(slat) and max(clat) > max(lat) / 2, "the throttle's wait is completion"
    for kind, times in ("slat", slat), ("clat", clat):
        assert side[f"{kind}_ns"]["mean"] == pytest.approx(sum(times) / 30, rel=0.01)
    assert side["slat_ns"]["percentile"]["99.990000"] == pytest.approx(max(slat), rel=0.01)
    assert our_json(tool, *job)["jobs"][0]["read"]["slat_ns"]["N"] == 0


def test_jobs_report_how_far_they_came_before_an_error(tool):
    (tool.directory / "zeros").write_bytes(bytes(4096))
    beside, broken, later = run_text(
        tool,
        "[beside]\nioengine=null\nsize=1p\n"
        "[broken]\nfilename=zeros\nverify=md5\nstartdelay=200ms\n"
        "[later]\nstonewall\nioengine=null\nsize=4k\n",
        status=3,
    )
    assert beside["error"] == 0 and beside["read"]["total_ios"] > 0
    assert broken["error"] and later["error"] and later["read"]["total_ios"] == 0


def test_averaged_logs_add_up_and_a_rate_is_never_passed(tool):
    logs = ["--write_iops_log", "--write_bw_log", "--log_avg_msec=50", "--log_offset=1"]
    job = our_json(tool, *NULL, "--rate_iops=1000", *logs)["jobs"][0]
    iops, bandwidth = (log_of(tool.directory / f"job_{kind}.1.log") for kind in ("iops", "bw"))
    assert job["read"]["runtime"] >= 254 and iops
    starts = [0] + [entry.ms for entry in iops]
    logged = sum(entry.value * (entry.ms - start) / 1000 for entry, start in zip(iops, starts))
    assert 0 < logged <= 256 * 1.05
    assert [entry.value for entry in bandwidth] == pytest.approx([4 * e.value for e in iops], abs=3)


def test_reading_back_is_not_held_against_the_writes(tool):
    """The writes are paced to take 200 ms, and the check is not."""
    words = "--name=a --rw=write --size=84k --rate_iops=100 --verify=crc32c".split()
    job = our_json(tool, *words)["jobs"][0]
    assert job["write"]["runtime"] >= 200
    assert job["read"]["runtime"] + job["write"]["runtime"] == pytest.approx(
        job["job_runtime"], abs=2
    )


def test_delay_ramp_thinktime_and_exitall(tool):
    """A busy machine can only make these take longer, or leave less for after the ramp."""
    jobs = run_text(
        tool,
        "[global]\nioengine=null\nsize=84k\n[first]\n[late]\nstartdelay=150ms\n"
        "[ramped]\nsize=8m\nrate_iops=10000\nramp_time=50ms\n[thinks]\nthinktime=5000\n"
        "[endless]\nstonewall\nsize=1p\n[ends]\nexitall\n",
    )
    first, late, ramped, thinks, endless, _ = jobs
    assert late["job_start"] - first["job_start"] >= 149
    assert 0 < ramped["read"]["total_ios"] < 2048
    assert thinks["read"]["runtime"] >= 100
    assert endless["read"]["io_bytes"] < 1 << 50


def test_a_link_named_fio_acts_as_fio(tool):
    link = tool.directory / "fio"
    link.symlink_to(tool.binary)
    tool.binary = link
    assert tool("--version").stdout.startswith("fio-3.")
    assert "\tlibaio\n" in tool("--enghelp").stdout
    assert tool(*NULL, "--minimal", "-o", "out").stdout == ""
    assert (tool.directory / "out").read_text().split(";")[5] == "1024"


def test_json_and_o_stay_ours(tool):
    result = tool.json("fio", *NULL, "--numjobs=2", "-o", "saved.json", "--output=text")
    assert phase_of(result, "job")["totals"]["ops"] == 512
    assert json.loads((tool.directory / "saved.json").read_text()) == result
    assert "Run status group 0" in (tool.directory / "text").read_text()


def test_names_stay_text(tool):
    name = 'a;b\x1b[2J": c'
    done = tool("fio", f"--name={name}", *NULL[1:], "--output-format=terse,normal")
    assert "\x1b" not in done.stdout and len(done.stdout.split("\n")[0].split(";")) in (121, 130)
    assert our_json(tool, f"--name={name}", *NULL[1:])["jobs"][0]["jobname"] == name


@pytest.mark.parametrize(
    "option, least, most",
    [
        ("zero_buffers", 0, 0.01),
        ("buffer_compress_percentage=75", 0.2, 0.3),
        ("refill_buffers", 1, 2),
    ],
)
def test_data_compresses_as_the_job_says(tool, option, least, most):
    tool("fio", "--name=a", "--rw=write", "--size=1m", f"--{option}")
    assert least <= len(zlib.compress((tool.directory / "a.0.0").read_bytes())) / MIB <= most


def test_notes_say_where_the_numbers_mislead(tool, disks):
    point, _ = disks.filesystem()
    common = ["--name=a", f"--directory={point}", "--size=8m", "--bs=64k"]
    lax = tool("fio", *common, "--rw=write", "--iodepth=8", "--output=out")
    assert "Note" not in (tool.directory / "out").read_text()
    for note in "unflushed", "compressible", "depth-not-reached":
        assert f"Note ({note})" in lax.stderr
    assert "Note (cached)" in tool("fio", *common, "--invalidate=0").stdout
    tool("fio", *common, "--filename=hollow", "--rw=write", "--create_only=1")
    assert "Note (unwritten)" in tool("fio", *common, "--filename=hollow", "--direct=1").stdout
    sound = tool.json("fio", *common, "--rw=write", "--end_fsync=1", "--refill_buffers")
    assert not finding_ids(sound) & {"unflushed", "compressible", "depth-not-reached", "cached"}


def test_a_signal_still_gives_the_output(tool):
    words = ["--name=a", "--rw=write", "--size=1m", "--time_based", "--runtime=100", "--minimal"]
    with tool.start("fio", *words, "--fallocate=none") as process:
        data = tool.directory / "a.0.0"
        wait_for(lambda: data.exists() and data.stat().st_size == MIB)
        process.terminate()
        process.send_signal(signal.SIGCONT)  # as timeout does
        out, _ = process.communicate(timeout=30)
    assert process.returncode == 128 + signal.SIGTERM
    assert int(out.split(";")[46]) >= 1024
    tool("fio", "--name=a", "--rw=write", "--size=1m")
