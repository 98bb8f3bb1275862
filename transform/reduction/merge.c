// merge.c: builds the merge of partial results.
// Where there is no single op that merges, the body's own compare and select is replayed on the two
// partial results, the earlier one as the accumulator. That keeps its tie and NaN rules, whatever
// they are. The init of an argmax is earlier than every element but may hold any index, so it joins
// in a step of its own. A merge that takes more than one op is declared as its own combiner, so
// that it can be split and vectorized in turn.
#include "transform/reduction/merge.h"

#include "core/ops/arith.h"
#include "core/ops/scf.h"
#include "core/ops/tensor.h"

typedef struct {
  rewriter *rw;
  ir_op *op;
  combiners found;
  int_span merged; // The results that have partials. Lists of values below go by position in this.
  int_span dims;   // The op's loops that the results run over.
  lanes_dim lanes;
} merger;

static ir_value *replay(rewriter *rw, const ir_op *op, ir_mapping *mapping, ir_value *value) {
  if (ptr_map_get(mapping, value) || !ir_defined_inside(value, op))
    return ir_mapped(mapping, value);
  for (size_t i = 0; i < value->op->operands.count; i++)
    replay(rw, op, mapping, ir_operand(value->op, i));
  return rewriter_clone_untracked(rw, value->op, mapping)->results.at[value->index];
}

static const combiner *combiner_at(const merger *m, size_t i) {
  return &m->found.at[m->merged.at[i]];
}
static size_t partner_of(const merger *m, size_t i) {
  return (size_t)int_span_find(m->merged, (int64_t)combiner_at(m, i)->partner);
}

// Result `i` when `later` is folded into `earlier`.
static ir_value *combine(const merger *m, size_t i, ir_values earlier, ir_values later) {
  const combiner *c = combiner_at(m, i);
  if (c->merge != IR_OTHER) return arith_binary(m->rw, c->merge, earlier.at[i], later.at[i]);
  ir_mapping mapping = {0};
  const ir_block *body = ir_body(m->op);
  int_span parts = INTS((int64_t)i, (int64_t)partner_of(m, i));
  for (size_t p = 0; p < parts.count; p++) {
    size_t j = (size_t)parts.at[p];
    ir_map_value(m->rw->ctx, &mapping,
                 body->args.at[linalg_inputs(m->op).count + (size_t)m->merged.at[j]],
                 earlier.at[j]);
    ir_map_value(m->rw->ctx, &mapping, combiner_at(m, j)->element, later.at[j]);
  }
  return replay(m->rw, m->op, &mapping, ir_operand(body->last, (size_t)m->merged.at[i]));
}

// Sets the entries of `yields` that a declaration covers.
static void combine_declared(const merger *m, const declaration *d, ir_values earlier,
                             ir_values later, ir_values yields) {
  ir_values left = {0}, right = {0};
  for (size_t i = 0; i < d->results.count; i++) {
    VEC_PUSH(m->rw->scratch, left, earlier.at[int_span_find(m->merged, d->results.at[i])]);
    VEC_PUSH(m->rw->scratch, right, later.at[int_span_find(m->merged, d->results.at[i])]);
  }
  ir_values values = declaration_merge(m->rw, d, left, right);
  for (size_t i = 0; i < values.count; i++)
    yields.at[int_span_find(m->merged, d->results.at[i])] = values.at[i];
}

// A lane that no element has won still holds the identity as its position.
static ir_value *is_unset(const merger *m, size_t i, ir_value *position) {
  return arith_cmpi(m->rw, CMPI_EQ, position,
                    arith_bits(m->rw, position->type, combiner_at(m, i)->identity));
}

static void merge_lane_winners(const merger *m, size_t i, ir_values so_far, ir_values lane,
                               ir_values yields) {
  rewriter *rw = m->rw;
  size_t partner = partner_of(m, i);
  ir_value *lane_first = arith_cmpi(rw, CMPI_SLT, lane.at[i], so_far.at[i]);
  ir_values earlier = VEC_COPY(rw->scratch, so_far), later = VEC_COPY(rw->scratch, lane);
  for (size_t n = 0, j = i; n < 2; n++, j = partner) {
    earlier.at[j] = arith_select(rw, lane_first, lane.at[j], so_far.at[j]);
    later.at[j] = arith_select(rw, lane_first, so_far.at[j], lane.at[j]);
  }
  ir_value *winner = combine(m, i, earlier, later);
  yields.at[i] = arith_select(rw, is_unset(m, i, later.at[i]), earlier.at[i], winner);
  yields.at[partner] = combine(m, partner, earlier, later);
}

