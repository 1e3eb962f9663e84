"""A task's file list: `**Files:**` and its entries, as people write them."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.text import indent
from sdd_hooks.plans.document import Passage
from sdd_hooks.plans.words import (
    CODE_SPAN,
    MOVE,
    NEGATION,
    REMARK,
    UNCHANGED,
    WRITE,
    action_of,
    evident_path,
    is_change,
    is_unmistakable,
    listed_path,
    opens_clause,
    paths_in,
    trim,
    without_links,
)

_REMARK_UNCHANGED = re.compile(
    rf"(?i)(?:[(（—–]| -)\s*(?:existing[ ,—-]+)?(?:{UNCHANGED}|(?:for )?reference(?: only)?"
    r"|do not (?:modify|edit|touch|change)|仅?供?参考|不修改|无需修改)"
    r"(?: needed| required)?\s*(?:[)）,，;；.。—]|$)"
)
_NONE = re.compile(r"(?i)\W*(?:none\b|n/a\b|no\b|verif|无|無|なし)")

_CITATION = re.compile(
    r"(?i)(?:\b(?:see|per|like|unlike|reference:?|according to|based on|similar to|mirroring"
    r"|(?:described|defined|specified|pattern|as) in|following) (?:the )?"
    r"|(?:参考|參考|参照|参见|按照?) ?)"
    r"(?:`[^`]*`|[!-~]+)"
)

_BULLET = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s+(\[.\]\s+)?")
_FILE_WORD = re.compile(
    "(?i)file|文件|檔案|ファイル|允许修改|archivo|arquivo|fichier|datei|файл|파일"
)
_LIST_LABEL = re.compile(
    r"(?i)(?:(?:new|modified|changed|target|affected|key|test|related|relevant|owned) )?"
    r"file(?:s|\(s\))?(?: (?:to [a-z/ ]{3,25}|(?:chang|modifi|creat|involv|touch|affect)ed|list"
    r"|paths?|scope))?|(?:涉及|相[关關]|关联|修改|新[建增]|创建|建立|删除|刪除|改[动動]|[变變]更|異動"
    r"|目[标標]|影[响響]|测试|測試|主要|关键|核心|需要?|要|待|预计|允许|产出|交付|対象|変更|作成|関連"
    r"|[/或的]){0,5}(?:文件|檔案|ファイル)(?:清[单單]|列表|范围|路径|[变變]更|改动|一覧)?"
    r"|只?允许修改"
    r"|archivos?|arquivos?|fichiers?|dateien|файлы?|파일"
)
_BARE_VERB = (
    r"(?i:created?|new|add(?:ed)?|modif(?:y|ied)|updated?|edit|deleted?|removed?|move|rename)"
    r"|新[建增]|创建|建立|修改|更新|[删刪]除"
)
_VERB_LABEL = re.compile(rf"\*\*({_BARE_VERB})[*:：]+")
_LABELLED = re.compile(
    r"((?:[^`:：.(（]|[(（][^`()（）]{0,80}[)）]){1,60}+)[:：](?!\d|[/\\])[*_]*\s*"
)
_REMARK_NEW = re.compile(r"(?i)[(（](?:new|create|新建|新增|新規)(?: file)?[)）]")
_PIECE = re.compile(
    CODE_SPAN + r"|((?<!/)\((?![^\s()]*\)/)|（)|([)）])|([,，、;；。：→—–]"
    r"|(?:\{[^\s`{}]*\}|[^\s`,，、;；。：（）()→—–]|\([^\s()]*\)(?=/))+)"
)
_STOPS = frozenset(",，、;；。.")
_JOINERS = _STOPS | {"/", "+", "&", "and", "or", "和", "与", "與", "及", "以及", "或", "と"}
_BEFORE_A_VERB = _STOPS | {"also", "then", "optionally", "possibly", "maybe"}
_GLUED = re.compile(
    r"(?<![^\s、，；。])(修改|新[建增]|创建|删除|更新|测试|参考|[和及与])(?=\.?[A-Za-z])"
    r"|(\.[a-z]{1,5})(?=[\u4e00-\u9fff])"
)
_ARROWS = frozenset({"→", "->", "=>"})
_MOVED_TO = frozenset({"to", "into", "到", "为", "至"})
_DASHES = frozenset({"—", "–", "-", "--", "#", ":", "："})


class _Piece(NamedTuple):
    span: str  # the inside of a code span, or else
    word: str


class Entry(NamedTuple):
    path: str
    action: str  # "create", "modify", "delete", "read", or "" for any other change


def file_list(task: Passage) -> list[Entry] | None:
    """Return the entries of a task's file lists, or None if no list says anything."""
    labels = [(n, label) for n, line in enumerate(task.prose) if (label := _list_label(line))]
    # A plain "Files:" further down is more often part of a summary than a second list.
    labels = [(n, label) for n, label in labels if re.search(r"\*\*|#", task.prose[n])] or labels
    if not labels:
        verbs = enumerate(map(_VERB_LABEL.fullmatch, task.prose))
        labels = [(n, (verb[1], "")) for n, verb in verbs if verb]
    entries: list[Entry] = []
    says_none = False
    for index, (start, (verb, rest)) in enumerate(labels):
        end = labels[index + 1][0] if index + 1 < len(labels) else len(task.prose)
        block = [rest, *_block(task.cut(start, end), inline=bool(rest))]
        entries += read_entries(block, verb)
        says_none |= any(_NONE.match(line) for line in block[:2])
    if not labels:
        entries = list(read_entries(filter(_names_a_change, task.prose)))
    return entries if entries or says_none else None


