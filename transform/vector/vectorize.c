// vectorize.c: turns a small structured op into vector code.
// The parallel loops become the vector's dimensions and the reduction loops stay steps in their own
// order, which is exact for any body. Only a reduction along the direction in which the data lies,
// with no parallel loop to go along instead, gets lanes of its own, folded in half at the end.
#include "core/analysis/bounds.h"
#include "core/ops/arith.h"
#include "core/ops/scf.h"
#include "matchers/loop_names.h"
#include "transform/vector/vectorizer.h"

enum { MAX_POINTS = 16384, MAX_UNROLLED_STEPS = 16, FEWEST_FOLDED_LANES = 4 };

typedef struct {
  vectorizer v;
  size_t inputs;
  int_span steps;  // The loops that are taken a step at a time, outermost first.
  size_t unrolled; // From this one on they are unrolled.
  int64_t folded;  // The reducing loop that has lanes, or -1.
  combiners found; // If there is one.
  ir_ops writes;
} plan;

// Sizes of 0 are filled in. Sets `*is_empty` if there is nothing to compute.
static kiln_status cover_extents(entry_call *call, const ir_op *op, syms extents, int_span sizes,
                                 bool *is_empty) {
  double points = 1;
  for (size_t i = 0; i < sizes.count; i++) *is_empty |= sym_is(extents.at[i], 0);
  for (size_t i = 0; i < sizes.count && !*is_empty; i++) {
    const char *name = loop_name(call->ctx, op, i);
    int64_t bound;
    if (!bounds_upper(call->ctx, extents.at[i], &bound))
      return diag_error(call->diag, op->loc,
                        "the extent of %s has no known bound, so no vector can be shown to cover "
                        "it; tile that loop first",
                        name);
    if (sizes.at[i] && sizes.at[i] < bound)
      return diag_error(call->diag, op->loc,
                        "a size of %" PRId64 " does not cover %s, whose extent can be %" PRId64
                        "; tile that loop first",
                        sizes.at[i], name, bound);
    if (!sizes.at[i]) sizes.at[i] = max_i64(bound, 1);
    points *= (double)sizes.at[i];
  }
  if (points <= MAX_POINTS) return KILN_OK;
  strbuf shape = {0};
  for (size_t i = 0; i < sizes.count; i++)
    strbuf_printf(&shape, "%s%" PRId64, i ? "x" : "", sizes.at[i]);
  return diag_error(
      call->diag, op->loc,
      "a vector of %s = %.0f elements is too large; the limit is %d, so tile the op first",
      strbuf_finish(&shape, call->scratch), points, MAX_POINTS);
}

static bool is_single(const vectorizer *v, size_t loop) {
  return v->sizes.at[loop] == 1 && vectorizer_is_full(v, loop);
}

static bool is_contiguous(const ir_map *map, size_t loop) {
  int64_t factors[MAX_LOOPS], constant;
  return map->results.count &&
         affine_as_linear(map->results.at[map->results.count - 1], map->dims, factors, &constant) &&
         factors[loop] == 1;
}

// How much it is worth to have this loop along the lanes. An accumulator counts least, since it
// will live in registers.
static int64_t contiguity(const plan *p, size_t loop, bool inputs_only) {
  const ir_op *op = p->v.op;
  int64_t score = 0;
  for (size_t i = 0; i < (inputs_only ? p->inputs : op->operands.count); i++) {
    bool is_read = linalg_reads(op, i);
    bool accumulates = is_read && linalg_reducing_loops(op);
    if (is_contiguous(linalg_map(op, i), loop))
      score += i < p->inputs ? 2 * is_read : accumulates ? 1 : 3;
  }
  return score;
}

static bool can_fold(plan *p, size_t loop) {
  const ir_op *op = p->v.op;
  reduction_analysis analysis;
  if (p->v.sizes.at[loop] < FEWEST_FOLDED_LANES || !contiguity(p, loop, true) ||
      !combiner_analyze(p->v.rw->ctx, op, &analysis))
    return false;
  for (size_t i = 0; i < analysis.results.count; i++) {
    const combiner *c = &analysis.results.at[i];
    const ir_map *map = linalg_map(op, p->inputs + i);
    if (!ir_map_is_projection(map)) return false;
    if (c->kind == COMBINER_NONE) continue;
    bool is_coarse = !c->declared && op->results.at[i]->type->scalar.width < 32;
    bool merges = c->declared ? c->declared->commutes : c->merge != IR_OTHER;
    if (!merges || (c->reorders && (is_coarse || p->v.call->target->exact))) return false;
    for (size_t l = 0; l < map->dims; l++)
      if (loop_set_has(linalg_reducing_loops(op), l) && ir_map_uses_dim(map, l)) return false;
  }
  p->found = analysis.results;
  return true;
}

