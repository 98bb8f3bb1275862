"""The systems that kiln is timed beside, each with its best settings.

A module that runs cases has `load(case, cache) -> Program`, and is imported only in a worker.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from harness.failure import Failure


@dataclass(frozen=True)
class Peer:
    title: str
    package: str


PEERS = {
    "xla": Peer("XLA", "jax"),
    "pytorch": Peer("PyTorch", "torch"),
    "openblas": Peer("OpenBLAS", "numpy"),
    "iree": Peer("IREE", "iree-base-compiler"),
    "ort": Peer("ONNX Runtime", "onnxruntime"),
}


@dataclass(frozen=True)
class Program:
    """A case that is compiled, and whose inputs are where the peer wants them."""

    call: Callable[[], Any]  # Returns when the work is done.
    fetch: Callable[[Any], Iterable[Any]] = lambda result: [result]  # Its results, as arrays.


class Unsuited(Exception):
    """The peer does not compete in this case."""


def versions(peers: Iterable[str]) -> str:
    packages = dict.fromkeys(PEERS[peer].package for peer in peers)
    try:
        return ", ".join(f"{package} {version(package)}" for package in packages) or "none"
    except PackageNotFoundError as error:
        raise Failure(f"{error.name} is not installed; --peers leaves a peer out") from error
