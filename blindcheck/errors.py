"""Errors that are the user's to fix. Pages, commands and the API show their message, and never a traceback."""


class UserError(ValueError):
    """Base class. The message names the cause and what to do about it."""

    exit_code = 2


class BadInput(UserError):
    """A file, judge or argument cannot be used as given."""


class Refused(UserError):
    """The input is well formed, but the answer is no: too few labels, a void record, the wrong moment."""

    exit_code = 1
