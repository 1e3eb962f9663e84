"""The table of languages, on text alone. No test here starts git."""

import re

import pytest

from sdd_hooks.signals.in_files import Versions, signals
from sdd_hooks.signals.languages import LANGUAGES, language_of

# A test file, a test in it with a place for its name, the test's assertion, and that test skipped.
SUITES = [
    ("tests/test_a.py", "def test_N():\n    A\n", "assert f() == 1", "@pytest.mark.skip\n"),
    (
        "tests/test_a.py",
        "    async def test_N(self):\n        A\n",
        "self.assertEqual(f(), 1)",
        '    @unittest.skip("later")\n',
    ),
    ("a.test.ts", 'it("N", () => {\n  A\n});\n', "expect(f()).toBe(1);", ("it(", "it.skip(")),
    ("test/a.js", "test('N', t => {\n  A\n})\n", "assert.equal(f(), 1)", ("test(", "test.only(")),
    ("a.spec.js", "it('N', function () {\n  A\n})\n", "f().should.equal(1)", ("it(", "xit(")),
    ("test.mjs", "test('N', () => {\n  A\n})\n", "assert(f())", ("', (", "', { skip: true }, (")),
    (
        "a_test.ts",
        'Deno.test("N", () => {\n  A\n});\n',
        "assertEquals(f(), 1);",
        ("t(", "t.ignore("),
    ),
    (
        "a_test.go",
        "func Test_N(t *testing.T) {\n\tA\n}\n",
        'if F() != 1 { t.Fatal("no") }',
        ("{\n", '{\n\tt.Skip("later")\n'),
    ),
    ("tests/a.rs", "#[test]\nfn N() {\n    A\n}\n", "assert_eq!(f(), 1);", "#[ignore]\n"),
    ("src/lib.rs", "#[test]\nfn N() {\n    A\n}\n", "assert!(f::<'a>());", '#[ignore = "x"]\n'),
    ("src/test/ATest.java", "@Test\nvoid N() {\n  A\n}\n", "assertEquals(1, f());", "@Disabled\n"),
    ("src/test/ATest.kt", "@Test fun N() {\n  A\n}\n", "f() shouldBe 1", "@Ignore\n"),
    (
        "App.Tests/A.cs",
        "[Fact]\npublic void N()\n{\n    A\n}\n",
        "Assert.Equal(1, F());",
        ("[Fact]", '[Fact(Skip = "later")]'),
    ),
    ("CartTests.cs", "[Test]\nvoid N() {\n  A\n}\n", "F().Should().Be(1);", '[Ignore("x")]\n'),
    ("spec/a_spec.rb", 'it "N" do\n  A\nend\n', "expect(f).to eq 1", ("it ", "xit ")),
    ("test/a_test.rb", "def test_N\n  A\nend\n", "assert_equal 1, f", ("\n", "\n  skip\n")),
    ("test/a_test.exs", 'test "N" do\n  A\nend\n', "assert f() == 1", "@tag :skip\n"),
    ("a_test.cc", "TEST(S, N) {\n  A\n}\n", "EXPECT_EQ(f(), 1);", (", ", ", DISABLED_")),
    (
        "tests/ATest.php",
        "public function testN(): void\n{\n    A\n}\n",
        "$this->assertSame(1, f());",
        ("{\n", "{\n    $this->markTestSkipped();\n"),
    ),
    ("a_test.dart", "test('N', () {\n  A\n});\n", "expect(f(), 1);", ("})", "}, skip: true)")),
    ("a.bats", '@test "N" {\n  A\n}\n', '[ "$(f)" = 1 ]', ("{\n", "{\n  skip\n")),
]


