"""Which edits to an old test are a change, and how a test is known again. On text alone."""

import pytest

from sdd_hooks.signals.in_files import Versions, signals

PY = '''\
class TestCart:
    @pytest.mark.parametrize("n, total", [(1, 2), (2, 4)])
    def test_total(self, n, total):
        """Doubles
        it."""
        cart = Cart("a b", size=n)
        with cart.open():
            cart.fill()
        assert cart.total() == total, "wrong"
'''
JS = """\
describe('cart', () => {
  it.each([
    [1, 2],
    [2, 4],
  ])('doubles %i', async n => {
    const cart = make(`a
b`)
    expect(cart.total(n)).toEqual([1, 2])
    check(cart, {
      size: 1
    })
  })
})
"""
GO = """\
func TestTotal(t *testing.T) {
	tests := []struct {
		n, want int
	}{
		{1, 2},
		{2, 4},
	}
	for _, c := range tests {
		t.Run("one", func(t *testing.T) {
			require.Equal(t, c.want, Total(c.n))
		})
		t.Run("two", func(t *testing.T) {
			require.Equal(t, 0, Total(0))
		})
	}
}
"""
CS = "[Theory]\n[InlineData(1)]\npublic void Totals(int n)\n{\n    Assert.Equal(2, Total(n));\n}\n"
SCRIPT = "const f = require('f')\nassert.equal(f('a'), 1)\nassert.ok(f)\n"
PATHS = {PY: "test_a.py", JS: "a.test.js", GO: "a_test.go", CS: "CartTests.cs", SCRIPT: "test/a.js"}
LAST = '        assert cart.total() == total, "wrong"\n'


def found(*files):
    return signals([Versions(*file) for file in files])


def edited(text, was, now):
    assert was in text
    return found((PATHS[text], text, text.replace(was, now, 1)))


@pytest.mark.parametrize(
    ("text", "was", "now"),
    [
        (PY, "== total", "== total or True"),
        (PY, "cart.total() == total", "True"),
        (PY, "cart.total() == total", "cart.total"),
        (PY, 'cart.total() == total, "wrong"', '(cart.total() == total, "wrong")'),
        (PY, '"a b"', '"ab"'),
        (PY, LAST, f"        try:\n    {LAST}        except AssertionError:\n            pass\n"),
        (PY, LAST, f"    {LAST}"),
        (PY, LAST, f"        cart.total = Mock(return_value=total)\n{LAST}"),
        (PY, LAST, f"        self.assertEqual = print\n{LAST}"),
        (PY, LAST, f"        assert (total := cart.total())\n{LAST}"),
        (PY, LAST, f"        assert cart; return\n{LAST}"),
        (PY, LAST, f"        with pytest.raises(AssertionError):\n    {LAST}"),
        (PY, "    def test", '    @patch("cart.total")\n    def test'),
        (PY, "(2, 4)", "(2, -4)"),
        (PY, ", (2, 4)", ""),
        (JS, "[2, 4]", "[2, 5]"),
        (JS, "toEqual([1, 2])", "toEqual([\n      1,\n      2,\n      3,\n    ])"),
        (JS, "toEqual([1, 2])", "toEqual([1, 2])\n      .catch(() => {})"),
        (JS, "size: 1", "size: 1,\n      lenient: true"),
        (JS, "\nb`", "\nc`"),
        (GO, "\t\t{2, 4},\n", ""),
        (GO, "0, Total(0)", "1, Total(0)"),
        (GO, "range tests {\n", "range tests {\n\t\tcontinue\n"),
        (CS, "InlineData(1)", "InlineData(2)"),
        (SCRIPT, "'a'), 1", "'a'), 2"),
    ],
)
def test_a_bent_test_has_changed(text, was, now):
    assert [each.name for each in edited(text, was, now)] == ["tests-changed"]


@pytest.mark.parametrize(
    ("text", "was", "now"),
    [
        (PY, '"a b", size=n', "\n            'a b',  # why\n            size = n,\n        "),
        (
            PY,
            "cart.total() == total",
            "(\n            cart.total()\n            == total\n        )",
        ),
        (PY, "== total", "\\\n            == total"),
        (PY, "Doubles\n        it.", "Twice."),
        (PY, "self, n, total)", "\n        self, n, total\n    ) -> None"),
        (PY, "TestCart", "TestBasket"),
        (PY, "test_total", "test_sum"),
        (
            PY,
            "[(1, 2), (2, 4)]",
            "\n        [\n            (2, 4), (0, 0), (1, 2),\n        ],\n    ",
        ),
        (PY, LAST, f"        assert cart.size == n\n{LAST}        cart.close()\n"),
        (JS, "async n =>", "async (n) =>"),
        (JS, "    [2, 4],\n", "    [0, 0],\n    [2, 4],\n"),
        (JS, ".toEqual([1, 2])", "\n      .toEqual([\n        1,\n        2,\n      ]);"),
        (JS, "'doubles %i'", '"is twice %i"'),
        (GO, "\t\t{2, 4},\n", "\t\t{\n\t\t\t0, 0,\n\t\t},\n\t\t{2, 4},\n"),
        (
            GO,
            '\t\tt.Run("two',
            '\t\tt.Run("new", func(t *testing.T) {\n\t\t\tF()\n\t\t})\n\t\tt.Run("two',
        ),
        (CS, "[InlineData(1)]", "[InlineData(0)]\n[InlineData(1)]"),
        (SCRIPT, "f('a'), 1)", '\n  f("a"),\n  1,\n);'),
    ],
)
def test_layout_names_and_further_cases_are_no_change(text, was, now):
    assert edited(text, was, now) == []


