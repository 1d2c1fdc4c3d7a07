"""Sign-ins of the owner and of staff. They are kept in the store, and end when their secret changes."""

import hmac
import secrets
import time
from collections.abc import Callable
from typing import NamedTuple

import sqlalchemy as sa
from starlette.requests import Request
from starlette.responses import Response

from sitebee.indexing.store.database import Store
from sitebee.settings import SitebeeError
from sitebee.settings.options import Options
from sitebee.settings.site_options import DAY
from sitebee.web.analytics.visitors import RateLimit
from sitebee.web.tables import sessions

LOCK_OUT_SECONDS = 900
_MOST_GUESSES = 10


class LockedOut(SitebeeError):
    """The visitor has guessed wrong too often."""


class Role(NamedTuple):
    cookie: str
    secret: Callable[[Options], str]
    seconds: int
    follows_links: bool  # whether someone who arrives by a link from another site is still signed in

    def sign_in(self, store: Store, given: str, address: str) -> str | None:
        """A new session, or None for the wrong secret. Raises LockedOut."""
        guesses = RateLimit(self.cookie, _MOST_GUESSES, LOCK_OUT_SECONDS)
        with store.write() as db:
            if not guesses.take(db, address):
                raise LockedOut
            # A secret that is pasted often brings a space with it.
            if not (given.strip() and is_same_secret(given.strip(), self.secret(store.options).strip())):
                return None
            guesses.reset(db, address)
            session, now = secrets.token_urlsafe(32), time.time()
            db.execute(sessions.delete().where(sessions.c.expires_at < now))
            db.execute(sessions.insert().values(digest=self._digest(store, session), expires_at=now + self.seconds))
        return session

    def session_of(self, request: Request) -> str:
        return request.cookies.get(self.cookie, "")

    def is_signed_in(self, store: Store, session: str) -> bool:
        query = sa.select(sessions.c.expires_at).where(sessions.c.digest == self._digest(store, session))
        with store.read() as db:
            return bool((db.scalar(query) or 0) > time.time())

    def sign_out(self, store: Store, session: str) -> None:
        with store.write() as db:
            db.execute(sessions.delete().where(sessions.c.digest == self._digest(store, session)))

    def set_cookie(self, response: Response, request: Request, options: Options, session: str) -> None:
        """An empty session deletes it."""
        set_cookie(response, request, options, self.cookie, session, self.seconds, follows_links=self.follows_links)

    def _digest(self, store: Store, session: str) -> str:
        """Options keep the two roles' secrets apart, so a session of one is none of the other."""
        return hmac.new(self.secret(store.options).encode(), session.encode(), "sha256").hexdigest()


OWNER = Role("sitebee_admin", lambda options: options.admin_token, 12 * 3600, follows_links=False)
STAFF = Role("sitebee_staff", lambda options: options.staff_password, 30 * DAY, follows_links=True)


def set_cookie(
    response: Response,
    request: Request,
    options: Options,
    name: str,
    value: str,
    seconds: int,
    *,
    follows_links: bool = False,
) -> None:
    response.set_cookie(
        name,
        value,
        seconds if value else 0,
        path=None,  # a browser then keeps it to the folder it sees us in, whatever a proxy has cut off
        secure=request.scope["scheme"] == "https" or options.public_url.startswith("https:"),
        httponly=True,
        samesite="lax" if follows_links else "strict",
    )


def form_token(session: str) -> str:
    """Sent with each change. Another site cannot read it, and so cannot forge one."""
    return hmac.new(session.encode(), b"form", "sha256").hexdigest()


def is_same_secret(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())
