"""What visitors may know of a site's URLs: not where its folder lies on the machine, and not its seed's secrets."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any
from urllib.parse import quote, unquote, unquote_plus

from msgspec.structs import replace

from sitebee.indexing.page.content import Content
from sitebee.indexing.page.document import UNMASKED, facts
from sitebee.indexing.urls.identity import normalize, site_host, split_origin

BLANK = "***"  # stands for a secret in a path
_MASKED = facts(without=UNMASKED)
_PLACED = [name for name in _MASKED if name in Content.__struct_fields__]
_URL = re.compile(r"(?:file|https?)://\S*")
_FOLDER_URL = re.compile(r"local://folder-(\d{1,9})(/.*)", re.ASCII)
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SECRET_WORD = re.compile(
    r"\w*(?:token|secret|password|passwd|passcode|passphrase|signature|credentials?)"
    r"|(?:api|app|access|auth|private|secret|share|license|pass)?key"
    r"|o?auth(?:code|ori[sz]ation|entication)?|sig|pass|pwd?|jwt|hmac|otp|bearer"
)
_RANDOM = re.compile(
    r"[\da-f]{16,}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?=.*\d)[a-z\d]{20,}|eyJ[\w.-]{20,}", re.IGNORECASE
)
_TOKEN_CHARACTERS = re.compile(r"(?=.*\d)[\w.~+/=-]{12,}|[\w.~+/=-]{20,}", re.ASCII)
_SWITCH = re.compile(r"\d(?=[A-Za-z])|[A-Za-z](?=\d)|[a-z](?=[A-Z])")
_CHARACTERS_PER_SWITCH = 5  # words and slugs keep to one case, or to digits, for longer
_SHORTEST_TELLING, _SHORTEST_TELLING_WORD = 8, 12  # a shorter value also turns up by chance
# Page numbers, languages and switches: other parameters have these values by chance, and they keep nobody out.
_COMMONPLACE = re.compile(r"\d{0,2}|[a-z]{1,2}|true|false|yes|off", re.IGNORECASE)
_LETTER_AND_DIGIT = re.compile(r"(?=.*\d).*[^\W\d_]")
_AFTER_EQUALS, _WORD_START, _WORD_END = r"(?:(?<==)|(?<=%3[Dd]))", r"(?:(?<![^\W_])|(?<=%\w\w))", r"(?![^\W_])"


class Mask:
    """Of one site. `site_url` is its seed or base URL."""

    def __init__(self, site_id: int, site_url: str) -> None:
        self._site_url, self._folder = site_url, f"local://folder-{site_id}/"
        self._names: set[str] = set()
        patterns: set[str] = set()
        for pair in filter(None, site_url.partition("?")[2].split("&")):
            name, value = _name_and_value(pair)
            if _is_secret_name(name):
                self._names.add(name.lower())
            elif not _is_token(unquote(value)):
                continue
            patterns.update(_patterns(pair, value) if value else ())
        longest_first = sorted(patterns, key=lambda pattern: (-len(pattern), pattern))
        self._secrets = re.compile("|".join(longest_first)) if patterns else None
        self.has_secrets = bool(self._names or self._secrets)

    def applies_to(self, url: str) -> bool:
        return self.has_secrets or url.startswith("file:")

    def url(self, url: str) -> str:
        """A page's URL for visitors."""
        if url.startswith("file:"):
            # A page is outside only while its site moves to another base URL.
            return self._folder + (url[len(self._site_url) :] if self._holds(url) else url.rpartition("/")[2])
        if not self.has_secrets:
            return url
        origin, rest = split_origin(url)
        path, _, query = rest.partition("?")
        path = self._secrets.sub(BLANK, path) if self._secrets else path
        # Another site may mean something else by the same name.
        names = self._names if f".{site_host(url)}".endswith(f".{site_host(self._site_url)}") else set()
        query = "&".join(pair for pair in query.split("&") if not self._is_secret(pair, names))
        return f"{origin}{path}?{query}" if query else origin + path

    def link(self, url: str) -> str | None:
        """None for a file outside the folder."""
        return None if url.startswith("file:") and not self._holds(url) else self.url(url)

    def text(self, text: str) -> str:
        """A page may print its own URL. The length stays, and so do places in the text."""
        return self._secrets.sub(lambda secret: "*" * len(secret[0]), text) if self._secrets else text

    def content(self, content: Content) -> Content:
        placed = {name: _each_text(self.text, getattr(content, name)) for name in _PLACED if self._secrets}
        return replace(content, **placed, others=self.others(content.others))

    def others(self, values: dict[str, Any]) -> dict[str, Any]:
        """Any of these facts may hold URLs."""
        return values | {name: _each_text(self._text_or_link, values[name]) for name in values if name in _MASKED}

    def _text_or_link(self, text: str) -> str:
        return self.text((self.link(text) or "") if _URL.fullmatch(text) else text)

    def _holds(self, url: str) -> bool:
        return url.startswith(self._site_url)

    def _is_secret(self, pair: str, names: set[str]) -> bool:
        name, value = _name_and_value(pair)
        # A value may be a whole URL, such as the one to return to.
        plain = f"{pair} {unquote(pair)} {unquote(unquote(pair))} ={unquote(value)}"
        return name.lower() in names or self.text(plain) != plain


mask_of = lru_cache(maxsize=1024)(Mask)


def mask_label(site_id: int, site_url: str, url: str) -> str:
    """How an index records a page's mask. Empty for the many pages that need none."""
    return f"{site_id} {site_url}" if mask_of(site_id, site_url).applies_to(url) else ""


def labelled_mask(label: str) -> Mask:
    site_id, _, site_url = label.partition(" ")
    return mask_of(int(site_id), site_url)


def place_in_folder(given: str) -> tuple[int, str] | None:
    """The site id, and the path inside its folder, of a URL that `Mask.url` gave to a file."""
    parts = _FOLDER_URL.match(given.strip())
    url = parts and normalize(f"file://{parts[2]}")  # which keeps ".." from leaving the folder
    return (int(parts[1]), url.removeprefix("file:///")) if parts and url else None


def _each_text(change: Callable[[str], str], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _each_text(change, entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_each_text(change, entry) for entry in value)
    return change(value) if isinstance(value, str) else value


def _name_and_value(pair: str) -> tuple[str, str]:
    name, equals, value = pair.partition("=")
    return (unquote(name), value) if equals else ("", name)


def _patterns(pair: str, value: str) -> list[str]:
    """For a secret of the seed. The likelier its value is to turn up by chance, the more has to stand around it."""
    plain = unquote(value)
    spellings = "|".join(map(re.escape, dict.fromkeys([value, plain, quote(plain, ""), unquote_plus(value)])))
    if _is_token(plain) or len(value) >= (_SHORTEST_TELLING_WORD if value.isalpha() else _SHORTEST_TELLING):
        return [spellings]
    patterns = [re.escape(pair), re.escape(unquote(pair))]
    if not _COMMONPLACE.fullmatch(plain):
        is_code = len(plain) > 3 and _LETTER_AND_DIGIT.match(plain)
        patterns.append(f"{_WORD_START if is_code else _AFTER_EQUALS}(?:{spellings}){_WORD_END}")
    return patterns


def _is_secret_name(name: str) -> bool:
    return any(_SECRET_WORD.fullmatch(word.lower()) for word in _NAME_WORD.findall(name))


def _is_token(value: str) -> bool:
    if not _TOKEN_CHARACTERS.fullmatch(value):
        return False
    return bool(_RANDOM.fullmatch(value)) or _CHARACTERS_PER_SWITCH * len(_SWITCH.findall(value)) >= len(value)
