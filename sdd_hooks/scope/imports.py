"""Which files a source file uses, as far as its text says without a compiler or a search path.

A use and a file meet in a key. `/src/cart` is a place in the repository, `shop/cart` the end of
one, `:Cart` a name that needs no import, and `"cart.css` a file that is only mentioned.
"""

import posixpath
import re
import sys
from collections.abc import Callable, Collection, Iterator

from sdd_hooks.model.file_kinds import (
    ending_of,
    endings_like,
    is_source,
    language,
    stands_for_its_folder,
)
from sdd_hooks.model.patterns import above, tails

MOST_BYTES = 1 << 17  # that are read of each file
# Here a file's type can be used with no import that names the file.
_BY_TYPE_NAME = frozenset({"java", "cs", "swift", "php", "rb", "ex", "gd"})
_QUOTED_IMPORT = (
    r"\b(?:from|import|export|part|require(?:_relative|_once)?|include(?:_once)?|use|mock|load)"
    r"""[ (]{0,2}\s*["'<]([^"'<>\s]{1,300})["'>]"""
)
_ALIAS = r"^(?:package:\w+/|[@~#$]\w*/|[@~#$])"
_PYTHON_IMPORT = r"(?m)^[ \t]*(?:from +([\w.]+) +)?import +(\([^()]*\)|.*)"
_COMMENT = r"(?m)^[ \t]*(?://|/?\*|# ).*"
_NAMESPACE = r"(?m)^[ \t]*(?:using|namespace|package|open) .*"
_GO_DECLARATION = r"(?m)^(?:func|type|var|const) (\w{4,})"
_GO_METHOD = r"(?m)^func \([^()]*\) (\w{4,})"
_GO_IMPORT = r'"([\w.-]+/[\w./-]+)"'
_QUALIFIED_IMPORT = r"(?m)^[ \t]*import +(?:static +)?([\w.]+)"
_FILE_NAME = r"(?<![\w./-])[\w./-]{3,300}+(?<=\w)"


def uses(path: str, text: str) -> set[str]:
    """Return the keys of the files that this one imports."""
    folder, code, family = posixpath.dirname(path), re.sub(_COMMENT, "", text), language(path)
    if family == "py":
        return set(_python_imports(folder, code))
    if family == "rs":
        return set(_rust_imports(path, code))
    if family == "go":
        return set(_go_uses(folder, code))
    keys = {key for name in re.findall(_QUOTED_IMPORT, code) for key in _quoted(path, name)}
    if family in _BY_TYPE_NAME:
        names = re.findall(r"\b[A-Z]\w+", re.sub(_NAMESPACE, "", code))
        keys.update(f"{family}:{name}" for name in names)
    return keys


def places(path: str, text: str) -> set[str]:
    """Return where the modules that this file imports may be, less their endings.

    With no search path to go by, a module may start in any folder above the file.
    """
    family = language(path)
    if family == "go":  # after the name of the module, which may be several folders long
        keys = {f":{tail}" for name in re.findall(_GO_IMPORT, text) for tail in tails(name)[1:]}
    elif family == "java":
        keys = {f":{name.replace('.', '/')}" for name in re.findall(_QUALIFIED_IMPORT, text)}
    else:
        keys = uses(path, text)
    roots = [posixpath.join(each, home) for each in above(path) for home in ("", "src/", "lib/")]
    found = {key[1:] for key in keys if key.startswith("/")}
    found.update(root + key.partition(":")[2] for key in keys if key[0] != "/" for root in roots)
    return {place for place in map(posixpath.normpath, found) if not place.startswith(("..", "/"))}


def files_at(place: str, importer: str, listing: Callable[[str], Collection[str]]) -> list[str]:
    """Return the files that an import of this place may load. `listing` gives a folder's names."""
    folder, name = posixpath.split(place)
    beside, endings = listing(folder), endings_like(importer)
    named = [name, *(f"{name}.{ending}" for ending in endings)]
    inside = [
        f"{name}/{each}"
        for each in (listing(place) if name in beside else ())
        if ending_of(each) in endings
        if language(importer) == "go" or stands_for_its_folder(each.partition(".")[0])
    ]
    found = [each for each in named if each in beside and is_source(each)]
    return [posixpath.join(folder, each) for each in (*found, *inside)]


