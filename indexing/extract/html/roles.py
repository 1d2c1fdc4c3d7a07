"""What a page's markup says that it is: a page about a file, a redirect, an old revision, an edit form, or talk."""

import re
from urllib.parse import unquote

from sitebee.indexing.extract import conventions
from sitebee.indexing.extract.html.page import ParsedPage
from sitebee.indexing.extract.html.tree import attribute
from sitebee.indexing.page.document import Document
from sitebee.indexing.urls.shapes import parts_of, tool_in_query

_IMAGE_NAME = re.compile(r"(?<![^\s:/|])([^\s:/|]+\.(?:png|jpe?g|gif|svg|webp))(?= [-–—|·\[(]| on |$)", re.IGNORECASE)
_REDIRECTED = re.compile(r"^\W?(?:redirected from|перенаправлено с|weitergeleitet von|重定向自)", re.I | re.MULTILINE)
_TOP = 300  # characters
_LONGEST_CAPTION = 1000
_SHORTEST_SOURCE = 100  # a comment box may hold a prompt


def marked_role(page: ParsedPage, document: Document) -> str:
    """Call it before the page is taken apart."""
    marks = page.having(conventions.ROLE_MARKS)
    role = next((role for role, selectors in conventions.ROLES.items() if marks and page.having(selectors)), "")
    if not role and (name := _IMAGE_NAME.search(document.title)) and _shows(page, name[1]):
        return "image"
    if page.tags["textarea"] and _is_edit_form(page, document.url):
        return "editor"
    return role or ("talk" if conventions.TALK_PAGE.search(document.url) else "")


def role_of(document: Document, marked: str) -> str:
    """Once its text is known."""
    if marked == "image":
        return "attachment" if len(document.text) <= _LONGEST_CAPTION else ""
    if _names_another(document) and _REDIRECTED.search(document.text[:_TOP]):
        return "redirect"
    return "" if marked == "talk" else marked


def _is_edit_form(page: ParsedPage, url: str) -> bool:
    """A real page may have "edit" in its path, so there it takes a form that posts a text back."""
    if tool_in_query(url).startswith("edit"):
        return True
    if not any(part.value.lstrip("_+@") == "edit" for part in parts_of(url) if not part.is_parameter):
        return False
    boxes = page.root.select("form[method=post i] textarea[name]")
    return any(len(box.text.strip()) >= _SHORTEST_SOURCE for box in boxes)


def _names_another(document: Document) -> bool:
    return document.canonical not in ("", document.url)


def _shows(page: ParsedPage, image: str) -> bool:
    return any(image.lower() in unquote(attribute(img, "src")).lower() for img in page.root.iter_elements("img"))
