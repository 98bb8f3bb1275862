// attrs.c: reads and checks the attributes of the op that is being lowered.
#include "core/import/source/translator.h"

enum { LONGEST_LIST = 1 << 20 }; // A splat could stand for any number of entries.

kiln_status source_error(lowering *l, const char *format, ...) {
  if (l->failed) return KILN_REFUSED;
  l->failed = true;
  va_list arguments;
  va_start(arguments, format);
  const char *message = arena_vformat(l->scratch, format, arguments);
  va_end(arguments);
  return rule_error(l->ctx, l->op, "%s", message);
}

static bool is_unsigned(ir_types types, size_t i) {
  const ir_type *type = i < types.count ? types.at[i] : NULL;
  return type && (type->sign == IR_UNSIGNED || ir_holds_bools(type));
}

bool source_unsigned(const lowering *l, size_t operand) {
  return is_unsigned(l->written_operands, operand);
}

bool source_unsigned_result(const lowering *l, size_t result) {
  return is_unsigned(l->written_results, result);
}

static const ir_attr *find(lowering *l, const char *name, bool needed) {
  const ir_attr *attr = ir_op_attr(l->op, name);
  if (!attr && needed) (void)source_error(l, "needs the attribute '%s'", name);
  return attr;
}

static void expected(lowering *l, const char *name, const char *what) {
  (void)source_error(l, "needs %s as its attribute '%s'", what, name);
}

static int64_t integer_of(const ir_type *type, uint64_t bits) {
  return type->sign == IR_UNSIGNED || ir_holds_bools(type) ? (int64_t)bits
                                                           : scalar_to_int(type->scalar, bits);
}

static bool is_integer(const ir_attr *attr) {
  return attr->kind == IR_ATTR_SCALAR && !ir_holds_floats(attr->type);
}

int64_t source_int(lowering *l, const char *name, int64_t otherwise) {
  const ir_attr *attr = find(l, name, otherwise == SOURCE_NEEDED);
  if (attr && is_integer(attr)) return integer_of(attr->type, attr->bits);
  if (attr && attr->kind == IR_ATTR_UNIT) return 1;
  if (attr) expected(l, name, "an integer");
  return otherwise == SOURCE_NEEDED ? 0 : otherwise;
}

double source_float(lowering *l, const char *name, double otherwise) {
  const ir_attr *attr = find(l, name, otherwise == (double)SOURCE_NEEDED);
  if (attr && is_integer(attr)) return (double)integer_of(attr->type, attr->bits);
  if (attr && attr->kind == IR_ATTR_SCALAR) return scalar_to_float(attr->type->scalar, attr->bits);
  if (attr) expected(l, name, "a number");
  return otherwise;
}

const char *source_string(lowering *l, const char *name, const char *otherwise) {
  const ir_attr *attr = find(l, name, !otherwise);
  if (attr && (attr->kind == IR_ATTR_STRING || attr->kind == IR_ATTR_SYMBOL)) return attr->text;
  if (attr) expected(l, name, "a string");
  return otherwise ? otherwise : "";
}

// The case of `#dialect<kind CASE>`, `#dialect.kind<CASE>` or `#dialect<"kind CASE">`.
static const char *enumeration_case(const char *text, size_t *length) {
  const char *end = text + strlen(text);
  while (end > text && strchr(">\" ", end[-1])) end--;
  const char *start = end;
  while (start > text && !strchr("<\" ", start[-1])) start--;
  *length = (size_t)(end - start);
  return start;
}

static int64_t find_choice(const ir_attr *attr, const char *choices) {
  if (!attr || (attr->kind != IR_ATTR_STRING && attr->kind != IR_ATTR_OPAQUE)) return -1;
  size_t length = attr->length;
  const char *word =
      attr->kind == IR_ATTR_OPAQUE ? enumeration_case(attr->text, &length) : attr->text;
  return source_find_word(choices, word, length);
}

bool source_is_choice(const ir_attr *attr, const char *choice) {
  return find_choice(attr, choice) == 0;
}

int64_t source_choice(lowering *l, const char *name, const char *choices, int64_t otherwise) {
  const ir_attr *attr = find(l, name, otherwise == SOURCE_NEEDED);
  int64_t position = find_choice(attr, choices);
  if (position >= 0) return position;
  if (attr)
    (void)source_error(l, "with %s = %.100s is not supported; the choices are: %s", name,
                       text_of_attr(l->ctx, attr), choices);
  return otherwise == SOURCE_NEEDED ? 0 : otherwise;
}

