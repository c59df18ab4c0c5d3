"""Simulated trials: speakers enrol, call back, and call as each other, on simulated lines."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from sayso.audio import Audio
from sayso.audio.spectrum import RATE
from sayso.training.lines import Line, clean_line, faded, random_line
from sayso.training.plans import LEAST_SAYINGS, LONGEST_PHRASE, PROMPT_LENGTH, TAKES, TrialPlan
from sayso.training.speakers import Speaker
from sayso.units import Floats, Ints, Seconds
from sayso.words.password import DIGITS, Password, Take

TESTS = 2  # calls by each speaker
PARTLY_RIGHT_SHARE = 0.3  # of the wrong phrases of several words


@dataclass(frozen=True)
class SimulatedEnrolment:
    name: str
    takes: list[Take[Audio]]


@dataclass(frozen=True)
class Trial:
    enrolment: int
    call: int
    caller: str
    prompt: str
    same_words: bool


@dataclass(frozen=True)
class Simulation:
    password: Password
    enrolments: list[SimulatedEnrolment] = field(default_factory=list)
    calls: list[Audio] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)


class Simulator:
    """Turns one plan into calls and trials."""

    def __init__(self, plan: TrialPlan, noises: Sequence[Floats]) -> None:
        self._plan, self._noises = plan, noises
        self._rng = np.random.default_rng(plan.seed)

    def simulate(self) -> Simulation:
        simulation = Simulation(self._password())
        owners: dict[str, int] = {}
        tests = []
        for speaker in self._plan.speakers:
            sayings = self._sayings(speaker)
            if len(sayings) >= LEAST_SAYINGS:
                owners[speaker.name] = len(simulation.enrolments)
                simulation.enrolments.append(self._enrol(speaker.name, sayings))
                sayings = sayings[len(simulation.enrolments[-1].takes) :]
            tests += [(speaker, saying) for saying in sayings[-TESTS:]]
        for speaker, saying in tests:
            self._test(simulation, owners, speaker, saying)
        return simulation

    def _password(self) -> Password:
        """Half the time with its phones, where they are known."""
        plan = self._plan
        phones = [plan.speakers[0].phones.get(word, ()) for word in plan.words]
        known = bool(phones) and all(phones) and self._rng.random() < 0.5
        if plan.task == "digits":
            unused = [phones[0]] * (len(DIGITS) - len(phones))
            return Password("digits", phones=(*phones, *unused) if known else ())
        return Password("phrase", phones=(sum(phones, ()),) if known else ())

    def _sayings(self, speaker: Speaker) -> list[list[Ints]]:
        """Each time that the speaker can say the password, as its words' recordings."""
        if words := self._plan.words:
            return [[speaker.sayings[w][at] for w in words] for at in range(speaker.count(words))]
        longest = int(self._rng.uniform(0.8, LONGEST_PHRASE) * RATE)
        pieces = speaker.pieces
        each = np.clip(longest // len(pieces[0]), 1, max(1, len(pieces) // (TAKES + 1)))
        order = self._rng.permutation(len(pieces))[: len(pieces) // each * each].reshape(-1, each)
        return [[pieces[at][:longest] for at in row] for row in order]

    def _enrol(self, name: str, sayings: list[list[Ints]]) -> SimulatedEnrolment:
        """On the first sayings, and on one line. At least one saying is left to test."""
        count = min(self._rng.choice([1, 2, TAKES], p=[0.05, 0.1, 0.85]), len(sayings) - 1)
        line = self._line(snr=(15, 40))
        digits = DIGITS[: len(self._plan.words)] if self._plan.task == "digits" else ""
        return SimulatedEnrolment(
            name, [Take(self._say(words, line), digits) for words in sayings[:count]]
        )

    def _test(
        self, simulation: Simulation, owners: dict[str, int], speaker: Speaker, saying: list[Ints]
    ) -> None:
        """One call against every enrolment, and wrong words against the speaker's own."""
        call, task, own = self._call(saying), self._plan.task, owners.get(speaker.name)
        simulation.calls.append(call.data)
        number, trials = len(simulation.calls) - 1, simulation.trials
        trials += [
            Trial(at, number, speaker.name, call.digits, task != "free") for at in owners.values()
        ]
        if own is None or task == "free":
            return
        if task == "digits":
            trials += [
                Trial(own, number, speaker.name, other, False)
                for other in self._others(call.digits)
            ]
        elif others := [text for text in speaker.sayings if text and text not in self._plan.words]:
            wrong = [speaker.sayings[text][-1] for text in self._rng.choice(others, len(saying))]
            if len(saying) > 1 and self._rng.random() < PARTLY_RIGHT_SHARE:
                at = self._rng.integers(len(saying))  # this word is changed, or left out
                wrong = [*saying[:at], *wrong[: self._rng.integers(2)], *saying[at + 1 :]]
            simulation.calls.append(self._call(wrong).data)
            trials.append(Trial(own, number + 1, speaker.name, "", False))

    def _others(self, prompt: str) -> list[str]:
        """Prompts that were not said: one at random, and some with a digit changed, added, cut."""
        known = list(DIGITS[: len(self._plan.words)])
        others = ["".join(self._rng.choice(known, len(prompt)))]
        for cut, added in (1, 1), (1, 1), (0, 1), (1, 0):
            at, digit = self._rng.integers(len(prompt)), self._rng.choice(known)
            others.append(prompt[:at] + digit * added + prompt[at + cut :])
        return [other for other in others if other != prompt]

    def _call(self, saying: list[Ints]) -> Take[Audio]:
        line = self._line(snr=(10, 35))
        if self._plan.task != "digits":
            return Take(self._say(saying, line))
        prompt = self._rng.permutation(len(saying))[:PROMPT_LENGTH]
        return Take(self._say([saying[at] for at in prompt], line), "".join(map(str, prompt)))

    def _line(self, snr: tuple[float, float]) -> Line:
        rng = self._rng
        return clean_line(rng) if self._plan.clean else random_line(rng, self._noises, snr)

    def _say(self, words: Sequence[Ints], line: Line) -> Audio:
        def wait(longest: Seconds) -> Floats:
            return np.zeros(self._rng.integers(int(longest * RATE)), np.float32)

        parts = [wait(0.5)]
        for word in words:
            parts += [faded(word), wait(0.05)]
        return line.carry(np.concatenate([*parts, wait(0.5)]), self._rng)
