"""The virtual speaker and microphone that a call program picks.

Each carries the name of the server client that made it. A client dies with its process, so devices whose client is
gone are left over from a crash, and any others belong to a running instance.
"""

import itertools
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from .server import MASTER, OWNER, REPLACED, Server

_PARTS = ("speaker", "internal", "microphone")  # each is one module of the server
_MONO = "channels=1 channel_map=mono"  # or PipeWire adds 3 dB
_SINK_FORMAT = f"{_MONO} rate=48000 format=float32le"


@dataclass(frozen=True)
class VirtualDevices:
    speaker_label: str
    microphone_label: str
    reference_name: str
    cleaned_name: str
    server: Server

    @property
    def instruction(self) -> str:
        return f'In your call program, choose "{self.speaker_label}" and "{self.microphone_label}".'

    def exist(self) -> bool:
        """False once somebody has unloaded one of them."""
        pulse = self.server.pulse
        return sum(pulse.name in (module.argument or "") for module in pulse.module_list()) == len(_PARTS)


def remove_leftovers(server: Server, own_too: bool = False) -> None:
    """Unload virtual devices that nobody owns, and give back a default that one of them held."""
    from pulsectl import PulseOperationFailed

    pulse = server.pulse
    # Modules before clients: an instance that starts in between must not look dead.
    modules = sorted(pulse.module_list(), key=lambda module: module.name != "module-remap-source")
    info, sinks, sources = pulse.server_info(), pulse.sink_list(), pulse.source_list()
    alive = {client.proplist.get("application.name") for client in pulse.client_list()}
    if own_too:
        alive.discard(pulse.name)
    for entries, default in ((sinks, info.default_sink_name), (sources, info.default_source_name)):
        by_name = {entry.name: entry for entry in entries}
        properties = by_name[default].proplist if default in by_name else {}
        if properties.get(REPLACED) in by_name and properties[OWNER] not in alive:
            pulse.default_set(by_name[properties[REPLACED]])
    for module in modules:
        owner = re.search(rf"{OWNER}=([\w-]+)", module.argument or "")
        if owner and owner[1] not in alive:
            with suppress(PulseOperationFailed):  # another instance was quicker
                pulse.module_unload(module.index)


@contextmanager
def virtual_devices(server: Server) -> Iterator[VirtualDevices]:
    pulse, before = server.pulse, server.pulse.server_info()
    real = {device.direction: device.name for device in server.devices() if device.is_default}
    taken = {sink.name for sink in pulse.sink_list()}
    suffixes = itertools.chain([""], (f"_{number}" for number in itertools.count(2)))
    suffix = next(suffix for suffix in suffixes if f"evolve_aec_speaker{suffix}" not in taken)
    speaker, cleaned, microphone = (f"evolve_aec_{part}{suffix}" for part in _PARTS)

    def label(part: str) -> str:
        return f"EVOLVE {part}{suffix}".replace("_", " ")

    def properties(part: str, replaced: str | None, extra: str = "") -> str:
        return f"\"device.description='{label(part)}' {OWNER}={pulse.name} {REPLACED}='{replaced}' {extra}\""

    try:
        for name, part in ((speaker, "Speaker"), (cleaned, "internal, do not use")):
            settings = f"sink_name={name} {_SINK_FORMAT} sink_properties={properties(part, real.get('output'))}"
            pulse.module_load(
                "module-null-sink", settings + ("" if "PipeWire" in before.server_name else " norewinds=1")
            )
        described = properties("Microphone", real.get("input"), f"{MASTER}={cleaned}.monitor")
        pulse.module_load(
            "module-remap-source",
            f"source_name={microphone} master={cleaned}.monitor {_MONO} source_properties={described}",
        )
        after = pulse.server_info()  # some desktops make each new device the default
        if after.default_sink_name != before.default_sink_name and "output" in real:
            pulse.sink_default_set(before.default_sink_name)
        if after.default_source_name != before.default_source_name and "input" in real:
            pulse.source_default_set(before.default_source_name)
        yield VirtualDevices(label("Speaker"), label("Microphone"), f"{speaker}.monitor", cleaned, server)
    finally:
        if pulse.connected:
            remove_leftovers(server, own_too=True)
