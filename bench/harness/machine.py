"""Confines the benchmarks to some cores, and describes them."""

import os
import platform
import re
from pathlib import Path

from harness.failure import Failure

NOTABLE_FEATURES = ["avx2", "avx512f", "avx_vnni", "avx512_vnni", "avx512_bf16", "asimddp", "bf16"]


def confine(threads: int) -> None:
    """Holds for this process and for all that it starts."""
    cores = sorted(os.sched_getaffinity(0))
    if threads > len(cores):
        raise Failure(f"--threads={threads} is more than the {len(cores)} cores that are free")
    os.sched_setaffinity(0, cores[:threads])
    for library in ("OMP", "MKL", "OPENBLAS"):
        os.environ[f"{library}_NUM_THREADS"] = str(threads)
    for handicap in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(handicap, None)


def field(file: str, name: str) -> str:
    """Of a file in /proc. Empty if it has none of that name."""
    found = re.search(rf"^(?:{name})\s*:\s*(.*)", Path("/proc", file).read_text(), re.MULTILINE)
    return found[1] if found else ""


def features() -> list[str]:
    return field("cpuinfo", "flags|Features").split()


def vector_bytes() -> int:
    return 64 if "avx512f" in features() else 32 if "avx" in features() else 16


def describe() -> str:
    name = field("cpuinfo", "model name") or platform.machine()
    family, present = field("cpuinfo", "cpu family"), features()
    details = [f"family {family}, model {field('cpuinfo', 'model')}"] if family else []
    details += [feature for feature in NOTABLE_FEATURES if feature in present]
    return f"{name} ({', '.join(details)})"
