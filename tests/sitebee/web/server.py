"""The app on a real uvicorn, in a thread of the test's own process."""

import socket
import threading
import time

import httpx
import uvicorn
from parsel import Selector

from sitebee.settings.options import load_options
from sitebee.web import create_app
from sitebee.web.serving.connections import limited_protocol

TOKEN = "a token for tests"


class Server:
    def __init__(self, data, wrap=lambda app: app, patience=30, **options):
        self.options = load_options(data=str(data), **options)
        self._app = create_app(self.options)
        self.backend = self._app.state.backend
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/"
        config = uvicorn.Config(
            wrap(self._app),
            http=limited_protocol(500, patience),
            log_config=None,
            access_log=False,
            ws="none",
            lifespan="off",
        )
        self._uvicorn = uvicorn.Server(config)
        self.thread = threading.Thread(target=self._uvicorn.run, args=([self._listener],), daemon=True)
        self.thread.start()
        self.client = httpx.Client(base_url=self.url, verify=False, timeout=30)

    def get(self, path, headers=None, visitor=1, **parameters):
        return self.client.get(path, params=parameters or None, headers=_from(visitor) | (headers or {}))

    def post(self, path, headers=None, visitor=1, **fields):
        return self.client.post(path, data=fields, headers=_from(visitor) | (headers or {}))

    def stop(self):
        """Every search has been saved by the time that this returns."""
        self.client.close()
        self._uvicorn.should_exit = True
        self.backend.close()


def _from(visitor):
    """As a proxy on this machine would report a visitor."""
    return {"X-Forwarded-For": f"192.0.2.{visitor}" if isinstance(visitor, int) else visitor}


def select(response, css):
    return Selector(response.text, type="html").css(css)


def texts(response, css):
    return [node.xpath("normalize-space()").get() for node in select(response, css)]


def eventually(look):
    """The first true answer of `look`."""
    deadline = time.monotonic() + 30
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found
