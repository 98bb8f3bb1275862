// translate.c: one pass over the host function, in which each value gets registers of its own.
// A view or a size takes no instruction: it names registers that exist. A tensor that crosses the
// boundary of a region takes a new reference along, and its old one is dropped there if that was
// its last use. So a loop frees its init on the first trip, and a branch what it does not use.
#include "backends/host/translate.h"

#include "backends/host/calls.h"
#include "backends/host/scalars.h"
#include "core/ops/func.h"
#include "core/ops/scf.h"
#include "core/text/text.h"
#include "transform/host_ops.h"

typedef struct {
  ir_context *ctx;
  arena *memory;
  assembler *a;
  place_table *places;
  lifetimes *lifetimes;
  call_table *calls;
} translator;

static place place_of(const translator *t, const ir_value *value) {
  return places_find(t->places, value);
}

static reg operand(const translator *t, const ir_op *op, size_t i) {
  return place_of(t, ir_operand(op, i)).data;
}

static void bind_scalar(translator *t, const ir_value *value, reg bits) {
  places_bind(t->places, value, (place){value->type, bits});
}

static void release(translator *t, ir_values roots) {
  for (size_t i = 0; i < roots.count; i++) {
    reg buffer = place_of(t, roots.at[i]).buffer;
    if (buffer) assemble(t->a, IMAGE_RELEASE, WORDS(buffer));
  }
}

static reg load(translator *t, const ir_type *type, reg address, reg index) {
  image_head head = {IMAGE_LOAD, 64, (uint8_t)type->scalar.width};
  return assemble_scalar(t->a, head, address, index);
}

// Tensors. The function's own assertions have checked the sizes of its views.

static reg product(translator *t, const reg *factors, size_t count) {
  reg result = count ? factors[0] : assemble_literal(t->a, 1);
  for (size_t i = 1; i < count; i++)
    result = assemble_index(t->a, IMAGE_MULTIPLY, result, factors[i]);
  return result;
}

static void collapse_sizes(translator *t, const ir_op *op, place from, place to) {
  ir_attrs groups = ir_op_attr(op, "reassociation")->items;
  for (size_t g = 0, dim = 0; g < groups.count; dim += groups.at[g++]->items.count)
    if (to.type->shape.at[g] == IR_DYNAMIC)
      to.sizes[g] = product(t, from.sizes + dim, groups.at[g]->items.count);
}

static void expand_sizes(translator *t, const ir_op *op, place to) {
  int_span shape = ir_op_ints(op, "static_output_shape");
  for (size_t i = 0, next = 1; i < shape.count; i++)
    to.sizes[i] = shape.at[i] == IR_DYNAMIC ? operand(t, op, next++)
                                            : assemble_literal(t->a, (uint64_t)shape.at[i]);
}

static void translate_view(translator *t, const ir_op *op) {
  for (size_t i = 0; i < op->results.count; i++) {
    place from = place_of(t, ir_operand(op, i));
    place to = place_of_type(t->a, op->results.at[i]->type, from.data, from.buffer);
    if (ir_is(op, IR_TENSOR_COLLAPSE_SHAPE))
      collapse_sizes(t, op, from, to);
    else if (ir_is(op, IR_TENSOR_EXPAND_SHAPE))
      expand_sizes(t, op, to);
    else
      to.sizes = from.sizes;
    places_bind(t->places, op->results.at[i], to);
  }
}

static void require_below(translator *t, const ir_op *op, reg value, reg limit, const char *text) {
  reg inside = scalars_compare(t->a, CMPI_ULT, 64, value, limit);
  scalars_require(t->a, inside, op, text, WORDS(value, limit));
}

static reg translate_dim(translator *t, const ir_op *op) {
  place source = place_of(t, ir_operand(op, 0));
  int64_t known;
  if (arith_constant_int(ir_operand(op, 1), &known) && (uint64_t)known < place_rank(source))
    return source.sizes[known];
  reg dim = operand(t, op, 1), size = 0;
  require_below(t, op, dim, assemble_literal(t->a, place_rank(source)),
                "dimension {0} does not exist in a tensor of rank {1}");
  for (size_t i = 0; i < place_rank(source); i++) {
    reg chosen = scalars_compare(t->a, CMPI_EQ, 64, dim, assemble_literal(t->a, i));
    size = assemble_select(t->a, chosen, source.sizes[i], size);
  }
  return size;
}

