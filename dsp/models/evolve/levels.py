"""Keeps the priors at the signals' levels, and follows changes of volume, so that level never matters."""

from ...far_end import ACTIVE_BELOW_PEAK
from ...machine.compiler import kernel
from ...machine.structs import Floats
from ...machine.vectors import LANES, load, splat, total
from ...units import TINY, from_db, pace
from .evidence import product
from .kalman import EMPHASIS
from .linear import expect_room, rescale
from .state import Evolve

_LEVEL_PACE = pace(0.05)
_LOUD_PACE = pace(1.5)
_KNEE_PACE = pace(20.0)
_LOUDEST_ROOM = from_db(80)
_LEVEL_SLACK = from_db(1)  # a smaller change is not worth a pass over the filters
_GAIN_PACE = pace(0.024)
_GAIN_SIGNIFICANCE = 0.15  # the share of the error that a change of volume must explain
_GAIN_STEP = 0.5  # the share of a change that is made at once
_LARGEST_GAIN = 2.0  # that one estimate is believed


@kernel
def _energy(samples: Floats, count: int, emphasis: float) -> float:
    """The mean square of the last `count` samples after emphasis."""
    summed = splat(0)
    for i in range(len(samples) - count, len(samples), LANES):
        value = load(samples, i) - load(samples, i - 1) * emphasis
        summed += value * value
    return total(summed) / count


@kernel
def follow_levels(state: Evolve, mic: Floats, ref: Floats, is_hiss: bool) -> bool:
    """Until the filter has settled, keep its prior at the ratio of the loud levels. True if the far end plays."""
    levels, block = state.levels, state.fft.bins
    levels.mic += _LEVEL_PACE * (_energy(mic, block, EMPHASIS) - levels.mic)
    levels.ref += _LEVEL_PACE * (_energy(ref, block, EMPHASIS) - levels.ref)
    levels.loud_ref = max(levels.ref, levels.loud_ref * (1 - _LOUD_PACE))
    if is_hiss or levels.ref <= ACTIVE_BELOW_PEAK * levels.loud_ref + TINY:
        return False
    levels.loud_mic = max(levels.mic, levels.loud_mic * (1 - _LOUD_PACE))
    levels.loud_block = max(_energy(ref, block, 0.0), levels.loud_block * (1 - _KNEE_PACE))
    gain = min((levels.loud_mic + TINY) / levels.loud_ref, _LOUDEST_ROOM)
    if levels.room_gain == 0:
        expect_room(state.linear, state.onset // block, gain)
    elif not levels.is_settled:
        change = gain / levels.room_gain
        if 1 / _LEVEL_SLACK < change < _LEVEL_SLACK:
            return True
        rescale(state.linear, change, min(change, 1.0))
    levels.room_gain = gain
    return True


@kernel
def track_gain(state: Evolve) -> float:
    """A change of volume is one parameter, and far quicker learnt as one. Gives the factor for all weights."""
    evidence, echo = state.evidence, state.linear.core
    agreement = product(evidence, state.linear.steady.learner.error, echo) / evidence.error_energy
    state.gain_agreement += _GAIN_PACE * (agreement - state.gain_agreement)
    state.echo_power = product(evidence, echo, echo) / 2
    state.gain_power += _GAIN_PACE * (state.echo_power / evidence.error_energy - state.gain_power)
    change = state.gain_agreement / (state.gain_power + TINY)
    if change * state.gain_agreement < _GAIN_SIGNIFICANCE:
        return 1.0
    state.gain_agreement *= 1 - _GAIN_STEP
    return 1 + _GAIN_STEP * (min(max(1 + change, 1 / _LARGEST_GAIN), _LARGEST_GAIN) - 1)
