// size_checks.c: asserts, in front of each op, what the op needs of sizes that its types leave
// open. The rest of kiln may then take every op's sizes to be consistent. Sizes are read as
// symbolic sums from the ops that made a tensor, so a check does not keep the tensor's producer
// alive.
#include "core/analysis/bounds.h"
#include "core/import/passes.h"
#include "core/ir/verify.h"
#include "core/ops/linalg.h"
#include "core/ops/rules.h"
#include "core/ops/scf.h"
#include "core/ops/tensor.h"

static ir_value *origin_of(const importer *im, ir_value *shaped) {
  return ir_mapped(&im->origins, shaped);
}

const sym *import_extent(const importer *im, ir_value *shaped, size_t dim) {
  return sym_extent(im->ctx, origin_of(im, shaped), dim);
}

static syms shape_of(const importer *im, ir_value *shaped) {
  return sym_shape(im->ctx, origin_of(im, shaped));
}

static void require_at_least(importer *im, const ir_op *op, syms list, int64_t least,
                             const char *what) {
  for (size_t i = 0; i < list.count; i++)
    require(im, CMPI_SGE, list.at[i], sym_int(im->ctx, least),
            "%s of %s is {0}, but must be at least {1}", what, op->def->name);
}

static void require_size(importer *im, const ir_op *op, const char *what, size_t dim,
                         const sym *size, const sym *needed) {
  require(im, CMPI_EQ, size, needed,
          "dimension %zu of the %s of %s has size {0}, but must have {1}", dim, what,
          op->def->name);
}

static void require_shape(importer *im, const ir_op *op, const char *what, ir_value *shaped,
                          syms needed) {
  for (size_t i = 0; i < needed.count; i++)
    require_size(im, op, what, i, import_extent(im, shaped, i), needed.at[i]);
}

// That the extents which the result's type states are those that the op computes.
static void require_result_type(importer *im, const ir_op *op, syms computed) {
  int_span stated = ir_result(op)->type->shape;
  for (size_t i = 0; i < stated.count; i++)
    if (stated.at[i] != IR_DYNAMIC)
      require_size(im, op, "result", i, computed.at[i], sym_int(im->ctx, stated.at[i]));
}

static bool proves_index(ir_context *ctx, const sym *index, const sym *extent) {
  return bounds_prove_le(ctx, sym_int(ctx, 0), index) && bounds_prove_lt(ctx, index, extent);
}

// An empty slice may start at the very end.
static void check_slice_dimension(importer *im, const ir_op *op, slice box, size_t dim) {
  ir_context *ctx = im->ctx;
  const sym *offset = box.offsets.at[dim], *size = box.sizes.at[dim], *stride = box.strides.at[dim];
  const sym *extent = import_extent(im, slice_whole(op), dim), *steps = sym_plus(ctx, size, -1);
  const char *what = arena_format(ctx->scratch, "dimension %zu of %s", dim, op->def->name);
  if (sym_is(stride, 1)) {
    require(im, CMPI_ULE, sym_add(ctx, offset, size), extent,
            "%s is out of range: it needs a size of {0}, and the size is {1}", what);
    return;
  }
  if (sym_static(stride) > 0 && bounds_prove_le(ctx, offset, extent) &&
      proves_index(ctx, sym_add(ctx, offset, sym_scale(ctx, steps, stride->constant)), extent))
    return;
  require_within(im, offset, offset, extent, SYMS(size), what);
  const sym *last = sym_add(ctx, offset, require_product(im, steps, stride));
  require_within(im, last, last, extent, SYMS(size), what);
}

static void check_slice(importer *im, const ir_op *op) {
  slice box = slice_of(im->ctx, op);
  require_at_least(im, op, box.offsets, 0, "an offset");
  require_at_least(im, op, box.sizes, 0, "a size");
  for (size_t i = 0; i < box.sizes.count; i++) check_slice_dimension(im, op, box, i);

  ir_value *part = slice_part(op);
  if (part->op == op) return;
  int_span kept = slice_kept_dims(im->ctx, op);
  for (size_t i = 0; i < kept.count; i++)
    require_size(im, op, "source", i, import_extent(im, part, i), box.sizes.at[kept.at[i]]);
}

static void check_pad(importer *im, const ir_op *op) {
  ir_context *ctx = im->ctx;
  syms low = tensor_pad_low(ctx, op), high = tensor_pad_high(ctx, op);
  syms shape = shape_of(im, ir_operand(op, 0));
  require_at_least(im, op, low, 0, "a low padding");
  require_at_least(im, op, high, 0, "a high padding");
  for (size_t i = 0; i < shape.count; i++) {
    const sym *added = sym_add(ctx, low.at[i], high.at[i]);
    require(im, CMPI_ULE, added, sym_int(ctx, IR_MAX_ELEMENTS),
            "tensor.pad adds {0} elements to dimension %zu, but can add at most {1}", i);
    shape.at[i] = sym_add(ctx, shape.at[i], added);
  }
  require_result_type(im, op, shape);
}

