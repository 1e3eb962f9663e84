"""What runs on one content amount to, and which of them a change needs."""

import made_facts as a
from made_facts import FAILED, FILE, IDLE, LINTED, PASSED, table
from sdd_hooks.model.evidence import Content, Evidence, Outcome, Run
from sdd_hooks.model.policy import CheckPaths
from sdd_hooks.rules import evidence
from sdd_hooks.rules.judge import Gate, judge

SUBSET = PASSED._replace(command="pytest -k login")
SUBSET_FAILED = FAILED._replace(command=SUBSET.command)
SUBSET_IDLE = IDLE._replace(command=SUBSET.command)
WEB = PASSED._replace(command="npm test")
LINT_FAILED = LINTED._replace(passed=False)
BUILD_ERROR = Outcome("pytest", passed=False, is_test=False)
EXCUSE, WAIVER = {"excuse": "broken before"}, {"no_tests": "a logo"}
FLAKY = "`pytest` failed on this same content before it passed"

CHECKS = {"checks": {"test": "pytest", "lint": "ruff check"}}
PARTS = {
    "checks": {"core": "pytest", "web": "npm test"},
    "check_paths": (CheckPaths("core", ("/src/", "/lib/")), CheckPaths("web", ("/web/",))),
}


def after(*runs, stamped=None, red=(), **settings):
    """Return what `gather` takes. Each run is an outcome, or the fields of a `Run`."""
    fields = ({"outcome": each} if isinstance(each, Outcome) else each for each in runs)
    made = [Run("task-1 key", Content("tree", {}), **each) for each in fields]
    return stamped or Evidence(), made, red, a.policy(**settings)


def stamp(*outcomes, **fields):
    return Evidence(outcomes, **fields)


@table(
    "given, outcomes",
    ("no run", after(), ()),
    ("a pass clears its command's failure", after(FAILED, PASSED), (PASSED,)),
    ("a failure takes back its pass", after(PASSED, FAILED), (FAILED,)),
    ("a passing subset hides no failing suite", after(FAILED, SUBSET), (FAILED, SUBSET)),
    ("zero tests clear no failure", after(FAILED, IDLE, SUBSET), (FAILED, SUBSET)),
    ("a stamp stands without a run", after(stamped=stamp(PASSED)), (PASSED,)),
    ("a run outranks the stamp", after(FAILED, stamped=stamp(PASSED, LINTED)), (FAILED, LINTED)),
    ("zero tests stay on record", after(IDLE), (IDLE,)),
    ("a linter does not make up for them", after(IDLE, LINTED), (IDLE, LINTED)),
    ("they spoil no run that had tests", after(SUBSET_IDLE, PASSED), (PASSED,)),
    ("unless they are a check's", after(IDLE, SUBSET, **CHECKS), (IDLE, SUBSET)),
    ("a waiver covers them", after(IDLE, WAIVER), ()),
    ("even a check's", after(IDLE, LINTED, WAIVER, **CHECKS), (LINTED,)),
    ("a waiver hides no failure", after(FAILED, WAIVER), (FAILED,)),
)
def test_the_latest_run_of_each_command_counts(given, outcomes):
    assert evidence.gather(*given).outcomes == outcomes


@table(
    "given, holds",
    ("given after the failure", after(FAILED, EXCUSE), True),
    ("stamped with it", after(stamped=stamp(FAILED, **EXCUSE)), True),
    ("another command passes later", after(FAILED, EXCUSE, LINTED), True),
    ("another finds no test later", after(FAILED, EXCUSE, SUBSET_IDLE), True),
    ("it does not survive a later failure", after(FAILED, EXCUSE, FAILED), False),
    ("nor another command's", after(FAILED, EXCUSE, LINT_FAILED), False),
    ("nor does one that is stamped", after(FAILED, stamped=stamp(FAILED, **EXCUSE)), False),
    ("given again, it does", after(FAILED, EXCUSE, FAILED, EXCUSE), True),
    ("given beforehand", after(EXCUSE, FAILED), False),
    ("nothing is left to excuse", after(FAILED, EXCUSE, PASSED), False),
)
def test_an_excuse_covers_the_failures_that_were_seen(given, holds):
    assert evidence.gather(*given).excuse == ("broken before" if holds else "")


