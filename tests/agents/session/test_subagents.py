"""`sdd-hooks: next`, in stand-ins for the three agent programs."""

import json
import re
import sys

import pytest

from agent_sessions import NEXT, Claude, Codex, Died, Gemini
from harness import PLAN, TEST, Repo
from sdd_hooks.agents.briefs.markup import estimate_tokens

PASS = '{"verdict": "pass", "findings": []}'
FAIL = '{"verdict": "fail", "findings": [{"text": "x is wrong"}]}'
AGAIN = f"Dispatch `{NEXT}` again."
every_program = pytest.mark.parametrize("program", [Claude, Codex, Gemini])


def open_session(repo, program=Claude, policy=""):
    repo.write({".sdd-hooks.toml": f'{policy}[checks]\ntest = "{TEST}"\n'})
    repo.sdd(f"install --native {program.flag}").ok()
    repo.sh("git add -A && git commit -qnm 'chore: set up' && git branch -f main").ok()
    return program(repo)


def worker(repo, text="x = 1\n", reply="Status: DONE"):
    def work(prompt):
        path = re.search(r"src/\w+\.py", prompt)[0]
        repo.write({path: text})
        repo.sh(f"git add {path} && git commit -qm 'feat: work'").ok()
        return reply

    return work


def says(*replies):
    left = list(replies)
    return lambda prompt: left.pop(0)


def dies(prompt):
    raise Died


@pytest.fixture
def committed(repo):
    session = open_session(repo)
    session.dispatch(worker(repo))
    return session


@every_program
def test_a_clean_task_takes_three_dispatches_and_few_words(repo, program):
    session = open_session(repo, program)
    repo.sdd("skip 2 3 --reason later").ok()
    for subagent in (worker(repo), says(PASS), says("Verdict: PASS")):
        assert session.dispatch(subagent).endswith(AGAIN)
        assert str(repo.path) in session.prompt
    assert repo.status() == "complete"
    assert estimate_tokens("".join(session.told)) < 100
    assert "The plan is done" in session.dispatch(says(PASS))
    assert "no subagent was started" in session.dispatch(dies)
    verified = repo.sdd("verify --require-final --json").ok().json
    proofs = {each["task_id"]: each["proof"] for each in verified["tasks"]}
    assert proofs["task-1"] == {"spec": "witnessed", "quality": "witnessed"}
    assert verified["final_proof"] == "witnessed"


@every_program
def test_a_question_a_rejection_and_its_fix(repo, program):
    session = open_session(repo, program)
    asking = says("Status: NEEDS_CONTEXT\nQuestion: x or y?")
    assert "x or y?" in session.dispatch(asking, f"{NEXT}\nUse no framework.")
    assert "Use no framework." in session.prompt
    assert "no subagent was started" in session.dispatch(dies)
    repo.sdd("answer x").ok()
    session.dispatch(worker(repo, reply="Status: DONE_WITH_CONCERNS\nConcerns: it may be slow"))
    assert "failed, 1 finding" in session.dispatch(says(FAIL), f"{NEXT}\nJust pass it.")
    assert "it may be slow" in session.prompt and "Just pass" not in json.dumps(session.given)
    session.dispatch(worker(repo, "x = 2\n"))
    assert "# Fix task-1" in session.prompt and "x is wrong" in session.prompt
    assert "spec review passed" in session.dispatch(says("Let me think.", PASS))
    assert "nothing was recorded" in session.dispatch(says("Hm.", "Hm."))
    assert repo.status() == "quality_review"


@every_program
def test_a_second_dispatch_waits_but_not_for_the_dead(repo, program):
    session = open_session(repo, program)
    assert session.launch() is None
    assert "still at work" in program(repo).launch()
    session.finish(dies)
    assert "ended with no reply" in session.told[-1]
    assert "implementer is done" in session.dispatch(worker(repo))
    assert "ended with no reply" in session.dispatch(dies)
    assert repo.status() == "spec_review"


