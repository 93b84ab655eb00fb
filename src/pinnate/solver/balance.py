"""How large each unknown is: from the stated values and the balance of terms, or from a solution."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from pinnate.geometry import Place
from pinnate.language import Formula
from pinnate.problem import Equation, Problem
from pinnate.residuals import Focus, Points, Sample
from pinnate.solver.scales import Scales, mean_size, probe, rms

FLAT = 1e-6  # what varies by less than this share of its natural size may count as constant
ROUNDING = 1e-13


def estimate_scales(problem: Problem, *foci: Mapping[Place, Focus]) -> Scales:
    """Offsets from the stated values; scales from their spread, and from what drives each component."""
    count, probes = len(problem.components), probe(problem, *foci)
    inside = probes[problem.domain.interior]
    stated: list[list[tuple[np.ndarray, np.ndarray]]] = [[] for _ in range(count)]
    for equation in problem.equations:
        if (found := _stated_value(equation.formula, probes[equation.place].points)) is not None:
            stated[found[0]].append((found[1], probes[equation.place].volume))
    for component, formula in problem.guess.items():
        stated[component].append((formula(inside.points.x), inside.volume))
    offset, scale = np.zeros(count), np.zeros(count)
    for component, own in enumerate(stated):
        if own:
            values, volume = np.concatenate([v for v, _ in own]), np.concatenate([w for _, w in own]) / len(own)
            offset[component] = np.sum(np.nan_to_num(values, posinf=0, neginf=0) * volume)
            spread = rms(values - offset[component], volume)
            scale[component] = spread if spread > ROUNDING * abs(offset[component]) else 0
    scales = Scales(offset, scale, np.array([2 / c.length for c in problem.coordinates]))

    def driven(scales: Scales, component: int, led: bool) -> list[float]:
        equations = [e for e in problem.equations if component in (_leaders(problem, e) if led else _readers(e))]
        return [size for e in equations if (size := _balance(scales, component, e.formula, probes[e.place]))]

    # First by the sources alone; then by each other, where those leave a component far smaller than it must be.
    alone = replace(scales, scale=np.zeros(count))
    scales = replace(scales, scale=np.array([max([scale[c], *driven(alone, c, True)]) for c in range(count)]))
    for sweep in range(count if count > 1 else 0):
        sizes = scales.scale.copy()
        for c in range(count):
            if not scales.scale[c] or not (sweep or scale[c]):
                size = min(driven(scales, c, True) or ([] if scales.scale[c] else driven(scales, c, False)), default=0)
                sizes[c] = size if size > 1e3 * sizes[c] else sizes[c]
        scales, settled = replace(scales, scale=sizes), (sizes == scales.scale).all()
        if settled:
            break
    sizes = _by_unknown(problem, scales.scale)
    return replace(scales, scale=np.where(sizes > 0, sizes, _fallback(offset)))


def measured_scales(problem: Problem, scales: Scales, values: np.ndarray, errors: np.ndarray, sample: Sample) -> Scales:
    """The means and variations of a solution's components, given as (components, points) with their absolute errors.

    One that does not stand clear of its error gets its natural scale, if that is far larger: its own size, or the
    least at which it would matter beside the others.
    """
    mean = values @ sample.volume
    spread = np.array([rms(own - centre, sample.volume) for own, centre in zip(values, mean, strict=True)])
    spread = _by_unknown(problem, spread)
    clear = spread > np.maximum(3 * errors, ROUNDING * np.abs(mean))
    others, scale = replace(scales, offset=mean, scale=spread * clear, features=()), spread.copy()
    probes = {} if clear.all() else probe(problem)
    for c in np.flatnonzero(~clear).tolist():
        inner = [e for e in problem.equations if e.place.is_interior and _readers(e) > {c}]
        sizes = [size for e in inner if (size := _balance(others, c, e.formula, probes[e.place], source=False))]
        # A large offset excuses nothing if the equations themselves ask for a small variation on it.
        natural = max(min(abs(mean[c]), scales.scale[c]), min(sizes, default=0))
        if not clear.any() and not any(
            scales.imbalance(e.formula, probes[e.place].points).any() for e in problem.equations
        ):
            natural = max(natural, scales.scale[c])  # nothing drives the solution, so there is no size to go by
        scale[c] = natural if spread[c] < FLAT * natural else spread[c]
    return replace(scales, offset=mean, scale=np.maximum(_by_unknown(problem, scale), 1e-300))


def _by_unknown(problem: Problem, sizes: np.ndarray) -> np.ndarray:
    """The two parts of a complex unknown share the larger size, since its phase means nothing to the error."""
    names = np.array([component.unknown for component in problem.components])
    return np.array([sizes[names == name].max() for name in names])


def _fallback(offset: np.ndarray) -> np.ndarray:
    return np.where(offset != 0, np.abs(offset), 1.0)


def _readers(equation: Equation) -> set[int]:
    return {read.component for read in equation.formula.reads}


def _leaders(problem: Problem, equation: Equation) -> set[int]:
    """The components that an equation is chiefly for: those with its highest derivative, in time if it has one."""
    timed = [axis for axis, c in enumerate(problem.coordinates) if c.is_time]
    ranks = {read: (sum(read.orders[axis] for axis in timed), sum(read.orders)) for read in equation.formula.reads}
    return {read.component for read, rank in ranks.items() if rank == max(ranks.values())}


def _balance(scales: Scales, component: int, formula: Formula, sample: Sample, source: bool = True) -> float:
    """The size at which a component's terms match the formula's others and its source; 0 if nothing is to match."""
    own = np.array([read.component == component for read in formula.reads])

    def sizes(size: float) -> np.ndarray:
        trial = replace(scales, scale=np.where(np.arange(len(scales.scale)) == component, size, scales.scale))
        return np.array([mean_size(slope, sample.volume) for slope in trial.slopes(formula, sample.points)])

    small = 1e-12 * float(_fallback(scales.offset)[component])
    rest = sizes(0.0)[~own].sum() + (source and mean_size(scales.imbalance(formula, sample.points), sample.volume))
    size = small * rest / sizes(small)[own].sum()
    if not 0 < size < np.inf:
        return 0.0
    # A nonlinear term may take up the load long before the linear ones would.
    for _ in range(0 if formula.linear else 30):
        if (excess := sizes(size)[own].sum() / rest) < 3:
            break
        size /= min(excess, 1e4) ** 0.4
    return float(size)


def _stated_value(formula: Formula, points: Points) -> tuple[int, np.ndarray] | None:
    """The component and the value that a linear equation in one component sets it to, or draws it towards."""
    plain = [k for k, read in enumerate(formula.reads) if not any(read.orders)]
    if not formula.linear or len(plain) != 1 or len({read.component for read in formula.reads}) != 1:
        return None
    if len(formula.reads) > 1 and points.normal is None:  # of equations with derivatives, only a Robin condition
        return None
    zeros = [np.zeros(len(points))] * len(formula.reads)
    with np.errstate(all="ignore"):
        value, partials = formula.linearise(np, formula.coefficients(points.x, points.normal), zeros)
        return formula.reads[0].component, np.broadcast_to(-value / partials[plain[0]], len(points))
