"""Fixed storage with named fields, shared by Python and kernels.

    class Meter(Struct):
        level: f32
        history: Annotated[Floats, 4, 128]
        parts: Annotated[list[Part], 3]

`Meter.allocate()` is a zeroed NumPy record. Kernels receive it, and the structs inside it, as plain pointers.
"""

from typing import Annotated, Any, ClassVar, Self, TypeAlias, cast, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

f32: TypeAlias = Annotated[float, np.float32]
Floats: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]

_CACHE_LINE = 64
_SCALARS: dict[Any, Any] = {float: np.float64, f32: np.float32, int: np.int64, bool: np.bool_}
_ELEMENTS: dict[Any, Any] = {Floats: np.float32, Doubles: np.float64}


def _field_dtype(hint: Any) -> np.dtype[Any]:
    if hint in _SCALARS:
        return np.dtype(_SCALARS[hint])
    if get_origin(hint) is not Annotated:
        return hint.dtype
    container, *shape = get_args(hint)
    element = _ELEMENTS[container] if container in _ELEMENTS else get_args(container)[0].dtype
    return np.dtype((element, tuple(shape)))


def _alignment(dtype: np.dtype[Any]) -> int:
    """Anything that fills a cache line starts on one, so that no vector load straddles two."""
    return _CACHE_LINE if dtype.itemsize >= _CACHE_LINE else min(8, dtype.base.itemsize)


class Struct:
    dtype: ClassVar[np.dtype[Any]]

    def __init_subclass__(cls) -> None:
        hints = get_type_hints(cls, include_extras=True)
        fields = {name: _field_dtype(hint) for name, hint in hints.items() if name != "dtype"}
        offsets, size = [], 0
        for dtype in fields.values():
            size += -size % _alignment(dtype)
            offsets.append(size)
            size += dtype.itemsize
        size += -size % (_CACHE_LINE if size > _CACHE_LINE else 8)
        layout = {"names": list(fields), "formats": list(fields.values()), "offsets": offsets, "itemsize": size}
        cls.dtype = np.dtype((np.record, np.dtype(cast(Any, layout))))

    @classmethod
    def allocate(cls) -> Self:
        memory = np.empty(cls.dtype.itemsize + _CACHE_LINE, np.uint8)
        memory.fill(0)  # touches every page now, so that the audio thread never faults one in
        start = -memory.ctypes.data % _CACHE_LINE
        return cast(Self, memory[start : start + cls.dtype.itemsize].view(cls.dtype)[0])


def address_of(record: Struct) -> int:
    """Where a struct lives. The caller keeps the struct alive for as long as the address is in use."""
    return np.frombuffer(cast(Any, record).data, np.uint8).ctypes.data
