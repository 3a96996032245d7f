"""Fine timing, from the microphone against the echo estimate: clock drift, and slips of a few samples.

An echo that is late by t samples leaves the error -j w t times the estimate. A second-order loop drives that phase
slope to zero, and its integrator is the drift.
"""

import math
from typing import Annotated

from ..analysis import Analysis
from ..fft import MAX_BINS, Spectrum, inverse
from ..machine.compiler import kernel
from ..machine.pointers import clear, span
from ..machine.structs import Floats, Struct
from ..machine.vectors import LANES, conj, imag, load, power, splat, sqrt, store, total
from ..units import TINY, blocks, pace
from .finder import BAND_BINS, FIRST_BIN

MAX_DRIFT = 500e-6
_DRIFT_LIMIT = 2 * MAX_DRIFT  # room to measure that the stated limit is passed

_WANDER = 1e-4  # of the timing, in samples squared a block
_MAX_UNCERTAINTY = 0.1
_MEASUREMENT_DISCOUNT = 0.15  # neighbouring bins and frames are not independent
_MAX_GAIN = 0.35  # the analysis lags by a block, and the loop must stay stable
_DRIFT_PACE = pace(0.4)
_SHIFT_PACE = pace(1.0)
_STEADY_PACE = pace(1.5)
_PRESSING_DRIFT = 30e-6  # above the noise of the estimate in a poor room
_SAME_CLOCK = 1e-6  # a smaller drift is the estimate's noise, which a long pause would add up

_LEAST_CREEP = 5.0  # samples, in all
_LARGEST_CREEP = 24.0  # at once: the finder's peak may hop by a period of the speech
_CREEP_MOVES = 3
_CREEP_PATIENCE = blocks(12.5)

_SLIP_COHERENCE = 0.5
_SLIP_ADVANTAGE = 0.25


class Timing(Struct):
    uncertainty: float
    drift: float
    steady_drift: float
    creep: float
    creep_path: float
    creep_moves: int
    creep_start: int  # in blocks
    frequencies: Annotated[Floats, MAX_BINS]
    coherence: Spectrum
    correlation: Annotated[Floats, 2 * MAX_BINS]


def prepare_timing(timing: Timing, block: int) -> None:
    timing.frequencies[:block] = [math.pi * (k + 0.5) / block for k in range(block)]


@kernel
def _steer(timing: Timing, change: float) -> None:
    timing.drift = min(max(timing.drift + change, -_DRIFT_LIMIT), _DRIFT_LIMIT)
    timing.steady_drift += _STEADY_PACE * (timing.drift - timing.steady_drift)


@kernel
def follow_shift(timing: Timing, shift: float, block: int) -> None:
    """For a model that takes up small timing errors itself: the drift that is left is how fast its response moves."""
    _steer(timing, _SHIFT_PACE * shift / block)


@kernel
def track(timing: Timing, analysis: Analysis) -> float:
    """Update the drift, and give the correction to the delay in samples."""
    slope = information = splat(0)
    for k in range(0, analysis.fft.bins, LANES):
        echo, frequency = load(analysis.echo, k), load(timing.frequencies, k)
        error = load(analysis.mic, k) - echo
        weight = frequency / (load(analysis.error_power, k) + power(error) + TINY)
        slope += imag(echo * conj(error)) * weight
        information += power(echo) * frequency * weight
    timing.uncertainty = min(timing.uncertainty + _WANDER, _MAX_UNCERTAINTY)
    confidence = timing.uncertainty * _MEASUREMENT_DISCOUNT * total(information)
    gain = confidence / (1 + confidence)
    timing.uncertainty *= 1 - gain
    lateness = min(max(total(slope) / (total(information) + TINY), -1.0), 1.0)
    correction = min(gain, _MAX_GAIN) * lateness
    _steer(timing, _DRIFT_PACE * correction / analysis.fft.bins)
    return correction


@kernel
def notice_creep(timing: Timing, moved: float, now: int, block: int) -> None:
    """The echo has moved within the model's window. Several small moves one way are drift that the loop is missing."""
    if abs(moved) > _LARGEST_CREEP or now - timing.creep_start > _CREEP_PATIENCE or timing.creep_start == 0:
        timing.creep, timing.creep_path, timing.creep_moves, timing.creep_start = 0, 0, 0, now
        return
    timing.creep, timing.creep_path = timing.creep + moved, timing.creep_path + abs(moved)
    timing.creep_moves += 1
    if timing.creep_moves >= _CREEP_MOVES and abs(timing.creep) > max(_LEAST_CREEP, timing.creep_path / 2):
        _steer(timing, timing.creep / ((now - timing.creep_start) * block))
        timing.creep, timing.creep_path, timing.creep_moves, timing.creep_start = 0, 0, 0, now


@kernel
def is_pressing(timing: Timing) -> bool:
    """For when the delay can shrink no further. The loop then winds up, so its drift only tells the direction.

    It is held inside the stated range, where an elastic queue still acts on it and so lengthens the delay again.
    """
    timing.drift = max(timing.drift, -MAX_DRIFT)
    return timing.steady_drift < -_PRESSING_DRIFT


@kernel
def coast(timing: Timing) -> float:
    """The drift to assume while it cannot be measured."""
    timing.uncertainty = _MAX_UNCERTAINTY
    return timing.steady_drift if abs(timing.steady_drift) > _SAME_CLOCK else 0.0


@kernel
def find_slip(timing: Timing, analysis: Analysis) -> float:
    """By how many samples the microphone is clearly a shifted copy of the estimate, or 0."""
    block, last = analysis.fft.bins, 2 * analysis.fft.bins - 1
    for k in range(FIRST_BIN, FIRST_BIN + BAND_BINS, LANES):
        scale = sqrt(load(analysis.mic_power, k)) * sqrt(load(analysis.echo_power, k)) + TINY
        store(timing.coherence, k, load(analysis.cross, k) * (block / BAND_BINS) / scale)
    correlation = span(timing.correlation, 0, 2 * block)
    inverse(analysis.fft, timing.coherence, correlation)
    best, strongest = 0, correlation[0]
    for lag in range(1 - block, block - 1):
        value = correlation[lag & last] if lag >= 0 else -correlation[lag & last]  # the transform wraps negated
        if value > strongest:
            best, strongest = lag, value
    if strongest < max(_SLIP_COHERENCE, correlation[0] + _SLIP_ADVANTAGE):
        return 0.0
    before = correlation[(best - 1) & last] * (1 if best > 0 else -1)
    after = correlation[(best + 1) & last] * (1 if best >= -1 else -1)
    return best + 0.5 * (before - after) / (before - 2 * strongest + after - TINY)


@kernel
def forget_comparison(timing: Timing, analysis: Analysis) -> None:
    """After a jump, what was averaged before it would find the same slip again."""
    clear(analysis.cross)
    timing.uncertainty = _MAX_UNCERTAINTY
