"""Add the listing of profiles, the tallies, and the key and note of each event."""

from alembic import op
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    String,
    Text,
    false,
)

revision = "0003"
down_revision = "0002"

Name = Text().with_variant(Text(collation="C"), "postgresql")


def upgrade() -> None:
    profile = ForeignKey("profiles.name", ondelete="CASCADE", onupdate="CASCADE")
    op.create_table(
        "listing",
        Column("name", Name, profile, primary_key=True),
        Column("folded", Name, nullable=False),
        Column("failures", Integer, index=True),
        Column("locked_until", Double),
        Column("drifting", Boolean),
        Column("unfinished_until", Double),
        sqlite_with_rowid=False,
    )
    # The rest is in the encrypted state, and the first verifier to open the store fills it in.
    op.execute("INSERT INTO listing (name, folded) SELECT name, name FROM profiles")

    op.create_table(
        "tallies",
        Column("at", Double, primary_key=True),
        Column("action", String(16), primary_key=True),
        Column("reason", String(32), primary_key=True),
        Column("attempts", BigInteger, nullable=False),
    )

    op.add_column("events", Column("key_id", String(16)))
    op.add_column("events", Column("note", LargeBinary))
    op.add_column("events", Column("erased", Boolean, nullable=False, server_default=false()))
    op.create_index("ix_events_at", "events", ["at"])
    op.execute(
        "UPDATE events SET erased = true FROM ("
        "  SELECT name, max(id) AS id FROM events"
        "  WHERE action IN ('delete', 'expire') GROUP BY name"
        ") AS erasure WHERE events.name = erasure.name AND events.id <= erasure.id"
    )

    op.execute("DELETE FROM calls")  # they last ten minutes, and these hold digits in the clear
