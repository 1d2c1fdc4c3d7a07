"""Telling visitors apart without keeping their addresses.

A pseudonym is a few bits of a keyed hash of an address and a purpose. Tens of thousands of addresses share each
pseudonym, so even the key does not turn one back into an address, and pseudonyms for two purposes cannot be linked.
"""

import hmac
import os
import time
from typing import NamedTuple

import sqlalchemy as sa

from sitebee.web.serving.security import subscriber
from sitebee.web.tables import attempts, insert_into, secrets

_PSEUDONYM_BYTES = 2
_IS_KEY = secrets.c.name == "visitors"


def pseudonym_key(db: sa.Connection) -> bytes:
    """Needs a write transaction. Until that ends, it keeps other nodes that ask for the key waiting."""
    insert = insert_into(db, secrets).values(name="visitors", value=os.urandom(32))
    db.execute(insert.on_conflict_do_update(index_elements=["name"], set_={"value": secrets.c.value}))
    return bytes(db.execute(sa.select(secrets.c.value).where(_IS_KEY)).scalar_one())


def pseudonym(key: bytes, address: str, purpose: str) -> int:
    return int.from_bytes(hmac.digest(key, f"{subscriber(address)} {purpose}".encode(), "sha256")[:_PSEUDONYM_BYTES])


class RateLimit(NamedTuple):
    action: str
    most: int
    seconds: float

    def take(self, db: sa.Connection, address: str) -> bool:
        """Use up one of a visitor's turns, in a write transaction. False if none is left."""
        visitor, now = pseudonym(pseudonym_key(db), address, self.action), time.time()
        db.execute(attempts.delete().where(attempts.c.expires_at < now))
        used = sa.select(sa.func.count()).where(attempts.c.action == self.action, attempts.c.mark == visitor)
        if db.execute(used).scalar_one() >= self.most:
            return False
        db.execute(attempts.insert().values(action=self.action, mark=visitor, expires_at=now + self.seconds))
        return True

    def reset(self, db: sa.Connection, address: str) -> None:
        visitor = pseudonym(pseudonym_key(db), address, self.action)
        db.execute(attempts.delete().where(attempts.c.action == self.action, attempts.c.mark == visitor))
