"""Integrals as sums over the variables of a quadrature rule."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from pinnate.language import algebra
from pinnate.language.calculus import differentiate, move, replace
from pinnate.language.formula import at_points
from pinnate.language.limits import Budget
from pinnate.language.nodes import TWO, ZERO, Node, axes_in, constant, coordinate, intern, normal_component, truth, walk
from pinnate.language.probes import Bounds
from pinnate.language.quadrature import Line, Panels, Rule, Variable
from pinnate.language.shapes import volume
from pinnate.language.source import ExpressionError
from pinnate.language.zones import World, anywhere, settled
from pinnate.shapes import Solid

MOST_NESTED = 3
MOST_CUTS, MOST_SWITCHES = 8, 4
BELL = 25.0  # the exponent at which one has died out
MOST_PANELS = 2000, 100  # of a table under an integral: alone, and beside an unknown

_least, _most = (partial(algebra.real_function, name) for name in ("min", "max"))


def _variable(rule: Rule, column: int, *within: Node) -> Node:
    height = max(node.height for node in within)
    if height >= MOST_NESTED:
        raise ExpressionError(f"integrals are nested too deeply: the limit is {MOST_NESTED}")
    return intern("variable", (), Variable(rule, column, height))


def over_place(
    integrand: Node, place: Node | None, world: World, space: Sequence[int], bounds: Bounds, budget: Budget
) -> Node:
    """The integral over the spatial domain, or over a place in it."""
    # Each side of a switch, and each narrow peak, gets a rule of its own. On a surface, a side could be a mere edge.
    is_volume = place is None or not any(step.op in ("eq", "surface", "boundary") for step in walk([place]))
    parts, pieces = [([place] if place else [], integrand)], []
    for switch in _switches(integrand, space) if is_volume else ():
        sides = {True: volume(switch), False: algebra.logical("not", volume(switch))}
        parts = [
            ([*tests, sides[holds]], replace(own, {switch: truth(holds)})) for tests, own in parts for holds in sides
        ]
    for tests, own in ((tests, own) for tests, own in parts if own is not ZERO or len(parts) == 1):
        for rule, inside, outside, has_normal in world.rules(
            algebra.logical("and", *tests) if tests else None, len(parts) == 1
        ):
            if own.has_normal and not has_normal:
                raise ExpressionError("`dn` and the normal exist only on a surface, as in `integral(f, on=boundary)`")
            here = anywhere(own, world) if inside is None else settled(own, inside, inside, outside)
            if not rule.intervals:
                pieces.append(_by_rule(here, rule, space, budget))
            for start, end in rule.intervals:  # along a line, kinks and singular ends are looked for too
                local = max(here.axes.bit_length(), len(bounds))
                moved = move(here, {space[0]: coordinate(local)}, budget)
                pieces.append(over_line(moved, local, constant(start), constant(end), bounds, budget))
    return algebra.total(pieces)


def _by_rule(integrand: Node, rule: Rule, axes: Sequence[int], budget: Budget) -> Node:
    column = partial(_variable, rule)
    moved = move(integrand, {axis: column(k, integrand) for k, axis in enumerate(axes)}, budget)
    moved = replace(moved, {normal_component(axis): column(len(axes) + k, integrand) for k, axis in enumerate(axes)})
    weight = column(-1, integrand)
    return algebra.summed(algebra.mul(weight, moved), weight.payload.height)


def _switches(integrand: Node, space: Sequence[int]) -> list[Node]:
    """The conditions of `where`, and the outlines of bells, that depend on space alone."""
    steps = walk([integrand])
    tests = [step.args[0] for step in steps if step.op == "where"]
    bells = [step.args[0] for step in steps if step.op == "exp" and peaks_of(step) and len(space) > 1]
    tests += [algebra.compare("lt", constant(-BELL), own) for own in bells if not own.is_complex]
    spots = [level for step in steps if len(space) > 1 for level in spots_of(step)]
    tests += [algebra.compare("lt", level, constant(4)) for level in spots]
    fixed = [own for own in dict.fromkeys(tests) if own.axes and set(axes_in(own)) <= set(space) and _is_geometric(own)]
    return fixed[: MOST_SWITCHES * (len(space) <= 3)]


def _is_geometric(test: Node) -> bool:
    steps = walk([test])
    is_plain = all(step.op not in ("eq", "call", "table") for step in steps)
    is_solid = all(isinstance(step.payload, Solid) for step in steps if step.op == "shape")
    return is_plain and is_solid and not (test.degree or test.has_normal or test.bound or test.zoned)


def over_line(integrand: Node, local: int, start: Node, end: Node, bounds: Bounds | None, budget: Budget) -> Node:
    """The integral over the coordinate `local`, in pieces that end where the integrand has a kink, a jump or a peak."""
    steps, pieces = walk([integrand]), []
    peaks = [base for step in steps for base in peaks_of(step) if _root(base, local, budget)]
    levels = [*(level for step in steps for level in switches_of(step)), *peaks]
    for a, b in pairwise([start, *_cuts(levels, local, start, end, budget), end]):
        if tabled := _over_table(integrand, local, a, b, budget):
            pieces.append(tabled)
            continue
        rule, length = (
            Line(bool(peaks) or _has_singular_end(integrand, local, (a, b), bounds, budget)),
            algebra.sub(b, a),
        )
        fraction, weight = (_variable(rule, column, integrand, a, b) for column in (0, 1))
        moved = move(integrand, {local: algebra.add(a, algebra.mul(length, fraction))}, budget)
        piece = algebra.mul(length, algebra.summed(algebra.mul(weight, moved), weight.payload.height))
        pieces.append(algebra.where(algebra.compare("eq", length, ZERO), ZERO, piece) if rule.graded else piece)
    return algebra.total(pieces)


def _over_table(integrand: Node, local: int, a: Node, b: Node, budget: Budget) -> Node | None:
    """Row by row, if the integrand holds a table whose argument is linear in the variable."""
    for table in (step for step in walk([integrand]) if step.op == "table" and len(step.args) == 1):
        (argument,), lookup = table.args, table.payload
        if (root := _root(argument, local, budget)) and len(bends := lookup.bends(MOST_PANELS[bool(integrand.degree)])):
            (low, high), ends = lookup.ranges[0], [move(argument, {local: own}, budget) for own in (a, b)]
            rule = Panels((low, *bends.tolist(), high))
            first, last, fraction, weight = (_variable(rule, column, integrand, a, b) for column in range(4))
            first, last = (_least(_most(own, _least(*ends)), _most(*ends)) for own in (first, last))
            slope, length = differentiate(argument, local, budget), algebra.sub(last, first)
            position = algebra.add(root, algebra.div(algebra.add(first, algebra.mul(length, fraction)), slope))
            terms = algebra.mul(algebra.mul(weight, length), move(integrand, {local: position}, budget))
            scale = algebra.div(algebra.sign(algebra.sub(b, a)), algebra.modulus(slope))
            return algebra.mul(scale, algebra.summed(terms, weight.payload.height))
    return None


def peaks_of(step: Node) -> list[Node]:
    """Functions that may be zero at the top of a narrow peak in this step."""
    if step.op not in ("exp", "sech", "div"):
        return []
    argument = step.args[step.op == "div"]
    squares = (own for own in walk([argument]) if own.op == "pow" and own.args[1] is TWO)
    return [argument] if step.op == "sech" else [own.args[0] for own in squares]


def spots_of(step: Node) -> list[Node]:
    """For a table, the square of the distance from each narrow feature, in its widths."""
    return [
        algebra.total(
            algebra.power(algebra.div(algebra.sub(arg, constant(at)), constant(width)), TWO)
            for arg, (at, width) in zip(step.args, spot, strict=True)
        )
        for spot in (step.payload.spots if step.op == "table" else ())
    ]


def _root(level: Node, local: int, budget: Budget) -> Node | None:
    """Its zero, if it is linear in the variable."""
    if not level.axes >> local & 1 or level.degree or level.bound or level.is_complex:
        return None
    slope = differentiate(level, local, budget)
    if slope is ZERO or slope.axes >> local & 1 or any(step.op in ("sign", "where") for step in walk([level])):
        return None
    return algebra.neg(algebra.div(move(level, {local: ZERO}, budget), slope))


def switches_of(step: Node) -> list[Node]:
    """Functions that change sign where this step switches."""
    if step.op in ("lt", "le", "min", "max"):
        # A magnitude is unfolded, as in abs(s - 1) < 0.1.
        first, second = ([own.args[0], algebra.neg(own.args[0])] if own.op == "abs" else [own] for own in step.args)
        return [algebra.sub(a, b) for a in first for b in second]
    if step.op == "shape":
        sides = zip(step.args, step.payload.bounds.T, strict=True)
        return [algebra.sub(arg, constant(end)) for arg, ends in sides for end in ends]
    return [step.args[0]] if step.op in ("abs", "sign") else []


def _cuts(levels: Sequence[Node], local: int, start: Node, end: Node, budget: Budget) -> list[Node]:
    """The zeros of the levels that are linear in the variable, held within the range, from its start on."""
    low, high = _least(start, end), _most(start, end)
    zeros = (root for level in levels if (root := _root(level, local, budget)) and root not in (start, end))
    roots = dict.fromkeys(_least(_most(root, low), high) for root in zeros)
    cuts = [root for root in roots if root not in (start, end)][:MOST_CUTS]
    for last in reversed(range(len(cuts))):
        for k in range(last):
            cuts[k : k + 2] = _least(*cuts[k : k + 2]), _most(*cuts[k : k + 2])
    rising = algebra.compare("le", start, end)
    return [algebra.where(rising, *pair) for pair in zip(cuts, cuts[::-1], strict=True)]


def _has_singular_end(integrand: Node, local: int, ends: Sequence[Node], bounds: Bounds | None, budget: Budget) -> bool:
    """Whether a root, a logarithm or a denominator has an argument that vanishes at an end."""
    low, high = np.transpose([*(bounds or ()), *[(0.0, 1.0)] * (local + 1 - len(bounds or ()))])
    x = np.random.default_rng(0).uniform(low, high, (16, len(low)))
    middle = algebra.div(algebra.add(*ends), constant(2))
    for step in walk([integrand]):
        fractional = step.op == "pow" and not (step.args[1].is_literal and step.args[1].payload in range(64))
        argument = step.args[step.op == "div"] if fractional or step.op in ("div", "sqrt", "log") else ZERO
        if argument.axes >> local & 1 and not argument.degree and not argument.bound and not argument.has_normal:
            nodes = [move(argument, {local: at}, budget) for at in (middle, *ends)]
            known = at_points(walk(nodes), x)
            inside, *edges = (np.abs(known[node]) for node in nodes)
            if any(np.any(edge < 1e-9 * inside) for edge in edges):
                return True
    return False
