"""Whether callers pass as they really speak, and whether anyone else gains by it.

    python benchmarks/manners.py SPEECH [--model NAME] [--calls N] [--tuning]

Every call goes through a real store, as a file and as a stream. The rules were tuned on every other
speaker (--tuning); the report is on the rest. A third of the lines are clean.
"""

import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import typer
from calls import (
    DIGITS,
    RATE,
    TASKS,
    Corpus,
    Line,
    other_lines,
    read_corpus,
    read_noises,
    same_line,
)
from scenes import MANNERS, Samples, Scene, cut_off, spoken

from sayso import Audio, Result, SaysoError, Verifier
from sayso.store import Kind
from sayso.verifier import new_key
from sayso.verifier.state import ENROLMENT_GROUPS, ENROLMENT_PROMPTS
from sayso.verifier.stream import Stream

SETS = ("phrase-ar", "phrase-zh", "digits-ar", "digits-en")
RNG = np.random.default_rng(2)
TALLIES: dict[str, dict[str, dict[str, list[float]]]] = defaultdict(
    lambda: defaultdict(lambda: defaultdict(list))
)


class Forgetful(Verifier):
    """Each call is a profile's first, so that one recording can be tried in many manners."""

    def verify(
        self, name: str, audio: Audio, *, challenge: str | None = None, **_: object
    ) -> Result:
        with self.store.edit(name) as transaction:
            transaction.clear(Kind.FINGERPRINTS)
        self.unlock(name)
        return super().verify(name, audio, prompt=challenge)


@dataclass(frozen=True)
class Owner:
    name: str
    speaker: str
    phrase: tuple[str, ...]  # empty for digits


