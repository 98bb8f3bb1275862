// compiled.h: runs a fixture's function, which is finished IR, as machine code.
#pragma once

#include "backends/cpu/cpu.h"
#include "test/unit/support/fixture.h"

// The host, as NULL, and older CPUs for which the emitter makes other choices.
extern const char *const compiled_cpus[3];

// NULL if the host cannot stand for this CPU. Any other failure fails the test.
cpu_program *compiled_create(fixture *f, const char *cpu, bool exact, size_t threads);
// For a GPU, and loaded into the simulator.
cpu_program *compiled_simulated(fixture *f);
// The fixture's first function is a host function, and each other is a dispatch on tensors.
host_plan compiled_plan(fixture *f);
cpu_program *compiled_partitioned(fixture *f, size_t threads);
// Fails the test if the call fails.
void compiled_call(fixture *f, cpu_program *program, const host_tensor *arguments,
                   host_tensor *results);
// For a function with one result. Destroy it afterwards.
host_tensor compiled_reference(fixture *f, const host_tensor *arguments);

// Zeroed elements that end where the address space does: touching one more is a signal.
host_tensor guarded_tensor(dtype type, int_span shape);
void guarded_tensor_destroy(host_tensor *tensor);

// The next of a fixed sequence of well-mixed numbers.
uint64_t next_random(uint64_t *state);
