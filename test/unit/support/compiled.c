// compiled.c: see compiled.h.
#include "test/unit/support/compiled.h"

#include "backends/cpu/describe.h"
#include "backends/cuda/cuda.h"
#include "transform/stages.h"

#include <sys/mman.h>

enum { GUARD_BYTES = 1 << 16 }; // A multiple of any page size.

const char *const compiled_cpus[3] = {NULL, "x86-64-v3", "x86-64"};

// The function is its own one dispatch.
static cpu_program *load_whole(fixture *f, const target_info *target, size_t threads) {
  host_plan plan = {0};
  VEC_PUSH(&f->memory, plan.dispatches, (host_dispatch){f->func});
  VEC_PUSH(&f->memory, plan.kernels, (kernel){0});
  cpu_program *program = NULL;
  kiln_status status = (target->kind == TARGET_CUDA ? cuda_compile : cpu_compile)(
      f->ctx, target, f->func, "f", &f->memory, plan.kernels.at, &plan.dispatches.at->ops);
  if (status == KILN_OK) status = cpu_program_load(f->ctx, target, &plan, threads, &program);
  ck_assert_msg(status == KILN_OK, "%.2000s", fixture_error(f));
  return program;
}

cpu_program *compiled_create(fixture *f, const char *cpu, bool exact, size_t threads) {
  target_info target;
  ck_assert_int_eq(cpu_describe(&f->diag, &f->memory, cpu, &target), KILN_OK);
  target.exact = exact;
  if (cpu_check_host(&f->diag, &target) != KILN_OK) {
    diag_truncate(&f->diag, 0);
    return NULL;
  }
  return load_whole(f, &target, threads);
}

cpu_program *compiled_simulated(fixture *f) {
  target_info target;
  ck_assert_int_eq(cuda_describe(&f->diag, NULL, &target), KILN_OK);
  target.simulated = true;
  return load_whole(f, &target, 1);
}

static target_info host_target(fixture *f) {
  target_info target;
  ck_assert_int_eq(cpu_describe(&f->diag, &f->memory, NULL, &target), KILN_OK);
  return target;
}

// `twin` is the dispatch in a copy of the fixture, which the stages may change.
static void add_dispatch(fixture *f, host_plan *plan, const ir_op *func, fixture *copy,
                         ir_op *twin) {
  target_info target = host_target(f);
  const registry_entry *stages[] = {&decompose_all_stage, &bufferize_entry, &lower_to_loops_stage};
  for (size_t i = 0; i < COUNT_OF(stages); i++)
    ck_assert_msg(entry_run(stages[i], copy->rw, &target, twin) == KILN_OK, "%s",
                  fixture_error(copy));
  kernel k;
  host_dispatch d = {func, plan->kernels.count};
  const char *symbol = cpu_symbol_of(&f->memory, func);
  ck_assert_int_eq(cpu_compile(copy->ctx, &target, twin, symbol, &f->memory, &k, &d.ops), KILN_OK);
  VEC_PUSH(&f->memory, plan->dispatches, d);
  VEC_PUSH(&f->memory, plan->kernels, k);
}

host_plan compiled_plan(fixture *f) {
  host_plan plan = {f->func};
  fixture *copy = fixture_parse(f->source.text);
  for (ir_op *func = f->func->next, *twin = copy->func->next; func;
       func = func->next, twin = twin->next)
    add_dispatch(f, &plan, func, copy, twin);
  return plan;
}

cpu_program *compiled_partitioned(fixture *f, size_t threads) {
  target_info target = host_target(f);
  host_plan plan = compiled_plan(f);
  cpu_program *program;
  kiln_status status = cpu_program_load(f->ctx, &target, &plan, threads, &program);
  ck_assert_msg(status == KILN_OK, "%s", fixture_error(f));
  return program;
}

void compiled_call(fixture *f, cpu_program *program, const host_tensor *arguments,
                   host_tensor *results) {
  kiln_status status = cpu_program_call(program, arguments, results, NULL);
  ck_assert_msg(status == KILN_OK, "%s", fixture_error(f));
}

host_tensor compiled_reference(fixture *f, const host_tensor *arguments) {
  host_tensor result;
  kiln_status status = eval_call(f->ctx, f->func, arguments, &result, NULL);
  ck_assert_msg(status == KILN_OK, "%s", fixture_error(f));
  return result;
}

static size_t room_for(const host_tensor *tensor) {
  return (tensor_bytes(tensor) / GUARD_BYTES + 1) * GUARD_BYTES;
}

host_tensor guarded_tensor(dtype type, int_span shape) {
  host_tensor tensor = {type, shape.count};
  for (size_t i = 0; i < shape.count; i++) tensor.shape[i] = shape.at[i];
  size_t room = room_for(&tensor);
  char *start = mmap(NULL, room + GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ck_assert(start != MAP_FAILED && mprotect(start, room, PROT_READ | PROT_WRITE) == 0);
  tensor.data = start + room - tensor_bytes(&tensor);
  return tensor;
}

void guarded_tensor_destroy(host_tensor *tensor) {
  size_t room = room_for(tensor);
  ck_assert_int_eq(munmap((char *)tensor->data + tensor_bytes(tensor) - room, room + GUARD_BYTES),
                   0);
}

uint64_t next_random(uint64_t *state) {
  *state = *state * UINT64_C(6364136223846793005) + 1;
  uint64_t x = (*state ^ *state >> 32) * UINT64_C(0xd6e8feb86659fd93);
  return x ^ x >> 32;
}
