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
