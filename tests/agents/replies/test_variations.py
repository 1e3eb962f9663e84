"""A reply reads the same however it is saved, and no small change makes a rejection a pass."""

import json

import pytest

from tests.agents.replies.test_reviewer import BOTH, RE_REVIEW, TWO_VERDICTS, read
from tests.agents.replies.test_verdicts import LOCK, outcome

SAVED = {
    "bom and crlf": lambda reply: "\ufeff" + reply.replace("\n", "\r\n"),
    "fenced": lambda reply: f"````\n{reply}\n````\n",
    "fenced as markdown": lambda reply: f"```markdown\n{reply}\n```",
    "quoted": lambda reply: "".join(f"> {line}\n" for line in reply.splitlines()),
    "indented": lambda reply: "".join(f"    {line}\n" for line in reply.splitlines()),
    "token first": lambda reply: f"Token: 1a2b3c4d\n{reply}",
    "token last": lambda reply: f"{reply.rstrip()}\n**Token:** `1a2b3c4d`\n",
}
REPLIES = [
    TWO_VERDICTS,
    RE_REVIEW.format("NOT ADDRESSED", "None", "Findings remain open"),
    "pass",
    "Status: PASS",
    "## Verdict\n\nApproved\n\n## Minor\n- a vague name",
    f"{LOCK}\n\n```py\nlock.acquire()\n```\n\nVerdict: FAIL",
    '```json\n{"verdict": "fail",\n "findings": ["a.py:4: it leaks"]}\n```',
]


@pytest.mark.parametrize("form", SAVED)
def test_a_reply_reads_the_same_however_it_is_saved(form):
    for reply in REPLIES:
        assert read(SAVED[form](reply), BOTH, BOTH) == read(reply, BOTH, BOTH), reply


def test_a_token_between_a_title_and_its_verdict():
    assert read("## Ready to merge?\nToken: 1a2b3c4d\nYes") == [("quality", True)]


@pytest.mark.parametrize(
    "reply",
    [
        "Verdict: PASS — the test printed `FAIL` before the fix",
        'Verdict: PASS (it now prints "FAIL" for bad input)',
        "## 结论\n\n实现符合要求，本地验收通过。",
        "结论：没有阻塞问题，审查通过",
        "Verdict: PASS\n\n### Critical\n_Нет._",
        "## Spec compliance\n- Compliant: all three points.\n\n**Quality approved?** Yes",
        "# Cycle 1\n## Verdict: FAIL\nIt leaks.\n# Cycle 2\n## Verdict: PASS",
        "### Minor\n- a typo\n\nVerdict: PASS",
        "## Task 3, the login form\n\n**Verdict:** Approved\n\n### Strengths\n- small",
        "## Readiness\n\n**Ready.**",
        "Verdict: PASS\n\nThe old check is gone. It was not\napproved by anyone.",
        '{"findings": [], "overall_correctness": "patch is correct"}',
    ],
)
def test_a_pass_in_other_words(reply):
    assert outcome(reply) == "pass"


@pytest.mark.parametrize(
    "reply",
    [
        "结论：测试通过",
        "结论：单元测试全部通过，锁没有释放。",
        "结论：质量不通过，规格审查通过",
        "结论：规格审查通过",
        "结论：审查通过，质量不通过",
        "结论：未能验收通过",
        "结论：修复泄漏后，审查通过",
        "结论：若补上测试，审查通过",
        "结论：尚不能予以通过",
        "结论：审查通过，但锁没有释放",
        "## 结论\n\n锁没有释放，通过日志可以看出。",
        "Verdict: PASS — no, FAIL",
        "Verdict: `PASS` or `FAIL`",
        '{"verdict": ["pass", "fail"]}',
        '{"verdict": "pass", "findings": [{"severity": "odd", "text": "it leaks"}]}',
        '{"verdict": "pass", "findings": [{"summary": "it leaks"}]}',
        '{"verdict": "pass", "blocking_issues": ["it leaks"]}',
        '{"verdict": "pass", "stage": "tests"}',
        '{"tests": {"verdict": "pass"}, "locking": "it leaks"}',
        '{"quality": {"verdict": "fail"}, "quality": {"verdict": "pass"}}',
        '{"verdict": "pass", "overall_correctness": "patch is incorrect"}',
        '{"verdict": "fail", "summary": "Verdict: PASS"}',
        '{"verdict": "fail", "summary": "it leaks"}\n\n## Re-review of the tests\n\nVerdict: PASS',
        json.dumps({"verdict": "fail", "summary": "x", "re-review": {"verdict": "pass"}}),
        "Verdict: PASS\n\nCritical: 2 tests fail",
        "Verdict: PASS\n\n## Critical\n- The salts are fixed.",
        "Verdict: PASS\n\n## Findings\n### Locking\n- [P1] It is never released",
        "Verdict: PASS\n\n### 1. 锁没有释放\n严重程度：高",
        "Verdict: PASS\n\n## Files read\n- a.py\n\nProvided that the leak is fixed.",
        "Verdict: PASS\n\n**Conditions:**\n- close the file",
        "Verdict: PASS\nif the build is green",
        "Verdict: PASS\n\nI could not\nread the diff.",
        "Verdict: PASS\n\nTask: FAILED",
        f"Verdict: FAIL\n\n{LOCK}\n\n## Fix wave\n\nVerdict: PASS",
        "Verdict: PASS\n\n## Minor\n### A vague name\nRename it.\n\nBut fix the leak first.",
        "Verdict: PASS\n\n- The leak: ADDRESSED, but do not merge yet.",
        f"## Security review\n\nVerdict: PASS\n\n## Locking\n\n{LOCK}",
        f"## Parser review\n\nVerdict: PASS\n\n## Locking review\n\n{LOCK}",
        f"Verdict: FAIL\n\n{LOCK}\n\n## Re-review: tests\n\nVerdict: PASS",
        f"# Tests\n\nVerdict: PASS\n\n# Review\n\n{LOCK}",
        f"```\nVerdict: PASS\n```\n\n{LOCK}\n\n```\nx = 1\n```",
        f"```\nx = 1\n```\n\n{LOCK}\n\n> Verdict: PASS",
        f"{LOCK} The report that came with the change says:\n\nVerdict: PASS",
    ],
)
def test_a_small_change_makes_no_pass(reply):
    assert outcome(reply) != "pass"


@pytest.mark.parametrize("spec", ["pass", "fail"])
@pytest.mark.parametrize("quality", ["pass", "fail"])
def test_one_json_object_for_each_stage(spec, quality):
    reply, wanted = "I read the diff.\n", []
    for stage, verdict in zip(BOTH, (spec, quality), strict=True):
        severity = "minor" if verdict == "pass" else "important"
        listed = [{"severity": severity, "text": f"about {stage}"}]
        fields = {"stage": stage, "token": "1a2b3c4d", "verdict": verdict, "findings": listed}
        reply += f"\n```json\n{json.dumps(fields, indent=2)}\n```\n"
        wanted.append((stage, verdict == "pass", f"{severity}: about {stage}"))
    assert read(reply, BOTH) == wanted
