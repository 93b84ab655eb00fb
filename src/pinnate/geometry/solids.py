"""A condition on the coordinates of space, as a solid."""

import itertools
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from pinnate.geometry.coordinate import Coordinate
from pinnate.geometry.enclosure import enclose
from pinnate.geometry.logic import CONNECTIVES, all_of, any_of, logic_of, negation
from pinnate.geometry.space import Space, block
from pinnate.language import algebra
from pinnate.language.calculus import differentiate, replace
from pinnate.language.formula import at_points
from pinnate.language.limits import Budget
from pinnate.language.nodes import TWO, ZERO, Node, coordinate, walk
from pinnate.language.source import ExpressionError
from pinnate.shapes import Ball, Cylinder, Difference, Disk, Ellipse, HalfSpace, Level, Solid
from pinnate.shapes.combinations import intersection, union
from pinnate.shapes.pairs import widened

_POLYNOMIAL = ("add", "sub", "neg", "mul", "div", "pow", "const", "coordinate")
_SWITCHES = ("abs", "min", "max", "where")
_MOST_SWITCHES = 6  # Each one that is unfolded doubles the pieces.


def solid_of(condition: Node, coordinates: Sequence[Coordinate]) -> Solid:
    """Where a condition on two or three coordinates of space holds. It is exact within their ranges, and no further."""
    space = Space(coordinates)
    solid, everywhere = solid_in(space, condition), block(space.surroundings)
    return solid if isinstance(solid, Solid) else everywhere if solid else Difference(everywhere, everywhere)


def solid_in(space: Space, condition: Node) -> Solid | bool:
    """The same, with True for everywhere and False for nowhere. A surface has no volume, so it is nowhere."""
    if condition.axes & ~space.bits or not space.has_solids:
        raise ExpressionError("a shape needs two or three coordinates of space, and cannot depend on any other")
    solids: dict[Node, Solid | bool] = {}
    for node in logic_of(condition):
        parts = [solids[arg] for arg in node.args] if node.op in CONNECTIVES else []
        if node.op == "not":
            solids[node] = (
                Difference(block(space.surroundings), parts[0]) if isinstance(parts[0], Solid) else not parts[0]
            )
        elif parts:
            solids[node] = (intersection if node.op == "and" else union)(parts)
        elif node.op == "shape":
            if node.args != tuple(map(coordinate, space.axes)) or node.payload.dimension != space.dimension:
                raise ExpressionError(f"this shape does not lie in the domain's {space.dimension} coordinates of space")
            solids[node] = node.payload
        else:
            solids[node] = below(space, *node.args) if node.op in ("lt", "le") else node.payload is True
    return solids[condition]


@lru_cache(maxsize=256)  # A curved surface takes a while to find, and every place and zone asks for it.
def below(space: Space, a: Node, b: Node) -> Solid | bool:
    """Where a <= b."""
    a, b = _squared(a, b), _squared(b, a)
    level = algebra.sub(a, b)
    if level.is_literal:
        return bool(level.payload <= 0)
    switches = [node for node in walk([level]) if node.op in _SWITCHES]
    if 0 < len(switches) <= _MOST_SWITCHES:
        return solid_in(space, _unfolded(level, switches[0]))
    function = _Function(space, level)
    exact = _quadric(space, function) if all(node.op in _POLYNOMIAL for node in walk([level])) else None
    if exact is not None:
        return exact
    ends = np.zeros((2, space.axes[-1] + 1))
    ends[:, space.axes] = space.surroundings
    tight = enclose(ends, [algebra.compare("le", a, b)])
    if tight is None:
        return False
    tight = tight[:, space.axes]
    return Level(function, np.clip(widened(tight, 0.02 * (tight[1] - tight[0])), *space.surroundings), (level, space))


def _squared(side: Node, other: Node) -> Node:
    """A comparison of a distance with a positive number is one of their squares."""

    def is_distance(node: Node) -> bool:
        return node.op == "sqrt" or (node.op == "pow" and node.args[1].payload == 0.5)

    if is_distance(side) and other.is_literal and other.payload > 0:
        return side.args[0]
    return algebra.power(side, TWO) if is_distance(other) and side.is_literal and side.payload > 0 else side


