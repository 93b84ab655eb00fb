"""Text to tokens."""

import re
from typing import NamedTuple

from pinnate.language import limits
from pinnate.language.source import Source

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
NAME = rf"[^\W\d{_SUPERSCRIPTS}][^\W{_SUPERSCRIPTS}]*"
_TOKEN = re.compile(
    r"(?P<space>[\s\u200b\ufeff]+)"
    r"|(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?(?:[jJ](?!\w))?)"
    rf"|(?P<name>{NAME})"
    r"|(?P<symbol>\*\*|[<>=!]=|[-+*/^&()\[\],<>=−–×·⋅∗÷≤≥≠])"
)
_PATH = re.compile(r"""(?P<path>"[^"]*"|'[^']*')""")
# What a paper or a word processor has in place of our symbols.
_SPELLINGS = {
    "**": "^",
    "==": "=",
    "−": "-",
    "–": "-",
    "÷": "/",
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    **dict.fromkeys("×·⋅∗", "*"),
}
_HINTS = {
    "'\"`": "Quoted strings and Python code are not allowed. A derivative is written `u_x` or `diff(u, x)`.",
    "′’∂": "A derivative is written `u_x` or `diff(u, x)`.",
    ".": "Attributes are not allowed. Write `sin(x)`, not `np.sin(x)`.",
    "{}": "Use round brackets. A mixed derivative is written `u_xy`.",
    "|": "Write `abs(x)` for a magnitude, and `or` between conditions.",
    "@": "Write `dot(A, B)` for a matrix product.",
    "∇": "Write `grad(u)`, `div(U)` or `lap(u)`.",
    "√": "Write `sqrt(x)`.",
    "\\": "LaTeX is not understood. Write names with no backslash.",
    "#": "A comment goes outside the quotes.",
    ";": "Give each equation its own entry in the list.",
    _SUPERSCRIPTS + "⁻": "Write a power as `x^2`.",
}


class Token(NamedTuple):
    kind: str  # "number", "name", "symbol", "path" or "end"
    text: str
    start: int
    end: int


def tokenise(source: Source) -> list[Token]:
    """The tokens of the text, closed by an "end" token."""
    text = source.text
    if len(text) > limits.CHARACTERS:
        raise source.error(f"this is too long: {len(text):,} characters, and the limit is {limits.CHARACTERS:,}")
    tokens: list[Token] = []
    at = 0
    while at < len(text):
        in_mesh = text[at] in "\"'" and [token.text for token in tokens[-2:]] == ["mesh", "("]
        match = (_PATH if in_mesh else _TOKEN).match(text, at)
        if match is None:
            hint = next((" " + hint for characters, hint in _HINTS.items() if text[at] in characters), "")
            raise source.error(f"unexpected character {text[at]!r}.{hint}", at)
        if match.lastgroup != "space":
            word = _SPELLINGS.get(match[0], match[0]).replace("−", "-")
            word = match[0] if in_mesh else word
            tokens.append(Token(str(match.lastgroup), word, at, match.end()))
        at = match.end()
    return [*tokens, Token("end", "", at, at)]
