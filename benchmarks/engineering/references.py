"""Solve the problems with finite elements of degree four, on two meshes, and keep the values at random points."""

import argparse
import hashlib
import tempfile
import time
import tomllib
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import scipy.sparse
import skfem
from meshing import Outline, probe
from skfem.helpers import dot, grad

HERE = Path(__file__).parent
CACHE = Path(tempfile.gettempdir()) / "pinnate-references"
POINTS = 3000
ROUGH, FINE = 1.0, 1.6
PUBLISHED = {"drag coefficient": 5.5795, "pressure difference": 0.11752}

Values = dict[str, np.ndarray]


class Reference(NamedTuple):
    at: Values
    fields: Values
    numbers: dict[str, float]
    accuracy: dict[str, float]  # how far the rougher mesh is from each field and number


class Answer(NamedTuple):
    x: np.ndarray
    fields: Values
    numbers: dict[str, float]


def field_error(values: np.ndarray, reference: np.ndarray) -> float:
    """The L2 error over the L2 variation about the mean."""
    return float(np.sqrt(np.mean((values - reference) ** 2)) / reference.std())


def slopes(basis: skfem.Basis, test: int, trial: int) -> scipy.sparse.csr_matrix:
    return skfem.BilinearForm(lambda u, v, _: v.grad[test] * u.grad[trial]).assemble(basis)


def along(basis: skfem.Basis, where: Callable[[np.ndarray], np.ndarray]) -> skfem.FacetBasis:
    """On straight sides. The curved map is inverted by iteration, which rounding defeats in the smallest elements."""
    mesh = skfem.MeshTri(basis.mesh.p[:, : basis.mesh.nvertices].copy(), basis.mesh.t)
    return skfem.FacetBasis(mesh, basis.elem, facets=mesh.facets_satisfying(where, boundaries_only=True))


def integrals(basis: skfem.AbstractBasis) -> np.ndarray:
    return skfem.LinearForm(lambda v, _: v).assemble(basis)


def bracket(given: SimpleNamespace, fineness: float) -> Answer:
    L, H, w, nu = given.L, given.H, given.w, given.nu
    ring = [(0, 0), (L, 0), (L, w), (w, w), (w, H), (0, H)]
    outline = Outline(ring, w / 5, ring[1:], 1e-6 * w, hole=(given.hole_x, w / 2, given.hole_r))
    basis = skfem.Basis(outline.mesh(fineness), skfem.ElementTriP4())
    xx, xy, yy = slopes(basis, 0, 0), slopes(basis, 0, 1), slopes(basis, 1, 1)
    shear = (1 - nu) / 2
    blocks = [[xx + shear * yy, nu * xy + shear * xy.T], [nu * xy.T + shear * xy, yy + shear * xx]]
    stiffness = given.E / (1 - nu**2) * scipy.sparse.bmat(blocks, "csr")
    load = np.concatenate([basis.zeros(), -given.load * integrals(along(basis, lambda x: x[0] == L))])
    clamp = basis.get_dofs(lambda x: x[1] == H).all()
    shift = skfem.solve(*skfem.condense(stiffness, load, D=np.concatenate([clamp, basis.N + clamp])))
    x, (u, v) = outline.points(POINTS), shift.reshape(2, -1)
    reaction = (stiffness @ shift)[basis.N + clamp].sum()
    return Answer(x, {"u": probe(basis, u, x), "v": probe(basis, v, x)}, {"reaction force": reaction})


def heat_sink(given: SimpleNamespace, fineness: float) -> Answer:
    side, fin, base, H, inlay = given.W / 2, given.fin, given.base, given.H, given.inlay / 2
    half = [(given.chip / 2, 0), (inlay, 0), (side, 0), (side, H), (side - fin, H), (side - fin, base)]
    half += [(fin / 2, base), (fin / 2, H)]
    ring = half + [(-x, y) for x, y in reversed(half)]
    interface = [(inlay, 0), (inlay, given.depth), (-inlay, given.depth), (-inlay, 0)]
    corners = [point for point in ring + interface if point[1] < H and abs(point[0]) < side]
    outline = Outline(ring, fin / 2, corners, 1e-4 * fin, interface=interface)
    basis = skfem.Basis(outline.mesh(fineness), skfem.ElementTriP4())

    @skfem.BilinearForm
    def conduction(u, v, w):
        is_copper = (abs(w.x[0]) < inlay) & (w.x[1] < given.depth)
        return np.where(is_copper, given.copper["k"], given.aluminium["k"]) * dot(grad(u), grad(v))

    cooled = along(basis, lambda x: x[1] > 0)
    convection = skfem.BilinearForm(lambda u, v, _: given.h * u * v).assemble(cooled)
    heating = given.q * integrals(along(basis, lambda x: (x[1] == 0) & (abs(x[0]) < given.chip / 2)))
    rise = skfem.solve(conduction.assemble(basis) + convection, heating)
    x = outline.points(POINTS)
    return Answer(x, {"T": given.T_air + probe(basis, rise, x)}, {"heat flow": (convection @ rise).sum()})


