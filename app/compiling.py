"""How far the compiler has got. It counts the functions that numba compiles, so a warm cache shows nothing."""

import time

from numba.core import event

_USUAL_COUNT = 190  # for a first start of the default mode
_NEARLY_DONE = 0.97  # where it waits if there are more
_PAUSE_SECONDS = 2.0  # after which the next compilation is a new job


class _Tally(event.Listener):
    """numba holds its lock while it compiles, optimises or loads."""

    def __init__(self) -> None:
        self.depth = self.count = 0
        self.last_end = -_PAUSE_SECONDS

    @property
    def is_busy(self) -> bool:
        return self.depth > 0 or time.monotonic() - self.last_end < _PAUSE_SECONDS

    def on_start(self, event: event.Event) -> None:
        self.count = (self.count if self.is_busy else 0) + (event.kind == "numba:compile")
        self.depth += 1

    def on_end(self, event: event.Event) -> None:
        self.last_end, self.depth = time.monotonic(), max(0, self.depth - 1)


_tally = _Tally()
event.register("numba:compile", _tally)
event.register("numba:compiler_lock", _tally)


def compiling_progress() -> float | None:
    """From 0 to nearly 1 while something is being compiled, and otherwise None."""
    return min(_tally.count / _USUAL_COUNT, _NEARLY_DONE) if _tally.is_busy and _tally.count else None
