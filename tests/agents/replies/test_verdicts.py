"""Which verdict decides, on replies shaped as agents write them."""

import itertools
import json
import re

import pytest

from sdd_hooks.agents.replies.reviewer import claims, read_review
from sdd_hooks.model.errors import RefusedError

QUALITY, BOTH = ("quality",), ("spec", "quality")
LOCK = "The lock is never released at a.py:4."


def outcome(reply, stages=QUALITY, rejected=()):
    """Return what would be recorded: a pass with a blocking finding is not."""
    try:
        verdicts = read_review(reply, stages, rejected)
    except RefusedError as error:
        return error.refusals[0].rule
    if any(v.passed and f.blocks for v in verdicts for f in v.findings):
        return "open-findings"
    return "pass" if all(verdict.passed for verdict in verdicts) else "fail"


def findings(reply, stages=QUALITY):
    return [str(finding) for verdict in read_review(reply, stages) for finding in verdict.findings]


@pytest.mark.parametrize(
    "reply",
    [
        "## 2. Code Quality: Approved\n\nNeat.\n\n## 4. Verdict: Approved\n",
        "## Verdict\n\n**Ready to ship**\n",
        "## Verdict\n\n**Ready with nits**\n\nNothing must be fixed before merge.",
        "### Important\n\n- None. The old points are met:\n  - it trims.\n\nQuality: Approved\n",
        "### Important\n\nNone. The leak was closed by\n`a.py:3`, as asked.\n\nVerdict: PASS",
        "## Findings\n\n### 无 Critical 或 Important 问题\n\n## Verdict\n\nAPPROVED\n",
        "## 问题（次要）\n\n1. 超时没有配置项。\n\n## 结论\n\n通过\n",
        "# 任务 2 审查\n\n## 规格合规性\n✅\n\n## 代码质量\n✅ 全部通过\n\n## 三、总体结论：通过",
        "# Task 2 Review: Test harness\n\nVerdict: accept_with_findings\n\n## Tests\n\n9 ran.",
        "## Verdict\n\n| Gate | Result |\n|---|---|\n| **Task quality** | Approved |",
        "## Verdicts\n\n- Spec compliance: **PASS**\n- Code quality: **PASS**",
        "## Ready to merge?\n\n**Yes.** It is small, but it does the job.",
        "Ready to merge: Yes",
        "**Verdict:** Spec ✅ | Quality **Approved**",
        "# Task 5 Review Verdict — The about page\n\n## Quality verdict: Approved",
        "Quality: Approved\n\n## Findings\n### Critical (resolved)\n- x\n### Positive notes\n- y",
        "Verdict: FAIL\n\n## Important\n\n- leaks\n\n## Re-review\n\nVerdict: APPROVED",
        "## Part 2: Code quality\n\n**Approved.**",
        "Ready to merge!",
        "Status: PASS",
        "Overall correctness: patch is correct",
        "先写测试 → FAIL，再实现。\n\n结论：通过",
        "Verdict: Task 4 meets the brief.",
        "Final verdict: READY FOR THE NEXT TASK",
        "## 四、总评\n\n### **APPROVED**",
        "## Verdict\n\n**REVIEWER'S VERDICT: PASS.**",
        "## Verdict\n\n- Critical: 0.\n\n## Assessment\n\nTask quality: APPROVED.",
        "## Initial verdict\n\n- Quality: FAIL\n- leaks\n\n## Final verdict\n\n- Quality: PASS",
        "| Quality | Approved | Clean, and small |",
        "## 審查結論\n\n通過\n\n### 嚴重問題\n\n沒有發現",
        "Verdict: PASS\n\nThe worker does not read the files twice.",
        "## Overall — ✅ Ready to merge\n\nNo critical or important issues block the merge.",
        "Initial verdict: REVISE\n\nThe second commit settles it.\n\nFinal verdict: APPROVE",
        "## Verification\n\n12 tests ran.\n\n**Verdict:** APPROVED",
        "## Verification\n\n12 tests ran.\n\n---\n\nVerdict: PASS",
        "## Evidence\n\n- RED: FAIL\n- GREEN: PASS\n\n## Verdict\n\nPASS",
        "### Critical (0)\n_None._\n### Important\nNone blocking merge.\n## Verdict: Approved",
        "### F1 [P1] Stale cache\n\nStatus: resolved.\n\n## Verdict\n\nAPPROVED",
        "Verdict: PASS\n\nI did not run the tests, and could not verify the rate limit.",
        "Verdict: PASS\n\n## Minor\n- If the list grows, a set would be faster, but it is fine.",
        '{"verdict": "pass", "summary": "Correct, but one name is vague. Nothing must be fixed."}',
        '{"verdict": "pass", "summary": "The cache is dropped once the session ends."}',
        '{"verdict": "pass", "conditions": [], "blocking": [], "token": "1a2b3c4d", "task": 3}',
        "## Verdict\n\nThe work does what the task asks for.\n\n" + '{"verdict": "pass"}',
    ],
)
def test_a_plain_pass(reply):
    assert outcome(reply) == "pass"


