// import.c: takes each public function through the steps of passes.h, and unwraps the modules and
// executables around it. Names are looked up in a function's own module, before it is moved out.
#include "core/import/import.h"

#include "core/import/passes.h"
#include "core/ir/verify.h"
#include "core/ops/func.h"
#include "core/ops/linalg.h"

// Whether `mlir-opt` would need a dialect that it lacks to read this attribute.
static bool is_foreign(const ir_attr *attr) {
  static const char *const upstream[] = {"#arith.", "#gpu.", "#linalg.", "#vector."};
  bool foreign = false;
  switch (attr->kind) {
  case IR_ATTR_OPAQUE:
    for (size_t i = 0; i < COUNT_OF(upstream); i++)
      if (strncmp(attr->text, upstream[i], strlen(upstream[i])) == 0) return false;
    return attr->text[0] == '#';
  case IR_ATTR_TYPE: return attr->type->kind == IR_TYPE_OPAQUE && attr->type->text[0] == '!';
  case IR_ATTR_ARRAY:
    for (size_t i = 0; i < attr->items.count && !foreign; i++)
      foreign = is_foreign(attr->items.at[i]);
    return foreign;
  case IR_ATTR_DICT:
    for (size_t i = 0; i < attr->entries.count && !foreign; i++)
      foreign = is_foreign(attr->entries.at[i].value);
    return foreign;
  default: return false;
  }
}

// They are other compilers' notes, such as IREE's `lowering_config`, and change no result.
static void drop_foreign_attrs(rewriter *rw, ir_op *op) {
  ir_named_attrs entries = op->attrs->entries;
  for (size_t i = 0; i < entries.count; i++)
    if (is_foreign(entries.at[i].value)) rewriter_set_attr(rw, op, entries.at[i].name, NULL);
}

// The commonest mistake in linalg that is written by hand.
static void warn_of_unfilled_inits(diag_engine *diag, const ir_op *op) {
  for (size_t i = linalg_inputs(op).count; i < op->operands.count; i++)
    if (ir_is(ir_operand(op, i)->op, IR_TENSOR_EMPTY) && linalg_declared_reductions(op) &&
        linalg_reads(op, i) && ir_shape_count(ir_operand(op, i)->type->shape))
      diag_report(diag, DIAG_WARNING, op->loc,
                  "'%s' accumulates onto a 'tensor.empty', whose elements are undefined; "
                  "give it the result of a 'linalg.fill'",
                  op->def->name);
}

static kiln_status clean_function(rewriter *rw, ir_op *func) {
  for (ir_op *op = func; op; op = ir_walk_next(op, func)) {
    if (op != func && ir_has_trait(op, IR_TRAIT_ISOLATED))
      return diag_error(rw->diag, op->loc, "'%s' inside a function is not supported",
                        op->def->name);
    drop_foreign_attrs(rw, op);
    if (linalg_is_structured(op) && !ir_op_attr(func, FUNC_CHECKED))
      warn_of_unfilled_inits(rw->diag, op);
  }
  return KILN_OK;
}

static kiln_status run_passes(importer *im) {
  TRY(import_helper_ops(im));
  TRY(import_dispatch(im));
  TRY(import_abi(im));
  TRY(import_source_ops(im));
  TRY(clean_function(im->rw, im->func));
  import_tensor_arithmetic(im, ir_nested_ops(im->ctx, im->func));
  if (ir_op_attr(im->func, FUNC_CHECKED)) return KILN_OK;
  TRY(import_size_checks(im));
  rewriter_set_attr(im->rw, im->func, FUNC_CHECKED, ir_attr_unit(im->ctx));
  return KILN_OK;
}

static kiln_status import_function(rewriter *rw, ir_op *func, const byte_map *symbols) {
  importer im = {rw, rw->ctx, symbols, func};
  arena_mark mark = arena_save(rw->scratch);
  kiln_status status = run_passes(&im);
  arena_restore(rw->scratch, mark);
  arena_destroy(&im.memory);
  return status;
}

static byte_map symbols_of(ir_context *ctx, const ir_op *module) {
  byte_map symbols = {0};
  IR_FOR_OPS (op, ir_body(module)) {
    const ir_attr *name = ir_op_attr(op, "sym_name");
    if (name && name->kind == IR_ATTR_STRING)
      *byte_map_slot(ctx->scratch, &symbols, name->text, name->length) = op;
  }
  return symbols;
}

static bool stays(const ir_op *op) {
  return ir_is(op, IR_MEMREF_GLOBAL) || (ir_is(op, IR_FUNC_FUNC) && func_is_public(op));
}

// Leaves only the ops that stay directly in `module`, which may also be an executable.
static kiln_status import_members(rewriter *rw, ir_op *module) {
  byte_map symbols = symbols_of(rw->ctx, module);
  import_hide_async_twins(rw, module, &symbols);
  TRY(import_inline_calls(rw, module, &symbols));
  kiln_status status = KILN_OK; // Each function gets to say what it refuses.
  IR_FOR_OPS (op, ir_body(module)) {
    if (!ir_is(op, IR_MODULE) && (!ir_op_attr(op, "sym_name") || op->results.count))
      return diag_error(rw->diag, op->loc, "'%s' must be inside a function", op->def->name);
    if (ir_is(op, IR_FUNC_FUNC) && stays(op) && import_function(rw, op, &symbols) != KILN_OK)
      status = KILN_REFUSED;
  }
  TRY(status);

  bool has_variant = false; // The variants of an executable all compute the same.
  for (ir_op *op = ir_body(module)->first, *next; op; op = next) {
    next = op->next;
    if (stays(op)) continue;
    bool is_variant = import_op_is(op, "hal.executable.variant");
    if (ir_has_trait(op, IR_TRAIT_ISOLATED) && !ir_is(op, IR_FUNC_FUNC) &&
        !(is_variant && has_variant)) {
      TRY(import_members(rw, op));
      rewriter_before(rw, op);
      while (ir_body(op)->first) rewriter_move(rw, ir_body(op)->first);
    }
    has_variant |= is_variant;
    rewriter_erase_op(rw, op);
  }
  return KILN_OK;
}

kiln_status import_module(rewriter *rw, ir_op *module) {
  arena_mark mark = arena_save(rw->scratch);
  kiln_status status = import_members(rw, module);
  arena_restore(rw->scratch, mark);
  TRY(status);
  drop_foreign_attrs(rw, module);
  return ir_verify_op(rw->ctx, module); // Two inner modules may have used one name.
}
