"""What stands for the unknowns: networks, their corrections, constants, and sums of these."""

from pinnate.fields.charts import Cavity, Chart, Wedge
from pinnate.fields.constants import Constants
from pinnate.fields.decades import Logarithm, LogModes
from pinnate.fields.field import Field, Sum
from pinnate.fields.local import LocalField
from pinnate.fields.neural import NetworkField, TangentField
from pinnate.fields.poles import Poles
from pinnate.fields.spectral import Modes, SpectralField, lowest_degrees
from pinnate.fields.stairs import Stairs
from pinnate.fields.windows import Windows

__all__ = [
    "Cavity",
    "Chart",
    "Constants",
    "Field",
    "LocalField",
    "LogModes",
    "Logarithm",
    "Modes",
    "NetworkField",
    "Poles",
    "SpectralField",
    "Stairs",
    "Sum",
    "TangentField",
    "Wedge",
    "Windows",
    "lowest_degrees",
]
