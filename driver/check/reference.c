// reference.c: see reference.h.
#include "driver/check/reference.h"

#include "core/ops/arith.h"
#include "core/ops/func.h"
#include "core/ops/linalg.h"
#include "driver/check/enclose.h"
#include "driver/check/widen.h"
#include "driver/dispatch/cost.h"
#include "driver/library.h"

#include <math.h>
#include <stdlib.h>

// In operations. Up to the first, evaluating is sooner than compiling; up to the second, scalar
// loops are sooner than scheduling.
static const double WORTH_COMPILING = 2e4, WORTH_SCHEDULING = 1e7;

struct dispatch_references {
  const dispatch_source *source;
  reference_options options;
  target_info fusing; // The target with FMA, which does what computes in `f64` no harm.
  const host_tensor *arguments;
  host_tensors wide_arguments;
  double operations;
  struct {
    dispatch_runner *code;
    double made_for; // Operations.
    bool asked;
    host_tensors results;
  } kinds[REFERENCE_KIND_COUNT];
  diag_engine diag; // These two are for counting operations.
  ir_context *ctx;
  dispatch_cost cost;
};

kiln_status reference_target(diag_engine *diag, arena *memory, engine_kind engine,
                             const target_info *target, const target_info **out) {
  target_info *own = arena_copy(memory, target, 1, sizeof *target);
  if (engine != ENGINE_CPU || target->kind == TARGET_CUDA)
    TRY(cpu_describe(diag, memory, NULL, own));
  own->exact = true;
  *out = own;
  return KILN_OK;
}

script_options reference_script(const target_info *target) {
  static const char text[] = "return require \"kiln.reference\"\n";
  static const source_file source = {"<reference>", text, sizeof text - 1};
  return (script_options){
      .source = &source, .library = script_library, .entries = pipeline_entries, .target = target};
}

bool reference_needs_script(double operations) { return operations > WORTH_SCHEDULING; }

dispatch_references *reference_create(const dispatch_source *source, reference_options options) {
  dispatch_references *r = memory_allocate(1, sizeof *r);
  *r = (dispatch_references){source, options, *options.target};
  r->fusing.exact = false;
  r->ctx = ir_context_create(&r->diag);
  r->cost = cost_of(r->ctx, source->func);
  return r;
}

void reference_destroy(dispatch_references *r) {
  if (!r) return;
  reference_set_arguments(r, NULL);
  for (size_t i = 0; i < REFERENCE_KIND_COUNT; i++) runner_destroy(r->kinds[i].code);
  ir_context_destroy(r->ctx);
  diag_destroy(&r->diag);
  free(r);
}

// Moving an element counts too. Where control flow hides the rest, each is taken to be used often.
static double count_operations(const dispatch_references *r) {
  enum { USES_IF_UNKNOWN = 16 };
  double elements = 0, operations = cost_operations(&r->cost, r->arguments);
  for (size_t i = 0; i < func_type(r->source->func)->inputs.count; i++)
    elements += (double)tensor_count(&r->arguments[i]);
  return isnan(operations) ? USES_IF_UNKNOWN * elements : operations + elements;
}

void reference_set_arguments(dispatch_references *r, const host_tensor *arguments) {
  for (size_t i = 0; i < REFERENCE_KIND_COUNT; i++) {
    host_tensors_destroy(&r->kinds[i].results);
    r->kinds[i].asked = false;
  }
  host_tensors_destroy(&r->wide_arguments);
  r->arguments = arguments;
  if (arguments) r->operations = count_operations(r);
}

double reference_operations(const dispatch_references *r) { return r->operations; }

// Edits

// A dispatch may leave part of a tensor for a later one to write. A structured op that reads an
// empty tensor is a mistake, which stays for the evaluator to report.
static bool fill_empties(rewriter *rw, ir_op *func, bool ones) {
  ir_ops ops = ir_nested_ops(rw->ctx, func);
  bool any = false;
  for (size_t i = 0; i < ops.count; i++) {
    if (!ir_is(ops.at[i], IR_TENSOR_EMPTY)) continue;
    ir_value *empty = ir_result(ops.at[i]), *filled = NULL;
    const ir_type *element = empty->type->element;
    ir_ops users = ir_users(rw->ctx, empty);
    rewriter_after(rw, ops.at[i]);
    for (size_t j = 0; j < users.count; j++) {
      ir_op *user = users.at[j];
      if (linalg_is_structured(user) || ir_is(user, IR_LINALG_SOFTMAX) ||
          ir_is(user, IR_TENSOR_DIM))
        continue;
      uint64_t bits = ones ? UINT64_MAX >> (64 - element->scalar.width) : 0;
      if (!filled) filled = ir_result(linalg_fill(rw, arith_bits(rw, element, bits), empty));
      for (size_t k = 0; k < user->operands.count; k++)
        if (ir_operand(user, k) == empty) rewriter_set_operand(rw, user, k, filled);
    }
    any |= filled != NULL;
  }
  return any;
}

