// program.c: links a function's kernels into this process, and runs its image on host tensors.
// What the runtime knows by number, sites and dispatches, turns back into IR here.
#include "backends/runtime/program.h"
#include "backends/cpu/cpu.h"
#include "backends/cpu/describe.h"
#include "backends/cuda/cuda.h"
#include "backends/cuda/sim/simulator.h"
#include "backends/llvm/jit.h"
#include "backends/runtime/cuda_calls.h"
#include "core/ops/func.h"
#include "core/support/clock.h"

#include <stdlib.h>

struct cpu_program {
  diag_engine *diag;
  target_info target;
  arena memory;
  host_dispatches dispatches;
  const ir_op *func;
  const ir_type *type;
  host_image image;
  llvm_jit *jit;
  runtime *rt;
  program *running;
  program_tensor *arguments, *results;
  const check_hook *checks; // Of the call in progress.

  dispatch_hook hook;
  host_tensor *watched; // Room for the arguments and results of any dispatch.
  double started;       // By the clock that times the kernels.
};

// Loading

kiln_status cpu_create_jit(diag_engine *diag, const target_info *target, llvm_jit **out) {
#define RUNTIME_SYMBOL(function) {#function, (uintptr_t)(function)}
  jit_symbols symbols =
      SPAN_OF(jit_symbols, jit_symbol, RUNTIME_SYMBOL(kiln_runtime_allocate),
              RUNTIME_SYMBOL(kiln_runtime_release), RUNTIME_SYMBOL(kiln_runtime_parallel),
              RUNTIME_SYMBOL(kiln_runtime_check), RUNTIME_SYMBOL(kiln_cuda_import),
              RUNTIME_SYMBOL(kiln_cuda_allocate), RUNTIME_SYMBOL(kiln_cuda_release),
              RUNTIME_SYMBOL(kiln_cuda_export), RUNTIME_SYMBOL(kiln_cuda_read),
              RUNTIME_SYMBOL(kiln_cuda_launch));
  arena memory = {0};
  target_info host;
  kiln_status status = cpu_describe_host_part(diag, &memory, target, &host);
  if (status == KILN_OK) status = jit_create(diag, &host, symbols, out);
  arena_destroy(&memory);
  return status;
}

static kiln_status link_kernels(cpu_program *p, const host_plan *plan, runtime_entry **entries) {
  TRY(cpu_create_jit(p->diag, &p->target, &p->jit));
  for (size_t i = 0; i < plan->dispatches.count; i++) {
    size_t position = plan->dispatches.at[i].kernel;
    if (entries[position]) continue;
    const kernel *k = &plan->kernels.at[position];
    jit_symbol entry = {k->symbol};
    TRY(jit_load(p->diag, p->jit, k->object, k->object_size, &entry));
    memcpy((void *)&entries[position], &entry.address, sizeof entry.address);
  }
  return KILN_OK;
}

static kiln_status load(cpu_program *p, ir_context *ctx, const host_plan *plan, size_t threads) {
  const ir_op *func = plan->host ? plan->host : plan->dispatches.at[0].func;
  p->dispatches = VEC_COPY(&p->memory, plan->dispatches);
  p->func = func;
  p->type = func_type(func);
  p->arguments = ARENA_ARRAY(&p->memory, program_tensor, p->type->inputs.count);
  p->results = ARENA_ARRAY(&p->memory, program_tensor, p->type->results.count);
  TRY(host_translate(ctx, plan, &p->memory, &p->image));
  runtime_entry **entries = ARENA_ARRAY(&p->memory, runtime_entry *, plan->kernels.count);
  TRY(link_kernels(p, plan, entries));
  const void **constants = ARENA_ARRAY(&p->memory, const void *, p->image.constants.count);
  for (size_t i = 0; i < p->image.constants.count; i++)
    constants[i] = p->image.constants.at[i].data;

  p->rt = runtime_create(threads);
  if (!p->rt) memory_exhausted();
  cuda_device *device = NULL;
  if (p->target.kind == TARGET_CUDA) TRY(cuda_open(p->diag, &p->target, &device));
  runtime_set_device(p->rt, device);
  p->running = program_create(p->rt, (program_code){p->image.bytes, entries, constants});
  if (p->running) return KILN_OK;
  return diag_error(p->diag, func->loc, "there is not enough memory for the constants of @%s",
                    func_name(func));
}

kiln_status cpu_program_load(ir_context *ctx, const target_info *target, const host_plan *plan,
                             size_t threads, cpu_program **out) {
  *out = NULL;
  TRY(cpu_check_host(ctx->diag, target));
  cpu_program *p = memory_allocate(1, sizeof *p);
  *p = (cpu_program){ctx->diag, *target};
  kiln_status status = load(p, ctx, plan, threads);
  if (status == KILN_OK)
    *out = p;
  else
    cpu_program_destroy(p);
  return status;
}

void cpu_program_destroy(cpu_program *p) {
  if (!p) return;
  program_destroy(p->running);
  runtime_destroy(p->rt);
  jit_destroy(p->jit);
  arena_destroy(&p->memory);
  free(p);
}

runtime_usage cpu_program_usage(const cpu_program *p) { return runtime_usage_of(p->rt); }
const cuda_device *cpu_program_device(const cpu_program *p) { return runtime_device(p->rt); }

// Checks

