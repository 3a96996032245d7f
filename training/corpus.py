"""The sound that examples are made from, all at the filter's rate."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from .sounds import read, recordings

RATE = 16000
_NEAR_END_SECONDS = 15  # long double-talk clips hold the far end alone, then this much near end alone, then both
_LONG_CLIP_SECONDS = 30


@dataclass
class Corpus:
    speech: list[np.ndarray]
    noise: list[np.ndarray]
    music: list[np.ndarray]
    real_echo: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)  # microphone and reference
    real_far_ends: list[np.ndarray] = field(default_factory=list)
    real_near_ends: list[np.ndarray] = field(default_factory=list)

    def add_recordings(self, folder: Path) -> None:
        for recording in recordings(folder):
            if recording.is_held_out:
                continue
            mic, ref = read(recording.mic, RATE), read(recording.ref, RATE)
            length = min(len(mic), len(ref))
            mic, ref, talk = mic[:length], ref[:length], recording.talk
            if talk == "st":
                self.real_echo.append((mic, ref))
            elif talk == "nst":
                self.real_near_ends.append(mic)
            elif length > _LONG_CLIP_SECONDS * RATE:
                turn = (length - _NEAR_END_SECONDS * RATE) // 2
                self.real_echo.append((mic[: turn - RATE // 4], ref[: turn - RATE // 4]))
                self.real_near_ends.append(mic[turn + 3 * RATE : turn + (_NEAR_END_SECONDS - 1) * RATE])
            else:
                self.real_far_ends.append(ref)
        self.real_far_ends += [ref for _, ref in self.real_echo]
