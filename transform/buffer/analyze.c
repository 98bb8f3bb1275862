// analyze.c: decides, op by op in program order, where each tensor lives.
// An op writes in place unless conflict.h or the rules of `scf.forall` forbid it; then it gets a
// copy of its operand, or an empty tensor if it needs no element. Control flow works in one of two
// ways. A tensor that a loop carries with one shape stays in the buffer of its init. Any other
// tensor that crosses a region's boundary is handed over: it must be all of a buffer of that block
// that nothing else still uses, and the receiver frees it. A function's results are handed over
// too.
#include "transform/buffer/plan.h"

#include "core/ops/arith.h"
#include "core/ops/linalg.h"
#include "core/ops/tensor.h"
#include "transform/buffer/access.h"
#include "transform/buffer/conflict.h"

enum { LONGEST_CHAIN = 4096 };

// Why an operand cannot be used where it is. No text means that it can.
typedef struct {
  const char *text;
  const ir_op *reader;
} obstacle;

typedef VEC(const region *) regions;

static void analyze_block(buffer_plan *plan, ir_block *block);

static bool is_tensor(const ir_value *value) { return ir_is_tensor(value->type); }

static view operand_view(const buffer_plan *plan, const ir_op *op, size_t operand) {
  return *plan_view(plan, ir_operand(op, operand));
}

static void set_view(buffer_plan *plan, const ir_value *value, view v) {
  const view *kept = arena_copy(plan->rw->scratch, &v, 1, sizeof v);
  ptr_map_put(plan->rw->scratch, &plan->views, value, kept);
  conflict_track(plan->rw->ctx, value, kept);
}

static void set_updated(buffer_plan *plan, const ir_value *value, view init) {
  init.undefined = false;
  set_view(plan, value, init);
}

static void new_buffer(buffer_plan *plan, ir_value *root, bool read_only) {
  buffer *b = ARENA_NEW(plan->rw->scratch, buffer);
  *b = (buffer){.root = root, .read_only = read_only};
  VEC_PUSH(plan->rw->scratch, plan->buffers, b);
  set_view(plan, root, view_of_buffer(plan->rw->ctx, b));
}

static void new_buffers(buffer_plan *plan, ir_values roots, bool read_only) {
  for (size_t i = 0; i < roots.count; i++)
    if (is_tensor(roots.at[i])) new_buffer(plan, roots.at[i], read_only);
}

// Copies

// The scalar that all elements of `tensor` are, made at the insertion point if need be; or NULL.
static ir_value *uniform_value(rewriter *rw, const ir_value *tensor) {
  for (int i = 0; i < LONGEST_CHAIN && ir_has_trait(tensor->op, IR_TRAIT_VIEW); i++)
    tensor = ir_operand(tensor->op, 0);
  uint64_t bits;
  if (arith_constant_bits(tensor, &bits)) return arith_bits(rw, tensor->type->element, bits);
  ir_value *scalar = ir_is(tensor->op, IR_LINALG_FILL) ? ir_operand(tensor->op, 0) : NULL;
  return scalar && scalar->type == tensor->type->element ? scalar : NULL;
}

// Operands count from 1, as in scripts.
static void remark_copy(const buffer_plan *plan, const ir_op *op, size_t operand, obstacle why) {
  if (!plan->remarks) return;
  diag_report(plan->rw->diag, DIAG_REMARK, op->loc, "operand %zu of '%s' is copied: %s",
              operand + 1, op->def->name, why.text);
  if (why.reader && why.reader != op)
    diag_note(plan->rw->diag, why.reader->loc, "'%s' uses it here", why.reader->def->name);
}

