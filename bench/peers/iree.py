"""IREE's runtime, on the same text as kiln. Of several configurations the fastest competes."""

import os
from functools import cache as once
from functools import partial
from pathlib import Path
from typing import Any

from iree import runtime

from harness import timing
from harness.case import Case
from harness.failure import Failure
from peers import Program, iree_compiler

TRIAL_ROUNDS, TRIAL_SECONDS = 2, 0.03


@once
def device() -> Any:
    """With a worker on each core, which spins between dispatches as long as kiln's do."""
    cores = sorted(os.sched_getaffinity(0))
    runtime.flags.parse_flags(
        f"--task_topology_cpu_ids={','.join(map(str, cores))}",
        "--task_worker_spin_us=200",
        f"--task_worker_stack_size={iree_compiler.STACK_BYTES}",
    )
    driver = runtime.get_driver("local-task" if len(cores) > 1 else "local-sync")
    return driver.create_default_device(allocators=["caching"])


def program(module_file: Path, inputs: list[Any]) -> Program:
    """Its calls go straight to the virtual machine, past the slower conversions in Python."""
    config = runtime.Config(device=device())
    module = runtime.VmModule.copy_buffer(config.vm_instance, module_file.read_bytes())
    context = runtime.VmContext(config.vm_instance, [*config.default_vm_modules, module])
    main, arguments = module.lookup_function("main"), runtime.VmVariantList(len(inputs))
    for view in inputs:
        arguments.push_ref(view)

    def call() -> Any:
        results = runtime.VmVariantList(1)
        context.invoke(main, arguments, results)
        return results

    def fetch(results: Any) -> Any:
        views = (results.get_as_object(i, runtime.HalBufferView) for i in range(len(results)))
        return (runtime.DeviceArray(device(), view).to_host() for view in views)

    return Program(call, fetch)


def load(case: Case, cache: Path) -> Program:
    inputs = [runtime.asdevicearray(device(), array)._buffer_view for array in case.arrays()]
    configurations = iree_compiler.configurations(case)
    if len(configurations) == 1:
        return program(iree_compiler.compiled(case, configurations[0], cache), inputs)
    right, failures = {}, []
    for flags in configurations:
        try:
            each = program(iree_compiler.compiled(case, flags, cache), inputs)
            case.check(each.fetch(each.call()))
            right[str(flags)] = each
        except Failure as failure:
            failures.append(failure)
    if not right:
        raise failures[0]

    def trial(each: Program) -> float:
        return min(timing.repeat(each.call, TRIAL_SECONDS))

    times = timing.fastest({key: partial(trial, each) for key, each in right.items()}, TRIAL_ROUNDS)
    return right[min(times, key=times.__getitem__)]