static const ir_map *result_map(const merger *m, size_t i, size_t loops, bool with_lanes) {
  const ir_map *map = linalg_map(m->op, linalg_inputs(m->op).count + (size_t)m->merged.at[i]);
  int_span positions = {0};
  if (with_lanes && m->lanes.is_first) VEC_PUSH(m->rw->scratch, positions, (int64_t)m->dims.count);
  for (size_t dim = 0; dim < map->results.count; dim++)
    VEC_PUSH(m->rw->scratch, positions, int_span_find(m->dims, ir_map_dim_at(map, dim)));
  if (with_lanes && !m->lanes.is_first) VEC_PUSH(m->rw->scratch, positions, (int64_t)m->dims.count);
  return ir_map_projection(m->rw->ctx, loops, positions);
}

static void declare_own_body(const merger *m, ir_op *merge, declaration d) {
  bool needs_it = m->lanes.is_collective;
  d.commutes = true;
  for (size_t i = 0; i < m->merged.count; i++) {
    const combiner *c = combiner_at(m, i);
    VEC_PUSH(m->rw->scratch, d.results, (int64_t)i);
    VEC_PUSH(m->rw->scratch, d.identity,
             ir_attr_scalar(m->rw->ctx, d.merged.at[i]->type, c->identity));
    d.commutes &= combiner_commutes(c);
    d.reorders |= c->reorders;
    needs_it |= c->merge == IR_OTHER;
  }
  if (needs_it)
    rewriter_set_attr(m->rw, merge, DECLARATION_ATTR,
                      declaration_attr(m->rw->ctx, &d, &(const ir_value *){0}));
}

// Reduces the lanes of `sources` into `inits`, or with no lanes folds them in element by element.
static ir_op *build_merge(const merger *m, ir_values sources, ir_values inits, bool lanes) {
  rewriter *rw = m->rw;
  size_t count = sources.count, loops = m->dims.count + lanes;
  ir_maps maps = VEC_NEW(rw->scratch, ir_maps, 2 * count);
  for (size_t i = 0; i < maps.count; i++)
    maps.at[i] = result_map(m, i % count, loops, lanes && i < count);
  ir_op *merge = linalg_generic(rw, sources, inits, maps, lanes ? loop_bit(m->dims.count) : 0);
  ir_values later = SPAN_PART(ir_body(merge)->args, 0, count),
            so_far = SPAN_PART(ir_body(merge)->args, count, count);
  ir_values yields = VEC_NEW(rw->scratch, ir_values, count);
  rewriter_at_end(rw, ir_body(merge));
  for (size_t i = 0; i < count; i++) {
    if (!combiner_tracks_position(combiner_at(m, i))) continue;
    if (lanes) {
      merge_lane_winners(m, i, so_far, later, yields);
      continue;
    }
    ir_value *winner = combine(m, i, so_far, later);
    yields.at[i] = arith_select(rw, is_unset(m, i, later.at[i]), so_far.at[i], winner);
  }
  for (size_t i = 0; i < count; i++) {
    const declaration *d = combiner_at(m, i)->declared;
    if (d && !yields.at[i]) combine_declared(m, d, so_far, later, yields);
    if (!yields.at[i]) yields.at[i] = combine(m, i, so_far, later);
  }
  linalg_yield(rw, yields);
  if (lanes)
    declare_own_body(m, merge, (declaration){.earlier = so_far, .later = later, .merged = yields});
  rewriter_after(rw, merge);
  return merge;
}

static ir_value *any_nan(rewriter *rw, ir_value *a, ir_value *b) {
  ir_context *ctx = rw->ctx;
  const ir_type *flag = ir_type_int(ctx, 1);
  size_t rank = ir_rank(a);
  ir_value *no = arith_int(rw, flag, 0);
  ir_value *none = ir_result(linalg_fill(rw, no, tensor_empty(rw, (syms){0}, flag)));
  const ir_map *each = ir_map_identity(ctx, rank),
               *all = ir_map_projection(ctx, rank, (int_span){0});
  ir_op *scan =
      linalg_generic(rw, VALUES(a, b), VALUES(none), MAPS(each, each, all), loop_bit(rank) - 1);
  ir_values args = ir_body(scan)->args;
  rewriter_at_end(rw, ir_body(scan));
  linalg_yield(rw, VALUES(arith_binary(rw, IR_ARITH_ORI, args.at[2],
                                       arith_cmpf(rw, CMPF_UNO, args.at[0], args.at[1]))));
  rewriter_after(rw, scan);
  return tensor_extract(rw, ir_result(scan), (ir_values){0});
}

