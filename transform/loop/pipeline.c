// pipeline.c: runs part of a loop's body some trips ahead of the rest.
// The early stage leaves the body. A prologue loop runs it for the first trips, the main loop for
// the trip `depth` ahead, and an epilogue loop not at all, so it runs for exactly the trips that it
// did before. Tensors wait for their trip in a ring, scalars and vectors in carried values. Indices
// and slices do not wait: each stage computes its own.
#include "core/analysis/bounds.h"
#include "core/ops/arith.h"
#include "core/ops/tensor.h"
#include "transform/gpu/distribute.h"
#include "transform/gpu/staging.h"
#include "transform/loop/ring.h"
#include "transform/simplify/simplify.h"

enum { DEPTH, EARLY };
enum { MAX_DEPTH = 16 };

// A value on its way from the early stage to the late one.
typedef struct {
  ir_value *value; // In the prologue.
  size_t position; // The ring, or the oldest of `depth` values, among what the main loop carries.
} channel;

typedef struct {
  entry_call *call;
  ir_op *loop, *prologue;
  loop_range range;
  const sym *reach; // What the prologue covers at most, and the main loop leaves of the range.
  int64_t depth, slots;
  int64_t ring_bytes; // Of the rings so far, as far as they are static.
  ptr_map bound;      // From each op that cannot run ahead to the op that is the reason.
  ptr_map early;      // The ops of the body that are asked to run ahead.
  ir_ops stage;       // Those and what they need, in order.
  ir_ops pattern;     // Their copies in the prologue.
  VEC(channel) channels;
} pipeline;

// Choosing the early stage

static bool is_recomputed(const ir_op *op) {
  return is_bookkeeping(op) || ir_has_trait(op, IR_TRAIT_CONSTANT);
}

static void find_bound_ops(pipeline *p) {
  ir_context *ctx = p->call->ctx;
  const ir_block *body = ir_body(p->loop);
  const ir_op *check = NULL;
  IR_FOR_OPS (op, body) {
    const ir_op *reason = ir_op_has_effects(op) || op == body->last ? op : check;
    if (ir_is(op, IR_CF_ASSERT)) check = op;
    ir_values inputs = ir_op_inputs(ctx, op);
    for (size_t i = 0; i < inputs.count && !reason; i++) {
      const ir_value *input = inputs.at[i];
      if (input->block == body && input->index) reason = p->loop;
      if (input->op) reason = ptr_map_get(&p->bound, input->op);
    }
    ptr_map_put(ctx->scratch, &p->bound, op, reason);
  }
}

static bool reads_or_copies(const ir_op *op) {
  if (ir_is(op, IR_VECTOR_TRANSFER_WRITE)) {
    const ir_op *source = ir_operand(op, 0)->op;
    if (ir_is(source, IR_VECTOR_TRANSPOSE)) source = ir_operand(source, 0)->op;
    return ir_is(source, IR_VECTOR_TRANSFER_READ);
  }
  return ir_is(op, IR_LINALG_COPY) || ir_is(op, IR_LINALG_TRANSPOSE) || ir_is(op, IR_TENSOR_PAD) ||
         ir_is(op, IR_VECTOR_TRANSFER_READ) || gpu_is_collective(op, GPU_COPY);
}

// Such an op, or a loop in which nothing else works on elements.
static bool only_moves_data(const ir_op *op) {
  if (!ir_has_trait(op, IR_TRAIT_LOOP)) return reads_or_copies(op);
  bool moves = false;
  IR_FOR_OPS (inner, ir_body(op)) {
    if (only_moves_data(inner))
      moves = true;
    else if (!is_recomputed(inner) && !ir_is(inner, IR_VECTOR_TRANSPOSE) &&
             !ir_has_trait(inner, IR_TRAIT_SLICE | IR_TRAIT_TERMINATOR))
      return false;
  }
  return moves;
}

static kiln_status refuse_bound(const pipeline *p, const ir_op *op, const ir_op *reason) {
  diag_engine *diag = p->call->diag;
  if (reason == p->loop)
    return diag_error(diag, op->loc,
                      "%s needs what the trip before it passes on, so it cannot run ahead; name "
                      "the ops that load its inputs",
                      op->def->name);
  kiln_status status = diag_error(
      diag, op->loc, "%s cannot run ahead of a check or an effect; pipeline a loop inside it",
      op->def->name);
  if (reason != op) diag_note(diag, reason->loc, "this is the op");
  return status;
}

