"""Error rates of every set of calls beside the peer's, open-set, as Markdown.

python benchmarks/accuracy.py CALLS SCORES --peer ENCODER.onnx [--encoder ENCODER.onnx]

Each set's scores are kept in SCORES, and a set that is there is not scored again.
"""

import argparse
import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np
from measure import print_table
from open_set import CallSet, Scored, nobody

from sayso.engine.catalog import load_model
from sayso.engine.encoder import with_encoder
from sayso.engine.encoder_files import read_encoder
from sayso.engine.model import Model
from sayso.evaluation.tables import read_table
from sayso.metrics import eer
from sayso.parallel import workers

PASSWORDS = ("phrase-ar", "phrase-zh", "digits-ar", "digits-en")
GROUPS = {
    "changed": [f"{name}-{line}" for name in ("days", "sessions") for line in ("same", "other")],
    "wide": ["days-wide", "sessions-wide"],
    "shared": ["phrase-ar-shared", "phrase-zh-shared"],
    "one sitting, other lines": [f"{name}-other" for name in (*PASSWORDS, "word-en")],
    "one sitting, same line": [f"{name}-same" for name in (*PASSWORDS, "word-en")],
}
BUILT_IN, ALONE, ENCODER = "Built-in", "No cohort", "With the encoder"
AIM = 0.006  # of the impostors, at the 1% level
BEFORE, AFTER = "before", "after"  # one of the owner's calls is added as a take


