"""Finds the commands and the example files in a page of the manual."""
import re

OURS = re.compile(r"(?<![\w/.'-])ioverdict(-mpi)?(?= [\w-])")
FENCE = re.compile(r"^```(\w*)\n(.*?)^```\n", re.M | re.S)
INDENTED = re.compile(r"(?<=\n\n)(?: {4}.*\n)+")
SPAN = re.compile(r"`([^`]+)`")
# A block that starts with "# NAME" or "; NAME", perhaps after a #! line, is the file NAME.
NAMED = re.compile(r"(?:#!.*\n)?[#;] ([\w.-]+)")


def lines_of(block):
    return [line.strip() for line in block.replace("\\\n", " ").splitlines() if line.strip()]


def commands_in(page):
    """In the page's order: lines of indented blocks, lines after a prompt, and whatever else
    calls ioverdict in a script or in the text."""
    found = {}
    for fence in FENCE.finditer(page):
        lines = lines_of(fence[2])
        if fence[1] in ("sh", "bash"):
            found[fence.start()] = [line for line in lines if OURS.search(line.split("# ")[0])]
        else:
            found[fence.start()] = [line[2:] for line in lines if line.startswith("$ ")]
    prose = FENCE.sub(lambda fence: "\n" * len(fence[0]), page)
    for block in INDENTED.finditer(prose):
        found[block.start()] = [line for line in lines_of(block[0]) if line[:10] != "ioverdict:"]
    for span in SPAN.finditer(prose):
        text = " ".join(span[1].replace("\\|", "|").split())
        if OURS.search(text):
            found[span.start()] = [text]
    return [command for _, commands in sorted(found.items()) for command in commands]


def files_in(page):
    blocks = [fence[2] for fence in FENCE.finditer(page) if fence[1]]
    return {name[1]: block for block in blocks if (name := NAMED.match(block))}
