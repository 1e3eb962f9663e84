"""A plan whose only review is the pull request's."""

import pytest
import yaml

import real_gitea
import stand_in_github
from harness import PLAN, TEST
from installing import WORKFLOW
from moves import from_the_start, on_trunk, push, statuses, unhooked
from sdd_hooks.store import schemas
from stages import copy_of

gitea_server, gitea = real_gitea.gitea_server, real_gitea.gitea
server = pytest.fixture(stand_in_github.serve, name="server")
TASKS = "# Parts\n\n" + "".join(
    f"### Task {n}: Part {n}\n\n**Files:**\n- Create: `src/p{n}.py`\n\n" for n in (1, 2)
)
POLICY = f'reviews = "before-merge"\ndeny = ["declared"]\n[checks]\ntest = "{TEST}"\n'
BO = {"GIT_AUTHOR_NAME": "Bo Example", "GIT_AUTHOR_EMAIL": "bo@example.com"}


def head(repo):
    return repo.git("rev-parse", "HEAD")


@pytest.fixture(scope="module")
def built(tmp_path_factory, seeded):
    repo = copy_of(seeded, tmp_path_factory.mktemp("built"))
    from_the_start(repo, {".sdd-hooks.toml": POLICY, PLAN: TASKS})
    repo.sdd("start 1").ok()
    for n in (1, 2):
        repo.work({f"src/p{n}.py": f"x = {n}\n"}, f"feat: part {n}")
        repo.sdd("advance").ok()
    return repo


@pytest.fixture
def work(built, tmp_path):
    return copy_of(built, tmp_path)


@pytest.fixture
def github(server, work):
    work.env = work.env | server.env
    work.git("remote", "add", "origin", server.remote)
    work.git("update-ref", "refs/remotes/origin/main", "main")
    server.base = work.git("rev-parse", "main")
    for commit in work.git("rev-list", "--reverse", "main..").split():
        server.push(commit)
    return server


@pytest.mark.parametrize("button", real_gitea.MERGE_BUTTONS)
def test_a_plan_lands_with_each_button(work, gitea, button):
    work.env = work.env | {"GITEA_TOKEN": gitea.tokens["ana"]}
    work.git("remote", "add", "forge", gitea.remote())
    push(work, "--no-verify", "forge", "main").ok()
    draft = work.sdd("finish --pr --json").ok().json
    assert draft["next"] == "git push -u forge HEAD" and not draft["ready"]
    assert draft["body"].startswith("**Opened for review**") and "Sdd-Squash" not in draft["body"]
    work.follow(draft["next"]).ok()
    gitea.open("feature", body=draft["body"])
    gitea.review(1, "eve")
    assert "eve's review" in work.sdd("verify --pr 1").refused("review-missing").text
    gitea.review(1, "bo")
    work.sdd("verify --pr 1 --require-final").ok()
    gitea.merge(1, button, draft["body"] if button == "squash" else "")
    work.sh("git switch -q main && git pull -q forge main").ok()
    assert statuses(work) == {"Part 1": "complete", "Part 2": "complete"}


def test_an_approval_stands_for_every_review_and_writes_nothing(work, github):
    github.review("bo")
    report = work.sdd("verify --pr 1 --require-final --json").ok().json
    assert not schemas.violations("verify", report)
    assert [task["proof"] for task in report["tasks"]] == [
        {"spec": "forge", "quality": "forge"}
    ] * 2
    assert report["final_proof"] == "forge" and head(work) == github.head
    assert "Ready to merge" in work.sdd("summary --pr 1").ok().out
    work.sdd("verify").refused("review-missing")


def test_an_approval_is_of_the_whole_present_diff(work, github):
    review = github.review("bo")
    assert "not the present" in work.sdd("verify HEAD~1..HEAD --pr 1").text
    review["commit_id"] = "c" * 40
    assert "ccccccc" in work.sdd("verify --pr 1").refused("review-missing").text
    review["commit_id"] = github.head
    work.work({"src/p1.py": "x = 5\n"})
    assert "not the present" in work.sdd("verify --pr 1").refused("review-missing").text


def test_the_forges_trial_merge_passes(work, github):
    github.review("bo")
    on_trunk(work, {"other.py": "x = 2\n"})
    work.git("update-ref", "refs/remotes/origin/main", "main")
    work.sh("git checkout -q --detach main && git merge -q --no-verify --no-edit feature").ok()
    work.sdd("verify --pr 1 --require-final").ok()


def test_a_checkout_of_the_base_does_not_pass_for_the_pull_request(work, github):
    work.git("switch", "-q", "main")
    for line in ("verify --pr 1", "verify origin/main..HEAD --pr 1"):
        result = work.sdd(line)
        assert result.code == 3 and "no commits of pull request 1" in result.text


def test_a_reason_not_to_count_is_given_once(work, github):
    for _ in range(3):
        github.review("bo", "CHANGES_REQUESTED")
    assert work.sdd("verify --pr 1").text.count("a later one") == 1


def test_an_error_is_no_verdict(work, github):
    github.review("bo")
    github.faults["reviews"] = (500, {}, "{}")
    assert work.sdd("verify --pr 1").code == work.sdd("review --pr 1").code == 3


