"""Simulated trials: speakers enrol, call back, and call as each other, on simulated lines."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from sayso.audio import Audio
from sayso.audio.spectrum import RATE
from sayso.training.lines import Line, clean_line, faded, random_line
from sayso.training.plans import LEAST_SAYINGS, LONGEST_PHRASE, PROMPT_LENGTH, TAKES, TrialPlan
from sayso.training.speakers import Saying, Speaker
from sayso.training.trial_sets import Owner, Trial, TrialSet
from sayso.units import Floats, Ints, Seconds
from sayso.words.password import DIGITS, Password, Take

TESTS = 2  # calls by each speaker
VICTIMS = 8  # of each call, at most
LEARNED_SHARE = 0.25  # of the owners have learnt the calls that they can spare
MOST_LEARNED = 5
PARTLY_RIGHT_SHARE = 0.5  # of the wrong phrases of several words
OWN_PHRASES_SHARE = 0.4  # of the sites with pass-phrases have no one phrase for all
SHARED_BUZZ_SHARE = 0.4  # of the lines that a whole site shares


def simulate(plan: TrialPlan, noises: Sequence[Floats]) -> TrialSet:
    return _Simulator(plan, noises).run()


class _Simulator:
    def __init__(self, plan: TrialPlan, noises: Sequence[Floats]) -> None:
        self._plan, self._noises = plan, noises
        self._rng = np.random.default_rng(plan.seed)
        self._shared = random_line(self._rng, noises, (10, 32), SHARED_BUZZ_SHARE)
        self._site = TrialSet(plan.speakers[0].corpus, plan.lines)
        self._owners: list[Speaker] = []

    def run(self) -> TrialSet:
        password, tests = self._password(), []
        for speaker in self._plan.speakers:
            sayings = self._sayings(speaker)
            if len(sayings) >= LEAST_SAYINGS:
                sayings = self._enrol(speaker, password, sayings)
            tests += [(speaker, saying) for saying in sayings[-TESTS:]]
        for speaker, saying in tests:
            self._test(speaker, saying)
        if self._plan.task == "phrase" and self._rng.random() < OWN_PHRASES_SHARE:
            self._site.neighbours.extend(filter(None, map(self._neighbour, self._owners)))
        return self._site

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
        """Each time that the speaker can say the password, as its words' recordings.

        The first are from one session, as far as can be, and the last from others.
        """
        every = speaker.sayings[self._plan.words[0]] if self._plan.words else speaker.pieces
        counts = Counter(saying.session for saying in every)
        ranks = {name: (count < TAKES, self._rng.random()) for name, count in counts.items()}

        def by_session(said: Sequence[Saying]) -> list[Ints]:
            ordered = sorted(said, key=lambda saying: ranks.get(saying.session, (True, 1.0)))
            return [saying.samples for saying in ordered]

        if words := self._plan.words:
            takes = zip(*(by_session(speaker.sayings[word]) for word in words), strict=False)
            return list(map(list, takes))
        longest = int(self._rng.uniform(0.8, LONGEST_PHRASE) * RATE)
        pieces = by_session([every[at] for at in self._rng.permutation(len(every))])
        each = np.clip(longest // len(pieces[0]), 1, max(1, len(pieces) // (TAKES + 1)))
        starts = range(0, len(pieces) - each + 1, each)
        return [[piece[:longest] for piece in pieces[at : at + each]] for at in starts]

    def _enrol(
        self, speaker: Speaker, password: Password, sayings: list[list[Ints]]
    ) -> list[list[Ints]]:
        """On the first sayings, and on one line. Returns those that are left: one at least."""
        count = min(self._rng.choice([1, 2, TAKES], p=[0.05, 0.1, 0.85]), len(sayings) - 1)
        line = self._line(snr=(15, 40))
        digits = DIGITS[: len(self._plan.words)] if self._plan.task == "digits" else ""
        takes = [Take(self._say(words, line), digits) for words in sayings[:count]]
        most = self._rng.integers(1, MOST_LEARNED + 1) * (self._rng.random() < LEARNED_SHARE)
        learned = list(map(self._call, sayings[count:-1][:most]))
        self._owners.append(speaker)
        self._site.owners.append(Owner(speaker.name, password, takes, learned))
        return sayings[count + len(learned) :]

    def _neighbour(self, speaker: Speaker) -> Owner | None:
        """An enrolment of as many other words, if the speaker said any."""
        if not (others := self._other_texts(speaker)):
            return None
        texts, line = self._rng.permutation(others)[: len(self._plan.words)], self._line((15, 40))
        sayings = zip(*(speaker.sayings[text][:TAKES] for text in texts), strict=False)
        takes = [Take(self._say([word.samples for word in words], line)) for words in sayings]
        return Owner(speaker.name, Password(), takes)

    def _other_texts(self, speaker: Speaker) -> list[str]:
        return [text for text in speaker.sayings if text and text not in self._plan.words]

    def _test(self, speaker: Speaker, saying: list[Ints]) -> None:
        """One call against the speaker's own enrolment and others', and wrong words too."""
        call, task, name = self._call(saying), self._plan.task, speaker.name
        self._site.calls.append(call.data)
        number, trials = len(self._site.calls) - 1, self._site.trials
        alike = [at for at, owner in enumerate(self._owners) if owner.gender == speaker.gender]
        own = next((at for at in alike if self._owners[at] is speaker), None)
        victims = [at for at in self._rng.permutation(alike).tolist() if at != own][:VICTIMS]
        claims = victims if own is None else [own, *victims]
        trials += [Trial(task, at, number, name, call.digits, task != "free") for at in claims]
        if own is None or task == "free":
            return
        if task == "digits":
            trials += [
                Trial(task, own, number, name, *other) for other in self._others(call.digits)
            ]
        elif others := self._other_texts(speaker):
            texts = self._rng.choice(others, len(saying))
            wrong, left_out = [speaker.sayings[text][-1].samples for text in texts], False
            if len(saying) > 1 and self._rng.random() < PARTLY_RIGHT_SHARE:
                at, left_out = self._rng.integers(len(saying)), self._rng.random() < 0.5
                wrong = [*saying[:at], *wrong[: 1 - left_out], *saying[at + 1 :]]
            self._site.calls.append(self._call(wrong).data)
            trials.append(
                Trial(task, own, number + 1, name, "", False, left_out and len(saying) > 2)
            )

    def _others(self, prompt: str) -> list[tuple[str, bool, bool]]:
        """Prompts that were not said, as in `Trial`: some at random, and some nearly right."""
        known = list(DIGITS[: len(self._plan.words)])
        others = [("".join(self._rng.choice(known, len(prompt))), False)]
        for cut, added in [(1, 1)] * 6 + [(0, 1), (1, 0)]:
            at, digit = self._rng.integers(len(prompt)), self._rng.choice(known)
            others.append((prompt[:at] + digit * added + prompt[at + cut :], cut == added))
        return [(other, False, near) for other, near in others if other != prompt]

    def _call(self, saying: list[Ints]) -> Take[Audio]:
        line = self._line(snr=(10, 35))
        if self._plan.task != "digits":
            return Take(self._say(saying, line))
        prompt = self._rng.permutation(len(saying))[:PROMPT_LENGTH]
        return Take(self._say([saying[at] for at in prompt], line), "".join(map(str, prompt)))

    def _line(self, snr: tuple[float, float]) -> Line:
        if self._plan.lines == "other":
            return random_line(self._rng, self._noises, snr)
        return self._shared if self._plan.lines == "shared" else clean_line(self._rng)

    def _say(self, words: Sequence[Ints], line: Line) -> Audio:
        def wait(longest: Seconds) -> Floats:
            return np.zeros(self._rng.integers(int(longest * RATE)), np.float32)

        parts = [wait(0.5)]
        for word in words:
            parts += [faded(word), wait(0.05)]
        return line.carry(np.concatenate([*parts, wait(0.5)]), self._rng)