@dataclass
class Bench:
    verifier: Forgetful
    corpus: Corpus
    english: list[Samples]  # words for prompts, and for a corpus with no fillers of its own
    noises: list[Samples]
    kind: str

    def note(self, table: str, row: str, value: float, column: str = "") -> None:
        TALLIES[table][row][f"{self.kind} {column}".strip()].append(value)

    def line(self, enrolling: bool = False) -> Line:
        dial = same_line if RNG.random() < 1 / 3 else other_lines(self.noises)
        return dial(RNG, enrolling, ("", 0))

    def strangers(self, owner: Owner) -> list[str]:
        takes, gender = self.corpus.takes, self.corpus.gender
        return [
            speaker
            for speaker in RNG.permutation(sorted(gender))
            if speaker != owner.speaker and gender[speaker] == gender[owner.speaker]
            if all(len(takes.get((speaker, word), ())) > 3 for word in owner.phrase or DIGITS)
        ]

    def scene(self, owner: Owner, speaker: str, line: Line, words: tuple[str, ...] = ()) -> Scene:
        words = words or owner.phrase or tuple(RNG.permutation(DIGITS)[:4])
        fillers = [
            take
            for (who, word), takes in self.corpus.takes.items()
            if who == speaker and word not in (owner.phrase or DIGITS)
            for take in takes
        ]
        # The prompt is in another voice. It holds the digits, and half the time the pass-phrase.
        voice, names = self.strangers(owner)[0], not owner.phrase or RNG.random() < 0.5
        named = [self.corpus.takes[voice, word][0] for word in words] if names else []
        prompt = self.english[:3] + named
        return Scene(self.corpus, speaker, words, fillers or self.english, prompt, line, RNG)

    def by_file(self, owner: Owner, samples: Samples, words: tuple[str, ...]) -> Result:
        return self.verifier.verify(owner.name, audio(samples), challenge=prompt_of(owner, words))

    def by_stream(self, owner: Owner, samples: Samples, scene: Scene, wait: float = 4) -> Result:
        stream = Stream(self.verifier, owner.name, RATE, prompt=prompt_of(owner, scene.words))
        heard = audio(np.r_[scene.noise(0.3), samples, scene.noise(wait)]).samples
        chunks = range(0, len(heard), 480)
        end = next((at + 480 for at in chunks if stream.feed(heard[at : at + 480])), len(heard))
        result = stream.verify()
        if result and samples is scene.clean:
            self.note("seconds", "from the last word to the end", (end - len(samples)) / RATE)
        return result

    def enrol(self, owner: Owner) -> bool:
        """Also try it with a stranger's take on the same line, and with fillers and echoes."""
        line, orders = self.line(enrolling=True), [owner.phrase] * 3
        orders = orders if owner.phrase else [tuple(order) for order in ENROLMENT_PROMPTS]

        def take(speaker: str, number: int, words: tuple[str, ...]) -> Samples:
            return spoken([self.corpus.takes[speaker, word][number] for word in words], line, RNG)

        def completes(takes: list[Samples], name: str = "trial") -> bool:
            digits = None if owner.phrase else ENROLMENT_PROMPTS
            try:
                self.verifier.enroll(name, list(map(audio, takes)), digits=digits, replace=True)
            except SaysoError:
                return False
            return True

        own = [take(owner.speaker, number, words) for number, words in enumerate(orders)]
        for stranger in self.strangers(owner)[: 2 if owner.phrase else 6]:
            at = RNG.integers(3)
            mixed = [*own[:at], take(stranger, at, orders[at]), *own[at + 1 :]]
            self.note("enrolments that complete", "with a stranger's take", completes(mixed))
        enrolled = completes(own, owner.name)
        self.note("enrolments that complete", "true", enrolled)
        test = self.scene(owner, owner.speaker, self.line())
        if enrolled and self.by_file(owner, test.clean, test.words):
            for row, manners in ENROLLING.items():
                scene, takes = self.scene(owner, owner.speaker, line), []
                for scene.clean, manner in zip(own, RNG.permutation(manners), strict=True):
                    takes.append(MANNERS[manner](scene) if manner else scene.clean)
                trial = replace(owner, name="trial")
                works = completes(takes) and self.by_file(trial, test.clean, test.words).accepted
                self.note("enrolments that complete", row + ", and then accept", works)
        if not owner.phrase:
            unused = {digit: iter(self.corpus.takes[owner.speaker, digit]) for digit in DIGITS}
            groups = [spoken([next(unused[d]) for d in g], line, RNG) for g in ENROLMENT_GROUPS]
            self.verifier.create("trial", "digits", replace=True)
            for said, samples in zip(ENROLMENT_GROUPS, groups, strict=True):
                self.note("live takes of five digits", "kept", self.adds(samples, said))
        return enrolled

    def adds(self, samples: Samples, digits: str) -> bool:
        try:
            self.verifier.add_take("trial", audio(samples), digits=digits)
        except SaysoError:
            return False
        return True

    def owner_calls(self, owner: Owner) -> None:
        scene = self.scene(owner, owner.speaker, self.line())
        words, passed = scene.words, self.by_file(owner, scene.clean, scene.words).accepted
        self.note("owners accepted", "clean, of all calls", passed, "file")
        for row, wrong, asked in wrong_words(owner, scene):
            self.note(
                "wrong words that pass the word check", row, says(self.by_file(owner, wrong, asked))
            )
        if not passed:
            return
        for row, manner in {"clean": lambda scene: scene.clean, **MANNERS}.items():
            samples = manner(scene)
            self.note("owners accepted", row, self.by_file(owner, samples, words).accepted, "file")
            self.note(
                "owners accepted", row, self.by_stream(owner, samples, scene).accepted, "stream"
            )
        half = cut_off(scene)
        for row, samples in ("by a hang-up", half), ("then silence", np.r_[half, scene.noise(3)]):
            results = self.by_file(owner, samples, words), self.by_stream(owner, samples, scene, 0)
            for column, result in zip(("file", "stream"), results, strict=True):
                self.note("cut off, and asked again", row, result.decision == "retry", column)
                self.note("cut off, and accepted", row, result.accepted, column)

    def impostor_calls(self, owner: Owner) -> None:
        strangers = self.strangers(owner)
        scene = self.scene(owner, strangers[0], self.line())

        def ten_tries(scene: Scene) -> Samples:
            more = [scene.say(scene.words, who) for who in np.resize(strangers[1:], 9)]
            return np.concatenate([scene.clean, *more])

        manners = {"clean": lambda scene: scene.clean, **MANNERS, "ten voices": ten_tries}
        for row, manner in manners.items():
            samples = manner(scene)
            results = (
                self.by_file(owner, samples, scene.words),
                self.by_stream(owner, samples, scene),
            )
            for column, result in zip(("file", "stream"), results, strict=True):
                self.note("impostors accepted", row, result.accepted, column)
                near = says(result) and result.speaker_score > result.speaker_threshold - 2
                self.note("impostors within 2 nats", row, near, column)


