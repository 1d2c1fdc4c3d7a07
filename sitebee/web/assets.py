"""Scripts, styles and the icon, put together from their parts and served from memory."""

import gzip
import json
import re
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from sitebee.web.wording import LANGUAGES, wording_in

_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
# Other sites load the dialog's script, perhaps with an integrity check, from a URL that never changes.
_FOR_ANY_SITE = {"Access-Control-Allow-Origin": "*", "Cross-Origin-Resource-Policy": "cross-origin"}
_COMMENT_LINE = re.compile(r"^ *//.*\n", re.MULTILINE)
_FOLDER = Path(__file__).with_name("static")


class Asset(NamedTuple):
    body: bytes
    gzipped: bytes
    media_type: str
    version: str


def asset_link(name: str) -> str:
    return f"static/{name}?v={_assets()[name].version}"


async def static(request: Request) -> Response:
    asset = _assets().get(request.path_params["name"])
    if asset is None:
        raise HTTPException(404)
    # During an upgrade, one node may be asked for another's version.
    is_exact = request.query_params.get("v") == asset.version
    return _response(request, asset, {"Cache-Control": "max-age=31536000, immutable" if is_exact else "no-cache"})


async def embed_script(request: Request) -> Response:
    return _response(request, _assets()["embed.js"], {"Cache-Control": "max-age=3600"} | _FOR_ANY_SITE)


def _response(request: Request, asset: Asset, headers: dict[str, str]) -> Response:
    headers = headers | {"Vary": "Accept-Encoding"}
    if "gzip" in request.headers.get("accept-encoding", "").replace(",", " ").split():
        return Response(asset.gzipped, headers=headers | {"Content-Encoding": "gzip"}, media_type=asset.media_type)
    return Response(asset.body, headers=headers, media_type=asset.media_type)


@cache
def _assets() -> dict[str, Asset]:
    texts = {path.name: path.read_text("utf-8") for path in _FOLDER.iterdir() if path.suffix in _TYPES}
    # The page and the dialog are built from the same parts, and each comes in as few requests as it can.
    colours, panel, away, live = map(texts.pop, ("colours.css", "panel.css", "away.js", "live.js"))
    dialog_parts = [texts.pop(name) for name in ("openers.js", "back.js", "floating.js", "embed.js")]
    words = {language: wording_in(language).for_scripts for language in LANGUAGES}
    dialog_style = colours + panel + texts.pop("dialog.css")
    texts |= {
        "base.css": colours + texts["base.css"],
        "search.css": panel + texts["search.css"],
        "admin.js": _script(away, texts["admin.js"]),
        "search.js": _script(away, live, texts["search.js"], WORDS=words),
        "embed.js": _script(away, live, *dialog_parts, WORDS=words, STYLE=dialog_style),
    }
    return {name: _asset(name, text.encode()) for name, text in texts.items()}


def _script(*parts: str, **constants: object) -> str:
    """It runs the same as a classic script and as a module, and leaves no global names."""
    lines = [f"const {name} = {json.dumps(value, ensure_ascii=False)};" for name, value in constants.items()]
    code = _COMMENT_LINE.sub("", "\n".join(parts))
    return "\n".join(['(() => {\n"use strict";', *lines, code, "})();\n"])


def _asset(name: str, body: bytes) -> Asset:
    return Asset(body, gzip.compress(body, mtime=0), _TYPES[Path(name).suffix], sha256(body).hexdigest()[:10])
