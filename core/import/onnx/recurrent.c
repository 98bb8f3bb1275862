// recurrent.c: RNN, GRU and LSTM. For each direction, one product projects the inputs of all steps,
// and then a loop carries the states. 16-bit floats compute in f32.
#include "core/import/builders/contraction.h"
#include "core/import/builders/steps.h"
#include "core/import/onnx/activations.h"

enum {
  INPUT,
  WEIGHTS,
  RECURRENCE,
  BIAS,
  LENGTHS,
  FIRST_STATE,
  PEEPHOLES = FIRST_STATE + 2,
  OPERANDS
};
enum { MOST_ACTIVATIONS = 3 };

typedef struct {
  const activation *row;
  ir_value *parameters[2];
} gate_function;

typedef struct layer layer;

typedef struct {
  int64_t gates;
  size_t states;
  const char *activations[MOST_ACTIVATIONS];
  // Replaces the states, given the projected input of a step.
  void (*step)(const layer *r, ir_value *projected, ir_values states);
} cell;

// One direction.
struct layer {
  lowering *l;
  const cell *cell;
  const ir_type *real;
  const sym *steps, *batch, *hidden;
  ir_value *operands[OPERANDS]; // With time first, and without the dimension of directions.
  const gate_function *functions;
  ir_value *limit; // On what goes into a gate, or NULL.
  bool resets_last, couples_gates;
};

// Gates

// The part of `count` gates from `first` on, along `dim`. NULL stays NULL.
static ir_value *gates_of(const layer *r, ir_value *all, size_t dim, int64_t first, int64_t count) {
  if (!all) return NULL;
  slice box = slice_all(r->l->ctx, all);
  box.offsets.at[dim] = sym_scale(r->l->ctx, r->hidden, first);
  box.sizes.at[dim] = sym_scale(r->l->ctx, r->hidden, count);
  return build_slice(r->l->rw, all, box);
}

static ir_value *gate(const layer *r, ir_value *all, int64_t i) {
  return all ? gates_of(r, all, ir_rank(all) - 1, i, 1) : NULL;
}

// `x` times the transposed weights, plus the bias if there is one.
static ir_value *project(const layer *r, ir_value *x, ir_value *weights, ir_value *bias) {
  enum { STEP, BATCH, FEATURE, UNIT };
  bool has_steps = ir_rank(x) == 3;
  factors list = FACTORS({x, has_steps ? INTS(STEP, BATCH, FEATURE) : INTS(BATCH, FEATURE)},
                         {weights, INTS(UNIT, FEATURE)});
  x = build_einsum(r->l->rw, list, has_steps ? INTS(STEP, BATCH, UNIT) : INTS(BATCH, UNIT),
                   r->real);
  return bias ? ONNX_MAP(r->l, r->real, "x + bias", x, bias) : x;
}

static ir_value *recur(const layer *r, ir_value *h, int64_t first, int64_t count) {
  ir_value *weights = gates_of(r, r->operands[RECURRENCE], 0, first, count);
  return project(r, h, weights, gates_of(r, r->operands[BIAS], 0, r->cell->gates + first, count));
}

static ir_value *apply(const layer *r, size_t function, ir_value *x) {
  const gate_function *f = &r->functions[function];
  return onnx_map(
      r->l, r->real,
      (formula){f->row->formula, ACTIVATION_NAMES, VALUES(x, f->parameters[0], f->parameters[1])});
}

// An activation of `x + y + weight * state`, clipped. The last two may be NULL.
static ir_value *activate(const layer *r, size_t function, ir_values terms) {
  lowering *l = r->l;
  bool has_peephole = terms.count > 2 && terms.at[2];
  const char *sum = has_peephole ? "x + y + weight * state" : "x + y";
  ir_value *x =
      onnx_map(l, r->real,
               (formula){sum, "x y weight state", has_peephole ? terms : SPAN_PART(terms, 0, 2)});
  ir_value *limit = r->limit;
  return apply(r, function,
               limit ? ONNX_MAP(l, r->real, "min(max(x, -limit), limit)", x, limit) : x);
}

// Cells

