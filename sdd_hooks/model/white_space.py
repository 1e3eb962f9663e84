"""Whether a change of white space is sure to have changed no meaning.

Parsers are loaded only for a file that differs in nothing else, which a passing hook seldom meets.
"""

import re
from collections.abc import Callable, Iterator

from sdd_hooks.model.file_kinds import ending_of, is_prose, is_test, language
from sdd_hooks.model.quick_typing import Any

_Gap = tuple[str, str, str]  # white space, the character after it, and the kind of that character
# Here a line may be broken anywhere, or only where no statement can end.
_FREE_FORM = ("java", "c", "cc", "cpp", "cxx", "h", "hpp", "cs", "rs", "dart", "php")
_ENDS_AT_LINE_BREAK = ("js", "mjs", "cjs", "ts", "mts", "cts", "jsx", "tsx", "go", "kt", "lua")
_STYLES = ("css", "scss", "less")
# Here the space around an operator has a meaning, but indentation has none.
_ONLY_INDENTED = ("rb", "swift", "sh", "bash", "ex", "exs")
_JOINS = r"[\w$@][\w$\"'`]|[\"'`][\w\"'`]|\d\.|\.\d|([-+*/&|<>=?:.])\1|[-+*/%&|^<>=!:~?][=>]|/\*|<-"


def is_only_reformatted(path: str, old: bytes, new: bytes) -> bool:
    """Tell whether only white space changed, and surely to no effect. In doubt, it had one."""
    if old == new or b"".join(old.split()) != b"".join(new.split()):
        return False
    if is_test(path) and not language(path):  # a test's data counts byte for byte
        return False
    if old.startswith(b"#!") and old.partition(b"\n")[0] != new.partition(b"\n")[0]:
        return False
    ending = ending_of(path)
    try:
        before, after = old.decode("utf-8-sig"), new.decode("utf-8-sig")
        if parse := _parser(path):
            return bool(parse(before) == parse(after))
    except (ValueError, SyntaxError, RecursionError, MemoryError):
        return False
    is_known = ending in (*_FREE_FORM, *_ENDS_AT_LINE_BREAK, *_STYLES, *_ONLY_INDENTED)
    if language(path) == "sh" and ("\r" in before) != ("\r" in after):
        return False
    return is_known and _has_harmless_gaps(ending, before, after)


def _parser(path: str) -> Callable[[str], Any] | None:
    import json
    import tomllib

    parsers: dict[str, Callable[[str], Any]] = {"json": json.loads, "toml": tomllib.loads}
    parsers |= {"py": _python, "pyi": _python, "yml": _yaml, "yaml": _yaml}
    return _markdown if is_prose(path) and path.endswith(".md") else parsers.get(ending_of(path))


def _python(text: str) -> str:
    import ast
    import warnings

    with warnings.catch_warnings(action="ignore"):
        return ast.dump(ast.parse(text))


def _yaml(text: str) -> list[str]:
    import yaml

    if re.search(r"(?<!\$)\{[{%]", text):
        raise ValueError("a template, whose output we cannot see")
    try:
        return [repr(event) for event in yaml.parse(text, yaml.SafeLoader)]
    except yaml.YAMLError as error:
        raise ValueError from error


def _markdown(text: str) -> tuple[str, list[str]]:
    from markdown_it import MarkdownIt

    front_matter = re.findall(r"(?s)\A---\r?\n.*?\n---", text)
    return MarkdownIt().enable("table").render(text), front_matter


def _has_harmless_gaps(ending: str, old: str, new: str) -> bool:
    """Go through the characters, which are the same in both, and judge the space before each."""
    if ending in _ENDS_AT_LINE_BREAK and re.search(r"</\w*>|/>", old):
        ending = "tsx"
    last, last_kind = "\n", ""
    gaps = zip(_gaps(ending, old), _gaps(ending, new), strict=False)
    for (was, char, kind), (now, *then) in gaps:
        if [char, kind] != then or kind == "unread":
            return False
        # A comment may be a directive, as `//go:embed` is and `// go:embed` is not.
        is_delicate = last == "\\" or (kind == last_kind == "comment" and not (was and now))
        if ending == "go" and last_kind == "comment":  # one that touches `import "C"` is C code
            is_delicate |= (was.count("\n") > 1) != (now.count("\n") > 1)
        if was != now and (is_delicate or not _is_harmless(ending, last, char, was, now)):
            return False
        last, last_kind = char, kind
    return True


def _is_harmless(ending: str, left: str, right: str, was: str, now: str) -> bool:
    if "\n" in was and "\n" in now:
        return True
    if ending in _STYLES:
        return bool(was and now) or left in "{};,:" or right in "{};,"
    if ending in (*_ONLY_INDENTED, "tsx"):  # in JSX, a space between words or tags is content
        return False
    is_rebroken = "\n" in was + now and ending in _ENDS_AT_LINE_BREAK
    if is_rebroken and not (left in "{([,;=" or right in "})]"):
        return False
    return bool(was and now) or not re.fullmatch(_JOINS, left + right)


def _gaps(ending: str, text: str) -> Iterator[_Gap]:
    """Yield each character that counts. White space in a string counts, with a kind of its own."""
    from pygments.lexers import get_lexer_for_filename  # type: ignore[import-untyped, unused-ignore]

    name = {"mts": "ts", "cts": "ts", "cjs": "js"}.get(ending, ending)
    gap = "\n"
    for token, piece in get_lexer_for_filename(f"a.{name}").get_tokens(text):
        kind = _kind(str(token))
        for char in piece:
            if char in " \t\n" and kind != "literal":
                gap += char
            else:
                yield gap, char, kind
                gap = ""
    yield gap, "\n", "end"


def _kind(token: str) -> str:
    if re.search("String|Preproc|Token.Other", token):
        return "literal"
    return "unread" if "Error" in token else "comment" if "Comment" in token else "code"
