"""The exceptions that stand for something the user can fix."""


class CupError(Exception):
    """Its message names the cause and the fix; the command line shows it without a traceback."""


class PassingFault(CupError):
    """One that may be gone a little later, so a task tries again."""
