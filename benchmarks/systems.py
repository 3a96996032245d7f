"""Ours and the peers behind one streaming interface. The peers need the `benchmark` extra and libspeexdsp."""

import ctypes
import ctypes.util
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import pywebrtc_audio
from scipy.signal import correlate

from evolve_aec.app.assets import NEAR_END_SPEECH
from evolve_aec.dsp import MODES, EchoCanceller
from training.sounds import read

Process = Callable[[np.ndarray, np.ndarray], np.ndarray]

_SPEEX_TAIL_SECONDS = 0.256
_SPEEX_SET_RATE = 24
_LONGEST_LATENCY_SECONDS = 0.1


class _Speex:
    """SpeexDSP's adaptive filter, without its preprocessor."""

    def __init__(self, rate: int) -> None:
        self._library = ctypes.CDLL(ctypes.util.find_library("speexdsp") or "libspeexdsp")
        self._library.speex_echo_state_init.restype = ctypes.c_void_p
        self._state = ctypes.c_void_p(self._library.speex_echo_state_init(rate // 100, int(_SPEEX_TAIL_SECONDS * rate)))
        self._library.speex_echo_ctl(self._state, _SPEEX_SET_RATE, ctypes.byref(ctypes.c_int(rate)))

    def __call__(self, mic: np.ndarray, ref: np.ndarray) -> np.ndarray:
        heard, played, out = (
            (mic * 32767).astype(np.int16),
            (ref * 32767).astype(np.int16),
            np.empty(len(mic), np.int16),
        )
        self._library.speex_echo_cancellation(self._state, heard.ctypes, played.ctypes, out.ctypes)
        return out / np.float32(32767)


def _ours(mode: str, rate: int, **options: Any) -> Process:
    return EchoCanceller(rate, mode, **options).process


SYSTEMS: dict[str, Callable[[int], Process]] = {
    "microphone": lambda rate: lambda mic, ref: mic,
    "AEC3": lambda rate: pywebrtc_audio.EchoCanceller(rate).process,
    "Speex": _Speex,
    **{mode: partial(_ours, mode) for mode in MODES},
    **{f"{mode}-filter": partial(_ours, mode, suppress=False) for mode in MODES},
    **{f"{mode}-linear": partial(_ours, mode, suppress=False, nonlinear=False) for mode in MODES},
}


def in_frames(signal: np.ndarray, rate: int) -> np.ndarray:
    """Rows of 10 ms, with enough silence after the end for any latency."""
    frame = rate // 100
    padding = -len(signal) % frame + round(_LONGEST_LATENCY_SECONDS * rate)
    return np.pad(signal, (0, padding)).astype(np.float32).reshape(-1, frame)


def _stream(system: str, mic: np.ndarray, ref: np.ndarray, rate: int) -> np.ndarray:
    process = SYSTEMS[system](rate)
    return np.concatenate(
        [np.array(process(*pair)) for pair in zip(in_frames(mic, rate), in_frames(ref, rate), strict=True)]
    )


@cache
def latency_samples(system: str, rate: int) -> int:
    """Measured on the treble of speech, which high-pass filters leave in phase."""
    speech = np.diff(read(NEAR_END_SPEECH, rate)[: 3 * rate + 1])
    return int(correlate(_stream(system, speech, 0 * speech, rate), speech, "valid").argmax())


def cancel(system: str, mic: np.ndarray, ref: np.ndarray, rate: int) -> np.ndarray:
    """What a fresh canceller gives when fed 10 ms at a time, lined up with the microphone."""
    return _stream(system, mic, ref, rate)[latency_samples(system, rate) :][: len(mic)]
