"""sweep.py [--plain] KIND COMMAND...

Runs the command in copies of the folder `before`, on a disk that fails at its first call, then at
its second, and so on, in each of the ways of disk.c. KIND names the function that judges.
"""

import itertools
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

WORK, REPORT = Path("work").resolve(), Path("report").resolve()
is_plain = sys.argv[1] == "--plain"
kind, *command = sys.argv[1 + is_plain :]


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def visible(files):
    return {name: data for name, data in files.items() if ".kiln-" not in name}


def run(**more):
    environment = os.environ | {"KILN_CACHE_DIR": "cache", "TMPDIR": str(Path.cwd())} | more
    return subprocess.run(
        command, cwd=WORK, env=environment, capture_output=True, start_new_session=True
    )


def run_with_fault(how, number):
    for folder in (WORK, REPORT):
        shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree("before", WORK)
    fault = {"DISK_FAULT": f"{how}:{number}", "DISK_REPORT": str(REPORT)}
    fault |= {"DISK_IS_PLAIN": "1"} if is_plain else {}
    fault["ASAN_OPTIONS"] = os.environ["ASAN_OPTIONS"] + ":verify_asan_link_order=0"
    return run(LD_PRELOAD=str(Path("disk.so").resolve()), **fault)


def all_or_none(done, now):
    assert now == (after if done.returncode == 0 else before)
    assert done.returncode == 0 or (done.returncode == 2 and b"No space left" in done.stderr)


def files(how, done, now):
    if how != "killed":
        return all_or_none(done, now)
    assert before.keys() <= now.keys()
    for name, data in (visible(now) if is_plain else now).items():
        places = [name] if name in after else after
        assert any(data in (before.get(place), after[place]) for place in places), name


def bundle(how, done, now):
    if how != "killed":
        return all_or_none(done, now)
    assert visible(now) in (before, after)


def cache(how, done, now):
    assert how == "killed" or (done.returncode, done.stdout, done.stderr) == (0, sound.stdout, b"")
    for name in now.keys() - {"cache/kernels/tally"}:
        assert now[name] == after[name] if name in after else how == "killed", name
    again = run()
    assert (again.returncode, again.stdout, again.stderr) == (0, sound.stdout, b"")


def tuning(how, done, now):
    text = now["tuned.jsonl"]
    assert now.keys() == before.keys() and text.startswith(before["tuned.jsonl"])
    assert how == "killed" or (done.returncode == 2 and text.endswith(b"\n"))
    assert run().returncode == 0
    resumed = (WORK / "tuned.jsonl").read_bytes()
    assert resumed.startswith(text[: text.rindex(b"\n")])
    assert [json.loads(line) for line in resumed.splitlines()][-1]["kind"] == "winner"


before = contents(Path("before"))
sound = run_with_fault("once", 0)
after = contents(WORK)
assert sound.returncode == 0 and after != before, sound.stderr
for how in ("once", "full", "killed"):
    for number in itertools.count(1):
        done = run_with_fault(how, number)
        if not REPORT.exists():
            break
        print(f"{how}:{number}", done.returncode, done.stderr)
        globals()[kind](how, done, contents(WORK))
    assert number > 3, "the faults did not reach kiln"
