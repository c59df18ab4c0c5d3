"""Finding profiles without decrypting them: by part of a name, or by how they stand."""

import unicodedata
from dataclasses import dataclass
from typing import Literal, TypeAlias

from sqlalchemy import ColumnElement, Connection, Select, bindparam, func, insert, select, update

from sayso.store.audit import Write
from sayso.store.schema import listing

Filter: TypeAlias = Literal["locked", "failing", "drifting", "unfinished"]

UNKNOWN = listing.c.failures.is_(None)  # migrated or imported, and not yet read by a verifier
RECORD = update(listing).where(listing.c.name == bindparam("named"))

_PLAIN = str.maketrans(  # letters whose marks Unicode does not take apart
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "’": "'"}
)


@dataclass(frozen=True)
class Standing:
    """The part of a profile's state that is also kept in the clear."""

    failures: int = 0
    locked_until: float = 0.0
    drifting: bool = False
    unfinished_until: float = 0.0


def fold(text: str) -> str:
    """Without case or accents."""
    apart = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    return "".join(mark for mark in apart if not unicodedata.combining(mark)).translate(_PLAIN)


def entry(name: str) -> Write:
    return insert(listing), {"name": name, "folded": fold(name)}


def values(name: str, standing: Standing) -> dict[str, object]:
    """For `RECORD`."""
    return {"named": name, "folded": fold(name), **vars(standing)}


def filters(now: float) -> dict[Filter, ColumnElement[bool]]:
    return {
        "locked": listing.c.locked_until > now,
        "failing": listing.c.failures > 0,
        "drifting": listing.c.drifting.is_(True),
        "unfinished": listing.c.unfinished_until > now,
    }


def names(limit: int | None, *conditions: ColumnElement[bool]) -> Select[str]:
    return select(listing.c.name).where(*conditions).order_by(listing.c.name).limit(limit)


def matching(after: str, search: str, only: Filter | None, now: float) -> list[ColumnElement[bool]]:
    conditions = [listing.c.name > after]
    if search:
        conditions.append(listing.c.folded.contains(fold(search), autoescape=True))
    if only:
        conditions.append(filters(now)[only])
    return conditions


def count(connection: Connection, now: float) -> dict[str, int]:
    """How many profiles there are in total, and how many pass each filter."""
    counts = (func.count().filter(passes).label(name) for name, passes in filters(now).items())
    query = select(func.count().label("total"), *counts).select_from(listing)
    return dict(connection.execute(query).one()._asdict())
