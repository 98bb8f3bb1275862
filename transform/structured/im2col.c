// im2col.c: turns a convolution into a gather of patches and a contraction.
// The patch op has one loop for all pixels, so that any tile of the contraction's rows is a tile of
// it, but keeps the window and channel loops apart, so that it reads runs of the image. The sum
// keeps its order: a filter that is laid out in another one is transposed.
#include "core/analysis/bounds.h"
#include "core/ops/slice.h"
#include "core/ops/tensor.h"
#include "matchers/convolution.h"
#include "matchers/loop_names.h"
#include "transform/structured/collapse.h"

enum { RESULT = 2 };

typedef struct {
  rewriter *rw;
  ir_op *op;
  convolution roles;
  syms extents;
  int_span m, n, k;   // `n` is empty for a depthwise convolution.
  loop_groups groups; // The other loops one by one, then those three.
} lowering;

// The loops of `set` that index an operand, in the order of its dimensions.
static int_span loops_in(ir_context *ctx, const ir_map *map, loop_set set) {
  int_span loops = {0};
  for (size_t dim = 0; dim < map->results.count; dim++)
    if (loop_set_has(set, (size_t)ir_map_dim_at(map, dim)))
      VEC_PUSH(ctx->scratch, loops, ir_map_dim_at(map, dim));
  return loops;
}

static void choose_groups(lowering *l) {
  ir_context *ctx = l->rw->ctx;
  const convolution *c = &l->roles;
  const ir_map *result = linalg_map(l->op, RESULT);
  loop_set apart = c->depth;
  l->m = loops_in(ctx, result, c->batch | c->image);
  if (!collapse_fits(result, l->m)) {
    l->m = loops_in(ctx, result, c->image);
    apart |= c->batch;
  }
  l->n = loops_in(ctx, result, c->output_channels);
  l->k = loops_in(ctx, ir_map_identity(ctx, result->dims), c->window | c->input_channels);
  int_span others = loops_in(ctx, result, apart);
  for (size_t i = 0; i < others.count; i++)
    VEC_PUSH(ctx->scratch, l->groups, SPAN_PART(others, i, 1));
  VEC_PUSH(ctx->scratch, l->groups, l->m);
  if (l->n.count) VEC_PUSH(ctx->scratch, l->groups, l->n);
  VEC_PUSH(ctx->scratch, l->groups, l->k);
}

// The loops of an operand, with each group gathered where its leader is.
static int_span grouped_loops(const lowering *l, const ir_map *map) {
  int_span loops = {0};
  for (size_t dim = 0; dim < map->results.count; dim++)
    for (size_t g = 0; g < l->groups.count; g++)
      if (l->groups.at[g].at[0] == ir_map_dim_at(map, dim))
        VEC_APPEND(l->rw->scratch, loops, l->groups.at[g]);
  return loops;
}

// `tensor`, whose map is `from`, laid out for `to`; in `init` if that is given.
static ir_value *lay_out(rewriter *rw, ir_value *tensor, const ir_map *from, const ir_map *to,
                         ir_value *init) {
  if (from == to) return tensor;
  int_span order = VEC_NEW(rw->scratch, int_span, ir_rank(tensor));
  syms shape = VEC_NEW(rw->scratch, syms, order.count);
  int_span statics = VEC_NEW(rw->scratch, int_span, order.count);
  for (size_t i = 0; i < order.count; i++) {
    order.at[i] = ir_map_find_dim(from, (size_t)ir_map_dim_at(to, i));
    shape.at[i] = sym_extent(rw->ctx, tensor, (size_t)order.at[i]);
    statics.at[i] = tensor->type->shape.at[order.at[i]];
  }
  const ir_type *element = tensor->type->element;
  if (!init)
    init = tensor_cast(rw, tensor_empty(rw, shape, element),
                       ir_type_tensor(rw->ctx, statics, element));
  return ir_result(linalg_transpose(rw, tensor, init, order));
}

// A convolution without output channels reads nothing, so its image may be too small to gather
// from. Its filter is empty, and loses nothing if its window is emptied too.
static ir_value *empty_window_if_unused(lowering *l, ir_value *filter) {
  rewriter *rw = l->rw;
  const sym *channels = collapse_extent(rw, l->extents, l->n);
  if (bounds_prove_lt(rw->ctx, sym_int(rw->ctx, 0), channels)) return filter;
  const sym **extent = &l->extents.at[l->k.at[0]];
  *extent = sym_build_min(rw, *extent, sym_build_product(rw, *extent, channels));
  slice box = slice_all(rw->ctx, filter);
  box.sizes.at[ir_map_find_dim(linalg_map(l->op, l->roles.filter_operand), (size_t)l->k.at[0])] =
      *extent;
  return slice_extract(rw, filter, box);
}

// Those of the result, with `m` by its leader, and `k` for `n` or else at the end.
static int_span patch_loops(const lowering *l) {
  int_span all = grouped_loops(l, linalg_map(l->op, RESULT)), loops = {0};
  for (size_t i = 0; i < all.count; i++) {
    int64_t in_n = int_span_find(l->n, all.at[i]);
    if (in_n == 0) VEC_APPEND(l->rw->scratch, loops, l->k);
    if (in_n < 0 && int_span_find(l->m, all.at[i]) <= 0) VEC_PUSH(l->rw->scratch, loops, all.at[i]);
  }
  if (!l->n.count) VEC_APPEND(l->rw->scratch, loops, l->k);
  return loops;
}

