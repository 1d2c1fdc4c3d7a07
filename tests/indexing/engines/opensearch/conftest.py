import urllib.error
import urllib.request

import pytest

from tests.website import Reply


@pytest.fixture
def relay(website, opensearch_url, monkeypatch):
    """Stands between sitebee and the real OpenSearch. `meddle(asked, body, forward)` makes each reply."""

    def start(meddle, **options):
        def handle(asked):
            body = asked.body

            def forward(sent=body):
                headers = {"Content-Type": "application/json"}
                request = urllib.request.Request(
                    opensearch_url + asked.path, sent or None, headers, method=asked.connection.command
                )
                try:
                    answer = urllib.request.urlopen(request)
                except urllib.error.HTTPError as error:
                    answer = error
                with answer:
                    return Reply(answer.read(), answer.status, headers)

            return meddle(asked, body, forward)

        server = website(fallback=handle, **options)
        monkeypatch.setenv("SITEBEE_OPENSEARCH_URL", server.origin)
        return server

    for method in ("do_POST", "do_PUT"):
        monkeypatch.setattr(f"tests.website._Handler.{method}", lambda handler: handler.do_GET(), raising=False)
    return start
