"""The files that the design beside a checklist gives: in its prose, its trees and its code."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from sdd_hooks.model.patterns import is_absolute, is_glob
from sdd_hooks.plans.document import parse_document
from sdd_hooks.plans.files import mentioned_paths
from sdd_hooks.plans.words import UNCHANGED, evident_path

_LEFT_ALONE = re.compile(f"(?i){UNCHANGED}|無変更")
_TREE_LINE = re.compile(r"([\s│├└─|`+\\-]*)([\w.@\[(][^\s#←]*)(?:\s|$)")
_FILE_COMMENT = re.compile(r"\s*(?://|#|--|/\*|<!--) *(?:File: *)?(\S+)")


def files_in(text: str) -> list[str]:
    """Return single files only: a design names folders to say where things are."""
    body = parse_document(text).body
    pairs = [pair for pair in zip(*body, strict=True) if not _LEFT_ALONE.search(pair[0])]
    code = [line for line, prose in pairs if not prose]
    paths = [*mentioned_paths(prose for _, prose in pairs), *_in_trees(code), *_in_comments(code)]
    # A design also names the files that hold secrets, and those are not for committing.
    files = (path for path in paths if re.fullmatch(r"(?!\.env$).*\..+", posixpath.basename(path)))
    return list(dict.fromkeys(p for p in files if not (is_glob(p) or is_absolute(p))))


def _in_trees(lines: Iterable[str]) -> Iterator[str]:
    """Yield the files of a drawn or indented tree, each under the folders above it."""
    folders: list[tuple[int, str]] = []
    for line in lines:
        if line.lstrip().startswith(("```", "~~~")):
            folders.clear()
        elif entry := _TREE_LINE.match(line):
            depth, name = len(entry[1]), entry[2]
            while folders and folders[-1][0] >= depth:
                folders.pop()
            if name.endswith("/"):
                folders.append((depth, name))
            elif path := evident_path(name, quoted=False):
                yield posixpath.normpath("".join(folder for _, folder in folders) + path)


def _in_comments(lines: Iterable[str]) -> Iterator[str]:
    """Yield the paths that head pieces of code, as in `// src/cart.ts`."""
    words = (comment[1] for comment in map(_FILE_COMMENT.match, lines) if comment)
    return filter(None, (evident_path(word, quoted=False) for word in words))
