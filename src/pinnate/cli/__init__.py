"""The command line. Each command imports the numerical code only when it runs, so that the program starts quickly."""

from pinnate.cli.app import app, main

__all__ = ["app", "main"]
