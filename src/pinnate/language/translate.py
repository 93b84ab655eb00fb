"""A syntax tree to nodes: the meaning of each form and each built-in function."""

import math
from collections.abc import Callable
from functools import partial, reduce
from itertools import groupby, pairwise
from typing import TYPE_CHECKING

from pinnate.errors import ProblemError
from pinnate.language import algebra, integrals, limits, shapes, tensors, zones
from pinnate.language.calculus import SLOPES, move
from pinnate.language.nodes import BOUNDARY, ZERO, Node, constant, coordinate, walk
from pinnate.language.parser import Syntax
from pinnate.language.source import ExpressionError, Source, did_you_mean, shorten
from pinnate.language.tensors import Tensor, each, kind, scalar

if TYPE_CHECKING:
    from pinnate.language.scope import Scope

_SCALAR: dict[str, Callable[[Node], Node]] = {
    **{name: partial(algebra.elementary, name) for name in SLOPES},
    "abs": algebra.modulus,
    "sign": algebra.sign,
}
_BY_ENTRY = {"re": algebra.re, "im": algebra.im, "conj": algebra.conj}
_OPERATORS = {**dict.fromkeys(("grad", "div", "lap", "curl", "dn", "transpose", "trace"), 1), "dot": 2, "cross": 2}
# The least and the most arguments of each function.
FUNCTIONS: dict[str, tuple[int, float]] = {
    **dict.fromkeys([*_SCALAR, *_BY_ENTRY], (1, 1)),
    **{name: (count, count) for name, count in _OPERATORS.items()},
    **dict.fromkeys(("min", "max", "diff"), (2, math.inf)),
    "atan2": (2, 2),
    "where": (3, 3),
    "identity": (0, 1),
    **dict.fromkeys(("inside", "outside", "jump"), (1, 1)),
    **dict.fromkeys([*shapes.SHAPES, "mesh", "integral"], (1, math.inf)),
}
_OTHER_NAMES = {
    "ln": "log",
    "arcsin": "asin",
    "arccos": "acos",
    "arctan": "atan",
    "arctan2": "atan2",
    "real": "re",
    "imag": "im",
    "laplacian": "lap",
    "laplace": "lap",
    "Derivative": "diff",
    "D": "diff",
    "d": "diff",
    "heaviside": "where(x < 0, 0, 1)",
    "Heaviside": "where(x < 0, 0, 1)",
    "if": "where",
    "Piecewise": "where",
    "pow": "a^b",
    "log10": "log(x)/log(10)",
    "norm": "sqrt(dot(U, U))",
    "tr": "trace",
    "circle": "disk",
    "sphere": "ball",
    "integrate": "integral",
    "int": "integral",
}