@table(
    "given, reason",
    ("none", after(PASSED), ""),
    ("it outlasts a later run", after(WAIVER, LINTED), "a logo"),
    ("a stamped one", after(LINTED, stamped=stamp(**WAIVER)), "a logo"),
    ("the latest reason", after(WAIVER, stamped=stamp(no_tests="an icon")), "a logo"),
)
def test_a_waiver(given, reason):
    assert evidence.gather(*given).no_tests == reason


@table(
    "given, notices",
    ("a first pass", after(PASSED), ()),
    ("two passes", after(PASSED, PASSED), ()),
    ("a pass after a failure", after(FAILED, PASSED), (FLAKY,)),
    ("after a stamped failure", after(PASSED, stamped=stamp(FAILED)), (FLAKY,)),
    ("twice over is said once", after(FAILED, PASSED, FAILED, PASSED), (FLAKY,)),
    ("after another command's failure", after(SUBSET_FAILED, PASSED), ()),
    ("after zero tests", after(IDLE, PASSED), ()),
    ("zero tests after a failure", after(FAILED, IDLE), ()),
    ("a stamped notice stays", after(PASSED, stamped=stamp(notices=(FLAKY,))), (FLAKY,)),
)
def test_a_pass_that_followed_a_failure_is_noticed(given, notices):
    assert evidence.gather(*given).notices == notices


STAND_IN = {"outcome": SUBSET, "instead_of": "pytest"}


@table(
    "given, command",
    ("the project's own", after(PASSED), ""),
    ("another", after(STAND_IN), "pytest"),
    ("another, and a linter", after(STAND_IN, LINTED), "pytest"),
    ("another, as stamped", after(stamped=stamp(SUBSET, instead_of="pytest")), "pytest"),
    ("the project's own after it", after(STAND_IN, PASSED), ""),
    ("the project's own before it", after(PASSED, STAND_IN), ""),
)
def test_a_pass_from_another_command_names_the_projects(given, command):
    assert evidence.gather(*given).instead_of == command


@table(
    "given, red",
    ("a failed test", after(PASSED, red=[SUBSET_FAILED]), (SUBSET_FAILED,)),
    ("only the latest", after(red=[FAILED, SUBSET_FAILED]), (SUBSET_FAILED,)),
    ("a stamped one", after(stamped=stamp(red=(FAILED,))), (FAILED,)),
    ("a new one over it", after(stamped=stamp(red=(SUBSET_FAILED,)), red=[FAILED]), (FAILED,)),
    (
        "a build error, if that command later runs tests",
        after(PASSED, red=[BUILD_ERROR]),
        (BUILD_ERROR._replace(is_test=True),),
    ),
    ("not if another does", after(SUBSET, red=[BUILD_ERROR]), ()),
    ("a linter's failure", after(PASSED, LINTED, red=[LINT_FAILED]), ()),
)
def test_what_serves_as_red(given, red):
    assert evidence.gather(*given).red == red


def test_what_the_stamped_run_left_out_is_kept():
    given = after(LINTED, stamped=stamp(PASSED, left_out="2 files"))
    assert evidence.gather(*given).left_out == "2 files"


def refusals(paths, outcomes, settings, **fields):
    """Return the ids that a commit meets. `suffices` must agree with them."""
    tested = a.content(*outcomes, paths=paths, **fields)
    found = judge(a.facts(settings, work=[a.work(tested)]), Gate.COMMIT)
    assert evidence.suffices(tested, a.policy(**settings)) is (not found)
    return " ".join(each.rule for each in found)


