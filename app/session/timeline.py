"""The last minutes of a session in fixed storage, for plots. A session's observer; any thread may read it."""

import csv
import threading
from collections import deque
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from ...dsp.units import TINY
from .readings import COLUMNS, NUMBERS, Bands, Reading
from .run import SNAPSHOTS_PER_SECOND, Batch
from .settings import Change

KEPT_SECONDS = 300
SPECTRUM_TOP_HZ = 8000
FLOOR_DB, CEILING_DB = -110.0, -20.0
UNKNOWN = 255
"""In the pictures of K and gamma."""
_ROWS = KEPT_SECONDS * SNAPSHOTS_PER_SECOND
_MOST_MARKS = 200
_SPECTRUM_BINS = 128
_LEVEL_FALL_DB_PER_SECOND = 30.0
_CLIPPING_LEVEL, _CLIPPING_SHOWN_SECONDS = 0.999, 1.5
_SWITCH_WORDS = {
    "nonlinear": ("linear", "nonlinear"),
    "suppress": ("suppressor off", "suppressor on"),
    "bypass": ("bypass off", "bypass"),
    "frozen": ("adapting", "frozen"),
}
_PICTURES: tuple[str, ...] = ("mic", "out", "crossbands", "quadratic_bands")


@dataclass(frozen=True)
class View:
    """Oldest first, one row for each reading."""

    ages: np.ndarray
    """Seconds from the newest reading, so at most 0. Marks have the same scale."""
    numbers: dict[str, np.ndarray]
    pictures: dict[str, np.ndarray]
    """Bytes by time and frequency: the spectra of `mic` and `out`, and K and gamma in each band."""
    marks: list[tuple[float, str]]


@cache
def _window(size: int) -> np.ndarray:
    return np.hanning(size) / np.hanning(size).sum()


def _spectra(signals: np.ndarray, ends: np.ndarray, size: int) -> np.ndarray:
    """As bytes by signal, frame and frequency. Above a low rate's range there is the floor."""
    spectra = np.fft.rfft(signals[:, ends[:, None] + np.arange(-size, 0)] * _window(size))[..., : 2 * _SPECTRUM_BINS]
    power = np.full((*spectra.shape[:2], 2 * _SPECTRUM_BINS), TINY)
    power[..., : spectra.shape[2]] += np.abs(spectra) ** 2
    decibels = 10 * np.log10(power[..., ::2] + power[..., 1::2])
    return np.fmin(np.fmax((decibels - FLOOR_DB) * (255 / (CEILING_DB - FLOOR_DB)), 0), 255)


def _band_rows(bands: Bands | None) -> np.ndarray:
    if bands is None:
        return np.full((2, _SPECTRUM_BINS), UNKNOWN)
    places = np.searchsorted(bands.edges_hz, (np.arange(_SPECTRUM_BINS) + 0.5) * SPECTRUM_TOP_HZ / _SPECTRUM_BINS) - 1
    return np.array([np.append(values.astype(int), UNKNOWN)[places] for values in (bands.crossbands, bands.quadratic)])


class Timeline:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._numbers = np.full((_ROWS, len(NUMBERS)), np.nan)
        self._pictures = np.full((len(_PICTURES), _ROWS, _SPECTRUM_BINS), 0, np.uint8)  # touched, so memory is flat
        self._readings: deque[tuple[float, Reading]] = deque(maxlen=_ROWS)
        self._marks: deque[tuple[float, str]] = deque(maxlen=_MOST_MARKS)
        self._recent = np.zeros((2, 0), np.float32)
        self._prepared_mode = ""
        self.rows = 0
        self.seconds = 0.0
        self.levels_db = np.full(3, FLOOR_DB)
        """Falling peaks of mic, ref and out."""
        self._clipped_at = np.full(3, -np.inf)

    @property
    def is_clipping(self) -> np.ndarray:
        return self.seconds - self._clipped_at < _CLIPPING_SHOWN_SECONDS

    def __call__(self, batch: Batch, readings: list[Reading]) -> None:
        origin, duration = self.seconds - batch.start / batch.rate, len(batch.mic) / batch.rate
        size = round(batch.rate * 2 * _SPECTRUM_BINS / SPECTRUM_TOP_HZ)
        before = self._recent[:, -size:] if batch.start else np.zeros((2, size), np.float32)
        self._recent = np.concatenate((before, [batch.mic, batch.out]), axis=1)
        ends = np.array([moment.sample - batch.start + size for moment in batch.moments], int)
        times = [origin + moment.sample / batch.rate for moment in batch.moments]
        slots = (self.rows + np.arange(len(readings))) % _ROWS
        spectra = _spectra(self._recent, ends, size)
        peaks = np.fmax.reduce(np.abs([batch.mic, batch.ref, batch.out]), axis=1, initial=1e-9)
        with self._lock:
            for change in batch.changes:
                self._mark(origin + change.sample / batch.rate, change)
            if readings:
                self._numbers[slots] = np.array(list(map(Reading.numbers, readings, times)), float)
                self._pictures[:2, slots] = spectra
                self._pictures[2:, slots] = _band_rows(readings[0].bands)[:, None]
                self._readings += zip(times, readings, strict=True)
            self.rows += len(readings)
            self.seconds += duration
        self.levels_db = np.maximum(
            20 * np.log10(peaks.clip(max=1)), self.levels_db - _LEVEL_FALL_DB_PER_SECOND * duration
        )
        self._clipped_at[peaks >= _CLIPPING_LEVEL] = self.seconds

    def _mark(self, seconds: float, change: Change) -> None:
        if change.action == "prepare":
            self._prepared_mode = change.values.get("mode", "")
        elif change.action == "handover":
            self._marks.append((seconds, f"new {self._prepared_mode}"))
        elif words := [_SWITCH_WORDS[name][value] for name, value in change.values.items() if name in _SWITCH_WORDS]:
            self._marks.append((seconds, ", ".join(words)))

    def view(self, seconds: float, most_rows: int = _ROWS) -> View:
        """A long span is thinned out, always to the same readings, so that its picture does not shimmer."""
        wanted = min(_ROWS, round(seconds * SNAPSHOTS_PER_SECOND))
        stride = -(-wanted // most_rows)
        with self._lock:
            first = max(0, self.rows - wanted)
            slots = np.arange(first + -first % stride, self.rows, stride) % _ROWS
            numbers = dict(zip(NUMBERS, self._numbers[slots].T, strict=True))
            pictures = dict(zip(_PICTURES, self._pictures[:, slots], strict=True))
            now = self._readings[-1][0] if self._readings else 0
            marks = [(time - now, words) for time, words in self._marks if now - time < seconds]
        return View(numbers["time_s"] - now, numbers, pictures, marks)

    def export(self, path: Path) -> None:
        with self._lock:
            readings = list(self._readings)
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([COLUMNS, *(reading.cells(seconds) for seconds, reading in readings)])
