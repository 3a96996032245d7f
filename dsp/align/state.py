"""What the aligner knows of the echo's place."""

from ..interpolation import REACH, prepare_interpolator
from ..machine.structs import Struct
from ..models.link import Link
from ..units import blocks
from .finder import MAX_LAGS, Finder, Whitened
from .reader import Reader
from .timing import Timing, prepare_timing

MAX_DELAY_SECONDS = 1.0
NEAREST = REACH + 1.0
"""The shortest delay that can be read between samples."""
SEARCH_PATIENCE = blocks(2.0)
"""Far-end sound after which an echo that has not been found is taken not to exist."""

_SEARCH_SECONDS = MAX_DELAY_SECONDS + 0.06  # the strongest path may come well after the first
_LEAD_SECONDS = 0.008  # real responses ring before their first strong path


class Aligner(Struct):
    is_fixed: bool
    is_found: bool  # the finder has seen the echo, and it has not been lost since
    is_located: bool  # found or fixed
    has_saved: bool
    was_settled: bool  # there has been no collapse since the last save
    # In samples.
    lead: int
    max_delay: float
    peak_offset: float  # the strongest path, from the start of the model's window
    proposed_arrival: int
    # In blocks.
    since_saved: int
    since_jump: int
    unconfirmed_blocks: int  # of far-end sound, since the echo last showed itself
    late_hold: int  # positive while the reference is known to follow its echo
    disagreements: int  # searches in a row that want the window moved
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
    aligner.reader.delay = NEAREST
    if delay_ms is not None:
        delay = delay_ms * rate / 1000
        aligner.is_fixed = aligner.is_located = True
        aligner.reader.delay = round(delay) - aligner.lead if delay > aligner.lead + NEAREST else 0
        aligner.peak_offset = delay - aligner.reader.delay
        link.onset = max(1, round(aligner.peak_offset))