def mentions(path: str, text: str) -> set[str]:
    """Return the keys of the files whose names it holds, such as a script that it runs."""
    words = set(re.findall(_FILE_NAME, re.sub(_COMMENT, "", text)))
    return {'"' + re.sub(r"^[./]+", "", word) for word in words if "." in word or "/" in word}


def keys_of(path: str, text: str = "") -> set[str]:
    """Return the keys by which another file may import this one."""
    folder, name = posixpath.split(path)
    module, family = _without_extension(path), language(path)
    if family == "go":
        places = (f"/{folder}", *tails(folder))
        names = re.findall(_GO_DECLARATION, text)
        if not path.endswith("_test.go"):  # a fake's methods have the names of the real ones
            names += re.findall(_GO_METHOD, text)
        return {f"{place}:{each}" for each in names for place in places}
    modules = [path, module]
    if folder and stands_for_its_folder(posixpath.basename(module)):
        modules.append(folder)
    keys = {f"/{each}" for each in modules}
    keys.update(f"{family or 'js'}:{tail}" for each in modules for tail in tails(each))
    if family in _BY_TYPE_NAME:
        words = name.partition(".")[0].split("_")
        keys.add(f"{family}:{''.join(word[:1].upper() + word[1:] for word in words)}")
    return keys


def mentioned_as(path: str) -> set[str]:
    """Return the keys by which another file may mention this one."""
    return {f'"{tail}' for tail in tails(path)}


def _without_extension(path: str) -> str:
    return posixpath.splitext(path)[0] if language(path) else path


def _place(folder: str, relative: str) -> str:
    return "/" + posixpath.normpath(posixpath.join(folder, relative))


def _quoted(importer: str, name: str) -> Iterator[str]:
    folder, family = posixpath.dirname(importer), language(importer) or "js"
    # TypeScript imports `a.ts` as `a.js`, and C uses `a.c` through `a.h`.
    module = name.replace(".", "/") if family == "lua" else _without_extension(name)
    if name.startswith(".") or family != "js":
        yield _place(folder, module)
    # In JavaScript, one word is a dependency.
    if not name.startswith(".") and (family != "js" or re.search("[/@~#$]", name)):
        yield f"{family}:{re.sub(_ALIAS, '', module)}"


def _python_imports(folder: str, code: str) -> Iterator[str]:
    for package, listed in re.findall(_PYTHON_IMPORT, code):
        names = re.findall(r"(?:^|[(,])\s*([\w.]+)", re.sub("#.*", "", listed))
        parent = package.lstrip(".")
        dots = len(package) - len(parent)
        for module in filter(None, (parent, *(f"{parent}.{name}".strip(".") for name in names))):
            if dots:
                yield _place(folder, "../" * (dots - 1) + module.replace(".", "/"))
            elif module.partition(".")[0] not in sys.stdlib_module_names:
                yield f"py:{module.replace('.', '/')}"


def _rust_imports(path: str, code: str) -> Iterator[str]:
    for name in re.findall(r"\bmod (\w+);", code):
        yield _place(posixpath.dirname(path), name)
        yield _place(_without_extension(path), name)
    for statement in re.findall(r"\buse (?!std::|core::)([\w:{},*\s]+);", code):
        yield from (f"rs:{name}" for name in re.findall(r"\w+", statement))


def _go_uses(folder: str, code: str) -> Iterator[str]:
    """Yield each name with each package that it may be of: Go imports folders, not files."""
    packages = {name.rpartition("/")[2]: name for name in re.findall(_GO_IMPORT, code)}
    for package, name in set(re.findall(r"\b(?:(\w+)\.)?(\w{4,})", code)):
        if package in packages:
            yield from (f"{tail}:{name}" for tail in tails(packages[package]))
        else:
            yield f"/{folder}:{name}"
