"""How many points each place gets, and where they go next."""

from collections.abc import Mapping

import numpy as np

from pinnate.fields import Field
from pinnate.geometry import Place
from pinnate.problem import Problem
from pinnate.residuals import Focus, Reader, Residuals, Sample, draw
from pinnate.solver.plan import kind_of, names_of
from pinnate.solver.scales import Scales

STEEPNESS_POWER = 1.5  # above one, a thin front outweighs the wide slopes around it


def point_counts(problem: Problem, inside: int, fixed: Mapping[str, int] | None = None) -> dict[Place, int]:
    """Counts that space the points on faces a little closer than the `inside` ones, except where the user gave them."""
    fixed = fixed or {}
    inside, dimensions = fixed.get("interior", inside), len(problem.coordinates)
    counts = {}
    for place in dict.fromkeys(equation.place for equation in problem.equations):
        free = [len(patch.free) for patch in place.patches]
        spaced = sum((4 if k == 1 else 1.5) * inside ** (k / dimensions) if k else 1 for k in free)
        counts[place] = inside if place.is_interior else max(len(free), int(min(spaced, 0.6 * inside)))
    automatic = dict(counts)
    for equation in problem.equations:
        *own, kind = names_of(problem, equation)
        if kind in fixed and kind != "interior":  # places of one kind share its points
            total = sum(count for place, count in automatic.items() if kind_of(problem, place) == kind)
            counts[equation.place] = max(1, round(fixed[kind] * automatic[equation.place] / total))
    for equation in problem.equations:
        counts |= {equation.place: fixed[name] for name in names_of(problem, equation)[:-1] if name in fixed}
    return counts


def interior_equations(problem: Problem) -> int:
    return max(1, sum(equation.place.is_interior for equation in problem.equations))


def draw_all(
    problem: Problem,
    counts: Mapping[Place, int],
    rng: np.random.Generator,
    grading: float,
    focus: Mapping[Place, Focus] | None = None,
) -> dict[Place, Sample]:
    # In many dimensions nearly every point is close to some face already, and grading only makes the volumes uneven.
    grading *= min(1.0, (3 / len(problem.coordinates)) ** 2)
    by_axis = [0.0 if c.periodic else grading for c in problem.coordinates]
    return {place: draw(place, count, rng, by_axis, (focus or {}).get(place)) for place, count in counts.items()}


def focus_on(residuals: Residuals, residual: np.ndarray, field: Field, scales: Scales) -> dict[Place, Focus]:
    """Ask for points where the residual is large, and where the field is steep.

    The residual alone would let go of a front as soon as it is fitted, and the front would then drift between points.
    """
    focus = {}
    for place, rows in residuals.by_place(residual).items():
        sample = residuals.samples[place]
        with np.errstate(all="ignore"):
            needs = [np.sqrt((rows.astype(float) ** 2).sum(axis=0) / sample.volume)]
            if place.is_interior:
                needs.append(_steepness(residuals.loss.kernels[place].reader, sample, field, scales))
            focus[place] = Focus(sample, sum(np.nan_to_num(need / (need @ sample.volume), posinf=0) for need in needs))
    return focus


def _steepness(reader: Reader, sample: Sample, field: Field, scales: Scales) -> np.ndarray:
    """A power of the local wavenumber, as the equations' own derivatives show it."""
    steepness = np.zeros(len(sample))
    for chunk in reader.chunks(len(sample), field):
        prepared = reader.prepare(sample.points[chunk], field)
        reads = reader.reads(reader.jets(np, field, field.weights, prepared), prepared)
        for formula, values in zip(reader.formulas, reads, strict=True):
            for read, value in zip(formula.reads, values, strict=True):
                if order := sum(read.orders):
                    steepness[chunk] += np.abs(value / scales.size(read)) ** (STEEPNESS_POWER / order)
    return steepness
