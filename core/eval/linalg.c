// linalg.c: the structured ops, by their one description, and softmax, pack and unpack.
// A structured op runs its body at each point of its loops, first loop outermost. That order
// defines the result of every reduction.
#include "core/eval/machine.h"

#include "core/ops/elementwise.h"
#include "core/text/text.h"

#include <math.h>

// What an op writes for an init: a memref itself, or for a tensor the next result.
static kiln_status open_init(const eval_step *step, size_t operand, size_t *next_result,
                             const eval_array **out) {
  *out = eval_operand(step, operand);
  if (!ir_is_tensor(step->operands.at[operand]->type)) return KILN_OK;
  eval_value *result = step->results.at[(*next_result)++];
  *out = result->array;
  return eval_take_for_writing(step, operand, result);
}

// Structured ops

typedef struct {
  const ir_map *map;
  bool read;
  const eval_array *array; // NULL for a scalar.
  int64_t address;         // Of the current element.
} operand_access;

typedef struct {
  size_t loops, inputs;
  operand_access *accesses;
} loop_nest;

static loop_nest *decode_nest(eval_step *step) {
  if (step->plan) return step->plan;
  arena *memory = &step->machine->memory;
  loop_nest *nest = step->plan = ARENA_NEW(memory, loop_nest);
  nest->loops = linalg_loop_count(step->op);
  nest->inputs = linalg_inputs(step->op).count;
  nest->accesses = ARENA_ARRAY(memory, operand_access, step->operands.count);
  for (size_t i = 0; i < step->operands.count; i++)
    nest->accesses[i] = (operand_access){linalg_map(step->op, i), linalg_reads(step->op, i)};
  return nest;
}

// Every dimension that a loop indexes by itself has the loop's extent, and each loop has one.
static kiln_status find_extents(const eval_step *step, const loop_nest *nest, int64_t *extents) {
  size_t sources[MAX_LOOPS];
  loop_set found = 0;
  for (size_t i = 0; i < step->operands.count; i++) {
    const ir_map *map = nest->accesses[i].map;
    for (size_t d = 0; d < map->results.count; d++) {
      int64_t loop = ir_map_dim_at(map, d), size = eval_operand(step, i)->shape[d];
      if (loop < 0) continue;
      if (loop_set_has(found, (size_t)loop) && extents[loop] != size)
        return eval_error(step,
                          "the sizes in '%s' disagree: loop d%" PRId64 " has %" PRId64
                          " trips by operand %zu, but %" PRId64 " by operand %zu",
                          step->op->def->name, loop, extents[loop], sources[loop], size, i);
      found |= loop_bit((size_t)loop);
      extents[loop] = size;
      sources[loop] = i;
    }
  }
  assert((size_t)__builtin_popcount(found) == nest->loops);
  return KILN_OK;
}

static kiln_status locate(const eval_step *step, size_t operand, operand_access *access,
                          const int64_t *point) {
  const eval_array *array = access->array;
  int64_t address = array->offset;
  for (size_t d = 0; d < array->rank; d++) {
    const affine_expr *expr = access->map->results.at[d];
    int64_t index = 0;
    if (expr->kind == AFFINE_DIM)
      index = point[expr->value];
    else
      (void)affine_evaluate(expr, point, NULL, &index); // Its divisors are positive constants.
    if (index < 0 || index >= array->shape[d])
      return eval_error(step,
                        "'%s' is out of bounds: '%s' reaches %" PRId64
                        " in dimension %zu of operand %zu, which has size %" PRId64,
                        step->op->def->name, text_of_expr(step->machine->ctx, expr), index, d,
                        operand, array->shape[d]);
    address += index * array->strides[d];
  }
  access->address = address;
  return KILN_OK;
}

