"""Undo what the telephone system adds to a call: lost packets and tones."""

from sayso.audio.loss import conceal_loss
from sayso.audio.reading import restore
from sayso.audio.tones import AUDIBLE, find_tones, remove_tones
from sayso.audio.utterance import Utterance
from sayso.units import Decibels, Seconds

# The speech that a call must show without its tones, if it showed none with them.
LEAST_UNMASKED: Seconds = 0.5
CLEARLY: Decibels = 10.0


def repair(utterance: Utterance) -> Utterance:
    """With lost packets bridged and tones taken out. A call with neither is returned as it is."""
    if (concealed := conceal_loss(utterance.widest)) is not utterance.widest:
        utterance = restore(concealed)
    if not (tones := find_tones(utterance)):
        return utterance
    rest = restore(remove_tones(utterance, tones))
    # What a codec leaves of a tone can seem like a curt word, once it is the loudest sound.
    is_voice = (
        rest.speech_seconds > LEAST_UNMASKED
        and rest.snr > CLEARLY
        and rest.power.max() > AUDIBLE * utterance.power.max()
    )
    return rest if utterance.speech_seconds or is_voice else utterance
