"""A picture of a job: ERLE, sizes, and spectrograms before and after. Its memory does not grow with the file."""

import threading
from typing import BinaryIO

import numpy as np
from matplotlib.figure import Figure

from ...dsp.offline.cleaning import Block
from ...dsp.units import TINY
from .reading import AudioFile

_COLUMNS = 1000
_FRAME_SECONDS = 0.02
_RANGE_DB = 80
_CURVES = {
    "erle_db": "filter",
    "total_erle_db": "with the suppressor",
    "n1": "N1",
    "n2": "N2",
    "w": "W",
    "mean_k": "mean K",
    "quadratic_share": "share of bands with gamma = 1",
}
_drawing = threading.Lock()  # matplotlib's font cache is not thread-safe


class Picture:
    """Of the first channel."""

    def __init__(self, mic: AudioFile) -> None:
        self._mic, self._frame = mic, round(_FRAME_SECONDS * mic.rate)
        self._columns = max(1, min(_COLUMNS, mic.frames // self._frame))
        self._window = np.hanning(self._frame)
        self._powers = np.zeros((2, self._columns, self._frame // 2 + 1))
        self._counts = np.zeros(self._columns)
        self._readings: dict[int, list[float | None]] = {}
        self._rest = np.zeros((2, 0), np.float32)
        self._frames = 0

    def add(self, block: Block) -> None:
        samples = np.hstack([self._rest, [block.mic[:, 0], block.out[:, 0]]])
        count = samples.shape[1] // self._frame
        frames, self._rest = np.split(samples, [count * self._frame], axis=1)
        columns = (self._frames + np.arange(count + 1)) * self._columns // max(1, self._mic.frames // self._frame)
        columns, self._frames = columns.clip(max=self._columns - 1), self._frames + count
        spectra = np.fft.rfft(frames.reshape(2, count, self._frame) * self._window) / self._window.sum()
        np.add.at(self._powers.swapaxes(0, 1), columns[:-1], np.abs(spectra.swapaxes(0, 1)) ** 2)
        np.add.at(self._counts, columns[:-1], 1)
        values = dict(vars(block.stats[0]))
        if values["n1"] is None and (learnt := block.cancellers[0].learnt()).crossbands is not None:
            values |= {
                "mean_k": np.mean(learnt.crossbands),
                "quadratic_share": np.mean(np.asarray(learnt.quadratic_bands)),
            }
        self._readings[int(columns[-1])] = [values.get(name) for name in _CURVES]

    def save(self, file: BinaryIO) -> None:
        with _drawing:
            self._figure().savefig(file, format="png", dpi=100)

    def _figure(self) -> Figure:
        figure = Figure((11, 9), layout="constrained")
        erle, sizes, *spectrograms = figure.subplots(4, sharex=True)
        seconds = (np.array(list(self._readings)) + 0.5) * self._mic.seconds / self._columns
        for (name, label), curve in zip(_CURVES.items(), np.array(list(self._readings.values()), float).T, strict=True):
            if not np.isnan(curve).all():
                (erle if name.endswith("_db") else sizes).plot(seconds, curve, label=label)
        erle.set(ylabel="ERLE, dB")
        has_taps = any(line.get_label() == "N1" for line in sizes.lines)
        sizes.set(ylabel="Taps or diagonals" if has_taps else "Structure", yscale="symlog" if has_taps else "linear")
        sizes.set_ylim(bottom=0)
        for axes in (erle, sizes):
            axes.grid(alpha=0.3)
            if axes.lines:
                axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        levels = 10 * np.log10(self._powers / np.maximum(self._counts, 1)[:, None] + TINY)
        extent, top = (0, self._mic.seconds, 0, self._mic.rate / 2000), levels.max()
        for axes, level, name in zip(spectrograms, levels, ("Microphone", "Output"), strict=True):
            image = axes.imshow(
                level.T, "magma", vmin=top - _RANGE_DB, vmax=top, origin="lower", aspect="auto", extent=extent
            )
            axes.set(ylabel=f"{name}, kHz")
        figure.colorbar(image, cax=spectrograms[-1].inset_axes((1.02, 0, 0.02, 1)), label="dBFS")  # pyright: ignore
        spectrograms[-1].set(xlabel="Time, s")
        return figure
