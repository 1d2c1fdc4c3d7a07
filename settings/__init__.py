"""Typed options, and the errors that every package raises."""

VERSION = "0.3.0"


class SitebeeError(Exception):
    """A problem the user can act on. Its message is shown as is, with no traceback."""


class InputError(SitebeeError, ValueError):
    """An option, a URL, a name or a file cannot be used as it was given."""


class BadOption(InputError):
    """A site option's value is refused. The message is the shell's, and /admin words the `reason` and its `values`."""

    def __init__(self, message: str, reason: str = "", **values: str) -> None:
        super().__init__(message)
        self.reason, self.values = reason, values


class StoreError(SitebeeError):
    """The page store is missing, damaged, or cannot be read or written."""
