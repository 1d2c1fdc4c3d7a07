"""An HTML page: its head, and the main text and links of its body."""

import re

from msgspec.msgpack import encode
from w3lib.encoding import html_to_unicode

from sitebee.indexing.document import Document
from sitebee.indexing.extract import (
    articles,
    by_products,
    conventions,
    decoration,
    fields,
    redirects,
    regions,
    shells,
    tree,
)
from sitebee.indexing.extract.directives import robots_directives
from sitebee.indexing.extract.flatten import flatten
from sitebee.indexing.extract.head import Head
from sitebee.indexing.extract.links import PageLinks
from sitebee.indexing.extract.page import HIDDEN, Page
from sitebee.indexing.extract.refresh import PROMPT_REFRESH, is_reload, parse_refresh
from sitebee.indexing.extract.source import LITTLE_KEPT, MAX_LINKS, MAX_TEXT_LENGTH, Extraction, Rules, Source
from sitebee.indexing.extract.titles import real_title
from sitebee.indexing.extract.tree import Element, attribute
from sitebee.indexing.fate import Fate
from sitebee.indexing.fields import MAX_VALUE_LENGTH
from sitebee.indexing.text.names import title_segments
from sitebee.indexing.urls import LinkResolver, resolve

_LONGEST_BY_PRODUCT_TEXT = 600
_MOST_RELATED = 300
_FAR_MORE, _LEAST_LOSS = 4, 1000  # times what was kept; characters


def read_html(source: Source) -> Extraction:
    encoding, html = html_to_unicode(source.content_type, source.body, url=source.url)
    if html.startswith(("---", "+++")):  # a page's source, for Jekyll or Hugo
        from sitebee.indexing.extract.documents.front_matter import split_front_matter

        about, html = split_front_matter(html.replace("\r\n", "\n"))
        if about.unpublished:
            return Extraction(Fate.UNPUBLISHED, f"its front matter says {about.unpublished}")
        extraction = read_markup(source, html, encoding)
        extraction.robots |= robots_directives(about.robots)
        return Extraction(Fate.NOINDEX, "robots in its front matter") if "noindex" in extraction.robots else extraction
    return read_markup(source, html, encoding)


def read_markup(source: Source, html: str, encoding: str = "utf-8", *, whole: bool = False) -> Extraction:
    """With `whole` the markup is all content, as that of a converted file is: no part is taken for chrome."""
    page = Page(html, is_xml="xml" in source.content_type or html.startswith("<?xml"))
    head, fallbacks = Head(page), shells.fallbacks(page)
    base = (head.base and resolve(source.url, head.base)) or source.url
    link_to = LinkResolver(base, encoding)
    delay, refresh_target = parse_refresh(head.first("refresh"), link_to)
    if refresh_target not in ("", source.url) and delay <= PROMPT_REFRESH:
        return Extraction(Fate.REDIRECT, refresh_target)

    hrefs = _read_fallbacks(fallbacks, head)
    if fallbacks and not whole and shells.show_fallbacks(page, fallbacks):
        page.look_again()
    if not page.spread_hidden():
        head.robots |= robots_directives("nosnippet")
    document, links = _described(source.url, page, head, link_to), PageLinks(source.url, link_to)
    by_product = None if whole else _by_product(page, source, head.title)
    if by_product is None or by_product.is_short:
        _fill(document, page, *_content(page, head, document, source.rules, html, whole=whole), links, base)
        document.title = real_title(document, page, head)
    else:
        _drop_nofollow(page)  # only its links are wanted
    document.navigation = links.navigation(hrefs + _chrome_hrefs(page), MAX_LINKS - len(document.links))
    is_bare = not (whole or by_product) and shells.is_shell_text(document.text)
    is_shell = is_bare and shells.is_shell(page, source.url, document.navigation)
    related = [*map(link_to, head.related[:_MOST_RELATED]), *document.alternates.values(), refresh_target]
    document.navigation += _not_yet_linked(document, related)
    if "nofollow" in head.robots:
        document.links, document.navigation = [], []

    if by_product and len(document.text) <= _LONGEST_BY_PRODUCT_TEXT:
        return Extraction(Fate.BY_PRODUCT, by_products.explanation(by_product), document)
    if not whole and (target := redirects.stub_target(document, page, fallbacks, link_to)):
        return Extraction(Fate.REDIRECT, target)
    extraction = _judged(document, source, page, head, is_shell=is_shell)
    refresh = head.first("refresh")
    extraction.reloads = is_reload(refresh, source.url, link_to) or redirects.reloads_by_script(document, page)
    return extraction


def _judged(document: Document, source: Source, page: Page, head: Head, *, is_shell: bool) -> Extraction:
    rules = source.rules
    if "noindex" in head.robots:
        return Extraction(Fate.NOINDEX, "robots meta tag", document)
    if decoration.is_all_ignored(page):
        return Extraction(Fate.NOINDEX, "its whole body is marked to be ignored", document)
    if is_shell and not (rules.titles_only and document.title):
        return Extraction(Fate.NEEDS_JAVASCRIPT, "", document)
    fate = Fate.INDEXED if document.text or document.title else Fate.EMPTY
    detail = "" if rules.titles_only or rules.keep else _loss(page, document)
    is_built = bool(conventions.STATIC_GENERATORS.search(head.generator))
    return Extraction(fate, detail, document, robots=source.robots | head.robots, is_built=is_built)


