"""split_mix.py SEED FILE.npy...: fails unless the files hold that seed's random floats, in turn."""

import sys

import numpy as np

used = 0
for path in sys.argv[2:]:
    got = np.load(path).ravel()
    steps = np.arange(used + 1, used + got.size + 1, dtype=np.uint64)
    z = np.uint64(sys.argv[1]) + steps * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    fractions = ((z ^ z >> np.uint64(31)) >> np.uint64(11)) * 2.0**-52 - 1
    np.testing.assert_array_equal(got, fractions.astype(got.dtype))
    used += got.size
