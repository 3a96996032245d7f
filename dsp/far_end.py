"""Whether the far end is sounding, at any level, as opposed to pausing or sending only the hiss of its line."""

from .machine.compiler import kernel
from .machine.structs import Struct
from .units import blocks, from_db, pace

SILENT_REF = from_db(-80)
ACTIVE_BELOW_PEAK = from_db(-35)

_PEAK_PACE = pace(1.0)
_SMOOTHING_PACE = pace(0.03)
_FLOOR_RISE = from_db(3) ** pace(1.0)
_ABOVE_FLOOR = from_db(10)  # hiss stays within this of its minimum, and speech does not
_LEAP = from_db(15)
_USUAL_RISE = from_db(125) ** pace(1.0)  # slower than any word starts, so that a leap shows
_USUAL_FALL_PACE = pace(60.0)  # it outlasts a long turn at the near end


class FarEnd(Struct):
    is_active: bool
    is_faint: bool  # then a known echo may be too weak to show
    is_hiss: bool
    has_leapt: bool  # far above its usual level, so an echo that did not show before may show now
    pause_blocks: int
    # Powers.
    smoothed: float
    floor: float
    peak: float
    usual: float  # of its loud moments


def prepare_far_end(far_end: FarEnd) -> None:
    far_end.pause_blocks = blocks(3600)


@kernel
def follow_far_end(far_end: FarEnd, power: float) -> None:
    usual = max(far_end.usual, SILENT_REF)
    far_end.is_faint, far_end.has_leapt = power < ACTIVE_BELOW_PEAK * usual, power > _LEAP * usual
    far_end.usual = power if far_end.has_leapt else min(max(power, usual * (1 - _USUAL_FALL_PACE)), usual * _USUAL_RISE)
    far_end.peak = max(power, far_end.peak * (1 - _PEAK_PACE))
    far_end.smoothed += _SMOOTHING_PACE * (power - far_end.smoothed)
    far_end.floor = min(far_end.smoothed, max(far_end.floor, SILENT_REF) * _FLOOR_RISE)
    far_end.is_hiss = far_end.is_faint and max(power, far_end.smoothed) < _ABOVE_FLOOR * far_end.floor
    far_end.is_active = power > max(SILENT_REF, ACTIVE_BELOW_PEAK * far_end.peak) and not far_end.is_hiss
    far_end.pause_blocks = 0 if far_end.is_active else far_end.pause_blocks + 1
