"""Reading sitebee.toml."""

import tomllib
from pathlib import Path
from typing import Any

from sitebee.settings import InputError

CONFIG_FILE = "sitebee.toml"
_SITE_PATHS = ("folder", "ca_file", "ca-file")


def read_config(path: Path) -> dict[str, Any]:
    """Its values, with paths made relative to the file."""
    try:
        values = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path} as UTF-8 TOML: {error}") from None
    if isinstance(sites := values.get("sites"), dict):
        raise InputError(f"{path}: each site begins with [[sites]], in double brackets.")
    if isinstance(sites, list):
        values["sites"] = [_located(site, _SITE_PATHS, path) if isinstance(site, dict) else site for site in sites]
    # A model that is no folder is a name on the hub.
    is_folder = isinstance(model := values.get("model"), str) and (path.parent / model).is_dir()
    return _located(values, ("data", "chinese_words", *["model"] * is_folder), path)


def _located(values: dict[str, Any], names: tuple[str, ...], path: Path) -> dict[str, Any]:
    paths = (name for name in names if isinstance(values.get(name), str) and values[name])
    return values | {name: str(path.parent / Path(values[name]).expanduser()) for name in paths}
