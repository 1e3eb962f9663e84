"""The pre-commit and commit-msg hooks. They never run tests and never write the ledger."""

import os

from sdd_hooks.commands import commit as committing
from sdd_hooks.commands.commit import Staged
from sdd_hooks.model.errors import Refusal, RefusedError
from sdd_hooks.state.branch import Branch
from sdd_hooks.store import git, message, repo
from sdd_hooks.store.message import Message
from sdd_hooks.store.repo import Repo

_SETTINGS = r"^(core\.comment(char|string)|commit\.(cleanup|template))$"


def pre_commit() -> int:
    where = repo.enter()
    if not (where.rebasing or where.merging):
        committing.check_staged(_staged(where))
    return 0


def _staged(where: Repo) -> Staged:
    tree = git.Call("write-tree")
    return Staged(Branch(where, narrow=True), tree.finish()[1].strip())


def commit_msg(path: str | None) -> int:
    path = path and os.path.abspath(path)
    settings = git.Call("config", "-z", "--type=path", "--get-regexp", _SETTINGS)
    where = repo.enter()
    if where.merging:  # a merge is never a task's, whatever its message says
        return 0
    # pre-commit passes no file if the config's own `files` or `exclude` filters it out.
    path = path or os.path.join(where.git_dir, "COMMIT_EDITMSG")
    content = _read(path)
    config = dict(entry.partition("\n")[::2] for entry in settings.finish(1)[1].split("\0"))
    parsed = message.split(content, _comment_prefix(content, config))
    if not parsed.subject or _is_untouched_template(parsed, content, config):
        if parsed.ours and not parsed.subject:
            cause = "the message has trailers but no subject"
            raise RefusedError([Refusal("bad-trailer", cause, ('git commit -m "<the message>"',))])
        return 0  # git aborts the commit, unless a stamp gives it something to keep
    if where.rebasing:
        lines = committing.kept_through_rebase(parsed, where.head if _rewording(where) else None)
    else:
        lines = committing.trailers_for(_staged(where), parsed)
    if lines or parsed.ours:
        with open(path, "wb") as file:
            file.write(os.fsencode(parsed.with_trailers(lines)))
    return 0


def _read(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.read())


def _comment_prefix(content: str, config: dict[str, str]) -> str | None:
    """What starts the lines that git will strip from this message, if it will strip any."""
    # Git tells hooks that no editor was used by setting it to ":". Its own template opens blank.
    edited = os.environ.get("GIT_EDITOR") != ":" or content.startswith("\n")
    if not edited and config.get("commit.cleanup") != "strip":
        return None
    prefix = config.get("core.commentstring") or config.get("core.commentchar") or "#"
    if prefix.lower() != "auto":
        return prefix
    hints = [line[0] for line in content.split("\n") if line in tuple("#;@!$%^&|:")]
    return hints[-1] if hints else None


def _is_untouched_template(parsed: Message, content: str, config: dict[str, str]) -> bool:
    template, comment = config.get("commit.template", ""), _comment_prefix(content, config)
    if not (comment and os.path.isfile(template)):
        return False
    return message.split(_read(template), comment).text == parsed.text


def _rewording(where: Repo) -> bool:
    if not where.has("rebase-merge/done") or where.has("rebase-merge/stopped-sha"):
        return False
    steps = _read(os.path.join(where.git_dir, "rebase-merge/done")).strip().split("\n")
    return steps[-1].startswith(("reword ", "r "))
