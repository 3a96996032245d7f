"""Above 16 kHz the chain works on the band below 8 kHz, and the voice above it goes round.

    out = g mic + up(low_out - g low_mic)

With g, the suppressor's gain for the high band, at one and nothing cancelled, the microphone comes through exactly.
"""

import math
from fractions import Fraction
from functools import cache
from typing import Annotated

import numpy as np

from .history import History, ShortHistory, append, starting_at
from .interpolation import windowed_sinc
from .machine.compiler import kernel
from .machine.structs import Floats, Struct
from .machine.vectors import LANES, load, splat, total

FILTER_RATE = 16000

_LOW_TAPS = 48  # 3 ms down and up together
_MAX_PHASES = 441  # exact for 22.05 and 44.1 kHz; at odd rates the filter runs a hair off 16 kHz
_TABLE_SIZE = _MAX_PHASES * (_LOW_TAPS + LANES)
_CUTOFF = 0.94
_KAISER_BETA = 6.5


class Bands(Struct):
    low_step: int  # this many samples of the low band last as long as `native_step` native ones
    native_step: int
    down_taps: int
    latency: int  # of the whole chain, in native samples
    up_delay: float  # in samples of the low band
    low_count: int
    down: Annotated[Floats, _TABLE_SIZE]
    up: Annotated[Floats, _TABLE_SIZE]
    high_gain: ShortHistory
    change: ShortHistory  # low_out - g low_mic
    mic: History
    ref: History


def rate_ratio(rate: int) -> Fraction:
    """The filter's rate over the native one."""
    return Fraction(min(rate, FILTER_RATE), rate).limit_denominator(_MAX_PHASES)


@cache
def _table(phases: int, taps: int, delay: float, cutoff: float) -> np.ndarray:
    """Row r holds, oldest sample first, the taps for an instant r / phases after the newest sample."""
    offsets = np.arange(taps)[::-1] + np.arange(phases)[:, None] / phases - delay
    table = windowed_sinc(offsets, cutoff, taps / 2, _KAISER_BETA)
    return (table / table.sum(axis=1, keepdims=True)).ravel()


def prepare_bands(bands: Bands, ratio: Fraction, low_latency: int) -> None:
    bands.low_step, bands.native_step = ratio.numerator, ratio.denominator
    bands.down_taps = taps = LANES * math.ceil(_LOW_TAPS / ratio / LANES)
    # The way up takes whatever fraction makes the whole delay a whole number of native samples.
    bands.latency = round(taps // 2 + (low_latency + Fraction(_LOW_TAPS - 1, 2)) / ratio)
    bands.up_delay = float((bands.latency - taps // 2) * ratio - low_latency)
    down = _table(ratio.numerator, taps, taps // 2, _CUTOFF * float(ratio))
    up = _table(ratio.denominator, _LOW_TAPS, bands.up_delay, _CUTOFF)
    bands.down[: len(down)], bands.up[: len(up)] = down, up


@kernel
def split(bands: Bands, mic: Floats, ref: Floats, low_mic: Floats, low_ref: Floats) -> int:
    """Gives the number of low-band samples that these complete: never more than came in."""
    append(bands.mic, mic)
    append(bands.ref, ref)
    taps, count = bands.down_taps, 0
    newest, phase = divmod(bands.low_count * bands.native_step, bands.low_step)
    whole_step, phase_step = divmod(bands.native_step, bands.low_step)
    while newest < bands.mic.written:
        mic_past = starting_at(bands.mic, newest + 1 - taps, taps)
        ref_past = starting_at(bands.ref, newest + 1 - taps, taps)
        mic_sum = ref_sum = splat(0)
        for i in range(0, taps, LANES):
            weights = load(bands.down, phase * taps + i)
            mic_sum, ref_sum = mic_sum + weights * load(mic_past, i), ref_sum + weights * load(ref_past, i)
        low_mic[count], low_ref[count] = total(mic_sum), total(ref_sum)
        count, newest, phase = count + 1, newest + whole_step, phase + phase_step
        if phase >= bands.low_step:
            newest, phase = newest + 1, phase - bands.low_step
    bands.low_count += count
    return count


@kernel
def join(bands: Bands, change: Floats, high_gain: Floats, out: Floats) -> None:
    """Give the output for the samples last split, from what the chain made of their low band."""
    append(bands.change, change)
    append(bands.high_gain, high_gain)
    start = bands.mic.written - len(out)
    mic = starting_at(bands.mic, start - bands.latency, len(out))
    newest, phase = divmod(start * bands.low_step, bands.native_step)
    gain_age, per_phase = int(bands.up_delay) + 1, 1 / bands.native_step
    gain_offset = gain_age - bands.up_delay
    for n in range(len(out)):
        changes, summed = starting_at(bands.change, newest + 1 - _LOW_TAPS, _LOW_TAPS), splat(0)
        for i in range(0, _LOW_TAPS, LANES):
            summed += load(bands.up, phase * _LOW_TAPS + i) * load(changes, i)
        gains = starting_at(bands.high_gain, newest - gain_age, 2)
        out[n] = (gains[0] + (gains[1] - gains[0]) * (gain_offset + phase * per_phase)) * mic[n] + total(summed)
        phase += bands.low_step
        if phase >= bands.native_step:
            newest, phase = newest + 1, phase - bands.native_step
