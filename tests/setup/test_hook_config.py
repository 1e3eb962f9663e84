"""The hook managers' configuration, read and edited as text."""

import pytest
import yaml

from sdd_hooks.setup import hook_config
from sdd_hooks.setup.managers import lefthook
from sdd_hooks.setup.source import GitSource
from sdd_hooks.store.hook_detection import STAGES

ODD_SOURCE = GitSource("https://example.com/s #1", "1234567")
TOML = "[[repos]]  # a\nrepo   = 'a'\n\n  [[repos.hooks]]\n  id = 'b'\n"
LOCAL = "repos:\n- repo: local\n  hooks:\n  - id: mine\n    entry: sdd-hooks hook commit-msg\n"
REMOTE = "repos:\n- repo: x\n  hooks:\n"


@pytest.mark.parametrize(
    ("text", "listed"),
    [
        (REMOTE + "  - id: sdd-report\n", True),
        (REMOTE + "  -   id: 'sdd-report'  # ours\r\n", True),
        (REMOTE + "  - id: sdd-scope\n  # - id: sdd-report\n", False),
        (REMOTE + "  - id: sdd-report-other\n", False),
        (REMOTE + "  - id: sdd-report\n    stages: [manual]\n", False),
        (REMOTE + "  - stages:\n    - manual\n    id: sdd-report\n", False),
        (REMOTE + "  - id: sdd-report\n    stages:\n      - commit-msg\n  - id: b\n", True),
        (REMOTE + "  - id: a\n    stages: [push]\n  - id: sdd-report\n", True),
        (REMOTE + "  - id: sdd-report\n  - id: b\n    stages: [push]", True),
        ("default_stages: [pre-commit]\n" + REMOTE + "  - id: sdd-report\n", True),
        ("repos: [{repo: x, hooks: [{id: sdd-scope, stages: [manual]}, {id: sdd-report}]}]", True),
        ('{"repos": [{"hooks": [{"id": "sdd-report", "stages": ["manual"]}]}]}', False),
        (LOCAL, True),
        (LOCAL.replace(" hook commit-msg", "\n    args: [hook, commit-msg]"), True),
        (LOCAL.replace("sdd-hooks", "python -m sdd_hooks"), True),
        ("default_stages: [commit]\n" + LOCAL, False),
        ("default_stages: [commit]\n" + LOCAL + "    stages: [commit-msg]\n", True),
        ('[[repos]]\nhooks = [{ id = "a", stages = ["manual"] }, { id = "sdd-report" }]', True),
        (TOML + 'stages = ["push"]\n[[repos.hooks]]\nid = "sdd-report"\n', True),
        (TOML + '[[repos.hooks]]\nid = "sdd-report"\nstages = ["manual"]\n', False),
    ],
)  # fmt: skip
def test_whether_a_configuration_runs_us(tmp_path, text, listed):
    (path := tmp_path / ("prek.toml" if " = " in text else "c.yaml")).write_text(text)
    assert hook_config.lists_us(str(path), "commit-msg") == listed


@pytest.mark.parametrize("entry", [hook_config.local(None), hook_config.fetched(ODD_SOURCE)])
@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("c.yaml", "repos: []\n"),
        ("c.yaml", "# a\n---\nrepos:\n-   repo: a  # b\n    hooks:\n    -   id: b\n# c\nci: {}\n"),
        ("c.yaml", "\ufeffrepos:\r\n  - repo: a\r\n    hooks: [{id: b}]\r\n"),
        ("c.yaml", "repos:\n- repo: a\n  hooks:\n  - id: b\n    entry: |\n      # c\n\n"),
        ("c.yaml", "x: &x [a]\nrepos:\n  - repo: a\n    hooks:\n      - id: b\n        args: *x\n"),
        ("c.yaml", "default_stages: [push]\nrepos: [{repo: a, hooks: [{id: b}]}]\n"),
        ("c.yaml", '{"repos": [{"repo": "a", "hooks": [{"id": "b"}]}]}'),
        ("prek.toml", '# top\n[[repos]]\nrepo = "builtin"\nhooks = [{ id = "b" }]\n'),
        ("prek.toml", "repos = []\n"),
        ("prek.toml", "\ufeff# top\r\nfail_fast = true\r\nrepos = []\r\n"),
        ("prek.toml", "\ufeff" + TOML.replace("\n", "\r\n")),
        ("prek.toml", TOML + "\n# about env\n[env]\na = 1\n\n"),
        ("prek.toml", TOML + 'entry = """\n[[repos]]\n# text\n"""\n# the end\n'),
    ],
)  # fmt: skip
def test_an_edit_keeps_the_rest_of_the_text_and_can_be_undone(tmp_path, path, text, entry):
    edited = hook_config.with_our_hooks(path, text, entry, ["pre-commit"])
    (tmp_path / path).write_text(edited, newline="")
    assert all(hook_config.lists_us(str(tmp_path / path), stage) for stage in STAGES)
    assert ("\r\n" in text) == ("\n" not in edited.replace("\r\n", "") and "\n" in edited)
    assert hook_config.without_our_hooks(path, edited) == text