def cylinder(given: SimpleNamespace, fineness: float) -> Answer:
    """Taylor-Hood elements, and Newton's method from rest."""
    L, H, centre, radius = given.L, given.H, given.centre, given.D / 2
    ring = [(0, 0), (L, 0), (L, H), (0, H)]
    outline = Outline(ring, H / 8, ring, H / 100, hole=(centre, centre, radius))
    basis = skfem.Basis(outline.mesh(fineness), skfem.ElementTriP4(), intorder=10)
    pressures, count = basis.with_element(skfem.ElementTriP3()), basis.N
    viscous = given.mu * (slopes(basis, 0, 0) + slopes(basis, 1, 1))
    gx, gy = (skfem.BilinearForm(lambda p, v, w: -p * v.grad[w.k]).assemble(pressures, basis, k=k) for k in (0, 1))
    advection = skfem.BilinearForm(lambda f, g, w: given.rho * (w.u * f.grad[0] + w.v * f.grad[1]) * g)
    weighted = skfem.BilinearForm(lambda f, g, w: given.rho * w.weight * f * g)

    walls, inlet = (
        basis.get_dofs(basis.mesh.facets_satisfying(lambda x: x[0] < L, True)).all(),
        basis.doflocs[0] < 1e-12,
    )
    state, y = np.zeros(2 * count + pressures.N), basis.doflocs[1]
    state[:count] = inlet * 4 * given.peak * y * (H - y) / H**2
    for _ in range(12):
        u, v = (basis.interpolate(part) for part in state[: 2 * count].reshape(2, -1))
        transport = viscous + advection.assemble(basis, u=u, v=v)
        oseen = scipy.sparse.bmat([[transport, None, gx], [None, transport, gy], [gx.T, gy.T, None]], "csr")
        residual, fixed = oseen @ state, np.concatenate([walls, count + walls])
        if np.abs(np.delete(residual, fixed)).max() < 1e-8 * np.abs(residual).max():
            break
        stretch = [[weighted.assemble(basis, weight=slope) for slope in part.grad] for part in (u, v)]
        stretch = scipy.sparse.bmat(stretch, "csr")
        stretch.resize(oseen.shape)
        state -= skfem.solve(*skfem.condense(oseen + stretch, residual, D=fixed))
    else:
        raise RuntimeError("Newton's method did not converge")

    x, (u, v, p) = outline.points(POINTS), np.split(state, [count, 2 * count])
    drag = -residual[basis.get_dofs(lambda x: outline.gap(x) < 0).all()].sum()
    front, back = probe(pressures, p, np.array([[centre - radius, centre + radius], [centre, centre]]))
    coefficient = drag / (given.rho / 2 * (2 / 3 * given.peak) ** 2 * given.D)
    fields = {"u": probe(basis, u, x), "v": probe(basis, v, x), "p": probe(pressures, p, x)}
    return Answer(x, fields, {"drag coefficient": coefficient, "pressure difference": front - back})


SOLVERS = {"bracket": bracket, "heat_sink": heat_sink, "cylinder": cylinder}


def reference(name: str, cache: Path = CACHE) -> Reference:
    """Computed once for each version of the problem's numbers and of this code."""
    problem = tomllib.loads((HERE / f"{name}.toml").read_text("utf-8"))
    given = SimpleNamespace(**problem["define"], **problem.get("regions", {}))
    sources = repr(given).encode() + (HERE / "references.py").read_bytes() + (HERE / "meshing.py").read_bytes()
    path = cache / f"{name}-{hashlib.sha256(sources).hexdigest()[:12]}.npz"
    if not path.exists():
        rough, fine = (SOLVERS[name](given, fineness) for fineness in (ROUGH, FINE))
        accuracy = {u: field_error(rough.fields[u], values) for u, values in fine.fields.items()}
        accuracy |= {key: abs(rough.numbers[key] / value - 1) for key, value in fine.numbers.items()}
        found = Reference(dict(zip("xy", fine.x, strict=True)), fine.fields, fine.numbers, accuracy)
        cache.mkdir(parents=True, exist_ok=True)
        np.savez(path, **{f"{part}.{key}": x for part, items in found._asdict().items() for key, x in items.items()})
    parts = {part: {} for part in Reference._fields}
    with np.load(path) as saved:
        for label, values in saved.items():
            part, key = label.split(".")
            parts[part][key] = values[()]
    return Reference(**parts)


def parse(parser: argparse.ArgumentParser) -> argparse.Namespace:
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"by default all: {', '.join(SOLVERS)}")
    parser.add_argument("--cache", type=Path, default=CACHE, help="the folder that keeps the references")
    options = parser.parse_args()
    if unknown := set(options.names) - set(SOLVERS):
        parser.error(f"no problem is named {', '.join(sorted(unknown))}. Choose from {', '.join(SOLVERS)}")
    options.names = options.names or list(SOLVERS)
    return options


def main() -> None:
    options = parse(argparse.ArgumentParser(description=__doc__))
    for name in options.names:
        start, found = time.process_time(), reference(name, options.cache)
        print(f"{name:24}{time.process_time() - start:.1f} s")
        for key, accuracy in found.accuracy.items():
            value = f", value {found.numbers[key]:.8g}" if key in found.numbers else ""
            published = f", published {PUBLISHED[key]}" if key in PUBLISHED else ""
            print(f"    {key:20}the meshes differ by {accuracy:.0e}{value}{published}", flush=True)


if __name__ == "__main__":
    main()
