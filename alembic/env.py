"""Run by `scrapai.store.migrations`, inside a transaction that it has opened."""

from alembic import context
from scrapai.store.tables import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    render_as_batch=True,
)
context.run_migrations()
