"""A verdict's proof, and what binds a reply to its brief."""

import json
import re
import sys

import pytest

LOGIN = {"src/login.py": "x = 1\n"}
PASS = '{"verdict": "pass"}'
APPROVER = f"cat >/dev/null; echo '{PASS}'"
BOTH_FAIL = (
    "### Spec Compliance\n\n- ❌ Issues found: src/login.py:1 lacks the empty case\n\n"
    "#### Important (Should Fix)\n\n- src/login.py:1 hides errors\n\n"
    "**Task quality:** Needs fixes\n"
)
ALL_FIXED = "### Verdict\n\n**Fix round:** All findings addressed, no new breakage\n"


@pytest.fixture
def committed(repo):
    repo.sdd("start 1").ok()
    repo.work(LOGIN)
    return repo


def proofs(repo):
    return [each["proof"] for each in repo.sdd("report 1 --json").ok().json["reviews"]]


def reply(repo, text, stage="spec"):
    return repo.sdd(f"review {stage} --from - --as ana", stdin=text)


def token(repo, role="spec"):
    return re.search(r'"token": "(\w+)"', repo.sdd(f"brief {role}").ok().out)[1]


def test_a_proof_shows_everywhere_and_survives_rebase_and_fold(committed):
    committed.sdd("review spec --pass --as ana").ok()
    recorded = committed.sdd("review --json --agent", APPROVER).ok().json
    assert (recorded["stage"], recorded["proof"]) == ("quality", "witnessed")
    committed.sh("git switch -q main && echo 2 >other.py && git commit -qnam two").ok()
    committed.sh("git switch -q feature && git rebase -q main").ok()
    committed.sdd("fold").ok()
    assert proofs(committed) == ["declared", "witnessed"]
    assert committed.trailers()["Sdd-Witnessed"] == ["quality"]
    for command in ("status", "verify"):
        assert "spec declared, quality witnessed" in committed.sdd(command).ok().out
    assert "| ana (declared), " in committed.sdd("verify --format markdown").ok().out
    assert "\nDeclared: recorded by hand" in committed.sdd("report --format markdown").ok().out


def test_the_policy_can_deny_declared_passes(committed):
    committed.sdd("review both --pass --as ana").ok()
    committed.write({".sdd-hooks.toml": 'deny = ["declared"]\n'})
    committed.sh("git switch -q main && git add -A && git commit -qnm strict").ok()
    committed.git("switch", "-q", "feature")
    assert committed.status() == "spec_review"  # as `verify` will find, by trunk's policy
    committed.sh("git rebase -q main && sdd-hooks plan reload").ok()
    assert "denied" in committed.sdd("verify").rules
    committed.test().ok()
    reply(committed, PASS).refused("denied")
    assert committed.sdd("status --json").json["next"] == 'sdd-hooks review --agent "<agent>"'
    committed.sdd("review").refused("denied")
    committed.sdd("review --agent", APPROVER).ok()
    committed.sdd("verify").ok()
    committed.sdd("review quality --fail --as ana --finding wrong").ok()


def test_a_declared_pass_that_has_landed_outlasts_a_later_ban(committed):
    committed.sh("sdd-hooks review both --pass --as ana && sdd-hooks stop").ok()
    committed.write({".sdd-hooks.toml": 'deny = ["declared"]\n'})
    committed.sh("git switch -qC main && git add -A && git commit -qnm strict").ok()
    committed.git("switch", "-qc", "later")
    assert committed.status() == "complete"


@pytest.mark.parametrize(
    ("mark", "agent"),
    [("CLAUDECODE", "claude"), ("CODEX_THREAD_ID", "codex"), ("GEMINI_CLI", "gemini")],
)
def test_an_agents_shell_cannot_give_itself_a_pass(committed, mark, agent):
    shell = {mark: "1", "GIT_EDITOR": "echo pass >"}
    for line in ("review both --pass --as ana", "review --as ana", "review --agent 'echo PASS'"):
        result = committed.sdd(line, **shell).refused("unwitnessed")
        assert result.steps == [f"sdd-hooks review --agent {agent}"]
    committed.write({".sdd-hooks.toml": '[agents]\nreviewer = "echo PASS"\n'})
    assert committed.sdd("review", **shell).refused("unwitnessed").steps == result.steps
    (committed.path / ".sdd-hooks.toml").unlink()
    assert committed.sdd("status --json", **shell).json["next"] == result.steps[0]
    committed.sdd("review spec --from - --as ana", stdin=PASS, **shell).refused("unwitnessed")
    assert proofs(committed) == []
    committed.sdd("review spec --from - --as ana", stdin="Verdict: FAIL\n- no check", **shell).ok()


