"""Limits on the connections of `sitebee serve`. By itself, uvicorn waits for ever for the rest of a request."""

import asyncio
from typing import Any, ClassVar

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

from sitebee.indexing.runtime.event_loop import raise_file_limit
from sitebee.web.serving.security import PEER, subscriber

MOST_CONNECTIONS = 2048
PATIENCE_SECONDS = 30  # for a client to take one answer and send its next request whole
_PARTING_SECONDS = 1  # the same, once the server is stopping
LARGEST_HEAD = 128 * 1024  # bytes
MOST_PIPELINED = 100


def connection_limit() -> int:
    """Half of the open files are kept for the index and the store."""
    return min(MOST_CONNECTIONS, raise_file_limit(2 * MOST_CONNECTIONS) // 2)


def limited_protocol(most_connections: int, patience: float = PATIENCE_SECONDS) -> type[asyncio.Protocol]:
    """For the `http` setting of one uvicorn server."""
    return type("Connection", (_Connection,), {"most": most_connections, "patience": patience, "stalled": {}})


class _Connection(HttpToolsProtocol):
    """It is stalled whenever the next move is the client's. Only then can it time out, or be closed to make room."""

    most: ClassVar[int]
    patience: float
    stalled: ClassVar[dict[str, dict["_Connection", asyncio.TimerHandle]]]  # by address, oldest first

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._address = subscriber(self.client[0]) if self.client else ""
        self._unanswered = self._head_bytes = 0
        self._exchanges: list[RequestResponseCycle] = []
        self._stall()
        if len(self.connections) > self.most:
            of_greediest_address = max(self.stalled.values(), key=len)
            next(iter(of_greediest_address))._drop()

    def connection_lost(self, exc: Exception | None) -> None:
        self._resume()
        # uvicorn tells only the last of several pipelined requests, and the first then writes to a closed socket.
        for exchange in self._exchanges:
            exchange.disconnected = True
            exchange.message_event.set()
        super().connection_lost(exc)

    def on_headers_complete(self) -> None:
        self.scope[PEER] = self.client[0] if self.client else ""  # type: ignore[typeddict-unknown-key]
        super().on_headers_complete()
        self._exchanges = [old for old in (*self._exchanges, self.cycle) if old and not old.response_complete]

    def data_received(self, data: bytes) -> None:
        self._head_bytes += len(data)
        super().data_received(data)
        if self._unanswered > MOST_PIPELINED:
            self._drop()
        elif self._head_bytes > LARGEST_HEAD and not self.transport.is_closing():
            self.send_400_response("The request's headers are too large.")

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._head_bytes = 0
        self._unanswered += 1
        if self._unanswered > 0 and not self.flow.write_paused:
            self._resume()
        super().on_message_complete()

    def on_response_complete(self) -> None:
        self._unanswered -= 1
        self._resume()
        if self._unanswered <= 0 or self.flow.write_paused or self.transport.is_closing():
            self._stall()
        super().on_response_complete()

    def pause_writing(self) -> None:
        self._stall()
        super().pause_writing()

    def shutdown(self) -> None:
        """A client that never ends its request, or never takes the answer, must not hold the server up."""
        self.patience = _PARTING_SECONDS
        if self in self.stalled.get(self._address, ()):
            self._resume()
            self._stall()
        super().shutdown()

    def _stall(self) -> None:
        if self in self.connections and self not in self.stalled.get(self._address, ()):
            self.stalled.setdefault(self._address, {})[self] = self.loop.call_later(self.patience, self._drop)

    def _resume(self) -> None:
        if timer := self.stalled.get(self._address, {}).pop(self, None):
            timer.cancel()
            if not self.stalled[self._address]:
                del self.stalled[self._address]

    def _drop(self) -> None:
        self._resume()
        self.transport.abort()