def mentioned_paths(lines: Iterable[str]) -> Iterator[str]:
    """Yield the paths in prose, except those that are only read, run or to be left alone."""
    reading = None  # the indent of a line such as "References:", while its list lasts
    for line in filter(None, lines):
        if reading is not None and _BULLET.match(line) and indent(line) > reading:
            continue
        verb, rest = _split_label(line)
        reading = None
        if action_of(verb) == "read" and len(verb.split()) <= 2:
            reading = None if rest else indent(line) - (not _BULLET.match(line))
        else:
            unchanged = _remarked(_REMARK_UNCHANGED, line)
            for sentence in re.split(r"[.;] |[。；]", line):
                wanted = NEGATION.split(sentence, maxsplit=1)[0]
                found = paths_in(_CITATION.sub(" ", wanted))
                yield from (path for path in found if path not in unchanged)


def headline_paths(headline: str) -> list[str]:
    """Return the files that a one-sentence task declares: the surest of its paths."""
    found = list(mentioned_paths([headline]))
    outside_remarks = set(mentioned_paths([re.sub(r" \([^()]*\)|（[^（）]*）", " ", headline)]))
    for is_surer in (outside_remarks.__contains__, is_unmistakable):
        found = list(filter(is_surer, found)) or found
    return found


def read_entries(lines: Iterable[str], verb: str = "") -> Iterator[Entry]:
    """Read a list. A line with no path, such as `Create:`, lends its verb to those under it."""
    parents = [(-2, verb, False)]
    for line in filter(str.strip, lines):
        depth = indent(line) if _BULLET.match(line) else -1
        while parents[-1][0] >= depth:
            parents.pop()
        _, inherited, describes_parent = parents[-1]
        own, rest = _table_row(line) if line.lstrip().startswith("|") else _split_label(line)
        if describes_parent and not _names_a_change(line):
            continue
        found = list(_line_entries(own or inherited, rest))
        parents.append((depth, own or inherited, bool(found) and depth >= 0))
        if depth < 0 and rest:
            parents.pop()
        yield from found


def _list_label(line: str) -> tuple[str, str] | None:
    if not _FILE_WORD.search(line, 0, 100):
        return None
    label, rest = _split_label(line)
    if not label and line.lstrip().startswith(("#", "**")):
        label, rest = line.strip("#*_ "), ""
    name = REMARK.sub("", label).lstrip("#📁📂📄 ").strip("*_ ")
    names = (name, name.partition(" / ")[0])  # it may be given in two languages
    return (label, rest) if any(map(_LIST_LABEL.fullmatch, names)) else None


