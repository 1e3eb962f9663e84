"""The manual says what the code does."""

import ast
import re

import pytest

import write_reference
from harness import PROJECT
from sdd_hooks.model.policy import Policy
from sdd_hooks.store import schemas, stamps

PAGES = sorted([*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")])
SOURCE = [*(PROJECT / "sdd_hooks").rglob("*.py")]
MAKER = "Refusal|Violation|_violation"


def text(name):
    return (PROJECT / name).read_text(encoding="utf-8")


def first_column(name):
    cells = re.findall(r"(?m)^\| (`.*?`) \|", text(name))
    return {word for cell in cells for word in re.findall("`(.*?)`", cell)}


def rule_ids(paths):
    """The first argument of each refusal or violation, and whatever goes by the name `rule`."""
    for path in paths:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Call) and re.fullmatch(MAKER, ast.unparse(node.func)):
                source = ast.unparse(node.args[0])
            elif isinstance(node, ast.keyword) and node.arg == "rule":
                source = ast.unparse(node.value)
            elif isinstance(node, ast.Assign) and re.match(r"\(?rule\b", ast.unparse(node)):
                source = ast.unparse(node.value)[:30]
            else:
                continue
            yield from re.findall(r"^\(?'([a-z-]+)'", source)


def test_the_judges_rule_ids_are_built_nowhere_else():
    rules = [path for path in SOURCE if path.parent.name == "rules"]
    assert len(set(rule_ids(rules))) > 20
    assert set(rule_ids(rules)).isdisjoint(rule_ids({*SOURCE} - {*rules}))


@pytest.mark.parametrize("name", write_reference.PAGES)
def test_the_generated_pages_are_current(name):
    assert text(f"docs/{name}") == write_reference.PAGES[name]()


def test_the_rules_page_has_every_rule_and_no_other():
    assert first_column("docs/rules.md") == set(rule_ids(SOURCE))


def test_the_trailers_page_has_every_trailer_and_no_other():
    assert first_column("docs/trailers.md") == set(stamps.KEYS)


def test_the_policys_schema_has_the_codes_defaults():
    for key, field in schemas.load("policy")["properties"].items():
        if "default" in field:
            default = Policy._field_defaults[key]
            assert field["default"] == (list(default) if isinstance(default, tuple) else default)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text("utf-8"))
            assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}


def test_both_readmes_have_the_same_commands_figures_and_pages():
    english, chinese = (
        re.sub(r"  +# .*", "", text(name)) for name in ("README.md", "README.zh.md")
    )
    for facts in (r"(?ms)^```(?:sh|yaml)\n.*?^```", r"docs/[\w.-]+", r"\d+(?:[.,]\d+)*[×%]?"):
        assert set(re.findall(facts, english)) == set(re.findall(facts, chinese))
    assert {f"docs/{page.name}" for page in PROJECT.glob("docs/*.md")} <= set(
        re.findall(r"docs/[\w.-]+", english)
    )


def test_the_walk_through_runs(blank):
    """Each `text` block is what the reviewer writes in the editor."""
    blank.git("commit", "--allow-empty", "-m", "begin")
    page = text("docs/walkthrough.md")
    blank.write({".git/forms": "---\n".join(re.findall(r"(?ms)^```text\n(.*?)^```", page))})
    editor = """f() { sed '/^---/,$d' .git/forms >"$1"; sed -i.old '1,/^---/d' .git/forms; }; f"""
    script = "".join(re.findall(r"(?ms)^```sh\n(.*?)^```", page)).replace(" && ", "\n")
    blank.sh(["sh", "-ec", script], GIT_EDITOR=editor, GIT_PAGER="cat").ok()
    assert "Sdd-Cycles: spec=1" in blank.git("log")
    assert blank.git("branch", "--show-current") == "main"
    assert "world" in blank.read("greet.py")
