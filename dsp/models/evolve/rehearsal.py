"""Each linear filter learns from every block a second time, a little later.

Within one vowel many responses fit, and a filter with independent bins takes the nearest, undoing what the last sound
taught it. Alternating between two sounds draws it towards the response that fits both, as a full covariance would.
"""

from typing import Annotated

from ...fft import MAX_BINS, Fft, Spectrum, inverse
from ...machine.compiler import kernel
from ...machine.pointers import clear, copy, span
from ...machine.structs import Floats, Struct
from ...machine.vectors import LANES, load, store
from ...units import blocks
from .kalman import Learner, correct, predict, prepare_gains
from .linear import REHEARSAL_AGE, Filter, Linear, regressor

FAST_REHEARSAL_STEP = 1.5
_FAST_AGE = blocks(0.1)  # older sound would hold it back in a room that has changed
_NEWS = 0.4  # the share of a fresh block's information that a repeated one counts for


class Rehearsal(Struct):
    blocks: int  # kept since the reference last moved or learning paused
    steady: Learner
    fast: Learner
    output: Spectrum
    estimate: Annotated[Floats, 2 * MAX_BINS]
    targets: Annotated[Floats, REHEARSAL_AGE * MAX_BINS]  # a ring of blocks: the microphone less the distortion


@kernel
def _start_of(rehearsal: Rehearsal, age: int) -> int:
    return (rehearsal.blocks - age) % REHEARSAL_AGE * MAX_BINS


@kernel
def _learn_again(rehearsal: Rehearsal, linear: Linear, fft: Fft, pupil: Filter, learner: Learner, age: int) -> None:
    block, target = fft.bins, span(rehearsal.targets, _start_of(rehearsal, age), fft.bins)
    clear(rehearsal.output)
    clear(learner.uncertainty)
    for p in range(linear.count):
        predict(pupil.partitions[p], regressor(linear, age + p), rehearsal.output, learner, block)
    inverse(fft, rehearsal.output, span(rehearsal.estimate, 0, 2 * block))
    for i in range(0, block, LANES):
        store(learner.samples, block + i, load(target, i) - load(rehearsal.estimate, block + i))
    prepare_gains(learner, fft)
    for k in range(0, block, LANES):
        store(learner.certainty, k, load(learner.certainty, k) * _NEWS)
    for p in range(linear.count):
        correct(pupil.partitions[p], regressor(linear, age + p), learner, block)


@kernel
def rehearse(rehearsal: Rehearsal, linear: Linear, fft: Fft, target: Floats, is_playing: bool) -> None:
    """Learn from earlier blocks, and keep this one in the place of the oldest."""
    if is_playing and rehearsal.blocks >= _FAST_AGE:
        _learn_again(rehearsal, linear, fft, linear.fast, rehearsal.fast, _FAST_AGE)
    if is_playing and rehearsal.blocks >= REHEARSAL_AGE:
        _learn_again(rehearsal, linear, fft, linear.steady, rehearsal.steady, REHEARSAL_AGE)
    copy(target, 0, rehearsal.targets, _start_of(rehearsal, 0), fft.bins)
    rehearsal.blocks += 1
