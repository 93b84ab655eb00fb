"""Solids in space, with their exact surfaces."""

from pinnate.shapes.combinations import Difference, Intersection, Union
from pinnate.shapes.levels import HalfSpace, Level
from pinnate.shapes.planar import Disk, Ellipse, Polygon, Rectangle
from pinnate.shapes.solid import Face, Primitive, Solid
from pinnate.shapes.spatial import Ball, Cuboid, Cylinder

__all__ = [
    "Ball",
    "Cuboid",
    "Cylinder",
    "Difference",
    "Disk",
    "Ellipse",
    "Face",
    "HalfSpace",
    "Intersection",
    "Level",
    "Polygon",
    "Primitive",
    "Rectangle",
    "Solid",
    "Union",
]
