// cpu.h: compiles finished functions for a CPU, and runs programs of them in this process.
#pragma once

#include "backends/host/translate.h"
#include "backends/llvm/jit.h"
#include "backends/runtime/runtime.h"
#include "core/eval/eval.h"
#include "core/interp/target.h"

// Describes the CPU that LLVM knows by `name`, or the host for NULL. The strings go into `memory`.
kiln_status cpu_describe(diag_engine *diag, arena *memory, const char *name, target_info *out);

// The CPU that runs a target's objects: itself, or for a GPU the plainest of this machine's kind.
kiln_status cpu_describe_host_part(diag_engine *diag, arena *memory, const target_info *target,
                                   target_info *out);

typedef enum { CPU_EMIT_LLVM, CPU_EMIT_ASSEMBLY } cpu_emit_format;
// Appends the code of every function in `module`.
kiln_status cpu_emit(ir_context *ctx, const target_info *target, const ir_op *module,
                     cpu_emit_format format, strbuf *out);

// Compiles a finished function. `*out` lives in `memory`, but borrows its constants' elements from
// `ctx`. The number of a site's op is its position in `*out_ops`, also in `memory`, plus one.
kiln_status cpu_compile(ir_context *ctx, const target_info *target, const ir_op *func,
                        const char *symbol, arena *memory, kernel *out, ir_ops *out_ops);

// The symbol for a function that is known by its name.
const char *cpu_symbol_of(arena *memory, const ir_op *func);

// A JIT in which kernels find the runtime. `*out` is to be destroyed even if this fails.
kiln_status cpu_create_jit(diag_engine *diag, const target_info *target, llvm_jit **out);

// A function in memory, with its threads and its buffers. The IR must outlive it.
typedef struct cpu_program cpu_program;

// `threads` is 0 for as many as this process may use. Refuses a CPU that the host cannot stand for.
// Loads just the kernels that the plan's dispatches use, whose symbols must differ. All that the
// plan points to must outlive the program.
kiln_status cpu_program_load(ir_context *ctx, const target_info *target, const host_plan *plan,
                             size_t threads, cpu_program **out);
void cpu_program_destroy(cpu_program *p);
// As `eval_call`, but the results may be borrowed from the program, until its next call.
kiln_status cpu_program_call(cpu_program *p, const host_tensor *arguments, host_tensor *results,
                             const check_hook *checks);

runtime_usage cpu_program_usage(const cpu_program *p);
// The GPU that its kernels launch on, or NULL.
const cuda_device *cpu_program_device(const cpu_program *p);

// `dispatch` is a position in the plan. The tensors last as long as the callback. Either may be
// NULL. With a GPU, `seconds` are the device's.
typedef struct {
  void (*before)(void *user, size_t dispatch, const host_tensor *arguments);
  void (*after)(void *user, size_t dispatch, const host_tensor *arguments,
                const host_tensor *results, double seconds);
  void *user;
} dispatch_hook;
// For each dispatch that later calls run. `{0}` ends that.
void cpu_program_watch(cpu_program *p, dispatch_hook hook);