ENROLLING = {
    "a filler in one take": ["a filler before", "", ""],
    "a filler in each": ["hello, then a pause", "a filler before", "a word after"],
    "an echo in each": ["the prompt echoes"] * 3,
}


def wrong_words(owner: Owner, scene: Scene) -> Iterator[tuple[str, Samples, tuple[str, ...]]]:
    """What is said, and what is asked for."""
    words = scene.words
    for at in range(len(words)):
        before, after = words[:at], words[at + 1 :]
        if owner.phrase:
            yield "one word missing", scene.say(before + after), words
        else:
            other = scene.pick([digit for digit in DIGITS if digit != words[at]])
            yield "one digit wrong", scene.clean, (*before, other, *after)
    spare = tuple(digit for digit in RNG.permutation(DIGITS) if digit not in words)
    for count in () if owner.phrase else (1, 2, 6):
        at = RNG.integers(count + 1)
        yield f"{count} more digits", scene.say(spare[:at] + words + spare[at:count]), words


def says(result: Result) -> bool:
    return result.text_score is not None and result.text_score >= result.text_threshold


def audio(samples: Samples) -> Audio:
    return Audio(np.rint(np.clip(samples, -1, 1) * 32767).astype(np.int16), RATE)


def prompt_of(owner: Owner, words: tuple[str, ...]) -> str | None:
    return None if owner.phrase else "".join(words)


def report() -> None:
    for table, rows in TALLIES.items():
        columns = sorted(Counter(column for row in rows.values() for column in row), reverse=True)
        print(f"\n{table:42}", *(f"{column:>16}" for column in columns))
        for name, row in rows.items():
            form = ".2f" if table == "seconds" else ".1%"
            cells = (
                f"{np.mean(row[c]):{form}} of {len(row[c])}" if row[c] else "" for c in columns
            )
            print(f"  {name:40}", *(f"{cell:>16}" for cell in cells))


def main(speech: Path, model: str = "default", calls: int = 5, tuning: bool = False) -> None:
    """`calls` is for each speaker."""
    noises, start = read_noises(speech), time.process_time()
    english = [takes[0] for takes in read_corpus(speech / "dev-en").takes.values()]
    for name in SETS:
        task, kind = TASKS[name], name.split("-")[0]
        corpus = read_corpus(speech / task.corpus)
        owners = [
            Owner(f"{speaker}-{index}", speaker, phrase)
            for speaker in sorted(corpus.gender)[0 if tuning else 1 :: 2]
            for index, phrase in enumerate(task.phrases or [()])
            if all(len(corpus.takes.get((speaker, word), ())) > 3 for word in phrase or DIGITS)
        ]
        with (
            tempfile.TemporaryDirectory() as folder,
            Forgetful(Path(folder, "voices.db"), model=model, key=new_key()) as verifier,
        ):
            bench = Bench(verifier, corpus, english, noises, kind)
            owners = [owner for owner in owners if bench.enrol(owner)]
            verifier.delete("trial")
            for number in range(calls * len({owner.speaker for owner in owners})):
                bench.owner_calls(owners[number % len(owners)])
                bench.impostor_calls(owners[number % len(owners)])
    report()
    print(f"\n{time.process_time() - start:.0f} s of CPU")


if __name__ == "__main__":
    typer.run(main)
