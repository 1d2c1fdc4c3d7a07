"""Typed options, and the error that every package raises for a user's mistake."""

VERSION = "0.1.0"


class SitebeeError(Exception):
    """A problem the user can act on. Its message is shown as is, with no traceback."""
