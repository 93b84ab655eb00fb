"""The paper's five examples, and how it trains them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from pinnate.problem import Problem, Settings
from pinnate.solver import Plan, make_plan
from pinnate.studies.cell import Probes
from pinnate.studies.schrodinger import split_step
from pinnate.studies.yardsticks import GRID, OVERALL, Reference, validation_points

NETWORKS = ("plain", "simple-highway", "sqr-resnet")
DEPTHS = (5, 10, 15, 20, 30)
STEPS = 5000
SEED = 12345
GRADIENT_STEP = 1000  # of the histograms in Figure 5
# The points are those of Example 3, for a problem that brings none of its own.
SETTINGS = Settings(width=50, optimizer="lbfgs", steps=STEPS, dtype="float32", seed=SEED, points=2540)


def distinct(plans: Iterable[Plan]) -> list[Plan]:
    """Each plan once. A plain network has no skips, so `skip_every` makes no new one."""
    plans = (replace(plan, skip_every=Plan.skip_every) if plan.network == "plain" else plan for plan in plans)
    return list({repr(plan): plan for plan in plans}.values())


@dataclass(frozen=True)
class Example:
    file: str
    points: Mapping[str, int]
    pictured: int  # the depth in the paper's figure
    quick: tuple[tuple[int, ...], int]  # the depths and steps of a quick look
    errors: tuple[str, ...] = (OVERALL,)  # those in the paper's table
    depths: tuple[int, ...] = DEPTHS
    width: int = 50
    seeds: tuple[int, ...] = (SEED,)
    skips: tuple[int, ...] = (2,)
    probes: Probes = Probes()

    @cached_property
    def problem(self) -> Problem:
        return Problem.from_file(Path(__file__).with_name("problems") / f"{self.file}.toml")

    @cached_property
    def reference(self) -> Reference:
        if self.problem.exact:
            return Reference.exact(self.problem)
        grid = validation_points(self.problem).x.reshape(GRID, GRID, 2)
        u = split_step(grid[:, 0, 0], grid[0, :, 1]).ravel()
        return Reference(self.problem, {"h": u.real, "v": u.imag}, "error", "a spectral solution")

    def plan(self, network: str, depth: int, seed: int = SEED, steps: int = STEPS, skip_every: int = 2) -> Plan:
        keys = {"network": network, "depth": depth, "seed": seed, "steps": steps, "skip_every": skip_every}
        return replace(
            make_plan(self.problem, SETTINGS.replace(width=self.width, points=self.points, **keys)), raw=True
        )


EXAMPLES = {
    1: Example(
        "function",
        {"interior": 500},
        pictured=10,
        quick=((10,), GRADIENT_STEP),
        depths=(10,),
        seeds=tuple(range(SEED, SEED + 5)),
        skips=(2, 1),
        probes=Probes(error_every=100, histogram_steps=(100, 250, 500, 750, GRADIENT_STEP, 1500, 2000)),
    ),
    2: Example("diffusion-reaction", {"interior": 320}, pictured=10, quick=((10, 30), 500)),
    3: Example("heat", {"interior": 2540, "boundary": 80, "initial": 160}, pictured=15, quick=((15,), 250)),
    4: Example(
        "schrodinger",
        {"interior": 10_000, "boundary": 20, "initial": 200},
        pictured=30,
        quick=((5,), 250),
        errors=("h", "v"),
    ),
    5: Example("elasticity", {"interior": 500, "boundary": 500}, pictured=5, quick=((5,), 250), width=200),
}