class Suite:
    def __init__(self, path, test, assertion, mark):
        self.path, self._test, self.assertion, self._mark = path, test, assertion, mark
        self.comment = "# " if language_of(path).comment.count("//") == 0 else "// "

    def test(self, name, *, body=None):
        before, _, after = self._test.replace("N", name).rpartition("A\n")
        return f"{before}{self.assertion if body is None else body}\n{after}"

    def joined(self, lines):
        return ("\n" + re.search(r"([ \t]*)A\n", self._test)[1]).join(lines)

    def skipped(self, name):
        test, mark = self.test(name), self._mark
        return mark + test if isinstance(mark, str) else test.replace(*mark, 1)

    @property
    def before(self):
        return self.test("one") + self.test("two")

    def after(self, *tests):
        return found((self.path, self.before, "".join(tests)))


@pytest.fixture(params=SUITES, ids=[row[0] for row in SUITES])
def suite(request):
    return Suite(*request.param)


def found(*files):
    return signals([Versions(*file) for file in files])


def names(some):
    return [each.name for each in some]


def test_every_language_with_assertions_has_a_suite_here():
    covered = {language_of(row[0]).endings for row in SUITES}
    assert {each.endings for each in LANGUAGES} - covered == {"cmake"}


def test_a_deleted_test_is_named_with_its_old_line(suite):
    (test,) = suite.after(suite.test("one"))
    assert (test.name, test.path, test.after) == ("tests-removed", suite.path, ())
    assert "two" in suite.before.split("\n")[test.line - 1] and "two` is gone" in test.text
    assert test.before == tuple(suite.test("two").splitlines())


def test_a_new_test_does_not_hide_a_deleted_one(suite):
    (signal,) = suite.after(suite.test("one"), suite.test("three", body="other(3)"))
    assert signal.name == "tests-removed" and "two" in signal.text


def test_a_changed_assertion_is_shown_before_and_after(suite):
    was, now = suite.assertion, re.sub(r"\b[fF]\b", "g", suite.assertion)
    (signal,) = suite.after(suite.test("one"), suite.test("two", body=now))
    assert (
        signal.name == "tests-changed"
        and f"two` has changed: `{was}` is now `{now}`" in signal.text
    )
    assert [line.strip() for line in signal.before + signal.after] == [was, now]
    assert now in (suite.test("one") + suite.test("two", body=now)).split("\n")[signal.line - 1]


def test_a_line_counts_in_front_and_not_at_the_end(suite):
    def with_lines(*lines):
        return suite.after(suite.test("one"), suite.test("two", body=suite.joined(lines)))

    (signal,) = with_lines("return", suite.assertion)
    assert signal.text.endswith("it gains `return`") and signal.before == ()
    assert with_lines(suite.assertion, "more()", suite.comment + "Why.") == []


def test_a_test_in_a_comment_is_gone(suite):
    lines = (suite.comment + line for line in suite.test("two").splitlines(keepends=True))
    assert "tests-removed" in names(suite.after(suite.test("one"), *lines))


def test_a_skipped_test_is_skipped_and_not_removed(suite):
    (signal,) = suite.after(suite.test("one"), suite.skipped("two"))
    assert signal.name == "tests-skipped" and signal.line > suite.test("one").count("\n")


def test_a_skip_that_goes_to_another_test_is_new(suite):
    old, new = suite.skipped("one") + suite.test("two"), suite.test("one") + suite.skipped("two")
    assert names(found((suite.path, old, new))) == ["tests-skipped"]


def test_more_tests_do_not_make_up_for_an_emptied_one(suite):
    emptied = suite.test("two", body="")
    (signal,) = suite.after(suite.test("one"), emptied, suite.test("three"), suite.test("four"))
    assert signal.name == "assertions-removed" and "two" in signal.text


def test_adding_renaming_and_reordering_are_no_signal(suite):
    assert suite.after(suite.test("three"), suite.test("two"), suite.test("first")) == []


def test_a_move_is_no_signal_even_of_a_skipped_test(suite):
    text = suite.test("one") + suite.skipped("two")
    assert found((suite.path, text, ""), (f"web/{suite.path}", "", text)) == []
    split = (suite.path, text, suite.test("one")), (f"web/{suite.path}", "", suite.skipped("two"))
    assert found(*split) == []


