"""Functions whose body only says "not implemented"."""

import re

from sdd_hooks.model.text import indent
from sdd_hooks.signals.source import Source, Spot, pattern

_HINTS = ("mplemented", "MPLEMENTED", "mplement me", "TODO", "todo!")
_SAYS_SO = r"(?i:not[ _]?(?:yet[ _]?)?implemented|unimplemented|implement me)|\bTODO\b|\btodo!"
_MOST_LINES = 60  # from a function's head to the end of its body, with its documentation
_OTHER_BLOCK = (
    r"[\s}]*(?:if|else|for|foreach|while|do|switch|case|default|try|catch|finally|when|using"
    r"|_|(?:\w+ )*(?:class|interface|enum|struct|namespace|object))\b"
)
_BODY_OPENS = r"\{|=>|\bdo\b:?|:(?= +(?:raise|pass))|\0[^=\n]*= |\n(?!\s*\{)"
_GIVES_UP = (
    r"(?:return )?(?:raise|throw|fail|panic|TODO|error|abort|echo|assert"
    r"|Promise\.reject)\b.*|(?:todo|unimplemented)!.*"
    r"|return (?:\S+, )*(?:errors\.New|fmt\.Errorf|Err|\w+NotImplemented)\w*.*"
)
_DOES_NOTHING = (
    r"""(?:pass|\.\.\.|return)? ?(?:None|null|nil|undefined|[Ff]alse|0|\[\]|["']\s*["']?)?"""
)


def may_have_stubs(source: Source) -> bool:
    return any(map(source.text.__contains__, _HINTS))


def stubs(source: Source) -> list[Spot]:
    """Return the line that says so in each. A test's fakes and abstract methods are no stubs."""
    if not may_have_stubs(source):
        return []
    end = len(source.text) if source.tests_begin is None else source.tests_begin
    hints = pattern(_SAYS_SO).finditer(source.text, 0, end)
    found = {}
    for line in dict.fromkeys(source.line_at(hint.start()) for hint in hints):
        if (head := _head(source, line)) and head not in found and _is_stub(source, head, line):
            found[head] = source.spot(line, source.spot(head).text)
    return list(found.values())


def _is_function(source: Source, line: int) -> bool:
    code = source.code_lines[line - 1]
    if source.language.function:
        return pattern(source.language.function).search(code) is not None
    is_call = re.match(r"\s*(?:throw|return)\b", code)
    return bool(re.search(r"\(|=>|\bget\b", code)) and not (re.match(_OTHER_BLOCK, code) or is_call)


def _head(source: Source, line: int) -> int | None:
    """Return where the function begins that this line is directly in."""
    is_whole = re.search(r"\).*[{:=]|=>|\bdo:", source.code_lines[line - 1])
    if is_whole and _is_function(source, line):
        return line
    depth = indent(source.lines[line - 1])
    for number in range(line - 1, max(line - _MOST_LINES, 0), -1):
        code = source.code_lines[number - 1]
        if code and indent(code) < depth and not re.match(r"\s*(?:[){]|where\b)", code):
            if not re.match(r"\s*(?:throw|raise)\b", code):
                return number if _is_function(source, number) else None
            depth = indent(code)  # its message has a line of its own
    return None


def _body(source: Source, head: int) -> range:
    """Return the lines of the block that begins on this one, or one more than a stub can have."""
    depth, last = indent(source.code_lines[head - 1]), head
    for number in range(head + 1, len(source.lines) + 1):
        if line := source.code_lines[number - 1]:
            goes_on = line.strip() == "{" or re.match(r"\s*\).*[:{]$", line)
            if (indent(line) <= depth and not goes_on) or last - head > _MOST_LINES:
                break
            last = number
    return range(head + 1, last + 1)


def _is_stub(source: Source, head: int, line: int) -> bool:
    body = _body(source, head)
    above = " ".join(source.code_lines[max(head - 3, 0) : head])
    if len(body) > _MOST_LINES or re.search(r"@(?:\w+\.)?(?:abstract|overload)", above):
        return False
    code = "\n".join(source.code_lines[head - 1 : body.stop - 1])
    while (flat := re.sub(r"\([^()]*\)", "\0", code)) != code:  # arguments may span lines
        code = flat
    _, *rest = re.split(_BODY_OPENS, code, maxsplit=1)
    parts = (part.replace("\0", " ").strip(" \t{},") for part in re.split(r"[;\n]", "".join(rest)))
    statements = [part for part in parts if part.strip("\"' ") and part != "end"]
    is_comment = not pattern(_SAYS_SO).search("".join(text for text, _ in source.pieces(line)))
    if statements and re.fullmatch(_GIVES_UP, statements[0]) and not is_comment:
        return all(re.fullmatch(r"(?:return|exit)\b.*", each) for each in statements[1:])
    # With no word in the code, a comment must say that the function itself is what is missing.
    is_said = re.search(r"(?i)implement|\bTODO\W*$", source.lines[line - 1])
    return bool(is_said) and all(re.fullmatch(_DOES_NOTHING, each) for each in statements)