static kiln_status choose_early_ops(pipeline *p) {
  entry_call *call = p->call;
  bool is_given = datum_given(call->args[EARLY]);
  for (size_t i = 0; is_given && i < call->args[EARLY].ops.count; i++) {
    const ir_op *named = call->args[EARLY].ops.at[i];
    const ir_op *op = named->erased ? NULL : ir_ancestor_in(named, ir_body(p->loop));
    if (!op) continue;
    const ir_op *reason = ptr_map_get(&p->bound, op);
    if (reason) return refuse_bound(p, op, reason);
    ptr_map_put(call->scratch, &p->early, op, op);
  }
  IR_FOR_OPS (op, ir_body(p->loop)) {
    // A tile and the buffer that it goes into are one temporary.
    bool completes = ir_is(op, IR_TENSOR_INSERT_SLICE) && slice_part(op)->op &&
                     ptr_map_get(&p->early, slice_part(op)->op);
    if ((completes || (!is_given && only_moves_data(op))) && !ptr_map_get(&p->bound, op))
      ptr_map_put(call->scratch, &p->early, op, op);
  }
  if (p->early.count) return KILN_OK;
  return diag_error(call->diag, p->loop->loc, "%s",
                    is_given ? "no op of `early` is in the loop; name ops in its body"
                             : "the loop has no copy, pad or vector read that can run ahead; "
                               "`pack_operand` or `vectorize` first, or give `early`");
}

static void gather_stage(pipeline *p) {
  ir_context *ctx = p->call->ctx;
  ptr_map needed = {0};
  for (ir_op *op = ir_body(p->loop)->last; op; op = op->previous) {
    if (!ptr_map_get(&p->early, op) && !ptr_map_get(&needed, op)) continue;
    VEC_PUSH(ctx->scratch, p->stage, op);
    ir_values inputs = ir_op_inputs(ctx, op);
    for (size_t i = 0; i < inputs.count; i++)
      if (inputs.at[i]->op) ptr_map_put(ctx->scratch, &needed, inputs.at[i]->op, op);
  }
  ir_sort_in_program_order(p->stage);
}

// Building the loops

static const sym *build_trip_number(const pipeline *p, const ir_op *loop) {
  return loop_build_trip_number(p->call->rw, p->range, sym_of(p->call->ctx, loop_ivs(loop).at[0]));
}

static const sym *lead(const pipeline *p) {
  return sym_scale(p->call->ctx, p->range.step, p->depth);
}

// Whether the lead can be added to the lower bound, and taken from the upper, without overflow.
static bool has_room(const pipeline *p) {
  ir_context *ctx = p->call->ctx;
  const sym *least = sym_int(ctx, INT64_MIN / 4), *most = sym_int(ctx, INT64_MAX / 4);
  return bounds_prove_le(ctx, p->range.lower, most) && bounds_prove_le(ctx, least, p->range.upper);
}

static void build_reach(pipeline *p) {
  rewriter *rw = p->call->rw;
  p->reach = lead(p);
  if (has_room(p)) return;
  p->range.upper = sym_build_max(rw, p->range.lower, p->range.upper);
  p->reach = sym_build_min(rw, p->reach, sym_sub(rw->ctx, p->range.upper, p->range.lower));
}

static void build_prologue(pipeline *p) {
  rewriter *rw = p->call->rw;
  rewriter_before(rw, p->loop);
  build_reach(p);
  loop_range range = p->range;
  range.upper = sym_build_min(rw, sym_add(rw->ctx, range.lower, p->reach), range.upper);
  p->prologue = scf_for(rw, range, (ir_values){0});
  rewriter_at_end(rw, ir_body(p->prologue));
  ir_mapping mapping = {0};
  ir_map_values(rw->ctx, &mapping, loop_ivs(p->loop), loop_ivs(p->prologue));
  for (size_t i = 0; i < p->stage.count; i++)
    VEC_PUSH(rw->scratch, p->pattern, rewriter_clone(rw, p->stage.at[i], &mapping));
}

