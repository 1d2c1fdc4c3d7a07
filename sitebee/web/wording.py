"""The pages' own words, in the visitor's language."""

import re
import tomllib
from functools import cache, lru_cache
from pathlib import Path

from starlette.requests import Request

LANGUAGES = ("en", "zh", "ru")
_LOCALES = Path(__file__).with_name("locales")
_PREFERENCE = re.compile(r"\s*([a-z]+)[\w-]*\s*(?:;\s*q=([01](?:\.\d*)?))?\s*")
_SCRIPT_MESSAGES = (
    "search", "close", "waiting", "timed_out", "offline", "unavailable", "bad_request", "slow_down_advice",
    "signed_out", "go_sign_in", "retry", "fallback",
)  # fmt: skip
_OWN_NAMES = {
    "ar": "العربية", "de": "Deutsch", "en": "English", "es": "Español", "fr": "Français", "it": "Italiano",
    "ja": "日本語", "ko": "한국어", "nl": "Nederlands", "pl": "Polski", "pt": "Português", "ru": "Русский",
    "tr": "Türkçe", "uk": "Українська", "zh": "中文",
}  # fmt: skip


class Wording:
    """Call it with a message's name. A message that is a list has a form for each class of `count`."""

    def __init__(self, language: str, *folders: str) -> None:
        self.language = language
        self.messages = tomllib.loads((_LOCALES / f"{language}.toml").read_text("utf-8"))
        for folder in folders:
            self.messages |= tomllib.loads((_LOCALES / folder / f"{language}.toml").read_text("utf-8"))

    def __call__(self, name: str, count: int = 0, **values: str) -> str:
        message: str | list[str] = self.messages[name]
        if isinstance(message, list):
            message = message[self.plural_class(count)]
        return message.format(count=self.number(count), **values)

    @property
    def for_scripts(self) -> dict[str, str]:
        """What the browser says by itself, also when the server does not answer."""
        return {name: self(name) for name in _SCRIPT_MESSAGES}

    def number(self, count: int) -> str:
        return f"{count:,}".replace(",", self.messages["thousands"])

    def plural_class(self, count: int) -> int:
        if self.language != "ru":
            return int(count != 1)
        if 11 <= count % 100 <= 14:
            return 2
        return {1: 0, 2: 1, 3: 1, 4: 1}.get(count % 10, 2)


@cache
def wording_in(language: str, *folders: str) -> Wording:
    return Wording(language, *folders)


def owners_wording(request: Request) -> Wording:
    """The words of /admin, of signing in and of some proposals, on top of those that every page has."""
    return wording_in(language_of(request), "admin")


def language_of(request: Request) -> str:
    return preferred_language(request.headers.get("accept-language", "")[:200])


def visitors_language(request: Request) -> str:
    """Their first choice, whether or not the pages have words in it. Empty if they name none."""
    return next(iter(_accepted(request.headers.get("accept-language", "")[:200])), "")


def preferred_language(accept_language: str) -> str:
    return next((language for language in _accepted(accept_language) if language in LANGUAGES), "en")


@lru_cache(maxsize=256)
def _accepted(accept_language: str) -> tuple[str, ...]:
    """The most wanted first."""
    offers = filter(None, map(_PREFERENCE.fullmatch, accept_language.lower().split(",")))
    weights = [(offer[1], weight) for offer in offers if (weight := float(offer[2] or 1))]
    return tuple(language for language, _ in sorted(weights, key=lambda offer: -offer[1]))


def language_name(code: str) -> str:
    """In that language itself, which its readers will recognise on any page."""
    return _OWN_NAMES.get(code, code)
