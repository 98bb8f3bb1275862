// common.c: shared refusals and tidying.
#include "transform/common.h"

#include "core/ops/arith.h"
#include "core/ops/scf.h"
#include "core/ops/tensor.h"

static bool touches_memory(const ir_op *op) {
  for (size_t i = 0; i < op->operands.count; i++)
    if (ir_is_memref(ir_operand(op, i)->type)) return true;
  return false;
}

const ir_op *find_effect(const ir_op *op) {
  for (const ir_op *inner = op; inner; inner = ir_walk_next(inner, op)) {
    if (ir_is(inner, IR_CF_ASSERT) || ir_is(inner, IR_MEMREF_PREFETCH)) continue;
    if (inner->regions.count ? touches_memory(inner) : ir_op_has_effects(inner)) return inner;
  }
  return NULL;
}

// Every step on a structured op may repeat, skip or reorder the trips of its body.
static kiln_status require_no_effect(entry_call *call, const ir_op *op) {
  const ir_op *effect = find_effect(op);
  if (!effect) return KILN_OK;
  return diag_error(call->diag, effect->loc,
                    "%s has an effect, which the trips of %s must have once and in order; leave "
                    "that op as it is, or write its body on tensors",
                    effect->def->name, op->def->name);
}

kiln_status require_structured(entry_call *call, const ir_op *op) {
  if (linalg_is_structured(op) && op->results.count) return require_no_effect(call, op);
  if (linalg_is_structured(op))
    return diag_error(call->diag, op->loc,
                      "%s works on buffers already; schedule it before `bufferize`", op->def->name);
  bool has_pieces = ir_is(op, IR_LINALG_SOFTMAX) || ir_is(op, IR_LINALG_PACK) ||
                    ir_is(op, IR_LINALG_UNPACK) || ir_is(op, IR_TENSOR_PAD) ||
                    ir_is(op, IR_TENSOR_CONCAT);
  return diag_error(call->diag, op->loc, "%s is not a structured linalg op%s", op->def->name,
                    has_pieces ? "; `decompose` it and schedule its pieces"
                    : ir_is(op, IR_VECTOR_TRANSFER_WRITE)
                        ? "; `vectorize` should be the last step on an op"
                        : "");
}

kiln_status require_loop(entry_call *call, const ir_op *op) {
  if (ir_has_trait(op, IR_TRAIT_LOOP)) return KILN_OK;
  return diag_error(call->diag, op->loc, "%s is not a loop; `tile` returns the loops that it makes",
                    op->def->name);
}

kiln_status require_function(entry_call *call, const ir_op *op) {
  if (ir_is(op, IR_FUNC_FUNC)) return KILN_OK;
  return diag_error(call->diag, op->loc, "%s is not a function; call this on `func`",
                    op->def->name);
}

kiln_status require_sequential_loop(entry_call *call, const ir_op *op) {
  TRY(require_loop(call, op));
  if (ir_is(op, IR_SCF_FOR)) return KILN_OK;
  return diag_error(call->diag, op->loc,
                    "the loop is parallel; tile again inside it for a sequential one");
}

kiln_status require_combiners(entry_call *call, const ir_op *op, const char *what, combiners *out) {
  reduction_analysis analysis;
  if (!combiner_analyze(call->ctx, op, &analysis)) {
    kiln_status status = diag_error(call->diag, op->loc,
                                    "%s could change the result, because of %s: %s; tile the loop "
                                    "instead, which keeps its order, or use `declare_combiner`",
                                    what, analysis.obstacle->def->name, analysis.reason);
    if (analysis.obstacle->loc != op->loc)
      diag_note(call->diag, analysis.obstacle->loc, "this is the op");
    return status;
  }
  *out = analysis.results;
  for (size_t i = 0; i < out->count; i++)
    if (out->at[i].reorders) return entry_reorders(call, op, what);
  return KILN_OK;
}

kiln_status require_commutative(entry_call *call, const ir_op *op, const char *what,
                                combiners found) {
  for (size_t i = 0; i < found.count; i++)
    if (!combiner_commutes(&found.at[i]))
      return diag_error(call->diag, op->loc,
                        "%s could change the result, because the declared combiner is not "
                        "commutative; split its outermost reduction loop in blocks or as a tree",
                        what);
  return KILN_OK;
}

kiln_status require_any_order(entry_call *call, const ir_op *op, const char *what) {
  combiners found;
  TRY(require_combiners(call, op, what, &found));
  for (size_t i = 0; i < found.count; i++)
    if (combiner_tracks_position(&found.at[i]))
      return diag_error(call->diag, op->loc, "%s could change which tie %s picks", what,
                        combiner_name(found.at[i].kind));
  return require_commutative(call, op, what, found);
}

ir_value *behind_casts(const ir_value *value) {
  while (ir_is(value->op, IR_TENSOR_CAST)) value = ir_operand(value->op, 0);
  return (ir_value *)value;
}

