"""The `evolve` model behind the chain's interface."""

import numpy as np

from ...fft import as_complex, plan_fft
from ...machine.compiler import native_address
from ...machine.pointers import viewer
from ...units import pace
from ..evolution import LOGIT_LIMIT, Evolution, start_mixer
from ..link import Action, Learnt, Link
from .block import run_block
from .curve import curve_points
from .linear import FAST_CAUTION, FAST_STEP, MAX_PARTITIONS, STEADY_CAUTION, STEADY_STEP
from .parameters import EvolveParameters
from .products import MAX_CHANNELS, PARTITIONS, as_diagonals
from .quadratic import QUADRATIC_CAUTION, QUADRATIC_STEP
from .rehearsal import FAST_REHEARSAL_STEP
from .state import Evolve, respond

_START_PARTITIONS = 22  # generous: a filter shrinks for free, but grows only as fast as new taps learn
_SURPLUS_PARTITIONS = 2
_SURPLUS_DIAGONALS = 1
_LENGTH_STEP_SHARE = 0.13
_FIRST_SETTLING_SECONDS = 0.7

_state_at, _link_at = viewer(Evolve), viewer(Link)


def _act(state_address: int, link_address: int, action: int) -> None:
    state, link = _state_at(state_address), _link_at(link_address)
    if action != Action.RUN or not state.is_started:
        respond(state, link, action if state.is_started else Action.RESTART.value)
    if action == Action.RUN:
        run_block(state, link)


def _start_evolution(evolution: Evolution, rate: int, block: int, parameters: EvolveParameters) -> None:
    step, smoothing = parameters.mixer_step, 1 - pace(parameters.smoothing_seconds)
    start_mixer(evolution.linear_mixer, step, smoothing)
    for mixer in (evolution.narrow_length_mixer, evolution.wide_length_mixer, evolution.width_mixer):
        start_mixer(mixer, step, smoothing, LOGIT_LIMIT / 2)
    n1, n2, w = evolution.n1, evolution.n2, evolution.w
    n1.value, n1.step, n1.distance = _START_PARTITIONS * block, block, _SURPLUS_PARTITIONS * block
    n1.most, n1.step_share = (MAX_PARTITIONS - _SURPLUS_PARTITIONS) * block, _LENGTH_STEP_SHARE
    n2.step = n2.distance = block // 4
    n2.most = (PARTITIONS - 1) * block - n2.distance
    w.value = w.least = w.step = 1
    w.distance, w.most = _SURPLUS_DIAGONALS, MAX_CHANNELS - _SURPLUS_DIAGONALS
    for name, size in (("n1", n1), ("n2", n2), ("w", w)):
        size.grow_threshold = getattr(parameters, f"{name}_grow_threshold")
        size.shrink_threshold = getattr(parameters, f"{name}_shrink_threshold")
    evolution.linear_settling.fixed = parameters.linear_settling_seconds * rate
    evolution.quadratic_settling.fixed = parameters.quadratic_settling_seconds * rate
    evolution.linear_settling.remaining = _FIRST_SETTLING_SECONDS * rate


def _taps(weights: np.ndarray, block: int) -> np.ndarray:
    """The responses of partitions (along the last axis), joined."""
    twist = np.exp(0.5j * np.pi * np.arange(block) / block)
    taps = 2 * (np.fft.ifft(as_complex(weights)[..., :block], 2 * block)[..., :block] * twist).real
    return taps.reshape(*taps.shape[:-2], -1)


class EvolveModel:
    latency_samples = 0
    sample_by_sample = False

    def __init__(self, filter_rate: int, block: int, parameters: EvolveParameters | None = None) -> None:
        self.act_address = native_address(_act)
        self.state = state = Evolve.allocate()
        plan_fft(state.fft, block)
        state.evidence.bins = block
        for learner, step, caution in (
            (state.linear.steady.learner, STEADY_STEP, STEADY_CAUTION),
            (state.linear.fast.learner, FAST_STEP, FAST_CAUTION),
            (state.quadratic.learner, QUADRATIC_STEP, QUADRATIC_CAUTION),
            (state.rehearsal.steady, STEADY_STEP, STEADY_CAUTION),
            (state.rehearsal.fast, FAST_REHEARSAL_STEP, FAST_CAUTION),
        ):
            learner.step, learner.caution = step, caution
        _start_evolution(state.initial_evolution, filter_rate, block, parameters or EvolveParameters())

    def learnt(self, link: Link) -> Learnt:
        state, block = self.state, self.state.fft.bins
        quadratic, length, width = state.quadratic, state.evolution.n2.value, state.quadratic.width
        kernel = None
        if link.nonlinear and length > 0 and width > 0:
            channels = _taps(np.asarray(quadratic.partitions)["weights"].T[:width], block)
            kernel = as_diagonals(channels)[: width - _SURPLUS_DIAGONALS, quadratic.lead : quadratic.lead + length]
        return Learnt(
            response=_taps(np.asarray(state.linear.steady.partitions)["weights"][: max(state.linear.count, 1)], block),
            quadratic=kernel,
            curve=curve_points(state.curve) if state.curve.knee > 0 else None,
        )
