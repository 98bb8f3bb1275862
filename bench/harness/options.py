"""The flags that all suites take."""

import argparse
import os
import re
from collections.abc import Iterable
from pathlib import Path

from harness.timing import Method

ROOT = Path(__file__).resolve().parents[2]


class Options(argparse.Namespace):
    kiln: Path
    flags: list[str]  # For kiln.
    threads: int
    cases: list[str] | None
    filter: str
    peers: list[str] | None
    rounds: int | None
    seconds: float | None
    json: Path | None
    cache: Path

    def chosen(self, cases: Iterable[str]) -> list[str]:
        """Of a suite's own cases."""
        return [case for case in self.cases or cases if re.search(self.filter, case)]

    def method(self, rounds: int = 3, seconds: float = 0.2) -> Method:
        """A suite's own, unless flags say otherwise."""
        return Method(self.rounds or rounds, self.seconds or seconds)


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def duration(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise ValueError(text)
    return float(text)


def pattern(text: str) -> str:
    try:
        return re.compile(text).pattern
    except re.error as error:
        raise ValueError(text) from error


def names(text: str) -> list[str]:
    return [name for name in text.split(",") if name]


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    cores = len(os.sched_getaffinity(0))
    add("--threads", type=positive, default=cores, metavar="N", help="cores; the default is all")
    add("--filter", type=pattern, default="", metavar="REGEX", help="only the cases that match")
    add("--cases", type=names, metavar="A,B", help="these instead of the suite's own")
    add("--peers", type=names, metavar="A,B", help="only these peers")
    add("--rounds", type=positive, metavar="N", help="turns of each contender")
    add("--seconds", type=duration, metavar="S", help="of each turn")
    add("--json", type=Path, metavar="FILE", help="also write the tables there, unrounded")
    add("--kiln", type=Path, default=ROOT / "build/bin/kiln", metavar="PATH")
    cache = Path(os.environ.get("KILN_BENCH_CACHE") or ROOT / "build/bench").resolve()
    parser.set_defaults(cache=cache, flags=[])
