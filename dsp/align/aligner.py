"""Decides where the reference is read, and tells the model when that changes.

The delay finder places the echo a little after the start of the model's window. From then on the timing loop follows
drift, and a jump moves the reference so that the saved response fits again.
"""

from ..analysis import Analysis
from ..interpolation import REACH, prepare_interpolator
from ..machine.compiler import kernel
from ..machine.structs import Struct
from ..models.link import MAX_ECHO_SECONDS, Action, Link
from ..monitor import Monitor
from ..units import blocks
from .finder import MAX_LAGS, SEARCH_EVERY, Finder, Whitened, correlate, forget, search, whiten
from .reader import Reader, rewrite
from .timing import Timing, coast, find_slip, follow_shift, forget_comparison, notice_creep, prepare_timing, track

MAX_DELAY_SECONDS = 1.0
NOTHING = -1

_SEARCH_SECONDS = 1.06
_NEAREST = REACH + 1.0  # the shortest delay that can be read between samples
_LEAD_SECONDS = 0.008  # real responses ring before their first strong path
_SAVE_EVERY = blocks(0.5)
_SAVE_AT_LEAST_EVERY = blocks(2.5)
_JUMP_NOTICE = blocks(1.0)  # the finder may need this long, and until then the saved response must stay
_LONG_PAUSE = blocks(2.0)
_LOST_AFTER = blocks(4.0)  # of far-end sound with neither a confirmed delay nor any cancellation
_PERSISTENCE = 6  # searches that must agree before a known echo is moved
_SLIP_HOLDOFF = blocks(0.06)
_CREEP_STEP = 1.5  # samples; the finder's peak is a whole number
_ASTRAY_PATIENCE = blocks(0.6)  # then a model that an overload has wrecked starts again
_LATE_HOLD = blocks(3.0)


class Aligner(Struct):
    is_fixed: bool
    is_found: bool  # the finder has seen the echo, and it has not been lost since
    is_located: bool  # found or fixed
    has_saved: bool
    lead: int
    window: int
    max_delay: float
    peak_offset: float  # the strongest path, from the start of the model's window
    count: int
    since_saved: int
    since_jump: int
    unconfirmed: int  # blocks of far-end sound since the echo last showed itself
    disagreements: int
    proposed_arrival: int
    late_hold: int  # positive while the reference is known to follow its echo
    timing: Timing
    finder: Finder
    late_finder: Finder
    mic: Whitened
    ref: Whitened
    reader: Reader


def prepare_aligner(aligner: Aligner, link: Link, rate: float, block: int, delay_ms: float | None) -> None:
    prepare_interpolator(aligner.reader.interpolator)
    prepare_timing(aligner.timing, block)
    aligner.finder.lags = aligner.late_finder.lags = min(MAX_LAGS, round(_SEARCH_SECONDS * rate / block))
    aligner.lead, aligner.max_delay = round(_LEAD_SECONDS * rate), _SEARCH_SECONDS * rate
    aligner.window = round(MAX_ECHO_SECONDS * rate) + 8 * block
    aligner.reader.delay = _NEAREST
    if delay_ms is not None:
        delay = delay_ms * rate / 1000
        aligner.is_fixed = aligner.is_located = True
        aligner.reader.delay = round(delay) - aligner.lead if delay > aligner.lead + _NEAREST else 0
        aligner.peak_offset = delay - aligner.reader.delay
        link.onset = max(1, round(aligner.peak_offset))


@kernel
def _jump(aligner: Aligner, analysis: Analysis, link: Link, delay: float) -> None:
    aligner.reader.delay = min(delay, aligner.max_delay)
    aligner.since_jump = aligner.disagreements = 0
    rewrite(aligner.reader, link.ref, aligner.window)
    forget_comparison(aligner.timing, analysis)


