// vector.c: the vector ops, lane by lane.
// A lane is active unless a mask or the end of the base turns it off. Only active lanes touch
// memory, so only their indices must be defined and in bounds.
#include "core/eval/machine.h"

#include "core/ops/vector.h"

static kiln_status read_mask(const eval_step *step, const eval_array *mask, int64_t lane,
                             bool *active) {
  eval_scalar bit = eval_load(step, mask->storage, lane);
  *active = bit.bits != 0;
  return bit.undefined ? eval_report_undefined(step, bit.undefined, "the mask") : KILN_OK;
}

// Transfers

typedef struct {
  size_t base; // Among the operands; the indices follow it.
  uint32_t in_bounds;
  int64_t dims[MAX_RANK]; // For each dimension of the vector, the base's, or -1 to broadcast.
  const eval_array *mask;
  int64_t mask_strides[MAX_RANK];
} transfer;

// A mask has the dimensions that the transfer moves along, in the order of the base.
static void find_mask_strides(transfer *t, int_span lanes, size_t base_rank) {
  int64_t stride = 1;
  for (size_t dim = base_rank; dim-- > 0;) {
    int64_t d = int_span_find((int_span){t->dims, lanes.count, 0}, (int64_t)dim);
    if (d < 0) continue;
    t->mask_strides[d] = stride;
    stride *= lanes.at[d];
  }
}

static const transfer *decode_transfer(eval_step *step) {
  if (step->plan) return step->plan;
  vector_transfer described = vector_transfer_of(step->op);
  transfer *t = step->plan = ARENA_NEW(&step->machine->memory, transfer);
  t->base = ir_is(step->op, IR_VECTOR_TRANSFER_WRITE) ? 1 : 0;
  t->in_bounds = described.in_bounds;
  for (size_t d = 0; d < described.type->shape.count; d++)
    t->dims[d] = ir_map_dim_at(described.map, d);
  if (described.mask) t->mask = eval_operand(step, step->operands.count - 1);
  find_mask_strides(t, described.type->shape, ir_rank(described.base));
  return t;
}

static kiln_status read_indices(const eval_step *step, size_t base, int64_t *out) {
  for (size_t d = 0; d < eval_operand(step, base)->rank; d++)
    TRY(eval_integer(step, base + 1 + d, "an index", &out[d]));
  return KILN_OK;
}

// Where in the storage of `base` a lane is, or -1 if it is not active.
static kiln_status locate_lane(const eval_step *step, const transfer *t, const eval_array *base,
                               const int64_t *start, const eval_point *lane, int64_t *address) {
  int64_t position[MAX_RANK], in_mask = 0;
  memcpy(position, start, sizeof position);
  *address = -1;
  for (size_t d = 0; d < lane->shape.count; d++) {
    int64_t dim = t->dims[d];
    if (dim < 0) continue;
    position[dim] = wrap_add(start[dim], lane->at[d]);
    if (!(t->in_bounds >> d & 1) && position[dim] >= base->shape[dim]) return KILN_OK;
    in_mask += lane->at[d] * t->mask_strides[d];
  }
  bool active = true;
  if (t->mask) TRY(read_mask(step, t->mask, in_mask, &active));
  if (!active) return KILN_OK;
  TRY(eval_check_position(step, base, position));
  *address = eval_address(base, position);
  return KILN_OK;
}

static kiln_status run_transfer_read(eval_step *step) {
  const transfer *t = decode_transfer(step);
  const eval_array *base = eval_operand(step, 0), *vector = eval_result(step)->array;
  eval_scalar padding = step->operands.at[1 + base->rank]->scalar;
  int64_t start[MAX_RANK] = {0}, address;
  TRY(read_indices(step, t->base, start));
  TRY(eval_allocate_result(step, eval_result(step)->type->shape));
  EVAL_FOR_POINTS (lane, eval_shape(vector)) {
    TRY(locate_lane(step, t, base, start, &lane, &address));
    eval_store(step, vector->storage, lane.number,
               address < 0 ? padding : eval_load(step, base->storage, address));
  }
  return KILN_OK;
}

static kiln_status run_transfer_write(eval_step *step) {
  const transfer *t = decode_transfer(step);
  const eval_array *vector = eval_operand(step, 0), *base = eval_operand(step, 1);
  int64_t start[MAX_RANK] = {0}, address;
  TRY(read_indices(step, t->base, start));
  if (step->results.count) {
    TRY(eval_take_for_writing(step, 1, eval_result(step)));
    base = eval_result(step)->array;
  }
  EVAL_FOR_POINTS (lane, eval_shape(vector)) {
    TRY(locate_lane(step, t, base, start, &lane, &address));
    if (address < 0) continue;
    eval_scalar element = eval_load(step, vector->storage, lane.number);
    if (!element.undefined && element.bits > base->storage->element_mask)
      return eval_error(step, "a lane holds %" PRIu64 ", which does not fit the element type",
                        element.bits);
    eval_store(step, base->storage, address, element);
  }
  return KILN_OK;
}

