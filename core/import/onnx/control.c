// control.c: If, Loop and Scan. The regions stand in the order of their attributes' names, so an
// If has its else branch first.
#include "core/import/builders/steps.h"
#include "core/import/onnx/onnx.h"

// If

enum { ELSE_BRANCH, THEN_BRANCH };

static kiln_status inline_branch(lowering *l, size_t branch, ir_values *yielded) {
  TRY(source_inline_region(l, branch, (ir_values){0}, yielded));
  SOURCE_REQUIRE(l, yielded->count == l->results.count,
                 "needs %zu results from each branch, not %zu", l->results.count, yielded->count);
  return KILN_OK;
}

// `a` with only the extents that `b` has too. A cast to it says so if the ranks differ.
static const ir_type *common_type(lowering *l, const ir_type *a, const ir_type *b) {
  int_span shape = VEC_COPY(l->scratch, a->shape);
  for (size_t dim = 0; dim < shape.count; dim++)
    if (b->shape.count != shape.count || b->shape.at[dim] != shape.at[dim])
      shape.at[dim] = IR_DYNAMIC;
  return ir_type_tensor(l->ctx, shape, a->element);
}

static ir_values cast_all(lowering *l, ir_values values, ir_types types) {
  values = VEC_COPY(l->scratch, values);
  for (size_t i = 0; i < values.count; i++)
    values.at[i] = source_cast(l, values.at[i], types.at[i]);
  return values;
}

// The branch that a constant condition does not take is not looked at: it is often ill-typed.
static kiln_status lower_if(lowering *l) {
  ir_value *condition = onnx_scalar(l, 0, ONNX_BOOLS);
  SOURCE_CHECK(l);
  uint64_t holds;
  if (arith_constant_bits(condition, &holds))
    return inline_branch(l, holds ? THEN_BRANCH : ELSE_BRANCH, &l->results);

  ir_op *branch = scf_if(l->rw, condition, (ir_types){0});
  ir_values yielded[2];
  for (size_t side = 0; side < 2; side++) {
    rewriter_at_end(l->rw, branch->regions.at[side]);
    TRY(inline_branch(l, side ? ELSE_BRANCH : THEN_BRANCH, &yielded[side]));
  }
  for (size_t i = 0; i < l->results.count; i++)
    rewriter_add_result(l->rw, branch,
                        common_type(l, yielded[0].at[i]->type, yielded[1].at[i]->type));
  for (size_t side = 0; side < 2; side++) {
    rewriter_at_end(l->rw, branch->regions.at[side]);
    scf_yield(l->rw, cast_all(l, yielded[side], ir_value_types(l->ctx, branch->results)));
  }
  return onnx_return(l, branch->results);
}

// Stacks: the outputs that gain a row on each trip.

// An `scf.for` or `scf.while` whose body is being built.
typedef struct {
  ir_op *op;
  ir_block *body;
  const sym *trip;
  const sym *trips; // NULL for an `scf.while`.
} open_loop;

static ir_value *add_carried(lowering *l, open_loop loop, ir_value *init) {
  rewriter *rw = l->rw;
  if (loop.trips) {
    size_t position = loop_add_carried(rw, loop.op, init);
    return loop_carried(loop.op).at[position];
  }
  ir_op *users[] = {loop.op, ir_body(loop.op)->last};
  ir_value *passed[] = {init, rewriter_add_arg(rw, ir_body(loop.op), init->type)};
  for (size_t i = 0; i < COUNT_OF(users); i++) {
    ir_values operands = VEC_COPY(l->scratch, users[i]->operands);
    VEC_PUSH(l->scratch, operands, passed[i]);
    rewriter_set_operands(rw, users[i], operands);
  }
  rewriter_add_result(rw, loop.op, init->type);
  return rewriter_add_arg(rw, loop.body, init->type);
}

// With 0 for each dynamic extent.
static syms some_shape(lowering *l, int_span extents) {
  syms shape = VEC_NEW(l->scratch, syms, extents.count);
  for (size_t dim = 0; dim < shape.count; dim++)
    shape.at[dim] = sym_int(l->ctx, max_i64(extents.at[dim], 0));
  return shape;
}

