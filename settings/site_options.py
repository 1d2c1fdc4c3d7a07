"""Options that belong to one site and are stored with it."""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any
from urllib.parse import unquote

import msgspec
from msgspec import Meta

from sitebee.settings import BadOption, InputError
from sitebee.settings.options import Count, describe, plain_value

DAY = 86_400
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": DAY, "w": 7 * DAY}
_SWITCH_WORDS = dict.fromkeys(["1", "true", "yes", "on"], True) | dict.fromkeys(["0", "false", "no", "off"], False)
DURATIONS = ("interval", "max_interval", "max_time")
_PATTERNS = ("include", "exclude", "follow_only")
_LISTS = (*_PATTERNS, "keep", "drop", "header_env", "login_field", "allow_host")
# These add to what is stored, since replacing them would bring back what they have left out.
ADDING_OPTIONS = ("exclude", "follow_only", "drop")
RESERVED_FIELDS = ("site", "language", "type", "path")
_FIELD_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")

VariableName = Annotated[str, Meta(pattern=r"^([A-Za-z_]\w*)?\Z", examples=["MY_VARIABLE"])]
HeaderFromVariable = Annotated[str, Meta(pattern=r"^[A-Za-z0-9-]+=[A-Za-z_]\w*\Z", examples=["X-Api-Key=MY_VARIABLE"])]
FieldFromVariable = Annotated[str, Meta(pattern=r"^[^=]+=[A-Za-z_]\w*\Z", examples=["password=MY_VARIABLE"])]
WebUrl = Annotated[str, Meta(pattern=r"^(https?://[\w.:\[\]-]+([/?]\S*)?)?\Z", examples=["https://example.org/login"])]
HostName = Annotated[
    str, Meta(pattern=r"^(\[[\da-fA-F:]+\]|[A-Za-z\d_.-]+)(:\d+)?\Z", examples=["example.org", "example.org:8080"])
]
Duration = Annotated[float, Meta(gt=0, le=3650 * DAY)]


class SiteOptions(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Each field is described in docs/options.md."""

    depth: Annotated[int, Meta(ge=0)] | None = None
    max_pages: Count = 500_000
    max_time: Duration | None = None
    titles_only: bool = False
    subdomains: bool = False
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    follow_only: tuple[str, ...] = ()
    ignore_noindex: bool = False
    ignore_nofollow: bool = False
    versions: bool = True
    keep: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    fields: dict[str, str] = {}  # a selector for each
    encoding: str = ""  # of text files that declare none
    render: bool = False
    allow_host: tuple[HostName, ...] = ()

    interval: Duration = DAY
    max_interval: Duration | None = None

    # Names of environment variables. The secrets themselves are never stored.
    auth_env: VariableName = ""
    cookie_env: VariableName = ""
    header_env: tuple[HeaderFromVariable, ...] = ()
    login_env: VariableName = ""
    login_field: tuple[FieldFromVariable, ...] = ()
    login_url: WebUrl = ""
    public: bool | None = None  # by default, unless it has a login
    ca_file: str = ""
    proxy_env: VariableName = ""

    @property
    def logs_in(self) -> bool:
        return bool(self.auth_env or self.cookie_env or self.header_env or self.login_env)

    @property
    def longest_interval(self) -> float:
        return max(self.max_interval or 8 * self.interval, self.interval)


_DEFAULTS = SiteOptions()
# What a stranger's site asks of crawlers is not for us to overrule.
OWNERS_OPTIONS = ("ignore_noindex", "ignore_nofollow")
# Nor is it rendered, or fetched from a private address.
NOT_FOR_PROPOSED_SITES = (*OWNERS_OPTIONS, "render", "allow_host")
# Those that apply to a folder, and to a collection of records. All apply to a site that is crawled.
FOLDER_OPTIONS = (
    "titles_only", "include", "exclude", "follow_only", "ignore_noindex", "versions", "keep", "drop", "fields",
    "encoding", "interval", "public",
)  # fmt: skip
COLLECTION_OPTIONS = ("keep", "drop", "public")
# One site of a long list must not hold up the rest, and a stranger's site gets less still.
LISTED_SITE_LIMITS = {"max_pages": 2000, "max_time": 1800}
SUBMITTED_SITE_LIMITS = {"depth": 5, "max_pages": 500, "max_time": 900, "interval": 7 * DAY}


def reaches_into_server(name: str, *, is_folder: bool) -> bool:
    """Whether an option names the server's secrets or files, or says where a secret goes. /admin may not set these.

    In a folder, an include pattern brings in the drafts and other unpublished files that it names.
    """
    return name.endswith(("_env", "_file")) or name.startswith("login_") or (is_folder and name == "include")


def duration_text(seconds: float) -> str:
    """As `parse_duration` reads it, in the largest unit that fits."""
    unit = next((unit for unit in "wdhm" if seconds % _UNITS[unit] == 0), "s")
    return f"{seconds / _UNITS[unit]:f}".rstrip("0").removesuffix(".") + unit


def parse_duration(text: str, name: str = "time") -> float:
    """Seconds in "90", "15m", "6h", "1d" or "2w"."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdw]?)", text.strip().lower())
    if not match:
        raise BadOption(f"{name}: {text!r} is not a duration. Write it like 90s, 15m, 6h, 1d or 2w.", "duration")
    return float(match[1]) * _UNITS[match[2]]


