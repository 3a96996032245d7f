"""A bounded queue of samples between two clocks, for one thread that pushes and one that pulls.

Samples are read through a windowed-sinc interpolator, at a ratio that bends slowly to match the clocks: by the drift
that a canceller measures where there is one, and otherwise by the queue's own level. While the ratio is exactly 1
they come out bit for bit. Only stalls cause jumps: a queue that runs dry gives silence until its cushion is back, and
one that stays too full skips ahead.
"""

import math
from typing import Annotated

import numpy as np

from .interpolation import phase_table
from .machine.compiler import entry, kernel
from .machine.pointers import Counter, clear, load_acquire, span, store_release, viewer
from .machine.structs import Floats, Struct, address_of
from .machine.vectors import LANES, load, splat, total
from .port import Port
from .stats import DIAGNOSES, Diagnosis

CAPACITY = 1 << 18
_TAPS = 64  # at the lower of the two rates
_MAX_TAPS = 384
_PHASES = 128  # with linear interpolation between them, errors stay 80 dB down
_KAISER_BETA = 9.0
_REVIEW_SECONDS = 0.5  # the level is judged over this long, so that the size of pushes and pulls does not matter
_REVIEW_SLACKS = 20  # or sooner, for a queue whose pushes are small
_MAX_BEND = 2e-3  # four times any real drift, and still an inaudible change of pitch
_DRIFT_FLOOR_PPM = 3.0  # less is the noise of its measurement
_CONVERGING, _CONVERGED = DIAGNOSES.index(Diagnosis.CONVERGING), DIAGNOSES.index(Diagnosis.CONVERGED)


class Steering(Struct):
    tolerance_seconds: float
    response_seconds: float
    elapsed_seconds: float  # this and the next four gather one review
    level_area: float
    lowest_seconds: float
    drift_area: float
    measured_seconds: float
    surplus_seconds: float  # the smoothed level less the cushion; NaN after a jump
    bend_per_second: float


class Queue(Struct):
    # The pushing thread's.
    written: Counter
    overflows: int
    # The pulling thread's.
    released: Counter
    position: int  # the next sample is read at position + fraction
    fraction: float
    bend: float  # how much faster than nominal the queue is read
    level_seconds: float  # what was left after a pull, on average over the last review
    flowing: bool
    underruns: int
    skips: int
    steering: Steering
    # Fixed.
    pull_rate: int
    nominal_step: float
    cushion_seconds: float
    slack_seconds: float
    taps: int
    table: Annotated[Floats, (_PHASES + 1) * _MAX_TAPS]
    samples: Annotated[Floats, CAPACITY + _MAX_TAPS]  # the start is repeated at the end, so no read wraps


queue_at = viewer(Queue)


def make_queue(
    push_rate: int,
    pull_rate: int,
    cushion_seconds: float = 0.0,
    slack_seconds: float = math.inf,
    tolerance_seconds: float = math.inf,
    response_seconds: float = 30.0,
) -> Queue:
    """A queue that aims to have `cushion_seconds` left after each pull.

    It skips back to that once it has stayed `slack_seconds` above it, and bends its ratio, with the time constant
    `response_seconds`, when it is off by more than `tolerance_seconds`. The defaults do neither.
    The slack must exceed half of the largest usual push.
    """
    queue = Queue.allocate()
    queue.pull_rate, queue.nominal_step = pull_rate, push_rate / pull_rate
    queue.cushion_seconds, queue.slack_seconds = cushion_seconds, slack_seconds
    queue.steering.tolerance_seconds, queue.steering.response_seconds = tolerance_seconds, response_seconds
    cutoff = min(1.0, pull_rate / push_rate)
    queue.taps = taps = min(_MAX_TAPS, 2 * LANES * math.ceil(_TAPS / cutoff / (2 * LANES)))
    queue.table[: (_PHASES + 1) * taps] = phase_table(taps, _PHASES, cutoff, _KAISER_BETA)
    return queue


@kernel
def push(queue: Queue, samples: Floats) -> None:
    """Add samples. What does not fit is lost, and counts as an overflow."""
    written = queue.written.value
    count = min(len(samples), CAPACITY - _MAX_TAPS - (written - load_acquire(queue.released)))
    queue.overflows += count < len(samples)
    for i in range(count):
        slot = (written + i) & (CAPACITY - 1)
        queue.samples[slot] = samples[i]
        if slot < _MAX_TAPS:
            queue.samples[CAPACITY + slot] = samples[i]
    store_release(queue.written, written + count)


@kernel
def readable(queue: Queue) -> int:
    """How many samples a pull could have now. The interpolator holds back half of its taps."""
    ahead = load_acquire(queue.written) - queue.taps // 2 - queue.position - queue.fraction
    return max(0, int(ahead / (queue.nominal_step * (1 + queue.bend))))


@kernel
def measured_drift(port: Port) -> float:
    """A canceller's drift while it is being measured, and otherwise NaN: a held value must not be integrated."""
    hears_echo = port.report.diagnosis == _CONVERGING or port.report.diagnosis == _CONVERGED
    return port.report.drift_ppm if hears_echo and not port.controls.frozen else math.nan


