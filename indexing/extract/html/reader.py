"""An HTML page: its head, and the main text and links of its body."""

import re

from msgspec.msgpack import encode
from w3lib.encoding import html_to_unicode

from sitebee.indexing.extract import by_products, conventions
from sitebee.indexing.extract.directives import max_snippet, robots_directives
from sitebee.indexing.extract.html import (
    articles,
    decoration,
    fields,
    redirects,
    regions,
    roles,
    script_shells,
    stamps,
    tree,
)
from sitebee.indexing.extract.html.flatten import flatten
from sitebee.indexing.extract.html.head import Head
from sitebee.indexing.extract.html.item_facts import item_facts
from sitebee.indexing.extract.html.links import PageLinks
from sitebee.indexing.extract.html.page import HIDDEN, ParsedPage
from sitebee.indexing.extract.html.titles import real_title
from sitebee.indexing.extract.html.tree import Element, attribute
from sitebee.indexing.extract.refresh import PROMPT_REFRESH, is_reload, parse_refresh
from sitebee.indexing.extract.source import (
    LITTLE_KEPT,
    MAX_LINKS,
    MAX_TEXT_LENGTH,
    UNMARKED,
    Extraction,
    Publishing,
    Rules,
    Source,
)
from sitebee.indexing.page.document import Document
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.page.fields import MAX_VALUE_LENGTH
from sitebee.indexing.text.names import title_segments
from sitebee.indexing.urls.change_lists import programs_behind
from sitebee.indexing.urls.identity import LinkResolver, resolve
from sitebee.settings.options import ROBOTS_TOKEN

_LONGEST_BY_PRODUCT_TEXT = 600
_MOST_RELATED, _MOST_UNFOLLOWED = 300, 100
_FAR_MORE, _LEAST_LOSS = 4, 1000  # times what was kept; characters


def read_html(source: Source) -> Extraction:
    encoding, html = html_to_unicode(source.content_type, source.body, url=source.url)
    if html.startswith(("---", "+++")):  # a page's source, for Jekyll or Hugo
        from sitebee.indexing.extract.documents.front_matter import as_published, page_directives, split_front_matter

        about, html = split_front_matter(html.replace("\r\n", "\n"))
        about = as_published(about, source.publishing)
        if about.unpublished:
            return Extraction(Fate.UNPUBLISHED, f"its front matter says {about.unpublished}", starts_at=about.starts_at)
        robots = page_directives(about, source.rules)
        extraction = read_markup(source._replace(robots=source.robots | robots), html, encoding)
        extraction.robots |= robots
        return Extraction(Fate.NOINDEX, "robots in its front matter") if "noindex" in extraction.robots else extraction
    return read_markup(source, html, encoding)


