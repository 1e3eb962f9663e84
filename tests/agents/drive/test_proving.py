"""`drive` proves the tests of a worker that knows nothing of sdd-hooks."""

from driving import Theatre

SUITE = "for each in tests/*.sh; do test ! -f $each || sh $each || exit; done"
WRITES = "write 'done = 1'; mkdir -p tests; echo '{}' >tests/test_part1.sh; finish"
NEEDS_IT, NEEDS_NOTHING = WRITES.format("cat src/part1.py"), WRITES.format("true src/part1.py")


def test_require_red_sends_an_idle_test_to_a_fixer_and_takes_a_real_one(repo):
    play = Theatre(repo, test=SUITE, policy="require_red = true")
    play.script({"task-1.implementer.1": NEEDS_NOTHING, "task-1.fixer.1": NEEDS_IT})
    play.drive().ok()
    assert "they pass without it" in play.seen("task-1.fixer.1.brief")
    brief = play.seen("task-1.quality.1.brief")
    assert "src/part1.py: No such file" in brief and "## Signals" not in brief
    assert play.dirt == []
    play.verify_in_a_clone()


def test_by_default_an_idle_test_is_for_the_reviewers_even_if_the_worker_commits(repo):
    play = Theatre(repo, test=SUITE)
    commits = "git add -A; git commit -qm 'feat: part'"
    play.script({"task-1.implementer.1": f"{NEEDS_NOTHING}; {commits}"})
    play.drive("--task 1").ok()
    assert "passes-without-change" in play.seen("task-1.spec.1.brief")
    assert "task-1: passes-without-change" in play.sdd("verify").ok().out


def test_no_reviewer_is_paid_for_a_task_that_changes_nothing(repo):
    play = Theatre(repo)
    play.script({"task-1.implementer.1": "finish", "task-1.fixer.1": "finish"})
    play.drive().refused("undelivered")
    assert play.calls == ["task-1.implementer", "task-1.fixer"]
