"""sitebee export, rebuild, backup and move-to-cluster"""

import sys
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from msgspec.structs import replace

from sitebee.cli.output import counted, say
from sitebee.crawler.report import Report
from sitebee.exporting import llms_txt, write_markdown
from sitebee.indexing.indexer import embed_missing, update_index
from sitebee.indexing.runtime.event_loop import run_to_end
from sitebee.indexing.store import changes
from sitebee.indexing.store.database import STORE_FILE, Store
from sitebee.indexing.store.moving import copy_store
from sitebee.indexing.store.steering_rules import copy_rules
from sitebee.search.stored import Versions, all_pages
from sitebee.settings import SitebeeError
from sitebee.settings.options import Options

_VERSIONS: dict[str, Versions] = {"markdown": "each", "llms-txt": "current"}


def export(arguments: Namespace, options: Options) -> None:
    if arguments.output is not None and arguments.format != "markdown":
        raise SitebeeError("--output goes with --format markdown. The other formats are printed: use > FILE.")
    is_for_publishing = arguments.format in ("markdown", "llms-txt")
    with Store(options) as store:
        pages = all_pages(
            store,
            public_only=is_for_publishing and not arguments.private,
            versions=_VERSIONS.get(arguments.format, "distinct"),
        )
        if arguments.format == "markdown":
            folder = Path(arguments.output or "markdown")
            say(f"Wrote {counted(write_markdown(pages, folder), 'page')} to {folder}.")
            return
        lines: Iterable[bytes]
        if arguments.format == "llms-txt":
            lines = map(str.encode, llms_txt(pages))
        elif arguments.format == "raw":
            lines = ("\x03".join([page.title, page.text.replace("\n", " "), page.url]).encode() for page in pages)
        else:
            lines = map(msgspec.json.encode, pages)
        sys.stdout.buffer.writelines(line + b"\n" for line in lines)


def rebuild(arguments: Namespace, options: Options) -> None:
    with Store(options) as store:
        copy_rules(store)
        update_index(store, rebuild=True)
        notes, problems = run_to_end(embed_missing(store, verbose=True))
    Report(notes=["Rebuilt the index.", *notes], problems=problems).show()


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


def move_to_cluster(_: Namespace, options: Options) -> None:
    from sitebee.web.tables import WebStore, metadata

    if not options.database_url:
        raise SitebeeError("Set SITEBEE_DATABASE_URL, and SITEBEE_OPENSEARCH_URL, to the cluster to move into.")
    with WebStore(replace(options, database_url="")) as source, WebStore(options) as target:
        say(f"Copied {counted(copy_store(source, target, metadata.sorted_tables), 'URL')} to {target.name}.")
        update_index(target, rebuild=True)
    say(f"Built the index. {options.data_dir} is unchanged.")
