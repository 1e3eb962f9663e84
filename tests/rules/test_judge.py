"""Each rule on facts built by hand, and the gates that have it. No test here starts git."""

import pytest

import made_facts as a
from made_facts import (
    EARLIER,
    FAILED,
    FILE,
    GRAVE,
    IDLE,
    LINTED,
    PASSED,
    deny,
    facts,
    passes,
    rejects,
)
from sdd_hooks.model.history import RemovedTask, Stamp
from sdd_hooks.model.review import Finding, Question, Verdict
from sdd_hooks.model.scope import Promise
from sdd_hooks.rules.judge import RULES, Gate, judge

BY_NAME = {rule.__name__: rule for rule in RULES}

TESTED = "COMMIT REVIEW START ADVANCE FINAL_REVIEW FINISH VERIFY"
GATES = {
    "check_hooks": "STAGE",
    "check_owned": f"{TESTED} WIP PUSH REJECTION",
    "check_undamaged": "ADVANCE FINAL_REVIEW FINISH PUSH VERIFY",
    "check_unblocked": "WIP COMMIT REVIEW ADVANCE FINAL_REVIEW FINISH REJECTION",
    "check_one_at_a_time": "START",
    "check_unchanged": "SKIP",
    "check_scope": f"{TESTED} STAGE WIP PUSH REJECTION",
    "check_format": f"{TESTED} STAGE WIP PUSH REJECTION",
    "check_delivered": "REVIEW START ADVANCE",
    "check_failures": TESTED,
    "check_tested": TESTED,
    "check_checks": TESTED,
    "check_red": TESTED,
    "check_approved": "ADVANCE FINAL_REVIEW FINISH VERIFY",
    "check_plan_done": "FINAL_REVIEW FINISH REJECTION",
    "check_removed": "FINAL_REVIEW FINISH PUSH VERIFY",
    "check_verdict": "REVIEW FINAL_REVIEW REJECTION",
    "check_merges": "VERIFY",
    "check_final_findings": "VERIFY",
    "check_final": "FINISH REQUIRE_FINAL",
}

DAMAGED = a.record(damage=("Sdd-Base is no commit",))
RULING = a.record(rulings=("it stands",))
NO_TASK = a.commit(Stamp(no_task="a hotfix"))
CHECKS = {"checks": {"test": "pytest", "lint": "ruff check"}}
RED = {"require_red": True}
DURING_PLAN = {"require_task": "during-plan"}
FIXES = a.work(task=a.task(task_id="final"))
REMOVED = [RemovedTask("task-3", "Sessions")]


def stray(made=None, settings=None, **fields):
    return facts(settings, unowned=[a.unowned(made, **fields)])


def by(author):
    return stray(a.commit(author=author))


def ran(*outcomes, settings=None, **fields):
    return facts(settings, work=[a.work(a.content(*outcomes, **fields))])


def after(*records, **settings):
    return facts(tasks=[a.progress(*records, **settings)])


def asked(question):
    return facts(tasks=[a.reviews(a.asking(question))])


def giving(stage, *records, passed=True, reviewer="ana", findings=(), **settings):
    verdict = Verdict(stage, passed, reviewer, findings)
    return facts(verdict=(a.progress(*records, **settings), verdict))


def giving_final(reviewer, *implementers):
    reviews = a.final(implementers=implementers)
    return facts(verdict=(reviews, Verdict("final", True, reviewer)))


def promising(paths, **fields):
    record = a.record(undelivered=(Promise("create", FILE),), **fields)
    return facts(work=[a.work(task=a.task(record, paths=paths))])


def merged(final=None):
    return facts(merges=[a.edited_merge()], final=final)