// So that nothing takes a carried tensor to keep its shape before the body is complete.
static void forget_shapes(lowering *l, open_loop loop) {
  ir_op *yield = loop.body->last;
  for (size_t i = 0; i < yield->operands.count; i++) {
    const ir_type *type = ir_operand(yield, i)->type;
    ir_value *other = tensor_empty(l->rw, some_shape(l, type->shape), type->element);
    rewriter_set_operand(l->rw, yield, i, tensor_cast(l->rw, other, type));
  }
}

static syms stack_shape(lowering *l, const sym *rows, syms row) {
  syms shape = VEC_COPY(l->scratch, SYMS(rows));
  VEC_APPEND(l->scratch, shape, row);
  return shape;
}

// With room for `capacity` rows of this shape, if the stack is full.
static ir_value *with_room(lowering *l, open_loop loop, ir_value *stack, syms row,
                           const sym *capacity) {
  rewriter *rw = l->rw;
  syms own = sym_shape(l->ctx, stack);
  for (size_t dim = 0; dim < row.count; dim++)
    source_require_sizes(
        l, CMPI_EQ, row.at[dim],
        onnx_if_equal(l, loop.trip, sym_int(l->ctx, 0), row.at[dim], own.at[dim + 1]),
        "scans out the size {0} in dimension %zu, after {1} on the trip before", dim);
  ir_values sides = sym_build_all(rw, SYMS(loop.trip, own.at[0]));
  open_loops branch =
      branch_begin(rw, arith_cmpi(rw, CMPI_EQ, sides.at[0], sides.at[1]), VALUES(stack));
  ir_value *larger = tensor_empty(rw, stack_shape(l, capacity, row), stack->type->element);
  larger = slice_insert(rw, stack, larger, slice_from_origin(l->ctx, own));
  return loops_end(rw, branch, VALUES(tensor_cast(rw, larger, stack->type))).at[0];
}

// Adds a stack to the loop, and gives it with this trip's row. One whose shape is not known before
// the loop starts empty, and doubles when it is full.
static ir_value *push_row(lowering *l, open_loop loop, ir_value *row, const sym *position) {
  rewriter *rw = l->rw;
  syms sizes = sym_shape(l->ctx, row), first = stack_shape(l, loop.trips, sizes);
  bool grows = !loop.trips;
  for (size_t dim = 0; dim < sizes.count; dim++) grows |= sym_varies_in(sizes.at[dim], loop.op);
  int_span extents = VEC_NEW(l->scratch, int_span, first.count);
  for (size_t dim = 0; dim < first.count; dim++)
    extents.at[dim] = grows && !dim ? IR_DYNAMIC : sym_static(first.at[dim]);
  if (grows) first = some_shape(l, extents);
  ir_point inside = rw->point;
  rewriter_before(rw, loop.op);
  ir_value *init = tensor_cast(rw, tensor_empty(rw, first, row->type->element),
                               ir_type_tensor(l->ctx, extents, row->type->element));
  rw->point = inside;
  ir_value *stack = add_carried(l, loop, init);
  if (grows) {
    forget_shapes(l, loop);
    stack =
        with_room(l, loop, stack, sizes,
                  loop.trips ? loop.trips : sym_plus(l->ctx, sym_scale(l->ctx, loop.trip, 2), 1));
  }
  slice box = slice_from_origin(l->ctx, stack_shape(l, sym_int(l->ctx, 1), sizes));
  box.offsets.at[0] = position;
  return slice_insert(rw, row, stack, box);
}

static open_loop begin_counted(lowering *l, const sym *trips, ir_values inits) {
  ir_op *op = scf_for(l->rw, (loop_range){sym_int(l->ctx, 0), trips, sym_int(l->ctx, 1)}, inits);
  rewriter_at_end(l->rw, ir_body(op));
  return (open_loop){op, ir_body(op), sym_of(l->ctx, loop_ivs(op).at[0]), trips};
}

static ir_values end_loop(lowering *l, open_loop loop, ir_values yielded) {
  rewriter_set_operands(l->rw, loop.body->last, yielded);
  rewriter_after(l->rw, loop.op);
  return VEC_COPY(l->scratch, loop.op->results);
}

// Loop

enum { LOOP_CONTROLS = 2 }; // A count and a condition come before the carried values.

