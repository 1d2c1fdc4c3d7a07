"""sitebee export, rebuild and backup"""

import sys
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from msgspec.structs import replace

from sitebee.cli.output import say
from sitebee.indexing.indexer import update_index
from sitebee.indexing.store import changes
from sitebee.indexing.store.database import STORE_FILE, Store
from sitebee.search.stored import all_pages
from sitebee.settings import SitebeeError
from sitebee.settings.options import Options


def export(arguments: Namespace, options: Options) -> None:
    with Store(options) as store:
        for page in all_pages(store):
            if arguments.format == "raw":
                line = "\x03".join([page.title, page.text.replace("\n", " "), page.url]).encode()
            else:
                line = msgspec.json.encode(page)
            sys.stdout.buffer.write(line + b"\n")


def rebuild(arguments: Namespace, options: Options) -> None:
    with Store(options) as store:
        update_index(store, rebuild=True)
    say("Rebuilt the index.")


def backup(arguments: Namespace, options: Options) -> None:
    target = Path(arguments.file)
    if target.exists():
        raise SitebeeError(f"{target} already exists.")
    if not target.parent.is_dir():
        raise SitebeeError(f"There is no folder {target.parent}.")
    # Only a whole copy gets the name, whatever stops this one.
    with Store(options) as store, TemporaryDirectory(dir=target.parent, prefix=".sitebee-") as scratch:
        store.back_up(copy := Path(scratch, STORE_FILE))
        with Store(replace(options, data=scratch)) as copied, copied.write() as db:
            changes.start_own_history(db)
        copy.rename(target)
    say(f"Wrote {arguments.file}.")
