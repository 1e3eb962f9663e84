"""The suites of tools that are known by their build files: Go, Cargo, Maven and others."""

import os
import re
from collections.abc import Callable, Iterator
from posixpath import dirname, join, relpath

from sdd_hooks.model.patterns import above, is_within
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.text import quote, read_text
from sdd_hooks.runners.detection import scripts
from sdd_hooks.runners.detection.tree import Suite, Tree, listed_under, named


class _Build(NamedTuple):
    """A tool that is known by its files. The first of them that is there decides the command."""

    language: str
    commands: dict[str, str]
    includes: Callable[[str, str], object] = lambda _outer, _inner: False


def _is_cargo_member(outer: str, inner: str) -> bool:
    """Below a workspace, cargo takes any crate for a member unless it is told otherwise."""
    text = read_text(outer, "Cargo.toml")
    excluded = listed_under(text.partition("[workspace")[2].partition("\n[")[0], "exclude")
    is_apart = any(is_within(inner, join(outer, each)) for each in excluded)
    return _is_workspace(outer) and not is_apart and not _is_workspace(inner)


def _is_workspace(folder: str) -> bool:
    return bool(re.search(r"(?m)^\s*\[workspace", read_text(folder, "Cargo.toml")))


def _is_jvm_module(outer: str, inner: str) -> object:
    """A build within another's `src/` is that one's test data, and no project of its own."""
    path = relpath(inner, outer or ".")
    if path.startswith(("src/it/", "src/test/", "src/main/")):
        return True
    if named(outer, "settings.gradle*") and named(inner, "build.gradle*"):
        return not named(inner, "settings.gradle*")
    modules = re.sub(r"(?s)<!--.*?-->|<profiles>.*</profiles>", "", read_text(outer, "pom.xml"))
    return re.search(rf"<module>\s*(?:\./)?{re.escape(path)}(?:/|/pom\.xml)?\s*<", modules)


def _is_in_solution(outer: str, inner: str) -> bool:
    listed = "".join(read_text(outer, name) for name in named(outer, "*.sln*"))
    return any(re.search(rf'["/\\]{re.escape(name)}"', listed) for name in named(inner, "*.?sproj"))


def _is_umbrella_app(outer: str, inner: str) -> bool:
    return f'apps_path: "{relpath(dirname(inner) or ".", outer or ".")}"' in read_text(
        outer, "mix.exs"
    )


_BUILDS = (
    _Build("go", {"go.mod": "go test -v ./..."}),
    _Build("rs", {"Cargo.toml": "cargo test"}, _is_cargo_member),
    _Build(
        "java",
        {"mvnw": "./mvnw test", "pom.xml": "mvn test", "gradlew": "./gradlew test"}
        | {"build.gradle*": "gradle test", "settings.gradle*": "gradle test"},
        _is_jvm_module,
    ),
    _Build("ex", {"mix.exs": "mix test"}, _is_umbrella_app),
    _Build(
        "rb",
        {".rspec": "bundle exec rspec", "bin/rails": "bin/rails test"}
        | {"test/test_helper.rb": "bundle exec rake test"},
    ),
    _Build("php", {"phpunit.xml*": "vendor/bin/phpunit"}),
    _Build("cs", dict.fromkeys(("*.sln", "*.slnx", "*.?sproj"), "dotnet test"), _is_in_solution),
    _Build("swift", {"Package.swift": "swift test"}),
    _Build("js", {"deno.json*": "deno test"}, lambda _outer, _inner: True),
)


FILES = [name for each in _BUILDS for name in each.commands]


def suites(tree: Tree) -> Iterator[Suite]:
    for build in _BUILDS:
        marks, roots = tree.folders(*build.commands), list[str]()
        for folder in marks:
            if not any(build.includes(each, folder) for each in above(folder) if each in marks):
                roots.append(folder)
        for folder, tests in tree.tests_by_folder(build.language, roots).items():
            line = build.commands[marks[folder]]
            if build.language == "rs" and _is_workspace(folder):
                line += " --workspace"
            elif build.language == "java":
                line = _through_wrapper(folder, line)
            elif build.language == "go" and _is_outside_go_work(folder):
                line = f"GOWORK=off {line}"
            elif (
                build.language == "cs" and len(named(folder, "*.sln*") + named(folder, "*proj")) > 1
            ):
                files = named(folder, marks[folder])  # it would not know which to take
                line = " && ".join(f"{line} {quote(name)}" for name in files)
            elif build.language == "js" and "test" in scripts.package(folder)["scripts"]:
                continue
            # Rust's tests lie within its code, and .NET's are known by their project's name.
            has_tests = (
                tests
                or build.language == "rs"
                or (build.language == "cs" and "test" in folder.lower())
            )
            # `go test` fails in a module that only holds others.
            if has_tests or (not folder and (build.language != "go" or len(roots) == 1)):
                yield Suite(folder, build.language, line)


def _through_wrapper(folder: str, line: str) -> str:
    """A project that has a wrapper further up does not expect the tool to be installed."""
    tool = line.partition(" ")[0]
    wrappers = (join(each, f"{tool}w") for each in above(folder))
    found = next(filter(os.path.exists, wrappers), None)
    return line.replace(tool, relpath(found, folder), 1) if found else line


def _is_outside_go_work(folder: str) -> bool:
    used = re.findall(r"(?m)^(?:use)?\s*(\.\S*)", read_text("go.work"))
    return bool(used) and (folder or ".") not in {relpath(each) for each in used}
