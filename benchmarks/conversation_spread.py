"""How near impostors come to the threshold in free speech, by its length and the cohort's size.

python benchmarks/conversation_spread.py SPEECH [--model MODEL]

The constants of policy/conversation.py are set so that each kind of line keeps to 1% over the three
corpora, and those of engine/search.py from the last table. This uses only training speakers, the
lines of training, and the built-in network.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
from measure import print_table

from sayso.audio import read_recording
from sayso.backend.backend import SPEAKER
from sayso.backend.cohort import Cohort
from sayso.corpus import read_corpus
from sayso.engine.catalog import load_model
from sayso.engine.conversation import as_takes, read_speech, speech_in
from sayso.engine.judging import Task, judge
from sayso.engine.model import Model
from sayso.errors import UnusableAudio
from sayso.training.lines import clean_line, random_line
from sayso.words.password import Password, Take

CORPORA = ("train-chapters", "train-moods", "train-learners")
LINES = ("clean", "other", "shared")
SPEAKERS, FOLDS = 48, 4
COHORTS = (0, 12, 24)
LENGTHS = (1.5, 3, 10, 20)  # seconds of speech
HEARD = 26 * 8000  # samples, to enrol and to call with


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("speech", type=Path)
    parser.add_argument("--model")
    args = parser.parse_args()
    model = load_model(args.model).for_task("free")
    clips = sorted((args.speech / "noise-train").glob("*.opus"))[::6]
    noises = [read_recording(clip).samples.astype(np.float32) for clip in clips]
    by_lines, by_corpus = defaultdict(list), defaultdict(list)
    for name in CORPORA:
        for lines, size, found in margins_of(model, args.speech / name, noises):
            by_lines[lines, size] += found
            by_corpus[name] += [each[LENGTHS.index(10)] for each in found if size == COHORTS[-1]]
    header = ("Lines", "Cohort", *(f"{seconds} s" for seconds in LENGTHS))
    rows = (
        [*key, *(f"{share:.1%}" for share in np.mean(np.array(found) >= 0, axis=0))]
        for key, found in by_lines.items()
    )
    print_table("Impostors accepted at 1%", header, rows)
    rows = (
        [name, *(f"{n:.1f}" for n in (np.std(found), *np.quantile(found, [0.99, 0.999])))]
        for name, found in by_corpus.items()
    )
    header = ("Corpus", "Deviation", "99th percentile", "99.9th")
    print_table(
        "Impostors' scores less the threshold, at 10 s with the largest cohort", header, rows
    )


def margins_of(
    model: Model, folder: Path, noises: list[np.ndarray]
) -> Iterator[tuple[str, int, list[list[float]]]]:
    """For each kind of line and size of cohort: (trials, lengths) scores, less the threshold."""
    corpus, files = read_corpus(folder), defaultdict(dict)
    for segment in corpus.segments:
        files[segment.speaker][segment.recording] = None
    names = list(files)[:: max(len(files) // SPEAKERS, 1)][:SPEAKERS]
    sounds = {}
    for name in names:
        first, *rest = files[name]
        said = [read_recording(file).samples for file in (first, *rest[-1:])]
        sounds[name] = [part[:HEARD] for part in (said if rest else np.array_split(said[0], 2))]

    for lines in LINES:
        rng, voiceprints, calls = np.random.default_rng(0), {}, {}
        shared = clean_line(rng) if lines == "clean" else random_line(rng, noises, (18, 25))
        for name, pair in sounds.items():
            dialled = (
                random_line(rng, noises, (15, 35)) if lines == "other" else shared for _ in pair
            )
            heard = [line.carry(sound, rng) for line, sound in zip(dialled, pair, strict=True)]
            try:
                enrolment, call = map(read_speech, heard)
            except UnusableAudio:
                continue
            takes = [Take(model.extract(take)) for take in as_takes([enrolment])[0]]
            voiceprints[name] = model.enroll(Password("free"), takes)
            cuts = (call.joined().between(0, seconds) for seconds in LENGTHS)
            calls[name] = [
                (model.extract(cut), Task("free", speech=speech_in(cut))) for cut in cuts
            ]

        for size in COHORTS:
            margins = []
            for fold in range(FOLDS):
                callers = list(calls)[fold::FOLDS]
                owners = [name for name in calls if name not in callers]
                cohort = Cohort.of({n: model.vectors(voiceprints[n]) for n in owners[:size]})
                for owner, caller in product(owners, callers):
                    if corpus.gender[owner] == corpus.gender[caller]:
                        found = (
                            judge(model, voiceprints[owner], *call, cohort.without(owner))
                            for call in calls[caller]
                        )
                        margins.append([it.scores[SPEAKER] - it.marks[SPEAKER] for it in found])
            yield lines, size, margins


if __name__ == "__main__":
    main()
