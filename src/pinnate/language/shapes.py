"""Shapes in the language: conditions that can also be added, subtracted and intersected."""

from collections.abc import Callable, Sequence
from typing import Any

from pinnate import shapes
from pinnate.errors import ProblemError
from pinnate.language import algebra
from pinnate.language.calculus import replace
from pinnate.language.nodes import Node, intern, shape, surface, walk
from pinnate.language.source import ExpressionError
from pinnate.language.tensors import Tensor

# For each shape: its class, its form, and the length of each argument, where a number has none.
SHAPES: dict[str, tuple[str, str, tuple[int, ...]]] = {
    "rectangle": ("Rectangle", "x0, y0, x1, y1", (0,) * 4),
    "disk": ("Disk", "cx, cy, r", (0,) * 3),
    "ellipse": ("Ellipse", "cx, cy, a, b", (0,) * 4),
    "polygon": ("Polygon", "[x, y], [x, y], [x, y], ...", ()),
    "cuboid": ("Cuboid", "x0, y0, z0, x1, y1, z1", (0,) * 6),
    "ball": ("Ball", "cx, cy, cz, r", (0,) * 4),
    "cylinder": ("Cylinder", "[x0, y0, z0], [x1, y1, z1], r", (3, 3, 0)),
}


def primitive(name: str, values: Sequence[Tensor]) -> shapes.Solid:
    kind, form, lengths = SHAPES[name]
    if not lengths and len(values) == 1 and values[0].ndim == 2:  # the vertices as one list
        values = list(values[0])
    if [value.shape for value in values] != [(n,) if n else () for n in lengths or [2] * max(3, len(values))]:
        raise ExpressionError(f"this shape is written `{name}({form})`")
    if not all(node.is_literal for value in values for node in value.flat):
        raise ExpressionError("a shape is made of real numbers, which depend on no coordinate, parameter or unknown")
    numbers = [tuple(node.payload for node in value) if value.ndim else value.item().payload for value in values]
    return made(getattr(shapes, kind), *(numbers if lengths else [tuple(numbers)]))


def made(maker: Callable[..., shapes.Solid], *arguments: Any) -> shapes.Solid:
    try:
        return maker(*arguments)
    except ProblemError as error:  # so that the text is quoted
        raise ExpressionError(str(error).removesuffix(".")) from None


def is_shape(node: Node) -> bool:
    return node.op in ("shape", "region")


def region(condition: Node) -> Node:
    """A condition that acts as a shape: `on` means its surface."""
    return condition if is_shape(condition) else intern("region", (condition,))


def combined(symbol: str, operands: Sequence[Node]) -> Node:
    """The union, the intersection, or the first less all the others."""
    if not any(map(is_shape, operands)) or not all(node.is_condition for node in operands) or symbol in "*/^":
        raise ExpressionError(
            "shapes combine with each other by `+`, `-` and `&`. Join conditions with `and` or `or`, and for a value "
            "write `where(condition, 1, 0)`"
        )
    if all(node.op == "shape" for node in operands):
        first, *rest = (node.payload for node in operands)
        if symbol == "-":
            solid = made(shapes.Difference, first, rest[0] if len(rest) == 1 else made(shapes.Union, *rest))
        else:
            solid = made(shapes.Union if symbol == "+" else shapes.Intersection, first, *rest)
        return shape(solid, (arg.payload for arg in operands[0].args))
    first, *rest = map(volume, operands)
    rest = [algebra.logical("not", node) for node in rest] if symbol == "-" else rest
    return region(algebra.logical("or" if symbol == "+" else "and", first, *rest))


def volume(condition: Node) -> Node:
    """The condition as `in` reads it."""
    marked = [node for node in walk([condition], lambda node: node.is_condition) if node.op == "region"]
    return replace(condition, {node: node.args[0] for node in marked})


def surfaces(condition: Node) -> Node:
    """The condition as `on` reads it."""
    steps = walk([condition], lambda node: node.is_condition and not is_shape(node))
    return replace(condition, {node: surface(volume(node)) for node in steps if is_shape(node)})
