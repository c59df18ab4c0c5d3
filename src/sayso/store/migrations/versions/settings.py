"""Add the settings of the whole site."""

from alembic import op
from sqlalchemy import BigInteger, Column, Integer, LargeBinary, String, Text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    name = Text().with_variant(Text(collation="C"), "postgresql")
    op.create_table(
        "settings",
        Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
        Column("name", name, nullable=False, unique=True),
        Column("master_key_id", String(16), nullable=False),
        Column("version", String(16), nullable=False),
        Column("filler", Text, nullable=False),
        Column("wrapped_key", LargeBinary, nullable=False),
        Column("sealed", LargeBinary, nullable=False),
    )
