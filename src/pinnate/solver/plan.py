"""Every choice about how to train, as data."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from pinnate.errors import ProblemError
from pinnate.geometry import Place
from pinnate.hardware import HOST, Hardware, choose_hardware
from pinnate.hardware.sizes import GPU_SIZES, HOST_SIZES
from pinnate.language.source import did_you_mean, shorten
from pinnate.networks import ACTIVATIONS, NETWORKS
from pinnate.optimizers import OPTIMIZERS
from pinnate.problem import Equation, Problem, Settings

KINDS = ("interior", "initial", "boundary")
STEPS_IN_A_SEQUENCE = 1000  # for each optimiser but the last, unless the user says
MOST_WEIGHTS = 50_000_000
MOST_POINTS = 10_000_000
ONE_SOLVE_ABOVE = 4e10  # flops; the processor does fewer sooner than they are compiled for a GPU


@dataclass(frozen=True)
class Stage:
    optimizer: str
    steps: int | None = None  # None: until it converges, stalls or runs out of time
    learning_rate: float | None = None


@dataclass(frozen=True)
class Plan:
    """`points` and `weights` are keyed by a kind of place, or by an equation's number or text."""

    network: str = "sqr-resnet"
    depth: int = 4
    width: int = 14
    activation: str = "tanh"
    skip_every: int = 2
    stages: tuple[Stage, ...] = (Stage("gauss-newton"),)
    points: Mapping[str, int] = field(default_factory=dict)  # where there is no entry, the count follows the network
    weights: Mapping[str, float] = field(default_factory=dict)
    dtype: str = "float64"
    device: str = "auto"
    seed: int = 0
    log_every: int | None = None
    may_widen: bool = True
    # As in the paper: unscaled inputs, outputs and residuals, Glorot weights, and even points that never move.
    raw: bool = False

    def hardware(self, work: float = 0.0) -> Hardware:
        """Where to run, once the work done and that just ahead come to so many flops."""
        return choose_hardware(self.device, work)

    def hardware_for_one(self, done: float, ahead: float) -> Hardware:
        """The same for a single linear solve, whose kernels no other will use."""
        return self.hardware(done + ahead) if ahead > ONE_SOLVE_ABOVE else HOST

    @property
    def automatic(self) -> bool:
        """Whether the solver may start again, with other inputs or scales."""
        return not self.raw and [(stage.optimizer, stage.steps) for stage in self.stages] == [("gauss-newton", None)]

    @property
    def free(self) -> bool:
        """Whether it may change the sizes as well, and march in windows."""
        return self.automatic and self.may_widen and not self.points


def make_plan(problem: Problem, settings: Settings) -> Plan:
    """The user's settings, and automatic choices for the rest."""
    _require_known("network", settings.network, NETWORKS)
    _require_known("activation", settings.activation, ACTIVATIONS)
    points = {"interior": settings.points} if isinstance(settings.points, int) else settings.points or {}
    for key, table in (("points", points), ("weights", settings.weights or {})):
        for name in table:
            _require_known(key, name, dict.fromkeys([*KINDS, *(n for e in problem.equations for n in _own_names(e))]))
    depth, width = _size(problem)
    sizes = GPU_SIZES if settings.device == "gpu" else HOST_SIZES
    depth, width = depth + sizes.more_depth, round(width * sizes.first_width)
    plan = Plan(
        network=settings.network,
        depth=settings.depth or depth,
        width=settings.width or width,
        activation=settings.activation,
        skip_every=settings.skip_every,
        stages=_stages(settings),
        points=points,
        weights=settings.weights or {},
        dtype=settings.dtype,
        device=settings.device,
        seed=settings.seed,
        log_every=settings.log_every,
        may_widen=settings.width is None,
    )
    if plan.depth * (plan.width + 20) ** 2 > MOST_WEIGHTS:
        raise ProblemError(
            f"[solver]: depth {plan.depth} and width {plan.width} make too large a network: the limit is about "
            f"{MOST_WEIGHTS:,} weights. Small networks are faster, and usually as accurate."
        )
    if sum(points.values()) > MOST_POINTS:
        raise ProblemError(f"[solver] points: the limit is {MOST_POINTS:,}. A few thousand are usually enough.")
    return plan


def _size(problem: Problem) -> tuple[int, int]:
    """A small network to start with. Each further input and output needs neurons to pass through."""
    dimensions, outputs = len(problem.coordinates), min(len({c.name for c in problem.components if c.axes}), 12)
    return (3, 8 + outputs) if dimensions == 1 else (4, min(8 + 2 * dimensions, 20 + dimensions // 4) + 2 * outputs)


def _stages(settings: Settings) -> tuple[Stage, ...]:
    names = [settings.optimizer] if isinstance(settings.optimizer, str) else settings.optimizer
    for name in names:
        _require_known("optimizer", name, OPTIMIZERS)
    steps: list[int | None] = [*[STEPS_IN_A_SEQUENCE] * (len(names) - 1), None]
    if settings.steps is not None:
        steps = [settings.steps] * len(names) if isinstance(settings.steps, int) else [*settings.steps]
    if len(steps) != len(names):
        raise ProblemError(
            f"[solver] steps = {settings.steps}: give one number, or one for each optimiser in {', '.join(names)}."
        )
    return tuple(Stage(name, count, settings.learning_rate) for name, count in zip(names, steps, strict=True))


def _require_known(key: str, name: str, known: Iterable[str]) -> None:
    if name not in known:
        choices = shorten(", ".join(f"`{choice}`" for choice in known), 300)
        raise ProblemError(
            f"[solver] {key}: `{shorten(name)}` is not known.{did_you_mean(name, known)} Choose from {choices}."
        )


def _own_names(equation: Equation) -> tuple[str, str]:
    return str(equation.source + 1), equation.text


def kind_of(problem: Problem, place: Place) -> str:
    if place.is_interior:
        return "interior"
    at_one_time = any(
        c.is_time and all(axis not in p.free for p in place.patches) for axis, c in enumerate(problem.coordinates)
    )
    return "initial" if at_one_time else "boundary"


def names_of(problem: Problem, equation: Equation) -> tuple[str, ...]:
    """The keys of `points` and `weights` that apply to an equation, the most specific first."""
    return *_own_names(equation), kind_of(problem, equation.place)
