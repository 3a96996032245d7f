"""Keeps the linear kernel when the chain moves the reference."""

from ...fft import Fft, forward, inverse
from ...machine.compiler import kernel
from ...machine.pointers import assign, clear, copy, span
from ...machine.vectors import LANES
from .kalman import start_partition
from .linear import Linear


@kernel
def shift_earlier(linear: Linear, partitions: int) -> None:
    for i in range(linear.count):
        p = i if partitions > 0 else linear.count - 1 - i
        for moved in (linear.steady, linear.fast):
            if 0 <= p + partitions < linear.count:
                assign(moved.partitions[p], moved.partitions[p + partitions])
            else:
                start_partition(moved.partitions[p], linear.profile[p] * linear.response_power[LANES])


@kernel
def save(linear: Linear) -> None:
    linear.saved_count = linear.count
    for p in range(linear.count):
        assign(linear.saved[p], linear.steady.partitions[p])


@kernel
def restore(linear: Linear, fft: Fft, moved_samples: int) -> None:
    """The steady filter goes back to the saved response, and the fast one keeps what it has learnt since.

    A new room with its strongest path elsewhere looks like a jump, and this way the better of the two wins.
    """
    block, taps, length = fft.bins, span(linear.taps, 0, 2 * fft.bins), linear.count * fft.bins
    for p in range(linear.count):
        inverse(fft, linear.fast.partitions[p].weights, taps)
        copy(taps, 0, linear.response, p * block, block)
    linear.count = linear.saved_count
    for p in range(linear.count):
        assign(linear.steady.partitions[p], linear.saved[p])
        clear(taps)
        start = p * block + moved_samples
        first, stop = max(start, 0), min(start + block, length)
        if first < stop:
            copy(linear.response, first, taps, first - start, stop - first)
        forward(fft, taps, linear.fast.partitions[p].weights)
