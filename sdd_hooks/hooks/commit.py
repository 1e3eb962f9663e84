"""The pre-commit and commit-msg hooks."""

import os
import re

from sdd_hooks.commands import commit
from sdd_hooks.commands.commit import Staged
from sdd_hooks.git.repo import Repo
from sdd_hooks.model import steps
from sdd_hooks.model.errors import RefusedError
from sdd_hooks.model.step import shell
from sdd_hooks.rules.ownership import bad_trailers
from sdd_hooks.state.branch import Branch
from sdd_hooks.store import message
from sdd_hooks.store.message import Message

_WITH_A_SUBJECT = shell("git", "commit", "-m", steps.MESSAGE)


def pre_commit(where: Repo, tree: str) -> int:
    commit.check_staged(Staged(Branch(where, narrow=True), tree))
    return 0


def commit_msg(where: Repo, path: str | None, tree: str) -> int:
    # pre-commit passes no file if the config's own `files` or `exclude` filters it out.
    path = path or os.path.join(where.git_dir, "COMMIT_EDITMSG")
    encoding = where.config.get("i18n.commitencoding", "utf-8")
    content = _read(path, encoding)
    comment = _comment_prefix(content, where.config)
    parsed = message.split(content, comment)
    if not parsed.subject:
        _refuse_unless_empty(parsed, comment)
        return 0  # git aborts the commit, unless a stamp gives it something to keep
    if _is_untouched_template(parsed, comment, where.config):
        return 0
    if where.rebasing:
        lines = commit.kept_through_rebase(parsed, where.head if _rewording(where) else None)
    else:
        lines = commit.trailers_for(Staged(Branch(where, narrow=True), tree), parsed)
    if lines or parsed.ours:
        lines = [line.encode(encoding, "backslashreplace").decode(encoding) for line in lines]
        with open(path, "wb") as file:
            file.write(parsed.with_trailers(lines).encode(encoding, "surrogateescape"))
    return 0


def _read(path: str, encoding: str = "utf-8") -> str:
    with open(path, "rb") as file:
        return file.read().decode(encoding, "surrogateescape")


def _comment_prefix(content: str, config: dict[str, str]) -> str | None:
    """Return what starts the lines that git will strip from this message, if it will strip any."""
    # Git tells hooks that no editor was used by setting it to ":". Its own template opens blank.
    edited = os.environ.get("GIT_EDITOR") != ":" or content.startswith("\n")
    cleanup = config.get("commit.cleanup", "default")
    if cleanup != "strip" and not (cleanup == "default" and edited):
        return None
    prefix = config.get("core.commentstring") or config.get("core.commentchar") or "#"
    if prefix.lower() != "auto":
        return prefix
    hints = [line[0] for line in content.split("\n") if line in tuple("#;@!$%^&|:")]
    return hints[-1] if hints else None


def _refuse_unless_empty(parsed: Message, comment: str | None) -> None:
    if parsed.ours:
        cause = "the message has trailers but no subject"
        raise RefusedError(each.with_ways(_WITH_A_SUBJECT) for each in bad_trailers([cause]))
    # No hook is told of --cleanup, under which git would keep this line and commit it unchecked.
    # Git's own hints come after a blank line, and have a space after the sign.
    sign = re.escape(comment or "")
    if comment and re.match(rf"{sign}|\s*{sign}\w", "\n".join(parsed.body)):
        cause = (
            f"the message is empty: in an editor, a line that starts with {comment} is a comment"
        )
        raise RefusedError(each.with_ways(_WITH_A_SUBJECT) for each in bad_trailers([cause]))


def _is_untouched_template(parsed: Message, comment: str | None, config: dict[str, str]) -> bool:
    template = os.path.expanduser(config.get("commit.template", ""))
    is_edited = comment or os.environ.get("GIT_EDITOR") != ":"
    if not (is_edited and os.path.isfile(template)) or config.get("commit.cleanup") == "verbatim":
        return False
    return message.split(_read(template), comment).text == parsed.text


def _rewording(where: Repo) -> bool:
    if not where.has("rebase-merge/done") or where.has("rebase-merge/stopped-sha"):
        return False
    done = _read(os.path.join(where.git_dir, "rebase-merge/done")).strip().split("\n")
    return done[-1].startswith(("reword ", "r "))
