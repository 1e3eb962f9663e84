"""Which files git leaves out because it is told to ignore them."""

from collections.abc import Sequence

from sdd_hooks.git import process


def ignored_among(paths: Sequence[str]) -> list[str]:
    """Return those of the files that are ignored and not in the index."""
    listing = ("--literal-pathspecs", "ls-files", "-z", "--others", "--ignored")
    return process.fields(*listing, "--exclude-standard", "--", *paths) if paths else []
