"""What the lit suites share. `-Dbuild=DIR` names the build folder; `-Dfull=1` adds the long
tests, which say `REQUIRES: full`."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

root = Path(__file__).resolve().parent.parent
build = root / lit_config.params.get("build", "build")
llvm = subprocess.check_output(["llvm-config-22", "--bindir"], text=True).strip()

config.test_exec_root = str(build / "test" / "runs" / config.name)
config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), str(root / "test" / "tools"), llvm, os.environ["PATH"]]
)
config.environment["KILN_CACHE_DIR"] = str(build / "test" / "cache")  # Never the user's.
# A sanitizer's report must not pass for one of kiln's own exit statuses.
for sanitizer in ("ASAN", "UBSAN", "TSAN"):
    config.environment[f"{sanitizer}_OPTIONS"] = "exitcode=99:allocator_may_return_null=1"
config.environment["TSAN_OPTIONS"] += ":die_after_fork=0"  # A retried dispatch starts threads.
config.substitutions += [("%same", "same-results"), ("%root", str(root)), ("%build", str(build))]
# Debian's numpy is for Debian's Python, which need not be the first on the path.
debian_numpy = Path("/usr/lib/python3/dist-packages/numpy").exists()
bench = "%numpy_python -B %root/bench/main.py --kiln=%build/bin/kiln"
config.substitutions.insert(0, ("%bench", f"{bench} --threads=1 --rounds=1 --seconds=0.001"))
config.substitutions += [("%numpy_python", "/usr/bin/python3" if debian_numpy else "python3")]
config.available_features.add(platform.machine())
if (root / ".git").exists():
    config.available_features.add("git-checkout")
if shutil.which("ptxas"):
    config.available_features.add("ptxas")
if lit_config.params.get("full"):
    config.available_features.add("full")
options = (build / "CMakeCache.txt").read_text()
if "KILN_SANITIZE:STRING=\n" not in options:
    config.available_features.add("sanitized")
if "KILN_COVERAGE:BOOL=ON" in options:
    config.environment["LLVM_PROFILE_FILE"] = str(build / "counts" / "%c%m.profraw")