// Has the prologue pass `init` through to the main loop. Returns the prologue's carried value.
static ir_value *carry_through(pipeline *p, ir_value *init) {
  size_t position = loop_add_carried(p->call->rw, p->prologue, init);
  loop_add_carried(p->call->rw, p->loop, p->prologue->results.at[position]);
  return loop_carried(p->prologue).at[position];
}

static kiln_status pass_in_ring(pipeline *p, ir_value *value, channel way) {
  rewriter *rw = p->call->rw;
  ir_op *yield = ir_body(p->prologue)->last;
  ir_value *ring;
  rewriter_before(rw, p->prologue);
  TRY(ring_create(p->call, p->loop, value, p->slots, &ring));
  p->ring_bytes +=
      max_i64(ir_shape_count(ring->type->shape), 0) * (int64_t)dtype_size(ring->type->scalar);
  ring = carry_through(p, ring);
  rewriter_before(rw, yield);
  rewriter_set_operand(rw, yield, yield->operands.count - 1,
                       ring_write(rw, ring, build_trip_number(p, p->prologue), way.value));
  rewriter_before(rw, value->op);
  ring = loop_carried(p->loop).at[way.position];
  rewriter_replace_uses(rw, value, ring_read(rw, ring, build_trip_number(p, p->loop), value));
  return KILN_OK;
}

// The prologue may have fewer than `depth` trips, so each of them sets its own place in the queue.
static void pass_in_queue(pipeline *p, ir_value *value, channel way) {
  rewriter *rw = p->call->rw;
  ir_op *yield = ir_body(p->prologue)->last;
  rewriter_before(rw, p->prologue);
  ir_value *zero = arith_bits(rw, value->type, 0);
  rewriter_before(rw, yield);
  ir_value *trip = p->depth > 1 ? sym_build(rw, build_trip_number(p, p->prologue)) : NULL;
  for (int64_t i = 0; i < p->depth; i++) {
    ir_value *old = carry_through(p, zero), *next = way.value;
    if (trip) next = arith_select(rw, arith_cmpi(rw, CMPI_EQ, trip, arith_index(rw, i)), next, old);
    rewriter_set_operand(rw, yield, yield->operands.count - 1, next);
  }
  ir_values carried = loop_carried(p->loop);
  for (size_t i = way.position; i + 1 < carried.count; i++)
    rewriter_set_operand(rw, ir_body(p->loop)->last, i, carried.at[i + 1]);
  rewriter_replace_uses(rw, value, carried.at[way.position]);
}

static kiln_status open_channel(pipeline *p, ir_value *value, ir_value *copy) {
  channel way = {copy, p->loop->results.count};
  VEC_PUSH(p->call->scratch, p->channels, way);
  if (ir_is_tensor(value->type)) {
    TRY(pass_in_ring(p, value, way));
  } else if (ir_is_scalar(value->type) || ir_is_vector(value->type)) {
    pass_in_queue(p, value, way);
  } else {
    return diag_error(p->call->diag, value->op->loc,
                      "%s makes a buffer, which cannot wait for a later trip; pipeline before "
                      "`bufferize`",
                      value->op->def->name);
  }
  return KILN_OK;
}

// Backwards, so that only the uses by the late stage are left when an op's turn comes.
static kiln_status remove_stage(pipeline *p) {
  rewriter *rw = p->call->rw;
  for (size_t i = p->stage.count; i--;) {
    ir_op *op = p->stage.at[i];
    if (op->erased) continue;
    bool stays = is_recomputed(op) && !ptr_map_get(&p->early, op);
    for (size_t j = 0; j < op->results.count && !stays; j++) {
      ir_value *result = op->results.at[j];
      tensor_bypass_dims(rw, result);
      if (result->uses) TRY(open_channel(p, result, p->pattern.at[i]->results.at[j]));
    }
    rewriter_erase_if_dead(rw, op);
  }
  return KILN_OK;
}

static ir_op *split_off_epilogue(pipeline *p) {
  rewriter *rw = p->call->rw;
  ir_context *ctx = rw->ctx;
  rewriter_before(rw, p->loop);
  loop_range ahead = {p->range.lower, sym_sub(ctx, p->range.upper, p->reach), p->range.step};
  const sym *done = sym_build_product(rw, loop_build_trip_count(rw, ahead), ahead.step);
  return loop_split(rw, p->loop, 0, ahead.upper, sym_add(ctx, ahead.lower, done));
}

