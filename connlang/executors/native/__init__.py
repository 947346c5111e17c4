"""The native executor: a graph as vectorised machine code, made through LLVM with no compiler installed."""

from connlang.executors.native.executor import NativeExecutor
from connlang.executors.native.machine import Processor

__all__ = ["NativeExecutor", "Processor"]
