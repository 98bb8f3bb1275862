"""Keeps what is slow to make: exported models and the peers' compiled programs, but no timing."""

import hashlib
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path


def cached(cache: Path, name: str, key: Iterable[str], make: Callable[[Path], object]) -> Path:
    """The folder that `make` has filled for this key. It appears whole or not at all."""
    folder = cache / f"{name}-{hashlib.sha256(repr(list(key)).encode()).hexdigest()[:16]}"
    if not folder.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            draft = Path(scratch, "draft")
            draft.mkdir()
            make(draft)
            if not folder.exists():
                draft.rename(folder)
    return folder
