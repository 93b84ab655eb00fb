"""What stands for the unknowns: networks, their corrections, and sums of these."""

from pinnate.fields.field import Field, Sum
from pinnate.fields.neural import NetworkField, TangentField
from pinnate.fields.spectral import Modes, SpectralField, lowest_degrees
from pinnate.fields.windows import Windows

__all__ = ["Field", "Modes", "NetworkField", "SpectralField", "Sum", "TangentField", "Windows", "lowest_degrees"]
