"""The policy file that a first `install` writes."""

import tomli_w

DURING_PLAN = 'require_task = "during-plan"'


def as_toml(checks: dict[str, str]) -> str:
    """Return the checks as the policy's `[checks]` table."""
    return tomli_w.dumps({"checks": checks})


def new_policy(checks: dict[str, str]) -> str:
    """Return a policy that is all comments, so that installing alone changes no default."""
    lines = [
        "Uncomment this if commits should need a task only while a plan is under way.",
        DURING_PLAN,
        "",
        "Uncomment the checks that every commit must have passed.",
        as_toml(checks),
    ]
    return "".join(f"# {line}".rstrip() + "\n" for line in "\n".join(lines).splitlines())
