// operands.c: reads and checks the operands, attributes and declared results of an ONNX op.
#include "core/import/onnx/onnx.h"

int64_t onnx_opset(lowering *l) {
  const char *name = "torch.onnx_meta.opset_version";
  const ir_attr *opset = ir_op_attr(l->im->func, name);
  if (opset && opset->kind == IR_ATTR_SCALAR && !ir_holds_floats(opset->type))
    return ir_attr_int_value(opset);
  (void)source_error(l, "depends on the opset, but the function has no integer '%s'", name);
  return INT64_MAX;
}

static unsigned kind_of_elements(const ir_type *type) {
  if (ir_holds_floats(type)) return ONNX_FLOATS;
  return ir_holds_bools(type) ? ONNX_BOOLS : ONNX_INTEGERS;
}

static const char *const kind_names[] = {
    [ONNX_FLOATS] = "floats",
    [ONNX_INTEGERS] = "integers",
    [ONNX_BOOLS] = "booleans",
    [ONNX_NUMBERS] = "numbers",
    [ONNX_FLOATS | ONNX_BOOLS] = "floats or booleans",
    [ONNX_INTEGERS | ONNX_BOOLS] = "integers or booleans",
};

ir_value *onnx_operand(lowering *l, size_t i, unsigned holds, count_range ranks) {
  ir_value *value = source_operand(l, i);
  if (!value) return NULL;
  const char *type = text_of_type(l->ctx, value->type);
  size_t rank = ir_rank(value);
  if (!(kind_of_elements(value->type) & holds))
    (void)source_error(l, "needs %s as operand %zu, not %s", kind_names[holds], i, type);
  else if (rank < ranks.least || rank > ranks.most)
    (void)source_error(l, "needs operand %zu to have rank %s%zu, not %s", i,
                       ranks.least == ranks.most ? ""
                       : rank < ranks.least      ? "at least "
                                                 : "at most ",
                       rank < ranks.least ? ranks.least : ranks.most, type);
  return value;
}

// Whether an operand is there and has one element, as its type then says.
static bool is_single(lowering *l, size_t i, unsigned holds) {
  ir_value *value = onnx_operand(l, i, holds, ANY_RANK);
  if (!value) return false;
  const ir_type *single = single_element_type(l->ctx, ir_rank(value), value->type->element);
  if (!ir_shapes_compatible(single->shape, value->type->shape))
    (void)source_error(l, "needs one element as operand %zu, not %s", i,
                       text_of_type(l->ctx, value->type));
  if (!l->failed) l->operands.at[i] = tensor_cast(l->rw, value, single);
  return !l->failed;
}

ir_value *onnx_scalar(lowering *l, size_t i, unsigned holds) {
  return is_single(l, i, holds) ? source_scalar(l, l->operands.at[i]) : NULL;
}

bool onnx_given(const lowering *l, const char *attr, size_t operand) {
  return (attr && ir_op_attr(l->op, attr)) || source_operand(l, operand);
}

syms onnx_sizes(lowering *l, const char *attr, size_t operand) {
  ir_value *list = onnx_operand(l, operand, ONNX_INTEGERS, (count_range){0, 1});
  if (!attr || !ir_op_attr(l->op, attr))
    return list && !l->failed ? source_operand_sizes(l, operand) : (syms){0};
  if (list)
    (void)source_error(l, "has '%s' both as an attribute and as operand %zu", attr, operand);
  return sym_ints(l->ctx, source_ints(l, attr));
}

const sym *onnx_size(lowering *l, size_t operand, const sym *otherwise) {
  syms sizes = is_single(l, operand, ONNX_INTEGERS) ? source_operand_sizes(l, operand) : (syms){0};
  if (sizes.count) return sizes.at[0];
  return otherwise ? otherwise : sym_int(l->ctx, 1);
}

syms onnx_shape(lowering *l, size_t operand) {
  ir_value *list = onnx_operand(l, operand, ONNX_INTEGERS, RANK(1));
  if (l->failed) return (syms){0};
  int64_t length = list->type->shape.at[0];
  if (length == IR_DYNAMIC) length = (int64_t)l->types.at[0]->shape.count;
  if (length > MAX_RANK) (void)source_error(l, "makes a tensor of too high a rank");
  if (l->failed) return (syms){0};
  return source_sizes(
      l, source_cast(l, list, ir_type_tensor(l->ctx, INTS(length), list->type->element)));
}

static bool is_float_attr(const ir_attr *attr) {
  return attr->kind == IR_ATTR_SCALAR && ir_holds_floats(attr->type);
}

ir_values onnx_floats(lowering *l, const char *name, const ir_type *type) {
  const ir_attr *list = ir_op_attr(l->op, name);
  ir_values values = {0};
  bool is_list = list && list->kind == IR_ATTR_ARRAY;
  for (size_t i = 0; is_list && i < list->items.count && is_float_attr(list->items.at[i]); i++) {
    const ir_attr *item = list->items.at[i];
    VEC_PUSH(l->scratch, values,
             arith_float(l->rw, type, scalar_to_float(item->type->scalar, item->bits)));
  }
  if (list && (!is_list || values.count < list->items.count))
    (void)source_error(l, "needs a list of floats as '%s'", name);
  return values;
}

ir_value *onnx_float(lowering *l, const char *name, double otherwise) {
  return arith_float(l->rw, ir_type_float(l->ctx, DTYPE_F32), source_float(l, name, otherwise));
}

// The number of an element type in `TensorProto.DataType`, or 0.
static int64_t data_type_number(dtype type, bool is_unsigned) {
  static const struct {
    dtype type;
    int64_t if_signed, if_unsigned;
  } numbers[] = {
      {{DTYPE_F16, 16}, 10},    {{DTYPE_BF16, 16}, 16},  {{DTYPE_F32, 32}, 1},
      {{DTYPE_F64, 64}, 11},    {{DTYPE_INT, 1}, 9, 9},  {{DTYPE_INT, 4}, 22, 21},
      {{DTYPE_INT, 8}, 3, 2},   {{DTYPE_INT, 16}, 5, 4}, {{DTYPE_INT, 32}, 6, 12},
      {{DTYPE_INT, 64}, 7, 13},
  };
  for (size_t i = 0; i < COUNT_OF(numbers); i++)
    if (dtype_equal(numbers[i].type, type))
      return is_unsigned ? numbers[i].if_unsigned : numbers[i].if_signed;
  return 0;
}

const ir_type *onnx_result_element(lowering *l, const char *attr, unsigned holds) {
  const ir_type *element = l->types.at[0]->element;
  int64_t given = attr ? source_int(l, attr, 0) : 0;
  int64_t declared = data_type_number(element->scalar, source_unsigned_result(l, 0));
  if (given && given != declared)
    (void)source_error(
        l, "has '%s' = %" PRId64 ", but the elements of its result are of type %" PRId64, attr,
        given, declared);
  if (!(kind_of_elements(element) & holds))
    (void)source_error(l, "gives %s, not %s", kind_names[holds], text_of_type(l->ctx, element));
  return element;
}

kiln_status onnx_return(lowering *l, ir_values values) {
  SOURCE_CHECK(l);
  for (size_t i = 0; i < l->results.count; i++) {
    if (!onnx_wants(l, i)) continue;
    SOURCE_REQUIRE(l, i < values.count && values.at[i], "has no result %zu here", i);
    l->results.at[i] = values.at[i];
  }
  return KILN_OK;
}
