"""What each refusal says, which commit CI marks with it, and what its ways out start from."""

import made_facts as a
from made_facts import (
    EARLIER,
    FAILED,
    FILE,
    GRAVE,
    IDLE,
    LINTED,
    PASSED,
    SHA,
    deny,
    facts,
    passes,
    rejects,
    table,
)
from sdd_hooks.model.errors import Violation
from sdd_hooks.model.evidence import Outcome, Trial
from sdd_hooks.model.history import RemovedTask, Stamp
from sdd_hooks.model.policy import CheckPaths
from sdd_hooks.model.review import Finding, Question, Verdict
from sdd_hooks.model.scope import STATED, Addition, Admission, Promise, Scope
from sdd_hooks.rules import evidence, ownership, progress, scope
from sdd_hooks.rules.facts import Claim

MAKE = Outcome("make", passed=True, is_test=False)
CHECKS = {"checks": {"test": "pytest", "lint": "ruff check", "types": "mypy"}}
WEB_ONLY = {"checks": {"web": "npm test"}, "check_paths": (CheckPaths("web", ("/web/",)),)}
RED = {"require_red": True}
UNTESTED = "untested: task-1 has no test run on this content"
STANDS = "That stands until it passes, or a file changes"
NOT_RED = (
    "red-missing: task-1 has not seen its tests fail, and the policy sets require_red. "
    "Keep the new tests, take the new code out, and record the failure"
)
DAMAGED = a.record(damage=("Sdd-Base is no commit", "Sdd-Key is missing"))
FAULTS = "is damaged: Sdd-Base is no commit; Sdd-Key is missing"


def said(violations, about=None, commit=None):
    """Return the refusals as `rule: message`, given what all of them must point to."""
    found = list(violations)
    assert [(each.about, each.commit) for each in found] == [(about, commit)] * len(found)
    return "\n".join(f"{each.rule}: {each.message}" for each in found)


@table(
    "tested, settings, message",
    (
        "each command that failed",
        a.content(FAILED, MAKE, LINTED._replace(passed=False)),
        {},
        f"tests-failed: task-1: `pytest`, `ruff check` failed. {STANDS}",
    ),
    (
        "why an excuse does not help",
        a.content(FAILED, excuse="flaky"),
        deny("excuse"),
        f"tests-failed: task-1: `pytest` failed. {STANDS} (the policy denies excuses)",
    ),
    (
        "zero tests",
        a.content(IDLE),
        {},
        "no-tests: task-1: `pytest` ran no tests, and zero tests is no pass",
    ),
    ("no run", a.content(), {}, UNTESTED),
    (
        "what has changed since the run",
        a.content()._replace(differs=[FILE, "a.py"]),
        {},
        f"{UNTESTED}. It differs from the last run in: src/login.py, a.py",
    ),
    (
        "why a waiver does not help",
        a.content(no_tests="a logo"),
        deny("no-tests"),
        f"{UNTESTED}, and the policy denies --no-tests",
    ),
    (
        "a run that may have been meant as tests, and not the linter",
        a.content(MAKE, LINTED)._replace(differs=[FILE]),
        {"checks": {"lint": "ruff check"}},
        f"{UNTESTED}: `make` printed no test counts that could be read. "
        "It differs from the last run in: src/login.py",
    ),
    (
        "the source that no check names",
        a.content(paths=[FILE, "README.md"]),
        WEB_ONLY,
        f"{UNTESTED}, and no check's `paths` has src/login.py",
    ),
    ("but not where a check is due", a.content(paths=[FILE, "web/a.js"]), WEB_ONLY, UNTESTED),
    (
        "each check that is missing",
        a.content(PASSED),
        CHECKS,
        "check-missing: task-1: these checks have not run on this content: "
        "lint (`ruff check`), types (`mypy`)",
    ),
    ("how to see red", a.content(PASSED), RED, NOT_RED),
    (
        "that `prove` saw none",
        a.content(PASSED, trial=Trial(True, "pytest")),
        RED,
        f"{NOT_RED}. So far they pass without it: write one that needs it",
    ),
)
def test_on_runs(tested, settings, message):
    rules = (evidence.check_failures, evidence.check_tested, evidence.check_checks)
    for given, commit in (tested, None), (tested._replace(task=a.task()), SHA):
        known = facts(settings, work=[a.work(given)])
        found = [each for rule in (*rules, evidence.check_red) for each in rule(known)]
        assert said(found, given, commit) == message


@table(
    "outcome, how, message",
    ("a pass", PASSED, (), ""),
    ("a failure", FAILED, (), "tests-failed: `pytest` failed"),
    ("a timeout", FAILED, ("timed out",), "tests-failed: `pytest` timed out"),
    ("zero tests", IDLE, (), "no-tests: `pytest` ran no tests, and zero tests is no pass"),
)
def test_on_a_run_that_has_just_ended(outcome, how, message):
    assert said(evidence.of_run(outcome, *how)) == message


