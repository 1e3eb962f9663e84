"""The words of a task: which are paths, and which say what it does to a file."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator

from sdd_hooks.model.file_kinds import has_known_ending, is_well_known
from sdd_hooks.model.patterns import is_absolute

MAX_PATH_CHARS = 500
CODE_SPAN = r"(?<!`)`++([^`]++)`++"
NEGATION = re.compile(
    r"(?i)\b(?:do(?:es)? ?n[o'’]t|never|must not|without)\s+(?:\w+\s+)?"
    r"(?:touch|modif|chang|edit|add|stag|commit|rewrit|run|use|`?git\b)"
    r"|(?:不要|不得|禁止|请勿|无需|不)(?:修改|改动|改|动|提交)|変更しない"
)

_PRODUCT = re.compile(r"(?:[Nn]ode|[Nn]ext|Nuxt|Vue|React|Express|Nest|Three|Chart|D3)\.js")
_SOURCE_ROOT = re.compile(
    r"(?:src|lib|apps?|cmd|pkg|internal|packages|crates|tests|docs|scripts|bin|\.\w+)/[\w.]"
)
_HOST = re.compile(r"[\w.-]+\.(?:com|org|net|io|dev|in|cn)/")
_COMMAND = re.compile(
    r"(?:py(?:test|thon3?)|np[mx]|pnpm|yarn|bunx?|node|deno|go|cargo|make|mvn|gradle|dotnet|uv|git"
    r"|(?:ba)?sh|bundle|rspec|ruby|php\w*|vitest|jest|flutter|dart|cd|cat|ls|rm|mv|cp|grep|rg|curl"
    r"|docker|ruff|mypy|tsc|poetry|swift|mix|bats|import|from|\./\S+) |.* (?:--?\w|[|&>=])"
)
_WORD = re.compile(
    CODE_SPAN + r"|((?:[^\s`,;'\"“”‘’「」|\u2e80-\u9fff\uff00-\uffef→—]"
    # Chinese and Japanese have no spaces, so such letters are in a path only between its marks.
    r"|(?<=[/_\[-])[\u3040-\u9fff]++(?=[/_\]-]|\.[a-z]))+)"
)
_BASE_NOTE = re.compile(
    r"(?i)(?:\b(?:all|file) paths\b[\w ]{0,30} relative to(?: the)?"
    r"|(?:路径|路徑)[均都皆]?[是为]?相[对對][于於]?"
    r"|^\W*(?:working dir(?:ectory)?|project root|工作目[录錄]|项目根?目录)\**[:：])[* ]*`([^`]+)`"
)
_GIT_ADD = re.compile(r"(?:^\s*(?:[-*$>] +)?|[`;:：(] *|&& *)git +add +([^`;&|]*)")
_CREATE = r"\b(?:creat|new\b|add\b|generat)|新建|新增|创建|創建|建立|添加|生成|作成|新規|追加"
MOVE = r"\b(?:mov|renam|copy)|移动|移動|迁移|重命名|改名"
_MODIFY = r"\b(?:modif|edit|updat|chang|extend)|修改|更新|改动|改造|编辑|編輯|変更|修正|編集"
WRITE = re.compile(
    rf"(?i){_CREATE}|{MOVE}|{_MODIFY}|\b(?:delet|remov|(?:re|over)?writ|replac|fix)"
    r"|删除|刪除|削除|移除|重写|替换|扩展|重寫|替換|擴充|重构|重構|调整|調整|異動|^[新改删]$"
)
UNCHANGED = (
    r"read[- ]?only|unchanged|untouched|no (?:\w+ )?(?:changes?|modifications?|edits?)\b"
    r"|not modified|只读|唯讀|不变|不變|无改动|无变更|変更なし"
)
_READ = re.compile(
    r"(?i)\b(?:ref(?:erences?|s)?|read|check|verify|validate|inspect|review|audit|keep|see|run"
    r"|reuse|uses?|consumes?|depends|dependenc\w+|context|candidates?|existing|expected|specs?)\b"
    r"|参考|參考|参照|参见|阅读|读取|查看|检查|檢查|验证|驗證|核对|确认|確認|保留|复用|依赖|运行|执行"
    r"|參照|參見|閱讀|讀取|檢視|核對|複用|沿用|依賴|執行|复核|审查|審查|对照"
    r"|^跑|安装|安裝|\binstall\b"
)
_TEST = re.compile(r"(?i)tests?$|测试|測試|テスト")
REMARK = re.compile(r"[(（][^()（）]*[)）]")


def clean(written: str) -> str | None:
    """Return the path without line numbers or `./`, or None if no repository can hold it."""
    path = re.sub(r"\\(?=[\[\]()]|_(?<=\w\\_)_)", "", written.strip()).replace("\\", "/")
    path = re.sub(r"^([A-Za-z]):(?=/)", r"/\1", path)
    if len(path) > MAX_PATH_CHARS or re.match(r"//|[~$%-]|@(?!types/)|\w+:/|[A-Za-z]:$", path):
        return None
    path = re.split(r"[:：]|#(?!/)| +\(| +L\d|(?<=[a-z])[(（][^/.]+$", path, maxsplit=1)[0].rstrip()
    if is_absolute(path) and not re.fullmatch(r"(?:/[^/]+){3,}\.\w+", path):
        return None  # a route, a slash command or a system's file
    normal = posixpath.normpath(path)
    if normal.split("/")[0].lower() in ("..", ".git") or not re.search(r"\w", normal):
        return None
    if re.search(r"[\x00-\x1f\"=;|]", normal):
        return None
    return f"{normal}/" if path.endswith("/") else normal


def listed_path(written: str) -> str | None:
    """Return the path in a code span of a file list, unless it is plainly something else."""
    path = clean(written)
    if path is None or _COMMAND.match(written) or path.endswith("()"):
        return None
    return path if " " not in path or has_known_ending(path) or path.endswith("/") else None


def evident_path(written: str, *, quoted: bool) -> str | None:
    """Return a word of a sentence as a path, if its shape says that it is one."""
    path = listed_path(written)
    if path is None or _HOST.match(path) or _PRODUCT.fullmatch(path):
        return None
    if " " in path and "/" not in path.partition(" ")[0]:
        return None
    name = path.rpartition("/")[2]
    if not name or has_known_ending(name) or is_well_known(name):
        return path
    is_file_or_glob = re.search(r"\w\.[a-z]\w*$|^\*+$", name)
    return path if "/" in path and (quoted or is_file_or_glob or _SOURCE_ROOT.match(path)) else None


def is_unmistakable(path: str) -> bool:
    """Tell a sure path from one such as `Asia/Tokyo` or `text/html`."""
    name = path.rpartition("/")[2]
    return bool(not name or "." in name or is_well_known(name) or _SOURCE_ROOT.match(path))


def trim(word: str) -> str:
    """Strip the punctuation and emphasis around a word. `(app)/[id]` keeps its brackets."""
    word = word[: 2 * MAX_PATH_CHARS].replace("\\_", "_").rstrip(".:!?")
    if word.startswith("**") and not word.startswith("**/"):
        word = word[2:]
    if word.endswith("**") and not word.endswith("/**"):
        word = word[:-2]
    for left, right in ("()", "[]"):
        if word.endswith(right) and (word.count(right) > word.count(left) or word[0] == left):
            word = word[:-1]
        if word.startswith(left) and word.count(left) > word.count(right):
            word = word[1:]
    return word.rstrip(".:")


def without_links(line: str) -> str:
    return re.sub(r"(?<![\w/])\[([^\[\]]+)\]\([^()\s]*\)", r"\1", line)


def paths_in(sentence: str) -> Iterator[str]:
    for span, word in _WORD.findall(without_links(sentence)):
        plain = word.isalnum() and not is_well_known(word)
        if not plain and (path := evident_path(span or trim(word), quoted=bool(span))):
            yield path


def staged_paths(text: str) -> Iterator[str]:
    """Yield the paths that the text's `git add` commands name. `-A` and `.` name nothing."""
    for line in text.replace("\\\n", " ").split("\n") if "git" in text else ():
        commands = list(_GIT_ADD.finditer(line))
        if not commands or NEGATION.search(line[: commands[0].start(1)]):
            continue
        for command in commands:
            arguments = re.sub(r"\\(?=\w)", "/", command[1])
            for word in _shell_words(arguments):
                if not re.search("[<>]", word) and (path := clean(word.removeprefix(":/"))):
                    yield path


