"""A solution as a straight-line program, recorded while its own NumPy code runs on symbols.

So ONNX and JAX get the very formulas that `evaluate` uses, and a new kind of field needs nothing here. Its code must
only not branch on the values of the points, and must pass `like=x` when it makes an array to fill with their functions.
"""

from pinnate.results.exports.tracing.graph import Program, Step, Untraceable
from pinnate.results.exports.tracing.recording import record

__all__ = ["Program", "Step", "Untraceable", "record"]
