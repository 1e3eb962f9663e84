"""The words that say what a task does to a file, in the languages that plans are written in."""

import re

from sdd_hooks.plans import paths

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


def is_change(verb: str) -> bool:
    return bool(WRITE.match(verb.removeprefix("re")) or WRITE.match(verb) or _TEST.match(verb))


def action_of(verb: str) -> str:
    plain = REMARK.sub("", verb)
    if not plain:
        return ""
    if re.search(f"(?i){UNCHANGED}", verb) or paths.NEGATION.search(plain):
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
