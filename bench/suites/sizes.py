"""The same kernels at other sizes: small, odd, skinny and very large."""

from harness.options import Options
from harness.report import Report
from payloads.sizes import OTHER
from suites.kernels import compare


def run(options: Options, report: Report) -> None:
    compare("Other sizes", OTHER, options, report)