static void check_concat(importer *im, const ir_op *op) {
  ir_context *ctx = im->ctx;
  size_t axis = (size_t)ir_op_int(op, "dim");
  syms shape = shape_of(im, ir_operand(op, 0));
  for (size_t i = 1; i < op->operands.count; i++) {
    const char *what = arena_format(ctx->scratch, "operand %zu", i);
    for (size_t dim = 0; dim < shape.count; dim++) {
      const sym *size = import_extent(im, ir_operand(op, i), dim);
      if (dim == axis)
        shape.at[dim] = sym_add(ctx, shape.at[dim], size);
      else
        require_size(im, op, what, dim, size, shape.at[dim]);
    }
  }
  require_result_type(im, op, shape);
}

static const sym *product_of(importer *im, syms factors) {
  const sym *product = sym_int(im->ctx, 1);
  for (size_t i = 0; i < factors.count; i++)
    product = sym_is_constant(product) && !sym_is_constant(factors.at[i])
                  ? require_product(im, factors.at[i], product)
                  : require_product(im, product, factors.at[i]);
  return product;
}

// Whether at most one factor is dynamic, and the product provably is `total`.
static bool proves_product(ir_context *ctx, syms factors, const sym *total) {
  const sym *product = sym_int(ctx, 1);
  for (size_t i = 0; i < factors.count; i++) {
    const sym *factor = factors.at[i];
    if (!sym_is_constant(factor) && !sym_is_constant(product)) return false;
    product = sym_is_constant(factor) ? sym_scale(ctx, product, factor->constant)
                                      : sym_scale(ctx, factor, product->constant);
  }
  return bounds_prove_equal(ctx, product, total);
}

static void check_expand_shape(importer *im, const ir_op *op) {
  ir_context *ctx = im->ctx;
  int_span groups = reshape_groups(ctx, op);
  syms shape = sym_mixed(ctx, ir_op_ints(op, "static_output_shape"),
                         SPAN_PART(op->operands, 1, op->operands.count - 1));
  require_at_least(im, op, shape, 0, "a size");
  for (size_t g = 0, first = 0; g < groups.count; first += (size_t)groups.at[g++]) {
    syms factors = SPAN_PART(shape, first, (size_t)groups.at[g]);
    const sym *size = import_extent(im, ir_operand(op, 0), g);
    if (!proves_product(ctx, factors, size))
      require_size(im, op, "source", g, size, product_of(im, factors));
  }
  require_result_type(im, op, shape);
}

// One entry of a tensor of sizes, read without the tensor where that is easy.
static const sym *size_in(importer *im, ir_value *sizes, size_t i) {
  rewriter *rw = im->rw;
  const ir_attr *dense =
      ir_is(sizes->op, IR_ARITH_CONSTANT) ? ir_op_attr(sizes->op, "value") : NULL;
  if (dense)
    return sym_int(im->ctx, scalar_to_int(sizes->type->scalar, ir_dense_element(dense, i)));
  ir_value *size = ir_is(sizes->op, IR_TENSOR_FROM_ELEMENTS)
                       ? ir_operand(sizes->op, i)
                       : tensor_extract(rw, sizes, VALUES(arith_index(rw, (int64_t)i)));
  return sym_of(im->ctx, ir_is_index(size->type)
                             ? size
                             : arith_cast(rw, IR_ARITH_INDEX_CAST, size, ir_type_index(im->ctx)));
}

static void check_reshape(importer *im, const ir_op *op) {
  syms shape = VEC_NEW(im->ctx->scratch, syms, ir_rank(ir_result(op)));
  for (size_t i = 0; i < shape.count; i++) shape.at[i] = size_in(im, ir_operand(op, 1), i);
  require_at_least(im, op, shape, 0, "a size");
  require_result_type(im, op, shape);
  const sym *elements = product_of(im, shape_of(im, ir_operand(op, 0)));
  require(im, CMPI_EQ, elements, product_of(im, shape),
          "the source of tensor.reshape has {0} elements, but its new shape has {1}");
}

static const sym *tile_count(importer *im, const sym *size, const sym *tile) {
  if (sym_static(tile) > 0) return sym_ceildiv(im->ctx, size, tile->constant);
  ir_value *dividend = sym_build(im->rw, size);
  return sym_of(im->ctx,
                arith_binary(im->rw, IR_ARITH_CEILDIVSI, dividend, sym_build(im->rw, tile)));
}

