"""Runs the commands of every page and of --help, or checks them as far as they can be here."""
import functools
import os
import re
import shlex

import pytest
from ata_sector import SERIAL_SSD, sector_of, words_of
from conftest import OPTIMISED, ROOT, shell
from manual import OURS, commands_in, files_in
from playground import DISK, MPI_BINARY, Playground

pytestmark = pytest.mark.linux

PAGES = sorted(
    str(path.relative_to(ROOT)) for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
)
PLACEHOLDER = re.compile(r"(?<= )\[?[A-Z]{2,}\b|\.\.\.")
NUMBERS = "1.02\n0.98\n1.01\n0.97\n"
# The files that commands name, by their endings.
SAMPLES = {
    "txt": NUMBERS,
    "csv": "run,seconds\n1,1.02\n2,0.98\n3,1.01\n",
    "fio": "[job]\nsize=1m\n",
    "pm": "set number 20\nset transactions 20\nrun\n",
}
# A command that gets as far as one of these messages lacks only the hardware.
LACKS = {
    r"it takes an ATA disk|is not a disk on an ATA channel|is not a SATA disk": "needs an ATA disk",
    r"loop\d+ has no (write-cache|queue-depth)": "needs a drive's own settings",
}


@functools.cache
def help_of(*command):
    return shell(OPTIMISED, *command, "--help")


def command_names():
    return re.findall(r"^  ([a-z]+) ", help_of().split("Examples:")[0], re.M)


def takes_value(command, word):
    return re.search(rf"^  (-\w, )?{re.escape(word)}(, \S+)? [A-Z]", help_of(command), re.M)


def calls_in(line):
    """The words after each `ioverdict`."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    calls, words = [], []
    for word in lexer:
        if word in ("ioverdict", "ioverdict-mpi"):
            calls.append(words := [])
        elif word[:1] in set(";|&<>"):
            words = []
        else:
            words.append(word)
    return [call for call in calls if call and not call[0].startswith("-")]


def provide(ground, name, command):
    """Makes a file or directory that a command takes for granted."""
    name = re.sub(r"^[\w@{}]+:", "", name)
    ending = name.rpartition(".")[2]
    if ground.path(name).exists() or name == "-" or DISK.match(name) or "=" in name:
        return
    if ending in SAMPLES:
        ground.write(name, SAMPLES[ending])
    elif ending == "json" or command == "compare":
        saved = name if ending == "json" else f"{name}/"
        assert ground.run(f"ioverdict run -w read -o {saved}")[0] == {0}
    else:
        ground.path(name).mkdir(parents=True)


def provide_inputs(ground, command, *words):
    for before, word in zip(["", *words], words):
        if before in ("-o", "--output") or word.startswith("-"):
            continue
        if not takes_value(command, before) or word.rpartition(".")[2] in SAMPLES:
            provide(ground, word, command)


def check_names(line):
    for command, *words in calls_in(line):
        assert command in command_names() or PLACEHOLDER.match(f" {command}"), line
        for option in re.findall(r"(?<= )--?[a-z][\w-]*", " " + " ".join(words)):
            known = help_of(command) if command in command_names() else "--help"
            assert re.search(rf"{option}\b(?!-)", known), line


def check_other_program(line):
    shell("sh", "-n", "-c", line)
    words = [word for word in shlex.split(line, comments=True) if "=" not in word]
    if words[:1] == ["make"] or words[:2] == ["sudo", "make"]:
        targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.M)
        assert set(words) <= {*targets, "make", "sudo", "&&"}, line
        return "a make target that exists"
    return "another program's, with valid syntax"


def try_out(ground, line):
    """Returns how far it got."""
    if not OURS.search(line):
        return check_other_program(line)
    bare = line.split(" # ")[0]
    if PLACEHOLDER.search(bare) or re.fullmatch(r"ioverdict (?!run|info)\w+", bare):
        check_names(line)
        return "a synopsis whose names exist"
    if "ioverdict-mpi" in line and not MPI_BINARY.exists():
        check_names(line)
        return "needs MPI"
    for call in calls_in(line):
        provide_inputs(ground, *call)
    statuses, output = ground.run(line)
    if statuses <= ({0, 1, 4} if re.search("--expect|--fail-on", line) else {0}):
        return "run"
    lacks = [lack for message, lack in LACKS.items() if re.search(message, output)]
    assert statuses == {2} and lacks, f"{line}\nstatus {statuses}\n{output}"
    return lacks[0]


@pytest.fixture
def ground(disks):
    made = Playground(disks)
    made.write("/samples/numbers", NUMBERS)
    made.write("/samples/identify", words_of(sector_of(SERIAL_SSD)))
    made.write("/srv/project/notes", NUMBERS)
    for folder in ".", "../good":
        made.write(f"{folder}/Makefile", "all clean:\n")
        made.write(f"{folder}/workload", "#!/bin/sh\n")
    made.write("mkscratch", "#!/bin/sh\n")
    return made


def text_of(page):
    if page != "--help":
        return (ROOT / page).read_text()
    texts = [help_of(), *map(help_of, command_names())]
    examples = [text.split("Examples:\n")[1].split("\n\n")[0] for text in texts]
    return "\n\n" + "".join(f"  {line}\n" for text in examples for line in text.splitlines())


@pytest.mark.parametrize("page", [p for p in PAGES if commands_in(text_of(p))] + ["--help"])
def test_the_commands_work(ground, record_property, page):
    for name, text in files_in(text_of(page)).items():
        ground.write(name, text)
    problems = []
    for line in dict.fromkeys(commands_in(text_of(page))):
        try:
            record_property("commands in the docs", try_out(ground, line))
        except AssertionError as problem:
            problems.append(str(problem))
    assert not problems, "\n\n".join(problems)


@pytest.mark.parametrize(
    "line",
    [
        "ioverdict run /data --vary write-cach=on,off",
        "ioverdict run /data --time soon",
        "ioverdict run /dev/sdb -w write || true",
        "ioverdict run TARGET --iodepth N",
        "make instal",
    ],
)
def test_a_wrong_command_would_be_caught(ground, line):
    with pytest.raises(AssertionError, match=re.escape(line)):
        try_out(ground, line)


def anchors_of(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere_and_the_readme_leads_to_every_page():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
            path = (ROOT / page).parent / name if name else ROOT / page
            assert path.exists() and (not anchor or anchor in anchors_of(path)), (
                page,
                name,
                anchor,
            )
        assert page == "README.md" or f"]({page})" in text_of("README.md")


def test_the_playground_has_no_way_to_the_machines_disks(ground):
    for folder in "/usr", "/etc", "/sys/block", "/proc/sys":
        assert os.statvfs(ground.path(folder)).f_flag & os.ST_RDONLY
    assert ground.run("echo /dev/sda")[1].startswith("/dev/loop")
    disks = [path.name for path in ground.path("/dev").iterdir() if path.is_block_device()]
    assert len(disks) == 2 and all(name.startswith("loop") for name in disks)