def base_folder(lines: Iterable[str]) -> str | None:
    """Return the folder of a note such as "All paths are relative to `api/`"."""
    notes = (note for line in lines if "`" in line and (note := _BASE_NOTE.search(line)))
    folder = next((listed_path(note[1]) for note in notes), None)
    return folder.rstrip("/") if folder and not re.search(r"^/|\.\w+$|[*<{]", folder) else None


def _shell_words(arguments: str) -> list[str]:
    if any(len(word) > MAX_PATH_CHARS for word in arguments.split()):
        return []
    try:
        return shlex.split(re.split(r" #|\s\d?>", arguments, maxsplit=1)[0])
    except ValueError:
        return []


def is_change(verb: str) -> bool:
    return bool(WRITE.match(verb.removeprefix("re")) or WRITE.match(verb) or _TEST.match(verb))


def action_of(verb: str) -> str:
    plain = REMARK.sub("", verb)
    if not plain:
        return ""
    if re.search(f"(?i){UNCHANGED}", verb) or NEGATION.search(plain):
        return "read"
    if not WRITE.search(plain):
        return "read" if _READ.search(plain) and not re.search("(?i)^test|^spec$", plain) else ""
    if re.fullmatch(r"(?i)\W*(?:deleted?|removed?|[删刪]除|削除)(?: files?|文件)?\W*", plain):
        return "delete"
    creates, modifies = (re.search(f"(?i){kind}", plain) for kind in (_CREATE, _MODIFY))
    return "create" if creates and not modifies else "modify" if modifies and not creates else ""


def opens_clause(word: str) -> bool:
    """Tell whether a word is a verb. Chinese joins "if needed" or "not" to the front of one."""
    if word.isascii():
        return is_change(word) or _READ.match(word) is not None
    return any(
        is_change(part) or _READ.match(part) for part in (word, word[-3:], word[-2:], word[-1])
    )
