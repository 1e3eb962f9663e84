"""What is in the working tree, found without writing to the repository or its index."""

import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

from sdd_hooks.git import process
from sdd_hooks.git.commits import tree_of
from sdd_hooks.git.diffs import LARGE_FILE_BYTES, file_state
from sdd_hooks.git.repo import Repo
from sdd_hooks.model.evidence import Content
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.text import MOST_LISTED

_STATUS = (
    *("status", "--porcelain=v2", "-z", "-uall", "--no-renames", "--ignore-submodules=dirty"),
    *("--branch", "--no-ahead-behind"),
)
# These would tie a scratch index to the real one, or hide files from it.
PLAIN_INDEX = tuple(
    word
    for setting in ("safecrlf", "splitIndex", "sparseCheckout", "fsmonitor", "untrackedCache")
    for word in ("-c", f"core.{setting}=false")
)
_MOST_HASHED = 1 << 20  # bytes of an untracked file. Past that, its size and time stand for it


class Snapshot(NamedTuple):
    content: Content
    committed: dict[str, str]  # how HEAD has each file of `content`
    untracked: dict[str, int]  # when each was last written


def snapshot(repo: Repo, choose: Callable[[Sequence[str]], Sequence[str]]) -> Snapshot:
    """Return HEAD's tree and the files that differ from it. `choose` picks among the untracked."""
    head = None
    committed: dict[str, str] = {}
    as_staged: dict[str, str] = {}
    present, indexed, unknown, untracked = [], [], [], {}
    for entry in process.fields(*_STATUS):
        if entry.startswith("# branch.oid ") and not entry.endswith("(initial)"):
            head = entry.rpartition(" ")[2]
        if entry[0] == "1":
            *_, head_mode, index_mode, mode, head_blob, index_blob, path = entry.split(" ", 8)
            if entry[3] == "." and int(index_mode):  # git has compared it with the index
                committed[path] = file_state(head_mode, head_blob)
                as_staged[path] = file_state(index_mode, index_blob)
                continue
            if int(index_mode) and int(mode):
                indexed.append(f"{index_mode} {index_blob}\t{path}\0")
        elif entry[0] == "u":  # in conflict: "ours" is HEAD's side
            *_, head_mode, _, mode, _, head_blob, _, path = entry.split(" ", 10)
        else:
            if entry[0] == "?" and not entry.endswith("/"):
                unknown.append(entry[2:])
            continue
        committed[path] = file_state(head_mode, head_blob)
        if int(mode):
            present.append(path)
    large: dict[str, str] = {}
    for path in choose(unknown):
        with suppress(FileNotFoundError):  # some program's scratch file, gone already
            found = os.lstat(path)
            untracked[path] = found.st_mtime_ns
            if found.st_size > _MOST_HASHED:
                large[path] = f"100644 {found.st_size}-{found.st_mtime_ns}"
    committed = dict.fromkeys(untracked, "") | committed
    states = as_staged | large | _hash([*present, *(untracked.keys() - large)], indexed)
    files = {path: states.get(path, "") for path in committed}
    files = {path: state for path, state in files.items() if state != committed[path]}
    return Snapshot(
        Content(tree_of(head) if head else repo.empty_tree, files), committed, untracked
    )


def _hash(paths: list[str], indexed: list[str]) -> dict[str, str]:
    """Return each file as `git add` would record it. `--info-only` keeps it out of .git."""
    if not paths:
        return {}
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        streaming = ("-c", f"core.bigFileThreshold={LARGE_FILE_BYTES}")
        update = (*PLAIN_INDEX, *streaming, "update-index", "-z")
        if indexed:  # git takes a file's mode and line endings from its entry, where it has one
            process.run(*update, "--index-info", stdin="".join(indexed), env=env)
        flags = ("--add", "--remove", "--replace", "--info-only", "--stdin")
        process.run(*update, *flags, stdin="".join(f"{path}\0" for path in paths), env=env)
        entries = process.fields(*PLAIN_INDEX, "ls-files", "-z", "--stage", env=env)
    rows = (entry.split("\t", 1) for entry in entries)
    return {path: details.rpartition(" ")[0] for details, path in rows}


def changed_besides(paths: Collection[str]) -> set[str] | None:
    """Return the other files that differ from HEAD, if these are too many to name one by one."""
    return changed_in() - {*paths} if len(paths) > MOST_LISTED else None


def changed_in(*places: str) -> set[str]:
    """Return the files there, or anywhere, that differ from HEAD or are new and not ignored."""
    entries = process.fields("status", "--porcelain", "-z", "-uall", "--no-renames", "--", *places)
    return {entry[3:] for entry in entries}


def tracked_paths(*pathspecs: str) -> list[str]:
    return process.fields("ls-files", "-z", "--", *pathspecs)


def uncommitted_paths(revision: str = "HEAD") -> list[str]:
    """Return the tracked files that the working tree or the index does not have as it does."""
    names = ("diff", "--name-only", "-z", "--no-renames", "--no-ext-diff", "--no-relative")
    return sorted(
        {*process.fields(*names, revision, "--"), *process.fields(*names, "--cached", revision)}
    )


def deleted_since(commit: str, places: Sequence[str]) -> list[str]:
    """Return the commit's files in these places that are not on disk."""
    compare = ("diff-index", "--no-renames", "--name-only", "-z", "--diff-filter=D")
    return process.fields(*compare, commit, "--", *places)


def untracked_paths() -> list[str]:
    """Return the files that git neither tracks nor ignores."""
    return process.fields("ls-files", "-zo", "--exclude-standard")


def untracked_in(folder: str, paths: Sequence[str]) -> list[str]:
    """Return those of the paths that the clone's main worktree, in this folder, does not track."""
    index = {"GIT_INDEX_FILE": os.path.join(folder, ".git", "index")}
    tracked = process.fields("--literal-pathspecs", "ls-files", "-z", "--", *paths, env=index)
    return [path for path in paths if path not in tracked]


def is_ignored(root: str, path: str) -> bool:
    return process.ask("check-ignore", "-q", "--", f"./{path}", cwd=root) is not None


def marked_generated(paths: Collection[str]) -> set[str]:
    """Return the paths that `.gitattributes` marks as `linguist-generated`."""
    request = "".join(f"{path}\0" for path in paths)
    fields = process.fields("check-attr", "-z", "--stdin", "linguist-generated", stdin=request)
    marks = zip(fields[::3], fields[2::3], strict=True)
    return {path for path, mark in marks if mark in ("set", "true")}


def lines_with(words: Sequence[str], places: Sequence[str]) -> str:
    """Return the lines of the tracked text files on disk, in these places, that hold a word."""
    patterns = "".join(f"{word}\n" for word in words if "\n" not in word)
    options = ("-h", "-I", "-F", "--no-color", "--no-textconv", "--no-recurse-submodules")
    search = process.Call("grep", *options, "-f", "-", "--", *places, stdin=patterns)
    return search.finish(1, 128)[1]  # 128: there were no words


def ignored_among(paths: Sequence[str]) -> list[str]:
    """Return those of the files that are ignored and not in the index."""
    listing = ("--literal-pathspecs", "ls-files", "-z", "--others", "--ignored")
    return process.fields(*listing, "--exclude-standard", "--", *paths) if paths else []
