"""Diffs between trees, with every option pinned so that no setting changes the answer."""

import codecs
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby

from sdd_hooks.git import objects, process
from sdd_hooks.git.commits import tree_of
from sdd_hooks.git.repo import as_last_entered
from sdd_hooks.model.diff import Change, Edit, is_submodule, object_of
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.hashing import sha256
from sdd_hooks.model.step import shell

TreePair = tuple[str, str]
Lines = tuple[int, int]  # the first and how many or, if none, the one before

# Raising this lapses every approval, so it changes only if the way of hashing a diff does.
FINGERPRINT_VERSION = 1

# Git holds both sides of a file in memory to diff it. Past this size, its blob ids stand for it.
LARGE_FILE_BYTES = 8 << 20
_CHUNK = 1 << 16
_PATHS_PER_CALL = 500
_PAIRS_AT_ONCE = 30  # such a request fits any pipe, so git never waits for us while we wait for it
_DIFF_TREE = ("diff-tree", "-r", "--no-renames", "--ignore-submodules=none")
# Given an index, git reads it whole, and opens each file on disk that it says is unchanged.
_NO_INDEX = {"GIT_INDEX_FILE": ""}
_CHANGES = (*_DIFF_TREE, "--stdin", "-z")
_PATCH = (
    *("--literal-pathspecs", "-c", "core.quotePath=true", "-c", "diff.suppressBlankEmpty=false"),
    *(*_DIFF_TREE, "--stdin", "-p", "--no-ext-diff", "--no-textconv", "--no-color"),
    *("--diff-algorithm=patience", "--indent-heuristic"),
    "--full-index",  # we drop those ids, and shortening them takes time
)
_BARE = ("--bare", "-c", "core.bare=true")
_FOR_FINGERPRINT = ("-U1", "--text")
# Content is always prefixed with a sign or a space, so it cannot pass for one of these.
_STRUCTURE = re.compile(
    rb"(?m)^(?:(?P<file>diff --git )|(?P<index>index )|(?P<hunk>@@ )|(?P<trees>[0-9a-f]{40})).*\n"
)


_known_changes: dict[TreePair, dict[str, Change]] = {}  # trees never change, so nor do these
_known_fingerprints: dict[tuple[Edit, ...], str] = {}


def changes(pairs: Iterable[TreePair]) -> dict[TreePair, dict[str, Change]]:
    """Return the files that differ in each pair of trees. A pair with a pruned tree is left out."""
    wanted = dict.fromkeys(pairs)
    _known_changes.update((pair, {}) for pair in wanted if pair[0] == pair[1])
    _known_changes.update(_read_changes([pair for pair in wanted if pair not in _known_changes]))
    return {pair: _known_changes[pair] for pair in wanted if pair in _known_changes}


def comparer() -> process.Call:
    return process.kept(*_CHANGES, env=_NO_INDEX)


def _read_changes(pairs: Sequence[TreePair]) -> Iterator[tuple[TreePair, dict[str, Change]]]:
    # Git echoes a line that names no object, and so shows where its answer ends.
    end, answer = f"end {os.urandom(8).hex()}\n", bytearray()
    for at in range(0, len(pairs), _PAIRS_AT_ONCE):
        request = "".join(f"{old} {new}\n" for old, new in pairs[at : at + _PAIRS_AT_ONCE]) + end
        with comparer().answering(request) as output:
            yield from _parse_changes(answer).items()  # the last answer, while git works on this
            answer = bytearray()
            while not answer.endswith(end.encode()):
                if not (more := output.read1()):
                    raise EOFError
                answer += more
        del answer[-len(end) :]
    yield from _parse_changes(answer).items()


