"""The domain, and the places in it where equations hold."""

from pinnate.geometry.box import Box
from pinnate.geometry.coordinate import Coordinate
from pinnate.geometry.place import Patch, Place

__all__ = ["Box", "Coordinate", "Patch", "Place"]
