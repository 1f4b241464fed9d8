"""The one exception that stands for a mistake the user can fix."""


class CupError(Exception):
    """Its message names the cause and the fix; the command line shows it without a traceback."""
