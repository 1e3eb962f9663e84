"""How an implementer or fixer tests its work and hands it in."""

from sdd_hooks.agents.briefs.markup import fenced, paragraphs
from sdd_hooks.agents.briefs.subject import Subject
from sdd_hooks.state.program import runnable
from sdd_hooks.state.tested import test_step


def procedure(subject: Subject, driven: bool) -> str:
    steps = _driven(subject) if driven else _by_hand(subject)
    return paragraphs("## Handing in", *steps)


def _driven(subject: Subject) -> list[str]:
    return [
        "Edit files, run the tests if you are able to, and reply. Leave your work in the working "
        "tree: the controller runs the checks itself and makes the commit. So do not stage, "
        "commit, stash or switch branches, even where a step of the task says to, and give the "
        "commit's subject in your reply instead. Remove any scratch files that you made.",
        _scope_is_fixed(subject)
        or "If the task needs a file outside the scope, change it and add a `Scope-Request` line "
        "to your reply. The reviewer will judge your reason.",
    ]


def _by_hand(subject: Subject) -> list[str]:
    def shell(*lines: str) -> str:
        return fenced("\n".join(map(runnable, lines)), "sh")

    branch, task = subject.branch, subject.task
    run, steps = test_step(branch, task), []
    if not subject.is_started:
        steps += ["The task is not started. Begin with:", shell(f"sdd-hooks start {task.task_id}")]
    if branch.policy.require_red and not (subject.is_final or task.evidence.red):
        red = run.replace("sdd-hooks run", "sdd-hooks run --red", 1)
        steps += ["Before you write the code, record your new tests failing:", shell(red)]
    return [
        *steps,
        "A commit is refused unless a recorded test run passed on exactly its content. So after "
        "your last edit, and before each commit that a step of the task asks for:",
        shell(run, 'git add -- "<each file that you changed>"', 'git commit -m "<the message>"'),
        _scope_is_fixed(subject)
        or paragraphs(
            "If the task needs a file outside the scope, say why. The reviewer will judge it:",
            shell('sdd-hooks scope add "<path>" --reason "<why>"'),
        ),
        "If a command is refused, follow one of its `next:` lines. Never switch the hooks off, "
        "type `Sdd-` trailers, record a review or start another task.",
    ]


def _scope_is_fixed(subject: Subject) -> str:
    if "scope-add" not in subject.branch.policy.deny:
        return ""
    return "The scope cannot be widened here. If it is too narrow, stop and ask for a revised plan."
