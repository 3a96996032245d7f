"""Puts back the room's background where the suppressor has taken it out with the echo, so that it does not pump.

The background is the recent minimum of each band's power, averaged over the moments when the network lets that band
through, so that unbroken echo is never mistaken for it. That is a plain form of minimum statistics (Martin 2001).
"""

from functools import cache
from typing import Annotated

import numpy as np

from ..fft import MAX_BINS
from ..machine.compiler import kernel
from ..machine.pointers import assign
from ..machine.structs import Floats, Struct
from ..machine.vectors import LANES, load, maximum, minimum, splat, store, total
from ..units import TINY, blocks, from_db, pace
from .features import BANDS, SINGLE_BINS

_SMOOTHING_PACE = pace(0.06)
_WINDOW = blocks(1.5)
_WARM_UP = blocks(0.05)
_FIRST_GUESS = from_db(-15)  # the first sound may be speech
_FIRST_RISE = from_db(25) ** pace(1.0) - 1  # during the first window
_RISE = from_db(5) ** pace(1.0) - 1
_DIP = from_db(-6)  # a block this far below the background, over all bands, shows that it was overestimated
_FALL = from_db(-3)  # for each such block
_MOST_OVER_PRESENT = from_db(3)
_LEAST_OF_CEILING = from_db(-30)  # or after digital silence it could never rise again
_SINGLE_BIN_BIAS = from_db(4.0)  # a minimum lies below the mean, the more so the fewer bins it averages
_POOLED_BIAS = from_db(2.0)
_NOISE_SAMPLES = 4096


class Comfort(Struct):
    count: int
    seed: int
    present: Annotated[Floats, BANDS]  # the average over all moments
    smoothed: Annotated[Floats, BANDS]
    least: Annotated[Floats, BANDS]
    earlier_least: Annotated[Floats, BANDS]
    background: Annotated[Floats, BANDS]
    noise: Annotated[Floats, _NOISE_SAMPLES + MAX_BINS]


@cache
def _noise() -> np.ndarray:
    return np.random.default_rng(0).standard_normal(_NOISE_SAMPLES + MAX_BINS) * np.sqrt(0.5)


def prepare_comfort(comfort: Comfort) -> None:
    comfort.noise[:] = _noise()


@kernel
def follow_background(comfort: Comfort, powers: Floats, gains: Floats) -> None:
    comfort.count += 1
    smoothing = max(_SMOOTHING_PACE, 1 / comfort.count)
    rise, ratios = _FIRST_RISE if comfort.count < _WINDOW else _RISE, splat(0)
    for b in range(0, BANDS, LANES):
        ratios += minimum((load(powers, b) + TINY) / (load(comfort.background, b) + TINY), 1)
    fall = _FALL if total(ratios) < _DIP * BANDS else 1.0
    if comfort.count % _WINDOW == 0:
        assign(comfort.earlier_least, comfort.least)
        assign(comfort.least, comfort.smoothed)
    for b in range(0, BANDS, LANES):
        power, openness = load(powers, b), load(gains, b) * load(gains, b)
        present = load(comfort.present, b) + (power - load(comfort.present, b)) * smoothing
        smoothed = load(comfort.smoothed, b) + (power - load(comfort.smoothed, b)) * smoothing * openness
        smoothed = present if comfort.count <= _WARM_UP else minimum(smoothed, present * _MOST_OVER_PRESENT)
        store(comfort.present, b, present)
        store(comfort.smoothed, b, smoothed)
        if comfort.count <= _WARM_UP:
            store(comfort.least, b, smoothed)
            store(comfort.earlier_least, b, smoothed)
            store(comfort.background, b, smoothed * _FIRST_GUESS)
        least = minimum(load(comfort.least, b), smoothed)
        store(comfort.least, b, least)
        ceiling = minimum(least, load(comfort.earlier_least, b)) * (
            _SINGLE_BIN_BIAS if b < SINGLE_BINS else _POOLED_BIAS
        )
        risen = maximum(load(comfort.background, b) * (openness * rise + fall), ceiling * _LEAST_OF_CEILING)
        store(comfort.background, b, minimum(risen, ceiling))


@kernel
def noise_start(comfort: Comfort) -> int:
    """Where to read the next stretch of noise."""
    comfort.seed = (comfort.seed * 1103515245 + 12345) & 0x7FFFFFFF
    return (comfort.seed >> 16) % _NOISE_SAMPLES
