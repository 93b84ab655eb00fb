"""How large each unknown is: from the stated values and the balance of terms, or from a solution."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from pinnate.geometry import Place
from pinnate.language import Formula
from pinnate.language.quadrature import over_nodes
from pinnate.problem import Equation, Problem
from pinnate.residuals import Focus, Points, Sample
from pinnate.solver.ends import logarithms
from pinnate.solver.materials import across_materials, pooled
from pinnate.solver.scales import Scales, mean_size, probe, rms

FLAT = 1e-6  # what varies by less than this share of its natural size may count as constant
ROUNDING = 1e-13

_Values = tuple[np.ndarray, np.ndarray]  # and their volumes


def estimate_scales(problem: Problem, *foci: Mapping[Place, Focus], constants: np.ndarray | None = None) -> Scales:
    """Offsets from the stated and measured values; scales from their spread, and from what drives each component.

    `constants` holds, among all the components, the values to take for the constants in place of their guesses.
    """
    count, probes = len(problem.components), probe(problem, *foci)
    stated, measured = _stated_values(problem, probes)
    alike = [[k for k, other in enumerate(problem.components) if other.name == c.name] for c in problem.components]
    offset, scale = np.transpose([_mean_and_spread([own for k in pieces for own in stated[k]]) for pieces in alike])
    for own in problem.constants:
        offset[own.index] = own.guess if constants is None else constants[own.index]
    scales = Scales(problem, offset, scale, np.ones(count))
    scales = replace(scales, features=tuple(logarithms(problem, scales)))  # a flux at a thin wire drives little
    fields = [c for c in range(count) if problem.components[c].axes and not (c in measured and scale[c])]

    readers = [(e, _readers(e)) for e in problem.equations if len(e.zones) < 2 or e.stated]

    def pooled_pieces(sizes: np.ndarray) -> np.ndarray:
        return np.array([sizes[pieces].max() for pieces in alike])

    def driven(scales: Scales, component: int, led: bool) -> list[float]:
        equations = [e for e, read in readers if component in read and (not led or component in _leaders(problem, e))]
        return [size for e in equations if (size := _balance(scales, component, e.formula, probes[e.place]))]

    def following(scales: Scales, component: int) -> list[float]:
        """For a component that leads no equation. A pressure must be large enough to push along the longest axis."""
        pushed = [
            e for e in problem.equations if any(r.component == component and any(r.orders) for r in e.formula.reads)
        ]
        sizes = [_balance(scales, component, e.formula, probes[e.place]) for e in pushed if e.place.is_interior]
        return [max(sizes)] if any(sizes) else driven(scales, component, False)

    # First by the sources alone; then by each other, where those leave a component far smaller than it must be.
    alone = replace(scales, scale=np.zeros(count))
    sources = np.array([max(driven(alone, c, True), default=0) if c in fields else 0 for c in range(count)])
    scales = replace(scales, scale=pooled_pieces(np.maximum(scale, sources)))
    for sweep in range(len(fields) if count > 1 else 0):
        sizes = scales.scale.copy()
        for c in fields:
            if not scales.scale[c] or not (sweep or scale[c]):
                size = min(driven(scales, c, True) or ([] if scales.scale[c] else following(scales, c)), default=0)
                sizes[c] = size if size > 1e3 * sizes[c] else sizes[c]
        scales, settled = replace(scales, scale=pooled_pieces(sizes)), (sizes == scales.scale).all()
        if settled:
            break
    sizes = pooled(problem, scales.scale)
    scales = replace(scales, scale=np.where(sizes > 0, sizes, _fallback(offset)))
    if len(problem.partition) > 1:
        own = np.maximum(sources, [_mean_and_spread(values)[1] for values in stated])
        scales = across_materials(problem, scales, own, np.array([bool(values) for values in stated]), probes)
    return with_constants(scales, offset)


def with_constants(scales: Scales, offset: np.ndarray) -> Scales:
    """With the constants at these values. The scale of each is about the change that would matter to its equations."""
    problem, scale, values = scales.problem, scales.scale.copy(), scales.offset.copy()
    indices = [own.index for own in problem.constants]
    values[indices], probes = offset[indices], probe(problem) if indices else {}
    for c in indices:
        size = abs(values[c])
        matters = natural_size(replace(scales, offset=values), c, probes)
        scale[c] = (
            float(np.clip(matters or size, size / (100 if _bends(problem, c) else 1), 10 * size))
            if size
            else matters or 1.0
        )
    return replace(scales, offset=values, scale=scale)


def _bends(problem: Problem, constant: int) -> bool:
    """Whether some equation is nonlinear in a constant, which may then matter over a small share of its value."""
    pairs = (pair for own in problem.equations for pair in zip(own.formula.reads, own.formula.slopes, strict=True))
    return any(read.component == constant and read in slope.reads for read, slope in pairs)


def natural_size(scales: Scales, constant: int, probes: Mapping[Place, Sample]) -> float:
    """The least change in a constant that is as large as the other terms of some equation; 0 if there is none."""
    unit, sizes = replace(scales, scale=np.where(np.arange(len(scales.scale)) == constant, 1.0, scales.scale)), []
    for equation in (equation for equation in scales.problem.equations if constant in _readers(equation)):
        sample, reads = probes[equation.place], equation.formula.reads
        slopes = np.array([mean_size(own, sample.volume) for own in unit.slopes(equation.formula, sample.points, True)])
        own, fields = np.array([(read.component == constant, bool(read.axes)) for read in reads]).T
        sizes.append(slopes[fields].sum() / slopes[own].sum())
    return min((float(size) for size in sizes if 0 < size < np.inf), default=0.0)


def _stated_values(problem: Problem, probes: Mapping[Place, Sample]) -> tuple[list[list[_Values]], set[int]]:
    """For each component, the values that conditions, guesses and data give it; and which of them are measured."""
    stated: list[list[_Values]] = [[] for _ in problem.components]
    for equation in problem.equations:
        if (found := _stated_value(equation.formula, probes[equation.place].points)) is not None:
            stated[found[0]].append((found[1], probes[equation.place].volume))
    for component, formula in problem.guess.items():
        inside = probes[problem.home(component).interior]
        stated[component].append((formula(inside.points.x), inside.volume))
    measured = set()
    for series in problem.data:
        for component in (k for k, c in enumerate(problem.components) if c.axes and c.name == series.expression):
            stated[component].append((series.values, np.full(len(series.values), 1 / len(series.values))))
            measured.add(component)
    return stated, measured


def _mean_and_spread(stated: Sequence[_Values]) -> tuple[float, float]:
    if not stated:
        return 0.0, 0.0
    values, volume = np.concatenate([v for v, _ in stated]), np.concatenate([w for _, w in stated]) / len(stated)
    mean = float(np.sum(np.nan_to_num(values, posinf=0, neginf=0) * volume))
    spread = rms(values - mean, volume)
    return mean, spread if spread > ROUNDING * abs(mean) else 0.0


def measured_scales(problem: Problem, scales: Scales, values: np.ndarray, errors: np.ndarray, sample: Sample) -> Scales:
    """The means and variations of a solution's components, given as (components, points) with their absolute errors.

    One that does not stand clear of its error gets its natural scale, if that is far larger: its own size, or the
    least at which it would matter beside the others.
    """
    values, names = values.copy(), [c.name for c in problem.components]
    for name in {c.name for c in problem.components if c.zone}:  # every piece gets the values of the whole
        pieces = np.flatnonzero(np.equal(names, name))
        values[pieces] = values[pieces[sample.patch], np.arange(len(sample))]
    mean, fields = values @ sample.volume, np.array([bool(c.axes) for c in problem.components])
    spread = np.array([rms(own - centre, sample.volume) for own, centre in zip(values, mean, strict=True)])
    spread = pooled(problem, spread)
    clear = spread > np.maximum(3 * errors, ROUNDING * np.abs(mean))
    clear, scale = clear | ~fields, spread.copy()
    others = replace(scales, offset=mean, scale=spread * clear, features=(), enrichments=())
    probes = {} if clear.all() else probe(problem)
    for c in np.flatnonzero(~clear).tolist():
        inner = [e for e in problem.equations if e.place.is_interior and _readers(e) > {c}]
        sizes = [size for e in inner if (size := _balance(others, c, e.formula, probes[e.place], source=False))]
        # A large offset excuses nothing if the equations themselves ask for a small variation on it.
        natural = max(min(abs(mean[c]), scales.scale[c]), min(sizes, default=0))
        if not clear[fields].any() and not any(
            scales.imbalance(e.formula, probes[e.place].points).any() for e in problem.equations
        ):
            natural = max(natural, scales.scale[c])  # nothing drives the solution, so there is no size to go by
        scale[c] = natural if spread[c] < FLAT * natural else spread[c]
    return with_constants(replace(scales, offset=mean, scale=np.maximum(pooled(problem, scale), 1e-300)), mean)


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
    if (
        not formula.linear
        or len(plain) != 1
        or not formula.reads[0].axes
        or len({read.component for read in formula.reads}) != 1
    ):
        return None
    if len(formula.reads) > 1 and points.normal is None:  # of equations with derivatives, only a Robin condition
        return None
    zeros = [np.zeros(len(points))] * len(formula.reads)
    with np.errstate(all="ignore"):
        value, partials = formula.linearise(np, formula.coefficients(points.x, points.normal), zeros)
        return formula.reads[0].component, -value / over_nodes(partials[plain[0]], len(points))