static void check_packing(importer *im, const ir_op *op) {
  ir_context *ctx = im->ctx;
  bool packs = ir_is(op, IR_LINALG_PACK), needs_whole_tiles = packs && !ir_op_segment(op, 2).count;
  ir_values dynamic_tiles =
      packs ? ir_op_segment(op, 3) : SPAN_PART(op->operands, 2, op->operands.count - 2);
  syms tiles = sym_mixed(ctx, ir_op_ints(op, "static_inner_tiles"), dynamic_tiles);
  int_span tiled = ir_op_ints(op, "inner_dims_pos"), order = ir_op_ints(op, "outer_dims_perm");
  require_at_least(im, op, tiles, 1, "a tile size");

  syms counts = shape_of(im, ir_operand(op, packs ? 0 : 1)), packed = {0};
  for (size_t i = 0; i < tiled.count; i++) {
    const sym *size = counts.at[tiled.at[i]], *count = tile_count(im, size, tiles.at[i]);
    if (needs_whole_tiles)
      require(im, CMPI_EQ, size, sym_build_product(im->rw, count, tiles.at[i]),
              "linalg.pack has no padding value, but dimension %" PRId64
              " has size {0} and its tiles cover {1}",
              tiled.at[i]);
    counts.at[tiled.at[i]] = count;
  }
  for (size_t i = 0; i < counts.count; i++)
    VEC_PUSH(ctx->scratch, packed, counts.at[order.count ? (size_t)order.at[i] : i]);
  VEC_APPEND(ctx->scratch, packed, tiles);
  require_shape(im, op, packs ? "destination" : "source", ir_operand(op, packs ? 1 : 0), packed);
}

static void check_steps(importer *im, const ir_op *loop) {
  if (loop_counts_indices(loop)) {
    for (size_t i = 0; i < loop_ivs(loop).count; i++)
      require_at_least(im, loop, SYMS(loop_range_of(im->ctx, loop, i).step), 1, "the step");
    return;
  }
  ir_value *step = ir_operand(loop, 2);
  int64_t constant;
  if (!arith_constant_int(step, &constant) || constant <= 0)
    cf_assert_compare(im->rw, CMPI_SGT, step, arith_int(im->rw, step->type, 0),
                      "the step of scf.for is {0}, but must be above {1}");
}

// A symbol may be a divisor. Inner divisors come first, since an outer one may be computed by them.
static void check_divisors(importer *im, const ir_op *op, const affine_expr *expr) {
  if (!expr->left) return;
  check_divisors(im, op, expr->left);
  check_divisors(im, op, expr->right);
  if (expr->kind < AFFINE_MOD || expr->right->kind == AFFINE_CONSTANT) return;
  ir_context *ctx = im->ctx;
  const ir_map *whole = ir_op_attr(op, "map")->map;
  const ir_map *map = ir_map_create(ctx, whole->dims, whole->symbols,
                                    SPAN_OF(affine_exprs, const affine_expr *, expr->right));
  ir_op *divisor =
      rewriter_build(im->rw, &(ir_op_state){IR_AFFINE_APPLY, .operands = op->operands,
                                            .types = TYPES(ir_type_index(ctx)),
                                            .attrs = ATTRS({"map", ir_attr_map(ctx, map)})});
  require_at_least(im, op, SYMS(sym_of(ctx, ir_result(divisor))), 1, "a divisor");
  rewriter_erase_if_dead(im->rw, divisor);
}

