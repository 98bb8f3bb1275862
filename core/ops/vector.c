// vector.c: the table of the vector dialect.
// In memory a transfer always has `permutation_map` and `in_bounds`, though the text may omit them.
#include "core/ops/vector.h"
#include "core/ops/shape_rules.h"
#include "core/ops/shaped.h"

static const ir_type *source_type(const ir_op *op) { return ir_operand(op, 0)->type; }
static const ir_type *result_type(const ir_op *op) { return ir_result(op)->type; }

static kiln_status check_mask(ir_context *ctx, const ir_op *op, const ir_value *mask,
                              int_span shape) {
  return rule_type(ctx, op, "the mask", mask->type,
                   ir_type_vector(ctx, shape, ir_type_int(ctx, 1)));
}

// That the result has this shape, and the elements of operand 0.
static kiln_status check_result_shape(ir_context *ctx, const ir_op *op, int_span shape) {
  TRY(rule_same_element(ctx, op, source_type(op), result_type(op)));
  return rule_shape(ctx, op, result_type(op), shape);
}

// Transfers.

// The vector lies along the last dimensions. NULL if it has too many.
static const ir_map *default_map(ir_context *ctx, const ir_type *base, const ir_type *vector) {
  size_t dims = base->shape.count, rank = vector->shape.count;
  if (rank > dims) return NULL;
  int_span positions = VEC_NEW(ctx->scratch, int_span, rank);
  for (size_t i = 0; i < rank; i++) positions.at[i] = (int64_t)(dims + i) - (int64_t)rank;
  return ir_map_projection(ctx, dims, positions);
}

static const ir_attr *default_in_bounds(ir_context *ctx, const ir_type *vector) {
  ir_attrs flags = VEC_NEW(ctx->scratch, ir_attrs, vector->shape.count);
  for (size_t i = 0; i < flags.count; i++) flags.at[i] = ir_attr_bool(ctx, false);
  return ir_attr_array(ctx, flags);
}

static void complete_transfer(parser *p, ir_op_state *state) {
  ir_context *ctx = parse_context(p);
  bool reads = state->def->kind == IR_VECTOR_TRANSFER_READ;
  if (state->operands.count < 2 || (reads && !state->types.count)) return;
  const ir_type *base = state->operands.at[!reads]->type;
  const ir_type *vector = reads ? state->types.at[0] : state->operands.at[0]->type;
  if (!parse_find_attr(state, "in_bounds"))
    parse_add_attr(p, state, "in_bounds", default_in_bounds(ctx, vector));
  const ir_map *map = default_map(ctx, base, vector);
  if (map && !parse_find_attr(state, "permutation_map"))
    parse_add_attr(p, state, "permutation_map", ir_attr_map(ctx, map));
}

static bool transfer_reads(const ir_op *op) { return ir_is(op, IR_VECTOR_TRANSFER_READ); }
static const ir_type *transfer_base(const ir_op *op) {
  return ir_operand(op, !transfer_reads(op))->type;
}
static const ir_type *transfer_vector(const ir_op *op) {
  return transfer_reads(op) ? result_type(op) : source_type(op);
}

static bool transfer_implies(ir_context *ctx, const ir_op *op, const char *name) {
  const ir_attr *attr = ir_op_attr(op, name);
  if (str_equal(name, "in_bounds")) return attr == default_in_bounds(ctx, transfer_vector(op));
  return attr->map == default_map(ctx, transfer_base(op), transfer_vector(op));
}

