"""A microphone signal and its reference, in two files or in the channels of one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ...dsp import MAX_RATE, MIN_RATE
from ...dsp.machine.structs import Floats
from ...dsp.offline.plan import Plan, look_ahead
from ..errors import UserError
from .reading import AudioFile, blocks, mono_blocks, probe

_BLOCK_SECONDS = 8.0  # each read hands the GIL back and forth several times, which holds up other jobs


def _usable(path: Path) -> AudioFile:
    file = probe(path)
    if not MIN_RATE <= file.rate <= MAX_RATE:
        raise UserError(f"{path}: its rate of {file.rate} Hz is outside the range of {MIN_RATE} to {MAX_RATE} Hz")
    return file


def _channels(file: AudioFile, chosen: Sequence[int] | None, taken: Sequence[int] = ()) -> list[int]:
    """From the user's numbers, which start at 1. By default all that the other signal has not taken."""
    numbers = chosen or [number for number in range(1, file.channels + 1) if number not in taken]
    if not numbers or set(numbers) & set(taken):
        raise UserError(
            f"{file.path}: the microphone and the reference need different channels, of its {file.channels}"
        )
    if max(numbers) > file.channels:
        raise UserError(f"{file.path}: it has no channel {max(numbers)}, only {file.channels} in all")
    return [number - 1 for number in numbers]


@dataclass(frozen=True)
class Pair:
    mic: AudioFile
    ref: AudioFile
    mic_channels: list[int]
    ref_channels: list[int]

    @classmethod
    def open(
        cls,
        mic_path: Path,
        ref_path: Path,
        mic_channels: Sequence[int] | None = None,
        ref_channels: Sequence[int] | None = None,
    ) -> Self:
        mic, ref = _usable(mic_path), _usable(ref_path)
        if not mic_path.samefile(ref_path):
            return cls(mic, ref, _channels(mic, mic_channels), _channels(ref, ref_channels))
        if not mic_channels and not ref_channels:
            remedy = "give --mic-channels and --ref-channels" if mic.channels > 1 else "it has only one channel"
            raise UserError(f"{mic_path}: the reference needs a file or a channel of its own; {remedy}")
        return cls(
            mic, ref, _channels(mic, mic_channels, ref_channels or ()), _channels(ref, ref_channels, mic_channels or ())
        )

    def mic_blocks(self) -> Iterator[Floats]:
        return blocks(self.mic, self.mic_channels, _BLOCK_SECONDS)

    def ref_blocks(self) -> Iterator[Floats]:
        """One channel, at the microphone's rate."""
        return (block[:, None] for block in mono_blocks(self.ref, self.mic.rate, self.ref_channels, _BLOCK_SECONDS))

    def look_ahead(self, check: Callable[[], object]) -> Plan | None:
        """`check` is called often, and may raise to give up."""

        def watched() -> Iterator[Floats]:
            for block in self.mic_blocks():
                check()
                yield block

        return look_ahead(watched, self.ref_blocks, self.mic.rate)

    def notices(self, plan: Plan | None) -> list[str]:
        """What a user should know of these inputs."""
        notices = []
        if len(self.ref_channels) > 1:
            notices.append(f"{self.ref.path}: the reference's {len(self.ref_channels)} channels were mixed down to one")
        if plan is None:
            notices.append(f"{self.mic.path}: no echo of {self.ref.path} was found in it, within 30 s either way")
        elif plan.is_reference_late:
            notices.append(
                f"{self.ref.path}: the reference comes {-1000 * plan.lag / self.mic.rate:.0f} ms after its echo, "
                "and was moved to match; if that is unexpected, the two inputs are swapped"
            )
        return notices
