// reduction.c: emits the collective reduction of transform/gpu/reduce_across.h.
// Each element of the results goes to a *team*: a warp, or an aligned part of one if the reducing
// loop is short. Its lanes take that loop's trips in turn, and then fold their accumulators in half
// by shuffles until the first lane has them all. A warp's lanes never part around a shuffle.
#include "backends/cuda/device.h"
#include "backends/llvm/control.h"
#include "core/analysis/bounds.h"
#include "transform/gpu/reduce_across.h"

typedef struct {
  emitter *e;
  const ir_op *op;
  declaration combiner;
  size_t inputs, reducing;
  int64_t team;
  LLVMValueRef lane;                                 // In the team.
  LLVMValueRef extents[MAX_LOOPS], trips[MAX_LOOPS]; // By loop.
} reduction;

static LLVMValueRef extent_of(emitter *e, const ir_op *op, size_t loop) {
  size_t operand, dim;
  linalg_extent_source(op, loop, &operand, &dim);
  return memref_of(e, ir_operand(op, operand)).sizes[dim];
}

static int64_t team_size(const reduction *r) {
  ir_context *ctx = r->e->ctx;
  int64_t team = r->e->target->warp_size, trips;
  bool is_bounded = bounds_upper(ctx, linalg_extent(ctx, r->op, r->reducing), &trips);
  while (is_bounded && team > 1 && team / 2 >= trips) team /= 2;
  return team;
}

// Elements

static LLVMValueRef address_of(const reduction *r, size_t operand, const memref *m) {
  const ir_map *map = linalg_map(r->op, operand);
  llvm_values indices = VEC_NEW(r->e->memory, llvm_values, m->rank);
  for (size_t dim = 0; dim < m->rank; dim++) {
    int64_t loop = ir_map_dim_at(map, dim);
    indices.at[dim] = loop < 0 ? index_constant(r->e, 0) : r->trips[loop];
  }
  return memref_address(r->e, m, indices, true);
}

static LLVMValueRef load_element(const reduction *r, size_t operand) {
  emitter *e = r->e;
  const ir_value *value = ir_operand(r->op, operand);
  if (!ir_is_memref(value->type)) return emit_scalar(e, value);
  memref m = memref_of(e, value);
  LLVMValueRef load = memref_tag(e, &m, row_load(e, m.element, address_of(r, operand, &m)));
  return memref_unpack(e, m.type->scalar, load);
}

static void store_element(const reduction *r, size_t operand, LLVMValueRef element) {
  emitter *e = r->e;
  memref m = memref_of(e, ir_operand(r->op, operand));
  element = memref_pack(e, m.type->scalar, element);
  memref_tag(e, &m, row_store(e, element, address_of(r, operand, &m)));
}

// Partial results. Their lists go by position in the combiner's `results`.

static size_t init_at(const reduction *r, size_t position) {
  return r->inputs + (size_t)r->combiner.results.at[position];
}

// A combiner's constants are in no list of its steps.
static kiln_status bind_constants(emitter *e, ir_values values) {
  for (size_t i = 0; i < values.count; i++)
    if (ir_is(values.at[i]->op, IR_ARITH_CONSTANT)) TRY(emit_op(e, values.at[i]->op));
  return KILN_OK;
}

static kiln_status merge(const reduction *r, llvm_values earlier, llvm_values later,
                         llvm_values *out) {
  const declaration *d = &r->combiner;
  emit_bind_flat(r->e, d->earlier, earlier);
  emit_bind_flat(r->e, d->later, later);
  for (size_t i = 0; i < d->steps.count; i++) {
    TRY(bind_constants(r->e, d->steps.at[i]->operands));
    TRY(emit_op(r->e, d->steps.at[i]));
  }
  TRY(bind_constants(r->e, d->merged));
  *out = emit_flatten(r->e, d->merged);
  return KILN_OK;
}

// This lane's share of the reducing loop's first `trips` trips.
static kiln_status accumulate(reduction *r, LLVMValueRef trips, llvm_values *out) {
  emitter *e = r->e;
  const ir_block *body = ir_body(r->op);
  llvm_values partial = VEC_NEW(e->memory, llvm_values, r->combiner.identity.count);
  for (size_t i = 0; i < partial.count; i++) {
    const ir_attr *identity = r->combiner.identity.at[i];
    partial.at[i] = row_constant(e, identity->type->scalar, identity->bits);
  }
  control_range rounds = {index_constant(e, 0), r->extents[r->reducing],
                          index_constant(e, r->team)};
  control_loop loop = control_begin_loop(e, rounds, partial);
  r->trips[r->reducing] = index_add(e, loop.iv, r->lane);
  control_branch exists =
      control_begin_if(e, row_compare(e, LLVMIntULT, r->trips[r->reducing], trips));
  for (size_t i = 0; i < r->inputs; i++)
    if (linalg_reads(r->op, i)) emit_bind_scalar(e, body->args.at[i], load_element(r, i));
  for (size_t i = 0; i < partial.count; i++)
    emit_bind_scalar(e, body->args.at[init_at(r, i)], loop.carried.at[i]);
  TRY(emit_block(e, body));
  for (size_t i = 0; i < partial.count; i++)
    partial.at[i] = emit_scalar(e, ir_operand(body->last, init_at(r, i) - r->inputs));
  control_begin_else(e, &exists, partial);
  *out = control_end_loop(e, &loop, control_end_if(e, &exists, loop.carried));
  return KILN_OK;
}