static void rnn_step(const layer *r, ir_value *projected, ir_values states) {
  states.at[0] = activate(r, 0, VALUES(projected, recur(r, states.at[0], 0, 1)));
}

static void gru_step(const layer *r, ir_value *projected, ir_values states) {
  enum { UPDATE, RESET, HIDDEN };
  lowering *l = r->l;
  bool resets_last = r->resets_last;
  ir_value *h = states.at[0], *recurred = recur(r, h, 0, resets_last ? 3 : 2);
  ir_value *update = activate(r, 0, VALUES(gate(r, projected, UPDATE), gate(r, recurred, UPDATE)));
  ir_value *reset = activate(r, 0, VALUES(gate(r, projected, RESET), gate(r, recurred, RESET)));
  ir_value *x = resets_last ? gate(r, recurred, HIDDEN) : h;
  x = ONNX_MAP(l, r->real, "reset * x", reset, x);
  if (!resets_last) x = recur(r, x, HIDDEN, 1);
  x = activate(r, 1, VALUES(gate(r, projected, HIDDEN), x));
  states.at[0] = ONNX_MAP(l, r->real, "(1 - update) * x + update * h", update, x, h);
}

static ir_value *lstm_gate(const layer *r, ir_value *projected, ir_value *recurred, int64_t i,
                           ir_value *c) {
  ir_value *peephole = c ? gate(r, r->operands[PEEPHOLES], i) : NULL;
  return activate(r, c ? 0 : 1, VALUES(gate(r, projected, i), gate(r, recurred, i), peephole, c));
}

static void lstm_step(const layer *r, ir_value *projected, ir_values states) {
  enum { IN, OUT, FORGET, CELL };
  lowering *l = r->l;
  ir_value *recurred = recur(r, states.at[0], 0, 4), *c = states.at[1];
  ir_value *in = lstm_gate(r, projected, recurred, IN, c);
  ir_value *forget = r->couples_gates ? ONNX_MAP(l, r->real, "1 - in", in)
                                      : lstm_gate(r, projected, recurred, FORGET, c);
  ir_value *x = lstm_gate(r, projected, recurred, CELL, NULL);
  states.at[1] = ONNX_MAP(l, r->real, "forget * c + in * x", forget, c, in, x);
  ir_value *out = lstm_gate(r, projected, recurred, OUT, states.at[1]);
  x = apply(r, 2, states.at[1]);
  states.at[0] = ONNX_MAP(l, r->real, "out * x", out, x);
}

// The loop

// Past the end of its sequence, a row of the batch has `otherwise`.
static ir_value *within_length(const layer *r, const sym *step, ir_value *x, ir_value *otherwise) {
  lowering *l = r->l;
  if (!r->operands[LENGTHS]) return x;
  ir_value *length = onnx_place(l, r->operands[LENGTHS], INTS(0), 2);
  ir_value *t = build_size_as(l->rw, step, length->type->element);
  return ONNX_MAP(l, r->real, "t < length ? x : otherwise", t, length, x, otherwise);
}

// Gives the last states, and then `output` with this direction's part filled in.
static ir_values run_direction(const layer *r, ir_value *output, int64_t direction,
                               bool backwards) {
  lowering *l = r->l;
  ir_context *ctx = l->ctx;
  size_t count = r->cell->states;
  ir_value *zero = arith_float(l->rw, r->real, 0),
           *bias = gates_of(r, r->operands[BIAS], 0, 0, r->cell->gates);
  ir_value *projected = project(r, r->operands[INPUT], r->operands[WEIGHTS], bias);
  ir_values carried = VEC_NEW(l->scratch, ir_values, count);
  for (size_t i = 0; i < count; i++)
    carried.at[i] = r->operands[FIRST_STATE + i]
                        ? r->operands[FIRST_STATE + i]
                        : build_filled(l->rw, SYMS(r->batch, r->hidden), zero);
  VEC_PUSH(l->scratch, carried, output);

  open_loops loop = loops_begin(l->rw, SYMS(r->steps), carried);
  const sym *step = backwards ? sym_sub(ctx, sym_plus(ctx, r->steps, -1), loop.indices.at[0])
                              : loop.indices.at[0];
  ir_values next = VEC_COPY(l->scratch, loop.carried);
  r->cell->step(r, onnx_take(l, projected, 0, step), next);
  slice box = slice_from_origin(ctx, SYMS(sym_int(ctx, 1), sym_int(ctx, 1), r->batch, r->hidden));
  box.offsets.at[0] = step;
  box.offsets.at[1] = sym_int(ctx, direction);
  next.at[count] =
      slice_insert(l->rw, within_length(r, step, next.at[0], zero), next.at[count], box);
  for (size_t i = 0; i < count; i++)
    next.at[i] = tensor_cast(l->rw, within_length(r, step, next.at[i], loop.carried.at[i]),
                             carried.at[i]->type);
  next = loops_end(l->rw, loop, next);
  for (size_t i = 0; i < count; i++) // As in ONNX Runtime, an empty sequence ends in zeros.
    next.at[i] = within_length(r, sym_int(ctx, 0), next.at[i], zero);
  return next;
}