def parse_switch(text: str, name: str) -> bool:
    try:
        return _SWITCH_WORDS[text.strip().lower()]
    except KeyError:
        raise InputError(f"{name}: {text!r} is neither 1 nor 0.") from None


def _fields(given: object) -> object:
    """From a mapping, or from one or more NAME=SELECTOR."""
    if isinstance(given, str | list | tuple):
        pairs = [str(entry).partition("=") for entry in ([given] if isinstance(given, str) else given) if entry]
        given = {name.strip(): selector.strip() for name, _, selector in pairs}
    for name, selector in given.items() if isinstance(given, Mapping) else ():
        if name in RESERVED_FIELDS:
            raise BadOption(f"fields: {name} is a built-in filter. Choose another name.", "built_in", field=name)
        if not (selector and _FIELD_NAME.fullmatch(str(name))):
            raise BadOption(f"fields: {name!r} is not a lower-case name with a selector, like brand=.maker.", "field")
    return given


def _check_encoding(name: str) -> None:
    try:
        b"\xff".decode(name, "replace")
    except (LookupError, ValueError):
        message = f"encoding: {name!r} is not an encoding. Write it like utf-8, windows-1252 or gbk."
        raise BadOption(message, "encoding") from None


def _as_path(pattern: object) -> object:
    """Patterns are matched against paths, but people paste whole URLs. An escaped $ stays so: it ends nothing."""
    whole = re.fullmatch(r"(?i)https?://[^/?#]+/?([^#]*).*", pattern) if isinstance(pattern, str) else None
    return f"/{'%24'.join(map(unquote, whole[1].split('%24')))}" if whole else pattern


def checked_site_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """Typed values for the options that were given, as text or otherwise. None counts as not given."""
    values = {name.replace("-", "_"): plain_value(value) for name, value in given.items() if value is not None}
    if "field" in values:  # as a flag is spelt
        values["fields"] = values.pop("field")
    for name, value in values.items():
        if name == "fields":
            values[name] = _fields(value)
        elif name in _LISTS:
            entries = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
            entries = map(_as_path, entries) if name in _PATTERNS else entries
            values[name] = [entry for entry in entries if entry or name in ADDING_OPTIONS]
        elif name == "encoding" and value:
            _check_encoding(str(value))
        elif value == "none" and name in ("depth", "max_time", "max_interval"):
            values[name] = None
        elif name in DURATIONS and isinstance(value, str):
            values[name] = parse_duration(value, name)
        elif isinstance(value, str) and (name == "public" or isinstance(getattr(_DEFAULTS, name, None), bool)):
            values[name] = parse_switch(value, name)
    try:
        options = msgspec.convert(values, SiteOptions, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"Bad site option: {describe(error, SiteOptions)}") from None
    return {name: getattr(options, name) for name in values}
