"""Finds where a reference's echo lies in a microphone signal, up to 30 s either way.

Short stretches of the microphone are correlated with all of the reference in reach. Their powers are added, not the
correlations themselves, so clock drift does not blur the peak. It reads only as far as it has to.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..units import TINY
from .coarse import HOP, decimated, decimation, whitened
from .cursor import Cursor, Signal

MAX_OFFSET_SECONDS = 30.0

_REACH_SECONDS = MAX_OFFSET_SECONDS + 1.0  # the echo's own delay comes on top
_STRETCH_SECONDS = 3.0
_CELL = 32  # lags that are judged together: 4 ms
_CELLS_AROUND = 128  # over which the background of a peak is taken
_EDGE_SHARE = 0.1  # the least background, for lags at which the two barely overlap
_CHANCE = 25.0  # a peak's power over its background that unrelated speech reaches
_FOUND, _CERTAIN = 40.0, 300.0  # for the sum of what peaks have above chance
_TIE = 0.5  # a looped reference fits at several offsets, and the smallest of those this good is taken
_THOROUGH_STRETCHES, _SPARSE_STEP = 30, 4  # a long file with no echo so far is only sampled after that
_ROUNDING = 1e-6  # of the highest peak: lower ones may be the transform's own


@dataclass(frozen=True)
class Echo:
    lag: int
    """The echo of ref[n] is strongest in mic[n + lag]."""
    position: int
    """Where in the microphone signal the first stretch that shows it starts."""


def _correlation(mic: np.ndarray, ref: np.ndarray, reach: int) -> np.ndarray:
    """At lags from -reach up, where `ref` starts `reach` before `mic`. Its silent ends cost nothing."""
    sounding = ref != 0
    first = int(sounding.argmax())
    sound = ref[first : len(ref) - sounding[::-1].argmax()]
    needed = max(min(len(sound) + mic.shape[1], 2 * reach + mic.shape[1]), len(sound))
    step = 1 << max(needed.bit_length() - 3, 0)  # sizes with only small prime factors
    size = -(-needed // step) * step
    circular = np.fft.irfft(np.fft.rfft(mic, size) * np.fft.rfft(sound, size).conj(), size)
    lowest = first - 2 * reach
    lags = np.arange(max(lowest, -len(sound)), min(first, mic.shape[1]))
    correlation = np.zeros((len(mic), 2 * reach), np.float32)
    correlation[:, lags - lowest] = circular.take(lags, axis=1, mode="wrap")
    return correlation


def _cell_energies(signal: np.ndarray) -> np.ndarray:
    return np.add.reduceat(signal**2, np.arange(0, signal.shape[-1], _CELL), axis=-1)


def _widened(values: np.ndarray) -> np.ndarray:
    edged = np.pad(values, ((0, 0), (1, 1)))
    return np.maximum.reduce([edged[:, :-2], values, edged[:, 2:]])


def _peaks(mic: np.ndarray, ref: np.ndarray, reach: int) -> np.ndarray:
    """By cell of lag. A peak must stand above its surroundings, and above what two clicks give when they meet."""
    if not ref.any() or not mic.any():
        return np.zeros(2 * reach // _CELL)
    cells = _correlation(mic, ref, reach).reshape(len(mic), -1, _CELLS_AROUND, _CELL) ** 2
    around = np.median(cells.mean(axis=3), axis=2)
    background = (
        _widened(around).clip(_EDGE_SHARE * around.max() + _ROUNDING * cells.max() + TINY).repeat(_CELLS_AROUND, axis=1)
    )
    coincidence = _widened(_correlation(_cell_energies(mic), _cell_energies(ref), reach // _CELL)) / _CELL
    scores = cells.max(axis=3).reshape(len(mic), -1) / np.maximum(background, coincidence)
    return np.maximum(scores.max(axis=0) - _CHANCE, 0)


def _best(peaks: np.ndarray) -> tuple[int, float]:
    scores = np.convolve(peaks, np.ones(3), "same")
    rivals = np.flatnonzero(scores >= _TIE * scores.max())
    nearest = rivals[np.abs(rivals - len(scores) // 2).argmin()]
    start = max(nearest - _CELLS_AROUND // 2, 0)
    return int(start + peaks[start : start + _CELLS_AROUND].argmax()), float(scores.max())


def _stretches(signal: Signal, length: int, factor: int) -> Iterator[np.ndarray]:
    cursor = Cursor(signal)
    while (stretch := decimated(cursor.take_some(length * factor), factor)).size:
        yield stretch


def find_echo(mic: Signal, ref: Signal, rate: int) -> Echo | None:
    """None if the microphone holds no echo of the reference."""
    factor, span = decimation(rate), _CELL * _CELLS_AROUND
    stretch = round(_STRETCH_SECONDS * rate / factor / HOP) * HOP
    reach = -int(-_REACH_SECONDS * rate / factor // span) * span
    mic_stretches, ref_stretches = _stretches(mic, stretch, factor), _stretches(ref, stretch, factor)
    window, index = np.zeros(reach, np.float32), 0
    peaks, positions = np.zeros(2 * reach // _CELL), np.zeros(2 * reach // _CELL, int)
    while _best(peaks)[1] < _CERTAIN and len(window) and (sound := next(mic_stretches, None)) is not None:
        while len(window) < 2 * reach + stretch and (more := next(ref_stretches, None)) is not None:
            window = np.append(window, whitened(more))
        if index < _THOROUGH_STRETCHES or index % _SPARSE_STEP == 0:
            new = _peaks(whitened(sound), window[: 2 * reach + stretch], reach)
            positions[(new > 0) & (peaks < _FOUND / 4)] = index * stretch * factor
            peaks += new
        window, index = window[stretch:], index + 1
    cell, score = _best(peaks)
    return Echo((cell * _CELL + _CELL // 2 - reach) * factor, int(positions[cell])) if score >= _FOUND else None
