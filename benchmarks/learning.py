"""Measure guarded learning and the enrolment checks, as Markdown. See docs/learning.md.

python benchmarks/learning.py calls/phrase-ar-other calls/phrase-zh-other [--learn 3 4 5]
"""

import argparse
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import print_table
from sayso.evaluation.callers import Call, Caller, read_callers
from sayso.evaluation.learning import ATTACKS, Outcome, closest_impostor, guarded, p0, p1, p2, play

from sayso.backend.thresholds import Scores, Security, Thresholds
from sayso.engine.catalog import load_model
from sayso.engine.model import Model
from sayso.errors import SaysoError
from sayso.evaluation import learning
from sayso.evaluation.lists import read_lists
from sayso.policy.decision import decide
from sayso.policy.enrolment import RefusedEnrolment, check_agreement, left_out_scores
from sayso.policy.learning import DRIFT_RUN
from sayso.verifier import Verifier, new_key

PARTS = ("protocols", "monitor", "undo", "enrolment", "reasons")
UNDONE = 10  # callers whose voiceprints are poisoned and restored in a real store

Rows = Iterator[Sequence[object]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", nargs="+", type=Path, help="each holds enroll.tsv and trials.tsv")
    parser.add_argument("--model")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--step", type=int, default=1, help="take only every STEPth caller")
    parser.add_argument("--learn", nargs="+", type=float, help="learning thresholds to try")
    parser.add_argument("--agree", nargs=2, type=float, metavar=("SPEAKER", "TEXT"))
    parser.add_argument("--cost", type=float, help="a cost of learning to try, in nats")
    args = parser.parse_args()

    model = load_model(args.model)
    if args.agree:
        model = replace(model, thresholds=replace(model.thresholds, agree=Scores(*args.agree)))
    if args.cost is not None:
        model = replace(model, fusion=replace(model.fusion, learning_cost=args.cost))
    for folder in args.sets:
        lists = folder / "enroll.tsv", folder / "trials.tsv"
        callers = list(read_callers(model, *lists, args.step))
        tables = {
            "protocols": protocols(model, callers, args.learn or [model.thresholds.learn]),
            "monitor": monitor(model, callers),
            "undo": undo(model, callers),
            "enrolment": enrolment(model, callers, lists, args.step),
            "reasons": reasons(model, callers),
        }
        for part in args.parts:
            print_table(f"{folder.name}: {part}", next(tables[part]), tables[part])


def protocols(model: Model, callers: Sequence[Caller], thresholds: Sequence[float]) -> Rows:
    yield (
        *("Protocol", "Learning", "EER", "Ratio", "Impostors accepted", "Owners rejected"),
        *("Owner updates", "Impostor updates", "Flagged"),
    )
    plain = Outcome.of([p1(model, caller, learning.never) for caller in callers])

    def row(protocol: str, rule: str, found: Outcome) -> Sequence[object]:
        ratio = f"{found.eer / plain.eer:.2f}" if plain.eer else ""
        rates = f"{found.rates.false_accept:.2%}", f"{found.rates.false_reject:.1%}"
        counts = found.owner_updates, found.impostor_updates, found.flagged
        return protocol, rule, f"{found.eer:.2%}", ratio, *rates, *counts

    yield row("any", "none", plain)
    for protocol in (p0, p1, p2):
        name = protocol.__name__.upper()
        for learn in thresholds:
            tuned = replace(model, thresholds=replace(model.thresholds, learn=learn))
            runs = [protocol(tuned, caller, guarded) for caller in callers]
            yield row(name, f"guarded, from {learn:.1f}", Outcome.of(runs))
        for rule in [learning.unguarded] + [learning.forced] * (protocol is p2):
            runs = [protocol(model, caller, rule) for caller in callers]
            yield row(name, rule.__name__, Outcome.of(runs))


def monitor(model: Model, callers: Sequence[Caller]) -> Rows:
    yield "Calls of", f"With {DRIFT_RUN} or more learnt", "Flagged", "Drift: 5%, median, 95%"
    cases = {
        "the owner": (guarded, lambda caller: [caller.labelled("target")]),
        "an impostor who passes the thresholds": (guarded, Caller.impostors),
        "the closest impostor, let past them": (
            learning.monitored,
            lambda caller: [closest_impostor(caller)],
        ),
    }
    for who, (rule, voices) in cases.items():
        runs = (play(model, c.learner, calls, rule) for c in callers for calls in voices(c))
        judged = [run.learner for run in runs if len(run.learner.learned) >= DRIFT_RUN]
        flagged = share(sum(learner.drifting for learner in judged), len(judged))
        yield who, len(judged), flagged, quantiles([each.drift for each in judged], 5, 50, 95)


def undo(model: Model, callers: Sequence[Caller]) -> Rows:
    yield "Scores changed by five forced impostor updates", "Restored exactly by undo"
    lowest = Scores(-math.inf, -math.inf)
    open_gates = Thresholds(dict.fromkeys(Security, lowest.speaker), lowest.text, 0, lowest)
    tried = [c for c in callers if len(c.labelled("target")) > 1 and c.impostors()][:UNDONE]
    with scratch_verifier(replace(model, thresholds=open_gates)) as verifier:
        clean, poisoned, undone = (
            [scores_after(verifier, caller, attacks, undos) for caller in tried]
            for attacks, undos in [(0, 0), (ATTACKS, 0), (ATTACKS, ATTACKS)]
        )
    scored = [each for each in zip(clean, poisoned, undone, strict=True) if None not in each]
    changed = sum(after != before for before, after, _ in scored)
    restored = sum(after == before for before, _, after in scored)
    yield share(changed, len(scored)), share(restored, len(scored))


def scores_after(verifier: Verifier, caller: Caller, attacks: int, undos: int) -> Scores | None:
    """The owner's last call, after learning their first and the attacks, and undoing some."""
    first, *_, last = caller.labelled("target")
    enroll(verifier, caller.paths, [take.digits for take in caller.takes])
    confirm(verifier, first)
    forced = sum(confirm(verifier, call) for call in closest_impostor(caller)[:attacks])
    for _ in range(min(undos, forced)):
        verifier.undo("caller")
    result = verifier.verify("caller", last.path, prompt=last.take.digits or None)
    verifier.delete("caller")
    return Scores(result.speaker_score, result.text_score) if result.accepted else None


def confirm(verifier: Verifier, call: Call) -> bool:
    """Learn a call, unless it is a replay: the calls of a digits set share recordings of words."""
    result = verifier.verify("caller", call.path, prompt=call.take.digits or None)
    if result.accepted:
        verifier.confirm("caller", result.attempt)
    return result.accepted


def enrolment(model: Model, callers: Sequence[Caller], files: tuple[Path, Path], step: int) -> Rows:
    yield "Takes", "Refused", "Notes"
    lists, causes = read_lists(*files), Counter()
    with scratch_verifier(model) as verifier:
        for listed in lists.enrolments[::step]:
            try:
                enroll(verifier, [lists.paths[take] for take in listed.recordings], listed.digits)
                verifier.delete("caller")
            except SaysoError as error:
                causes[error.reason] += 1
    yield "as listed", share(causes.total(), len(lists.enrolments[::step])), dict(causes) or ""

    def blamed(enrolments: Sequence[tuple[Caller, Sequence]]) -> Iterator[int | None]:
        for caller, takes in enrolments:
            try:
                check_agreement(model, caller.password, takes, [""] * len(takes))
            except RefusedEnrolment as error:
                yield error.take

    pairs = list(blamed([(caller, caller.takes[:2]) for caller in callers]))
    yield "the first two", share(len(pairs), len(callers)), ""
    rng = np.random.default_rng(0)
    for label in ("impostor", "wrong-text"):
        mixed = [
            (caller, (rng.choice(calls).take, *caller.takes[1:]))
            for caller in callers
            if (calls := caller.labelled(label))
        ]
        named = list(blamed(mixed))
        yield f"one {label} call", share(len(named), len(mixed)), f"{named.count(0)} name it"
    left_out = [left_out_scores(model, each.password, each.takes).values() for each in callers]
    worst = np.array([np.min(list(map(astuple, scores)), axis=0) for scores in left_out if scores])
    for name, column in zip(("speaker", "text"), worst.T, strict=True):
        yield f"worst left-out {name} score", "", f"least, 1%, 5%: {quantiles(column, 0, 1, 5)}"


def reasons(model: Model, callers: Sequence[Caller]) -> Rows:
    names = ("match", "wrong_speaker", "wrong_text")
    yield "Label", *names
    for label in ("target", "impostor", "wrong-text"):
        calls = [call for caller in callers for call in caller.labelled(label)]
        given = Counter(decide(call.first_scores, model.thresholds).reason for call in calls)
        yield label, *(share(given[name], len(calls)) for name in names)


@contextmanager
def scratch_verifier(model: Model) -> Iterator[Verifier]:
    with (
        TemporaryDirectory() as folder,
        Verifier(Path(folder, "voices.db"), model=model, key=new_key()) as verifier,
    ):
        yield verifier


def enroll(verifier: Verifier, paths: Sequence[str], digits: Sequence[str]) -> None:
    verifier.enroll("caller", paths, digits=digits if digits[0] else None)


def share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.1%})" if total else ""


def quantiles(values: Sequence[float], *percents: float) -> str:
    return ", ".join(f"{x:.2f}" for x in np.percentile(values, percents)) if len(values) else ""


if __name__ == "__main__":
    main()
