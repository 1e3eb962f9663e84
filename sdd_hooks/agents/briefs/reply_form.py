"""The forms in which workers and reviewers are asked to answer."""

STATUS_FORMAT = """\
End your reply with those of these lines that apply, filled in and outside any code fence.

Status: <DONE | DONE_WITH_CONCERNS | NEEDS_CONTEXT | BLOCKED>
Concerns: <with DONE_WITH_CONCERNS: what the reviewers should look at>
Question: <with NEEDS_CONTEXT or BLOCKED: what you need to know, or what stops you>
Revise-Plan: <yes, if the task cannot be done as the plan has it>
Scope-Request: <path> -- <why the task needs this file; one line for each file outside the scope>
Commit: <a subject for the work that you leave uncommitted, such as "feat: add login">
"""
_OBJECT = """\
```json
{{{stage}
  "token": "{token}",
  "verdict": "<pass or fail>",
  "summary": "<one or two sentences>",
  "findings": [{{"severity": "<critical, important or minor>", "path": "<file>", "line": 1,
    "text": "<what is wrong, in one short sentence; then why it matters and how to fix it>"}}],
  "fixed": ["<id of an open finding>"],
  "unverified": ["<what you could not check>"]
}}
```"""
_RULES = """\
- Copy the token. Give paths from the repository's root. Leave out what does not apply.
- Any critical or important finding makes the verdict a fail, and a fail needs a finding.
- A pass takes no conditions. If you could not read the diff, give no verdict.
- Add `"plan_mandated": true` to a finding against code that the plan itself dictates.
- Do not repeat these instructions.
"""


def reply_form(stages: tuple[str, ...], token: str) -> str:
    """Return the instructions that end a reviewer's brief."""
    if stages[1:]:
        lead = "two JSON objects of this shape, one for each review"
        objects = [_OBJECT.format(stage=f'\n  "stage": "{each}",', token=token) for each in stages]
    else:
        lead, objects = "one JSON object of this shape", [_OBJECT.format(stage="", token=token)]
    return "\n\n".join(
        [f"End your reply with {lead}, with each <...> filled in:", *objects, _RULES]
    )
