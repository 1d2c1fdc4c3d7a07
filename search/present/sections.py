"""Where on its page a hit is: its section, the way there, and other sections that match."""

import msgspec

from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.search.present.snippets import Snippet
from sitebee.search.rank.section_scan import BestPassage
from sitebee.search.results import Section, link_to

FURTHER_SECTIONS = 3


class Whereabouts(msgspec.Struct, gc=False):
    section: str = ""
    breadcrumbs: tuple[str, ...] = ()
    sections: tuple[Section, ...] = ()


def whereabouts(snapshot: Snapshot, url: str, title: str, trail: list[str], best: BestPassage) -> Whereabouts:
    """`trail` is the page's own breadcrumbs."""
    if not best.passage:
        return Whereabouts(breadcrumbs=tuple(trail))
    fields, section_of = snapshot.sections.fields, snapshot.sections.of_passage.item
    number = section_of(best.passage)
    _, anchor, section, up = fields(number)
    above: list[str] = []
    own = number
    while up != "0":
        number -= int(up)
        _, _, heading, up = fields(number)
        above.append(heading)
    seen, further = {anchor or section}, []
    for number in map(section_of, best.sections):
        if number == own:
            continue
        _, anchor, heading, _ = fields(number)
        if heading and heading != title and (anchor or heading) not in seen:
            seen.add(anchor or heading)
            further.append(Section(heading, anchor, link_to(url, anchor)))
            if len(further) == FURTHER_SECTIONS:
                break
    # A trail often ends with the page's main heading.
    breadcrumbs = tuple(dict.fromkeys(trail + above[::-1]))
    return Whereabouts("" if section == title else section, breadcrumbs, tuple(further))


def with_runner_up(snapshot: Snapshot, found: Whereabouts, url: str, passage: int, shown: Snippet) -> Whereabouts:
    """The section of this passage comes first among the further ones, with its snippet."""
    _, anchor, heading, _ = snapshot.sections.fields(snapshot.sections.of_passage.item(passage))
    others = [section for section in found.sections if (section.title, section.anchor) != (heading, anchor)]
    if len(others) == len(found.sections):
        return found
    section = Section(heading, shown.anchor, link_to(url, shown.anchor, shown.text_fragment), shown.text, shown.matches)
    return Whereabouts(found.section, found.breadcrumbs, (section, *others))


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
