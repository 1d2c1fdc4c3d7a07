"""Lets a refusal reach a client that sends its whole body before it reads, as Python's urllib does.

Closing a connection with unread bytes resets it, and the answer is lost. See RFC 9112, section 9.6.
"""

import asyncio
from contextlib import suppress

from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_BYTES, MOST_SECONDS = 256 * 2**20, 10


class Draining:
    """The answer goes out at once. Only its end, on which the server may close, waits for the rest of the body."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_more = True

        async def receive_and_note() -> Message:
            nonlocal has_more
            message = await receive()
            has_more = message.get("more_body", False)
            return message

        async def send_then_drain(message: Message) -> None:
            if not has_more or message["type"] != "http.response.body" or message.get("more_body"):
                return await send(message)
            await send({**message, "more_body": True})
            drained = 0
            with suppress(TimeoutError):
                async with asyncio.timeout(MOST_SECONDS):
                    while has_more and drained <= MOST_BYTES:
                        drained += len((await receive_and_note()).get("body", b""))
            return await send({"type": "http.response.body"})

        await self._app(scope, receive_and_note, send_then_drain)
