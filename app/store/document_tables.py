"""The document tables that both databases share, and the rows that go into them."""

from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from sqlalchemy import JSON, BigInteger, Column, Date, ForeignKey, Integer, LargeBinary, MetaData, Table, Text

from app.domain.notice import Notice
from app.store.columns import Moment

# A posting's passages are an `array` of this type. Each item is `number * TIMES_LIMIT + times`.
PACKED_AS = "I"
TIMES_LIMIT = 8

# Apart from the other tables: embedded, these live in a file of their own, which `ask` and `serve` share.
metadata = MetaData()

collections = Table(
    "document_collections",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, index=True),  # null for a folder
    Column("name", Text, nullable=False),
)

documents = Table(
    "documents",
    metadata,
    Column("id", Text, primary_key=True),
    Column("collection_id", ForeignKey(collections.c.id, ondelete="CASCADE"), nullable=False, index=True),
    Column("name", Text, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("stamp", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("problem", Text),
    Column("title", Text, nullable=False),
    Column("language", Text, nullable=False),
    Column("published_at", Date),
    Column("indexed_at", Moment, nullable=False),
    Column("sections", Integer, nullable=False),  # its passages
    Column("length", BigInteger, nullable=False),
    Column("warnings", JSON(none_as_null=True)),
)

# A text is one part. Only one that was stored before documents were kept whole has several.
parts = Table(
    "document_parts",
    metadata,
    Column("document_id", ForeignKey(documents.c.id, ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("first_page", Integer, nullable=False),
    Column("page_starts", JSON, nullable=False),
    Column("text", Text, nullable=False),
)

# No foreign key: checking one for each row would double the time to index.
postings = Table(
    "document_postings",
    metadata,
    Column("term", BigInteger, primary_key=True),
    Column("document_id", Text, primary_key=True, index=True),
    Column("in_card", Integer, nullable=False),
    Column("times", Integer, nullable=False),
    Column("most", Integer, nullable=False),
    Column("passages", LargeBinary, nullable=False),
    sqlite_with_rowid=False,
)


class Posting(NamedTuple):
    """One term of one document. A term is a number, so nothing that a user types is ever read as query syntax."""

    term: int
    in_card: int  # its weight in the title or the path, if it is there
    times: int
    most: int  # times in one passage
    passages: bytes  # those that hold it, or stand under it


@dataclass(frozen=True)
class Entry:
    """A file, ready to be stored. One that could not be read has a `problem`, so that it is not tried again."""

    name: str
    size: int
    digest: str  # of its bytes
    stamp: str = ""  # changes whenever the index's version does, or a file in a folder may have
    problem: str | None = None
    title: str = ""
    language: str = ""
    published_at: date | None = None
    text: str = ""
    page_starts: list[int] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)
    passages: int = 0
    postings: list[Posting] = field(default_factory=list)
