"""Undo what the telephone system does to a call: lost packets and tones."""

from sayso.audio.loss import conceal_loss
from sayso.audio.reading import restore
from sayso.audio.tones import find_tones, remove_tones
from sayso.audio.utterance import Utterance


def repair(utterance: Utterance) -> Utterance:
    """With lost packets bridged and tones taken out. A call with neither is returned as it is.

    So is one of tones alone: what a codec leaves of them can seem like a word once they are gone.
    """
    if (concealed := conceal_loss(utterance.widest)) is not utterance.widest:
        utterance = restore(concealed)
    tones = find_tones(utterance)
    if tones and utterance.speech_seconds:
        return restore(remove_tones(utterance, tones))
    return utterance
