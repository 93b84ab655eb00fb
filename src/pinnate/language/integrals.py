"""Integrals as sums over the variables of a quadrature rule."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from pinnate.language import algebra
from pinnate.language.calculus import differentiate, move, replace
from pinnate.language.formula import at_points
from pinnate.language.limits import Budget
from pinnate.language.nodes import ZERO, Node, constant, intern, normal_component, walk
from pinnate.language.probes import Bounds
from pinnate.language.quadrature import Line, Rule, Variable
from pinnate.language.source import ExpressionError

MOST_NESTED = 3
MOST_CUTS = 6

_least, _most = (partial(algebra.real_function, name) for name in ("min", "max"))


def _variable(rule: Rule, column: int, *within: Node) -> Node:
    height = max(node.height for node in within)
    if height >= MOST_NESTED:
        raise ExpressionError(f"integrals are nested too deeply: the limit is {MOST_NESTED}")
    return intern("variable", (), Variable(rule, column, height))


def over_space(integrand: Node, rule: Rule, axes: Sequence[int], budget: Budget) -> Node:
    """The integral by a rule whose columns are the positions along `axes`, the normal along them, and the weight."""
    column = partial(_variable, rule)
    moved = move(integrand, {axis: column(k, integrand) for k, axis in enumerate(axes)}, budget)
    moved = replace(moved, {normal_component(axis): column(len(axes) + k, integrand) for k, axis in enumerate(axes)})
    weight = column(-1, integrand)
    return algebra.summed(algebra.mul(weight, moved), weight.payload.height)


def over_line(integrand: Node, local: int, start: Node, end: Node, bounds: Bounds | None, budget: Budget) -> Node:
    """The integral over the coordinate `local`, in pieces that end where the integrand has a kink or a jump."""
    pieces = []
    for a, b in pairwise([start, *_cuts(integrand, local, start, end, budget), end]):
        rule, length = Line(_has_singular_end(integrand, local, (a, b), bounds, budget)), algebra.sub(b, a)
        fraction, weight = (_variable(rule, column, integrand, a, b) for column in (0, 1))
        moved = move(integrand, {local: algebra.add(a, algebra.mul(length, fraction))}, budget)
        piece = algebra.mul(length, algebra.summed(algebra.mul(weight, moved), weight.payload.height))
        pieces.append(algebra.where(algebra.compare("eq", length, ZERO), ZERO, piece) if rule.graded else piece)
    return algebra.total(pieces)


def _levels(step: Node) -> list[Node]:
    """Functions that change sign where this step switches."""
    if step.op in ("lt", "le", "min", "max"):
        return [algebra.sub(*step.args)]
    if step.op == "shape":
        sides = zip(step.args, step.payload.bounds.T, strict=True)
        return [algebra.sub(arg, constant(end)) for arg, ends in sides for end in ends]
    return [step.args[0]] if step.op in ("abs", "sign") else []


def _cuts(integrand: Node, local: int, start: Node, end: Node, budget: Budget) -> list[Node]:
    """The zeros of the levels that are linear in the variable, held within the range, in rising order."""
    low, high, roots = _least(start, end), _most(start, end), dict[Node, None]()
    for level in (level for step in walk([integrand]) for level in _levels(step)):
        if level.axes >> local & 1 and not level.degree and not level.bound:
            slope = differentiate(level, local, budget)
            if slope is not ZERO and not slope.axes >> local & 1:
                root = algebra.neg(algebra.div(move(level, {local: ZERO}, budget), slope))
                if root not in (start, end):
                    roots[_least(_most(root, low), high)] = None
    cuts = [root for root in roots if root not in (start, end)][:MOST_CUTS]
    for last in reversed(range(len(cuts))):
        for k in range(last):
            cuts[k : k + 2] = _least(*cuts[k : k + 2]), _most(*cuts[k : k + 2])
    return cuts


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