// The scalar of the lane whose number differs in the bit `distance`. A shuffle moves 32 bits.
static LLVMValueRef exchange(emitter *e, LLVMValueRef scalar, dtype type, int64_t distance) {
  LLVMTypeRef integer = LLVMIntTypeInContext(e->llvm, type.width);
  LLVMValueRef bits = row_cast(e, LLVMBitCast, scalar, integer), all = LLVMConstNull(integer);
  for (int64_t low = 0; low < type.width; low += 32) {
    LLVMValueRef word = row_resize(e, row_binary_int(e, LLVMLShr, bits, low), e->i32, false);
    word = device_intrinsic(e, "shfl.sync.bfly.i32",
                            LLVM_VALUES(LLVMConstAllOnes(e->i32), word, row_int(e, word, distance),
                                        row_int(e, word, e->target->warp_size - 1)));
    word = row_binary_int(e, LLVMShl, row_resize(e, word, integer, false), low);
    all = row_binary(e, LLVMOr, all, word);
  }
  return row_cast(e, LLVMBitCast, all, LLVMTypeOf(scalar));
}

static kiln_status fold_team(const reduction *r, llvm_values *partial) {
  for (int64_t distance = r->team / 2; distance; distance /= 2) {
    llvm_values other = VEC_NEW(r->e->memory, llvm_values, partial->count);
    for (size_t i = 0; i < other.count; i++)
      other.at[i] =
          exchange(r->e, partial->at[i], r->combiner.identity.at[i]->type->scalar, distance);
    TRY(merge(r, *partial, other, partial));
  }
  return KILN_OK;
}

static kiln_status add_to_inits(const reduction *r, llvm_values total) {
  llvm_values inits = VEC_NEW(r->e->memory, llvm_values, total.count);
  for (size_t i = 0; i < inits.count; i++) inits.at[i] = load_element(r, init_at(r, i));
  TRY(merge(r, inits, total, &total));
  for (size_t i = 0; i < total.count; i++) store_element(r, init_at(r, i), total.at[i]);
  return KILN_OK;
}

// Results

// The element of the results with this number, in row-major order, if there are that many.
static kiln_status emit_result(reduction *r, LLVMValueRef number, LLVMValueRef count) {
  emitter *e = r->e;
  LLVMValueRef zero = index_constant(e, 0);
  LLVMValueRef trips =
      row_select(e, row_compare(e, LLVMIntULT, number, count), r->extents[r->reducing], zero);
  for (size_t loop = linalg_loop_count(r->op); loop--;) {
    if (loop == r->reducing) continue;
    r->trips[loop] = row_binary(e, LLVMURem, number, r->extents[loop]);
    number = row_binary(e, LLVMUDiv, number, r->extents[loop]);
  }
  llvm_values partial;
  TRY(accumulate(r, trips, &partial));
  TRY(fold_team(r, &partial));
  control_branch is_first = control_begin_if(
      e, row_both(e, row_test_int(e, LLVMIntEQ, r->lane, 0), row_test_int(e, LLVMIntNE, trips, 0)));
  TRY(add_to_inits(r, partial));
  device_end_if(e, &is_first);
  return KILN_OK;
}

kiln_status device_emit_reduction(emitter *e, const ir_op *op) {
  reduction r = {e, op, .inputs = linalg_inputs(op).count};
  if (!gpu_reduction_fits(e->ctx, op, &r.combiner))
    return diag_error(e->ctx->diag, op->loc, "a warp cannot reduce this '%s'", op->def->name);
  r.reducing = (size_t)__builtin_ctz(linalg_reducing_loops(op));
  r.team = team_size(&r);
  LLVMValueRef count = index_constant(e, 1);
  for (size_t loop = 0; loop < linalg_loop_count(op); loop++) {
    r.extents[loop] = extent_of(e, op, loop);
    if (loop != r.reducing) count = index_mul(e, count, r.extents[loop]);
  }
  gpu_group group = gpu_group_of(op);
  LLVMValueRef place = row_resize(e, device_place_in(e, group), e->i64, false);
  LLVMValueRef team = row_binary_int(e, LLVMUDiv, place, r.team);
  LLVMValueRef in_warp = row_binary_int(e, LLVMURem, team, e->target->warp_size / r.team);
  r.lane = row_binary_int(e, LLVMURem, place, r.team);
  control_range firsts = {row_binary(e, LLVMSub, team, in_warp), count,
                          index_constant(e, device_group_size(e, group) / r.team)};
  control_loop loop = control_begin_loop(e, firsts, (llvm_values){0});
  TRY(emit_result(&r, index_add(e, loop.iv, in_warp), count));
  control_end_loop(e, &loop, (llvm_values){0});
  return KILN_OK;
}
