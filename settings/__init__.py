"""Typed options, and the errors that every package raises."""

VERSION = "0.3.0"


class SitebeeError(Exception):
    """A problem the user can act on. Its message is shown as is, with no traceback."""


class InputError(SitebeeError, ValueError):
    """An option, a URL, a name or a file cannot be used as it was given."""


class StoreError(SitebeeError):
    """The page store is missing, damaged, or cannot be read or written."""
