"""`verify --pr` and `review --pr`: the forge's reviews, counted and recorded."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from sdd_hooks.commands import records
from sdd_hooks.commands.review import review
from sdd_hooks.commands.verify import Judgement
from sdd_hooks.forges.pull_request import PullRequest, Review
from sdd_hooks.forges.remote import parse
from sdd_hooks.git import diffs, refs
from sdd_hooks.git.commits import merge_base, tree_of, way_to_fetch
from sdd_hooks.git.repo import Repo
from sdd_hooks.model import steps
from sdd_hooks.model.errors import CannotRunError, Refusal
from sdd_hooks.model.history import Stamp
from sdd_hooks.model.review import FINAL, MAX_FINDING_CHARS, Finding, Verdict
from sdd_hooks.model.step import Blank, sdd, shell
from sdd_hooks.model.text import indented, one_line
from sdd_hooks.next import ways_out
from sdd_hooks.rules.facts import Tested
from sdd_hooks.rules.judge import Gate
from sdd_hooks.rules.reviews import Reviews
from sdd_hooks.state import ranges
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts import range_facts
from sdd_hooks.state.facts.forge_facts import ForgeReviews, verdict_by
from sdd_hooks.state.facts.range_facts import RangeFacts
from sdd_hooks.state.history import final_review
from sdd_hooks.state.ranges import Range
from sdd_hooks.state.task_list import TaskList
from sdd_hooks.state.typist import agent_at_the_keys
from sdd_hooks.summary import findings

ADD_REMOTE = shell("git", "remote", "add", "origin", Blank("URL"), gloss="there is no remote yet")
_UNREVIEWED = ("review-missing", "review-stale", "unreviewed-merge")


def own_remote(where: Repo) -> str:
    """Return the remote that the branch is pushed to, if this clone has any."""
    own = f"branch.{where.branch}"
    named = map(where.config.get, (f"{own}.pushremote", "remote.pushdefault", f"{own}.remote"))
    wanted = (*named, ranges.find_trunk(where, where.branch, "").remote, "origin", *where.remotes)
    return next((name for name in wanted if name and name in where.remotes), "")


def _read(where: Repo, number: int) -> tuple[PullRequest, str]:
    """Return the pull request, and the newest tip of its base that this clone has."""
    from sdd_hooks.forges.read import pull_request  # it loads httpx, which only --pr needs

    if not (remote := own_remote(where)):
        raise CannotRunError("--pr needs a remote that is on a forge", ADD_REMOTE)
    # A fork's pull request is in trunk's repository. No token goes to another server for that.
    if trunks := ranges.find_trunk(where, where.branch, "").remote:
        with suppress(CannotRunError):
            urls = (where.remotes.get(each, "") for each in (remote, trunks))
            remote = trunks if len({parse(url).site for url in urls}) == 1 else remote
    pull = pull_request(where.remotes[remote], number)
    told = refs.resolve_commit(pull.base)
    fetched = refs.resolve_commit(f"refs/remotes/{remote}/{pull.base_branch}")
    is_behind = told and fetched and merge_base(told, [fetched]) == told and not pull.is_merged
    if not (base := fetched if is_behind else told or fetched):
        fetch = way_to_fetch(remote)
        raise CannotRunError(f"this clone lacks the base, {one_line(pull.base_branch)}", fetch)
    return pull, base


def verify(where: Repo, span: Range | None, gate: Gate, number: int, *, reruns: bool) -> Judgement:
    """Judge the range, or else the pull request's. `reruns` if the checks are to be run on it."""
    pull, base = _read(where, number)
    found = range_facts.gather(where, span or ranges.parse_range(where, base))
    if not (found.history.open or pull.is_merged or found.range.tip == pull.head):
        raise CannotRunError(
            f"{found.range} has no commits of pull request {number}: check out its branch first"
        )
    forge = ForgeReviews(pull, base, found)
    found = _with_approvals(found, forge, reruns)
    covered = {each.commit.sha: each for each in found.facts.unowned if forge.covers(each.commit)}
    facts, notices = found.facts, []
    if reruns:
        facts = facts._replace(unowned=[e for e in facts.unowned if e.commit.sha not in covered])
        notices = [f"{e.commit.name} was made on the forge, and approved" for e in covered.values()]
    typed = ["..".join(span.typed)] if span and span.typed else []
    again = sdd("verify", *typed, "--pr", str(number))
    test = again.with_words("--rerun").glossed("test what was committed on the forge")
    ask = again.glossed("once a colleague who may write has approved the pull request as it is now")
    refusals, untold = [], indented(forge.explanations) if forge.explanations else ""
    for each in ways_out.refusals(facts, gate, found):
        if each.rule in _UNREVIEWED:
            each, untold = each._replace(message=each.message + untold, next=(ask,)), ""
        elif each.rule == "no-task" and each.commit in covered:
            each = each._replace(next=(test, *each.next))
        refusals.append(each)
    # A pull request with no task is none of our business, unless a final review is demanded.
    if Gate.REQUIRE_FINAL in gate or (Gate.VERIFY in gate and facts.reviews):
        refusals[:0] = (_requested(each, facts.tasks, number) for each in forge.change_requests)
    return Judgement(found._replace(facts=facts), refusals, notices)