def _parse_changes(answer: bytearray) -> dict[TreePair, dict[str, Change]]:
    found: dict[TreePair, dict[str, Change]] = {}
    fields = iter(os.fsdecode(bytes(answer)).split("\0"))
    for field in fields:
        *headers, entry = field.split("\n")
        for header in headers:
            old_tree, new_tree = header.split()
            current = found[old_tree, new_tree] = {}
        if entry:
            old_mode, new_mode, old, new, _ = entry[1:].split()
            current[next(fields)] = Change(file_state(old_mode, old), file_state(new_mode, new))
    return found


def between(old_tree: str, new_tree: str) -> dict[str, Change]:
    return changes([(old_tree, new_tree)])[old_tree, new_tree]


def between_commits(old: str, new: str) -> dict[str, Change]:
    return between(tree_of(old), tree_of(new))


def once_between(old: str, new: str) -> list[str]:
    """Return the files that differ between two trees, with no process that stays."""
    return process.fields(*_DIFF_TREE, "--name-only", "-z", old, new, env=_NO_INDEX)


def file_state(mode: str, blob: str) -> str:
    return f"{mode} {blob}" if int(mode) else ""


def _blobs(edit: Edit) -> list[str]:
    return [object_of(state) for state in edit.change if state and not is_submodule(state)]


def large_edits(edits: Iterable[Edit]) -> set[Edit]:
    edits = list(edits)
    large = large_blobs({blob for edit in edits for blob in _blobs(edit)})
    return {edit for edit in edits if not large.isdisjoint(_blobs(edit))} if large else set()


def large_blobs(blobs: Collection[str]) -> set[str]:
    found = dict(zip(blobs, objects.describe([*blobs]), strict=True))
    if lost := [blob for blob, each in found.items() if not each]:
        raise CannotRunError(f"the repository lacks the object {lost[0]}", shell("git", "fsck"))
    return {blob for blob, each in found.items() if each and each.size > LARGE_FILE_BYTES}


def fingerprints(diffs: Sequence[Sequence[Edit]]) -> list[str]:
    """Return the fingerprint of each diff."""
    wanted = [tuple(edits) for edits in diffs]
    unknown = [edits for edits in dict.fromkeys(wanted) if edits not in _known_fingerprints]
    _known_fingerprints.update(zip(unknown, _read_fingerprints(unknown), strict=True))
    return [_known_fingerprints[edits] for edits in wanted]


def _read_fingerprints(diffs: Sequence[Sequence[Edit]]) -> list[str]:
    """Return them from git. The diffs that lie within one pair of trees share one process."""
    large = large_edits(edit for edits in diffs for edit in edits)
    digests = [sha256() for _ in diffs]
    shared: list[tuple[TreePair, int]] = []
    for index, edits in enumerate(diffs):
        if len({_pair(edit) for edit in edits}) == 1 and large.isdisjoint(edits):
            shared.append((_pair(edits[0]), index))
            continue
        for is_large, group in groupby(edits, large.__contains__):
            if is_large:
                for path, change, _ in group:
                    digests[index].update(os.fsencode("\0".join([path, *change, "\n"])))
            else:
                for _, piece in patches(list(group), *_FOR_FINGERPRINT):
                    digests[index].update(piece)
    if shared:
        wanted = [(pair, {edit.path for edit in diffs[index]}) for pair, index in shared]
        updates = [digests[index].update for _, index in shared]
        for position, _, piece in _sections(wanted, _FOR_FINGERPRINT):
            updates[position](piece)
    return [f"v{FINGERPRINT_VERSION}:{digest.hexdigest()}" for digest in digests]


def patches(edits: Sequence[Edit], *options: str) -> Iterator[tuple[str, bytes]]:
    """Yield the patch text of these edits, in pieces, each with its file's path."""
    for pair, group in groupby(edits, _pair):
        paths = [edit.path for edit in group]
        for start in range(0, len(paths), _PATHS_PER_CALL):
            some = paths[start : start + _PATHS_PER_CALL]
            for _, path, piece in _sections([(pair, set(some))], (*options, "--", *some)):
                yield path, piece


