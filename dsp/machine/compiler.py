"""The ways a function is compiled. None of them may allocate: that is a compile error.

numba keys its cache on the file of the outermost function alone, so it goes stale when a callee changes. Ours is
keyed on every kernel source, and leaves the host program's own numba cache settings alone.
"""

import ctypes
import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching
from numba.core.ccallback import CFunc
from platformdirs import user_cache_path

from .linking import LinkOnlyCompiler

F = TypeVar("F", bound=Callable[..., Any])

_njit: Any = numba.njit
# NaN and infinity stay meaningful, since the chain has to recognise them in its input.
_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "no_rewrites": True,
    "error_model": "numpy",
    "fastmath": {"contract", "arcp", "nsz", "reassoc"},
}


@cache
def _fingerprint(*folders: Path) -> str:
    sources = (path.read_bytes() for folder in folders for path in sorted(folder.rglob("*.py")))
    return hashlib.sha256(b"".join(sources)).hexdigest()[:16]


class _Locator(caching._CacheLocator):
    def __init__(self, source: str) -> None:
        self._py_file = source
        folder, chain = Path(source).resolve().parent, Path(__file__).resolve().parents[1]
        self._stamp = _fingerprint(chain) if folder.is_relative_to(chain) else _fingerprint(chain, folder)

    @classmethod
    def from_function(cls, py_func: Callable[..., Any], py_file: str) -> "_Locator":  # pyright: ignore
        return cls(py_file)

    def get_cache_path(self) -> str:  # pyright: ignore
        return str(user_cache_path("evolve-aec") / "kernels" / self._stamp)

    def get_source_stamp(self) -> str:  # pyright: ignore
        return self._stamp

    def get_disambiguator(self) -> str:  # pyright: ignore
        return Path(self._py_file).parent.name


class _CacheImpl(caching.CompileResultCacheImpl):
    def __init__(self, function: Callable[..., Any]) -> None:
        source = inspect.getfile(function)
        self._lineno = function.__code__.co_firstlineno
        self._locator = _Locator(source)
        self._filename_base = self.get_filename_base(f"{Path(source).stem}.{function.__qualname__}", "")


class _Cache(caching.FunctionCache):
    _impl_class = _CacheImpl

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """numba's own first loads all that it can compile, SciPy included: a third of a warm start, and not needed."""
        with suppress(OSError):
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except OSError:  # a read-only home folder costs a compilation at each start, nothing more
            self.disable()


def kernel(function: F) -> F:
    """A function that only other compiled functions call."""
    return cast(
        F, _njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, pipeline_class=LinkOnlyCompiler, **_OPTIONS)(function)
    )


def view_kernel(function: F) -> F:
    """A kernel that returns a span, which numba allows only if the function is inlined before typing."""
    return cast(F, _njit(inline="always", **_OPTIONS)(function))


def entry(function: F) -> F:
    """A function that Python calls. It releases the GIL and is cached on disk."""
    dispatcher = _njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    dispatcher._cache = _Cache(function)
    return cast(F, dispatcher)


@cache
def native_address(function: Callable[..., Any], signature: Any = None) -> int:
    """Compile a function, or load it from the cache, and give the address of its C entry point.

    Without a signature it takes 64-bit integers and returns nothing, which is what `pointers.call` expects.
    """
    if signature is None:
        signature = numba.void(*[numba.int64] * len(inspect.signature(function).parameters))
    compiled: Any = CFunc(function, (signature.args, signature.return_type), {}, _OPTIONS)
    compiled._cache = _Cache(function)
    compiled.compile()
    _loaded.append(compiled)
    return cast(int, compiled.address)


_loaded: list[CFunc] = []  # machine code lives as long as its CFunc does


def call_from_python(function_address: int, *integers: int) -> None:
    """What `pointers.call` is to kernels."""
    ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * len(integers))(function_address)(*integers)


@cache
def entry_point(function: F, argument_types: tuple[Any, ...]) -> F:
    """Like `entry`, but without numba's dispatch on types, which is most of a short call. The caller checks them."""
    return cast(F, cast(Any, entry(function)).compile(argument_types))
