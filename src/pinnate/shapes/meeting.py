"""Where curves meet, and the parts into which that cuts one."""

from collections.abc import Sequence

import numpy as np

from pinnate.shapes.contours import Contour
from pinnate.shapes.curves import Arc, Chain, Curve, cross, norm
from pinnate.shapes.pairs import meets, overlapping
from pinnate.shapes.roots import changes


def meeting(a: Curve, b: Curve, margin: float) -> np.ndarray:
    """The points at which two curves cross or touch, and the ends of any stretch that they share."""
    if not meets(a.bounds, b.bounds, margin):
        return np.zeros((0, 2))
    points = np.vstack([_candidates(a, b, margin), a.ends, b.ends, a.kinks[0], b.kinks[0]])
    points = points[meets(points[:, None], a.bounds, margin) & meets(points[:, None], b.bounds, margin)]
    for curve in (a, b):
        points = points[curve.locate(points, margin)[0]] if len(points) else points
    return points


def meetings(curves: Sequence[Curve], margin: float) -> np.ndarray:
    """The points at which any two of the curves meet."""
    boxes = np.reshape([curve.bounds for curve in curves], (-1, 2, 2))
    pairs = zip(*overlapping(boxes, boxes, margin), strict=True)
    return np.vstack([np.zeros((0, 2)), *(meeting(curves[i], curves[j], margin) for i, j in pairs if i < j)])


def cuts(curve: Curve, others: Sequence[Curve], margin: float) -> tuple[np.ndarray, np.ndarray]:
    """The unit points, in order from 0 to 1, between which a curve meets none of the others; and where they map to."""
    points = np.vstack([np.zeros((0, 2)), *(meeting(curve, other, margin) for other in others)])
    if not len(points):
        return np.array([0.0, 1.0]), curve.ends
    unit = curve.locate(points, margin)[1][:, 0]
    order, slack = np.argsort(unit), 2 * margin / curve.map(unit[:, None])[2]
    unit, slack = unit[order], slack[order]
    kept = (np.diff(unit, prepend=0) > slack) & (1 - unit > slack)
    return np.concatenate([[0], unit[kept], [1]]), np.insert(curve.ends, 1, points[order][kept], axis=0)


def _candidates(a: Curve, b: Curve, margin: float) -> np.ndarray:
    """Points among which are all the crossings and tangencies."""
    if isinstance(a, Contour):
        return _along(b, a, margin)
    if isinstance(b, Contour):
        return _along(a, b, margin)
    if isinstance(a, Chain):
        return _chains(a, b, margin) if isinstance(b, Chain) else _chain_and_arc(a, b, margin)  # type: ignore[arg-type]
    assert isinstance(a, Arc)
    return _arcs(a, b, margin) if isinstance(b, Arc) else _candidates(b, a, margin)


def _chains(a: Chain, b: Chain, margin: float) -> np.ndarray:
    i, j = overlapping(a.boxes, b.boxes, margin)
    slant = cross(a.steps[i], b.steps[j])
    crossing = np.abs(slant) > 1e-12 * a.lengths[i] * b.lengths[j]
    i, j, slant = i[crossing], j[crossing], slant[crossing]
    points = a.vertices[i] + (cross(b.vertices[j] - a.vertices[i], b.steps[j]) / slant)[:, None] * a.steps[i]
    return np.where(b.steps[j] == 0, b.vertices[j], points)  # exact on a segment along an axis


def _chain_and_arc(chain: Chain, arc: Arc, margin: float) -> np.ndarray:
    own = np.flatnonzero(meets(chain.boxes, arc.bounds, margin))
    start, step = chain.vertices[own], chain.steps[own]
    offset, direction = (start - arc.centre) @ arc.inverse, step @ arc.inverse
    speed = norm(direction)
    foot = start - ((offset * direction).sum(axis=1) / speed**2)[:, None] * step
    half = np.sqrt(np.maximum(1 - (cross(offset, direction) / speed) ** 2, 0)) / speed
    half[np.abs(arc.distance(foot)) <= margin / 2] = 0  # a tangent, to rounding
    return np.vstack([foot - half[:, None] * step, foot + half[:, None] * step])


def _arcs(a: Arc, b: Arc, margin: float) -> np.ndarray:
    if a.radii.max() > b.radii.max():
        a, b = b, a
    # On a, the square of b's radial coordinate is a trigonometric polynomial of degree two: a quartic in exp(i angle).
    centre, (p, q) = (a.centre - b.centre) @ b.inverse, a.arms @ b.inverse
    first, second = centre @ (p - 1j * q), (p - 1j * q) @ (p - 1j * q) / 4
    mean = centre @ centre + (p @ p + q @ q) / 2 - 1
    if max(abs(first), abs(second)) * b.radii.max() <= margin / 4:  # concentric and alike
        return np.zeros((0, 2))
    terms = np.array([second, first, mean, np.conj(first), np.conj(second)])
    powers = np.arange(2, -3, -1)
    terms[np.abs(terms) < 1e-12 * np.abs(terms).max()] = 0

    def roots(coefficients: np.ndarray) -> np.ndarray:
        found = np.roots(coefficients)
        angle = np.angle(found[np.abs(np.abs(found) - 1) < 1e-3])
        for _ in range(2):
            waves = np.exp(1j * angle[:, None] * powers) * coefficients
            slope = (waves @ (1j * powers)).real
            angle = angle - np.clip(waves.sum(axis=1).real / np.where(slope == 0, np.inf, slope), -1e-4, 1e-4)
        return a.centre + np.cos(angle)[:, None] * a.arms[0] + np.sin(angle)[:, None] * a.arms[1]

    crossings, turning = roots(terms), roots(1j * powers * terms)
    tangents = turning[np.abs(b.distance(turning)) <= margin / 2]
    # Rounding splits a tangency into two crossings, between which the curves never part by more than the margin.
    spurious = np.abs(b.distance(((crossings[:, None] + tangents) / 2).reshape(-1, 2))) <= 2 * margin
    return np.vstack([tangents, crossings[~spurious.reshape(len(crossings), len(tangents)).any(axis=1)]])


def _along(curve: Curve, contour: Contour, margin: float) -> np.ndarray:
    """Where the contour's function changes sign along a curve."""
    samples = np.union1d(curve.knots, np.linspace(0, 1, 513))
    close = curve.locate(contour.vertices, contour.lengths.max())  # so that a small contour is not stepped over
    samples = np.union1d(samples, close[1][close[0], 0])
    value, gradient = contour.function(curve.at(samples))
    clear = np.abs(value) > margin * np.nan_to_num(norm(gradient), posinf=0)
    if not clear.any():
        return np.zeros((0, 2))
    return curve.at(changes(lambda _, at: contour.function(curve.at(at))[0] <= 0, 1, samples[clear])[1])
