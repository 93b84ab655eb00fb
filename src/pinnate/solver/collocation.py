"""How many points each place gets."""

from collections.abc import Mapping

import numpy as np

from pinnate.geometry import Place
from pinnate.problem import Problem
from pinnate.residuals import Focus, Points, Sample, draw
from pinnate.solver.plan import kind_of, names_of


def point_counts(problem: Problem, inside: int, fixed: Mapping[str, int] | None = None) -> dict[Place, int]:
    """Counts that space the points on faces a little closer than the `inside` ones, except where the user gave them."""
    fixed = fixed or {}
    inside, dimensions = fixed.get("interior", inside), len(problem.coordinates)
    counts = {}
    for place in dict.fromkeys(equation.place for equation in problem.equations):
        free = [patch.dimension for patch in place.patches]
        spaced = sum((4 if k == 1 else 1.5) * inside ** (k / dimensions) if k else 1 for k in free)
        spaced *= 1.5 if any(patch.face for patch in place.patches) else 1  # a curved face is longer than a side
        counts[place] = inside if place.is_interior else max(len(free), int(min(spaced, 0.6 * inside)))
    automatic = dict(counts)
    for equation in problem.equations:
        *own, kind = names_of(problem, equation)
        if kind in fixed and kind != "interior":  # places of one kind share its points
            total = sum(count for place, count in automatic.items() if kind_of(problem, place) == kind)
            counts[equation.place] = max(1, round(fixed[kind] * automatic[equation.place] / total))
    for equation in problem.equations:
        for name in fixed.keys() & names_of(problem, equation)[:-1]:
            counts[equation.place] = fixed[name]
    return counts


def interior_equations(problem: Problem) -> int:
    return max(1, sum(equation.place.is_interior for equation in problem.equations))


def places_of(problem: Problem) -> list[Place]:
    """The interior, that of each zone, and every equation's place."""
    zones = [zone.domain.interior for zone in problem.partition.zones]
    return list(dict.fromkeys([problem.domain.interior, *zones, *(equation.place for equation in problem.equations)]))


def draw_inside(problem: Problem, count: int, rng: np.random.Generator, *foci: Mapping[Place, Focus]) -> Sample:
    """Points for norms over the whole domain, with as many in each zone. Their `patch` is their zone."""
    places = [zone.domain.interior for zone in problem.partition.zones]
    samples = draw_all(problem, dict.fromkeys(places, max(count // len(places), 400)), rng, 0.5, *foci)
    lengths = np.array([c.length for c in problem.coordinates])
    sizes = [sum(p.fill * np.prod(np.subtract(p.high, p.low) / lengths) for p in place.patches) for place in places]
    volume = np.concatenate([size * samples[place].volume for place, size in zip(places, sizes, strict=True)])
    zone = np.repeat(np.arange(len(places)), [len(samples[place]) for place in places])
    x = np.concatenate([samples[place].points.x for place in places])
    return Sample(Points(x), volume / volume.sum(), zone, np.zeros(0))


def draw_all(
    problem: Problem,
    counts: Mapping[Place, int],
    rng: np.random.Generator,
    grading: float,
    *foci: Mapping[Place, Focus],
) -> dict[Place, Sample]:
    # In many dimensions nearly every point is close to some face already, and grading only makes the volumes uneven.
    grading *= min(1.0, (3 / len(problem.coordinates)) ** 2)
    by_axis = [0.0 if c.periodic else grading for c in problem.coordinates]
    return {
        place: draw(place, count, rng, by_axis, *(focus[place] for focus in foci if place in focus))
        for place, count in counts.items()
    }