static void check_op(importer *im, const ir_op *op) {
  ir_context *ctx = im->ctx;
  if (linalg_is_structured(op)) require_consistent_loops(im, op);
  if (ir_has_trait(op, IR_TRAIT_SLICE)) check_slice(im, op);
  if (ir_has_trait(op, IR_TRAIT_LOOP)) check_steps(im, op);
  switch (ir_kind(op)) {
  case IR_TENSOR_EMPTY:
  case IR_TENSOR_GENERATE:
  case IR_TENSOR_SPLAT:
  case IR_MEMREF_ALLOC:
  case IR_MEMREF_ALLOCA:
    require_at_least(im, op, sym_shape(ctx, ir_result(op)), 0, "a size");
    break;
  case IR_TENSOR_CAST:
  case IR_TENSOR_BITCAST:
  case IR_MEMREF_CAST: require_result_type(im, op, shape_of(im, ir_operand(op, 0))); break;
  case IR_LINALG_SOFTMAX:
  case IR_MEMREF_COPY:
    require_shape(im, op, "destination", ir_operand(op, 1), shape_of(im, ir_operand(op, 0)));
    break;
  case IR_TENSOR_DIM:
  case IR_MEMREF_DIM:
    require_within(im, sym_of(ctx, ir_operand(op, 1)), sym_of(ctx, ir_operand(op, 1)),
                   sym_int(ctx, (int64_t)ir_rank(ir_operand(op, 0))), (syms){0},
                   "the dimension asked of a shape");
    break;
  case IR_TENSOR_EXPAND_SHAPE:
  case IR_MEMREF_EXPAND_SHAPE: check_expand_shape(im, op); break;
  case IR_TENSOR_RESHAPE: check_reshape(im, op); break;
  case IR_TENSOR_PAD: check_pad(im, op); break;
  case IR_TENSOR_CONCAT: check_concat(im, op); break;
  case IR_LINALG_PACK:
  case IR_LINALG_UNPACK: check_packing(im, op); break;
  case IR_AFFINE_APPLY:
  case IR_AFFINE_MIN:
  case IR_AFFINE_MAX: {
    affine_exprs results = ir_op_attr(op, "map")->map->results;
    for (size_t i = 0; i < results.count; i++) check_divisors(im, op, results.at[i]);
    break;
  }
  default: break;
  }
}

static void record_origins(importer *im, const ir_op *op) {
  for (size_t i = 0; i < op->results.count; i++) {
    int64_t tied = ir_tied_operand(op, i);
    if (tied >= 0 && ir_operand(op, (size_t)tied)->type == op->results.at[i]->type)
      ptr_map_put(&im->memory, &im->origins, op->results.at[i],
                  origin_of(im, ir_operand(op, (size_t)tied)));
  }
}

// Exporters size each layer's result by the `dim` of the last one's. Reading an extent follows only
// so many of those links, so each is cut here, and the sizes of a deep model stay comparable.
static void bypass_producer(importer *im, ir_op *dim) {
  ir_value *shaped = ir_operand(dim, 0);
  int64_t position;
  if (origin_of(im, shaped) == shaped || !arith_constant_int(ir_operand(dim, 1), &position) ||
      (uint64_t)position >= ir_rank(shaped) || shaped->type->shape.at[position] != IR_DYNAMIC)
    return;
  rewriter_replace_op(im->rw, dim,
                      VALUES(sym_build(im->rw, import_extent(im, shaped, (size_t)position))));
}

void import_size_checks_of(importer *im, ir_op *op) {
  rewriter_before(im->rw, ir_is(ir_parent(op), IR_SCF_IN_PARALLEL) ? ir_parent(op) : op);
  im->rw->loc = op->loc;
  check_op(im, op);
}

static bool fits_a_type(syms sizes) {
  int64_t room = IR_MAX_ELEMENTS;
  for (size_t i = 0; i < sizes.count; i++)
    if (sym_static(sizes.at[i]) > 0) room /= sizes.at[i]->constant;
  return room > 0;
}

// Constant sizes may move into types later, so they have a type's limit now.
static kiln_status check_constant_sizes(importer *im, const ir_op *op) {
  ir_context *ctx = im->ctx;
  bool pads = ir_is(op, IR_TENSOR_PAD), fits = true;
  if (!pads && !ir_is(op, IR_TENSOR_EMPTY) && !ir_is(op, IR_TENSOR_GENERATE) &&
      !ir_is(op, IR_TENSOR_SPLAT) && !ir_is(op, IR_TENSOR_CONCAT))
    return KILN_OK;
  if (pads) {
    syms amounts = tensor_pad_low(ctx, op);
    VEC_APPEND(ctx->scratch, amounts, tensor_pad_high(ctx, op));
    for (size_t i = 0; i < amounts.count; i++) fits &= sym_static(amounts.at[i]) <= IR_MAX_ELEMENTS;
  }
  if (fits && fits_a_type(sym_shape(ctx, ir_result(op)))) return KILN_OK;
  return rule_error(ctx, op, "has constant sizes that make more than 2^56 elements");
}

kiln_status import_size_checks(importer *im) {
  for (ir_op *op = ir_body(im->func)->first, *next; op; op = next) {
    next = ir_walk_next(op, im->func); // New ops go in front of `op`, and are not visited.
    arena_mark mark = arena_save(im->ctx->scratch);
    TRY(check_constant_sizes(im, op));
    import_size_checks_of(im, op);
    record_origins(im, op);
    if (ir_is(op, IR_TENSOR_DIM)) bypass_producer(im, op);
    arena_restore(im->ctx->scratch, mark);
  }
  return KILN_OK;
}
