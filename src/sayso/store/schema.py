"""The tables. Times are seconds since 1970; rows with an `expires_at` are swept after it."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    false,
)

REVISION = "0003"  # the newest in migrations/versions, known here so that Alembic need not load

Id = BigInteger().with_variant(Integer, "sqlite")
Name = Text().with_variant(Text(collation="C"), "postgresql")  # one order on both databases

# SQLite zeroes a row that is deleted, but not the copies of its start that it left behind when it
# moved the row. What overflows a page never moves, so a page of this comes before all ciphertext.
FILLER = " " * 4096

metadata = MetaData()

# One row: the master key that wraps the keys of new profiles.
master_key = Table("master_key", metadata, Column("id", String(16), primary_key=True))

profiles = Table(
    "profiles",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Name, nullable=False, unique=True),
    Column("used_at", Double, nullable=False),
    Column("master_key_id", String(16), nullable=False),
    Column("filler", Text, nullable=False, default=FILLER),
    Column("wrapped_key", LargeBinary, nullable=False),
    Column("state", LargeBinary, nullable=False),
)

# One narrow row a profile, to search by. All but the names are null until a verifier has read it.
listing = Table(
    "listing",
    metadata,
    Column(
        "name",
        Name,
        ForeignKey(profiles.c.name, ondelete="CASCADE", onupdate="CASCADE"),
        primary_key=True,
    ),
    Column("folded", Name, nullable=False),
    Column("failures", Integer, index=True),
    Column("locked_until", Double),
    Column("drifting", Boolean),
    Column("unfinished_until", Double),
    sqlite_with_rowid=False,
)

# A profile's takes, voiceprint and the rest of `Kind`.
records = Table(
    "records",
    metadata,
    Column("id", Id, primary_key=True),
    Column("profile_id", ForeignKey(profiles.c.id, ondelete="CASCADE"), nullable=False),
    Column("kind", String(16), nullable=False),
    Column("label", String(64), nullable=False),
    Column("expires_at", Double, index=True),
    Column("filler", Text, nullable=False, default=FILLER),
    Column("sealed", LargeBinary, nullable=False),
    Index("ix_records_profile", "profile_id", "kind", "label", unique=True),
)

# What belongs to the whole site, such as its encoder. A row's key is wrapped as a profile's is.
settings = Table(
    "settings",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Name, nullable=False, unique=True),
    Column("master_key_id", String(16), nullable=False),
    Column("version", String(16), nullable=False),  # differs after every change
    Column("filler", Text, nullable=False, default=FILLER),
    Column("wrapped_key", LargeBinary, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
)

# The audit log. It goes by name, so that it outlives the profile.
events = Table(
    "events",
    metadata,
    Column("id", Id, primary_key=True),
    Column("at", Double, nullable=False, index=True),
    Column("name", Name),
    Column("action", String(16), nullable=False),
    Column("reason", String(32)),
    Column("attempt", String(32)),
    Column("speaker_score", Double),
    Column("text_score", Double),
    Column("detail", Text),
    Column("key_id", String(16)),
    Column("note", LargeBinary),  # sealed under the profile's key
    Column("erased", Boolean, nullable=False, server_default=false()),  # its profile has been
    Index("ix_events_name", "name", "id"),
)

# Attempts that are only counted, by period, so that no flood of them can fill the disk.
tallies = Table(
    "tallies",
    metadata,
    Column("at", Double, primary_key=True),
    Column("action", String(16), primary_key=True),
    Column("reason", String(32), primary_key=True),
    Column("attempts", BigInteger, nullable=False),
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", String(16), primary_key=True),
    Column("digest", LargeBinary, nullable=False, unique=True),
    Column("label", Text, nullable=False),
    Column("role", String(16), nullable=False),
    Column("created_at", Double, nullable=False),
    Column("revoked_at", Double),
)

calls = Table(
    "calls",
    metadata,
    Column("id", String(36), primary_key=True),
    Column("token_digest", LargeBinary, nullable=False, unique=True),
    Column("key_id", String(16), nullable=False),
    Column("profile_id", ForeignKey(profiles.c.id, ondelete="CASCADE"), nullable=False, index=True),
    Column("request", Text, nullable=False),
    Column("state", String(16), nullable=False),
    Column("outcome", Text),
    Column("deadline", Double, nullable=False),
    Column("expires_at", Double, nullable=False, index=True),
)