def changed_lines(old_tree: str, new_tree: str, path: str) -> list[tuple[Lines, Lines]]:
    """Return the lines of each change to the file, as they were and as they are."""
    pieces = _sections([((old_tree, new_tree), {path})], ("-U0", "--text", "--", path))
    patch = b"".join(piece for _, _, piece in pieces)
    heads = re.findall(rb"(?m)^@@ -(\d+),?(\d*) \+(\d+),?(\d*) ", patch)
    return [((int(a), int(b or 1)), (int(c), int(d or 1))) for a, b, c, d in heads]


def _pair(edit: Edit) -> TreePair:
    return edit.stretch.old_tree, edit.stretch.new_tree


def _sections(
    wanted: Sequence[tuple[TreePair, Collection[str]]], options: tuple[str, ...]
) -> Iterator[tuple[int, str, bytes]]:
    """Stream the wanted files' patches, less blob ids and, for a fingerprint, line numbers."""
    request = "".join(f"{old} {new}\n" for (old, new), _ in wanted)
    numbered = options[:2] != _FOR_FINGERPRINT
    position, path, keep, mid_line = -1, "", False, False
    # Attributes only word the heads of hunks. With no working tree, git looks for none in it.
    bare = () if numbered else (f"--git-dir={as_last_entered().git_dir}", *_BARE)
    with process.stream(*bare, *_PATCH, *options, stdin=request, env=_NO_INDEX) as output:
        # A block ends with a line, unless that line is too long to be anything but content.
        while block := output.read(_CHUNK) + output.readline(_CHUNK):
            done = 0
            is_content = not re.search(rb"\n[^-+ ]", b"\n" + block)  # many times quicker to tell
            for found in () if is_content else _STRUCTURE.finditer(block, mid_line):
                if keep and found.start() > done:
                    yield position, path, block[done : found.start()]
                done, line = found.end(), found[0]
                if found.lastgroup == "trees":
                    position, keep = position + 1, False
                elif found.lastgroup == "file":
                    path = _header_path(line)
                    keep = path in wanted[position][1]
                if keep and found.lastgroup != "index":
                    yield position, path, b"@@\n" if line[:1] == b"@" and not numbered else line
            if keep and block[done:]:
                yield position, path, block[done:]
            mid_line = not block.endswith(b"\n")


def _header_path(line: bytes) -> str:
    """Return X from `diff --git a/X b/X`. With renames off, both names are the same."""
    names = line[len(b"diff --git ") : -1]
    name = names[: len(names) // 2]
    if name.startswith(b'"'):
        name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
    return os.fsdecode(name[2:])


def inside_submodule(edit: Edit) -> Iterator[bytes]:
    """Yield the patch between the two commits of a submodule that was moved on, in pieces."""
    if not all(map(is_submodule, edit.change)):
        return
    place = (f"--git-dir={edit.path}/.git", "-c", "core.quotePath=true")
    options = ("-p", "-U5", "--no-ext-diff", "--no-textconv", "--no-color")
    prefixes = (f"--src-prefix=a/{edit.path}/", f"--dst-prefix=b/{edit.path}/")
    ends = map(object_of, edit.change)
    try:
        with process.stream(*place, *_DIFF_TREE, *options, *prefixes, *ends) as output:
            yield from iter(lambda: output.read(_CHUNK), b"")
    except CannotRunError:
        yield b"[this checkout lacks the submodule's commits: run `git submodule update --init`]\n"


def versions(edits: Iterable[Edit]) -> Iterator[tuple[Edit, bytes, bytes]]:
    """Yield each edit that changes the content of a file which is not large, with both versions."""
    candidates = [edit for edit in edits if len(set(_blobs(edit))) == 2]
    large = large_edits(candidates)
    for edit in candidates:
        if edit not in large:
            old, new = objects.read_blobs(_blobs(edit))
            yield edit, old or b"", new or b""