// In row-major order.
static bool append_ints(lowering *l, const ir_attr *attr, int_span *list) {
  int64_t count = attr->kind == IR_ATTR_DENSE ? ir_shape_count(attr->type->shape) : 0;
  switch (attr->kind) {
  case IR_ATTR_INTS: VEC_APPEND(l->scratch, *list, attr->ints); return true;
  case IR_ATTR_ARRAY:
    for (size_t i = 0; i < attr->items.count; i++)
      if (!is_integer(attr->items.at[i]) || !append_ints(l, attr->items.at[i], list)) return false;
    return true;
  case IR_ATTR_DENSE:
    if (ir_holds_floats(attr->type) || count > LONGEST_LIST - (int64_t)list->count) return false;
    for (size_t i = 0; i < (size_t)count; i++)
      VEC_PUSH(l->scratch, *list, integer_of(attr->type, ir_dense_element(attr, i)));
    return true;
  default:
    if (is_integer(attr)) VEC_PUSH(l->scratch, *list, integer_of(attr->type, attr->bits));
    return is_integer(attr);
  }
}

static bool is_table(const ir_attr *attr) {
  if (attr->kind == IR_ATTR_DENSE) return attr->type->shape.count > 1;
  return attr->kind == IR_ATTR_ARRAY && attr->items.count && !is_integer(attr->items.at[0]);
}

static bool append_rows(lowering *l, const ir_attr *table, size_t columns, int_span *list) {
  if (table->kind == IR_ATTR_DENSE) {
    int_span shape = table->type->shape;
    return shape.count == 2 && (columns == ANY_COUNT || shape.at[1] == (int64_t)columns) &&
           append_ints(l, table, list);
  }
  for (size_t row = 0; row < table->items.count; row++)
    if (!append_ints(l, table->items.at[row], list) ||
        (columns != ANY_COUNT && list->count != (row + 1) * columns))
      return false;
  return true;
}

int_span source_ints(lowering *l, const char *name) {
  const ir_attr *attr = find(l, name, false);
  int_span list = {0};
  if (!attr || (!is_table(attr) && append_ints(l, attr, &list))) return list;
  expected(l, name, "a list of integers");
  return (int_span){0};
}

int_span source_table(lowering *l, const char *name, size_t columns) {
  const ir_attr *attr = find(l, name, false);
  if (!attr || !is_table(attr)) return source_ints(l, name);
  int_span list = {0};
  if (append_rows(l, attr, columns, &list)) return list;
  expected(l, name,
           columns == ANY_COUNT ? "rows of integers"
                                : arena_format(l->scratch, "rows of %zu integers", columns));
  return (int_span){0};
}

int_span source_ints_of(lowering *l, const char *name, size_t count, int64_t otherwise) {
  int_span list = source_ints(l, name);
  if (list.count == count) return list;
  if (list.count || (otherwise == SOURCE_NEEDED && find(l, name, true)))
    (void)source_error(l, "needs %zu number%s in '%s', not %zu", count, count == 1 ? "" : "s", name,
                       list.count);
  list = VEC_NEW(l->scratch, int_span, count);
  for (size_t i = 0; i < count; i++) list.at[i] = otherwise == SOURCE_NEEDED ? 0 : otherwise;
  return list;
}

const ir_attr *source_dense(lowering *l, const char *name) {
  const ir_attr *attr = find(l, name, false);
  if (attr && attr->kind == IR_ATTR_DENSE && ir_is_tensor(attr->type))
    return source_signless_attr(l->ctx, attr);
  if (attr) expected(l, name, "a dense tensor of numbers");
  return NULL;
}

size_t source_axis(lowering *l, int64_t axis, size_t rank) {
  if (axis >= -(int64_t)rank && axis < (int64_t)rank)
    return (size_t)(axis < 0 ? axis + (int64_t)rank : axis);
  (void)source_error(l, "names dimension %" PRId64 " of a tensor of rank %zu", axis, rank);
  return 0;
}

int_span source_axes(lowering *l, int_span axes, size_t rank) {
  int_span dims = {0};
  for (size_t i = 0; i < axes.count && !l->failed; i++) {
    int64_t dim = (int64_t)source_axis(l, axes.at[i], rank);
    if (int_span_find(dims, dim) >= 0)
      (void)source_error(l, "names dimension %" PRId64 " twice", dim);
    VEC_PUSH(l->scratch, dims, dim);
  }
  return l->failed ? (int_span){0} : dims;
}

void source_same_elements(lowering *l, ir_values values) {
  const ir_type *first = NULL;
  for (size_t i = 0; i < values.count; i++) {
    const ir_type *element = values.at[i] ? values.at[i]->type->element : first;
    if (first && element != first)
      (void)source_error(l, "needs one element type, but has %s and %s",
                         text_of_type(l->ctx, first), text_of_type(l->ctx, element));
    first = element;
  }
}
