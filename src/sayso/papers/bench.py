"""What the experiments of both papers need: a world model, and clients enrolled under it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from statistics import median

from sayso.papers.calls import Calls
from sayso.papers.design import Design
from sayso.papers.trials import Attempt, Client, Trials, judge_all
from sayso.parallel import workers
from sayso.scorers.cepstral import CepstralScorer
from sayso.scorers.world import Frames, WorldModel, remove_bias
from sayso.training.acoustic import FRONT_ENDS, TOPOLOGIES, Kind
from sayso.training.phone_training import Example, train_phones, train_ubm
from sayso.units import Floats, Seconds
from sayso.words.alignment import Track
from sayso.words.password import Password, Take, word_sequence

CODEBOOK_SIZE = 64  # Gaussians, for bias removal
PHONE_LENGTH: Seconds = 0.11  # of speech for each stand-in phone of a whole-word model
SMOOTHINGS = (4.0, 10.0, 25.0, 64.0)  # that every baseline is tuned over


@dataclass(frozen=True)
class Study:
    design: Design
    calls: Sequence[Calls]  # of each speaker

    def password(self, lexicon: bool) -> Password:
        """With no lexicon, each word is made of stand-in phones that it shares with no other."""
        if lexicon:
            return Password("digits", phones=self.design.phones)
        lengths = zip(*(calls.lengths for calls in self.calls), strict=True)
        counts = [max(round(median(said) / PHONE_LENGTH), 2) for said in lengths]
        phones = (tuple(f"{word}.{n}" for n in range(count)) for word, count in enumerate(counts))
        return Password("digits", phones=tuple(phones))


@dataclass
class Findings:
    """What one fold of one paper's experiments gave."""

    trials: dict[tuple[str, str], Trials] = field(default_factory=dict)  # by experiment and system
    choices: dict[str, float] = field(default_factory=dict)  # the settings that it used
    distances: Floats | None = None  # that the gamma model was fitted to


def train_world(
    kind: Kind, password: Password, takes: Iterable[Take[Track]], bias_removal: bool = False
) -> CepstralScorer:
    """A paper's scorer with nothing added, from the background speakers' calls."""
    takes = list(takes)
    tracks = [take.data for take in takes]
    codebook = train_ubm(tracks, CODEBOOK_SIZE)
    if bias_removal:
        tracks = [remove_bias(track, codebook) for track in tracks]
    examples = [
        Example(track, tuple(password.phones[word] for word in word_sequence(take.digits)))
        for take, track in zip(takes, tracks, strict=True)
    ]
    with workers(1) as pool:
        phones = train_phones(examples, TOPOLOGIES[kind], pool)
    return CepstralScorer(WorldModel(FRONT_ENDS[kind], phones, codebook, bias_removal))


def to_frames(scorer: CepstralScorer, takes: Iterable[Take[Track]]) -> list[Take[Frames]]:
    return [Take(scorer.world.frames(take.data), take.digits) for take in takes]


def attempts(
    scorer: CepstralScorer, password: Password, voice: int, takes: Iterable[Take[Track]]
) -> list[Attempt]:
    world = [scorer.world.phones.states(word) for word in password.phones]
    return [
        Attempt(voice, take, scorer.world.best_path(world, take.data, take.digits))
        for take in to_frames(scorer, takes)
    ]


def enrolled_again(
    scorer: CepstralScorer, password: Password, clients: Iterable[Client]
) -> list[Client]:
    return [replace(client, models=scorer.enroll(password, client.takes)) for client in clients]


def tuned_baseline(
    scorer: CepstralScorer, password: Password, tuning: Sequence[Client]
) -> tuple[CepstralScorer, Trials]:
    """The scorer with the smoothing of variances that suits the tuning speakers, and its trials."""
    scorers = [replace(scorer, smoothing=smoothing) for smoothing in SMOOTHINGS]
    found = [judge_all([each], enrolled_again(each, password, tuning))[0] for each in scorers]
    place = best(found)
    return scorers[place], found[place]


def best(candidates: Sequence[Trials]) -> int:
    """The place of the least ROC area, which is steadier than EER on so few speakers."""
    return min(range(len(candidates)), key=lambda place: candidates[place].curve.roc_area)