static kiln_status run_point(const eval_step *step, const loop_nest *nest, const int64_t *point) {
  const eval_block *body = &step->regions[0];
  for (size_t i = 0; i < step->operands.count; i++) {
    operand_access *access = &nest->accesses[i];
    if (!access->array) continue;
    TRY(locate(step, i, access, point));
    if (access->read)
      body->args.at[i]->scalar = eval_load(step, access->array->storage, access->address);
  }
  TRY(eval_run_block(body));
  for (size_t i = nest->inputs; i < step->operands.count; i++)
    eval_store(step, nest->accesses[i].array->storage, nest->accesses[i].address,
               body->terminator->operands.at[i - nest->inputs]->scalar);
  return KILN_OK;
}

kiln_status eval_structured(eval_step *step) {
  const loop_nest *nest = decode_nest(step);
  int64_t extents[MAX_LOOPS] = {0};
  TRY(find_extents(step, nest, extents));
  for (size_t i = 0; i < nest->inputs; i++) {
    nest->accesses[i].array = eval_operand(step, i);
    step->regions[0].args.at[i]->scalar = step->operands.at[i]->scalar;
  }
  for (size_t i = nest->inputs, result = 0; i < step->operands.count; i++)
    TRY(open_init(step, i, &result, &nest->accesses[i].array));

  const int64_t *outer = step->machine->position;
  kiln_status status = KILN_OK;
  EVAL_FOR_POINTS (point, ((int_span){extents, nest->loops, 0})) {
    step->machine->position = point.at;
    status = run_point(step, nest, point.at);
    if (status != KILN_OK) break;
  }
  step->machine->position = outer;
  return status;
}

static kiln_status run_index(eval_step *step) {
  eval_result(step)->scalar = eval_index(step->machine->position[step->attr->bits]);
  return KILN_OK;
}

// linalg.softmax

static double rounded(dtype type, double value) {
  return elementwise_widen(type, elementwise_round(type, value));
}

// exp(x - max) / sum along `dim`, from `position` on, with each op rounded to the element type.
static void softmax_line(const eval_step *step, const eval_array *in, const eval_array *out,
                         size_t dim, const int64_t *position) {
  dtype type = step->operands.at[0]->type->scalar;
  int64_t from = eval_address(in, position), to = eval_address(out, position);
  double max = -INFINITY, sum = 0;
  eval_origin undefined = 0;
  for (int64_t i = 0; i < in->shape[dim]; i++) {
    eval_scalar x = eval_load(step, in->storage, from + i * in->strides[dim]);
    max = elementwise_maximum(max, elementwise_widen(type, x.bits));
    if (x.undefined) undefined = x.undefined;
  }
  for (int64_t i = 0; i < in->shape[dim]; i++) {
    eval_scalar x = eval_load(step, in->storage, from + i * in->strides[dim]);
    x.bits = elementwise_round(type, exp(rounded(type, elementwise_widen(type, x.bits) - max)));
    sum = rounded(type, sum + elementwise_widen(type, x.bits));
    eval_store(step, out->storage, to + i * out->strides[dim], x);
  }
  for (int64_t i = 0; i < in->shape[dim]; i++) {
    int64_t at = to + i * out->strides[dim];
    double share = elementwise_widen(type, eval_load(step, out->storage, at).bits) / sum;
    eval_store(step, out->storage, at, (eval_scalar){elementwise_round(type, share), undefined});
  }
}

static kiln_status run_softmax(eval_step *step) {
  const eval_array *in = eval_operand(step, 0), *out;
  size_t dim = (size_t)step->attr->bits, result = 0;
  TRY(open_init(step, 1, &result, &out));
  TRY(eval_check_same_shape(step, eval_shape(in), eval_shape(out)));
  EVAL_FOR_POINTS (point, eval_shape(in))
    if (point.at[dim] == 0) softmax_line(step, in, out, dim, point.at);
  return KILN_OK;
}

// linalg.pack and linalg.unpack

// Dimension `d` of the packed array moves `scales[d]` along dimension `dims[d]` of the plain one.
typedef struct {
  int64_t dims[MAX_RANK], scales[MAX_RANK];
  bool partial; // Whether some tile reaches past the end of the plain array.
} packing;