def read_markup(source: Source, html: str, encoding: str = "utf-8", *, whole: bool = False) -> Extraction:
    """With `whole` the markup is all content, as that of a converted file is: no part is taken for chrome."""
    page = ParsedPage(html, is_xml="xml" in source.content_type or html.startswith("<?xml"))
    head, fallbacks = Head(page), script_shells.fallbacks(page)
    if not whole and (withheld := _withheld_by_metas(head, source.publishing)):
        return withheld
    base = (head.base and resolve(source.url, head.base)) or source.url
    link_to = LinkResolver(base, encoding)
    delay, refresh_target = parse_refresh(head.first("refresh"), link_to)
    if refresh_target not in ("", source.url) and delay <= PROMPT_REFRESH:
        return Extraction(Fate.REDIRECT, refresh_target)

    hrefs = _read_fallbacks(fallbacks, head, source.rules)
    delay_feed = _delay_feed(page, head) if "noindex" in head.robots else ""
    if delay_feed and source.is_announced:
        head.robots -= {"noindex", "nofollow"}
    head.robots = set(source.rules.obeyed(head.robots))
    if fallbacks and not whole and script_shells.show_fallbacks(page, fallbacks):
        page.look_again()
    if not page.spread_hidden():
        head.robots |= robots_directives("nosnippet")
    document, links = _described(source.url, page, head, link_to), PageLinks(source.url, link_to)
    unfollowed = [attribute(link, "href") for link in _nofollow_links(page, source.rules)[:_MOST_UNFOLLOWED]]
    by_product = None if whole else _by_product(page, source, head.title)
    if by_product is None or by_product.is_short:
        document.fields, document.image = item_facts(
            page, head, document, base, max_snippet(source.robots | head.robots)
        )
        marked = "" if whole else roles.marked_role(page, document)
        _fill(document, page, *_content(page, head, document, source, html, whole=whole), links, base)
        document.title = real_title(document, page, head)
        document.role, document.is_talk = roles.role_of(document, marked), int(marked == "talk")
    else:
        _drop_nofollow(page, source.rules)  # only its links are wanted
    document.navigation = links.navigation(hrefs + _chrome_hrefs(page), MAX_LINKS - len(document.links))
    is_bare = not (whole or by_product) and script_shells.is_shell_text(document.text)
    is_shell = is_bare and script_shells.is_shell(page, source.url, document.navigation)
    related = [*map(link_to, head.related[:_MOST_RELATED]), *document.alternates.values(), refresh_target]
    document.navigation += _not_yet_linked(document, related)
    if "nofollow" in head.robots:
        unfollowed += drop_links(document)

    if by_product and len(document.text) <= _LONGEST_BY_PRODUCT_TEXT:
        return Extraction(Fate.BY_PRODUCT, by_products.explanation(by_product), document)
    if not whole and (target := redirects.stub_target(document, page, fallbacks, link_to)):
        return Extraction(Fate.REDIRECT, target)
    extraction = _judged(document, source, page, head, is_shell=is_shell)
    extraction.unfollowed = unfollowed
    if "nofollow" not in head.robots and not source.rules.titles_only:
        extraction.programs = programs_behind(head.links, link_to, head.generator)
    if delay_feed and head.robots & {"noindex", "nofollow"}:
        extraction.delay_feed = link_to(delay_feed) or ""
    refresh = head.first("refresh")
    extraction.reloads = is_reload(refresh, source.url, link_to) or redirects.reloads_by_script(document, page)
    return extraction


def _withheld_by_metas(head: Head, terms: Publishing) -> Extraction | None:
    if not (metas := {name: head.first(name) for name in terms.metas if name in head.metas}):
        return None
    from sitebee.indexing.extract.documents.front_matter import as_published, metadata_of

    if not (about := as_published(metadata_of(metas), terms)).unpublished:
        return None
    return Extraction(Fate.UNPUBLISHED, f"its meta tags say {about.unpublished}", starts_at=about.starts_at)


def _delay_feed(page: ParsedPage, head: Head) -> str:
    """DokuWiki's feed, if the page has no robots tag but the one that DokuWiki gives a page just edited, or hidden.

    Its views of a page, and its pages that do not exist, name no canonical URL.
    """
    names = ("robots", ROBOTS_TOKEN)
    tags = [attribute(meta, "content") for meta in page.tags["meta"] if attribute(meta, "name").lower() in names]
    if not (tags == ["noindex,nofollow"] and head.canonical and head.first("generator").startswith("DokuWiki")):
        return ""
    return next((href for href in head.related if href.endswith("/feed.php")), "")


def _judged(document: Document, source: Source, page: ParsedPage, head: Head, *, is_shell: bool) -> Extraction:
    rules = source.rules
    if "noindex" in head.robots:
        return Extraction(Fate.NOINDEX, "robots meta tag", document)
    if decoration.is_all_ignored(page):
        return Extraction(Fate.NOINDEX, "its whole body is marked to be ignored", document)
    if source.publishing.needs_body_marker and not regions.marked_content(page):
        return Extraction(Fate.UNPUBLISHED, UNMARKED, document)
    if is_shell and not (rules.titles_only and document.title):
        return Extraction(Fate.NEEDS_JAVASCRIPT, "", document)
    fate = Fate.INDEXED if document.text or document.title else Fate.EMPTY
    detail = "" if rules.titles_only or rules.keep else _loss(page, document)
    return Extraction(fate, detail, document, robots=source.robots | head.robots, is_built=head.is_built)


