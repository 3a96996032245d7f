"""Reading a signal between its samples, through a table of windowed sincs."""

from functools import cache
from typing import Annotated

import numpy as np

from .machine.compiler import kernel
from .machine.structs import Floats, Struct
from .machine.vectors import LANES, load, store

REACH = 16
"""Samples needed on each side. The error is below -60 dB up to 85% of the Nyquist frequency."""
_TAPS = 2 * REACH
_PHASES = 64
_KAISER_BETA = 7.0


class Interpolator(Struct):
    table: Annotated[Floats, (_PHASES + 1) * _TAPS]
    taps: Annotated[Floats, _TAPS]


def windowed_sinc(offsets: np.ndarray, cutoff: float, reach: float, beta: float) -> np.ndarray:
    """A Kaiser low-pass response; `cutoff` is a share of the Nyquist frequency."""
    inside = 1 - (offsets / reach) ** 2
    return cutoff * np.sinc(cutoff * offsets) * np.i0(beta * np.sqrt(inside.clip(0))) / np.i0(beta) * (inside > 0)


def phase_table(taps: int, phases: int, cutoff: float, beta: float) -> np.ndarray:
    """Rows of taps, end to end. Row r reads r / phases of a sample past the tap before the middle."""
    offsets = np.arange(taps) - (taps // 2 - 1) - np.arange(phases + 1)[:, None] / phases
    return windowed_sinc(offsets, cutoff, taps / 2, beta).round(12).ravel()  # whole positions copy exactly


@cache
def _table() -> np.ndarray:
    return phase_table(_TAPS, _PHASES, 1, _KAISER_BETA)


def prepare_interpolator(interpolator: Interpolator) -> None:
    interpolator.table[:] = _table()


@kernel
def set_fraction(interpolator: Interpolator, fraction: float) -> None:
    """Aim at `fraction` of a sample, from 0 up to but not including 1, past a whole position."""
    phase = int(fraction * _PHASES)
    blend = fraction * _PHASES - phase
    for i in range(0, _TAPS, LANES):
        below, above = load(interpolator.table, phase * _TAPS + i), load(interpolator.table, (phase + 1) * _TAPS + i)
        store(interpolator.taps, i, below + (above - below) * blend)
