"""What a search raises for a caller's mistake."""

from sitebee.settings import InputError


class BadRequest(InputError):
    pass


class BadRange(BadRequest):
    pass
