"""Speech for the experiments: clips of up to 10 s at 8 kHz, each at unit power."""

from pathlib import Path

import numpy as np

from evolve_aec.app.assets import FAR_END_SPEECH, NEAR_END_SPEECH
from training.sounds import read, sound_files

from .volterra import RATE

CLIP_SECONDS = 10
_PITCHES = (0.85, 1.0, 1.15, 1.35)
_FRAME = RATE // 50
_PAUSE = 10 ** (-15 / 10)


def _unit_power(clip: np.ndarray) -> np.ndarray:
    return clip / np.sqrt(np.mean(clip**2))


def _clips(path: Path, pitch: float = 1.0) -> list[np.ndarray]:
    speech = read(path, RATE / pitch).astype(float)
    pieces = np.array_split(speech, max(1, -(-len(speech) // (CLIP_SECONDS * RATE))))
    return [_unit_power(piece) for piece in pieces if piece.any()]


def _without_pauses(clip: np.ndarray) -> np.ndarray:
    frames = clip[: len(clip) // _FRAME * _FRAME].reshape(-1, _FRAME)
    return _unit_power(frames[np.mean(frames**2, axis=1) > _PAUSE].ravel())


def load_clips(folder: Path | None) -> list[np.ndarray]:
    """From every sound file in the folder.

    With no folder, the demo's two voices stand in for several talkers: at four pitches, and with their pauses cut,
    since synthetic speech is faint for so much of the time that W would need far longer than the experiment to grow.
    """
    if folder:
        return [clip for path in sound_files(folder) for clip in _clips(path)]
    voices = (FAR_END_SPEECH, NEAR_END_SPEECH)
    return [_without_pauses(clip) for path in voices for pitch in _PITCHES for clip in _clips(path, pitch)]


def draw_speech(clips: list[np.ndarray], seconds: float, rng: np.random.Generator) -> np.ndarray:
    chosen: list[np.ndarray] = []
    while sum(map(len, chosen)) < seconds * RATE:
        chosen += [clips[i] for i in rng.permutation(len(clips))]
    return np.concatenate(chosen)[: round(seconds * RATE)]
