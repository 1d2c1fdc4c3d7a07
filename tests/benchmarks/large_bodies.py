"""Peak memory of a crawl of many sites that each hold two large files.

python -m tests.benchmarks.large_bodies --sites 50 --megabytes 30 --cases pdf pdf-no-length pdf-gzip html sitemap
"""

import argparse
import gzip
import json
import subprocess
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from tests.benchmarks import measure
from tests.indexing.extract.samples import pdf
from tests.website import Reply, Website, page

CASES = ("pdf", "pdf-no-length", "pdf-gzip", "html", "sitemap")
_PDF = {"Content-Type": "application/pdf", "ETag": None}


def large_reply(case, size):
    if case == "html":
        row = '<div class="row"><span style="color:red">Honey</span><img src="/pictures/jar.png" alt=""></div>\n'
        return Reply(page("Stock", row * (size // len(row))))
    if case == "sitemap":
        entry = f"<url><loc>/{'a' * 1000}.png</loc></url>"
        return Reply(f"<urlset>{entry * (size // len(entry))}</urlset>", headers={"Content-Type": "text/xml"})
    body = pdf("Annual report").replace(b"trailer", b"%" + b"x" * size + b"\ntrailer")
    if case == "pdf-gzip":
        return Reply(gzip.compress(body, 1), headers=_PDF | {"Content-Encoding": "gzip"})
    return Reply(body, headers=_PDF | ({"Content-Length": None, "Connection": "close"} if "no-" in case else {}))


def row(case, sites, size):
    reply = large_reply(case, size)
    reply.body = reply.body.encode() if isinstance(reply.body, str) else reply.body
    pages = {"/": page("Home", "Reports", ["/a", "/b"]), "/a": reply, "/b": reply}
    if case == "sitemap":
        pages |= {"/": page("Home", "Reports"), "/robots.txt": "Sitemap: /a\nSitemap: /b"}
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as servers:
        # An address each, since sites that share one take turns.
        hosts = (f"127.0.{number // 250}.{number % 250 + 1}" for number in range(sites))
        urls = [servers.enter_context(closing(Website(pages, host=host))).url for host in hosts]
        cost = measure.sitebee(data := Path(scratch, "data"), "crawl", *urls)
        status = json.loads(subprocess.check_output([measure.SITEBEE, "--data", data, "status", "--json"]))
    return case, sites, sum(site["pages"] for site in status["sites"]), round(cost.megabytes), cost.seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, default=50)
    parser.add_argument("--megabytes", type=int, default=30)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES[:3])
    arguments = parser.parse_args()
    rows = (row(case, arguments.sites, arguments.megabytes * 10**6) for case in arguments.cases)
    measure.table(["case", "sites", "pages", "peak MB", "seconds"], rows)


if __name__ == "__main__":
    main()
