"""A reference that is all there already, and is drawn through the queue as the microphone needs it."""

from ..canceller import EchoCanceller
from ..machine.structs import Floats
from ..reference import ReferenceQueue
from .cursor import Cursor

_SPARE_SAMPLES = 256  # more than the queue's interpolator holds back


class DrawnReference(ReferenceQueue):
    def __init__(self, canceller: EchoCanceller, ref: Cursor) -> None:
        super().__init__(canceller, canceller.rate)
        self._ref = ref

    def take(self, count: int) -> Floats:
        while self.ready < count:
            self.push(self._ref.take(count + _SPARE_SAMPLES - self.ready)[:, 0])
        return self.pull(count)