@table(
    "paths, ids",
    ("Markdown and reStructuredText", ["README.md", "docs/usage.rst"], ""),
    (".txt is not prose", ["words.txt"], "untested"),
    (".json is not prose", ["settings.json"], "untested"),
    ("nor is .txt among the docs", ["README.md", "docs/notes.txt"], "untested"),
    ("nor is .json", ["README.md", "docs/openapi.json"], "untested"),
    ("nor is Markdown that a test reads", ["tests/fixtures/page.md"], "untested"),
    ("a whole tree, which has no paths", [], "untested"),
)
def test_only_prose_needs_no_run(paths, ids):
    assert refusals(paths, [], {}) == ids


LINT = {"checks": {"lint": "ruff check"}}


@table(
    "paths, outcomes, settings, ids",
    ("`checks.test` is for prose too", ["README.md"], [LINTED], CHECKS, "untested"),
    ("prose must pass its other checks", ["README.md"], [], LINT, "check-missing"),
    ("and then needs no more", ["README.md"], [LINTED], LINT, ""),
    ("a subset does not stand for the check", [FILE], [SUBSET, LINTED], CHECKS, "check-missing"),
    ("nothing ran: one refusal", [FILE], [], CHECKS, "untested"),
    ("only a check ran: one refusal", [FILE], [LINTED], CHECKS, "untested"),
    (
        "only something else ran",
        [FILE],
        [Outcome("make", passed=True, is_test=False)],
        CHECKS,
        "untested check-missing",
    ),
    ("a failing check", [FILE], [PASSED, LINT_FAILED], CHECKS, "tests-failed"),
    ("a build error is a failure, and no more", [FILE], [BUILD_ERROR], {}, "tests-failed"),
    ("a docs task runs no part's check", ["README.md"], [], PARTS, ""),
    ("nor does data that no check names", ["logo.svg"], [], PARTS, ""),
    ("a part needs its own check", ["web/app.js"], [], PARTS, "check-missing"),
    ("and no other", ["web/app.js"], [WEB], PARTS, ""),
    ("any of a check's paths calls for it", ["README.md", "lib/a.py"], [], PARTS, "check-missing"),
    ("another part's does not vouch for it", ["web/app.js"], [PASSED], PARTS, "check-missing"),
    ("two parts need both", [FILE, "web/app.js"], [WEB], PARTS, "check-missing"),
    ("source that no check names", ["tools/a.py"], [], PARTS, "untested"),
    ("no part's check vouches for that", ["tools/a.py"], [PASSED], PARTS, "untested"),
    ("a command of its own does", ["tools/a.py"], [SUBSET], PARTS, ""),
    ("any check vouches for a whole tree", [], [WEB], PARTS, ""),
)
def test_which_runs_a_change_needs(paths, outcomes, settings, ids):
    assert refusals(paths, outcomes, settings) == ids


def test_content_that_needs_no_run_yet_needs_no_check():
    assert refusals([FILE], [PASSED], CHECKS, is_required=False) == ""


@table(
    "paths, unchecked",
    ("a part's own", [FILE, "web/app.js"], []),
    ("source beside it", [FILE, "tools/a.py", "notes.md"], ["tools/a.py"]),
    ("tests go with the code that they come with", [FILE, "tests/test_login.py"], []),
    ("tests alone do not", ["tests/test_login.py"], ["tests/test_login.py"]),
)
def test_source_that_no_check_names(paths, unchecked):
    assert evidence.unchecked_source(paths, a.policy(**PARTS)) == unchecked


@table(
    "tested, settings, names",
    ("nothing ran", a.content(), CHECKS, ["test", "lint"]),
    ("a waiver stands for the test", a.content(**WAIVER), CHECKS, ["lint"]),
    ("a denied one does not", a.content(LINTED, **WAIVER), CHECKS | a.deny("no-tests"), ["test"]),
)
def test_the_checks_that_are_left_to_run(tested, settings, names):
    assert evidence.missing_checks(tested, a.policy(**settings)) == names
