"""A pair of files as a source. The canceller starts from nothing, so that its learning can be watched."""

import threading
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

import numpy as np

from ...dsp.offline.cursor import Cursor
from ...dsp.offline.drawn import DrawnReference
from ..background import in_background
from ..files.pair import Pair
from ..session.run import Run
from .paced import PacedSource

# A delay in this range is left as it is, so that the window shows it truly.
_SHORTEST_DELAY_SECONDS, _LONGEST_DELAY_SECONDS = 0.005, 0.9
# Drift can shorten it by this share of the time, up to this much, before the queue has taken that up.
_MOST_DRIFT, _MOST_SLIP_SECONDS = 500e-6, 0.04


class FileSource(PacedSource):
    def __init__(self, mic: Path, ref: Path, is_aligned: bool = False) -> None:
        """`is_aligned` spares the search for the echo. Of several microphone channels the first is used."""
        super().__init__()
        self._paths, self._is_aligned = (mic, ref), is_aligned
        self._closed = threading.Event()
        self.played_seconds = self.length_seconds = 0.0

    def describe(self) -> dict[str, Any]:
        return {"kind": "files", "microphone": str(self._paths[0]), "reference": str(self._paths[1])}

    def open(self) -> None:
        self._pair = pair = Pair.open(*self._paths)
        self.length_seconds = pair.mic.seconds
        self._cursors = in_background("files", self._line_up)

    def _line_up(self) -> tuple[Cursor, Cursor]:
        pair, shift = self._pair, 0
        if not self._is_aligned:
            plan = pair.look_ahead(self._check)
            first_only = [f"{pair.mic.path}: only its first channel is used here."] * (pair.mic.channels > 1)
            self.notices = (*pair.notices(plan), *first_only)
            shortest = _SHORTEST_DELAY_SECONDS + min(_MOST_DRIFT * pair.mic.seconds, _MOST_SLIP_SECONDS)
            if plan and not shortest < plan.lag / pair.mic.rate < _LONGEST_DELAY_SECONDS:
                shift = plan.shift
        return Cursor(pair.mic_blocks), Cursor(pair.ref_blocks, -shift)

    def _check(self) -> None:
        if self._closed.is_set():
            raise CancelledError

    def ready_rate(self) -> int | None:
        return self._pair.mic.rate if self._cursors.done() and self._cursors.result() else None

    def attach(self, run: Run) -> None:
        super().attach(run)
        self._mic, ref = self._cursors.result()
        self._run, self._reference = run, DrawnReference(run.canceller, ref)

    def read(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        mic = self._mic.take_some(count)[:, 0]
        self.played_seconds += len(mic) / self._pair.mic.rate
        self._reference.canceller = self._run.canceller  # a change of mode brings a new one
        return mic, self._reference.take(len(mic))

    def close(self) -> None:
        self._closed.set()
