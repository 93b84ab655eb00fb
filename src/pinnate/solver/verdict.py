"""How a solve ended, in the user's terms."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from pinnate.errors import ProcessLost
from pinnate.fields import Field
from pinnate.language.source import shorten
from pinnate.problem import Problem
from pinnate.problem.description import bare_boundary
from pinnate.residuals import draw
from pinnate.solver.findings import not_identifiable, objection, open_constants, remarks
from pinnate.solver.march import March
from pinnate.solver.scales import Scales
from pinnate.solver.search import LOST, Search


@dataclass(frozen=True)
class Verdict:
    field: Field
    errors: dict[str, float]
    status: str
    message: str
    correction: Field | None


def verdict(search: Search, march: March | None, stop: BaseException | None) -> Verdict:
    """The best result and what to say of it. `stop` is what cut the work short, if anything did."""
    training, ladder, targets = search.training, search.ladder, search.targets
    unknown = dict.fromkeys(targets.formulas, math.inf)
    field, errors = (
        (ladder.best.measurement.field, ladder.best.measurement.errors) if ladder.best else (training.best, unknown)
    )
    errors = unknown if ladder.undetermined else errors  # what the equations leave open has no error to speak of
    converged, reached = ladder.converged, ""
    correction = ladder.best.measurement.correction if ladder.best else None
    if march and not converged:
        time = training.problem.coordinates[march.axis]
        if march.complete and (march.converged or targets.shortfall(march.complete[1]) < targets.shortfall(errors)):
            (field, errors, correction), converged = march.complete, march.converged
        elif march.pieces and (march.blown_up or max(errors.values()) > LOST):
            field, errors, correction = march.field, unknown, march.correction
            reached = f"The result holds only up to {time.name} = {march.reached:.6g}, and is NaN after that."
    reached = reached or _reached(errors, targets.tol, converged)
    ending = partial(Verdict, field, errors, correction=correction)
    report = ladder.best.measurement.report if ladder.best else None
    # A model that cannot fit shows long before its best fit is pinned down.
    if (converged or max(errors.values()) < 1e-3) and (
        fault := objection(training.fit, field, report, min(targets.tol.values()))
    ):
        return ending("completed", fault + remarks(training.fit, report))
    if converged:
        return ending("converged", reached + remarks(training.fit, report))
    if isinstance(stop, ProcessLost):
        return ending("interrupted", f"{stop} {reached}")
    if isinstance(stop, KeyboardInterrupt):
        return ending("interrupted", f"Interrupted. {reached}")
    if march and march.blown_up:
        cause = (
            f"The solution blows up near {time.name} = {march.reached:.5g}: it, or a derivative, grows without bound."
        )
        return ending("diverged", f"{cause} {reached} End the range before that, or check the signs.")
    if (open_mode := ladder.undetermined) and not (march and march.pieces):
        if names := open_constants(open_mode):
            return ending("completed", not_identifiable(training.problem, names))
        return ending("completed", _undetermined(training.problem, training.scales, open_mode.mode))
    status, cause, advice = _shortfall(search, marched=march is not None, timed_out=stop is not None)
    bare = bare_boundary(training.problem) if max(errors.values()) > LOST else ""
    return ending(status, f"{cause} {reached}{bare} {advice}")


def _reached(errors: dict[str, float], tol: dict[str, float], converged: bool) -> str:
    name = max(tol, key=lambda name: errors[name] / tol[name])
    if errors[name] == math.inf:
        return "No error estimate was reached."
    doubt = " That is too close, or too uncertain, to promise." if errors[name] <= tol[name] and not converged else ""
    return f"The estimated error of {name} is {errors[name]:.1e}, for a tolerance of {tol[name]:.1e}.{doubt}"


def _shortfall(search: Search, marched: bool, timed_out: bool) -> tuple[str, str, str]:
    """The status, the cause and the advice when nothing is known to be wrong with the problem."""
    training, best = search.training, search.ladder.best
    if training.first_loss == math.inf and not timed_out and not best:
        advice = "Give a `[guess]` at which every term has a value, such as a positive one under a root or a logarithm."
        return "not trained", "The residual is not finite at the start, so training could not begin.", advice
    status = "completed" if marched or (best and best.corrections) else training.outcome
    if timed_out:
        status = status if status == "diverged" and not training.plan.automatic else "completed"
        cause, advice = f"The time limit of {training.clock.limit:g} s ran out.", "Raise `time_limit`, or loosen `tol`."
    elif status != "completed":
        cause = "Training improved, then blew up." if status == "diverged" else "Training did not lower the residual."
        advice = "Try the default solver settings, a smaller `learning_rate`, or a `[guess]`."
    elif all(stage.steps is not None for stage in training.plan.stages):
        cause, advice = f"Training ended after {training.step:,} steps.", "Raise `steps`, or leave it to the solver."
    else:
        cause = "Progress stopped."
        advice = (
            "Loosen `tol`." if training.plan.free else "Loosen `tol`, or leave the network and points to the solver."
        )
    if training.overfit > 10:
        advice += " The network fits its own points and not those between them: it needs more `points`."
    if best and best.measurement.after > 1e-3 and search.idle > 1:
        losses = best.measurement.losses
        advice += (
            f" The residual would not fall, least of all in `{shorten(max(losses, key=losses.__getitem__))}`: the "
            "equations may be incompatible, so that there is no solution, or the solution may be singular."
        )
        ends = [(c.low, c.high) for c in training.problem.coordinates]
        patches = [patch for own in training.problem.equations if not own.zones for patch in own.place.patches]
        if any(len(patch.fixed) == 1 and patch.fixed[0][1] not in ends[patch.fixed[0][0]] for patch in patches):
            advice += (
                " A condition on a cut brings no reaction of its own. For a support or an electrode, state it for both "
                "sides: `[inside(u), outside(u)] = [0, 0] on ...`."
            )
    return status, cause, advice


def _undetermined(problem: Problem, scales: Scales, mode: Field) -> str:
    """Describe a change to the solution that no equation notices."""
    coordinates = problem.coordinates
    x = draw(problem.domain.interior, 2000, np.random.default_rng(0), [0.5] * len(coordinates)).points.x
    homes = np.transpose([problem.home(c).contains(x) for c in range(len(problem.components))])
    values = np.where(homes, mode.values(x) / scales.scale, 0)
    point, component = np.unravel_index(np.abs(values).argmax(), values.shape)
    name, own = problem.components[component].unknown, values[homes[:, component], component]
    if own.std() < 0.01 * abs(own.mean()):
        at = " and ".join(f"{c.name} = {c.low:g}" for c in coordinates if c.is_space and not problem.domain.shape)
        return (
            f"The solution is not unique: the equations fix {name} only up to a constant. "
            f"Add a condition that sets its level{f', such as `{name} = 0 on {at}`' if at else ''}."
        )
    near = ", ".join(
        f"{c.name} = {_rounded(at, c.low, c.high):.3g}" for c, at in zip(coordinates[:6], x[point], strict=False)
    )
    return (
        f"The solution is not unique, or the problem is ill-posed: {name} can change, most of all near {near}, with no "
        "effect on any equation. A boundary or initial condition may be missing there, or a sign may be wrong; or else "
        "the problem is too sensitive for float64."
    )


def _rounded(at: float, low: float, high: float) -> float:
    return low + round((at - low) / (high - low) * 20) / 20 * (high - low)