// Whether the body can only pass its condition on, or it has none to start with.
static bool is_counted(const lowering *l) {
  const ir_block *body = ir_body(l->op);
  if (!source_operand(l, 0) || !source_operand(l, 1)) return source_operand(l, 0);
  const ir_value *next = body->last->operands.count ? ir_operand(body->last, 0) : NULL;
  while (next && next->op && import_op_is(next->op, "onnx.Identity") && next->op->operands.count)
    next = ir_operand(next->op, 0);
  return next && next->block == body && next->index == 1;
}

// A carried value may change its shape, as far as the body's declared types allow.
static ir_values carried_inits(lowering *l) {
  ir_values inits = VEC_COPY(
      l->scratch, SPAN_PART(l->operands, LOOP_CONTROLS, l->operands.count - LOOP_CONTROLS));
  ir_values next = ir_body(l->op)->last->operands;
  for (size_t i = 0; i < inits.count && !l->failed; i++) {
    if (!inits.at[i] || i + 1 >= next.count)
      (void)source_error(l, "needs a tensor to start carried value %zu with, and one from its body",
                         i);
    else
      inits.at[i] =
          tensor_cast(l->rw, inits.at[i], common_type(l, inits.at[i]->type, next.at[i + 1]->type));
  }
  return inits;
}

// A tensor of one element, of the rank that the body declares for this argument.
static ir_value *control_argument(lowering *l, size_t arg, ir_value *scalar) {
  size_t rank = source_region_types(l, 0).at[arg]->shape.count;
  return build_from_elements(l->rw, single_element_type(l->ctx, rank, scalar->type),
                             VALUES(scalar));
}

// `next` gets the condition as a scalar, the carried values and the stacks.
static kiln_status loop_trip(lowering *l, open_loop loop, ir_values carried, ir_values *next) {
  rewriter *rw = l->rw;
  ir_values args = VEC_NEW(l->scratch, ir_values, LOOP_CONTROLS);
  ir_types types = ir_value_types(l->ctx, carried);
  args.at[0] = control_argument(l, 0, build_size_as(rw, loop.trip, ir_type_int(l->ctx, 64)));
  args.at[1] = control_argument(l, 1, arith_int(rw, ir_type_int(l->ctx, 1), 1));
  VEC_APPEND(l->scratch, args, carried);
  TRY(source_inline_region(l, 0, args, next));
  SOURCE_REQUIRE(l, next->count == l->results.count + 1 && ir_holds_bools(next->at[0]->type),
                 "needs a condition and %zu results from its body", l->results.count);
  next->at[0] = source_scalar(l, next->at[0]);
  for (size_t i = 0; i < l->results.count && !l->failed; i++)
    next->at[i + 1] = i < types.count ? source_cast(l, next->at[i + 1], types.at[i])
                                      : push_row(l, loop, next->at[i + 1], loop.trip);
  SOURCE_CHECK(l);
  return KILN_OK;
}

static kiln_status lower_counted_loop(lowering *l, const sym *limit, ir_value *starts,
                                      ir_values inits) {
  const sym *trips = sym_build_max(l->rw, limit, sym_int(l->ctx, 0));
  uint64_t known;
  if (!arith_constant_bits(starts, &known) || !known) {
    ir_value *count = sym_build(l->rw, trips);
    trips = sym_of(l->ctx, FORMULA(l->rw, "starts ? count : 0", starts, count));
  }
  open_loop loop = begin_counted(l, trips, inits);
  forget_shapes(l, loop);
  ir_values next;
  TRY(loop_trip(l, loop, loop_carried(loop.op), &next));
  return onnx_return(l, end_loop(l, loop, SPAN_PART(next, 1, next.count - 1)));
}

