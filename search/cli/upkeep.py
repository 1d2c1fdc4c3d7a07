"""sitebee export, rebuild and backup"""

import sys
from argparse import Namespace
from pathlib import Path

import msgspec

from indexing.indexer import update_index
from indexing.store.database import Store
from search.cli.output import say
from search.stored import all_pages
from settings.options import load_options


def export(arguments: Namespace) -> None:
    with Store(load_options()) as store:
        for page in all_pages(store):
            if arguments.format == "raw":
                line = "\x03".join([page.title, page.text.replace("\n", " "), page.url]).encode()
            else:
                line = msgspec.json.encode(page)
            sys.stdout.buffer.write(line + b"\n")


def rebuild(arguments: Namespace) -> None:
    with Store(load_options()) as store:
        update_index(store, rebuild=True)
    say("Rebuilt the index.")


def backup(arguments: Namespace) -> None:
    with Store(load_options()) as store:
        store.back_up(Path(arguments.file))
    say(f"Wrote {arguments.file}.")
