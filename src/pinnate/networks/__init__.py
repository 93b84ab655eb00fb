"""Layer rules, and the derivatives of the networks that they make."""

from pinnate.networks.features import Corner, Decay, Feature, Root, Spot
from pinnate.networks.inputs import Inputs
from pinnate.networks.jets import Jet, Orders, Streams
from pinnate.networks.layer import Layer, points_first, points_last
from pinnate.networks.network import Network, Pullback, split_weights
from pinnate.networks.onsets import Onset, Soak
from pinnate.networks.ramps import Block, Front, Ramp, Rim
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
