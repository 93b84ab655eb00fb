"""Cut a piece of a face into the parts on which a judge gives each verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pinnate.geometry.piece import DROP, KEEP, Judge, Piece
from pinnate.geometry.selection import Selected, Selection, Within
from pinnate.geometry.space import OFF_CENTRE
from pinnate.geometry.survey import surveyed
from pinnate.geometry.sweep import Sweep
from pinnate.shapes import Ball, Face
from pinnate.shapes.curves import Arc, Curve
from pinnate.shapes.meeting import cuts
from pinnate.shapes.pairs import meets
from pinnate.shapes.surfaces import Flat, Lid


def pieces_of(selection: Selection) -> list[Piece]:
    """The surfaces that a selection holds."""
    if not selection.owners:
        return []
    found = []
    boxes = np.array([owner.bounds for owner in selection.owners])
    for index in np.flatnonzero(meets(boxes, selection.bounds)):
        owner = selection.owners[index]
        for face in filter(None, (face.near(selection.bounds) for face in owner.faces)):
            piece = Piece(selection.space, face, owner=owner)
            if isinstance(face, Lid):  # as a masked square, so that one along the axes is a plain patch
                piece = replace(piece, face=face.square)
                piece = replace(piece, clauses=((Within(Ball(*[*face.centre, face.radius]), piece), KEEP),))
            earlier = [selection.owners[k] for k in np.flatnonzero(meets(boxes[:index], piece.surroundings()))]
            found += trimmed(piece, Selected(selection, piece, earlier))
    return found


def trimmed(piece: Piece, judge: Judge) -> list[Piece]:
    """The parts that the judge keeps. They take their normals from its verdict, if it gives them one."""
    if (judge.bounds[0] > judge.bounds[1]).any():
        return []
    if isinstance(piece.face, Curve):
        parts = _curve_parts(piece, piece.face, judge)
    elif isinstance(piece.face, Flat) and (sweep := sweep_of(piece, [*piece.cutters, *judge.cutters])):
        parts = _flat_parts(piece, piece.face, judge, sweep)
    else:
        parts = surveyed(piece, judge)
    return [part if verdict == KEEP else replace(part, sign=verdict) for verdict, part in parts]


def _curve_parts(piece: Piece, curve: Curve, judge: Judge) -> Iterator[tuple[int, Piece]]:
    unit, points = cuts(curve, [face for face in judge.cutters if isinstance(face, Curve)], piece.space.margin)
    verdicts = judge(*curve.map((unit[:-1] + OFF_CENTRE * np.diff(unit))[:, None])[:2])
    changes = [0, *(1 + np.flatnonzero(np.diff(verdicts))), len(verdicts)]
    runs = [(unit[a], unit[b], points[[a, b]], int(verdicts[a])) for a, b in zip(changes, changes[1:], strict=False)]
    if isinstance(curve, Arc) and curve.is_whole and len(runs) > 1 and verdicts[0] == verdicts[-1]:
        start, _, ends, verdict = runs.pop()  # Where a whole ellipse's map begins is no corner.
        runs[0] = (start - 1, runs[0][1], np.array([ends[0], runs[0][2][1]]), verdict)
    for start, stop, ends, verdict in runs:
        if verdict != DROP:
            yield (
                verdict,
                piece if len(runs) == 1 and start == 0 else replace(piece, face=curve.part(start, stop, ends)),
            )


def sweep_of(piece: Piece, cutters: Sequence[Face]) -> Sweep | None:
    """A flat piece's rectangle, with the curves in which faces cut it. None unless they are all known exactly."""
    face, margin = piece.face, piece.space.margin
    assert isinstance(face, Flat)
    curves: dict[Curve, None] = {}
    for cutter in dict.fromkeys(cutters):
        section = cutter.section(face.origin, face.frame, margin) if meets(cutter.bounds, face.bounds, margin) else []
        if section is None:
            return None
        curves |= dict.fromkeys(curve for curve in section if meets(curve.bounds, face.span, -margin))
    # Where a curve leaves the rectangle a cell may end.
    walls = face.section(face.origin, face.frame, margin) if curves else []
    return Sweep([*curves, *walls], face.span, margin)


def _flat_parts(piece: Piece, face: Flat, judge: Judge, sweep: Sweep) -> Iterator[tuple[int, Piece]]:
    def verdicts_at(local: np.ndarray) -> np.ndarray:
        x, normal = face.lift(local), np.tile(face.normal, (len(local), 1))
        return judge(x, normal) * piece.keeps(x, normal)

    # The slabs along each axis give the exact range of each verdict on that axis.
    cells = []
    for axis in range(2):
        slabs = sweep.slabs(axis, 1)
        found, inner = sweep.across(slabs.inner, axis)
        cells.append((slabs.only(found.line), found, verdicts_at(inner)))
    for verdict in sorted(set(cells[0][2].tolist()) & set(cells[1][2].tolist()) - {DROP}):
        span = np.transpose(
            [(slabs.low[own == verdict].min(), slabs.high[own == verdict].max()) for slabs, _, own in cells]
        )
        part = replace(piece, face=Flat(face.origin, face.frame, span, face.normal), clauses=(), fill=1.0)
        slabs, found, own = cells[0]
        boxes = np.transpose([[slabs.low, slabs.high], [found.low, found.high]])
        if (own[meets(boxes, span, -sweep.margin)] != verdict).any():
            sides = span[1] - span[0]
            local, weights = sweep.rule(lambda at: np.ones(len(at), bool), 4, 4 * np.ptp(face.span, axis=0))
            area = weights @ (verdicts_at(local) == verdict)
            part = replace(part, clauses=(*piece.clauses, (judge, verdict)), fill=min(float(area / sides.prod()), 1.0))
        yield verdict, part
