"""Solves window by window, where one network cannot take the whole of time.

Each window starts from the field that is returned for the one before. Its error is then measured against equations
that start from that field's correction instead, so an early error is carried along and amplified as it really is.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pinnate.fields import Field, Sum, Windows
from pinnate.residuals import Reader
from pinnate.solver.ladder import margin
from pinnate.solver.observers import Estimate, Observer, Step
from pinnate.solver.plan import Plan
from pinnate.solver.scales import probe, scaled_terms
from pinnate.solver.search import Search
from pinnate.solver.targets import Targets
from pinnate.solver.training import Training
from pinnate.solver.windows import window

FIRST_SHARE = 0.25  # of the whole span
SHORTEST = 1e-13
MOST_CORRECTIONS = 3  # in one climb; a shorter window is cheaper than more
# These are for problems without space, whose windows are cheap, and for those with it.
MOST_ROUNDS = 1, 4  # on one window
MOST_FAILURES = 25, 4  # in a row; then it is not the length that is wrong
LOCAL_SHARES = 0.03, 0.1  # of `tol`, for each window's own error; errors add up, and may grow
HANDOVER_ROUNDING = 2e-15  # a smaller nudge would itself be rounded away
QUIET = 0.03  # a window's error is measured against at least this share of the largest variation so far


class _Piece(NamedTuple):
    start: float
    end: float
    field: Field
    correction: Field
    truth: Field  # what the next window's error is measured from
    errors: dict[str, float]  # cautious, inherited and its own, in the targets' units
    yardsticks: dict[str, float]


class _StepsOnly(Observer):
    """Passes steps on. A window's own estimates and changes of plan would mislead."""

    def __init__(self, observers: Sequence[Observer]) -> None:
        self._observers = observers

    def on_step(self, step: Step) -> None:
        for observer in self._observers:
            observer.on_step(step)