static kiln_status check_transfer_map(ir_context *ctx, const ir_op *op, const ir_map *map) {
  size_t dims = transfer_base(op)->shape.count, rank = transfer_vector(op)->shape.count;
  if (map->dims != dims || map->symbols || map->results.count != rank)
    return rule_error(ctx, op, "needs a map from %zu dimensions to %zu", dims, rank);
  for (size_t i = 0; i < rank; i++) {
    int64_t dim = ir_map_dim_at(map, i);
    bool broadcasts = map->results.at[i] == affine_constant(ctx, 0);
    if (broadcasts && !transfer_reads(op)) return rule_error(ctx, op, "cannot broadcast");
    if (!broadcasts && (dim < 0 || ir_map_find_dim(map, (size_t)dim) != (int64_t)i))
      return rule_error(ctx, op, "needs a map whose results are 0 or distinct dimensions");
  }
  return KILN_OK;
}

// A mask has the order of the base's dimensions, and none for a broadcast.
static int_span transfer_mask_shape(ir_context *ctx, const ir_map *map, const ir_type *vector) {
  int_span shape = {0};
  for (size_t dim = 0; dim < map->dims; dim++) {
    int64_t position = ir_map_find_dim(map, dim);
    if (position >= 0) VEC_PUSH(ctx->scratch, shape, vector->shape.at[position]);
  }
  if (!shape.count) VEC_PUSH(ctx->scratch, shape, 1);
  return shape;
}

static kiln_status check_transfer(ir_context *ctx, const ir_op *op) {
  const ir_type *base = transfer_base(op), *vector = transfer_vector(op);
  TRY(shaped_check_indices(ctx, op));
  if (!ir_holds_bools(base) || vector->element != ir_type_int(ctx, 8))
    TRY(rule_same_element(ctx, op, base, vector));
  const ir_map *map = ir_op_attr(op, "permutation_map")->map;
  TRY(check_transfer_map(ctx, op, map));
  const ir_attr *in_bounds = ir_op_attr(op, "in_bounds");
  if (!attr_is_int_list(in_bounds, 1) || in_bounds->items.count != vector->shape.count)
    return rule_error(ctx, op, "needs 'in_bounds' to list %zu booleans", vector->shape.count);
  ir_values mask = form_group(op, 3);
  return mask.count ? check_mask(ctx, op, mask.at[0], transfer_mask_shape(ctx, map, vector))
                    : KILN_OK;
}

static kiln_status check_gather(ir_context *ctx, const ir_op *op) {
  const ir_type *result = result_type(op), *offsets = form_group(op, 2).at[0]->type;
  TRY(shaped_check_indices(ctx, op));
  TRY(rule_same_element(ctx, op, source_type(op), result));
  if (ir_holds_floats(offsets) || !offsets->shape.count)
    return rule_error(ctx, op, "needs integer offsets of rank 1 or more");
  TRY(rule_shape(ctx, op, offsets, result->shape));
  TRY(check_mask(ctx, op, form_group(op, 3).at[0], result->shape));
  return rule_type(ctx, op, "the value of masked lanes", form_group(op, 4).at[0]->type, result);
}

// Moving lanes.

static kiln_status check_broadcast(ir_context *ctx, const ir_op *op) {
  const ir_type *from = source_type(op), *to = result_type(op);
  TRY(rule_same_element(ctx, op, from, to));
  bool fits = (ir_is_scalar(from) || ir_is_vector(from)) && from->shape.count <= to->shape.count;
  for (size_t i = 1; fits && i <= from->shape.count; i++) {
    int64_t extent = from->shape.at[from->shape.count - i];
    fits = extent == 1 || extent == to->shape.at[to->shape.count - i];
  }
  if (fits) return KILN_OK;
  return rule_error(ctx, op, "cannot stretch %s to %s", text_of_type(ctx, from),
                    text_of_type(ctx, to));
}

static kiln_status check_transpose(ir_context *ctx, const ir_op *op) {
  int_span permutation = ir_op_ints(op, "permutation"), from = source_type(op)->shape;
  if (permutation.count != from.count || !int_span_is_permutation(permutation))
    return rule_error(ctx, op, "needs a permutation of %zu dimensions", from.count);
  int_span shape = VEC_NEW(ctx->scratch, int_span, from.count);
  for (size_t i = 0; i < shape.count; i++) shape.at[i] = from.at[permutation.at[i]];
  return check_result_shape(ctx, op, shape);
}

