"""Tokens to a syntax tree, by precedence climbing.

A run of one precedence, such as a long sum, is one node with many children. So the depth of the tree, and of every
recursion over it, is bounded by the nesting limit and not by the length of the text.
"""

from collections.abc import Iterator
from typing import NamedTuple

from pinnate.errors import ProblemError
from pinnate.language import limits
from pinnate.language.source import Source, shorten
from pinnate.language.tokens import Token, tokenise

_OR, _AND, _COMPARE, _COMMON, _SUM, _PRODUCT, _POWER = range(7)
_KINDS = ("or", "and", "compare", "arithmetic", "arithmetic", "arithmetic", "power")
_PRECEDENCE = {
    "or": _OR,
    "and": _AND,
    "&": _COMMON,
    "+": _SUM,
    "-": _SUM,
    "*": _PRODUCT,
    "/": _PRODUCT,
    "^": _POWER,
    **dict.fromkeys(("<", "<=", ">", ">=", "=", "!="), _COMPARE),
}
_KEYWORDS = {"integral": ("on", "in"), "mesh": ("scale",)}
_CLOSING = {"(": ")", "[": "]"}


class Syntax(NamedTuple):
    """`words` holds a leaf's text, a call's name, or the operators between the children."""

    kind: str  # number, name, path, call, keyword, list, index, negative, not, place, or one of _KINDS
    words: tuple[str, ...]
    children: tuple["Syntax", ...]
    start: int
    end: int

    def descendants(self) -> Iterator["Syntax"]:
        stack = [self]
        while stack:
            syntax = stack.pop()
            yield syntax
            stack.extend(syntax.children)


def parse_expression(source: Source) -> Syntax:
    """A value or a condition."""
    parser = _Parser(source)
    syntax = parser.whole(_OR)
    parser.finish()
    return syntax


def parse_equation(source: Source) -> tuple[Syntax, Syntax, Syntax | None]:
    """The left side, the right side and the place."""
    parser = _Parser(source)
    left = parser.whole(_SUM)
    if parser.next.text != "=":
        if parser.next.kind == "end" or parser.next.text in ("on", "in") or parser.next.text in _PRECEDENCE:
            raise parser.error("an equation needs `=` between its two sides, as in `u_xx + 1 = 0`")
        raise parser.unexpected()
    parser.take()
    if parser.next.text in ("on", "in") and parser.tokens[parser.at + 1].kind == "name":
        raise parser.error("the right side is missing")
    right = parser.whole(_SUM)
    place = None
    if parser.next.text in ("on", "in"):
        place = parser.place()
    elif parser.next.text in ("=", "and"):
        raise parser.error("an equation has one `=`. Give each its own entry, and put `on` before a place")
    elif parser.next.text in ("at", "for", "if", "when", "where", ","):
        raise parser.error("a place starts with `on` or `in`, as in `u = 0 on x = 0`")
    parser.finish()
    return left, right, place