// Where the position depends on when a NaN came, only the op itself can find it. It runs again, in
// order, in the rare case that there was one.
static void redo_after_nan(const merger *m, size_t i, ir_values inits, ir_values merged) {
  rewriter *rw = m->rw;
  size_t partner = partner_of(m, i);
  ir_values fast = VALUES(merged.at[partner], merged.at[i]);
  ir_op *branch =
      scf_if(rw, any_nan(rw, inits.at[partner], fast.at[0]), ir_value_types(rw->ctx, fast));
  rewriter_at_end(rw, branch->regions.at[0]);
  ir_op *in_order = rewriter_clone_untracked(rw, m->op, NULL);
  rewriter_set_attr(rw, in_order, COMBINER_IN_ORDER, ir_attr_unit(rw->ctx));
  // Both branches update the same tensors, so that neither allocates.
  ir_values again = in_order->results;
  ir_value *value = ir_result(linalg_copy(rw, again.at[m->merged.at[partner]], fast.at[0]));
  scf_yield(rw, VALUES(value, ir_result(linalg_copy(rw, again.at[m->merged.at[i]], fast.at[1]))));
  rewriter_at_end(rw, branch->regions.at[1]);
  scf_yield(rw, fast);
  rewriter_after(rw, branch);
  merged.at[partner] = branch->results.at[0];
  merged.at[i] = branch->results.at[1];
}

static merger merger_for(rewriter *rw, ir_op *op, combiners found, ir_values partials) {
  merger m = {rw, op, found};
  for (size_t i = 0; i < partials.count; i++)
    if (partials.at[i]) VEC_PUSH(rw->scratch, m.merged, (int64_t)i);
  assert(m.merged.count);
  const ir_map *first = linalg_map(op, linalg_inputs(op).count + (size_t)m.merged.at[0]);
  for (size_t dim = 0; dim < first->results.count; dim++)
    if (ir_map_dim_at(first, dim) >= 0) VEC_PUSH(rw->scratch, m.dims, ir_map_dim_at(first, dim));
  return m;
}

// These two go between lists by result and lists by position in `merged`.
static ir_values select_merged(const merger *m, ir_values all) {
  ir_values some = VEC_NEW(m->rw->scratch, ir_values, m->merged.count);
  for (size_t i = 0; i < some.count; i++) some.at[i] = all.at[m->merged.at[i]];
  return some;
}
static void store_merged(const merger *m, ir_values some, ir_values all) {
  for (size_t i = 0; i < some.count; i++) all.at[m->merged.at[i]] = some.at[i];
}

ir_op *merge_next_partial(rewriter *rw, ir_op *op, combiners found, ir_values partials,
                          ir_values results) {
  merger m = merger_for(rw, op, found, partials);
  ir_op *merge = build_merge(&m, select_merged(&m, partials), select_merged(&m, results), false);
  store_merged(&m, merge->results, results);
  return merge;
}

void merge_finish(rewriter *rw, ir_op *op, combiners found, ir_values partials, ir_values results) {
  merger m = merger_for(rw, op, found, partials);
  ir_values merged = select_merged(&m, results);
  for (size_t i = 0; i < merged.count; i++)
    if (combiner_at(&m, i)->stops_at_nan)
      redo_after_nan(&m, i, select_merged(&m, linalg_inits(op)), merged);
  store_merged(&m, merged, results);
}

ir_op *merge_partials(rewriter *rw, ir_op *op, combiners found, ir_values partials, lanes_dim lanes,
                      ir_values results) {
  merger m = merger_for(rw, op, found, partials);
  m.lanes = lanes;
  ir_values inits = select_merged(&m, linalg_inits(op)), starts = VEC_COPY(rw->scratch, inits);
  bool has_positions = false;
  for (size_t i = 0; i < starts.count; i++)
    has_positions |= combiner_tracks_position(combiner_at(&m, i));
  for (size_t i = 0; has_positions && i < starts.count; i++)
    starts.at[i] = ir_result(partials_start(rw, op, found, (size_t)m.merged.at[i], (lanes_dim){0}));
  ir_op *merge = build_merge(&m, select_merged(&m, partials), starts, true);
  ir_op *last = has_positions ? build_merge(&m, merge->results, inits, false) : merge;
  store_merged(&m, last->results, results);
  merge_finish(rw, op, found, partials, results);
  return merge;
}
