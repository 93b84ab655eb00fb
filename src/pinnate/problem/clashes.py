"""Refuse two linear equations that give one quantity different values over a stretch of the same surface."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import combinations, islice

import numpy as np

from pinnate.errors import ProblemError
from pinnate.geometry import Domain, Patch, Place
from pinnate.language import Formula
from pinnate.language.calculus import replace
from pinnate.language.nodes import constant, normal_component
from pinnate.problem.equations import Equation
from pinnate.problem.zones import point_text

# These bound the time that the check takes on a huge problem.
_MOST_PIECES = 10_000
_MOST_PAIRS = 1000

_Piece = tuple[Equation, Patch, Formula]


def check_clashes(domain: Domain, equations: Sequence[Equation]) -> None:
    on_face = cache(_on_face)
    alike: dict[object, list[_Piece]] = defaultdict(list)
    pieces = (
        (equation, patch)
        for equation in equations
        if equation.formula.linear and not equation.formula.node.height
        for patch in equation.place.patches
    )
    for equation, patch in islice(pieces, _MOST_PIECES):
        flat = equation.formula.node.has_normal and patch.normal
        formula = on_face(equation.formula, patch.normal) if flat else equation.formula
        if formula.reads:
            alike[patch.fixed, patch.dimension, frozenset(formula.reads)].append((equation, patch, formula))
    pairs = (pair for group in alike.values() for pair in combinations(group, 2))
    for first, second in islice(pairs, _MOST_PAIRS):
        if first[2] != second[2] and (point := _disagreement(domain, first, second)) is not None:
            where = "on one surface" if first[1].face else Domain(domain.coordinates).slice(dict(first[1].fixed)).text
            raise ProblemError(
                f"{first[0].mention} and {second[0].mention} clash: both hold {where}, and they disagree there, as at "
                f"{point_text(domain, point)}. One condition never overrides another. Keep their places apart, as in "
                "`on boundary and not x = 1`."
            )


def _on_face(formula: Formula, normal: tuple[float, ...]) -> Formula:
    return Formula(replace(formula.node, {normal_component(axis): constant(n) for axis, n in enumerate(normal)}))


def _disagreement(domain: Domain, first: _Piece, second: _Piece) -> np.ndarray | None:
    (_, a, f), (_, b, g) = first, second
    overlap = Patch(tuple(map(max, a.low, b.low)), tuple(map(min, a.high, b.high)))
    if not a.face and (b.face or overlap.free != a.free):
        return None
    x, normal = Place((a if a.face else overlap,)).sample(32)
    shared = a.contains(x) & b.contains(x)
    x = x[shared]
    # Values inside the domain give the scale, against which sin(pi*x) at x = 1 is zero.
    points = np.vstack([x, domain.interior.sample(32)[0]])
    normals = np.ones_like(points)
    normals[: len(x)] = 1 if normal is None else normal[shared]
    with np.errstate(all="ignore"):
        (f_value, f_slopes), (g_value, g_slopes) = (_affine(own, f, points, normals) for own in (f, g))
        pivot = np.abs(f_slopes).argmax(axis=0), np.arange(len(points))
        f_value, g_value = f_value / f_slopes[pivot], g_value / g_slopes[pivot]
        parallel = np.isclose(f_slopes / f_slopes[pivot], g_slopes / g_slopes[pivot], rtol=1e-12, atol=0).all(axis=0)
        sizes = np.abs(f_value) + np.abs(g_value)
        tolerance = max(1e-6 * sizes[np.isfinite(sizes)].max(initial=0), 1e-14)
        clash = (parallel & np.isfinite(sizes) & (np.abs(f_value - g_value) > tolerance))[: len(x)]
    return x[clash.argmax()] if clash.any() else None


def _affine(formula: Formula, like: Formula, x: np.ndarray, normal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The constant term (n,), and the slopes (reads, n) in the order of the reads of `like`."""
    value, slopes = formula.linearise(np, formula.coefficients(x, normal), [np.zeros(len(x))] * len(formula.reads))
    by_read = dict(zip(formula.reads, slopes, strict=True))
    return np.broadcast_to(value, len(x)), np.array([np.broadcast_to(by_read[read], len(x)) for read in like.reads])
