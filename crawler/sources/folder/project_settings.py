"""A site generator's settings, in whichever format it keeps them. None of them is run as code."""

import ast
import json
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from sitebee.indexing.extract.conventions import Switch

Settings = dict[str, Any]
_MOST_BYTES = 200_000
_MOST_VALUES = 10_000  # YAML's aliases can make a small file hold billions
_MOST_INCLUDES = 16  # and ever fewer in those files, which may include each other
_FRONT_MATTER = re.compile(r"\s*+(---|\+\+\+)[ \t]*\n(.*?)^\1", re.S | re.M)
_GLOB_SIGN = re.compile(r"\*\*/|\*+|\[!?[\w-]+\]|\{[^{}]*\}|.", re.S)
_TAG_TEST = re.compile(r"(not )?(?:tags\.has\('[^']*'\)|'[^']*' (not )?in tags)")
_WILDCARDS = {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]"}


def head_of(path: str) -> str:
    """Empty if it is no file that can be read."""
    with suppress(OSError):
        if os.path.isfile(path):  # noqa: PTH113 (it never raises)
            with Path(path).open(encoding="utf-8-sig", errors="replace") as file:
                return file.read(_MOST_BYTES)
    return ""


def read_settings(path: str) -> Settings:
    """Of a page, its front matter; of a list of patterns, its `lines`. Empty if the file is missing or broken."""
    text, suffix = head_of(path), path.rpartition(".")[2]
    if not text or suffix.endswith(("js", "ts")):
        return {}
    if suffix.endswith("ignore"):
        return {"lines": text}
    if suffix not in ("json", "py", "toml", "yaml", "yml"):
        fenced = _FRONT_MATTER.match(text)
        text, suffix = (fenced[2], "yaml" if fenced[1] == "---" else "toml") if fenced else (text, "json")
    import tomllib

    import yaml

    try:
        if suffix == "json":
            found = json.JSONDecoder().raw_decode(text.lstrip())[0]
        elif suffix == "py":
            found = _constants(text)
        else:
            # This loader makes nothing but text, lists and tables, whatever tags a file has.
            found = tomllib.loads(text) if suffix == "toml" else yaml.load(text, yaml.BaseLoader)
    except (ValueError, SyntaxError, RecursionError, MemoryError, yaml.YAMLError):
        return {}
    return found if isinstance(found, dict) else {}


def with_included(settings: Settings, setting: str, folder: str, most: int = _MOST_INCLUDES) -> Settings:
    """With the files that the setting names. A file's own values outrank those that it includes."""
    for name in texts(settings, setting)[:most]:
        path = f"{folder}/{name}"
        settings = _merged(settings, with_included(read_settings(path), setting, path.rpartition("/")[0], most // 4))
    return settings


def _merged(own: Settings, included: Settings, depth: int = 2) -> Settings:
    merged = included | own
    for name in own.keys() & included.keys():
        if isinstance(own[name], list) and isinstance(included[name], list):
            merged[name] = (own[name] + included[name])[:_MOST_VALUES]
        elif isinstance(own[name], dict) and isinstance(included[name], dict) and depth:
            merged[name] = _merged(own[name], included[name], depth - 1)
    return merged


def values(settings: object, name: str) -> list[Any]:
    """Those under a dotted name, in any case. `*` stands for any name, and a list for each of its items."""
    found = [settings] if name else []
    for part in name.lower().split("."):
        tables = (each for each in found if isinstance(each, dict))
        named = [value for table in tables for key, value in table.items() if part in ("*", str(key).lower())]
        found = [item for value in named[:_MOST_VALUES] for item in (value if isinstance(value, list) else [value])]
        del found[_MOST_VALUES:]
    return found


def texts(settings: object, name: str) -> list[str]:
    return [_text(value) for value in values(settings, name) if not isinstance(value, dict | list)]


def text_of(settings: object, name: str) -> str:
    return next(iter(texts(settings, name)), "")


def is_on(settings: Settings, switch: Switch) -> bool:
    return (text_of(settings, switch.setting) == switch.value) != switch.otherwise


def front_matter_in(tables: list[Any]) -> dict[str, str]:
    """Fields by the names that a page's own have, such as `build.render`."""
    fields: dict[str, str] = {}
    for key, value in (field for table in tables if isinstance(table, dict) for field in table.items()):
        nested = {f"{key}.{name}": inner for name, inner in value.items()} if isinstance(value, dict) else {key: value}
        fields |= {str(name).lower(): _text(x) for name, x in nested.items() if not isinstance(x, dict | list)}
    return fields


def glob_pattern(glob: str) -> str:
    """As a regular expression. `*` stays within a folder, and `**` does not."""

    def translated(sign: str) -> str:
        if sign in _WILDCARDS or sign[0] == "*":
            return _WILDCARDS.get(sign, ".*")
        if len(sign) > 1 and sign[0] == "{":
            return f"(?:{'|'.join(glob_pattern(choice.strip()) for choice in sign[1:-1].split(','))})"
        is_set = len(sign) > 1 and all(low <= high for low, high in re.findall(r"(?=(.)-(.))", sign[1:-1]))
        return sign.replace("!", "^") if is_set else re.escape(sign)

    return "".join(map(translated, _GLOB_SIGN.findall(glob)))


def path_pattern(line: str) -> str:
    """For a line as in .gitignore, without its `!`. It is to be searched for in a path that starts with a slash."""
    glob = line.removeprefix("!").rstrip("/")
    return f"{'^/' if '/' in glob else '(?<=/)'}{glob_pattern(glob.lstrip('/'))}(?=/|$)"


def _text(value: object) -> str:
    text = str(value)
    return text.lower() if text.lower() in ("true", "false") else text


def _constants(source: str) -> Settings:
    with warnings.catch_warnings(action="ignore"):  # of its escapes
        module = ast.parse(source)
    found: Settings = {}
    for statement in _statements(module.body):
        with suppress(ValueError, TypeError, KeyError):
            match statement:
                case ast.Assign([ast.Name(name), *_], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                    found[name] = _literal(value)
                case ast.AugAssign(ast.Name(name), ast.Add(), value) | ast.Expr(
                    ast.Call(ast.Attribute(ast.Name(name), "extend"), [value])
                ):
                    found[name] += _literal(value)
                case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append"), [value])):
                    found[name] += [_literal(value)]
    return found


def _literal(expression: ast.expr) -> object:
    value = ast.literal_eval(expression)
    return list(value) if isinstance(value, tuple) else value


def _statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """With those that depend on Sphinx's tags. A plain build has none yet when it reads conf.py."""
    for statement in body:
        if not isinstance(statement, ast.If):
            yield statement
        elif test := _TAG_TEST.fullmatch(ast.unparse(statement.test)):
            yield from _statements(statement.body if test[1] or test[2] else statement.orelse)