def _block(passage: Passage, *, inline: bool) -> Iterator[str]:
    """Yield the lines that belong to the label on the passage's first line."""
    label = passage.prose[0]
    margin = indent(label) if _BULLET.match(label) else -1
    started, gap = inline, False
    for written, line in zip(passage.lines[1:], passage.prose[1:], strict=True):
        if not line:
            if not started and " " not in written.split("  ")[0].strip():
                yield written.strip("`~ ") if re.search("[./]", written) else ""  # a fenced list
            gap = True
            continue
        if bullet := _BULLET.match(line):
            if not _bullet_belongs(bullet, margin, inline=inline, started=started, gap=gap):
                return
        elif not _text_belongs(line, inline=inline, after_break=gap and started):
            if indent(line) <= max(margin, 0):
                return
            continue  # it describes the entry above
        started, gap = True, False
        yield line


def _bullet_belongs(
    bullet: re.Match[str], margin: int, *, inline: bool, started: bool, gap: bool
) -> bool:
    """Tell whether a list item is part of the file list above it."""
    line = bullet.string
    change = _names_a_change(line)
    if indent(line) <= margin:
        return change and not inline
    if bullet[1]:  # a checkbox, which is more often a step
        return (change and not gap) or (not started and line[bullet.end() :].startswith("`"))
    is_numbered = bullet[0].strip()[0].isdigit()
    return change or not (gap and started and (inline or is_numbered))


def _text_belongs(line: str, *, inline: bool, after_break: bool) -> bool:
    """Tell whether a line without a bullet is part of the file list above it."""
    if _names_a_change(line):
        return True
    verb, rest = _split_label(line)
    if not rest and len(verb.split()) <= 2 and WRITE.search(verb):
        # After a break, `Modify:` still heads entries, but "Change notes:" opens a new section.
        return not after_break or bool(re.fullmatch(_BARE_VERB, REMARK.sub("", verb).strip()))
    if after_break:
        return False
    is_lone_word = not verb and " " not in line.strip()
    is_next_clause = inline and is_change(verb) and rest.startswith("`")
    return line.lstrip()[0] in "`|" or is_lone_word or is_next_clause


def _split_label(line: str) -> tuple[str, str]:
    """Split `- **Modify:** x`, or "- Modify `x`", into its label and the rest."""
    bullet = _BULLET.match(line)
    text = line[bullet.end() if bullet else 0 :].strip()
    if (label := _LABELLED.match(text)) and not _is_bare_path(label[1]):
        return label[1].strip("*_ "), text[label.end() :]
    if verb := re.match(r"[*\[]{0,2}([^\W\d_]{2,12})[*\]]{0,2} ?(?=`)", text):
        return verb[1], text[verb.end() :]
    return "", text


def _is_bare_path(label: str) -> bool:
    word = label.strip("*_ ")
    could_be = " " not in word and re.search("[./]|file$", word) is not None
    return could_be and evident_path(word, quoted=False) is not None


def _table_row(line: str) -> tuple[str, str]:
    cells = [cell.strip() for cell in line.strip().strip("|").split("|")]
    files = next((cell for cell in cells if any(paths_in(cell))), "")
    verbs = (cell for cell in cells if cell != files and len(cell.split()) <= 2 and action_of(cell))
    return next(verbs, ""), files


def _names_a_change(line: str) -> bool:
    """Tell whether the line is an entry wherever it stands: `Modify: src/a.py`."""
    if ":" not in line and "：" not in line:
        return False
    verb, rest = _split_label(line)
    has_colon = re.search(rf"{re.escape(verb)}\W{{0,3}}[:：]", line)
    if not (has_colon and len(verb.split()) == 1 and is_change(verb)):
        return False
    return any(paths_in(rest.partition(" ")[0]))