def test_a_suggestion_needs_a_run_and_is_no_work(work, github):
    unhooked(work, {"src/p1.py": "x = 3\n"}, **BO)
    github.push(head(work), "bo", "Apply suggestions from code review", by_forge=True)
    work.sdd("verify --pr 1 --rerun").refused("no-task", "review-missing")
    github.review("bo")
    assert work.sdd("verify --pr 1").refused("no-task").steps[0].endswith("--pr 1 --rerun")
    assert "made on the forge" in work.sdd("verify --pr 1 --rerun --require-final").ok().out


def test_an_edit_on_the_forge_is_work(work, github):
    unhooked(work, {"src/p1.py": "x = 3\n"}, **BO)
    github.push(head(work), "bo", "Make it 3", by_forge=True)
    github.review("bo")
    refused = work.sdd("verify --pr 1 --rerun").refused("no-task", "review-missing").text
    assert "for task-1: they worked on it" in refused and "for task-2" not in refused
    github.review("cy")
    work.sdd("verify --pr 1 --rerun").ok()


def test_a_commit_that_only_skipped_the_hooks_is_not_covered(work, github):
    unhooked(work, {"src/p1.py": "x = 3\n"})
    github.push(head(work))
    github.review("bo")
    work.sdd("verify --pr 1 --rerun").refused("no-task")


def test_a_change_request_is_mended_and_approved(work, github):
    github.review("cy")
    github.review("bo", "CHANGES_REQUESTED", "", [("src/p1.py", 1, "Make it\nseven.")])
    assert work.sdd("verify --pr 1").steps[0] == "sdd-hooks start task-1"
    refused = work.sdd("verify --pr 1", CLAUDECODE="1")
    way = refused.refused("changes-requested", "review-missing").steps[0]
    work.follow(way, CLAUDECODE="1").ok()
    rejected = head(work)
    assert work.sdd("review --pr 1 --json").ok().json["reviews"] == [] and head(work) == rejected
    work.sdd("start 1").ok()
    assert "src/p1.py:1: Make it seven." in work.sdd("brief fixer").ok().out
    work.work({"src/p1.py": "x = 7\n"})
    assert work.sdd("review --pr 1 --json").ok().json["reviews"] == []
    github.push(head(work))
    assert [e["state"] for e in work.sdd("summary --pr 1 --json").json["findings"]] == ["open"]
    github.review("bo")
    assert [e["state"] for e in work.sdd("summary --pr 1 --json").json["findings"]] == ["fixed"]
    work.sdd("verify --pr 1 --require-final").ok()
    made = work.sdd("review --pr 1 --json", CLAUDECODE="1").ok().json["reviews"]
    assert [each["proof"] for each in made] == ["forge"] * 5
    assert work.sdd("review --pr 1 --json").ok().json["reviews"] == []
    assert work.sdd("verify --require-final --json").ok().json["final_proof"] == "forge"


def test_a_reviewer_may_take_a_request_back(work, github):
    github.review("bo", "CHANGES_REQUESTED", "Why?")
    work.sdd("review --pr 1").ok()
    github.push(head(work))
    github.review("bo")
    work.sdd("verify --pr 1 --require-final").ok()


@pytest.mark.parametrize("trunk_moves", [False, True])
def test_a_pushed_branch_lands_folded_and_stays_as_it_is(work, github, trunk_moves):
    github.review("bo")
    work.sdd("review --pr 1").ok()
    work.git("update-ref", "refs/remotes/origin/feature", pushed := head(work))
    if trunk_moves:
        on_trunk(work, {"other.py": "x = 2\n"})
    before = work.git("rev-parse", "main")
    work.sdd("finish --merge").ok()
    assert work.git("rev-list", "--count", "--no-merges", f"{before}..main") == "2"
    assert work.git("rev-parse", "feature") == pushed
    work.sdd(f"verify {before}..main --require-final").ok()


def test_the_workflow_goes_green_on_an_approval(work, github):
    work.sdd("install --github").ok()
    workflow = yaml.safe_load(work.read(WORKFLOW))
    assert workflow[True]["pull_request_review"]["types"] == ["submitted", "dismissed"]
    (line,) = (e["run"] for e in workflow["jobs"]["verify"]["steps"] if e.get("name") == "Verify")
    assert "review-missing" in work.sh(line, BASE="main", PR="1").out
    github.review("bo")
    work.sh(line, BASE="refs/heads/main", PR="1").ok()


def test_an_author_is_led_to_the_pull_request(work, github):
    assert work.sdd("status").ok().out.endswith("next: sdd-hooks finish --pr\n")
    work.git("update-ref", f"refs/remotes/origin/{work.git('branch', '--show-current')}", "HEAD")
    assert work.sdd("status").ok().out.endswith('next: sdd-hooks verify --pr "<number>"\n')


def test_a_draft_without_a_remote_says_so(work):
    result = work.sdd("finish --pr").ok()
    assert "there is no remote" in result.out and result.out.endswith("--draft\n")


def test_only_a_pull_request_loads_httpx(work):
    assert "httpx" not in work.sh("sdd-hooks verify", PYTHONPROFILEIMPORTTIME="1").err


def test_a_draft_publishes_the_run_and_ships_no_task_that_may_not_wait(repo):
    repo.sdd("start 1").ok()
    repo.work({"src/login.py": "x = 0\n"})
    unhooked(repo, {"src/login.py": "x = 1\n"})
    repo.test().ok()
    draft = repo.sdd("finish --pr --json").ok().json
    assert "carry out task-2" in draft["body"] and "Sdd-" not in draft["body"]
    assert repo.sdd("verify").rules == {"review-missing"}