def _unfolded(level: Node, switch: Node) -> Node:
    """The inequality on each side of a switch, so that the corners between them are exact."""
    if switch.op == "where":
        test, first, second = switch.args
    else:
        first, second = (switch.args[0], algebra.neg(switch.args[0])) if switch.op == "abs" else switch.args
        test = algebra.compare("le", *((first, second) if switch.op == "min" else (second, first)))
    cases = ((test, first), (negation(test), second))
    return any_of(all_of([case, algebra.compare("le", replace(level, {switch: to}), ZERO)]) for case, to in cases)


class _Function:
    """A level and its gradient. Outside the domain, where it may have no value, the nearest point's is taken."""

    def __init__(self, space: Space, level: Node) -> None:
        self.space = space
        self.nodes = [level, *(differentiate(level, axis, Budget()) for axis in space.axes)]
        self.steps = walk(self.nodes)

    def __call__(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        found = self._at(x)
        if isinstance(x, np.ndarray) and (missing := np.isnan(found[:, 0])).any():  # an export passes symbols
            nearest = np.clip(x[missing], *self.space.bounds)
            found[missing] = self._at(nearest)
            found[missing, 1:] = np.where(nearest == x[missing], found[missing, 1:], 0)
        return found[:, 0], found[:, 1:]

    def _at(self, x: np.ndarray) -> np.ndarray:
        whole = np.zeros((len(x), self.space.axes[-1] + 1), like=x)
        found = np.empty((len(x), len(self.nodes)), like=x)
        whole[:, self.space.axes] = x
        known = at_points(self.steps, whole)
        for column, node in enumerate(self.nodes):
            found[:, column] = known[node]
        return found


def _quadric(space: Space, function: _Function) -> Solid | bool | None:
    """The exact primitive, if the level is that of a plane, an ellipse, a ball or a cylinder along an axis."""
    second = [differentiate(slope, axis, Budget()) for slope, axis in itertools.product(function.nodes[1:], space.axes)]
    if not all(node.is_literal for node in second):
        return None
    hessian = np.reshape([node.payload for node in second], (space.dimension, -1))
    (offset,), (slope,) = function(np.zeros((1, space.dimension)))
    if not np.isfinite(hessian.sum() + offset + slope.sum()):
        return None
    if not hessian.any():
        return _half_space(space, slope, -offset)
    curvature = np.diag(hessian)
    curved, sign = curvature != 0, np.sign(curvature.sum())
    if (hessian != np.diag(curvature)).any() or (sign * curvature[curved] <= 0).any() or slope[~curved].any():
        return None
    centre = -slope / np.where(curved, curvature, 1) + 0.0
    squares = -2 * function(centre[None])[0][0] / curvature[curved]
    if squares[0] <= 0:
        return bool(sign < 0)
    radii = np.sqrt(squares)
    inner: Solid | bool
    if curved.sum() == 1:
        at, along = centre[curved][0], curved.astype(float)
        inner = intersection(_half_space(space, side * along, side * at + radii[0]) for side in (1, -1))
    elif space.dimension == 2:
        inner = Disk(centre[0], centre[1], radii[0]) if radii[0] == radii[1] else Ellipse(*centre, *radii)
    elif np.ptp(radii) > 1e-14 * radii[0]:
        return None
    elif curved.all():
        inner = Ball(centre[0], centre[1], centre[2], radii[0])
    else:
        start, end = np.where(curved, centre, space.surroundings)
        inner = Cylinder(start, end, radii[0])
    if sign > 0 or isinstance(inner, bool):
        return inner if sign > 0 else not inner
    return Difference(block(space.surroundings), inner)


def _half_space(space: Space, slope: np.ndarray, offset: float) -> Solid | bool:
    if not slope.any():
        return bool(offset >= 0)
    if np.count_nonzero(slope) == 1:
        axis = int(np.abs(slope).argmax())
        at = space.coordinates[axis].snap(float(offset / slope[axis]))
        slope = np.sign(slope)
        offset = slope[axis] * at
    return HalfSpace(slope / np.abs(slope).max(), offset / np.abs(slope).max(), space.surroundings)
