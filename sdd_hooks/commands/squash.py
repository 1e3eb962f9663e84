"""A verified branch as one commit: what its trailers say, so that `verify` and `status` know it."""

import os
import re

from sdd_hooks.commands.verify import Judgement, verify
from sdd_hooks.model.errors import Refusal
from sdd_hooks.model.history import Commit, Shipped, Stamp
from sdd_hooks.rules.identity import TITLE_CHARS
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.ordinary_commits import fingerprint_of
from sdd_hooks.state.ranges import Range
from sdd_hooks.store import merges, repo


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
    if not (first and (tip := repo.resolve_commit(first[1].decode()))):
        return None, []
    with repo.scratch_objects(branch.repo):
        tree, conflicts = merges.automatic_merge(head, tip)
    if conflicts or tree != staged.tree:  # someone has had a hand in it
        return None, []
    judgement = verify(branch.repo, Range((head,), tip))
    return None if judgement.refusals else stamp_for(staged, judgement), judgement.refusals