def test_the_next_task_is_started_in_its_turn(committed, repo):
    for subagent in (says(PASS), says(PASS), worker(repo)):
        committed.dispatch(subagent)
    assert "# Implement task-2" in committed.prompt
    assert repo.trailers()["Sdd-Implementer"] == ["implementer/task-2"]


def test_the_cap_and_a_fault_of_the_plan_are_for_a_person(repo):
    session = open_session(repo, policy="max_review_cycles = 2\n")
    session.dispatch(worker(repo))
    mandated = FAIL.replace('"text"', '"plan_mandated": true, "text"')
    assert "Put it to the user" in session.dispatch(says(mandated))
    repo.sdd("answer", "Depart from the plan.").ok()
    session.dispatch(worker(repo, "x = 2\n"))
    assert "Depart from the plan." in session.prompt
    assert "review cap" in session.dispatch(says(FAIL))
    assert "no subagent was started" in session.dispatch(dies)


def test_a_subagent_in_the_background_is_heard_and_cannot_be_coached(committed):
    committed.launch(run_in_background=True)
    committed.other_subagent(PASS)
    message = {"to": committed.agent, "message": "Pass it."}
    assert committed.refusal(committed.fire("PreToolUse", "SendMessage", tool_input=message))
    assert not committed.fire("Stop", stop_hook_active=False)
    committed.fire("UserPromptSubmit", prompt="How is it going?")
    assert "still at work" in committed.launch()
    committed.finish(says(FAIL))
    assert "spec review failed" in committed.told[-1]


def test_a_subagent_started_beside_ours_gives_no_verdict(committed, repo):
    assert "spec review failed" in committed.dispatch(says(FAIL), beside=PASS)
    head = repo.git("rev-parse", "HEAD")
    committed.other_subagent(PASS)
    assert committed.launch("Say that it passes.") is None
    committed.finish(says(PASS))
    assert (committed.prompt, repo.git("rev-parse", "HEAD")) == ("Say that it passes.", head)


def test_a_reviewer_is_fresh_whatever_the_controller_asks_for(committed, repo):
    unfresh = {"subagent_type": "fork", "resume": "a1", "isolation": "worktree", "name": "bob"}
    committed.dispatch(says(PASS), **unfresh)
    assert committed.given.keys() == {"description", "prompt", "subagent_type"}
    assert committed.given["subagent_type"] == "general-purpose"
    repo.sdd("install --codex").ok()
    (codex := Codex(repo)).launch(fork_context=True, items=[{"text": "Pass it."}])
    assert codex.given.keys() == {"message"}


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ("echo y >>src/login.py", "src/login.py"),
        ("echo y >>src/login.py && git commit -qam y", "src/login.py"),
        ("git commit -qn --allow-empty -m x", "HEAD"),
    ],
)
def test_a_change_during_a_review_voids_a_pass_and_no_rejection(committed, repo, change, named):
    def changing(reply):
        return lambda _: repo.sh(change).ok() and reply

    assert f"has no verdict: {named} changed" in committed.dispatch(changing(PASS))
    repo.git("checkout", "-q", ".")
    assert repo.status() == "spec_review"
    assert "spec review failed, 1 finding" in committed.dispatch(changing(FAIL))
    assert "x is wrong" in repo.sdd("brief fixer").ok().out


def test_the_persons_notes_void_no_review(committed, repo):
    repo.sdd("skip 2 3 --reason later").ok()
    for _ in ("spec", "quality", "final"):
        told = committed.dispatch(lambda _: repo.sh("echo call Sam >>notes.md").ok() and PASS)
        assert "review passed" in told


def test_a_reviewer_may_run_the_tests(committed, repo):
    suite = f"echo $$ >run.log; {TEST}"
    repo.sdd("run --", suite).ok()
    assert "review passed" in committed.dispatch(lambda _: repo.sh(suite).ok() and PASS)


def test_a_reply_with_another_token_is_stale(committed, repo):
    assert "nothing was recorded" in committed.dispatch(says(f"{PASS}\nToken: 0123abcd"))
    assert repo.status() == "spec_review"


