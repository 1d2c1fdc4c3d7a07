"""Filling in a sign-in form as a person would, by HTML's rules for submitting one. Needs no network."""

import re
import secrets
from contextlib import suppress
from copy import deepcopy
from typing import NamedTuple, cast
from urllib.parse import urlencode

from cssselect import SelectorError
from lxml.html import FormElement, HtmlElement
from parsel import Selector
from w3lib.encoding import html_to_unicode, resolve_encoding

from sitebee.indexing.urls.identity import as_sent

_USER_FIELD = re.compile(r"user|log|mail|account|ident", re.IGNORECASE)
_TEXT_TYPES = ("", "text", "email", "tel", "number")
_HIDING_STYLE = re.compile(
    r"display\s*:\s*none|visibility\s*:\s*hidden|(?:left|top|indent)\s*:\s*-\d{3}"
    r"|(?<![\w-])(?:opacity|width|height)\s*:\s*0(?:px)?\s*(?:[;!]|$)",
    re.IGNORECASE,
)
_HIDDEN = "[hidden], [inert], [aria-hidden=true], [tabindex='-1'], .hidden, .hide, .d-none, .sr-only, .visually-hidden"
_MOST_STYLE_RULES = 200


class LoginForm(NamedTuple):
    action: str | None  # None if the form is not posted to a web address
    values: list[tuple[str, str]]  # those that it comes with, such as a CSRF token
    user_field: str  # empty if it asks for a password only
    password_field: str
    encoding: str
    boundary: str  # of a multipart form

    @property
    def content_type(self) -> str:
        multipart = f"multipart/form-data; boundary={self.boundary}"
        return multipart if self.boundary else "application/x-www-form-urlencoded"

    def filled(self, user: str, password: str, others: dict[str, str]) -> bytes:
        given = {self.user_field: user, self.password_field: password} | others
        values = [(name, value) for name, value in self.values if name not in given] + list(given.items())
        values = [(name, value) for name, value in values if name]
        if not self.boundary:
            return urlencode(values, encoding=self.encoding, errors="xmlcharrefreplace").encode()
        head = f"--{self.boundary}\r\nContent-Disposition: form-data; name="
        parts = "".join(f'{head}"{name.replace(chr(34), "%22")}"\r\n\r\n{value}\r\n' for name, value in values)
        return f"{parts}--{self.boundary}--\r\n".encode(self.encoding, "xmlcharrefreplace")


def find_login_form(url: str, content_type: str, body: bytes) -> LoginForm | None:
    """The first form that shows one password field. One that asks for a new password is the last choice."""
    encoding, html = html_to_unicode(content_type, body)
    page = Selector(text=html, type="html")
    hidden, found = _hidden_elements(page), []
    for form, controls in _controls_by_form(page).items():
        fields = [field for field in controls if field.tag == "input" and field.get("name")]
        # What hides the whole form, such as a closed dialog, makes no field a decoy.
        hiding = hidden - {form, *form.iterancestors()}
        shown = [field for field in fields if hiding.isdisjoint([field, *field.iterancestors()])]
        fields = shown if any(_type(field) == "password" for field in shown) else fields
        passwords = [field for field in fields if _type(field) == "password"]
        if len(passwords) == 1:
            found.append((form, controls, fields, passwords[0]))
    if not found:
        return None
    form, controls, fields, password = min(found, key=lambda each: "new-password" in each[3].get("autocomplete", ""))
    button = next(filter(_is_submit_button, controls), None)  # the one that the Enter key presses

    def setting(name: str) -> str:
        own = form.get(name, "")
        return (own if button is None else button.get(f"form{name}", own)).strip()

    base = as_sent(url, page.css("base::attr(href)").get("")) or url
    target = as_sent(base, setting("action")) if setting("action") else url
    encoding = _encoding(form, encoding)
    return LoginForm(
        target if setting("method").lower() == "post" else None,
        _values(controls, encoding) + _button_values(button),
        _user_field(fields, password),
        password.attrib["name"],
        encoding,
        secrets.token_hex(16) if setting("enctype").lower() == "multipart/form-data" else "",
    )


def _controls_by_form(page: Selector) -> dict[HtmlElement, list[HtmlElement]]:
    """Those that are enabled. A `form` attribute outranks the place where a control stands."""
    forms = [form.root for form in page.css("form")]
    by_id = {form.get("id"): form for form in reversed(forms)}
    controls: dict[HtmlElement, list[HtmlElement]] = {form: [] for form in forms}
    is_off = "@disabled or ancestor::fieldset[@disabled] or ancestor::template"
    for control in (each.root for each in page.css("input, button, select, textarea").xpath(f"self::*[not({is_off})]")):
        form = by_id.get(control.get("form")) if "form" in control.attrib else next(control.iterancestors("form"), None)
        if form is not None:
            controls[form].append(control)
    return controls


def _hidden_elements(page: Selector) -> set[HtmlElement]:
    """As far as the page itself shows: decoys for password managers, and honeypots for robots."""
    hidden = {each.root for each in page.css("[style]") if _HIDING_STYLE.search(each.attrib["style"])}
    rules = (rule.split("{") for rule in "".join(page.css("style::text").getall()).split("}"))
    selectors = [rule[0].rpartition("*/")[2] for rule in rules if len(rule) == 2 and _HIDING_STYLE.search(rule[1])]
    for selector in [_HIDDEN, *selectors[:_MOST_STYLE_RULES]]:
        with suppress(SelectorError, ValueError):
            hidden.update(each.root for each in page.css(selector))
    return hidden


def _type(field: HtmlElement) -> str:
    return field.get("type", "").lower()


def _is_submit_button(control: HtmlElement) -> bool:
    kind = _type(control)
    return kind not in ("button", "reset") if control.tag == "button" else kind in ("submit", "image")


def _button_values(button: HtmlElement | None) -> list[tuple[str, str]]:
    if button is None:
        return []
    name = button.get("name", "")
    if _type(button) == "image":
        return [(f"{name}.{axis}".removeprefix("."), "0") for axis in "xy"]
    return [(name, button.get("value", ""))]


def _values(controls: list[HtmlElement], encoding: str) -> list[tuple[str, str]]:
    if not controls:
        return []
    form = cast(FormElement, controls[0].makeelement("form"))
    form.extend(deepcopy(control) for control in controls if control.tag != "button" and _type(control) != "button")
    for field in form.findall("input"):
        if _type(field) not in ("checkbox", "radio"):  # lxml would leave out one that has no value
            field.set("value", encoding if field.get("name", "").lower() == "_charset_" else field.get("value", ""))
    return form.form_values()


def _encoding(form: HtmlElement, pages_own: str) -> str:
    labels = form.get("accept-charset")
    known = filter(None, map(resolve_encoding, (labels or "").replace(",", " ").split()))
    encoding = next(known, "utf-8") if labels else pages_own
    try:
        return encoding if "a".encode(encoding) == b"a" else "utf-8"  # never UTF-16
    except (LookupError, UnicodeError):
        return "utf-8"


def _user_field(fields: list[HtmlElement], password: HtmlElement) -> str:
    before = set(fields[: fields.index(password)])

    def likelihood(field: HtmlElement) -> tuple[bool, ...]:
        hint, is_named = field.get("autocomplete", ""), bool(_USER_FIELD.search(field.attrib["name"]))
        return "username" in hint, field in before, is_named, "required" in field.attrib, hint != "off"

    texts = [field for field in fields if _type(field) in _TEXT_TYPES]
    return max(texts, key=likelihood).attrib["name"] if texts else ""