@kernel
def _read(queue: Queue, out: Floats) -> None:
    taps, step = queue.taps, queue.nominal_step * (1 + queue.bend)
    position, fraction = queue.position, queue.fraction
    for i in range(len(out)):
        if step == 1 and fraction == 0:
            out[i] = queue.samples[position & (CAPACITY - 1)]
        else:
            first = (position - taps // 2 + 1) & (CAPACITY - 1)
            phase = int(fraction * _PHASES)
            before, after = splat(0), splat(0)
            for tap in range(0, taps, LANES):
                samples = load(queue.samples, first + tap)
                before += samples * load(queue.table, phase * taps + tap)
                after += samples * load(queue.table, (phase + 1) * taps + tap)
            out[i] = total(before + (after - before) * (fraction * _PHASES - phase))
        fraction += step
        position += int(fraction)
        fraction -= int(fraction)
    queue.position, queue.fraction = position, fraction


@kernel
def _beyond(value: float, limit: float) -> float:
    return value - min(max(value, -limit), limit)


@kernel
def _review(queue: Queue) -> None:
    """Skip if the queue has stayed too full; otherwise set the bend's course, as a critically damped loop."""
    steering = queue.steering
    elapsed, response = steering.elapsed_seconds, steering.response_seconds
    queue.level_seconds = steering.level_area / elapsed
    excess = steering.lowest_seconds - queue.cushion_seconds
    if excess > queue.slack_seconds:
        queue.position += int(min(excess * queue.pull_rate, readable(queue)) * queue.nominal_step)
        queue.skips += 1
        steering.surplus_seconds, steering.bend_per_second = math.nan, 0
        return
    if queue.level_seconds - steering.lowest_seconds > queue.slack_seconds:
        steering.bend_per_second = 0  # a burst after a stall says nothing about the clocks
        return
    surplus = queue.level_seconds - queue.cushion_seconds
    if math.isnan(steering.surplus_seconds):
        steering.surplus_seconds = surplus
    before = _beyond(steering.surplus_seconds, steering.tolerance_seconds)
    steering.surplus_seconds += (surplus - steering.surplus_seconds) * min(1.0, 4 * elapsed / response)
    error = _beyond(steering.surplus_seconds, steering.tolerance_seconds)
    if steering.measured_seconds > 0:
        filling = -1e-6 * _beyond(steering.drift_area / steering.measured_seconds, _DRIFT_FLOOR_PPM)
    else:
        filling = (error - before) / elapsed
    steering.bend_per_second = (filling + error / (4 * response)) / response


@kernel
def _steer(queue: Queue, seconds: float, level_seconds: float, drift_ppm: float) -> None:
    steering = queue.steering
    queue.bend = min(max(queue.bend + steering.bend_per_second * seconds, -_MAX_BEND), _MAX_BEND)
    if steering.elapsed_seconds == 0 or level_seconds < steering.lowest_seconds:
        steering.lowest_seconds = level_seconds
    steering.elapsed_seconds += seconds
    steering.level_area += level_seconds * seconds
    if not math.isnan(drift_ppm):
        steering.drift_area += drift_ppm * seconds
        steering.measured_seconds += seconds
    if steering.elapsed_seconds >= min(_REVIEW_SECONDS, _REVIEW_SLACKS * queue.slack_seconds):
        _review(queue)
        steering.elapsed_seconds = steering.level_area = steering.drift_area = steering.measured_seconds = 0


@kernel
def pull(queue: Queue, out: Floats, drift_ppm: float, backlog: int) -> None:
    """Fill `out`, with silence where samples are lacking.

    `drift_ppm` is `measured_drift` of the canceller that this feeds, or NaN. `backlog` counts samples that the caller
    already has to pull after these.
    """
    clear(out)
    wanted, ready = len(out), readable(queue)
    if queue.flowing:
        start, count = 0, min(wanted, ready)
        if count < wanted:
            queue.flowing = False
            queue.underruns += 1
    else:
        count = max(0, min(wanted, ready - backlog - int(queue.cushion_seconds * queue.pull_rate)))
        start = wanted - count
        queue.flowing = count > 0
        queue.steering.surplus_seconds = math.nan
    _read(queue, span(out, start, count))
    if queue.flowing and wanted > 0:
        _steer(queue, wanted / queue.pull_rate, (ready - count - backlog) / queue.pull_rate, drift_ppm)
    store_release(queue.released, queue.position)


@entry
def _push(address: int, samples: Floats) -> None:
    push(queue_at(address), samples)


@entry
def _pull(address: int, out: Floats, drift_ppm: float) -> None:
    pull(queue_at(address), out, drift_ppm, 0)


def push_samples(queue: Queue, samples: np.ndarray) -> None:
    """`push`, from Python."""
    _push(address_of(queue), np.require(samples, np.float32, ["C", "A", "W"]).reshape(-1))


def pull_samples(queue: Queue, count: int, drift_ppm: float = math.nan) -> Floats:
    """`pull`, from Python."""
    out = np.empty(count, np.float32)
    _pull(address_of(queue), out, float(drift_ppm))
    return out


def queued(queue: Queue) -> int:
    """Samples pushed and not yet pulled, at the pushing side's rate. Either thread may ask."""
    return int(queue.written.value - queue.released.value)
