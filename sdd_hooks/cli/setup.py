"""`install`, `uninstall` and `doctor`. And `hook`, for its help: `__main__` takes a real call."""

import os
from collections.abc import Callable

import click

from sdd_hooks.cli.common import emit, examples, json_option, user_file
from sdd_hooks.git.disk import slashed
from sdd_hooks.git.entry import enter
from sdd_hooks.hooks import dispatch
from sdd_hooks.model import steps
from sdd_hooks.model.policy import POLICY_FILE
from sdd_hooks.model.programs import BY_HOOK, PROGRAMS
from sdd_hooks.model.text import plural, shown
from sdd_hooks.next.printing import lines_for, runnable
from sdd_hooks.setup import doctor as diagnosis
from sdd_hooks.setup import install as installation
from sdd_hooks.setup.agent_programs import hooks_of
from sdd_hooks.setup.install import DURING_PLAN, as_toml
from sdd_hooks.setup.source import find_source


def _program_options(command: Callable[..., None]) -> Callable[..., None]:
    for each in reversed(PROGRAMS):
        purpose = f"Add hooks and a skill for {hooks_of(each).title}."
        command = click.option(f"--{each.hook}", each.name, is_flag=True, help=purpose)(command)
    return command


@click.command(epilog=examples("sdd-hooks install", "sdd-hooks install --native --claude-code"))
@click.option("--native", is_flag=True, help="Write plain git hooks, not pre-commit's.")
@click.option("--repo", "url", metavar="URL", help="Where pre-commit and CI fetch sdd-hooks.")
@click.option("--rev", metavar="REV", help="The tag or commit to fetch. Default: the latest.")
@click.option("--github", is_flag=True, help="Add a workflow that verifies pull requests.")
@click.option(
    "--team",
    is_flag=True,
    help="Let authors work ahead of reviews, and others commit with no plan. Implies --github.",
)
@_program_options
@json_option
def install(
    native: bool,
    url: str | None,
    rev: str | None,
    github: bool,
    team: bool,
    as_json: bool,
    **programs: bool,
) -> None:
    """Set up the hooks, keeping those that are there.

    Uses pre-commit, unless the repository already uses prek, husky, lefthook or our plain hooks.
    Run it again to mend a set-up that is incomplete.
    """
    repo = enter()
    if url and os.path.isdir(folder := user_file(repo, url)):
        url = slashed(folder)
    agents = [each for each in PROGRAMS if programs[each.name]]
    outcome = installation.install(
        repo,
        find_source(url, rev),
        plain=native,
        with_github=github or team,
        for_a_team=team,
        agents=agents,
    )
    lines = [f"{stage:<10}  installed ({way})" for stage, way in outcome.hooks.items()]
    lines += _changes(outcome)
    if outcome.checks:
        verb = "uncomment them in" if POLICY_FILE in outcome.files else "put them in"
        lines.append(f"These checks fit the project. To require them, {verb} {POLICY_FILE}:")
        lines += [f"  {line}" for line in as_toml(outcome.checks).splitlines()]
    if outcome.files and not team:  # a clone of a project that is set up has its policy
        lines.append(
            f"To need a task only while a plan is under way, set {DURING_PLAN} in {POLICY_FILE}."
        )
    if outcome.next != steps.STATUS:
        lines.append(f"Commit the changes. Then `{runnable(steps.STATUS)}` leads the way.")
    emit(as_json, outcome._asdict(), "\n".join(lines))


@click.command(epilog=examples("sdd-hooks uninstall"))
@json_option
def uninstall(as_json: bool) -> None:
    """Remove the hooks, and put earlier ones back. The policy and the ledger stay."""
    outcome = installation.uninstall(enter())
    lines = ["Git no longer calls sdd-hooks here.", *_changes(outcome)]
    emit(as_json, outcome._asdict(), "\n".join(lines))


@click.command(epilog=examples("sdd-hooks doctor"))
@json_option
def doctor(as_json: bool) -> int:
    """Prove that the hooks fire, and name the fix for each fault. Changes nothing."""
    findings = diagnosis.examine(enter())
    faults = sum(1 for finding in findings if not finding.ok)
    width = max(len(finding.name) for finding in findings)
    lines = []
    for finding in findings:
        verdict = click.style("ok   ", "green") if finding.ok else click.style("FAULT", "red")
        lines.append(f"{verdict} {shown(finding.name):<{width}}  {finding.message}")
        lines += (lines_for(step, "  ") for step in finding.next)
    lines.append(f"{plural(faults, 'fault')} found." if faults else "No faults found.")
    document = {
        "ok": not faults,
        "findings": [each._asdict() | {"next": [*map(runnable, each.next)]} for each in findings],
    }
    emit(as_json, document, "\n".join(lines))
    return 1 if faults else 0


def _changes(outcome: installation.SetupResult) -> list[str]:
    """Return a line for each file that was written or removed, and for each notice."""
    files = [f"{'wrote' if os.path.exists(path) else 'removed'} {path}" for path in outcome.files]
    return [*map(shown, files), *(f"note: {notice}" for notice in outcome.notices)]


@click.command(epilog=examples('sdd-hooks hook commit-msg "$1"'))
@click.argument(
    "stage",
    type=click.Choice([*dispatch.OWN_STAGES, *BY_HOOK]),
    help="The git hook, the check of plans, or the agent program.",
)
@click.argument("arguments", nargs=-1, help="What git or the hook manager passed.")
def hook(stage: str, arguments: tuple[str, ...]) -> int:
    """Run one hook. Git, pre-commit and the agent programs call this."""
    return dispatch.run(["hook", stage, *arguments])