static int64_t next_power_of_two(int64_t n) {
  while (n & (n - 1)) n += n & -n;
  return n;
}

// LLVM keeps a vector of an odd size in scalars, so whole registers with a mask are far faster.
static int64_t fill_registers(const target_info *target, int64_t lanes) {
  int64_t per_register = target->vector_bytes / 4;
  return lanes < per_register ? next_power_of_two(lanes)
                              : ceil_div(lanes, per_register) * per_register;
}

static void choose_lanes(plan *p) {
  vectorizer *v = &p->v;
  arena *scratch = v->rw->scratch;
  loop_set reducing = linalg_reducing_loops(v->op);
  const ir_map *result = linalg_map(v->op, p->inputs);
  int64_t best = -1, best_score = -1;
  bool input_runs_along = false;
  for (size_t dim = 0; dim < result->results.count; dim++) {
    int64_t loop = ir_map_dim_at(result, dim);
    if (loop < 0 || loop_set_has(reducing, (size_t)loop) || is_single(v, (size_t)loop) ||
        int_span_find(v->lanes, loop) >= 0)
      continue;
    VEC_PUSH(scratch, v->lanes, loop);
    int64_t score = v->sizes.at[loop] > 1 ? 1 + contiguity(p, (size_t)loop, false) : 0;
    input_runs_along |= score && contiguity(p, (size_t)loop, true);
    if (score >= best_score) best = loop, best_score = score;
  }
  for (size_t loop = v->sizes.count; loop-- && !input_runs_along && p->folded < 0;)
    if (loop_set_has(reducing, loop) && can_fold(p, loop)) p->folded = (int64_t)loop;

  if (best >= 0) {
    for (size_t i = (size_t)int_span_find(v->lanes, best); i + 1 < v->lanes.count; i++)
      v->lanes.at[i] = v->lanes.at[i + 1];
    v->lanes.at[v->lanes.count - 1] = best;
  }
  if (p->folded >= 0) {
    v->sizes.at[p->folded] = next_power_of_two(v->sizes.at[p->folded]);
    VEC_PUSH(scratch, v->lanes, p->folded);
  } else if (best >= 0 && !datum_given(v->call->args[0])) {
    v->sizes.at[best] = fill_registers(v->call->target, v->sizes.at[best]);
  }
  for (size_t i = 0; i < v->lanes.count; i++)
    VEC_PUSH(scratch, v->shape, v->sizes.at[v->lanes.at[i]]);
}

static void choose_steps(plan *p) {
  const vectorizer *v = &p->v;
  for (size_t loop = 0; loop < v->sizes.count; loop++)
    if (int_span_find(v->lanes, (int64_t)loop) < 0 && !is_single(v, loop))
      VEC_PUSH(v->rw->scratch, p->steps, (int64_t)loop);
  int64_t copies = 1;
  for (p->unrolled = p->steps.count; p->unrolled; p->unrolled--) {
    size_t loop = (size_t)p->steps.at[p->unrolled - 1];
    copies *= v->sizes.at[loop];
    if (copies > MAX_UNROLLED_STEPS || !vectorizer_is_full(v, loop)) break;
  }
}

// A result that is in the same place at every step is carried as a vector, any other as a tensor.
static bool stays_in_place(const plan *p, size_t result) {
  for (size_t i = 0; i < p->steps.count; i++)
    if (ir_map_uses_dim(linalg_map(p->v.op, p->inputs + result), (size_t)p->steps.at[i]))
      return false;
  return true;
}

static bool is_folded(const plan *p, size_t result) {
  return p->folded >= 0 && p->found.at[result].kind != COMBINER_NONE;
}

static ir_value *write_result(plan *p, const vectorizer *v, size_t result, ir_value *value,
                              ir_value *tensor) {
  ir_value *written = vectorizer_write(v, value, tensor, linalg_map(v->op, p->inputs + result));
  VEC_PUSH(v->rw->scratch, p->writes, written->op);
  return written;
}