class March:
    """`pieces` are the windows so far."""

    def __init__(self, whole: Training, plan: Plan, axis: int, targets: Targets, correct: bool) -> None:
        self.whole, self.plan, self.axis, self.targets, self.correct = whole, plan, axis, targets, correct
        self.pieces: list[_Piece] = []
        self.converged = False
        self.complete: tuple[Windows, dict[str, float], Windows] | None = None  # the best march that reached the end
        self._time, self._spatial = whole.problem.coordinates[axis], len(whole.problem.coordinates) > 1
        self._share, self._length = LOCAL_SHARES[self._spatial], FIRST_SHARE * self._time.length

    @property
    def state(self) -> tuple[Any, ...]:
        return self._share, tuple(map(tuple, self.pieces))

    def restore(self, state: tuple[Any, ...], same_aim: bool) -> None:
        """Go on after the windows of an earlier solve. For another tolerance they only suggest a length."""
        pieces = [_Piece(*own) for own in state[1]]
        if pieces:
            self._length = pieces[-1 if same_aim else 0].end - pieces[-1 if same_aim else 0].start
        if same_aim:
            self._share, self.pieces = state[0], pieces

    @property
    def done(self) -> bool:
        return self.converged or self.blown_up

    @property
    def field(self) -> Windows:
        return Windows(self.axis, tuple(p.end for p in self.pieces), tuple(p.field for p in self.pieces))

    @property
    def correction(self) -> Windows:
        return replace(self.field, parts=tuple(piece.correction for piece in self.pieces))

    @property
    def reached(self) -> float:
        return self.pieces[-1].end if self.pieces else self._time.low

    def run(self) -> None:
        """Returns when it has converged or cannot. May raise `OutOfTime`."""
        while self._sweep(self._share, self._length):
            errors = self._errors()
            if self.complete is None or self.targets.shortfall(errors) < self.targets.shortfall(self.complete[1]):
                self.complete = self.field, errors, self.correction
            for observer in self.whole.observers:
                observer.on_estimate(Estimate(self.whole.step, self.whole.clock.seconds, 0, self.field, errors))
            shortfall = margin(0.5) * self.targets.shortfall(errors)
            self.converged = shortfall <= 1
            if self.converged or self._share * min(self.targets.tol.values()) < 1e-12:
                return
            self._share, self._length = self._share / min(10 * shortfall, 1e4), self.pieces[0].end - self._time.low
            self.pieces = []
            self.whole.note("The windows' errors add up to too much: marching again, more exactly.")

    def _sweep(self, share: float, length: float) -> bool:
        time, failures, open_ended, calm = self._time, 0, 0, 1
        breaks = sorted({time.high, *(s.position for s in self.whole.switches if s.axis == self.axis)})
        while (start := self.reached) < time.high:
            room = next(end for end in breaks if end > start + time.margin)
            count = math.ceil((room - start) / length - 0.2)
            end = room if count <= 1 else start + (room - start) / count
            search = self._solve(start, end, share)
            piece = self._piece(search, start, end) if search.ladder.converged else None
            if piece is None:
                open_ended = open_ended + 1 if search.ladder.undetermined else 0
                length, failures, calm = (end - start) / 2.5, failures + 1, 0
                if length < SHORTEST * time.length or failures > MOST_FAILURES[self._spatial] or open_ended > 2:
                    return False
                continue
            failures = open_ended = 0
            self.pieces.append(piece)
            self.whole.note(f"Window {len(self.pieces)} reaches {time.name} = {end:.6g}.")
            if self.blown_up:
                return False
            assert search.ladder.best is not None
            # Cost grows faster than length once the corrections have to do the network's work.
            effort = search.ladder.best.corrections + 2 * (search.rounds - 1) - (not self._spatial)
            if effort < 2:  # a length that has just failed is approached with care
                length = max(length, (2.5 if calm > 1 else 1.4 if calm else 1) * (end - start))
            elif effort > 2:
                length = 0.6 * (end - start)
            calm += 1
        return True

    def _solve(self, start: float, end: float, share: float) -> Search:
        whole = self.whole
        earlier = self.pieces[-1].field if self.pieces else None
        problem = window(whole.problem, self.axis, start, end, earlier)
        sizes = {n: max((p.yardsticks[n] for p in self.pieces), default=0.0) for n in self.targets.formulas}
        tol = {name: max(share * tol, 1e-12) for name, tol in self.targets.tol.items()}
        targets = Targets(problem, tol, {name: QUIET * size for name, size in sizes.items() if size})
        training = Training(problem, self.plan, [_StepsOnly(whole.observers)], whole.clock, whole.step)
        search = Search(training, targets, self.correct, MOST_CORRECTIONS)
        try:
            while not search.done:
                search.round()
                if search.done or search.replan_inputs():
                    continue
                # A shorter window is the cheapest cure for any other trouble.
                if (
                    search.lost
                    or search.idle
                    or search.leans_on_corrections
                    or search.rounds >= MOST_ROUNDS[self._spatial]
                ):
                    break
        finally:
            whole.step = training.step
        return search

    def _piece(self, search: Search, start: float, end: float) -> _Piece | None:
        rung, last = search.ladder.best, self.pieces[-1] if self.pieces else None
        assert rung is not None
        training, found = search.training, rung.measurement
        if last:
            terms = scaled_terms(window(self.whole.problem, self.axis, start, end, last.truth), training.scales)
            if (whole := search.ladder.measure(terms, found.field, rung.basis, found.focus)) is None:
                return None
            found = whole
        # What the correction may have missed, rounding included, goes on too: along the mode that grows most, and
        # with the sign that adds to the error.
        problem, scale = training.problem, training.scales.scale
        x = problem.domain.slice({self.axis: end}).sample(256)[0]
        agreement = np.sum((found.corrected.values(x) - found.field.values(x)) * found.mode.values(x) / scale**2)
        hidden = np.array([found.evidence[c.unknown].hidden for c in problem.components])
        doubt = float(np.max((hidden + HANDOVER_ROUNDING * np.abs(training.scales.offset)) / scale))
        nudge = found.mode.with_weights(math.copysign(doubt, agreement) * found.mode.weights)
        errors = {name: own.cautious for name, own in found.evidence.items()}
        return _Piece(
            start, end, found.field, found.correction, Sum.of(found.corrected, nudge).merged(), errors, found.yardsticks
        )

    @property
    def blown_up(self) -> bool:
        """Whether the windows shrink towards one instant, and the solution grows hugely or cannot be followed."""
        if not self.pieces:
            return False
        first, last = self.pieces[0], self.pieces[-1]
        growth = max(last.yardsticks[n] / first.yardsticks[n] for n in self.whole.problem.unknowns)
        share = (last.end - last.start) / (last.end - first.start)
        return (growth > 1e6 and share < 1e-6) or share < 1e-11

    def _errors(self) -> dict[str, float]:
        """The windows' errors as one, over the variation in all of them."""
        problem, whole = self.whole.problem, self.whole
        shares = np.array([(p.end - p.start) / self._time.length for p in self.pieces])
        samples = []
        for piece in self.pieces:
            own = window(problem, self.axis, piece.start, piece.end, None)
            samples.append(probe(own)[own.domain.interior])
        x = np.concatenate([sample.points.x for sample in samples])
        volume = np.concatenate([sample.volume * share for sample, share in zip(samples, shares, strict=True)])
        sample = replace(samples[0], points=replace(samples[0].points, x=x), volume=volume)
        errors = {}
        for name, formulas in self.targets.formulas.items():
            error = math.sqrt(shares @ np.array([piece.errors[name] for piece in self.pieces]) ** 2)
            values = Reader(formulas).evaluate(self.field, sample.points)
            errors[name] = error / self.targets.yardstick(name, values, error, whole.scales, sample)
        return errors
