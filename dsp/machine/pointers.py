"""Addresses, atomics and the floating-point mode, for use inside kernels. Nothing here checks bounds."""

import platform
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _intrinsic
from numba.np.arrayobj import populate_array

from .compiler import view_kernel
from .structs import Floats, Struct

S = TypeVar("S", bound=Struct)

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_FLUSH_DENORMALS = 0x8040
_IS_X86 = platform.machine().lower() in ("x86_64", "amd64")


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """numba's decorator, typed as its result is called: without the typing context."""
    return _intrinsic(definition)


def element_pointer(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


def viewer(struct: type[S]) -> Callable[[int], S]:
    """A kernel function that reads an address as the given struct."""
    record = numba.from_dtype(struct.dtype)

    @intrinsic
    def view(_: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
            return builder.inttoptr(args[0], context.get_value_type(record))

        return record(types.int64), generate

    return view


@intrinsic
def address(_: Any, target: Any) -> Any:
    """address(struct or array): where it starts."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        is_array = isinstance(target, types.Array)
        pointer = element_pointer(context, builder, target, args[0], _INT64(0)) if is_array else args[0]
        return builder.ptrtoint(pointer, _INT64)

    return types.int64(target), generate


def _float_view(context: Any, builder: Any, pointer: Any, count: Any) -> Any:
    array = context.make_array(types.float32[::1])(context, builder)
    populate_array(array, data=pointer, shape=[count], strides=[_INT64(4)], itemsize=_INT64(4), meminfo=None)
    return array._getvalue()


@intrinsic
def _floats_at(_: Any, address: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return _float_view(context, builder, builder.inttoptr(args[0], ir.FloatType().as_pointer()), args[1])

    return types.float32[::1](types.int64, types.int64), generate


@intrinsic
def _span(_: Any, array: Any, start: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return _float_view(context, builder, element_pointer(context, builder, array, args[0], args[1]), args[2])

    return types.float32[::1](array, types.int64, types.int64), generate


floats_at: Callable[[int, int], Floats] = _floats_at
"""floats_at(address, count): that memory as an array."""

span: Callable[[Floats, int, int], Floats] = _span
"""span(array, start, count): an unchecked slice. All spans have one type, so a kernel that takes them compiles once."""


@view_kernel
def whole(array: Floats) -> Floats:
    """All of a struct's array, as a span."""
    return span(array, 0, len(array))


@intrinsic
def _copy(_: Any, source: Any, start: Any, target: Any, position: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        origin = element_pointer(context, builder, source, args[0], args[1])
        destination = element_pointer(context, builder, target, args[2], args[3])
        cgutils.raw_memmove(builder, destination, origin, args[4], 4)

    return types.void(source, types.int64, target, types.int64, types.int64), generate


copy: Callable[[Floats, int, Floats, int, int], None] = _copy
"""copy(source, start, target, position, count): the two may overlap."""


def _bytes_of(context: Any, builder: Any, kind: Any, value: Any) -> tuple[Any, Any]:
    if isinstance(kind, types.Record):
        return value, _INT64(kind.size)
    array = context.make_array(kind)(context, builder, value)
    return array.data, builder.mul(array.nitems, array.itemsize)


@intrinsic
def clear(_: Any, target: Any) -> Any:
    """clear(struct or contiguous array): all zeros."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        cgutils.memset(builder, *_bytes_of(context, builder, target, args[0]), 0)

    return types.void(target), generate


@intrinsic
def assign(_: Any, target: Any, source: Any) -> Any:
    """assign(target, source): copy a whole struct or contiguous array over another of its size."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        destination, size = _bytes_of(context, builder, target, args[0])
        cgutils.raw_memmove(builder, destination, _bytes_of(context, builder, source, args[1])[0], size, 1)

    return types.void(target, source), generate


@intrinsic
def call(_: Any, function: Any, arguments: Any) -> Any:
    """call(address, (integers...)): run a function that `native_address` compiled separately."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        values = zip(cgutils.unpack_tuple(builder, args[1]), arguments, strict=True)
        integers = [context.cast(builder, value, kind, types.int64) for value, kind in values]
        prototype = ir.FunctionType(ir.VoidType(), [_INT64] * len(integers))
        builder.call(builder.inttoptr(args[0], prototype.as_pointer()), integers)

    return types.void(types.int64, arguments), generate


class Counter(Struct):
    """A position that one thread advances and another reads."""

    value: int


@intrinsic
def load_acquire(_: Any, counter: Any) -> Any:
    """load_acquire(counter): its value, and everything written before it was stored."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load_atomic(builder.bitcast(args[0], _INT64.as_pointer()), "acquire", 8)

    return types.int64(counter), generate


@intrinsic
def store_release(_: Any, counter: Any, value: Any) -> Any:
    """store_release(counter, value): publish the value after everything written so far."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        builder.store_atomic(args[1], builder.bitcast(args[0], _INT64.as_pointer()), "release", 8)

    return types.void(counter, types.int64), generate


def _mxcsr(builder: Any, instruction: str, value: Any) -> Any:
    slot = cgutils.alloca_once(builder, _INT32)
    builder.store(value, slot)
    if _IS_X86:
        prototype = ir.FunctionType(ir.VoidType(), [slot.type])
        builder.call(cgutils.get_or_insert_function(builder.module, prototype, f"llvm.x86.sse.{instruction}"), [slot])
    return builder.load(slot)


@intrinsic
def flush_denormals(_: Any) -> Any:
    """flush_denormals(): treat denormals as zero on x86, where they are slow. Gives the mode to restore."""

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        mode = _mxcsr(builder, "stmxcsr", _INT32(0))
        _mxcsr(builder, "ldmxcsr", builder.or_(mode, _INT32(_FLUSH_DENORMALS)))
        return mode

    return types.int32(), generate


@intrinsic
def restore_denormals(_: Any, mode: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        _mxcsr(builder, "ldmxcsr", args[0])

    return types.void(types.int32), generate
