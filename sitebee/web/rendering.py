"""Templates. Everything that they print is escaped."""

import jinja2
from starlette.requests import Request
from starlette.responses import Response

from sitebee.search.results import link_to
from sitebee.web import display
from sitebee.web.assets import asset_link
from sitebee.web.backend import backend_of
from sitebee.web.serving.security import admission, is_from_staff_origin
from sitebee.web.wording import language_name, language_of, owners_wording, wording_in

_HEADERS = {"Vary": "Accept-Language", "Cache-Control": "private, no-cache"}


def render(
    request: Request, template: str, status: int = 200, media_type: str = "text/html", **values: object
) -> Response:
    say = wording_in(language_of(request))
    shared = {"say": say, "options": backend_of(request).options, "root": "./"}
    shared |= {"admission": admission(request), "say_to_staff": owners_wording(request)}
    shared["is_staff_origin"] = is_from_staff_origin(request, backend_of(request).options)
    return Response(_templates.get_template(template).render(shared | values), status, _HEADERS, media_type)


def _is_web_url(url: str) -> bool:
    return url.startswith(("https://", "http://"))


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("sitebee.web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals |= {"asset": asset_link, "language_name": language_name, "link_to": link_to}
_templates.filters |= {
    "url_steps": display.url_steps,
    "element_id": display.element_id,
    "heading_html": display.heading_html,
    "last_word_apart": display.last_word_apart,
    "line_html": display.line_html,
    "readable_site": display.readable_site,
    "readable_url": display.readable_url,
    "text_html": display.text_html,
    "way_to_page": display.way_to_page,
    "way_to_section": display.way_to_section,
}
_templates.tests |= {"web_url": _is_web_url}