static kiln_status build_step(plan *p, ir_values state) {
  vectorizer *v = &p->v;
  const ir_block *body = ir_body(v->op);
  v->values = (ir_mapping){0};
  for (size_t i = 0; i < body->args.count; i++) {
    ir_value *value = i < p->inputs ? ir_operand(v->op, i) : state.at[i - p->inputs];
    if (!linalg_reads(v->op, i)) continue;
    ir_map_value(v->rw->ctx, &v->values, body->args.at[i],
                 ir_is_tensor(value->type) ? vectorizer_read(v, value, linalg_map(v->op, i))
                                           : value);
  }
  ir_values yields;
  TRY(vectorize_block(v, body, &yields));
  for (size_t i = 0; i < state.count; i++) {
    if (ir_is_tensor(state.at[i]->type)) {
      state.at[i] = write_result(p, v, i, yields.at[i], state.at[i]);
      continue;
    }
    ir_value *next = vectorizer_splat(v, yields.at[i]);
    bool has_spare_lanes = is_folded(p, i) && !vectorizer_is_full(v, (size_t)p->folded);
    state.at[i] =
        has_spare_lanes ? arith_select(v->rw, vectorizer_mask(v), next, state.at[i]) : next;
  }
  return KILN_OK;
}

static kiln_status build_steps(plan *p, size_t level, ir_values state) {
  if (level == p->steps.count) return build_step(p, state);
  vectorizer *v = &p->v;
  ir_context *ctx = v->rw->ctx;
  int64_t loop = p->steps.at[level];
  if (level >= p->unrolled) {
    for (int64_t i = 0; i < v->sizes.at[loop]; i++) {
      v->step.at[loop] = sym_int(ctx, i);
      TRY(build_steps(p, level + 1, state));
    }
  } else {
    ir_op *steps =
        scf_for(v->rw, (loop_range){sym_int(ctx, 0), v->extents.at[loop], sym_int(ctx, 1)}, state);
    ir_values inner = VEC_COPY(ctx->scratch, loop_carried(steps));
    v->step.at[loop] = sym_of(ctx, loop_ivs(steps).at[0]);
    rewriter_at_end(v->rw, ir_body(steps));
    TRY(build_steps(p, level + 1, inner));
    rewriter_set_operands(v->rw, ir_body(steps)->last, inner);
    rewriter_after(v->rw, steps);
    for (size_t i = 0; i < state.count; i++) state.at[i] = steps->results.at[i];
  }
  v->step.at[loop] = sym_int(ctx, 0);
  return KILN_OK;
}

// Replaces the entries of `state` that are folded by their results.
static void fold_lanes(plan *p, ir_values state) {
  vectorizer rows = p->v;
  rows.lanes.count = --rows.shape.count;
  ir_values inits = linalg_inits(rows.op),
            partials = VEC_NEW(rows.rw->scratch, ir_values, state.count);
  ir_values starts = VEC_COPY(rows.rw->scratch, partials);
  for (size_t i = 0; i < state.count; i++)
    if (is_folded(p, i)) partials.at[i] = state.at[i];
  partials = vector_fold(&p->v, p->found, partials);
  for (size_t i = 0; i < state.count; i++)
    if (is_folded(p, i))
      starts.at[i] = vectorizer_read(&rows, inits.at[i], linalg_map(rows.op, p->inputs + i));
  ir_values totals = vector_merge(rows.rw, p->found, starts, partials);
  for (size_t i = 0; i < state.count; i++)
    if (is_folded(p, i)) state.at[i] = write_result(p, &rows, i, totals.at[i], inits.at[i]);
}

static kiln_status build_results(plan *p, ir_values *results) {
  vectorizer *v = &p->v;
  ir_values inits = linalg_inits(v->op), state = VEC_COPY(v->rw->scratch, inits);
  for (size_t i = 0; i < state.count; i++) {
    const ir_type *type = ir_type_vector(v->rw->ctx, v->shape, inits.at[i]->type->element);
    if (is_folded(p, i))
      state.at[i] = arith_bits(v->rw, type, p->found.at[i].identity);
    else if (p->steps.count && stays_in_place(p, i))
      state.at[i] =
          vectorizer_splat(v, vectorizer_read(v, inits.at[i], linalg_map(v->op, p->inputs + i)));
  }
  TRY(build_steps(p, 0, state));
  if (p->folded >= 0) fold_lanes(p, state);
  for (size_t i = 0; i < state.count; i++)
    if (!ir_is_tensor(state.at[i]->type))
      state.at[i] = write_result(p, v, i, state.at[i], inits.at[i]);
  *results = state;
  return KILN_OK;
}

// Whether all that a step reads of an operand exists even if another loop has no trips.
static bool has_no_stray_element(const ir_op *op, size_t operand) {
  const ir_map *map = linalg_map(op, operand);
  for (size_t dim = 0; dim < map->results.count; dim++)
    if (ir_map_dim_at(map, dim) < 0 && ir_operand(op, operand)->type->shape.at[dim] < 1)
      return false;
  return ir_map_is_projection(map);
}

