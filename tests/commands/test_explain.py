from harness import PLAN, PLAN_TEXT
from moves import WIDENED, from_the_start


def test_explain_and_the_hook_agree_after_the_plan_is_narrowed(repo):
    from_the_start(repo, {PLAN: WIDENED})
    repo.sdd("start 1").ok()
    repo.work({"other.py": "x = 2\n"})
    repo.write({PLAN: PLAN_TEXT})
    repo.sdd("plan reload").ok()
    # What the task has committed stays its own.
    for path, verdict, code in (("other.py", "allowed", 0), ("README.md", "refused", 1)):
        repo.write({path: "x = 3\n"})
        repo.git("add", path)
        assert repo.sdd(f"scope explain {path}").out.split()[0] == verdict
        assert repo.sdd("hook pre-commit").code == code


def test_explain_needs_no_started_task_if_one_is_named(repo):
    assert "--task" in repo.sdd("scope explain src/logout.py").text
    said = (repo.sdd(f"scope explain --task {n} src/logout.py").out.split()[0] for n in (1, 2))
    assert [*said] == ["refused", "allowed"]


def test_show_is_what_scope_does_by_default(repo):
    repo.sdd("start 1").ok()
    assert "src/login.py" in repo.sdd("scope").ok().out
    assert repo.sdd("scope --json show").ok().json == repo.sdd("scope --json").ok().json
