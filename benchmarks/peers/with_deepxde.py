"""One lap of DeepXDE on PyTorch, in its own environment: Adam, and then L-BFGS in float64."""

from types import SimpleNamespace
from typing import Any

import deepxde as dde
import numpy as np
import torch
from lap import Lap

lap = Lap()
race, recipe = lap.race, lap.recipe


class Recorder(dde.callbacks.Callback):
    def on_epoch_end(self) -> None:
        if self.model.train_state.step % 100 == 0 or self.model.opt_name != "adam":
            self.model.stop_training = not lap.goes_on(self.model.predict)


def residual(p: Any, u: Any) -> Any:
    slopes = dde.grad.jacobian(u, p, i=0, j=0), dde.grad.jacobian(u, p, i=0, j=1)
    curvature = sum(dde.grad.hessian(u, p, i=k, j=k) for k in range(1 + race.steady))
    reads = SimpleNamespace(value=u, x=slopes[0], t=slopes[1], lap=curvature)
    return race.operator(reads) - race.source(torch, p[:, :1], p[:, 1:])


def stated(p: np.ndarray) -> np.ndarray:
    return race.stated(np, p[:, :1], p[:, 1:])


def build() -> dde.Model:
    count, (left, right) = recipe["points"], race.box[0]
    if race.steady:
        shape = dde.geometry.Rectangle(*np.transpose(race.box))
        data = dde.data.PDE(shape, residual, dde.icbc.DirichletBC(shape, stated, lambda _, on: on), count, count // 5)
    else:
        shape = dde.geometry.GeometryXTime(dde.geometry.Interval(left, right), dde.geometry.TimeDomain(*race.box[1]))
        conditions = [dde.icbc.IC(shape, stated, lambda _, on: on)]
        conditions += [] if race.periodic else [dde.icbc.DirichletBC(shape, stated, lambda _, on: on)]
        data = dde.data.TimePDE(shape, residual, conditions, count, 0 if race.periodic else count // 20, count // 10)
    layers = [2 + race.periodic, *[recipe["width"]] * recipe["depth"], 1]
    network = dde.nn.FNN(layers, recipe.get("activation", "tanh"), "Glorot normal")
    if race.periodic:
        k = 2 * np.pi / (right - left)
        network.apply_feature_transform(lambda p: torch.cat([(k * p[:, :1]).cos(), (k * p[:, :1]).sin(), p[:, 1:]], 1))
    return dde.Model(data, network)


dde.config.set_default_float("float64")
dde.config.set_random_seed(lap.seed)
model = build()
weights = [1] + [recipe["weight"]] * len(model.data.bcs)
model.compile("adam", lr=1e-3, loss_weights=weights)
model.train(recipe["adam"], display_every=10**6, callbacks=[Recorder()], verbose=0)
# Its stock tolerances would end L-BFGS long before the time is up.
dde.optimizers.set_LBFGS_options(maxiter=10**7, gtol=0, ftol=0)
dde.optimizers.LBFGS_options.update(iter_per_step=100, fun_per_step=125)
# PyTorch's L-BFGS ignores curvature under 1e-10, which stops it near an error of 5e-4 unless the loss is scaled up.
model.compile("L-BFGS", loss_weights=[1e8 * weight for weight in weights])
model.train(callbacks=[Recorder()], verbose=0)