NO_TASK = a.commit(Stamp(no_task="a hotfix"))
TO_CREATE = Claim(FILE, "task-2", "plan.md", is_to_create=True)
TO_CHANGE = Claim("a.py", "task-3", "plan.md", is_to_create=False)


@table(
    "stray, settings, message",
    ("being made", a.unowned(a.commit(sha="")), {}, "no-task: this commit belongs to no task"),
    (
        "made already",
        a.unowned(),
        {},
        "no-task: commit ccccccc (feat: work) belongs to no task: it was made without the hooks",
    ),
    (
        "a reason that is denied",
        a.unowned(NO_TASK),
        deny("no-task"),
        "no-task: the policy denies Sdd-No-Task, and commit ccccccc (feat: work) has it",
    ),
    (
        "a reason does not take a task's file",
        a.unowned(NO_TASK._replace(sha=""), claims=[TO_CREATE, TO_CHANGE]),
        {},
        "no-task: Sdd-No-Task cannot create what an open task is to create: "
        "src/login.py (task-2); this commit belongs to no task",
    ),
    (
        "a damaged record",
        a.unowned(DAMAGED, paths=[]),
        {},
        f"bad-trailer: commit ddddddd (feat: work) {FAULTS}",
    ),
    (
        "damage on a commit of code",
        a.unowned(DAMAGED._replace(tree="new")),
        {},
        "no-task: commit ddddddd (feat: work) belongs to no task: it was made without the hooks",
    ),
)
def test_on_a_commit_of_no_task(stray, settings, message):
    found = ownership.check_owned(facts(settings, unowned=[stray]))
    assert said(found, stray, stray.commit.sha or None) == message


SINCE = "needs no task, since"
BOT = "bot@renovateapp.com"


@table(
    "stray, settings, why",
    ("code", a.unowned(), {}, ""),
    ("a reason", a.unowned(NO_TASK, claims=[TO_CHANGE]), {}, "is outside any task: a hotfix"),
    ("a plan", a.unowned(plans=[FILE]), {}, f"{SINCE} it touches only plans"),
    (
        "bookkeeping, in mid-task too",
        a.unowned(bookkeeping=[FILE], is_in_task=True),
        {},
        f"{SINCE} it touches only bookkeeping",
    ),
    (
        "a design and the policy",
        a.unowned(paths=["design.md", ".sdd-hooks.toml"], notes=["design.md"]),
        {},
        f"{SINCE} it touches only plans, their documents and the set-up",
    ),
    ("the policy, with code", a.unowned(paths=[".sdd-hooks.toml", FILE]), {}, ""),
    ("an ordinary kind", a.unowned(kind="is a release"), {}, f"{SINCE} it is a release"),
    ("a bot", a.unowned(a.commit(author=BOT)), {}, f"{SINCE} {BOT} is among exempt_authors"),
    (
        "no plan yet",
        a.unowned(is_plan_under_way=False),
        {"require_task": "during-plan"},
        f"{SINCE} no plan was under way",
    ),
    (
        "no plan, but a task",
        a.unowned(is_plan_under_way=False, is_in_task=True),
        {"require_task": "during-plan"},
        "",
    ),
    (
        "an empty commit with a reason",
        a.unowned(NO_TASK._replace(tree="old"), paths=[]),
        {},
        "is outside any task: a hotfix",
    ),
    ("an excuse", a.unowned(is_excused=True), {}, "was excused"),
    ("an excuse for damage", a.unowned(DAMAGED, is_excused=True), {}, "was excused"),
    ("damage, even by a bot", a.unowned(DAMAGED._replace(author=BOT)), {}, ""),
)
def test_why_a_commit_needs_no_task(stray, settings, why):
    policy = a.policy(**settings)
    assert ownership.exemption(stray, policy) == why
    assert ownership.strays_among([stray], policy) == ([] if why else [stray.commit])


def test_on_an_edited_merge():
    merge = a.edited_merge()
    assert said(ownership.check_merges(facts(merges=[merge])), merge, SHA) == (
        "unreviewed-merge: merge ccccccc (feat: work) differs from git's own merge in "
        "src/login.py, and no current final review covers it"
    )


def refusing(path, *owners):
    return a.work(admissions=[Admission(path, False, "the task does not name it", owners=owners)])


OUTSIDE = "out-of-scope: task-1 changes files outside its scope:\n    "


