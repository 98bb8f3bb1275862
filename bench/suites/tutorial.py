"""Each script of docs/tutorial.md. A case is a heading of that page."""

import re

from harness import timing
from harness.case import scratch_folder
from harness.failure import Failure
from harness.kiln import Kiln
from harness.options import ROOT, Options
from harness.report import FIGURE, TEXT, Report

MODEL, FLOPS = ROOT / "examples/matmul.mlir", 2 * 256**3


def steps() -> dict[str, str]:
    """The script under each numbered heading."""
    page = (ROOT / "docs/tutorial.md").read_text()
    return dict(re.findall(r"^## (\d[^\n]*)$.*?^```lua\n(.*?)^```", page, re.MULTILINE | re.DOTALL))


def run(options: Options, report: Report) -> None:
    method, scripts, turns = options.method(seconds=0.3), steps(), {}
    table = report.table("The tutorial", {"Step": TEXT, "Time, ms": FIGURE, "GFLOP/s": FIGURE})
    with scratch_folder() as folder:
        for i, name in enumerate(options.chosen(scripts)):
            if name not in scripts:
                raise Failure(f"'{name}' is no heading of the tutorial")
            path = folder / f"{i}.lua"
            path.write_text(scripts[name])
            turns[name] = Kiln(options, f"--script={path}", "--check").turn(MODEL, method.seconds)
        for name, seconds in timing.fastest(turns, method.rounds).items():
            table.row(name, 1e3 * seconds, FLOPS / seconds / 1e9)
