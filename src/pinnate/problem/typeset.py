"""The user's text as MathML. It is made from the syntax tree, so it shows what was written and not what it became."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Context, Decimal
from html import escape

from pinnate.language.parser import Syntax, parse_equation, parse_expression
from pinnate.language.source import Source, shorten
from pinnate.streams import harmless

LONGEST = 1000  # characters; a formula does not wrap, so a longer one reads better as text
_LETTERS = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu "
    "nu xi pi rho sigma tau upsilon phi chi psi omega"
)
_GREEK = {
    spelling: unicodedata.lookup(f"GREEK {case} LETTER {name.replace('lambda', 'lamda')}")
    for name in _LETTERS.split()
    for spelling, case in ((name, "SMALL"), (name.capitalize(), "CAPITAL"))
}
_SIGNS = {"-": "−", "<=": "≤", ">=": "≥", "!=": "≠", "&": "∩"}
_NABLAS = {"grad": "∇", "div": "∇·", "curl": "∇×", "lap": "∇²"}
_PRODUCTS = {"dot": "⋅", "cross": "×"}
# How tightly each form holds together. One that is looser than its place needs gets brackets.
_OR, _AND, _NOT, _COMPARE, _COMMON, _SUM, _PRODUCT, _FRACTION, _POWER, _ATOM = range(10)
_RUNS = {"or": _OR, "and": _AND, "&": _COMMON, "+": _SUM, "-": _SUM}
_THIN, _WIDE = '<mspace width="0.17em"></mspace>', '<mspace width="1.5em"></mspace>'


def escaped(text: str) -> str:
    """Any text, as it may stand in a page."""
    return escape(harmless(text)).encode(errors="backslashreplace").decode()


def _leaf(tag: str, text: str) -> str:
    return f"<{tag}>{escaped(text)}</{tag}>"


def _node(tag: str, *children: str) -> str:
    return f"<{tag}>{''.join(f'<mrow>{child}</mrow>' for child in children)}</{tag}>"


def _operator(word: str) -> str:
    return _leaf("mtext", f"\u2005{word}\u2005") if word.isalpha() else _leaf("mo", _SIGNS.get(word, word))


def _fenced(inside: str, fences: str = "()") -> str:
    # A bracket that may stretch is spaced widely even when it does not.
    is_tall = any(tag in inside for tag in ("<mfrac", "<mtable", "∫"))
    left, right = (f'<mo stretchy="{str(is_tall).lower()}" lspace="0" rspace="0">{own}</mo>' for own in fences)
    return f"<mrow>{left}{inside}{right}</mrow>"


def _table(rows: Sequence[Sequence[str]], style: str = "padding: 0.2em 0.4em") -> str:
    lines = ("".join(f'<mtd style="{style}">{cell}</mtd>' for cell in row) for row in rows)
    return f"<mtable>{''.join(f'<mtr>{line}</mtr>' for line in lines)}</mtable>"


def _symbol(name: str) -> str:
    """`sigma_xy` and `x1` have subscripts."""
    if match := re.fullmatch(r"([^_]+)_(.+)", name) or re.fullmatch(r"(\D+)(\d+)", name):
        return _node(
            "msub", *(_leaf("mn" if own.isdecimal() else "mi", _GREEK.get(own, own)) for own in match.groups())
        )
    return _leaf("mi", _GREEK.get(name, name))


def _number(text: str) -> str:
    if text[-1] in "jJ":
        return ("" if text[:-1] == "1" else _number(text[:-1])) + '<mi mathvariant="normal">i</mi>'
    if re.fullmatch(r"[1-9]\d*0{6}(\.0)?", text):  # TOML has already turned `78.2e9` into its digits
        text = f"{Decimal(text).normalize(Context(prec=len(text))):e}"
    digits, _, exponent = text.lower().partition("e")
    if not exponent:
        return _leaf("mn", digits)
    power = _node("msup", "<mn>10</mn>", _leaf("mn", str(int(exponent)).replace("-", "−")))
    return power if digits == "1" else _leaf("mn", digits) + "<mo>×</mo>" + power


def _derivative(of: str, by: Sequence[tuple[str, int]], sign: str) -> str:
    def raised(base: str, order: int) -> str:
        return base if order == 1 else _node("msup", base, f"<mn>{order}</mn>")

    d = f'<mi mathvariant="normal">{sign}</mi>'
    below = _THIN.join(d + raised(_symbol(name), order) for name, order in by)
    return _node("mfrac", raised(d, sum(order for _, order in by)) + of, below)


@dataclass(frozen=True)
class Typesetter:
    """It needs to know the names: `u_x` is a derivative only of an unknown, and a declared name hides a function."""

    coordinates: Collection[str]
    unknowns: Collection[str]
    defined: Collection[str] = ()

    def equation(self, text: str) -> str:
        return self._math(text, is_equation=True)

    def expression(self, text: str) -> str:
        return self._math(text, is_equation=False)

    def _math(self, text: str, is_equation: bool) -> str:
        source = Source(text, "")
        if len(text) > LONGEST or _depth(parts := _parts(source, is_equation)) > 40:
            return _leaf("code", shorten(text, LONGEST))
        body = "<mo>=</mo>".join(f"<mrow>{self._set(side)}</mrow>" for side in parts[:2])
        for place in parts[2:]:
            body += _WIDE + "".join(
                _operator(w) + self._set(c) for w, c in zip(place.words, place.children, strict=True)
            )
        return f'<math displaystyle="true" alttext="{escaped(text)}">{body}</math>'

    def _set(self, syntax: Syntax, least: int = _OR) -> str:
        markup, level = self._form(syntax)
        return _fenced(markup) if level < least else markup

    def _list(self, items: Sequence[Syntax]) -> str:
        return "<mo>,</mo>".join(f"<mrow>{self._set(item)}</mrow>" for item in items)

    def _form(self, syntax: Syntax) -> tuple[str, int]:
        kind, words, children = syntax[:3]
        match kind:
            case "number":
                return (markup := _number(words[0])), _ATOM if markup.count("</") == 1 else _FRACTION
            case "name":
                return self._name(words[0])
            case "path":
                return _leaf("mtext", words[0]), _ATOM
            case "call":
                return self._call(words[0], children)
            case "keyword":
                return _symbol(words[0]) + "<mo>=</mo>" + self._set(children[0]), _OR
            case "list":
                rows = [row.children if row.kind == "list" else (row,) for row in children]
                return _fenced(_table([[self._set(entry) for entry in row] for row in rows]), "[]"), _ATOM
            case "index":
                return _node("msub", self._set(children[0], _ATOM), self._list(children[1:])), _ATOM
            case "negative":
                return f"<mrow><mo>−</mo><mrow>{self._set(children[0], _PRODUCT)}</mrow></mrow>", _SUM
            case "not":
                return _leaf("mtext", "not\u2005") + self._set(children[0], _COMPARE), _NOT
            case "power":
                return _node("msup", self._set(children[0], _ATOM), self._set(children[1])), _POWER
        if words[0] in ("*", "/"):
            return self._product(words, children)
        level = _RUNS.get(words[0], _COMPARE)
        rest = (_operator(word) + self._set(own, level + 1) for word, own in zip(words, children[1:], strict=True))
        return self._set(children[0], level) + "".join(rest), level

    def _product(self, words: Sequence[str], children: Sequence[Syntax]) -> tuple[str, int]:
        """Each `/` puts over a bar the factors since the last one. A leading sign stays in front."""
        is_negative = children[0].kind == "negative"
        done, waiting = list[str](), [children[0].children[0] if is_negative else children[0]]
        for word, child in zip(words, children[1:], strict=True):
            if word == "*":
                waiting.append(child)
                continue
            above = self._set(waiting[0]) if len(waiting) == 1 else self._times([], waiting) if waiting else done.pop()
            done, waiting = [*done, _node("mfrac", above, self._set(child))], []
        if is_negative:
            return f"<mrow><mo>−</mo>{self._times(done, waiting)}</mrow>", _SUM
        return self._times(done, waiting), _FRACTION if len(done) == 1 and not waiting else _PRODUCT

    def _times(self, done: Sequence[str], factors: Sequence[Syntax]) -> str:
        """Side by side, but with a dot where that would read as one number or one word."""
        first, *rest = [*done, *(self._set(factor, _FRACTION) for factor in factors)]
        for before, factor in zip([first, *rest], rest, strict=False):
            is_number = re.match(r"(<m(row|sup|frac)>)*<mn>", factor)
            is_word = re.search(r"<mi>\w\w+</mi>$", before) or before.endswith("</mn>") and factor.startswith("<mfrac")
            first += ("<mo>⋅</mo>" if is_number or is_word else _THIN) + factor
        return first

    def _name(self, name: str) -> tuple[str, int]:
        stem, _, letters = name.rpartition("_")
        if stem in self.unknowns and letters and all(letter in self.coordinates for letter in letters):
            by = [(letter, letters.count(letter)) for letter in dict.fromkeys(letters)]
            return _derivative(_symbol(stem), by, self._d), _FRACTION
        if not self._declares(name) and name in ("normal", "identity"):
            return _leaf("mi", "𝐧" if name == "normal" else "𝐈"), _ATOM
        return _symbol(f"n_{name[1]}" if name in ("nx", "ny", "nz") and not self._declares(name) else name), _ATOM

    @property
    def _d(self) -> str:
        return "d" if len(self.coordinates) == 1 else "∂"

    def _declares(self, name: str) -> bool:
        return name in self.defined or name in self.unknowns or name in self.coordinates

    def _call(self, name: str, args: Sequence[Syntax]) -> tuple[str, int]:
        match "" if self._declares(name) else name, args:
            case "sqrt", [a]:
                return _node("msqrt", self._set(a)), _POWER
            case "abs", [a]:
                return _fenced(self._set(a), "||"), _ATOM
            case "conj" | "transpose", [a]:
                return _node("msup", self._set(a, _ATOM), _leaf("mtext", "∗" if name == "conj" else "T")), _POWER
            case "grad" | "div" | "curl" | "lap", [a]:
                return _leaf("mtext", _NABLAS[name]) + self._set(a, _ATOM), _FRACTION
            case "dot" | "cross", [a, b]:
                return self._set(a, _FRACTION) + _operator(_PRODUCTS[name]) + self._set(b, _FRACTION), _PRODUCT
            case "dn", [a]:
                return _derivative(self._set(a, _ATOM), [("n", 1)], "∂"), _FRACTION
            case "diff", [a, *rest] if by := self._orders(rest):
                if a.kind == "name" and self._form(a)[1] == _ATOM:
                    return _derivative(self._set(a), by, self._d), _FRACTION
                return _derivative("", by, self._d) + _fenced(self._set(a)), _FRACTION
            case "where", [test, a, b]:
                rows = [[self._set(a), _operator("if") + self._set(test)], [self._set(b), _operator("otherwise")]]
                return f"<mrow><mo>{{</mo>{_table(rows, 'text-align: left; text-align: -webkit-left')}</mrow>", _COMMON
            case "integral", [a, *rest]:
                return self._integral(self._set(a, _PRODUCT), rest), _PRODUCT
        markup, level = self._name(name) if self._declares(name) or "_" in name else (_leaf("mi", name), _ATOM)
        if level < _ATOM:
            return _node("msub", f"{markup}<mo>|</mo>", self._list(args)), _FRACTION
        return markup + _fenced(self._list(args)), _ATOM

    def _orders(self, args: Sequence[Syntax]) -> list[tuple[str, int]]:
        """The coordinates and orders of `diff`, or none if an order is not written as a whole number."""
        by: list[tuple[str, int]] = []
        for arg in args:
            if arg.kind == "name" and arg.words[0] in self.coordinates:
                by.append((arg.words[0], 1))
            elif by and arg.kind == "number" and arg.words[0].isdecimal():
                by[-1] = by[-1][0], int(arg.words[0])
            else:
                return []
        return by

    def _integral(self, integrand: str, rest: Sequence[Syntax]) -> str:
        sign, d = '<mo largeop="true">∫</mo>', f'{_THIN}<mi mathvariant="normal">d</mi>'
        if len(rest) == 3 and rest[0].kind != "keyword":
            return _node("msubsup", sign, *map(self._set, rest[1:])) + integrand + d + self._set(rest[0])
        measure = "S" if any(own.words == ("on",) for own in rest) else "V"
        place = self._list([own.children[0] for own in rest])
        return (_node("msub", sign, place) if rest else sign) + integrand + d + _leaf("mi", measure)


def _parts(source: Source, is_equation: bool) -> list[Syntax]:
    return [part for part in parse_equation(source) if part] if is_equation else [parse_expression(source)]


def _depth(level: Sequence[Syntax]) -> int:
    depth = 0
    while level:
        depth, level = depth + 1, [child for syntax in level for child in syntax.children]
    return depth
