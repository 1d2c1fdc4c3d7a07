"""Alembic's entry point. The store hands it a connection that is already in a transaction."""

from alembic import context

from sitebee.indexing.store.schema import metadata

context.configure(context.config.attributes["connection"], target_metadata=metadata, render_as_batch=True)
with context.begin_transaction():
    context.run_migrations()
