"""Which container and sample format a result gets, and its samples as that format wants them."""

from pathlib import Path

import numpy as np
import soundfile

from ..errors import UserError
from .reading import AudioFile

_ALIASES = {"AIF": "AIFF", "AIFC": "AIFF", "OGA": "OGG", "OPUS": "OGG", "WAVE": "WAV"}
_WAV_FAMILY = ("WAV", "WAVEX", "RF64")
_WAV_LIMIT = 0xFFFF0000  # bytes of samples: 4 GB, less room for the header
_BYTES = {
    "PCM_S8": 1,
    "PCM_U8": 1,
    "ULAW": 1,
    "ALAW": 1,
    "PCM_16": 2,
    "PCM_24": 3,
    "PCM_32": 4,
    "FLOAT": 4,
    "DOUBLE": 8,
}
_NEAREST = {
    "PCM_S8": ["PCM_U8"],
    "PCM_U8": ["PCM_S8"],
    "PCM_32": ["PCM_24"],
    "FLOAT": ["PCM_24"],
    "DOUBLE": ["FLOAT", "PCM_24"],
}


def container(path: Path) -> str | None:
    """The format that a name's extension asks for."""
    extension = path.suffix[1:].upper()
    name = _ALIASES.get(extension, extension)
    return name if name != "RAW" and name in soundfile.available_formats() else None


def output_format(path: Path, like: AudioFile, channels: int) -> tuple[str, str]:
    """The container by the extension, and the sample format of `like` or the nearest that it can hold."""
    if (name := container(path)) is None:
        raise UserError(f"{path}: the extension names no audio format; use .wav, .flac, .ogg or .mp3")
    if name == "WAV" and like.format in _WAV_FAMILY:
        name = like.format
    is_portable = like.subtype in _BYTES or (name == like.format and (name == "MP3" or "MPEG" not in like.subtype))
    choices = (
        ["OPUS"] if path.suffix.lower() == ".opus" else [like.subtype] * is_portable + _NEAREST.get(like.subtype, [])
    )
    subtype = next((choice for choice in choices if soundfile.check_format(name, choice)), None)
    subtype = subtype or str(soundfile.default_subtype(name))
    if name in _WAV_FAMILY and like.frames * channels * _BYTES.get(subtype, 0) > _WAV_LIMIT:
        name = "RF64"
    return name, subtype


def encodable(samples: np.ndarray, subtype: str) -> np.ndarray:
    """Clipped and rounded, where the format needs it: libsndfile would round down."""
    if subtype in ("FLOAT", "DOUBLE"):
        return samples
    if not subtype.startswith("PCM"):
        return samples.clip(-1, 1)
    steps = 2.0 ** (8 * _BYTES[subtype] - 1)
    rounded = np.rint(samples.clip(-1, 1) * steps)
    # The usual format then goes to the file in one piece. Converting, libsndfile calls back for every 8 kB.
    return np.minimum(rounded, steps - 1).astype(np.int16) if subtype == "PCM_16" else rounded / steps