// Gives an operand a buffer of its own, with the same elements if they matter.
static void detach(buffer_plan *plan, ir_op *op, size_t operand, obstacle why) {
  rewriter *rw = plan->rw;
  ir_value *old = ir_operand(op, operand);
  rewriter_before(rw, ir_is(op, IR_TENSOR_PARALLEL_INSERT_SLICE) ? ir_parent(op) : op);
  ir_value *own = tensor_empty_of_same_type(rw, old);
  new_buffer(plan, own, false);
  if (!plan_view(plan, old)->undefined && access_reads(rw->ctx, op, operand)) {
    ir_value *scalar = uniform_value(rw, old);
    ir_op *copy = scalar ? linalg_fill(rw, scalar, own) : linalg_copy(rw, old, own);
    if (!scalar) {
      plan_mark(plan, &plan->copies, copy);
      remark_copy(plan, op, operand, why);
    }
    set_updated(plan, ir_result(copy), *plan_view(plan, own));
    own = ir_result(copy);
  }
  buffer_replace_operand(rw, op, operand, own);
}

// Writing in place

static bool is_local_and_whole(const region *r, const ir_op *op) {
  return !r->parent && !r->buffer->read_only && ir_value_block(r->buffer->root) == op->block;
}

// Whether the other trips of an `scf.forall` around `op` could write the same elements.
static bool races(const buffer_plan *plan, const ir_op *op, const region *written) {
  ir_context *ctx = plan->rw->ctx;
  const ir_op *forall = ir_enclosing(op, IR_SCF_FORALL);
  if (!forall || ir_defined_inside(written->buffer->root, forall)) return false;
  IR_FOR_OPS (insert, ir_body(ir_body(forall)->last))
    if (region_within(ctx, written, view_accessed(ctx, operand_view(plan, insert, 1), insert, 1)))
      return false;
  return true;
}

static obstacle check_read_only(const buffer *b) {
  if (!b->read_only) return (obstacle){0};
  return (obstacle){ir_is(b->root->op, IR_ARITH_CONSTANT) ? "it is a constant"
                                                          : "it belongs to the function's caller"};
}

// `claimed` is what the op writes through its earlier operands.
static obstacle check_write(const buffer_plan *plan, const ir_op *op, size_t operand,
                            const region *written, regions claimed) {
  ir_context *ctx = plan->rw->ctx;
  if (written->buffer->read_only) return check_read_only(written->buffer);
  bool taken = written->buffer->handed_over;
  for (size_t i = 0; i < claimed.count && !taken; i++)
    taken = region_overlaps(ctx, claimed.at[i], written);
  if (taken) return (obstacle){"another result takes its buffer"};
  if (races(plan, op, written)) return (obstacle){"all trips of the 'scf.forall' share it"};
  conflict found = conflict_find(ctx, op, operand, written);
  if (!found.reader) return (obstacle){0};
  if (found.next_trip) return (obstacle){"its old value is read on the next trip", found.reader};
  return (obstacle){ir_contains(op, found.reader) ? "the op also reads it at other positions"
                                                  : "its old value is read later",
                    found.reader};
}

// Lets an elementwise op write over an input that dies with it, instead of into a new buffer.
static bool reuse_input(buffer_plan *plan, ir_op *op, size_t init, regions claimed) {
  if (!linalg_is_structured(op) || linalg_reads(op, init)) return false;
  for (size_t i = 0; i < linalg_inputs(op).count; i++) {
    ir_value *input = ir_operand(op, i);
    if (input->type != ir_operand(op, init)->type || !access_in_step(op, i, init)) continue;
    const region *r = plan_view(plan, input)->region;
    if (!is_local_and_whole(r, op) || check_write(plan, op, init, r, claimed).text) continue;
    buffer_replace_operand(plan->rw, op, init, input);
    return true;
  }
  return false;
}

