import os

import numpy as np
import pytest

from pinnate.arrays import bind
from pinnate.networks import Inputs, Streams
from tests.plain_network import NAMES, assert_close

os.environ["DDE_BACKEND"] = "pytorch"
torch = pytest.importorskip("torch")
dde = pytest.importorskip("deepxde")
FNN = pytest.importorskip("pinnate.deepxde").FNN


@pytest.mark.parametrize(
    ("name", "activation", "skip_every"),
    list(zip(NAMES, ["silu", "tanh", "sigmoid", "sin", "tanh"], [2, 2, 1, 3, 2], strict=True)),
)
def test_it_matches_the_jax_network_on_equal_weights(name, activation, skip_every):
    net = FNN([2] + [6] * 5 + [3], activation, "Glorot normal", network=name, skip_every=skip_every).double()
    assert (net.network.name, net.network.skip_every) == (name, skip_every)
    assert net.num_trainable_parameters() == net.network.size
    rng, streams = np.random.default_rng(0), Streams.covering([(1, 0)])
    weights, x = rng.uniform(-0.4, 0.4, net.network.size), rng.uniform(-1, 1, (7, 2))
    net.set_weights(weights)
    inputs = Inputs((0, 1), (-1, -1), (1, 1), (False, False)).jets(x, streams)
    value, slope = bind(lambda xp, *arrays: net.network.jets(xp, *arrays, streams), True)(weights, inputs)
    points = torch.tensor(x, requires_grad=True)
    outputs = net(points)
    assert_close(outputs.detach().cpu().numpy(), value)
    assert_close(torch.autograd.grad(outputs[:, 2].sum(), points)[0][:, 0].cpu().numpy(), slope[:, 2])


def test_the_plain_network_is_deepxdes_own():
    nets = []
    for kind, extra in ((dde.nn.FNN, {}), (FNN, {"network": "plain"})):
        nets.append(kind([2, 5, 5, 1], "Swish", "Glorot uniform", **extra))
        nets[-1].apply_feature_transform(lambda x: torch.cat([x, x**2], dim=1))
        nets[-1].apply_output_transform(lambda x, y: x * y + 1)
    theirs, ours = nets
    torch.nn.utils.vector_to_parameters(torch.nn.utils.parameters_to_vector(theirs.parameters()), ours.parameters())
    x = torch.linspace(-1, 1, 9)[:, None]
    torch.testing.assert_close(ours(x), theirs(x))


def poisson(regularization=None):
    dde.config.set_random_seed(0)
    data = dde.data.PDE(dde.geometry.Interval(0, 1), lambda x, u: dde.grad.hessian(u, x) + 2, [], num_domain=16)
    net = FNN([1, 8, 8, 8, 1], "tanh", "Glorot uniform", regularization)
    net.apply_output_transform(lambda x, u: x * (1 - x) * u)
    model = dde.Model(data, net)
    model.compile("adam", lr=0.02, verbose=0)
    return model


def test_deepxde_trains_it():
    model = poisson()
    history, _ = model.train(iterations=100, verbose=0)
    assert history.loss_train[-1].sum() < 0.01 * history.loss_train[0].sum()
    np.testing.assert_allclose(model.predict([[0.0], [0.5]]).ravel(), [0, 0.25], atol=0.02)


def test_deepxde_regularises_it():
    model = poisson(["l1", 0.5])
    _, losses = model.outputs_losses_train(model.data.train_x, None, None)
    assert losses[-1].item() == pytest.approx(0.5 * sum(p.abs().sum().item() for p in model.net.parameters()))
    assert poisson(["l2", 0.25]).opt.param_groups[0]["weight_decay"] == 0.25


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ({"layer_sizes": [2, 8, 4, 1]}, "layer_sizes"),
        ({"layer_sizes": [2, 1]}, "layer_sizes"),
        ({"activation": "relu"}, "one of tanh"),
        ({"network": "sqr"}, "sqr-resnet"),
        ({"skip_every": 0}, "skip_every"),
    ],
)
def test_bad_arguments(arguments, says):
    with pytest.raises(ValueError, match=says):
        FNN(**{"layer_sizes": [2, 8, 1]} | arguments)
