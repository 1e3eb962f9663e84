import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdd_hooks.agents.briefs.reply_form import reply_form
from sdd_hooks.agents.replies.lines import MAX_REPLY_LINES
from sdd_hooks.agents.replies.reviewer import read_review
from sdd_hooks.model.errors import RefusedError
from sdd_hooks.model.review import MAX_FINDING_CHARS

REPLY_FORMAT = reply_form(("spec",), "0123abcd")

SPEC, QUALITY, BOTH = ("spec",), ("quality",), ("spec", "quality")
TWO_VERDICTS = """\
### Spec Compliance

- ✅ Spec compliant
- ⚠️ Cannot verify from diff: the rate limit

### Strengths
- Small functions (a.py:3)

### Issues

#### Critical (Must Fix)
None.

#### Important (Should Fix)
1. **Errors are swallowed**
   - File: `src/a.py:12-14`
   - Fix: raise

2. None of the errors are logged

#### Minor (Nice to Have)
- src/b.py:7 — vague name

### Assessment

**Task quality:** Needs fixes

**Reasoning:** Sound, apart from the errors.
"""
RE_REVIEW = """\
### Finding Verdicts
- **Magic number** — ADDRESSED, a.py:3
- **No timeout** — {}, a.py:9

### New Breakage in the Fix Diff
{}

### Out-of-Scope Observations
None

### Verdict
**Fix round:** {}
"""
ALL_FIXED = "All findings addressed, no new Critical/Important breakage"


def read(reply, stages=QUALITY, failed=()):
    verdicts = read_review(reply, stages, failed)
    return [(v.stage, v.passed, *map(str, v.findings)) for v in verdicts]


def refusal(reply, stages=QUALITY, failed=()):
    with pytest.raises(RefusedError) as raised:
        read_review(reply, stages, failed)
    (found,) = raised.value.refusals
    assert found.rule == "no-verdict"
    assert found.next
    return found.message


@pytest.mark.parametrize(
    "reply",
    [
        "PASS",
        "✅",
        "- PASS",
        "I read the diff.\n\n**APPROVED**",
        "I ran the tests and read the diff.\nPASS",
        "LGTM!",
        "Strengths: clear. Issues: None. Approved.",
        "Verdict: PASS - tests/pass_test.py covers it",
        "Summary: Fails closed on errors.\nVerdict: PASS",
        "### Critical\nThere are no critical issues.\n### Minor\nNone worth noting.\n\nAPPROVED",
        "PASS - all requirements are met",
        "✅ Approved. No issues found.",
        "verdict: pass",
        "Verdict: `PASS`",
        "## Verdict\n\nApproved with minor suggestions",
        "## Verdict: ✅ PASS\n- tests cover it\n- names are clear",
        "**Ready to merge?** Yes",
        "### Ready to merge?\nYes.",
        "| Stage | Result |\n|---|---|\n| Quality | ✅ |",
        "- Critical Issues: None\n- Important Issues: N/A\n- Verdict: APPROVED",
        "Critical: 0, Important: 0\n\nVerdict: PASS",
        "### Issues\nNo blocking issues found.\n\nNice work.\n\nVerdict: APPROVED",
        "### 严重问题\n无\n### 重要问题\n- 无。\n\n**结论：通过**",
        "結論：通過",
        "```markdown\nVerdict: PASS\n```",
        "It used to print:\n```\nFAIL\n```\nVerdict: PASS",
        '{"verdict": "pass", "findings": []}',
        'Here it is:\n```json\n{\n  "Verdict": "APPROVED"\n}\n```\nThanks.',
    ],
)
def test_a_clean_pass(reply):
    assert read(reply) == [("quality", True)]


