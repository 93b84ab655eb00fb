"""Units as people write them in and under a header. They are recognised only to be set aside: nothing is converted."""

import re
from collections.abc import Sequence

from pinnate.tables.numbers import BLANKS, SPREADSHEET_ERROR

BRACKETS = r"(?:\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\])"
SETTINGS = r"@ ?(?:\d+: )?(\w+=[-+.\w]+(?:[,;] \w+=[-+.\w]+)*)"  # COMSOL's `@ t=0.1`

_SYMBOL = r"(?:[GMkhcdmµμunp]?(?:mol|bar|rad|Pa|Hz|eV|[msgKNJWVAL])|°[CF]?|deg[CF]?|min|sec|ppm|psi|ft|in|[%hd])"
_POWER = rf"{_SYMBOL}(?:(?:\^|\*\*)?-?\d|[⁻¹²³⁴]+)?"
_UNIT = re.compile(rf"(?:1/)?\(?{_POWER}(?:[ */·.]\(?{_POWER}\)?)*\)?")
_IN_BRACKETS = re.compile(rf"(.*?\S)( ?)({BRACKETS})")
_AFTER_SLASH = re.compile(r"(.*?\S)(?: ?/ ?| in )(.+)")
_WITH_SETTINGS = re.compile(rf"(.*\S) ?{SETTINGS}")
_LIKE_A_VALUE = re.compile(r"[^\w(\[]*(?:\d|inf(?:inity)?$|∞)", re.IGNORECASE)
_LONGEST = 200


def split_settings(header: str) -> tuple[str, str]:
    """`T (K) @ t=0.1` as `T (K)` and `t=0.1`."""
    match = _WITH_SETTINGS.fullmatch(header) if len(header) <= _LONGEST else None
    return (match[1], match[2].replace(";", ",")) if match else (header, "")


def without_unit(header: str) -> str:
    if len(header) > _LONGEST:
        return header
    if match := _AFTER_SLASH.fullmatch(header):
        # `x/L` and `y/h` are ratios to a length. To read them as x and y would be wrong without a sign of it.
        is_ratio = match[2] == "L" or (match[2] in ("h", "d") and match[1].lower() not in ("t", "time"))
        if _UNIT.fullmatch(match[2]) and match[2].count("(") == match[2].count(")") and not is_ratio:
            return match[1]
    if match := _IN_BRACKETS.fullmatch(header):
        inside = match[3][1:-1]
        # `T(x=0.01)`, `T(0.5)` and `u[1]` pick a place or a component, but `c (1)` has no dimension.
        if "=" not in inside and (not re.fullmatch(r"[-+.,\d ]*\d", inside) or (match[2] and inside == "1")):
            return match[1]
    return header


def are_labels(cells: Sequence[object]) -> bool:
    """Whether these cells, under a header, are units or descriptions rather than an attempt at numbers."""
    if not all(isinstance(cell, str) or cell != cell for cell in cells):
        return False
    texts = [text for cell in cells if (text := str(cell).strip()).lower() not in BLANKS]
    words = [text for text in texts if text != "1"]
    if words and all(len(word) <= _LONGEST and (_UNIT.fullmatch(word) or word[0] in "([") for word in words):
        return not any(re.fullmatch(r"\([\d.,]+\)", word) for word in words)  # an accountant's minus sign
    return not any(_LIKE_A_VALUE.match(text) or SPREADSHEET_ERROR.match(text) for text in texts)
