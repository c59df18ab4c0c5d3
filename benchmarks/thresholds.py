"""Set a model's speaker thresholds from score files, and test the rule on each corpus left out.

python benchmarks/thresholds.py SCORES [--model NAME] [--write FILE]

SCORES holds the SET.tsv that accuracy.py writes. A level's threshold is the lowest at which no set
passes more impostors than the level's ceiling.
"""

import argparse
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from measure import print_table

from sayso.backend.thresholds import Security
from sayso.engine.catalog import load_model, save_model
from sayso.evaluation.tables import read_table
from sayso.training.thresholds import threshold_for


@dataclass(frozen=True)
class Scored:
    name: str
    labels: np.ndarray
    passing: np.ndarray  # each trial's speaker score; minus infinity for wrong words or a retry

    @property
    def corpus(self) -> str:
        """phrase-ar and digits-ar share their speakers; the two English sets do not."""
        task, language, _ = self.name.split("-")
        return f"{task}-en" if language == "en" else language

    def accepted(self, label: str, threshold: float) -> float:
        return float(np.mean(self.passing[self.labels == label] >= threshold))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scores", type=Path)
    parser.add_argument("--model", help="the model that gave the scores")
    parser.add_argument("--write", type=Path, help="save it here, with thresholds from all sets")
    args = parser.parse_args()

    model = load_model(args.model)
    sets = [read(path, model.thresholds.text) for path in sorted(args.scores.glob("*-*-*.tsv"))]
    header = [
        "Set",
        "Threshold",
        "Impostors accepted",
        "Wrong text accepted",
        "Owners not accepted",
    ]
    for level in Security:
        print_table(f"Security {level}, each corpus left out", header, left_out(sets, level))
    marks = {level: fit(sets, level) for level in Security}
    print("\nFrom all sets:", ", ".join(f"{mark:.2f} for {level}" for level, mark in marks.items()))
    if args.write:
        save_model(replace(model, thresholds=model.thresholds.moved_to(marks)), args.write)


def read(path: Path, text_threshold: float) -> Scored:
    table = read_table(path, ("label", "speaker_score", "text_score"))
    speaker, text = (
        np.array([float(cell or "-inf") for cell in table[name]])
        for name in ("speaker_score", "text_score")
    )
    passing = np.where(text >= text_threshold, speaker, -np.inf)
    return Scored(path.stem, np.array(list(table["label"])), passing)


def fit(sets: Iterable[Scored], level: Security) -> float:
    impostors = (each.passing[each.labels == "impostor"] for each in sets)
    return max(threshold_for(scores, level.rate, len(scores)) for scores in impostors)


def left_out(sets: list[Scored], level: Security) -> Iterator[list[str]]:
    for line in ("other", "same"):
        passwords = []
        for each in (each for each in sets if each.name.endswith(line)):
            mark = fit((other for other in sets if other.corpus != each.corpus), level)
            rates = [each.accepted(label, mark) for label in ("impostor", "wrong-text", "target")]
            rates[-1] = 1 - rates[-1]
            passwords += [rates] * (not each.name.startswith("word"))
            yield [each.name, f"{mark:.2f}", *(f"{rate:.2%}" for rate in rates)]
        means = (f"**{rate:.2%}**" for rate in np.mean(passwords, axis=0))
        yield [f"*mean, phrase and digit `-{line}` sets*", "", *means]


if __name__ == "__main__":
    main()
