"""Refuse constants that no data could determine, whatever the solution is."""

from collections.abc import Sequence

import numpy as np

from pinnate.errors import ProblemError
from pinnate.geometry import Domain
from pinnate.language import Formula, probes
from pinnate.language.limits import Budget
from pinnate.language.nodes import axes_in, reads_in, walk
from pinnate.problem.declarations import Constant
from pinnate.problem.equations import Equation
from pinnate.problem.measurements import Series

_STATES = 200
_MOST_EQUATIONS = 64


def listed(names: Sequence[str]) -> str:
    quoted = [f"`{name}`" for name in names]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), quoted[-1]]))


def check_switches(domain: Domain, equations: Sequence[Equation]) -> None:
    """The residual at a point does not feel a jump that moves elsewhere, so a fit would stop short of the best one."""
    for equation in equations:
        for step in walk([equation.formula.node]):
            if step.op in ("where", "sign") and not step.bound and (leaves := reads_in(step.args[0])):
                bounds = [(c.low, c.high) for c in domain.coordinates]
                if not any(leaf.payload.axes for leaf in leaves) and any(
                    probes.jumps(step, axis, bounds, Budget()) for axis in axes_in(step.args[0])
                ):
                    raise equation.error(
                        "a constant to find sets where this jumps, and such a constant cannot be found. Make the step "
                        "smooth, as in `(1 + tanh((t - t0)/width))/2`"
                    )


def check_combinations(constants: Sequence[Constant], equations: Sequence[Equation], data: Sequence[Series]) -> None:
    """Look for a change to the constants that only multiplies each equation by a number, and no measurement at all.

    The unknowns and their derivatives take random values of all sizes, so that each term is the largest somewhere.
    """
    rng, columns = np.random.default_rng(0), {own.index: k for k, own in enumerate(constants)}
    values = {own.index: (own.guess or 1) * rng.uniform(0.8, 1.25) for own in constants}
    cases = [(e.formula, *e.place.sample(_STATES)) for e in equations if _reads(e.formula, columns)]
    count = len(cases)
    cases += [(s.formula, s.x[:_STATES], s.normal if s.normal is None else s.normal[:_STATES]) for s in data]
    if len(constants) < 2 or count > _MOST_EQUATIONS or any(formula.node.height for formula, _, _ in cases):
        return
    blocks = []
    for number, (formula, x, normal) in enumerate(cases):
        rows = np.arange(_STATES) % len(x)
        sizes = 10 ** (rng.uniform(-1, 1, (len(formula.reads), _STATES)) * rng.choice([1, 4, 12], _STATES))
        reads = [
            size if read.axes else np.full(_STATES, values[read.component])
            for read, size in zip(formula.reads, sizes, strict=True)
        ]
        block = np.zeros((_STATES, len(constants) + count))
        with np.errstate(all="ignore"):
            value, slopes = formula.linearise(
                np, formula.coefficients(x[rows], None if normal is None else normal[rows]), reads
            )
            for read, slope in zip(formula.reads, slopes, strict=True):
                if not read.axes:
                    block[:, columns[read.component]] = slope * values[read.component]
            if number < count:
                block[:, len(constants) + number] = value
            block /= np.abs(block).max(axis=1, keepdims=True)
        blocks.append(block[np.isfinite(block).all(axis=1)])
    matrix = np.vstack(blocks)
    if len(matrix) < 4 * matrix.shape[1] or (sizes := np.linalg.norm(matrix, axis=0)).min() < 1e-6:
        return  # some term never shows, so nothing is sure
    _, strengths, directions = np.linalg.svd(matrix / sizes, full_matrices=False)
    shares = np.linalg.norm(directions[strengths < 1e-13, : len(constants)], axis=0)
    if len(names := [own.name for own, share in zip(constants, shares, strict=True) if share > 1e-4]) > 1:
        raise ProblemError(
            f"[find]: {listed(names)} cannot be told apart by any data, as only a combination of them enters the "
            "equations. Give one a value under [define], or find that combination as one constant."
        )


def _reads(formula: Formula, components: dict[int, int]) -> bool:
    return any(read.component in components for read in formula.reads)