static kiln_status check_shape_cast(ir_context *ctx, const ir_op *op) {
  if (ir_shape_count(source_type(op)->shape) != ir_shape_count(result_type(op)->shape))
    return rule_error(ctx, op, "cannot change the number of elements");
  return rule_same_element(ctx, op, source_type(op), result_type(op));
}

// That the position, whose dynamic part is `dynamics`, names a `part` of `whole`.
static kiln_status check_position(ir_context *ctx, const ir_op *op, const ir_type *whole,
                                  const ir_type *part, ir_values dynamics) {
  int_span position = ir_op_ints(op, "static_position");
  TRY(rule_dynamics(ctx, op, "the position", position, dynamics));
  bool fits = position.count <= whole->shape.count;
  for (size_t i = 0; fits && i < position.count; i++)
    fits = position.at[i] == IR_DYNAMIC || (uint64_t)position.at[i] < (uint64_t)whole->shape.at[i];
  if (!fits)
    return rule_error(ctx, op, "has the position %s, which is outside %s",
                      text_of_extents(ctx, position), text_of_type(ctx, whole));
  int_span rest = SPAN_PART(whole->shape, position.count, whole->shape.count - position.count);
  return rule_type(ctx, op, "the part", part,
                   rest.count ? ir_type_vector(ctx, rest, whole->element) : whole->element);
}

static kiln_status check_extract(ir_context *ctx, const ir_op *op) {
  return check_position(ctx, op, source_type(op), result_type(op), form_group(op, 1));
}

static kiln_status check_insert(ir_context *ctx, const ir_op *op) {
  return check_position(ctx, op, result_type(op), source_type(op), form_group(op, 2));
}

static kiln_status check_strided_slice(ir_context *ctx, const ir_op *op) {
  ir_attrs offsets = ir_op_attr(op, "offsets")->items, sizes = ir_op_attr(op, "sizes")->items;
  ir_attrs strides = ir_op_attr(op, "strides")->items;
  int_span shape = VEC_COPY(ctx->scratch, source_type(op)->shape);
  if (offsets.count > shape.count || sizes.count != offsets.count || strides.count != offsets.count)
    return rule_error(ctx, op, "needs equally many offsets, sizes and strides, at most %zu",
                      shape.count);
  for (size_t i = 0; i < offsets.count; i++) {
    int64_t offset = ir_attr_int_value(offsets.at[i]), size = ir_attr_int_value(sizes.at[i]);
    if (ir_attr_int_value(strides.at[i]) != 1) return rule_error(ctx, op, "needs strides of 1");
    if (offset < 0 || size < 1 || size > shape.at[i] - offset)
      return rule_error(ctx, op, "is out of bounds in dimension %zu", i);
    shape.at[i] = size;
  }
  return check_result_shape(ctx, op, shape);
}

// The shape of `type` with `rows` as its first extent. A vector of rank 0 counts as one row.
static int_span with_rows(ir_context *ctx, const ir_type *type, int64_t rows) {
  int_span shape = {0};
  VEC_PUSH(ctx->scratch, shape, rows);
  for (size_t i = 1; i < type->shape.count; i++) VEC_PUSH(ctx->scratch, shape, type->shape.at[i]);
  return shape;
}

static int64_t rows_of(const ir_type *type) { return type->shape.count ? type->shape.at[0] : 1; }

// The custom syntax leaves the result's type out.
static void complete_shuffle(parser *p, ir_op_state *state) {
  ir_context *ctx = parse_context(p);
  const ir_attr *mask = parse_find_attr(state, "mask");
  if (state->types.count || !state->operands.count || !attr_is_ints(mask, 64)) return;
  const ir_type *first = state->operands.at[0]->type;
  if (!ir_is_vector(first) || !mask->ints.count) return;
  const ir_type *result =
      ir_type_vector(ctx, with_rows(ctx, first, (int64_t)mask->ints.count), first->element);
  VEC_PUSH(parse_memory(p), state->types, result);
}