// Reads an address and sizes, and moves past them.
static host_tensor read_tensor(const ir_type *type, const runtime_slot **slots) {
  host_tensor tensor = {type->scalar, type->shape.count, .data = (*slots)++->pointer};
  for (size_t i = 0; i < tensor.rank; i++) tensor.shape[i] = (*slots)++->integer;
  return tensor;
}

static kiln_status copy_dense(diag_engine *diag, host_tensor view, const runtime_slot *strides,
                              host_tensor *out) {
  TRY(tensor_create(diag, view.type, (int_span){view.shape, view.rank}, out));
  int64_t size = (int64_t)dtype_size(view.type), count = (int64_t)tensor_count(out);
  for (int64_t i = 0; i < count; i++) {
    int64_t offset = 0, rest = i;
    for (size_t dim = view.rank; dim-- > 0; rest /= view.shape[dim])
      offset += rest % view.shape[dim] * strides[dim].integer;
    memcpy((char *)out->data + i * size, (char *)view.data + offset * size, (size_t)size);
  }
  return KILN_OK;
}

static bool run_check(void *user, uint32_t number, const runtime_slot *slots) {
  const cpu_program *p = user;
  const ir_op *op = p->image.sites.at[number - 1];
  assert(ir_is_check(op));
  size_t count = op->operands.count;
  host_tensor *operands = memory_allocate(count, sizeof *operands);
  kiln_status status = KILN_OK;
  for (size_t i = 0; i < count && status == KILN_OK; i++) {
    host_tensor view = read_tensor(ir_operand(op, i)->type, &slots);
    status = copy_dense(p->diag, view, slots, &operands[i]);
    slots += view.rank;
  }
  if (status == KILN_OK) p->checks->run(p->checks->user, op, operands, count);
  for (size_t i = 0; i < count; i++) tensor_destroy(&operands[i]);
  free(operands);
  return status == KILN_OK;
}

// Watching dispatches

void cpu_program_watch(cpu_program *p, dispatch_hook hook) {
  p->hook = hook;
  if (p->watched) return;
  size_t most = 0;
  for (size_t i = 0; i < p->dispatches.count; i++) {
    const ir_type *type = func_type(p->dispatches.at[i].func);
    size_t count = type->inputs.count + type->results.count;
    if (most < count) most = count;
  }
  p->watched = ARENA_ARRAY(&p->memory, host_tensor, most + 1);
}

static double kernel_clock(const cpu_program *p) {
  const cuda_device *device = runtime_device(p->rt);
  return device ? cuda_device_usage(device).seconds : clock_seconds();
}

static void watch(void *user, uint32_t dispatch, bool done, const runtime_slot *slots) {
  cpu_program *p = user;
  double seconds = done ? kernel_clock(p) - p->started : 0;
  const ir_type *type = func_type(p->dispatches.at[dispatch].func);
  host_tensor *arguments = p->watched, *results = arguments + type->inputs.count;
  for (size_t i = 0; i < type->inputs.count; i++)
    arguments[i] = read_tensor(type->inputs.at[i], &slots);
  for (size_t i = 0; done && i < type->results.count; i++) {
    void *own_slot = (void *)slots;
    results[i] = read_tensor(type->results.at[i], &slots);
    if (ir_is_scalar(type->results.at[i])) results[i].data = own_slot;
  }
  if (done && p->hook.after) p->hook.after(p->hook.user, dispatch, arguments, results, seconds);
  if (!done && p->hook.before) p->hook.before(p->hook.user, dispatch, arguments);
  if (!done) p->started = kernel_clock(p);
}

// Calling

// The simulator's lines number the sites of the dispatch, among which is that of the error: see
// backends/cuda/lines.h.
static kiln_status report(const cpu_program *p, const program_error *error) {
  const ir_op *op = error->site ? p->image.sites.at[error->site - 1] : p->func;
  diag_report(p->diag, DIAG_ERROR, op->loc, "%s", error->message);
  sim_culprits found;
  if (!p->target.simulated || !cuda_simulator_take_culprits(&found) || !error->site)
    return KILN_REFUSED;
  ir_op *const *sites = p->image.sites.at + error->site - found.kernel_line;
  if (found.line) diag_note(p->diag, sites[found.line - 1]->loc, "the thread is here");
  if (found.other_line) diag_note(p->diag, sites[found.other_line - 1]->loc, "the other is here");
  return KILN_REFUSED;
}

kiln_status cpu_program_call(cpu_program *p, const host_tensor *arguments, host_tensor *results,
                             const check_hook *checks) {
  for (size_t i = 0; i < p->type->inputs.count; i++)
    p->arguments[i] = (program_tensor){arguments[i].data, arguments[i].shape};
  p->checks = checks;
  program_hooks hooks = {
      {checks ? run_check : NULL, p}, p->hook.before || p->hook.after ? watch : NULL, p};
  const program_error *error = program_call(p->running, p->arguments, p->results, &hooks);
  if (error) return report(p, error);

  for (size_t i = 0; i < p->type->results.count; i++) {
    const ir_type *type = p->type->results.at[i];
    results[i] = (host_tensor){type->scalar, type->shape.count, .data = p->results[i].data};
    memcpy(results[i].shape, p->results[i].shape, results[i].rank * sizeof *results[i].shape);
  }
  return KILN_OK;
}
