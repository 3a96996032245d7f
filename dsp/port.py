"""How compiled callers, such as an audio callback, drive a canceller without compiling the chain into themselves."""

from .machine.compiler import kernel
from .machine.pointers import address, call
from .machine.structs import Floats, Struct
from .stats import Report


class Controls(Struct):
    """Read once a block or more, so any thread may set them. Every change fades in."""

    nonlinear: bool
    suppress: bool  # ignored by a canceller built without the suppressor
    bypass: bool  # the microphone passes with the usual latency, and learning goes on
    frozen: bool  # nothing is learnt
    strength: float  # of the suppressor, from 0 to 1


class Port(Struct):
    controls: Controls
    report: Report
    chain_address: int
    process_address: int


@kernel
def process(port: Port, mic: Floats, ref: Floats, out: Floats) -> None:
    """Cancel len(mic) samples. All three are contiguous and that long."""
    call(port.process_address, (port.chain_address, address(mic), address(ref), address(out), len(mic)))
