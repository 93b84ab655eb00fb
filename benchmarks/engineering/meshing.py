"""Graded meshes with curved elements, and the values of a finite element field at given points."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely
import skfem
import triangle

Point = tuple[float, float]
GROWTH = 0.7  # an element's size over its distance from a corner
ARCS = 128  # elements around a hole


@dataclass(frozen=True)
class Outline:
    ring: Sequence[Point]
    size: float  # of the largest elements
    corners: Sequence[Point]  # where the solution may be singular
    smallest: float  # the size of the elements there
    hole: tuple[float, float, float] | None = None  # a circle's centre and radius
    interface: Sequence[Point] = ()  # a line that elements do not cross

    def points(self, count: int) -> np.ndarray:
        """Uniform in the domain, in the shape (2, count), and the same on every call."""
        polygon = shapely.Polygon(self.ring)
        low, high = np.reshape(polygon.bounds, (2, 2))
        x = np.random.default_rng(0).uniform(low, high, (10 * count, 2))
        return x[shapely.contains_xy(polygon, *x.T) & (self.gap(x.T) > 0)][:count].T

    def gap(self, x: np.ndarray) -> np.ndarray:
        """The distance of points (2, n) from the hole."""
        if self.hole is None:
            return np.full(x.shape[1], np.inf)
        return np.hypot(x[0] - self.hole[0], x[1] - self.hole[1]) - self.hole[2]

    def mesh(self, fineness: float) -> skfem.MeshTri2:
        """Greater fineness shrinks all elements in proportion, and those at the corners much faster."""
        arcs = round(ARCS * fineness)
        arc = 2 * np.pi * self.hole[2] / arcs if self.hole else 0.0
        plan = triangle.triangulate(self._segments(arcs), "pq28")
        while True:
            x = plan["vertices"][plan["triangles"]].mean(axis=1)
            to_corner = np.linalg.norm(x[:, None] - np.array(self.corners), axis=2).min(axis=1)
            sizes = np.minimum(self.size / fineness, self.smallest / fineness**6 + GROWTH / fineness * to_corner)
            sizes = np.minimum(sizes, 1.5 * arc + GROWTH / 3 / fineness * self.gap(x.T))
            finer = triangle.triangulate({**plan, "triangle_max_area": sizes**2 / 2}, "rpq28a")
            if len(finer["triangles"]) == len(plan["triangles"]):
                break
            plan = finer
        mesh = skfem.MeshTri2.from_mesh(skfem.MeshTri(plan["vertices"].T.copy(), plan["triangles"].T.copy()))
        if self.hole is None:
            return mesh
        nodes, centre = mesh.doflocs.copy(), np.array(self.hole[:2])[:, None]
        rim = skfem.Basis(mesh, skfem.ElementTriP2()).get_dofs(lambda x: self.gap(x) < 0).all()
        nodes[:, rim] = centre + (nodes[:, rim] - centre) / (1 + self.gap(nodes[:, rim]) / self.hole[2])
        return replace(mesh, doflocs=nodes)

    def _segments(self, arcs: int) -> dict[str, np.ndarray]:
        lines, holes = [[*self.ring, self.ring[0]], self.interface], {}
        if self.hole:
            angles = 2 * np.pi * (np.arange(arcs + 1) % arcs) / arcs
            lines.append(self.hole[:2] + self.hole[2] * np.column_stack([np.cos(angles), np.sin(angles)]))
            holes = {"holes": np.array([self.hole[:2]])}
        ends = np.array([line[k : k + 2] for line in lines for k in range(len(line) - 1)])
        vertices, numbers = np.unique(ends.reshape(-1, 2), axis=0, return_inverse=True)
        return {"vertices": vertices, "segments": numbers.reshape(-1, 2), **holes}


def probe(basis: skfem.Basis, field: np.ndarray, x: np.ndarray) -> np.ndarray:
    """A scalar field at points (2, n). Elements curve only away from a hole, so each lies within its own corners."""
    mesh = basis.mesh
    cells = shapely.STRtree(shapely.polygons(mesh.p[:, mesh.t].T)).nearest(shapely.points(x.T))
    local = basis.mapping.invF(x[:, :, None], tind=cells)[:, :, 0]
    return sum(basis.elem.lbasis(local, k)[0] * field[dofs[cells]] for k, dofs in enumerate(basis.element_dofs))
