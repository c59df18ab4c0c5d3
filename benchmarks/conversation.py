"""Accuracy of free speech, of live calls and of the watchlist, open-set.

python benchmarks/conversation.py CALLS ENCODER.onnx [--peer FOLDER] [--model MODEL]

FOLDER holds the peer's scores of each set, as SET.peer.tsv. Voices are enrolled, and watched, from
the `talk` sets. The `sessions` sets give the same readers' calls of 2.25 s.
"""

import argparse
import pickle
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean, median
from types import SimpleNamespace

import numpy as np
from measure import print_table, rows_of
from open_set import CallSet, nobody

from sayso import Conversation
from sayso.audio import read_audio
from sayso.backend.backend import SPEAKER
from sayso.backend.cohort import Cohort
from sayso.backend.thresholds import STANDARD
from sayso.engine.call import Call
from sayso.engine.catalog import load_model
from sayso.engine.conversation import Speech, free_model, read_free_call, speech_in
from sayso.engine.encoder import with_encoder
from sayso.engine.encoder_files import read_encoder
from sayso.engine.judging import Task, judge
from sayso.engine.model import Model, Voiceprint
from sayso.engine.search import Probe, VoiceIndex, best_match, list_mark, sketch, sketch_of_call
from sayso.evaluation.tables import read_table
from sayso.metrics import eer
from sayso.policy.conversation import LOOKS, Look
from sayso.policy.decision import MORE_SPEECH
from sayso.verifier.watchlist import LEAST_SPEECH

