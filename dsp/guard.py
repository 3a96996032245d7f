"""Subtracts the echo estimate, but never so that the result is much louder than the microphone.

A talker and an echo can partly cancel by chance, so the clean signal may be the louder one for a moment. The guard
therefore keeps a debt of excess energy, and backs the estimate off only when that passes a share of the recent level.
"""

from .machine.compiler import kernel
from .machine.pointers import copy
from .machine.structs import Floats, Struct
from .units import TINY, from_db

_TOLERATED = from_db(0.15)
_ALLOWED_DEBT = 0.18  # of the last window's energy; with the tolerance that stays under 1 dB
_FREE_SHARE = 0.7  # of that allowance, beyond which the estimate is backed off
_LONG_SECONDS = 0.1
_SHORT_SECONDS = 0.012  # the window while the estimate is in doubt
_LONG_OVER_SHORT = 12.0  # at most, so that a loud past does not pay for a quiet present
_FADE_SECONDS = 0.008
_CUT = from_db(-13)  # a microphone this far below the error, for a millisecond, was cut off: that is no chance
_DROP = from_db(-14)
_CUT_SAMPLES = 16


class Guard(Struct):
    fade_step: float
    long_keep: float
    short_keep: float
    share: float  # of the estimate that is subtracted
    debt: float
    long_energy: float  # of the output
    short_energy: float  # of the microphone
    was_silent: bool


def prepare_guard(guard: Guard, rate: float) -> None:
    guard.fade_step = 1 / (_FADE_SECONDS * rate)
    guard.long_keep, guard.short_keep = 1 - 1 / (_LONG_SECONDS * rate), 1 - 1 / (_SHORT_SECONDS * rate)


@kernel
def notice_drop(guard: Guard, mic_energy: float) -> None:
    """Given a block's, the coming one's if possible: no voice fades this fast, so the past earns nothing any more."""
    if mic_energy < _DROP * guard.short_energy:
        guard.long_energy = guard.short_energy = mic_energy


@kernel
def spare_cut(mic: Floats, echo: Floats, error: Floats) -> None:
    """Given a whole block: where the microphone is cut off inside it, not even the allowance gets out."""
    mic_energy = error_energy = 0.0
    cut = len(mic)
    for i in range(len(mic) - 1, -1, -1):
        mic_energy, error_energy = mic_energy + mic[i] ** 2, error_energy + (mic[i] - echo[i]) ** 2
        if len(mic) - i >= _CUT_SAMPLES:
            if mic_energy >= _CUT * error_energy:
                break
            cut = i
    copy(mic, cut, error, cut, len(mic) - cut)


@kernel
def subtract(guard: Guard, mic: Floats, echo: Floats, is_trusted: bool, is_sure: bool, error: Floats) -> None:
    share, debt, was_silent = guard.share, guard.debt, guard.was_silent
    long_energy, short_energy = guard.long_energy, guard.short_energy
    long_keep, short_keep = guard.long_keep, guard.short_keep
    step = guard.fade_step if is_trusted else -guard.fade_step
    for i in range(len(mic)):
        share = min(max(share + step, 0.0), 1.0)
        long_energy = min(long_energy, _LONG_OVER_SHORT * short_energy)
        allowance = _ALLOWED_DEBT * (long_energy if is_sure else min(long_energy, short_energy))
        debt = min(debt, _ALLOWED_DEBT * long_energy)
        tolerated, left, credit = _TOLERATED * mic[i] * mic[i], mic[i] - share * echo[i], max(allowance - debt, 0.0)
        if debt > _FREE_SHARE * allowance and left * left > tolerated:
            left = mic[i] - share * echo[i] * credit / ((1 - _FREE_SHARE) * allowance + TINY)
        if left * left - tolerated > credit or (was_silent and mic[i] == 0):
            left = mic[i]
        debt = max(0.0, debt + left * left - tolerated)
        long_energy, short_energy = long_keep * long_energy + left * left, short_keep * short_energy + tolerated
        error[i], was_silent = left, mic[i] == 0
    guard.share, guard.debt, guard.was_silent = share, debt, was_silent
    guard.long_energy, guard.short_energy = long_energy, short_energy
