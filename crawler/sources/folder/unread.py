"""The files of a folder that no reader takes, and how its owner is told of them."""

from collections import Counter
from urllib.parse import unquote

from sitebee.indexing.extract.kinds import suffix_of

# What pages are made with. Nobody looks for their text, so they are counted together and not stored.
_SUPPORT_SUFFIXES = frozenset(
    {
        *("apng", "avif", "bmp", "cur", "gif", "heic", "ico", "jpeg", "jpg", "png", "svg", "svgz", "webp"),
        *("flac", "m4a", "m4v", "mov", "mp3", "mp4", "ogg", "ogv", "opus", "vtt", "wav", "webm"),
        *("eot", "otf", "ttf", "woff", "woff2"),
        *("css", "less", "sass", "scss", "cjs", "js", "mjs", "map", "wasm"),
        *("atom", "json", "rss", "webmanifest", "xml", "xsl"),
        *("inv", "doctree", "pickle", "pagefind", "pf_fragment", "pf_index", "pf_meta"),  # Sphinx's and Pagefind's
    }
)
_COMPRESSED_COPIES = (".br", ".gz", ".zst")
_KINDS_NAMED = 12
_LONGEST_SUFFIX = 12


def is_support_file(name: str) -> bool:
    """A page's compressed copy, which a server sends in its place, is one too."""
    is_copy = name.endswith(_COMPRESSED_COPIES)
    suffix = suffix_of(name.rpartition(".")[0] if is_copy else name)
    return suffix in _SUPPORT_SUFFIXES or (is_copy and suffix == "html")


def describe_unread(urls: list[str], support_files: int) -> str:
    """Empty when there is nothing to tell."""
    suffixes = (unquote(suffix_of(url)) for url in urls)
    kinds = Counter(f".{suffix}" if 0 < len(suffix) <= _LONGEST_SUFFIX else "with no suffix" for suffix in suffixes)
    commonest = sorted(kinds.items(), key=lambda kind: (-kind[1], kind[0]))[:_KINDS_NAMED]
    counts = [f"{count:,} {kind}" for kind, count in commonest]
    if others := len(urls) - sum(count for _, count in commonest):
        counts.append(f"{others:,} of other types")
    if support_files:
        counts.append(f"{support_files:,} support file{'s' * (support_files > 1)} such as images and scripts")
    return f"Files not read: {', '.join(counts)}." if counts else ""
