"""The lists of changes that WordPress and MediaWiki give as JSON."""

from typing import Any
from urllib.parse import parse_qs, quote, urlencode

import msgspec

from sitebee.indexing.extract.dates import parse_date
from sitebee.indexing.extract.source import Extraction
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.urls.change_lists import POSTS_AT_ONCE
from sitebee.indexing.urls.identity import resolve

_PAGE_LOGS = ("delete", "move", "upload", "import", "merge")
_UNESCAPED_IN_TITLES = ";@$!*(),/~:"


def read_program_list(url: str, text: str) -> Extraction:
    try:
        answer = msgspec.json.decode(text)
        return _wordpress_posts(url, answer) if isinstance(answer, list) else _mediawiki_changes(url, answer)
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        return Extraction(Fate.EMPTY)


def _wordpress_posts(url: str, posts: list[dict[str, Any]]) -> Extraction:
    extraction = Extraction(Fate.LISTING, is_feed=True)
    for post in posts:
        if link := resolve(url, post["link"]):
            extraction.entries[link] = _moment(f"{post['modified_gmt']}Z")
    if len(posts) >= POSTS_AT_ONCE:
        extraction.continuation = f"offset={int(parse_qs(url).get('offset', ['0'])[0]) + len(posts)}"
    return extraction


def _mediawiki_changes(url: str, answer: dict[str, Any]) -> Extraction:
    extraction, article_path = Extraction(Fate.LISTING, is_feed=True), answer["query"]["general"]["articlepath"]

    def add(title: str, change: dict[str, Any], *, is_removed: bool = False) -> None:
        """The latest change comes first, and decides."""
        link = resolve(url, article_path.replace("$1", quote(title.replace(" ", "_"), _UNESCAPED_IN_TITLES)))
        if link and link not in extraction.entries:
            extraction.entries[link] = _moment(change["timestamp"])
            extraction.removed += [link] * is_removed

    for change in answer["query"]["recentchanges"]:
        if "title" in change and change.get("logtype") in (None, *_PAGE_LOGS):  # a title can be suppressed
            is_move = change.get("logtype") == "move"
            add(change["title"], change, is_removed=is_move or change.get("logaction") == "delete")
            if is_move and "target_title" in change.get("logparams", ()):
                add(change["logparams"]["target_title"], change)
    if "continue" in answer:
        extraction.continuation = urlencode({"rccontinue": answer["continue"]["rccontinue"]})
    return extraction


def _moment(text: str) -> float:
    moment = parse_date(text)
    return moment.timestamp() if moment else 0