def _not_yet_linked(document: Document, urls: list[str | None]) -> list[str]:
    known = {document.url, *document.navigation, *dict(document.links)} if any(urls) else set()
    return [url for url in dict.fromkeys(urls) if url and url not in known]


def _drop_nofollow(page: Page) -> None:
    for link in page.marked("a[rel*=nofollow i],area[rel*=nofollow i]"):
        link.attrs.pop("href", None)


def _read_fallbacks(fallbacks: list[shells.Fallback], head: Head) -> list[str]:
    """Robots tags in <noscript> are obeyed. Returns the targets of its links."""
    hrefs = []
    for _, markup in fallbacks:
        for element in markup.iter_elements(("meta", "a", "area", "iframe")):
            if element.tag == "meta" and element.attr("name"):
                head.read_meta(element)
            elif "nofollow" not in attribute(element, "rel").lower():
                hrefs.append(element.attr("href") or attribute(element, "src"))
    return hrefs


def _chrome_hrefs(page: Page) -> list[str]:
    frames = page.tags["frame"] + page.tags["iframe"]
    areas = [attribute(area, "href") for area in page.tags["area"]]
    return tree.hrefs_in(page.root) + areas + [attribute(frame, "src") for frame in frames]


def _described(url: str, page: Page, head: Head, link_to: LinkResolver) -> Document:
    document = Document(url, head.title, head.description(), language=head.language())
    document.published, document.modified = head.dates()
    document.canonical = (head.canonical and link_to(head.canonical)) or ""
    alternates = ((language, link_to(href)) for language, href in list(head.alternates.items())[:_MOST_RELATED])
    document.alternates = {language: target for language, target in alternates if target}
    document.site_name = head.site_name[:MAX_VALUE_LENGTH]
    return document


def _by_product(page: Page, source: Source, title: str) -> conventions.ByProduct | None:
    for kind in by_products.suspected(source.url, source.rules.wanted):
        names = (*title_segments(title), *(heading.text.strip("¶# \n") for heading in page.tags["h1"]))
        has_title = kind.title and any(re.search(kind.title, name, re.IGNORECASE) for name in names)
        has_proof = kind.proof and (page.root.matches(kind.proof) or page.root.select_one(kind.proof))
        if has_title or has_proof or not kind.needs_markup:
            return kind
    return None


def _content(
    page: Page, head: Head, document: Document, rules: Rules, html: str, *, whole: bool
) -> tuple[list[Element], list[Element]]:
    """The parts that hold the page's text, and those that hold its readers' comments."""
    kept, dropped, own_fields = list[Element](), list[Element](), dict[str, list[str]]()
    if rules.fields or ((rules.keep or rules.drop) and not whole):
        from sitebee.indexing.extract.selectors import Selection

        selection = Selection(page.root)
        own_fields = {name: fields.field_values(selection.values(rule)) for name, rule in rules.fields}
        if not whole:
            kept, dropped = selection.elements(rules.keep), selection.elements(rules.drop)
    _drop_nofollow(page)
    page.remove_what_is_not_text()
    document.fields = fields.tidy_fields(fields.declared_fields(page, head) | own_fields)
    document.breadcrumbs = fields.breadcrumbs(page, head)
    kept = regions.in_order(page, kept)
    for element in dropped:
        decoration.drop(page, element)
    decoration.remove(page, html)
    if kept or whole:
        return kept or page.tags["body"], []
    parts = regions.main_content(page)
    return (parts, []) if regions.marked_content(page) else articles.narrowed(page, head, parts)


def _fill(
    document: Document, page: Page, content: list[Element], comments: list[Element], links: PageLinks, base: str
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
    document.links = links.content(flat.hrefs + flat.bare_hrefs, flat.link_texts + [""] * len(flat.bare_hrefs))
    linked = len("".join(flat.link_texts))
    document.link_share = min(100, 100 * linked // (len(flat.text) + 1))
    if flat.structure.kinds:
        flat.structure.base = "" if base == document.url else base
        document.structure = encode(flat.structure)


def _loss(page: Page, document: Document) -> str:
    """Says so if the markup holds far more text than was kept, not counting links."""
    kept = len(document.text) + len(document.comments)
    enough = max(_FAR_MORE * kept, _LEAST_LOSS)
    if page.unshown_length + len(page.root.text) < enough:
        return ""
    page.root.remove("a,select")
    lost = page.unshown_length + len(" ".join(page.root.text.split())) - len(document.comments)
    return f"{LITTLE_KEPT}: {kept:,} characters of {kept + lost:,}; --keep names the content" if lost >= enough else ""
