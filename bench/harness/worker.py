"""A process that runs functions on request, and is frozen in between.

Each peer lives in one. So no idle thread pool spins while another contender is timed, a peer's
memory is its own, and its crash is only its own failure.
"""

import contextlib
import ctypes
import multiprocessing
import os
import signal
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, ParamSpec, Self, TypeVar

from harness.failure import Failure

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

PR_SET_PDEATHSIG = 1
# Huge pages for large blocks, as kiln has for its own; and one heap, which `mallopt` can reach.
ALLOCATOR = "glibc.malloc.hugetlb=1:glibc.malloc.arena_max=1"


def serve(requests: Connection) -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)  # A frozen orphan would never end.
    os.setpgid(0, 0)  # To a shell, a job with a frozen process would look stopped.
    os.dup2(2, 1)  # Standard output is for the tables.
    os.environ["JAX_PLATFORMS"] = "cpu"
    while True:
        function, arguments, keywords = requests.recv()
        try:
            requests.send((function(*arguments, **keywords), None))
        except Exception as error:
            kind = "" if isinstance(error, Failure) else f"{type(error).__name__}: "
            requests.send((None, f"{kind}{error}"))


class Worker:
    """Starts at its first call, and again after a crash."""

    def __init__(self) -> None:
        self._process: Any = None

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._requests, theirs = context.Pipe()
        self._process = context.Process(target=serve, args=(theirs,), daemon=True)
        environment = os.environ.copy()
        os.environ["GLIBC_TUNABLES"] = ALLOCATOR
        self._process.start()
        os.environ.clear()
        os.environ.update(environment)
        theirs.close()

    def call(
        self,
        function: Callable[Arguments, Result],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Result:
        if not self._process:
            self._start()
        os.kill(self._process.pid, signal.SIGCONT)
        result: Result
        try:
            self._requests.send((function, arguments, keywords))
            result, error = self._requests.recv()
        except (EOFError, ConnectionError):
            self._process.join()
            status = self._process.exitcode
            self.close()
            raise Failure(f"a worker died in `{function.__name__}`, with status {status}") from None
        os.kill(self._process.pid, signal.SIGSTOP)
        if error is not None:
            raise Failure(error)
        return result

    def close(self) -> None:
        if self._process:
            self._process.kill()
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)  # A compiler that it has started.
            self._process.join()
            self._requests.close()
            self._process = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
