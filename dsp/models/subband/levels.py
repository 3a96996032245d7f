"""How loud an echo is plausible, so that nothing depends on the level of either signal."""

from ...machine.compiler import kernel
from ...machine.structs import Struct
from ...units import blocks, from_db, pace

_OPENING_FRAMES = blocks(0.16)  # of playback, during which the filters are told to expect any plausible echo
_QUICK, _SLOW = pace(0.08), pace(2.0)
_SILENT_POWER = 1e-6  # of a whole frame: about -105 dBFS
_PAUSE_SHARE = from_db(-13)  # of the usual power: softer sound is playback only if it stands out from its background
_FAINTEST_SHARE = from_db(-40)
_ABOVE_BACKGROUND = from_db(15)
_LEAP = from_db(15)  # what came before playback this much louder was only its background
_MINIMUM_RISE = from_db(5) ** pace(1.0)  # slowly enough for the gaps in a voice to bring it back
_LOUDEST_CHANGE = from_db(10)  # over the proven coupling
_TONE_SHARE = 0.95  # of the error, in two neighbouring bands
_DEEPEST = from_db(-45)
_BROAD_BANDS = 5  # a ringing tone fills fewer, and says little about the echo of the speech that follows
_LEAST_POWER = from_db(-120)  # bounds the coupling to a silent reference


class Levels(Struct):
    frame_gain: float  # a frame's power over a sample's
    # Sums over the bands of this frame.
    ref_power: float
    mic_power: float
    error_power: float
    sounding_bands: int
    last_error: float  # of the band before
    loudest_error: float  # of any two neighbours
    # Running means.
    quick_ref: float
    quick_error: float
    quick_loudest_error: float
    background: float  # the recent minimum of the reference's power
    slow_ref: float
    slow_mic: float
    playing_frames: int
    open_frames: int
    loudest_change: float  # the most error, over the reference, that a new room could cause; 0 while unknown
    unexplained: float  # the recent minimum of the error's power over the reference's


@kernel
def is_opening(levels: Levels) -> bool:
    return levels.open_frames < _OPENING_FRAMES


@kernel
def reopen(levels: Levels) -> None:
    levels.open_frames = 0


@kernel
def coupling(levels: Levels) -> float:
    """The power of the response, if all that the microphone hears is echo."""
    return levels.slow_mic / (levels.slow_ref + _LEAST_POWER)


@kernel
def prove_coupling(levels: Levels) -> None:
    """The filter cancels well, so the coupling is that of the echo."""
    levels.loudest_change = _LOUDEST_CHANGE * coupling(levels)


@kernel
def is_startled(levels: Levels) -> bool:
    """The error is too loud for this loudspeaker."""
    return 0 < levels.loudest_change * levels.quick_ref < levels.quick_error


@kernel
def is_tonal(levels: Levels) -> bool:
    """A tone can be predicted from any steady sound, so it would pass for an echo."""
    return levels.quick_loudest_error > _TONE_SHARE * levels.quick_error


@kernel
def sample_power(levels: Levels) -> float:
    return levels.slow_ref / levels.frame_gain + _LEAST_POWER


@kernel
def add_band(levels: Levels, ref_power: float, mic_power: float, error_power: float) -> None:
    levels.ref_power += ref_power
    levels.mic_power += mic_power
    levels.error_power += error_power
    levels.loudest_error, levels.last_error = max(levels.loudest_error, levels.last_error + error_power), error_power
    levels.sounding_bands += ref_power > _FAINTEST_SHARE * levels.quick_ref


@kernel
def update_levels(levels: Levels) -> None:
    """Once a frame, after every band."""
    levels.quick_ref += _QUICK * (levels.ref_power - levels.quick_ref)
    levels.quick_error += _QUICK * (levels.error_power - levels.quick_error)
    levels.quick_loudest_error += _QUICK * (levels.loudest_error - levels.quick_loudest_error)
    levels.background = min(levels.quick_ref, max(levels.background, _SILENT_POWER) * _MINIMUM_RISE)
    soft = max(_ABOVE_BACKGROUND * levels.background, _FAINTEST_SHARE * levels.slow_ref)
    if levels.quick_ref > max(_SILENT_POWER, min(_PAUSE_SHARE * levels.slow_ref, soft)):
        if levels.quick_ref > _LEAP * levels.slow_ref:
            levels.playing_frames = levels.open_frames = 0
        levels.playing_frames += 1
        levels.open_frames += levels.sounding_bands >= _BROAD_BANDS
        rate = max(1 / levels.playing_frames, _QUICK if is_opening(levels) else _SLOW)
        levels.slow_ref += rate * (levels.ref_power - levels.slow_ref)
        levels.slow_mic += rate * (levels.mic_power - levels.slow_mic)
        if is_startled(levels):  # it may be the volume after all
            levels.loudest_change *= _MINIMUM_RISE
        ratio = levels.quick_error / levels.quick_ref
        risen = max(levels.unexplained * _MINIMUM_RISE, _DEEPEST * coupling(levels))
        levels.unexplained = ratio if levels.playing_frames < _OPENING_FRAMES else min(ratio, risen)
    levels.ref_power = levels.mic_power = levels.error_power = levels.sounding_bands = 0
    levels.last_error = levels.loudest_error = 0