bool is_bookkeeping(const ir_op *op) {
  if (!op || op->results.count != 1) return false;
  if (ir_has_trait(op, IR_TRAIT_VIEW) || ir_is(op, IR_TENSOR_EMPTY) || ir_is(op, IR_UB_POISON))
    return true;
  return ir_is_index(ir_result(op)->type) && !op->regions.count &&
         !ir_has_trait(op, IR_TRAIT_MAY_TRAP) && !ir_op_has_effects(op);
}

bool is_in_named_body(const ir_op *op) {
  return linalg_is_structured(ir_parent(op)) && !ir_is(ir_parent(op), IR_LINALG_GENERIC);
}

bool explains_an_assert(const ir_op *op) {
  if (!ir_is(op, IR_ARITH_CMPI)) return false;
  IR_FOR_USES (use, ir_result(op))
    if (ir_op_attr(use->user, ASSERT_FORMAT)) return true;
  return false;
}

const char *plain_assert_message(arena *scratch, const ir_op *check) {
  const char *message = ir_op_text(check, "msg");
  const ir_op *comparison = ir_operand(check, 0)->op;
  if (!ir_op_attr(check, ASSERT_FORMAT) || !ir_is(comparison, IR_ARITH_CMPI)) return message;
  strbuf text = {0};
  for (const char *at = message; *at; at++) {
    if (at[0] != '{' || (at[1] != '0' && at[1] != '1') || at[2] != '}') {
      strbuf_putc(&text, *at);
      continue;
    }
    int64_t constant;
    if (arith_constant_int(ir_operand(comparison, at[1] == '1'), &constant))
      strbuf_printf(&text, "%" PRId64, constant);
    else
      strbuf_putc(&text, '?');
    at += 2;
  }
  return strbuf_finish(&text, scratch);
}

bool can_be_masked(const ir_op *op) {
  for (const ir_op *inner = op; inner; inner = ir_walk_next(inner, op)) {
    if (inner->regions.count && !ir_is(inner, IR_SCF_IF)) return false;
    for (size_t i = 0; i < inner->results.count; i++)
      if (ir_is_tensor(inner->results.at[i]->type) && inner->operands.count) return false;
  }
  return true;
}

void erase_dead_bookkeeping(rewriter *rw, ir_values values) {
  ir_values work = VEC_COPY(rw->scratch, values);
  while (work.count) {
    ir_op *op = work.at[--work.count]->op;
    if (is_bookkeeping(op) && rewriter_erase_if_dead(rw, op))
      VEC_APPEND(rw->scratch, work, op->operands);
  }
}

void erase_dead_before(rewriter *rw, const ir_op *op) {
  for (ir_op *earlier = op->previous, *next; earlier; earlier = next) {
    next = earlier->previous;
    rewriter_erase_if_dead(rw, earlier);
  }
}

void dissolve_and_tidy(rewriter *rw, ir_op *op, ir_values values) {
  ir_values inputs = ir_op_inputs(rw->ctx, op);
  rewriter_dissolve_op(rw, op, values);
  erase_dead_bookkeeping(rw, inputs);
}

bool erase_if_only_measured(rewriter *rw, ir_op *op) {
  for (size_t i = 0; i < op->results.count; i++)
    IR_FOR_USES (use, op->results.at[i])
      if (!ir_is(use->user, IR_TENSOR_DIM)) return false;
  for (size_t i = 0; i < op->results.count; i++) tensor_bypass_dims(rw, op->results.at[i]);
  ir_values inputs = ir_op_inputs(rw->ctx, op);
  if (!rewriter_erase_if_dead(rw, op)) return false;
  erase_dead_bookkeeping(rw, inputs);
  return true;
}

// An op in `set` that makes an input of `op`, or NULL.
static const ir_op *source_among(ir_context *ctx, const ir_op *op, const ptr_map *set,
                                 const ir_op *except) {
  ir_values inputs = ir_op_inputs(ctx, op);
  for (size_t i = 0; i < inputs.count; i++) {
    const ir_op *source = inputs.at[i]->op;
    if (source && source != except && ptr_map_get(set, source)) return source;
  }
  return NULL;
}

const ir_op *sink_dependents(rewriter *rw, ir_op *first, ir_op *second) {
  for (size_t i = 0; i < first->results.count; i++) tensor_bypass_dims(rw, first->results.at[i]);
  ptr_map dependent = {0};
  ptr_map_put(rw->scratch, &dependent, first, first);
  ir_ops sinking = {0};
  for (ir_op *op = first->next; op != second; op = op->next) {
    if (!source_among(rw->ctx, op, &dependent, NULL)) continue;
    if (ir_op_has_effects(op)) return op;
    ptr_map_put(rw->scratch, &dependent, op, op);
    VEC_PUSH(rw->scratch, sinking, op);
  }
  const ir_op *needed = source_among(rw->ctx, second, &dependent, first);
  rewriter_after(rw, second);
  for (size_t i = 0; i < sinking.count && !needed; i++) rewriter_move(rw, sinking.at[i]);
  return needed;
}

ir_ops live_ops(arena *scratch, ir_ops ops) {
  ir_ops live = {0};
  for (size_t i = 0; i < ops.count; i++)
    if (!ops.at[i]->erased) VEC_PUSH(scratch, live, ops.at[i]);
  ir_sort_in_program_order(live);
  return live;
}