static reg translate_extract(translator *t, const ir_op *op) {
  place source = place_of(t, ir_operand(op, 0));
  reg position = 0;
  for (size_t i = 0; i < place_rank(source); i++) {
    reg index = operand(t, op, 1 + i);
    require_below(t, op, index, source.sizes[i], "index {0} is out of bounds for a size of {1}");
    position = assemble_index(t->a, IMAGE_MULTIPLY, position, source.sizes[i]);
    position = assemble_index(t->a, IMAGE_ADD, position, index);
  }
  return load(t, source.type, source.data, position);
}

static void translate_dense(translator *t, const ir_op *op) {
  reg data = assemble_constant(t->a, kernel_constant_of(ir_op_attr(op, "value")));
  places_bind(t->places, ir_result(op), place_of_type(t->a, ir_result(op)->type, data, 0));
}

// Assertions and checks

static void translate_assert(translator *t, const ir_op *op) {
  const ir_op *compare = ir_operand(op, 0)->op;
  bool shows_values = ir_op_attr(op, ASSERT_FORMAT) && ir_is(compare, IR_ARITH_CMPI);
  words values = VEC_NEW(t->memory, words, shows_values ? 2 : 0);
  for (size_t i = 0; i < values.count; i++)
    values.at[i] =
        scalars_extend(t->a, ir_operand(compare, i)->type->scalar.width, operand(t, compare, i));
  scalars_require(t->a, operand(t, op, 0), op, ir_op_text(op, "msg"), values);
}

static void translate_check(translator *t, const ir_op *op) {
  words items = {0};
  for (size_t i = 0; i < op->operands.count; i++) {
    place p = place_of(t, ir_operand(op, i));
    place_add_items(t->a, p, &items);
    for (size_t j = 1; j <= place_rank(p); j++)
      VEC_PUSH(t->memory, items, 2 * product(t, p.sizes + j, place_rank(p) - j));
  }
  assemble(t->a, IMAGE_CHECK, WORDS(assemble_site(t->a, op, KERNEL_CHECK_MESSAGE, false)));
  assemble_list(t->a, items, 0);
}

// Control flow

static kiln_status translate_ops(translator *t, const ir_block *block, ir_values inherited,
                                 ir_values *out_last);

// Registers that `hand_over` can fill.
static places new_variables(translator *t, ir_values values) {
  places list = places_create(t->a, ir_value_types(t->ctx, values));
  for (size_t i = 0; i < list.count; i++)
    if (!ir_is_scalar(list.at[i].type)) list.at[i].buffer = assemble_registers(t->a, 1);
  return list;
}

static void move(translator *t, place to, place from) {
  assemble_move(t->a, to.data, from.data);
  if (to.buffer) assemble_move(t->a, to.buffer, from.buffer);
  for (size_t i = 0; i < place_rank(to); i++)
    if (to.type->shape.at[i] == IR_DYNAMIC) assemble_move(t->a, to.sizes[i], from.sizes[i]);
}

// Goes through copies, since a loop may permute its variables and dropping clears a register.
static void hand_over(translator *t, ir_values values, ir_values dropped, places variables) {
  places copies = new_variables(t, values);
  for (size_t i = 0; i < values.count; i++) {
    move(t, copies.at[i], place_of(t, values.at[i]));
    if (copies.at[i].buffer) assemble(t->a, IMAGE_RETAIN, WORDS(copies.at[i].buffer));
  }
  release(t, dropped);
  for (size_t i = 0; i < values.count; i++) move(t, variables.at[i], copies.at[i]);
}

// Hands the last operands of the block's terminator over to `variables`.
static kiln_status translate_region(translator *t, const ir_block *block, ir_values inherited,
                                    places variables) {
  ir_values last;
  TRY(translate_ops(t, block, inherited, &last));
  if (!block->last) return KILN_OK;
  ir_values values = block->last->operands;
  hand_over(t, SPAN_PART(values, values.count - variables.count, variables.count), last, variables);
  return KILN_OK;
}