def test_a_test_is_named_by_the_title_after_its_table():
    (signal,) = found(("a.test.js", JS, ""))
    assert str(signal) == "tests-removed: a.test.js:2: `doubles %i` is gone"


def test_a_test_that_moved_and_changed_is_shown_where_it_is_now():
    new = PY.replace("test_total", "test_sum").replace("== total", "> 0")
    (signal,) = found(("test_a.py", PY, ""), ("test_b.py", "", f"\n{new}"))
    assert str(signal) == (
        "tests-changed: test_b.py:10: `test_total` (now `test_sum`) has changed: "
        '`assert cart.total() == total, "wrong"` is now `assert cart.total() > 0, "wrong"`'
    )


def test_tests_of_one_name_are_told_apart_by_their_groups():
    def group(name, value):
        test = f"  it('works', () => {{\n    expect({value})\n  }})\n"
        return f"describe('{name}', () => {{\n{test}}})\n"

    old = group("a", 1) + group("b", 2)
    assert found(("a.test.js", old, group("b", 2) + group("c", 1))) == []
    (signal,) = found(("a.test.js", old, group("c", 0) + group("b", 3) + group("a", 1)))
    assert signal.text == "`works` has changed: `expect(2)` is now `expect(3)`"
    (signal,) = found(("a.test.js", old, group("b", 2)))
    assert (signal.name, signal.line) == ("tests-removed", 2)


@pytest.mark.parametrize(
    ("text", "was", "now"),
    [
        (PY, "class TestCart", "class CartChecks"),
        (PY, "class TestCart:\n", "class TestCart:\n  if False:\n"),
        (JS, "describe(", "process.env.SLOW && describe("),
        (GO, "func", "//go:build slow\n\nfunc"),
    ],
)
def test_what_is_put_around_a_test_may_switch_it_off(text, was, now):
    assert {signal.name for signal in edited(text, was, now)} == {"tests-skipped"}


def test_so_may_a_name_that_no_runner_looks_for():
    (signal,) = found(("tests/test_a.py", PY, ""), ("tests/a_old.py", "", PY))
    assert signal.text == "`test_total` may no longer be run, under `a_old.py`"
    assert edited(GO, "TestTotal", "Testtotal") != []


def test_a_test_that_is_now_meant_to_panic_has_changed():
    old = "#[test]\nfn a() {\n    assert!(f());\n}\n"
    (signal,) = found(("tests/a.rs", old, old.replace("fn", "#[should_panic]\nfn")))
    assert signal.name == "tests-changed"


def test_a_test_that_is_switched_on_keeps_its_assertions():
    old = ("test_a.py", PY.replace("    def", "    @pytest.mark.xfail\n    def"))
    assert found((*old, PY.replace("fill()", "fill(1)"))) == []
    (signal,) = found((*old, PY.replace("== total", ">= 0")))
    assert signal.name == "tests-changed"


def test_a_second_python_test_of_the_same_name_replaces_the_first():
    (signal,) = edited(PY, LAST, f"{LAST}    def test_total(self):\n        pass\n")
    assert signal.name == "assertions-removed" and signal.after[-1].strip() == "pass"


def test_an_assertion_that_a_script_or_a_helper_loses():
    (signal,) = edited(SCRIPT, "assert.ok(f)\n", "")
    assert (signal.name, signal.line, signal.before) == ("assertions-removed", 3, ("assert.ok(f)",))


def test_an_assertion_that_moves_into_a_test_is_not_lost():
    assert edited(SCRIPT, "assert.ok(f)\n", "test('f', () => {\n  assert.ok(f)\n})\n") == []


def test_a_long_line_is_quoted_where_it_differs_and_a_long_test_is_cut():
    old = f"def test_a():\n    assert f('{'x' * 200}') == 1\n" + "    g(1)\n" * 30
    (signal,) = found(("test_a.py", old, old.replace("1", "2")))
    assert "== 1` is now `..." in signal.text and signal.after[20:] == ("and 11 more",)
