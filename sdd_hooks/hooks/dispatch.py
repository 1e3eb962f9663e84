"""`sdd-hooks hook STAGE`, without the command line's imports."""

import os
import sys

OWN_STAGES = ("pre-commit", "commit-msg", "pre-push", "plan")  # any other is an agent program's


def run(arguments: list[str]) -> int:
    _, stage, *rest = arguments
    if stage not in OWN_STAGES:
        from sdd_hooks.model.programs import BY_HOOK

        if stage in BY_HOOK:
            return _answer_event(BY_HOOK[stage].name)
    if probe := os.environ.get("SDD_PROBE"):  # `doctor` is finding out whether git calls us
        is_told = stage != "pre-push" or "PRE_COMMIT" in os.environ or sys.stdin.read()
        with open(probe, "a", encoding="utf-8") as file:
            file.write(f"{stage}\n" if is_told else f"{stage} no-refs\n")
        return 0
    from sdd_hooks.hooks.output import guarded

    return guarded(lambda: _run_git_hook(stage, rest))


def _answer_event(program: str) -> int:
    """Read the event on stdin, and have it answered on stdout unless it plainly passes."""
    import json

    from sdd_hooks.hooks.quick_pass import passes

    try:
        raw = json.loads(sys.stdin.buffer.read())
        if not passes(raw.get("tool_name"), raw.get("tool_input", {}), raw.get("cwd") or ""):
            from sdd_hooks.hooks.agent_events import answer

            sys.stdout.buffer.write(answer(program, raw).encode(errors="backslashreplace"))
    except Exception as error:  # a fault of ours must not lock the user out: git's hooks remain
        print(f"sdd-hooks did not check this event: {error}", file=sys.stderr)
    return 0


def _run_git_hook(stage: str, arguments: list[str]) -> int | None:
    from sdd_hooks.git.entry import enter
    from sdd_hooks.git.head_start import ask_for_staged_tree

    match stage:
        case "pre-commit":
            from sdd_hooks.store.hook_detection import is_left_to_commit_msg

            if is_left_to_commit_msg(where := enter()) or where.rebasing or where.merging:
                return 0
            staged_tree = ask_for_staged_tree()
            from sdd_hooks.hooks.commit import pre_commit

            return pre_commit(where, staged_tree())
        case "commit-msg":
            path = os.path.abspath(arguments[0]) if arguments else None
            if (where := enter()).merging:  # a merge is never a task's, whatever its message says
                return 0
            staged_tree = ask_for_staged_tree()
            from sdd_hooks.hooks.commit import commit_msg

            return commit_msg(where, path, staged_tree())
        case "pre-push":
            from sdd_hooks.hooks.push import pre_push

            return pre_push(arguments)
        case "plan":
            from sdd_hooks.hooks.plan import check_plans

            return check_plans(arguments)
    from sdd_hooks.model.errors import UsageError
    from sdd_hooks.model.step import sdd

    raise UsageError(f"there is no hook named {stage!r}", sdd("hook", "--help"))