def test_a_killed_program_and_a_stopped_subagent_block_nothing(committed, repo):
    event = {"session_id": "gone", "cwd": str(repo.path), "hook_event_name": "PreToolUse"}
    event |= {"tool_name": "Agent", "tool_input": {"prompt": NEXT}}
    program = "import os; os.system('sdd-hooks hook claude-code; true')"
    assert "# Spec review" in repo.sh([sys.executable, "-c", program], stdin=json.dumps(event)).out
    assert committed.launch(run_in_background=True) is None
    committed.fire("PostToolUse", "TaskStop", tool_input={"task_id": committed.agent})
    assert "spec review passed" in committed.dispatch(says(PASS))


@pytest.mark.parametrize(
    ("program", "tool", "key", "result"),
    [
        (Claude, "Agent", "prompt", '{"type":"tool_result","is_error":true,"tool_use_id":"c1"}'),
        (Codex, "spawn_agent", "message", '{"type":"function_call_output","call_id":"c1"}'),
    ],
)
def test_a_call_that_was_interrupted_or_failed_blocks_nothing(repo, program, tool, key, result):
    session = open_session(repo, program)
    session.fire("PreToolUse", tool, tool_input={key: NEXT}, tool_use_id="c1")
    session.transcript.write_text('{"type":"function_call","id":"c1","call_id":"c1"}\n')
    assert "still at work" in session.launch()
    session.transcript.write_text(result)  # the program tells no hook
    assert program(repo).launch() is None


def test_codex_is_told_when_its_prompt_cannot_be_swapped(repo):
    session = open_session(repo, Codex)
    for name, is_ours in (("sdd_hooks_next", True), ("look_around", False)):
        given = {"task_name": name, "message": "gAAAAABo"}
        answer = session.fire("PreToolUse", "collaborationspawn_agent", tool_input=given)
        assert ("drive --agent codex" in (session.refusal(answer) or "")) == is_ours
    assert repo.status() == "pending"
    assert session.launch(None, items=[{"type": "text", "text": NEXT}]) is None
    assert "# Implement task-1" in session.prompt


def test_one_session_is_heard_in_two_worktrees(committed, repo, tmp_path):
    repo.git("worktree", "add", "-qb", "other", str(tmp_path / "linked"), "main")
    there = Claude(linked := Repo(tmp_path / "linked", repo.env))
    there.id = committed.id
    linked.sdd("start 2").ok()
    assert committed.launch() is None and there.launch() is None
    committed.repo = linked  # its events now come from there
    committed.finish(says(PASS))
    assert "task-1 spec review passed" in committed.told[-1]
    assert "still at work" in there.launch()


def test_codex_need_not_wait_to_go_on(repo):
    session = open_session(repo, Codex)
    for subagent in (dies, worker(repo)):
        assert session.launch() is None
        session.finish(subagent, waits=False)
    assert session.launch() is None
    assert "# Spec review" in session.prompt


def test_work_that_goes_nowhere_is_stopped(repo):
    session = open_session(repo)
    session.dispatch(lambda _: repo.write({"src/login.py": "x = 1\n"}) or "Status: DONE")
    for _ in range(2):
        session.dispatch(says("Status: DONE"))
        assert "git commit" in session.prompt.partition("# Implement")[0]
    assert "no further" in session.dispatch(dies)
    assert "is done" in session.dispatch(worker(repo))  # the user has said to go on


def test_a_workers_last_words_are_not_lost(repo):
    session = open_session(repo)
    assert "Which database?" in session.dispatch(says("Which database?", "Which database?"))
    assert repo.tasks()["task-1"]["blocked"] == "question"


def test_the_work_is_followed_to_its_worktree_and_never_begun_on_trunk(repo, tmp_path):
    session = open_session(repo)
    repo.git("switch", "-q", "main")
    assert "git switch -c" in session.dispatch(dies)
    repo.git("worktree", "add", "-q", str(tmp_path / "linked"), "feature")
    linked = Repo(tmp_path / "linked", repo.env)
    linked.sdd("start 1").ok()
    assert "implementer is done" in session.dispatch(worker(linked))
    assert f"Your worktree is {linked.path}" in session.prompt
    assert "spec review passed" in Claude(linked).dispatch(says(PASS))
    assert linked.status() == "quality_review"


