"""Exports models into the cache. JAX is loaded only in a worker, and only on a miss."""

from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import numpy as np

from harness.cache import cached
from harness.case import Case
from harness.failure import Failure
from harness.options import ROOT
from harness.worker import Worker
from payloads.transformers import MODELS


def write_program(name: str, folder: Path) -> None:
    from payloads import models

    Case(name, folder).program.write_text(models.build(name).lower().as_text())


def write_case(name: str, folder: Path) -> None:
    from payloads import models

    write_program(name, folder)
    case, model, random = Case(name, folder), models.build(name), np.random.default_rng(0)
    case.save_inputs((path, each.draw(random)) for path, each in model.inputs().items())
    case.save_expected(model.lower().compile()(*case.arrays()))


def exported(name: str, cache: Path, write: Callable[[str, Path], None]) -> Case:
    if name not in MODELS:
        raise Failure(f"'{name}' is no model; there are {', '.join(MODELS)}")
    source = (ROOT / "bench/payloads/models.py").read_text()
    key = [source, repr(MODELS[name]), version("jax"), write.__name__]
    with Worker() as worker:
        return Case(name, cached(cache, name, key, lambda to: worker.call(write, name, to)))


def model_program(name: str, cache: Path) -> Case:
    """Without inputs or results."""
    return exported(name, cache, write_program)


def model_case(name: str, cache: Path) -> Case:
    """The right results are XLA's."""
    return exported(name, cache, write_case)
