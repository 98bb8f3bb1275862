// arguments.c: reads the values, types, numbers and attributes that a script gives a builder.
// Recursion is as deep as the script's tables, which the binding bounds.
#include "core/ops/arith.h"
#include "core/text/text.h"
#include "transform/rewrite/builder.h"

#include <ctype.h>

static bool is_number(datum d) {
  return d.kind == DATUM_INT || d.kind == DATUM_FLOAT || d.kind == DATUM_BOOL;
}

// Signed or unsigned, since MLIR's integers are both.
static bool fits_integer(datum number, unsigned width, int64_t *out) {
  if (number.kind == DATUM_BOOL ? width > 1 : !datum_make_integer(&number)) return false;
  *out = number.kind == DATUM_BOOL ? number.boolean : number.integer;
  return width == 64 || *out >> width == 0 || *out >> (width - 1) == -1;
}

kiln_status builder_constant(entry_call *call, datum number, const ir_type *type, ir_value **out) {
  const char *text = text_of_type(call->ctx, type);
  if (!type->element || ir_is_memref(type) || !ir_shape_is_static(type->shape))
    return diag_invalid(call->diag, NULL,
                        "there is no constant of type %s; fill a tensor with `linalg.fill`", text);
  int64_t integer = 0;
  if (ir_holds_floats(type) && number.kind != DATUM_BOOL)
    *out = arith_float(call->rw, type,
                       number.kind == DATUM_INT ? (double)number.integer : number.number);
  else if (!ir_holds_floats(type) && fits_integer(number, type->scalar.width, &integer))
    *out = arith_int(call->rw, type, integer);
  else
    return diag_invalid(call->diag, NULL, "the constant does not fit the type %s", text);
  return builder_check(call, (*out)->op);
}

static kiln_status check_usable(entry_call *call, const ir_value *value) {
  const ir_op *rewritten = call->builder->op;
  if (ir_dominates(value, call->rw->point.before)) return KILN_OK;
  if (value->op == rewritten)
    return diag_invalid(
        call->diag, rewritten->loc,
        "what replaces %s cannot use its result; `b:clone(op)` computes it anew, and "
        "returning nothing leaves the op alone",
        rewritten->def->name);
  const ir_op *owner = value->op ? value->op : value->block->parent;
  return diag_invalid(call->diag, owner->loc,
                      "%s of %s is not defined here: a value must come before the op that is "
                      "rewritten, in the same body or one around it",
                      value->op ? "the result" : "a body's argument", owner->def->name);
}

kiln_status builder_read_values(entry_call *call, datum given, ir_types types, ir_values *out) {
  if (given.kind == DATUM_VALUES) {
    for (size_t i = 0; i < given.values.count; i++) TRY(check_usable(call, given.values.at[i]));
    VEC_APPEND(call->scratch, *out, given.values);
  } else if (given.kind == DATUM_TABLE && !given.fields.count) {
    for (size_t i = 0; i < given.items.count; i++)
      TRY(builder_read_values(call, given.items.at[i], types, out));
  } else if (is_number(given) && types.count) {
    ir_value *constant = NULL;
    TRY(builder_constant(
        call, given, types.at[out->count < types.count ? out->count : types.count - 1], &constant));
    VEC_PUSH(call->scratch, *out, constant);
  } else {
    return diag_invalid(call->diag, NULL, "value %zu must be a value handle%s", out->count + 1,
                        is_number(given)          ? "; make a number into one with `b:constant`"
                        : given.kind == DATUM_OPS ? ", not a handle to ops; take its `:results()`"
                        : given.kind == DATUM_NIL ? ", not nil"
                                                  : "");
  }
  return KILN_OK;
}

const ir_value *builder_last_value(datum given) {
  if (given.kind == DATUM_VALUES && given.values.count)
    return given.values.at[given.values.count - 1];
  const ir_value *last = NULL;
  for (size_t i = given.kind == DATUM_TABLE ? given.items.count : 0; !last && i-- > 0;)
    last = builder_last_value(given.items.at[i]);
  return last;
}

kiln_status builder_read_returned(entry_call *call, datums returned, ir_types types,
                                  const char *what, ir_values *out) {
  const location *where = call->rw->loc;
  TRY(builder_read_values(call, (datum){.kind = DATUM_TABLE, .items = returned}, types, out));
  if (out->count != types.count)
    return diag_invalid(call->diag, where,
                        "the function must return %zu value%s, one for each %s, not %zu",
                        types.count, types.count == 1 ? "" : "s", what, out->count);
  for (size_t i = 0; i < types.count; i++)
    if (out->at[i]->type != types.at[i])
      return diag_invalid(call->diag, where, "the function returned %s, but the %s has type %s",
                          text_of_type(call->ctx, out->at[i]->type), what,
                          text_of_type(call->ctx, types.at[i]));
  return KILN_OK;
}

kiln_status builder_read_type(entry_call *call, datum given, const ir_type **out) {
  if (given.kind == DATUM_STRING) return text_parse_type(call->ctx, given.string, NULL, out);
  if (given.kind != DATUM_VALUES || given.values.count != 1)
    return diag_invalid(call->diag, NULL,
                        "a type must be text such as \"f32\", or one value that has the type");
  *out = given.values.at[0]->type;
  return KILN_OK;
}

