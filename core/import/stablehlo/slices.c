// slices.c: the ops that take a box out of a tensor, put one in, or pad around it.
#include "core/import/stablehlo/hlo.h"

// No tensor in memory is longer, and sums of such numbers cannot overflow.
static const int64_t FARTHEST = INT64_C(1) << 48;

// One number for each dimension: from this operand if the op has it, or else from the attribute.
static syms per_dimension(lowering *l, size_t operand, const char *name) {
  size_t rank = ir_rank(l->operands.at[0]);
  if (source_operand(l, operand)) return hlo_sizes(l, operand, rank);
  int_span list = source_ints_of(l, name, rank, SOURCE_NEEDED);
  for (size_t i = 0; i < rank; i++)
    if (list.at[i] > FARTHEST || list.at[i] < -FARTHEST)
      (void)source_error(l, "has the number %" PRId64 " in '%s', which is too large", list.at[i],
                         name);
  return sym_ints(l->ctx, list);
}

static void require_between(lowering *l, const char *what, size_t dim, const sym *size,
                            const sym *least, const sym *most) {
  const char *name = arena_format(l->scratch, "%s in dimension %zu", what, dim);
  source_size_at_least(l, size, least, name);
  if (most) source_size_at_most(l, size, most, name);
}

static kiln_status lower_slice(lowering *l) {
  ir_context *ctx = l->ctx;
  slice box = slice_all(ctx, l->operands.at[0]);
  box.offsets = per_dimension(l, 1, "start_indices");
  syms limits = per_dimension(l, 2, "limit_indices");
  box.strides = per_dimension(l, 3, "strides");
  for (size_t dim = 0; dim < limits.count; dim++) {
    const sym *start = box.offsets.at[dim], *stride = box.strides.at[dim];
    require_between(l, "the start", dim, start, sym_int(ctx, 0), NULL);
    require_between(l, "the limit", dim, limits.at[dim], start, box.sizes.at[dim]);
    require_between(l, "the stride", dim, stride, sym_int(ctx, 1), NULL);
    SOURCE_CHECK(l);
    const sym *reach = sym_add(ctx, sym_sub(ctx, limits.at[dim], start), sym_plus(ctx, stride, -1));
    box.sizes.at[dim] = sym_build_quotient(l->rw, reach, stride);
  }
  SOURCE_CHECK(l);
  l->results.at[0] = build_slice(l->rw, l->operands.at[0], box);
  return KILN_OK;
}

// A box of these sizes in operand 0, moved inside it from where the operands from `first` on say.
static kiln_status clamped_box(lowering *l, size_t first, syms sizes, slice *box) {
  *box = slice_all(l->ctx, l->operands.at[0]);
  SOURCE_REQUIRE(l, l->operands.count == first + sizes.count,
                 "needs one start index for each of its %zu dimensions", sizes.count);
  for (size_t dim = 0; dim < sizes.count; dim++) {
    require_between(l, "the slice's size", dim, sizes.at[dim], sym_int(l->ctx, 0),
                    box->sizes.at[dim]);
    const sym *room = sym_sub(l->ctx, box->sizes.at[dim], sizes.at[dim]);
    box->offsets.at[dim] = hlo_clamped_index(l, first + dim, room);
    box->sizes.at[dim] = sizes.at[dim];
  }
  SOURCE_CHECK(l);
  return KILN_OK;
}

static kiln_status lower_dynamic_slice(lowering *l) {
  slice box;
  TRY(clamped_box(l, 1, per_dimension(l, l->operands.count, "slice_sizes"), &box));
  l->results.at[0] = build_slice(l->rw, l->operands.at[0], box);
  return KILN_OK;
}

static kiln_status lower_dynamic_update(lowering *l) {
  ir_value *operand = l->operands.at[0], *update = l->operands.at[1];
  source_same_elements(l, VALUES(operand, update));
  SOURCE_REQUIRE(l, ir_rank(update) == ir_rank(operand), "needs an update of rank %zu",
                 ir_rank(operand));
  slice box;
  TRY(clamped_box(l, 2, sym_shape(l->ctx, update), &box));
  if (ir_shape_count(update->type->shape) == 0)
    l->results.at[0] = operand;
  else if (slice_covers(l->ctx, box, operand))
    l->results.at[0] = update;
  else
    l->results.at[0] = slice_insert(l->rw, update, operand, box);
  return KILN_OK;
}

static kiln_status lower_set_size(lowering *l) {
  slice box = slice_all(l->ctx, l->operands.at[0]);
  size_t dim = hlo_dim(l, "dimension", box.sizes.count);
  const sym *size = hlo_size(l, 1);
  SOURCE_CHECK(l);
  require_between(l, "the size", dim, size, sym_int(l->ctx, 0), box.sizes.at[dim]);
  SOURCE_CHECK(l);
  box.sizes.at[dim] = size;
  l->results.at[0] = build_slice(l->rw, l->operands.at[0], box);
  return KILN_OK;
}

static kiln_status lower_pad(lowering *l) {
  ir_context *ctx = l->ctx;
  ir_value *operand = l->operands.at[0], *scalar = hlo_scalar(l, 1);
  source_same_elements(l, VALUES(operand, scalar));
  syms low = per_dimension(l, 2, "edge_padding_low"),
       high = per_dimension(l, 3, "edge_padding_high");
  syms interior = per_dimension(l, 4, "interior_padding");
  const sym *zero = sym_int(ctx, 0);
  for (size_t dim = 0; dim < low.count; dim++) {
    require_between(l, "the interior padding", dim, interior.at[dim], zero, NULL);
    SOURCE_CHECK(l);
    const sym *size = sym_extent(ctx, operand, dim);
    const sym *gaps = sym_build_max(l->rw, sym_plus(ctx, size, -1), zero);
    size = sym_add(ctx, size, require_product(l->im, gaps, interior.at[dim]));
    size = sym_add(ctx, size, sym_add(ctx, low.at[dim], high.at[dim]));
    require_between(l, "the padded size", dim, size, zero,
                    sym_is(interior.at[dim], 0) ? NULL : sym_int(ctx, FARTHEST));
  }
  SOURCE_CHECK(l);
  l->results.at[0] = build_pad(l->rw, operand, scalar, low, high, interior);
  return KILN_OK;
}

static const source_op ops[] = {
    {"stablehlo.slice", lower_slice, {1, 1}, "start_indices limit_indices strides"},
    {"stablehlo.real_dynamic_slice", lower_slice, {4, 4}},
    {"stablehlo.dynamic_slice", lower_dynamic_slice, ONE_OR_MORE, "slice_sizes"},
    {"stablehlo.dynamic_update_slice", lower_dynamic_update, {2, ANY_COUNT}},
    {"stablehlo.set_dimension_size",
     lower_set_size,
     {2, 2},
     "dimension",
     .limits = "A size above the operand's"},
    {"stablehlo.pad", lower_pad, {2, 2}, "edge_padding_low edge_padding_high interior_padding"},
    {"stablehlo.dynamic_pad", lower_pad, {5, 5}},
    {0},
};

const source_family stablehlo_slices = {"Slices and padding", ops};
