"""The quadratic kernel's inputs: one product signal, or channel, for each diagonal.

On speech x(k) x(k-w) is nearly the same for neighbouring w, more so than float32 can untangle. So channel 0 is x(k)^2
and channel w is d(k) d(k-w+1), with d the whitened reference. The first W channels span the first W diagonals exactly.
"""

from typing import Annotated

import numpy as np

from ...fft import MAX_BINS, Fft, Spectrum, forward
from ...machine.compiler import kernel
from ...machine.pointers import span, whole
from ...machine.structs import Floats, Struct
from ...machine.vectors import LANES, load, splat, store, total
from ...units import pace
from .kalman import EMPHASIS

MAX_CHANNELS = 21
PARTITIONS = 3
PAST_SAMPLES = MAX_CHANNELS + 2

_WHITENING = 0.9
_LEVEL_PACE = pace(4.0)


class Frame(Struct):
    channels: Annotated[list[Spectrum], MAX_CHANNELS]


class Products(Struct):
    newest: int
    level: float  # the power of the loudest recent block of channel 0
    whitened: Annotated[Floats, 2 * MAX_BINS + PAST_SAMPLES + LANES]
    samples: Annotated[Floats, 2 * MAX_BINS]
    frames: Annotated[list[Frame], PARTITIONS]


@kernel
def frame_of(products: Products, age: int) -> Frame:
    return products.frames[(products.newest - age) % PARTITIONS]


@kernel
def take_products(products: Products, fft: Fft, ref: Floats, width: int) -> None:
    """`ref` is two blocks with PAST_SAMPLES before them."""
    products.newest += 1
    whitened, length, frame = whole(products.whitened), 2 * fft.bins, frame_of(products, 0)
    for i in range(1, PAST_SAMPLES + length, LANES):
        store(whitened, i, load(ref, i) - load(ref, i - 1) * _WHITENING)
    for w in range(width):
        source, lag, energy = whitened if w else ref, max(w - 1, 0), splat(0)
        for i in range(PAST_SAMPLES, PAST_SAMPLES + length, LANES):
            now, before = load(source, i) * load(source, i - lag), load(source, i - 1) * load(source, i - 1 - lag)
            value = now - before * EMPHASIS
            store(products.samples, i - PAST_SAMPLES, value)
            energy += value * value
        if w == 0:
            products.level = max(total(energy) / length, products.level * (1 - _LEVEL_PACE))
        forward(fft, span(products.samples, 0, length), frame.channels[w])


def as_diagonals(channels: np.ndarray) -> np.ndarray:
    """Turn each channel's taps into those of the plain products x(k-n) x(k-n-w)."""
    diagonals = np.zeros((len(channels), channels.shape[1] + 1))
    diagonals[0, :-1] = channels[0]
    for lag, taps in enumerate(channels[1:]):
        for first, second in ((0, 0), (0, 1), (1, 0), (1, 1)):
            start, factor = min(first, lag + second), (-_WHITENING) ** (first + second)
            diagonals[abs(lag + second - first), start : start + len(taps)] += factor * taps
    return diagonals