def _not_yet_linked(document: Document, urls: list[str | None]) -> list[str]:
    known = {document.url, *document.navigation, *dict(document.links)} if any(urls) else set()
    return [url for url in dict.fromkeys(urls) if url and url not in known]


def drop_links(document: Document) -> list[str]:
    """As nofollow asks. Returns the first few."""
    dropped = [*(url for url, _ in document.links[:_MOST_UNFOLLOWED]), *document.navigation[:_MOST_UNFOLLOWED]]
    document.links, document.navigation = [], []
    return dropped


def _nofollow_links(page: ParsedPage, rules: Rules) -> list[Element]:
    return [] if rules.ignore_nofollow else page.marked("a[rel*=nofollow i],area[rel*=nofollow i]")


def _drop_nofollow(page: ParsedPage, rules: Rules) -> None:
    for link in _nofollow_links(page, rules):
        link.attrs.pop("href", None)


def _read_fallbacks(fallbacks: list[script_shells.Fallback], head: Head, rules: Rules) -> list[str]:
    """Robots tags in <noscript> are obeyed. Returns the targets of its links."""
    hrefs = []
    for _, markup in fallbacks:
        for element in markup.iter_elements(("meta", "a", "area", "iframe")):
            if element.tag == "meta" and element.attr("name"):
                head.read_meta(element)
            elif rules.ignore_nofollow or "nofollow" not in attribute(element, "rel").lower():
                hrefs.append(element.attr("href") or attribute(element, "src"))
    return hrefs


def _chrome_hrefs(page: ParsedPage) -> list[str]:
    frames = page.tags["frame"] + page.tags["iframe"]
    areas = [attribute(area, "href") for area in page.tags["area"]]
    return tree.hrefs_in(page.root) + areas + [attribute(frame, "src") for frame in frames] + _embedded_pdfs(page)


def _embedded_pdfs(page: ParsedPage) -> list[str]:
    embedded = ((e, e.attr("src") or attribute(e, "data")) for e in page.tags["embed"] + page.tags["object"])
    return [href for element, href in embedded if "pdf" in f"{attribute(element, 'type')} {href}".lower()]


def _described(url: str, page: ParsedPage, head: Head, link_to: LinkResolver) -> Document:
    document = Document(url, head.title, head.description(), language=head.language())
    document.published, document.modified = head.dates()
    document.canonical = (head.canonical and link_to(head.canonical)) or ""
    alternates = ((language, link_to(href)) for language, href in list(head.alternates.items())[:_MOST_RELATED])
    document.alternates = {language: target for language, target in alternates if target}
    document.site_name = head.site_name[:MAX_VALUE_LENGTH]
    return document


def _by_product(page: ParsedPage, source: Source, title: str) -> conventions.ByProduct | None:
    for kind in by_products.suspected(source.url, source.rules.wanted):
        names = (*title_segments(title), *(heading.text.strip("¶# \n") for heading in page.tags["h1"]))
        has_title = kind.title and any(re.search(kind.title, name, re.IGNORECASE) for name in names)
        has_proof = kind.proof and (page.root.matches(kind.proof) or page.root.select_one(kind.proof))
        if has_title or has_proof or not kind.needs_markup:
            return kind
    return None