// The element that is `offset` after `start`, in row-major order.
static kiln_status gather_element(const eval_step *step, const eval_array *base,
                                  const int64_t *start, int64_t offset, eval_scalar *out) {
  int64_t number = 0, count = eval_count(eval_shape(base)), position[MAX_RANK];
  for (size_t d = 0; d < base->rank; d++)
    number = wrap_add(wrap_mul(number, base->shape[d]), start[d]);
  number = wrap_add(number, offset);
  if (number < 0 || number >= count)
    return eval_error(step, "'vector.gather' is out of bounds: element %" PRId64 " of %" PRId64,
                      number, count);
  for (size_t d = base->rank; d-- > 0; number /= base->shape[d])
    position[d] = number % base->shape[d];
  *out = eval_get(step, base, position);
  return KILN_OK;
}

static kiln_status run_gather(eval_step *step) {
  const eval_array *base = eval_operand(step, 0), *mask = eval_operand(step, base->rank + 2);
  const eval_value *offsets = step->operands.at[base->rank + 1];
  eval_value *result = eval_result(step);
  int64_t start[MAX_RANK] = {0};
  TRY(read_indices(step, 0, start));
  TRY(eval_materialize(step, result, eval_operand(step, base->rank + 3)));
  for (int64_t lane = 0; lane < mask->storage->count; lane++) {
    bool active;
    TRY(read_mask(step, mask, lane, &active));
    if (!active) continue;
    eval_scalar offset = eval_load(step, offsets->array->storage, lane), element;
    if (offset.undefined) return eval_report_undefined(step, offset.undefined, "an index");
    TRY(gather_element(step, base, start, scalar_to_int(offsets->type->scalar, offset.bits),
                       &element));
    eval_store(step, result->array->storage, lane, element);
  }
  return KILN_OK;
}

// Moving lanes about

static kiln_status run_broadcast(eval_step *step) {
  const eval_array *source = eval_operand(step, 0);
  int_span shape = eval_result(step)->type->shape;
  if (!source) {
    TRY(eval_allocate_result(step, shape));
    eval_fill(step, eval_result(step)->array, step->operands.at[0]->scalar);
    return KILN_OK;
  }
  eval_array view = {source->storage, shape.count};
  for (size_t d = 0; d < shape.count; d++) view.shape[d] = shape.at[d];
  for (size_t d = 0; d < source->rank; d++)
    if (source->shape[d] > 1) view.strides[shape.count - source->rank + d] = source->strides[d];
  return eval_materialize(step, eval_result(step), &view);
}

static kiln_status run_transpose(eval_step *step) {
  const eval_array *source = eval_operand(step, 0);
  eval_array view = *source;
  for (size_t d = 0; d < view.rank; d++) {
    view.shape[d] = source->shape[step->attr->ints.at[d]];
    view.strides[d] = source->strides[step->attr->ints.at[d]];
  }
  return eval_materialize(step, eval_result(step), &view);
}

static kiln_status run_shape_cast(eval_step *step) {
  eval_share(eval_result(step)->array, eval_operand(step, 0));
  eval_set_dense_shape(eval_result(step)->array, eval_result(step)->type->shape);
  return KILN_OK;
}

// What is left of `vector` once its first `count` indices are fixed.
static eval_array subvector(const eval_array *vector, const int64_t *position, size_t count) {
  eval_array part = {vector->storage, vector->rank - count};
  for (size_t d = 0; d < count; d++) part.offset += position[d] * vector->strides[d];
  for (size_t d = 0; d < part.rank; d++) {
    part.shape[d] = vector->shape[count + d];
    part.strides[d] = vector->strides[count + d];
  }
  return part;
}

// The part that an extract or insert names. Its dynamic indices start at operand `first`.
static kiln_status named_part(const eval_step *step, size_t first, const eval_array *vector,
                              eval_array *part) {
  int64_t position[MAX_RANK] = {0};
  TRY(eval_mixed(step, step->attr->ints, &first, position));
  TRY(eval_check_position(step, vector, position));
  *part = subvector(vector, position, step->attr->ints.count);
  return KILN_OK;
}

static kiln_status run_extract(eval_step *step) {
  eval_array part;
  TRY(named_part(step, 1, eval_operand(step, 0), &part));
  if (eval_result(step)->array) return eval_materialize(step, eval_result(step), &part);
  eval_result(step)->scalar = eval_load(step, part.storage, part.offset);
  return KILN_OK;
}