static kiln_status check_shuffle(ir_context *ctx, const ir_op *op) {
  const ir_type *first = source_type(op), *second = ir_operand(op, 1)->type;
  TRY(rule_same_element(ctx, op, first, second));
  TRY(rule_shape(ctx, op, second,
                 first->shape.count ? with_rows(ctx, first, IR_DYNAMIC) : first->shape));
  int_span mask = ir_op_ints(op, "mask");
  for (size_t i = 0; i < mask.count; i++)
    if (mask.at[i] < -1 || mask.at[i] - rows_of(first) >= rows_of(second)) // -1 gives poison.
      return rule_error(ctx, op, "has no row %" PRId64 " to pick", mask.at[i]);
  return check_result_shape(ctx, op, with_rows(ctx, first, (int64_t)mask.count));
}

// Making and reducing lanes.

static kiln_status check_step(ir_context *ctx, const ir_op *op) {
  if (ir_rank(ir_result(op)) == 1 && ir_is_index(result_type(op)->element)) return KILN_OK;
  return rule_error(ctx, op, "must give indices in a vector of rank 1");
}

static kiln_status check_create_mask(ir_context *ctx, const ir_op *op) {
  int_span shape = result_type(op)->shape;
  TRY(check_mask(ctx, op, ir_result(op), shape));
  return rule_count(ctx, op, "extents", op->operands.count, shape.count ? shape.count : 1);
}

static kiln_status check_reduction(ir_context *ctx, const ir_op *op) {
  const ir_type *vector = source_type(op);
  if (vector->shape.count > 1) return rule_error(ctx, op, "needs a vector of rank 0 or 1");
  if (vector_reduction_combiner(op) != IR_OTHER) return KILN_OK;
  return rule_error(ctx, op, "cannot apply %s to %s", ir_op_text(op, "kind"),
                    text_of_type(ctx, vector));
}

// Fast-math flags only permit things, so kiln drops them.
static void complete_reduction(parser *p, ir_op_state *state) {
  parse_add_attr(p, state, "fastmath", NULL);
}

// clang-format off
#define TRANSFER                                                                                   \
  .attrs = {{"permutation_map", FORM_ATTR_MAP}, {"in_bounds"}}, .check = check_transfer,           \
  .complete = complete_transfer, .is_implied = transfer_implies

