"""The subband filter behind the chain's interface."""

import math
from typing import Annotated

import numpy as np

from ...machine.compiler import kernel, native_address
from ...machine.pointers import assign, clear, span, viewer
from ...machine.structs import Struct
from ...machine.vectors import LANES, cvector, load, store
from ...units import TINY, pace
from ..link import Action, Learnt, Link
from .band import cancel_band
from .change import judge_change
from .kalman import MAX_COUPLED, MAX_TAPS, Taps, forget, resize
from .levels import coupling, prove_coupling, reopen, update_levels
from .parameters import SubbandParameters
from .process_noise import prepare_profiles
from .regressors import CROSS_TAPS, FEW_LAGS, MANY_LAGS, OWN_TAPS, PRODUCT_FRAMES, Frame, feed, read_frame
from .response import impulse_response
from .state import Band, Shared
from .transform import LATENCY_BLOCKS, MAX_BINS, FrameSpectrum, Transform, analyse, plan_transform, synthesise

_MAX_BANDS = MAX_BINS // LANES
_PRODUCT_LEAD = 0.5  # in blocks
_METER_MEMORY = 1 - pace(1.0)
_WORTH_MANY_LAGS_DB = 1.0


class _Saved(Struct):
    linear: Taps
    quadratic: Taps


class _State(Struct):
    band_count: int
    stale: bool  # the reference was rewritten after the regressors were taken from it
    quadratic_start: int
    lags: int
    transform: Transform
    frame: Frame
    mic: FrameSpectrum
    echo: FrameSpectrum
    shared: Shared
    bands: Annotated[list[Band], _MAX_BANDS]
    saved: Annotated[list[_Saved], _MAX_BANDS]


_state_at, _link_at = viewer(_State), viewer(Link)


