"""sitebee remove"""

from argparse import Namespace

from sitebee.cli.output import counted, say
from sitebee.indexing.indexer import update_index
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.lookup import sites_holding, url_of
from sitebee.indexing.store.removals import (
    all_removals,
    is_pattern,
    pages_matching,
    remove_matching,
    remove_pages,
    undo_removals,
)
from sitebee.indexing.urls.identity import alias_key
from sitebee.settings import SitebeeError
from sitebee.settings.options import Options


def remove(arguments: Namespace, options: Options) -> None:
    if bool(arguments.urls) == arguments.list:
        raise SitebeeError("Give the URLs of the pages, or --list to see what has been removed.")
    with Store(options) as store:
        with store.read() as db:
            urls = [url_of(db, given) for given in arguments.urls]
            strangers = [url for url in urls if not sites_holding(db, url)]
        if arguments.list:
            _list(store)
        elif arguments.undo:
            _undo(store, urls)
        elif strangers:
            raise SitebeeError(f"{strangers[0]} is on none of the registered sites. Nothing was removed.")
        else:
            _remove(store, urls)


def _remove(store: Store, urls: list[str]) -> None:
    with store.read() as db:
        patterns = [url for url in urls if is_pattern(db, url)]
    counts = {pattern: remove_matching(store, pattern) for pattern in patterns}
    removed = remove_pages(store, [url for url in urls if url not in counts])
    update_index(store)
    for pattern, count in counts.items():
        say(f"Removed {counted(count, 'page')} like {pattern}, and any more will be kept out")
    for url, along_with, was_indexed, _ in removed:
        if along_with:
            say(f"Removed {url}, which is the same page")
        else:
            say(f"Removed {url}" if was_indexed else f"{url} was not in the index, and will be kept out")
    with store.read() as db:
        for folder in (url for url in urls if url.endswith("/")):
            if count := sum(page.is_indexed for page in pages_matching(db, f"{folder}*")):
                say(f"Still in the index under {folder}: {counted(count, 'page')}. To remove them, give '{folder}*'")


def _undo(store: Store, urls: list[str]) -> None:
    removed = {alias_key(removal.url) for removal in all_removals(store)}
    for url in urls:
        if alias_key(url) not in removed:
            raise SitebeeError(f"{url} has not been removed. `sitebee remove --list` shows what has.")
    undone = undo_removals(store, urls)
    what = "Their pages" if any("*" in url for url in undone) else counted(len(undone), "page")
    say(f"{what} may come back. `sitebee recrawl` fetches them.")


def _list(store: Store) -> None:
    for removal in all_removals(store):
        say(f"{removal.url} (along with {removal.along_with})" if removal.along_with else removal.url)
