"""The linear kernel: a steady filter that goes deep, and a fast one that notices change.

No single process noise is both deep in a still room and quick after a movement. Where the fast filter's error is
clearly the smaller in a band, the steady one is drawn towards it and takes over its uncertainty; where it is clearly
the larger, as in double talk, the fast one is drawn back.
"""

import math
from typing import Annotated

from ...fft import MAX_BINS, Fft, Spectrum
from ...machine.compiler import kernel
from ...machine.pointers import assign, clear, span
from ...machine.structs import Floats, Struct, f32
from ...machine.vectors import LANES, load, maximum, power, rough_log2, splat, store, total
from ...units import TINY, blocks, from_db, pace
from .kalman import Learner, Partition, confine, correct_and_age, predict

MAX_PARTITIONS = 72
REHEARSAL_AGE = blocks(0.4)  # at which the steady filter learns a block again: by then the sound is another
REGRESSORS = MAX_PARTITIONS + REHEARSAL_AGE

STEADY_STEP = 1.9
STEADY_CAUTION = 4.5
FAST_STEP = 2.0
FAST_CAUTION = 0.9
_STEADY_WANDER = 3e-6  # growth of the variance in a block, relative to the weights' power
_FAST_WANDER = 1.7e-3
_SPREAD = 0.5  # change is also expected wherever a room could have energy, not only where this one has
_REVIVAL = 1e-3  # and a little of it from the levels alone, so that an empty filter can start to learn
_IDLE_REVIVAL = 0.15  # more while nothing is removed: the echo may have grown far past the weights
_PRIOR = 1.4
_PRIOR_DECAY = from_db(-60) ** pace(0.29)  # per partition, in a living room
_PRIOR_FLOOR = 0.003  # for halls
_LEAD_IN_PRIOR = 0.08
_FAST_WINS_LOG2 = math.log2(from_db(-3.2))  # of its error over the steady one's, in a band of eight bins
_FAST_WINS_IN_TALK_LOG2 = math.log2(from_db(-10))  # it can fit a held vowel by several dB
_STEADY_WINS_LOG2 = math.log2(from_db(5.4))
_FOLLOW_PACE = pace(0.1)
_RETURN_PACE = pace(0.014)
_INHERITED_VARIANCE = 0.35
_SURPRISE = 1.1  # the gap between the two adds to the uncertainty of the fast one, which speeds it up
_UNEXPLAINED_SHARE = 0.05  # of the error, that a new partition may turn out to hold
_MOST_UNEXPLAINED = 1000.0  # times the last partition's share, since the error may be a talker
_NEW_VARIANCE = 0.8  # of the power in the partition before
_EARLY_PARTITIONS, _STRONG_PARTITIONS = 4, 6
_MEASURE_EVERY = 4


class Filter(Struct):
    learner: Learner
    partitions: Annotated[list[Partition], MAX_PARTITIONS]


class Linear(Struct):
    newest: int
    count: int  # partitions of the larger candidate
    turn: int
    profile: Annotated[Floats, MAX_PARTITIONS]  # the share of a room's energy expected in each partition
    response_power: Annotated[Floats, MAX_BINS]
    taps: Annotated[Floats, 2 * MAX_BINS]
    response: Annotated[Floats, MAX_PARTITIONS * MAX_BINS]  # room to move one in
    core: Spectrum  # the smaller candidate's output
    surplus: Spectrum  # what the larger one adds
    fast_output: Spectrum
    regressors: Annotated[list[Spectrum], REGRESSORS]
    steady: Filter
    fast: Filter
    saved_count: int
    saved: Annotated[list[Partition], MAX_PARTITIONS]


@kernel
def regressor(linear: Linear, age: int) -> Spectrum:
    slot = linear.newest - age
    return linear.regressors[slot + REGRESSORS if slot < 0 else slot]


@kernel
def expect_room(linear: Linear, first_partition: int, level: float) -> None:
    """Set every variance to that of an unknown room with this power gain, whose echo starts in the given partition."""
    share = 1 - _PRIOR_DECAY
    for p in range(MAX_PARTITIONS):
        linear.profile[p] = share + _PRIOR_FLOOR if p >= first_partition else share * _LEAD_IN_PRIOR
        share *= _PRIOR_DECAY if p >= first_partition else 1
        for k in range(0, MAX_BINS, LANES):
            variance = splat(_PRIOR * level * linear.profile[p])
            store(linear.steady.partitions[p].variance, k, variance)
            store(linear.fast.partitions[p].variance, k, variance)


@kernel
def rescale(linear: Linear, variance_scale: float, weight_scale: float) -> None:
    for p in range(linear.count):
        for partition in (linear.steady.partitions[p], linear.fast.partitions[p]):
            for k in range(0, MAX_BINS, LANES):
                store(partition.variance, k, load(partition.variance, k) * variance_scale)
                store(partition.weights, k, load(partition.weights, k) * weight_scale)