// The late stage reads each ring as the early one leaves it, so that neither needs a copy.
static void run_stage_ahead(pipeline *p) {
  rewriter *rw = p->call->rw;
  ir_context *ctx = rw->ctx;
  ir_op *yield = ir_body(p->loop)->last;
  rewriter_at_start(rw, ir_body(p->loop));
  ir_mapping mapping = {0};
  ir_map_value(ctx, &mapping, loop_ivs(p->prologue).at[0],
               sym_build(rw, sym_add(ctx, sym_of(ctx, loop_ivs(p->loop).at[0]), lead(p))));
  for (size_t i = 0; i < p->pattern.count; i++) rewriter_clone(rw, p->pattern.at[i], &mapping);
  for (size_t i = 0; i < p->channels.count; i++) {
    channel way = p->channels.at[i];
    ir_value *value = ir_mapped(&mapping, way.value);
    if (!ir_is_tensor(value->type)) {
      rewriter_set_operand(rw, yield, way.position + (size_t)p->depth - 1, value);
      continue;
    }
    ir_value *ring = loop_carried(p->loop).at[way.position];
    ir_value *next =
        ring_write(rw, ring, sym_plus(ctx, build_trip_number(p, p->loop), p->depth), value);
    rewriter_replace_uses_except(rw, ring, next, next->op);
  }
}

static kiln_status apply_pipeline(entry_call *call) {
  rewriter *rw = call->rw;
  pipeline p = {call, call->op};
  p.depth = datum_given(call->args[DEPTH]) ? call->args[DEPTH].integer : 1;
  TRY(require_sequential_loop(call, p.loop));
  if (p.depth > MAX_DEPTH)
    return diag_error(call->diag, p.loop->loc,
                      "a depth of %" PRId64
                      " is more than the limit of %d; use `prefetch` to reach "
                      "further",
                      p.depth, MAX_DEPTH);
  loop_count_in_indices(call->rw, p.loop);
  loop_make_room(rw, p.loop, p.depth);
  p.range = loop_range_of(call->ctx, p.loop, 0);
  p.slots = max_i64(p.depth + 1, ring_dissolve_temporaries(rw, p.loop));
  for (size_t i = 0; i < p.loop->results.count; i++)
    tensor_bypass_dims(rw, loop_carried(p.loop).at[i]);
  find_bound_ops(&p);
  TRY(choose_early_ops(&p));
  gather_stage(&p);

  build_prologue(&p);
  TRY(remove_stage(&p));
  if (gpu_group_of(p.loop) == GPU_BLOCK || gpu_group_of(p.loop) == GPU_WARP)
    TRY(gpu_check_shared(call->ctx, call->target, p.loop, p.ring_bytes));
  ir_op *epilogue = split_off_epilogue(&p);
  run_stage_ahead(&p);
  ir_ops loops = SPAN_OF(ir_ops, ir_op *, p.loop, p.prologue, epilogue);
  for (size_t i = 0; i < loops.count; i++) {
    simplify_nested(rw, loops.at[i], SIMPLIFY_INDICES);
    entry_return_op(call, loops.at[i]);
  }
  return KILN_OK;
}

const registry_entry pipeline_entry = {
    .name = "pipeline",
    .kind = ENTRY_TRANSFORM,
    .group = "Loops",
    .doc = "Runs some ops of the body, and what they need, `depth` trips ahead of the rest. A "
           "prologue loop runs them for the first trips, and an epilogue loop finishes the last. "
           "Takes any trip count. Tensors wait for their trip in `depth + 1` rotating buffers, "
           "vectors in registers. The handle holds the main loop and the epilogue, and handles to "
           "ops in the body hold both copies. On a GPU, the copies of `promote` then run while "
           "earlier trips compute, with one barrier in each trip.",
    .params = {{"depth", PARAM_POSITIVE, "How many trips ahead. Default: 1.", .option = true},
               {"early", PARAM_HANDLE,
                "The ops to run ahead; one in an inner loop takes that loop along. Default: the "
                "copies, pads and vector reads that need no carried value.",
                .option = true}},
    .returns = "The main loop, the prologue and the epilogue.",
    .return_types = "kiln.Handle, kiln.Handle, kiln.Handle",
    .example = "depth:pipeline({ depth = 2, early = copy })",
    .apply = apply_pipeline,
};
