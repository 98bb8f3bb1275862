"""Runs commands, and measures what they cost.

Linux counts a parent's peak memory in that of its child. So a command is measured from a small
process in between, which runs this file.
"""

import contextlib
import json
import os
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from harness.failure import Failure

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float
    finished: bool  # Else it was stopped at the time limit.


def output_of(command: Command, shown: Command | None = None, folder: Path | None = None) -> str:
    """`shown` stands for the command in a message."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, cwd=folder, check=False)
    except OSError as error:
        raise Failure(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode:
        words = shlex.join(map(str, shown or command))
        raise Failure(f"this command failed: {words[:300]}\n{done.stderr[:1500].rstrip()}")
    return done.stdout


def cost_of(command: Command, limit: float = 0) -> Cost:
    """Stops the command after `limit` seconds, unless that is 0. Paths must be absolute."""
    launcher = [sys.executable, "-S", "-m", "harness.process", str(limit)]
    return Cost(**json.loads(output_of([*launcher, *command], command, Path(__file__).parents[1])))


def launch(limit: float, command: list[str]) -> None:
    def stop(*_: object) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)

    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, process_group=0)
    for reason in (signal.SIGALRM, signal.SIGINT, signal.SIGTERM):
        signal.signal(reason, stop)
    signal.setitimer(signal.ITIMER_REAL, limit)
    _, status, usage = os.wait4(child.pid, 0)
    wall = time.perf_counter() - start
    child.returncode = os.waitstatus_to_exitcode(status)
    stopped = child.returncode == -signal.SIGKILL and 0 < limit <= wall
    if child.returncode and not stopped:
        sys.exit(f"its status was {child.returncode}")
    cost = Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, not stopped)
    print(json.dumps(asdict(cost)))


if __name__ == "__main__":
    launch(float(sys.argv[1]), sys.argv[2:])
