import pytest

from sdd_hooks.model.plan import Plan, PlanTask
from sdd_hooks.model.scope import Addition, Scope
from sdd_hooks.scope.admission import admit, owners, swept_folders, task_patterns


def task(*files, **fields):
    return PlanTask("task-1", "1", "Work", "", files, **fields)


def allows(pattern, path, *, is_new=False):
    return admit(Scope(patterns=(pattern,)), path, is_new=is_new).allowed


def test_each_source_of_scope_says_why_and_an_exact_name_wins():
    scope = Scope("plan.md", ("src/",), ("NEWS.md",), (Addition("src/db.py", "an index"),))
    paths = ("plan.md", "src/a.py", "NEWS.md", "src/db.py", "b.py")
    assert [admit(scope, path, is_new=False)[1:5] for path in paths] == [
        (True, "the plan file", "plan.md", True),
        (True, "matches src/, named by the task", "src/", False),
        (True, "in the policy's scope.always", "NEWS.md", True),
        (True, "added to the scope (an index)", "src/db.py", True),
        (False, "the task does not name it", "", False),
    ]


@pytest.mark.parametrize("path", [".sdd-hooks.toml", ".pre-commit-config.yaml"])
def test_our_configuration_must_be_named_exactly(path):
    assert [allows(pattern, path) for pattern in (".", "*", "**", path)] == [*[False] * 3, True]


@pytest.mark.parametrize(
    ("pattern", "companion", "stranger"),
    [
        ("package.json", "pnpm-lock.yaml", "web/pnpm-lock.yaml"),
        ("crates/a/Cargo.toml", "Cargo.lock", "uv.lock"),
        ("web/", "web/yarn.lock", "api/yarn.lock"),
        ("src/login.py", "tests/unit/test_login.py", "tests/test_logout.py"),
        ("src/login.py", "tests/login_test.py", "tests/login.test.ts"),
        ("pkg/a/run.go", "pkg/a/run_test.go", "pkg/b/run_test.go"),
        ("a/src/userStore.ts", "a/test/user-store.test.ts", "b/test/user-store.test.ts"),
        ("src/Card.tsx", "src/__tests__/Card.a11y.test.tsx", "src/Cards.test.tsx"),
        ("src/main/java/x/Foo.java", "src/test/java/x/FooTest.java", "src/test/java/BarTest.java"),
        ("shop/models.py", "tests/shop/test_models.py", "tests/auth/test_models.py"),
        ("src/auth/", "tests/auth/test_login.py", "tests/shop/test_cart.py"),
        ("src/a/b.py", "src/a/__init__.py", "src/__init__.py"),
        ("src/a.tsx", "src/index.ts", "src/mod.rs"),
        ("src/a/b/mod.rs", "src/a/mod.rs", "src/mod.rs"),
        ("shop.gemspec", "Gemfile.lock", "yarn.lock"),
        ("ui/Card/index.tsx", "ui/Card/Card.test.tsx", "ui/Card/Row.test.tsx"),
        ("ui/Card.tsx", "ui/__snapshots__/Card.test.tsx.snap", "ui/__snapshots__/A.test.tsx.snap"),
        ("src/cart.rs", "src/cart/tests.rs", "src/tests.rs"),
        ("shop/views.py", "shop/tests.py", "auth/tests.py"),
        ("api/users.py", "tests/test_api_users.py", "tests/test_db_users.py"),
        ("shop/utils.py", "tests/test_shop/test_utils.py", "tests/test_db/test_utils.py"),
        ("a/b/App.csproj", "a/packages.lock.json", "b/packages.lock.json"),
        ("a/b/c.py", "a/b/__init__.py", "a/b/index.ts"),
        ("src/lib.rs", "src/tests.rs", "src/tests.py"),
        ("src/main.rs", "src/tests.rs", "src/main/tests.rs"),
        ("a/mod.rs", "a/tests.rs", "a/mod/tests.rs"),
        ("a/b.c.rs", "a/b.c/tests.rs", "a/b/tests.rs"),
        ("ui/a/Card/index.ts", "ui/a/Card.test.ts", "ui/Card.test.ts"),
        ("ui/Card/Row.ts", "ui/Card/Row.test.ts", "ui/Card/Card.test.ts"),
        ("a/shop/utils.py", "tests/test_shop.py", "tests/test_a.py"),
        ("a/shop/cart.py", "tests/test_shop_cart.py", "tests/test_shop.py"),
        ("bin/deploy", "tests/test_deploy.py", "tests/fixtures/deploy.txt"),
        ("bin/deploy.sh", "tests/test_deploy.py", "tests/test_bin.py"),
        ("a/b/auth/*", "tests/unit/b/auth/test_x.py", "tests/test_x.py"),
        ("web/cart.py", "src/web/tests/test_cart.py", "src/api/tests/test_cart.py"),
        ("src/web/cart.py", "web/tests/test_cart.py", "api/tests/test_cart.py"),
        ("a/x/y/Bag.kt", "c/test/java/x/y/BagTest.kt", "c/test/java/y/BagTest.kt"),
        ("a/x/y/bag.py", "a/test/py/x/y/test_bag.py", "c/test/py/x/y/test_bag.py"),
        ("src/e2e.py", "tests/test_e2e.py", "tests/test_internal.py"),
        ("src/a.b.ts", "src/a-b.test.ts", "src/a.test.ts"),
        ("src/cart.py", "tests/cart.py", "tests/carts.py"),
        ("tests/cart.py", "tests/__init__.py", "tests/test_cart.py"),
        ("a/run.go", "a/run_internal_test.go", "a/run_all_test.go"),
        (
            "a/src/main/x/y/Bag.java",
            "c/src/test/java/x/y/TestBag.java",
            "c/src/test/x/z/TestBag.java",
        ),
    ],
)
def test_companions(pattern, companion, stranger):
    assert allows(pattern, companion)
    assert not allows(pattern, stranger)