// It carries the number of the trip and the condition in front of `inits`.
static open_loop begin_while(lowering *l, const sym *limit, ir_value *starts, ir_values inits) {
  rewriter *rw = l->rw;
  ir_value *most = sym_build(rw, limit);
  ir_values operands = VALUES(arith_index(rw, 0), starts);
  VEC_APPEND(l->scratch, operands, inits);
  ir_op *op = rewriter_build(rw, &(ir_op_state){IR_SCF_WHILE, .operands = operands,
                                                .types = ir_value_types(l->ctx, operands)});
  ir_block *test = op->regions.at[0], *body = op->regions.at[1];
  for (size_t i = 0; i < operands.count; i++) {
    ir_block_add_arg(l->ctx, test, operands.at[i]->type);
    ir_block_add_arg(l->ctx, body, operands.at[i]->type);
  }
  rewriter_at_end(rw, test);
  ir_value *trip = test->args.at[0], *holds = test->args.at[1];
  ir_values forwarded = VALUES(FORMULA(rw, "holds & trip < most", holds, trip, most));
  VEC_APPEND(l->scratch, forwarded, test->args);
  rewriter_build(rw, &(ir_op_state){IR_SCF_CONDITION, .operands = forwarded});
  rewriter_at_end(rw, body);
  rewriter_before(rw, scf_yield(rw, (ir_values){0}));
  return (open_loop){op, body, sym_of(l->ctx, body->args.at[0])};
}

static kiln_status lower_while_loop(lowering *l, const sym *limit, ir_value *starts,
                                    ir_values inits) {
  open_loop loop = begin_while(l, limit, starts, inits);
  ir_values next, yielded = VALUES(sym_build(l->rw, sym_plus(l->ctx, loop.trip, 1)));
  TRY(loop_trip(l, loop, SPAN_PART(loop.body->args, LOOP_CONTROLS, inits.count), &next));
  VEC_APPEND(l->scratch, yielded, next);
  ir_values last = end_loop(l, loop, yielded),
            results = SPAN_PART(last, LOOP_CONTROLS, l->results.count);
  for (size_t i = inits.count; i < results.count; i++) {
    slice filled = slice_all(l->ctx, results.at[i]);
    filled.sizes.at[0] = sym_of(l->ctx, last.at[0]);
    results.at[i] = build_slice(l->rw, results.at[i], filled);
  }
  return onnx_return(l, results);
}

static kiln_status lower_loop(lowering *l) {
  SOURCE_REQUIRE(l, source_operand(l, 0) || source_operand(l, 1),
                 "needs a count or a condition, or it never ends");
  SOURCE_REQUIRE(
      l,
      l->operands.count >= LOOP_CONTROLS && l->operands.count == source_region_types(l, 0).count &&
          l->operands.count <= l->results.count + LOOP_CONTROLS,
      "needs an operand for each argument of its body, and a result for each carried value");
  const sym *limit = onnx_size(l, 0, sym_int(l->ctx, INT64_MAX));
  ir_value *starts = onnx_scalar(l, 1, ONNX_BOOLS);
  ir_values inits = carried_inits(l);
  SOURCE_CHECK(l);
  if (!starts) starts = arith_int(l->rw, ir_type_int(l->ctx, 1), 1);
  return (is_counted(l) ? lower_counted_loop : lower_while_loop)(l, limit, starts, inits);
}

// Scan

// How each of a list of tensors is run through.
typedef struct {
  int_span axes, backwards;
} directions;

typedef struct scan {
  size_t states; // They come first among the operands and the results.
  directions inputs, outputs;
  const struct scan *inner; // What each trip does, or NULL for the op's body.
} scan;

static const sym *position_of(lowering *l, open_loop loop, bool backwards) {
  return backwards ? sym_sub(l->ctx, sym_plus(l->ctx, loop.trips, -1), loop.trip) : loop.trip;
}

// The common length of the inputs. Makes their axes count from the front.
static const sym *scan_length(lowering *l, const scan *s, ir_values inputs) {
  const sym *length = NULL;
  for (size_t i = 0; i < inputs.count; i++) {
    size_t axis = source_axis(l, s->inputs.axes.at[i], ir_rank(inputs.at[i]));
    if (l->failed) return NULL;
    s->inputs.axes.at[i] = (int64_t)axis;
    if (!length) length = sym_extent(l->ctx, inputs.at[i], axis);
    source_require_sizes(l, CMPI_EQ, length, sym_extent(l->ctx, inputs.at[i], axis),
                         "scans inputs of the lengths {0} and {1}");
  }
  return length;
}

static ir_value *move_first_dim(lowering *l, ir_value *stack, int64_t axis) {
  size_t place = source_axis(l, axis, ir_rank(stack));
  int_span order = dims_from(l->scratch, 0, ir_rank(stack));
  for (size_t dim = 0; dim < place; dim++) order.at[dim]++;
  order.at[place] = 0;
  return build_transpose(l->rw, stack, order);
}