@kernel
def _place(aligner: Aligner, analysis: Analysis, link: Link, keep_response: bool) -> int:
    """Put the window just ahead of the echo. A move by whole blocks lets the model keep what it has learnt."""
    block, finder, before = analysis.fft.bins, aligner.finder, aligner.reader.delay
    shift = int((finder.arrival - aligner.lead - before) // block)
    shift = max(shift, -int((before - _NEAREST) // block))
    delay = before + shift * block
    if before == 0 or finder.arrival - delay < aligner.lead / 4:
        delay = max(_NEAREST, finder.arrival - aligner.lead) if finder.arrival >= 2 * REACH else 0.0
        shift, keep_response = 0, keep_response and delay == before
    link.shift_blocks, link.onset = shift, max(1, round(finder.arrival - delay))
    aligner.peak_offset, aligner.has_saved = finder.peak - delay, aligner.has_saved and keep_response
    _jump(aligner, analysis, link, delay)
    return Action.REALIGN.value if keep_response else Action.RESTART.value


@kernel
def _is_misplaced(aligner: Aligner, link: Link, block: int) -> bool:
    delay, arrival = aligner.reader.delay, aligner.finder.arrival
    if delay == 0:
        return arrival >= 3 * REACH
    # The lead-in covers an echo that starts sooner than was thought, but the quadratic probe is short.
    return arrival - delay < REACH / 4 or not -block / 2 <= arrival - delay - link.onset <= block / 8


@kernel
def _follow_finder(aligner: Aligner, analysis: Analysis, monitor: Monitor, link: Link) -> int:
    block, finder, reader = analysis.fft.bins, aligner.finder, aligner.reader
    if finder.peak < -REACH // 2:
        aligner.late_hold = _LATE_HOLD
        return NOTHING
    aligner.is_found, aligner.unconfirmed, aligner.late_hold = True, 0, 0
    if aligner.late_finder.streak > 0:
        forget(aligner.late_finder)
    if aligner.is_fixed:
        return NOTHING
    if not aligner.is_located:
        aligner.is_located = True
        return _place(aligner, analysis, link, link.onset == 0 or monitor.is_cancelling)
    moved = finder.peak - reader.delay - aligner.peak_offset
    has_jumped = (
        aligner.has_saved and (monitor.calm < _JUMP_NOTICE or not monitor.is_cancelling) and abs(moved) > block / 2
    )
    if not has_jumped and not _is_misplaced(aligner, link, block):
        aligner.disagreements = 0
        if abs(moved) >= _CREEP_STEP:
            aligner.peak_offset += moved
            if reader.delay > _NEAREST:
                notice_creep(aligner.timing, moved, aligner.count * block)
        return NOTHING
    is_consistent = has_jumped or abs(finder.arrival - aligner.proposed_arrival) < block / 4
    aligner.disagreements, aligner.proposed_arrival = aligner.disagreements + 1 if is_consistent else 0, finder.arrival
    if aligner.disagreements < _PERSISTENCE:
        return NOTHING
    if has_jumped and reader.delay + moved >= _NEAREST:
        _jump(aligner, analysis, link, reader.delay + moved)
        return Action.RESTORE.value
    return _place(aligner, analysis, link, monitor.is_cancelling or abs(moved) < 2 * block)


@kernel
def _search(aligner: Aligner, analysis: Analysis, monitor: Monitor, link: Link) -> int:
    whiten(aligner.mic, analysis.mic)
    whiten(aligner.ref, analysis.ref)
    correlate(aligner.finder, aligner.mic, aligner.ref)
    if aligner.unconfirmed > SEARCH_EVERY * 8:
        correlate(aligner.late_finder, aligner.ref, aligner.mic)
        is_due = aligner.count % SEARCH_EVERY == 1
        if is_due and search(aligner.late_finder, analysis.fft, -1) and aligner.late_finder.peak > REACH // 2:
            aligner.late_hold = _LATE_HOLD
    interval = 4 * SEARCH_EVERY if monitor.is_cancelling and aligner.is_located else SEARCH_EVERY
    known_peak = round(aligner.reader.delay + aligner.peak_offset) if aligner.is_located else -1
    if aligner.count % interval == 0 and search(aligner.finder, analysis.fft, known_peak):
        return _follow_finder(aligner, analysis, monitor, link)
    return NOTHING


@kernel
def _follow_timing(aligner: Aligner, analysis: Analysis, monitor: Monitor, link: Link) -> int:
    reader, timing = aligner.reader, aligner.timing
    if reader.delay == 0 or aligner.is_fixed or not aligner.is_located:
        reader.slope = 0
        return NOTHING
    if monitor.far_end_pause > _LONG_PAUSE:
        reader.slope = coast(timing)
    if not monitor.is_far_end_active or not link.adapt:
        return NOTHING
    can_slip = aligner.has_saved and not link.measures_shift  # such an estimate is no yardstick
    if can_slip and monitor.is_struggling and aligner.since_jump > _SLIP_HOLDOFF:
        slip = find_slip(timing, analysis)
        if slip != 0 and reader.delay + slip >= _NEAREST:
            _jump(aligner, analysis, link, reader.delay + slip)
            forget(aligner.finder)
            return Action.RESTORE.value
    if monitor.is_trusted:
        if link.measures_shift:
            follow_shift(timing, link.shift, analysis.fft.bins)
        else:
            reader.delay += track(timing, analysis)
        reader.slope = timing.drift
    aligner.since_saved += 1
    is_safe = monitor.calm > _JUMP_NOTICE or aligner.since_saved > _SAVE_AT_LEAST_EVERY or not aligner.has_saved
    if monitor.is_at_its_best and is_safe and aligner.since_saved >= _SAVE_EVERY:
        aligner.since_saved, aligner.has_saved = 0, True
        return Action.SAVE.value
    return NOTHING


@kernel
def align(aligner: Aligner, analysis: Analysis, monitor: Monitor, link: Link) -> int:
    """Run after each block. Gives the action that the model has to take, or NOTHING."""
    reader = aligner.reader
    aligner.count, aligner.since_jump = aligner.count + 1, aligner.since_jump + 1
    if monitor.is_far_end_active and link.adapt:  # an echo that is not looked for is not missing
        aligner.unconfirmed = 0 if monitor.is_cancelling else aligner.unconfirmed + 1
        aligner.late_hold = max(0, aligner.late_hold - 1)
    if aligner.unconfirmed > _LOST_AFTER:
        aligner.is_found, aligner.is_located = False, aligner.is_fixed
    action = _search(aligner, analysis, monitor, link) if link.adapt else NOTHING
    if action == NOTHING and monitor.astray > _ASTRAY_PATIENCE and link.adapt:
        action = Action.RESTORE.value if aligner.has_saved else Action.RESTART.value
        monitor.astray, aligner.has_saved = 0, False
    if action == NOTHING:
        action = _follow_timing(aligner, analysis, monitor, link)
    if reader.delay > 0:
        reader.delay = min(max(reader.delay + reader.slope * analysis.fft.bins, _NEAREST), aligner.max_delay)
    return action