def _line_entries(verb: str, text: str) -> Iterator[Entry]:
    """Yield the entries of a line such as "`a`, `b`; test `c`", without its description."""
    unchanged, new = _remarked(_REMARK_UNCHANGED, text), _remarked(_REMARK_NEW, text)
    evident = [*paths_in(text)]
    for index, (own, pieces) in enumerate(_clauses(list(_pieces(text)))):
        action = action_of(own or verb)
        moves = re.search(f"(?i){MOVE}", own or verb) is not None
        leading = list(_leading_paths(pieces, moves=moves, lenient=not evident))
        if not (leading or index) and any(piece.span for piece in pieces):
            leading = [(path, False) for path in evident[:1]]  # "`User.save` (`src/user.py`)"
        for path, is_target in leading:
            if action == "read" or path in unchanged:
                yield Entry(path, "read")
            else:
                yield Entry(path, "create" if is_target or path in new else action)


def _remarked(remark: re.Pattern[str], text: str) -> set[str]:
    """Return the paths that stand right before such a remark."""
    return {path for part in remark.split(text)[:-1] for path in [*paths_in(part)][-1:]}


def _clauses(pieces: list[_Piece]) -> Iterator[tuple[str, list[_Piece]]]:
    """Split where a verb follows punctuation. A dash after a path starts the description."""
    verb, start, has_path = "", 0, False
    for index, (span, word) in enumerate(pieces):
        if has_path and word in _DASHES and not pieces[index - 1].word.isalpha():
            pieces = pieces[:index]
            break
        has_path = has_path or bool(span) or any(paths_in(word))
        follows_stop = not index or pieces[index - 1].word in _BEFORE_A_VERB
        name = word.strip("*_:")
        if follows_stop and name.isalpha() and opens_clause(name):
            yield verb, pieces[start:index]
            verb, start = name, index + 1
    yield verb, pieces[start:]


def _leading_paths(
    pieces: list[_Piece], *, moves: bool, lenient: bool
) -> Iterator[tuple[str, bool]]:
    """Yield each path that opens a clause or follows a comma, and whether it is moved to.

    `lenient` lets a name such as `gradlew` pass for a file, where the line has no likelier one.
    """
    at_head, after_comma, found, is_target = True, False, False, False
    for (span, word), following in pairwise([*pieces, _Piece("", "")]):
        if word in _ARROWS or (moves and word in _MOVED_TO):
            at_head, is_target = at_head or moves, True
        elif word.lower() not in _JOINERS and word not in _DASHES:
            path = None
            if at_head:
                in_a_run = found or following.word in (",", "、")
                path = _path_at_head(span, word, lenient=lenient, in_a_run=in_a_run)
            elif after_comma or (span and not found):
                path = _evident_path(span, word)
            if path:
                yield path, is_target
                if word.endswith(":"):
                    return
                found = at_head = True
            elif not span:
                at_head = False
        after_comma = word in _STOPS or (after_comma and word.lower() in _JOINERS)


def _path_at_head(span: str, word: str, *, lenient: bool, in_a_run: bool) -> str | None:
    """Return the path that opens a clause. Among other paths, any extension will do."""
    if span and (lenient or (in_a_run and re.search(r"\.[a-z]+$", span))):
        return listed_path(span)
    return _evident_path(span, word)


def _evident_path(span: str, word: str) -> str | None:
    return evident_path(span or trim(word), quoted=bool(span))


def _pieces(text: str) -> Iterator[_Piece]:
    """Yield the code spans and words, without what stands in brackets."""
    depth = 0
    parts = without_links(text).split("`")
    parts[::2] = (_GLUED.sub(r"\1\2 ", part) for part in parts[::2])
    parts[1::2] = (re.sub(r"(\.[a-z]+)(?:, |、)(?=\S+\.[a-z])", r"\1`, `", p) for p in parts[1::2])
    for span, opening, closing, word in _PIECE.findall("`".join(parts)):
        if opening or closing:
            depth = max(0, depth + (1 if opening else -1))
        elif not depth and (span or word.strip("*_")):
            yield _Piece(span, word)
