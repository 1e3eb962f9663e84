import pytest

from sdd_hooks.plans.places import find_plans, is_plan_path, is_spec_path

PLANS = [
    *("PLAN.md", "docs/plans/a.md", "docs/plans/completed/a.md", "docs/superpowers/plans/a.md"),
    *("packages/web/docs/plans/a.md", "specs/001-a/tasks.md", ".kiro/specs/a/tasks.md"),
    *("openspec/changes/archive/a/tasks.md", ".planning/phases/01-a/01-02-PLAN.md"),
    *(".cursor/plans/a_1f.plan.md", "a.plan.md", ".taskmaster/tasks/tasks.json"),
]
SPECS = [
    *("docs/plans/README.md", "docs/superpowers/specs/a-design.md", "specs/001-a/plan.md"),
    *("specs/001-a/contracts/api.yaml", ".kiro/specs/a/design.md", ".planning/STATE.md"),
    *("openspec/changes/a/proposal.md", "web/.kiro/specs/a/.config.kiro", "specs/a/Design.md"),
    "docs/plans/AGENTS.md",
]
OTHERS = [
    *("README.md", "docs/plans/a.py", "src/plans/gold.md", "specs/001-a/run.py", "tasks.md"),
    *("specs/tasks.md", "web/PLAN.md", "docs/a/b/plans/a.md", "docs/plans/a.json"),
    *(".vscode/tasks.json", "docs/plans/tasks.json", ".cursor/plans/deploy.md"),
]


def test_the_usual_places():
    everything = PLANS + SPECS + OTHERS
    assert [path for path in everything if is_plan_path(path, None)] == PLANS
    assert [path for path in SPECS + OTHERS if is_spec_path(path)] == SPECS


@pytest.mark.parametrize(
    ("globs", "found"),
    [
        (None, PLANS),
        (("docs/plans/a*",), ["docs/plans/a.md"]),
        (("src", "tasks.md", "missing/*.md"), ["src/plans/gold.md", "tasks.md"]),
        (("**/completed/*.md",), ["docs/plans/completed/a.md"]),
        ((".taskmaster/",), [".taskmaster/tasks/tasks.json"]),
        ((), []),
    ],
)
def test_plans_are_found_on_disk(tmp_path, monkeypatch, globs, found):
    for path in [*PLANS, *SPECS, *OTHERS, "node_modules/a/docs/plans/a.md"]:
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).touch()
    monkeypatch.chdir(tmp_path)
    assert find_plans(globs) == sorted(found)
