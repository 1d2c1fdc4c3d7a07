"""A date or a line that a build has changed alike on most pages is the build's stamp, and no change to any of them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import json
from msgspec.structs import replace

from sitebee.crawler.state import decision
from sitebee.crawler.state.commit import Commit, commit
from sitebee.crawler.state.site_state import SiteState
from sitebee.indexing.extract import conventions
from sitebee.indexing.extract.dates import day_in
from sitebee.indexing.page.content import Content, unpack
from sitebee.indexing.page.fate import KEPT
from sitebee.indexing.page.structure import unpack_structure
from sitebee.indexing.runtime.batches import chunks
from sitebee.indexing.runtime.packing import compress
from sitebee.indexing.store import pages
from sitebee.indexing.store.pages import PageState, Write
from sitebee.indexing.urls.identity import page_key

_FEWEST_PAGES, _LONGEST_LINE, _PAGES_AT_ONCE = 3, 200, 200
# They are compiled on first use, which few runs come to.
_LABEL = rf"{conventions.BUILD_STAMP.pattern}|{conventions.EDITED}|{conventions.POSTED}|\b(?:commit|rendered)"
_HASH = r"\b(?=\d*[a-f])[\da-f]{7,64}\b"
_TIME = r"\d\d?:\d\d[\d:.]*"
_DAY = "\0"  # stands in for a line's first date
_EITHER_DAY = r"\b\d\d?/\d\d?/\d{4}\b"
_CLOCK = rf"{_TIME}(?: ?[ap](?:m\b|\.m\.))?(?: ?(?:z|utc|gmt|msk|[a-z]{{1,2}}[sde]t)\b)?(?: ?[+-]\d\d:?\d\d)?"
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*"
_JOINT = r"[\s,:：.(|·-]*+(?:(?:on|at|date|time|am|um|le|el|à|в|г)\b[\s,:.]*+){0,2}"
# Only the moment that a label itself gives is a stamp. Any other number or word in its line may be news.
_LABELLED_MOMENT = (
    rf"(?P<label>(?:{_LABEL})[^\W\d]*+(?: (?:by|with|using|from) [^:;,{_DAY}]{{1,40}}?)??){_JOINT}"
    rf"(?:(?:{_CLOCK}{_JOINT})?(?:{_WEEKDAY}{_JOINT})?{_DAY}(?:(?:t|{_JOINT}){_CLOCK})?|{_CLOCK}|in [\d.]+ ?m?s)"
)
_BUILD_NUMBER = r"(?:^|(?<=[^\w\s]))\s*build:? #?\d+\b(?!\.\d)"


async def discount_build_stamps(site_state: SiteState) -> None:
    """A staged page that differs only by stamps stays as it is stored, as a page does whose file has a new date."""
    enough = max(_FEWEST_PAGES, site_state.kept_count // 2 + 1)
    suspects = [page.id for key, page in site_state.staged.items() if _is_alike(site_state.known[key], page)]
    if len(suspects) < enough:
        return
    await site_state.buffer.written(site_state.site.id)
    found = {write.state.id: _stamps(old, write) for old, write in _compared(site_state, suspects)}
    counts = Counter(stamp for stamps in found.values() for stamp in stamps)
    stamped = [
        page_id for page_id, stamps in found.items() if stamps and min(map(counts.__getitem__, stamps)) >= enough
    ]
    for ids in chunks(stamped, _PAGES_AT_ONCE):
        writes = [_as_stored(site_state, old, write) for old, write in _compared(site_state, ids)]
        await commit(site_state, Commit(discarded=[page_key(write.state.url) for write in writes], writes=writes))


def _is_alike(old: PageState, new: PageState) -> bool:
    is_same_page = (old.url, old.title, old.rules_hash) == (new.url, new.title, new.rules_hash)
    return is_same_page and new.fate in KEPT and 0 < new.size <= old.size + _LONGEST_LINE


def _compared(site_state: SiteState, page_ids: Sequence[int]) -> Iterator[tuple[Content, Write]]:
    """The stored content and the staged write of those whose language and type are the same."""
    with site_state.buffer.store.read() as db:
        for writes in pages.staged_writes(db, page_ids):
            ids = [write.state.id for write in writes]
            contents, kinds = dict(pages.load_contents(db, ids)), pages.languages_and_types(db, ids)
            for write in writes:
                if write.reading and kinds.get(write.state.id) == (write.reading.language, write.reading.type):
                    yield contents[write.state.id], write


def _stamps(old: Content, write: Write) -> set[str]:
    """What is new in a page, as other pages of the same build would have it. Empty unless all of it may be stamps."""
    new = unpack(write.reading.content if write.reading else None, Content)
    before, after = old.text.split("\n"), new.text.split("\n")
    if len(before) != len(after) or _the_rest(old) != _the_rest(new):
        return set()
    lines = [pair for pair in zip(before, after, strict=True) if pair[0] != pair[1]]
    days = [pair for pair in ((old.published, new.published), (old.modified, new.modified)) if pair[0] != pair[1]]
    language = write.reading.language if write.reading else ""
    if not (all(map(all, days)) and all(_is_restamped(*pair, language) for pair in lines)):
        return set()
    return {re.sub(_TIME, "", stamp) for _, stamp in lines + days}


def _the_rest(content: Content) -> tuple[Content, str]:
    """Without its text and dates, and the places of its markup, which shift with the length of a stamp."""
    markup = replace(unpack_structure(content.structure), text_length=0, steps=[], lengths=[], cuts=[])
    rest = replace(content, text="", published="", modified="", structure=b"")
    return rest, re.sub(_HASH, "", json.encode(markup).decode())


def _is_restamped(old: str, new: str, language: str) -> bool:
    old, new = old.lower(), new.lower()
    if max(len(old), len(new)) > _LONGEST_LINE or not (re.search(_LABEL, old) and re.search(_LABEL, new)):
        return False
    return _unstamped(old, language) == _unstamped(new, language)


def _unstamped(line: str, language: str) -> str:
    line = re.sub(_BUILD_NUMBER, "", re.sub(_HASH, "", line))
    start, end = either.span() if (either := re.search(_EITHER_DAY, line)) else day_in(line, language)[1:]
    marked = f"{line[:start]}{_DAY}{line[end:]}" if end else line
    return re.sub(_LABELLED_MOMENT, r"\g<label>", marked).replace(_DAY, line[start:end])


def _as_stored(site_state: SiteState, content: Content, staged: Write) -> Write:
    seen = staged.state
    stored = site_state.known[page_key(seen.url)]
    write = decision.unchanged(stored, seen.depth, site_state.terms())
    page = replace(write.state, etag=seen.etag, last_modified=seen.last_modified, source_digest=seen.source_digest)
    if seen.links_digest == stored.links_digest or staged.reading is None:
        return replace(write, state=page)
    reading = replace(staged.reading, content=compress(content.encoded()))
    return Write(replace(page, links_digest=seen.links_digest), reading, relink=True)
