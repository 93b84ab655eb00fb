"""Solids in space, with their exact surfaces."""

from pinnate.shapes.solid import Face, Primitive, Solid

__all__ = ["Face", "Primitive", "Solid"]
