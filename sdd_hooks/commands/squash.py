"""A verified branch as one commit: what its trailers say, so that `verify` and `status` know it."""

import os
import re

from sdd_hooks.commands import messages, records
from sdd_hooks.commands.stamping import masked
from sdd_hooks.commands.verify import Judgement, verify
from sdd_hooks.git import commits, merges, refs, repo, writing
from sdd_hooks.model.errors import Refusal
from sdd_hooks.model.history import Commit, Shipped, Stamp
from sdd_hooks.model.text import cut
from sdd_hooks.plans.identity import TITLE_CHARS
from sdd_hooks.rules.judge import Gate
from sdd_hooks.rules.progress import may_wait
from sdd_hooks.rules.reviews import FINISHED
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.history.ordinary_commits import fingerprint_of
from sdd_hooks.state.ranges import Range
from sdd_hooks.store import stamps, trailers
from sdd_hooks.summary import points


def stamp_for(commit: Commit, judgement: Judgement) -> Stamp:
    shipped = []
    for reviews in judgement.tasks:
        task, is_waiting = reviews.task, may_wait(reviews, judgement.found.facts.policy)
        status = "complete" if is_waiting else reviews.status  # it will be, by the time it lands
        if status in FINISHED:
            title = task.title[:TITLE_CHARS]
            shipped.append(Shipped(status, task.first_id, task.key, task.plan, title))
    return Stamp(squash=fingerprint_of(commit), shipped=tuple(shipped))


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
    """Return a message that keeps what the commits and the records said. `title` is the plan's."""
    judgement = verify(branch.repo, branch.range, Gate.VERIFY | Gate.REQUIRE_FINAL)
    stamp = stamp_for(Commit("", tree, (target,), commits.tree_of(target)), judgement)
    found = points.of_range(judgement.found)
    concerns = (f"{task.task_id}: {text}" for task in found.tasks for text in task.concerns)
    left = (each.finding for each in found.findings.values() if each.is_open)
    sections = {
        "Tasks:": [f"{each.name} ({each.status}): {each.task.title}" for each in judgement.tasks],
        "Exceptions:": cut(map(str, found.notices)),
        "Concerns:": [trailers.shortened(each, "- ") for each in concerns],
        "Open findings:": [stamps.as_item(stamps.shortened(each)) for each in left],
    }
    body = [stamps.paragraph(heading, map(masked, lines)) for heading, lines in sections.items()]
    own = branch.history.since(branch.base)
    work = [each for each in own if not (each.is_merge or each.is_record)]
    credits = messages.co_authors(work, writing.credits(work), writing.own_credit())
    last = [*credits, *records.sign_off(branch), *stamps.render(stamp)]
    return messages.combine(work or own[-1:], body, last, masked(title))