static ir_op *gather_patches(const lowering *l, int_span loops) {
  rewriter *rw = l->rw;
  ir_context *ctx = rw->ctx;
  ir_value *image = ir_operand(l->op, l->roles.image_operand);
  const ir_map *map = linalg_map(l->op, l->roles.image_operand);
  size_t pixels = (size_t)int_span_find(loops, l->m.at[0]);
  syms shape = VEC_NEW(rw->scratch, syms, loops.count);
  for (size_t i = 0; i < loops.count; i++)
    shape.at[i] = i == pixels ? collapse_extent(rw, l->extents, l->m) : l->extents.at[loops.at[i]];
  ir_op *patches =
      linalg_generic(rw, (ir_values){0}, VALUES(tensor_empty(rw, shape, image->type->element)),
                     MAPS(ir_map_identity(ctx, loops.count)), 0);

  rewriter_at_end(rw, ir_body(patches));
  syms position = sym_ints(ctx, VEC_NEW(rw->scratch, int_span, map->dims));
  for (size_t i = 0; i < loops.count; i++)
    if (i != pixels) position.at[loops.at[i]] = sym_of(ctx, linalg_index(rw, i));
  for (size_t i = 0; i < l->m.count; i++)
    position.at[l->m.at[i]] = sym_of(ctx, collapse_position(rw, pixels, l->m, i, l->extents));
  ir_values indices = VEC_NEW(rw->scratch, ir_values, map->results.count);
  for (size_t i = 0; i < indices.count; i++)
    indices.at[i] = sym_build(rw, sym_of_affine(ctx, map->results.at[i], map->dims, position));
  linalg_yield(rw, VALUES(tensor_extract(rw, image, indices)));
  erase_dead_before(rw, ir_body(patches)->last);
  rewriter_before(rw, l->op);
  return patches;
}

// `b` is the groups or, if there are none, the images that are not part of `m`.
static void name_loops(const lowering *l, ir_op *contraction) {
  ir_attrs names = VEC_NEW(l->rw->scratch, ir_attrs, l->groups.count);
  loop_set batch = l->roles.depth ? l->roles.depth : l->roles.batch;
  for (size_t i = 0; i < names.count; i++) {
    const int64_t *group = l->groups.at[i].at;
    const char *name = group == l->m.at                        ? "m"
                       : group == l->n.at                      ? "n"
                       : group == l->k.at                      ? "k"
                       : loop_set_has(batch, (size_t)group[0]) ? "b"
                                                               : "";
    names.at[i] = ir_attr_string(l->rw->ctx, name);
  }
  rewriter_set_attr(l->rw, contraction, LOOP_ROLES, ir_attr_array(l->rw->ctx, names));
}

static kiln_status apply_im2col(entry_call *call) {
  ir_context *ctx = call->ctx;
  rewriter *rw = call->rw;
  ir_op *op = call->op;
  TRY(require_structured(call, op));
  lowering l = {rw, op, .extents = linalg_extents(ctx, op)};
  if (!convolution_analyze(op, &l.roles))
    return diag_error(call->diag, op->loc,
                      "%s does not sum products of a sliding window and a filter; `explain` with "
                      "`kiln.match.convolution()` says why",
                      op->def->name);
  if (l.roles.pooling)
    return diag_error(
        call->diag, op->loc,
        "a pooling has no filter to multiply the patches by; tile and vectorize it as it is");
  choose_groups(&l);
  int_span loops = patch_loops(&l);
  if (loops.count > MAX_RANK)
    return diag_error(call->diag, op->loc, "the patches would have more than %d dimensions",
                      MAX_RANK);

  rewriter_before(rw, op);
  ir_values operands = VEC_COPY(call->scratch, op->operands), results;
  ir_maps maps = linalg_maps(ctx, op);
  size_t filter = l.roles.filter_operand;
  operands.at[filter] = empty_window_if_unused(&l, operands.at[filter]);
  ir_op *patches = gather_patches(&l, loops);
  for (size_t i = 0; i < operands.count; i++) {
    bool is_image = i == l.roles.image_operand;
    maps.at[i] =
        ir_map_projection(ctx, l.extents.count, is_image ? loops : grouped_loops(&l, maps.at[i]));
    operands.at[i] = is_image ? ir_result(patches)
                              : lay_out(rw, operands.at[i], linalg_map(op, i), maps.at[i], NULL);
  }
  ir_op *contraction = collapse_op(rw, op, l.groups, operands, maps, &results);
  name_loops(&l, contraction);
  results.at[0] =
      lay_out(rw, results.at[0], maps.at[RESULT], linalg_map(op, RESULT), ir_operand(op, RESULT));
  dissolve_and_tidy(rw, op, results);
  entry_return_op(call, patches);
  entry_return_op(call, contraction);
  return KILN_OK;
}

const registry_entry im2col_entry = {
    .name = "im2col",
    .kind = ENTRY_TRANSFORM,
    .group = "Structure",
    .doc =
        "Turns a convolution into a gather of patches and a contraction, which the handle follows. "
        "Its loop `m` runs over the pixels, and the images too where the result's layout allows; "
        "`n` over the output channels; `k` over the window and the input channels; `b` over the "
        "groups, or else the images. The patch op keeps the loops of `k` apart, so fuse it before "
        "tiling `k`. Operands whose layout does not fit are transposed. The sum keeps its order.",
    .returns = "The patch op and the contraction.",
    .return_types = "kiln.Handle, kiln.Handle",
    .example = "local patches = conv:im2col()\npatches:fuse_into(conv:tile({ m = 8 }))",
    .apply = apply_im2col,
};
