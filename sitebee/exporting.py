"""Stored pages in forms that are made for publishing: Markdown files, and llms.txt."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote

import msgspec

from sitebee.indexing.page.markdown_text import marked_up
from sitebee.indexing.text.cleaning import one_line
from sitebee.indexing.urls.identity import split_origin
from sitebee.search.results import Page
from sitebee.settings import SitebeeError

_UNSAFE = re.compile(r"[^\w.@+=,-]+")
_PAGE_ENDING = re.compile(r"\.(?:x?html?|md)$", re.IGNORECASE)
_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)", re.IGNORECASE)  # on Windows
_LONGEST_NAME, _DEEPEST = 100, 8  # bytes, and folders
_LONGEST_DESCRIPTION = 300


def write_markdown(pages: Iterable[Page], folder: Path) -> int:
    """Returns the number of files. An old export could hold pages since withdrawn, so the folder must be empty."""
    taken: dict[str, int] = {}  # without case, which some file systems ignore
    try:
        if folder.exists() and any(folder.iterdir()):
            raise SitebeeError(f"{folder} is not empty. Empty it, or name another folder with --output.")
        folder.mkdir(parents=True, exist_ok=True)
        for page in pages:
            name = _file_name(page.url)
            number = taken[name.casefold()] = taken.get(name.casefold(), 0) + 1
            path = folder / (f"{name}.md" if number == 1 else f"{name}~{number}.md")
            path.parent.mkdir(parents=True, exist_ok=True)
            # A JSON string is a YAML string.
            title, url = (msgspec.json.encode(text).decode() for text in (page.title, page.url))
            with path.open("x", encoding="utf-8") as file:
                file.write(f"---\ntitle: {title}\nurl: {url}\n---\n\n{page.markdown}\n")
    except OSError as error:
        raise SitebeeError(f"Cannot write to {error.filename or folder}: {error.strerror}.") from None
    return sum(taken.values())


def llms_txt(pages: Iterable[Page]) -> Iterator[str]:
    """Its lines: a title, then a list of links for each host."""
    by_host: defaultdict[str, list[str]] = defaultdict(list)
    for page in pages:
        link = f"- [{_plain(page.title or page.url)}]({quote(page.url, safe='%/:@!$&*+,;=?#[]~')})"
        description = _plain(page.description[:_LONGEST_DESCRIPTION])
        by_host[_host(page.url)].append(f"{link}: {description}" if description else link)
    yield f"# {next(iter(by_host)) if len(by_host) == 1 else 'Pages'}"
    for host, links in by_host.items():
        yield from ("", f"## {host if len(by_host) > 1 else 'Pages'}", "", *links)


def _plain(text: str) -> str:
    return marked_up(one_line(text), [], bold=False)


def _host(url: str) -> str:
    return split_origin(url)[0].partition("://")[2] or "files"


def _file_name(url: str) -> str:
    """A relative path without its ending. Only the ending that the caller adds can make a name end in .md."""
    path, _, query = split_origin(url)[1].partition("?")
    *folders, name = path.split("/")
    name = (_PAGE_ENDING.sub("", name) or "index") + (f"_{query}" if query else "")
    parts = [_host(url), *filter(None, folders)][:_DEEPEST]
    return str(PurePosixPath(*map(_safe, [*parts, name])))


def _safe(part: str) -> str:
    name = _UNSAFE.sub("_", unquote(part)).encode()[:_LONGEST_NAME].decode(errors="ignore").strip(".") or "_"
    return f"_{name}" if _DEVICE.match(name) else f"{name}_" if name.lower().endswith(".md") else name
