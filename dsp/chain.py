"""The signal chain at the filter's rate.

    ref -> align -> echo model -> (-) -> guard -> suppressor -> out
    mic ---------------------------^

Samples gather into blocks, and every decision is made at a block's end, so the output does not depend on how the
input is cut. Only a sample-by-sample model without a suppressor is run on parts of a block, which spares the wait.
"""

from typing import Annotated, cast

import numpy as np

from .align.aligner import align
from .align.placing import NOTHING
from .align.reader import read
from .align.state import Aligner
from .analysis import Analysis, analyse
from .diagnosis import Symptoms, report_block
from .guard import Guard, notice_drop, spare_cut, subtract
from .history import ShortHistory, append, recent, starting_at
from .machine.compiler import kernel
from .machine.pointers import address, call, clear, span
from .machine.structs import Floats, Struct, f32
from .models.link import MAX_BLOCK, Action, Link
from .monitor import Monitor, expect_change, measure_erle, observe
from .port import Port
from .units import blocks, pace

_OFFSET_PACE = pace(0.2)
_SWITCH_HOLD = blocks(0.6)
_ABSURD_ECHO = 1e14  # a block's energy, which no input within the limits can cause
_NO_OFFSET = cast(f32, np.float32(0))


class Chain(Struct):
    block: int
    model_latency: int
    latency: int
    is_immediate: bool
    model_address: int
    act_address: int
    suppressor_address: int  # 0 without a suppressor
    suppress_address: int
    offset: f32  # the microphone's DC, which no model should have to explain
    offset_slope: f32
    port: Port
    symptoms: Symptoms
    monitor: Monitor
    guard: Guard
    work: Annotated[Floats, MAX_BLOCK]
    mic: ShortHistory
    echo: ShortHistory
    error: ShortHistory
    out: ShortHistory
    high_gain: ShortHistory
    analysis: Analysis
    aligner: Aligner
    link: Link


@kernel
def _act(chain: Chain, action: int) -> None:
    call(chain.act_address, (chain.model_address, address(chain.link), action))


@kernel
def _energy(samples: Floats, offset: f32) -> float:
    energy = offset * 0
    for i in range(len(samples)):
        energy += (samples[i] - offset) ** 2
    return energy


@kernel
def _cancel(chain: Chain, block_start: int) -> None:
    """Run the model and the guard on the samples that have come since they last ran."""
    link, controls = chain.link, chain.port.controls
    start, count = link.mic.written, chain.mic.written - link.mic.written
    read(chain.aligner.reader, link.ref, block_start, start + count)
    mic, work = starting_at(chain.mic, start, count), span(chain.work, 0, count)
    for i in range(count):
        work[i] = mic[i] - (chain.offset + chain.offset_slope * (start - block_start + i))
    append(link.mic, work)
    if link.nonlinear != controls.nonlinear:
        expect_change(chain.monitor, _SWITCH_HOLD)
    link.count, link.nonlinear = count, controls.nonlinear
    link.adapt = not controls.frozen and not chain.monitor.is_muted
    _act(chain, Action.RUN.value)
    echo = span(link.echo, 0, count)
    if not _energy(echo, chain.offset) < _ABSURD_ECHO:
        clear(echo)
        _act(chain, Action.RESTART.value)
    append(chain.echo, echo)
    mic = starting_at(chain.mic, start - chain.model_latency, count)
    if not chain.is_immediate:
        notice_drop(chain.guard, _energy(mic, _NO_OFFSET))
    subtract(chain.guard, mic, echo, chain.monitor.is_trusted, chain.monitor.is_sure, work)
    if not chain.is_immediate:
        spare_cut(mic, echo, work)
    append(chain.error, work)


@kernel
def _follow_offset(chain: Chain) -> None:
    """It moves along a ramp, since a step would be a click in what the model hears."""
    block, residue = chain.block, 0.0
    mic, echo = recent(chain.link.mic, block, chain.model_latency), recent(chain.echo, block, 0)
    for i in range(block):
        residue += mic[i] - echo[i]
    chain.offset += chain.offset_slope * block
    chain.offset_slope = _OFFSET_PACE * residue / block**2


@kernel
def _end_block(chain: Chain) -> None:
    link, aligner, monitor, block, lag = chain.link, chain.aligner, chain.monitor, chain.block, chain.model_latency
    mic, frame = recent(chain.mic, block, lag), 2 * block
    analyse(
        chain.analysis,
        recent(link.mic, frame, lag),
        recent(chain.echo, frame, 0),
        recent(aligner.reader.ref, frame, lag),
        recent(link.ref, frame, lag),
    )
    observe(monitor, chain.analysis, aligner.is_located)
    if chain.is_immediate:
        notice_drop(chain.guard, _energy(mic, _NO_OFFSET))
    monitor.is_muted = _energy(mic, mic[0]) == 0
    link.double_talk, link.is_hiss = monitor.talk_hangover > 0, monitor.far_end.is_hiss
    _follow_offset(chain)
    error_energy = out_energy = _energy(recent(chain.error, block, 0), chain.offset)
    if chain.suppressor_address:
        call(chain.suppress_address, (chain.suppressor_address, address(chain)))
        out_energy = _energy(recent(chain.out, block, 0), chain.offset)
    measure_erle(monitor, _energy(mic, chain.offset), error_energy, out_energy)
    action = align(aligner, chain.analysis, monitor, link)
    if action != NOTHING:
        _act(chain, action)
    report_block(chain.port.report, chain.symptoms, aligner, monitor, link)


@kernel
def advance(chain: Chain, mic: Floats, ref: Floats) -> None:
    """Take samples up to, at most, the end of the block."""
    block_start = chain.mic.written & -chain.block
    append(chain.mic, mic)
    append(chain.aligner.reader.ref, ref)
    is_complete = chain.mic.written == block_start + chain.block
    if is_complete or chain.is_immediate:
        _cancel(chain, block_start)
    if is_complete:
        _end_block(chain)
