"""Packet loss concealment (PLC): a lost packet is missing sound, and not a moment of silence.

A hole of 20 ms spoils five frames of the spectrum, so leaving those out would lose two fifths of a
call at 10% loss. The hole is bridged instead, with the pitch periods on its two sides.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sayso.audio.runs import runs
from sayso.audio.sound import Audio, to_int16
from sayso.units import Floats, Ints, Seconds

PACKET: Seconds = 0.01  # packets hold a whole number of these
SHORTEST: Seconds = 0.008  # of a hole: resampling blurs its edges
LONGEST: Seconds = 0.125
EDGE: Seconds = 0.004
MIN_EDGE = 12  # root mean square beside a hole, in steps of 16 bits: a quiet line has less
SILENT = 8  # A-law has no zero, and gives this instead
PERIODS: tuple[Seconds, Seconds] = (0.0025, 0.015)  # of the pitch
MATCH: Seconds = 0.01  # the sound that is compared to find the period
REACH: Seconds = 0.03  # into a hole, at which a repeated period has faded to 0.6


def conceal_loss(audio: Audio) -> Audio:
    """Of mono int16. Audio with no holes is returned as it is."""
    holes = _holes(audio.samples, audio.rate)
    if not holes:
        return audio
    samples = audio.samples.astype(np.float32)
    for (start, stop), (following, _) in zip(holes, [*holes[1:], (len(samples), 0)], strict=True):
        length = stop - start
        ahead = _continued(samples[:start], length, audio.rate)
        behind = _continued(samples[stop:following][::-1], length, audio.rate)[::-1]
        share = np.linspace(0, 1, length)
        # Where the two sides are out of phase, a plain cross-fade would dip in the middle.
        likeness = max(ahead @ behind / (np.linalg.norm(ahead) * np.linalg.norm(behind) + 1), 0)
        power = 1 - 2 * share * (1 - share) * (1 - likeness)
        samples[start:stop] = (ahead * (1 - share) + behind * share) / np.sqrt(power)
    return Audio(to_int16(samples), audio.rate)


def _holes(samples: Ints, rate: int) -> list[tuple[int, int]]:
    """Short runs of digital silence that break abruptly into the sound."""
    pairs = np.add(samples[:-1], samples[1:], dtype=np.int32)
    # Summing neighbours cancels the ringing that a resampler leaves in a hole.
    bounds = runs(np.abs(pairs[:-1] + pairs[1:]) <= 4 * SILENT) + np.array([0, 2])
    lengths, edge = bounds[:, 1] - bounds[:, 0], round(EDGE * rate)
    inside = (bounds[:, 0] >= edge) & (bounds[:, 1] <= len(samples) - edge)
    short = bounds[inside & (lengths >= SHORTEST * rate) & (lengths <= LONGEST * rate)]
    holes = [
        (start, stop)
        for start, stop in short.tolist()
        if min(samples[start - edge : start].std(), samples[stop : stop + edge].std()) > MIN_EDGE
    ]
    return holes if holes and _are_packets(np.array(holes) / rate / PACKET) else []


def _are_packets(holes: Floats) -> bool:
    """Whether (holes, 2) starts and stops, in packets, keep time. A synthetic voice's stops do not.

    Resampling eats into a hole from both ends, but leaves its middle where it was.
    """
    lengths, middles = holes[:, 1] - holes[:, 0], holes.mean(axis=1)
    whole = np.mean(np.abs(lengths - np.rint(lengths)) < 0.05) > 0.5
    return bool(whole or (len(holes) > 3 and abs(np.exp(2j * np.pi * middles).mean()) > 0.8))


def _continued(past: Floats, length: int, rate: int) -> Floats:
    """`length` more samples: the last pitch period, over and over."""
    size, (least, most) = round(MATCH * rate), (round(period * rate) for period in PERIODS)
    past, period = past[-size - most :], min(len(past), most)
    if len(past) > size + least:
        earlier = sliding_window_view(past[:-least], size)[::-1]
        likeness = earlier @ past[-size:] / np.sqrt((earlier * earlier).sum(axis=1) + 1)
        period = least + int(likeness.argmax())
    fading: Floats = np.exp(-((np.arange(length) / (REACH * rate)) ** 2) / 2)
    return np.resize(past[-period:], length) * fading
