"""Times kiln, and prints Markdown tables. docs/benchmarks.md has the methods.

Flags after `--` go to kiln. The exit status is 1 if a figure is missing or a goal is missed.
"""

import argparse
import importlib
import sys

from harness import machine
from harness.failure import Failure
from harness.options import Options, add_options
from harness.report import Report
from peers import PEERS

USUAL = ["kernels", "sizes", "models", "dynamic", "peak", "types", "latency"]
ON_REQUEST = [
    "compile",
    "loading",
    "reductions",
    "attention",
    "tutorial",
    "scaling",
    "tuning",
    "gpu",
]
SUITES = {name: importlib.import_module(f"suites.{name}") for name in USUAL + ON_REQUEST}


def listing(heading: str, names: list[str]) -> str:
    lines = (f"  {name:12}{str(SUITES[name].__doc__).splitlines()[0]}" for name in names)
    return "\n".join([heading, *lines])


def parse(words: list[str]) -> Options:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog=f"{listing('suites that run by default:', USUAL)}\n{listing('others:', ON_REQUEST)}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("suites", nargs="*", metavar="SUITE")
    add_options(parser)
    for suite in SUITES.values():
        if hasattr(suite, "add_options"):
            suite.add_options(parser)
    own = words.index("--") if "--" in words else len(words)
    options = parser.parse_intermixed_args(words[:own], Options(flags=words[own + 1 :]))
    for what, given, known in (("suite", options.suites, SUITES), ("peer", options.peers, PEERS)):
        if unknown := [name for name in given or [] if name not in known]:
            parser.error(f"'{unknown[0]}' is no {what}; there are {', '.join(known)}")
    if options.json and not options.json.parent.is_dir():
        parser.error(f"--json: {options.json.parent} is no folder")
    try:
        machine.confine(options.threads)
    except Failure as failure:
        parser.error(str(failure))
    return options


def main() -> int:
    options = parse(sys.argv[1:])
    report = Report(options.threads)
    for name in options.suites or USUAL:
        try:
            SUITES[name].run(options, report)
        except Failure as failure:
            report.miss(f"error: {name}: {failure}")
        if options.json:
            report.write_json(options.json)
    return 1 if report.misses else 0


if __name__ == "__main__":
    sys.exit(main())
