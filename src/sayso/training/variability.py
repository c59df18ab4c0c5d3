"""How callers' frames vary about their own models: the settings of ISVC."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from sayso.hmm.isvc import Gamma, variability
from sayso.scorers.cepstral import Isvc, WordModels
from sayso.scorers.world import Frames
from sayso.units import Floats
from sayso.words.alignment import SILENCE
from sayso.words.hmms import aligned
from sayso.words.password import Take


@dataclass(frozen=True)
class Variability:
    distances: Floats  # (frames, features): d of Yoma's equation 2

    @staticmethod
    def of(enrolments: Iterable[tuple[WordModels, Sequence[Take[Frames]]]]) -> "Variability":
        """Over the takes that each model was enrolled from."""
        found = []
        for models, takes in enrolments:
            for take in takes:
                track = take.data.track
                states = aligned(track, models.words.align(track, take.digits))
                distances = variability(track.features, models.words.gaussians.means[states])
                found.append(distances[states != SILENCE])
        return Variability(np.concatenate(found))

    def isvc(self, share: float) -> Isvc:
        """ISVC with the radius R that holds this share of the enrolment frames."""
        radius = np.quantile(np.linalg.norm(self.distances, axis=1), share) if share else 0
        return Isvc(Gamma.fit(self.distances), float(radius))
