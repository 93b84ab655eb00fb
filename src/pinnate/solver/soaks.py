"""Inputs for diffusion from a surface of a shape, where the initial value clashes with the condition on it."""

import math
from collections.abc import Iterator

import numpy as np

from pinnate.networks import Soak
from pinnate.problem import Problem
from pinnate.solver.landmarks import Peak

MOST_SURFACES = 24


def quadric_through(on: np.ndarray) -> np.ndarray | None:
    """The form whose zeros are the plane or the quadric through some points, which have a one in front."""
    for rows in (1, on.shape[1]):
        i, j = np.triu_indices(rows, m=on.shape[1])
        _, strengths, directions = np.linalg.svd(on[:, i] * on[:, j])
        if strengths[-1] < 1e-9 * strengths[0]:
            form = np.zeros((on.shape[1],) * 2)
            form[i, j] = directions[-1]
            return form
    return None


def soaks(problem: Problem, time: int, diffusivity: float) -> Iterator[Soak]:
    """One for each flat or quadric piece of the boundary that has the whole domain on one side."""
    domain, t = problem.domain, problem.coordinates[time]
    axes = [axis for axis, c in enumerate(problem.coordinates) if c.is_space]
    centre, size = domain.extent.mean(axis=0)[axes], float(np.ptp(domain.extent, axis=0)[axes].max() / 2)
    span = min(t.length, size**2 / diffusivity)  # once diffusion has crossed the domain, the clash is forgotten
    depth = 2 * math.sqrt(diffusivity * span)
    for _, part in domain.boundary_parts()[:MOST_SURFACES]:
        on, inside = (
            np.insert((own.sample(200)[0][:, axes] - centre) / size, 0, 1, axis=1) for own in (part, domain.interior)
        )
        if (form := quadric_through(on)) is not None:
            level, slopes = np.einsum("ni,ij,nj->n", inside, form, inside), (on @ (form + form.T))[:, 1:]
            form *= np.sign(np.median(level)) * size / depth / np.linalg.norm(slopes, axis=1).mean()
            if (level > 0).all() or (level < 0).all():
                rows = tuple(map(tuple, form.tolist()))
                yield Soak(time, t.low, span, tuple(axes), tuple(centre.tolist()), size, depth, rows)


def shore_of(problem: Problem, soak: Soak) -> Peak:
    """Where its surface needs points."""
    x = np.vstack([part.sample(400)[0] for _, part in problem.domain.boundary_parts()[:MOST_SURFACES]])
    x = x[np.abs(soak.depths(x)) < 1e-6]
    x[:, soak.time] = soak.start
    return Peak(x, {soak.time: 1e-4 * soak.duration} | dict.fromkeys(soak.axes, 1e-2 * soak.depth))
