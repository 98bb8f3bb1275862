// pad.c: rounds an op's loops up to multiples, on padded copies of its operands.
// The extra trips must change nothing. For a reduction that takes a neutral pad value or, where
// none exists, a select in the body; and no division or gather may see the padding.
#include "core/analysis/bounds.h"
#include "core/ops/arith.h"
#include "core/ops/slice.h"
#include "core/ops/tensor.h"
#include "transform/structured/neutral.h"
#include "transform/structured/padding.h"

#include <math.h>

enum { MULTIPLES, VALUE, UNCHECKED };

typedef struct {
  rewriter *rw;
  ir_op *op;
  loop_set padded;
  syms extents, extra;
  uint64_t *values; // For each operand.
} padding;

static void choose_extents(padding *p, int_span multiples) {
  ir_context *ctx = p->rw->ctx;
  p->extents = linalg_extents(ctx, p->op);
  p->extra = VEC_COPY(ctx->scratch, p->extents);
  for (size_t loop = 0; loop < multiples.count; loop++) {
    const sym *extent = p->extents.at[loop], *rounded = extent;
    int64_t multiple = multiples.at[loop];
    if (multiple > 1 && !bounds_divisible(ctx, extent, multiple)) {
      rounded = sym_scale(ctx, padding_tile_count(ctx, extent, multiple), multiple);
      p->padded |= loop_bit(loop);
    }
    p->extra.at[loop] = sym_sub(ctx, rounded, extent);
  }
}

// How much each dimension of an operand grows. False if its map does not say.
static bool growth_of(const padding *p, size_t operand, syms *growth) {
  ir_context *ctx = p->rw->ctx;
  const ir_map *map = linalg_map(p->op, operand);
  *growth = sym_ints(ctx, VEC_NEW(ctx->scratch, int_span, map->results.count));
  for (size_t dim = 0; dim < growth->count; dim++) {
    int64_t factors[MAX_LOOPS], constant;
    bool is_linear = affine_as_linear(map->results.at[dim], map->dims, factors, &constant);
    for (size_t loop = 0; loop < map->dims; loop++) {
      if (!loop_set_has(p->padded, loop) || !affine_uses_dim(map->results.at[dim], loop)) continue;
      if (!is_linear || factors[loop] < 0) return false;
      if (ir_map_dim_at(map, dim) < 0) {
        if (operand >= linalg_inputs(p->op).count) return false;
        growth->at[dim] =
            sym_add(ctx, growth->at[dim], sym_scale(ctx, p->extra.at[loop], factors[loop]));
      } else { // Said in the operand's own extent, so that the sum is plainly the rounded one.
        const sym *own = sym_extent(ctx, ir_operand(p->op, operand), dim);
        growth->at[dim] = sym_sub(ctx, sym_add(ctx, p->extents.at[loop], p->extra.at[loop]), own);
      }
    }
  }
  return true;
}

static kiln_status read_value(entry_call *call, dtype type, datum given, uint64_t *bits) {
  double number = given.kind == DATUM_FLOAT ? given.number
                  : given.kind == DATUM_INT ? (double)given.integer
                                            : given.boolean;
  if (dtype_is_float(type))
    *bits = scalar_from_float(type, number);
  else if (given.kind == DATUM_INT)
    *bits = scalar_from_int(type, given.integer);
  else if (number == trunc(number) && fabs(number) < 0x1p63)
    *bits = scalar_from_int(type, (int64_t)number);
  else
    return diag_error(call->diag, call->op->loc,
                      "an operand holds integers, which cannot be padded with %g", number);
  return KILN_OK;
}

// Sets `*needs_guard` if no values are neutral.
static kiln_status choose_values(entry_call *call, padding *p, bool *needs_guard) {
  ir_op *op = p->op;
  if (!datum_given(call->args[VALUE])) {
    *needs_guard = !padding_find_neutral(call->ctx, op, p->padded, p->values);
    if (*needs_guard) memset(p->values, 0, op->operands.count * sizeof *p->values);
    return KILN_OK;
  }
  for (size_t i = 0; i < linalg_inputs(op).count; i++)
    for (size_t loop = 0; loop < p->extents.count; loop++)
      if (loop_set_has(p->padded, loop) && ir_map_uses_dim(linalg_map(op, i), loop))
        TRY(read_value(call, ir_operand(op, i)->type->scalar, call->args[VALUE], &p->values[i]));
  call->trusted = datum_true(call->args[UNCHECKED]);
  if (call->trusted || padding_is_neutral(call->ctx, op, p->padded, p->values, true))
    return KILN_OK;
  return diag_error(
      call->diag, op->loc,
      "the pad value is not neutral for this reduction, or cannot be shown to be; leave `value` "
      "out to have it derived, or pass `unchecked = true`");
}

