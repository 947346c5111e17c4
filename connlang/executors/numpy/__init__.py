"""The NumPy executor: the readable definition of what a graph computes."""

from connlang.executors.numpy.executor import NumpyExecutor

__all__ = ["NumpyExecutor"]