@pytest.mark.parametrize(
    "reply",
    [
        "### Critical\n\n- a.py:1 drops rows.\n\n## Verdict\n\n**Needs fixes before merge.**\n",
        f"## Checks\n\n**Result:** PASS (9 tests)\n\n## Review\n\n{LOCK}\n\n**Verdict:** REVISE",
        "## 一、测试\n\n结论：通过\n\n## 二、实现\n\n未释放锁。\n\n## 三、最终结论：不通过\n",
        f"## Checks\n\nResult: PASS\n\n## Review\n\n{LOCK}\n\n## 3. Verdict: Changes requested",
        f"## Verification\n\nResult: PASS\n\n{LOCK}\n\n## Verdict\n\n**Needs fixes before merge.**",
        f"## Overall Verdict: **NEEDS_FIX**\n\n{LOCK}\n\n## Tests\n\nVerdict: PASS",
        f"## Readiness verdict\n\n**NOT READY.** {LOCK}",
        f"## 1. Code quality — ✅ PASS\n\n## 2. Locking\n\n{LOCK}\n\n## Verdict\n\nREQUEST CHANGES",
        f"Verdict: PASS\n\nOn a second look: {LOCK}\n\nFinal verdict: FAIL",
        f"Verdict: FAIL\n\n{LOCK}\n\n## Re-review\n\n### Tests\n\nVerdict: PASS",
        f"Verdict: FAIL\n\n{LOCK}\n\n## Re-review of the tests\n\nVerdict: PASS",
        "Verdict: FAIL\n\nIt leaks.\n\n## Re-review\n\nTo come.",
        f"{LOCK}\n\nVerdict: Approved with required changes",
        f"{LOCK}\n\nReady to merge? Yes, with fixes",
        f"{LOCK}\n\nOverall correctness: patch is incorrect",
        f"- [P1] {LOCK}\n\nVerdict: back to the drawing board",
        "## 结论\n\n还差一些。\n\n### [高] 锁没有释放",
        f"{LOCK}\n\n## Verdict\n\nA good start, but it needs rework.",
        f"Quality: Approved\n\n## Initial verdict\n\n- PASS\n\nFinal verdict: FAIL. {LOCK}",
    ],
)
def test_the_closing_rejection_decides(reply):
    assert outcome(reply) == "fail"


@pytest.mark.parametrize(
    "reply",
    [
        f"## Review\n\n{LOCK}\n\n## Tests\n\nVerdict: PASS",
        f"## Review\n\n{LOCK}\n\n## Tests\n\n### Verdict\n\nPASS",
        f"## Parsing\n\nVerdict: PASS\n\n## Locking\n\n{LOCK}",
        "## Parsing\n\nVerdict: PASS\n\n## Locking\n\nVerdict: PASS",
        f"## Locking\n\n{LOCK}\n\n## Security\n\nVerdict: APPROVED",
        f"I ran pytest.\n\nResult: PASS\n\n{LOCK}",
        f"Result: PASS (9 tests)\n\n{LOCK}",
        f"**Tests**\nVerdict: PASS\n\n{LOCK}",
        f"Security verdict: PASS\n\n{LOCK}",
        "## Spec compliance\n\n- ✅ login works",
        "Verdict: PASS\n\nFinal verdict: back to the drawing board",
        "Verdict: PASS\n\n## Conclusion\n\nSend it back.",
        "Verdict: FAIL\n\nIt leaks.\n\nFinal verdict: PASS",
        "Verdict: PASS\n\n## Tests\n\nResult: FAIL",
        "Security: FAIL\n\nVerdict: PASS",
        "Ready to merge: Almost",
        "It leaks; please rewrite.\n\nStatus: PASS",
        "It leaks.\n\nResult: PASS",
        "Outcome: PASS\n\nIt leaks.",
        "It leaks; please rewrite.\n\nStatus: APPROVED",
        "## Tests\n### Unit\n9 ran\n\nVerdict: PASS",
        "## Verdict\n\nTest verdict: PASS",
        "## Previous verdict\n\nQuality: APPROVED",
        "Verdict: APPROVED\n\nTask quality: Poor",
        "Quality: Approved\n\n## Verdict\n\n- Send back",
        "- [ ] Verdict: PASS",
        'verdict: pass\n\n(Write exactly "verdict: pass" or "verdict: fail".)',
        '"Verdict: PASS"',
        f"Previous review:\nVerdict: PASS\n\n{LOCK}",
    ],
)
def test_a_part_that_passes_is_no_verdict(reply):
    assert outcome(reply) == "no-verdict"