# For each rule: what the facts show, the facts, and the ids of its refusals.
CASES = {
    "check_hooks": [
        ("a dead hook", facts(dead_hooks=["commit-msg"]), "hook-missing"),
        ("live hooks", facts(), ""),
    ],
    "check_owned": [
        ("code", stray(), "no-task"),
        ("two commits", facts(unowned=[a.unowned()] * 2), "no-task no-task"),
        (
            "code after others",
            facts(unowned=[a.unowned(NO_TASK), a.unowned(DAMAGED), a.unowned()]),
            "bad-trailer no-task",
        ),
        ("a plan", stray(plans=[FILE]), ""),
        ("a plan and code", stray(paths=["plan.md", FILE], plans=["plan.md"]), "no-task"),
        ("a design", stray(notes=[FILE]), ""),
        ("the set-up", stray(paths=[".gitignore"]), ""),
        ("the set-up in mid-task", stray(paths=[".gitignore"], is_in_task=True), "no-task"),
        ("a reason", stray(NO_TASK), ""),
        ("a denied reason", stray(NO_TASK, deny("no-task")), "no-task"),
        ("an excuse", stray(is_excused=True), ""),
        ("a denied excuse", stray(None, deny("excuse"), is_excused=True), "no-task"),
        ("Dependabot", by("49699333+dependabot[bot]@users.noreply.github.com"), ""),
        ("Renovate", by("29139614+Renovate[bot]@users.noreply.github.com"), ""),
        ("pre-commit.ci", by("66853113+pre-commit-ci[bot]@users.noreply.github.com"), ""),
        ("a coding agent", by("1+claude[bot]@users.noreply.github.com"), "no-task"),
        ("a lookalike", by("1+my-dependabot[bot]@users.noreply.github.com"), "no-task"),
        ("before a plan", stray(None, DURING_PLAN, is_plan_under_way=False), ""),
        ("during a plan", stray(None, DURING_PLAN), "no-task"),
        ("before a plan, by default", stray(is_plan_under_way=False), "no-task"),
        ("a damaged record", stray(DAMAGED, paths=[]), "bad-trailer"),
        ("one that is excused", stray(DAMAGED, deny("excuse"), paths=[], is_excused=True), ""),
    ],
    "check_undamaged": [
        ("damage", after(DAMAGED), "bad-trailer"),
        ("a ruling after it", after(DAMAGED, RULING), ""),
        ("a ruling before it", after(RULING, DAMAGED), "bad-trailer"),
        ("damage that has landed", after(DAMAGED._replace(landed=True)), ""),
        (
            "a task's, once the final review has begun",
            facts(tasks=[a.progress(DAMAGED)], final=a.final()),
            "bad-trailer",
        ),
        ("damage in the final review", facts(final=a.final(DAMAGED)), "bad-trailer"),
    ],
    "check_unblocked": [
        ("a question", asked(Question("How?")), "blocked"),
        ("an answer", asked(Question("How?", "So.")), ""),
        ("the cap", after(rejects("spec"), max_review_cycles=1), "review-cap"),
        ("one short of it", after(rejects("spec"), max_review_cycles=2), ""),
        ("a ruling on it", after(rejects("spec"), RULING, max_review_cycles=1), ""),
    ],
    "check_one_at_a_time": [
        ("no review", after(), "task-open"),
        ("one review", after(passes("spec")), "task-open"),
        ("both reviews", facts(tasks=[a.approved()]), ""),
        ("both, and damage", after(passes("spec"), passes("quality"), DAMAGED), "task-open"),
    ],
    "check_unchanged": [
        ("changes", facts(skipping=[a.task()]), "task-open"),
        ("none", facts(skipping=[a.task(paths=())]), ""),
    ],
    "check_scope": [
        ("two strays", facts(work=[a.work(strays=["a.py", "b.py"])]), "out-of-scope"),
        ("none", facts(work=[a.work()]), ""),
    ],
    "check_format": [
        ("white space alone", facts(work=[a.work(reformatted=[FILE])]), "format-only"),
        ("real changes", facts(work=[a.work()]), ""),
    ],
    "check_delivered": [
        ("no change", promising(paths=()), "undelivered"),
        ("a change to another file", promising(paths=["other.py"]), ""),
        ("a skip", promising(paths=(), skip="done elsewhere"), ""),
        ("no file declared", facts(work=[a.work(task=a.task(paths=()))]), ""),
    ],
    "check_failures": [
        ("a failure beside a pass", ran(PASSED, FAILED), "tests-failed"),
        ("a pass", ran(PASSED), ""),
        ("no run", ran(), ""),
        ("zero tests", ran(IDLE), ""),
        ("an excuse", ran(FAILED, excuse="flaky"), ""),
        ("a denied excuse", ran(FAILED, excuse="flaky", settings=deny("excuse")), "tests-failed"),
        ("a waiver", ran(FAILED, no_tests="trivial"), "tests-failed"),
        ("a whole tree", facts(contents=[a.content(FAILED, is_required=False)]), "tests-failed"),
    ],
    "check_tested": [
        ("no run", ran(), "untested"),
        ("a pass", ran(PASSED), ""),
        ("a failure, which another rule refuses", ran(FAILED), ""),
        ("only a linter", ran(LINTED), "untested"),
        ("a linter's excused failure", ran(LINTED._replace(passed=False), excuse="x"), "untested"),
        ("zero tests", ran(IDLE), "no-tests"),
        ("a waiver", ran(no_tests="trivial"), ""),
        ("a denied waiver", ran(no_tests="trivial", settings=deny("no-tests")), "untested"),
        ("prose", ran(paths=["README.md"]), ""),
        ("prose and code", ran(paths=["README.md", FILE]), "untested"),
        ("no need", ran(is_required=False), ""),
        (
            "no need for the one before",
            facts(contents=[a.content(is_required=False), a.content()]),
            "untested",
        ),
        ("a whole tree", facts(contents=[a.content()]), "untested"),
    ],
    "check_checks": [
        ("one missing", ran(PASSED, settings=CHECKS), "check-missing"),
        ("all", ran(PASSED, LINTED, settings=CHECKS), ""),
        ("a waiver alone", ran(no_tests="trivial", settings=CHECKS), "check-missing"),
        ("a waiver and the rest", ran(LINTED, no_tests="trivial", settings=CHECKS), ""),
        ("no run, which another rule refuses", ran(settings=CHECKS), ""),
    ],
    "check_red": [
        ("no failure seen", ran(PASSED, settings=RED), "red-missing"),
        ("one seen", ran(PASSED, red=(FAILED,), settings=RED), ""),
        ("a waiver", ran(no_tests="trivial", settings=RED), ""),
        ("a denied one", ran(PASSED, no_tests="x", settings=RED | deny("no-tests")), "red-missing"),
        ("prose", ran(paths=["README.md"], settings=RED), ""),
        ("the default policy", ran(PASSED), ""),
        ("no change", ran(PASSED, paths=[], settings=RED), ""),
        ("the final review's fixes", facts(RED, work=[FIXES]), ""),
        ("a task after those", facts(RED, work=[FIXES, a.work()]), "red-missing"),
    ],
    "check_approved": [
        ("no review", after(), "review-missing"),
        ("spec alone", after(passes("spec")), "review-missing"),
        ("both", facts(tasks=[a.approved()]), ""),
        ("a changed diff", after(passes("spec", EARLIER)), "review-stale"),
        ("a late rejection", after(passes("spec"), rejects("spec")), "review-missing"),
        ("quality first", after(passes("quality"), passes("spec")), "review-missing review-order"),
        ("the implementer's pass", after(passes("spec", by="dev")), "review-missing self-review"),
        ("a skip", facts(tasks=[a.reviews(a.task(a.record(skip="x"), paths=()))]), ""),
        ("a skip with changes", after(a.record(skip="x")), "review-missing"),
    ],
    "check_plan_done": [
        ("tasks to do", facts(to_do=["task-2"]), "task-open"),
        ("nothing done", facts(has_commits=False), "no-task"),
        ("all done", facts(), ""),
        ("done, and landed", facts(has_commits=False, tasks=[a.approved()]), ""),
    ],
    "check_removed": [
        ("a removal under deny", facts(deny("scope-add"), removed=REMOVED), "denied"),
        ("a removal", facts(removed=REMOVED), ""),
        ("deny alone", facts(deny("scope-add")), ""),
    ],
    "check_verdict": [
        ("quality first", giving("quality"), "review-order"),
        ("spec first", giving("spec"), ""),
        ("the implementer", giving("spec", reviewer="Dev"), "self-review"),
        ("the implementer, allowed", giving("spec", reviewer="dev", allow_self_review=True), ""),
        ("a rejected diff", giving("spec", rejects("spec")), "unfixed"),
        ("a fixed one", giving("spec", rejects("spec", EARLIER)), ""),
        ("a bare rejection", giving("spec", passed=False), "open-findings"),
        ("a grave finding on a pass", giving("spec", findings=(GRAVE,)), "open-findings"),
        ("a minor one", giving("spec", findings=(Finding("minor", "a typo"),)), ""),
        ("the sole implementer's final", giving_final("dev", "dev"), "self-review"),
        ("the final of one of two", giving_final("dev", "dev", "bo"), ""),
    ],
    "check_merges": [
        ("an edited merge", merged(), "unreviewed-merge"),
        ("a final review of it", merged(a.final(passes("final"))), ""),
        ("a stale one", merged(a.final(passes("final", EARLIER))), "unreviewed-merge"),
        ("no merge", facts(), ""),
    ],
    "check_final_findings": [
        ("unreviewed fixes", facts(unpassed_fixes=[a.task(task_id="final")]), "review-missing"),
        ("a rejection", facts(final=a.final(rejects("final"))), "review-missing"),
        ("a pass of the fix", facts(final=a.final(rejects("final", EARLIER), passes("final"))), ""),
        ("a stale pass", facts(final=a.final(passes("final", EARLIER))), ""),
        ("no final review", facts(), ""),
    ],
    "check_final": [
        ("none", facts(), "review-missing"),
        ("an empty range", facts(has_commits=False), "review-missing"),
        ("a stale pass", facts(final=a.final(passes("final", EARLIER))), "review-stale"),
        ("a pass", facts(final=a.final(passes("final"))), ""),
    ],
}
ROWS = [
    pytest.param(name, given, ids.split(), id=f"{name}: {what}")
    for name, cases in CASES.items()
    for what, given, ids in cases
]