static kiln_status read_tiles(const eval_step *step, int64_t *tiles) {
  int_span statics = ir_op_ints(step->op, "static_inner_tiles");
  size_t first = step->operands.count - ir_dynamic_count(statics);
  TRY(eval_mixed(step, statics, &first, tiles));
  for (size_t i = 0; i < statics.count; i++)
    if (tiles[i] <= 0)
      return eval_error(step, "a tile size is %" PRId64 ", but must be positive", tiles[i]);
  return KILN_OK;
}

static kiln_status read_packing(const eval_step *step, const eval_array *plain,
                                const eval_array *packed, packing *out) {
  int_span tiled = ir_op_ints(step->op, "inner_dims_pos");
  int_span order = ir_op_ints(step->op, "outer_dims_perm");
  int64_t shape[MAX_RANK] = {0}, *tiles = shape + plain->rank;
  TRY(read_tiles(step, tiles));
  for (size_t d = 0; d < plain->rank; d++) {
    int64_t dim = out->dims[d] = order.count ? order.at[d] : (int64_t)d;
    int64_t tile = int_span_find(tiled, dim);
    out->scales[d] = tile < 0 ? 1 : tiles[tile];
    out->partial |= plain->shape[dim] % out->scales[d] != 0;
    shape[d] = ceil_div(plain->shape[dim], out->scales[d]);
  }
  for (size_t i = 0; i < tiled.count; i++) {
    out->dims[plain->rank + i] = tiled.at[i];
    out->scales[plain->rank + i] = 1;
  }
  return eval_check_same_shape(step, (int_span){shape, packed->rank, 0}, eval_shape(packed));
}

// False where the packed element is padding.
static bool unpack_position(const packing *p, const eval_point *packed, const eval_array *plain,
                            int64_t *position) {
  memset(position, 0, plain->rank * sizeof *position);
  for (size_t d = 0; d < packed->shape.count; d++)
    position[p->dims[d]] += packed->at[d] * p->scales[d];
  for (size_t d = 0; d < plain->rank; d++)
    if (position[d] >= plain->shape[d]) return false;
  return true;
}

static kiln_status run_pack(eval_step *step) {
  const eval_array *plain = eval_operand(step, 0), *packed;
  bool pads = ir_op_segment(step->op, 2).count > 0;
  size_t result = 0;
  packing p = {0};
  TRY(open_init(step, 1, &result, &packed));
  TRY(read_packing(step, plain, packed, &p));
  if (p.partial && !pads)
    return eval_error(step, "the tiles do not divide the shape %s, and there is no padding value",
                      eval_text(step, eval_shape(plain)));
  int64_t position[MAX_RANK] = {0};
  EVAL_FOR_POINTS (point, eval_shape(packed))
    eval_set(step, packed, point.at,
             unpack_position(&p, &point, plain, position) ? eval_get(step, plain, position)
                                                          : step->operands.at[2]->scalar);
  return KILN_OK;
}

static kiln_status run_unpack(eval_step *step) {
  const eval_array *packed = eval_operand(step, 0), *plain;
  size_t result = 0;
  packing p = {0};
  TRY(open_init(step, 1, &result, &plain));
  TRY(read_packing(step, plain, packed, &p));
  int64_t position[MAX_RANK] = {0};
  EVAL_FOR_POINTS (point, eval_shape(packed))
    if (unpack_position(&p, &point, plain, position))
      eval_set(step, plain, position, eval_get(step, packed, point.at));
  return KILN_OK;
}

const eval_rule eval_linalg_rules[IR_KIND_COUNT] = {
    [IR_LINALG_INDEX] = {run_index, "dim"},
    [IR_LINALG_SOFTMAX] = {run_softmax, "dimension"},
    [IR_LINALG_PACK] = {run_pack},
    [IR_LINALG_UNPACK] = {run_unpack},
};
