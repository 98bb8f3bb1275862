"""BERT and a GPT training step beside XLA, IREE and ONNX Runtime: time and peak memory."""

from harness.contest import allowed, contest, workers_for
from harness.exports import model_case
from harness.options import Options
from harness.report import COUNT, FIGURE, RATIO, TEXT, Report
from peers import PEERS, versions

CASES = ["bert-base", "bert-large", "gpt-125m-train"]


def run(options: Options, report: Report) -> None:
    peers = allowed(options, ["xla", "iree", "ort"])
    installed, titles = versions(["xla", *peers]), [PEERS[peer].title for peer in peers]
    columns = {f"{title}, ms": FIGURE for title in ["kiln", *titles]}
    columns |= {f"Ratio to {title}": RATIO for title in titles}
    table = report.table("Models", {"Model": TEXT, **columns})
    outcomes, method = {}, options.method(rounds=2, seconds=2)
    for name in options.chosen(CASES):
        case = model_case(name, options.cache)
        with workers_for(peers) as workers:  # New ones, whose peak memory is this model's.
            outcome = outcomes[name] = contest(case, workers, method, options, report)
        times = {who: 1e3 * seconds for who, seconds in outcome.seconds.items()}
        ratios = [times[peer] / times["kiln"] if peer in times else None for peer in peers]
        table.row(f"`{name}`", *outcome.cells(peers, times), *ratios)
    table.note(f"A ratio is the peer's time over kiln's. Peers: {installed}.")

    columns = {f"{title}, MB": COUNT for title in ["kiln", *titles]}
    table = report.table("Peak memory", {"Model": TEXT, **columns})
    for name, outcome in outcomes.items():
        table.row(f"`{name}`", *outcome.cells(peers, outcome.peak_mb))
