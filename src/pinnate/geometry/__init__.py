"""The domain, and the places in it where equations hold."""

from pinnate.geometry.coordinate import Coordinate
from pinnate.geometry.corners import Vertex
from pinnate.geometry.domain import Domain
from pinnate.geometry.holes import Hole
from pinnate.geometry.place import Patch, Place
from pinnate.geometry.solids import solid_of

__all__ = ["Coordinate", "Domain", "Hole", "Patch", "Place", "Vertex", "solid_of"]