// Vector code does its scalar work and its reads even if no lane is real. Where that could trap,
// or leave a tensor that is as small as an empty op allows, this is the condition for running it.
static ir_value *build_has_work(const vectorizer *v) {
  rewriter *rw = v->rw;
  bool is_safe = !bounds_may_trap(rw->ctx, v->op);
  for (size_t i = 0; i < v->op->operands.count; i++) is_safe &= has_no_stray_element(v->op, i);
  ir_value *all = NULL;
  for (size_t loop = 0; loop < v->extents.count && !is_safe; loop++) {
    if (bounds_prove_lt(rw->ctx, sym_int(rw->ctx, 0), v->extents.at[loop])) continue;
    ir_value *extent = sym_build(rw, v->extents.at[loop]);
    ir_value *runs = arith_cmpi(rw, CMPI_SGT, extent, arith_index(rw, 0));
    all = all ? arith_binary(rw, IR_ARITH_ANDI, all, runs) : runs;
  }
  return all;
}

static kiln_status check_plan(const plan *p) {
  entry_call *call = p->v.call;
  const ir_op *op = p->v.op;
  if (p->v.lanes.count > MAX_RANK)
    return diag_error(call->diag, op->loc, "the vector would have more than %d dimensions",
                      MAX_RANK);
  for (size_t i = 0; i < op->results.count; i++) {
    if (!vectorizer_can_transfer(&p->v, linalg_map(op, p->inputs + i)))
      return diag_error(call->diag, op->loc,
                        "result %zu is not written as a block; leave this op scalar", i + 1);
    if (is_folded(p, i) && p->found.at[i].reorders)
      TRY(entry_reorders(call, op, "reducing across lanes"));
  }
  return KILN_OK;
}

static kiln_status vectorize_structured(entry_call *call, ir_op *op) {
  rewriter *rw = call->rw;
  plan p = {{call, rw, op, linalg_extents(call->ctx, op)}, linalg_inputs(op).count, .folded = -1};
  bool is_empty = false;
  TRY(loop_sizes_from(call->ctx, op, call->args[0], &p.v.sizes));
  TRY(cover_extents(call, op, p.v.extents, p.v.sizes, &is_empty));
  if (is_empty) {
    dissolve_and_tidy(rw, op, VEC_COPY(call->scratch, linalg_inits(op)));
    return KILN_OK;
  }
  p.v.step = sym_ints(call->ctx, VEC_NEW(call->scratch, int_span, p.v.sizes.count));
  choose_lanes(&p);
  choose_steps(&p);
  TRY(check_plan(&p));

  rewriter_before(rw, op);
  ir_value *has_work = build_has_work(&p.v);
  ir_op *branch = has_work ? scf_if(rw, has_work, ir_value_types(call->ctx, op->results)) : NULL;
  if (branch) rewriter_at_end(rw, branch->regions.at[0]);
  ir_values results;
  TRY(build_results(&p, &results));
  if (branch) {
    scf_yield(rw, results);
    rewriter_at_end(rw, branch->regions.at[1]);
    scf_yield(rw, linalg_inits(op));
  }
  for (size_t i = 0; i < p.writes.count; i++) rewriter_inherit(rw, op, p.writes.at[i]);
  dissolve_and_tidy(rw, op, branch ? branch->results : results);
  return KILN_OK;
}

static kiln_status apply_vectorize(entry_call *call) {
  ir_op *op = call->op;
  if (!ir_is(op, IR_TENSOR_PAD)) {
    TRY(require_structured(call, op));
    return vectorize_structured(call, op);
  }
  int_span sizes;
  TRY(loop_sizes_from(call->ctx, op, call->args[0], &sizes));
  bool is_empty = false;
  TRY(cover_extents(call, op, sym_shape(call->ctx, ir_result(op)), sizes, &is_empty));
  return is_empty ? KILN_OK : vectorize_pad(call, op, sizes);
}

const registry_entry vectorize_entry = {
    .name = "vectorize",
    .kind = ENTRY_TRANSFORM,
    .group = "Vectors",
    .doc = "Turns a small structured op or pad into vector code; the handle then holds the writes "
           "of its results. What does not fill a vector is masked, and spare lanes never load, "
           "divide or gather. Reduction loops run in order, except that one along which the inputs "
           "lie, with no parallel loop to use instead, is summed across lanes: a reordering step, "
           "which `--exact` does without. The sizes may multiply to at most 16384.",
    .params = {{"sizes", PARAM_LOOP_SIZES,
                "Must cover each loop's extent. Default: the bound on it, rounded up to whole "
                "registers along the lanes.",
                .optional = true}},
    .example = "relu:tile({ 1, 16 })\nrelu:vectorize()",
    .apply = apply_vectorize,
};
