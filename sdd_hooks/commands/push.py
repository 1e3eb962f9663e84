"""A push: `verify`, with open tasks allowed except toward trunk."""

import sys

from sdd_hooks.git import commits, refs
from sdd_hooks.git.repo import Repo
from sdd_hooks.git.trunk import look_up
from sdd_hooks.git.worktree import Snapshot
from sdd_hooks.model.errors import Refusal
from sdd_hooks.model.evidence import Content
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.step import shell
from sdd_hooks.model.task import distinct
from sdd_hooks.next import ways_out
from sdd_hooks.rules.evidence import checks_for
from sdd_hooks.rules.facts import Facts
from sdd_hooks.rules.judge import Gate, judge
from sdd_hooks.rules.ownership import exemption_by_files
from sdd_hooks.state import ranges
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts import range_facts, tested
from sdd_hooks.state.facts.test_commands import policy_as_run
from sdd_hooks.state.ranges import Range, find_base, find_trunk
from sdd_hooks.store import ledger
from sdd_hooks.store.policy import trunk_named_in


class Update(NamedTuple):
    source: str  # what is pushed, as it was named
    commit: str
    target: str  # the ref that it goes to
    before: str  # that ref's commit, if it is known


def check(where: Repo, remote: str, update: Update) -> list[Refusal]:
    tip = refs.resolve_commit(update.commit)  # a deletion has none
    if not (tip and update.target.startswith("refs/heads/")):
        return []
    source = where.branch if update.source == "HEAD" else update.source.removeprefix("refs/heads/")
    target, named = update.target.removeprefix("refs/heads/"), trunk_named_in(tip) or ""
    known = refs.resolve_commit(update.before) if update.before.strip("0") else None
    trunk = find_trunk(where, source, named, remote)
    base = find_base(where, source, named, trunk if len(where.remotes) < 2 else None)
    if target in (trunk.name, base.name):
        published = known or look_up(where, target, source, remote).published
        # Work that reaches another long-lived branch may include all that is on trunk.
        bases = [published, None if target == trunk.name else trunk.published]
        return _check_landing(where, tip, source, tuple(filter(None, bases)))
    tips = distinct([*base.landed(None), *trunk.landed(None)])
    span = Range(tips, tip) if tips else ranges.since_first_task(where, tip)
    found = range_facts.gather(where, span)
    if not (violations := judge(found.facts, Gate.PUSH)):
        return []
    new = commits.not_on_remote(tip, remote, known)
    ours = [each for each in violations if new and (not each.commit or each.commit in new)]
    return ways_out.with_ways_out(ours, found.facts, found)


def _give_counts(found: range_facts.RangeFacts) -> None:
    from sdd_hooks.summary import points  # no other push has a use for it

    if words := points.phrase(points.of_range(found).counts):
        print(f"sdd-hooks: {words}: see `sdd-hooks summary {found.range}`", file=sys.stderr)


def _check_landing(
    where: Repo, tip: str, source: str | None, bases: tuple[str, ...]
) -> list[Refusal]:
    span = Range(bases, tip) if bases else ranges.since_first_task(where, tip)
    facts = (plain := range_facts.gather(where, span, ledger.read_ledger(where).rejections)).facts
    if refusals := ways_out.refusals(facts, Gate.VERIFY, plain):
        return refusals
    if facts.tasks:
        _give_counts(plain)
    # History cannot show a run that has failed since, nor tell a hotfix that the hook never saw
    # from one of format 1, which had no runs.
    unseen = [
        path
        for each in facts.unowned
        if each.commit.stamp.no_task and not any(each.commit.stamp.evidence)
        if not exemption_by_files(each)
        for path in each.paths
    ]
    pushed = where  # the repository as if that work were checked out
    if tip != where.head:
        pushed = where._replace(
            head=tip, branch=source if source in refs.local_branches() else None
        )
    branch, is_owed = Branch(pushed), bool(unseen and checks_for(unseen, facts.policy))
    has_failed = any(run.outcome and run.outcome.is_failure for run in branch.ledger.runs)
    if not (is_owed or (has_failed and facts.tasks)):
        return []
    found, switch = tested.of_head(branch, is_required=is_owed), None
    if pushed is not where:
        there = [pushed.branch] if pushed.branch else ["--detach", tip[:12]]
        found, switch = found._replace(name=there[-1]), shell("git", "switch", *there)
        branch.working_tree = Snapshot(Content(branch.head_tree, {}), {}, {})
    refusals = ways_out.refusals(
        Facts(policy_as_run(branch), contents=[found]), Gate.VERIFY, branch
    )
    return [each._replace(next=tuple(way.after(switch) for way in each.next)) for each in refusals]
