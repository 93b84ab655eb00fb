"""The problem language: text to formulas, which is never evaluated as code."""

from pinnate.language.formula import Formula, Read
from pinnate.language.scope import TIME, Scope, Unknown
from pinnate.language.source import Source

__all__ = ["TIME", "Formula", "Read", "Scope", "Source", "Unknown"]
