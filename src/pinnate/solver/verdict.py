"""How a solve ended, in the user's terms."""

import numpy as np

from pinnate.fields import Field
from pinnate.language.source import shorten
from pinnate.networks import Streams
from pinnate.problem import Problem
from pinnate.residuals import draw
from pinnate.solver.scales import Scales
from pinnate.solver.search import Search


def verdict(search: Search, stop: BaseException | None) -> tuple[str, str]:
    """The status and its message. `stop` is what cut the search short, if anything did."""
    training, best, tol = search.training, search.best, search.targets.tol
    reached = "No error estimate was reached."
    if best:
        errors = best.measurement.errors
        name = max(tol, key=lambda name: errors[name] / tol[name])
        reached = f"The estimated error of {name} is {errors[name]:.1e}, for a tolerance of {tol[name]:.1e}."
        if not search.converged and errors[name] <= tol[name]:
            reached += " That is too close, or too uncertain, to promise."
    if search.converged:
        return "converged", reached
    if isinstance(stop, KeyboardInterrupt):
        return "interrupted", f"Interrupted. {reached}"
    if search.undetermined:
        return "completed", _undetermined(training.problem, training.scales, search.undetermined.mode)
    if training.first_loss == np.inf:
        advice = "Give a `[guess]` at which every term has a value, such as a positive one under a root or a logarithm."
        return "not trained", f"The residual is not finite at the start, so training could not begin. {advice}"
    status = "completed" if best and best.corrections else training.outcome
    if stop is not None:
        cause, advice = f"The time limit of {training.clock.limit:g} s ran out.", "Raise `time_limit`, or loosen `tol`."
    elif status != "completed":
        cause = "Training improved, then blew up." if status == "diverged" else "Training did not lower the residual."
        advice = "Try the default solver settings, a smaller `learning_rate`, or a `[guess]`."
    elif all(stage.steps is not None for stage in training.plan.stages):
        cause, advice = f"Training ended after {training.step:,} steps.", "Raise `steps`, or leave it to the solver."
    else:
        cause, advice = "Progress stopped.", "Loosen `tol`, and leave the network and the points to the solver."
    if training.overfit > 100:
        advice += " The network fits its own points and not those between them: it needs more `points`."
    if best and best.measurement.before > 1e-3 and training.step:
        advice += f" The residual is largest in {_worst_equation(search)}."
    return status, f"{cause} {reached} {advice}"


def _worst_equation(search: Search) -> str:
    assert search.best is not None
    losses = search.best.measurement.losses
    return f"`{shorten(max(losses, key=losses.__getitem__))}`"


def _undetermined(problem: Problem, scales: Scales, mode: Field) -> str:
    """Describe a change to the solution that no equation notices."""
    coordinates = problem.coordinates
    x = draw(problem.domain.interior, 2000, np.random.default_rng(0), [0.5] * len(coordinates)).points.x
    values = mode.at(x, Streams.covering([(0,) * len(coordinates)]))[0] / scales.scale
    point, component = np.unravel_index(np.abs(values).argmax(), values.shape)
    name, own = problem.components[component].unknown, values[:, component]
    if own.std() < 0.01 * abs(own.mean()):
        at = " and ".join(f"{c.name} = {c.low:g}" for c in coordinates if not c.is_time)
        return (
            f"The solution is not unique: the equations fix {name} only up to a constant. "
            f"Add a condition that sets its level{f', such as `{name} = 0 on {at}`' if at else ''}."
        )
    near = ", ".join(
        f"{c.name} = {_rounded(at, c.low, c.high):.3g}" for c, at in zip(coordinates[:6], x[point], strict=False)
    )
    return (
        f"The solution is not unique, or the problem is ill-posed: {name} can change, most of all near {near}, with no "
        "effect on any equation. A boundary or initial condition may be missing there, or a sign may be wrong."
    )


def _rounded(at: float, low: float, high: float) -> float:
    return low + round((at - low) / (high - low) * 20) / 20 * (high - low)
