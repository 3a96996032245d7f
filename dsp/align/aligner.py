"""Decides where the reference is read, and tells the model when that changes.

The delay finder places the echo a little after the start of the model's window. From then on the timing loop follows
drift, and a jump moves the reference so that the saved response fits again.
"""

from ..analysis import Analysis
from ..interpolation import REACH
from ..machine.compiler import kernel
from ..models.link import Action, Link
from ..monitor import Monitor
from ..units import blocks
from .finder import correlate, forget, is_tonal, search, whiten
from .placing import JUMP_NOTICE, NOTHING, follow_finder, jump, make_room
from .state import NEAREST, Aligner
from .timing import coast, find_slip, follow_shift, is_pressing, track

_SEARCH_EVERY = blocks(0.016)
_SEARCH_EVERY_WHILE_CANCELLING = blocks(0.064)
_SUSPECT_LATE_AFTER = blocks(0.128)  # of far-end sound with no echo; only then is the second finder worth its time
_CLEARLY_LATE = REACH // 2  # samples
_LATE_HOLD = blocks(3.0)
_LOST_AFTER = blocks(4.0)  # of far-end sound with neither a confirmed delay nor any cancellation
_NEARLY_GIVEN_UP = blocks(1.0)  # sooner, a fresh start would only hold up the stand-by on headphones
_SAVE_EVERY = blocks(0.5)
_SAVE_AT_LEAST_EVERY = blocks(2.5)
_LONG_PAUSE = blocks(2.0)
_SLIP_HOLDOFF = blocks(0.06)
_ASTRAY_PATIENCE = blocks(0.6)  # then a model that an overload has wrecked starts again


@kernel
def _notice_absence(aligner: Aligner, monitor: Monitor) -> bool:
    """True if the far end may only now have become loud enough to cause an echo."""
    is_new_chance = monitor.far_end.has_leapt and aligner.unconfirmed_blocks > _NEARLY_GIVEN_UP
    if monitor.is_cancelling or is_new_chance:
        aligner.unconfirmed_blocks = 0
    elif not (aligner.is_found and monitor.far_end.is_faint):
        aligner.unconfirmed_blocks += 1
    if aligner.unconfirmed_blocks > _LOST_AFTER:
        aligner.is_found, aligner.is_located = False, aligner.is_fixed
    aligner.late_hold = max(0, aligner.late_hold - 1)
    return is_new_chance and not aligner.is_found


@kernel
def _search(aligner: Aligner, analysis: Analysis, monitor: Monitor, link: Link) -> int:
    whiten(aligner.mic, analysis.mic)
    whiten(aligner.ref, analysis.ref)
    if is_tonal(aligner.ref):
        return NOTHING
    # Only here, since an echo that is not looked for is not missing.
    if monitor.far_end.is_active and _notice_absence(aligner, monitor):
        forget(aligner.finder)  # both it and the model have learnt only from hiss, and would be slow to unlearn that
        aligner.has_saved = False
        return Action.RESTART.value
    if monitor.has_collapsed and aligner.was_settled:  # or the old delay would outvote a new one for half a second
        aligner.was_settled = False
        forget(aligner.finder)
    correlate(aligner.finder, aligner.mic, aligner.ref)
    turn = aligner.mic.count
    if aligner.unconfirmed_blocks > _SUSPECT_LATE_AFTER:
        correlate(aligner.late_finder, aligner.ref, aligner.mic)
        is_due = turn % _SEARCH_EVERY == 1  # never in the same block as the other search
        if is_due and search(aligner.late_finder, analysis.fft, -1) and aligner.late_finder.peak > _CLEARLY_LATE:
            aligner.late_hold = _LATE_HOLD
    interval = _SEARCH_EVERY_WHILE_CANCELLING if monitor.is_cancelling and aligner.is_located else _SEARCH_EVERY
    known_peak = round(aligner.reader.delay + aligner.peak_offset) if aligner.is_located else -1
    if turn % interval != 0 or not search(aligner.finder, analysis.fft, known_peak):
        return NOTHING
    if aligner.finder.peak < -_CLEARLY_LATE:
        aligner.late_hold = _LATE_HOLD
        return NOTHING
    return follow_finder(aligner, analysis, monitor, link)


@kernel
def _follow_timing(aligner: Aligner, analysis: Analysis, monitor: Monitor, link: Link) -> int:
    reader, timing = aligner.reader, aligner.timing
    if reader.delay == 0 or aligner.is_fixed or not aligner.is_located:
        reader.slope = 0
        return NOTHING
    if monitor.far_end.pause_blocks > _LONG_PAUSE or not link.adapt:
        reader.slope = coast(timing)
    if not monitor.far_end.is_active or not link.adapt:
        return NOTHING
    can_slip = aligner.has_saved and not link.measures_shift  # such an estimate is no yardstick
    if can_slip and monitor.is_struggling and aligner.since_jump > _SLIP_HOLDOFF:
        slip = find_slip(timing, analysis)
        if slip != 0 and reader.delay + slip >= NEAREST:
            jump(aligner, analysis, link, reader.delay + slip)
            forget(aligner.finder)
            return Action.RESTORE.value
    if monitor.is_trusted:
        if link.measures_shift:
            follow_shift(timing, link.shift, analysis.fft.bins)
        else:
            reader.delay += track(timing, analysis)
        reader.slope = timing.drift
    if reader.delay <= NEAREST and is_pressing(timing):
        action = make_room(aligner, analysis, link)
        if action != NOTHING:
            return action
    aligner.since_saved += 1
    is_safe = monitor.calm_blocks > JUMP_NOTICE or aligner.since_saved > _SAVE_AT_LEAST_EVERY or not aligner.has_saved
    if monitor.is_at_its_best and is_safe and aligner.since_saved >= _SAVE_EVERY:
        aligner.since_saved, aligner.has_saved, aligner.was_settled = 0, True, True
        return Action.SAVE.value
    return NOTHING


@kernel
def align(aligner: Aligner, analysis: Analysis, monitor: Monitor, link: Link) -> int:
    """Run after each block. Gives the action that the model has to take, or NOTHING."""
    reader = aligner.reader
    aligner.since_jump += 1
    action = _search(aligner, analysis, monitor, link) if link.adapt else NOTHING
    if action == NOTHING and monitor.astray_blocks > _ASTRAY_PATIENCE and link.adapt:
        action = Action.RESTORE.value if aligner.has_saved else Action.RESTART.value
        monitor.astray_blocks, link.moved_samples, aligner.has_saved = 0, 0, False
    if action == NOTHING:
        action = _follow_timing(aligner, analysis, monitor, link)
    if reader.delay > 0:
        reader.delay = min(max(reader.delay + reader.slope * analysis.fft.bins, NEAREST), aligner.max_delay)
    return action
