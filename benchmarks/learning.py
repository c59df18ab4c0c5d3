"""Guarded learning under Fredouille's protocols, as Markdown. See docs/learning.md.

python benchmarks/learning.py CALLS/phrase-ar-other CALLS/phrase-zh-other [--model NAME]
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import protocols
from labelled import LabelledCaller, read_callers
from measure import print_table
from protocols import Outcome, closest_impostor, guarded, p0, p1, p2, play

from sayso.engine.catalog import load_model
from sayso.engine.model import Model
from sayso.policy.learning import DRIFT_RUN, is_drifting

Rows = Iterator[Sequence[object]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", nargs="+", type=Path, help="each holds enroll.tsv and trials.tsv")
    parser.add_argument("--model")
    args = parser.parse_args()

    model = load_model(args.model)
    for folder in args.sets:
        callers = list(read_callers(model, folder))
        header = ["Protocol", "Learning", "EER", "Ratio", "Impostors accepted", "Owners rejected"]
        header += ["Owner updates", "Impostor updates"]
        print_table(f"{folder.name}: protocols", header, protocol_rows(model, callers))
        header = ["Calls of", f"With {DRIFT_RUN} or more learnt", "Flagged"]
        print_table(f"{folder.name}: the monitor", header, monitor_rows(model, callers))


def protocol_rows(model: Model, callers: Sequence[LabelledCaller]) -> Rows:
    frozen = None
    cases = [(p1, protocols.never), (p0, guarded), (p1, guarded), (p1, protocols.unguarded)]
    for protocol, rule in [*cases, (p2, guarded), (p2, protocols.forced)]:
        found = Outcome.of([protocol(model, caller, rule) for caller in callers])
        frozen = frozen or found
        names = protocol.__name__.upper(), rule.__name__
        eers = f"{found.eer:.2%}", f"{found.eer / frozen.eer:.2f}" if frozen.eer else ""
        rates = f"{found.rates.false_accept:.2%}", f"{found.rates.false_reject:.1%}"
        yield *names, *eers, *rates, found.owner_updates, found.impostor_updates


def monitor_rows(model: Model, callers: Sequence[LabelledCaller]) -> Rows:
    cases = {
        "the owner": (guarded, lambda caller: [caller.labelled("target")]),
        "an impostor who passes the gates": (guarded, LabelledCaller.impostors),
        "the closest impostor, let past them": (
            protocols.monitored,
            lambda caller: [closest_impostor(caller)],
        ),
    }
    for who, (rule, voices) in cases.items():
        runs = (play(model, c.voiceprint, calls, rule) for c in callers for calls in voices(c))
        judged = [run.voiceprint for run in runs if len(run.voiceprint.recent) >= DRIFT_RUN]
        yield who, len(judged), sum(is_drifting(each.recent) for each in judged)


if __name__ == "__main__":
    main()