@pytest.mark.parametrize("text", ["", "# soon", "---\n", "repos:  # none", "ci: {}\n"])
def test_a_configuration_with_no_repos_yet(text):
    edited = hook_config.with_our_hooks("c.yaml", text, hook_config.local(None), [])
    assert text in edited or text.strip() in edited.splitlines()
    assert len(hook_config.hooks_in(yaml.safe_load(edited))) == 3


def test_our_hooks_leave_a_repo_that_has_others():
    others = "  - id: mine  # stays\n    entry: x\n"
    text = LOCAL.replace("mine", "sdd-report") + others
    assert (
        hook_config.without_our_hooks("c.yaml", text)
        == "repos:\n- repo: local\n  hooks:\n" + others
    )


OUR_REPO = '[[repos]]\nrepo = "s"\n[[repos.hooks]]\nid = "sdd-scope"\n'
OUR_HOOK = '[[repos.hooks]]\nid = "sdd-report"\n'
INLINE = '[[repos]]\nrepo = "s"\nhooks = [\n{}  {{ id = "mine" }},  # stays\n]\n'


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (f"{OUR_REPO}# mine\n{TOML}", f"# mine\n{TOML}"),
        (f"{TOML}{OUR_REPO}# env\n[env]\n", f"{TOML}# env\n[env]\n"),
        (f"{OUR_REPO}# the end\n", "repos = []\n# the end\n"),
        (f"{TOML}{OUR_HOOK}# next\n{TOML}", f"{TOML}# next\n{TOML}"),
        (INLINE.format('  { id = "sdd-scope" },\n'), INLINE.format("")),
        ('repos = [{ repo = "s", hooks = [{ id = "sdd-scope" }] }]  # c\n', "repos = []  # c\n"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_our_hooks_leave_a_toml_file_that_was_edited_since(text, left, newline):
    edited = hook_config.without_our_hooks("prek.toml", text.replace("\n", newline))
    assert edited == left.replace("\n", newline)


@pytest.mark.parametrize(
    "section", ["  commands:\n    a:\n      run: b\n", "  jobs:\n    - run: b\n"]
)
def test_lefthook_commands_come_and_go(section):
    text = f"# ours\ncommit-msg:\n{section}\nother: 1\n"
    edited = lefthook.with_our_command("lefthook.yml", text, "commit-msg", None)
    assert "hook commit-msg" in yaml.safe_load(edited)["commit-msg"]["commands"]["sdd-hooks"]["run"]
    assert lefthook.without_our_commands("lefthook.yml", edited) == text


@pytest.mark.parametrize("path", ["c.yaml", "prek.toml"])
def test_a_setting_of_ours_that_the_user_has_added_to_stays(path):
    text = REMOTE + "  - id: a\n" if path == "c.yaml" else TOML
    edited = hook_config.with_our_hooks(path, text, hook_config.local(None), ["pre-commit"])
    word = "manual" if path == "c.yaml" else '"manual"'
    edited = edited.replace(word, f"{word}, {word.replace('manual', 'post-merge')}")
    left = hook_config.load(path, hook_config.without_our_hooks(path, edited, ["pre-commit"]))
    assert left == hook_config.load(path, text) | {
        "default_stages": ["pre-commit", "manual", "post-merge"]
    }
