"""How a decision on /admin ends: in a question, or in a notice of what has happened or why nothing has."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import msgspec

from sitebee.crawler.watch import is_watched
from sitebee.indexing.indexer import update_for_visitors
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.runs import Run
from sitebee.reports.effects import Effect
from sitebee.settings import SitebeeError
from sitebee.web.backend import Backend

Form = Mapping[str, str]


class Reason(NamedTuple):
    """Why a site option was refused."""

    message: str
    values: dict[str, str]


class Notice(msgspec.Struct, frozen=True, omit_defaults=True):
    kind: Literal["done", "problem"]
    message: str  # its name in the locale files, which may use the fields below
    subject: str = ""
    detail: str = ""
    count: int = 0
    sequel: str = ""  # the name of a second message
    status: int = 200
    option: str = ""  # the site option that was refused
    reason: Reason | None = None


class Question(NamedTuple):
    message: str
    subject: str
    effect: Effect = Effect()
    remark: str = ""  # the name of a further message
    lesser: str = ""  # an action that would do less, which is offered too
    run: Run | None = None  # whose causes it is about


class Asked(NamedTuple):
    """A form that the owner has sent."""

    backend: Backend
    form: Form
    filters: tuple[str, ...] = ()  # of the search that the page previews

    @property
    def store(self) -> Store:
        return self.backend.store()

    @property
    def is_confirmed(self) -> bool:
        return "confirmed" in self.form

    def text(self, name: str) -> str:
        return self.form.get(name, "")

    def number(self, name: str) -> int:
        if not ((text := self.text(name)).isdecimal() and len(text) < 18):
            raise NotDone(400, "bad_form")
        return int(text)


class NotDone(Exception):
    def __init__(
        self,
        status: int,
        message: str,
        subject: str = "",
        detail: str = "",
        count: int = 0,
        option: str = "",
        reason: Reason | None = None,
    ) -> None:
        self.notice = Notice("problem", message, subject, detail, count, "nothing_changed", status, option, reason)


def to_be_crawled(store: Store, message: str, subject: str, count: int = 0) -> Notice:
    return Notice("done", message, subject, count=count, sequel="crawl_soon" if is_watched(store) else "crawl_waits")


def published(backend: Backend, notice: Notice) -> Notice:
    """The store has changed by now, so a failure here is not one of the decision."""
    try:
        update_for_visitors(backend.store())
    except (SitebeeError, OSError) as error:
        return Notice("problem", "index_behind", notice.subject, str(error), status=503)
    backend.follow_up.ask()
    return notice
