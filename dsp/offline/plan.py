"""What looking ahead in a pair of signals finds, and the stretch on which a canceller can learn beforehand."""

from dataclasses import dataclass

import numpy as np

from ..machine.structs import Floats
from .coarse import decimated, decimation
from .cursor import Cursor, Signal
from .direction import evidence_of_order
from .survey import find_echo

ROOM_SECONDS = 0.2
"""The reference is handed over this much before its echo, so that the delay has room to move either way."""

_LESSON_SECONDS = 8.0
_SOUND_SHARE = 0.05  # of the reference's peak: where the far end starts
_SAME_TIME_SECONDS = 0.005
_SWAPPED_EVIDENCE = -3.0  # none of 79 real recordings in their right order fell this low


@dataclass(frozen=True, eq=False)
class Plan:
    lag: int
    """The echo of ref[n] is strongest in mic[n + lag]."""
    shift: int
    """By how much the reference is delayed for the canceller."""
    is_reference_late: bool
    seems_swapped: bool
    lesson_start: int
    lesson_mic: Floats
    lesson_ref: Floats
    """Moved by `lag`, so that it lies on its echo."""


def look_ahead(mic: Signal, ref: Signal, rate: int) -> Plan | None:
    """None if the microphone holds no echo of the reference."""
    if (echo := find_echo(mic, ref, rate)) is None:
        return None
    length = round(_LESSON_SECONDS * rate)
    lesson_mic = Cursor(mic, echo.position).take_some(2 * length)
    lesson_ref = Cursor(ref, echo.position - echo.lag).take(len(lesson_mic))
    sound = np.abs(lesson_ref[:length, 0])
    start = int(np.argmax(sound > _SOUND_SHARE * sound.max()))
    lesson_mic, lesson_ref = lesson_mic[start : start + length], lesson_ref[start : start + length]
    is_late = echo.lag < -_SAME_TIME_SECONDS * rate
    channels, (source,) = (decimated(signal, decimation(rate)) for signal in (lesson_mic, lesson_ref))
    seems_swapped = is_late and all(evidence_of_order(one, source) < _SWAPPED_EVIDENCE for one in channels)
    shift = echo.lag - round(ROOM_SECONDS * rate)
    return Plan(echo.lag, shift, is_late, seems_swapped, echo.position + start, lesson_mic, lesson_ref)