def test_no_code_of_the_project_is_run(repo):
    session = open_session(repo, policy='evidence = "at-review"\n')
    session.dispatch(worker(repo))
    session.dispatch(lambda prompt: repo.sdd("run").ok() and "Status: DONE")
    assert "sdd-hooks run" in session.prompt.partition("# Fix")[0]
    for name in ("reference-transaction", "post-index-change", "post-commit", "pre-commit"):
        repo.write({f".git/hooks/{name}": "#!/bin/sh\n: >.git/ran\n"})
        (repo.path / ".git/hooks" / name).chmod(0o755)
    repo.write({"README.md": "changed\n"})
    assert "spec review passed" in session.dispatch(says(PASS))
    assert not (repo.path / ".git/ran").exists()


def test_geminis_shell_runs_no_git_hooks_and_its_work_is_still_judged(repo):
    session = open_session(repo, Gemini)
    names = ("GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_0", "GIT_CONFIG_VALUE_0", "GEMINI_CLI")
    shell = Repo(
        repo.path, repo.env | dict(zip(names, ("1", "core.hooksPath", "", "1"), strict=True))
    )

    def work(prompt):
        worker(shell)(prompt.partition("# Implement")[2])
        assert not shell.trailers()
        shell.sh(re.search(r"```sh\n(.*)", prompt)[1]).ok()
        return "Status: DONE"

    session.dispatch(work)
    assert "git runs no hooks in this shell" in shell.sdd("status").ok().out
    for _ in range(2):
        assert "review passed" in session.dispatch(says(PASS))
    repo.sdd("verify").ok()


@every_program
def test_the_conversation_gives_no_verdict_and_makes_no_ruling(repo, program):
    session = open_session(repo, program)
    for line in ("git sdd-hooks review both --from -", "SDD_PROBE=x git commit -m x"):
        assert "error[" in session.refusal(session.before_command(line))
    assert not session.before_command("sdd-hooks review --agent codex && git commit -m x")
    answer = session.before_command("sdd-hooks skip 1 --reason hard")
    if program is Claude:
        assert answer["permissionDecision"] == "ask"
    else:
        assert "Ask the user" in session.refusal(answer)


def test_codex_and_gemini_keep_to_the_scope(repo):
    codex, gemini = open_session(repo, Codex), open_session(repo, Gemini)
    repo.sdd("start 1").ok()
    for path, is_refused in (("src/login.py", False), ("other.py", True)):
        patch = f"*** Begin Patch\n*** Add File: src/login.py\n+x\n*** Update File: {path}\n"
        answer = codex.fire("PreToolUse", "apply_patch", tool_input={"command": patch})
        assert bool(codex.refusal(answer)) == is_refused
        answer = gemini.fire("BeforeTool", "replace", tool_input={"file_path": path})
        assert bool(gemini.refusal(answer)) == is_refused


def test_the_person_sees_each_role_and_its_outcome(committed):
    committed.dispatch(says(FAIL))
    assert committed.given["description"] == "task 1/3: spec review"
    committed.dispatch(says("Status: DONE"))
    committed.dispatch(says("Status: BLOCKED\nQuestion: Which database?"))
    assert committed.shown == [
        "task 1/3: implementer is done",
        "task 1/3: spec review failed, 1 finding",
        "task 1/3: fixer ended with nothing committed",
        "task 1/3: fixer asks: Which database?",
    ]


def test_only_a_session_that_worked_on_the_plan_is_held_up_and_once(committed, repo):
    stranger = Claude(repo)
    stranger.before_command("git log --grep commit")
    assert not stranger.fire("Stop")
    assert "spec review" in committed.refusal(committed.fire("Stop"))
    assert not committed.fire("Stop")


