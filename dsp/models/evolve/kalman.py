"""A partitioned overlap-save filter whose bins are independent Kalman states. Every kernel is built from these.

    gain = variance conj(X) / (sum of variance |X|^2 + noise)

The error's own power stands in for the noise, so a near-end talker slows learning without any detector.
"""

from typing import Annotated

from ...fft import MAX_BINS, Fft, Spectrum, forward, inverse
from ...machine.compiler import kernel
from ...machine.pointers import clear, span
from ...machine.structs import Floats, Struct, f32
from ...machine.vectors import LANES, Vector, conj, load, maximum, power, splat, store, total
from ...units import TINY, pace

EMPHASIS = 0.8
"""All signals are filtered by 1 - EMPHASIS / z, so that strong low bins do not leak over the weak high ones."""

_NOISE_PACE = pace(0.024)
_NEIGHBOUR_LEAKAGE = 0.25  # the half-empty error window spreads each bin's error to the next
_EXPLAINED_SHARE = 0.2  # of the predicted misadjustment, which is taken out of the noise
_LEAST_NOISE_SHARE = 0.1  # that is left after that
_SUDDEN_SHARE = 0.1  # of this block's error, added to the noise so that a talker's first block is caught
_BROADBAND_SHARE = 0.2  # likewise of the surrounding bins'
_CERTAINTY = 0.55  # half of each transform is discarded, so a block teaches about half of what it seems to


class Partition(Struct):
    weights: Spectrum
    variance: Annotated[Floats, MAX_BINS]


class Learner(Struct):
    """One error signal, and the gains that follow from it."""

    step: f32
    caution: f32  # the weight of the noise against the uncertainty
    error: Spectrum
    correction: Spectrum
    certainty: Annotated[Floats, MAX_BINS]
    noise: Annotated[Floats, MAX_BINS]
    uncertainty: Annotated[Floats, MAX_BINS + 2 * LANES]  # with a margin on each side, for the neighbours
    samples: Annotated[Floats, 2 * MAX_BINS]  # a block of zeros, then the error


@kernel
def predict(partition: Partition, regressor: Spectrum, output: Spectrum, learner: Learner, bins: int) -> None:
    """Add a partition's output, and the error that its uncertainty accounts for."""
    for k in range(0, bins, LANES):
        x = load(regressor, k)
        store(output, k, load(output, k) + x * load(partition.weights, k))
        expected = load(learner.uncertainty, LANES + k) + load(partition.variance, k) * power(x)
        store(learner.uncertainty, LANES + k, expected)


@kernel
def add_output(weights: Spectrum, regressor: Spectrum, output: Spectrum, bins: int) -> None:
    for k in range(0, bins, LANES):
        store(output, k, load(output, k) + load(regressor, k) * load(weights, k))


@kernel
def prepare_gains(learner: Learner, fft: Fft) -> None:
    """Turn `samples` and `uncertainty` into this block's correction."""
    forward(fft, span(learner.samples, 0, 2 * fft.bins), learner.error)
    for k in range(0, fft.bins, LANES):
        error, uncertainty = load(learner.error, k), load(learner.uncertainty, LANES + k)
        noise = load(learner.noise, k) + (power(error) - load(learner.noise, k)) * _NOISE_PACE
        store(learner.noise, k, noise)
        noise += power(error) * _SUDDEN_SHARE + total(power(error)) * (_BROADBAND_SHARE / LANES)
        noise = maximum(noise - uncertainty * _EXPLAINED_SHARE, noise * _LEAST_NOISE_SHARE)
        neighbours = load(learner.uncertainty, LANES + k - 1) + load(learner.uncertainty, LANES + k + 1)
        weight = splat(1) / (uncertainty + neighbours * _NEIGHBOUR_LEAKAGE + noise * learner.caution + TINY)
        store(learner.correction, k, error * (weight * learner.step))
        store(learner.certainty, k, weight * _CERTAINTY)


@kernel
def _corrected(weights: Vector, partition: Partition, x: Vector, learner: Learner, k: int) -> tuple[Vector, Vector]:
    variance = load(partition.variance, k)
    weights += conj(x) * load(learner.correction, k) * variance
    return weights, variance - variance * (variance * power(x) * load(learner.certainty, k))


@kernel
def correct(partition: Partition, regressor: Spectrum, learner: Learner, bins: int) -> None:
    """Learn from a block, with no time passing."""
    for k in range(0, bins, LANES):
        weights, variance = _corrected(load(partition.weights, k), partition, load(regressor, k), learner, k)
        store(partition.weights, k, weights)
        store(partition.variance, k, variance)


@kernel
def correct_and_age(
    partition: Partition, regressor: Spectrum, learner: Learner, scale: f32, wander: f32, floor: Floats, share: f32
) -> None:
    """Likewise, but the weights are first scaled, and the variance then grows by wander |W|^2 + share floor."""
    for k in range(0, len(floor), LANES):
        weights, variance = _corrected(load(partition.weights, k) * scale, partition, load(regressor, k), learner, k)
        store(partition.weights, k, weights)
        store(partition.variance, k, variance + power(weights) * wander + load(floor, k) * share)


@kernel
def confine(weights: Spectrum, fft: Fft, taps: Floats, length: int) -> None:
    """Cut a partition's response to its first `length` taps, which are left in `taps`."""
    inverse(fft, weights, taps)
    clear(span(taps, length, 2 * fft.bins - length))
    forward(fft, taps, weights)


@kernel
def start_partition(partition: Partition, variance: float) -> None:
    clear(partition)
    for k in range(0, MAX_BINS, LANES):
        store(partition.variance, k, splat(variance))
