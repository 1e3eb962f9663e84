import pytest

from sdd_hooks.scope import imports


@pytest.mark.parametrize(
    ("path", "text", "keys"),
    [
        ("a/b/c.py", "import x.y, os.path.z  # , w", "py:x/y"),
        ("a/b/c.py", "from x import y as z", "py:x py:x/y"),
        ("a/b/c.py", "from . import x\nfrom ...y.z import w", "/a/b/x /y/z /y/z/w"),
        ("a/b.js", "import 'x'\nimport './y.js'\n// import './z'\nCart", "/a/y"),
        ("a/b.js", "import '@/x/y'\nimport '~z'\nimport 'w/v'", "js:x/y js:z js:w/v"),
        ("a/b.html", "import './x'\nimport 'y/z'", "/a/x js:y/z"),
        ("a/b.c", '#include "x.h"\nCart', "/a/x c:x"),
        ("a/b.lua", "require('x.y')", "/a/x/y lua:x/y"),
        ("a/B.java", "package Shop;\nCart c;", "java:Cart"),
        ("a/b.rs", "mod x;\nuse y::Z;\nuse std::io;", "/a/x /a/b/x rs:y rs:Z"),
        ("a/b.go", '"h.io/x/y"\ny.Cart, z.Open', "h.io/x/y:Cart x/y:Cart y:Cart /a:Open"),
    ],
)
def test_what_a_file_uses(path, text, keys):
    assert imports.uses(path, text) == set(keys.split())


GO = "func Open() {}\nfunc (c Cart) Close() {}"


@pytest.mark.parametrize(
    ("path", "keys"),
    [
        ("a/b.go", "/a:Open a:Open /a:Close a:Close"),
        ("a/b_test.go", "/a:Open a:Open"),
        ("b.css", "/b.css js:b.css"),
        ("index.js", "/index.js /index js:index.js js:index"),
        ("a_b.c.rb", "/a_b.c.rb /a_b.c rb:a_b.c.rb rb:a_b.c rb:AB"),
    ],
)
def test_what_a_file_is_known_by(path, keys):
    assert imports.keys_of(path, GO) == set(keys.split())


def test_what_a_file_mentions():
    assert imports.mentions("a.sh", "run ../bin/up X.sh word\n# b.sh") == {'"bin/up', '"X.sh'}


FILES = [
    *("m.py", "src/m.py", "lib/m.py", "a/m.py", "b/m.py", "a/m.js", "a/p/__init__.py", "a/p/q.py"),
    *("a/p/index.d.ts", "a/s.css", "a/d.json", "g/x.go", "g/y.go", "g/z.txt", "j/k/C.kt", "a/r.rs"),
]


def listing(folder):
    prefix = f"{folder}/" if folder else ""
    return {path.removeprefix(prefix).split("/")[0] for path in FILES if path.startswith(prefix)}


@pytest.mark.parametrize(
    ("path", "text", "files"),
    [
        ("a/i.py", "import m", "m.py src/m.py lib/m.py a/m.py"),
        ("a/i.py", "from . import m, p, none", "a/m.py a/p/__init__.py"),
        ("a/i.ts", "import './p'\nimport './s.css'\nimport './d.json'", "a/p/index.d.ts a/s.css"),
        ("b/i.ts", "import '../a/m.js'", "a/m.js"),
        ("a/i.go", 'import "h.io/shop/g"', "g/x.go g/y.go"),
        ("a/i.go", 'import "g/other"', ""),
        ("j/I.java", "import j.k.C;", "j/k/C.kt"),
        ("a/lib.rs", "mod r;", "a/r.rs"),
    ],
)
def test_the_files_that_an_import_may_load(path, text, files):
    places = imports.places(path, text)
    assert {f for each in places for f in imports.files_at(each, path, listing)} == {*files.split()}


def test_no_place_is_outside_the_repository():
    assert imports.places("a.js", "import '../x'\nimport '/etc/y'") == {"src/etc/y", "lib/etc/y"}
