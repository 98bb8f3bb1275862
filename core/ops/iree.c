// iree.c: IREE's executables, and the ops by which the function inside reaches its data.
// What only IREE's runtime needs, such as targets and workgroup counts, is skipped unread. The
// importer removes every op of this table.
#include "core/ops/iree.h"

#include "core/ir/verify.h"
#include "core/ops/rules.h"

static const char *after_prefix(const char *text, const char *prefix) {
  size_t length = strlen(prefix);
  return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

// What follows the `<` of a binding's type, or NULL.
static const char *binding_body(const ir_type *type) {
  if (type->kind != IR_TYPE_OPAQUE) return NULL;
  const char *body = after_prefix(type->text, "!iree_tensor_ext.dispatch.tensor<");
  return body ? body : after_prefix(type->text, "!flow.dispatch.tensor<");
}

bool iree_is_binding(const ir_type *type) { return binding_body(type) != NULL; }

bool iree_is_buffer_view(const ir_type *type) {
  return type->kind == IR_TYPE_OPAQUE && str_equal(type->text, "!hal.buffer_view");
}

kiln_status iree_binding_of(ir_context *ctx, const ir_op *op, const ir_type *type,
                            iree_binding *out) {
  const char *body = binding_body(type), *colon = body ? strchr(body, ':') : NULL;
  if (!colon)
    return rule_error(ctx, op,
                      "needs a type such as !flow.dispatch.tensor<readonly:tensor<4xf32>>, not %s",
                      text_of_type(ctx, type));
  const char *access = arena_string(ctx->scratch, body, strcspn(body, " :"));
  bool both = str_equal(access, "readwrite");
  *out = (iree_binding){NULL, both || str_equal(access, "readonly"),
                        both || str_equal(access, "writeonly")};
  if (!out->readable && !out->writable)
    return diag_error(ctx->diag, op->loc, "a binding is readonly, writeonly or readwrite, not '%s'",
                      access);

  // The text ends with the binding's own `>`. An older spelling has a bare shape: `readonly:4xf32`.
  const char *rest = colon + 1 + strspn(colon + 1, " ");
  const char *text = after_prefix(rest, "tensor")
                         ? arena_string(ctx->scratch, rest, strlen(rest) - 1)
                         : arena_format(ctx->scratch, "tensor<%s", rest);
  TRY(text_parse_type(ctx, text, op->loc, &out->tensor));
  if (ir_holds_numbers(out->tensor)) return KILN_OK;
  return diag_error(ctx->diag, op->loc, UNSUPPORTED_TYPE_MESSAGE,
                    text_of_type(ctx, out->tensor->element));
}

static bool is_named(const ir_op *op, const char *name) { return str_equal(op->def->name, name); }

ir_values iree_declared_sizes(const ir_op *op) {
  if (is_named(op, IREE_LOAD) || is_named(op, IREE_HAL_SUBSPAN)) return ir_op_segment(op, 1);
  if (is_named(op, IREE_STORE)) return ir_op_segment(op, 2);
  size_t first = is_named(op, IREE_STREAM_SUBSPAN) ? 2 : 1;
  return SPAN_PART(op->operands, first, op->operands.count - first);
}

int64_t iree_parse_sizes(parser *p, ir_op_state *state) {
  if (!parse_accept(p, "{")) return 0;
  ir_values sizes = parse_values(p);
  parse_expect(p, "}");
  VEC_APPEND(parse_memory(p), state->operands, sizes);
  return (int64_t)sizes.count;
}

kiln_status iree_verify_sizes(ir_context *ctx, const ir_op *op, const ir_type *tensor,
                              ir_values sizes) {
  if (sizes.count != ir_dynamic_count(tensor->shape))
    return rule_error(ctx, op, "needs a size in `{...}` for each '?' of %s, but has %zu",
                      text_of_type(ctx, tensor), sizes.count);
  return rule_all_of_type(ctx, op, "sizes", sizes, ir_type_index(ctx));
}

void iree_skip_clauses(parser *p, const char *const *keywords, bool also_braces) {
  for (bool skipped = true; skipped;) {
    skipped = also_braces && parse_peek(p, "{");
    for (size_t i = 0; !skipped && keywords[i]; i++) skipped = parse_accept(p, keywords[i]);
    if (skipped) {
      parse_skip_group(p);
    } else if (parse_accept(p, "->")) {
      parse_result_types(p);
      skipped = true;
    }
  }
}

static void parse_executable(parser *p, ir_op_state *state) {
  static const char *const clauses[] = {"target", "objects", "sources", "attributes", NULL};
  parse_visibility(p, state);
  parse_symbol_name(p, state);
  if (parse_accept(p, ",")) { // An older `, target = #target`.
    parse_expect(p, "target");
    parse_expect(p, "=");
    if (parse_peek(p, "<"))
      parse_skip_group(p);
    else
      parse_attr(p);
  }
  iree_skip_clauses(p, clauses, false);
  parse_region(p, state, (parse_args){0});
}

static kiln_status verify_executable(ir_context *ctx, const ir_op *op) {
  TRY(rule_symbol(ctx, op));
  return rule_symbol_table(ctx, op);
}

static void parse_export(parser *p, ir_op_state *state) {
  static const char *const clauses[] = {"as",         "ordinal",    "layout",
                                        "condition",  "fallback",   "count",
                                        "workgroups", "attributes", NULL};
  parse_visibility(p, state);
  parse_symbol_name(p, state);
  iree_skip_clauses(p, clauses, true);
}

static kiln_status verify_export(ir_context *ctx, const ir_op *op) {
  TRY(rule_counts(ctx, op, 0, 0));
  return rule_symbol(ctx, op);
}

// `name(3)`, if it is there, as an attribute.
static void parse_number_clause(parser *p, ir_op_state *state, const char *name) {
  ir_context *ctx = parse_context(p);
  if (!parse_accept(p, name)) return;
  parse_expect(p, "(");
  parse_add_attr(p, state, name, ir_attr_int(ctx, ir_type_index(ctx), parse_int(p)));
  parse_expect(p, ")");
}

// `layout(#alias)` or `layout(<constants = 2, ...>)`, if it is there.
static void parse_layout(parser *p, ir_op_state *state) {
  if (!parse_accept(p, "layout")) return;
  parse_expect(p, "(");
  parse_add_attr(p, state, "layout",
                 parse_peek(p, "<") ? parse_attr_body(p, "#hal.pipeline.layout") : parse_attr(p));
  parse_expect(p, ")");
}

static void parse_interface_type(parser *p, ir_op_state *state) {
  static const char *const hints[] = {"alignment", "values", "flags", NULL};
  iree_skip_clauses(p, hints, true);
  parse_expect(p, ":");
  parse_result_type(p, state);
}

static void parse_push_constant(parser *p, ir_op_state *state) {
  parse_layout(p, state);
  parse_number_clause(p, state, "ordinal");
  if (parse_accept(p, "[")) { // The older spelling.
    parse_add_attr(p, state, "ordinal", ir_attr_i64(parse_context(p), parse_int(p)));
    parse_expect(p, "]");
  }
  parse_interface_type(p, state);
}

static kiln_status verify_push_constant(ir_context *ctx, const ir_op *op) {
  TRY(rule_counts(ctx, op, 0, 1));
  if (!ir_is_scalar(ir_result(op)->type)) return rule_error(ctx, op, "must give a scalar");
  return rule_natural_attr(ctx, op, "ordinal");
}

static void parse_hal_subspan(parser *p, ir_op_state *state) {
  static const char *const hints[] = {"type", "alignment", NULL};
  parse_layout(p, state);
  parse_number_clause(p, state, "set");
  parse_number_clause(p, state, "binding");
  iree_skip_clauses(p, hints, false);
  if (parse_accept(p, "offset")) {
    parse_expect(p, "(");
    VEC_PUSH(parse_memory(p), state->operands, parse_value(p));
    parse_expect(p, ")");
  }
  int64_t offsets = (int64_t)state->operands.count;
  parse_interface_type(p, state);
  int64_t sizes = iree_parse_sizes(p, state);
  parse_add_segments(p, state, INTS(offsets, sizes));
}

static kiln_status verify_subspan_result(ir_context *ctx, const ir_op *op) {
  iree_binding binding;
  TRY(rule_counts(ctx, op, ANY_COUNT, 1));
  TRY(iree_binding_of(ctx, op, ir_result(op)->type, &binding));
  return iree_verify_sizes(ctx, op, binding.tensor, iree_declared_sizes(op));
}

static kiln_status verify_hal_subspan(ir_context *ctx, const ir_op *op) {
  TRY(rule_segments(ctx, op, 2));
  TRY(rule_natural_attr(ctx, op, "binding"));
  if (ir_op_attr(op, "set")) TRY(rule_natural_attr(ctx, op, "set"));
  TRY(rule_all_of_type(ctx, op, "an offset", ir_op_segment(op, 0), ir_type_index(ctx)));
  return verify_subspan_result(ctx, op);
}

// `%binding[%offset] : !stream.binding -> type{sizes}`
static void parse_stream_subspan(parser *p, ir_op_state *state) {
  VEC_PUSH(parse_memory(p), state->operands, parse_value(p));
  parse_expect(p, "[");
  VEC_PUSH(parse_memory(p), state->operands, parse_value(p));
  parse_expect(p, "]");
  parse_attr_dict(p, state);
  parse_expect(p, ":");
  parse_check_type(p, state->operands.at[0], parse_type(p));
  parse_expect(p, "->");
  parse_result_type(p, state);
  iree_parse_sizes(p, state);
}

static kiln_status verify_stream_subspan(ir_context *ctx, const ir_op *op) {
  static const char stream_binding[] = "!stream.binding";
  if (op->operands.count < 2) return rule_error(ctx, op, "needs a binding and an offset");
  TRY(rule_types(
      ctx, op, "a binding and an offset", SPAN_PART(op->operands, 0, 2),
      TYPES(ir_type_opaque(ctx, stream_binding, strlen(stream_binding)), ir_type_index(ctx))));
  return verify_subspan_result(ctx, op);
}

// A load's operands are the binding, its sizes, and the three lists of the box. A store has the
// tensor in front of them.
static const struct {
  const char *keyword, *attr;
} box_lists[] = {
    {"offsets", "static_offsets"}, {"sizes", "static_sizes"}, {"strides", "static_strides"}};

static void parse_access(parser *p, ir_op_state *state) {
  bool stores = str_equal(state->def->name, IREE_STORE);
  int_span segments = {0};
  for (int i = 0; i <= stores; i++) {
    if (i) parse_expect(p, ",");
    VEC_PUSH(parse_memory(p), state->operands, parse_value(p));
    VEC_PUSH(parse_memory(p), segments, 1);
  }
  ir_values box = {0};
  int64_t box_segments[COUNT_OF(box_lists)];
  for (size_t i = 0; i < COUNT_OF(box_lists); i++) {
    size_t before = box.count;
    parse_expect(p, ",");
    parse_expect(p, box_lists[i].keyword);
    parse_expect(p, "=");
    int_span statics = parse_mixed(p, "[", "]", &box);
    parse_add_attr(p, state, box_lists[i].attr, ir_attr_ints(parse_context(p), 64, statics));
    box_segments[i] = (int64_t)(box.count - before);
  }
  parse_attr_dict(p, state);
  parse_expect(p, ":");
  for (int i = 0; i <= stores; i++) {
    if (i) parse_expect(p, "->");
    parse_check_type(p, state->operands.at[i], parse_type(p));
  }
  VEC_PUSH(parse_memory(p), segments, iree_parse_sizes(p, state));
  if (!stores) {
    parse_expect(p, "->");
    parse_result_type(p, state);
  }
  VEC_APPEND(parse_memory(p), state->operands, box);
  VEC_APPEND(parse_memory(p), segments, ((int_span){box_segments, COUNT_OF(box_segments)}));
  parse_add_segments(p, state, segments);
}

ir_value *iree_access_binding(const ir_op *op) { return ir_operand(op, op->results.count ? 0 : 1); }
ir_value *iree_access_part(const ir_op *op) {
  return op->results.count ? ir_result(op) : ir_operand(op, 0);
}

static ir_values box_operands(const ir_op *op, size_t list) {
  return ir_op_segment(op, list + (op->results.count ? 2 : 3));
}

slice iree_access_box(ir_context *ctx, const ir_op *op) {
  syms lists[COUNT_OF(box_lists)];
  for (size_t i = 0; i < COUNT_OF(box_lists); i++)
    lists[i] = sym_mixed(ctx, ir_op_ints(op, box_lists[i].attr), box_operands(op, i));
  return (slice){lists[0], lists[1], lists[2]};
}

bool iree_access_kept_dims(ir_context *ctx, const ir_op *op, int_span *out) {
  int_span sizes = ir_op_ints(op, "static_sizes"), shape = iree_access_part(op)->type->shape;
  bool reduces = shape.count < sizes.count;
  *out = (int_span){0};
  for (size_t i = 0; i < sizes.count; i++) {
    bool fits = out->count < shape.count &&
                (reduces ? sizes.at[i] == shape.at[out->count]
                         : ir_shapes_compatible(INTS(sizes.at[i]), INTS(shape.at[out->count])));
    if (fits)
      VEC_PUSH(ctx->scratch, *out, (int64_t)i);
    else if (sizes.at[i] != 1)
      return false;
  }
  return out->count == shape.count;
}

static kiln_status verify_box(ir_context *ctx, const ir_op *op, size_t rank) {
  for (size_t i = 0; i < COUNT_OF(box_lists); i++) {
    TRY(rule_attr(ctx, op, box_lists[i].attr, IR_ATTR_INTS));
    int_span statics = ir_op_ints(op, box_lists[i].attr);
    if (statics.count != rank || ir_dynamic_count(statics) != box_operands(op, i).count)
      return rule_error(ctx, op, "needs %zu %s, one for each dimension", rank,
                        box_lists[i].keyword);
    TRY(rule_all_of_type(ctx, op, box_lists[i].keyword, box_operands(op, i), ir_type_index(ctx)));
  }
  return KILN_OK;
}

static kiln_status verify_access(ir_context *ctx, const ir_op *op) {
  size_t stores = is_named(op, IREE_STORE);
  TRY(rule_counts(ctx, op, ANY_COUNT, 1 - stores));
  TRY(rule_segments(ctx, op, 2 + stores + COUNT_OF(box_lists)));
  if (ir_op_segment(op, 0).count != 1 || ir_op_segment(op, stores).count != 1)
    return rule_error(ctx, op, "needs one binding%s", stores ? " and one tensor" : "");
  iree_binding binding;
  TRY(iree_binding_of(ctx, op, iree_access_binding(op)->type, &binding));
  if (!(stores ? binding.writable : binding.readable))
    return rule_error(ctx, op, "cannot use a %s binding", stores ? "readonly" : "writeonly");
  TRY(iree_verify_sizes(ctx, op, binding.tensor, iree_declared_sizes(op)));
  TRY(verify_box(ctx, op, binding.tensor->shape.count));
  // Unlike a slice op's, these sizes need not be in a type yet. The import puts them in one.
  const char *fault = ir_shape_fault(ir_op_ints(op, "static_sizes"));
  if (fault) return rule_error(ctx, op, "has sizes that no tensor can have: %s", fault);

  const ir_type *part = iree_access_part(op)->type;
  int_span kept;
  if (ir_is_tensor(part) && part->element == binding.tensor->element &&
      iree_access_kept_dims(ctx, op, &kept))
    return KILN_OK;
  return rule_error(ctx, op, "moves a %s, which does not fit its sizes and a binding of %s",
                    text_of_type(ctx, part), text_of_type(ctx, binding.tensor));
}

static const ir_op_def ops[] = {
    FOREIGN_OP("flow.executable", IR_TRAIT_ISOLATED, parse_executable, verify_executable),
    FOREIGN_OP("stream.executable", IR_TRAIT_ISOLATED, parse_executable, verify_executable),
    FOREIGN_OP("hal.executable", IR_TRAIT_ISOLATED, parse_executable, verify_executable),
    FOREIGN_OP("hal.executable.variant", IR_TRAIT_ISOLATED, parse_executable, verify_executable),
    FOREIGN_OP("flow.executable.export", 0, parse_export, verify_export),
    FOREIGN_OP("stream.executable.export", 0, parse_export, verify_export),
    FOREIGN_OP("hal.executable.export", 0, parse_export, verify_export),
    FOREIGN_OP(IREE_PUSH_CONSTANT, 0, parse_push_constant, verify_push_constant),
    FOREIGN_OP(IREE_HAL_SUBSPAN, 0, parse_hal_subspan, verify_hal_subspan),
    FOREIGN_OP(IREE_STREAM_SUBSPAN, 0, parse_stream_subspan, verify_stream_subspan),
    FOREIGN_OP(IREE_LOAD, IR_TRAIT_EFFECT, parse_access, verify_access),
    FOREIGN_OP(IREE_STORE, IR_TRAIT_EFFECT, parse_access, verify_access),
    {0},
};

static const ir_op_alias aliases[] = {
    {"flow.dispatch.tensor.load", IREE_LOAD},
    {"flow.dispatch.tensor.store", IREE_STORE},
    {"hal.executable.source", "hal.executable"},
    {0},
};

const ir_dialect iree_dialect = {ops, aliases};
