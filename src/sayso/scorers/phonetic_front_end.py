"""The phonetic network: what is said in each frame, and how it would be on a perfect line."""

from dataclasses import dataclass, replace

import numpy as np

from sayso.audio import Audio, Utterance
from sayso.audio.cepstra import mel_features
from sayso.audio.filterbank import log_mel
from sayso.audio.spectrum import FRAME_RATE
from sayso.scorers.embedding import unit
from sayso.scorers.graph import Graph
from sayso.scorers.timbre import with_slopes
from sayso.scorers.world import WorldModel
from sayso.units import Floats
from sayso.words.alignment import Track, make_track

STEP = 2  # frames of the spectrum for each frame of the network
CONTEXT = 10  # frames given to the network beyond each end of the detected speech
TEMPERATURE = 2.0  # softens the phone posteriors, so that near phones count as near


@dataclass(frozen=True)
class FrameFeatures:
    """One recording, in three sets of features that share their frames."""

    track: Track  # of bottleneck features, which tell phones apart and little else
    cepstra: Floats  # (frames, 33) Yoma's MFCCs, without the line's bias
    spectra: Floats  # (frames, spectrum) cleaned by the network
    ubm_scores: Floats  # (frames,) the cepstra's log-likelihoods
    clarity: Floats  # (frames,) less where the network doubts what lay under the noise
    audio: Audio

    @property
    def features(self) -> Floats:
        return np.concatenate([self.track.features, self.cepstra, self.spectra], axis=1)


@dataclass(frozen=True)
class PhoneticFrontEnd:
    graph: Graph
    phone_weights: Floats  # (bottleneck, phone states): the network's last layer
    phone_biases: Floats  # (phone states,)

    def extract(self, utterance: Utterance, world: WorldModel) -> FrameFeatures:
        first = max(utterance.span.start - CONTEXT, 0)
        power = utterance.power[first : utterance.span.stop + CONTEXT]
        bottleneck, speech_odds, cleaned, doubt = self.graph(log_mel(power))
        cepstra, spectra = mel_features(power)[::STEP], with_slopes(cleaned)
        track = make_track(bottleneck, cepstra[:, 0], speech_odds > 0, FRAME_RATE / STEP)
        kept = slice(start := round(track.start * track.rate), start + len(track.speech))
        frames = world.frames(replace(track, features=cepstra[kept]))
        return FrameFeatures(
            replace(track, start=track.start + first / FRAME_RATE),
            frames.track.features,
            spectra[kept],
            frames.ubm_scores,
            np.exp(-doubt[kept].mean(axis=1) / 2),
            utterance.audio,
        )

    def phones(self, bottleneck: Floats) -> Floats:
        """(..., bottleneck) -> (..., phone states): the square roots of their posteriors."""
        logits = (bottleneck @ self.phone_weights + self.phone_biases) / (2 * TEMPERATURE)
        return unit(np.exp(logits - logits.max(axis=-1, keepdims=True)))
