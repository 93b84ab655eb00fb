"""One lap of scimba, in its own environment."""

from types import SimpleNamespace
from typing import Any

import jax
import jax.numpy as jnp
from lap import Lap
from scimba_jax.domains.meshless_domains.domains_1d import Segment1D
from scimba_jax.domains.meshless_domains.domains_2d import Square2D
from scimba_jax.nonlinear_approximation.approximation_spaces.approximation_spaces import ApproximationSpace
from scimba_jax.nonlinear_approximation.integration.monte_carlo import DomainSampler, TensorizedSampler
from scimba_jax.nonlinear_approximation.integration.monte_carlo_time import UniformTimeSampler
from scimba_jax.nonlinear_approximation.networks.mlp import MLP
from scimba_jax.nonlinear_approximation.numerical_solvers.projectors import Projector
from scimba_jax.physical_models.abstract_physical_model import AbstractPhysicalModel
from scimba_jax.physical_models.abstract_residuals import InteriorResidual
from scimba_jax.physical_models.boundary_residuals import DirichletResidual
from scimba_jax.physical_models.initial_residuals import ProjectionResidual

lap = Lap()
race, recipe = lap.race, lap.recipe


class Equation(InteriorResidual):
    def construct_residual(self, u: Any) -> Any:
        rate = None if race.steady else u.d_t()
        return race.operator(SimpleNamespace(value=u, t=rate, x=u.partial_derivative("x", 0), lap=u.laplacian("x")))


def build() -> Projector:
    if race.steady:
        domain, times, kind, dims = Square2D(list(race.box), is_main_domain=True), None, "x", {"x": 2}
        source, stated = (lambda x, *_, f=f: f(jnp, x[:1], x[1:]) for f in (race.source, race.stated))
    else:
        domain, times, kind, dims = Segment1D(race.box[0], is_main_domain=True), race.box[1], "t_x", {"t": 1, "x": 1}
        source, stated = (lambda t, x, *_, f=f: f(jnp, x, t) for f in (race.source, race.stated))
    model, common = AbstractPhysicalModel(domain, times), {"size": 1, "model_type": kind}
    span = {"time_domain": times} if times else {}
    model.physical_residuals = {
        domain.get_label(): Equation(domain=domain, f_rhs=lambda *p: source(*p), **common, **span)
    }
    if not race.periodic:
        model.add_on_every_boundary(DirichletResidual, f_rhs=lambda *p: stated(*p), **common, **span)
    if times:
        model.add_initial_condition(ProjectionResidual, f_rhs=lambda x: race.stated(jnp, x, 0.0), **common)
    period = race.box[0][1] - race.box[0][0]
    embedding = {"embedding": "periodic", "periods": (period,), "embedding_axes": (1,)} if race.periodic else {}
    layers, options = [recipe["width"]] * recipe["depth"], embedding | recipe.get("network", {})
    network = MLP(2, 1, layers, key=jax.random.PRNGKey(lap.seed), **options)
    samplers = [*([UniformTimeSampler(times)] if times else []), DomainSampler(domain)]
    sampler = TensorizedSampler(samplers, model_type=kind, bc=not race.periodic, ic=bool(times))
    space = ApproximationSpace(dims, [(network, "scalar", None)], model_type=kind)
    weights = {label: [recipe["weight"]] for label in model.physical_residuals}
    weights[domain.get_label()] = [recipe.get("inside", 1.0)]
    return Projector(model, space, sampler, optimizer=recipe["optimizer"], weights=weights)


projector, key, count = build(), jax.random.PRNGKey(lap.seed + 100), recipe["points"]
quasi_newton = recipe["optimizer"].startswith("SS-")
while True:
    key, projector = projector.project(
        key, projector.space, recipe["steps"], count, count // 10, count // 5, resample=not quasi_newton
    )
    if not lap.goes_on(lambda p, own=projector: own.evaluate(*([p] if race.steady else [p[:, 1:], p[:, :1]]))):
        break