static kiln_status read_text(entry_call *call, const char *text, const ir_attr **out) {
  if (text[0] == '(') {
    const ir_map *map = NULL;
    TRY(text_parse_map(call->ctx, text, NULL, &map));
    *out = ir_attr_map(call->ctx, map);
    return KILN_OK;
  }
  if (!isalpha((unsigned char)text[0]) || strchr(text, '<'))
    return text_parse_attr(call->ctx, text, NULL, out);
  *out = ir_attr_string(call->ctx, text);
  return KILN_OK;
}

// As `h:attribute` gives them, with `false` for a dynamic size.
static bool read_sizes(entry_call *call, datums items, int_span *out) {
  for (size_t i = 0; i < items.count; i++) {
    datum size = items.at[i];
    bool dynamic = size.kind == DATUM_BOOL && !size.boolean;
    if (!dynamic && !datum_make_integer(&size)) return false;
    VEC_PUSH(call->scratch, *out, dynamic ? IR_DYNAMIC : size.integer);
  }
  return true;
}

static kiln_status read_attribute(entry_call *call, const char *name, datum given,
                                  form_attr_kind kind, const ir_attr **out) {
  ir_context *ctx = call->ctx;
  int_span sizes = {0};
  if (kind == FORM_ATTR_I32 || kind == FORM_ATTR_I64) datum_make_integer(&given);
  if (given.kind == DATUM_STRING && str_equal(name, "msg")) { // Any text, however it starts.
    *out = ir_attr_string(ctx, given.string);
  } else if (given.kind == DATUM_STRING) {
    return read_text(call, given.string, out);
  } else if (given.kind == DATUM_BOOL) {
    *out = kind != FORM_ATTR_UNIT ? ir_attr_bool(ctx, given.boolean)
           : given.boolean        ? ir_attr_unit(ctx)
                                  : NULL;
  } else if (given.kind == DATUM_INT) {
    bool narrow = kind == FORM_ATTR_I32 && given.integer == (int32_t)given.integer;
    *out = ir_attr_int(ctx, ir_type_int(ctx, narrow ? 32 : 64), given.integer);
  } else if (given.kind == DATUM_FLOAT) {
    *out = ir_attr_float(ctx, ir_type_float(ctx, DTYPE_F64), given.number);
  } else if (given.kind != DATUM_TABLE || given.fields.count) {
    return diag_invalid(call->diag, NULL,
                        "the attribute `%s` must be a number, a boolean, text or a list", name);
  } else if (kind == FORM_ATTR_INTS && read_sizes(call, given.items, &sizes)) {
    *out = ir_attr_ints(ctx, 64, sizes);
  } else {
    ir_attrs items = VEC_NEW(call->scratch, ir_attrs, given.items.count);
    for (size_t i = 0; i < items.count; i++)
      TRY(read_attribute(call, name, given.items.at[i], FORM_ATTR_ANY, &items.at[i]));
    *out = ir_attr_array(ctx, items);
  }
  return KILN_OK;
}

// What the op's table entry says of an attribute. Without one, a list of integers is an array<i64>.
static form_attr_kind kind_of(const ir_op_def *def, const datum_field *field) {
  const op_form *form = builder_form_of(def);
  for (size_t i = 0; form && i < FORM_MAX_ATTRS && form->attrs[i].name; i++)
    if (str_equal(form->attrs[i].name, field->name)) return form->attrs[i].kind;
  bool maybe_not_integers = str_equal(field->name, "iterator_types");
  return maybe_not_integers ? FORM_ATTR_ANY : FORM_ATTR_INTS;
}

static kiln_status read_predicate(entry_call *call, const char *const *names, const char *given,
                                  const ir_attr **out) {
  const char *known = "";
  for (int64_t i = 0; names[i]; i++) {
    *out = ir_attr_i64(call->ctx, i);
    if (str_equal(names[i], given)) return KILN_OK;
    known = arena_format(call->scratch, "%s%s%s", known, i ? ", " : "", names[i]);
  }
  return diag_invalid(call->diag, NULL, "`predicate` must be one of %s", known);
}

kiln_status builder_read_attributes(entry_call *call, datum given, ir_op_state *state) {
  if (given.items.count)
    return diag_invalid(call->diag, NULL, "`attributes` must be a table by name");
  const elementwise_row *row = builder_elementwise_row(state->def);
  for (size_t i = 0; i < given.fields.count; i++) {
    const datum_field *field = &given.fields.at[i];
    ir_named_attr attr = {ir_intern(call->ctx, field->name, strlen(field->name))};
    if (!*field->name) return diag_invalid(call->diag, NULL, "an attribute needs a name");
    if (row && row->predicates && str_equal(field->name, "predicate") &&
        field->value.kind == DATUM_STRING)
      TRY(read_predicate(call, row->predicates, field->value.string, &attr.value));
    else
      TRY(read_attribute(call, field->name, field->value, kind_of(state->def, field), &attr.value));
    VEC_PUSH(call->scratch, state->attrs, attr);
  }
  return KILN_OK;
}