def _content(
    page: ParsedPage, head: Head, document: Document, source: Source, html: str, *, whole: bool
) -> tuple[list[Element], list[Element]]:
    """The parts that hold the page's text, and those that hold its readers' comments."""
    kept, dropped, selected = list[Element](), list[Element](), {}
    rules = source.rules
    if rules.fields or ((rules.keep or rules.drop) and not whole):
        from sitebee.indexing.extract.html.selectors import SelectorTree

        selection = SelectorTree(page.root)
        quotable = (
            SelectorTree(page.root, quotable_only=True) if rules.fields and page.marked(f"[{HIDDEN}]") else selection
        )
        selected = {name: quotable.values(rule) for name, rule in rules.fields}
        if not whole:
            kept, dropped = selection.elements(rules.keep), selection.elements(rules.drop)
    _drop_nofollow(page, rules)
    page.remove_what_is_not_text()
    decoration.remove_visited(page)
    declared = fields.declared_fields(page, head)
    document.breadcrumbs = fields.breadcrumbs(page, head)
    kept = regions.in_order(page, kept)
    for element in dropped:
        decoration.drop(page, element)
    decoration.remove(page, html)
    texts = {name: [value.text() for value in values] for name, values in selected.items()}
    own_fields = fields.within(max_snippet(source.robots | head.robots), texts, page, head)
    if not whole:
        declared["tag"] += _take_tags(page, head)
        published, modified = _take_dates(page, head)
        document.published, document.modified = document.published or published, document.modified or modified
    document.fields = fields.tidy_fields(document.fields | declared | own_fields)
    if kept or whole:
        return kept or page.tags["body"], []
    return _found_content(page, head)


def _take_tags(page: ParsedPage, head: Head) -> list[str]:
    """The page's categories and tags, whose lines leave its text."""
    links = fields.tag_links(page, head)
    for bar in fields.tag_bars(page, links):
        page.silence(bar)
    return [link.text.strip().removeprefix("#") for link in links]


def _take_dates(page: ParsedPage, head: Head) -> tuple[str, str]:
    """The days that the page prints as its own, whose lines leave its text."""
    lines = stamps.dated_lines(page, head)
    days = stamps.days_of(lines)
    for stamp in lines:
        if stamp.is_alone and stamp.day in ("", *days):
            page.silence(stamp.element)
    return days


def _found_content(page: ParsedPage, head: Head) -> tuple[list[Element], list[Element]]:
    parts = regions.main_content(page)
    if not head.is_built:
        decoration.remove_in_page_menus(page)
        for line in stamps.per_visit_lines(parts):
            decoration.drop(page, line)
    notices = [box for box in decoration.notices(page) if not set(parts).isdisjoint(box.ancestors)]
    for notice in notices:
        page.silence(notice)
    parts, comments = (parts, []) if regions.marked_content(page) else articles.narrowed(page, head, parts)
    return parts, notices + comments


def _fill(
    document: Document, page: ParsedPage, content: list[Element], comments: list[Element], links: PageLinks, base: str
) -> None:
    """What is left in the page afterwards is its chrome."""
    may_hide = bool(page.marked(f"[{HIDDEN}]"))
    if comments:
        remarks = tree.gather(page.root, comments)
        for hidden in remarks.select(f"[{HIDDEN}]"):
            decoration.drop(page, hidden)
        document.comments = flatten(remarks, may_hide=False).text[:MAX_TEXT_LENGTH]
    gathered = tree.gather(page.root, content)
    flat = flatten(gathered, may_hide=may_hide)
    page.set_aside(gathered)
    document.text, document.headings, document.nosnippet = flat.text, flat.headings, flat.hidden
    document.hyphenated = flat.hyphenated
    texts = flat.link_texts + [""] * len(flat.bare_hrefs)
    document.links, document.link_anchors = links.content(flat.hrefs + flat.bare_hrefs, texts)
    linked = len("".join(flat.link_texts))
    document.link_share = min(100, 100 * linked // (len(flat.text) + 1))
    if flat.structure.kinds or flat.structure.places:
        flat.structure.base = "" if base == document.url else base
        document.structure = encode(flat.structure)


def _loss(page: ParsedPage, document: Document) -> str:
    """Says so if the markup holds far more text than was kept, not counting links."""
    kept = len(document.text) + len(document.comments)
    enough = max(_FAR_MORE * kept, _LEAST_LOSS)
    if page.unshown_length + len(page.root.text) < enough:
        return ""
    page.root.remove("a,select")
    lost = page.unshown_length + len(" ".join(page.root.text.split())) - len(document.comments)
    return f"{LITTLE_KEPT}: {kept:,} characters of {kept + lost:,}; --keep names the content" if lost >= enough else ""
