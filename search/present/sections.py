"""Where on its page a hit is: its section, the way there, and other sections that match."""

import msgspec

from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.indexing.urls import with_anchor
from sitebee.search.rank.passage_scan import BestPassage
from sitebee.search.results import Section

FURTHER_SECTIONS = 3


class Whereabouts(msgspec.Struct, gc=False):
    section: str = ""
    breadcrumbs: tuple[str, ...] = ()
    sections: tuple[Section, ...] = ()


def whereabouts(snapshot: Snapshot, url: str, title: str, trail: list[str], best: BestPassage) -> Whereabouts:
    """`trail` is the page's own breadcrumbs."""
    if not best.passage:
        return Whereabouts(breadcrumbs=tuple(trail))
    fields, number = snapshot.sections.fields, snapshot.sections.of_passage.item(best.passage)
    _, anchor, section, up = fields(number)
    above, own = list[str](), number
    while up != "0":
        number -= int(up)
        _, _, heading, up = fields(number)
        above.append(heading)
    seen, further = {anchor or section}, []
    for number in best.sections:
        if number == own:
            continue
        _, anchor, heading, _ = fields(number)
        if heading and heading != title and (anchor or heading) not in seen:
            seen.add(anchor or heading)
            further.append(Section(heading, anchor, with_anchor(url, anchor) if anchor else url))
            if len(further) == FURTHER_SECTIONS:
                break
    # A trail often ends with the page's main heading.
    breadcrumbs = tuple(dict.fromkeys(trail + above[::-1]))
    return Whereabouts("" if section == title else section, breadcrumbs, tuple(further))


def within(room: int, found: Whereabouts) -> Whereabouts:
    """Headings are the page's text, so they share its max-snippet limit. One that does not fit whole is left out."""

    def fits(text: str) -> bool:
        nonlocal room
        room -= len(text)
        return room >= 0

    return Whereabouts(
        found.section if fits(found.section) else "",
        tuple(filter(fits, found.breadcrumbs)),
        tuple(section for section in found.sections if fits(section.title)),
    )
