"""How widely strangers' whitened cosines spread in one space, as far as the cohort shows."""

from functools import lru_cache

import numpy as np

from sayso.backend.cohort import ENOUGH, SIZE, Sample, variance
from sayso.backend.whitening import Whitener

# So that a cohort of chosen voices can do little harm.
LEAST_GAIN, MOST_GAIN = 0.8, 1.15


def gain(sample: Sample, reference: Sample) -> float:
    """What brings the cosines of one space to the spread of another's, on the same members."""
    if len(sample) < ENOUGH or sample.members.keys() != reference.members.keys():
        return 1.0
    own, wanted = (
        _spread(np.array(list(each.members.values()), np.float32).tobytes(), len(each))
        for each in (sample, reference)
    )
    return min(max(wanted / max(own, 1e-6), LEAST_GAIN), MOST_GAIN)


@lru_cache(2 * (SIZE + 1))
def _spread(data: bytes, count: int) -> float:
    """The root mean square of the positive cosines of each two members, whitened by the rest.

    With P the inverse of the ridged Gram matrix, the inverse of a pair's block of P is that pair's
    own ridged Gram matrix after the whitening (its Schur complement).
    """
    members = np.frombuffer(data, np.float32).reshape(count, -1).astype(float)
    inverse = Whitener.of(members, ridge := variance(members)).inverse
    i, j = np.triu_indices(count, 1)
    first, second, shared = inverse[i, i], inverse[j, j], inverse[i, j]
    ridged = ridge * (first * second - shared**2)
    cosines = -shared / np.sqrt((first - ridged) * (second - ridged))
    return float(np.sqrt(np.mean(np.maximum(cosines, 0) ** 2)))
