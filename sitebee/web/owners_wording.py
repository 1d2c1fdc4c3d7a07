"""The words of /admin, of signing in and of some proposals, on top of those that every page has."""

import tomllib
from functools import cache
from pathlib import Path

from starlette.requests import Request

from sitebee.web.wording import Wording, preferred_language


def owners_wording(request: Request) -> Wording:
    return _wording_in(preferred_language(request.headers.get("accept-language", "")[:200]))


@cache
def _wording_in(language: str) -> Wording:
    wording, folder = Wording(language), Path(__file__).with_name("locales") / "admin"
    wording.messages |= tomllib.loads((folder / f"{language}.toml").read_text("utf-8"))
    return wording