// Makes it safe for `op` to write through an operand, and adds what it writes to `claimed`.
static void claim(buffer_plan *plan, ir_op *op, size_t operand, regions *claimed) {
  view v = operand_view(plan, op, operand);
  // An offer is taken or left as a whole, since a second write to it could cost a copy.
  const region *written = v.undefined && !ir_is(op, IR_TENSOR_INSERT_SLICE)
                              ? v.region
                              : view_accessed(plan->rw->ctx, v, op, operand);
  obstacle why = check_write(plan, op, operand, written, *claimed);
  bool needs_memory = why.text || ir_is(ir_operand(op, operand)->op, IR_TENSOR_EMPTY);
  if (needs_memory && !reuse_input(plan, op, operand, *claimed) && why.text)
    detach(plan, op, operand, why);
  VEC_PUSH(plan->rw->scratch, *claimed, operand_view(plan, op, operand).region);
}

static void analyze_update(buffer_plan *plan, ir_op *op) {
  regions claimed = {0};
  for (size_t i = 0; i < op->results.count; i++)
    claim(plan, op, (size_t)ir_tied_operand(op, i), &claimed);
  for (size_t i = 0; i < op->regions.count; i++) analyze_block(plan, op->regions.at[i]);
  for (size_t i = 0; i < op->results.count; i++)
    set_updated(plan, op->results.at[i], operand_view(plan, op, (size_t)ir_tied_operand(op, i)));
}

// Moves: insertions and yields, which put one operand into a region

typedef struct {
  ir_op *op;
  size_t operand;
  const region *target;
  const void *key; // In `plan->settled`.
} move;
typedef VEC(move) moves;

static move insertion(const buffer_plan *plan, ir_op *insert) {
  const region *target = view_accessed(plan->rw->ctx, operand_view(plan, insert, 1), insert, 1);
  return (move){insert, 0, target, insert};
}

static bool settle(buffer_plan *plan, move m) {
  view source = operand_view(plan, m.op, m.operand);
  if (!source.undefined && !region_equal(source.region, m.target)) return false;
  plan_mark(plan, &plan->settled, m.key);
  return true;
}

// The moves happen at once, so a source that any of them overwrites is saved first.
static void analyze_moves(buffer_plan *plan, moves all) {
  moves open = {0};
  for (size_t i = 0; i < all.count; i++)
    if (!settle(plan, all.at[i])) VEC_PUSH(plan->rw->scratch, open, all.at[i]);
  for (size_t i = 0; i < open.count; i++) {
    move m = open.at[i];
    const region *source = operand_view(plan, m.op, m.operand).region;
    bool overwritten = false;
    for (size_t j = 0; j < open.count && !overwritten; j++)
      overwritten = region_overlaps(plan->rw->ctx, source, open.at[j].target);
    if (overwritten) detach(plan, m.op, m.operand, (obstacle){"it overlaps a destination"});
    remark_copy(plan, m.op, m.operand, (obstacle){"it was not computed in its destination"});
  }
}

static void analyze_insert_slice(buffer_plan *plan, ir_op *op) {
  move m = insertion(plan, op);
  if (!region_equal(operand_view(plan, op, 0).region, m.target)) claim(plan, op, 1, &(regions){0});
  analyze_moves(plan, SPAN_OF(moves, move, insertion(plan, op)));
  set_updated(plan, ir_result(op), operand_view(plan, op, 1));
}

// Handing buffers over

static obstacle check_handover(const buffer_plan *plan, const ir_op *op, size_t operand) {
  view v = operand_view(plan, op, operand);
  buffer *b = v.region->buffer;
  if (b->read_only) return check_read_only(b);
  if (b->handed_over) return (obstacle){"another result takes its buffer"};
  if (v.sliced) return (obstacle){"it is a slice of a larger buffer"};
  if (!is_local_and_whole(v.region, op)) return (obstacle){"its buffer belongs to an outer block"};
  const ir_op *user = ir_has_trait(op, IR_TRAIT_TERMINATOR) ? NULL : conflict_later_user(b, op);
  return (obstacle){user ? "its old value is used later" : NULL, user};
}

static void hand_over(buffer_plan *plan, ir_op *op, size_t operand) {
  obstacle why = check_handover(plan, op, operand);
  if (why.text) detach(plan, op, operand, why);
  operand_view(plan, op, operand).region->buffer->handed_over = true;
}

