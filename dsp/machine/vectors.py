"""Eight floats, real or complex, as one value inside kernels.

LLVM maps them to whatever the processor has (AVX, SSE, NEON), so hot loops are vectorised by construction and still
read like their equations. `+ - * /` work between vectors and with scalars; complex vectors have no `/`. Positions
count floats from the start of a contiguous array, and are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from .pointers import element_pointer, intrinsic

LANES = 8
Vector: TypeAlias = Any  # it exists only inside kernels

_INT32 = ir.IntType(32)
_FLOATS, _WORDS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(_INT32, LANES)
_PAIR = ir.ArrayType(_FLOATS, 2)
_FLAGS = ("contract", "nsz")


class _VectorType(types.Type):
    pass


_real, _complex = _VectorType("RealVector"), _VectorType("ComplexVector")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS if kind == _real else _PAIR)


def _shuffle(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(first, second, _WORDS(list(lanes)))


def _parts(context: Any, builder: Any, value: Any, kind: Any) -> list[Any]:
    """The real part and, if there is one, the imaginary part. A scalar fills every lane."""
    if kind == _complex:
        return [builder.extract_value(value, 0), builder.extract_value(value, 1)]
    if kind == _real:
        return [value]
    lane = builder.insert_element(_FLOATS(ir.Undefined), context.cast(builder, value, kind, types.float32), _INT32(0))
    return [_shuffle(builder, lane, lane, [0] * LANES)]


def _join(builder: Any, parts: list[Any]) -> Any:
    return parts[0] if len(parts) == 1 else cgutils.pack_array(builder, parts)


def _lowering(formula: Callable[..., list[Any]]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operands = [_parts(context, builder, value, kind) for value, kind in zip(args, signature.args, strict=True)]
        return _join(builder, formula(builder, *operands))

    return generate


def _sum(builder: Any, a: list[Any], b: list[Any]) -> list[Any]:
    return [builder.fadd(x, y, flags=_FLAGS) for x, y in zip(a, b, strict=True)]


def _difference(builder: Any, a: list[Any], b: list[Any]) -> list[Any]:
    return [builder.fsub(x, y, flags=_FLAGS) for x, y in zip(a, b, strict=True)]


def _product(builder: Any, a: list[Any], b: list[Any]) -> list[Any]:
    terms = [builder.fmul(x, y, flags=_FLAGS) for x in a for y in b]
    if len(terms) < 4:
        return terms
    return [builder.fsub(terms[0], terms[3], flags=_FLAGS), builder.fadd(terms[1], terms[2], flags=_FLAGS)]


def _quotient(builder: Any, a: list[Any], b: list[Any]) -> list[Any]:
    (divisor,) = b
    return [builder.fdiv(x, divisor, flags=_FLAGS) for x in a]


class _Arithmetic(AbstractTemplate):
    def generic(self, args: Any, _: Any) -> Any:
        if any(isinstance(kind, _VectorType) for kind in args):
            return (_complex if _complex in args else _real)(*args)


for _operations, _formula in (
    ((operator.add, operator.iadd), _sum),
    ((operator.sub, operator.isub), _difference),
    ((operator.mul, operator.imul), _product),
    ((operator.truediv, operator.itruediv), _quotient),
):
    for _operation in _operations:
        cast(Any, infer_global(_operation))(_Arithmetic)
        for _kinds in ((_VectorType, _VectorType), (_VectorType, types.Number), (types.Number, _VectorType)):
            lower_builtin(_operation, *_kinds)(_lowering(_formula))


def _unary(result: Any, formula: Callable[..., list[Any]]) -> Callable[[Any], Any]:
    return intrinsic(lambda _, a: ((result or a)(a), _lowering(formula)))


def _binary(result: Any, formula: Callable[..., list[Any]]) -> Callable[[Any, Any], Any]:
    return intrinsic(lambda _, a, b: ((result or a)(a, b), _lowering(formula)))


def _dot(builder: Any, a: list[Any], b: list[Any]) -> list[Any]:
    return _sum(builder, _product(builder, a[:1], b[:1]), _product(builder, a[1:], b[1:]))


def _square_root(builder: Any, a: list[Any]) -> list[Any]:
    prototype = ir.FunctionType(_FLOATS, [_FLOATS])
    return [builder.call(cgutils.get_or_insert_function(builder.module, prototype, f"llvm.sqrt.v{LANES}f32"), a)]


def _chooser(comparison: str) -> Callable[..., list[Any]]:
    return lambda builder, a, b: [builder.select(builder.fcmp_ordered(comparison, a[0], b[0]), a[0], b[0])]


def _rough_log2(builder: Any, a: list[Any]) -> list[Any]:
    bits = builder.sitofp(builder.bitcast(a[0], _WORDS), _FLOATS)
    return [builder.fsub(builder.fmul(bits, _FLOATS([2.0**-23] * LANES)), _FLOATS([126.957] * LANES))]


def _lane_picker(lanes: list[int]) -> Callable[[Any, Any], Any]:
    return _binary(None, lambda builder, a, b: [_shuffle(builder, x, y, lanes) for x, y in zip(a, b, strict=True)])


splat = _unary(_real, lambda builder, a: a)
"""splat(x): x in every lane."""
cvector = _binary(_complex, lambda builder, a, b: a + b)
"""cvector(re, im): from real vectors or scalars."""
real = _unary(_real, lambda builder, a: a[:1])
imag = _unary(_real, lambda builder, a: a[1:])
conj = _unary(_complex, lambda builder, a: [a[0], builder.fneg(a[1])])
power = _unary(_real, lambda builder, a: _dot(builder, a, a))
"""power(z): |z| squared."""
inner = _binary(_real, _dot)
"""inner(a, b): the real part of a conj(b)."""
sqrt = _unary(_real, _square_root)
rough_log2 = _unary(_real, _rough_log2)
"""rough_log2(x): exact to 0.05, for positive x."""
maximum = _binary(_real, _chooser(">"))
"""maximum(a, b): b wherever a is NaN; likewise minimum."""
minimum = _binary(_real, _chooser("<"))
reverse = _unary(None, lambda builder, a: [_shuffle(builder, x, x, reversed(range(LANES))) for x in a])
evens = _lane_picker(list(range(0, 2 * LANES, 2)))
"""evens(a, b): every other lane of a, then of b; odds takes the rest."""
odds = _lane_picker(list(range(1, 2 * LANES, 2)))


def interleavers(run: int) -> tuple[Callable[[Any, Any], Any], Callable[[Any, Any], Any]]:
    """Two kernel functions that give the halves of: `run` lanes of a, `run` lanes of b, the next of a, and so on."""
    lanes = [side + start + i for start in range(0, LANES, run) for side in (0, LANES) for i in range(run)]
    return _lane_picker(lanes[:LANES]), _lane_picker(lanes[LANES:])


def _reducer(formula: Callable[..., list[Any]]) -> Callable[[Any], Any]:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        value = args[0]
        for distance in (4, 2, 1):
            (value,) = formula(
                builder, [value], [_shuffle(builder, value, value, [i ^ distance for i in range(LANES)])]
            )
        return builder.extract_element(value, _INT32(0))

    return intrinsic(lambda _, vector: (types.float32(_real), generate))


total = _reducer(_sum)
"""total(v): the sum of a real vector's lanes."""
largest = _reducer(_chooser(">"))


