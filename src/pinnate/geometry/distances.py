"""How far points are from the boundary. Exact for a piece that lies squarely across from them, and otherwise close."""

import numpy as np

from pinnate.geometry.body import Body
from pinnate.geometry.piece import Piece
from pinnate.shapes.curves import Chain, Curve, norm
from pinnate.shapes.gauss import lattice
from pinnate.shapes.solid import Chart

_SAMPLES = 610  # on a face
_MOST_PAIRS = 1 << 20  # of a point and a sample, at once


class Distances:
    def __init__(self, body: Body) -> None:
        self.body, self.pieces = body, body.skin
        self.boxes = np.array([piece.bounds for piece in self.pieces])
        counts = (64 + 4 * len(p.face.knots) if isinstance(p.face, Curve) else _SAMPLES for p in self.pieces)
        self.samples = [points_on(piece, count)[0] for piece, count in zip(self.pieces, counts, strict=True)]
        self.marks = np.array([x[len(x) // 2] for x in self.samples if len(x)])

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return self._least(x, _nearest(x, self.marks), -1.0)

    def apart(self, x: np.ndarray) -> np.ndarray:
        """From the nearest piece that does not pass through the point."""
        return self._least(x, np.full(len(x), np.inf), 100 * self.body.space.margin)

    def _least(self, x: np.ndarray, best: np.ndarray, beyond: float) -> np.ndarray:
        """Improve on the best known, asking only the pieces whose boxes are nearer than that."""
        gaps = norm(np.maximum(np.maximum(self.boxes[:, None, 0] - x, x - self.boxes[:, None, 1]), 0))
        for index in np.flatnonzero((gaps < best).any(axis=1)):
            if len(close := np.flatnonzero(gaps[index] < best)):
                found = self._from(int(index), x[close])
                best[close] = np.where(found > beyond, np.minimum(best[close], found), best[close])
        return best

    def _from(self, index: int, x: np.ndarray) -> np.ndarray:
        piece, sampled = self.pieces[index], _nearest(x, self.samples[index])
        face = piece.face
        if isinstance(face, Chain) and len(x) * len(face.steps) <= _MOST_PAIRS:
            return np.where(piece.touches(x)[0], 0, np.minimum(face.nearest(x, sampled)[0], sampled))
        if isinstance(face, Chain) or not isinstance(face, Chart):
            return np.where(piece.touches(x)[0], 0, sampled)
        foot, normal, _ = face.map(face.locate(x, 0.0)[1])
        exact = np.where(piece.keeps(foot, normal), norm(foot - x), np.inf)
        # On the edge of a trimmed face, the trim may go either way.
        return np.minimum(np.where(norm(foot - x) <= 100 * piece.space.margin, 0, exact), sampled)


def points_on(piece: Piece, count: int) -> tuple[np.ndarray, np.ndarray]:
    """About `count` evenly spread points of a piece, and its normals there."""
    x, normal, _ = piece.face.map(lattice(round(count / max(piece.fill, 0.01)), piece.space.dimension - 1))
    kept = piece.keeps(x, normal)
    return x[kept], piece.sign * normal[kept]


def _nearest(x: np.ndarray, samples: np.ndarray) -> np.ndarray:
    if len(x) * len(samples) <= _MOST_PAIRS:
        return norm(x[:, None] - samples).min(axis=1, initial=np.inf)
    from scipy.spatial import KDTree

    return KDTree(samples).query(x)[0]
