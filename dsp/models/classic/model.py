"""The sample-by-sample filter behind the chain's interface."""

import math

from ...history import recent
from ...machine.compiler import kernel, native_address
from ...machine.pointers import assign, span, viewer
from ...machine.structs import Struct
from ...units import TINY
from ..evolution import Evolution, Size, publish, settle_linear, settle_quadratic, start_mixer
from ..link import Action, Learnt, Link
from .linear import LinearKernel, advance_taps, shift_since
from .parameters import MIN_N1, ClassicParameters
from .quadratic import move_quadratic
from .sample import Classic, Volterra, cancel_sample, reshape

_FADE_SECONDS = 0.02
_METER_SECONDS = 1.0
_POWER_SECONDS = 1.25
_QUADRATIC_LEAD_SECONDS = 0.005  # the onset is only an estimate, so the quadratic kernel starts this much sooner


class _State(Struct):
    filter: Classic
    initial: Volterra
    saved: Volterra
    earlier: LinearKernel  # as it was a block ago
    started: bool
    block: int
    quadratic_lead: int
    fade_step: float
    meter_rate: float
    error_power: float
    linear_error_power: float


_state_at, _link_at = viewer(_State), viewer(Link)


@kernel
def _run(state: _State, link: Link) -> None:
    classic = state.filter
    mic = recent(link.mic, link.count, 0)
    for i in range(link.count):
        share = classic.quadratic_share + (state.fade_step if link.nonlinear else -state.fade_step)
        classic.quadratic_share = min(max(share, 0.0), 1.0)
        echo = cancel_sample(classic, link, link.count - 1 - i, mic[i])
        link.echo[i] = echo
        error = mic[i] - echo
        state.error_power += state.meter_rate * (error**2 - state.error_power)
        state.linear_error_power += state.meter_rate * (
            (error + classic.quadratic_echo) ** 2 - state.linear_error_power
        )
    if link.ref.written % state.block == 0:
        n1 = classic.volterra.evolution.n1
        link.measures_shift = True
        link.shift = shift_since(classic.volterra.linear, state.earlier, n1.value + n1.distance)
    publish(classic.volterra.evolution, link)
    link.nonlinear_gain_db = 10 * math.log10((state.linear_error_power + TINY) / (state.error_power + TINY))
    if not link.nonlinear:
        link.n2 = 0


def _act(state_address: int, link_address: int, action: int) -> None:
    state, link = _state_at(state_address), _link_at(link_address)
    volterra = state.filter.volterra
    if action == Action.SAVE:
        assign(state.saved, volterra)
        return
    if not state.started:
        settle_linear(volterra.evolution)
        settle_quadratic(volterra.evolution)
        assign(state.initial, volterra)
        assign(state.saved, volterra)
        state.filter.quadratic_share = link.nonlinear
    if action == Action.REALIGN:
        for moved in (volterra, state.saved):
            advance_taps(span(moved.linear.taps, 0, len(moved.linear.taps)), link.shift_blocks * state.block)
            moved.quadratic.start -= link.shift_blocks * state.block
    elif action == Action.RESTART:
        assign(volterra, state.initial)
        state.error_power = state.linear_error_power = 0
    elif action == Action.RESTORE:
        assign(volterra, state.saved)
    start = max(link.onset - state.quadratic_lead, 0)
    if action != Action.RUN or not state.started or start != volterra.quadratic.start:
        move_quadratic(volterra.quadratic, start)
        reshape(state.filter, link, link.count if action == Action.RUN else 0)
    state.started = True
    if action == Action.RUN:
        _run(state, link)
    else:
        assign(state.earlier, volterra.linear)


def _start_evolution(evolution: Evolution, parameters: ClassicParameters) -> None:
    for mixer in (
        evolution.linear_mixer,
        evolution.narrow_length_mixer,
        evolution.wide_length_mixer,
        evolution.width_mixer,
    ):
        start_mixer(mixer, parameters.mixer_step, parameters.smoothing)
    for name, least in (("n1", MIN_N1), ("n2", 0), ("w", 1)):
        size: Size = getattr(evolution, name)
        size.least = least
        size.value, size.most, size.distance, size.step, size.grow_threshold, size.shrink_threshold = (
            getattr(parameters, f"{name}_{field}")
            for field in ("start", "max", "distance", "increment", "grow_threshold", "shrink_threshold")
        )
    evolution.linear_settling.factor = parameters.linear_settling
    evolution.quadratic_settling.factor = parameters.quadratic_settling


class ClassicModel:
    latency_samples = 0
    sample_by_sample = True

    def __init__(self, filter_rate: int, block: int, parameters: ClassicParameters | None = None) -> None:
        parameters = parameters or ClassicParameters()
        self.act_address = native_address(_act)
        self.state = state = _State.allocate()
        state.block = block
        state.quadratic_lead = round(_QUADRATIC_LEAD_SECONDS * filter_rate)
        state.fade_step = 1 / (_FADE_SECONDS * filter_rate)
        state.meter_rate = 1 / (_METER_SECONDS * filter_rate)
        settings = state.filter.settings
        settings.linear_step, settings.quadratic_step = parameters.linear_step, parameters.quadratic_step
        settings.double_talk_step = parameters.double_talk_step
        settings.fixed_regularisation, settings.power_floor = parameters.fixed_regularisation, parameters.power_floor
        settings.power_rate = 1 / (_POWER_SECONDS * filter_rate)
        _start_evolution(state.filter.volterra.evolution, parameters)

    def learnt(self, link: Link) -> Learnt:
        volterra = self.state.filter.volterra
        n1, quadratic = volterra.evolution.n1, volterra.quadratic
        in_use = link.nonlinear and volterra.evolution.n2.value > 0
        return Learnt(
            response=volterra.linear.taps[::-1][: n1.value + n1.distance].copy(),
            quadratic=quadratic.taps[: quadratic.width, ::-1][:, : quadratic.length].copy() if in_use else None,
        )
