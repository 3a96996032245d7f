"""Follows a live session in a terminal."""

import shutil
import sys

from .background import on_termination
from .compiling import compiling_progress
from .session.session import Phase, Session, Status
from .sources.live import LiveSource

_POLL_SECONDS = 0.05
_REPORT_SECONDS = 0.5 if sys.stderr.isatty() else 10.0


def _summary(status: Status) -> str:
    stats, health = status.stats, status.health
    figures = {
        "ERLE {:.0f} dB": stats and stats.total_erle_db,
        "filter {:.0f} dB": stats and stats.erle_db,
        "delay {:.0f} ms": stats and stats.delay_ms,
        "latency {:.0f} ms": health.latency_ms,
        "dropouts {}": health.dropouts,
    }
    known = (pattern.format(value) for pattern, value in figures.items() if value is not None)
    return ", ".join((f"{status.seconds:.0f} s", *known, *([stats.diagnosis] if stats else [])))


def _say(line: str, is_passing: bool = False) -> None:
    """On a terminal a passing line is overwritten by the next."""
    if sys.stderr.isatty():
        line = line[: shutil.get_terminal_size().columns - 1] if is_passing else line
        print(f"\r\033[K{line}", end="" if is_passing else "\n", file=sys.stderr, flush=True)
    else:
        print(line, file=sys.stderr, flush=True)


def _news(session: Session) -> list[str]:
    """Everything that holds now and is worth a line when it begins to."""
    status, source, recorder = session.status, session.source, session.deck.current
    lines = [*status.problems]
    if status.phase == Phase.PREPARING and compiling_progress() is not None:
        lines.append("Compiling for this computer. That happens once, and takes about half a minute.")
    if status.phase == Phase.RUNNING and isinstance(source, LiveSource):
        lines.append(
            "Running with " + ", ".join(f'{part} "{key}"' for part, key in source.describe()["devices"].items())
        )
        if source.virtual_devices:
            lines.append(source.virtual_devices.instruction)
    if recorder and recorder.folder:
        lines.append(f"Recording into {recorder.folder}")
    return lines


def _narrate(session: Session, seconds: float | None) -> list[str]:
    """Until it ends. Gives the news that stood last."""
    told: list[str] = []
    reported_seconds = 0.0
    while not session.wait(_POLL_SECONDS):
        status, news = session.status, _news(session)
        for line in (line for line in news if line not in told):
            _say(line)
        told = news
        if seconds is not None and status.seconds >= seconds:
            session.stop()
        if status.seconds >= reported_seconds + _REPORT_SECONDS:
            reported_seconds = status.seconds
            _say(_summary(status), is_passing=True)
        elif status.phase == Phase.PREPARING and sys.stderr.isatty() and (share := compiling_progress()):
            _say(f"Compiled {share:.0%}", is_passing=True)
    return told


def follow(session: Session, seconds: float | None) -> int:
    """Until it ends. Gives the exit status, or raises what stopped it."""
    with on_termination(session.stop):
        try:
            told = _narrate(session, seconds)
        finally:
            session.stop()
            session.wait()
    if session.failure:
        raise session.failure
    for problem in (problem for problem in session.status.problems if problem not in told):
        _say(problem)
    _say(f"Stopped after {_summary(session.status)}")
    for recorder in filter(lambda recorder: recorder.folder, session.deck.recorders):
        print(recorder.folder)
    return int(any(recorder.failure for recorder in session.deck.recorders))
