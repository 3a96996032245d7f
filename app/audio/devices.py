"""Devices, known by name and sound system: indices shift whenever something is plugged in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ..errors import UserError

Direction = Literal["input", "output"]

SERVER_SYSTEM = "Pulse"  # PulseAudio or PipeWire
NO_ANSWER_SECONDS = 8.0
NO_ANSWER = "The sound system does not answer. Restart it, or plug the devices in again."
_CABLES = re.compile("cable|blackhole|loopback|soundflower|voicemeeter", re.IGNORECASE)


class DeviceError(UserError):
    """A device cannot be used now. It may come back."""


@dataclass(frozen=True)
class Device:
    name: str
    system: str
    direction: Direction
    channels: int
    rate: int
    is_default: bool = False
    description: str = ""
    index: int | None = None
    """PortAudio's. The sound server's devices have none."""
    hears: str | None = None
    """For an input of the sound server that carries what an output plays: that output's name."""

    @property
    def key(self) -> str:
        """What settings remember."""
        return f"{self.name} ({self.system})"

    @property
    def label(self) -> str:
        return self.description or self.key

    def carries(self, output: "Device") -> bool:
        """Whether this input hears that output through a wire and not through the air."""
        if SERVER_SYSTEM in (self.system, output.system):
            return self.hears == output.name
        return bool(_CABLES.search(self.name)) and _cable_name(self.name) == _cable_name(output.name)


def _cable_name(name: str) -> str:
    """The two ends are called "CABLE-A Input (VB-Audio..." and "CABLE-A Output (VB-Audio...", or just the same."""
    return re.sub(r"\b(Input|Output)\b.*", "", name).strip()


def find_device(devices: Sequence[Device], wanted: str | None, direction: Direction) -> Device:
    """By key, name or description, or by a part of one that fits a single device. None is the default device."""
    candidates = [device for device in devices if device.direction == direction]
    if wanted is None:
        if default := next((device for device in candidates if device.is_default), None):
            return default
        raise DeviceError(f"There is no default {direction} device. Connect one, or name one of `evolve-aec devices`.")
    exact = [device for device in candidates if wanted in (device.key, device.name, device.description)]
    # Never a part of a key: what was remembered must not come to mean another device when its own is gone.
    matches = exact or [
        d for d in candidates if wanted.casefold() in f"{d.name}\n{d.description}\n{d.system}".casefold()
    ]
    if not matches:
        raise DeviceError(f'No {direction} device is called "{wanted}". Connect it, or see `evolve-aec devices`.')
    if len(matches) > 1:
        keys = ", ".join(f'"{device.key}"' for device in matches)
        raise DeviceError(f'"{wanted}" fits several {direction} devices: {keys}. Give one of these names in full.')
    return matches[0]
