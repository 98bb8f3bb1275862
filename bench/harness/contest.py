"""Checks and times one case on kiln and on its peers, each peer in a worker."""

import ctypes
import importlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from harness import machine, timing
from harness.case import Case
from harness.failure import Failure
from harness.kiln import Kiln
from harness.options import Options
from harness.report import Cell, Report
from harness.worker import Worker
from peers import PEERS, Program, Unsuited

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4

loaded: list[Program] = []  # In a worker: the program of the current case.


def load(peer: str, case: Case, cache: Path) -> float | None:
    """In a worker. Returns its peak memory in MB, or None if the case is not for this peer."""
    loaded.clear()
    try:
        program = importlib.import_module(f"peers.{peer}").load(case, cache)
    except Unsuited:
        return None
    results = program.call()
    peak_mb = int(machine.field("self/status", "VmHWM").split()[0]) * 1024 / 1e6
    case.check(program.fetch(results))
    loaded.append(program)
    # From now on freed memory is kept, so that a call faults in no new pages. Nor does kiln's.
    ctypes.CDLL(None).mallopt(M_MMAP_MAX, 0)
    ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, -1)
    return peak_mb


def take_turn(seconds: float) -> float:
    return timing.median_seconds(loaded[0].call, seconds)


def allowed(options: Options, peers: Iterable[str]) -> list[str]:
    return [peer for peer in peers if options.peers is None or peer in options.peers]


@contextmanager
def workers_for(peers: Iterable[str]) -> Iterator[dict[str, Worker]]:
    with ExitStack() as stack:
        yield {peer: stack.enter_context(Worker()) for peer in peers}


@dataclass
class Outcome:
    seconds: dict[str, float] = field(default_factory=dict)
    # A worker's peak is the highest of all cases that it has run.
    peak_mb: dict[str, float] = field(default_factory=dict)
    failed: set[str] = field(default_factory=set)

    @property
    def ratio(self) -> float | None:
        """The fastest peer's time over kiln's."""
        theirs = [seconds for who, seconds in self.seconds.items() if who != "kiln"]
        return min(theirs) / self.seconds["kiln"] if theirs else None

    def cells(self, peers: Iterable[str], figures: dict[str, float]) -> list[Cell]:
        return ["failed" if who in self.failed else figures.get(who) for who in ["kiln", *peers]]


def contest(
    case: Case, workers: dict[str, Worker], method: timing.Method, options: Options, report: Report
) -> Outcome:
    kiln, outcome = Kiln(options), Outcome()
    outcome.peak_mb["kiln"] = kiln.check(case, "--no-cache").peak_mb
    turns = {"kiln": kiln.turn(case, method.seconds)}
    for peer, worker in workers.items():
        try:
            if peak_mb := worker.call(load, peer, case, options.cache):
                outcome.peak_mb[peer] = peak_mb
                turns[peer] = partial(worker.call, take_turn, method.seconds)
        except Failure as failure:
            report.miss(f"{PEERS[peer].title} on {case.name}: {failure}")
            outcome.failed.add(peer)
    outcome.seconds = timing.fastest(turns, method.rounds)
    return outcome
