"""Layer rules, and the derivatives of the networks that they make."""

from pinnate.networks.inputs import Inputs
from pinnate.networks.jets import Jet, Orders, Streams
from pinnate.networks.layer import Layer
from pinnate.networks.network import Network, Pullback, split_weights
from pinnate.networks.rules import ACTIVATIONS, NETWORKS, Functions, add_network

__all__ = [
    "ACTIVATIONS",
    "NETWORKS",
    "Functions",
    "Inputs",
    "Jet",
    "Layer",
    "Network",
    "Orders",
    "Pullback",
    "Streams",
    "add_network",
    "split_weights",
]
