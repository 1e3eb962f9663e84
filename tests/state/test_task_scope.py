"""What comes into a task's scope without being named, in real repositories."""

import pytest

from driving import Theatre
from harness import PLAN, Repo

TASKS = ".kiro/specs/shop/tasks.md"
DENY = 'deny = ["scope-add"]\n'
CHECKLIST = "- [ ] 1. Build the basket\n- [ ] 2. Pay in `src/pay.py`\n"


def on_trunk(repo, files):
    repo.write(files)
    repo.sh("git add -A && git commit -nqm more && git branch -f main").ok()


def staged(repo, files):
    repo.write(files)
    repo.git("add", "-A")
    return repo.sdd("hook pre-commit")


def explained(repo, *paths):
    return [each["allowed"] for each in repo.sdd("scope explain --json", *paths).json["paths"]]


def test_the_reviewer_is_told_why_each_file_came_in_and_a_clone_agrees(repo, tmp_path):
    on_trunk(repo, {"tests/test_flow.py": "from src import login\n"})
    files = {"src/login.py": "import hashing\n", "src/hashing.py": "x = 1\n"}
    repo.complete(1, files | {"tests/test_flow.py": "from src import login\nx = 1\n"})
    clone = repo.clone(tmp_path / "clone")
    clone.sdd("verify origin/main..HEAD").ok()
    for brief in (each.sdd("brief spec 1").ok().out for each in (repo, clone)):
        assert "src/hashing.py (came in: a new file that src/login.py imports)" in brief
        assert "tests/test_flow.py (came in: a test that imports src/login.py)" in brief


def test_a_new_test_is_judged_by_what_is_staged(repo):
    repo.sdd("start 1").ok()
    assert explained(repo, "tests/test_limits.py", "tests/conftest.py") == [True, False]
    refusal = staged(repo, {"tests/test_limits.py": "import other\n"}).refused("out-of-scope")
    assert "a new test of none of the task's files" in refusal.err
    assert explained(repo, "tests/test_limits.py") == [False]
    repo.write({"tests/test_limits.py": "import login\n"})
    assert explained(repo, "tests/test_limits.py") == [True]
    repo.sdd("hook pre-commit").refused("out-of-scope")
    staged(repo, {}).ok()


def test_an_edit_is_judged_before_the_source_changes_and_after_its_import(repo):
    on_trunk(repo, {"tests/test_flow.py": "import login\n"})
    repo.sdd("start 1").ok()
    paths = ("tests/test_flow.py", "src/hashing.py", "src/logout.py")
    assert explained(repo, *paths) == [True, False, False]
    staged(repo, {"tests/test_flow.py": "import login\nx = 1\n"}).refused("out-of-scope")
    repo.write({"src/login.py": "import hashing, logout\n"})
    assert explained(repo, *paths) == [True, True, False]


def test_a_stamped_file_stays_in_when_its_reason_has_gone(repo, tmp_path):
    repo.sdd("start 1").ok()
    repo.work({"src/login.py": "import hashing\n", "src/hashing.py": "x = 1\n"})
    repo.complete(1, {"src/login.py": "x = 1\n"})
    assert "hashing.py (came in: it was in scope when" in repo.sdd("brief spec 1").out
    repo.clone(tmp_path / "clone").sdd("verify origin/main..HEAD").ok()


def test_a_checklist_takes_the_files_of_its_design_as_trunk_has_it(repo):
    design = ".kiro/specs/shop/design.md"
    on_trunk(repo, {TASKS: CHECKLIST, design: "Add `src/basket.py` and `src/pay.py`.\n"})
    repo.write({design: "Change `other.py`.\n"})
    repo.sdd(f"start 1 --plan {TASKS}").ok()
    assert explained(repo, "src/basket.py", "src/pay.py", "other.py") == [True, False, False]


def test_a_submodule_s_pointer_comes_in_and_its_own_diff_is_shown(repo, tmp_path):
    library = Repo.create(tmp_path / "library", repo.env)
    library.sh("echo 'm = 1' > m.py && git add -A && git commit -qm first").ok()
    for name in ("lib", "unrelated"):
        repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.path), name)
    on_trunk(repo, {PLAN: "### Task 1: Library\n**Files:** `lib/m.py`\n"})
    repo.sdd("start 1").ok()
    repo.sh("echo 'n = 2' >> m.py && git commit -qam second", cwd="lib").ok()
    assert explained(repo, "lib", "unrelated") == [True, False]
    repo.test().ok()
    repo.commit("feat: n", "-a").ok()
    brief = repo.sdd("brief spec").ok().out
    assert "+++ b/lib/m.py" in brief and "+n = 2" in brief
    assert "lacks the submodule's commits" in repo.clone(tmp_path / "c").sdd("brief spec 1").out


@pytest.fixture
def strict(repo):
    on_trunk(repo, {TASKS: CHECKLIST, ".sdd-hooks.toml": DENY})
    return repo


def test_a_task_that_names_no_file_states_its_files_once(strict, tmp_path):
    strict.sdd(f"start 1 --plan {TASKS}").ok()
    refusal = staged(strict, {"src/basket.py": "x = 1\n"}).refused("out-of-scope")
    strict.follow(next(step for step in refusal.steps if "--files" in step)).ok()
    strict.sdd("start 1 --files other.py").refused("denied")
    strict.complete(1, {"src/basket.py": "x = 1\n"})
    clone = strict.clone(tmp_path / "clone")
    for text in (clone.sdd("brief spec 1").out, clone.sdd("verify origin/main..HEAD").ok().out):
        assert "stated its own scope: src/basket.py" in text
    clone.sdd("start 1 --files other.py").refused("denied")


@pytest.mark.parametrize("words", ["2 --files a.py", "1 --files src/", "1 --files .sdd-hooks.toml"])
def test_stating_files_is_no_way_around_the_policy(strict, words):
    strict.sdd(f"start --plan {TASKS} {words}").refused("denied")


def test_nor_is_a_plan_that_the_branch_has_emptied_or_extended(strict):
    strict.write({TASKS: "- [ ] 1. Build the basket\n- [ ] 2. Pay\n- [ ] 3. Whatever\n"})
    for task in (2, 3):
        strict.sdd(f"start {task} --plan {TASKS} --files a.py").refused("denied")


def test_a_driven_task_states_its_files_in_its_reply(repo):
    theatre = Theatre(repo, policy=DENY)
    on_trunk(theatre, {PLAN: "### Task 1: Build the basket\n"})
    reply = "printf 'Status: DONE\\nScope-Request: basket.py -- the basket\\n'"
    theatre.script({"task-1.implementer.1": f"echo x > basket.py; {reply}"})
    theatre.drive().ok()
    assert theatre.changed == ["basket.py"]
    assert "names no file. List each file" in theatre.seen("task-1.implementer.1.brief")
    theatre.verify_in_a_clone()


def test_an_existing_test_comes_in_by_what_it_imported_at_the_base(repo):
    on_trunk(repo, {"tests/test_a.py": "x = 1\n", "tests/test_b.py": "from src import login\n"})
    repo.sdd("start 1").ok()
    repo.write({"tests/test_a.py": "from src import login\n", "tests/test_b.py": "x = 1\n"})
    assert explained(repo, "tests/test_a.py", "tests/test_b.py") == [False, True]
    refusal = staged(repo, {"src/login.py": "x = 1\n"}).refused("out-of-scope").err
    assert "tests/test_a.py" in refusal and "tests/test_b.py" not in refusal
