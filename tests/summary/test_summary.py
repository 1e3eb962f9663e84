"""The summary reads well in every state of a branch, and in every form."""

import html
import json
import os
import re
import shutil

import pytest

import render_page
from moves import add_remote, conclude, on_trunk, push
from sdd_hooks.cli.markdown import summary_markdown
from sdd_hooks.model.plan import Plan
from sdd_hooks.model.policy import Policy
from sdd_hooks.store import schemas
from sdd_hooks.summary.document import title_of

pytest_plugins = ["stages"]

HOSTILE = "</pre><script>alert(1)</script><img src=x>"
# Run beside the page, whose own policy lets no script run.
PROBE = """<iframe src="page.html" style="width:{width}px;border:0" onload="
const d = this.contentDocument, root = d.documentElement;
const top = (e) => Math.round(e.getBoundingClientRect().top);
const [note, story, files] = ['.note', '.story', '.files'].map((s) => d.querySelector(s));
document.body.textContent = JSON.stringify({{
  overflows: root.scrollWidth > root.clientWidth,
  active: d.querySelectorAll('script, img, link, iframe').length,
  line: note.previousElementSibling.textContent,
  beside: top(story) == top(files),
  background: getComputedStyle(d.body).backgroundColor,
  dead: [...d.links].filter((a) => !d.getElementById(a.hash.slice(1))).length,
}})"></iframe>"""


def waiting(repo):
    document = repo.sdd("summary --json").ok().json
    assert not schemas.violations("summary", document)
    assert document["ready"] == (bool(document["commits"]) and not document["waiting"])
    return ["{who}: {what}".format(**each) for each in document["waiting"]]


def test_it_says_who_has_to_do_what(repo, at_stage):
    assert repo.sdd("summary").ok().out.startswith("Nothing to merge")
    assert "no commit here belongs to a task" in repo.sdd("verify").ok().out
    shutil.rmtree(repo.path)
    repo = at_stage("unreviewed")
    assert waiting(repo) == [
        "a reviewer: give the spec and quality reviews of task-1",
        "the implementer: carry out task-2, task-3",
        "a reviewer: then give the final review",
    ]
    for number in range(cap := Policy({}, {}).max_review_cycles):
        repo.work({"src/login.py": f"x = {number + 2}\n"})
        repo.sdd("review spec --fail --as ana --finding wrong").ok()
        assert waiting(repo)[0].startswith("the implementer" if number < cap - 1 else "a person")


def test_a_ruling_is_no_change(unreviewed):
    again = "a reviewer: give the spec and quality reviews of task-1 again"
    unreviewed.sdd("review spec --fail --as ana --finding wrong").ok()
    unreviewed.sdd("resolve --reason no").ok()
    assert waiting(unreviewed)[0] == again
    unreviewed.work({"src/login.py": "x = 2\n"})
    assert waiting(unreviewed)[0] == f"{again}, since it has changed"


@pytest.mark.parametrize("way", ["--merge", "--squash"])
def test_a_branch_that_landed_as_a_copy_does_not_land_twice(concluded, way):
    add_remote(concluded, "origin", "main")
    push(concluded, "origin", "feature").ok()
    concluded.sdd(f"finish {way}").ok()
    landed = concluded.git("rev-parse", "main")
    concluded.git("switch", "-q", "feature")
    again = concluded.sdd(f"finish {way}")
    assert again.code == 2 and "main already has all of its changes" in again.text
    assert concluded.git("rev-parse", "main") == landed


def test_whoever_merges_is_told_at_each_step(concluded):
    assert waiting(concluded) == []
    counts = concluded.sdd("summary --json").json["counts"]
    assert concluded.sdd("status --json").json["counts"] == counts
    assert "1 thing to look at" in concluded.sdd("status").out
    add_remote(concluded, "origin", "main")
    for line in ("verify --format markdown", "finish", "finish --merge"):
        said = concluded.sdd(line).ok().out
        assert "task-2, task-3: skipped" in said and said.count("later") == 1, line
    assert "1 thing to look at" in push(concluded, "origin", "main").ok().err


