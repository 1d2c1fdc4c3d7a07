"""Templates. Everything that they print is escaped."""

import re
from urllib.parse import unquote

import jinja2
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import Response

from sitebee.indexing.text.cleaning import one_line
from sitebee.search.results import Span, marked_html
from sitebee.web.assets import asset_link
from sitebee.web.backend import backend_of
from sitebee.web.owners_wording import owners_wording
from sitebee.web.security import admission
from sitebee.web.wording import language_name, preferred_language, wording_in

_HEADERS = {"Vary": "Accept-Language", "Cache-Control": "private, no-cache"}


def render(
    request: Request, template: str, status: int = 200, media_type: str = "text/html", **values: object
) -> Response:
    say = wording_in(preferred_language(request.headers.get("accept-language", "")[:200]))
    shared = {"say": say, "options": backend_of(request).options, "root": "./"}
    shared |= {"admission": admission(request), "say_to_staff": owners_wording(request)}
    return Response(_templates.get_template(template).render(shared | values), status, _HEADERS, media_type)


def _marked(text: str, matches: tuple[Span, ...]) -> Markup:
    return Markup(marked_html(text, matches))


def _is_web_url(url: str) -> bool:
    return url.startswith(("https://", "http://"))


def _trail(url: str) -> str:
    """example.org › docs › page.html"""
    return " › ".join(filter(None, (one_line(unquote(part)) for part in re.split("/+", url)[1:])))


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("sitebee.web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals |= {"asset": asset_link, "language_name": language_name}
_templates.filters |= {"marked": _marked, "trail": _trail}
_templates.tests |= {"web_url": _is_web_url}
