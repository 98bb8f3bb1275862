// inspect.c: the methods that describe an op or a value as plain Lua data.
// A size that is not known is `false` in a list, which cannot hold `nil`, and absent in a record.
#include "core/ops/arith.h"
#include "core/text/text.h"
#include "matchers/query/query.h"

enum { MAX_LISTED_ELEMENTS = 4096 };

static kiln_status name(entry_call *call) {
  ir_ops ops = call->subject;
  bool alike = ops.count > 0;
  for (size_t i = 1; i < ops.count; i++) alike &= ops.at[i]->def == ops.at[0]->def;
  ir_op *op = alike ? ops.at[0] : NULL;
  if (!alike) TRY(query_one_op(call, &op));
  entry_return(call, datum_string(op->def->name));
  return KILN_OK;
}

const registry_entry query_name_entry = {
    .name = "name",
    .kind = ENTRY_QUERY,
    .group = "Inspection",
    .doc = "Gives the name of the handle's op. Several ops must all have the same name.",
    .returns = "the name, as MLIR 22 spells it",
    .return_types = "string",
    .example = "assert(op:name() == \"linalg.matmul\")",
    .apply = name,
};

static kiln_status where(entry_call *call) {
  ir_op *op = NULL;
  TRY(query_one_op(call, &op));
  entry_return(call, datum_string(match_location(call->ctx, op)));
  return KILN_OK;
}

const registry_entry query_location_entry = {
    .name = "location",
    .kind = ENTRY_QUERY,
    .group = "Inspection",
    .doc = "Says where in the payload one op comes from.",
    .returns = "`file:line:column`",
    .return_types = "string",
    .example = "print(op:location(), op:name())",
    .apply = where,
};

static kiln_status text(entry_call *call) {
  const text_options options = {.elide_constants = MAX_LISTED_ELEMENTS};
  strbuf out = {0};
  for (size_t i = 0; i < call->subject.count; i++) {
    if (i) strbuf_putc(&out, '\n');
    call->ctx->identity_read |= ir_is(call->subject.at[i], IR_FUNC_FUNC);
    text_print(call->ctx, call->subject.at[i], &options, &out);
    while (out.length && out.data[out.length - 1] == '\n') strbuf_truncate(&out, out.length - 1);
  }
  call->work += out.length;
  entry_return(call, datum_string(strbuf_finish(&out, call->scratch)));
  return KILN_OK;
}

const registry_entry query_text_entry = {
    .name = "text",
    .kind = ENTRY_QUERY,
    .group = "Inspection",
    .doc = "Prints the handle's ops as MLIR. Constants of over 4096 elements are left out.",
    .returns = "the text, with no newline at its end",
    .return_types = "string",
    .example = "print(rows:text())",
    .apply = text,
};

static datum number_of(dtype type, uint64_t bits) {
  if (dtype_is_float(type)) return datum_float(scalar_to_float(type, bits));
  return type.width == 1 ? datum_bool(bits != 0) : datum_int(scalar_to_int(type, bits));
}

static datum sizes_of(arena *a, int_span sizes) {
  datum list = datum_table();
  for (size_t i = 0; i < sizes.count; i++)
    datum_push(a, &list, sizes.at[i] == IR_DYNAMIC ? datum_bool(false) : datum_int(sizes.at[i]));
  return list;
}

static kiln_status list_elements(ir_context *ctx, const ir_op *op, const ir_attr *dense,
                                 datum *list) {
  int64_t count = ir_shape_count(dense->type->shape);
  if (count == IR_DYNAMIC || count > MAX_LISTED_ELEMENTS)
    return diag_error(ctx->diag, op->loc,
                      "cannot list the elements of a %s: the limit is %d; read a splat with "
                      "`:results():constant()`",
                      text_of_type(ctx, dense->type), MAX_LISTED_ELEMENTS);
  for (size_t i = 0; i < (size_t)count; i++)
    datum_push(ctx->scratch, list, number_of(dense->type->scalar, ir_dense_element(dense, i)));
  return KILN_OK;
}

// Recurses no deeper than the parser lets attributes nest.
static kiln_status convert_attr(ir_context *ctx, const ir_op *op, const ir_attr *attr, datum *out) {
  datum item;
  *out = datum_table();
  switch (attr->kind) {
  case IR_ATTR_UNIT: *out = datum_bool(true); break;
  case IR_ATTR_SCALAR: *out = number_of(attr->type->scalar, attr->bits); break;
  case IR_ATTR_STRING:
  case IR_ATTR_SYMBOL:
  case IR_ATTR_OPAQUE: *out = datum_string(attr->text); break;
  case IR_ATTR_TYPE: *out = datum_string(text_of_type(ctx, attr->type)); break;
  case IR_ATTR_MAP: *out = datum_string(text_of_map(ctx, attr->map)); break;
  case IR_ATTR_INTS: *out = sizes_of(ctx->scratch, attr->ints); break;
  case IR_ATTR_DENSE: return list_elements(ctx, op, attr, out);
  case IR_ATTR_ARRAY:
    for (size_t i = 0; i < attr->items.count; i++) {
      TRY(convert_attr(ctx, op, attr->items.at[i], &item));
      datum_push(ctx->scratch, out, item);
    }
    break;
  case IR_ATTR_DICT:
    for (size_t i = 0; i < attr->entries.count; i++) {
      TRY(convert_attr(ctx, op, attr->entries.at[i].value, &item));
      datum_set(ctx->scratch, out, attr->entries.at[i].name, item);
    }
    break;
  }
  return KILN_OK;
}

