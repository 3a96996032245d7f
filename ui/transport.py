"""Starts and stops the window's sessions, one after another and without ever waiting for one."""

import traceback
from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from ..app.audio.listener import Listener
from ..app.errors import UserError
from ..app.session.session import Observer, Session
from ..app.session.timeline import Timeline

_PATIENCE_SECONDS = 4.0  # with no files to finish; a session can be held up by the compiler
Starter = Callable[[list[Observer]], Session]


def _in_words(failure: Exception) -> str:
    if isinstance(failure, UserError):
        return str(failure)
    traceback.print_exception(failure)
    return f"An unexpected error stopped the audio: {failure!r}"


class Transport(QObject):
    started = Signal()
    stopped = Signal()
    """Once for each session, and at once: its end may come long after, when the user has already moved on."""
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.session: Session | None = None
        """Until it has ended."""
        self.timeline, self.listener = Timeline(), Listener()
        self._next: Starter | None = None
        self._is_stopping = False

    @property
    def active_session(self) -> Session | None:
        """Until it is told to stop."""
        return None if self._is_stopping else self.session

    @property
    def is_running(self) -> bool:
        """Or about to be."""
        return self._next is not None or self.active_session is not None

    def start(self, starter: Starter) -> None:
        self.stop()
        self._next = starter
        self.poll()

    def stop(self) -> None:
        self._next = None
        self._stop_session()

    def _stop_session(self) -> None:
        if session := self.active_session:
            self._is_stopping = True
            session.stop()
            self.stopped.emit()

    def finish(self) -> None:
        """Stop, and wait until the files are whole."""
        self.stop()
        if self.session:
            self.session.wait(None if self.session.deck.recorders else _PATIENCE_SECONDS)
        self.poll()

    def poll(self) -> None:
        if self.session and self.session.wait(0):
            self._stop_session()
            session, self.session = self.session, None
            self.listener.close()
            if problems := (*session.status.problems, *([_in_words(session.failure)] if session.failure else ())):
                self.failed.emit("\n".join(problems))
        if self._next and not self.session:
            starter, self._next, timeline = self._next, None, Timeline()
            try:
                self.session = starter([timeline, self.listener])
            except UserError as error:
                self.failed.emit(str(error))
            else:
                self.timeline, self._is_stopping = timeline, False
                self.started.emit()
