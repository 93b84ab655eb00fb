"""Trim a face whose cuts are not known exactly, by sampling it and closing in on what is kept."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from pinnate.geometry.piece import DROP, Judge, Piece
from pinnate.shapes.curves import norm
from pinnate.shapes.gauss import lattice
from pinnate.shapes.pairs import box_of, meets
from pinnate.shapes.solid import Chart
from pinnate.shapes.surfaces import Flat, Window

_Keeps = Callable[[np.ndarray], np.ndarray]
_SAMPLES = 1597  # a Fibonacci number, so that the lattice is even
_FULL_ENOUGH = 0.2
_MOST_HALVINGS = 3
_SQUARE = np.array([[0.0, 0.0], [1.0, 1.0]])


def surveyed(piece: Piece, judge: Judge) -> Iterator[tuple[int, Piece]]:
    face = piece.face.near(judge.bounds)
    if face is None:
        return

    def verdicts_at(unit: np.ndarray) -> np.ndarray:
        x, normal, _ = face.map(unit)
        return judge(x, normal) * piece.keeps(x, normal)

    def gets(verdict: int, unit: np.ndarray) -> np.ndarray:
        return verdicts_at(unit) == verdict

    unit = lattice(_SAMPLES, 2)
    if not judge.cutters:
        if verdict := int(judge(*face.map(unit[[_SAMPLES // 3]])[:2])[0]):
            yield verdict, replace(piece, face=face)
        return
    if isinstance(face, Chart):
        unit = np.vstack([unit, _seeds(face, judge)])
    verdicts = verdicts_at(unit)
    if not isinstance(face, Chart) and np.count_nonzero(verdicts) < 30:
        verdicts = verdicts_at(unit := lattice(32 * _SAMPLES, 2))
    for verdict in sorted(set(verdicts.tolist()) - {DROP}):
        part = replace(piece, face=face, clauses=(*piece.clauses, (judge, verdict)))
        if not isinstance(face, Chart):
            yield verdict, replace(part, fill=float(np.mean(verdicts == verdict)))
            continue
        fill, kept = float(np.mean(verdicts[:_SAMPLES] == verdict)), unit[verdicts == verdict]
        for span, own in _windows(partial(gets, verdict), _SQUARE, kept, fill, 0):
            window = replace(part, face=_window(face, span), fill=own)
            # Two surfaces that touch at a point are within the margin of each other over this much.
            if window.size > 20 * piece.space.margin * norm(np.ptp(piece.bounds, axis=0)):
                yield verdict, window


def _window(face: Chart, span: np.ndarray) -> Chart:
    if (span == _SQUARE).all():
        return face
    if isinstance(face, Flat):
        return Flat(face.origin, face.frame, face.span[0] * (1 - span) + face.span[1] * span, face.normal)
    if isinstance(face, Window):
        return Window(face.whole, face.span[0] * (1 - span) + face.span[1] * span)
    return Window(face, span)


def _seeds(face: Chart, judge: Judge) -> np.ndarray:
    """Unit points at all distances from where each cutter comes closest, so that no small part is missed."""
    starts = []
    for cutter in judge.cutters:
        x = cutter.map(lattice(13 if isinstance(cutter, Chart) else 233, 2))[0]
        for _ in range(3 if isinstance(cutter, Chart) else 0):
            x = face.map(face.locate(x, 0.0)[1])[0]
            x = cutter.map(cutter.locate(x, 0.0)[1])[0]  # type: ignore[attr-defined]
        if np.isfinite(cutter.bounds).all():
            x = np.vstack([x, cutter.bounds.mean(axis=0)])
        starts.append(x)
    corners = judge.bounds[np.indices((2, 2, 2)).reshape(3, -1).T, np.arange(3)]
    unit = face.locate(np.vstack([*starts, corners, judge.bounds.mean(axis=0)]), 0.0)[1]
    generator = np.random.default_rng(0)
    unit = unit + 10 ** -np.linspace(1.5, 6, 10)[:, None, None] * generator.uniform(-1, 1, (10, *unit.shape))
    return np.clip(unit.reshape(-1, 2), 1e-9, 1 - 1e-9)


def _windows(
    keeps: _Keeps, territory: np.ndarray, kept: np.ndarray, fill: float, halvings: int
) -> Iterator[tuple[np.ndarray, float]]:
    """Boxes around all that is kept in a territory, each with the fraction of it that is. `kept` has known points."""
    span = territory
    for _ in range(8):
        if fill >= _FULL_ENOUGH:
            break
        slack = (span[1] - span[0]) / 32
        tight = _grown(keeps, np.clip(box_of(kept) + [-slack, slack], *span), territory)
        shrunk, span = np.ptp(tight, axis=0).prod() / np.ptp(span, axis=0).prod(), tight
        kept, fill = _sampled(keeps, span, kept)
        if shrunk > 0.6:
            break
    if fill >= _FULL_ENOUGH or halvings == _MOST_HALVINGS:
        yield span, max(fill, 0.5 / _SAMPLES)
        return
    # Part it at the widest gap. A long thin band has none, and is halved.
    ordered = np.sort((kept - span[0]) / (span[1] - span[0]), axis=0)
    gaps = np.diff(ordered, axis=0, append=ordered[-1:])
    row, axis = divmod(int(gaps.argmax()), 2)
    at, axis = (ordered[row, axis] + gaps[row, axis] / 2, axis) if gaps.max() > 0.15 else (0.5, halvings % 2)
    for end in range(2):
        half = span.copy()
        half[end, axis] = span[0, axis] + at * (span[1, axis] - span[0, axis])
        own, share = _sampled(keeps, half, kept)
        if len(own):
            yield from _windows(keeps, half, own, share, halvings + 1)


def _sampled(keeps: _Keeps, span: np.ndarray, kept: np.ndarray) -> tuple[np.ndarray, float]:
    unit = span[0] + lattice(_SAMPLES, 2) * (span[1] - span[0])
    found = keeps(unit)
    return np.vstack([kept[meets(kept[:, None], span)], unit[found]]), float(found.mean())


def _grown(keeps: _Keeps, span: np.ndarray, territory: np.ndarray) -> np.ndarray:
    """The box, widened until nothing that is kept crosses its sides, such as a tip too thin for the samples."""
    steps = lattice(512, 1)
    while sides := np.argwhere(span != territory).tolist():
        lines = np.tile(span[0] + steps * (span[1] - span[0]), (len(sides), 1, 1))
        for line, (end, axis) in zip(lines, sides, strict=True):
            line[:, axis] = span[end, axis]
        crossed = keeps(lines.reshape(-1, 2)).reshape(len(sides), -1).any(axis=1)
        if not crossed.any():
            break
        lengths, span = span[1] - span[0], span.copy()
        for end, axis in np.array(sides)[crossed]:
            span[end, axis] = np.clip(span[end, axis] + (end - 0.5) * lengths[axis], *territory[:, axis])
    return span
