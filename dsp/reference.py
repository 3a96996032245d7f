"""A canceller's reference, for when it does not come in step with the microphone."""

import numpy as np

from .canceller import EchoCanceller
from .elastic import make_queue, measured_drift, pull, push_samples, queue_at, readable
from .machine.compiler import entry
from .machine.pointers import viewer
from .machine.structs import Floats, address_of
from .port import Port
from .stats import Stats

_port_at = viewer(Port)


@entry
def _pull(queue_address: int, port_address: int, out: Floats) -> None:
    pull(queue_at(queue_address), out, measured_drift(_port_at(port_address)), 0)


@entry
def _ready(queue_address: int) -> int:
    return readable(queue_at(queue_address))


class ReferenceQueue:
    """Is read a little faster or slower by the drift that the canceller measures, so the delay holds for hours."""

    def __init__(self, canceller: EchoCanceller, rate: int) -> None:
        self.canceller, self.queue = canceller, make_queue(rate, canceller.rate)
        self._address = address_of(self.queue)

    @property
    def ready(self) -> int:
        """How many samples a pull could have now."""
        return _ready(self._address)

    def whole_drift_ppm(self, stats: Stats) -> float | None:
        """What the canceller measures, and what the queue has already taken up."""
        return None if stats.drift_ppm is None else stats.drift_ppm - 1e6 * float(self.queue.bend)

    def push(self, samples: Floats) -> None:
        push_samples(self.queue, samples)

    def pull(self, count: int) -> Floats:
        """At the canceller's rate, with silence for what is lacking."""
        out, port = np.empty(count, np.float32), self.canceller.port
        _pull(self._address, address_of(port), out)
        return out