static kiln_status translate_if(translator *t, const ir_op *op, const last_uses *last) {
  places results = new_variables(t, op->results);
  size_t otherwise = assemble_jump(t->a, IMAGE_JUMP_UNLESS, operand(t, op, 0));
  TRY(translate_region(t, op->regions.at[0], last->inside, results));
  size_t end = assemble_jump(t->a, IMAGE_JUMP_UNLESS, 0);
  assemble_land(t->a, otherwise);
  TRY(translate_region(t, op->regions.at[1], last->inside, results));
  assemble_land(t->a, end);
  places_bind_all(t->places, op->results, results);
  return KILN_OK;
}

// Tests the distance that is left, so the counter may overflow only after the last trip.
static kiln_status translate_for(translator *t, const ir_op *op, const last_uses *last) {
  assembler *a = t->a;
  const ir_value *counter = loop_ivs(op).at[0];
  uint8_t width = (uint8_t)counter->type->scalar.width;
  reg upper = operand(t, op, 1), step = operand(t, op, 2), iv = assemble_registers(a, 1);
  scalars_require(a, scalars_compare(a, CMPI_SGT, width, step, 0), op,
                  "the step of 'scf.for' is {0}, but must be positive",
                  WORDS(scalars_extend(a, width, step)));
  places carried = new_variables(t, op->results);
  hand_over(t, loop_inits(op), last->operands, carried);
  assemble_move(a, iv, operand(t, op, 0));
  size_t end = assemble_jump(a, IMAGE_JUMP_UNLESS, scalars_compare(a, CMPI_SGT, width, upper, iv));

  uint32_t top = (uint32_t)a->code.count;
  bind_scalar(t, counter, iv);
  places_bind_all(t->places, loop_carried(op), carried);
  TRY(translate_region(t, ir_body(op), (ir_values){0}, carried));
  reg left = assemble_scalar(a, (image_head){IMAGE_SUBTRACT, width, width}, upper, iv);
  assemble_move(a, iv, assemble_scalar(a, (image_head){IMAGE_ADD, width, width}, iv, step));
  assemble(a, IMAGE_JUMP_IF, WORDS(scalars_compare(a, CMPI_UGT, width, left, step), top));

  assemble_land(a, end);
  places_bind_all(t->places, op->results, carried);
  release(t, last->inside);
  return KILN_OK;
}

static kiln_status translate_while(translator *t, const ir_op *op, const last_uses *last) {
  const ir_block *test = op->regions.at[0], *body = op->regions.at[1];
  places carried = new_variables(t, test->args), passed = new_variables(t, op->results);
  hand_over(t, op->operands, last->operands, carried);
  places_bind_all(t->places, test->args, carried);
  places_bind_all(t->places, body->args, passed);
  places_bind_all(t->places, op->results, passed);

  uint32_t top = (uint32_t)t->a->code.count;
  TRY(translate_region(t, test, (ir_values){0}, passed));
  size_t end = assemble_jump(t->a, IMAGE_JUMP_UNLESS, operand(t, test->last, 0));
  TRY(translate_region(t, body, (ir_values){0}, carried));
  assemble(t->a, IMAGE_JUMP_UNLESS, WORDS(0, top));
  assemble_land(t->a, end);
  release(t, last->inside);
  return KILN_OK;
}

// Blocks

static kiln_status translate_call(translator *t, const ir_op *op) {
  const host_dispatch *d = calls_callee(t->calls, op);
  if (!d)
    return diag_bug(t->ctx->diag, op->loc, "the host cannot call @%s: it is not a dispatch",
                    ir_op_text(op, "callee"));
  places arguments = places_find_all(t->places, op->operands);
  places_bind_all(t->places, op->results, calls_launch(t->calls, d, op, arguments));
  return KILN_OK;
}

static void translate_scalar(translator *t, const ir_op *op) {
  reg *operands = ARENA_ARRAY(t->memory, reg, op->operands.count + 1);
  for (size_t i = 0; i < op->operands.count; i++) operands[i] = operand(t, op, i);
  bind_scalar(t, ir_result(op), scalars_translate(t->a, op, operands));
}

