"""Cleans one pair into one file."""

import math
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...dsp import Diagnosis, EchoCanceller, Stats
from ...dsp.offline.cleaning import Block, clean
from ...dsp.units import TINY
from ..errors import UserError
from ..tasks import Progress
from .pair import Pair
from .writing import audio_output, whole_file

_FAR_END_ONLY = (Diagnosis.CONVERGING, Diagnosis.CONVERGED)
_WARNINGS = {
    Diagnosis.CLIPPING: "the microphone clips, and echo that has clipped is hard to remove",
    Diagnosis.DRIFT_OUT_OF_RANGE: "its clock and the reference's are more than 500 ppm apart at times",
}
_WORTH_A_WARNING = 0.1  # of the file's length
_READINGS, _FINEST_SECONDS = 400, 0.1  # of the stats in a file, for the summary and the plot


@dataclass(frozen=True)
class Job:
    pair: Pair
    out: Path
    plot: Path | None
    settings: dict[str, Any]
    """Keyword arguments of the canceller."""
    force: bool
    keep_order: bool


@dataclass(frozen=True)
class Summary:
    mic: str
    ref: str
    out: str
    rate: int
    channels: int
    seconds: float
    mode: str
    delay_ms: float | None
    drift_ppm: float | None
    erle_db: float | None
    total_erle_db: float | None
    level_change_db: float
    notices: list[str]


class _Tally:
    """Running means over the blocks and channels."""

    def __init__(self) -> None:
        self.samples = self.readings = 0
        self.mic_energy = self.out_energy = TINY
        self.diagnoses = dict.fromkeys(Diagnosis, 0)
        self._sums: dict[str, tuple[float, int]] = {}

    def add(self, block: Block) -> None:
        self.samples += len(block.out)
        self.mic_energy += float(np.square(block.mic, dtype=float).sum())
        self.out_energy += float(np.square(block.out, dtype=float).sum())
        for stats in block.stats:
            self._add_reading(stats)

    def _add_reading(self, stats: Stats) -> None:
        self.readings += 1
        self.diagnoses[stats.diagnosis] += 1
        for name in ("erle_db", "total_erle_db") if stats.diagnosis in _FAR_END_ONLY else ():
            if (value := getattr(stats, name)) is not None:
                total, count = self._sums.get(name, (0.0, 0))
                self._sums[name] = (total + value, count + 1)

    def mean(self, name: str) -> float | None:
        total, count = self._sums.get(name, (0.0, 0))
        return round(total / count, 1) if count else None


def run_job(job: Job, progress: Progress) -> Summary:
    pair, inputs = job.pair, (job.pair.mic.path, job.pair.ref.path)
    rate, channels, tally = pair.mic.rate, len(pair.mic_channels), _Tally()
    build = partial(progress.compiled, partial(EchoCanceller, rate, **job.settings))
    block_seconds = max(_FINEST_SECONDS, pair.mic.seconds / _READINGS)
    with ExitStack() as outputs:
        picture = plot_file = drift_ppm = None
        if job.plot:
            from .plot import Picture

            picture, plot_file = Picture(pair.mic), outputs.enter_context(whole_file(job.plot, job.force, inputs))
        write = outputs.enter_context(audio_output(job.out, pair.mic, channels, job.force, inputs))
        plan = pair.look_ahead(progress.check)
        if plan and plan.seems_swapped and not job.keep_order:
            raise UserError(
                f"{pair.mic.path}: the inputs seem to be swapped, as {pair.ref.path} sounds like its echo; "
                "the microphone comes first (--keep-order if they are right)"
            )
        for block in clean(pair.mic_blocks, pair.ref_blocks, plan, build, block_seconds):
            write(block.out)
            tally.add(block)
            drift_ppm = block.drift_ppm if block.drift_ppm is not None else drift_ppm
            if picture:
                picture.add(block)
            progress.add(len(block.out) / rate)
        if picture and plot_file:
            picture.save(plot_file)
    common = (
        text for symptom, text in _WARNINGS.items() if tally.diagnoses[symptom] > _WORTH_A_WARNING * tally.readings
    )
    return Summary(
        *map(str, (*inputs, job.out)),
        rate=rate,
        channels=channels,
        seconds=tally.samples / rate,
        mode=job.settings.get("mode", "evolve"),
        delay_ms=round(1000 * plan.lag / rate) if plan else None,
        drift_ppm=None if drift_ppm is None else round(drift_ppm),
        erle_db=tally.mean("erle_db"),
        total_erle_db=tally.mean("total_erle_db"),
        level_change_db=round(10 * math.log10(tally.out_energy / tally.mic_energy), 1),
        notices=[*pair.notices(plan), *(f"{pair.mic.path}: {text}" for text in common)],
    )