@pytest.mark.parametrize(
    ("reply", "finding"),
    [
        (
            "❌ Issues found: no logout (src/a.py:3)",
            "important: src/a.py:3: no logout (src/a.py:3)",
        ),
        ("❌ Issues found:\n- a.py:3: no logout", "important: a.py:3: no logout"),
        ("❌ Missing: the length check", "important: ❌ Missing: the length check"),
        ("读完了。\n\n❌ 缺失：密码强度验证", "important: ❌ 缺失：密码强度验证"),
        ("Quality: ❌ Logout is missing", "important: Logout is missing"),
        (
            "## Critical bugs\n**Magic number**\nFile: a.py:3\n\nFAIL",
            "critical: a.py:3: Magic number",
        ),
        ("FAIL\n- Timeout: fixed, not configurable", "important: Timeout: fixed, not configurable"),
        (r'{"verdict":"fail","findings":[{"line":"N/A","text":"\u001b[1mx"}]}', "important: x"),
        ('{"verdict":"fail","findings":[{"severity":"odd","text":"x"}]}', "important: x"),
        ("Not approved: it leaks.", "important: it leaks."),
        ("FAIL: no logout", "important: no logout"),
        ("FAIL: 2**8 is **too** small", "important: 2**8 is too small"),
        ("FAIL\n- app/(auth)/page.tsx:12: leaks", "important: app/(auth)/page.tsx:12: leaks"),
        ('FAIL: it takes {"a": 1, "a": 2}', 'important: it takes {"a": 1, "a": 2}'),
        ("FAIL\n- minor: a.py:1: typo", "minor: a.py:1: typo"),
        ("It leaks.\n\nREQUEST_CHANGES", "important: It leaks."),
        ("**Ready to merge: With fixes**\n\n**Reasoning:** leaks", "important: Reasoning: leaks"),
        ("Ready to merge? No\n\n[Critical] a.py:2 leaks", "critical: a.py:2: leaks"),
        ("Critical Issues:\n- leaks\nMinor Issues: none\nVerdict: FAIL", "critical: leaks"),
        (
            "## Critical\n### 1. Leak\n**File:** a.py:2\n\n- Bad.\n## Verdict\nFAIL",
            "critical: a.py:2: Leak; Bad.",
        ),
        (
            "|Severity|Where|What|\n|-|-|-|\n|Critical|a.py:2|leaks|\n\nFAIL",
            "critical: a.py:2: leaks",
        ),
        ("- ✅ login\n- ❌ logout\n\nVerdict: FAIL", "important: ❌ logout"),
        ("### 嚴重問題\n1. a.py:2：洩漏\n\n結論：需修改", "critical: a.py:2: 洩漏"),
        ("#### Minor（锦上添花）\n- 命名\n\n**可以合并吗：修完再合**", "minor: 命名"),
        ('{"verdict": "FAIL", "findings": ["critical: a.py:2: leaks"]}', "critical: a.py:2: leaks"),
        (
            '{"verdict":"fail","issues":[{"file":"a.py","line":"2","message":"x"}]}',
            "important: a.py:2: x",
        ),
        ('{"verdict": "fail", "summary": "leaks"}', "important: leaks"),
    ],
)
def test_a_rejection(reply, finding):
    assert read(reply) == [("quality", False, finding)]


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (" \n", "empty"),
        ("The tests pass and it looks fine.", "no verdict"),
        ("- ✅ login works\n- ✅ logout works", "no verdict"),
        ("### Login\nResult: PASS\n### Logout\nResult: PASS", "no verdict"),
        ("Test output:\nPASS", "no verdict"),
        ("PASS\nok  \texample/a\t0.01s", "no verdict"),
        ("It prints\n```\nPASS\n```", "no verdict"),
        ("The implementer wrote:\n> Verdict: PASS", "no verdict"),
        ("@@ -1 +1 @@\n+ Verdict: PASS\n Verdict: PASS", "no verdict"),
        ('```diff\n+{"verdict": "pass"}\n```', "no verdict"),
        ('It returns {"verdict": "pass"} always.', "no verdict"),
        ("通过阅读代码来验证。", "no verdict"),
        ("Verdict: APPROVED or REQUEST_CHANGES", "choices"),
        ("**Ready to merge?** [Yes | No | With fixes]", "choices"),
        ("- ✅ Spec compliant | ❌ Issues found: [what]", "choices"),
        ("结论：通过/需修改", "choices"),
        ("Not approved.", "no reason"),
        ("Verdict: PASS WITH CONCERNS", "hedged"),
        ("APPROVED\n\nThis is not ready to merge.", "both"),
        ("PASS\n\nI could not read the diff.", "both"),
        ("~~Verdict: PASS~~", "no verdict"),
        ("The report says:\nAPPROVED", "no verdict"),
        ("## Code quality\n- PASS: naming", "no verdict"),
        ("Approved once the leak is fixed", "conditional"),
        ("Verdict: PASS, assuming CI is green", "conditional"),
        ("Verdict: probably pass", "neither"),
        ("APPROVED\n\nProvided that you fix the leak.", "both"),
        ("结论：通过，但需先修复泄漏", "conditional"),
        ("FAIL: it leaks\n✅ Approved", "both"),
        ('Verdict: FAIL\n{"verdict": "pass"}', "both"),
        ("Spec: ❌ no logout\nVerdict: PASS", "both"),
        ("- ✅ login\n- ❌ Missing: logout", "no verdict"),
        ("✅ Spec compliant", "none for quality"),
        ('{"verdict": "pass", "stage": "spec"}', "none for quality"),
        ("FAIL", "no reason"),
        ("Verdict: PASS\n```\nVerdict: FAIL", "cut short"),
        ('{"verdict": "fail", "verdict": "pass"}', "twice"),
        ('{"verdict": "pass", "findings": [', "broken"),
        (REPLY_FORMAT, "choices"),
        (f"Earlier:\nVerdict: PASS\n\n{REPLY_FORMAT}", "choices"),
    ],
)
def test_no_verdict(reply, why):
    assert why in refusal(reply)


