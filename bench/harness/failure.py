"""The one kind of error that is reported without a traceback."""


class Failure(Exception):
    """Something could not be measured: a command failed, or a result was wrong."""
