"""A verified branch as one commit: what its trailers say, so that `verify` and `status` know it."""

import os
import re

from sdd_hooks.commands import records
from sdd_hooks.commands.stamping import conventional_subject, masked
from sdd_hooks.commands.verify import Judgement, verify
from sdd_hooks.git import commits, merges, refs, repo
from sdd_hooks.model.errors import Refusal
from sdd_hooks.model.history import Commit, Shipped, Stamp
from sdd_hooks.model.text import cut, one_line
from sdd_hooks.plans.identity import TITLE_CHARS
from sdd_hooks.rules.judge import Gate
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.history.ordinary_commits import fingerprint_of
from sdd_hooks.state.ranges import Range
from sdd_hooks.store import stamps, trailers


def stamp_for(commit: Commit, judgement: Judgement) -> Stamp:
    return Stamp(squash=fingerprint_of(commit), shipped=shipped_tasks(judgement))


def shipped_tasks(judgement: Judgement) -> tuple[Shipped, ...]:
    shipped = []
    for reviews in judgement.tasks:
        task = reviews.task
        first_id, _, key = task.uid.rpartition(" ")
        shipped.append(Shipped(reviews.status, first_id, key, task.plan, task.title[:TITLE_CHARS]))
    return tuple(shipped)


def after_merge_squash(branch: Branch, staged: Commit) -> tuple[Stamp | None, list[Refusal]]:
    """Return the stamp for what `git merge --squash` has staged, or why that branch fails."""
    if not (head := branch.repo.head):
        return None, []
    with open(os.path.join(branch.repo.git_dir, "SQUASH_MSG"), "rb") as file:
        first = re.search(rb"(?m)^commit ([0-9a-f]{40,64})", file.read())
    if not (first and (tip := refs.resolve_commit(first[1].decode()))):
        return None, []
    with repo.scratch_objects(branch.repo):
        tree, conflicts = merges.automatic_merge(head, tip)
    if conflicts or tree != staged.tree:  # someone has had a hand in it
        return None, []
    judgement = verify(branch.repo, Range((head,), tip))
    return None if judgement.refusals else stamp_for(staged, judgement), judgement.refusals


def message_for(branch: Branch, title: str, target: str, tree: str) -> str:
    """Return a message that keeps what the records said: the tasks, exceptions and findings."""
    judgement = verify(branch.repo, branch.range, Gate.VERIFY | Gate.REQUIRE_FINAL)
    stamp = stamp_for(Commit("", tree, (target,), commits.tree_of(target)), judgement)
    sections = {
        "Tasks:": [f"{each.name} ({each.status}): {each.task.title}" for each in judgement.tasks],
        "Exceptions:": cut(judgement.notices),
        "Deferred findings:": cut(judgement.minor_findings),
    }
    body = [
        "\n".join([heading, *(trailers.fold(f"- {masked(one_line(line))}") for line in lines)])
        for heading, lines in sections.items()
        if lines
    ]
    last = "\n".join([*records.sign_off(branch), *stamps.render(stamp)])
    return "\n\n".join([conventional_subject("feat", masked(title)), *body, last]) + "\n"