static void hand_over_all(buffer_plan *plan, ir_op *op) {
  for (size_t i = 0; i < op->operands.count; i++)
    if (is_tensor(ir_operand(op, i))) hand_over(plan, op, i);
}

// Control flow

// Whether the loop passes buffers from trip to trip here: for a changing shape, or a swap.
static bool passes_buffers(ir_context *ctx, const ir_op *loop, size_t position) {
  if (ir_is(loop, IR_SCF_FORALL)) return false;
  if (!access_keeps_shape(ctx, loop, position)) return true;
  const ir_value *origin = ir_operand(ir_body(loop)->last, position);
  for (int i = 0; origin && origin->op && i < LONGEST_CHAIN; i++)
    origin = access_used(access_updated_from(origin));
  return origin && origin->block == ir_body(loop) && origin != loop_carried(loop).at[position];
}

static void analyze_trip_end(buffer_plan *plan, ir_op *loop) {
  ir_op *terminator = ir_body(loop)->last;
  moves all = {0};
  if (ir_is(loop, IR_SCF_FORALL)) {
    IR_FOR_OPS (insert, ir_body(terminator))
      VEC_PUSH(plan->rw->scratch, all, insertion(plan, insert));
  }
  for (size_t i = 0; i < terminator->operands.count; i++) {
    ir_value *carried = loop_carried(loop).at[i];
    if (!is_tensor(carried)) continue;
    if (plan_is_root(plan, carried))
      hand_over(plan, terminator, i);
    else
      VEC_PUSH(plan->rw->scratch, all,
               (move){terminator, i, plan_view(plan, carried)->region, carried});
  }
  analyze_moves(plan, all);
}

static void analyze_loop(buffer_plan *plan, ir_op *loop) {
  ir_values carried = loop_carried(loop);
  size_t first = loop_first_init(loop);
  for (size_t i = 0; i < carried.count; i++) {
    if (!is_tensor(carried.at[i]) || !passes_buffers(plan->rw->ctx, loop, i)) continue;
    hand_over(plan, loop, first + i);
    new_buffer(plan, carried.at[i], false);
  }
  regions claimed = {0};
  for (size_t i = 0; i < carried.count; i++)
    if (is_tensor(carried.at[i]) && !plan_view(plan, carried.at[i]))
      claim(plan, loop, first + i, &claimed);
  for (size_t i = 0; i < carried.count; i++)
    if (is_tensor(carried.at[i]) && !plan_view(plan, carried.at[i]))
      set_updated(plan, carried.at[i], operand_view(plan, loop, first + i));
  analyze_block(plan, ir_body(loop));
  analyze_trip_end(plan, loop);
  for (size_t i = 0; i < carried.count; i++) {
    if (!is_tensor(carried.at[i])) continue;
    if (plan_is_root(plan, carried.at[i]))
      new_buffer(plan, loop->results.at[i], false);
    else
      set_view(plan, loop->results.at[i], *plan_view(plan, carried.at[i]));
  }
}

static void analyze_while(buffer_plan *plan, ir_op *op) {
  hand_over_all(plan, op);
  for (size_t i = 0; i < op->regions.count; i++) {
    ir_block *block = op->regions.at[i];
    new_buffers(plan, block->args, false);
    analyze_block(plan, block);
    hand_over_all(plan, block->last);
  }
  new_buffers(plan, op->results, false);
}

static bool is_whole_and_read_only(view v) { return v.region->buffer->read_only && !v.sliced; }

