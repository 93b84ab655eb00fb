"""Studies that compare networks: on any problem, and as in the paper."""

from pinnate.studies.cell import Cell
from pinnate.studies.comparison import Comparison, compare
from pinnate.studies.reproduction import Reproduction, paper
from pinnate.studies.table import Table

__all__ = ["Cell", "Comparison", "Reproduction", "Table", "compare", "paper"]
