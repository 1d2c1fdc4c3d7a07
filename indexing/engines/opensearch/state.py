"""The document that says how far the index has got."""

import msgspec

from indexing.cursor import Cursor
from indexing.engines import FORMAT
from indexing.engines.opensearch.client import Client, NoSuchIndex
from indexing.engines.opensearch.documents import STATE_ID
from indexing.engines.tree import Totals


class State(msgspec.Struct):
    format: int
    cursor: Cursor
    everything: Totals
    public: Totals


def read_state(client: Client) -> State:
    hits = client.search({"query": {"ids": {"values": [STATE_ID]}}})["hits"]["hits"]
    if not hits or hits[0]["_source"]["state"]["format"] != FORMAT:
        raise NoSuchIndex(f"The OpenSearch index {client.alias} is from another version. Run `sitebee rebuild`.")
    return msgspec.convert(hits[0]["_source"]["state"], State)
