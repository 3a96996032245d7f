"""Writes results whole or not at all, and never over something that should stay."""

import os
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np
import soundfile

from ..errors import UserError
from .formats import encodable, output_format
from .reading import AudioFile

_GATHERED_SAMPLES = 1 << 17  # each write hands the GIL back and forth several times, which holds up other jobs


def _check_target(path: Path, force: bool, inputs: Iterable[Path]) -> None:
    try:
        if not path.exists():
            return
        if any(source.exists() and path.samefile(source) for source in inputs):
            raise UserError(f"{path}: it is an input, and inputs are never overwritten")
    except OSError as error:
        raise UserError(f"{path}: it cannot be written: {error.strerror}") from error
    if not path.is_file():
        raise UserError(f"{path}: it is {'a folder' if path.is_dir() else 'a pipe or a device'}, not a file to write")
    if not force:
        raise UserError(f"{path}: it exists already; --force overwrites it")
    if not os.access(path, os.W_OK):
        raise UserError(f"{path}: it cannot be written: the file is read-only")


@contextmanager
def whole_file(path: Path, force: bool, inputs: Iterable[Path]) -> Iterator[BinaryIO]:
    """A hidden file beside the target, which takes its name only if the block ends well."""
    inputs = list(inputs)
    _check_target(path, force, inputs)
    target = Path(os.path.realpath(path))
    part = target.with_name(f".evolve-aec-{uuid.uuid4().hex[:12]}.part")
    try:
        with part.open("xb+") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        _check_target(path, force, inputs)
        part.replace(target)
    except OSError as error:
        reason = "its folder does not exist" if isinstance(error, FileNotFoundError) else error.strerror
        raise UserError(f"{path}: it cannot be written: {reason}") from error
    finally:
        with suppress(OSError):
            part.unlink()


class _Sink:
    """Keeps the first error of a write. libsndfile would lose its cause, or with an encoder not notice it at all."""

    def __init__(self, file: BinaryIO) -> None:
        self._descriptor, self.error = file.fileno(), None

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return os.lseek(self._descriptor, offset, whence)

    def tell(self) -> int:
        return self.seek(0, os.SEEK_CUR)

    def write(self, data: bytes) -> int:
        rest = memoryview(data)
        try:
            while rest:
                rest = rest[os.write(self._descriptor, rest) :]
        except OSError as error:
            self.error = self.error or error
        return len(data)

    def check(self) -> None:
        if self.error:
            raise self.error


@contextmanager
def audio_output(
    path: Path, like: AudioFile, channels: int, force: bool, inputs: Iterable[Path]
) -> Iterator[Callable[[np.ndarray], None]]:
    """Gives a function that appends samples to a file at the rate and, if it can be, in the format of `like`."""
    _check_target(path, force, inputs := list(inputs))
    name, subtype = output_format(path, like, channels)
    gathered: list[np.ndarray] = []

    def flush() -> None:
        if gathered:
            sound.write(encodable(np.concatenate(gathered), subtype))
            gathered.clear()
            sink.check()

    def write(samples: np.ndarray) -> None:
        gathered.append(samples)
        if sum(map(len, gathered)) >= _GATHERED_SAMPLES:
            flush()

    with whole_file(path, force, inputs) as file:
        sink = _Sink(file)
        try:
            sound = soundfile.SoundFile(cast(BinaryIO, sink), "w", like.rate, channels, subtype, format=name)
        except soundfile.LibsndfileError as error:
            what = f"{channels} channel(s) at {like.rate} Hz"
            raise UserError(f"{path}: {name} ({subtype}) cannot hold {what}; use .wav") from error
        with sound:
            yield write
            flush()
        sink.check()
