"""What setting up the hooks, and proving that they fire, asks of git."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from contextlib import suppress

from sdd_hooks.git import process
from sdd_hooks.git.disk import replace_file, slashed
from sdd_hooks.git.repo import Repo

_ROOT_COMMIT = "tree {}\nauthor p <p> 0 +0000\ncommitter p <p> 0 +0000\n\nchore: probe\n"


def version() -> str:
    return process.run("version").removeprefix("git version ")


def can_name_a_committer() -> bool:
    return process.Call("var", "GIT_COMMITTER_IDENT").finish(128)[0] == 0


def local_setting(key: str) -> list[str]:
    """Return the values that the clone's own config has."""
    return process.Call("config", "-z", "--local", "--get-all", key).finish(1)[1].split("\0")[:-1]


def set_local_setting(key: str, values: Iterable[str]) -> None:
    process.Call("config", "--unset-all", key).finish(5)
    for value in values:
        process.run("config", "--add", key, value)


def remote_head(url: str) -> str:
    """Return the commit at the remote's HEAD, or nothing if it has none."""
    return process.run("ls-remote", "--", url, "HEAD").partition("\t")[0]


def addable(paths: Iterable[str]) -> list[str]:
    """Return those of the files that are tracked, or are there and not ignored."""
    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--")
    return sorted(set(process.fields("--literal-pathspecs", *listing, *paths)))


def staged_text(path: str) -> str:
    return process.Call("cat-file", "blob", f":0:{path}").finish(128)[1]


def restage(path: str, text: str) -> None:
    """Give a file in the index other content, and leave the working tree alone."""
    mode = process.run("--literal-pathspecs", "ls-files", "--stage", "--", path).split()[0]
    blob = process.run("hash-object", "-w", "--stdin", stdin=text)
    process.run("update-index", "--cacheinfo", f"{mode},{blob},{path}")


def upload_large_files(arguments: Sequence[str], refs: str) -> int:
    """Do what Git LFS's own pre-push hook does, and return its exit code."""
    return subprocess.run(
        ["git", "lfs", "pre-push", *arguments], input=os.fsencode(refs)
    ).returncode


def add_lfs_hooks() -> None:
    """Have Git LFS write its own hooks. It overwrites no other."""
    subprocess.run(["git", "lfs", "update"], stdin=subprocess.DEVNULL, capture_output=True)


def rehearse_hook(
    repo: Repo, stage: str, scratch: str, settings: list[str], env: dict[str, str], timeout: float
) -> str:
    """Have git run a hook, and return what was printed. Raise TimeoutError if it does not end.

    Git gets an index that matches the working tree, so that hook managers find nothing to stash.
    That, and all else that git writes, is in the scratch folder.
    """
    index, objects = f"{scratch}/index", f"{scratch}/objects"
    with suppress(FileNotFoundError):
        shutil.copy2(f"{repo.git_dir}/index", index)
    replace_file(f"{objects}/info/alternates", os.fsencode(f"{repo.common_dir}/objects\n"))
    env = env | {"GIT_INDEX_FILE": index, "GIT_OBJECT_DIRECTORY": objects}
    process.run("-c", "core.safecrlf=false", "-c", "core.splitIndex=false", "add", "-u", env=env)
    options = (word for setting in settings for word in ("-c", setting))
    try:
        return subprocess.run(
            ["git", *options, *_words_that_fire(repo, stage, slashed(scratch), env)],
            env=os.environ | env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=timeout,
        ).stdout.decode(errors="replace")
    except subprocess.TimeoutExpired as error:
        raise TimeoutError from error


def _words_that_fire(repo: Repo, stage: str, scratch: str, env: dict[str, str]) -> list[str]:
    message, remote = f"{scratch}/COMMIT_EDITMSG", f"{scratch}/remote.git"
    if stage != "pre-push":
        replace_file(message, b"chore: probe the hooks\n")
        return ["hook", "run", stage, "--", *([message] if stage == "commit-msg" else [])]
    object_format = process.run("rev-parse", "--show-object-format")
    process.run("init", "--bare", "--template=", f"--object-format={object_format}", remote)
    content = _ROOT_COMMIT.format(repo.empty_tree)
    commit = process.run("hash-object", "-w", "-t", "commit", "--stdin", stdin=content, env=env)
    options = ("--dry-run", "--quiet", "--no-signed", "--recurse-submodules=no")
    return ["push", *options, remote, f"{commit}:refs/heads/probe"]