class _Parser:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.tokens = tokenise(source)
        self.at = 0
        self.brackets = 0
        self.prefixes = 0

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    def take(self) -> Token:
        self.at += 1
        return self.tokens[self.at - 1]

    def error(self, message: str) -> ProblemError:
        return self.source.error(message, self.next.start, self.next.end)

    def too_deep(self) -> ProblemError:
        return self.error(f"this is nested too deeply: the limit is {limits.NESTING} levels")

    def unexpected(self) -> ProblemError:
        """The error for a token that follows a complete value."""
        token, before = self.next, self.tokens[self.at - 1]
        if token.text in ("on", "in"):
            return self.error("a place goes once, at the end of an equation. Join its parts with `and` or `or`")
        if token.text in ("if", "else"):
            return self.error("a piecewise value is written `where(x < 1, a, b)`")
        if token.kind != "symbol" or token.text == "(":
            product = shorten(f"{before.text}*{token.text}")
            imaginary = " The imaginary unit is `1j`." if token.text == "i" else ""
            return self.error(f"an operator is missing. For multiplication, write `{product}`.{imaginary}")
        if token.text == "," and before.kind == "number":
            return self.error("unexpected `,`. Decimals take a point, as in `0.5`")
        return self.error(f"unexpected `{token.text}`")

    def finish(self) -> None:
        if self.next.kind != "end":
            raise self.unexpected()

    def whole(self, lowest: int) -> Syntax:
        try:
            return self.expression(lowest)
        except RecursionError:  # Within the limit, but the caller's own stack was already deep.
            raise self.too_deep() from None

    def expression(self, lowest: int) -> Syntax:
        """The longest expression whose operators bind at least as tightly as `lowest`."""
        token = self.next
        if token.text in ("-", "+"):
            self.take()
            left = self.prefixed(_POWER)
            if token.text == "-":
                left = Syntax("negative", (), (left,), token.start, left.end)
        elif token.text == "not":
            self.take()
            left = self.prefixed(_COMPARE)
            left = Syntax("not", (), (left,), token.start, left.end)
        else:
            left = self.operand()
        while (level := _PRECEDENCE.get(self.next.text, -1)) >= lowest:
            words, children = [], [left]
            while _PRECEDENCE.get(self.next.text) == level:
                words.append(self.take().text)
                children.append(self.prefixed(_POWER) if level == _POWER else self.expression(level + 1))
            left = Syntax(_KINDS[level], tuple(words), tuple(children), left.start, children[-1].end)
        return left

    def place(self) -> Syntax:
        """`on` or `in` and a condition. Both may come, as in `on t = 0 in copper`."""
        start, words, conditions = self.next.start, [], []
        while self.next.text in ("on", "in") and self.next.text not in words:
            words.append(self.take().text)
            conditions.append(self.whole(_OR))
        return Syntax("place", tuple(words), tuple(conditions), start, conditions[-1].end)

    def prefixed(self, lowest: int) -> Syntax:
        """What follows a sign, `not` or `^`. These nest with no brackets."""
        self.prefixes += 1
        if self.prefixes > limits.NESTING:
            raise self.too_deep()
        syntax = self.expression(lowest)
        self.prefixes -= 1
        return syntax

    def operand(self) -> Syntax:
        token = self.next
        if token.kind in ("number", "name", "path"):
            self.take()
            syntax = Syntax(token.kind, (token.text,), (), token.start, token.end)
            if token.kind == "name" and self.next.text == "(":
                items, end = self.items(_KEYWORDS.get(token.text, ()))
                syntax = Syntax("call", (token.text,), items, token.start, end)
        elif token.text == "[":
            items, end = self.items()
            syntax = Syntax("list", (), items, token.start, end)
        elif token.text == "(":
            items, end = self.items()
            if len(items) != 1:
                message = "round brackets hold one value. A vector is written `[a, b]`, and a decimal `0.5`"
                raise self.source.error(message, token.start, end)
            syntax = items[0]._replace(start=token.start, end=end)
        else:
            raise self.error("a value is missing " + (f"before `{token.text}`" if token.text else "at the end"))
        indices: list[Syntax] = []
        while self.next.text == "[":
            items, end = self.items()
            if not items:
                raise self.source.error("an index is missing", end - 1)
            indices += items
        return Syntax("index", (), (syntax, *indices), syntax.start, end) if indices else syntax

    def items(self, keywords: tuple[str, ...] = ()) -> tuple[tuple[Syntax, ...], int]:
        """The comma-separated contents of a pair of brackets, and where they end."""
        self.brackets += 1
        if self.brackets > limits.NESTING:
            raise self.too_deep()
        opening = self.take()
        items = []
        while self.next.text != _CLOSING[opening.text]:
            if self.next.kind == "end" or self.next.text in _CLOSING.values():
                raise self.source.error(f"this `{opening.text}` is never closed", opening.start)
            if self.next.text in keywords and self.tokens[self.at + 1].text == "=":
                word, _, value = self.take(), self.take(), self.expression(_OR)
                items.append(Syntax("keyword", (word.text,), (value,), word.start, value.end))
            else:
                items.append(self.expression(_OR))
            if self.next.text == ",":
                self.take()
            elif self.next.text in ("on", "in"):
                raise self.source.error(f"this `{opening.text}` is not closed before the place", opening.start)
            elif self.next.kind != "end" and self.next.text not in _CLOSING.values():
                raise self.unexpected()
        self.brackets -= 1
        return tuple(items), self.take().end
