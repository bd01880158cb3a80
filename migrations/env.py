"""Alembic's entry point, for `deepresearch migrate` and the `alembic` command alike."""

from alembic import context

from app.settings import load_settings
from app.store import keys, responses, shares, table_rows, usage  # noqa: F401  (they add their tables to `metadata`)
from app.store.database import database_url
from app.store.schema import migration_connection
from app.store.tables import metadata


def _is_described(name: str | None, kind: str, _: object) -> bool:
    """Autogenerate must leave alone the tables of the checkpointer and of the document index."""
    return kind != "table" or name in metadata.tables


url = context.config.attributes.get("url") or database_url(load_settings())
with migration_connection(url) as connection:
    context.configure(connection=connection, target_metadata=metadata, include_name=_is_described)
    context.run_migrations()
