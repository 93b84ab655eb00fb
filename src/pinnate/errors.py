"""The error for bad input, which every layer may raise."""


class ProblemError(ValueError):
    """The problem, a setting or a file cannot be used. The message quotes the place and suggests a fix."""
