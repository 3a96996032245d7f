"""Judges each block from its energies: who is talking, whether the estimate helps, and the ERLE."""

import math

from .analysis import Analysis
from .far_end import FarEnd, follow_far_end, prepare_far_end
from .machine.compiler import kernel
from .machine.pointers import assign, clear
from .machine.structs import Struct
from .units import TINY, blocks, from_db, pace

_SHORT_PACE = pace(0.03)
_RINGING_PACE = pace(0.15)
_FIT_PACE = pace(0.15)
_BENEFIT_PACE = pace(0.25)
_MOST_BENEFIT_DB = 10.0  # that one block counts for, either way
_TRUST_FIT, _DISTRUST_FIT = 0.55, 0.3  # subtracting the estimate helps when the fit is above one half
_CANCELLING_DB = 2.0
_PROOF_DB = 6.0  # without a delay to back it up; a quick filter predicts a few dB of any voice
_STRUGGLING = from_db(-8)
_COMPARABLE = from_db(-6)  # under a much louder talker, even a good estimate can add to the error by chance
_GOOD = from_db(-6)
_ASTRAY = from_db(10)
_NEAR_BEST = from_db(6)
_NOISE_RISE = from_db(3) ** pace(1.0)
_QUIETEST_NOISE = from_db(-100)
_WORST_LEAK = from_db(-12)
_LEAK_RISE = from_db(4) ** pace(1.0)
_LEAK_FALL_PACE = pace(0.06)
_TALK_ABOVE_RESIDUAL = from_db(12)
_TALK_ABOVE_NOISE = from_db(10)
_TALK_FIT_TOLERANCE = 0.3
_CHANGED_ROOM = 0.08
_CHANGE_HOLD = blocks(0.1)
_TALK_HANGOVER = blocks(0.15)
_BATCH = blocks(0.06)
_ERLE_PACE = _BATCH * pace(0.6)


class Energies(Struct):
    mic: float
    error: float
    out: float


class Monitor(Struct):
    far_end: FarEnd
    is_muted: bool  # the microphone gives a constant, which says nothing about the room
    is_trusted: bool  # the estimate is subtracted
    is_cancelling: bool  # and has lately removed a clear part of the microphone's signal
    is_struggling: bool  # right now it removes little
    has_collapsed: bool  # the estimate is comparable to the microphone, and subtracting it adds power
    is_at_its_best: bool
    is_sure: bool  # nothing suggests that the room has changed
    astray_blocks: int  # of far-end sound for which the estimate has been far louder than the microphone
    talk_hangover: int
    change_hold: int
    calm_blocks: int  # of far-end sound since the last sign of change
    mic: float
    echo: float
    error: float
    ringing: float  # the estimate, held as long as a room may ring beyond the model
    noise: float
    leak: float  # the error over the estimate at its recent best
    fit_product: float
    fit_power: float
    benefit_db: float
    batch_blocks: int
    batch: Energies
    held_batch: Energies  # counts once the next batch has shown that no talker was just starting
    far_end_only: Energies


def prepare_monitor(monitor: Monitor) -> None:
    monitor.leak, monitor.noise = _WORST_LEAK, 1
    prepare_far_end(monitor.far_end)


@kernel
def _judge_estimate(monitor: Monitor, analysis: Analysis, is_located: bool) -> float:
    """Gives the fit: the gain on the estimate that would match the microphone best."""
    mic, echo, error = analysis.mic_energy, analysis.echo_energy, analysis.error_energy
    weight = 1 / (mic + echo)  # so that a loud talker does not decide it
    monitor.fit_product += _FIT_PACE * (weight * (mic + echo - error) / 2 - monitor.fit_product)
    monitor.fit_power += _FIT_PACE * (weight * echo - monitor.fit_power)
    fit = monitor.fit_product / (monitor.fit_power + TINY)
    benefit_db = min(max(10 * math.log10(mic / error), -_MOST_BENEFIT_DB), _MOST_BENEFIT_DB)
    monitor.benefit_db += _BENEFIT_PACE * (benefit_db - monitor.benefit_db)
    monitor.is_cancelling = monitor.benefit_db > (_CANCELLING_DB if is_located else _PROOF_DB)
    is_plausible = is_located or monitor.is_cancelling
    monitor.is_trusted = is_plausible and fit > (_DISTRUST_FIT if monitor.is_trusted else _TRUST_FIT)
    return fit


