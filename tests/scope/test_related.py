import pytest

from sdd_hooks.model.scope import Scope
from sdd_hooks.scope.related import File, Relations, is_read


def new(path, text=""):
    return File(path, text, is_new=True)


def old(path, text=""):
    return File(path, text, is_new=False, at_base=text)


def admitted(changed, *others, declared=(), text="", taken=(), **scope):
    scope = Scope(**{"patterns": tuple(file.path for file in changed)} | scope)
    return Relations(scope, changed, declared, text, taken).admit(others)


GO = "package cart\nfunc NewCart() {}\n"
IMPORTS = [
    ("src/shop/cart.py", "tests/test_x.py", "from shop.cart import total"),
    (
        "src/shop/cart.py",
        "tests/test_x.py",
        "from shop import (\n    db,  # one\n    cart as c,\n)",
    ),
    ("shop/cart/__init__.py", "shop/tests/test_x.py", "def f():\n    from ..cart import total"),
    ("src/cart.ts", "test/x.test.ts", "import { total } from '../src/cart.js'"),
    ("src/cart/index.tsx", "test/x.test.ts", 'jest.mock("@/cart")'),
    ("lib/cart.dart", "test/x_test.dart", "import 'package:shop/cart.dart';"),
    ("src/cart.c", "tests/x.c", '#include "cart.h"'),
    ("src/cart.rs", "tests/x.rs", "use shop::{cart::Cart, db};"),
    ("cart/cart.go", "cart/x_test.go", "c := NewCart()"),
    ("cart/cart.go", "api/x_test.go", 'import "example.com/shop/cart"\nc := cart.NewCart()'),
    ("src/main/Cart.java", "src/test/XTest.java", "var c = new Cart();"),
    ("app/models/line_item.rb", "spec/x_spec.rb", "describe LineItem do"),
]


@pytest.mark.parametrize(("source", "test", "text"), IMPORTS)
@pytest.mark.parametrize("kind", [new, old])
def test_a_test_comes_in_if_it_imports_a_changed_file(kind, source, test, text):
    changed = [old(source, GO)]
    assert admitted(changed, kind(test, text)) == {test: f"a test that imports {source}"}
    assert not admitted(changed, kind(test, "nothing = 1"))


@pytest.mark.parametrize(
    ("source", "test", "text"),
    [
        ("shop/json.py", "tests/test_x.py", "import json"),
        ("shop/cart.py", "tests/test_x.py", "from admin.cart import a\n# import shop.cart"),
        ("src/react.ts", "test/x.test.ts", "import React from 'react'"),
        ("src/a/cart.ts", "src/b/x.test.ts", "import a from './cart'"),
        ("cart/cart.go", "api/x_test.go", "c := NewCart()"),
        ("src/Shop.cs", "tests/XTests.cs", "using Shop.Db;\n// like Shop"),
    ],
)
def test_a_namesake_or_a_comment_is_no_import(source, test, text):
    assert not admitted([old(source, GO)], new(test, text))


def test_only_a_new_test_may_be_about_a_file_that_has_not_changed():
    tests = new("tests/test_a.py", "import cart"), old("tests/test_b.py", "import cart")
    assert list(admitted([], *tests, declared=[old("cart.py")])) == ["tests/test_a.py"]


def test_a_new_test_may_be_named_after_a_file_and_more():
    tests = new("tests/test_login_limits.py"), new("tests/test_logins.py"), old("login_a_test.py")
    assert list(admitted([old("src/login.py")], *tests)) == [tests[0].path]


def test_a_new_test_may_run_a_script_and_bring_its_data():
    test = new("tests/x.bats", "run ./bin/up.sh tests/fixtures/cases/*")
    data = new("tests/fixtures/cases/a.txt"), new("web/tests/fixtures/cases/a.txt")
    assert list(admitted([old("bin/up.sh")], test, *data)) == [test.path, data[0].path]


def test_new_files_come_in_along_a_chain_of_imports_and_existing_ones_do_not():
    page = old("src/page.tsx", "import A from './a'\nimport './old'\nconst s = 'look.css'")
    others = new("src/b.ts"), new("src/a.tsx", "import './b'"), old("src/old.ts"), new("src/c.ts")
    assert admitted([page], *others, new("src/look.css")) == {
        "src/a.tsx": "a new file that src/page.tsx imports",
        "src/look.css": "a new file that src/page.tsx names",
        "src/b.ts": "a new file that src/a.tsx imports",
    }


@pytest.mark.parametrize("path", [".env", "out.json", "debug.log", "tests/conftest.py"])
def test_what_code_reads_or_writes_is_not_imported(path):
    assert not admitted([old("a.py", "open('.env'), open('out.json'), 'debug.log'")], new(path))


def test_a_test_that_came_in_brings_no_new_source():
    test = new("tests/test_x.py", "import cart, extra")
    assert list(admitted([old("cart.py")], test, new("extra.py"))) == [test.path]


def test_another_task_s_file_does_not_come_in():
    files = new("b.py"), new("tests/test_b.py", "import a")
    assert not admitted([old("a.py", "import b")], *files, taken={f.path for f in files})


def test_a_new_migration_goes_with_a_change_to_the_schema():
    files = new("db/migrate/2_b.rb"), old("db/schema.rb"), old("db/migrate/1_a.rb")
    assert list(admitted([old("app/models/user.rb")], *files)) == [f.path for f in files[:2]]
    assert not admitted([old("app/views/home.rb")], *files)


