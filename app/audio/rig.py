"""The open streams of one routing, and the queues between them."""

import time
from collections.abc import Mapping
from typing import NamedTuple

from ...dsp.elastic import Queue, make_queue
from ...dsp.machine.compiler import native_address
from ...dsp.machine.structs import address_of
from ..realtime import callbacks
from ..realtime.counters import release
from ..realtime.engine import Engine, run_engine
from .devices import SERVER_SYSTEM, Device, DeviceError
from .portaudio import BUFFER_SECONDS, NO_GATEWAY, Stream
from .routing import Role, refuse_feedback
from .server import Server

CALLBACKS: dict[Role, callbacks.Callback] = {
    Role.SPEAKER: callbacks.on_output,
    Role.CLEANED: callbacks.on_output,
    Role.REFERENCE: callbacks.on_reference,
    Role.MICROPHONE: callbacks.on_microphone,
}
_SPEAKER_BUFFERS = 2  # a gap here would shift the echo, and this buffer does not delay the voice
_PATIENCE_BUFFERS = 1.0  # how long the microphone waits for a late reference
_LOOKS = 6  # for a new stream among the server's; one that goes straight to hardware never shows
_SETTLE_SECONDS = 0.25  # a new stream first fills its buffer in one burst


class _Tuning(NamedTuple):
    """Of a queue, as `make_queue` explains it."""

    cushion_buffers: float
    slack_buffers: float
    tolerance_buffers: float
    response_seconds: float


# By pusher and puller.
_QUEUES = {
    # The reference waits for less than it takes to come back as echo, and a filter has to follow every bend.
    (Role.SPEAKER, Role.MICROPHONE): _Tuning(0.7, 0.5, 0.45, response_seconds=30),
    (Role.REFERENCE, Role.MICROPHONE): _Tuning(0.1, 0.4, 0.3, response_seconds=30),
    # The cleaned signal's cushion adds to the voice's latency.
    (Role.MICROPHONE, Role.CLEANED): _Tuning(0.3, 0.55, 0.0, response_seconds=8),
    (Role.REFERENCE, Role.SPEAKER): _Tuning(1.0, 1.0, 0.0, response_seconds=8),
}


class Rig:
    def __init__(self, server: Server | None, buffer_ms: int | None) -> None:
        self._server = server
        self._buffer_seconds = buffer_ms / 1000 if buffer_ms else BUFFER_SECONDS
        self.streams: dict[Role, Stream] = {}
        self.endpoints: dict[Role, Device] = {}
        """The sound server's devices behind the streams, even where these were named through ALSA."""
        self._queues: dict[Role, Queue] = {}  # by the role that pulls
        self.cpu_load = 0.0

    def open(self, devices: Mapping[Role, Device], endpoints: Mapping[Role, Device]) -> None:
        """`endpoints` are the server's devices that the streams must land on, where those are known."""
        refuse_feedback(devices)
        self.endpoints = {role: device for role, device in devices.items() if device.system == SERVER_SYSTEM}
        self.endpoints |= endpoints
        for role in filter(devices.__contains__, CALLBACKS):
            environment = self._server.environment(role.name, self.endpoints.get(role)) if self._server else {}
            buffer_seconds = self._buffer_seconds * (_SPEAKER_BUFFERS if role == Role.SPEAKER else 1)
            self.streams[role] = Stream(devices[role], CALLBACKS[role], environment, buffer_seconds)
        time.sleep(_SETTLE_SECONDS)
        if self._server:
            self._find_endpoints(self._server)
            refuse_feedback({**devices, **self.endpoints})
        self.check()

    def _find_endpoints(self, server: Server) -> None:
        attached: dict[str, str | None] = {}
        for _ in range(_LOOKS):
            attached |= server.hold({})
            if all(attached.get(role.name) for role in self.streams):
                break
            time.sleep(_SETTLE_SECONDS / 2)
        known = {(device.name, device.direction): device for device in server.devices()}
        for role in self.streams:
            if endpoint := known.get((attached.get(role.name) or "", role.direction)):
                self.endpoints.setdefault(role, endpoint)
            elif role in self.endpoints:  # PortAudio's way to the server led to some other device
                raise DeviceError(NO_GATEWAY.format(self.endpoints[role].label))

    def check(self) -> None:
        """Raise if a stream has ended, or if its device has gone, whatever the server has given it instead."""
        wanted = {role.name: endpoint.name for role, endpoint in self.endpoints.items()}
        attached, present = (self._server.hold(wanted), self._server.names()) if self._server else ({}, set())
        for role, stream in self.streams.items():
            name = wanted.get(role.name)
            if not stream.is_active or (name and (name not in present or attached.get(role.name) not in (name, None))):
                raise DeviceError(f'The {role} "{self.endpoints.get(role, stream.device).label}" was disconnected.')
        self.cpu_load = self.streams[Role.MICROPHONE].cpu_load

    @property
    def rate(self) -> int:
        return self.streams[Role.MICROPHONE].rate

    def connect(self, engine: Engine, keep_alive: object, playback: Queue | None) -> None:
        """Let audio flow. The speaker plays `playback`, or else the reference input."""
        streams, buffer = self.streams, self._buffer_seconds
        for (pusher, puller), tuning in _QUEUES.items():
            if pusher in streams and puller in streams and puller not in self._queues:
                self._queues[puller] = make_queue(
                    streams[pusher].rate,
                    streams[puller].rate,
                    tuning.cushion_buffers * buffer,
                    tuning.slack_buffers * buffer,
                    tuning.tolerance_buffers * buffer,
                    tuning.response_seconds,
                )
                streams[pusher].line.target_address = address_of(self._queues[puller])
        if playback is not None:
            self._queues[Role.SPEAKER] = playback
        for role, queue in self._queues.items():
            streams[role].line.source_address = address_of(queue)
        microphone = streams[Role.MICROPHONE].line
        microphone.engine_address, microphone.run_engine_address = address_of(engine), native_address(run_engine)
        microphone.patience = min(round(_PATIENCE_BUFFERS * buffer * self.rate), callbacks.MAX_FRAMES)
        for stream in streams.values():
            stream.wiring += [keep_alive, self._queues]
            release(stream.line.connected, 1)

    def disconnect(self) -> None:
        """Silence everything at once. Unlike `close`, this cannot hang."""
        for stream in self.streams.values():
            release(stream.line.connected, 0)

    def close(self) -> None:
        self.disconnect()
        for stream in self.streams.values():
            stream.close()

    @property
    def dropouts(self) -> int:
        in_streams = sum(stream.line.gaps for stream in self.streams.values())
        return int(in_streams + sum(queue.underruns + queue.skips + queue.overflows for queue in self._queues.values()))

    @property
    def latency_seconds(self) -> float:
        """From the microphone to the cleaned output, or to the canceller where there is none; less the canceller's."""
        seconds = self.streams[Role.MICROPHONE].line.latency_seconds
        if Role.CLEANED in self._queues:
            seconds += self._queues[Role.CLEANED].level_seconds + self.streams[Role.CLEANED].line.latency_seconds
        return float(seconds)
