// draft.c: see draft.h.
#include "driver/reduce/draft.h"

#include "core/ir/verify.h"
#include "core/ops/func.h"
#include "core/text/text.h"

size_t draft_one_site(draft *d) {
  (void)d;
  return 1;
}

// The verifier leaves this to the import, which another tool's model does not get.
static bool calls_fit(const draft *d) {
  ir_context *ctx = d->rw->ctx;
  IR_WALK (op, d->module) {
    const ir_op *callee = ir_is(op, IR_FUNC_CALL)
                              ? module_lookup(ir_enclosing(op, IR_MODULE), ir_op_text(op, "callee"))
                              : NULL;
    if (ir_is(callee, IR_FUNC_FUNC) &&
        func_type(callee) != ir_type_function(ctx, ir_value_types(ctx, op->operands),
                                              ir_value_types(ctx, op->results)))
      return false;
  }
  return true;
}

bool draft_print(draft *d) {
  ir_context *ctx = d->rw->ctx;
  bool is_valid = ir_verify(ctx, d->module) == KILN_OK && calls_fit(d);
  diag_truncate(ctx->diag, 0);
  if (!is_valid) return false;
  strbuf text = {0};
  text_print(ctx, d->module, &(text_options){.locations = d->prints_locations}, &text);
  size_t length = text.length;
  d->bundle.dispatch = (source_file){BUNDLE_DISPATCH, strbuf_finish(&text, d->memory), length};
  return true;
}

void draft_set_script(draft *d, const char *text) {
  d->bundle.script = (source_file){BUNDLE_SCRIPT, text, strlen(text)};
}

void draft_set_input(draft *d, size_t position, host_tensor value) {
  d->bundle.inputs = VEC_COPY(d->memory, d->bundle.inputs);
  d->bundle.inputs.at[position] = value;
}

host_tensor draft_tensor(draft *d, dtype type, int_span shape) {
  host_tensor tensor = {type, shape.count};
  for (size_t i = 0; i < shape.count; i++) tensor.shape[i] = shape.at[i];
  return bundle_copy_tensor(d->memory, tensor);
}

// These attributes have an entry for each argument or result.
static void update_signature(draft *d) {
  rewriter_set_attr(d->rw, d->func, "arg_attrs", NULL);
  rewriter_set_attr(d->rw, d->func, "res_attrs", NULL);
  func_update_type(d->rw, d->func);
}

ir_value *draft_add_argument(draft *d, const ir_type *type, host_tensor value) {
  ir_value *argument = rewriter_add_arg(d->rw, ir_body(d->func), type);
  d->bundle.inputs.capacity = 0;
  if (d->bundle.has_inputs) VEC_PUSH(d->memory, d->bundle.inputs, value);
  update_signature(d);
  return argument;
}

static void drop_argument(draft *d, ir_value *unused) {
  host_tensors rest = {0};
  for (size_t i = 0; i < d->bundle.inputs.count; i++)
    if (i != unused->index) VEC_PUSH(d->memory, rest, d->bundle.inputs.at[i]);
  d->bundle.inputs = rest;
  rewriter_erase_value(d->rw, unused);
  update_signature(d);
}

void draft_set_results(draft *d, ir_values results) {
  ir_op *terminator = ir_body(d->func)->last;
  ir_values before = VEC_COPY(d->memory, terminator->operands);
  rewriter_set_operands(d->rw, terminator, results);
  update_signature(d);
  draft_sweep(d, before);
}

static bool is_argument(const draft *d, const ir_value *value) {
  ir_values arguments = ir_body(d->func)->args;
  return value->index < arguments.count && arguments.at[value->index] == value;
}

void draft_sweep(draft *d, ir_values values) {
  ir_values waiting = VEC_COPY(d->memory, values);
  while (waiting.count) {
    ir_value *value = waiting.at[--waiting.count];
    if (value->uses) continue;
    if (is_argument(d, value)) drop_argument(d, value);
    if (!value->op || value->op->erased) continue;
    ir_values inputs = ir_op_inputs(d->rw->ctx, value->op);
    if (rewriter_erase_if_dead(d->rw, value->op)) VEC_APPEND(d->memory, waiting, inputs);
  }
}

// What fails, or takes long, may be anywhere in the rest. So the rest goes, checks included.
static void keep_only(draft *d, ir_values values) {
  ir_op *terminator = ir_body(d->func)->last;
  rewriter_set_operands(d->rw, terminator, values);
  update_signature(d);
  for (ir_op *op = terminator->previous, *previous; op; op = previous) {
    previous = op->previous;
    if (ir_op_is_unused(op)) rewriter_erase_op(d->rw, op);
  }
}

bool draft_evaluate(draft *d, ir_values values, host_tensors *out) {
  draft probe = *d;
  rewriter_mark mark = rewriter_begin(d->rw);
  keep_only(&probe, values);
  bool is_valid = draft_print(&probe);
  rewriter_rollback(d->rw, mark);
  draft_set_script(&probe, BUNDLE_EMPTY_SCRIPT);
  probe.bundle.check = CHECK_NOTHING;
  attempt ran;
  attempt_options options = {d->running.limits, .wants_results = true};
  if (!is_valid || attempt_run(d->rw->diag, d->memory, &probe.bundle, &options, &ran) != KILN_OK)
    return false;
  *out = ran.expected;
  return out->count == values.count;
}
