"""The store's pins and synonyms, and the copy of them that local searches read."""

import shutil

import msgspec
import sqlalchemy as sa

from sitebee.indexing.store.database import STORE_FILE, Store
from sitebee.indexing.store.schema import steering_rules
from sitebee.settings import StoreError
from sitebee.settings.steering_rules import RULES_FILE, Rule, Rules


def all_rules(db: sa.Connection) -> Rules:
    return tuple(Rule(*row) for row in db.execute(steering_rules.select().order_by(steering_rules.c.id)))


def add_rule(store: Store, kind: str, query: str, target: str) -> bool:
    """False if it is there already."""
    values = {"kind": kind, "query": query, "target": target}
    with store.write() as db:
        if db.execute(steering_rules.select().filter_by(**values)).first():
            return False
        db.execute(steering_rules.insert().values(values))
        _write_copy(store, db)
    return True


def delete_rule(store: Store, rule_id: int) -> Rule | None:
    with store.write() as db:
        row = db.execute(steering_rules.select().filter_by(id=rule_id).with_for_update()).first()
        db.execute(steering_rules.delete().filter_by(id=rule_id))
        _write_copy(store, db)
    return None if row is None else Rule(*row)


def copy_rules(store: Store) -> None:
    """For a store that has been restored from a backup."""
    with store.write() as db:
        _write_copy(store, db)


def _write_copy(store: Store, db: sa.Connection) -> None:
    """Within the transaction, so that writers take turns, and a failure changes nothing."""
    if not store.is_sqlite:
        return
    path, rules = store.options.data_dir / RULES_FILE, all_rules(db)
    try:
        if not rules:
            path.unlink(missing_ok=True)
            return
        draft = path.with_suffix(".new")
        draft.write_bytes(msgspec.json.encode(rules))
        shutil.copymode(path.with_name(STORE_FILE), draft)
        draft.replace(path)
    except OSError as error:
        raise StoreError(f"Cannot write {path}: {error.strerror}.") from None
