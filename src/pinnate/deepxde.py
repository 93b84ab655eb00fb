"""The networks as a PyTorch module for DeepXDE. This needs the extra `pinnate[deepxde]`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pinnate.networks import ACTIVATIONS, NETWORKS, Functions, Network

try:
    import deepxde as dde
    import torch
except ImportError as error:
    raise ImportError(
        "`pinnate.deepxde` needs DeepXDE and PyTorch: install pinnate with its extra, `pinnate[deepxde]`."
    ) from error
if dde.backend.backend_name != "pytorch":
    raise ImportError("`pinnate.deepxde` needs DeepXDE's PyTorch back end: set DDE_BACKEND=pytorch.")

from deepxde.nn import initializers

__all__ = ["FNN"]


class FNN(dde.nn.NN):
    """Takes the place of `dde.nn.FNN`, with the same arguments and then the architecture.

    `linears[k]` holds one linear map for each pre-activation of layer `k` of `network`.
    """

    def __init__(
        self,
        layer_sizes: Sequence[int],
        activation: str = "tanh",
        kernel_initializer: Any = "Glorot uniform",
        regularization: Sequence[Any] | None = None,
        *,
        network: str = "sqr-resnet",
        skip_every: int = 2,
    ) -> None:
        super().__init__()
        self.network = _network(layer_sizes, activation, network, skip_every)
        self.regularizer = regularization
        self.linears = torch.nn.ModuleList(
            torch.nn.ModuleList(
                torch.nn.Linear(layer.fan_in, layer.fan_out, dtype=dde.config.real(torch)) for _ in range(layer.maps)
            )
            for layer in self.network.layers
        )
        for maps in self.linears:
            for linear in maps:
                initializers.get(kernel_initializer)(linear.weight)
                torch.nn.init.zeros_(linear.bias)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        functions = Functions(torch.tanh, torch.sin, self.network.activation)
        q = inputs if self._input_transform is None else self._input_transform(inputs)
        for layer, maps in zip(self.network.layers, self.linears, strict=True):
            q = layer.rule(functions, q, *(linear(q) for linear in maps))
        return q if self._output_transform is None else self._output_transform(inputs, q)

    def set_weights(self, weights: np.ndarray) -> None:
        """Take a flat vector of weights in the order of `pinnate.networks.Network`."""
        if np.shape(weights) != (self.network.size,):
            raise ValueError(f"This network has {self.network.size} weights, and not the shape {np.shape(weights)}.")
        with torch.no_grad():
            for maps, matrices in zip(self.linears, self.network.matrices(np.asarray(weights)), strict=True):
                for linear, matrix in zip(maps, matrices, strict=True):
                    linear.weight.copy_(torch.tensor(matrix[:-1].T, device="cpu"))
                    linear.bias.copy_(torch.tensor(matrix[-1], device="cpu"))


def _network(layer_sizes: Sequence[int], activation: str, name: str, skip_every: int) -> Network:
    if len(layer_sizes) < 3 or len(set(layer_sizes[1:-1])) > 1 or min(layer_sizes) < 1:
        raise ValueError(f"layer_sizes must be [inputs] + [width] * depth + [outputs], not {list(layer_sizes)}.")
    if skip_every < 1:
        raise ValueError(f"skip_every must be 1 or more, not {skip_every}.")
    # DeepXDE ignores the case of an activation's name, and knows SiLU as swish too.
    activation = str(activation).lower().replace("swish", "silu")
    for key, value, known in (("activation", activation, ACTIVATIONS), ("network", name, NETWORKS)):
        if value not in known:
            raise ValueError(f"{key} must be one of {', '.join(known)}, not {value!r}.")
    inputs, *hidden, outputs = layer_sizes
    return Network(name, inputs, outputs, len(hidden), hidden[0], activation, skip_every)
