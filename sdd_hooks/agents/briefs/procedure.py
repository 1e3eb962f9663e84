"""How an implementer or fixer tests its work and hands it in."""

from sdd_hooks.agents.briefs.markup import fenced, paragraphs
from sdd_hooks.agents.briefs.material import Material
from sdd_hooks.model import steps
from sdd_hooks.model.step import Blank, Step, sdd, shell
from sdd_hooks.next.printing import runnable
from sdd_hooks.next.test_ways import test_step
from sdd_hooks.scope.admission import may_state_files
from sdd_hooks.state.facts import plan_checks
from sdd_hooks.state.facts.test_commands import for_tests


def procedure(material: Material, driven: bool) -> str:
    return paragraphs("## Handing in", *(_driven(material) if driven else _by_hand(material)))


def _driven(material: Material) -> list[str]:
    return [
        "Edit files, run the tests if you are able to, and reply. Leave your work in the working "
        "tree: the controller runs the checks itself and makes the commit. So do not stage, "
        "commit, stash or switch branches, even where a step of the task says to, and give the "
        "commit's subject in your reply instead. Remove any scratch files that you made.",
        "The task names no file. List each file that you changed in a `Scope-Request` line of "
        "your reply: that list becomes its scope, and the reviewer sees it."
        if may_state_files(material.task)
        else _scope_is_fixed(material)
        or "If the task needs a file outside the scope, change it and add a `Scope-Request` line "
        "to your reply. The reviewer will judge your reason.",
    ]


def _by_hand(material: Material) -> list[str]:
    def typed(*commands: Step) -> str:
        return fenced("\n".join(map(runnable, commands)), "sh")

    branch, task, first = material.branch, material.task, []
    if not material.is_started:
        first += ["The task is not started. Begin with:", typed(steps.start(task.task_id))]
    if may_state_files(task):
        state = steps.start(task.task_id).with_words("--files", steps.FILE)
        first += [
            "The task names no file. State its files once, repeating `--files`:",
            typed(state),
        ]
    if branch.policy.require_red and not (material.is_final or task.evidence.red):
        red = test_step(branch, task, "--red")
        first += ["Before you write the code, record your new tests failing:", typed(red)]
    is_known = bool(branch.policy.check_paths or for_tests(branch))
    is_automatic = is_known and branch.policy.evidence == "at-commit"
    tests = [] if is_automatic else [test_step(branch, task)]
    planned = [steps.run(each.line) for each in plan_checks.commands(branch, task)]
    add = shell("git", "add", "--", Blank("each file that you changed"))
    return [
        *first,
        "Commit all of your work. The commit runs the tests, so there is no need to run them first:"
        if is_automatic
        else "Work needs a passing test run on exactly its content. So after your last edit:",
        typed(*tests, add, shell("git", "commit", "-m", steps.MESSAGE), *planned),
        _scope_is_fixed(material)
        or paragraphs(
            "If the task needs a file outside the scope, say why. The reviewer will judge it:",
            typed(sdd("scope", "add", Blank("path"), "--reason", steps.WHY)),
        ),
        "If a command is refused, follow one of its `next:` lines. Never switch the hooks off, "
        "type `Sdd-` trailers, record a review or start another task.",
    ]


def _scope_is_fixed(material: Material) -> str:
    if material.branch.policy.allows("scope-add"):
        return ""
    return "The scope cannot be widened here. If it is too narrow, stop and ask for a revised plan."
