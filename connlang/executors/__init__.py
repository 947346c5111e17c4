"""Two ways to run a graph: NumPy, the readable definition, and native code."""

from __future__ import annotations

from functools import cache, lru_cache

from connlang.base.errors import Diagnostic, Mistake, suggest, warn
from connlang.ir.executor import Executor
from connlang.ir.graph import Graph

BACKENDS = ("native", "numpy")
DTYPES = ("float32", "float64")


def usable_backend(wanted: str) -> str:
    """The back end asked for, unless it is native and llvmlite cannot load."""
    if wanted not in BACKENDS:
        raise Mistake(f"there is no back end `{wanted}`", hint=suggest(str(wanted), BACKENDS))
    if wanted == "numpy" or not _llvm_loads():
        return "numpy"
    if reason := same_bits_warning():
        _warn_once(reason)
    return wanted


def same_bits_warning() -> str | None:
    """Return why the native back end's weights on this machine may differ from others', if they may."""
    if not _llvm_loads():
        return "llvmlite cannot load here, so weights will differ from other machines' in their last digits"
    from connlang.executors.native import Processor

    if Processor.chosen().gives_same_bits:
        return None
    return (
        "this processor is neither ARM64 nor an x86 that reports FMA, "
        "so weights will differ from other machines' in their last digits"
    )


def check_dtype(dtype: str) -> str:
    if dtype not in DTYPES:
        raise Mistake(f"there is no precision `{dtype}`", hint=suggest(dtype, DTYPES))
    return dtype


@cache
def _warn_once(message: str) -> None:
    warn([Diagnostic(message, severity="warning")])


@cache
def _llvm_loads() -> bool:
    try:
        import llvmlite.binding  # noqa: F401
    except (ImportError, OSError) as error:
        message = f"llvmlite cannot load ({error}), so the slower NumPy back end is used"
        warn([Diagnostic(message, severity="warning")])
        return False
    return True


@lru_cache(maxsize=32)
def executor_for(graph: Graph, backend: str = "native", dtype: str = "float32") -> Executor:
    """Return an executor of the graph. It is kept, so a process compiles a model once for all subjects."""
    check_dtype(dtype)
    if usable_backend(backend) == "native":
        from connlang.executors.native import NativeExecutor

        return NativeExecutor(graph, dtype)
    from connlang.executors.numpy import NumpyExecutor

    return NumpyExecutor(graph, dtype)
