"""Seeded problems with manufactured solutions, in arbitrary units."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from operators import KINDS, Operator
from profiles import Profile, draw_profile, log_uniform, with_phase

import pinnate

POINTS = 100_000
TIGHTEST = {1: 7, 2: 7, 3: 6, 4: 4}  # digits of tolerance, by the number of coordinates

Evaluate = Callable[..., np.ndarray]


class Case(NamedTuple):
    """`true_errors(solution.evaluate)` gives each unknown's L2 error over its L2 variation about its mean."""

    problem: pinnate.Problem
    tol: float
    true_errors: Callable[[Evaluate], dict[str, float]]


class Unit(NamedTuple):
    """A quantity is `offset + size * (its dimensionless value)`."""

    offset: float
    size: float


class Recipe:
    """All that is drawn for one problem. It depends only on the index and the seed."""

    def __init__(self, index: int, seed: int = 0) -> None:
        rng = np.random.default_rng([seed, index])
        kind = KINDS[index % len(KINDS)]
        self.index, self.seed, self.kind = index, seed, kind.__name__
        self.operator: Operator = kind(rng)
        axes, periodic = self.operator.axes, self.operator.periodic
        self.tol = float(f"1e-{rng.integers(2, TIGHTEST[len(axes)] + 1)}")
        self.units = {axis: _unit(rng, 1e3) for axis in axes} | {u: _unit(rng, 1e5) for u in self.operator.unknowns}
        self.features: dict[str, str] = {}
        self.profiles: dict[str, Profile] = {}
        for u in self.operator.unknowns:
            self.features[u], profile = draw_profile(rng, axes, periodic)
            self.profiles[u] = with_phase(rng, profile, axes, periodic) if self.operator.is_complex else profile
        lines = len(self.operator.equations) + len(self.operator.conditions)
        self.factors = [log_uniform(rng, 1e-9, 1e9) for _ in range(lines)]

    def summary(self) -> dict[str, Any]:
        operator = self.operator
        return {
            "index": self.index,
            "seed": self.seed,
            "kind": self.kind,
            "coordinates": operator.axes,
            "conditions": sorted(operator.styles | ({"periodic"} if operator.periodic else set())),
            "features": self.features,
            "tol": self.tol,
        }

    def keys(self) -> dict[str, Any]:
        """The arguments of `Problem`. The known solution enters only through sources and boundary values."""
        operator = self.operator
        domain = {axis: [self.units[axis].offset, sum(self.units[axis])] for axis in operator.axes}
        define = {axis.upper(): self._dimensionless(axis) for axis in operator.axes}
        define |= {f"{u}made": profile.text for u, profile in self.profiles.items()}
        lines = [(left, "") for left in operator.equations]
        lines += [(left, f" on {axis} = {domain[axis][end]!r}") for left, axis, end in operator.conditions]
        return {
            "title": f"{self.kind} {self.index}, seed {self.seed}",
            "unknowns": list(operator.unknowns),
            "complex": list(operator.unknowns) if operator.is_complex else [],
            "periodic": list(operator.periodic),
            "equations": [
                f"{factor!r}*({self._spell(left, made=False)}) = {factor!r}*({self._spell(left, made=True)}){place}"
                for factor, (left, place) in zip(self.factors, lines, strict=True)
            ],
            "domain": domain,
            "define": define,
            "solver": {"tol": self.tol},
        }

    def true_errors(self, evaluate: Evaluate) -> dict[str, float]:
        rng = np.random.default_rng([self.seed, self.index, 1])
        units = {axis: self.units[axis] for axis in self.operator.axes}
        at = {axis: offset + size * rng.random(POINTS) for axis, (offset, size) in units.items()}
        # Mapped back from the rounded coordinates, which are what the solution sees.
        unit_points = {axis: (at[axis] - offset) / size for axis, (offset, size) in units.items()}
        errors = {}
        for u, profile in self.profiles.items():
            exact, (offset, size) = profile.value(unit_points), self.units[u]
            error = np.linalg.norm((evaluate(u, **at) - offset) / size - exact) / np.linalg.norm(exact - exact.mean())
            errors[u] = float(error) if np.isfinite(error) else np.inf
        return errors

    def _dimensionless(self, name: str) -> str:
        offset, size = self.units[name]
        return f"(({name} - ({offset!r}))/{size!r})" if offset else f"({name}/{size!r})"

    def _spell(self, left: str, made: bool) -> str:
        """A dimensionless left side in the problem's units, applied to the unknowns or to the known solution."""

        def term(match: re.Match[str]) -> str:
            u, axes = match[1], match[2] or ""
            if not axes:
                return f"{u}made" if made else self._dimensionless(u)
            lengths = float(np.prod([self.units[axis].size for axis in axes]))
            if made:
                return f"({lengths!r}*diff({u}made, {', '.join(axes)}))"
            return f"({lengths / self.units[u].size!r}*{match[0]})"

        return re.sub(r"\b([uvw])(?:_([xyzt]+))?\b", term, left)


def _unit(rng: Generator, farthest: float) -> Unit:
    """One in four sits on an offset, which leaves float64 enough digits for the tightest tolerance."""
    size = log_uniform(rng, 1e-9, 1e9)
    if rng.random() < 0.75:
        return Unit(0.0, size)
    return Unit(float(f"{size * log_uniform(rng, 10, farthest) * rng.choice([-1, 1, 1]):.3g}"), size)


def generate(index: int, seed: int = 0) -> Case:
    recipe = Recipe(index, seed)
    return Case(pinnate.Problem(**recipe.keys()), recipe.tol, recipe.true_errors)
