"""Times contenders in turns, so that a machine whose speed drifts treats them alike."""

import random
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

Result = TypeVar("Result")
Call = Callable[[], Any]
Clock = Callable[[Call], float]  # Makes the call, and gives its seconds.


@dataclass(frozen=True)
class Method:
    rounds: int  # In each, every contender has one turn.
    seconds: float  # Of a turn.


def timed(call: Call) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def repeat(call: Call, seconds: float, clock: Clock = timed) -> list[float]:
    """The time of each call. There is at least one."""
    end, times = time.perf_counter() + seconds, [clock(call)]
    while time.perf_counter() < end:
        times.append(clock(call))
    return times


def median_seconds(call: Call, seconds: float, clock: Clock = timed) -> float:
    """One turn, after a warm-up as long as that of `kiln bench`."""
    repeat(call, seconds / 5, clock)
    return statistics.median(repeat(call, seconds, clock))


def interleave(turns: Mapping[str, Callable[[], Result]], rounds: int) -> dict[str, list[Result]]:
    """What each turn returned. The order changes, since a turn inherits the last one's caches."""
    results: dict[str, list[Result]] = {name: [] for name in turns}
    for seed in range(rounds):
        for name in random.Random(seed).sample(list(turns), len(turns)):
            results[name].append(turns[name]())
    return results


def fastest(turns: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """Each contender's best turn: other work on the machine can only slow one down."""
    return {name: min(times) for name, times in interleave(turns, rounds).items()}