static void analyze_if(buffer_plan *plan, ir_op *op) {
  for (size_t i = 0; i < op->regions.count; i++) analyze_block(plan, op->regions.at[i]);
  for (size_t i = 0; i < op->results.count; i++) {
    ir_value *result = op->results.at[i];
    if (!is_tensor(result)) continue;
    ir_op *then = op->regions.at[0]->last, *otherwise = op->regions.at[1]->last;
    view a = operand_view(plan, then, i), b = operand_view(plan, otherwise, i);
    if (a.anchor == b.anchor) {
      a.undefined &= b.undefined;
      set_view(plan, result, a);
      continue;
    }
    bool read_only = is_whole_and_read_only(a) && is_whole_and_read_only(b);
    if (!read_only) {
      hand_over(plan, then, i);
      hand_over(plan, otherwise, i);
    }
    new_buffer(plan, result, read_only);
  }
}

// Views

static void require_contiguous(buffer_plan *plan, ir_op *op, int_span groups) {
  int_span shape = ir_operand(op, 0)->type->shape;
  if (!view_can_collapse(operand_view(plan, op, 0), shape, groups))
    detach(plan, op, 0, (obstacle){"its elements are not contiguous"});
  operand_view(plan, op, 0).region->buffer->collapsed = true;
}

// A tile of a read-only tensor that is put back: one copy of the whole, made now, serves both ops.
static void copy_before_slicing(buffer_plan *plan, ir_op *extract) {
  ir_op *insert = ptr_map_get(&plan->put_back, extract);
  obstacle why = check_read_only(operand_view(plan, extract, 0).region->buffer);
  if (!insert || !why.text || slice_whole(insert) != slice_whole(extract) ||
      !access_reads(plan->rw->ctx, insert, 1))
    return;
  detach(plan, extract, 0, why);
  ir_value *copy = slice_whole(extract);
  buffer_replace_operand(plan->rw, insert, 1, copy);
  conflict_track(plan->rw->ctx, copy, plan_view(plan, copy));
}

static void analyze_view(buffer_plan *plan, ir_op *op) {
  ir_context *ctx = plan->rw->ctx;
  if (ir_is(op, IR_TENSOR_EXTRACT_SLICE)) copy_before_slicing(plan, op);
  if (ir_is(op, IR_TENSOR_COLLAPSE_SHAPE)) require_contiguous(plan, op, reshape_groups(ctx, op));
  for (size_t i = 0; i < op->results.count; i++) {
    ir_value *result = op->results.at[i];
    if (!is_tensor(result)) continue;
    view v = view_through(ctx, operand_view(plan, op, i), result);
    v.undefined |= ptr_map_get(&plan->offers, result) != NULL;
    set_view(plan, result, v);
  }
}

static void analyze_op(buffer_plan *plan, ir_op *op) {
  switch (ir_kind(op)) {
  case IR_ARITH_CONSTANT: new_buffers(plan, op->results, true); break;
  case IR_FUNC_CALL:
  case IR_TENSOR_EMPTY: new_buffers(plan, op->results, false); break;
  case IR_TENSOR_INSERT_SLICE: analyze_insert_slice(plan, op); break;
  case IR_SCF_FOR:
  case IR_SCF_FORALL: analyze_loop(plan, op); break;
  case IR_SCF_WHILE: analyze_while(plan, op); break;
  case IR_SCF_IF: analyze_if(plan, op); break;
  case IR_FUNC_RETURN: hand_over_all(plan, op); break;
  case IR_VECTOR_GATHER:
    if (is_tensor(ir_operand(op, 0)))
      require_contiguous(plan, op, INTS((int64_t)ir_rank(ir_operand(op, 0))));
    break;
  default:
    if (op->operands.count && access_view_result(op, 0))
      analyze_view(plan, op);
    else if (linalg_is_structured(op) || (op->results.count && is_tensor(ir_result(op))))
      analyze_update(plan, op);
  }
}

// Ops come and go only in front of the one at hand.
static void analyze_block(buffer_plan *plan, ir_block *block) {
  IR_FOR_OPS (op, block) analyze_op(plan, op);
}

void buffer_analyze(buffer_plan *plan) {
  new_buffers(plan, ir_body(plan->func)->args, true);
  analyze_block(plan, ir_body(plan->func));
}
