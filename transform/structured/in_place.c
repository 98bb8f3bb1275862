// in_place.c: lets an elementwise op overwrite an input that nothing needs afterwards.
// The input becomes the op's init, and the op's own init goes to whatever first writes that input.
// So a temporary disappears, and the first writer already works on the result's memory.
#include "core/ops/tensor.h"
#include "transform/structured/reindex.h"

static kiln_status check_operand(entry_call *call, const ir_op *op, size_t operand) {
  size_t init = linalg_inputs(op).count;
  if (operand >= init)
    return diag_error(call->diag, op->loc, "operand %zu is not an input; %s has %zu", operand + 1,
                      op->def->name, init);
  if (op->results.count != 1 || !linalg_overwrites(op, init))
    return diag_error(call->diag, op->loc,
                      "%s must have one result, and write each element of it without reading it",
                      op->def->name);
  if (linalg_map(op, operand) != linalg_map(op, init) ||
      ir_operand(op, operand)->type->element != ir_result(op)->type->element)
    return diag_error(call->diag, op->loc,
                      "input %zu differs from the result in its layout or element type",
                      operand + 1);
  return KILN_OK;
}

// Follows the input up through the ops that update it, to the one that starts it afresh.
static kiln_status find_first_writer(entry_call *call, ir_op *op, ir_value *value, ir_op **writer,
                                     size_t *init) {
  for (const ir_op *reader = op;; reader = *writer, value = ir_operand(*writer, *init)) {
    IR_FOR_USES (use, value) {
      const ir_op *user = ir_ancestor_in(use->user, op->block);
      if (user && user != reader && !ir_is(use->user, IR_TENSOR_DIM) && ir_precedes(reader, user))
        return diag_error(call->diag, user->loc, "%s still needs what would be overwritten",
                          use->user->def->name);
    }
    *writer = value->op;
    if (!linalg_is_structured(*writer) || (*writer)->block != op->block)
      return diag_error(call->diag, op->loc,
                        "the input is not computed by a structured op beside this one; "
                        "`fuse_into` brings it there");
    *init = (size_t)ir_tied_operand(*writer, value->index);
    if (linalg_overwrites(*writer, *init)) return KILN_OK;
  }
}

// Moves the slices and sizes that `value` is made from in front of `writer`.
static kiln_status make_available(entry_call *call, ir_value *value, ir_op *writer) {
  if (ir_dominates(value, writer)) return KILN_OK;
  if (!is_bookkeeping(value->op) && !ir_has_trait(value->op, IR_TRAIT_CONSTANT))
    return diag_error(call->diag, value->op->loc,
                      "the place for the result comes from %s, which runs too late",
                      value->op->def->name);
  for (size_t i = 0; i < value->op->operands.count; i++)
    TRY(make_available(call, ir_operand(value->op, i), writer));
  rewriter_before(call->rw, writer);
  rewriter_move(call->rw, value->op);
  return KILN_OK;
}

// Every input that is the same elements is read from the init from now on.
static void read_from_init(rewriter *rw, ir_op *op, size_t operand) {
  ir_value *input = ir_operand(op, operand);
  const ir_map *map = linalg_map(op, operand);
  size_t init = linalg_inputs(op).count;
  ir_values args = VEC_COPY(rw->scratch, ir_body(op)->args), operands = {0};
  ir_maps maps = {0};
  for (size_t i = 0; i < init; i++) {
    if (ir_operand(op, i) == input && linalg_map(op, i) == map) {
      rewriter_replace_uses(rw, args.at[i], args.at[init]);
      rewriter_erase_value(rw, args.at[i]);
    } else {
      VEC_PUSH(rw->scratch, operands, ir_operand(op, i));
      VEC_PUSH(rw->scratch, maps, linalg_map(op, i));
    }
  }
  rewriter_before(rw, op);
  VEC_PUSH(rw->scratch, operands, tensor_cast(rw, input, ir_result(op)->type));
  VEC_PUSH(rw->scratch, maps, map);
  reindex_describe(rw, op, operands, operands.count - 1, maps, linalg_declared_reductions(op));
}

static kiln_status apply_in_place(entry_call *call) {
  rewriter *rw = call->rw;
  ir_op *op = call->op, *writer;
  size_t operand = (size_t)call->args[0].integer - 1, init;
  TRY(require_structured(call, op));
  TRY(check_operand(call, op, operand));
  TRY(find_first_writer(call, op, ir_operand(op, operand), &writer, &init));
  for (const ir_op *between = writer; between != op; between = between->next)
    if (ir_is(between, IR_CF_ASSERT))
      return diag_error(call->diag, between->loc,
                        "the result's size is not known to fit until this check has passed");
  ir_value *place = linalg_inits(op).at[0], *temporary = ir_operand(writer, init);
  TRY(make_available(call, place, writer));
  rewriter_before(rw, writer);
  rewriter_set_operand(rw, writer, init, tensor_cast(rw, place, temporary->type));
  read_from_init(rw, reindex_generalize(rw, op), operand);
  erase_dead_bookkeeping(rw, VALUES(temporary));
  return KILN_OK;
}

const registry_entry in_place_entry = {
    .name = "in_place",
    .kind = ENTRY_TRANSFORM,
    .group = "Data movement",
    .doc = "Makes an elementwise op update one of its inputs, and the op that computes that input "
           "write where the result belongs. No temporary is left between them. Nothing may read "
           "the input after the op.",
    .params = {{"operand", PARAM_POSITIVE, "The input, counted from 1."}},
    .example = "divide:in_place(1)",
    .apply = apply_in_place,
};
