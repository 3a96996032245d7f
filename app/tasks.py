"""Runs a command's long tasks on threads, with a progress bar, until they end or a signal stops them.

Threads are enough, since the kernels and the decoders release the GIL.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from .background import in_background, on_termination
from .compiling import compiling_progress
from .errors import StoppedError, UserError

T = TypeVar("T")

_REFRESH_SECONDS = 0.1
_compiling = threading.Lock()  # or each thread would load its own copy of the kernels


class Progress:
    """A task's end of the bar. Each method raises StoppedError once the task is to be abandoned."""

    def __init__(self, stop: threading.Event) -> None:
        self._stop = stop
        self.done_seconds = 0.0

    def check(self) -> None:
        if self._stop.is_set():
            raise StoppedError

    def add(self, seconds: float) -> None:
        self.done_seconds += seconds
        self.check()

    def compiled(self, build: Callable[..., T], *arguments: Any) -> T:
        """The result of something that may have to compile, which cannot be interrupted, only left behind."""
        with _compiling:
            self.check()
            building = in_background("compiling", build, *arguments)
            while not wait([building], _REFRESH_SECONDS).done:
                self.check()
        return building.result()


@dataclass(frozen=True)
class Task(Generic[T]):
    seconds: float
    """Of audio."""
    work: Callable[[Progress], T]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Bar:
    """On a terminal only."""

    def __init__(self, total_seconds: float) -> None:
        self._bar = None
        if sys.stderr.isatty():
            from tqdm import tqdm

            layout = "{desc}{percentage:3.0f}%|{bar}| {n:.0f} of {total:.0f} s of audio, {remaining} left"
            self._bar = tqdm(total=total_seconds, bar_format=layout, leave=False)

    def show(self, done_seconds: float) -> None:
        if self._bar is not None:
            share = compiling_progress()
            words = "" if share is None else f"Compiling, once only ({share:.0%}) "
            self._bar.set_description_str(words, refresh=False)
            self._bar.n = min(done_seconds, self._bar.total)
            self._bar.refresh()

    def clear(self) -> None:
        if self._bar is not None:
            self._bar.clear()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def _attempt(task: Task[T], progress: Progress) -> T | UserError:
    progress.check()
    try:
        return task.work(progress)
    except UserError as error:
        return error
    finally:
        progress.done_seconds = task.seconds


def run_tasks(tasks: Sequence[Task[T]], threads: int) -> Iterator[tuple[int, T | UserError]]:
    """The place of each task with its result, as it ends."""
    stop = threading.Event()
    progress = [Progress(stop) for _ in tasks]
    longest_first = sorted(range(len(tasks)), key=lambda index: -tasks[index].seconds)  # so that all end together
    with (
        on_termination(stop.set),
        closing(_Bar(sum(task.seconds for task in tasks))) as bar,
        ThreadPoolExecutor(threads) as pool,
    ):
        pending = {pool.submit(_attempt, tasks[index], progress[index]): index for index in longest_first}
        try:
            while pending:
                if finished := wait(pending, _REFRESH_SECONDS).done:
                    bar.clear()
                else:
                    bar.show(sum(part.done_seconds for part in progress))
                for future in finished:
                    yield pending.pop(future), future.result()
        finally:
            stop.set()


def run_task(task: Task[T]) -> T:
    ((_, result),) = run_tasks([task], 1)
    if isinstance(result, UserError):
        raise result
    return result
