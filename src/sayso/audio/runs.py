"""Runs of frames or samples that have something in common."""

import numpy as np

from sayso.units import Bools, Ints


def runs(flags: Bools, bridge: int = 0) -> Ints:
    """(runs, 2): where each run of True starts and stops. Gaps of up to `bridge` do not part it."""
    padded = np.zeros(len(flags) + 2, bool)
    padded[1:-1] = flags
    edges = np.flatnonzero(padded[1:] != padded[:-1])
    if bridge:
        gaps = edges[1:-1].reshape(-1, 2)
        kept = gaps[gaps[:, 1] - gaps[:, 0] > bridge].ravel()
        edges = np.concatenate([edges[:1], kept, edges[-1:]])
    return edges.reshape(-1, 2)