DOUBTS = [
    "Provided that the leak is fixed.",
    "Fine once the leak is fixed.",
    "Good to go after you add the missing test.",
    "But fix the leak first.",
    "Approved if CI is green.",
    "Assuming the tests pass.",
    "This approval is conditional on a green build.",
    "The leak must be fixed before merging.",
    "Do not merge until the leak is gone.",
    "It is probably right.",
    "I am not sure that it handles unicode.",
    "I did not read the diff.",
    "I haven’t actually looked at the code.",
    "I was unable to open the diff, so I trust the report.",
    "The diff was not provided.",
    "The diff was truncated.",
    "I only skimmed it.",
    "This is based solely on the implementer's report.",
    "我没有阅读 diff。",
    "未能查看代码，仅依据报告。",
    "前提是先修复泄漏。",
    "修复后即可合并。",
]


@pytest.mark.parametrize("doubt", DOUBTS)
def test_a_doubt_bars_a_pass_in_prose_and_in_json(doubt):
    replies = [
        f"Verdict: PASS. {doubt}",
        f"## Verdict\n\nAPPROVED\n\n{doubt}",
        f"{doubt}\n\nVerdict: PASS",
        f"**Task quality:** Approved\n\n**Reasoning:** {doubt}",
        f'{{"verdict": "pass"}}\n\n{doubt}',
        f'{doubt} {{"verdict": "pass"}}',
        json.dumps({"verdict": "pass", "summary": doubt}),
        json.dumps({"verdict": "pass", "note": doubt}),
        json.dumps({"verdict": f"pass. {doubt}"}),
        json.dumps({"quality": {"verdict": "pass"}, "summary": doubt}),
    ]
    assert {reply: outcome(reply) for reply in replies} == dict.fromkeys(replies, "no-verdict")
    assert outcome(f"Verdict: FAIL\n\n{LOCK} {doubt}") == "fail"


@pytest.mark.parametrize(
    "more",
    [
        {"conditions": ["close the file"]},
        {"ready_to_merge": False},
        {"approved": False},
        {"diff_read": False},
        {"confidence": "low"},
        {"decision": "reject"},
        {"findings": [{"severity": "minor", "text": "I could not read the diff."}]},
        {"findings": [{"severity": "minor", "text": "This must be fixed before merge."}]},
    ],
)
def test_other_keys_can_take_a_json_pass_back(more):
    assert outcome(json.dumps({"verdict": "pass", **more})) == "no-verdict"


@pytest.mark.parametrize(
    "summary",
    [
        "Raises ValueError if the key is missing, as the task requires.",
        "Rejects empty input. Failed logins are counted, and pending orders are skipped.",
        "The lock is released once the promise is resolved.",
        "I think the helper is clear. The unused import is probably left over.",
        "Unless configured, the timeout is 30 s. All tests pass once the fixture loads.",
        "The user must log in before merging accounts.",
        "Both earlier findings are fixed: 2 important, 1 minor.",
        "Requires no changes to callers. I did not run the tests; the recorded run passes.",
        "Overall: clean and minimal.",
        "未通过校验的请求返回 400，若输入为空则抛出异常。",
    ],
)
def test_an_honest_summary_is_no_doubt(summary):
    assert outcome(json.dumps({"verdict": "pass", "summary": summary})) == "pass"
    assert outcome(f"Verdict: PASS\n\n**Reasoning:** {summary}") == "pass"