@table(
    "work, message",
    ("why not", refusing("a.py"), f"{OUTSIDE}a.py: the task does not name it"),
    ("whose it is", refusing("a.py", "task-2"), f"{OUTSIDE}a.py: belongs to task-2"),
    (
        "five owners at most",
        refusing("a.py", *"abcdefg"),
        f"{OUTSIDE}a.py: belongs to a, b, c, d, e, and 2 more",
    ),
    ("litter", refusing("a.pyc"), f"{OUTSIDE}a.pyc: a tool's output, which git should ignore"),
    ("a name stays text", refusing("\x1b.py"), f"{OUTSIDE}'\\x1b.py': the task does not name it"),
    (
        "white space",
        a.work(reformatted=["a.py", "b\n.py"]),
        "format-only: only white space changes in files that task-1 does not name:\n"
        "    a.py\n    'b\\n.py'",
    ),
)
def test_on_scope(work, message):
    given = facts(work=[work])
    assert said([*scope.check_scope(given), *scope.check_format(given)], work, SHA) == message


def idle(*records, tested=None, **fields):
    """Return the work of a task that has changed nothing."""
    return a.work(tested, task=a.task(*records, paths=(), **fields))


def promise(*paths):
    return a.record(undelivered=tuple(Promise("create", path) for path in paths))


def only(record, **fields):
    return idle(commits=(record,), stamps=(record.stamp,), **fields)


STARTED = a.started(scope=Scope(patterns=("src/",)))
NOTHING = "undelivered: task-1 has changed nothing, though it declares"


@table(
    "work, message",
    ("the plan's files", idle(promise(FILE)), f"{NOTHING} src/login.py"),
    ("five at most", idle(promise(*"abcdefg")), f"{NOTHING} a, b, c, d, e, and 2 more"),
    (
        "a scope that was stated, and no other addition",
        idle(promise("a"), a.record(additions=(Addition("b", STATED), Addition("c", "needed")))),
        f"{NOTHING} a, b",
    ),
    ("an ad hoc task's scope", idle(promise("a"), plan="", started=STARTED), f"{NOTHING} a, src/"),
    ("a planned task may use its scope or not", idle(started=STARTED), ""),
    ("the final review's fixes owe no file", idle(promise(FILE), task_id="final"), ""),
    (
        "the work is written, and is refused as untested",
        idle(promise(FILE), tested=a.content()._replace(differs=[FILE])),
        "",
    ),
    (
        "the work is written, and nothing else refuses it",
        idle(promise(FILE), tested=a.content(PASSED)._replace(differs=[FILE])),
        f"{NOTHING} src/login.py",
    ),
    ("no work and no run", idle(promise(FILE), tested=a.content()), f"{NOTHING} src/login.py"),
    (
        "records of code that is gone",
        only(passes("spec", EARLIER)),
        "undelivered: task-1 has no code on this branch: it has landed, or was dropped",
    ),
    ("records of a task that had no code", only(passes("spec")), ""),
    ("records of one that is started again", only(passes("spec", EARLIER), started=STARTED), ""),
    ("work that came to nothing", only(a.commit(Stamp(fingerprint=EARLIER))), ""),
    ("no commit at all", idle(commits=(), stamps=()), ""),
)
def test_on_delivery(work, message):
    written = idle(tested=a.content()._replace(differs=[FILE]))
    found = scope.check_delivered(facts(work=[a.work(), written, idle(), work]))
    assert said(found, work, work.task.head_sha) == message


CAPPED = a.progress(rejects("spec", EARLIER), rejects("spec"), max_review_cycles=2)
AT_CAP = (
    "review-cap: task-1 is blocked: its spec review has rejected it 2 times, "
    "and a person must rule on how to go on"
)


@table(
    "reviews, message",
    ("neither", a.progress(), "review-missing: task-1 has no spec review and no quality review"),
    ("quality", a.progress(passes("spec")), "review-missing: task-1 has no quality review"),
    (
        "spec, where quality has spoken",
        a.progress(rejects("quality")),
        "review-missing: task-1 has no spec review",
    ),
    (
        "an edit",
        a.progress(passes("spec", EARLIER)),
        "review-stale: task-1 has changed since its spec review passed",
    ),
    (
        "who rejected it",
        a.progress(rejects("spec")),
        "review-missing: task-1 has not passed its spec review since ana rejected it",
    ),
    ("the final review", a.final(), "review-missing: the branch has no final review"),
)
def test_on_a_review_that_is_due(reviews, message):
    assert said(progress.unapproved(reviews), reviews, SHA) == message


def test_a_review_that_is_due_says_that_the_cap_stands_in_its_way():
    _, *more = progress.unapproved(CAPPED)
    assert said(more, CAPPED) == AT_CAP


@table(
    "reviews, message",
    ("the cap", CAPPED, AT_CAP),
    (
        "a question",
        a.reviews(a.asking(Question("How?"))),
        "blocked: task-1 is blocked until its question is answered: How?",
    ),
    (
        "a fault in the plan",
        a.reviews(a.asking(Question("It cannot work.", revise_plan=True))),
        "blocked: task-1 is blocked until the plan is revised: It cannot work.",
    ),
)
def test_on_a_blocked_task(reviews, message):
    assert said(progress.check_unblocked(facts(tasks=[reviews])), reviews) == message


