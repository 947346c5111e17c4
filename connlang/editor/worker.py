"""The process that makes the complete checks, and the server's handle on it.

Compiling a large grammar takes seconds. In a thread it would halve the speed of every answer meanwhile. The
two sides exchange pickles over the worker's standard input and output, so it ends when the server does.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
import traceback
from collections.abc import Mapping
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue
from threading import Event, Lock, Thread
from typing import IO, NamedTuple

from connlang.base.errors import Diagnostic, Source
from connlang.base.gc_tuning import collect_seldom
from connlang.editor.checking import Checker, Findings, Superseded
from connlang.editor.documents import Document


class Request(NamedTuple):
    """The document to check, among the `texts` of all that are open."""

    path: Path
    suffix: str
    texts: Mapping[Path, str]


class Worker:
    """A handle on a new process, which answers in the order in which it is asked.

    The answer is None if a later request was for the same document, if the check has failed, or if the
    process has ended.
    """

    def __init__(self) -> None:
        command = [sys.executable, "-P", "-c", f"from {__name__} import work; work()"]
        no_window = getattr(subprocess, "CREATE_NO_WINDOW", 0)
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, creationflags=no_window
        )
        self._sender = ThreadPoolExecutor(max_workers=1)  # since a write waits while the pipe is full
        self._waiting: SimpleQueue[Future[Findings | None]] = SimpleQueue()
        self._is_silent = False  # whether its output has ended
        self._queueing = Lock()
        Thread(target=self._receive, daemon=True).start()

    @property
    def has_ended(self) -> bool:
        return self._is_silent or self._process.poll() is not None

    def submit(self, request: Request) -> Future[Findings | None]:
        answer: Future[Findings | None] = Future()
        with self._queueing:
            if self._is_silent:
                answer.set_result(None)
            else:
                self._waiting.put(answer)
                self._sender.submit(_send, request, self._process.stdin)
        return answer

    def _receive(self) -> None:
        assert self._process.stdout
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._answer(pickle.load(self._process.stdout))
        with self._queueing:
            self._is_silent = True
        while not self._waiting.empty():
            self._answer(None)

    def _answer(self, findings: Findings | None) -> None:
        """Gives the findings to the oldest request that has no answer yet."""
        with suppress(InvalidStateError):  # nobody waits for it any longer
            self._waiting.get().set_result(findings)

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()


def _send(message: object, stream: IO[bytes] | None) -> None:
    assert stream
    pickle.dump(message, stream)
    stream.flush()


def work() -> None:
    """Answers requests, in the worker's own process."""
    collect_seldom(100_000)  # every check leaves cycles
    requests: SimpleQueue[tuple[Request, Event]] = SimpleQueue()
    Thread(target=_listen, args=(requests,), daemon=True).start()
    checkers: dict[Path, Checker] = {}
    while True:
        (path, suffix, texts), superseded = requests.get()
        checkers = {other: each for other, each in checkers.items() if other in texts}
        checker, findings = checkers.setdefault(path, Checker(complete=True)), None
        try:
            if not superseded.is_set():
                found = checker.check(Document(path, suffix, texts[path]), texts, superseded)
                findings = replace(found, diagnostics=tuple(map(_without_text, found.diagnostics)))
        except Superseded:
            pass
        except Exception:  # a fault of connlang's own, which the next keystroke may not meet
            traceback.print_exc()
        _send(findings, sys.stdout.buffer)


def _listen(requests: SimpleQueue[tuple[Request, Event]]) -> None:
    latest: dict[Path, Event] = {}
    try:
        while True:
            request = pickle.load(sys.stdin.buffer)
            if request.path in latest:
                latest[request.path].set()
            latest[request.path] = Event()
            requests.put((request, latest[request.path]))
    finally:
        os._exit(0)  # the server has gone, so a check that is under way is of no use


def _without_text(diagnostic: Diagnostic) -> Diagnostic:
    """Returns the diagnostic without its file's text, which may be a whole corpus."""
    span = diagnostic.span
    return replace(diagnostic, span=span and replace(span, source=Source(span.source.name, "")))
