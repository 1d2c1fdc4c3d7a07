"""Tell an article from what surrounds it inside a page's main content: comments, teasers and unmarked menus."""

import re
from collections import Counter

from sitebee.indexing.extract import conventions
from sitebee.indexing.extract.html import tree
from sitebee.indexing.extract.html.head import Head
from sitebee.indexing.extract.html.page import ParsedPage
from sitebee.indexing.extract.html.regions import in_order
from sitebee.indexing.extract.html.tree import HEADINGS, Element, Text, attribute, holds, length

# Not plain "comment", which is also what highlighters and API references call theirs.
_COMMENTS = re.compile(
    r"^(?:(?:post|article|entry|blog|user|reader|wp-block|section)[-_]+)?comments"
    r"(?:[-_]*(?:area|section|list|wrap(?:per)?|container|block))?$"
    r"|^comment[-_]*(?:list|section|area|thread|respond|form|body)$",
    re.IGNORECASE,
)
_SIGNS_OF_COMMENTS = "form,time,:is(div,li,ol,ul,article):is([class*=comment],[id*=comment])"
_BODY = re.compile(r"^(?:article|entry|post|story)[-_]*(?:body|content|text)$", re.IGNORECASE)
_EXTRA = re.compile(
    r"(?:^|[-_])(?:share|sharing|sharedaddy|social|related|relatedposts|recommended|teasers?|promo|newsletter"
    r"|subscribe|signup|advert(?:isement)?|ads?|sponsored|outbrain|taboola|trending|popular|author-?(?:bio|box)"
    r"|read-?(?:more|next)|more-?stories)(?:$|[-_])",
    re.IGNORECASE,
)
_PARAGRAPH = 60  # characters that make a block prose
_LEAST_ARTICLE = 300
_CORE_SHARE = 0.7  # of the prose, which the element taken for the article must hold
_LEAST_OWN_TEXT = 20
_CONTAINERS = ("div", "article", "section", "main", "td")
_REFERENCE = ("pre", "dt")  # these stay wherever they are


def narrowed(page: ParsedPage, head: Head, parts: list[Element]) -> tuple[list[Element], list[Element]]:
    """The parts that hold the page's own text, and those that are searched without being part of it."""
    is_article = _is_article(page, head)
    comments = _comments(page, parts, is_article=is_article)
    for thread in comments:
        page.silence(thread)
    if not is_article:
        return parts, comments
    _silence_extras(page, parts)
    prose = sum(map(_prose, parts), Counter[Element]())
    if (core := _core(parts, prose)) is None:
        return parts, comments
    title = next((title for title in page.tags["h1"] if title.closest("body")), None)
    around = set(core.ancestors)
    notes = [note for part in parts for note in part.select(conventions.FOOTNOTES) if _is_box(note)]
    own = {core, *(note for note in notes if note not in around), *_linked_titles(core)}
    # The guess may be wrong, so other prose can still be found. A teaser has its link beside it.
    others = [
        block
        for block in prose
        if not (block in own or block in around or not own.isdisjoint(block.ancestors) or holds(block, "h1"))
        and isinstance(block.parent, Element)
        and (block.parent in around or not holds(block.parent, "a"))
    ]
    return in_order(page, [*own, *filter(None, [title])]), tree.outermost(others) + comments


def _linked_titles(core: Element) -> list[Element]:
    """In a list, what passes for the article is a teaser, and its title shows whose."""
    article = core.closest("article,li")
    headings = article.select(":is(h2,h3,h4):has(a[href])") if article else []
    return [heading for heading in headings[:1] if core not in heading.ancestors and heading.closest("body")]


def _silence_extras(page: ParsedPage, parts: list[Element]) -> None:
    if selector := page.classes_like(_EXTRA):
        total = sum(_prose(part).total() for part in parts)
        for extra in [extra for part in parts for extra in part.select(selector) if _is_box(extra)]:
            if extra.closest("body") and 4 * _prose(extra).total() <= total and not holds(extra, "h1", *_REFERENCE):
                page.silence(extra)


def _is_article(page: ParsedPage, head: Head) -> bool:
    return (
        head.data.is_article
        or "article" in head.first("og:type").lower()
        or "article:published_time" in head.metas
        or bool(page.classes_like(_BODY) or page.marked("[itemprop~=articleBody]"))
    )


def _comments(page: ParsedPage, parts: list[Element], *, is_article: bool) -> list[Element]:
    selector = page.classes_like(_COMMENTS)
    found = [thread for part in parts for thread in part.select(selector)] if selector else []
    # A manual's section on comments has this id too.
    named = (thread for part in parts * is_article for thread in part.select("#comments"))
    found += (thread for thread in named if thread.select_one(_SIGNS_OF_COMMENTS))
    threads = tree.outermost([thread for thread in found if _is_box(thread) and not holds(thread, "h1", "main")])
    # On a forum's page they are all that there is.
    own = sum(map(length, parts)) - sum(map(length, threads)) if threads else 0
    return threads if own >= _LEAST_OWN_TEXT else []


def _is_box(element: Element) -> bool:
    return element.tag in tree.BLOCKS and element.tag not in HEADINGS and not element.closest("pre")


def _prose(root: Element) -> Counter[Element]:
    """For each block that holds prose, the length of its own text outside links."""
    lengths: Counter[Element] = Counter()
    for node in root.descendants:
        if isinstance(node, Text) and (size := len(node.data.strip())):
            for owner in tree.ancestors(node):
                if owner.tag == "a" and owner.attr("href"):
                    break
                if owner.tag in tree.BLOCKS:
                    lengths[owner] += size
                    break
    return Counter({block: size for block, size in lengths.items() if size >= _PARAGRAPH})


def _core(parts: list[Element], prose: Counter[Element]) -> Element | None:
    """The innermost element that holds most of the prose, and that is not one section of several."""
    if prose.total() < _LEAST_ARTICLE:
        return None
    weights: Counter[Element] = Counter()
    for block, size in prose.items():
        for owner in tree.ancestors(block):
            weights[owner] += size
    enough = _CORE_SHARE * prose.total()
    holders = [element for element, weight in weights.items() if weight >= enough and element.tag in _CONTAINERS]
    reference = [element for part in parts for element in part.iter_elements("pre")]
    for core in sorted(holders, key=lambda element: -len(list(element.ancestors))):
        if not any(part in core.ancestors for part in parts):
            break
        if not _is_section(core) and all(core in element.ancestors for element in reference):
            return core
    return None


def _is_section(element: Element) -> bool:
    """It has a heading that is not the page's, or the text goes on beside it."""
    heading = next(element.iter_elements(HEADINGS), None)
    if heading is not None and heading.tag != "h1" and element.text.lstrip().startswith(heading.text.strip()):
        return True
    kind = element.tag, attribute(element, "class")
    beside = (node for node in (*element.previous_siblings, *element.next_siblings) if isinstance(node, Element))
    for node in beside:
        if node.tag in HEADINGS[1:] or (node.tag == "p" and not node.attrs and tree.is_shown(node)):
            return True
        is_like_it = node.tag in ("p", "ul", "ol", "table", "dl") or (node.tag, attribute(node, "class")) == kind
        if is_like_it and length(node) - tree.linked_length(node) >= _PARAGRAPH:
            return True
    return False
