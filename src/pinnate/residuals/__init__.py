"""Scaled residuals at collocation points, and their Jacobian."""

from pinnate.residuals.loss import Loss, Residuals, Term
from pinnate.residuals.reader import Points, Reader
from pinnate.residuals.sampling import Focus, Sample, draw, placed
from pinnate.residuals.stack import Stack

__all__ = ["Focus", "Loss", "Points", "Reader", "Residuals", "Sample", "Stack", "Term", "draw", "placed"]
