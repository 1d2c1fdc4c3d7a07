"""What visitors may know of a site's URLs: not where its folder lies on the machine, and not its seed's secrets."""

import re
from functools import lru_cache
from urllib.parse import unquote

from msgspec.structs import replace

from sitebee.indexing.content import Content
from sitebee.indexing.urls import normalize, site_host, split_origin

BLANK = "***"  # stands for a secret in a path
_FOLDER_ADDRESS = re.compile(r"local://folder-(\d{1,9})(/.*)", re.ASCII)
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
_SHORTEST_TELLING = 8  # a shorter value, or a plain word, also turns up by chance


class Mask:
    """Of one site. `site_url` is its seed or base URL."""

    def __init__(self, site_id: int, site_url: str) -> None:
        self._site_url, self._folder = site_url, f"local://folder-{site_id}/"
        self._names: set[str] = set()
        self._values: set[str] = set()
        spellings = set()
        for pair in filter(None, site_url.partition("?")[2].split("&")):
            name, value = _name_and_value(pair)
            if _is_secret_name(name):
                self._names.add(name.lower())
            elif not _is_token(unquote(value)):
                continue
            is_long = len(value) >= _SHORTEST_TELLING
            if is_long:
                self._values.add(unquote(value))
            if value:
                spellings.add(value if _is_token(unquote(value)) or (is_long and not value.isalpha()) else pair)
        self._secrets = sorted(spellings | set(map(unquote, spellings)), key=lambda secret: (-len(secret), secret))
        self.has_secrets = bool(self._names or self._secrets)

    def applies_to(self, url: str) -> bool:
        return self.has_secrets or url.startswith("file:")

    def url(self, url: str) -> str:
        """A page's address for visitors."""
        if url.startswith("file:"):
            # A page is outside only while its site moves to another base URL.
            return self._folder + (url[len(self._site_url) :] if self._holds(url) else url.rpartition("/")[2])
        if not self.has_secrets:
            return url
        origin, rest = split_origin(url)
        path, _, query = rest.partition("?")
        for secret in self._secrets:
            path = path.replace(secret, BLANK)
        # Another site may mean something else by the same name.
        names = self._names if f".{site_host(url)}".endswith(f".{site_host(self._site_url)}") else set()
        query = "&".join(pair for pair in query.split("&") if not self._is_secret(pair, names))
        return f"{origin}{path}?{query}" if query else origin + path

    def link(self, url: str) -> str | None:
        """None for a file outside the folder."""
        return None if url.startswith("file:") and not self._holds(url) else self.url(url)

    def text(self, text: str) -> str:
        """A page may print its own address. The length stays, and so do places in the text."""
        for secret in self._secrets:
            text = text.replace(secret, "*" * len(secret))
        return text

    def content(self, content: Content) -> Content:
        if not self._secrets:
            return content
        return replace(
            content,
            **{name: self.text(getattr(content, name)) for name in ("description", "text", "site_name", "comments")},
            headings=[(line, level, self.text(anchor)) for line, level, anchor in content.headings],
            fields={name: list(map(self.text, values)) for name, values in content.fields.items()},
            breadcrumbs=list(map(self.text, content.breadcrumbs)),
        )

    def _holds(self, url: str) -> bool:
        return url.startswith(self._site_url)

    def _is_secret(self, pair: str, names: set[str]) -> bool:
        name, value = _name_and_value(pair)
        # A value may be a whole URL, such as the one to return to.
        plain = f"{pair} {unquote(pair)} {unquote(unquote(pair))}"
        return name.lower() in names or unquote(value) in self._values or any(s in plain for s in self._secrets)


mask_of = lru_cache(maxsize=1024)(Mask)


def mask_label(site_id: int, site_url: str, url: str) -> str:
    """How an index records a page's mask. Empty for the many pages that need none."""
    return f"{site_id} {site_url}" if mask_of(site_id, site_url).applies_to(url) else ""


def labelled_mask(label: str) -> Mask:
    site_id, _, site_url = label.partition(" ")
    return mask_of(int(site_id), site_url)


def folder_address(address: str) -> tuple[int, str] | None:
    """The site id, and the path inside its folder, of an address that `Mask.url` gave to a file."""
    parts = _FOLDER_ADDRESS.match(address.strip())
    url = parts and normalize(f"file://{parts[2]}")  # which keeps ".." from leaving the folder
    return (int(parts[1]), url.removeprefix("file:///")) if parts and url else None


def _name_and_value(pair: str) -> tuple[str, str]:
    name, equals, value = pair.partition("=")
    return (unquote(name), value) if equals else ("", name)


def _is_secret_name(name: str) -> bool:
    return any(_SECRET_WORD.fullmatch(word.lower()) for word in _NAME_WORD.findall(name))


def _is_token(value: str) -> bool:
    if not _TOKEN_CHARACTERS.fullmatch(value):
        return False
    return bool(_RANDOM.fullmatch(value)) or _CHARACTERS_PER_SWITCH * len(_SWITCH.findall(value)) >= len(value)
