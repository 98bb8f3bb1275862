"""Sixteen kernels beside XLA, PyTorch, OpenBLAS and IREE."""

import statistics

from harness.case import kernel_case
from harness.contest import allowed, contest, workers_for
from harness.options import Options
from harness.report import FIGURE, RATIO, TEXT, Report, shown
from payloads import sizes
from peers import PEERS, versions

EMPTY = "full_sum:1"


def compare(title: str, names: list[str], options: Options, report: Report) -> None:
    peers = allowed(options, ["xla", "pytorch", "openblas", "iree"])
    installed = versions(peers)
    titles = {"kiln": "kiln"} | {peer: PEERS[peer].title for peer in peers}
    rates = dict.fromkeys(titles.values(), FIGURE)
    table = report.table(title, {"Kernel": TEXT, "Unit": TEXT, **rates, "Ratio": RATIO})
    ratios = {}
    with workers_for(peers) as workers:
        for name in options.chosen(names):
            with kernel_case(name) as case:
                outcome = contest(case, workers, options.method(), options, report)
                work, unit = case.work()
            speeds = {who: work / seconds for who, seconds in outcome.seconds.items()}
            table.row(f"`{name}`", unit, *outcome.cells(peers, speeds), outcome.ratio)
            if outcome.ratio:
                ratios[name] = outcome.ratio
        with kernel_case(EMPTY) as case:
            empty = contest(case, workers, options.method(seconds=0.02), options, report).seconds
    if ratios:
        mean, worst = statistics.geometric_mean(ratios.values()), min(ratios.values())
        table.row("Geometric mean", None, *[None] * len(rates), mean)
        table.row("Worst", None, *[None] * len(rates), worst)
    costs = (
        f"{title} {shown(1e6 * empty[who])} µs" for who, title in titles.items() if who in empty
    )
    table.note(
        f"The ratio is the fastest peer's time over kiln's. Times include that of an empty call:"
        f" {', '.join(costs)}. Peers: {installed}."
    )


def run(options: Options, report: Report) -> None:
    compare("Kernels", sizes.USUAL, options, report)
