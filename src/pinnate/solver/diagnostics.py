"""Observers that record how training goes: the loss terms, the error, the weights' norms and the gradients."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

import numpy as np

from pinnate.fields import Field, Sum
from pinnate.solver.observers import Observer, Step
from pinnate.solver.start import networks_of

BINS_PER_DECADE = 4


class Trace(Observer, ABC):
    """Named numbers at step 0 and at every `every` steps. `series[name][k]` belongs to step `steps[k]`."""

    def __init__(self, every: int = 1) -> None:
        if not isinstance(every, int | np.integer) or every < 1:
            raise ValueError(f"`every` must be a whole number of steps, 1 or more, and not {every!r}.")
        self.every = every
        self.steps: list[int] = []
        self.series: dict[str, list[float]] = {}

    @abstractmethod
    def read(self, step: Step) -> Mapping[str, float]: ...

    def on_step(self, step: Step) -> None:
        if step.number % self.every == 0:
            self.add(step)

    def add(self, step: Step) -> None:
        """Record this step, whatever its number, unless it is there already."""
        if self.steps[-1:] != [step.number]:
            self.steps.append(step.number)
            with np.errstate(all="ignore"):
                for name, value in self.read(step).items():
                    self.series.setdefault(name, []).append(value)


class LossTerms(Trace):
    """The loss, as `total`, and each equation's share of it."""

    def read(self, step: Step) -> Mapping[str, float]:
        return {"total": step.loss, **step.losses}


class WeightNorms(Trace):
    """The Frobenius norm of each layer's weights, without the biases, as `layer 1`, `layer 2`, ..."""

    def read(self, step: Step) -> Mapping[str, float]:
        layers = by_layer(step.field)
        return {f"layer {k}": float(np.linalg.norm(weights)) for k, weights in enumerate(layers, start=1)}


class Errors(Trace):
    """What `measure` makes of the field. `Validation(problem)` measures it against `[exact]`."""

    def __init__(self, measure: Callable[[Field], Mapping[str, float]], every: int = 1) -> None:
        super().__init__(every)
        self._measure = measure

    def read(self, step: Step) -> Mapping[str, float]:
        return self._measure(step.field)


@dataclass(frozen=True)
class Histogram:
    """The sizes of the loss's derivatives by one layer's weights. Zeros and overflows are in no bin."""

    step: int
    layer: int
    edges: list[float]  # on one logarithmic ladder, so that any two histograms line up
    counts: list[int]
    rms: float


class GradientHistograms(Observer):
    """A histogram for each of `layers`, or for all, at each of `steps`. Each step costs one more gradient."""

    def __init__(self, steps: Collection[int], layers: Collection[int] | None = None) -> None:
        self._steps, self._layers = steps, layers
        self.histograms: list[Histogram] = []

    def on_step(self, step: Step) -> None:
        if step.number in self._steps:
            half = step.residuals.gradient(step.iterate.weights)[1].astype(float)
            for layer, own in enumerate(by_layer(step.field.with_weights(half)), start=1):
                if self._layers is None or layer in self._layers:
                    self.histograms.append(_histogram(step.number, layer, own))


@np.errstate(all="ignore")
def _histogram(step: int, layer: int, half: np.ndarray) -> Histogram:
    sizes = 2 * np.abs(half)
    rungs = np.floor(BINS_PER_DECADE * np.log10(sizes[(sizes > 0) & np.isfinite(sizes)])).astype(int)
    lowest = rungs.min() if len(rungs) else 0
    counts = np.bincount(rungs - lowest)
    edges = 10 ** ((lowest + np.arange(len(counts) + 1)) / BINS_PER_DECADE)
    return Histogram(step, layer, edges.tolist(), counts.tolist(), float(np.sqrt(np.mean(sizes**2))))


def by_layer(field: Sum) -> list[np.ndarray]:
    """Each layer's weights without its biases, the output layer's last. Several networks are pooled by layer."""
    networks = [part.network.matrices(part.weights) for part in networks_of(field)]
    return [np.concatenate([own[:, :-1].ravel() for own in layer]) for layer in zip(*networks, strict=True)]
