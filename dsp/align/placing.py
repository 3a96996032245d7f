"""Acts on what the delay finder sees: puts the model's window just ahead of the echo, and moves it after a jump."""

from ..analysis import Analysis
from ..interpolation import REACH
from ..machine.compiler import kernel
from ..models.link import MAX_REACH_SAMPLES, Action, Link
from ..monitor import Monitor
from ..units import blocks
from .finder import forget
from .reader import rewrite
from .state import NEAREST, Aligner
from .timing import forget_comparison, notice_creep

NOTHING = -1
JUMP_NOTICE = blocks(1.0)
"""The finder may need this long, and until then the saved response must stay."""

_PERSISTENCE = 6  # searches that must agree before a known echo is moved
# In samples.
_LEAST_LEAD_IN = REACH / 4
_ROOM_TO_READ = 2 * REACH  # an echo that comes sooner is read with no delay at all
_ROOM_TO_START_READING = 3 * REACH  # more, so that the two ways do not alternate
_CREEP_STEP = 1.5  # the finder's peak is a whole number
# In blocks.
_LEAST_FRESH_LEAD_IN = 1 / 4
_MOST_EARLY, _MOST_LATE = 1 / 2, 1 / 8  # the lead-in covers an early echo, but the quadratic probe is short
_LEAST_JUMP = 1 / 2  # the timing loop finds smaller ones
_SAME_ARRIVAL = 1 / 4
_SAME_ROOM = 2


@kernel
def jump(aligner: Aligner, analysis: Analysis, link: Link, delay: float) -> None:
    delay = min(delay, aligner.max_delay)
    link.moved_samples, aligner.reader.delay = round(delay - aligner.reader.delay), delay
    aligner.since_jump = aligner.disagreements = 0
    rewrite(aligner.reader, link.ref, MAX_REACH_SAMPLES)
    forget_comparison(aligner.timing, analysis)


@kernel
def _move(aligner: Aligner, analysis: Analysis, link: Link, delay: float, shift: int, keep_response: bool) -> int:
    finder = aligner.finder
    link.shift_blocks, link.onset = shift, max(1, round(finder.arrival - delay))
    aligner.peak_offset, aligner.has_saved = finder.peak - delay, aligner.has_saved and keep_response
    jump(aligner, analysis, link, delay)
    return Action.REALIGN.value if keep_response else Action.RESTART.value


@kernel
def _place(aligner: Aligner, analysis: Analysis, link: Link, keep_response: bool) -> int:
    """A move by whole blocks lets the model keep what it has learnt."""
    block, finder, before = analysis.fft.bins, aligner.finder, aligner.reader.delay
    shift = int((finder.arrival - aligner.lead - before) // block)
    shift = max(shift, -int((before - NEAREST) // block))
    delay = before + shift * block
    if before == 0 or finder.arrival - delay < _LEAST_FRESH_LEAD_IN * block:
        delay = max(NEAREST, finder.arrival - aligner.lead) if finder.arrival >= _ROOM_TO_READ else 0.0
        shift, keep_response = 0, keep_response and delay == before
    return _move(aligner, analysis, link, delay, shift, keep_response)


@kernel
def _is_misplaced(aligner: Aligner, link: Link, block: int) -> bool:
    delay, arrival = aligner.reader.delay, aligner.finder.arrival
    if delay == 0:
        return arrival >= _ROOM_TO_START_READING
    return arrival - delay < _LEAST_LEAD_IN or not -_MOST_EARLY <= (arrival - delay - link.onset) / block <= _MOST_LATE


@kernel
def make_room(aligner: Aligner, analysis: Analysis, link: Link) -> int:
    """The echo is drifting earlier, and the reference cannot be read any sooner: give up some of the lead-in."""
    block, lead_in = analysis.fft.bins, aligner.finder.arrival - NEAREST
    if lead_in < 2 * _LEAST_FRESH_LEAD_IN * block or _is_misplaced(aligner, link, block):
        return NOTHING
    shift = int(lead_in - block >= _LEAST_FRESH_LEAD_IN * block)
    return _move(aligner, analysis, link, NEAREST + (block if shift else lead_in // 2), shift, shift > 0)


@kernel
def follow_finder(aligner: Aligner, analysis: Analysis, monitor: Monitor, link: Link) -> int:
    """The finder has just seen the echo. Gives the model's action, or NOTHING."""
    block, finder, reader = analysis.fft.bins, aligner.finder, aligner.reader
    aligner.is_found, aligner.unconfirmed_blocks, aligner.late_hold = True, 0, 0
    if aligner.late_finder.streak > 0:
        forget(aligner.late_finder)
    if aligner.is_fixed:
        return NOTHING
    if not aligner.is_located:
        aligner.is_located = True
        return _place(aligner, analysis, link, link.onset == 0 or monitor.is_cancelling)
    moved = finder.peak - reader.delay - aligner.peak_offset
    is_upset = monitor.calm_blocks < JUMP_NOTICE or not monitor.is_cancelling
    has_jumped = aligner.has_saved and is_upset and abs(moved) > _LEAST_JUMP * block
    if not has_jumped and not _is_misplaced(aligner, link, block):
        aligner.disagreements = 0
        if abs(moved) >= _CREEP_STEP:
            aligner.peak_offset += moved
            if reader.delay > NEAREST:
                notice_creep(aligner.timing, moved, link.ref.written // block, block)
        return NOTHING
    is_consistent = has_jumped or abs(finder.arrival - aligner.proposed_arrival) < _SAME_ARRIVAL * block
    aligner.disagreements, aligner.proposed_arrival = aligner.disagreements + 1 if is_consistent else 0, finder.arrival
    if aligner.disagreements < _PERSISTENCE:
        return NOTHING
    if has_jumped and reader.delay + moved >= NEAREST:
        jump(aligner, analysis, link, reader.delay + moved)
        return Action.RESTORE.value
    return _place(aligner, analysis, link, monitor.is_cancelling or abs(moved) < _SAME_ROOM * block)
