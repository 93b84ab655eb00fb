"""Refuse steady diffusion whose sources do not match what its faces let through."""

import itertools
from collections.abc import Sequence

import numpy as np

from pinnate.geometry import Domain, Patch
from pinnate.language import Formula
from pinnate.language.nodes import Node, walk
from pinnate.problem.equations import Equation

# With only these there is no narrow peak for a quadrature rule to miss.
_TAME = frozenset({"const", "coordinate", "normal", "read", "add", "sub", "neg", "mul", "sin", "cos"})


def check_solvability(domain: Domain, equations: Sequence[Equation]) -> None:
    """For Σ aᵢ u_ii + f = 0 with constant aᵢ and only slopes given on the faces, ∫ f + ∮ aₙ uₙ must vanish."""
    dimensions = len(domain.coordinates)
    for equation in (
        equations if dimensions <= 3 and all(c.is_space for c in domain.coordinates) and not domain.shape else ()
    ):
        if equation.place != domain.interior or not (diffusion := _diffusivities(equation.formula)):
            continue
        fluxes: dict[Patch, tuple[Equation, float]] = {}
        for other in equations:
            if {r.component for r in other.formula.reads} == {equation.formula.reads[0].component}:
                for patch in other.place.patches:
                    if patch.normal and not patch.mask and (share := _flux_share(other.formula, patch, diffusion)):
                        fluxes[patch] = other, share
        sizes = sum(np.prod([(p.high[a] - p.low[a]) / domain.coordinates[a].length for a in p.free]) for p in fluxes)
        faces = {patch.fixed for patch in fluxes}
        needed = 2 * sum(not c.periodic for c in domain.coordinates)
        if len(diffusion) < dimensions or len(faces) != needed or not np.isclose(sizes, needed):
            continue
        parts = [(equation.formula, domain.interior.patches[0], 1.0)]
        parts += [(other.formula, patch, share) for patch, (other, share) in fluxes.items()]
        (rough, _), (net, gross) = (np.sum([_integrals(*part, n) for part in parts], axis=0) for n in (23, 32))
        if abs(net) > 1e-3 * gross and abs(net - rough) < 1e-6 * gross:
            raise equation.error(
                "the conditions are incompatible with this equation, so there is no solution: every face has a given "
                "flux, and the net flux does not balance the source. Give a value on some face, or correct the fluxes"
            )


def _is_tame(formula: Formula) -> bool:
    def tame(node: Node) -> bool:
        op, args = node.op, node.args
        return op in _TAME or (op in ("div", "pow") and args[1].is_literal and (op == "div" or args[1].payload > 0))

    return formula.linear and not any(read.at for read in formula.reads) and all(map(tame, walk([formula.node])))


def _diffusivities(formula: Formula) -> dict[int, float]:
    """By axis, the constant coefficients of a formula that holds only pure second derivatives of one component."""
    reads = formula.reads
    pure = all(max(read.orders) == sum(read.orders) == 2 and read.component == reads[0].component for read in reads)
    if not (pure and _is_tame(formula) and all(slope.node.is_literal for slope in formula.slopes)):
        return {}
    return {read.orders.index(2): slope.node.payload for read, slope in zip(reads, formula.slopes, strict=True)}


def _flux_share(formula: Formula, patch: Patch, diffusion: dict[int, float]) -> float:
    """The factor that turns a condition's known part into the outward flux aₙ uₙ; 0 unless it gives just that slope."""
    assert patch.normal is not None
    ((axis, _),) = patch.fixed
    if axis not in diffusion or not _is_tame(formula) or any(slope.node.axes for slope in formula.slopes):
        return 0.0
    x, normal, _ = patch.map(np.zeros((1, len(patch.free))))
    slopes = {
        read.orders: slope(x, normal=normal)[0] for read, slope in zip(formula.reads, formula.slopes, strict=True)
    }
    own = slopes.pop(tuple(int(k == axis) for k in range(len(patch.low))), 0.0)
    return -diffusion[axis] * patch.normal[axis] / own if own and not any(slopes.values()) else 0.0


def _integrals(formula: Formula, patch: Patch, factor: float, nodes: int) -> np.ndarray:
    """Of the formula's known part times `factor` over a patch, and of the size of that, by Gauss's rule."""
    roots, weights = np.polynomial.legendre.leggauss(nodes)
    index = np.array(list(itertools.product(range(nodes), repeat=len(patch.free))), int)
    x, normal, _ = patch.map((roots[index] + 1) / 2)
    volume = np.prod(weights[index] * [(patch.high[axis] - patch.low[axis]) / 2 for axis in patch.free], axis=1)
    values = factor * formula(x, [np.zeros(len(x))] * len(formula.reads), normal)
    return np.array([values @ volume, np.abs(values) @ volume])