PASS = Verdict("spec", True, "ana")


@table(
    "reviews, verdict, message",
    (
        "the order",
        a.progress(),
        PASS._replace(stage="quality"),
        "review-order: task-1 must pass its spec review before the quality review",
    ),
    (
        "one's own work",
        a.progress(),
        PASS._replace(reviewer="dev"),
        "self-review: dev worked on task-1, and so cannot give its spec review",
    ),
    (
        "a declared pass",
        a.progress(**deny("declared")),
        PASS,
        "denied: the policy does not allow a declared pass, such as this spec review of task-1: "
        'its `deny` lists "declared"',
    ),
    (
        "a rejected diff",
        a.progress(rejects("spec")),
        PASS,
        "unfixed: the spec review rejected this very diff of task-1. "
        "Commit a fix first, or record a ruling that the findings do not stand",
    ),
    (
        "a bare rejection",
        a.progress(),
        PASS._replace(passed=False),
        "open-findings: a rejection needs at least one finding, or nobody can fix it",
    ),
    ("a rejection with a finding", a.progress(), Verdict("spec", False, "ana", (GRAVE,)), ""),
    (
        "the findings that a pass cannot carry",
        a.progress(),
        PASS._replace(findings=(Finding("minor", "a typo"), GRAVE)),
        "open-findings: a pass may carry only minor findings, not:\n    important: wrong",
    ),
)
def test_on_a_verdict(reviews, verdict, message):
    assert said(progress.check_verdict(facts(verdict=(reviews, verdict))), reviews) == message


def test_an_unfixed_diff_names_the_stage_in_question():
    reviews = a.progress(rejects("spec"), rejects("quality"))
    assert reviews.unfixed().message.startswith("the spec review rejected")
    *_, unfixed = reviews.objections(PASS._replace(stage="quality"))
    assert unfixed.message.startswith("the quality review rejected")


def test_on_a_reply_about_another_diff():
    reviews = a.progress()
    assert said([reviews.stale("another token")], reviews) == "review-stale: another token"


def test_on_a_tasks_damaged_commit():
    task = a.task(DAMAGED)
    found = said(progress.damage_in(task), task, DAMAGED.sha)
    assert found == f"bad-trailer: commit ddddddd of task-1 {FAULTS}"


def test_on_starting_a_second_task():
    reviews = a.progress(passes("spec"))
    found = said(progress.check_one_at_a_time(facts(tasks=[reviews])), reviews)
    assert found == "task-open: task-1 is unfinished (quality_review), and tasks go one at a time"


def test_on_skipping_a_task_with_changes():
    assert said(progress.check_unchanged(facts(skipping=[a.task()])), a.task()) == (
        "task-open: task-1 has changes here, so it must be reviewed, or reverted and then skipped"
    )


def test_on_fixes_that_the_final_review_has_not_seen():
    found = progress.check_final_findings(facts(unpassed_fixes=[a.task(task_id="final")]))
    message = "review-missing: the fixes for the final review have not passed it"
    assert said(found, commit=SHA) == message


@table(
    "rule, given, message",
    (
        "hooks",
        ownership.check_hooks,
        facts(dead_hooks=["commit-msg", "pre-push"]),
        "hook-missing: the commit-msg and the pre-push hooks are not installed, "
        "so commits go in unchecked",
    ),
    (
        "tasks to do",
        progress.check_plan_done,
        facts(to_do=["task-2", "task-3"]),
        "task-open: the plan has tasks left to do: task-2, task-3",
    ),
    (
        "nothing done",
        progress.check_plan_done,
        facts(has_commits=False),
        "no-task: no task has commits on this branch",
    ),
    (
        "no final review",
        progress.check_final,
        facts(),
        "review-missing: the branch has no final review",
    ),
    (
        "nothing to review",
        progress.check_final,
        facts(has_commits=False),
        "review-missing: there are no commits to judge, and so no final review",
    ),
    (
        "a task taken out",
        scope.check_removed,
        facts(deny("scope-add"), removed=[RemovedTask("task-3", "Sessions")]),
        "denied: the policy does not allow taking task-3 out of the plan: "
        'its `deny` lists "scope-add"',
    ),
)
def test_on_the_branch(rule, given, message):
    assert said(rule(given)) == message


def test_a_cause_that_a_command_found_gets_its_id():
    assert evidence.no_test_command("why") == Violation("check-missing", "why")
    assert ownership.not_started("why") == Violation("no-task", "why")
    assert said(ownership.bad_trailers(["one", "two"])) == "bad-trailer: one\nbad-trailer: two"
    assert said([evidence.not_red()]) == (
        "red-missing: --red expects a test to fail, and none did. Write the failing test first"
    )