static ir_value *pad_operand(const padding *p, size_t index, syms growth, ir_ops *pads) {
  rewriter *rw = p->rw;
  ir_value *operand = ir_operand(p->op, index);
  syms none = sym_ints(rw->ctx, VEC_NEW(rw->scratch, int_span, growth.count));
  if (syms_equal(growth, none)) return operand;
  const ir_type *element = operand->type->element;
  if (padding_can_forget(p->op, index)) {
    syms shape = sym_shape(rw->ctx, operand);
    for (size_t i = 0; i < shape.count; i++)
      shape.at[i] = sym_add(rw->ctx, shape.at[i], growth.at[i]);
    return tensor_empty(rw, shape, element);
  }
  ir_value *padded =
      tensor_pad(rw, operand, none, growth, arith_bits(rw, element, p->values[index]));
  VEC_PUSH(rw->scratch, *pads, padded->op);
  return padded;
}

static void replace_by_padded(const padding *p, ir_values operands, bool needs_guard) {
  rewriter *rw = p->rw;
  ir_op *op = p->op, *padded = rewriter_clone(rw, op, NULL);
  rewriter_set_operands(rw, padded, operands);
  for (size_t i = 0; i < op->results.count; i++)
    rewriter_set_type(rw, padded->results.at[i], linalg_inits(padded).at[i]->type);
  padded = padding_guard(rw, padded, p->padded, p->extents,
                         ir_map_identity(rw->ctx, p->extents.count)->results, !needs_guard);

  rewriter_before(rw, op);
  ir_values results = VEC_COPY(rw->scratch, padded->results);
  for (size_t i = 0; i < results.count; i++) {
    ir_value *old = op->results.at[i];
    if (linalg_inits(padded).at[i] != linalg_inits(op).at[i])
      results.at[i] =
          tensor_cast(rw, slice_extract(rw, results.at[i], slice_all(rw->ctx, old)), old->type);
  }
  dissolve_and_tidy(rw, op, results);
}

static kiln_status apply_pad(entry_call *call) {
  ir_op *op = call->op;
  if (datum_true(call->args[UNCHECKED]) && !datum_given(call->args[VALUE]))
    return diag_invalid(call->diag, NULL, "`unchecked` needs a `value`");
  TRY(require_structured(call, op));
  int_span multiples;
  TRY(padding_read_multiples(call, call->args[MULTIPLES], &multiples));
  padding p = {call->rw, op, .values = ARENA_ARRAY(call->scratch, uint64_t, op->operands.count)};
  choose_extents(&p, multiples);
  bool needs_guard = false;
  TRY(choose_values(call, &p, &needs_guard));

  rewriter_before(p.rw, op);
  ir_values operands = VEC_NEW(call->scratch, ir_values, op->operands.count);
  ir_ops pads = {0};
  for (size_t i = 0; p.padded && i < operands.count; i++) {
    syms growth;
    if (!growth_of(&p, i, &growth))
      return diag_error(call->diag, op->loc,
                        "operand %zu is indexed so that more trips need more than padding at its "
                        "end; pad only the other loops",
                        i + 1);
    operands.at[i] = pad_operand(&p, i, growth, &pads);
  }
  if (p.padded) replace_by_padded(&p, operands, needs_guard);
  entry_return_ops(call, pads);
  return KILN_OK;
}

const registry_entry pad_entry = {
    .name = "pad",
    .kind = ENTRY_TRANSFORM,
    .group = "Data movement",
    .doc =
        "Rounds the op's loops up to multiples, on padded copies of its operands. The handle "
        "follows the padded op. The pad values are derived from the body; where none is neutral, "
        "the body skips the extra trips. A partial tile padded to its tile size becomes static.",
    .params = {{"multiples", PARAM_LOOP_SIZES, "For each loop; 0, 1 or absent leaves it alone."},
               {"value", PARAM_NUMBER,
                "Pads the inputs with this, if it can be shown to be neutral.", .option = true},
               {"unchecked", PARAM_BOOL, "Trusts `value`.", .option = true}},
    .returns = "The new `tensor.pad` ops.",
    .example = "matmul:pad({ m = 4, n = 16, k = 8 })",
    .apply = apply_pad,
};
