"""`fold` and `finish`."""

from pathlib import Path
from typing import Any

import click

from sdd_hooks.cli.common import emit, examples, json_option, warn
from sdd_hooks.cli.markdown import MOST_BYTES, summary_markdown
from sdd_hooks.cli.summary_text import as_text
from sdd_hooks.commands import finish as finishing
from sdd_hooks.commands import fold as folding
from sdd_hooks.commands import merge as merging
from sdd_hooks.commands.pull_request import ADD_REMOTE, own_remote
from sdd_hooks.commands.squash import stamp_for
from sdd_hooks.forges.remote import is_off_github
from sdd_hooks.git.commits import tree_of
from sdd_hooks.git.disk import state_path
from sdd_hooks.model import steps
from sdd_hooks.model.errors import UsageError
from sdd_hooks.model.history import Commit
from sdd_hooks.model.step import Step, sdd, shell
from sdd_hooks.next.printing import runnable
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.task_list import TaskList
from sdd_hooks.store import stamps, trailers
from sdd_hooks.summary.document import title_of

_CHOICES = {
    "--merge": "merge into trunk, if the suite passes on the result",
    "--pr": "print a pull request's text, a draft if reviews wait, and how to open it",
    "--keep": "leave the branch as it is",
}


@click.command(epilog=examples("sdd-hooks fold"))
@click.option("--force", is_flag=True, help="Rewrite commits that have been pushed.")
@json_option
def fold(force: bool, as_json: bool) -> None:
    """Make each complete task one commit that carries its reviews."""
    folded = folding.fold(force=force)
    text = "No complete task has more than one commit, so nothing was changed."
    if folded.tasks:
        text = f"Folded {', '.join(folded.tasks)}. To undo it: git reset --soft {folded.backup}"
    emit(as_json, {"folded": folded.tasks, "head_sha": folded.head, "backup": folded.backup}, text)


@click.command(epilog=examples("sdd-hooks finish", "sdd-hooks finish --merge"))
@click.option("--merge", is_flag=True, help=f"{_CHOICES['--merge'].capitalize()}.")
@click.option("--pr", is_flag=True, help=f"{_CHOICES['--pr'].capitalize()}.")
@click.option("--keep", is_flag=True, help=f"{_CHOICES['--keep'].capitalize()}.")
@click.option("--squash", is_flag=True, help="Merge, as one commit.")
@click.option("--no-ff", is_flag=True, help="Merge, with a merge commit in any case.")
@click.option("--no-fold", is_flag=True, help="Keep each record as a commit of its own.")
@json_option
def finish(
    merge: bool, pr: bool, keep: bool, squash: bool, no_ff: bool, no_fold: bool, as_json: bool
) -> None:
    """Check that the branch is ready, run the whole suite, and close it."""
    merge = merge or squash or no_ff
    if merge + pr + keep > 1 or (squash and no_ff):
        cause = "give at most one of --merge, --pr and --keep, and one of --squash and --no-ff"
        raise UsageError(cause, sdd("finish"))
    task_list = TaskList.of(Branch.open())
    branch = task_list.branch
    if pr:
        _require_a_branch(branch, "--pr")
        _present(task_list, no_fold, as_json)
        return
    judgement = finishing.check_ready(task_list)
    if merge:
        _require_a_branch(branch, "--merge")
    document = {"summary": (summary := judgement.summary())}
    if merge:
        title = title_of(task_list.plan)
        tip, notices = merging.merge(branch, title, fold=not no_fold, squash=squash, no_ff=no_ff)
        done = f"Merged {branch.name} into {branch.trunk.name}, which is now at {tip[:7]}."
        _conclude({"merged": tip, **document}, as_text(summary, done), notices, as_json)
        return
    notices = finishing.test_whole(branch)
    if keep:
        finishing.close(branch.name)
        text = as_text(summary, f"{branch.name} is finished, and stays as it is.")
    else:
        more, choices = _choices(branch)
        document |= more
        text = "\n".join([as_text(summary), "", f"{branch.name} is ready. Choose one:", *choices])
    _conclude(document, text, notices, as_json)


def _present(task_list: TaskList, no_fold: bool, as_json: bool) -> None:
    branch, is_draft = task_list.branch, finishing.check_presentable(task_list)
    notices = finishing.test_whole(branch)
    folding_notices = [] if no_fold or is_draft else finishing.fold_if_possible()
    if not is_draft:
        finishing.close(branch.name)
    title = trailers.defused(title_of(task_list.plan) or branch.name)
    document = _pull_request(branch.reopened(), title, notices, is_draft)
    _conclude(document, f"{title}\n\n{document['body']}\n", notices + folding_notices, as_json)


def _require_a_branch(branch: Branch, flag: str) -> None:
    if branch.is_trunk:
        raise UsageError(f"the work is on {branch.name} already", sdd("finish", "--keep"))
    if not branch.repo.branch:
        way = steps.NEW_BRANCH.then(sdd("finish", flag))
        raise UsageError("HEAD is detached, and on no branch", way)


def _conclude(document: dict[str, Any], text: str, notices: list[str], as_json: bool) -> None:
    warn(notices)
    emit(as_json, {"ready": True, "notices": notices} | document, text)


def _choices(branch: Branch) -> tuple[dict[str, Any], list[str]]:
    flags = ["--keep"] if branch.is_trunk else _CHOICES
    choices = {runnable(sdd("finish", flag)): _CHOICES[flag] for flag in flags}
    lines = (f"  {line:{max(map(len, choices))}}  # {what}" for line, what in choices.items())
    return {"choices": list(choices)}, list(lines)


def _pull_request(branch: Branch, title: str, notices: list[str], is_draft: bool) -> dict[str, Any]:
    judgement = finishing.verified(branch)
    whole = Commit("", branch.head_tree, (branch.base,), tree_of(branch.base))
    # Unseen on the page. A squash that takes this text for its message then tells what it ships.
    stamp = stamp_for(whole, judgement)
    shipped = "\n".join(stamps.render(stamp._replace(squash="") if is_draft else stamp))
    unseen = "\n\n<!--\n\n" + shipped.replace(">", "&gt;") + "\n\n-->"
    unseen = unseen if shipped and len(unseen.encode()) < MOST_BYTES * 0.9 else ""
    summary = judgement.summary(notices)
    # A draft's text outlives its reviews, and may end as the message of a squash.
    headline = "Opened for review" if is_draft else ""
    body = summary_markdown(summary, MOST_BYTES - len(unseen.encode()), headline) + unseen
    file = Path(state_path(branch.repo.git_dir, "pull-request.md"))
    file.write_text(f"{body}\n", encoding="utf-8")
    way = _way_to_open(branch, title, str(file), is_draft)
    return {"ready": not is_draft, "summary": summary, "title": title, "body": body, "next": way}


def _way_to_open(branch: Branch, title: str, file: str, is_draft: bool) -> Step:
    remote = own_remote(branch.repo)
    push = shell("git", "push", "-u", remote or "origin", "HEAD").after(
        None if remote else ADD_REMOTE
    )
    if is_off_github(branch.repo.remotes.get(remote, "")):
        what = "draft" if is_draft else "text"
        return push.glossed(
            f"push, and then open a pull request on the forge, with the {what} in {file}"
        )
    flags = ["--base", branch.trunk.name] if branch.trunk.name else []
    create = shell("gh", "pr", "create", *flags, "--title", title, "--body-file", file)
    draft = create.with_words("--draft").glossed("open a draft, and ask a colleague to review it")
    return push.then(draft if is_draft else create)