@kernel
def expect_change(monitor: Monitor, hold: int) -> None:
    """For a moment, take more error for more echo and not for a talker."""
    monitor.change_hold = max(hold, monitor.change_hold)


@kernel
def _detect_talker(monitor: Monitor, analysis: Analysis, fit: float) -> None:
    """A talker only adds to the microphone; a change of room spoils the fit, and leaves some bins overestimated."""
    if abs(fit - 1) > _TALK_FIT_TOLERANCE or analysis.overestimate > _CHANGED_ROOM:
        expect_change(monitor, _CHANGE_HOLD)
    leak, does_fit = min(_WORST_LEAK, monitor.error / monitor.echo), monitor.change_hold == 0
    monitor.change_hold = max(0, monitor.change_hold - 1)
    monitor.calm_blocks = monitor.calm_blocks + 1 if does_fit else 0
    if not does_fit:
        monitor.leak = max(leak, monitor.leak)
    elif leak < monitor.leak:
        monitor.leak *= (leak / monitor.leak) ** _LEAK_FALL_PACE
    else:
        monitor.leak = min(leak, monitor.leak * _LEAK_RISE)
    expected = _TALK_ABOVE_RESIDUAL * monitor.leak * monitor.ringing + _TALK_ABOVE_NOISE * monitor.noise
    if monitor.is_trusted and does_fit and monitor.error > expected:
        monitor.talk_hangover = _TALK_HANGOVER
    monitor.is_struggling = monitor.error > _STRUGGLING * monitor.mic
    monitor.has_collapsed = monitor.error > monitor.mic and monitor.echo > _COMPARABLE * monitor.mic
    monitor.is_at_its_best = monitor.error < min(_GOOD, _NEAR_BEST * monitor.leak) * monitor.echo


@kernel
def observe(monitor: Monitor, analysis: Analysis, is_located: bool) -> None:
    monitor.mic += _SHORT_PACE * (analysis.mic_energy - monitor.mic)
    monitor.echo += _SHORT_PACE * (analysis.echo_energy - monitor.echo)
    monitor.error += _SHORT_PACE * (analysis.error_energy - monitor.error)
    monitor.ringing = max(monitor.echo, monitor.ringing * (1 - _RINGING_PACE))
    monitor.noise = min(monitor.error, max(monitor.noise * _NOISE_RISE, _QUIETEST_NOISE))
    follow_far_end(monitor.far_end, analysis.ref_energy)
    monitor.talk_hangover = max(0, monitor.talk_hangover - 1)
    if monitor.far_end.is_active and not monitor.is_muted:
        _detect_talker(monitor, analysis, _judge_estimate(monitor, analysis, is_located))
        monitor.astray_blocks = monitor.astray_blocks + 1 if monitor.echo > _ASTRAY * monitor.mic else 0
    monitor.is_sure = monitor.change_hold == 0 and analysis.overestimate < _CHANGED_ROOM


@kernel
def measure_erle(monitor: Monitor, mic: float, error: float, out: float) -> None:
    """Count one block's energies, if the far end alone made them."""
    batch, held, average = monitor.batch, monitor.held_batch, monitor.far_end_only
    if monitor.talk_hangover > 0:
        clear(batch)
        clear(held)
        monitor.batch_blocks = 0
    elif monitor.far_end.is_active and not monitor.is_muted:
        batch.mic, batch.error, batch.out = batch.mic + mic, batch.error + error, batch.out + out
        monitor.batch_blocks += 1
    if monitor.batch_blocks == _BATCH:
        if held.mic > 0:
            # The average fades in the logarithm too, or one loud start would hide seconds of deep cancellation.
            deepening = held.error / held.mic * average.mic / (average.error + TINY)
            keep = (1 - _ERLE_PACE) * min(1.0, deepening**_ERLE_PACE)
            average.mic = keep * average.mic + held.mic
            average.error = keep * average.error + held.error
            average.out = keep * average.out + held.out
        assign(held, batch)
        clear(batch)
        monitor.batch_blocks = 0
