"""The source keeps to the architecture that CONTRIBUTING.md describes."""
import re

from conftest import ROOT

SOURCE = ROOT / "src"
FOLDERS = re.findall(r"^\| `([\w/]+)` \|", (ROOT / "CONTRIBUTING.md").read_text(), re.M)
LAYERS = [folder for folder in FOLDERS if "/" not in folder]
PURE_LAYERS = ["import", "analysis", "report"]


def code_of(*layers):
    """Each file's path within src, and its text without comments."""
    for layer in layers:
        for path in sorted((SOURCE / layer).rglob("*.[ch]")):
            yield path.relative_to(SOURCE), re.sub(
                r"(?<!\S)/\*.*?\*/", "", path.read_text(), 0, re.S
            )


def own_headers(code):
    return [name for name in re.findall(r'#include "(.*)"', code) if not name.endswith("_style.h")]


def test_every_folder_is_described_and_built_in_that_order():
    folders = [str(path.relative_to(SOURCE)) for path in SOURCE.rglob("*") if path.is_dir()]
    assert sorted(FOLDERS) == sorted(folders)
    built = re.search(r"foreach layer : \[(.*?)\]", (ROOT / "meson.build").read_text(), re.S)
    assert re.findall(r"\w+", built[1]) == LAYERS


def test_each_layer_includes_only_those_above_it():
    for path, code in code_of(*LAYERS):
        allowed = LAYERS[: LAYERS.index(path.parts[0]) + 1]
        for header in own_headers(code):
            assert header.split("/")[0] in allowed and ".." not in header, (path, header)


def test_only_os_knows_the_platform():
    for path, code in code_of(*set(LAYERS) - {"os"}):
        assert not re.search(r"^\s*#\s*(if|elif)|#include <linux/", code, re.M), path
        assert not [name for name in own_headers(code) if re.match(r"os/\w+/", name)], path


def test_pure_layers_include_nothing_that_reaches_the_machine():
    # These two only decode what a disk has said.
    decoders = ["ata/identify.h", "ata/mode.h"]
    allowed = ["base", "stats", "model", *PURE_LAYERS]
    for path, code in code_of(*PURE_LAYERS):
        for header in own_headers(code):
            assert header.split("/")[0] in allowed or header in decoders, (path, header)
        assert not re.search(r"#include <(sys/|unistd|fcntl|dirent|stdio|glib[-/])", code), path


def test_pure_layers_call_nothing_that_touches_a_disk():
    calls = (
        r"g_(file|dir|mapped_file|key_file|io_channel|spawn|mkdir|mkstemp|print)\w*"
        r"|json_(load|dump)(f|fd|_file)|f?open|realpath|mkstemp|system|f?printf|f?puts|exit"
    )
    for path, code in code_of(*PURE_LAYERS):
        assert not re.findall(rf"(?<![\w>.])({calls})\(", code), path
