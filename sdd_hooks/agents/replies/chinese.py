"""Patterns are written in simplified Chinese, and match the traditional forms too."""

import re

_PAIRS = (
    "规規范範约約质質并併过過复復轮輪结結论論决決评評价價级級议議状狀态態总總终終体體综綜审審检檢"
    "码碼务務吗嗎发發现現问問题題处處绝絕驳駁后後严嚴关關键鍵断斷须須轻輕围圍单單坏壞余餘无無验驗"
    "证證实實从從观觀暂暫没沒阅閱读讀获獲动動变變应應条條确確测測试試档檔优優点點别別虑慮顾顧个個"
)
_BOTH = {ord(ours): f"[{ours}{other}]" for ours, other in re.findall("(.)(.)", _PAIRS)}


def pattern(source: str) -> re.Pattern[str]:
    """Compile the source, ignoring case. No character class in it may hold one of those forms."""
    return re.compile(source.translate(_BOTH), re.IGNORECASE)
