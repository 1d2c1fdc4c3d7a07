"""The document that says how far the index has got."""

import msgspec

from sitebee.indexing.engines import FORMAT
from sitebee.indexing.engines.formats import NewerIndex, OlderIndex
from sitebee.indexing.engines.opensearch.client import Client, Json, NoSuchIndex
from sitebee.indexing.engines.opensearch.documents import STATE_ID
from sitebee.indexing.engines.query_parts import Totals
from sitebee.indexing.segment.quantities import Scale
from sitebee.indexing.store.cursor import Cursor

IS_STATE = {"ids": {"values": [STATE_ID]}}


class State(msgspec.Struct):
    format: int
    cursor: Cursor
    everything: Totals
    public: Totals
    scales: dict[str, Scale]
    public_scales: dict[str, Scale]


class _OlderIndex(OlderIndex, NoSuchIndex):
    """To the writer it is as good as none."""


def read_state(client: Client) -> State:
    return state_in(client.search({"query": IS_STATE}), client)


def state_in(answer: Json, client: Client) -> State:
    hits = answer["hits"]["hits"]
    name = f"The OpenSearch index {client.alias}"
    if not hits:
        raise NoSuchIndex(f"{name} is incomplete. Run `sitebee rebuild`.")
    state = hits[0]["_source"]["state"]
    if state["format"] < FORMAT:
        raise _OlderIndex(name, Cursor(*state["cursor"]).store_id)
    if state["format"] > FORMAT:
        raise NewerIndex(name)
    return msgspec.convert(state, State)