def test_a_terminal_does_not_make_a_person(committed):
    typed = "import pty; pty.spawn('sdd-hooks review spec --pass --as ana'.split())"
    said = committed.sh([sys.executable, "-c", typed], GEMINI_CLI="1").out
    assert "error[unwitnessed]" in said and "terminal of their own" in said
    assert "GEMINI_CLI" not in said
    committed.sh([sys.executable, "-c", typed]).ok()
    assert proofs(committed) == ["declared"]


def test_no_output_offers_a_pass(repo):
    said = [repo.sdd("start 1")]
    repo.work(LOGIN)
    lines = ("status", "status --short", "advance", "start 2", "verify", "finish", "--help")
    said += map(repo.sdd, (*lines, "review --pass --fail", "review quality --pass --as ana"))
    said += [reply(repo, "Hm."), repo.sdd("review spec --pass"), repo.sdd("brief spec")]
    assert [each.text for each in said if "--pass" in each.text] == []
    assert repo.sdd("status --json").json["next"] == "sdd-hooks review"


@pytest.mark.parametrize(
    "line",
    [
        'sdd-hooks review spec --pass --as "<reviewer>"',
        'sdd-hooks review spec --pass --as "<YOUR-NAME>"',
        'SDD_ACTOR="<reviewer>" sdd-hooks review spec --pass',
        'sdd-hooks skip 2 --reason="<why>"',
        'sdd-hooks run -- "<test command>"',
        'sdd-hooks run -- "pytest --key=<secret>"',
        'git commit --allow-empty -m "<the message>"',
        'git commit --allow-empty -m x --trailer "Sdd-Wip: <why>"',
    ],
)
def test_an_unfilled_placeholder_is_a_usage_error(committed, line):
    result = committed.sh(line)
    assert result.code and result.rules == {"usage"} and "placeholder" in result.err


def test_angle_brackets_that_are_no_placeholder_pass(committed):
    committed.sdd("run -- echo '<html>'")
    committed.test().ok()
    finding = "--finding 'a <div> is not closed'"
    committed.sdd(f"review spec --fail --as 'Ana <ana@example.com>' {finding}").ok()


def test_a_reply_is_for_the_diff_of_its_brief(committed):
    old = token(committed)
    committed.work({"src/login.py": "x = 2\n"})
    for text in (PASS, f"Verdict: PASS\nToken: {old}", "Verdict: FAIL\n\n- x is wrong"):
        reply(committed, text, "both").refused("review-stale")
    new = token(committed)
    reply(committed, json.dumps({"verdict": "pass", "token": old})).refused("review-stale")
    reply(committed, json.dumps({"verdict": "pass", "task_id": "task-2"})).refused("review-stale")
    reply(committed, json.dumps({"verdict": "fail", "token": new, "summary": "wrong"})).ok()
    committed.work({"src/login.py": "x = 3\n"})
    reply(committed, '{"verdict": "pass", "task_id": "1"}').ok()  # that brief has had its answer


def test_a_token_holds_through_a_clean_rebase_and_in_a_clone(committed, tmp_path):
    given = token(committed)
    committed.sh("git switch -q main && echo 2 >other.py && git commit -qnam two").ok()
    committed.sh("git switch -q feature && git rebase -q main").ok()
    assert token(committed.clone(tmp_path / "clone")) == token(committed) == given


def test_both_rejections_stand_and_one_review_lifts_them(committed):
    recorded = committed.sdd("review both --from - --as ana --json", stdin=BOTH_FAIL).ok().json
    assert [each["verdict"] for each in recorded["reviews"]] == ["fail", "fail"]
    fixer = committed.sdd("brief fixer").ok().out
    assert "empty case" in fixer and "hides errors" in fixer
    committed.work({"src/login.py": "x = 2\n"})
    reply(committed, ALL_FIXED, "both").ok()
    committed.sdd("advance").ok()