def lane_operation(build: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel function of real vectors, from a function of LLVM's builder and their values."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return build(builder, *cgutils.unpack_tuple(builder, args[0]))

    return intrinsic(lambda _, *vectors: (_real(types.StarArgTuple.from_types(vectors)), generate))


def _pointers(context: Any, builder: Any, kind: Any, source: Any, position: Any) -> list[Any]:
    """Into an array, or into the `re` and `im` arrays of a struct."""
    if isinstance(kind, types.Record):
        starts = [cgutils.get_record_member(builder, source, kind.offset(f), ir.FloatType()) for f in ("re", "im")]
        elements = [builder.gep(start, [position]) for start in starts]
    else:
        elements = [element_pointer(context, builder, kind, source, position)]
    return [builder.bitcast(element, _FLOATS.as_pointer()) for element in elements]


def _vector_type(storage: Any) -> Any:
    if isinstance(storage, types.Record):
        return _complex
    if storage.dtype != types.float32 or storage.layout != "C":
        raise TypeError(f"vectors live in contiguous float32 arrays, not in {storage}")
    return _real


@intrinsic
def load(_: Any, source: Any, position: Any) -> Any:
    """load(array, position) is a real vector; load(struct with `re` and `im`, position) is a complex one."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return _join(builder, [builder.load(p, align=4) for p in _pointers(context, builder, source, *args)])

    return _vector_type(source)(source, types.int64), generate


@intrinsic
def store(_: Any, target: Any, position: Any, vector: Any) -> Any:
    """store(target, position, vector): the inverse of load."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        pointers = _pointers(context, builder, target, args[0], args[1])
        for part, pointer in zip(_parts(context, builder, args[2], vector), pointers, strict=True):
            builder.store(part, pointer, align=4)

    return types.void(target, types.int64, _vector_type(target)), generate
