"""The suppressor's network in PyTorch, and its weights file."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from evolve_aec.dsp.suppressor.features import BAND_FEATURES, BANDS, FEATURES
from evolve_aec.dsp.suppressor.network import CONTEXT, EMBEDDING, LOCAL, MEMORY


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Linear(FEATURES, EMBEDDING)
        self.gru = nn.GRU(EMBEDDING, MEMORY)
        self.context = nn.Linear(MEMORY, CONTEXT * BANDS)
        self.local = nn.Linear(BAND_FEATURES + CONTEXT, LOCAL)
        self.output = nn.Linear(LOCAL, 1, bias=False)

    def forward(self, features: Tensor, memory: Tensor | None) -> tuple[Tensor, Tensor]:
        """Logits by frame, call and band."""
        states, last = self.gru(self.embed(features).relu(), memory)
        context = self.context(states).flatten(0, 1).unflatten(1, (CONTEXT, BANDS))
        own = features.flatten(0, 1)[:, : BAND_FEATURES * BANDS].unflatten(1, (BAND_FEATURES, BANDS))
        rows = torch.cat([own.transpose(0, 1), context.transpose(0, 1)]).flatten(1)
        hidden = torch.addmm(self.local.bias[:, None], self.local.weight, rows).relu()
        return (rows[BAND_FEATURES] + (self.output.weight @ hidden)[0]).view(*features.shape[:2], BANDS), last

    def _arrays(self) -> dict[str, Tensor]:
        gru = dict(self.gru.named_parameters())
        arrays = {"output": self.output.weight[0]}
        for name in ("embed", "context", "local"):
            arrays[name], arrays[f"{name}_bias"] = getattr(self, name).weight, getattr(self, name).bias
        for name, side in (("input_gates", "ih"), ("memory_gates", "hh")):
            arrays[name], arrays[f"{name}_bias"] = gru[f"weight_{side}_l0"], gru[f"bias_{side}_l0"]
        return {name: array.detach() for name, array in arrays.items()}

    def load(self, path: Path) -> None:
        with np.load(path, allow_pickle=False) as stored:
            for name, array in self._arrays().items():
                array.copy_(torch.from_numpy(stored[name]))

    def export(self, path: Path) -> None:
        np.savez(path, allow_pickle=False, **{name: a.numpy().astype(np.float16) for name, a in self._arrays().items()})
