"""A source, a canceller and perhaps a recorder, kept going by one thread. Any other thread may give orders."""

import queue
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from ...dsp import Stats
from ...dsp.models.link import Learnt
from ..background import in_background
from ..recording.deck import Deck
from ..sources.source import FinishedError, InterruptionError, Source
from .readings import Bands, Health, Reading
from .run import SNAPSHOTS_PER_SECOND, Batch, OverrunError, Run
from .settings import Change, Design, Switches
from .succession import Succession

_SILENCE_SECONDS = 2.0
_SILENT_MICROPHONE = "The microphone gives only zeros. Unmute it, or allow this program to use it."

Observer = Callable[[Batch, list[Reading]], None]


class Phase(StrEnum):
    PREPARING = "preparing"
    RUNNING = "running"
    WAITING = "waiting"
    ENDED = "ended"


@dataclass(frozen=True)
class Status:
    phase: Phase = Phase.PREPARING
    problems: tuple[str, ...] = ()
    """What is wrong now, in words for the user."""
    stats: Stats | None = None
    health: Health = Health()  # noqa: RUF009
    seconds: float = 0.0
    design: Design | None = None
    """The one being heard."""
    successor: Design | None = None


class Session:
    def __init__(
        self,
        source: Source,
        design: Design,
        switches: Switches,
        record_into: Path | None = None,
        observers: Sequence[Observer] = (),
    ) -> None:
        self.source, self.deck = source, Deck(record_into)
        self.status = Status()
        self.failure: Exception | None = None
        """Why it ended, if not by request or at the end of its source."""
        self._design, self._switches, self._observers = design, switches, observers
        self._building: Future[Run] | None = None
        self._run: Run | None = None
        self._succession: Succession | None = None
        self._silent_samples = 0
        self._orders: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._is_stopping = False
        self._thread = threading.Thread(target=self._main, name="session", daemon=True)
        self._thread.start()

    def switch(self, **values: Any) -> None:
        """Set some of `Switches`."""
        self._orders.put(lambda: self._switch(values))

    def redesign(self, design: Design) -> None:
        self._orders.put(lambda: self._redesign(design, at_once=False))

    def reset(self) -> None:
        self._orders.put(lambda: self._redesign(self._design, at_once=True))

    def record(self, parent: Path | None) -> None:
        """Record into a new folder in that one, or with None stop recording."""
        self._orders.put(lambda: self.deck.set_parent(parent))

    def stop(self) -> None:
        self._is_stopping = True

    def wait(self, seconds: float | None = None) -> bool:
        """True once it has ended, with its files finished."""
        self._thread.join(seconds)
        return not self._thread.is_alive()

    def learnt(self) -> Learnt | None:
        run = self._run
        return run.canceller.learnt() if run else None

    def _switch(self, values: dict[str, Any]) -> None:
        self._switches = replace(self._switches, **values)

    def _redesign(self, design: Design, at_once: bool) -> None:
        self._design, self._succession = design, None
        if self._run is None:
            return
        if self._run.requested.successor:
            self._run.send(Change("prepare"))
        if at_once or design != self._run.requested.design:
            self._succession = Succession(self._run, design, at_once)

    def _main(self) -> None:
        """Whatever fails, the devices are let go and the files are finished."""
        for stage in (self._work, self._end_run, self.source.close, self.deck.finish):
            try:
                stage()
            except Exception as error:
                self.failure = self.failure or error
        self.status = replace(self.status, phase=Phase.ENDED, problems=self.deck.problems)

    def _work(self) -> None:
        with suppress(FinishedError):
            self.source.open()
            while not self._is_stopping:
                self._step()

    def _step(self) -> None:
        while not self._orders.empty():
            self._orders.get()()
        is_hurried = False
        try:
            if self._run is None:
                self._begin_run()
            if run := self._run:
                before = vars(run.requested.switches)
                if values := {name: value for name, value in vars(self._switches).items() if value != before[name]}:
                    run.send(Change("set", values))
                is_hurried = self.source.advance(run, may_hurry=not self.deck.is_behind)
                self._drain(run)
        except (InterruptionError, OverrunError):
            self._end_run()
        self._publish()
        time.sleep(0 if is_hurried else -time.monotonic() % (1 / SNAPSHOTS_PER_SECOND))

    def _begin_run(self) -> None:
        rate = self.source.ready_rate()
        if rate and self._building is None:
            self._building = in_background("compiling", Run, rate, self._design, self._switches)
        if rate and self._building and self._building.done():
            run, self._building = self._building.result(), None
            if (run.rate, run.settings.design) == (rate, self._design):
                self.source.attach(run)
                self._run, self._silent_samples = run, 0

    def _end_run(self) -> None:
        run, self._run, self._succession = self._run, None, None
        if run:
            self.source.detach()
            try:
                self._drain(run)
            except OverrunError:
                self.deck.report("The computer stalled for so long that audio was lost; the recording ends there.")
            self.deck.end_take()

    def _drain(self, run: Run) -> None:
        before = run.settings
        batch = run.drain()
        health = self.source.health(run)
        has_bands = any(moment.stats.n1 is None for moment in batch.moments)
        bands = Bands.of(run.canceller.learnt()) if has_bands else None
        readings = [Reading(moment.stats, health, bands) for moment in batch.moments]
        self.deck.take(batch, readings, before, self.source)
        for observer in self._observers:
            observer(batch, readings)
        if self._succession and self._succession.advance(batch):
            self._succession = None
        self._silent_samples = 0 if batch.mic.any() else self._silent_samples + len(batch.mic)
        stats = readings[-1].stats if readings else self.status.stats
        self.status = replace(
            self.status, stats=stats, health=health, seconds=self.status.seconds + len(batch.mic) / run.rate
        )

    def _publish(self) -> None:
        run, succession, fault = self._run, self._succession, self.source.fault
        is_silent = run and self.source.has_microphone and self._silent_samples > _SILENCE_SECONDS * run.rate
        problems = (fault, _SILENT_MICROPHONE if is_silent else None, *self.source.notices, *self.deck.problems)
        self.status = replace(
            self.status,
            phase=Phase.RUNNING if run else Phase.WAITING if fault else Phase.PREPARING,
            problems=tuple(filter(None, problems)),
            stats=self.status.stats if run else None,
            design=run.settings.design if run else self.status.design,
            successor=succession.design if succession else None,
        )
