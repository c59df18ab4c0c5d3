"""Which words and speakers of a folder take part, and in which roles."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from sayso.corpus import Corpus, Segment
from sayso.errors import InvalidInput
from sayso.lexicon import Phones, read_lexicon
from sayso.words.password import DIGITS

MIN_TAKES = 6  # of each word: Fredouille's five training sessions, and a test
MIN_WORDS = 2
ROLES = 3  # background, tuning and test
MIN_SPEAKERS = 2 * ROLES  # so that each has a client and an impostor


@dataclass(frozen=True)
class Speaker:
    name: str
    gender: str  # "" for everybody, if impostors cannot be matched by it
    takes: tuple[tuple[Segment, ...], ...]  # of each word, in spoken order


@dataclass(frozen=True)
class Fold:
    """Disjoint groups of speakers, by their numbers."""

    background: range
    tuning: range
    test: range


@dataclass(frozen=True)
class Design:
    corpus: str
    words: tuple[str, ...]  # up to ten, which stand for the digits in this order
    phones: tuple[Phones, ...]  # of each word; empty without a lexicon
    speakers: tuple[Speaker, ...]
    left_out: int  # speakers with too few takes

    @property
    def folds(self) -> list[Fold]:
        """Each group of speakers plays each role once."""
        groups = [range(first, len(self.speakers), ROLES) for first in range(ROLES)]
        return [Fold(*groups[turn:], *groups[:turn]) for turn in range(ROLES)]

    def impostors(self, client: int) -> list[int]:
        """The others of the client's group and gender."""
        group = range(client % ROLES, len(self.speakers), ROLES)
        gender = self.speakers[client].gender
        return [
            other for other in group if other != client and self.speakers[other].gender == gender
        ]

    def name(self, client: int) -> str:
        """The two words, as digits, that stand for a client's first and family names."""
        size = len(self.words)
        return f"{client % size}{(client + 1 + client // size % (size - 1)) % size}"


def design_experiments(corpus: Corpus, lexicon: Path | None = None) -> Design:
    takes: dict[str, dict[str, list[Segment]]] = defaultdict(lambda: defaultdict(list))
    for segment in corpus.segments:
        if segment.text:
            takes[segment.text][segment.speaker].append(segment)
    words, names = _vocabulary(takes)
    if len(words) < MIN_WORDS:
        raise InvalidInput(
            f"{corpus.name}: the experiments need {MIN_SPEAKERS} speakers who each say the same"
            f" {MIN_WORDS} or more words, one to an utterance, at least {MIN_TAKES} times;"
            " `text` and `utt2spk` show no such set"
        )
    gender = _usable_genders(names, corpus.gender)
    speakers = tuple(
        Speaker(name, gender.get(name, ""), tuple(tuple(takes[word][name]) for word in words))
        for name in sorted(names, key=lambda name: (gender.get(name, ""), name))
    )
    lexicon = lexicon or corpus.lexicon
    phones = tuple(map(read_lexicon(lexicon).pronounce, words)) if lexicon else ()
    return Design(corpus.name, words, phones, speakers, len(corpus.speakers) - len(speakers))


def _vocabulary(takes: dict[str, dict[str, list[Segment]]]) -> tuple[tuple[str, ...], set[str]]:
    """The words and the speakers who repeat all of them, with the most pairs of the two."""
    able = {
        word: {name for name, own in said.items() if len(own) >= MIN_TAKES}
        for word, said in takes.items()
    }
    ranked = sorted(able, key=lambda word: (-len(able[word]), word))
    choices = [list(DIGITS)] if able.keys() >= set(DIGITS) else []
    choices += [ranked[:size] for size in range(MIN_WORDS, min(len(ranked), len(DIGITS)) + 1)]
    sets = [
        (tuple(sorted(words)), set.intersection(*map(able.__getitem__, words))) for words in choices
    ]
    enough = [(words, names) for words, names in sets if len(names) >= MIN_SPEAKERS]
    return max(enough, key=lambda found: len(found[0]) * len(found[1]), default=((), set()))


def _usable_genders(names: set[str], gender: dict[str, str]) -> dict[str, str]:
    """Genders count only if all are known, and every group will have two speakers of one."""
    if (
        names <= gender.keys()
        and max(Counter(gender[name] for name in names).values()) >= MIN_SPEAKERS
    ):
        return gender
    return {}
