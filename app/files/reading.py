"""Reads audio files in blocks. Whatever is wrong with one becomes a UserError that names it."""

import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr

from ...dsp.machine.structs import Floats
from ..errors import UserError

_LENGTH_SLACK_SECONDS = 0.5  # an MP3's stated length may be an estimate
# libsndfile reads what is left of a file that was cut short, and only says so in its log.
_SHORT_CHUNK = re.compile(r"^\s*(?:data|SSND|Data Size|riff|Riff size)\s*: (\d+) \(should be (\d+)\)", re.MULTILINE)
_SHORT_OGG = "lacks an end-of-stream bit"
# Programs that write to a pipe cannot know the length, and put in one of about 2 or 4 GB.
_PLACEHOLDER_SIZES = (range(0x7FFF0000, 0x80010000), range(0xFFFF0000, 1 << 32))
_SIZE_SLACK = 8  # writers disagree on whether padding and a chunk's own header count


@dataclass(frozen=True)
class AudioFile:
    path: Path
    rate: int
    channels: int
    frames: int
    format: str
    subtype: str

    @property
    def seconds(self) -> float:
        return self.frames / self.rate


@contextmanager
def _opened(path: Path) -> Iterator[soundfile.SoundFile]:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise UserError(f"{path}: it is {'a folder' if path.is_dir() else 'a pipe or a device'}, not an audio file")
        if status.st_size == 0:
            raise UserError(f"{path}: the file is empty")
        with path.open("rb") as raw, soundfile.SoundFile(raw.fileno(), closefd=False) as sound:
            try:
                yield sound
            except soundfile.LibsndfileError as error:
                raise UserError(f"{path}: the file is truncated or damaged") from error
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from error
    except soundfile.LibsndfileError as error:
        raise UserError(f"{path}: it is not audio in a known format, or its header is truncated or damaged") from error


def _is_truncated(sound: soundfile.SoundFile) -> bool:
    for declared, present in _SHORT_CHUNK.findall(sound.extra_info):
        if int(declared) > int(present) + _SIZE_SLACK and not any(
            int(declared) in sizes for sizes in _PLACEHOLDER_SIZES
        ):
            return True
    if sound.format == "FLAC" and sound.frames:
        sound.seek(sound.frames - 1)
        return not len(sound.read(1))
    return _SHORT_OGG in sound.extra_info


def probe(path: Path) -> AudioFile:
    with _opened(path) as sound:
        if _is_truncated(sound):
            raise UserError(f"{path}: the file is truncated: it ends before its audio does")
        if sound.frames == 0:
            raise UserError(f"{path}: the file holds no samples")
        return AudioFile(path, sound.samplerate, sound.channels, sound.frames, sound.format, sound.subtype)


def blocks(file: AudioFile, channels: Sequence[int] | None = None, seconds: float = 1.0) -> Iterator[Floats]:
    """As (samples, channels), with channels counted from 0."""
    with _opened(file.path) as sound:
        done, size = 0, max(1, round(seconds * file.rate))
        while len(block := np.asarray(sound.read(size, "float32", always_2d=True), np.float32)):
            done += len(block)
            yield block if channels is None else block[:, channels]
    if done < file.frames - _LENGTH_SLACK_SECONDS * file.rate:
        raise UserError(
            f"{file.path}: the file is truncated: it ends at {done / file.rate:.1f} of {file.seconds:.1f} s"
        )


def mono_blocks(
    file: AudioFile, rate: int, channels: Sequence[int] | None = None, seconds: float = 1.0
) -> Iterator[Floats]:
    """Mixed down and brought to a rate, with no delay."""
    resampler = soxr.ResampleStream(file.rate, rate, 1) if file.rate != rate else None
    for block in blocks(file, channels, seconds):
        count = block.shape[1]
        mono = block[:, 0] if count == 1 else block @ np.full(count, 1 / count, np.float32)
        yield resampler.resample_chunk(np.nan_to_num(mono, posinf=0, neginf=0)) if resampler else mono
    if resampler:
        yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)