static kiln_status translate_plain_op(translator *t, const ir_op *op) {
  if (ir_is(op, IR_FUNC_CALL)) return translate_call(t, op);
  if (host_can_compute(op))
    translate_scalar(t, op);
  else if (lifetimes_is_view(op))
    translate_view(t, op);
  else if (ir_is(op, IR_ARITH_CONSTANT))
    translate_dense(t, op);
  else if (ir_is(op, IR_TENSOR_DIM))
    bind_scalar(t, ir_result(op), translate_dim(t, op));
  else if (ir_is(op, IR_TENSOR_EXTRACT))
    bind_scalar(t, ir_result(op), translate_extract(t, op));
  else if (ir_is(op, IR_CF_ASSERT))
    translate_assert(t, op);
  else if (ir_is_check(op))
    translate_check(t, op);
  else
    return diag_error(t->ctx->diag, op->loc, "cannot run '%s' outside a dispatch", op->def->name);
  return KILN_OK;
}

static kiln_status check_types(translator *t, const ir_op *op, ir_values values) {
  for (size_t i = 0; i < values.count; i++) {
    const ir_type *type = values.at[i]->type;
    if (!ir_is_scalar(type) && !ir_is_tensor(type))
      return diag_error(t->ctx->diag, op->loc,
                        "cannot hold %s outside a dispatch: only scalars and tensors",
                        text_of_type(t->ctx, type));
  }
  return KILN_OK;
}

static kiln_status translate_op(translator *t, const ir_op *op, const last_uses *last) {
  TRY(check_types(t, op, op->results));
  if (ir_is(op, IR_SCF_IF)) return translate_if(t, op, last);
  if (ir_is(op, IR_SCF_FOR)) return translate_for(t, op, last);
  if (ir_is(op, IR_SCF_WHILE)) return translate_while(t, op, last);
  TRY(translate_plain_op(t, op));
  release(t, last->operands);
  return KILN_OK;
}

// All but the terminator. `*out_last` are the roots that only that still needs.
static kiln_status translate_ops(translator *t, const ir_block *block, ir_values inherited,
                                 ir_values *out_last) {
  block_lifetimes lives = lifetimes_of_block(t->lifetimes, block, inherited);
  release(t, lives.unused);
  const last_uses *last = lives.ops;
  for (const ir_op *op = block->first; op != block->last; op = op->next, last++) {
    TRY(translate_op(t, op, last));
    release(t, last->results);
  }
  *out_last = block->last ? last->operands : (ir_values){0};
  return KILN_OK;
}

// The function

static places take_arguments(translator *t, ir_types types) {
  places list = places_create(t->a, types);
  for (size_t i = 0; i < list.count; i++)
    if (ir_is_scalar(types.at[i])) list.at[i].data = load(t, types.at[i], list.at[i].data, 0);
  return list;
}

static kiln_status translate_host(translator *t, const ir_op *host, places arguments,
                                  places *out_results) {
  const ir_block *body = ir_body(host);
  TRY(check_types(t, host, body->args));
  places_bind_all(t->places, body->args, arguments);
  ir_values returned;
  TRY(translate_ops(t, body, (ir_values){0}, &returned));
  calls_finish(t->calls);
  *out_results = places_find_all(t->places, body->last->operands);
  return KILN_OK;
}

kiln_status host_translate(ir_context *ctx, const host_plan *plan, arena *memory, host_image *out) {
  arena_mark mark = arena_save(ctx->scratch);
  arena work = {0};
  translator t = {ctx, &work, &(assembler){&work}, &(place_table){&work}, &(lifetimes){&work}};
  const ir_op *func = plan->host ? plan->host : plan->dispatches.at[0].func;
  // These come first, since the image fixes their registers.
  places arguments = take_arguments(&t, func_type(func)->inputs), results = {0};
  if (plan->host) lifetimes_find_views(t.lifetimes, plan->host);
  t.calls = calls_create(t.a, plan, t.lifetimes);
  kiln_status status = KILN_OK;
  if (plan->host)
    status = translate_host(&t, plan->host, arguments, &results);
  else
    results = calls_launch(t.calls, plan->dispatches.at, func, arguments);
  if (status == KILN_OK) {
    assemble(t.a, IMAGE_END, (words){0});
    places_pass(t.a, results, 0);
    *out = assemble_image(t.a, func, memory);
  }
  arena_destroy(&work);
  arena_restore(ctx->scratch, mark);
  return status;
}