@kernel
def predict_linear(linear: Linear, core_count: int, bins: int) -> None:
    steady, fast = linear.steady, linear.fast
    for spectrum in (linear.core, linear.surplus, linear.fast_output):
        clear(spectrum)
    clear(steady.learner.uncertainty)
    clear(fast.learner.uncertainty)
    for p in range(linear.count):
        x = regressor(linear, p)
        predict(steady.partitions[p], x, linear.core if p < core_count else linear.surplus, steady.learner, bins)
        predict(fast.partitions[p], x, linear.fast_output, fast.learner, bins)


@kernel
def exchange(linear: Linear, bins: int, is_near_talk: bool) -> bool:
    """True if the fast filter won a band, so that the room seems to be changing."""
    is_changing, fast_wins = False, _FAST_WINS_IN_TALK_LOG2 if is_near_talk else _FAST_WINS_LOG2
    for k in range(0, bins, LANES):
        ratio = (load(linear.fast.learner.noise, k) + TINY) / (load(linear.steady.learner.noise, k) + TINY)
        advantage = total(rough_log2(ratio)) / LANES
        if fast_wins <= advantage <= _STEADY_WINS_LOG2:
            continue
        is_changing |= advantage < 0
        for p in range(linear.count):
            steady, fast = linear.steady.partitions[p], linear.fast.partitions[p]
            gap = load(fast.weights, k) - load(steady.weights, k)
            if advantage > 0:
                store(fast.weights, k, load(fast.weights, k) - gap * _RETURN_PACE)
                continue
            variance, fast_variance = load(steady.variance, k), load(fast.variance, k)
            store(steady.weights, k, load(steady.weights, k) + gap * _FOLLOW_PACE)
            variance += maximum(fast_variance * _INHERITED_VARIANCE - variance, 0) * _FOLLOW_PACE
            store(steady.variance, k, variance)
            store(fast.variance, k, fast_variance + power(gap) * (_SURPRISE * _FOLLOW_PACE))
    return is_changing


@kernel
def _measure_response(linear: Linear, revival: float, bins: int) -> None:
    """Never less than when it last cancelled well, so that an echo that has been muted is expected back."""
    for k in range(0, bins, LANES):
        present = proven = splat(0)
        for p in range(min(linear.count, _STRONG_PARTITIONS)):
            present += power(load(linear.steady.partitions[p].weights, k))
            proven += power(load(linear.saved[p].weights, k))
        store(linear.response_power, k, maximum(present, proven) + revival)


@kernel
def adapt_linear(linear: Linear, fft: Fft, scale: f32, level: float, is_playing: bool, is_heard: bool) -> None:
    """Learn from the prepared gains."""
    bins, steady, fast = fft.bins, linear.steady, linear.fast
    floor = span(linear.response_power, 0, bins)
    # Time stands still while no echo is heard, or a long pause would throw away all certainty.
    steady_wander, fast_wander = _STEADY_WANDER * (is_playing and is_heard), _FAST_WANDER * is_playing
    for p in range(linear.count):
        x, spread = regressor(linear, p), _SPREAD * linear.profile[p]
        correct_and_age(steady.partitions[p], x, steady.learner, scale, steady_wander, floor, steady_wander * spread)
        correct_and_age(fast.partitions[p], x, fast.learner, scale, fast_wander, floor, fast_wander * spread)
    # Partitions are confined in rotation, and the strong early ones more often.
    linear.turn += 1
    for p in (linear.turn % linear.count, linear.turn % min(linear.count, _EARLY_PARTITIONS)):
        confine(steady.partitions[p].weights, fft, span(linear.taps, 0, 2 * bins), bins)
        confine(fast.partitions[p].weights, fft, span(linear.taps, 0, 2 * bins), bins)
    if linear.turn % _MEASURE_EVERY == 1:
        _measure_response(linear, level * (_REVIVAL if is_heard else _IDLE_REVIVAL), bins)


@kernel
def set_count(linear: Linear, count: int, unexplained_gain: float) -> None:
    """New partitions start empty. They may be as strong as the last one, or hold a part of what is unexplained."""
    last = linear.steady.partitions[linear.count - 1]
    for p in range(linear.count, count):
        new = linear.steady.partitions[p]
        clear(new)
        for k in range(0, MAX_BINS, LANES):
            strength = total(power(load(last.weights, k))) * (_NEW_VARIANCE / LANES)
            strength += min(_UNEXPLAINED_SHARE * unexplained_gain, _MOST_UNEXPLAINED * strength)
            store(new.variance, k, maximum(load(last.variance, k), strength))
        assign(linear.fast.partitions[p], new)
    linear.count = count
