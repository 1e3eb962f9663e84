"""Run `stamp_history.py TASKS` in a repository to add a branch of that many complete tasks.

It runs in the environment under test, whose own code writes the trailers and the fingerprints.
"""

import sys
from itertools import pairwise

import project

from sdd_hooks.git import diffs, process
from sdd_hooks.model.diff import Edit, Stretch
from sdd_hooks.model.evidence import Counts, Outcome
from sdd_hooks.model.history import Stamp
from sdd_hooks.model.review import Verdict
from sdd_hooks.plans.identity import PlanOutline
from sdd_hooks.plans.reader import parse_plan
from sdd_hooks.store import stamps

PLAN_MESSAGE = "docs: plan the shop\n\nEach price rule is a task of its own.\n"


def import_branch(branch: str, commits: list[tuple[str, dict[str, str]]]) -> None:
    stream = (
        project.commit(branch, position, text, files, "main" if position == 1 else "")
        for position, (text, files) in enumerate(commits, 1)
    )
    process.run("fast-import", "--quiet", stdin="".join(stream))


def draft_fingerprints(commits: list[tuple[str, dict[str, str]]]) -> list[str]:
    """Of each commit after the first. They depend on trees alone, so unstamped commits will do."""
    import_branch("draft", commits)
    pairs = list(pairwise(process.run("log", "--reverse", "--format=%T", "main..draft").split()))
    changes = diffs.changes(pairs)
    process.run("branch", "-D", "draft")
    return diffs.fingerprints(
        [[Edit(*each, Stretch("", *pair)) for each in changes[pair].items()] for pair in pairs]
    )


def stamped(text: str, stamp: Stamp) -> str:
    return "\n".join([text, *stamps.render(stamp), ""])


def main(count: int) -> None:
    text = project.plan(count)
    plan = parse_plan(project.PLAN, text)
    outline, base = PlanOutline(plan), process.run("rev-parse", "main")
    commits = [(PLAN_MESSAGE, {project.PLAN: text})]
    work = [(project.message(n), project.task_files(n)) for n in range(1, count + 1)]
    fingerprints = draft_fingerprints(commits + work)
    runs = Outcome(project.TEST, True, True, Counts(passed=1)), Outcome(project.LINT, True, False)
    for task, (message, files), fingerprint in zip(plan.tasks, work, fingerprints, strict=True):
        stamp = Stamp(
            task_id=task.task_id,
            plan=plan.path,
            title=task.title,
            key=outline.key_for(task),
            base=base,  # stale, as after a rebase
            fingerprint=fingerprint,
            implementers=(project.AUTHOR,),
            scope=tuple(files),
            outcomes=runs,
        )
        commits.append((stamped(message, stamp), files))
        for stage in ("spec", "quality"):
            record = stamp._replace(head=base, verdicts=(Verdict(stage, True, "reviewer"),))
            subject = f"chore({task.task_id}): {stage} review passed\n"
            commits.append((stamped(subject, record), {}))
    import_branch("feature", commits)


if __name__ == "__main__":
    main(int(sys.argv[1]))
