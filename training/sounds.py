"""Finds and reads sound files. The benchmarks use this too."""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

_TALK = {"st": r"farend.singletalk|_st_", "dt": r"doubletalk|_dt_", "nst": r"nearend.singletalk|_nst_"}
_HELD_OUT_ONE_IN = 3


class Recording(NamedTuple):
    mic: Path
    ref: Path
    talk: str  # "st": the far end alone; "dt": double talk; "nst": the near end alone

    @property
    def is_held_out(self) -> bool:
        """Whether its device, the first 8 characters of its name, is kept for judging."""
        return zlib.crc32(self.mic.name[:8].encode()) % _HELD_OUT_ONE_IN == 0


def read(path: Path, rate: float) -> np.ndarray:
    samples, native = soundfile.read(path, always_2d=True, dtype="float32")
    return soxr.resample(samples.mean(axis=1), native, rate)


def sound_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix[1:].upper() in soundfile.available_formats())


def recordings(folder: Path) -> Iterator[Recording]:
    """Pairs of `*_mic` with `*_lpb` or `*_ref`, whose names tell who talks, as in the AEC Challenge or in short."""
    paths = {path.with_suffix(""): path for path in sound_files(folder)}
    for stem, mic in paths.items():
        talk = next((talk for talk, pattern in _TALK.items() if re.search(pattern, stem.name)), None)
        if talk and stem.name.endswith("_mic"):
            partners = (paths.get(stem.with_name(stem.name.removesuffix("mic") + end)) for end in ("lpb", "ref"))
            ref = next(filter(None, partners), None)
            if ref is None:
                raise SystemExit(f"{mic} has no *_lpb or *_ref beside it")
            yield Recording(mic, ref, talk)