def _requested(request: Review, tasks: Sequence[Reviews], number: int) -> Refusal:
    """A person has read the comments on the forge, and so needs no record of them."""
    ways = [sdd("review", "--pr", str(number), gloss="record the comments, for an agent to mend")]
    if tasks and not agent_at_the_keys():
        owner = next(iter(_by_owner(request, tasks, tasks[-1])))
        mend = steps.start(owner.task.task_id).glossed("reopen it; then mend, commit, push and ask")
        ways.insert(0, mend)
    return Refusal("changes-requested", _asked(request), tuple(ways))


def _asked(request: Review) -> str:
    return f"{request.reviewer.login} has asked for changes, and has not approved since"


def _with_approvals(found: RangeFacts, forge: ForgeReviews, reruns: bool) -> RangeFacts:
    facts, history, base, tip = found.facts, found.history, found.base, found.range.tip
    if not (forge.approvals and facts.has_commits):
        return found
    diff, fixes = final_review.whole_diff(history, base, tip), final_review.no_fixes(base, "")
    final = facts.final or Reviews(
        final_review.subject_of(history, base, diff, fixes), facts.policy
    )
    was_due = final.due
    for reviews in (*(each for each in facts.tasks if not each.task.is_skipped), final):
        for verdict in forge.passes(reviews):
            reviews.add(verdict, reviews.fingerprint, reviews.task.additions)
    if final.due or not was_due:
        return found
    # No record carries a run for what was done by hand in merges.
    paths = [path for merge in facts.merges if not reruns for path in merge.paths]
    merged = [Tested(final.name, paths, history.evidence_for_tree(tree_of(tip)))] if paths else []
    return found._replace(facts=facts._replace(final=final, unpassed_fixes=(), contents=merged))


def record(number: int) -> tuple[list[tuple[str, Stamp]], list[str]]:
    """Record the verdicts that history lacks. Return the records, and what else there is to say."""
    branch = Branch.open()
    branch.require_settled()
    pull, base = _read(branch.repo, number)
    forge = ForgeReviews(pull, base, range_facts.gather(branch.repo, branch.range))
    made = []

    def write(name: str, verdicts: Sequence[Verdict]) -> None:
        if stages := tuple(each.stage for each in verdicts):
            made.append(review(stages, lambda *_: verdicts, name, verdicts[0].reviewer))

    for request in forge.change_requests:
        for name, rejection in _rejections(request):
            write(name, [rejection])
    for entry in TaskList.of(branch).unfinished if forge.approvals else ():
        if entry.reviews and entry.reviews.task.commits:
            write(entry.task_id, forge.passes(entry.reviews))
    task_list = TaskList.of(Branch.open())
    if not (task_list.unfinished or task_list.owed):
        write(FINAL, forge.passes(task_list.reviews_of(FINAL)))
    return made, [*map(_asked, forge.change_requests), *forge.explanations]


def _rejections(request: Review) -> Iterator[tuple[str, Verdict]]:
    """Yield a rejection for each task that the request is about, unless that is old news."""
    task_list = TaskList.of(branch := Branch.open())
    ours = [e.reviews for e in task_list.entries if e.reviews and e.reviews.task.has_changes_here]
    if not ours:
        return
    final = task_list.reviews_of(FINAL)
    general = ours[-1] if task_list.unfinished or task_list.owed else final
    known, commit = (
        findings.of_branch(branch),
        request.commit and refs.resolve_commit(request.commit),
    )
    for reviews, found in _by_owner(request, ours, general).items():
        verdict = verdict_by(request.reviewer, reviews.stages[0], passed=False)
        verdict = records.masked_verdict(verdict._replace(findings=tuple(found)))
        earlier = [known.get(each.id) for each in verdict.findings]
        is_recorded = all(e and (e.dismissal or reviews.needs_fix or not commit) for e in earlier)
        if not (is_recorded or (commit and _has_changed_since(commit, reviews, branch.tip))):
            yield reviews.task.task_id, verdict


def _by_owner(
    request: Review, tasks: Sequence[Reviews], general: Reviews
) -> dict[Reviews, list[Finding]]:
    """Give each comment to the last task that changed its file, and else to `general`."""
    said: dict[Reviews, list[Finding]] = {}
    for comment in (each for each in request.comments if each.text.strip()):
        owner = next((each for each in reversed(tasks) if comment.path in each.diff.paths), general)
        said.setdefault(owner, []).append(_finding(comment.text, comment.path, comment.line))
    if request.body.strip() or not said:
        text = request.body.strip() or "changes were asked for, without a comment"
        said.setdefault(next(iter(said), general), []).append(_finding(text))
    return said


def _has_changed_since(commit: str, reviews: Reviews, tip: str) -> bool:
    last = reviews.subject.head_sha
    is_later = last and merge_base(last, [commit]) != last
    changed = diffs.between_commits(commit, tip)
    return bool(is_later and changed.keys() & reviews.diff.paths)


def _finding(text: str, path: str = "", line: int | None = None) -> Finding:
    return Finding("important", one_line(text)[:MAX_FINDING_CHARS], one_line(path), line)