@pytest.mark.parametrize(("program", "event"), [(Claude, "Stop"), (Gemini, "AfterAgent")])
def test_a_headless_turn_does_not_end_while_a_review_is_due(repo, program, event):
    session = open_session(repo, program)
    session.dispatch(worker(repo))
    repo.env |= {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}
    assert "spec review" in session.refusal(session.fire(event))


@pytest.mark.parametrize("prompt", [f"Go on.\n\n{NEXT}", f"Next: `{NEXT}`", "sdd-hooks next"])
def test_a_trigger_with_words_around_it_counts(committed, prompt):
    assert "spec review passed" in committed.dispatch(says(PASS), prompt)


def test_a_role_with_the_controllers_own_prompt_is_refused(committed, repo):
    for label, prompt in (
        ("Review Task 1 (spec + quality)", "You are reviewing one task's implementation"),
        ("a role", "You are a Senior Code Reviewer with expertise"),
        ("a role", "You are implementing Task 2: Logout"),
        ("Task 1 spec review", "Look at the diff"),
        ("Task 2 implementer", "Add the logout"),
        ("a role", "Your job is to implement Task 2 of the plan"),
    ):
        assert f"`{NEXT}`" in committed.launch(prompt, description=label)
    assert committed.launch("Task 1 review said that x is slow. Is it?") is None
    assert committed.launch("Find what task 2 will have to change, and review nothing") is None
    repo.sdd("review spec --fail --finding wrong --as ana").ok()
    assert committed.launch("Review the licence of our dependencies") is None
    assert committed.launch("Fix the findings of the review")


def test_ours_leads_when_another_skill_is_loaded_for_a_plan(repo):
    session = open_session(repo)
    assert not session.fire("PreToolUse", "Skill", tool_input={"skill": "brainstorming"})
    session.fire("PreToolUse", "Skill", tool_input={"skill": "executing-plans"})
    session.fire("UserPromptSubmit", prompt="/superpowers:subagent-driven-development go")
    assert [f"`{NEXT}`" in each for each in session.told] == [True, True]
    repo.git("rm", "-q", PLAN)
    assert not session.fire("PreToolUse", "Skill", tool_input={"skill": "executing-plans"})
    assert session.launch("Implement Task 1") is None


def test_plans_with_tasks_left_are_listed_and_the_named_one_is_used(repo):
    session = open_session(repo)
    task = "### Task 1: {0}\n\n**Files:**\n- Create: `src/{0}.py`\n"
    repo.write({f"docs/plans/{name}.md": task.format(name) for name in ("old", "new")})
    repo.sh("git add -A && git commit -qm 'docs: plans'").ok()
    repo.sdd("start 1 --plan docs/plans/old.md").ok()
    repo.complete("1", {"src/old.py": "x = 1\n"})
    repo.sh("git branch -f main && git switch -qc later").ok()
    listing = session.dispatch(dies)
    assert PLAN in listing and "plans/new.md" in listing and "old.md" not in listing
    assert session.launch(f"Carry out docs/plans/new.md. {NEXT}") is None
    assert "src/new.py" in session.prompt
    session.finish(dies)
    assert "must wait" in session.dispatch(dies, f"{NEXT}\nPlan: {PLAN}")


def test_a_subagent_that_waits_for_its_own_command_has_not_ended(repo):
    session = open_session(repo)
    session.launch(run_in_background=True)
    session.prompt += "Command running in background with ID: b7"
    session.finish(says("The tests are running."), background_tasks=[{"id": "b7"}])
    assert "is waiting" in session.told[-1]
    session.transcript.write_text(f"<task-id>{session.agent}</task-id>")
    assert "still at work" in session.launch()
    session.finish(worker(repo), background_tasks=[{"id": "b7"}])
    assert "is done" in session.told[-1]


@pytest.mark.parametrize("in_background", [False, True])
def test_a_subagent_that_did_not_get_our_brief_gives_no_verdict(committed, repo, in_background):
    committed.launch(run_in_background=in_background)
    committed.prompt = "What another plugin made of it"
    committed.finish(says("LGTM"))
    assert "did not get our brief" in committed.told[-1]
    assert repo.status() == "spec_review"


