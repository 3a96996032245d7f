"""Real devices as a source. The microphone's callback drives the engine; this feeds the speaker and keeps watch."""

import time
from typing import Any

from ..audio.keeper import Keeper
from ..audio.rig import Rig
from ..audio.routing import Role, Routing
from ..audio.virtual import VirtualDevices
from ..session.readings import Health
from ..session.run import Run
from .playback import Playback
from .source import InterruptionError, Source

_STALL_SECONDS = 0.6  # with no callback; longer than a busy machine's hiccup, and told within a second
_LONGEST_LOOK_SECONDS = 0.25  # a longer gap between two looks means that we were held up ourselves


class LiveSource(Source):
    has_microphone = True

    def __init__(self, routing: Routing, playback: Playback | None = None) -> None:
        self._routing, self._playback = routing, playback
        self._keeper: Keeper | None = None
        self._rig: Rig | None = None
        self._earlier_dropouts = self._dropouts = 0
        self._last_look = 0.0
        self._progress: dict[Role, tuple[int, float]] = {}  # callbacks so far, and for how long that has stood

    @property
    def virtual_devices(self) -> VirtualDevices | None:
        return self._keeper.virtual if self._keeper else None

    @property
    def fault(self) -> str | None:
        fault = self._keeper and self._keeper.fault
        return f"{fault} Waiting for it to come back." if fault else None

    def describe(self) -> dict[str, Any]:
        streams = self._rig.streams if self._rig else {}
        devices = {role.value: streams[role].device.key for role in self._routing.devices if role in streams}
        return {"kind": "speaker test" if self._playback else "call", "devices": devices}

    def open(self) -> None:
        self._keeper = Keeper(self._routing)

    def ready_rate(self) -> int | None:
        self._rig = self._keeper and self._keeper.rig
        return self._rig.rate if self._rig else None

    def attach(self, run: Run) -> None:
        assert self._rig
        self._earlier_dropouts = self._dropouts
        queue = self._playback.start(self._rig.streams[Role.SPEAKER].rate) if self._playback else None
        self._rig.connect(run.engine, run, queue)
        self._progress, self._last_look = {}, time.monotonic()

    def advance(self, run: Run, may_hurry: bool) -> bool:
        assert self._keeper and self._rig
        if self._keeper.rig is not self._rig:
            raise InterruptionError
        now = time.monotonic()
        elapsed, self._last_look = min(now - self._last_look, _LONGEST_LOOK_SECONDS), now
        for role, stream in reversed(self._rig.streams.items()):
            before, stalled = self._progress.get(role, (-1, 0.0))
            count = int(stream.line.callbacks)
            self._progress[role] = count, stalled + elapsed if count == before else 0.0
            if self._progress[role][1] > _STALL_SECONDS:
                self._keeper.fault = f'The {role} "{stream.device.label}" or its sound server has stopped responding.'
                raise InterruptionError
        if self._playback:
            self._playback.top_up()
        return False

    def health(self, run: Run) -> Health:
        assert self._rig
        latency_ms = 1000 * (self._rig.latency_seconds + run.canceller.latency_samples / run.rate)
        self._dropouts = self._earlier_dropouts + self._rig.dropouts
        return Health(latency_ms, self._rig.cpu_load, self._dropouts)

    def detach(self) -> None:
        assert self._keeper and self._rig
        self._rig.disconnect()
        self._keeper.abandon(self._rig)

    def close(self) -> None:
        if self._keeper:
            self._keeper.close()
