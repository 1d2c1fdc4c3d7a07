"""A site's options as a form. Its fields come from `SiteOptions`, so a new option needs only its wording."""

from hashlib import blake2b
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import inspect

from sitebee.indexing.store.site_rows import Site
from sitebee.indexing.store.sites import checked_options
from sitebee.settings import BadOption, InputError
from sitebee.settings.site_options import (
    ADDING_OPTIONS,
    COLLECTION_OPTIONS,
    DURATIONS,
    FOLDER_OPTIONS,
    NOT_FOR_PROPOSED_SITES,
    SiteOptions,
    duration_text,
    reaches_into_server,
)
from sitebee.web.admin.notices import Form, NotDone, Reason

Kind = Literal["switch", "lines", "duration", "number", "text"]
_FIRST = ("public", "exclude", "include", "follow_only", "interval")


class Field(NamedTuple):
    name: str
    kind: Kind
    text: str  # a switch has "on" or nothing, as a browser sends it
    is_fixed: bool  # only the shell or sitebee.toml sets it

    @property
    def key(self) -> str:
        return f"option_{self.name}"

    @property
    def is_common(self) -> bool:
        return self.name in _FIRST


def fields_of(site: Site) -> list[Field]:
    values = msgspec.structs.asdict(site.options) | {"public": not site.private}
    kinds = {field.name: _kind(field.name, field.type) for field in _definition()}
    return [
        Field(
            name, kinds[name], _text(kinds[name], values[name]), reaches_into_server(name, is_folder=bool(site.folder))
        )
        for name in dict.fromkeys([*_FIRST, *kinds])
        if _applies(name, site)
    ]


def fingerprint(site: Site) -> str:
    return blake2b(msgspec.json.encode(fields_of(site)), digest_size=8).hexdigest()


def changes(site: Site, form: Form) -> dict[str, Any]:
    """As `update_site` takes them. Whatever else a form holds is ignored. Raises NotDone."""
    given = {}
    for field in fields_of(site):
        lines = _lines(form.get(field.key, "" if field.kind == "switch" else field.text))
        if not field.is_fixed and lines != _lines(field.text):
            given[field.name] = _value(field, lines)
    return given


def _definition() -> tuple[inspect.Field, ...]:
    struct = inspect.type_info(SiteOptions)
    assert isinstance(struct, inspect.StructType)
    return struct.fields


def _applies(name: str, site: Site) -> bool:
    if site.is_collection:
        return name in COLLECTION_OPTIONS
    return name in FOLDER_OPTIONS if site.folder else not (site.submitted and name in NOT_FOR_PROPOSED_SITES)


def _kind(name: str, declared: inspect.Type) -> Kind:
    match declared:
        case inspect.Metadata(type=inner) | inspect.UnionType(types=(inner, *_)):
            return _kind(name, inner)
        case inspect.BoolType():
            return "switch"
        case inspect.CollectionType() | inspect.DictType():
            return "lines"
        case inspect.IntType() | inspect.FloatType():
            return "duration" if name in DURATIONS else "number"
    return "text"


def _wanted(name: str, declared: inspect.Type | None = None) -> Reason | None:
    """What an option's declaration asks of a value."""
    match declared or next(field.type for field in _definition() if field.name == name):
        case inspect.Metadata(extra_json_schema={"examples": [*examples]}):
            return Reason("example", {"examples": ", ".join(examples)})
        case inspect.UnionType(types=(inner, *_)) | inspect.CollectionType(item_type=inner):
            return _wanted(name, inner)
        case inspect.IntType(ge=int(least)):
            return Reason("whole_number", {"least": str(least)})
        case inspect.FloatType(le=most) if most and name in DURATIONS:
            return Reason("duration_limits", {"most": duration_text(most)})
    return None


def _text(kind: Kind, value: Any) -> str:
    if kind == "switch":
        return "on" if value else ""
    if kind == "lines":
        return "\n".join(map("=".join, value.items()) if isinstance(value, dict) else value)
    return "" if value is None else duration_text(value) if kind == "duration" else str(value)


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _value(field: Field, lines: list[str]) -> object:
    if field.kind == "switch":
        return bool(lines)
    for line in lines if field.kind == "lines" else filter(None, [" ".join(lines)]):
        try:
            if not line.isprintable():
                raise BadOption(line, "unprintable")
            checked_options({field.name: line})
        except InputError as error:
            reason = Reason(error.reason, error.values) if isinstance(error, BadOption) else _wanted(field.name)
            raise NotDone(400, "bad_option", line, option=field.name, reason=reason) from None
    if field.kind == "lines":
        return ["", *lines] if field.name in ADDING_OPTIONS else lines
    default = getattr(SiteOptions(), field.name)
    return " ".join(lines) or ("none" if default is None else default)