// Operands and attributes

// The parameters are taken from `activation_alpha` and `activation_beta` by those that have any.
static gate_function *read_functions(const layer *r, size_t directions, size_t each) {
  lowering *l = r->l;
  const ir_attr *names = ir_op_attr(l->op, "activations");
  ir_values lists[] = {onnx_floats(l, "activation_alpha", r->real),
                       onnx_floats(l, "activation_beta", r->real)};
  size_t used[COUNT_OF(lists)] = {0};
  gate_function *functions = ARENA_ARRAY(l->scratch, gate_function, directions * each);
  for (size_t i = 0; i < directions * each; i++) {
    const ir_attr *name =
        names && names->kind == IR_ATTR_ARRAY && i < names->items.count ? names->items.at[i] : NULL;
    const activation *row = activation_named(!names ? r->cell->activations[i % each]
                                             : name && name->kind == IR_ATTR_STRING ? name->text
                                                                                    : "");
    if (!row)
      (void)source_error(l, "needs the name of an activation as entry %zu of 'activations'", i);
    functions[i].row = row;
    for (size_t k = 0; row && k < COUNT_OF(lists) && row->parameters[k].name; k++)
      functions[i].parameters[k] = used[k] < lists[k].count
                                       ? lists[k].at[used[k]++]
                                       : arith_float(l->rw, r->real, row->parameters[k].value);
  }
  return functions;
}

static ir_value *swap_leading(lowering *l, ir_value *x, bool swaps) {
  return swaps ? build_transpose(l->rw, x, INTS(1, 0, 2)) : x;
}

static void read_operands(layer *r, const sym *directions, bool batch_first) {
  lowering *l = r->l;
  static const size_t ranks[OPERANDS] = {3, 3, 3, 2, 1, 3, 3, 2};
  for (size_t i = 0; i < OPERANDS; i++) {
    ir_value *x = onnx_operand(l, i, i == LENGTHS ? ONNX_INTEGERS : ONNX_FLOATS, RANK(ranks[i]));
    if (!x || l->failed) continue;
    bool has_batch = i == INPUT || (i >= FIRST_STATE && i < PEEPHOLES);
    r->operands[i] =
        i == LENGTHS ? x : swap_leading(l, onnx_convert(l, x, r->real), batch_first && has_batch);
  }
  if (l->failed) return;
  syms input = sym_shape(l->ctx, r->operands[INPUT]);
  int64_t hidden = source_int(l, "hidden_size", -1);
  r->steps = input.at[0];
  r->batch = input.at[1];
  for (size_t i = LENGTHS; i < PEEPHOLES; i++) // A static size serves all.
    if (r->operands[i] && r->operands[i]->type->shape.at[i != LENGTHS] != IR_DYNAMIC)
      r->batch = input.at[1] = sym_extent(l->ctx, r->operands[i], i != LENGTHS);
  r->hidden = hidden < 0 ? sym_extent(l->ctx, r->operands[RECURRENCE], 2) : sym_int(l->ctx, hidden);
  const sym *units = sym_scale(l->ctx, r->hidden, r->cell->gates);
  syms state = SYMS(directions, r->batch, r->hidden);
  const syms shapes[OPERANDS] = {input,
                                 SYMS(directions, units, input.at[2]),
                                 SYMS(directions, units, r->hidden),
                                 SYMS(directions, sym_scale(l->ctx, units, 2)),
                                 SYMS(r->batch),
                                 state,
                                 state,
                                 SYMS(directions, sym_scale(l->ctx, r->hidden, 3))};
  for (size_t i = 0; i < OPERANDS; i++)
    r->operands[i] =
        onnx_with_shape(l, r->operands[i], shapes[i], arena_format(l->scratch, "operand %zu", i));
}

