"""Names one tiny kernel of each kind, and makes sure that those of the suites can be built."""

import inspect
import sys

sys.path.append(sys.argv[1])
from payloads import kernels, sizes

for name in sizes.USUAL + sizes.OTHER:
    kernels.build(name)
counts = {kind: len(inspect.signature(each).parameters) - 1 for kind, each in kernels.KINDS.items()}
print(",".join(f"{kind}:{'x'.join('5739'[:count])}" for kind, count in counts.items()))