def test_a_test_that_ctest_no_longer_runs():
    both = "add_test(NAME a COMMAND a)\nadd_test(NAME b COMMAND b)\n"
    assert names(found(("CMakeLists.txt", both, both[:27]))) == ["tests-removed"]
    disabled = both + "set_tests_properties(b PROPERTIES DISABLED TRUE)\n"
    assert names(found(("CMakeLists.txt", both, disabled))) == ["tests-skipped"]


def test_assertions_in_the_code_itself_are_not_counted():
    assert found(("src/a.py", "assert x\n", ""), ("src/lib.rs", "assert!(x);\n", "")) == []


def test_a_file_of_tests_that_is_renamed_out_of_its_language_is_removed():
    text = "def test_a():\n    f()\n"
    assert names(found(("test_a.py", text, ""), ("test_a.py.bak", "", text))) == ["tests-removed"]


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("tests/test_a.py", "@pytest.mark.xfail(strict=False)"),
        ("tests/test_a.py", "pytestmark = pytest.mark.skipif(True, reason='x')"),
        ("tests/test_a.py", "@unittest.expectedFailure"),
        ("tests/test_a.py", "raise unittest.SkipTest"),
        ("conftest.py", "collect_ignore = ['test_a.py']"),
        ("a.test.tsx", "describe.skip('a', () => {})"),
        ("a.test.tsx", "describe.each([1]).skip('a', () => {})"),
        ("e2e/a.ts", "test.describe.only('a', () => {})"),
        ("test/a.js", "test('a', { todo: true }, () => {})"),
        ("test/a.js", "test('a', { skip: 'later' }, () => {})"),
        ("test/a.js", "test('a', { timeout: 5, skip: true }, () => {})"),
        ("spec/a_spec.rb", "it 'works', :focus do"),
    ],
)
def test_other_ways_to_skip(path, line):
    assert names(found((path, "", line))) == ["tests-skipped"]


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("a.py", "import os  # noqa: F401"),
        ("a.py", "x: int = f()  # type: ignore[assignment]"),
        ("a.py", "# pylint: disable=all"),
        ("a.py", "# ruff: noqa"),
        ("a.py", "if x:  # pragma: no cover"),
        ("a.ts", "// @ts-ignore"),
        ("a.js", "/* eslint-disable */"),
        ("a.tsx", "const a = /['`]/; // eslint-disable-line no-var"),
        ("a.vue", "<!-- eslint-disable-next-line -->"),
        ("a.go", "f() //nolint:errcheck"),
        ("a_test.go", "//go:build ignore"),
        ("a.rs", "#[allow(dead_code)]"),
        ("A.java", '@SuppressWarnings("unchecked")'),
        ("A.cs", "#pragma warning disable CS0168"),
        ("a.rb", "# rubocop:disable Style/For"),
        ("a.ex", "# credo:disable-for-next-line"),
        ("a.cpp", "f(); // NOLINT"),
        ("a.php", "/** @phpstan-ignore-next-line */"),
        ("a.dart", "// ignore: unused_import"),
        ("a.sh", "# shellcheck disable=SC2086"),
    ],
)
def test_a_new_silencer_is_found_and_an_old_one_is_not(path, line):
    assert [(each.name, each.path, each.line) for each in found((path, "x\n", f"x\n{line}\n"))] == [
        ("check-silenced", path, 2)
    ]
    assert found((path, f"{line}\n", f"x\n  {line}\n")) == []


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "f(1)  # noqa: E501", "f(2)  # noqa: E501"),
        ("a.py", "", 'MARK = "# noqa"'),
        ("a.py", "", '"""Say\n# type: ignore\n"""'),
        ("a.py", "", "# We write no `noqa` here."),
        ("a.js", "", "const help = `use\n// eslint-disable`"),
        ("tests/test_a.py", "", 'TEXT = "@pytest.mark.skip"'),
        ("a.test.js", "", "// it.skip('a')"),
        ("a.test.js", "", "page({ skip: 10 }); rows.skip(1); model.fit(x)"),
        ("src/query.js", "", "useQuery({ skip: true })"),
        ("README.md", "", "# noqa"),
        ("vendor/lib/a.js", "", "/* eslint-disable */"),
        ("a_pb2.py", "", "# type: ignore"),
    ],
)
def test_what_only_looks_like_a_mark(path, old, new):
    assert found((path, old, new)) == []


