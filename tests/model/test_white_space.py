import pytest

from sdd_hooks.model.white_space import is_only_reformatted

LOOP = "for x in xs:\n    s += x\n"
COSMETIC = [
    ("a.py", "x=f( 1,2 )\nif x:\n  y='a b'", "x = f(1, 2)\n\n\nif x:\n    y = 'a b'\n"),
    ("a.py", "x = 1\r\n", "x = 1\n"),
    ("a.json", '\ufeff{"a":[1,2]}', '\ufeff{\n  "a": [1, 2]\n}\n'),
    ("a.toml", "a=1", "a = 1\n"),
    ("a.yml", "a:\n    - b:   1", "a:\n  - b: 1\n"),
    ("a.md", "# A \n\n\n\ntext", "# A\n\ntext\n"),
    ("a.js", "function f(a,b){return a+-b;}", "function f(a, b) {\n  return a + -b;\n}\n"),
    ("a.tsx", "const a = (\n<p>\n</p>\n);", "const a = (\n  <p>\n  </p>\n);"),
    ("a.go", "func f(){\n  x:=1// a\n}", "func f() {\n\tx := 1 // a\n}\n"),
    ("A.java", "class A\n{\nint a=1;\n}", "class A {\n    int a = 1;\n}\n"),
    ("a.c", "#include <a.h>\nint *f(){return 0;}", "#include <a.h>\nint* f() {\n  return 0;\n}"),
    ("a.rs", "fn f()->u8{1}", "fn f() -> u8 {\n    1\n}\n"),
    ("a.css", "a{color:red}", "a {\n  color: red\n}\n"),
    ("a.rb", "def f\n1\nend", "def f\n  1\nend\n"),
    ("a.sh", "if a; then\nb\nfi", "if a; then\n  b\nfi\n"),
]
MEANT = [
    ("a.py", "x = 1", "x = 2"),
    ("a.py", "x = 1", "x = 1"),
    ("a.py", LOOP + "    print(s)", LOOP + "print(s)"),
    ("a.py", "x = 'a b'", "x = 'a  b'"),
    ("a.py", "if x:\ny", "if x:\n y"),
    ("a.py", "#!/bin/env python\n", "#!/bin/envpython\n"),
    ("a.yml", "a:\n  b: 1\n  c: 2", "a:\n  b: 1\nc: 2"),
    ("a.yml", "a: {{- b }}", "a: {{ - b }}"),
    ("a.json", '["a b"]', '["ab"]'),
    ("tests/fixtures/a.json", "[1,2]", "[1, 2]"),
    ("Makefile", "a:\n    b", "a:\n\tb"),
    ("a.md", "- a\n- b", "- a\n  - b"),
    ("a.txt", "a  b", "a b"),
    ("a.hs", "a = do\n b\n c", "a = do\n b\n  c"),
    ("a.js", "typeof a", "typeofa"),
    ("a.js", "a = b - -c", "a = b --c"),
    ("a.js", "return\na", "return a"),
    ("a.js", "a = `x\n y`", "a = `x\n  y`"),
    ("a.js", "a = 'x, y'", "a = 'x,y'"),
    ("a.js", "a = 'x '", "a = 'x'"),
    ("a.js", "a = /x, y/", "a = /x,y/"),
    ("a.jsx", "a = <p>x, y</p>", "a = <p>x,y</p>"),
    ("A.java", "// a\nb();", "// a b();"),
    ("a.js", "a = 'x y'", "a = 'x\ty'"),
    ("a.js", "a = 'x y'", "a = 'xy '"),
    ("a.go", "//go:embed a\n", "// go:embed a\n"),
    ("a.c", "#define A (x)\n", "#define A(x)\n"),
    ("a.css", "a .b {}", "a.b {}"),
    ("a.css", "a :hover {}", "a:hover {}"),
    ("a.php", "<p>a, b</p>", "<p>a,b</p>"),
    ("a.rb", "f -1", "f - 1"),
    ("a.sh", "a = 1", "a=1"),
    ("a.sh", "a\r\n", "a\n"),
    ("a.sh", "a \\ \nb", "a \\\nb"),
    ("a.sh", "cat <<E\na\nE\n", "cat <<E\n a\nE\n"),
]


@pytest.mark.parametrize(("path", "one", "other"), COSMETIC + MEANT)
def test_only_white_space_that_surely_means_nothing_is_formatting(path, one, other):
    expected = (path, one, other) in COSMETIC
    assert is_only_reformatted(path, one.encode(), other.encode()) == expected
    assert is_only_reformatted(path, other.encode(), one.encode()) == expected


def test_what_is_no_text_is_not_reformatted():
    assert not is_only_reformatted("a.c", b"\xff a", b"\xff  a")


def test_a_blank_line_parts_a_go_comment_from_what_it_directs():
    old = b'package a\n// #include <a.h>\nimport "C"\n'
    assert not is_only_reformatted("a.go", old, old.replace(b">\n", b">\n\n"))
    assert is_only_reformatted("a.go", old, old.replace(b"a\n", b"a\n\n"))
