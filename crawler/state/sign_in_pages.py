"""Recognising a sign-in page, and a URL that leads to one."""

import re

from sitebee.indexing.page.document import Document
from sitebee.indexing.text.names import title_segments

_LONGEST_FORM_TEXT, _LONGEST_NOTICE = 1000, 200  # characters; a longer page is about something else
_BARE_FORM_TEXT = 40
_SIGN_IN = r"(?:sign|log)[ -]?(?:in|on)|войти|вход|авторизация|登录|登入|anmeld(?:en|ung)|connexion|iniciar sesión"
_TITLE = re.compile(
    rf"(?:please |\w{{,3}}(?=登))?(?:{_SIGN_IN})(?: (?:to|with|в) .*| required| page)?\W*"
    r"|authentication required|session expired",
    re.IGNORECASE,
)
_DEMAND = re.compile(
    r"session (?:has )?(?:expired|timed out)|(?:please|must|need to) (?:sign|log) ?in"
    r"|(?:sign|log) ?in (?:with|to continue|required)"
    r"|сессия истекла|(?:необходимо|требуется) (?:войти|авторизация)|войдите"
    r"|请先?登录|(?:登录|会话)已?(?:过期|失效|超时)",
    re.IGNORECASE,
)
_FORM_WORDS = re.compile(rf"{_SIGN_IN}|passwor[dt]|пароль|密码", re.IGNORECASE)
_PASSWORD_FIELD = re.compile(rb"""<input\b[^<>]*\btype\s*=\s*["']?password""", re.IGNORECASE)
_URL = re.compile(
    r"[/.:=_-](?:(?:user)?(?:sign|log)[-_]?(?:in|on)|sso|saml2?|oauth2?|auth(?:orize|enticate)?|adfs|idp)(?![a-z])",
    re.IGNORECASE,
)


def is_sign_in_page(document: Document, body: bytes) -> bool:
    """A form with several password fields changes a password, and so is for those who have signed in."""
    text = document.text
    if len(text) <= _LONGEST_NOTICE and (is_sign_in_title(document.title) or _DEMAND.search(text)):
        return True
    if len(text) > _LONGEST_FORM_TEXT or len(_PASSWORD_FIELD.findall(body)) != 1:
        return False
    return len(text) <= _BARE_FORM_TEXT or bool(_FORM_WORDS.search(f"{document.title} {text[:_LONGEST_NOTICE]}"))


def is_sign_in_title(title: str) -> bool:
    return any(map(_TITLE.fullmatch, title_segments(title)))


def is_sign_in_url(url: str) -> bool:
    return bool(_URL.search(url))