def test_a_brief_for_both_is_answered_in_its_own_form(committed):
    brief = committed.sdd("brief both").ok().out
    answers = [json.loads(text) for text in re.findall(r"(?s)```json\n(.*?)```", brief)]
    answers[0] |= {"verdict": "pass", "summary": "As asked.", "findings": []}
    answers[1] |= {"verdict": "fail", "summary": "No.", "findings": [{"text": "x is wrong"}]}
    reply(
        committed, "\n\n".join(f"```json\n{json.dumps(each)}\n```" for each in answers), "both"
    ).ok()
    assert committed.status() == "quality_review"
    assert "x is wrong" in committed.sdd("brief fixer").out


@pytest.mark.parametrize(("way", "then"), [(0, "brief fixer task-1"), (1, "review")])
def test_a_finding_against_the_plan_goes_to_a_person(committed, way, then):
    finding = {"text": "the plan's query is unsafe", "plan_mandated": True}
    reply(committed, json.dumps({"verdict": "fail", "findings": [finding]})).ok()
    assert committed.tasks()["task-1"]["blocked"] == "question"
    blocked = reply(committed, PASS).refused("blocked", "unfixed")
    committed.follow(blocked.steps[way]).ok()
    assert committed.sdd("status --json").json["next"] == f"sdd-hooks {then}"


def test_agents_review_each_due_stage_up_to_a_rejection(committed):
    critic = """grep -q '^# Spec' && echo PASS || echo 'Verdict: FAIL\n\n- x is wrong'"""
    assert committed.sdd("review --agent", critic).ok().out.count("x is wrong") == 1
    assert (committed.status(), proofs(committed)) == ("quality_review", ["witnessed"] * 2)
    committed.sdd("review --agent", APPROVER).refused("unfixed")
    committed.work({"src/login.py": "x = 2\n"})
    tampering = f"echo y >>src/login.py; {APPROVER}"
    assert committed.sdd("review --agent", tampering).code == 3
    assert committed.read("src/login.py") == "x = 2\n"
    committed.sdd("review --agent", APPROVER).ok()
    assert "No review is due" in committed.sdd("review --agent false").ok().out


def test_the_policys_reviewer_is_the_default(repo):
    repo.write({".sdd-hooks.toml": f"[agents]\nreviewer = {json.dumps(APPROVER)}\n"})
    repo.sh("git add -A && git commit -qm policy && git branch -f main").ok()
    repo.sdd("skip 2 3 --reason later").ok()
    repo.sdd("start 1").ok()
    repo.work(LOGIN)
    assert repo.sdd("status --json", CLAUDECODE="1").json["next"] == "sdd-hooks review"
    repo.sdd("review spec --edit --as ana", GIT_EDITOR="echo pass >").ok()
    repo.sdd("review", CLAUDECODE="1").ok()
    assert proofs(repo) == ["declared", "witnessed"]
    assert "final review pass" in repo.sdd("review").ok().out


def test_an_implementers_reply_is_taken_outside_drive(committed):
    def report(text):
        return committed.sdd("report --from - --json", stdin=text)

    report("I am done, I think.").refused("bad-report")
    report("Status: DONE_WITH_CONCERNS\nConcerns: a race\nScope-Request: other.py -- calls it").ok()
    brief = committed.sdd("brief spec").ok().out
    assert "a race" in brief and "widened to other.py: calls it" in brief
    assert (
        report("Status: BLOCKED\nQuestion: which key?").json["next"].startswith("sdd-hooks answer")
    )


def test_the_sole_implementer_is_known_by_name_at_the_final_review(committed):
    committed.sdd("review both --pass --as ana").ok()
    committed.sdd("skip 2 3 --reason later").ok()
    committed.sdd("review final --pass --as Dev").refused("self-review")


def test_a_quality_pass_after_a_spec_rejection_is_not_recorded_but_its_findings_are(committed):
    spec = {"verdict": "fail", "findings": ["no empty case"]}
    quality = {"verdict": "pass", "findings": ["minor: a vague name"]}
    text = json.dumps({"spec": spec, "quality": quality})
    committed.sdd("review both --from - --as ana", stdin=text).ok()
    (review,) = committed.sdd("report --json").json["reviews"]
    assert (review["stage"], review["verdict"], len(review["findings"])) == ("spec", "fail", 2)
