"""What points would miss where an equation changes sharply with the unknown itself, as a latent heat does."""

from collections.abc import Iterator

import numpy as np

from pinnate.fields import Field
from pinnate.language import Formula, algebra
from pinnate.language.integrals import peaks_of, switches_of
from pinnate.language.nodes import Node, constant, walk
from pinnate.residuals import Points, Reader, Residuals, Term

MOST_LEVELS, LINES, SECTIONS = 12, 8, 32
OFFSETS = np.geomspace(1e-11, 3e-3, 50)  # of the domain: wider features are met by ordinary points


def missed_residual(residuals: Residuals, field: Field, extent: np.ndarray) -> float:
    """The mean size of the residual in thin sheets round the level sets at which a term switches or peaks."""
    total = 0.0
    for term in (term for term in residuals.loss.terms if not term.formula.linear):
        points = residuals.samples[term.place].points
        for level in list(dict.fromkeys(_levels(term.formula.node)))[:MOST_LEVELS]:
            total += _sheet(term, Reader([Formula(level)]), points[:: 1 + len(points) // 500], field, extent)
    return total


def _levels(root: Node) -> Iterator[Node]:
    for step in walk([root], lambda node: node.degree):
        levels = [*switches_of(step), *peaks_of(step)] if step.degree else []
        if step.degree and step.op in ("tanh", "erf", "atan"):
            levels = [step.args[0]]
        if step.degree and step.op == "table":
            levels = [algebra.sub(step.args[0], constant(knot)) for knot in step.payload.bends(MOST_LEVELS // 2)]
        yield from (level for level in levels if level.degree and not level.bound and not level.is_complex)


def _sheet(term: Term, level: Reader, points: Points, field: Field, extent: np.ndarray) -> float:
    """Along short lines across the zeros of a level, which are closed in on from neighbouring points."""
    (values,), lengths = level.evaluate(field, points), np.ptp(extent, axis=0)
    below, above = points[values < 0], points[values > 0]
    if not len(below) or not len(above):
        return 0.0
    distances = np.linalg.norm((below.x[:, None] - above.x) / lengths, axis=2)
    nearest = np.argsort(distances.min(axis=1))[:LINES]
    start, spans = below[nearest], above.x[distances[nearest].argmin(axis=1)] - below.x[nearest]
    shares, cuts = np.zeros(len(start)), np.arange(1, SECTIONS)
    for step in float(SECTIONS) ** -np.arange(1, 8):
        trials = _along(start, (shares[:, None] + step * cuts)[..., None] * spans[:, None], extent)
        shares += step * (level.evaluate(field, trials)[0] < 0).reshape(len(start), -1).cumprod(axis=1).sum(axis=1)
    directions = spans / np.linalg.norm(spans / lengths, axis=1, keepdims=True)
    moves = (shares[:, None] * spans)[:, None] + np.append(-OFFSETS, OFFSETS)[:, None] * directions[:, None]
    lines = _along(start, moves, extent)
    sizes = np.nan_to_num(np.abs(Reader([term.formula]).evaluate(field, lines)[0]) * term.factor(lines))
    return float((sizes.reshape(-1, 2, len(OFFSETS)).sum(axis=1) @ np.gradient(OFFSETS)).mean())


def _along(start: Points, moves: np.ndarray, extent: np.ndarray) -> Points:
    """Each point after each of its `moves`, which have the shape (points, moves, coordinates)."""
    x = np.clip((start.x[:, None] + moves).reshape(-1, moves.shape[2]), *extent)
    return Points(x, None if start.normal is None else start.normal.repeat(moves.shape[1], axis=0))
