import pytest

from sdd_hooks.plans.reader import parse_plan
from sdd_hooks.plans.spec import cited_requirements, spec_paths, spec_places

BOX, SECTION = "- [ ] 1.1 Go", "### Task 1: Go"
STRANGERS = ["README.md", "specs/b/spec.md", "docs/specs/other-design.md", ".env"]


@pytest.mark.parametrize(
    ("path", "text", "specs"),
    [
        ("specs/a/tasks.md", "- [ ] T001 Go", "specs/a/spec.md specs/a/plan.md"),
        (".kiro/specs/a/tasks.md", BOX, ".kiro/specs/a/requirements.md .kiro/specs/a/design.md"),
        ("openspec/a/tasks.md", BOX, "openspec/a/specs/cart/spec.md openspec/a/proposal.md"),
        (
            "web/.planning/phases/01-a/01-02-PLAN.md",
            "<task>\n</task>",
            "web/.planning/REQUIREMENTS.md web/.planning/phases/01-a/01-CONTEXT.md",
        ),
        (".taskmaster/tasks/tasks.json", '{"tasks": ["Go"]}', ".taskmaster/docs/prd.txt"),
        ("docs/plans/a-implementation-plan.md", SECTION, "docs/specs/a-design.md"),
        ("docs/plans/a.md", f"**Spec:** `x/y.md`, and `.env`\n{SECTION}", "x/y.md"),
        ("docs/plans/a.md", f"> **Design doc**: y.md\n{SECTION}", "docs/plans/y.md"),
        ("docs/plans/a.md", f"See [the design](../y.md#top).\n{SECTION}", "docs/y.md"),
        ("docs/plans/a.md", f"See README.md\n```\nSpec: README.md\n```\n{SECTION}", ""),
    ],
)
def test_each_format_s_spec_is_found(path, text, specs):
    assert spec_paths(parse_plan(path, text), [*STRANGERS, path, *specs.split()]) == specs.split()


def test_a_link_leads_nowhere_outside_the_repository():
    plan = parse_plan("p.md", f"**Spec:** ../a.md ~/b.md .git/c.md\n{SECTION}")
    assert spec_places(plan) == ("p-design.md",)


SPEC = """\ufeff# Shop
| FR-001 | phase 1 |

- **FR-001**: Never refund
  more than was paid.
- [x] **FR-002**: Keep a receipt.
- **FR-003**: Be quick.
- **FR-0010**: Other.

### User Story 1 - Pay
I pay.
#### Why
Money.
### User Story 10
### Requirement 1: Cart
1. It adds.
2. It removes.
### Requirement 2
1. It sums.
### Requirement: Guest checkout
No account.
## 3.1 Storage
Files.
""".replace("\n", "\r\n")
FIRST = "- **FR-001**: Never refund\n  more than was paid."
SECOND = "**FR-002**: Keep a receipt."
CART = "Requirement 1: Cart\n"


@pytest.mark.parametrize(
    ("words", "texts"),
    [
        ("Refund (FR-001), in UTF-8, as FR-009 says", [FIRST]),
        ("FR-001 to FR-003", [FIRST, SECOND, "- **FR-003**: Be quick."]),
        ("[US1] Pay", ["### User Story 1 - Pay\nI pay.\n#### Why\nMoney."]),
        (
            "Go\n  - _Requirements: 1.2, 1.9, 2_",
            [CART + "2. It removes.", "### Requirement 2\n1. It sums."],
        ),
        ("Go\n  - _Requirements: 1.1-1.2_", [CART + "1. It adds.", CART + "2. It removes."]),
        ("Go\n  - _需求：1.1；1.2_", [CART + "1. It adds.", CART + "2. It removes."]),
        ("Add guest checkout", ["### Requirement: Guest checkout\nNo account."]),
        ("Store it (spec §3.1)", ["## 3.1 Storage\nFiles."]),
        ("Use version 1.2\n  ```\n  FR-001\n  ```", []),
    ],
)
def test_what_a_task_cites(words, texts):
    plan = parse_plan("tasks.md", f"- [ ] T001 {words}")
    found = cited_requirements(plan, plan.tasks[0], {"empty.md": "", "spec.md": SPEC, "b.md": SPEC})
    assert [(each.path, each.text) for each in found] == [("spec.md", text) for text in texts]


@pytest.mark.parametrize("listed", [" [FR-002]", "\n  - FR-002"])
def test_gsd_cites_for_all_its_tasks_in_the_front_matter(listed):
    plan = parse_plan("a.md", f"---\nrequirements:{listed}\nx: FR-001\n---\n<task>\n</task>")
    assert cited_requirements(plan, plan.tasks[0], {"r.md": SPEC}) == [("FR-002", "r.md", SECOND)]