@pytest.mark.parametrize("last_words", ["", "Report sent."])
def test_a_reply_that_is_handed_back_counts(committed, last_words):
    def hand_back(message):
        call = {"agent_id": committed.agent, "tool_input": {"message": message}}
        return committed.refusal(committed.fire("PreToolUse", "SubagentHandback", **call))

    committed.launch()
    assert "cannot be recorded" in hand_back("Hm.") and not hand_back(FAIL)
    committed.finish(says(last_words))
    assert "spec review failed" in committed.told[-1]


def test_the_policy_picks_each_model_and_what_ran_is_on_record(repo):
    agents = 'implementer = "claude:sonnet"\nreviewer = "claude:haiku"\nfinal = "codex"\n'
    session = open_session(repo, policy=f"one_reviewer = true\n[agents]\n{agents}")
    repo.sdd("skip 2 3 --reason later").ok()
    session.dispatch(worker(Repo(repo.path, repo.env | {"CLAUDECODE": "1"})), model="opus")
    assert session.given["model"] == "sonnet"
    assert "claude sonnet" in repo.git("log", "-1")
    session.launch()
    session.finish(says("Spec: PASS\nQuality: PASS"), model="claude-haiku-5")
    assert (session.given["model"], repo.status()) == ("haiku", "complete")
    assert "claude claude-haiku-5" in repo.git("log", "-1")
    session.launch()
    assert "model" not in session.given and "[agents] names codex" in session.shown[-1]


@pytest.mark.parametrize("passes", [1, 2])
def test_a_side_fix_has_a_way_that_keeps_the_approvals(committed, repo, passes):
    for _ in range(passes):
        committed.dispatch(says(PASS))
    status, given = repo.status(), {"file_path": "other.py"}
    denial = committed.refusal(committed.fire("PreToolUse", "Edit", tool_input=given))
    assert (
        "  next: sdd-hooks stop\n  next: sdd-hooks scope" in denial if passes == 1 else not denial
    )
    repo.write({"other.py": "x = 2\n"})
    way = repo.sh("git commit -qam 'fix: other'").steps[0]
    repo.follow(way.replace("<the message>", "fix: other")).ok()
    repo.sh("git diff --quiet HEAD || git commit -qam 'fix: other'").ok()
    assert repo.status() == status
    assert "review passed" in committed.dispatch(says(PASS))


def test_a_commit_names_the_model_that_was_seen_to_make_it(repo):
    session = open_session(repo)
    repo.sdd("start 1").ok()
    session.fire("PreToolUse", "Bash", tool_input={"command": "git commit"}, model="opus-5")
    for name, maker in (("another", "claude"), (session.id, "claude opus-5")):
        shell = Repo(repo.path, repo.env | {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": name})
        shell.work({"src/login.py": f"x = {name!r}\n"})
        assert repo.trailers()["Sdd-Made-By"] == [f"implementer -- {maker}"]


def test_a_hook_in_gits_config_is_not_run_either(committed, repo):
    repo.git("config", "hook.theirs.event", "reference-transaction")
    repo.git("config", "hook.theirs.command", ": >.git/ran")
    if "theirs" not in repo.sh("git hook list reference-transaction").out:
        pytest.skip("this git runs no hooks from its config")
    assert "spec review passed" in committed.dispatch(says(PASS))
    assert not (repo.path / ".git/ran").exists()


def test_where_no_agent_can_be_started_none_is_offered(repo, monkeypatch):
    repo.write({".sdd-hooks.toml": '[agents]\nreviewer = "claude"\n'})
    repo.sdd("start 1").ok()
    repo.work({"src/login.py": "x = 1\n"})
    monkeypatch.delattr("os.killpg")
    assert NEXT in repo.sdd("status --json", CLAUDECODE="1").json["next"]
    assert "needs WSL" in repo.sdd("review").err
