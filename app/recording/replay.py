"""Runs a recording through the engine again, with each change at its own sample."""

import itertools
from collections import deque
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...dsp.machine.structs import Floats
from ..errors import UserError
from ..files.reading import AudioFile, blocks, probe
from ..files.writing import audio_output
from ..session.run import Run, build_successor
from ..session.settings import Design, Settings
from ..tasks import Progress, Task, run_task
from .manifest import FILE_NAME, Manifest, read_manifest
from .recorder import signal_paths

_SILENT_SAMPLES = 4096


def _overridden(manifest: Manifest, given: dict[str, Any]) -> Manifest:
    """A setting that is given holds throughout, in place of the recorded one and of its changes."""
    settings, changes = Settings(manifest.design, manifest.switches).overridden(given), []
    for change in manifest.changes:
        if change.action == "set":
            changes.append(replace(change, values={k: v for k, v in change.values.items() if k not in given}))
        elif "mode" not in given:
            values = change.values and asdict(Settings(Design(**change.values)).overridden(given).design)
            changes.append(replace(change, values=values))
    return replace(manifest, design=settings.design, switches=settings.switches, changes=changes)


def _probe(path: Path, manifest: Manifest) -> AudioFile:
    file = probe(path)
    if (file.rate, file.channels) != (manifest.rate, 1):
        raise UserError(f"{path}: it is not mono at the {manifest.rate} Hz that {FILE_NAME} gives")
    return file


def _inputs(files: list[AudioFile], ahead: Floats | None) -> Iterator[np.ndarray]:
    """Rows of mic and ref: the files, what came after them, and then silence for ever."""
    for mic, ref in zip(*map(blocks, files), strict=False):
        yield np.concatenate([mic[: len(ref)], ref[: len(mic)]], axis=1).T
    if ahead is not None:
        yield ahead
    yield from itertools.repeat(np.zeros((2, _SILENT_SAMPLES)))


def _outputs(files: list[AudioFile], manifest: Manifest, progress: Progress) -> Iterator[Floats]:
    """Lined up with the input, and as long. A crash may have left one file a little longer than the other."""
    total, changes, position = min(file.frames for file in files), deque(manifest.changes), 0
    run = progress.compiled(Run, manifest.rate, manifest.design, manifest.switches)
    for block in _inputs(files, manifest.ahead):
        while block.size:
            while changes and changes[0].sample <= position:
                change = changes.popleft()
                design = Design(**change.values) if change.action == "prepare" and change.values else None
                run.send(change, design and progress.compiled(build_successor, run.rate, design))
            piece, block = np.split(block, [changes[0].sample - position if changes else block.shape[1]], axis=1)
            run.process(*piece)
            position += piece.shape[1]
            progress.add(piece.shape[1] / run.rate)
            batch = run.drain()
            yield batch.out[: total - batch.start]
            if run.drained >= total:
                return


def replay(folder: Path, output: Path, given: dict[str, Any], force: bool) -> Manifest:
    """Write the output that the recording's input makes, under its own settings but for those `given`."""
    manifest = _overridden(read_manifest(folder), given)
    mic, ref, out = signal_paths(folder)
    files = [_probe(path, manifest) for path in (mic, ref)]

    def work(progress: Progress) -> None:
        with audio_output(output, files[0], 1, force, (mic, ref, out)) as write:
            for block in _outputs(files, manifest, progress):
                write(block)

    run_task(Task(files[0].seconds, work))
    return manifest