@kernel
def _follow_onset(state: _State, link: Link) -> None:
    """Put the two frames of products either side of the echo's start. Their weights make up for a small offset.

    They also start again when playback does, since what they made of its faint background is wildly out of scale.
    """
    block = state.transform.block
    state.shared.onset_tap = min(CROSS_TAPS + (link.onset + block // 2) // block, MAX_TAPS - 1)
    start = max(link.onset - int(_PRODUCT_LEAD * block), 0)
    if abs(start - state.quadratic_start) > block // 4 or state.shared.levels.playing_frames == 1:
        state.quadratic_start = start
        for index in range(state.band_count):
            forget(state.bands[index].quadratic)


@kernel
def _fit_lags(state: _State, link: Link) -> None:
    """A few lags keep watch for distortion. The rest cost time, so they join only while the cross-terms earn."""
    if state.lags == FEW_LAGS and link.nonlinear_gain_db > _WORTH_MANY_LAGS_DB:
        state.lags = MANY_LAGS
    elif state.lags == MANY_LAGS and link.nonlinear_gain_db < _WORTH_MANY_LAGS_DB / 2:
        state.lags = FEW_LAGS
    else:
        return
    for index in range(state.band_count):
        resize(state.bands[index].quadratic, PRODUCT_FRAMES * state.lags)


@kernel
def _run(state: _State, link: Link) -> None:
    transform, shared = state.transform, state.shared
    _follow_onset(state, link)
    _fit_lags(state, link)
    for age in range(OWN_TAPS - 1 if state.stale else 0, -1, -1):
        lags = state.lags if link.nonlinear and age < PRODUCT_FRAMES else 0
        read_frame(state.frame, transform, link.ref, age * transform.block, state.quadratic_start, lags)
        for index in range(state.band_count):
            band = state.bands[index]
            feed(state.frame, index * LANES, band.linear.regressors, band.quadratic.regressors, lags)
    state.stale = False
    analyse(transform, link.mic, 0, state.mic)
    shared.adapt = link.adapt
    shared.nonlinear = shared.rule.max_gamma = link.nonlinear
    shared.frame += 1
    shared.error_power *= _METER_MEMORY
    shared.linear_error_power *= _METER_MEMORY
    for index in range(state.band_count):
        store(state.echo, index * LANES, cancel_band(state.bands[index], shared, index, load(state.mic, index * LANES)))
    if shared.adapt:
        judge_change(shared.change, shared.levels)
        if shared.change.is_new_room:
            reopen(shared.levels)
        update_levels(shared.levels)
        shared.ref_gain = math.sqrt(coupling(shared.levels))
    synthesise(transform, state.echo, span(link.echo, 0, transform.block))
    link.nonlinear_gain_db = 10 * math.log10((shared.linear_error_power + TINY) / (shared.error_power + TINY))


@kernel
def _advance(weights: Taps, frames: int) -> None:
    """Move a response earlier. The crossband weights belong to the old first frame, and are dropped."""
    for step in range(MAX_TAPS):
        tap = step if frames > 0 else MAX_TAPS - 1 - step
        kept = min(tap, tap + frames) >= CROSS_TAPS and tap + frames < MAX_TAPS
        store(weights, tap * LANES, load(weights, (tap + frames) * LANES) if kept else cvector(0, 0))


@kernel
def _restart(state: _State) -> None:
    """Every running value goes, since this is also the way back from an overflow."""
    shared, frame_gain = state.shared, state.shared.levels.frame_gain
    clear(shared.levels)
    shared.levels.frame_gain = frame_gain
    shared.error_power = shared.linear_error_power = shared.ref_gain = 0
    clear(state.transform.overlap)
    for index in range(state.band_count):
        band = state.bands[index]
        forget(band.linear)
        forget(band.quadratic)
        clear(band.structure)
        clear(band.noise)
        clear(band.doubt)
        clear(band.echo_fit)
        clear(band.ref_fit)


def _act(state_address: int, link_address: int, action: int) -> None:
    state, link = _state_at(state_address), _link_at(link_address)
    if action == Action.RUN:
        _run(state, link)
        return
    for index in range(state.band_count):
        band, saved = state.bands[index], state.saved[index]
        if action == Action.SAVE:
            assign(saved.linear, band.linear.weights)
            assign(saved.quadratic, band.quadratic.weights)
        elif action == Action.RESTORE:
            assign(band.linear.weights, saved.linear)
            assign(band.quadratic.weights, saved.quadratic)
        elif action == Action.REALIGN and link.shift_blocks != 0:
            _advance(band.linear.weights, link.shift_blocks)
            _advance(saved.linear, link.shift_blocks)
            clear(band.linear.covariances)
            clear(band.structure)
    if action == Action.SAVE:
        prove_coupling(state.shared.levels)
    if action == Action.RESTART:
        _restart(state)
    if action == Action.REALIGN:
        state.quadratic_start = max(state.quadratic_start - link.shift_blocks * state.transform.block, 0)
    if action != Action.SAVE:
        reopen(state.shared.levels)  # the room may have changed along with the delay
        clear(state.shared.change)
        state.stale = True


class SubbandModel:
    sample_by_sample = False

    def __init__(self, filter_rate: int, block: int, parameters: SubbandParameters | None = None) -> None:
        parameters = parameters or SubbandParameters()
        self.act_address = native_address(_act)
        self.latency_samples = LATENCY_BLOCKS * block
        self.state = state = _State.allocate()
        plan_transform(state.transform, block)
        state.band_count = state.transform.fft.bins // LANES
        self._band_edges_hz = np.linspace(0, filter_rate / 2, state.band_count + 1)
        prepare_profiles(state.shared)
        state.shared.levels.frame_gain = state.transform.fft.bins * float(np.sum(state.transform.analysis**2))
        rule = state.shared.rule
        rule.max_k, rule.pace = parameters.max_crossbands, pace(parameters.choice_seconds)
        rule.k_margin, rule.gamma_margin = parameters.crossband_margin, parameters.quadratic_margin
        state.lags = FEW_LAGS
        for band in state.bands:
            band.linear.taps, band.linear.coupled = MAX_TAPS, MAX_COUPLED
            band.quadratic.taps, band.quadratic.coupled = PRODUCT_FRAMES * FEW_LAGS, PRODUCT_FRAMES * MANY_LAGS

    def learnt(self, link: Link) -> Learnt:
        bands = np.asarray(self.state.bands)[: self.state.band_count]
        return Learnt(
            response=impulse_response(bands["linear"]["weights"], self.state.transform.block),
            band_edges_hz=self._band_edges_hz,
            crossbands=bands["structure"]["k"].copy(),
            quadratic_bands=bands["structure"]["gamma"].copy(),
        )