def test_a_folder_that_only_shortens_a_git_add_asks_for_no_new_test():
    planned = task("tests/test_a.py", "docs/", "docs/a.md", staged=("tests", "docs", "src"))
    scope = Scope(patterns=task_patterns(planned, []), swept=swept_folders(planned))
    assert scope.swept == ("tests",)
    assert admit(scope, "tests/test_b.py", is_new=False).allowed
    assert not admit(scope, "tests/test_b.py", is_new=True).allowed
    widened = scope._replace(additions=(Addition("tests", "all of them"),))
    assert admit(widened, "tests/test_b.py", is_new=True).allowed


TRACKED = [
    *("README.md", "package.json", "tools/lint.py", "plain/src/app.ts", "vendor/x/package.json"),
    *("web/package.json", "web/README.md", "web/src/app.ts", "vendor/x/src/app.ts"),
    *("api/go.mod", "api/src/db/conn.go", "api/tools/lint.py"),
]


@pytest.mark.parametrize(
    ("declared", "found"),
    [
        (["src/app.ts"], ["web/src/app.ts"]),
        (["src/db/new.go"], ["api/src/db/new.go"]),
        (["src/app.ts", "src/new.ts"], ["web/src/app.ts", "web/src/new.ts"]),
        (["README.md", "tools/lint.py", "tools/new.py", "NOTES.md"], []),
        (["conn.go", "lint.py"], ["api/src/db/conn.go"]),
        (["api/src/db/pool.go", "conn.go"], ["api/src/db/conn.go"]),
        (["tools/<date>_up.sql", "tools/.../A.java"], ["tools/*_up.sql", "tools/**/A.java"]),
    ],
)
def test_paths_are_found_under_sub_projects_and_behind_shorthand(declared, found):
    assert sorted(task_patterns(task(*declared), TRACKED)) == sorted(declared + found)


@pytest.mark.parametrize(
    ("declared", "text", "allowed", "refused"),
    [
        ("src/app.ts package.json README.md", "", "web/package.json", "web/README.md"),
        ("src/app.ts README.md", "cd web", "web/README.md", "api/README.md"),
        ("package.json README.md", "Run `cd web && npm i`", "web/package.json", "web/README.md"),
        ("package.json web/src/app.ts", "cd web", "package.json", "web/package.json"),
        ("tools/new.py", "cd ./api/", "api/tools/new.py", "web/tools/new.py"),
        ("Cargo.toml x/a.rs", "mkdir cli && cd cli", "cli/Cargo.lock", "plain/Cargo.lock"),
        ("cli/Cargo.toml x/a.rs", "cd cli", "cli/x/a.rs", "plain/x/a.rs"),
        ("tools/new.py", "cd plain", "tools/new.py", "plain/tools/new.py"),
        ("db/conn.go", "", "api/src/db/conn_test.go", "api/src/db/pool.go"),
    ],
)
def test_signs_of_where_a_task_works(declared, text, allowed, refused):
    scope = Scope(patterns=task_patterns(task(*declared.split())._replace(text=text), TRACKED))
    assert admit(scope, allowed, is_new=False).allowed
    assert not admit(scope, refused, is_new=False).allowed


def test_among_many_sub_projects_a_new_file_goes_to_those_that_the_task_names():
    tracked = [f"crates/c{number}/Cargo.toml" for number in range(30)]
    new = task("src/a.rs")._replace(text="cargo test -p c7")
    assert task_patterns(new, tracked) == ("src/a.rs", "crates/c7/src/a.rs")


def test_a_new_file_may_bring_new_python_packages():
    assert allows("shop/a/b.py", "shop/__init__.py", is_new=True)
    assert not allows("shop/a/b.py", "auth/__init__.py", is_new=True)


def test_braces_are_alternatives():
    assert task_patterns(task("{a,b}.{c,h}"), []) == ("a.c", "a.h", "b.c", "b.h")


def test_a_new_file_is_not_a_sub_project_s_existing_one():
    new = task("src/app.ts", created=("src/app.ts",))
    assert task_patterns(new, TRACKED) == ("src/app.ts",)


def test_mentioned_and_staged_paths_are_scope():
    assert task_patterns(task(mentioned=("a.py",), staged=("b",)), []) == ("a.py", "b")


def test_owners_declare_the_path():
    tasks = (task("src/"), task("a.py", staged=("src",))._replace(task_id="task-2"))
    assert owners(Plan("plan.md", "superpowers", "", "", tasks), "src/b.py") == ["task-1"]
