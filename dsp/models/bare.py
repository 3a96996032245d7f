"""An echo model by itself, with no alignment, guard or suppressor: for the papers' experiments and for tests."""

import numpy as np
from numpy.typing import ArrayLike

from ..history import append
from ..machine.compiler import entry
from ..machine.pointers import call, copy, flush_denormals, restore_denormals, span, viewer
from ..machine.structs import Floats, address_of
from .link import MAX_BLOCK, Action, EchoModel, Link, take_action

_link_at = viewer(Link)


@entry
def _run(act: int, state: int, link_address: int, block: int, mic: Floats, ref: Floats, echo: Floats) -> None:
    link, mode = _link_at(link_address), flush_denormals()
    for start in range(0, len(mic), block):
        link.count = min(block, len(mic) - start)
        append(link.mic, span(mic, start, link.count))
        append(link.ref, span(ref, start, link.count))
        call(act, (state, link_address, Action.RUN.value))
        copy(link.echo, 0, echo, start, link.count)
    restore_denormals(mode)


class BareModel:
    def __init__(self, model: EchoModel, block: int, nonlinear: bool = True) -> None:
        if not 0 < block <= MAX_BLOCK:
            raise ValueError(f"block must be from 1 to {MAX_BLOCK}, not {block}")
        self.model, self.block, self.link = model, block, Link.allocate()
        self.link.adapt, self.link.nonlinear = True, nonlinear

    def echo(self, mic: ArrayLike, ref: ArrayLike) -> Floats:
        """The model's estimate, `latency_samples` late. A block model takes whole blocks only."""
        mic, ref = (np.array(signal, np.float32) for signal in (mic, ref))
        if mic.ndim != 1 or mic.shape != ref.shape or (len(mic) % self.block and not self.model.sample_by_sample):
            raise ValueError(f"mic {mic.shape} and ref {ref.shape} must be equally many blocks of {self.block}")
        echo = np.empty_like(mic)
        _run(self.model.act_address, address_of(self.model.state), address_of(self.link), self.block, mic, ref, echo)
        return echo

    def act(self, action: Action) -> None:
        take_action(self.model, self.link, action)