class Translator:
    """Translates the syntax of one piece of text, and quotes it in errors."""

    def __init__(self, scope: "Scope", source: Source) -> None:
        scope.budget.next_expression()
        self.scope = scope
        self.source = source
        self.branches = 0  # How many branches of `where` enclose the syntax at hand.
        self.locals: dict[str, int] = {}  # The variables of the integrals that do, each as a further coordinate.

    def whole(self, syntax: Syntax, conditions: bool = False) -> Tensor:
        try:
            return self.visit(syntax, conditions)
        except RecursionError:  # Within the limit, but the caller's own stack was already deep.
            raise self.source.error(f"this is nested too deeply: the limit is {limits.NESTING} levels") from None

    def place(self, syntax: Syntax) -> Node:
        parts = []
        for word, child in zip(syntax.words, syntax.children, strict=True):
            condition = self.as_condition(child, self.whole(child, conditions=True))
            parts.append(shapes.surfaces(condition) if word == "on" else shapes.volume(condition))
        node = algebra.logical("and", *parts)
        if node.degree or node.has_normal or node.zoned or node.axes >> len(self.scope.axes):
            raise self.error("a place may depend only on coordinates and constants", syntax)
        return node

    def error(self, message: str, syntax: Syntax) -> ProblemError:
        return self.source.error(message, syntax.start, syntax.end)

    def visit(self, syntax: Syntax, conditions: bool = False) -> Tensor:
        try:
            value: Tensor = getattr(self, "_" + syntax.kind)(syntax)
            self.scope.budget.spend(value.size)
        except ExpressionError as error:
            raise self.error(str(error), syntax) from None
        if not conditions and value.flat[0].is_condition:
            raise self.error("this is a condition, not a value. Write `where(condition, 1, 0)`", syntax)
        if not self.branches and syntax.kind != "name":
            for part in (part for node in value.flat for part in (algebra.re(node), algebra.im(node))):
                if part.is_literal and not math.isfinite(part.payload):
                    cause = "not a real number" if math.isnan(part.payload) else "infinite, or too large for float64"
                    raise self.error(f"this constant is not finite: it is {cause}", syntax)
        return value

    def as_condition(self, syntax: Syntax, value: Tensor) -> Node:
        if not value.flat[0].is_condition:
            raise self.error(f"this is {kind(value)}, but a condition is needed, such as `x = 0` or `x < 1`", syntax)
        return value.item()

    def condition(self, syntax: Syntax) -> Node:
        return self.as_condition(syntax, self.visit(syntax, conditions=True))

    def as_scalar(self, syntax: Syntax, value: Tensor) -> Node:
        if value.ndim:
            hint = " The length of a vector is `sqrt(dot(U, U))`." if value.ndim == 1 else ""
            raise self.error(f"this is {kind(value)}, but a scalar is needed.{hint}", syntax)
        return value.item()

    def integer(self, syntax: Syntax, low: int, high: int, what: str) -> int:
        node = self.as_scalar(syntax, self.visit(syntax))
        if not node.is_literal or not node.payload.is_integer() or not low <= node.payload <= high:
            raise self.error(f"{what} must be a whole number from {low} to {high}", syntax)
        return int(node.payload)

    def _number(self, syntax: Syntax) -> Tensor:
        text = syntax.words[0]
        return scalar(algebra.pair(ZERO, constant(float(text[:-1]))) if text[-1] in "jJ" else constant(float(text)))

    def _name(self, syntax: Syntax) -> Tensor:
        name = syntax.words[0]
        return scalar(coordinate(self.locals[name])) if name in self.locals else self.scope.lookup(name)

    def _path(self, syntax: Syntax) -> Tensor:
        raise ExpressionError("a name in quotes is not a value")

    def _keyword(self, syntax: Syntax) -> Tensor:
        raise ExpressionError(f"`{syntax.words[0]}=` is out of place here")

    def _negative(self, syntax: Syntax) -> Tensor:
        return each(algebra.neg, self.visit(syntax.children[0]))

    def _arithmetic(self, syntax: Syntax) -> Tensor:
        value = self.visit(syntax.children[0], conditions=True)
        if value.flat[0].is_condition or syntax.words[0] == "&":
            return self._combination(syntax, value)
        for symbol, child in zip(syntax.words, syntax.children[1:], strict=True):
            operand = self.visit(child)
            if symbol == "/" and not self.branches and operand.flat[0] is ZERO:
                raise self.error("division by zero: the result is not finite", child)
            value = tensors.arithmetic(symbol, value, operand)
            self.scope.budget.spend(value.size)
        return value

    _power = _arithmetic

    def _combination(self, syntax: Syntax, first: Tensor) -> Tensor:
        """Shapes that are joined by `+`, `-` and `&`. A run of one symbol is one operation, however long."""
        node = first.flat[0]
        for symbol, run in groupby(zip(syntax.words, syntax.children[1:], strict=True), lambda pair: pair[0]):
            node = shapes.combined(symbol, [node, *(self.visit(child, conditions=True).flat[0] for _, child in run)])
        return scalar(node)

    def _equation(self, syntax: Syntax) -> Tensor:
        left, right = map(self.visit, syntax.children)
        tensors.require_alike(left, right, "the two sides of an equation")
        return each(algebra.sub, left, right)

    def _list(self, syntax: Syntax) -> Tensor:
        return tensors.stack(list(map(self.visit, syntax.children)))

    def _index(self, syntax: Syntax) -> Tensor:
        value = self.visit(syntax.children[0])
        for index in syntax.children[1:]:
            if not value.ndim:
                raise self.error("a scalar has no entries to index. Round brackets group and call", index)
            value = value[self.integer(index, 0, len(value) - 1, "this index"), ...]
        return value

    def _compare(self, syntax: Syntax) -> Tensor:
        sides = [self.as_scalar(child, self.visit(child)) for child in syntax.children]
        links = []
        for symbol, (a, b) in zip(syntax.words, pairwise(sides), strict=True):
            op = {"<": "lt", ">": "lt", "<=": "le", ">=": "le"}.get(symbol, "eq")
            link = algebra.compare(op, b, a) if ">" in symbol else algebra.compare(op, a, b)
            links.append(algebra.logical("not", link) if symbol == "!=" else link)
        return scalar(algebra.logical("and", *links))

    def _logical(self, syntax: Syntax) -> Tensor:
        return scalar(algebra.logical(syntax.kind, *map(self.condition, syntax.children)))

    _and = _or = _not = _logical

    def _call(self, syntax: Syntax) -> Tensor:
        name, children = syntax.words[0], syntax.children
        if self.scope.declares(name):
            return self._elsewhere(name, children)
        if name not in FUNCTIONS:
            raise ExpressionError(_unknown_function(name))
        least, most = FUNCTIONS[name]
        if not least <= len(children) <= most:
            count = f"at least {least}" if most == math.inf else f"at most {most}" if least < most else least
            raise ExpressionError(f"`{name}` takes {count} argument{'s' * (most > 1)}, not {len(children)}")
        if name == "where":
            return self._where(*children)
        if name in ("integral", "mesh"):
            return getattr(self, f"_{name}")(*children)
        if name == "diff":
            return self._diff(self.visit(children[0]), children[1:])
        if name == "identity":
            return self.scope.operators.identity(*(self.integer(child, 1, 256, "the size") for child in children))
        values = list(map(self.visit, children))
        if name in shapes.SHAPES:
            return self.scope.shape(shapes.primitive(name, values))
        if name in ("inside", "outside"):
            return each(partial(zones.on_side, side=name), *values)
        if name == "jump":
            return each(zones.jump, *values)
        if name in _OPERATORS:
            return getattr(self.scope.operators, name)(*values)
        if name in _BY_ENTRY:
            return each(_BY_ENTRY[name], *values)
        args = list(map(self.as_scalar, children, values))
        return scalar(_SCALAR[name](*args) if name in _SCALAR else reduce(partial(algebra.real_function, name), args))

    def _where(self, test: Syntax, first: Syntax, second: Syntax) -> Tensor:
        condition = self.condition(test)
        if BOUNDARY in walk([condition], lambda node: node.is_condition):
            raise self.error("`boundary` can be used only in the place of an equation", test)
        self.branches += 1
        a, b = self.visit(first), self.visit(second)
        self.branches -= 1
        tensors.require_alike(a, b, "the two branches of `where`")
        if self.scope.world and (holds := self.scope.world.sides(condition)):
            return each(zones.by_zone, *(a if own else b for own in holds))
        return each(partial(algebra.where, condition), a, b)

    def _mesh(self, path: Syntax, *rest: Syntax) -> Tensor:
        scales = [self.visit(own.children[0] if own.kind == "keyword" else own) for own in rest] or [
            scalar(constant(1))
        ]
        scale = scales[0].flat[0]
        if path.kind != "path" or len(scales) > 1 or scales[0].ndim or not scale.is_literal or scale.payload <= 0:
            raise ExpressionError('this shape is written `mesh("part.stl")`, or `mesh("part.stl", scale=0.001)`')
        assert self.scope.meshes is not None
        return self.scope.shape(shapes.made(self.scope.meshes, path.words[0][1:-1], scale.payload))

    def _integral(self, integrand: Syntax, *rest: Syntax) -> Tensor:
        scope = self.scope
        if all(own.kind == "keyword" for own in rest):
            words, conditions = tuple(own.words[0] for own in rest), tuple(own.children[0] for own in rest)
            place = self.place(Syntax("place", words, conditions, rest[0].start, rest[-1].end)) if rest else None
            return each(partial(scope.integral, place=place), self.visit(integrand))
        if len(rest) != 3 or rest[0].kind != "name" or rest[0].words[0] in scope.unknowns:
            raise ExpressionError(
                "an integral is written `integral(f)`, `integral(f, on=boundary)`, `integral(f, in=copper)`, or "
                "`integral(f, s, a, b)` with a new name `s`"
            )
        ends = [scope.pointwise(algebra.real(self.as_scalar(end, self.visit(end)), "a limit")) for end in rest[1:]]
        if any(end.degree or end.has_normal for end in ends):
            raise ExpressionError("the limits of an integral may depend only on coordinates and constants")
        outer, local, axis = self.locals, len(scope.axes) + len(self.locals), self._axis(rest[0])
        self.locals = outer | {rest[0].words[0] if axis is None else f"{local}": local}
        value = each(scope.pointwise, self.visit(integrand))
        self.locals = outer
        if axis is not None:  # Over a coordinate itself, as in `integral(u, x, 0, 1)`.
            value = each(lambda node: move(node, {axis: coordinate(local)}, scope.budget), value)
        return each(lambda node: integrals.over_line(node, local, ends[0], ends[1], scope.bounds, scope.budget), value)

    def _axis(self, syntax: Syntax) -> int | None:
        is_coordinate = syntax.kind == "name" and syntax.words[0] not in self.locals
        return self.scope.axes.get(syntax.words[0]) if is_coordinate else None

    def _diff(self, value: Tensor, children: tuple[Syntax, ...]) -> Tensor:
        axes: list[int] = []
        for before, child in pairwise((None, *children)):
            assert child is not None
            if (axis := self._axis(child)) is not None:
                axes.append(axis)
            elif before is not None and self._axis(before) is not None:
                axes += [axes.pop()] * self.integer(child, 0, limits.ORDER, "the order of a derivative")
            else:
                raise self.error(f"a coordinate is needed here: {shorten(', '.join(self.scope.axes))}", child)
        if len(axes) > limits.ORDER:
            raise ExpressionError(f"this derivative's order is too high: the limit is {limits.ORDER}")
        return each(lambda node: reduce(self.scope.derivative, axes, node), value)

    def _elsewhere(self, name: str, children: tuple[Syntax, ...]) -> Tensor:
        """`u(x=0)`: an unknown, a derivative or a definition at another point."""
        if not children or any(child.words != ("=",) for child in children):
            hidden = f", and hides the built-in `{name}`" if name in FUNCTIONS else ""
            raise ExpressionError(
                f"`{name}` is not a function{hidden}. Write `{name}` alone for its value, `{name}*(...)` for "
                f"multiplication, or `{name}({next(iter(self.scope.axes))}=0)` for its value at another point"
            )
        positions: dict[int, Node] = {}
        for target, position in (child.children for child in children):
            axis = self._axis(target)
            if axis is None or axis in positions:
                raise self.error(f"name a coordinate here, each once: {shorten(', '.join(self.scope.axes))}", target)
            positions[axis] = algebra.real(self.as_scalar(position, self.visit(position)), "a coordinate")
            if positions[axis].degree or positions[axis].has_normal or positions[axis].zoned:
                raise self.error("another point may depend only on coordinates and constants", position)
        value = self.scope.lookup(name)
        if any(node.has_normal or node.is_condition for node in value.flat):
            raise ExpressionError("a normal or a condition cannot be taken at another point")
        return each(lambda node: move(self.scope.pointwise(node), positions, self.scope.budget), value)


def _unknown_function(name: str) -> str:
    if name in ("pi", "π"):
        return f"`{name}` is not a function. For multiplication, write `{name}*(...)`"
    hint = f" Use `{_OTHER_NAMES[name]}`." if name in _OTHER_NAMES else did_you_mean(name, FUNCTIONS)
    return f"`{shorten(name)}` is not a known function.{hint}"
