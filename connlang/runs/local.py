"""Runs subjects side by side on this machine."""

from __future__ import annotations

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from connlang.base.errors import RunFailure
from connlang.base.gc_tuning import collect_seldom, collect_young
from connlang.executors.threads import using_threads
from connlang.runs.job import run_subject
from connlang.runs.spec import Job, RunSpec
from connlang.runs.store.folder import RunFolder

Progress = Callable[[float, int], None]  # subjects done, of how many

_SAFE_PATH = "PYTHONSAFEPATH"  # keeps a new Python from importing modules out of the working folder
_WORKER_ENVIRONMENT = {
    _SAFE_PATH: "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",  # Apple's Accelerate
    # A large corpus is no leak, but loky would restart the worker for it, and lose its compiled code.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",
}
# In a worker, its end of the pipe for progress. A pipe can be handed over only as the process starts.
_TO_PARENT: ContextVar[Any] = ContextVar("to_parent")


def available_cores() -> int:
    from loky import cpu_count

    return int(cpu_count())


def run_locally(
    spec: RunSpec, folder: RunFolder, processes: int, progress: Progress, loss: Callable[[float], None]
) -> None:
    """Trains every unfinished subject, on that many processes.

    This process works too, and a worker gets a job only once it is ready, so a short run waits for no one.
    `loss` is told that of the subject which this process trains. Processes for which there is no job become
    threads.
    """
    jobs = spec.jobs()
    run = _LocalRun(spec, folder, jobs, progress, max(1, processes // max(1, len(jobs))))
    try:
        if (workers := min(processes, len(jobs)) - 1) > 0:
            with _safe_path():
                run.start_workers(workers)
        run.work(loss)
    finally:
        run.stop_workers()


@contextmanager
def _safe_path() -> Iterator[None]:
    """Sets `_SAFE_PATH` for the helper processes that loky starts, which take no environment from us."""
    before = os.environ.get(_SAFE_PATH)
    os.environ[_SAFE_PATH] = "1"
    try:
        yield
    finally:
        if before is None:
            del os.environ[_SAFE_PATH]
        else:
            os.environ[_SAFE_PATH] = before


class _LocalRun:
    """The jobs of a run, how far each has come, and the worker processes that share them with this one."""

    def __init__(
        self, spec: RunSpec, folder: RunFolder, jobs: Sequence[Job], progress: Progress, threads: int
    ) -> None:
        self.spec, self.folder, self.progress, self.threads = spec, folder, progress, threads
        self.waiting = deque(enumerate(jobs))
        self.shares, self.finished = np.zeros(len(jobs)), np.zeros(len(jobs), bool)
        self.errors: list[BaseException] = []
        self.changed, self.stopped = threading.Event(), threading.Event()
        self.pool: Any = None

    def start_workers(self, count: int) -> None:
        from multiprocessing import Pipe

        from loky import ProcessPoolExecutor

        # The workers share one pipe without a lock, since a message this short is written in one piece.
        reader, writer = Pipe(duplex=False)
        threading.Thread(target=self._read_progress, args=(reader, writer), daemon=True).start()
        self.pool = ProcessPoolExecutor(
            count, initializer=_start_worker, initargs=(os.getpid(), writer), env=_WORKER_ENVIRONMENT
        )
        for _ in range(count):
            ready = self.pool.submit(_prepare, self.folder.path.resolve())
            threading.Thread(target=self._feed_worker, args=(ready,), daemon=True).start()

    def _read_progress(self, reader: Any, writer: Any) -> None:
        with reader, writer:
            while not self.stopped.is_set():
                if reader.poll(0.1):
                    index, share = reader.recv()
                    self.shares[index] = share

    def _take_jobs(self) -> Iterator[tuple[int, Job]]:
        with suppress(IndexError):
            while True:
                yield self.waiting.popleft()

    def _feed_worker(self, ready: Any) -> None:
        try:
            ready.result()
            for index, job in self._take_jobs():
                self.pool.submit(_work, self.folder.path.resolve(), job, index, self.threads).result()
                self.finished[index] = True
                self.changed.set()
        except BaseException as error:
            self.errors.append(error)
            self.changed.set()

    def work(self, loss: Callable[[float], None]) -> None:
        for index, job in self._take_jobs():
            with using_threads(self.threads):
                run_subject(self.spec, job, self.folder.store, partial(self._advance, index), loss)
            self.finished[index] = True
            if self.waiting:
                collect_young()
        while not self.finished.all():
            self._report()
            self.changed.wait(0.2)
            self.changed.clear()
        self.progress(float(len(self.shares)), len(self.shares))

    def _advance(self, index: int, share: float) -> None:
        self.shares[index] = share
        self._report()

    def _report(self) -> None:
        if self.errors:
            from loky import BrokenProcessPool

            if isinstance(self.errors[0], BrokenProcessPool):
                raise RunFailure("a worker process was killed, perhaps for want of memory: try fewer jobs")
            raise self.errors[0]
        self.progress(float(np.maximum(self.shares, self.finished).sum()), len(self.shares))

    def stop_workers(self) -> None:
        self.waiting.clear()
        try:
            if self.pool:
                self.pool.shutdown(kill_workers=True)
        finally:
            self.stopped.set()


def _start_worker(parent: int, to_parent: Any) -> None:
    """Sets a worker up to leave Ctrl-C to its parent, and to end when the parent and its lock are gone."""
    import psutil

    def leave_with_parent() -> None:
        with suppress(psutil.Error):
            process, pause = psutil.Process(parent), threading.Event()
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                pause.wait(0.1)
        os._exit(1)

    collect_seldom()
    _TO_PARENT.set(to_parent)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_with_parent, daemon=True).start()


@lru_cache(maxsize=1)
def _spec(path: Path) -> RunSpec:
    manifest = RunFolder(path).manifest()
    return RunSpec(manifest, RunFolder(path).snapshot(manifest.sources))


def _prepare(path: Path) -> None:
    _ = _spec(path).columns


def _work(path: Path, job: Job, index: int, threads: int) -> None:
    to_parent = _TO_PARENT.get()
    with using_threads(threads):
        run_subject(_spec(path), job, RunFolder(path).store, lambda share: to_parent.send((index, share)))
    collect_young()
