"""The owner's sign-ins. They are kept in the store, and end when the admin token changes."""

import hmac
import secrets
import time

import sqlalchemy as sa
from starlette.exceptions import HTTPException

from sitebee.indexing.store.database import Store
from sitebee.web.tables import admin_sessions
from sitebee.web.visitors import RateLimit

SESSION_SECONDS = 12 * 3600
_SIGN_INS = RateLimit("sign in", most=10, seconds=900)


def sign_in(store: Store, token: str, address: str) -> str | None:
    """A new session, or None for the wrong token."""
    with store.write() as db:
        if not _SIGN_INS.take(db, address):
            raise HTTPException(429, "Too many wrong tokens. Try again in 15 minutes.", {"Retry-After": "900"})
        if not is_same_secret(token, store.options.admin_token):
            return None
        _SIGN_INS.reset(db, address)
        session, now = secrets.token_urlsafe(32), time.time()
        db.execute(admin_sessions.delete().where(admin_sessions.c.expires_at < now))
        db.execute(admin_sessions.insert().values(digest=_digest(store, session), expires_at=now + SESSION_SECONDS))
    return session


def is_signed_in(store: Store, session: str) -> bool:
    query = sa.select(admin_sessions.c.expires_at).where(admin_sessions.c.digest == _digest(store, session))
    with store.read() as db:
        return bool((db.scalar(query) or 0) > time.time())


def sign_out(store: Store, session: str) -> None:
    with store.write() as db:
        db.execute(admin_sessions.delete().where(admin_sessions.c.digest == _digest(store, session)))


def form_token(session: str) -> str:
    """Sent with each change. Another site cannot read it, and so cannot forge one."""
    return hmac.new(session.encode(), b"form", "sha256").hexdigest()


def is_same_secret(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())


def _digest(store: Store, session: str) -> str:
    return hmac.new(store.options.admin_token.encode(), session.encode(), "sha256").hexdigest()