static kiln_status run_scan(lowering *l, const scan *s, ir_values operands, ir_values *results) {
  ir_values inputs = SPAN_PART(operands, s->states, operands.count - s->states), next;
  const sym *length = scan_length(l, s, inputs);
  SOURCE_CHECK(l);
  open_loop loop = begin_counted(l, length, SPAN_PART(operands, 0, s->states));
  ir_values args = VEC_COPY(l->scratch, loop_carried(loop.op));
  for (size_t i = 0; i < inputs.count; i++)
    VEC_PUSH(l->scratch, args,
             onnx_take(l, inputs.at[i], (size_t)s->inputs.axes.at[i],
                       position_of(l, loop, s->inputs.backwards.at[i])));
  TRY(s->inner ? run_scan(l, s->inner, args, &next) : source_inline_region(l, 0, args, &next));
  SOURCE_REQUIRE(l, next.count == l->results.count, "needs %zu results from its body, not %zu",
                 l->results.count, next.count);
  for (size_t i = 0; i < s->states; i++) {
    onnx_require_shape(l, next.at[i], sym_shape(l->ctx, operands.at[i]), "the next state");
    next.at[i] = source_cast(l, next.at[i], operands.at[i]->type);
  }
  SOURCE_CHECK(l);
  for (size_t i = s->states; i < next.count; i++)
    next.at[i] =
        push_row(l, loop, next.at[i], position_of(l, loop, s->outputs.backwards.at[i - s->states]));
  *results = end_loop(l, loop, next);
  for (size_t i = s->states; i < next.count; i++)
    results->at[i] = move_first_dim(l, results->at[i], s->outputs.axes.at[i - s->states]);
  return KILN_OK;
}

static directions forwards(lowering *l, size_t count) {
  return (directions){VEC_NEW(l->scratch, int_span, count), VEC_NEW(l->scratch, int_span, count)};
}

// Opset 8 has optional lengths in front, and a batch dimension: one more scan, around the other.
static kiln_status lower_scan(lowering *l) {
  bool has_batch = onnx_opset(l) < 9;
  SOURCE_REQUIRE(l, l->operands.count && !(has_batch && l->operands.at[0]),
                 "needs inputs, and with 'sequence_lens' is not supported");
  ir_values operands = SPAN_PART(l->operands, has_batch, l->operands.count - has_batch);
  for (size_t i = 0; i < operands.count; i++)
    SOURCE_REQUIRE(l, operands.at[i], "needs a tensor as operand %zu", i + has_batch);
  size_t inputs = (size_t)source_int(l, "num_scan_inputs", SOURCE_NEEDED),
         states = operands.count - inputs;
  SOURCE_REQUIRE(l, inputs && inputs <= operands.count && states <= l->results.count,
                 "needs 'num_scan_inputs' to leave a result for each other operand");
  size_t outputs = l->results.count - states;
  scan s = {states};
  s.inputs.axes = source_ints_of(l, "scan_input_axes", inputs, 0);
  s.inputs.backwards =
      source_ints_of(l, has_batch ? "directions" : "scan_input_directions", inputs, 0);
  s.outputs.axes = source_ints_of(l, "scan_output_axes", outputs, 0);
  s.outputs.backwards = source_ints_of(l, "scan_output_directions", outputs, 0);
  scan batch = {0, forwards(l, operands.count), forwards(l, l->results.count), &s};
  return run_scan(l, has_batch ? &batch : &s, operands, &l->results);
}

static const source_op ops[] = {
    {"onnx.If",
     lower_if,
     {1, 1},
     .results = ONE_OR_MORE,
     .regions = {2, 2},
     .limits = "branches that differ in rank, unless the condition is a constant"},
    {"onnx.Loop", lower_loop, ANY_NUMBER, .results = ONE_OR_MORE, .regions = {1, 1}},
    {"onnx.Scan", lower_scan, ANY_NUMBER,
     "num_scan_inputs directions scan_input_axes scan_input_directions scan_output_axes "
     "scan_output_directions",
     .results = ONE_OR_MORE, .regions = {1, 1}, .limits = "`sequence_lens`"},
    {0},
};

const source_family onnx_control = {"Control flow", ops};