static kiln_status run_insert(eval_step *step) {
  eval_array part;
  TRY(eval_take_for_writing(step, 1, eval_result(step)));
  TRY(named_part(step, 2, eval_result(step)->array, &part));
  if (eval_operand(step, 0))
    eval_copy(step, &part, eval_operand(step, 0));
  else
    eval_fill(step, &part, step->operands.at[0]->scalar);
  return KILN_OK;
}

static kiln_status run_extract_strided_slice(eval_step *step) {
  int64_t corner[MAX_RANK] = {0};
  ir_attrs offsets = step->attr->items;
  for (size_t d = 0; d < offsets.count; d++) corner[d] = ir_attr_int_value(offsets.at[d]);
  eval_array box = eval_box(eval_operand(step, 0), corner, eval_result(step)->type->shape);
  return eval_materialize(step, eval_result(step), &box);
}

// Picks rows from the two operands laid end to end; a negative pick is poison.
static kiln_status run_shuffle(eval_step *step) {
  eval_storage *a = eval_operand(step, 0)->storage, *b = eval_operand(step, 1)->storage;
  const eval_array *result = eval_result(step)->array;
  TRY(eval_allocate_result(step, eval_result(step)->type->shape));
  int64_t row = result->strides[0];
  for (int64_t lane = 0; lane < result->storage->count; lane++) {
    int64_t pick = step->attr->ints.at[lane / row], from = pick * row + lane % row;
    eval_scalar element = {0, step->number};
    if (pick >= 0)
      element = from < a->count ? eval_load(step, a, from) : eval_load(step, b, from - a->count);
    eval_store(step, result->storage, lane, element);
  }
  return KILN_OK;
}

// Making and reducing vectors

static kiln_status run_step(eval_step *step) {
  TRY(eval_allocate_result(step, eval_result(step)->type->shape));
  eval_storage *lanes = eval_result(step)->array->storage;
  for (int64_t i = 0; i < lanes->count; i++) eval_store(step, lanes, i, eval_index(i));
  return KILN_OK;
}

static kiln_status run_create_mask(eval_step *step) {
  int64_t extents[MAX_RANK] = {0};
  for (size_t d = 0; d < step->operands.count; d++)
    TRY(eval_integer(step, d, "the mask", &extents[d]));
  TRY(eval_allocate_result(step, eval_result(step)->type->shape));
  const eval_array *mask = eval_result(step)->array;
  EVAL_FOR_POINTS (lane, eval_shape(mask)) {
    bool inside = true;
    for (size_t d = 0; d < step->operands.count; d++) inside &= lane.at[d] < extents[d];
    eval_store(step, mask->storage, lane.number, eval_index(inside));
  }
  return KILN_OK;
}

// From the accumulator, if there is one, through the lanes in order.
static kiln_status run_reduction(eval_step *step) {
  ir_op_kind kind = vector_reduction_combiner(step->op);
  // An elementwise op looks only at element types, and the reduction's are the right ones.
  ir_op combiner = *step->op;
  combiner.def = ir_def_of(step->machine->ctx, kind);
  eval_storage *lanes = eval_operand(step, 0)->storage;
  int64_t lane = 0;
  eval_scalar total =
      step->operands.count > 1 ? step->operands.at[1]->scalar : eval_load(step, lanes, lane++);
  for (; lane < lanes->count; lane++)
    total = eval_combine(&combiner, total, eval_load(step, lanes, lane));
  eval_result(step)->scalar = total;
  return KILN_OK;
}

const eval_rule eval_vector_rules[IR_KIND_COUNT] = {
    [IR_VECTOR_TRANSFER_READ] = {run_transfer_read},
    [IR_VECTOR_TRANSFER_WRITE] = {run_transfer_write},
    [IR_VECTOR_GATHER] = {run_gather},
    [IR_VECTOR_BROADCAST] = {run_broadcast},
    [IR_VECTOR_TRANSPOSE] = {run_transpose, "permutation"},
    [IR_VECTOR_SHAPE_CAST] = {run_shape_cast},
    [IR_VECTOR_EXTRACT] = {run_extract, "static_position"},
    [IR_VECTOR_INSERT] = {run_insert, "static_position"},
    [IR_VECTOR_EXTRACT_STRIDED_SLICE] = {run_extract_strided_slice, "offsets"},
    [IR_VECTOR_SHUFFLE] = {run_shuffle, "mask"},
    [IR_VECTOR_STEP] = {run_step},
    [IR_VECTOR_CREATE_MASK] = {run_create_mask},
    [IR_VECTOR_REDUCTION] = {run_reduction},
};
