"""A machine's /sys, laid out again from what tests/guest/capture-sys printed."""
import pathlib


def lay_out(listing: str, root: pathlib.Path) -> pathlib.Path:
    for line in listing.splitlines():
        name, kind, text = (line + " ").split(" ", 2)
        path = pathlib.Path(root) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if kind == "->":
            path.symlink_to(text.strip())
        else:
            path.write_text(text.strip() + "\n")
    return root
