"""What a solve keeps so that another can go on from it, and whether that other one may."""

from dataclasses import replace
from typing import Any

import numpy as np

from pinnate.errors import ProblemError
from pinnate.problem import Problem, Settings
from pinnate.residuals import Focus, Points, Sample
from pinnate.results import Solution
from pinnate.solver.collocation import places_of
from pinnate.solver.landmarks import Peak
from pinnate.solver.scales import Enrichment
from pinnate.solver.training import Training

_NETWORK = "network", "depth", "width", "activation", "skip_every"
_PHYSICS = "unknowns complex equations periodic shape domain parameters define regions find guess functions".split()  # noqa: SIM905


def change_from(earlier: Problem, problem: Problem) -> str:
    """What has changed, of all that the solution depends on; empty if nothing has."""
    old, new = earlier.to_dict(), problem.to_dict()
    for key in _PHYSICS:
        if not _same(old.get(key), new.get(key)):
            return f"`{key}` has changed"
    if not _same(old.get("data"), new.get("data")) or not _same(old.get("files"), new.get("files")):
        return "its data, a table or a mesh has changed"
    if len(earlier.partition) != len(problem.partition):
        return "this release finds an interface in it that the earlier one did not"
    return ""


def _same(a: Any, b: Any) -> bool:
    """Spaces and the names of files do not count."""
    if isinstance(a, dict) and isinstance(b, dict):
        is_source = isinstance(a.get("file"), str) and ("column" in a or "noise" in a)
        return a.keys() == b.keys() and all(_same(a[key], b[key]) for key in a if not (is_source and key == "file"))
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(_same, a, b))
    if isinstance(a, str) and isinstance(b, str):
        return "".join(a.split()) == "".join(b.split())
    return np.array_equal(a, b, equal_nan=True) if isinstance(a, np.ndarray) and isinstance(b, np.ndarray) else a == b


def resumed_settings(earlier: Solution, problem: Problem, settings: Settings) -> Settings:
    """The new settings, and the earlier ones where those are silent. Refuses another problem or another network."""
    if change := change_from(earlier.problem, problem):
        raise ProblemError(f"Cannot resume: this is not the problem that was being solved, as {change}. Solve it anew.")
    for key in settings.model_fields_set & set(_NETWORK):
        if getattr(settings, key) != getattr(earlier.settings, key):
            raise ProblemError(f"Cannot resume with another `{key}`: the network is that of the earlier solve.")
    kept = earlier.settings.model_dump(exclude_unset=True, exclude={"time_limit", "device"})
    return Settings(**kept | settings.model_dump(exclude_unset=True))


def state_of(training: Training) -> dict[str, Any]:
    scales, fit, places = training.scales, training.fit, places_of(training.problem)
    focus = [(places.index(place), own) for place, own in training.focus.items()]
    return {
        "field": training.field if np.isfinite(training.last_loss) else training.best,
        "scales": (scales.offset, scales.scale, scales.evenness, scales.features),
        "enrichments": tuple(
            (own.chart, own.zone, own.peak.x, tuple(own.peak.widths.items())) for own in scales.enrichments
        ),
        "counts": (training.step, training.first_step, training.plan.width),
        "amounts": (training.work, training.density, training.error_weight, training.first_loss),
        "fit": (fit.weight, fit.smoothing, tuple(fit.smoothed), fit.noise),
        "focus": tuple((k, own.sample.volume, own.sample.patch, own.sample.unit, own.need) for k, own in focus),
    }


def restore(training: Training, state: dict[str, Any]) -> None:
    offset, scale, evenness, features = state["scales"]
    enrichments = tuple(
        Enrichment(chart, zone, Peak(x, dict(widths))) for chart, zone, x, widths in state["enrichments"]
    )
    scales = replace(training.scales, offset=offset, scale=scale, evenness=evenness, features=features)
    step, first_step, width = state["counts"]
    training.plan = replace(training.plan, width=width)
    training.restart(replace(scales, enrichments=enrichments), state["field"])
    training.step, training.first_step, fit = step, first_step, training.fit
    training.work, training.density, training.error_weight, training.first_loss = state["amounts"]
    fit.weight, fit.smoothing, (*fit.smoothed,), fit.noise = state["fit"]
    places = places_of(training.problem)
    for k, volume, patch, unit, need in state["focus"]:
        training.focus[places[k]] = Focus(Sample(Points(unit), volume, patch, unit), need)
