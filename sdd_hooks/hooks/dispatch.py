"""`sdd-hooks hook STAGE`, without the command line's imports."""

import os
import sys

AGENT_PROGRAMS = ("claude-code", "codex", "gemini")


def run(arguments: list[str]) -> int:
    _, stage, *rest = arguments
    if stage in AGENT_PROGRAMS:  # each is answered in its own protocol, faults included
        from sdd_hooks.hooks.quick_pass import answer_event

        return answer_event(stage)
    if probe := os.environ.get("SDD_PROBE"):  # `doctor` is finding out whether git calls us
        is_told = stage != "pre-push" or "PRE_COMMIT" in os.environ or sys.stdin.read()
        with open(probe, "a", encoding="utf-8") as file:
            file.write(f"{stage}\n" if is_told else f"{stage} no-refs\n")
        return 0
    from sdd_hooks.hooks.output import guarded

    return guarded(lambda: _run_git_hook(stage, rest))


def _run_git_hook(stage: str, arguments: list[str]) -> int | None:
    match stage:
        case "pre-commit":
            from sdd_hooks.hooks.commit import pre_commit

            return pre_commit()
        case "commit-msg":
            from sdd_hooks.hooks.commit import commit_msg

            return commit_msg(arguments[0] if arguments else None)
        case "pre-push":
            from sdd_hooks.hooks.push import pre_push

            return pre_push(arguments)
        case "plan":
            from sdd_hooks.hooks.plan import check_plans

            return check_plans(arguments)
    from sdd_hooks.model.errors import UsageError
    from sdd_hooks.model.step import sdd

    raise UsageError(f"there is no hook named {stage!r}", sdd("hook", "--help"))