LINES = ("same", "other")
DRAWS = 20  # of the half of the speakers that is watched
LONGER_LISTS = (100, 10_000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("calls", type=Path)
    parser.add_argument("encoder", type=Path)
    parser.add_argument("--peer", type=Path)
    parser.add_argument("--model")
    args = parser.parse_args()
    model = free_model(with_encoder(load_model(args.model), read_encoder(args.encoder)))
    sets = {f"talk-{n}": CallSet(args.calls / f"talk-{n}", model, free=True) for n in LINES}

    header = ("Set", "Cohort", "EER", "Peer's EER", "Impostors accepted", "Owners accepted")
    rows = (row for name, each in sets.items() for row in recorded(name, each, model, args.peer))
    print_table("Recorded calls (%)", header, rows)
    header = ("Set", "Calls", "Impostors accepted", "Owners accepted", "Owners' speech (s)")
    rows = (row for name, each in sets.items() for row in live(args.calls / name, each, model))
    print_table("Live calls (%), and the median speech", (*header, "Impostors' speech (s)"), rows)
    header = ("Set", "Watched flagged", "Others flagged", *(f"Of {n:,}" for n in LONGER_LISTS))
    rows = (
        watched(args.calls / f"{kind}-{lines}", sets[f"talk-{lines}"], model)
        for kind in ("talk", "sessions")
        for lines in LINES
    )
    print_table("Half the speakers watched (%), and at the marks of longer lists", header, rows)


def recorded(name: str, calls: CallSet, model: Model, peer: Path | None) -> Iterator[list[str]]:
    for cohort, scored in ("24", calls.score(model)), ("none", calls.score(model, nobody)):
        own, scores, theirs = scored.labels == "target", np.nan_to_num(scored.speaker, nan=-99), ""
        if peer:
            table = read_table(peer / f"{name}.peer.tsv", ["speaker_score"])
            found = np.array(list(table["speaker_score"]), float)[scored.rows]
            theirs = percent(eer(found[own], found[~own]))
        accepted = (percent(scored.accepted[which].mean()) for which in (~own, own))
        yield [name, cohort, percent(eer(scores[own], scores[~own])), theirs, *accepted]


def live(folder: Path, calls: CallSet, model: Model) -> Iterator[list[str]]:
    """Each call as it is, and then all of a speaker's calls as one, which reaches every look."""
    sounds, by_speaker = {}, defaultdict(list)
    for name, file, _, label in calls.trials:
        if label == "target":
            sounds[file] = read_audio(folder / file).samples
            by_speaker[name].append(file)
    joined = {files[0]: np.concatenate([sounds[f] for f in files]) for files in by_speaker.values()}
    for title, heard in ("10 s", sounds), ("40 s", joined):
        looks = {file: looks_at(model, samples) for file, samples in heard.items()}
        ends = defaultdict(list)
        for enrolled, rows in calls.rotations():
            voiceprints = {name: pickle.loads(packed) for name, packed in enrolled.items()}
            cohort = Cohort.of({name: model.vectors(each) for name, each in voiceprints.items()})
            for name, file, _, label in (calls.trials[row] for row in rows):
                if file in looks:
                    ends[label].append(end(voiceprints[name], looks[file], cohort.without(name)))
        accepted, speech = zip(
            *(zip(*ends[label], strict=True) for label in ("impostor", "target")), strict=True
        )
        waits = (f"{median(each):.1f}" for each in reversed(speech))
        yield [folder.name, title, *(percent(fmean(each)) for each in accepted), *waits]


def looks_at(model: Model, samples: np.ndarray) -> list[tuple[Look, Call]]:
    """Those that a `Conversation` asks for, if none of them decides."""
    looks = []

    def verify(name: str, speech: Speech, look: Look) -> SimpleNamespace:
        looks.append((look, read_free_call(model, speech)))
        return SimpleNamespace(reason="" if look.stop == len(LOOKS) else MORE_SPEECH.reason)

    conversation = Conversation(SimpleNamespace(verify=verify), "", 8000)
    for start in range(0, len(samples), 160):
        if conversation.feed(samples[start : start + 160]) and conversation.look():
            break
    conversation.verify()
    return looks


def end(
    voiceprint: Voiceprint, looks: Sequence[tuple[Look, Call]], cohort: Cohort
) -> tuple[bool, float]:
    """Whether the call is accepted, and on how much speech it is decided."""
    for look, call in looks:
        task = Task("free", security=STANDARD * look.share, speech=speech_in(call.utterance))
        found = judge(call.model, voiceprint, call.observe(), task, cohort)
        if found.verdict.accepted or look.settles(found.marks[SPEAKER] - found.scores[SPEAKER]):
            break
    return found.verdict.accepted, call.utterance.audio.seconds


def watched(folder: Path, enrolled: CallSet, model: Model) -> list[str]:
    """Every speaker has a profile, and calls it. A flag counts only if it has the right label."""
    voiceprints = {name: pickle.loads(packed) for name, packed in enrolled.voiceprints.items()}
    cohort = Cohort.of({name: model.vectors(each) for name, each in voiceprints.items()})
    probes = []
    for name, file, _, label in rows_of(folder / "trials.tsv"):
        if label == "target":
            call = Call.read(model, folder / file)
            probes.append((name, Probe(call.observe(), speech_in(call.utterance))))
    rng, margins, false = np.random.default_rng(0), [], []
    for _ in range(DRAWS):
        listed, index = rng.permutation(sorted(voiceprints))[::2].tolist(), VoiceIndex()
        for label in listed:
            index.put(label, sketch(model, voiceprints[label]))
        for name, probe in probes:
            near = [(n, voiceprints[n]) for n in index.nearest(sketch_of_call(model, probe.call))]
            others = dict.fromkeys(listed, cohort.without(name))
            margin, label = best_match(model, probe, near, len(listed), others.__getitem__)
            margin = margin if probe.speech >= LEAST_SPEECH else -np.inf
            if name in listed:
                margins.append(margin if label == name else -np.inf)
            else:
                false.append(margin >= 0)
    rises = [0, *(list_mark(model, size) - list_mark(model, len(listed)) for size in LONGER_LISTS)]
    found, *longer = (percent(np.mean(np.array(margins) >= rise)) for rise in rises)
    return [folder.name, found, percent(fmean(false)), *longer]


def percent(share: float) -> str:
    return f"{100 * share:.1f}"


if __name__ == "__main__":
    main()
