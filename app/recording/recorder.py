"""Writes one recording, on a thread of its own, so that no disk can hold up anything else."""

import csv
import itertools
import queue
import threading
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np

from ..session.readings import COLUMNS, Reading
from ..session.run import Batch
from .manifest import Manifest
from .wav import GrowingWav

MAX_BACKLOG_SECONDS = 120.0  # about 70 MB


def signal_paths(folder: Path) -> list[Path]:
    return [folder / f"{name}.wav" for name in ("mic", "ref", "out")]


def _new_folder(parent: Path, started: datetime) -> Path:
    parent.mkdir(parents=True, exist_ok=True)
    for attempt in itertools.count(1):
        folder = parent / (f"{started:%Y-%m-%d_%H-%M-%S}" + (f"_{attempt}" if attempt > 1 else ""))
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        return folder
    raise AssertionError


class Recorder:
    def __init__(self, parent: Path, manifest: Manifest, start: int) -> None:
        """`start` is the run's sample at which the recording begins."""
        self._parent, self._manifest, self._start = parent, manifest, start
        self._started = datetime.now().astimezone()
        manifest.started = self._started.isoformat(timespec="seconds")
        self.folder: Path | None = None
        self.failure: str | None = None
        self._offered = self._written = 0
        self._batches: queue.SimpleQueue[tuple[Batch, list[Reading]] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._main, name="recorder", daemon=True)
        self._thread.start()

    @property
    def seconds(self) -> float:
        return self._offered / self._manifest.rate

    @property
    def backlog_seconds(self) -> float:
        return (self._offered - self._written) / self._manifest.rate

    def offer(self, batch: Batch, readings: list[Reading]) -> None:
        if self.failure is None and self.backlog_seconds > MAX_BACKLOG_SECONDS:
            self._fail("the disk cannot keep up")
        if self.failure is None:
            self._offered += len(batch.mic)
            self._batches.put((batch, readings))

    def end(self) -> None:
        self._batches.put(None)

    def wait(self, seconds: float | None = None) -> bool:
        self._thread.join(seconds)
        return not self._thread.is_alive()

    def _fail(self, cause: str) -> None:
        kept = f" What was written is kept in {self.folder}." if self._written else ""
        self.failure = self.failure or f"Recording into {self._parent} has stopped: {cause}.{kept}"

    def _main(self) -> None:
        try:
            self.folder = _new_folder(self._parent, self._started)
            self._manifest.write(self.folder)
            self._write(self.folder)
        except OSError as error:
            self._fail(error.strerror or str(error))

    def _write(self, folder: Path) -> None:
        manifest, ahead = self._manifest, np.zeros((2, 0), np.float32)
        with ExitStack() as files:
            wavs = [files.enter_context(closing(GrowingWav(path, manifest.rate))) for path in signal_paths(folder)]
            table = files.enter_context((folder / "stats.csv").open("x", encoding="utf-8", newline=""))
            rows = csv.writer(table)
            rows.writerow(COLUMNS)
            for batch, readings in iter(self._batches.get, None):
                if batch.changes:  # before the audio that they affect
                    manifest.changes += (replace(c, sample=max(0, c.sample - self._start)) for c in batch.changes)
                    manifest.write(folder)
                for wav, samples in zip(wavs, (batch.mic, batch.ref, batch.out), strict=True):
                    wav.stage(samples)
                for wav in wavs:  # only now, so that a full disk leaves all three the same length
                    wav.commit(len(batch.mic))
                self._written, ahead = self._written + len(batch.mic), batch.ahead
                for moment, reading in zip(batch.moments, readings, strict=True):
                    rows.writerow(reading.cells((moment.sample - self._start) / manifest.rate))
                table.flush()
        manifest.ahead = ahead
        manifest.write(folder)
