"""A witness is a page that reads differently without the login, so that a look at it tells whether a session lives."""

from typing import NamedTuple

from sitebee.crawler.sources.web.detours import Trip
from sitebee.crawler.sources.web.login.logouts import link_shape
from sitebee.indexing.text.fingerprints import fingerprint
from sitebee.indexing.urls.identity import without_query

_NEARLY_ALL = 0.9

Traits = frozenset[str | int]  # links as strings, and lines or a refusal as numbers


class Witness(NamedTuple):
    url: str
    signed_in: Traits  # what only those who have signed in are shown
    anonymous: Traits  # what only the others are shown
    refusal: Trip  # what the others get

    @classmethod
    def of(cls, signed_in: list[Trip], anonymous: list[Trip]) -> "Witness | None":
        """Two readings of each kind leave out what changes by itself."""
        ours, theirs = list(map(traits, signed_in)), list(map(traits, anonymous))
        only_ours = frozenset.intersection(*ours).difference(*theirs)
        only_theirs = frozenset.intersection(*theirs).difference(*ours)
        return cls(signed_in[0].errand.url, only_ours, only_theirs, anonymous[0]) if only_ours or only_theirs else None

    def is_anonymous(self, trip: Trip) -> bool:
        if not self.anonymous:
            return self._has_lost_its_own(trip)
        return len(self.anonymous & traits(trip)) >= _NEARLY_ALL * len(self.anonymous)

    def is_signed_in(self, trip: Trip) -> bool:
        """A session that has ended may get a third kind of answer, such as a notice."""
        return trip.document is not None and not (self.is_anonymous(trip) or self._has_lost_its_own(trip))

    def _has_lost_its_own(self, trip: Trip) -> bool:
        return bool(self.signed_in) and len(self.signed_in - traits(trip)) >= _NEARLY_ALL * len(self.signed_in)


def members_links(witnesses: list[Witness]) -> frozenset[str]:
    """Those that all of these pages show, and only to those who have signed in."""
    shared = frozenset.intersection(*(witness.signed_in for witness in witnesses)) if witnesses else frozenset()
    return frozenset(trait for trait in shared if isinstance(trait, str))


def links_of(trip: Trip) -> set[str]:
    document = trip.document
    return set(map(link_shape, [*(url for url, _ in document.links), *document.navigation])) if document else set()


def traits(trip: Trip) -> Traits:
    if (document := trip.document) is None:
        return frozenset({hash((trip.fate, without_query(trip.target)))})
    lines = (fingerprint(line, document.url) for line in (document.title, *document.text.split("\n")))
    return frozenset({hash((trip.fate, "")), *lines, *links_of(trip)})
