"""Options for the whole installation: default < sitebee.toml < SITEBEE_* < flag."""

import os
import re
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from sitebee.settings import VERSION, InputError
from sitebee.settings.config_file import CONFIG_FILE, read_config

STEERING = ("sites", "pins")
ROBOTS_TOKEN = "sitebee"

Seconds = Annotated[float, Meta(ge=0, le=86_400)]
Count = Annotated[int, Meta(ge=1)]
PublicUrl = Annotated[
    str, Meta(pattern=r"^(https?://[\w.:\[\]-]+(/[\w.~%/-]*)?)?\Z", examples=["https://example.org/search/"])
]
Header = Annotated[
    str, Meta(pattern=r"^([A-Za-z0-9-]+(: *[!-~][ -~]*)?)?\Z", examples=["X-Forwarded-User", "X-Staff: a secret"])
]
Origin = Annotated[str, Meta(pattern=r"^(\*|https?://[\w.:\[\]-]+/?)\Z", examples=["https://example.org"])]
HostName = Annotated[
    str, Meta(pattern=r"^(\*|(\*\.)?\w[\w.-]*(:\d+)?)\Z", examples=["search.example.org", "*.example.org"])
]


class Options(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Each field is described in docs/options.md."""

    data: str = "data"
    config: str = ""  # the file that these were read from, or would be if it were there

    delay: Seconds = 0.5
    connections: Annotated[int, Meta(ge=1, le=256)] = 1
    connections_per_address: Count = 4
    sites_at_once: Count = 1000
    contact: Annotated[str, Meta(pattern=r"^[ -~]*\Z", examples=["admin@example.org"])] = ""
    timeout: Annotated[float, Meta(gt=0, le=3600)] = 30
    max_wait: Seconds = 120
    max_bytes: Count = 64 * 2**20
    hold_days: Annotated[float, Meta(ge=0, le=36_500)] = 14
    workers: Count = min(os.cpu_count() or 1, 8)

    sites: tuple[dict[str, Any], ...] = ()  # see declared_sites.py
    pins: dict[str, str | tuple[str, ...]] = {}
    synonyms: tuple[tuple[str, ...], ...] = ()
    chinese_words: tuple[str, ...] | str = ()  # or the path of a file of them
    meaning: bool = False
    model: str = ""

    title: str = "sitebee"
    hit_fields: tuple[str, ...] | None = None
    field_labels: dict[str, str | dict[str, str]] = {}
    image_hosts: tuple[HostName, ...] = ()
    public_url: PublicUrl = ""
    allowed_hosts: tuple[HostName, ...] = ()
    trusted_proxies: tuple[str, ...] = ("127.0.0.1", "::1")
    admin_token: str = ""
    api_token: str = ""
    staff_password: str = ""
    staff_header: Header = ""
    staff_origins: tuple[Origin, ...] = ()
    allowed_origins: tuple[Origin, ...] = ()
    requests_per_minute: Annotated[int, Meta(ge=0)] = 3000
    popular_visitors: Annotated[int, Meta(ge=2)] = 3
    auto_approve: bool = False
    submissions_per_day: Annotated[int, Meta(ge=0)] = 5
    max_pending: Count = 100

    database_url: str = ""
    lease_seconds: Annotated[float, Meta(ge=1)] = 60
    opensearch_url: str = ""
    opensearch_index: Annotated[str, Meta(pattern=r"^[a-z0-9][a-z0-9_-]*\Z", examples=["my-site_2"])] = "sitebee"
    opensearch_user: str = ""
    opensearch_password: str = ""
    opensearch_ca_file: str = ""
    opensearch_shards: Count = 1
    opensearch_replicas: Annotated[int, Meta(ge=0)] = 1

    def __post_init__(self) -> None:
        if self.staff_password and self.staff_password == self.admin_token:
            raise ValueError("staff_password must not be the same as admin_token")
        if self.api_token and self.api_token in (self.admin_token, self.staff_password):
            raise ValueError("api_token must not be the same as admin_token or staff_password")
        if "*" in self.staff_origins:
            raise ValueError("staff_origins must name each site, since * would show private pages to any")

    @property
    def data_dir(self) -> Path:
        return Path(self.data).expanduser().absolute()

    @property
    def user_agent(self) -> str:
        return f"{ROBOTS_TOKEN}/{VERSION} (site search crawler{self.contact and '; +' + self.contact})"


def load_options(**flags: Any) -> Options:
    """Read the config file and the environment. Flags that are None count as not given."""
    named = flags.pop("config", None) or os.environ.get("SITEBEE_CONFIG")
    path = Path(named or CONFIG_FILE).absolute()
    values = read_config(path) if named or path.exists() else {}
    for name in Options.__struct_fields__:
        if text := os.environ.get(f"SITEBEE_{name.upper()}", "").strip():
            values[name] = _from_environment(name, text)
    values["config"] = str(path)
    return _checked({name: value for name, value in values.items() if flags.get(name) is None}, flags)


Data = str | os.PathLike[str] | Options | None


def options_for(data: Data, **given: Any) -> Options:
    """From a data directory, or ready options; with neither, the configured ones. `given` outranks them."""
    if not isinstance(data, Options):
        return load_options(data=data and os.fspath(data), **given)
    return _checked(msgspec.structs.asdict(data), given) if given else data


def _checked(values: dict[str, Any], given: dict[str, Any]) -> Options:
    given = {name: plain_value(value) for name, value in given.items() if value is not None}
    for layer, origin in ((values, f" in {CONFIG_FILE} or a SITEBEE_* variable"), (given, "")):
        try:
            msgspec.convert(layer, Options, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"Bad option{origin}: {describe(error, Options)}") from None
    # The file is no longer the source of these, and so must not be followed.
    detached = {"config": ""} if given.keys() & STEERING else {}
    return msgspec.convert(values | given | detached, Options, strict=False)


def plain_value(value: object) -> object:
    """Python's own types for a path and for a length of time, as options hold them."""
    if isinstance(value, timedelta):
        return value.total_seconds()
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def describe(error: msgspec.ValidationError, kind: type[msgspec.Struct]) -> str:
    """Patterns and types mean nothing to most people, so it says what the field takes instead."""
    found = re.search(r" - at `\$\.((\w+).*)`\Z", str(error))
    field = msgspec.json.schema(kind)["$defs"][kind.__name__]["properties"][found[2]] if found else {}
    if found and "matching regex" in str(error):
        examples = field.get("items", field).get("examples", ["the manual's example"])
        return f"Write `{found[1]}` like {' or '.join(examples)}"
    if found and (wanted := _values_of(field)):
        return f"`{found[1]}` must be {wanted}"
    return str(error).replace("$.", "").replace("Object contains unknown field", "there is no option")


def _values_of(field: dict[str, Any]) -> str:
    """From a JSON schema. Empty for a field that has no short description."""
    if "enum" in field:
        return " or ".join(field["enum"])
    if field.get("type") == "integer" and "minimum" in field:
        return f"a whole number from {field['minimum']}" + (f" to {field['maximum']}" if "maximum" in field else " up")
    if field.get("type") == "string" and "maxLength" in field:
        return f"a text of up to {field['maxLength']} characters"
    return "true or false" if field.get("type") == "boolean" else ""


def _from_environment(name: str, text: str) -> object:
    if name == "synonyms":
        return [group.split(",") for group in text.split(";")]
    if name == "field_labels":
        return {field.strip(): label.strip() for field, _, label in (pair.partition("=") for pair in text.split(","))}
    if name in ("allowed_hosts", "allowed_origins", "hit_fields", "image_hosts", "staff_origins", "trusted_proxies"):
        return text.replace(",", " ").split()
    return f"0{text}" if name == "delay" and text.startswith(".") else text
