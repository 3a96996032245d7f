"""Gives the size rules their evidence, and carries out what they decide."""

from ...machine.compiler import kernel
from ...machine.pointers import clear
from ...units import TINY, blocks, from_db, pace
from ..evolution import resize_linear, resize_quadratic, step_of
from .evidence import judge, product, reopen, surplus_share, weighed_uncertainty
from .kalman import predict
from .linear import regressor, set_count
from .quadratic import reshape
from .state import Evolve

_LENGTH_PRICE = 0.003  # the share of the error that a surplus has to be worth
_DOUBT_PRICE = 0.07  # and of its own uncertainty
_NEGLIGIBLE = from_db(-47.5)  # and of the echo
_EDGE_PRICE = 2.0  # prices that the last step has to be worth, to stay
_WORTH_PACE = pace(0.3)
_GROWTH_HOLD = blocks(5.0)


@kernel
def evolve_length(state: Evolve, is_changing: bool) -> None:
    linear, evidence, evolution, block = state.linear, state.evidence, state.evolution, state.fft.bins
    error, n1, mixer = linear.steady.learner.error, evolution.n1, evolution.linear_mixer
    last, step = n1.value // block, step_of(n1) // block
    clear(state.edge)
    clear(state.edge_learner.uncertainty)
    for p in range(last - step, last):
        predict(linear.steady.partitions[p], regressor(linear, p), state.edge, state.edge_learner, block)
    # Taps that are truly zero still hold noise, which the others have learnt to offset, so they seem to matter.
    doubt = weighed_uncertainty(evidence, state.edge_learner) / step
    price = _LENGTH_PRICE * evidence.error_energy + _DOUBT_PRICE * doubt + _NEGLIGIBLE * state.echo_power
    surplus_power = product(evidence, linear.surplus, linear.surplus) / 2
    agreement = product(evidence, error, linear.surplus) + (1 - surplus_share(mixer)) * surplus_power
    judge(mixer, agreement, surplus_power, price)
    # A length whose last step is needed stays, rather than shrinking only to grow back.
    worth = product(evidence, state.edge, state.edge) / 2 + 2 * product(evidence, error, state.edge)
    state.edge_worth += _WORTH_PACE * ((worth - _EDGE_PRICE * price * step) / evidence.error_energy - state.edge_worth)
    n1.least = (
        n1.value if is_changing or state.talk_hold > 0 or state.edge_worth > 0 else (state.onset // block + 2) * block
    )
    if resize_linear(evolution, block):
        levels = state.levels
        set_count(linear, (n1.value + n1.distance) // block, levels.recent_error / (levels.recent_ref + TINY))
        reopen(mixer)
        state.edge_worth = _LENGTH_PRICE


@kernel
def evolve_quadratic(state: Evolve) -> None:
    evolution = state.evolution
    length, width = evolution.n2.value, evolution.w.value
    # A size that has just earned its growth is kept for a while, rather than shrinking only to grow back.
    state.length_hold, state.width_hold = state.length_hold - 1, state.width_hold - 1
    evolution.n2.least = length if max(state.length_hold, state.talk_hold) > 0 else 0
    evolution.w.least = min(width, length + 1) if max(state.width_hold, state.talk_hold) > 0 else 1
    if not resize_quadratic(evolution, state.fft.bins):
        return
    reshape(state.quadratic, evolution, state.fft)
    if evolution.n2.value != length:
        state.length_hold = _GROWTH_HOLD if evolution.n2.value > length else 0
        reopen(evolution.narrow_length_mixer)
        reopen(evolution.wide_length_mixer)
    if evolution.w.value != width:
        state.width_hold = _GROWTH_HOLD if evolution.w.value > width else 0
        reopen(evolution.width_mixer)
