"""The errors that any layer may raise."""


class ProblemError(ValueError):
    """The problem, a setting or a file cannot be used. The message quotes the place and suggests a fix."""


class ProcessLost(RuntimeError):
    """The processes of a solve cannot go on together."""
