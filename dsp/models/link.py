"""The one interface between the chain and an echo model.

A model is a state struct and a function `act(state_address, link_address, action)`, compiled by itself.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated, Protocol

import numpy as np

from ..fft import MAX_BINS
from ..history import History
from ..machine.compiler import call_from_python
from ..machine.structs import Floats, Struct, address_of

MAX_BLOCK = MAX_BINS
MAX_REACH_SAMPLES = 74 * MAX_BLOCK
"""How far back a model may read `ref`. This much is rewritten when the delay jumps."""


class Action(IntEnum):
    RUN = 0
    """Write `count` samples of `echo` for the newest samples of `ref` and `mic`, and learn from them if `adapt`."""
    REALIGN = 1
    """The room is as it was, but `ref` was rewritten `shift_blocks` later: move the response that much earlier."""
    RESTART = 2
    """`ref` was rewritten for an echo that the model has not seen: forget the response."""
    SAVE = 3
    """Cancellation is good: keep a copy of the response."""
    RESTORE = 4
    """The delay jumped, and `ref` was rewritten `moved_samples` later to follow it: go back to the copy."""


class Link(Struct):
    # Written by the chain.
    count: int  # a whole block, or for a sample-by-sample model anything up to the block's end
    nonlinear: bool
    adapt: bool
    double_talk: bool  # the chain's diagnosis of the previous block
    is_hiss: bool  # likewise: the far end sends only the noise of its line
    shift_blocks: int
    moved_samples: int
    onset: int  # taps of lead-in before the echo starts; 0 until the delay is known
    ref: History
    mic: History  # less its DC offset
    # Written by the model.
    echo: Annotated[Floats, MAX_BLOCK]  # for the microphone of `latency_samples` ago
    measures_shift: bool  # set by a model whose estimate follows the error too closely to show the timing
    shift: float  # then: by how many samples its response moved later in this block
    n1: int  # sizes and weights that a model does not have stay at -1
    n2: int
    w: int
    mixing: Annotated[Floats, 4]  # smoothed weights of the smaller candidates: m1, mA, mB, mW
    curve_share: float  # how much of the saturation curve is in use
    nonlinear_gain_db: float  # how much louder the error would now be without the nonlinear terms


@dataclass(frozen=True)
class Learnt:
    """What a model has learnt, for display. Parts that it does not have are None."""

    response: np.ndarray | None = None
    """The linear kernel at the filter's rate, lead-in included."""
    quadratic: np.ndarray | None = None
    """The quadratic kernel: row w weighs x(k-n) x(k-n-w)."""
    curve: tuple[np.ndarray, np.ndarray] | None = None
    """The saturation curve, as reference values and what the loudspeaker makes of them."""
    band_edges_hz: np.ndarray | None = None
    crossbands: np.ndarray | None = None
    """K in each band."""
    quadratic_bands: np.ndarray | None = None
    """gamma in each band."""


class EchoModel(Protocol):
    """Built as `Model(filter_rate, block, parameters)`. Blocks are 128 samples, or 64 at low rates."""

    @property
    def state(self) -> Struct: ...

    @property
    def act_address(self) -> int: ...

    @property
    def latency_samples(self) -> int:
        """How far `echo` lags `mic`, not counting the wait for a whole block."""
        ...

    @property
    def sample_by_sample(self) -> bool: ...

    def learnt(self, link: Link) -> Learnt:
        """Safe from any thread while the model runs: at worst the picture mixes two neighbouring blocks."""
        ...


def take_action(model: EchoModel, link: Link, action: Action) -> None:
    """From Python."""
    call_from_python(model.act_address, address_of(model.state), address_of(link), action)