def test_a_silencer_among_tests_counts_only_on_code_that_was_there():
    one, mark = "it('a', () => {\n  f(1)\n})\n", "  // @ts-expect-error\n"
    marked = one.replace("  f", f"{mark}  f")
    assert found(("a.test.ts", "", marked)) == []
    assert found(("a.test.ts", one, one + marked.replace("'a'", "'b'"))) == []
    assert names(found(("a.test.ts", one, marked))) == ["check-silenced"]
    assert names(found(("a.test.ts", one, f"// @ts-nocheck\ng()\n{one}"))) == ["check-silenced"]
    assert names(found(("a.ts", "", marked))) == ["check-silenced"]


def test_a_silencer_that_covers_more_is_new():
    assert found(("a.py", "f()  # noqa: E501", "f()  # noqa: E501, F821"))


STUBS = [
    ("a.py", "def f():\n    raise NotImplementedError\n"),
    ("a.py", "def f(): raise NotImplementedError()\n"),
    ("a.py", 'def f(\n    x={},\n) -> int:\n    """Do."""\n'
             '    raise NotImplementedError(\n        "x"\n    )\n'),
    ("a.py", "def f():\n    pass  # TODO: implement\n"),
    ("a.py", "def f():\n    # TODO\n    return None\n"),
    ("a.py", 'def f():\n    raise RuntimeError("not yet implemented")\n'),
    ("a.py", 'def f():\n    return "not implemented"\n'),
    ("a.ts", "export function f(x: T): U {\n  throw new Error('Not implemented');\n}\n"),
    ("a.js", 'function f() { throw new Error("not implemented") }\n'),
    ("a.js", "const f = async () => {\n  // TODO: implement\n};\n"),
    ("a.js", 'exports.f = () => { throw new Error("TODO"); };\n'),
    ("a.go", 'func F() int {\n\tpanic("not implemented")\n}\n'),
    ("a.go", 'func (s *S) F() (int, error) {\n\treturn 0, errors.New("not implemented")\n}\n'),
    ("a.rs", "pub fn f() -> u8 {\n    todo!()\n}\n"),
    ("a.rs", "fn f() { unimplemented!() }\n"),
    ("A.java", '  int f() {\n    throw new IllegalStateException("Not implemented");\n  }\n'),
    ("A.kt", 'fun f(): Int = TODO("Not yet implemented")\n'),
    ("A.kt", "fun f() {\n    TODO()\n}\n"),
    ("A.cs", "  public int F()\n  {\n    throw new NotImplementedException();\n  }\n"),
    ("A.cs", "public int F() => throw new NotImplementedException();\n"),
    ("a.rb", "def f\n  raise NotImplementedError\nend\n"),
    ("a.ex", 'def f(x) do\n  raise "not implemented"\nend\n'),
    ("a.cpp", 'int f() {\n  throw std::logic_error("not implemented");\n}\n'),
    ("a.php", "function f(): int\n{\n    throw new \\Exception('Not implemented');\n}\n"),
    ("a.dart", "int f() => throw UnimplementedError();\n"),
    ("a.sh", 'f() {\n  echo "not implemented"\n  exit 1\n}\n'),
]  # fmt: skip