@pytest.mark.parametrize("saved", [TWO_VERDICTS, "\ufeff" + TWO_VERDICTS.replace("\n", "\r\n")])
def test_each_stage_gets_its_own_verdict_and_findings(saved):
    spec = ("spec", True)
    (unverified,) = read_review(saved, SPEC)[0].unverified
    assert unverified.text == "⚠ Cannot verify from diff: the rate limit"
    quality = (
        "quality",
        False,
        "important: src/a.py:12: Errors are swallowed; Fix: raise",
        "important: None of the errors are logged",
        "minor: src/b.py:7: vague name",
    )
    assert read(saved, BOTH) == [spec, quality]
    assert read(saved, SPEC) + read(saved, QUALITY) == [spec, quality]


def test_two_rejections_both_stand():
    reply = TWO_VERDICTS.replace("✅ Spec compliant", "❌ Issues found: no logout")
    spec, quality = read(reply, BOTH)
    assert spec[:3] == ("spec", False, "important: no logout")
    assert [quality] == read(TWO_VERDICTS, QUALITY)


def test_one_verdict_for_two_stages():
    assert read("PASS\n- minor: x", BOTH) == [("spec", True), ("quality", True, "minor: x")]
    assert read("FAIL: x", BOTH) == [("spec", False, "important: x")]
    assert "none for quality" in refusal("✅ Spec compliant after code inspection", BOTH)


def test_two_verdicts_in_json_or_on_one_line():
    document = {"spec": {"verdict": "pass"}, "quality": {"verdict": "fail", "findings": ["x"]}}
    for reply in (json.dumps(document, indent=2), "Spec: ✅ | Quality: ❌ x"):
        assert read(reply, BOTH) == [("spec", True), ("quality", False, "important: x")]


def test_a_pass_keeps_its_important_findings():
    assert read("APPROVED\n## Important\n- leaks") == [("quality", True, "important: leaks")]


def test_a_re_review_applies_to_the_stages_that_failed():
    fixed = RE_REVIEW.format("ADDRESSED", "None", ALL_FIXED)
    assert read(fixed, BOTH, QUALITY) == [("quality", True)]
    assert read(fixed, BOTH, SPEC) == [("spec", True)]
    assert "no quality review has failed" in refusal(fixed, QUALITY, SPEC)


def test_a_re_review_reports_what_is_open_and_what_broke():
    reply = RE_REVIEW.format("NOT ADDRESSED", "- Critical: b.py:1: hangs", "Findings remain open")
    still_open = "important: a.py:9: No timeout — NOT ADDRESSED, a.py:9"
    assert read(reply, SPEC, SPEC) == [("spec", False, still_open, "critical: b.py:1: hangs")]
    assert "both" in refusal(RE_REVIEW.format("NOT ADDRESSED", "None", ALL_FIXED), SPEC, SPEC)


def test_limits():
    assert "limit" in refusal("PASS\n" + "字" * 400_000)
    assert read("a\n" * (MAX_REPLY_LINES - 1) + "PASS") == [("quality", True)]
    assert "limit" in refusal("a\n" * MAX_REPLY_LINES + "PASS")
    assert "too many" in refusal('{"verdict": "pass"}\n' * 201)
    (verdict,) = read_review("FAIL: " + "long " * 5000, SPEC)
    assert len(verdict.findings[0].text) == MAX_FINDING_CHARS


PIECES = [*TWO_VERDICTS.splitlines(keepends=True), *REPLY_FORMAT.split(), *"\n|`*❌>{}", "FAIL"]
KEYS = st.sampled_from(["verdict", "findings", "spec", "stage", "text", "line", "path", "minor"])
VALUES = st.recursive(
    st.sampled_from(["pass", "fail", "", " ", "a.py:1", 0, 1.5, True, None]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)


@given(
    st.text()
    | st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
    | VALUES.map(json.dumps),
    st.sampled_from([SPEC, QUALITY, BOTH, ("final",)]),
)
def test_any_text_is_read_or_refused(text, stages):
    try:
        verdicts = read_review(text, stages, SPEC)
    except RefusedError as error:
        assert error.refusals[0].rule == "no-verdict"
        return
    for verdict in verdicts:
        assert verdict.stage in stages
        assert verdict.passed or verdict.findings
        assert all(f.text and "\n" not in str(f) for f in verdict.findings)


@pytest.mark.parametrize("line", ["**Task quality:** Approved", "Task 3 - Quality: Approved"])
def test_the_word_task_before_a_label_is_not_always_a_number(line):
    assert read(line) == [("quality", True)]
    assert read(f"✅ Spec compliant\n\n{line}", BOTH) == [("spec", True), ("quality", True)]