static kiln_status attribute(entry_call *call) {
  ir_op *op = NULL;
  TRY(query_one_op(call, &op));
  const ir_attr *attr = ir_op_attr(op, call->args[0].string);
  call->ctx->identity_read |= str_equal(call->args[0].string, "sym_name");
  datum value = {0};
  if (attr) TRY(convert_attr(call->ctx, op, attr, &value));
  entry_return(call, value);
  return KILN_OK;
}

const registry_entry query_attribute_entry = {
    .name = "attribute",
    .kind = ENTRY_QUERY,
    .group = "Inspection",
    .doc = "Reads an attribute of one op. Numbers, booleans, strings, arrays and dictionaries "
           "become the same in Lua, and a unit attribute is `true`. A `dense` attribute of up to "
           "4096 elements is a flat list. A dynamic entry in a list of sizes is `false`. Anything "
           "else is its text.",
    .params = {{"name", PARAM_STRING, "As in the op's generic form."}},
    .returns = "the attribute's value, or `nil` if the op has none of that name",
    .return_types = "any",
    .example = "local axis = softmax:attribute(\"dimension\")",
    .apply = attribute,
};

static const char *kind_name(const ir_type *type) {
  switch (type->kind) {
  case IR_TYPE_SCALAR: return "scalar";
  case IR_TYPE_TENSOR: return "tensor";
  case IR_TYPE_MEMREF: return "memref";
  case IR_TYPE_VECTOR: return "vector";
  default: return "other";
  }
}

static kiln_status value_type(entry_call *call) {
  ir_value *value = NULL;
  TRY(query_one_value(call, &value));
  const ir_type *type = value->type;
  arena *a = call->scratch;
  datum record = datum_table();
  datum_set(a, &record, "text", datum_string(text_of_type(call->ctx, type)));
  datum_set(a, &record, "kind", datum_string(kind_name(type)));
  datum_set(a, &record, "rank", datum_int((int64_t)type->shape.count));
  datum_set(a, &record, "shape", sizes_of(a, type->shape));
  datum_set(a, &record, "float", datum_bool(ir_holds_floats(type)));
  if (type->element) {
    datum_set(a, &record, "element", datum_string(text_of_type(call->ctx, type->element)));
    datum_set(a, &record, "bits", datum_int(type->scalar.width));
    datum_set(a, &record, "bytes", datum_int((int64_t)dtype_size(type->scalar)));
  }
  entry_return(call, record);
  return KILN_OK;
}

const registry_entry value_type_entry = {
    .name = "type",
    .kind = ENTRY_VALUE_QUERY,
    .group = "Values",
    .doc = "Describes the type of one value.\n\n"
           "| Field | Meaning |\n|---|---|\n"
           "| `text` | the whole type: `\"tensor<4x?xf32>\"` |\n"
           "| `kind` | `\"tensor\"`, `\"scalar\"`, `\"vector\"`, `\"memref\"` or `\"other\"` |\n"
           "| `element` | the type of one element: `\"f32\"` |\n"
           "| `bits`, `bytes` | the width of one element, and the memory that it takes |\n"
           "| `float` | whether the elements are floating-point numbers |\n"
           "| `rank`, `shape` | a dynamic extent is `false`: `{ 4, false }` |",
    .returns = "a record",
    .return_types = "{ text: string, kind: string, element: string, bits: integer, bytes: integer, "
                    "float: boolean, rank: integer, shape: (integer|false)[] }",
    .example = "local lanes = target.vector_bytes // op:results()[1]:type().bytes",
    .apply = value_type,
};

// The scalar or splat that every element of `value` equals, as far as fills and views tell.
static const ir_value *repeated_value(const ir_value *value) {
  for (const ir_op *op = value->op;
       ir_has_trait(op, IR_TRAIT_VIEW) || ir_is(op, IR_LINALG_FILL) || ir_is(op, IR_TENSOR_SPLAT);
       op = value->op) {
    if (ir_operand(op, 0)->type->element != value->type->element) break;
    value = ir_operand(op, 0);
  }
  return value;
}

static kiln_status value_constant(entry_call *call) {
  ir_value *value = NULL;
  TRY(query_one_value(call, &value));
  uint64_t bits = 0;
  bool known = arith_constant_bits(repeated_value(value), &bits);
  entry_return(call, known ? number_of(value->type->scalar, bits) : (datum){0});
  return KILN_OK;
}

const registry_entry value_constant_entry = {
    .name = "constant",
    .kind = ENTRY_VALUE_QUERY,
    .group = "Values",
    .doc = "Gives the number that one value is known to hold. It may be a scalar constant, a "
           "splat, a fill with a constant, or a slice of these. An `i1` gives a boolean.",
    .returns = "the number, or `nil`",
    .return_types = "number|boolean|nil",
    .example = "local starts_from_zero = matmul:inits()[1]:constant() == 0",
    .apply = value_constant,
};