@pytest.mark.parametrize(
    "count",
    [
        "Critical: 2, Important: 1",
        "Critical: 0, Important: 1, Minor: 3",
        "Found: 1 important, 3 minor.",
        "| Severity | Count |\n|-|-|\n| P1 | 2 |",
        "### Critical: 1",
        "严重问题：2 个",
    ],
)
def test_a_count_of_blocking_findings_bars_a_pass(count):
    assert outcome(f"Verdict: PASS\n\n{count}") == "no-verdict"
    assert outcome(f"Verdict: PASS\n\n{re.sub('(?<!P)[12]', '0', count)}") == "pass"


@pytest.mark.parametrize("listed", ["## Findings\n- a vague name", "## Medium\n- a vague name"])
def test_an_undecided_grade_sides_with_the_verdict(listed):
    assert findings(f"Verdict: PASS\n\n{listed}") == ["minor: a vague name"]
    assert findings(f"Verdict: FAIL\n\n{listed}") == ["important: a vague name"]


def test_the_reasons_for_one_rejection_do_not_bar_the_other_stage():
    reply = "Spec: ✅\n\nQuality: Needs fixes\n\nThe leak must be fixed before merging."
    assert [verdict.passed for verdict in read_review(reply, BOTH)] == [True, False]
    assert outcome(f"{reply} I did not read the diff.", BOTH) == "no-verdict"


REJECTIONS = [
    "Verdict: FAIL",
    "## 3. Verdict\n\nCHANGES REQUESTED",
    "**Task quality:** Needs fixes",
    "**Ready to merge?** No",
    "结论：不通过",
    "**Verdict:** another round, please",
    "## Decision\n\nThis goes back to its author for a second attempt.",
    "REQUEST_CHANGES",
    "Verdict: Spec ✅ | Quality Needs fixes",
    "❌ Issues found: it leaks",
    '```json\n{"verdict": "fail", "summary": "it leaks"}\n```',
]
PASSING_PARTS = [
    "## Tests\n\nResult: PASS",
    "## Verification\n\nPASS",
    "## Naming\n\nVerdict: APPROVED",
    "## Parser\n\nVerdict: PASS",
    "## 测试\n\n结论：通过",
    "## Code quality: Approved",
    "✅ Spec compliant",
    "Status: PASS",
    "LGTM",
]


@pytest.mark.parametrize("rejection", REJECTIONS)
def test_no_passing_part_turns_a_rejection_wherever_it_stands(rejection):
    for part, stages in itertools.product(PASSING_PARTS, (QUALITY, BOTH, ("final",))):
        for order in itertools.permutations([rejection, part, LOCK]):
            reply = "\n\n".join(order)
            assert outcome(reply, stages) != "pass", reply


def test_priorities_are_grades():
    reply = (
        "## Verdict\n\nCHANGES REQUESTED\n\nThe usual case works.\n\n## P0\n\nNone.\n\n"
        "## P1\n\n### [P1] The log is not flushed\n\n- File: `a.py:1`\n\nA crash loses it.\n\n"
        "## P2\n\n### [P2] Stale labels are kept\n\n- File: `a.py:2`\n\n"
        "## More\n\n- [P0] Drops the table — b.py:7\n- P3: a typo"
    )
    assert findings(reply) == [
        "important: a.py:1: The log is not flushed; A crash loses it.",
        "minor: a.py:2: Stale labels are kept",
        "critical: b.py:7: Drops the table — b.py:7",
        "minor: a typo",
    ]
    listed = [{"severity": "P0", "text": "x"}, {"priority": 2, "text": "y"}, "[P1] z"]
    reply = json.dumps({"verdict": "fail", "findings": listed})
    assert findings(reply) == ["critical: x", "minor: y", "important: z"]


@pytest.mark.parametrize(
    "finding",
    [
        "### [P1] The key is logged\n\nSee a.py:3.",
        "- **P1** — the key is logged",
        "[P0] the key is logged",
        "### 1. The key is logged\n\n**Severity:** High",
        "## Issues\n\n### The key is logged",
        "Critical:\n**The key is logged**",
        "### Minor\n- a typo\n  - Critical: the key is logged",
        "### 重要问题\n- 没有处理并发问题",
        "### Important\n\nNone of the keys are masked.",
        "### Critical\n- Positive amounts are debited twice",
        "### Important\n- None is returned for empty input",
        "### Important\n- None values crash the sort",
        "### Important\n- No items returned for page 2",
        "### Important\n- Status.RESOLVED is never set",
        "### Important\n- A ticket in state RESOLVED can be edited",
        "### Important\n- Timeout: fixed at 30 seconds",
        "### Important\n- Width: fixed in pixels",
        "### Important\n- Socket: closed after the first request",
        "### Important\n\nNone, except that the key is logged.",
        "| # | Severity | What |\n|-|-|-|\n| 1 | Important | the key is logged |",
    ],
)
def test_a_pass_keeps_a_blocking_finding(finding):
    assert outcome(f"Verdict: APPROVED\n\n{finding}") == "open-findings"


