"""The network, from features to a logit for each band.

    features -> dense, ReLU -> GRU -> dense: a few context values for each band
    a band's own features and its context -> a tiny net that all bands share -> its logit

The recurrent part decides who is talking; the shared part keeps the detail between harmonics, which would not fit
through it. Band gains from a GRU follow Valin (2018); the shared part is ours.
"""

from functools import cache
from importlib.resources import files
from typing import Annotated, Any

import numpy as np

from ..machine.compiler import kernel
from ..machine.matrices import multiply, pack, packed_size
from ..machine.pointers import whole
from ..machine.structs import Floats, Struct
from ..machine.vectors import LANES, load, maximum, minimum, splat, store
from .features import BAND_FEATURES, BANDS, FEATURES

EMBEDDING, MEMORY, CONTEXT, LOCAL = 128, 192, 4, 8
WEIGHTS_FILE = "weights.npz"

_LAYERS = ("embed", "input_gates", "memory_gates", "context")


class Weights(Struct):
    embed: Annotated[Floats, packed_size(EMBEDDING, FEATURES)]
    input_gates: Annotated[Floats, packed_size(3 * MEMORY, EMBEDDING)]
    memory_gates: Annotated[Floats, packed_size(3 * MEMORY, MEMORY)]
    context: Annotated[Floats, packed_size(CONTEXT * BANDS, MEMORY)]
    local: Annotated[Floats, LOCAL, BAND_FEATURES + CONTEXT]
    local_bias: Annotated[Floats, LOCAL]
    output: Annotated[Floats, LOCAL]


class Activations(Struct):
    embedding: Annotated[Floats, EMBEDDING]
    input_gates: Annotated[Floats, 3 * MEMORY]
    memory_gates: Annotated[Floats, 3 * MEMORY]
    memory: Annotated[Floats, MEMORY]
    context: Annotated[Floats, CONTEXT * BANDS]
    logits: Annotated[Floats, BANDS]
    scratch: Annotated[Floats, FEATURES]


def pack_weights(arrays: Any) -> Weights:
    weights = Weights.allocate()
    for layer in _LAYERS:
        getattr(weights, layer)[:] = pack(arrays[layer], arrays[f"{layer}_bias"])
    weights.local[:], weights.local_bias[:], weights.output[:] = arrays["local"], arrays["local_bias"], arrays["output"]
    return weights


@cache
def shipped_weights() -> Weights:
    with (files(__package__ or "") / WEIGHTS_FILE).open("rb") as file:
        return pack_weights(np.load(file, allow_pickle=False))


@kernel
def _tanh(x: Any) -> Any:
    """Lambert's continued fraction, exact to 1e-4."""
    x = minimum(maximum(x, -4.97), 4.97)
    square = x * x
    return (
        x
        * (((square + 378) * square + 17325) * square + 135135)
        / (((square * 28 + 3150) * square + 62370) * square + 135135)
    )


@kernel
def sigmoid(x: Any) -> Any:
    return _tanh(x * 0.5) * 0.5 + 0.5


@kernel
def infer(weights: Weights, state: Activations, features: Floats) -> None:
    embedding, memory, scratch = whole(state.embedding), whole(state.memory), whole(state.scratch)
    given, kept = whole(state.input_gates), whole(state.memory_gates)
    multiply(whole(weights.embed), whole(features), embedding, scratch)
    for i in range(0, EMBEDDING, LANES):
        store(embedding, i, maximum(load(embedding, i), 0))
    multiply(whole(weights.input_gates), embedding, given, scratch)
    multiply(whole(weights.memory_gates), memory, kept, scratch)
    for i in range(0, MEMORY, LANES):
        reset, hold = sigmoid(load(given, i) + load(kept, i)), sigmoid(load(given, MEMORY + i) + load(kept, MEMORY + i))
        candidate = _tanh(load(given, 2 * MEMORY + i) + reset * load(kept, 2 * MEMORY + i))
        store(memory, i, candidate + hold * (load(memory, i) - candidate))
    multiply(whole(weights.context), memory, whole(state.context), scratch)
    for b in range(0, BANDS, LANES):
        logit = load(state.context, b)
        for unit in range(LOCAL):
            summed = splat(weights.local_bias[unit])
            for row in range(BAND_FEATURES):
                summed += load(features, row * BANDS + b) * weights.local[unit, row]
            for row in range(CONTEXT):
                summed += load(state.context, row * BANDS + b) * weights.local[unit, BAND_FEATURES + row]
            logit += maximum(summed, 0) * weights.output[unit]
        store(state.logits, b, logit)
