"""A document that takes its parser down costs only itself, in a crawl or a folder."""

import asyncio
import os
import signal
import time

from indexing.workers import Workers
from tests.extract.samples import pdf


def parse(document):
    if document == "crashes":
        os.kill(os.getpid(), signal.SIGKILL)
    if document == "hangs":
        time.sleep(600)
    return len(bytearray(2**31)) if document == "balloons" else document


def test_a_parser_that_crashes_hangs_or_balloons_fails_only_its_own_job():
    async def run(documents):
        workers = Workers(1, queued=8, seconds=5, memory=2**30)
        try:
            jobs = (workers.run(f"{__name__}:parse", document) for document in documents)
            return await asyncio.gather(*jobs, return_exceptions=True)
        finally:
            workers.close()

    results = asyncio.run(run(["first", "crashes", "hangs", "balloons", "last"]))
    failures = ["it crashed its worker process", "it took over 5 seconds", "MemoryError"]
    assert list(map(str, results)) == ["first", *failures, "last"]


def test_a_folder_gives_every_type_that_a_crawl_does_despite_its_bad_files(sitebee):
    good = {
        "a.pdf": pdf("readable sheet"),
        "b.txt": "readable notes".encode("utf-16"),
        "c.md": "# readable guide",
        "d.HTM": "<p>readable: пчёлы летают с цветка на цветок".encode("cp1251"),
    }
    sitebee.index(good | {"corrupt.pdf": b"%PDF-1.4 junk", "corrupt.docx": b"PK\x03\x04junk", "noise.html": bytes(99)})
    assert sorted(sitebee.found("readable")) == sorted(good)
    assert sitebee.found("цветок") == ["d.HTM"]