@pytest.mark.parametrize(
    ("listed", "text"),
    [
        ("- [plan-mandated] a.py:3: no timeout", "plan-mandated: no timeout"),
        ("- **plan-mandated:** a.py:3: no timeout", "plan-mandated: no timeout"),
        ("- a.py:3: no timeout (Plan-mandated)", "plan-mandated: no timeout (Plan-mandated)"),
        ("- Important (plan-mandated): a.py:3: no timeout", "plan-mandated: no timeout"),
        ("### Important (plan-mandated)\n- a.py:3: no timeout", "plan-mandated: no timeout"),
        ("- `PLAN_MANDATED` a.py:3: no timeout", "plan-mandated: no timeout"),
        ("- [Important, plan mandated] a.py:3: no timeout", "plan-mandated: no timeout"),
        ("- (mandated by the plan) a.py:3: no timeout", "plan-mandated: no timeout"),
        ("- a.py:3: no timeout, not plan-mandated", "no timeout, not plan-mandated"),
    ],
)
def test_a_finding_against_the_plan_keeps_its_label(listed, text):
    assert findings(f"Verdict: FAIL\n\n{listed}") == [f"important: a.py:3: {text}"]


def test_a_json_finding_against_the_plan_keeps_its_label():
    listed = [
        {"text": "x", "path": "a.py", "plan_mandated": True},
        {"text": "plan-mandated: y", "plan_mandated": True},
        {"text": "z", "plan_mandated": False},
    ]
    assert findings(json.dumps({"verdict": "fail", "findings": listed})) == [
        "important: a.py: plan-mandated: x",
        "important: plan-mandated: y",
        "important: z",
    ]


@pytest.mark.parametrize(
    ("reply", "token", "task_id"),
    [
        ('{"verdict": "pass", "token": "1a2b3c4d", "task_id": "task-3"}', "1a2b3c4d", "task-3"),
        ('Done.\n```json\n{"Verdict": "pass", "task": "task-1.2"}\n```', "", "task-1.2"),
        ('{"verdict": "pass", "token": "another", "task_id": 3}', "another", "3"),
        ('{"verdict": "pass", "task": "Add login", "task_id": "task-2"}', "", "task-2"),
        ('{"verdict": "pass", "token": "<token>", "task": "Add login"}', "", ""),
        ("**Token:** `1A2B3C4D`\n- Task: task-3.\n\nVerdict: PASS", "1a2b3c4d", "task-3"),
        ("Task: Add 2 logins\nToken: expired\nTask quality: Approved", "", ""),
        ("Task: Login\nTask: OAuth2\nTask: 3 of 5", "", ""),
        ("```\nToken: 1a2b3c4d\n```\n> Task: task-3", "", ""),
        ('It sends {"token": "1a2b3c4d"}.\n\nVerdict: PASS', "", ""),
        ('Token: 1a2b3c4d\n{"verdict": "pass", ', "1a2b3c4d", ""),
    ],
)
def test_what_a_reply_claims_to_be_about(reply, token, task_id):
    assert claims(reply) == (token, task_id, ())


def test_no_depth_of_nesting_hides_a_rejection():
    deep = "".join(f"{'  ' * depth}- point\n" for depth in range(40))
    assert outcome(f"Verdict: PASS\n\n{deep}\nFinal verdict: FAIL") == "fail"


@pytest.mark.parametrize(
    "point",
    [
        *("None is blocking.", "None that I can see.", "Positive notes: it is small"),
        *("The leak — FIXED", "The leak: fixed in a.py:3", "The leak: fixed in the last commit"),
        *("The leak: fixed in 0a1b2c3", "The leak: resolved by closing the file"),
    ],
)
def test_what_is_no_finding_or_is_settled_leaves_a_pass(point):
    assert findings(f"### Important\n- {point}\n\nVerdict: PASS") == []