static const ir_op_def vector_ops[] = {
  {"vector.transfer_read", IR_VECTOR_TRANSFER_READ,
   OP_FORM(.operands = {FORM_STORAGE, FORM_INDICES, FORM_ELEMENT, FORM_VECTOR | FORM_OPTIONAL},
           .result = FORM_VECTOR, TRANSFER,
           .format = " {0}[{1}], {2}{if 3}, {3}{end}{attrs} : {type 0}, {result}")},
  {"vector.transfer_write", IR_VECTOR_TRANSFER_WRITE,
   DESTINATION_FORM(
       .operands = {FORM_VECTOR, FORM_STORAGE, FORM_INDICES, FORM_VECTOR | FORM_OPTIONAL},
       .subject = 1, TRANSFER,
       .format = " {0}, {1}[{2}]{if 3}, {3}{end}{attrs} : {type 0}, {type 1}")},
  {"vector.gather", IR_VECTOR_GATHER, IR_TRAIT_MAY_TRAP,
   OP_FORM(.operands = {FORM_STORAGE, FORM_INDICES, FORM_VECTOR, FORM_VECTOR, FORM_VECTOR},
           .result = FORM_VECTOR,
           .format = " {0}[{1}] [{2}], {3}, {4}{attrs}"
                     " : {type 0}, {type 2}, {type 3}, {type 4} into {result}",
           .check = check_gather)},

  {"vector.broadcast", IR_VECTOR_BROADCAST,
   OP_FORM(.operands = {FORM_ANY}, .result = FORM_VECTOR,
           .format = CONVERSION_FORMAT, .check = check_broadcast)},
  {"vector.transpose", IR_VECTOR_TRANSPOSE,
   OP_FORM(.operands = {FORM_VECTOR}, .result = FORM_VECTOR,
           .attrs = {{"permutation", FORM_ATTR_INTS}},
           .format = " {0}, {permutation}{attrs} : {type 0} to {result}",
           .check = check_transpose)},
  {"vector.shape_cast", IR_VECTOR_SHAPE_CAST,
   OP_FORM(.operands = {FORM_VECTOR}, .result = FORM_VECTOR,
           .format = CONVERSION_FORMAT, .check = check_shape_cast)},
  {"vector.extract", IR_VECTOR_EXTRACT,
   OP_FORM(.operands = {FORM_VECTOR, FORM_INDICES}, .result = FORM_ANY,
           .attrs = {{"static_position", FORM_ATTR_INTS}},
           .format = " {0}{mixed 1 static_position}{attrs} : {result} from {type 0}",
           .check = check_extract)},
  {"vector.insert", IR_VECTOR_INSERT,
   OP_FORM(.operands = {FORM_ANY, FORM_VECTOR, FORM_INDICES}, .result = FORM_TIED, .subject = 1,
           .attrs = {{"static_position", FORM_ATTR_INTS}},
           .format = " {0}, {1} {mixed 2 static_position}{attrs} : {type 0} into {type 1}",
           .check = check_insert)},
  {"vector.extract_strided_slice", IR_VECTOR_EXTRACT_STRIDED_SLICE,
   OP_FORM(.operands = {FORM_VECTOR}, .result = FORM_VECTOR,
           .attrs = {{"offsets", FORM_ATTR_LIST}, {"sizes", FORM_ATTR_LIST},
                     {"strides", FORM_ATTR_LIST}},
           .format = CONVERSION_FORMAT, .check = check_strided_slice)},
  {"vector.shuffle", IR_VECTOR_SHUFFLE,
   OP_FORM(.operands = {FORM_VECTOR, FORM_VECTOR}, .result = FORM_VECTOR,
           .attrs = {{"mask", FORM_ATTR_INTS}},
           .format = " {0}, {1} {mask}{attrs} : {type 0}, {type 1}",
           .check = check_shuffle, .complete = complete_shuffle)},

  {"vector.step", IR_VECTOR_STEP,
   OP_FORM(.result = FORM_VECTOR, .format = "{attrs} : {result}", .check = check_step)},
  {"vector.create_mask", IR_VECTOR_CREATE_MASK,
   OP_FORM(.operands = {FORM_INDICES}, .result = FORM_VECTOR,
           .format = " {0}{attrs} : {result}", .check = check_create_mask)},
  {"vector.reduction", IR_VECTOR_REDUCTION,
   OP_FORM(.operands = {FORM_VECTOR, FORM_ELEMENT | FORM_OPTIONAL}, .result = FORM_ELEMENT,
           .attrs = {{"kind", FORM_ATTR_ENUM, .words = {"#vector.kind"}},
                     {"fastmath", FORM_ATTR_ENUM, .optional = true, .words = {"#arith.fastmath"}}},
           .format = " {kind}, {0}{if 1}, {1}{end}{if fastmath} fastmath{fastmath}{end}{attrs}"
                     " : {type 0} into {result}",
           .check = check_reduction, .complete = complete_reduction)},
  {0},
};
// clang-format on

static const ir_op_alias vector_aliases[] = {
    {"vector.splat", "vector.broadcast", " {0}{attrs} : {result}"},
    {0},
};

const ir_dialect vector_dialect = {vector_ops, vector_aliases};
