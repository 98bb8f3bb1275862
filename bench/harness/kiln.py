"""Runs kiln through its command line."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from harness.case import Case, scratch_folder
from harness.failure import Failure
from harness.options import Options
from harness.process import Cost, cost_of, output_of


class Kiln:
    """With the user's flags and these. A model is a file, or a case with its inputs."""

    def __init__(self, options: Options, *flags: str) -> None:
        self._program = options.kiln.resolve()
        self._flags = ["--quiet", *options.flags, *flags]

    def command(self, verb: str, model: Case | Path, *flags: str) -> list[str]:
        """kiln takes a thread for each core that it is confined to."""
        if isinstance(model, Case):
            return self.command(verb, model.program, *flags, *model.input_flags)
        return [str(self._program), verb, str(model), *self._flags, *flags]

    def report(self, verb: str, model: Case | Path, *flags: str) -> Any:
        return json.loads(output_of(self.command(verb, model, "--json", *flags)))

    def bench(self, model: Case | Path, seconds: float) -> Any:
        return self.report("bench", model, f"--min-time={seconds}")

    def turn(self, model: Case | Path, seconds: float) -> Callable[[], float]:
        """For `timing.fastest`: the median of a run of calls."""
        return lambda: float(self.bench(model, seconds)["median_ms"]) / 1e3

    def check(self, case: Case, *flags: str) -> Cost:
        """Of the whole process, which compiles, calls once and writes the results."""
        with scratch_folder() as folder:
            files = [folder / path.name for path in case.expected]
            outputs = (f"--output=@{file}" for file in files)
            cost = cost_of(self.command("run", case, *flags, *outputs))
            try:
                case.check(map(np.load, files))
            except Failure as failure:
                raise Failure(f"kiln on {case.name}: {failure}") from failure
        return cost

    def checked_turn(self, case: Case, seconds: float) -> Callable[[], float]:
        self.check(case)
        return self.turn(case, seconds)