@pytest.mark.parametrize(
    "path", ["locales/de/app.json", "po/de.po", "src/i18n/pt-BR.ts", "literalsEn.json"]
)
def test_locale_data_goes_with_code(path):
    assert list(admitted([old("a.ts")], old(path), old("src/i18n/loader.ts"))) == [path]
    assert not admitted([old("README.md")], old(path))


def test_a_declared_name_fits_one_new_file():
    assert list(admitted([], new("app/a/layout.tsx"), patterns=("layout.tsx",)))
    assert not admitted([], new("a/layout.tsx"), new("b/layout.tsx"), patterns=("layout.tsx",))
    assert not admitted([new("layout.tsx")], new("a/layout.tsx"))


def test_a_task_without_a_list_may_name_a_file_by_its_class():
    files = old("src/cart-store.ts"), old("src/store.ts"), old("docs/cart-store.md")
    assert list(admitted([], *files, text="Extend CartStore, the store")) == [files[0].path]


def submodule(path):
    return File(path, "", is_new=False, is_submodule=True)


CART = old("src/cart.py", "import extra\nopen('.a.py'), 'tests/fixtures/a.txt', 'run.sh'")
TEST = old("tests/test_cart.py", "import extra, helper\n'cases'")
UNWRITTEN = "a new test, provided that it is about the task's files"


@pytest.mark.parametrize(
    ("changed", "other", "more", "why"),
    [
        ([], submodule("lib"), {"patterns": ("lib/*.c",)}, "the submodule that holds lib/*.c"),
        ([], submodule("lib"), {"patterns": ("library/a.c",)}, None),
        ([], new("a/b/c.ts"), {"patterns": ("b/c.ts",)}, "the only new file that fits b/c.ts"),
        ([], old("a/b/c.ts"), {"patterns": ("b/c.ts",)}, None),
        ([], old("a/b.py"), {"designed": ("a/b.py",)}, "named by the plan's design"),
        ([], new("a/b.py"), {"designed": ("b.py",)}, "named by the plan's design"),
        ([], new("a/b/index.ts"), {"designed": ("b/index.ts",)}, "named by the plan's design"),
        ([], new("a/index.ts"), {"designed": ("index.ts",)}, None),
        ([], old("a/b.py"), {"designed": ("b.py",)}, None),
        ([], new("a/c.py"), {"designed": ("b.py",)}, None),
        (
            [],
            old("a/Cart_Store.d.ts"),
            {"text": "改CartStore"},
            "named after CartStore, of which the task speaks",
        ),
        ([CART], new("src/__init__.py"), {}, "the package index beside src/cart.py"),
        ([old("a/b/c.py")], new("a/__init__.py"), {}, "the package index beside a/b/c.py"),
        ([CART], new("tests/test_x.py", None), {}, UNWRITTEN),
        ([CART], new("x.py", None), {}, None),
        ([CART], File("tests/test_x.py", None, is_new=False), {}, None),
        ([CART], File("tests/test_x.py", "import cart", is_new=False), {}, None),
        ([CART], old("tests/test_x.py", "'src/cart.py'"), {}, None),
        ([CART], new("tests/test_x.py", "'src/cart.py'"), {}, "a new test that names src/cart.py"),
        ([CART], new("cart_a_test.py"), {}, "a new test that is named after src/cart.py"),
        ([old("cart.d.ts")], new("cartA.test.ts"), {}, "a new test that is named after cart.d.ts"),
        ([CART], new("cart_a.test.js"), {}, None),
        ([old("car.py")], new("car_a_test.py"), {}, None),
        ([old("main.py")], new("main_a_test.py"), {}, None),
        (
            [CART],
            old("tests/test_x.py", "import cart"),
            {"taken": {"tests/test_x.py"}},
            "a test that imports src/cart.py",
        ),
        ([CART], new(".a.py"), {}, None),
        ([CART], new("bin/run.sh"), {}, "a new file that src/cart.py names"),
        ([CART], new("tests/fixtures/a.txt"), {}, "a new file that src/cart.py names"),
        ([TEST], new("extra.py"), {}, "a new file that tests/test_cart.py imports"),
        ([TEST, CART], new("extra.py"), {"patterns": ()}, "a new file that src/cart.py imports"),
        (
            [TEST],
            new("tests/helper.py"),
            {"patterns": ()},
            "a new file that tests/test_cart.py imports",
        ),
        ([TEST], new("tests/fixtures/cases/a.txt"), {}, "new data for tests/test_cart.py"),
        ([TEST], new("tests/__snapshots__/a.txt"), {}, "new data for tests/test_cart.py"),
        ([TEST], new("tests/fixtures/other/a.txt"), {}, None),
        ([TEST], new("tests/cases/a.py"), {}, None),
        ([old("a.py", "testdata")], new("testdata/a.txt"), {}, None),
        ([old("models.py")], new("migrations/2.py"), {}, "a new migration, with models.py"),
        ([old("migrate/1.rb")], new("migrate/2.rb"), {}, "a new migration, with migrate/1.rb"),
        ([old("tests/models/a.py")], new("migrations/2.py"), {}, None),
        ([new("migrate/1.rb")], old("db/schema.rb"), {}, "it takes in the migration migrate/1.rb"),
        ([old("migrate/1.rb"), new("a.rb")], old("db/schema.rb"), {}, None),
        ([old("a.html")], old("de.po"), {}, "locale data, with a.html"),
        ([TEST], old("de.po"), {}, None),
    ],
)
def test_why_a_file_comes_in(changed, other, more, why):
    assert admitted(changed, other, **more).get(other.path) == why


def test_only_code_and_manifests_are_read():
    read = ["a/b.py", "a.html", "a.scss", "a/package.json"]
    assert list(filter(is_read, [*read, "a.md", "a.json"])) == read
