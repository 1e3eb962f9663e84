"""What a pull request's reviews amount to for the commits in this clone."""

from sdd_hooks.forges.pull_request import Person, PullRequest, standing
from sdd_hooks.git import refs, writing
from sdd_hooks.git.commits import merge_base, tree_of
from sdd_hooks.model.diff import Diff
from sdd_hooks.model.history import Commit, Stamp
from sdd_hooks.model.review import Verdict
from sdd_hooks.rules.reviews import Reviews
from sdd_hooks.state.facts.range_facts import RangeFacts
from sdd_hooks.state.history import places
from sdd_hooks.state.history.diffing import diffs_of


def verdict_by(person: Person, stage: str, *, passed: bool) -> Verdict:
    return Verdict(stage, passed, person.login, is_witnessed=True, is_from_forge=True)


class ForgeReviews:
    """`base` is the tip of the pull request's base, whatever the range or the branch says."""

    def __init__(self, pull: PullRequest, base: str, found: RangeFacts) -> None:
        self._base, self._history = base, found.history
        self._listed = {commit.id: commit for commit in pull.commits}
        self._present = [_diff(found.base, found.range.tip)]
        # CI may have checked out the forge's trial merge, where the base can change nearby lines.
        tip = found.history.by_sha.get(found.range.tip)
        is_edited = any(merge.commit == tip for merge in found.history.edited_merges)
        if tip and tip.parents == (found.base, pull.head) and not is_edited:
            self._present += filter(None, [self._diff_at(pull.head)])
        self.approvals, self.change_requests, discounted = standing(pull, self._has_present_diff)
        self.explanations = [*dict.fromkeys(discounted)]
        commits = found.history.open
        self._credits = dict(zip(commits, writing.credits(commits), strict=True))

    def _diff_at(self, commit: str) -> Diff | None:
        base = refs.resolve_commit(commit) and merge_base(commit, [self._base])
        return _diff(base, commit) if base else None

    def _has_present_diff(self, commit: str) -> bool:
        then = self._diff_at(commit)
        return then is not None and any(
            now.version_of(then.fingerprint, then.blobs) == now.fingerprint
            and not places.has_moved(now, Stamp(places=places.of(then), blobs=then.blobs))
            for now in self._present
        )

    def made_by_forge(self, commit: Commit) -> str:
        return self._listed[commit.sha].made_by_forge if commit.sha in self._listed else ""

    def _wrote(self, person: Person, commit: Commit) -> bool:
        if self.made_by_forge(commit) == "suggestion" or commit not in self._credits:
            return False
        listed, name = self._listed.get(commit.sha), self._credits[commit].rpartition(" <")[0]
        is_linked = listed is not None and listed.author == person.login
        return is_linked or person.is_named_by(name, commit.author)

    def covers(self, commit: Commit) -> bool:
        """Tell whether the forge made it, and someone besides its author has approved since."""
        by_others = (not self._wrote(each.reviewer, commit) for each in self.approvals)
        return bool(self.made_by_forge(commit)) and any(by_others)

    def _worked_on(self, person: Person, reviews: Reviews) -> bool:
        history, task = self._history, reviews.task
        if reviews.subject.is_branch:  # only if nobody else had a part, as for any final review
            work = [each for each in history.open if not (each.is_empty or each.is_merge)]
            return bool(work) and all(self._wrote(person, each) for each in work)
        others = [*history.unowned, *(c for fixes in history.fixes_here for c in fixes.work)]
        loose = zip(others, history.changes_of(others), strict=True)
        edits = [commit for commit, paths in loose if paths.keys() & task.diff.paths]
        # A task that adopts a suggestion names whoever accepted it.
        accepted = {each.author for each in task.work if self.made_by_forge(each) == "suggestion"}
        names = (name.rstrip(">").rpartition("<")[2] for name in {*task.implementers} - accepted)
        return any(person.is_named_by(name, name) for name in names) or any(
            self._wrote(person, commit) for commit in (*task.work, *edits)
        )

    def passes(self, reviews: Reviews) -> list[Verdict]:
        """Return a pass for each stage that lacks one, if an approval stands for it."""
        due = reviews.stages_due
        for person in (each.reviewer for each in self.approvals if due):
            if self._history.policy.allow_self_review or not self._worked_on(person, reviews):
                return [verdict_by(person, stage, passed=True) for stage in due]
            self.explanations.append(
                f"{person.login}'s review does not count for {reviews.name}: they worked on it"
            )
        return []


def _diff(base: str, tip: str) -> Diff:
    return diffs_of([([Commit(tip, tree_of(tip), (base,), tree_of(base))], ())])[0]
