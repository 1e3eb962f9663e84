import pytest

from sdd_hooks.model.plan import PlanTask
from sdd_hooks.scope.admission import designed_files, each_file, spelled_out, task_patterns
from sdd_hooks.scope.subprojects import Layout

PARTS = [
    *("apps/web/package.json", "apps/web/src/app.ts", "apps/web/src/app.css", "apps/web/notes.md"),
    *("api/go.mod", "api/src/db/conn.go", "api/main.go", "api/notes.md", "tools/ci/lint.py"),
    "tests/fixtures/package.json",
]
WHOLE = [*PARTS, "package.json", "notes.md"]


@pytest.mark.parametrize(
    ("tracked", "paths", "text", "found"),
    [
        (PARTS, "+new.md", "", "api/new.md apps/web/new.md"),
        (WHOLE, "+new.md", "", ""),
        (WHOLE, "+x/y/new.md", "", "api/x/y/new.md apps/web/x/y/new.md"),
        (PARTS, "+tools/x/new.py", "", ""),
        (PARTS, "*.md", "", ""),
        (PARTS, "src/db/*.go", "", "api/src/db/*.go"),
        (PARTS, "+src/new.ts", "", "api/src/new.ts apps/web/src/new.ts"),
        (PARTS, "+src/new.ts main.go", "", "api/src/new.ts api/main.go"),
        (PARTS, "main.go +tools/new.go", "", "api/main.go api/tools/new.go"),
        (PARTS, "main.go +x/new.go", "", "api/main.go api/x/new.go"),
        (PARTS, "notes.md", "", "api/notes.md apps/web/notes.md"),
        (
            PARTS,
            "notes.md +x/new.go",
            "",
            "api/notes.md apps/web/notes.md api/x/new.go apps/web/x/new.go",
        ),
        (PARTS, "+main.go", "", "apps/web/main.go"),
        (PARTS, "+src/app.ts", "", "apps/web/src/app.ts"),
        (WHOLE, "+src/app.ts", "", ""),
        (WHOLE, "+main.go", "cd api", "api/main.go"),
        (WHOLE, "notes.md", "cd api", ""),
        (WHOLE, "main.go notes.md", "cd api", "api/main.go api/notes.md"),
        (WHOLE, "+go.mod", "cd Cli/x", "Cli/x/go.mod"),
        (WHOLE, "+go.mod", "cd tools", ""),
        (WHOLE, "+go.mod", "cd .", ""),
        (WHOLE, "+go.mod", "cd $HOME", ""),
        (WHOLE, "+new.go", "cd cli", ""),
        (
            WHOLE,
            "+a/b/go.mod +new.go",
            "cd a/b",
            "a/b/a/b/go.mod a/b/new.go api/a/b/go.mod apps/web/a/b/go.mod",
        ),
        (WHOLE, "package.json api/main.go", "cd api; cd apps/web", "apps/web/package.json"),
        (WHOLE, "ci/lint.py", "", "tools/ci/lint.py api/ci/lint.py apps/web/ci/lint.py"),
        (WHOLE, "+lint.py", "", ""),
        (WHOLE, "+tools/ci/a.b.c +a.d.h +b.h", "", "tools/ci/a.d.h"),
        (WHOLE, "+tools/ci/lint.c +lint.py", "", ""),
        (WHOLE, "+tools/ci/notes.c notes.md", "", ""),
        ([*WHOLE, "x/lint.py"], "+tools/ci/a.c lint.py", "", "tools/ci/lint.py"),
    ],
)
def test_other_places_for_a_task_s_paths(tracked, paths, text, found):
    """A path with `+` in front is to be created."""
    created = [path[1:] for path in paths.split() if path[0] == "+"]
    places = Layout(tracked).elsewhere(paths.replace("+", "").split(), created, text)
    assert set(places) == set(found.split())


@pytest.mark.parametrize(
    ("absolute", "found"),
    [
        ("/home/me/shop/api/main.go /home/me/shop/x/a.go /srv/x/y/z.go", "api/main.go x/a.go"),
        ("/srv/shop/api/new.go /srv/shop/.git/config", "api/new.go"),
        ("/a/b/api/src/db/conn.go /a/c/api/x.go /a/c/api/y.go", "api/src/db/conn.go"),
        (
            "/a/b/api/main.go /a/c/api/x.go /a/c/api/y.go /a/c/api/z.go",
            "api/x.go api/y.go api/z.go",
        ),
        ("/a/b/api/api/x.go", "api/x.go"),
        ("/home/me/shop/x/a.go", ""),
        ("/home/me/shop/notes.md", ""),
        ("/srv/api/main.go", ""),
        ("/etc/shop/api/main.go", ""),
    ],
)
def test_paths_from_someone_s_checkout(absolute, found):
    task = PlanTask("task-1", "1", "", "", mentioned=tuple(absolute.split()))
    assert list(task_patterns(task, WHOLE)) == found.split()


@pytest.mark.parametrize(("count", "named", "guesses"), [(20, 0, 20), (21, 20, 20), (21, 21, 0)])
def test_guesses_are_bounded(count, named, guesses):
    layout = Layout(f"a/b/C{number}/go.mod" for number in range(count))
    text = " ".join(f"在C{number}" for number in range(named))
    assert len(layout.elsewhere(["x/new.go"], (), text)) == guesses


def test_a_design_s_files_are_placed():
    written = ["notes.md", "db/{conn,pool}.go", "src/*.ts"]
    assert designed_files(written, WHOLE) == ("notes.md", "api/src/db/conn.go", "db/pool.go")


@pytest.mark.parametrize(
    ("written", "patterns"),
    [
        ("a/<date>.sql", ["a/<date>.sql", "a/*.sql"]),
        ("<repo>/a.py", ["<repo>/a.py"]),
        ("<name>", ["<name>"]),
        ("{a, b}/{a, b}", ["a/a", "a/b", "b/a", "b/b"]),
        ("A.xaml(.cs)", ["A.xaml", "A.xaml.cs"]),
    ],
)
def test_shorthand(written, patterns):
    assert spelled_out(written) == patterns


def test_alternatives_are_bounded():
    assert len(each_file("{a,b}" * 7)) == 64