@dataclass(frozen=True)
class Results:
    """Of one set."""

    peer: np.ndarray  # its score for each row of the trial list
    systems: dict[str, Scored]
    added: dict[tuple[str, str], Scored]  # by system, and BEFORE or AFTER

    def eer(self, system: str | None) -> float:
        """Of a system, or of the peer on the same trials."""
        found = self.systems[system or BUILT_IN]
        return speaker_eer(found, None if system else self.peer[found.rows])

    def ratio(self, system: str) -> float:
        """One perfect set would make a mean 0, so it counts as one owner's call missed."""
        found = self.systems[system]
        least = 1 / len(set(found.rows[found.labels == "target"]))
        return max(self.eer(system), least) / self.eer(None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("calls", type=Path, help="what calls.py wrote")
    parser.add_argument("scores", type=Path)
    parser.add_argument("--peer", type=Path, required=True, help="the peer's ONNX file")
    parser.add_argument("--encoder", type=Path, help="also measure with this one")
    parser.add_argument("--model")
    parser.add_argument("--sets", default="*", help="a pattern, such as 'digits-*'")
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()

    chosen = {folder.name for folder in args.calls.glob(args.sets)}
    names = [name for group in GROUPS.values() for name in group if name in chosen]
    if not names:
        parser.error(f"{args.calls} holds no such sets")
    args.scores.mkdir(parents=True, exist_ok=True)
    with workers(args.jobs) as pool:
        results = dict(zip(names, pool.map(partial(results_of, args), names), strict=True))
    systems, model = list(results[names[0]].systems), load_model(args.model)
    print_table("Speaker EER, percent", ["Set", "Peer", *systems], eer_rows(results, systems))
    for system in systems:
        header = ["Set", "Owners failing the words", "Retries", "Wrong words accepted"]
        for level in "1%", "0.1%":
            header += [f"At {level}: impostors accepted", "owners not accepted"]
        print_table(f"{system}: decisions, percent", header, decision_rows(results, system, model))
    header = ["System", "Level", "Impostors accepted: mean", "Worst set"]
    print_table("The margin set with each corpus left out", header, left_out_rows(results, model))
    header = ["Set", "System", "EER before", "after", "Owners not accepted before", "after"]
    print_table(
        "One call added as a take", [*header, "Impostors accepted after"], added_rows(results)
    )


def results_of(args: argparse.Namespace, name: str) -> Results:
    folder, kept = args.calls / name, args.scores / f"{name}.pickle"
    if not kept.exists():
        models = {BUILT_IN: load_model(args.model)}
        if args.encoder:
            models[ENCODER] = with_encoder(models[BUILT_IN], read_encoder(args.encoder))
        calls = CallSet(folder, models[ENCODER if args.encoder else BUILT_IN])
        systems = {ALONE: calls.score(models[BUILT_IN], nobody)}
        systems |= {system: calls.score(model) for system, model in models.items()}
        added = {}
        if name in GROUPS["changed"]:
            voiceprints, used = calls.with_added_take()
            for system, model in models.items():
                added[system, BEFORE] = systems[system].without(used)
                added[system, AFTER] = calls.score(model, voiceprints=voiceprints).without(used)
        kept.write_bytes(pickle.dumps((systems, added)))
    return Results(peer_scores(args, name), *pickle.loads(kept.read_bytes()))


def peer_scores(args: argparse.Namespace, name: str) -> np.ndarray:
    folder, kept = args.calls / name, args.scores / f"{name}.peer.tsv"
    if not kept.exists():
        import peer

        peer.score(str(args.peer), folder / "enroll.tsv", folder / "trials.tsv", kept)
    return np.array([float(cell) for cell in read_table(kept, ["speaker_score"])["speaker_score"]])


def speaker_eer(found: Scored, scores: np.ndarray | None = None) -> float:
    """A retry counts as the lowest score."""
    scores = np.nan_to_num(found.speaker, nan=-1e6) if scores is None else scores
    return eer(scores[found.labels == "target"], scores[found.labels == "impostor"])


def groups_of(results: dict[str, Results]) -> Iterator[tuple[str, list[str]]]:
    for group, names in GROUPS.items():
        if present := [name for name in names if name in results]:
            yield group, present


def eer_rows(results: dict[str, Results], systems: list[str]) -> Iterator[list[str]]:
    for group, names in groups_of(results):
        for name in names:
            yield [name, *(f"{100 * results[name].eer(each):.1f}" for each in [None, *systems])]
        means = (geometric_mean(results[name].ratio(each) for name in names) for each in systems)
        yield [f"*{group}: over the peer's*", "1", *(f"**{mean:.2f}**" for mean in means)]


def decision_rows(results: dict[str, Results], system: str, model: Model) -> Iterator[list[str]]:
    """Every call of `sessions` has other words, so it has no decisions to count."""
    rates = {
        name: decision_rates(each.systems[system], model)
        for name, each in results.items()
        if not name.startswith("sessions")
    }
    one_sitting = [n for n in rates if n.startswith(PASSWORDS) and n not in GROUPS["shared"]]
    means = {"mean, one-sitting phrases and digits": one_sitting, "mean, all": list(rates)}
    for title, names in means.items():
        if names:
            rates[f"*{title}*"] = list(map(fmean, zip(*map(rates.get, names), strict=True)))
    for name, row in rates.items():
        yield [name, *(f"{100 * rate:.2f}" for rate in row)]


def decision_rates(found: Scored, model: Model) -> list[float]:
    own, impostor, wrong = (found.labels == n for n in ("target", "impostor", "wrong-text"))
    strict = found.accepted & (found.speaker >= model.backend.thresholds["speaker"].at(0.001))
    rates = [
        np.mean(found.text[own] < model.backend.thresholds["text"].standard),
        np.mean(np.isnan(found.speaker[own])),
        np.mean(found.accepted[wrong]),
    ]
    for accepted in found.accepted, strict:
        rates += [np.mean(accepted[impostor]), np.mean(~accepted[own])]
    return rates


def left_out_rows(results: dict[str, Results], model: Model) -> Iterator[list[str]]:
    """The thresholds have a margin for other languages, which comes from these sets.

    Here it is set anew for each corpus, so that the built-in model accepts AIM on the others.
    """
    names = [name for name in results if name.startswith(PASSWORDS)]
    corpora = {name.split("-")[1] for name in names}
    if len(corpora) < 2:
        return

    def accepted(name: str, system: str, mark: float) -> float:
        found = results[name].systems[system]
        passed = (found.speaker >= mark) & (found.text >= model.backend.thresholds["text"].standard)
        return float(np.mean(passed[found.labels == "impostor"]))

    threshold, margins = model.backend.thresholds["speaker"], {}
    for corpus in corpora:
        others = [name for name in names if name.split("-")[1] != corpus]
        margins[corpus] = next(
            margin
            for margin in np.arange(-2, 10, 0.05)
            if fmean(accepted(n, BUILT_IN, threshold.standard + margin) for n in others) <= AIM
        )
    for system, level in product(results[names[0]].systems, (0.01, 0.001)):
        marks = {n: threshold.at(level) + margins[n.split("-")[1]] for n in names}
        rates = [accepted(name, system, mark) for name, mark in marks.items()]
        yield [system, f"{100 * level:g}%", f"{100 * fmean(rates):.2f}", f"{100 * max(rates):.2f}"]


def added_rows(results: dict[str, Results]) -> Iterator[list[str]]:
    for name, each in results.items():
        for system in dict.fromkeys(system for system, _ in each.added):
            pair = [each.added[system, when] for when in (BEFORE, AFTER)]
            rates = [np.mean(~found.accepted[found.labels == "target"]) for found in pair]
            rates.append(np.mean(pair[1].accepted[pair[1].labels == "impostor"]))
            cells = [f"{100 * rate:.1f}" for rate in (*map(speaker_eer, pair), *rates)]
            yield [name, system, *(cells[:2] + [""] * 3 if name.startswith("sessions") else cells)]


if __name__ == "__main__":
    main()