static layer one_direction(layer r, int64_t direction, const gate_function *functions) {
  r.functions = functions;
  for (size_t i = WEIGHTS; i < OPERANDS; i++)
    if (r.operands[i] && i != LENGTHS)
      r.operands[i] = onnx_take(r.l, r.operands[i], 0, sym_int(r.l->ctx, direction));
  return r;
}

static kiln_status lower_recurrent(lowering *l) {
  enum { FORWARD, REVERSE, BIDIRECTIONAL };
  layer r = {l, l->row, working_type(l->ctx, l->operands.at[INPUT]->type)};
  int64_t kind = source_choice(l, "direction", "forward reverse bidirectional", FORWARD);
  size_t directions = kind == BIDIRECTIONAL ? 2 : 1, each = 0;
  while (each < MOST_ACTIVATIONS && r.cell->activations[each]) each++;
  bool batch_first = source_int(l, "layout", 0);
  r.resets_last = source_int(l, "linear_before_reset", 0);
  r.couples_gates = source_int(l, "input_forget", 0);
  if (ir_op_attr(l->op, "clip")) r.limit = onnx_float(l, "clip", 0);
  read_operands(&r, sym_int(l->ctx, (int64_t)directions), batch_first);
  SOURCE_CHECK(l);
  const gate_function *functions = read_functions(&r, directions, each);
  SOURCE_CHECK(l);

  ir_value *output = tensor_empty(
      l->rw, SYMS(r.steps, sym_int(l->ctx, (int64_t)directions), r.batch, r.hidden), r.real);
  ir_values last[2] = {0}, results = VEC_NEW(l->scratch, ir_values, 1 + r.cell->states);
  for (size_t d = 0; d < directions; d++) {
    layer one = one_direction(r, (int64_t)d, functions + (d * each));
    ir_values carried = run_direction(&one, output, (int64_t)d, kind == REVERSE || d == 1);
    for (size_t i = 0; i < r.cell->states; i++)
      VEC_PUSH(l->scratch, last[i], onnx_place(l, carried.at[i], INTS(1, 2), 3));
    output = carried.at[r.cell->states];
  }
  results.at[0] = batch_first ? build_transpose(l->rw, output, INTS(2, 0, 1, 3)) : output;
  for (size_t i = 0; i < r.cell->states; i++)
    results.at[1 + i] = swap_leading(l, build_concat(l->rw, last[i], 0), batch_first);
  for (size_t i = 0; i < results.count; i++)
    results.at[i] = onnx_convert(l, results.at[i], l->operands.at[INPUT]->type->element);
  return onnx_return(l, results);
}

#define RECURRENT_ATTRS                                                                            \
  "activation_alpha activation_beta activations clip direction hidden_size layout"

static const source_op ops[] = {
    {"onnx.GRU",
     lower_recurrent,
     {3, 6},
     RECURRENT_ATTRS " linear_before_reset",
     &(const cell){3, 1, {"Sigmoid", "Tanh"}, gru_step},
     {0, 2}},
    {"onnx.LSTM",
     lower_recurrent,
     {3, 8},
     RECURRENT_ATTRS " input_forget",
     &(const cell){4, 2, {"Sigmoid", "Tanh", "Tanh"}, lstm_step},
     {0, 3}},
    {"onnx.RNN",
     lower_recurrent,
     {3, 6},
     RECURRENT_ATTRS,
     &(const cell){1, 1, {"Tanh"}, rnn_step},
     {0, 2}},
    {0},
};

const source_family onnx_recurrent = {"Recurrent", ops};
