"""sitebee move-to-cluster"""

from argparse import Namespace

from msgspec.structs import replace

from sitebee.cli.output import say
from sitebee.indexing.indexer import update_index
from sitebee.indexing.store.moving import copy_store
from sitebee.settings import SitebeeError
from sitebee.settings.options import Options
from sitebee.web.tables import WebStore
from sitebee.web.tables import metadata as web_tables


def move_to_cluster(_: Namespace, options: Options) -> None:
    if not options.database_url:
        raise SitebeeError("Set SITEBEE_DATABASE_URL, and SITEBEE_OPENSEARCH_URL, to the cluster to move into.")
    with WebStore(replace(options, database_url="")) as source, WebStore(options) as target:
        say(f"Copied {copy_store(source, target, web_tables.sorted_tables):,} URLs to {target.name}.")
        update_index(target, rebuild=True)
    say(f"Built the index. {options.data_dir} is unchanged.")
