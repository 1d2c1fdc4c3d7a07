"""Requests to OpenSearch. Whatever is short of a whole answer becomes IndexUnavailable."""

import logging
import time
from typing import Any

import msgspec

from sitebee.indexing.engines import IndexUnavailable
from sitebee.settings import SitebeeError
from sitebee.settings.options import Options

try:
    from opensearchpy import JSONSerializer, OpenSearch, exceptions
except ImportError:
    raise SitebeeError("OpenSearch needs sitebee's `cluster` extra.") from None

Json = dict[str, Any]
TOO_MANY_REQUESTS = 429
_PASSING = (TOO_MANY_REQUESTS, 500, 502, 503, 504)  # as while a node's loss is being noticed
_READ_PAUSES = (0.1, 0.4, 1.0)
WRITE_PAUSES = (0.25, 0.5, 1, 2, 4, 8, 16)

# It logs each failed attempt with a traceback, including those that a retry makes good.
logging.getLogger("opensearch").setLevel(logging.ERROR)


class NoSuchIndex(IndexUnavailable):
    pass


class _QuickSerializer(JSONSerializer):
    def loads(self, s: str) -> Any:
        try:
            return msgspec.json.decode(s)
        except msgspec.DecodeError as error:
            raise exceptions.SerializationError(s, error) from None

    def dumps(self, data: Any) -> Any:
        return data if isinstance(data, bytes) else msgspec.json.encode(data)


class Client:
    def __init__(self, options: Options, *, writes: bool = False) -> None:
        self.alias, self._pauses = options.opensearch_index, WRITE_PAUSES if writes else _READ_PAUSES
        nodes = options.opensearch_url.replace(",", " ").split()
        if not all(node.startswith(("http://", "https://")) for node in nodes):
            raise SitebeeError("SITEBEE_OPENSEARCH_URL must look like https://host:9200, with commas between nodes.")
        login: Json = {"http_auth": (options.opensearch_user, options.opensearch_password)}
        try:
            self._client = OpenSearch(
                nodes,
                ca_certs=options.opensearch_ca_file or None,
                timeout=300 if writes else options.timeout,
                max_retries=len(nodes),
                retry_on_status=(),
                pool_maxsize=50,
                serializer=_QuickSerializer(),
                **login if options.opensearch_user else {},
            )
        except (ValueError, exceptions.ImproperlyConfigured):
            raise SitebeeError("SITEBEE_OPENSEARCH_URL, or the CA file for it, cannot be used.") from None

    def close(self) -> None:
        self._client.close()

    def call(self, method: str, path: str, body: Json | bytes | None = None, **parameters: str) -> Json:
        for pause in (*self._pauses, None):
            try:
                answer: Json = self._client.transport.perform_request(method, path, parameters, body)
            except exceptions.SSLError:
                raise IndexUnavailable("OpenSearch's TLS certificate was refused. See opensearch_ca_file.") from None
            except exceptions.ConnectionError:
                raise IndexUnavailable("OpenSearch cannot be reached.") from None
            except exceptions.TransportError as error:
                if error.error == "index_not_found_exception":
                    raise NoSuchIndex(
                        f"OpenSearch has no index {self.alias}. Make it with `sitebee rebuild`."
                    ) from None
                problem = f"OpenSearch answered {error.status_code} ({str(error.error)[:200]})."
                if error.status_code not in _PASSING:
                    raise IndexUnavailable(problem) from None
            except exceptions.SerializationError:
                raise IndexUnavailable("The server at SITEBEE_OPENSEARCH_URL is not OpenSearch.") from None
            else:
                if not (answer.get("timed_out") or answer.get("_shards", {}).get("failed")):
                    return answer
                problem = "Some of OpenSearch's shards did not answer."
            time.sleep(pause or 0)
        raise IndexUnavailable(problem)

    def search(self, body: Json, index: str = "") -> Json:
        return self.call("POST", f"/{index or self.alias}/_search", body, allow_partial_search_results="false")
