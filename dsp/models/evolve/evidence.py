"""What the mixers judge by: inner products of spectra, each bin weighted by one over its noise.

A surplus part's output is never cut to the error's half window, which would take two more transforms. Half of its
power falls inside that window, hence the factors of one half.
"""

import math
from typing import Annotated

from ...fft import MAX_BINS, Spectrum
from ...machine.compiler import kernel
from ...machine.structs import Floats, Struct
from ...machine.vectors import LANES, inner, load, power, splat, store, total
from ...units import TINY
from ..evolution import LOGIT_LIMIT, Mixer, update_mixer
from .kalman import Learner

_LEAST_WEIGHT = 1 / (1 + math.exp(LOGIT_LIMIT))
_LOW_BINS = 16  # below 1 kHz speech is so periodic that taps at any lag can offset each other, and seem needed
_LOW_WEIGHT = 0.25
_DOUBT_LOGIT = -2.0


class Evidence(Struct):
    bins: int
    error_energy: float
    weights: Annotated[Floats, MAX_BINS]


@kernel
def weigh(evidence: Evidence, learner: Learner) -> None:
    energy = splat(0)
    for k in range(0, evidence.bins, LANES):
        weight = splat(_LOW_WEIGHT if k < _LOW_BINS else 1.0) / (load(learner.noise, k) + TINY)
        store(evidence.weights, k, weight)
        energy += power(load(learner.error, k)) * weight
    evidence.error_energy = total(energy) + TINY


@kernel
def product(evidence: Evidence, first: Spectrum, second: Spectrum) -> float:
    summed = splat(0)
    for k in range(0, evidence.bins, LANES):
        summed += inner(load(first, k), load(second, k)) * load(evidence.weights, k)
    return total(summed)


@kernel
def weighed_uncertainty(evidence: Evidence, learner: Learner) -> float:
    summed = splat(0)
    for k in range(0, evidence.bins, LANES):
        summed += load(learner.uncertainty, LANES + k) * load(evidence.weights, k)
    return total(summed) / 2


@kernel
def surplus_share(mixer: Mixer) -> float:
    """How much of the larger candidate's surplus is used: all or none at the mixer's limits."""
    return min(max((1 - mixer.weight - _LEAST_WEIGHT) / (1 - 2 * _LEAST_WEIGHT), 0.0), 1.0)


@kernel
def judge(mixer: Mixer, agreement: float, surplus_power: float, price: float) -> None:
    """A surplus must agree with the error by more than its price, or the smaller candidate wins."""
    update_mixer(mixer, price - agreement, surplus_power + price)


@kernel
def reopen(mixer: Mixer) -> None:
    """After a resize the surplus is a different one. It stays in use until it is judged, since it may be needed."""
    mixer.logit, mixer.smoothed = min(mixer.logit, _DOUBT_LOGIT), 0.5
    update_mixer(mixer, 0.0, mixer.power)
