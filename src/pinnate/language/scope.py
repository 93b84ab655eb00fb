"""What the names of a problem mean."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from pinnate.errors import ProblemError
from pinnate.language import algebra, integrals, limits, nodes, probes, shapes, zones
from pinnate.language.calculus import differentiate
from pinnate.language.definitions import Definition, origin_of
from pinnate.language.formula import Formula
from pinnate.language.limits import Budget
from pinnate.language.nodes import Leaf, Node
from pinnate.language.parser import Syntax, parse_equation, parse_expression
from pinnate.language.source import ExpressionError, Source, did_you_mean, shorten
from pinnate.language.tensors import Operators, Tensor, scalar
from pinnate.language.translate import FUNCTIONS, Translator
from pinnate.shapes import Solid

TIME = "t"
_NORMALS = ("nx", "ny", "nz")
_HINTS = {
    **dict.fromkeys("ijI", "Give it a value under [define], or write `1j` for the imaginary unit."),
    **dict.fromkeys("eE", "Give it a value under [define], or write `exp(x)` for the exponential."),
    **dict.fromkeys(("inf", "oo", "nan"), "Constants and ranges must be finite."),
    **dict.fromkeys("txyz", "If it is a coordinate, give its range under [domain]."),
}


@dataclass(frozen=True)
class Unknown:
    """A declared field, or a constant to find, which has no axes.

    Its real part is the component `first`, and its imaginary part, if any, the next. If it is in `pieces`, one for
    each zone, they follow one another.
    """

    name: str
    axes: tuple[int, ...]
    first: int
    is_complex: bool = False
    pieces: int = 1

    @property
    def components(self) -> tuple[str, ...]:
        return ((f"re({self.name})", f"im({self.name})") if self.is_complex else (self.name,)) * self.pieces


@dataclass(eq=False)
class Scope:
    """Turns text into nodes. Definitions are resolved when first used, so they may come in any order.

    While the ranges themselves are being read there are no `bounds`, and jumps are not looked for. While the zones are,
    there is no `world`.
    """

    coordinates: Sequence[str]
    declared: Sequence[Unknown]
    definitions: Mapping[str, Definition]
    bounds: probes.Bounds | None = None
    parameters: Collection[str] = ()
    meshes: Callable[[str, float], Solid] | None = None
    world: zones.World | None = None

    def __post_init__(self) -> None:
        self.axes = {name: axis for axis, name in enumerate(self.coordinates)}
        self.unknowns = {unknown.name: unknown for unknown in self.declared}
        self.budget = Budget()
        space = tuple(axis for name, axis in self.axes.items() if name != TIME and name not in self.parameters)
        self.operators = Operators(space, self.derivative, self.budget)
        self._names = (tuple(self.coordinates), tuple(name for own in self.declared for name in own.components))
        self._values: dict[str, Tensor] = {}
        self._sizes: dict[str, int] = {}
        self.switches: list[Node] = []  # The conditions of `where` in what was last refused a derivative.

    def formula(self, node: Node) -> Formula:
        return Formula(node, self._names)

    def expression(self, source: Source, conditions: bool = False) -> Tensor:
        """A scalar, a vector or a matrix; or a condition, if those are allowed."""
        syntax = parse_expression(source)
        return self._translator(source, syntax).whole(syntax, conditions)

    def number(self, source: Source) -> float:
        value = self.expression(source)
        if value.ndim or not algebra.re(value.item()).is_literal or algebra.im(value.item()) is not nodes.ZERO:
            raise source.error("this must be one real number that depends on no coordinate or unknown")
        if not math.isfinite(number := algebra.re(value.item()).payload):
            raise source.error("this is not a finite number")
        return float(number)

    def equation(self, source: Source) -> tuple[Tensor, Node | None, str]:
        """Left minus right, the condition of its place, and the text of the place."""
        left, right, place = parse_equation(source)
        translator = self._translator(source, left, right, *([place] if place else []))
        difference = translator.whole(Syntax("equation", (), (left, right), left.start, right.end))
        if place is None:
            return difference, None, ""
        return difference, translator.place(place), source.text[right.end :].strip()

    def derivative(self, node: Node, axis: int) -> Node:
        if self.bounds is not None and not node.axes >> len(self.axes):
            count = len(self.world) if self.world else 1
            for zone in range(count if node.zoned else 1):
                own = zones.settled(node, zone, zone, zone)
                within = self.world.contains(zone if node.zoned else None) if self.world else None
                if probes.jumps(own, axis, self.bounds, self.budget, within):
                    self.switches = [step.args[0] for step in nodes.walk([own]) if step.op == "where"]
                    raise ExpressionError(
                        f"what is differentiated here jumps along `{self.coordinates[axis]}`, so it has no derivative "
                        "there. A `where` or `sign` can jump, as can the slope of `abs`, `min`, `max` or a table. For "
                        "different materials use [regions]; otherwise smooth the jump, for example with `tanh`"
                    )
        return differentiate(node, axis, self.budget)

    def pointwise(self, node: Node) -> Node:
        """The expression with its zone chosen by the point."""
        return zones.anywhere(node, self.world)

    def shape(self, solid: Solid) -> Tensor:
        space = self.operators.axes
        if self.bounds is not None and len(space) != solid.dimension:
            names = ", ".join(self.coordinates[axis] for axis in space) or "none"
            raise ExpressionError(f"this shape has {solid.dimension} dimensions, and the space coordinates are {names}")
        return scalar(nodes.shape(solid, space if len(space) == solid.dimension else range(solid.dimension)))

    def integral(self, integrand: Node, place: Node | None) -> Node:
        """Over the spatial domain, or a place in it."""
        if not (space := self.operators.axes) or self.world is None:
            cause = "cannot be used here" if space else "acts in space, but [domain] has no coordinate other than time"
            raise ExpressionError(f"`integral(f)` {cause}. Over a range, write `integral(f, s, a, b)`")
        return integrals.over_place(integrand, place, self.world, space, self.bounds or (), self.budget)

    def _box(self) -> Tensor:
        space = self.operators.axes
        if self.bounds is None or len(space) not in (2, 3):
            raise ExpressionError("`box` needs a range under [domain] for each of two or three space coordinates")
        ends = [scalar(nodes.constant(self.bounds[axis][end])) for end in (0, 1) for axis in space]
        return self.shape(shapes.primitive("rectangle" if len(space) == 2 else "cuboid", ends))

    def subscripts(self, name: str) -> tuple[Unknown, list[int]] | None:
        """The unknown and the axes, if the name reads as a derivative."""
        stem, _, letters = name.rpartition("_")
        if stem in self.unknowns and self.unknowns[stem].axes and letters and set(letters) <= self.axes.keys():
            return self.unknowns[stem], [self.axes[letter] for letter in letters]
        return None

    def declares(self, name: str) -> bool:
        return name in self.axes or name in self.unknowns or name in self.definitions or bool(self.subscripts(name))

    def lookup(self, name: str) -> Tensor:
        if name in self.definitions:
            return self._values[name]
        if name in self.axes:
            return scalar(nodes.coordinate(self.axes[name]))
        if name in self.unknowns:
            return scalar(self._read(self.unknowns[name], []))
        if derivative := self.subscripts(name):
            return scalar(self._read(*derivative))
        if name in ("pi", "π"):
            return scalar(nodes.constant(math.pi))
        if name == "boundary":
            return scalar(nodes.BOUNDARY)
        if name == "box":
            return self._box()
        if name in ("normal", "identity"):
            return getattr(self.operators, name)()
        if name in _NORMALS:
            return scalar(nodes.normal_component(self._normal_axis(name)))
        raise ExpressionError(self._undefined(name))

    def _read(self, unknown: Unknown, axes: list[int]) -> Node:
        indices = range(unknown.first, unknown.first + len(unknown.components))
        parts = [nodes.read(Leaf(index, unknown.axes, (0,) * len(self.axes))) for index in indices]
        node = zones.by_zone(*(map(algebra.pair, parts[::2], parts[1::2]) if unknown.is_complex else parts))
        for axis in axes:
            node = self.subscript(node, axis)
        return node

    def subscript(self, node: Node, axis: int) -> Node:
        return differentiate(node, axis, self.budget)

    def _normal_axis(self, name: str) -> int:
        if name[1] in self.axes:
            return self.axes[name[1]]
        space, position = self.operators.axes, _NORMALS.index(name)
        if position < len(space) and not any(letter in self.axes for letter in "xyz"):
            return space[position]
        raise ExpressionError(f"`{name}` is not defined, as there is no coordinate `{name[1]}`. Use `normal[0]`")

    def _undefined(self, name: str) -> str:
        if name in FUNCTIONS:
            return f"`{name}` is a function: write `{name}(...)`"
        stem, _, letters = name.rpartition("_")
        if stem in self.unknowns and letters in self.axes:
            hint = f"Subscripts are for one-letter coordinates: write `diff({stem}, {letters})`."
        elif stem in self.unknowns and letters:
            hint = f"As a derivative, each subscript must be one of the coordinates: {shorten(', '.join(self.axes))}."
        elif self.declares(stem) and letters and all(letter in self.axes for letter in letters):
            hint = f"Subscripts apply only to unknowns: write `diff({stem}, {', '.join(letters)})`."
        elif name[:1] == "d" and name[1:] in self.unknowns:
            hint = f"A derivative is written `{name[1:]}_x` or `diff({name[1:]}, x)`."
        else:
            known = [*self.axes, *self.unknowns, *self.definitions, "pi", "boundary", "normal"]
            splits = (i for i in range(1, min(len(name), 20)) if name[:i] in known and name[i:] in known)
            product = next((f"Did you mean `{name[:i]}*{name[i:]}`?" for i in splits), "")
            hint = _HINTS.get(name) or product or did_you_mean(name, known).strip() or "Give it a value under [define]."
        return f"`{shorten(name)}` is not defined. {shorten(hint, 200)}"

    def _translator(self, source: Source, *parts: Syntax) -> Translator:
        """A translator for syntax whose definitions are all resolved, and whose size is within the limit."""
        names = _names(*parts)
        for name in names:
            self.resolve(name)
        self._expanded_size(source, names)
        return Translator(self, source)

    def _expanded_size(self, source: Source, names: list[str]) -> int:
        size = sum(self._sizes.get(name, 1) for name in names)
        if size > limits.NODES:
            raise source.error(f"this is too large once its definitions are expanded: over {limits.NODES:,} nodes")
        return size

    def resolve(self, name: str) -> None:
        """Translate a definition after all those that it uses: depth first, with a stack of our own."""
        path: dict[str, tuple[Syntax | None, list[str], list[str]]] = {}
        following: str | None = name
        while following is not None or path:
            if following in path:
                loop = [*list(path)[list(path).index(following) :], following]
                raise ProblemError(
                    f"{origin_of(following)}: this definition is circular, as it depends on itself: "
                    f"{shorten(' -> '.join(loop), 200)}. Give one of these a value of its own."
                )
            if following is not None and following in self.definitions and following not in self._values:
                definition = self.definitions[following]
                if isinstance(definition, str):
                    parsed = parse_expression(Source(definition, origin_of(following)))
                    path[following] = (parsed, names := _names(parsed), names.copy())
                    self.budget.next_expression()
                    self.budget.spend(2 * len(names))
                else:
                    path[following] = (None, list(definition.parameters), list(definition.parameters))
            following = None
            if path:
                current, (syntax, names, waiting) = next(reversed(path.items()))
                if waiting:
                    following = waiting.pop()
                else:
                    self._define(current, syntax, names)
                    path.popitem()

    def _define(self, name: str, syntax: Syntax | None, names: list[str]) -> None:
        definition = self.definitions[name]
        if isinstance(definition, str):
            assert syntax is not None
            source = Source(definition, origin_of(name))
            self._sizes[name] = self._expanded_size(source, names)
            self._values[name] = Translator(self, source).whole(syntax, conditions=True)
            return
        for parameter in names:
            is_value = self.declares(parameter) and not self.lookup(parameter).flat[0].is_condition
            if not is_value and not parameter.startswith("["):
                raise ProblemError(
                    f"{origin_of(name)}: its parameter `{shorten(parameter)}` is not defined. Name each parameter "
                    "after a coordinate, an unknown or another definition."
                    + did_you_mean(parameter, [*self.axes, *self.unknowns, *self.definitions])
                )
        self._values[name] = definition.apply([self.lookup(parameter) for parameter in names])


def _names(*parts: Syntax) -> list[str]:
    """An entry for each node of the syntax: the name that it uses, or an empty string."""
    return [s.words[0] if s.kind in ("name", "call") else "" for part in parts for s in part.descendants()]