def test_the_markdown_fits_a_pull_request_and_stays_text(concluded):
    summary = concluded.sdd("summary --json").json
    point = {"about": ["task-1"], "text": f"fixes #12 `[skip ci]` {HOSTILE} " * 100}
    text = summary_markdown(summary | {"decided": [point] * 500})
    assert len(text) < 65_536 and " more\n" in text and "### Tasks" in text
    assert not re.search(r"<[a-z/]|fixes \\?#12|\[skip", text)


@pytest.mark.parametrize(
    ("title", "left"),
    [
        ("Auth Implementation Plan", "Auth"),
        ("Implementation Plan: Read (CSV)", "Read (CSV)"),
        ("Auth - implementation plan", "Auth"),
        ("Implementation Plan", ""),
    ],
)
def test_the_title_does_not_say_that_it_is_a_plan(title, left):
    assert title_of(Plan("p.md", "", title, "", ())) == left


def test_text_loads_no_template_engine_and_no_highlighter(concluded):
    for command in ("summary", "verify", "status"):
        loaded = concluded.sh(f"sdd-hooks {command}", PYTHONPROFILEIMPORTTIME="1").ok().err
        assert "click" in loaded and not re.search("jinja2|pygments", loaded)


@pytest.fixture
def page(unreviewed, tmp_path):
    code = f'MARK = "{HOSTILE}"  # \u202e\nLONG = "{"x" * 900}"\n' + "x = 1\n" * 2100
    unreviewed.sdd("scope add src/blob.bin --reason", HOSTILE).ok()
    unreviewed.work({"src/login.py": code, "src/blob.bin": b"\0\1"})
    unreviewed.sdd("review spec --fail --as ana --finding", f"src/login.py:1: {HOSTILE}").ok()
    (tmp_path / "page.html").write_text(unreviewed.sdd("summary --format html").ok().out)
    return tmp_path / "page.html"


def test_the_page_cuts_what_is_large_and_says_how_much(page):
    text = page.read_text()
    assert "103 lines are not shown" in text and "409 more characters" in text
    assert ">binary<" in text and "\u202e" not in text and "<script" not in text


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
@pytest.mark.parametrize(("width", "is_dark"), [(1400, False), (360, True)])
def test_the_page_in_a_browser(page, width, is_dark):
    (probe := page.with_name("probe.html")).write_text(PROBE.format(width=width))
    scheme = f"--blink-settings=preferredColorScheme={int(not is_dark)}"
    dom = render_page.chromium(probe, "--allow-file-access-from-files", scheme, "--dump-dom")
    seen = json.loads(html.unescape(re.search(r"(?s)<body>(.*)</body>", dom)[1]))
    assert (seen["overflows"], seen["active"], seen["dead"]) == (False, 0, 0)
    assert HOSTILE in seen["line"] and seen["beside"] == (width > 1000)
    assert (seen["background"] == "rgb(255, 255, 255)") != is_dark


def test_open_writes_the_page_and_hands_it_to_the_desktop(concluded, tmp_path):
    (opener := tmp_path / "bin/xdg-open").parent.mkdir()
    os.mkfifo(opened := tmp_path / "opened")
    opener.write_text(f'#!/bin/sh\necho "$1" >{opened}\n')
    opener.chmod(0o755)
    shutil.copy(opener, opener.with_name("open"))
    concluded.sdd("summary --open", PATH=f"{opener.parent}:{concluded.env['PATH']}").ok()
    page = concluded.path / ".git/sdd-hooks/summary.html"
    assert str(page) in opened.read_text() and "Ready to merge" in page.read_text()


def test_whoever_merges_is_told_of_what_was_put_into_a_merge_by_hand(reviewed):
    on_trunk(reviewed, {"upstream.py": "\n"})
    reviewed.sh("git merge --no-commit main && echo x >debug.py && git add debug.py").ok()
    reviewed.commit("merge").ok()
    reviewed.test().ok()
    conclude(reviewed)
    points = reviewed.sdd("summary --json").ok().json["look_at"]
    assert sum(each["text"].endswith("has seen: debug.py") for each in points) == 1
