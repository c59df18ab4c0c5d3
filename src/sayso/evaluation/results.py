"""Score files with labels, ours or another system's, as arrays."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sayso.errors import InvalidInput
from sayso.evaluation.layouts import NO_SCORE, Label, label_of, score_layout
from sayso.evaluation.tables import Table, read_table
from sayso.units import Bools, Floats, Ints

DECISIONS = ("accept", "reject", "retry")


@dataclass(frozen=True)
class Results:
    """Every array is (trials,). A missing score is NaN, and a missing column is None.

    `claims` numbers the speaker whom a trial's model belongs to, and `voices` the one who is
    heard. Where the file does not tell who an impostor is, the voice repeats the claim.
    """

    path: Path
    labelled: dict[Label, Bools]
    speaker_scores: Floats
    text_scores: Floats | None
    accepted: Bools | None
    claims: Ints | None
    voices: Ints | None

    @property
    def retries(self) -> Bools:
        return np.isnan(self.speaker_scores)


def read_results(path: Path) -> Results:
    table = read_table(path, ("speaker_score", "label"), layout=score_layout)
    labels = table.parse("label", _label)
    labelled = {kind: _where(table, "label", [each is kind for each in labels]) for kind in Label}
    speaker, text = _scores(table, "speaker_score"), _scores(table, "text_score")
    accepted = None
    if any(table["decision"].values):
        decisions = table.parse("decision", _decision)
        accepted = _where(table, "decision", [each == "accept" for each in decisions])
        retries = _where(table, "decision", [each == "retry" for each in decisions])
        _refuse(table, np.isnan(speaker) & ~retries, "no speaker_score, yet not a retry")
        speaker[retries] = np.nan
    has_text = not np.isnan(text).all()
    if has_text:
        _refuse(table, np.isnan(text) & ~np.isnan(speaker), "no text_score, yet not a retry")
        text[np.isnan(speaker)] = np.nan
    claims, voices = _speakers(table, own=~labelled[Label.IMPOSTOR])
    return Results(path, labelled, speaker, text if has_text else None, accepted, claims, voices)


def _where(table: Table, name: str, chosen: list[bool]) -> Bools:
    return np.array(chosen)[table[name].codes]


def _refuse(table: Table, rows: Bools, cause: str) -> None:
    if rows.any():
        raise table.fault(np.argmax(rows), cause)


def _label(cell: str) -> Label:
    if label := label_of(cell):
        return label
    raise InvalidInput(f"expected target, impostor, wrong-text, nontarget, 1 or 0, not {cell!r}")


def _decision(cell: str) -> str:
    if cell.lower() not in DECISIONS:
        raise InvalidInput(f"expected accept, reject or retry, not {cell!r}")
    return cell.lower()


def _scores(table: Table, name: str) -> Floats:
    column = table[name]
    mark = "." if any("." in cell for cell in column.values) else ","  # the decimal mark

    def number(cell: str) -> float:
        if cell.lower() in NO_SCORE:
            return math.nan
        try:
            value = float(cell.replace(mark, ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise InvalidInput(f"expected a number such as -1{mark}25, not {cell!r}")
        return value

    return np.array(table.parse(name, number))[column.codes]


def _speakers(table: Table, own: Bools) -> tuple[Ints, Ints] | tuple[None, None]:
    """Who each trial claims to be, and who is heard, from the `own` trials: not an impostor's.

    Two models are one speaker's if their own trials share a recording or a `speaker` cell.
    """
    unit = next((name for name in ("model", "speaker") if any(table[name].values)), None)
    if unit is None:
        return None, None
    names = table[unit].composed()
    models, leaders = names.codes, list(range(len(names.values)))

    def leader(model: int) -> int:
        while leaders[model] != model:
            leaders[model] = leaders[leaders[model]]  # keeps chains short
            model = leaders[model]
        return model

    owners = {name: _owners(table, name, models, own) for name in ("audio", "speaker")}
    for owner in owners.values():
        linked = own & (owner >= 0) & (owner != models)
        for model, other in set(zip(models[linked].tolist(), owner[linked].tolist(), strict=True)):
            leaders[leader(model)] = leader(other)
    speakers = np.array([leader(model) for model in range(len(leaders))])
    return speakers[models], speakers[np.where(owners["audio"] >= 0, owners["audio"], models)]


def _owners(table: Table, name: str, models: Ints, own: Bools) -> Ints:
    """For each row (rows,), a model that has the row's cell in one of its own trials, or -1."""
    column = table[name].composed()
    owners = np.full(len(column.values), -1)
    owners[column.codes[own]] = models[own]
    owners[[not cell for cell in column.values]] = -1
    return owners[column.codes]
