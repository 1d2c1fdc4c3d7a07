"""Filling in a sign-in form as a person would. Takes a page; needs no network."""

import re
from typing import NamedTuple
from urllib.parse import urlencode

from parsel import Selector
from w3lib.encoding import html_to_unicode

from sitebee.indexing.urls import as_sent

_USER_FIELD = re.compile(r"user|log|mail|account|ident", re.IGNORECASE)
_TEXT_TYPES = ("", "text", "email", "tel", "number")


class LoginForm(NamedTuple):
    action: str | None  # None if the form is not posted to a web address
    values: list[tuple[str, str]]  # those that it comes with, such as a CSRF token
    user_field: str  # empty if it asks for a password only
    password_field: str
    encoding: str

    def filled(self, user: str, password: str, others: dict[str, str]) -> bytes:
        given = {self.user_field: user, self.password_field: password} | others
        values = [(name, value) for name, value in self.values if name not in given] + list(given.items())
        return urlencode(
            [pair for pair in values if pair[0]], encoding=self.encoding, errors="xmlcharrefreplace"
        ).encode()


def find_login_form(url: str, content_type: str, body: bytes) -> LoginForm | None:
    """The first form with one password field. One with more, or for a new password, registers a user."""
    encoding, html = html_to_unicode(content_type, body)
    page = Selector(text=html, type="html")
    for form in page.css("form"):
        inputs = form.css("input[name]")
        passwords = [field for field in inputs if _type(field) == "password"]
        if len(passwords) != 1 or passwords[0].attrib.get("autocomplete") == "new-password":
            continue
        base = as_sent(url, page.css("base::attr(href)").get("")) or url
        target = form.attrib.get("action", "").strip()
        is_posted = form.attrib.get("method", "").lower() == "post"
        action = (as_sent(base, target) if target else url) if is_posted else None
        texts = [field for field in inputs if _type(field) in _TEXT_TYPES]
        blanks = (field for field in inputs if _type(field) in (*_TEXT_TYPES, "hidden") and "value" not in field.attrib)
        values = [(field.attrib["name"], "") for field in blanks] + form.root.form_values() + _default_button(form)
        return LoginForm(action, values, _user_field(texts), passwords[0].attrib["name"], encoding)
    return None


def _type(field: Selector) -> str:
    return field.attrib.get("type", "").lower()


def _user_field(fields: list[Selector]) -> str:
    def likelihood(field: Selector) -> tuple[bool, bool]:
        return "username" in field.attrib.get("autocomplete", ""), bool(_USER_FIELD.search(field.attrib["name"]))

    return max(fields, key=likelihood).attrib["name"] if fields else ""


def _default_button(form: Selector) -> list[tuple[str, str]]:
    """The one that the Enter key presses."""
    for button in form.css("input, button"):
        if _type(button) == "submit" or (button.root.tag == "button" and not _type(button)):
            return [(button.attrib.get("name", ""), button.attrib.get("value", ""))]
    return []
