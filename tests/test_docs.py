"""The manual says what the code does."""

import ast
import re

import click
import pytest

import write_guides
import write_reference
from harness import PROJECT
from sdd_hooks.model.policy import Policy
from sdd_hooks.store import schemas, stamps

PAGES = sorted(
    [*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md"), *PROJECT.glob("benchmarks/*.md")]
)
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


def test_the_reference_is_current():
    assert text("docs/commands.md") == write_reference.page()


def test_each_positional_argument_has_its_meaning_in_the_help():
    arguments = [
        (command, param)
        for _, command in write_reference.commands()
        for param in command.params
        if isinstance(param, click.Argument)
    ]
    assert arguments
    for command, param in arguments:
        shown = "".join(command.get_help(click.Context(command)).split())
        assert param.help and "".join(param.help.split()) in shown, (command.name, param.name)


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


def steady(guide):
    """Without times, and without hashes, which depend on the machine's paths."""
    return re.sub(r"\b[0-9a-f]{7,40}\b|\d+:\d\d\b|logs/\S+", "_", guide)


@pytest.mark.parametrize("name", write_guides.GUIDES)
def test_the_guides_show_what_the_commands_print(name):
    assert steady(text(f"docs/{name}")) == steady(write_guides.played(name))
