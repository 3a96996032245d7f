"""The `evolve` model's storage, and what it does when the chain moves the reference."""

from typing import Annotated

from ...fft import MAX_BINS, Fft, Spectrum
from ...history import recent
from ...machine.compiler import kernel
from ...machine.pointers import assign, clear
from ...machine.structs import Floats, Struct, f32
from ...machine.vectors import LANES
from ..evolution import Evolution
from ..link import Action, Link
from .curve import TERMS, Curve, bend
from .evidence import Evidence
from .kalman import Learner
from .linear import Linear, expect_room, regressor
from .meter import Meter
from .moves import restore, save, shift_earlier
from .quadratic import Quadratic
from .rehearsal import Rehearsal


class Levels(Struct):
    """Powers of the emphasised signals, which make the priors independent of level."""

    mic: float
    ref: float
    loud_mic: float
    loud_ref: float
    loud_block: float  # of the plain reference
    recent_error: float
    recent_ref: float
    room_gain: float  # that the variances now assume
    benefit: float  # the share of the microphone's power that the steady filter has lately removed
    is_settled: bool  # the filter has cancelled something, so its weights tell the level from here on


class Evolve(Struct):
    is_started: bool
    onset: int
    nonlinear_share: float
    fast_agreement: float
    fast_difference: float
    gain_agreement: float
    gain_power: float
    echo_power: float  # weighted as evidence
    edge_worth: float
    length_hold: int
    width_hold: int
    talk_hold: int
    meter: Meter
    last_echo: f32
    levels: Levels
    evolution: Evolution
    initial_evolution: Evolution
    evidence: Evidence
    fft: Fft
    edge: Spectrum  # the output of N1's last step
    edge_learner: Learner
    # Each part's output in time; its second half is this block's.
    core: Annotated[Floats, 2 * MAX_BINS]
    surplus: Annotated[Floats, 2 * MAX_BINS]
    fast: Annotated[Floats, 2 * MAX_BINS]
    mixed: Annotated[Floats, 2 * MAX_BINS]
    live: Annotated[Floats, 2 * MAX_BINS]
    # This block, emphasised.
    linear_target: Annotated[Floats, MAX_BINS]  # the microphone less the distortion
    steady_echo: Annotated[Floats, MAX_BINS]
    gap: Annotated[Floats, MAX_BINS]  # the fast filter's output less the steady one's
    rehearsal: Rehearsal
    curve: Curve
    linear: Linear
    quadratic: Quadratic


@kernel
def _follow_onset(state: Evolve, link: Link) -> None:
    """N1 never cuts into the lead-in, and the quadratic kernel starts afresh just before the echo."""
    quadratic, n2, block = state.quadratic, state.evolution.n2, state.fft.bins
    state.onset = link.onset
    quadratic.lead, quadratic.width = min(block, link.onset // n2.step * n2.step), 0


@kernel
def _restart(state: Evolve) -> None:
    """Every running value goes, since this is also the way back from an overflow."""
    linear, quadratic, rehearsal = state.linear, state.quadratic, state.rehearsal
    assign(state.evolution, state.initial_evolution)
    n1 = state.evolution.n1
    linear.count = (n1.value + n1.distance) // state.fft.bins
    clear(linear.steady.partitions)
    clear(linear.fast.partitions)
    clear(linear.saved)
    clear(linear.response_power)
    for learner in (linear.steady.learner, linear.fast.learner, quadratic.learner, rehearsal.steady, rehearsal.fast):
        clear(learner.noise)
    clear(state.curve)
    assign(state.curve.mixer, state.evolution.width_mixer)
    clear(state.meter)
    clear(state.levels)
    clear(quadratic.products)
    state.fast_agreement = state.fast_difference = state.gain_agreement = state.gain_power = state.last_echo = 0
    state.edge_worth = state.length_hold = state.width_hold = 0
    state.is_started = True


@kernel
def respond(state: Evolve, link: Link, action: int) -> None:
    """Take any action but RUN."""
    linear, block, n1 = state.linear, state.fft.bins, state.evolution.n1
    if action == Action.SAVE:
        save(linear)
        return
    if action == Action.RESTORE:
        restore(linear, state.fft, link.moved_samples)
        n1.value = linear.count * block - n1.distance
    else:
        if action == Action.RESTART:
            _restart(state)
        elif link.shift_blocks != 0:
            shift_earlier(linear, link.shift_blocks)
        if state.onset == 0 or not state.levels.is_settled:
            expect_room(linear, link.onset // block, state.levels.room_gain)
        _follow_onset(state, link)
        save(linear)
    state.rehearsal.blocks = 0
    terms = TERMS if state.curve.share > 0 else 1
    for age in range(linear.count - 1, -1, -1):
        bend(state.curve, state.fft, recent(link.ref, 2 * block + LANES, age * block), terms, regressor(linear, age))