static bool make_in_order(rewriter *rw, ir_op *func) {
  fill_empties(rw, func, false);
  return true;
}

static bool make_blanked(rewriter *rw, ir_op *func) { return fill_empties(rw, func, true); }

static bool make_wide(rewriter *rw, ir_op *func) {
  fill_empties(rw, func, false);
  widen(rw, func);
  return true;
}

static bool make_bounds(rewriter *rw, ir_op *func) {
  fill_empties(rw, func, false);
  return enclose(rw, func, ENCLOSE_AS_WRITTEN);
}

static bool make_wide_bounds(rewriter *rw, ir_op *func) {
  fill_empties(rw, func, false);
  return enclose(rw, func, ENCLOSE_WIDENED);
}

// Calling

static runner_options options_for(const dispatch_references *r, reference_kind kind) {
  static bool (*const edits[])(rewriter *rw, ir_op *func) = {
      [REFERENCE_IN_ORDER] = make_in_order,
      [REFERENCE_BLANKED] = make_blanked,
      [REFERENCE_WIDE] = make_wide,
      [REFERENCE_BOUNDS] = make_bounds,
      [REFERENCE_WIDE_BOUNDS] = make_wide_bounds,
  };
  runner_options options = {
      r->options.engine, r->options.threads,
      reference_script(kind >= REFERENCE_WIDE ? &r->fusing : r->options.target), edits[kind]};
  if (kind >= REFERENCE_WIDE)
    options.engine = r->operations > WORTH_COMPILING ? ENGINE_CPU : ENGINE_REF;
  if (options.engine == ENGINE_REF || !reference_needs_script(r->operations))
    options.script.source = NULL;
  return options;
}

kiln_status reference_wide_arguments(dispatch_references *r, diag_engine *diag,
                                     const host_tensor **out) {
  size_t count = func_type(r->source->func)->inputs.count;
  if (!r->wide_arguments.at) r->wide_arguments.at = host_tensors_create(count).at;
  *out = r->wide_arguments.at;
  for (size_t *done = &r->wide_arguments.count; *done < count; ++*done)
    TRY(widen_tensor(diag, &r->arguments[*done], &r->wide_arguments.at[*done]));
  return KILN_OK;
}

// Dynamic sizes may outgrow the way in which a reference was made.
static dispatch_runner *code_for(dispatch_references *r, reference_kind kind) {
  enum { OUTGROWN = 16 };
  __typeof__(r->kinds[0]) *k = &r->kinds[kind];
  if (k->code && r->operations <= OUTGROWN * k->made_for) return k->code;
  runner_destroy(k->code);
  runner_options options = options_for(r, kind);
  k->made_for = r->operations;
  return k->code = runner_create(r->source, &options);
}

kiln_status reference_get(dispatch_references *r, diag_engine *diag, reference_kind kind,
                          const host_tensor **out) {
  bool required = kind == REFERENCE_IN_ORDER;
  if (!r->kinds[kind].asked) {
    const host_tensor *arguments = r->arguments;
    if (kind == REFERENCE_WIDE) TRY(reference_wide_arguments(r, diag, &arguments));
    kiln_status status =
        runner_call(code_for(r, kind), diag, required, arguments, &r->kinds[kind].results);
    if (status == KILN_BUG || (required && status != KILN_OK)) {
      diag_note(diag, NULL, "in the unscheduled program, which was run as a reference");
      return status;
    }
    r->kinds[kind].asked = true;
  }
  *out = r->kinds[kind].results.at;
  return KILN_OK;
}

kiln_status reference_call_widened(dispatch_references *r, diag_engine *diag,
                                   const dispatch_source *scheduled, dispatch_runner **cache,
                                   host_tensors *out) {
  const host_tensor *arguments;
  TRY(reference_wide_arguments(r, diag, &arguments));
  runner_options options = options_for(r, REFERENCE_WIDE);
  options.script.source = NULL;
  if (!*cache) *cache = runner_create(scheduled, &options);
  return runner_call(*cache, diag, false, arguments, out) == KILN_BUG ? KILN_BUG : KILN_OK;
}
