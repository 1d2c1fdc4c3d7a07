"""Index engines. An engine stores terms and hands back postings; what they mean is decided in `search`."""

from settings import SitebeeError


class IndexUnavailable(SitebeeError):
    """There is no index to search, or its server is down."""