@pytest.mark.parametrize(("name", "given", "ids"), ROWS)
def test_a_rule_decides(name, given, ids):
    assert [each.rule for each in BY_NAME[name](given)] == ids


@pytest.mark.parametrize("name", BY_NAME)
def test_a_rule_is_seen_to_refuse_and_to_pass(name):
    assert {bool(ids) for *_, ids in CASES[name]} == {True, False}


@pytest.mark.parametrize("name", BY_NAME)
def test_a_rule_refuses_at_its_gates_and_no_others(name):
    given = next(given for _, given, ids in CASES[name] if ids)
    cause = next(iter(BY_NAME[name](given))).message
    refusing = {gate.name for gate in Gate if cause in (r.message for r in judge(given, gate))}
    assert refusing == set(GATES[name].split())


@pytest.mark.parametrize("gate", Gate)
def test_finished_work_passes_every_gate(gate):
    done = facts(work=[a.work()], tasks=[a.approved()], final=a.final(passes("final")))
    assert judge(done, gate) == []


def test_every_cause_is_shown_once_in_the_order_to_deal_with_them():
    work = a.work(a.content(FAILED), strays=["other.py"])
    given = facts(work=[work, work], tasks=[a.progress()], unowned=[a.unowned()])
    found = [each.rule for each in judge(given, Gate.VERIFY)]
    assert found == ["no-task", "out-of-scope", "tests-failed", "review-missing"]


def test_a_long_list_of_files_is_cut():
    strays = [f"vendor/{number}.py" for number in range(1020)]
    (refusal,) = judge(facts(work=[a.work(strays=strays)]), Gate.COMMIT)
    assert refusal.message.splitlines()[21:] == ["    and 1,000 more"]


def test_a_long_list_of_tasks_is_cut():
    (refusal,) = judge(facts(to_do=[f"t{number}" for number in range(50)]), Gate.FINAL_REVIEW)
    assert refusal.message.endswith("t8, t9, and 40 more")
