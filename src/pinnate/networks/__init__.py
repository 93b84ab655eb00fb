"""Layer rules, and the derivatives of the networks that they make."""

from pinnate.networks.features import Block, Corner, Decay, Feature, Front, Onset, Ramp, Rim, Root, Soak, Spot
from pinnate.networks.inputs import Inputs
from pinnate.networks.jets import Jet, Orders, Streams
from pinnate.networks.layer import Layer, points_first, points_last
from pinnate.networks.network import Network, Pullback, split_weights
from pinnate.networks.rules import ACTIVATIONS, NETWORKS, Functions, add_network

__all__ = [
    "ACTIVATIONS",
    "NETWORKS",
    "Block",
    "Corner",
    "Decay",
    "Feature",
    "Functions",
    "Front",
    "Inputs",
    "Jet",
    "Layer",
    "Network",
    "Onset",
    "Orders",
    "Pullback",
    "Ramp",
    "Rim",
    "Root",
    "Soak",
    "Spot",
    "Streams",
    "add_network",
    "points_first",
    "points_last",
    "split_weights",
]
