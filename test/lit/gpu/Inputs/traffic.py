"""traffic.py BYTES: reads the simulator's counters, and fails if all kernels together move more
than 1.1 times the sectors that BYTES fill."""

import json
import sys

kernels = json.load(sys.stdin)["kernels"]
moved = sum(access["sectors"] for kernel in kernels for access in kernel["accesses"])
least = int(sys.argv[1]) / 32
if not least <= moved <= 1.1 * least:
    sys.exit(f"{moved} sectors move, where {least} would do")
