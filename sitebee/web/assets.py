"""Scripts, styles and the icon, served from memory."""

from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
# Other sites load the dialog's script, perhaps with an integrity check, from an address that never changes.
_FOR_ANY_SITE = {"Access-Control-Allow-Origin": "*", "Cross-Origin-Resource-Policy": "cross-origin"}


class Asset(NamedTuple):
    body: bytes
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
    caching = "max-age=31536000, immutable" if is_exact else "no-cache"
    return Response(asset.body, headers={"Cache-Control": caching}, media_type=asset.media_type)


async def embed_script(_: Request) -> Response:
    asset = _assets()["embed.js"]
    return Response(asset.body, headers={"Cache-Control": "max-age=3600"} | _FOR_ANY_SITE, media_type=asset.media_type)


@cache
def _assets() -> dict[str, Asset]:
    files = {path: path.read_bytes() for path in Path(__file__).with_name("static").iterdir() if path.suffix in _TYPES}
    return {path.name: Asset(body, _TYPES[path.suffix], sha256(body).hexdigest()[:10]) for path, body in files.items()}
