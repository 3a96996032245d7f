"""A matrix times a vector, in integers. Reading the weights is most of the cost, so each takes one byte.

A 16-bit lane holds the weights of two outputs. The whole lane serves as the first, its low byte shifted up as the
second. Inputs are rounded to 11 bits, and x86 multiplies and adds sixteen such pairs in one instruction. The integers
travel in float arrays and vectors, as bit patterns.
"""

from typing import Any

import numpy as np
from llvmlite import ir

from .compiler import kernel
from .structs import Floats
from .vectors import LANES, lane_operation, largest, load, maximum, splat, store

TILE = 8 * LANES
"""Outputs that are summed in registers together. Their number is a multiple of this."""

_LARGEST_INPUT = 1023
_LARGEST_WEIGHT = 126 * 256  # a step of room for rounding
_LARGEST_SUM = 0.9 * 2**31

_FLOATS, _WORDS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)
_HALVES, _PRODUCTS = ir.VectorType(ir.IntType(16), 2 * LANES), ir.VectorType(ir.IntType(32), 2 * LANES)


def _padded(inputs: int) -> int:
    return inputs + -inputs % (2 * LANES)


def packed_size(outputs: int, inputs: int) -> int:
    return outputs * (2 + _padded(inputs) // 4)


def pack(matrix: np.ndarray, bias: np.ndarray) -> Floats:
    """The bias, each output's scale, and the weights in the order that `multiply` reads them."""
    weights = np.pad(matrix.astype(float), ((0, 0), (0, _padded(matrix.shape[1]) - matrix.shape[1])))
    sizes = np.abs(weights)
    scales = np.maximum(sizes.max(axis=1) / _LARGEST_WEIGHT, sizes.sum(axis=1) * _LARGEST_INPUT / _LARGEST_SUM)
    steps = weights / scales.clip(1e-30)[:, None] / 256
    tiles = steps.reshape(-1, TILE // LANES // 2, 2, LANES, weights.shape[1] // LANES // 2, 2, LANES)
    second, first = tiles.transpose(2, 0, 4, 6, 1, 3, 5)
    low = second.round().astype(np.int16) & 0xFF
    lanes = ((first - low / 256).round().astype(np.int16) << 8 | low).ravel()
    return np.concatenate([bias.astype(np.float32), scales.astype(np.float32), lanes.view(np.float32)])


@lane_operation
def _paired(builder: Any, low: Any, high: Any) -> Any:
    """Two floats a lane, each already raised by 1.5 * 2^23, which leaves its nearest integer in the low bits."""
    low, high = builder.bitcast(low, _WORDS), builder.bitcast(high, _WORDS)
    pair = builder.or_(builder.and_(low, _WORDS([0xFFFF] * LANES)), builder.shl(high, _WORDS([16] * LANES)))
    return builder.bitcast(pair, _FLOATS)


@lane_operation
def _low_bytes(builder: Any, weights: Any) -> Any:
    return builder.bitcast(builder.shl(builder.bitcast(weights, _HALVES), _HALVES([8] * 2 * LANES)), _FLOATS)


@lane_operation
def _add_products(builder: Any, sums: Any, weights: Any, inputs: Any) -> Any:
    products = builder.mul(*(builder.sext(builder.bitcast(v, _HALVES), _PRODUCTS) for v in (weights, inputs)))
    halves = (builder.shuffle_vector(products, products, _WORDS(list(range(i, 2 * LANES, 2)))) for i in (0, 1))
    return builder.bitcast(builder.add(builder.bitcast(sums, _WORDS), builder.add(*halves)), _FLOATS)


@lane_operation
def _as_floats(builder: Any, sums: Any) -> Any:
    return builder.sitofp(builder.bitcast(sums, _WORDS), _FLOATS)


@kernel
def _round_inputs(inputs: Floats, pairs: Floats) -> float:
    """Gives the size of one step."""
    peak = splat(1e-20)
    for i in range(0, len(inputs), LANES):
        peak = maximum(maximum(load(inputs, i), load(inputs, i) * -1), peak)
    scale, rounder = _LARGEST_INPUT / largest(peak), 1.5 * 2**23
    for i in range(0, len(inputs), 2 * LANES):
        high = load(inputs, i + LANES) if i + LANES < len(inputs) else splat(0)
        store(pairs, i // 2, _paired(load(inputs, i) * scale + rounder, high * scale + rounder))
    return 1 / scale


@kernel
def multiply(packed: Floats, inputs: Floats, outputs: Floats, scratch: Floats) -> None:
    """outputs = matrix inputs + bias. The inputs are whole vectors, and `scratch` is as long as they are."""
    step, position = _round_inputs(inputs, scratch), 2 * len(outputs)
    for start in range(0, len(outputs), TILE):
        a = b = c = d = e = f = g = h = splat(0)
        for i in range((len(inputs) + LANES) // (2 * LANES) * LANES):
            x = splat(scratch[i])
            ab, cd = load(packed, position), load(packed, position + LANES)
            ef, gh = load(packed, position + 2 * LANES), load(packed, position + 3 * LANES)
            a, b = _add_products(a, _low_bytes(ab), x), _add_products(b, ab, x)
            c, d = _add_products(c, _low_bytes(cd), x), _add_products(d, cd, x)
            e, f = _add_products(e, _low_bytes(ef), x), _add_products(f, ef, x)
            g, h = _add_products(g, _low_bytes(gh), x), _add_products(h, gh, x)
            position += TILE // 2
        for j, sums in enumerate((a, b, c, d, e, f, g, h)):
            k = start + j * LANES
            store(outputs, k, _as_floats(sums) * load(packed, len(outputs) + k) * step + load(packed, k))
