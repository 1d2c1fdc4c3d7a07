"""Index engines. An engine stores terms and hands back postings; what they mean is decided in `search`."""

from sitebee.settings import SitebeeError

# Raise this when analysis or a stored layout changes: the next run then rebuilds the index from the store.
FORMAT = 3


class IndexUnavailable(SitebeeError):
    """There is no index to search, or its server is down."""
