"""Sessions that run as fast as they can on the demo room, with orders given at set times."""

import math

import numpy as np

from evolve_aec.app.session.session import Session
from evolve_aec.app.session.settings import Design, Switches
from evolve_aec.app.sources.demo import DemoSource
from evolve_aec.app.sources.room import RATE, RoomSettings


class Scripted(DemoSource):
    def __init__(self, seconds, script):
        super().__init__(RoomSettings(quadratic=0))
        self.speed, self.is_paused = math.inf, True
        self._end, self._script, self.session = round(seconds * RATE), dict(script), None

    def advance(self, run, may_hurry):
        """Waits for a new canceller, so that how long it takes to compile does not matter."""
        if self.session and self.session.status.successor and not run.requested.successor:
            return False
        for seconds in [seconds for seconds in self._script if seconds * RATE <= self._position]:
            self._script.pop(seconds)(self.session)
            return True
        return super().advance(run, may_hurry)

    def read(self, count):
        count = min(count, RATE // 10, self._end - self._position)
        return super().read(count) if count else np.zeros((2, 0))


def run_session(seconds, script=(), record_into=None, design=None):
    """`script` maps times to functions of the session."""
    source = Scripted(seconds, script)
    source.session = session = Session(source, design or Design(), Switches(), record_into)
    source.is_paused = False
    assert session.wait(240)
    if session.failure:
        raise session.failure
    return session
