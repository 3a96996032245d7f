"""The fast filter learns from every block a second time, a tenth of a second later.

Within one vowel many responses fit, and a filter with independent bins takes the nearest, undoing what the last sound
taught it. Alternating between two sounds draws it towards the response that fits both, as a full covariance would.
"""

from typing import Annotated

from ...fft import MAX_BINS, Fft, Spectrum, inverse
from ...machine.compiler import kernel
from ...machine.pointers import clear, copy, span
from ...machine.structs import Floats, Struct
from ...machine.vectors import LANES, load, store
from .kalman import Learner, correct, predict, prepare_gains
from .linear import REHEARSAL_AGE, Linear, regressor

REHEARSAL_STEP = 1.5
_NEWS = 0.4  # the share of a fresh block's information that a repeated one counts for


class Rehearsal(Struct):
    blocks: int  # kept since the reference last moved or learning paused
    learner: Learner
    output: Spectrum
    estimate: Annotated[Floats, 2 * MAX_BINS]
    targets: Annotated[Floats, REHEARSAL_AGE * MAX_BINS]  # a ring of blocks: the microphone less the distortion


@kernel
def _learn_again(rehearsal: Rehearsal, linear: Linear, fft: Fft, target: Floats) -> None:
    block, learner, partitions = fft.bins, rehearsal.learner, linear.fast.partitions
    clear(rehearsal.output)
    clear(learner.uncertainty)
    for p in range(linear.count):
        predict(partitions[p], regressor(linear, REHEARSAL_AGE + p), rehearsal.output, learner, block)
    inverse(fft, rehearsal.output, span(rehearsal.estimate, 0, 2 * block))
    for i in range(0, block, LANES):
        store(learner.samples, block + i, load(target, i) - load(rehearsal.estimate, block + i))
    prepare_gains(learner, fft)
    for k in range(0, block, LANES):
        store(learner.certainty, k, load(learner.certainty, k) * _NEWS)
    for p in range(linear.count):
        correct(partitions[p], regressor(linear, REHEARSAL_AGE + p), learner, block)


@kernel
def rehearse(rehearsal: Rehearsal, linear: Linear, fft: Fft, target: Floats, is_playing: bool) -> None:
    """Learn from the oldest block that is kept, and keep this one in its place."""
    start = rehearsal.blocks % REHEARSAL_AGE * MAX_BINS
    if is_playing and rehearsal.blocks >= REHEARSAL_AGE:
        _learn_again(rehearsal, linear, fft, span(rehearsal.targets, start, fft.bins))
    copy(target, 0, rehearsal.targets, start, fft.bins)
    rehearsal.blocks += 1
