"""The documents' index, by document instead of by section. Stored texts are indexed again at their next search."""

import sqlalchemy as sa
from alembic import context, op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    if op.get_context().dialect.name != "postgresql":
        return
    op.drop_table("document_vocabulary", if_exists=True)
    op.drop_table("document_sections", if_exists=True)
    op.create_table(
        "document_postings",
        sa.Column("term", sa.BigInteger, nullable=False),
        sa.Column("document_id", sa.Text, nullable=False),
        sa.Column("in_card", sa.Integer, nullable=False),
        sa.Column("times", sa.Integer, nullable=False),
        sa.Column("most", sa.Integer, nullable=False),
        sa.Column("passages", sa.LargeBinary, nullable=False),
    )
    # No primary key: PostgreSQL stores a repeated key once, so these two are a fifth of its size.
    op.create_index("ix_document_postings_term", "document_postings", ["term"])
    op.create_index("ix_document_postings_document_id", "document_postings", ["document_id"])


def downgrade() -> None:
    if op.get_context().dialect.name == "postgresql":
        op.drop_table("document_postings")
        context.script.get_revision("0002").module._create_index()
