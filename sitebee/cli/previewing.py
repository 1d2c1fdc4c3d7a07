"""sitebee preview"""

from argparse import Namespace

from sitebee.cli.output import say, say_json
from sitebee.cli.parser import site_options
from sitebee.preview import preview as read_preview
from sitebee.settings.options import Options


def preview(arguments: Namespace, options: Options) -> None:
    page = read_preview(arguments.address, options, site_options(arguments))
    if arguments.json:
        say_json(page._asdict())
        return
    facts = {"url": page.url, "title": page.title, "date": page.date or "none", "language": page.language or "unknown"}
    for name, value in [*facts.items(), *((name, ", ".join(values)) for name, values in page.fields.items())]:
        say(f"{name}: {value}")
    if page.note:
        say(f"note: {page.note}")
    say(f"\n{page.markdown.expandtabs(4)}")