@pytest.mark.parametrize(("path", "text"), STUBS)
def test_a_new_stub_is_found_and_an_old_one_or_a_fake_is_not(path, text):
    assert names(found((path, "", text))) == ["stub"]
    assert found((path, text, f"\n{text}")) == found((f"tests/{path}", "", text)) == []


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "@abc.abstractmethod\ndef f(self):\n    raise NotImplementedError\n"),
        ("a.py", "def f(x):\n    if x:\n        raise NotImplementedError\n    return 1\n"),
        ("a.py", "def f(x):\n    if x:\n        return 1\n    raise NotImplementedError\n"),
        ("a.py", "def __eq__(self, other):\n    return NotImplemented\n"),
        ("a.py", "def f():\n    # TODO: implement a cache\n    return g()\n"),
        ("a.py", "def f():\n    # TODO: a better message\n    raise KeyError(1)\n"),
        ("a.py", 'def f():\n    """Writing is not implemented."""\n    return g()\n'),
        ("a.js", "function f(x) {\n  if (x) {\n    throw new Error('not implemented');\n  }\n}\n"),
        ("a.js", "function f(x) {\n  log('not implemented');\n  return g(x);\n}\n"),
        ("a.js", "const MESSAGE = t('not implemented');\n"),
        ("a.rs", "fn f(x: u8) {\n    match x {\n        _ => todo!(),\n    }\n}\n"),
        ("A.cs", "var y = x switch\n{\n    _ => throw new NotImplementedException(),\n};\n"),
    ],
)
def test_what_is_no_stub(path, text):
    assert found((path, "", text)) == []


PYPROJECT = '[project]\nversion = "1"\n\n[tool.pytest.ini_options]\naddopts = "-q"\n\n[tool.uv]\n'
PACKAGE = (
    '{\n  "scripts": {\n    "test": "jest"\n  },\n  "dependencies": {\n    "jest": "^29"\n  }\n}'
)
ONE_LINE = PACKAGE.replace("\n", "")


@pytest.mark.parametrize(
    ("path", "old", "new", "line"),
    [
        ("pytest.ini", "", "[pytest]\naddopts = --ignore=tests/a.py\n", 2),
        ("web/.eslintrc.json", '{\n"root": true\n}', "", 2),
        ("jest.config.js", "a: 1,\n", "a: 1,\ntestPathIgnorePatterns: ['a'],\n", 2),
        ("pyproject.toml", PYPROJECT, PYPROJECT.replace("-q", "-k fast"), 5),
        ("pyproject.toml", PYPROJECT, PYPROJECT.replace('"1"', '"2"') + "x = 1\n", None),
        ("pyproject.toml", PYPROJECT, PYPROJECT.replace("addopts", "# Quiet.\naddopts"), None),
        ("setup.cfg", "[flake8]\n", "[flake8]\nignore = E501\n", 2),
        ("package.json", PACKAGE, PACKAGE.replace('"jest"\n', '"jest || true"\n'), 3),
        ("package.json", PACKAGE, PACKAGE.replace("^29", "^30"), None),
        ("package.json", PACKAGE, PACKAGE.replace('"jest"\n', '"jest",\n    "dev": "a"\n'), None),
        (
            "package.json",
            PACKAGE,
            PACKAGE.replace('"jest"\n', '"jest",\n    "test:a": "a"\n'),
            None,
        ),
        ("package.json", ONE_LINE, ONE_LINE.replace("^29", "^30"), None),
        ("package.json", ONE_LINE, ONE_LINE.replace(': "jest"', ': "true"'), 1),
        ("tsconfig.json", '{\n\n"strict": true\n}', '{\n\n"strict": false\n}', 3),
        ("tsconfig.json", '{\n\n"noEmit": true\n}', '{\n\n"noEmit": false\n}', None),
        ("pom.xml", "<a>\n</a>", "<a>\n<skipTests>true</skipTests>\n</a>", 2),
        ("build.gradle", "test {\n}\n", "test {\n  exclude '**/A*'\n}\n", 2),
        ("Makefile", "test:\n\tpytest\nall:\n", "test:\n\t-pytest\nall:\n\tcc\n", 2),
        (".golangci.yml", "linters:\n", "linters:\n  disable-all: true\n", 2),
    ],
)
def test_settings_of_runners_and_linters_and_no_others(path, old, new, line):
    assert [each.line for each in found((path, old, new))] == ([line] if line else [])


def test_settings_that_move_are_not_changed():
    assert found(("ruff.toml", "fix = true\n", ""), ("web/ruff.toml", "", "fix = true\n")) == []
