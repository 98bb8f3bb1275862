// parse_type.c: reads types.
// Other dialects' types, and the built-in ones that kiln does not compute with, are kept as text.
#include "core/text/parser.h"

#include "core/ir/verify.h"
#include "core/text/text.h"

// The N of a word `PREFIX` N, or -1.
static int64_t width_after(token word, const char *prefix) {
  size_t first = strlen(prefix);
  if (word.length <= first || word.length > first + 8 || memcmp(word.start, prefix, first) != 0)
    return -1;
  int64_t width = 0;
  for (size_t i = first; i < word.length; i++) {
    if (word.start[i] < '0' || word.start[i] > '9') return -1;
    width = width * 10 + (word.start[i] - '0');
  }
  return width;
}

static const ir_type *scalar_named(ir_context *ctx, token word) {
  if (word.kind != TOKEN_WORD) return NULL;
  static const struct {
    const char *name;
    dtype_kind kind;
  } floats[] = {{"f32", DTYPE_F32}, {"f16", DTYPE_F16}, {"bf16", DTYPE_BF16}, {"f64", DTYPE_F64}};
  for (size_t i = 0; i < COUNT_OF(floats); i++)
    if (token_is(word, floats[i].name)) return ir_type_float(ctx, floats[i].kind);
  if (token_is(word, "index")) return ir_type_index(ctx);
  ir_sign sign = word.start[0] == 's'   ? IR_SIGNED
                 : word.start[0] == 'u' ? IR_UNSIGNED
                                        : IR_SIGNLESS;
  int64_t width = width_after(word, sign == IR_SIGNED ? "si" : sign == IR_UNSIGNED ? "ui" : "i");
  return width >= 1 && width <= 64 ? ir_type_int_with_sign(ctx, (unsigned)width, sign) : NULL;
}

static bool names_other_builtin(token word) {
  static const char *const names[] = {"complex", "tuple", "none", "tf32", "f80", "f128"};
  for (size_t i = 0; i < COUNT_OF(names); i++)
    if (token_is(word, names[i])) return true;
  bool small_float = word.length > 3 && word.start[0] == 'f' && word.start[2] == 'E';
  return small_float || width_after(word, "i") >= 0 || width_after(word, "ui") >= 0 ||
         width_after(word, "si") >= 0;
}

static ir_type_kind shaped_kind(token word) {
  if (token_is(word, "tensor")) return IR_TYPE_TENSOR;
  if (token_is(word, "memref")) return IR_TYPE_MEMREF;
  return token_is(word, "vector") ? IR_TYPE_VECTOR : IR_TYPE_OPAQUE;
}

bool parser_at_type(parser *p) {
  token t = p->next;
  if (t.kind != TOKEN_WORD) return t.kind == TOKEN_BANG || token_is(t, "(");
  return shaped_kind(t) != IR_TYPE_OPAQUE || scalar_named(p->ctx, t) || names_other_builtin(t);
}

// An extent and its `x`. The lexer would take `0x4` for a number and `xf32` for a word.
static int64_t parse_extent(parser *p) {
  token extent = p->next;
  bool dynamic = token_is(extent, "?");
  if (!dynamic && extent.length > 1 && extent.start[1] == 'x') extent.length = 1;
  uint64_t size = dynamic ? 0 : parser_magnitude(p, extent);
  if (size > IR_MAX_ELEMENTS) parse_error(p, "an extent can be at most 2^56");

  const char *x = lex_skip_blanks(p, token_end(extent));
  if (x < p->end && *x == 'x') {
    lex_seek(p, x + 1);
  } else {
    lex_take(p);
    parser_expected(p, "'x' after an extent");
  }
  return dynamic ? IR_DYNAMIC : (int64_t)size;
}

static int_span parse_shape(parser *p, ir_type_kind kind, int64_t extents[MAX_RANK]) {
  const char *start = p->next.start;
  int_span shape = {extents};
  while (p->next.kind == TOKEN_INTEGER || parse_peek(p, "?")) {
    if (shape.count == MAX_RANK) {
      parser_fail_at(p, start, "a rank above %d is not supported", MAX_RANK);
      break;
    }
    int64_t extent = extents[shape.count++] = parse_extent(p);
    if (kind == IR_TYPE_VECTOR && extent <= 0)
      parser_fail_at(p, start, "the extents of a vector must be static and positive");
  }
  if (ir_shape_fault(shape)) parser_fail_at(p, start, "%s", ir_shape_fault(shape));
  if (parse_peek(p, "*")) parse_error(p, "unranked types are not supported; give the rank");
  if (parse_peek(p, "[")) parse_error(p, "scalable vectors are not supported");
  if (parse_peek(p, "-")) parse_error(p, "an extent cannot be negative; a dynamic one is '?'");
  return shape;
}

// What a tensor may hold is for the import to say, which can then list all that it refuses.
static const ir_type *parse_element(parser *p, ir_type_kind kind) {
  const char *start = p->next.start;
  const ir_type *element = parse_type(p);
  bool is_foreign = element->kind == IR_TYPE_OPAQUE || (ir_is_scalar(element) && element->sign);
  if (is_foreign ? kind != IR_TYPE_TENSOR : !ir_is_scalar(element))
    parser_fail_at(p, start, "the element type %s is not supported; " SUPPORTED_TYPES_HINT,
                   text_of_type(p->ctx, element));
  return element;
}

static int64_t parse_stride(parser *p) { return parse_accept(p, "?") ? IR_DYNAMIC : parse_int(p); }

static const ir_type *parse_strided_layout(parser *p, const ir_type *memref) {
  const char *start = lex_take(p).start;
  int_span strides = {0};
  int64_t offset = 0;
  parse_expect(p, "<");
  parse_expect(p, "[");
  for (size_t i = 0; parse_more(p, i, "]"); i++) VEC_PUSH(&p->memory, strides, parse_stride(p));
  if (parse_accept(p, ",")) {
    parse_expect(p, "offset");
    parse_expect(p, ":");
    offset = parse_stride(p);
  }
  parse_expect(p, ">");
  if (strides.count != memref->shape.count)
    parser_fail_at(p, start, "a memref of rank %zu needs as many strides, not %zu",
                   memref->shape.count, strides.count);
  if (p->failed) return memref;
  return ir_type_strided_memref(p->ctx, memref->shape, memref->element, strides, offset);
}

// Reads a type that has been put together as text; its faults are shown at `at`.
static const ir_type *parse_again(parser *p, const char *text, const char *at) {
  const ir_type *type = NULL;
  location where = lex_locate(p, at);
  if (text_parse_type(p->ctx, text, &where, &type) != KILN_OK) parser_stop(p);
  return type;
}

// A layout given by an alias arrives as text, and is read again as part of a whole type.
static const ir_type *with_aliased_layout(parser *p, const ir_type *memref, const char *layout,
                                          const char *at) {
  const char *plain = text_of_type(p->ctx, memref);
  const char *text = arena_format(&p->memory, "%.*s, %s>", (int)strlen(plain) - 1, plain, layout);
  return parse_again(p, text, at);
}

static const ir_type *parse_layout_or_space(parser *p, const ir_type *memref) {
  if (parse_peek(p, "strided")) return parse_strided_layout(p, memref);
  const char *start = p->next.start;
  const ir_attr *attr = parse_attr(p);
  if (attr->kind == IR_ATTR_SCALAR && !ir_holds_floats(attr->type))
    return ir_type_in_memory_space(p->ctx, memref, ir_attr_int_value(attr));
  if (attr->kind == IR_ATTR_OPAQUE && strncmp(attr->text, "strided<", strlen("strided<")) == 0)
    return with_aliased_layout(p, memref, attr->text, start);
  if (attr->kind != IR_ATTR_MAP || attr->map != ir_map_identity(p->ctx, memref->shape.count))
    parser_fail_at(p, start,
                   "this layout or memory space is not supported; kiln reads `strided<...>` and "
                   "numbered memory spaces");
  return memref;
}

static const ir_type *parse_shaped(parser *p) {
  ir_type_kind kind = shaped_kind(lex_take(p));
  int64_t extents[MAX_RANK];
  parse_expect(p, "<");
  int_span shape = parse_shape(p, kind, extents);
  const ir_type *element = parse_element(p, kind);
  if (p->failed) return NULL;

  const ir_type *type = NULL;
  if (kind == IR_TYPE_MEMREF) {
    type = ir_type_memref(p->ctx, shape, element);
    for (int i = 0; i < 2 && !type->memory_space && parse_accept(p, ","); i++)
      type = parse_layout_or_space(p, type);
  } else if (kind == IR_TYPE_TENSOR) {
    type = ir_type_tensor(p->ctx, shape, element);
    if (parse_accept(p, ",")) parse_error(p, "tensor encodings are not supported");
  } else {
    type = ir_type_vector(p->ctx, shape, element);
  }
  parse_expect(p, ">");
  return type;
}

// `!torch.vtensor<[2,?],f32>`, as a tensor type. One that lacks its rank or element stays text.
static const ir_type *parse_torch_tensor(parser *p) {
  const char *start = p->next.start, *text = parser_opaque_text(p), *shape_at = strchr(text, '[');
  const char *element = shape_at ? strstr(shape_at, "],") : NULL;
  if (p->failed || !element || strstr(element, "unk") || strstr(element, "vtensor"))
    return ir_type_opaque(p->ctx, text, strlen(text));
  char *builtin = arena_format(&p->memory, "tensor<%.*s%s%s", (int)(element - shape_at - 1),
                               shape_at + 1, element == shape_at + 1 ? "" : "x", element + 2);
  for (char *c = builtin; c < builtin + strlen("tensor<") + (element - shape_at - 1); c++)
    if (*c == ',') *c = 'x';
  return parse_again(p, builtin, start);
}

static ir_types parse_type_list(parser *p, const char *open, const char *close) {
  ir_types types = {0};
  parse_expect(p, open);
  for (size_t i = 0; parse_more(p, i, close); i++) VEC_PUSH(&p->memory, types, parse_type(p));
  return types;
}

static const ir_type *parse_function_type(parser *p) {
  ir_types inputs = parse_type_list(p, "(", ")");
  parse_expect(p, "->");
  return ir_type_function(p->ctx, inputs, parse_result_types(p));
}

static const ir_type *parse_opaque_type(parser *p) {
  const char *text = parser_opaque_text(p);
  return ir_type_opaque(p->ctx, text, strlen(text));
}

static const ir_type *parse_any_type(parser *p) {
  token t = p->next;
  if (token_is(t, "!torch.vtensor")) return parse_torch_tensor(p);
  if (parse_accept(p, "tuple")) return ir_type_tuple(p->ctx, parse_type_list(p, "<", ">"));
  if (t.kind == TOKEN_BANG) {
    if (!parser_at_alias(p)) return parse_opaque_type(p);
    const text_alias *alias = parser_use_alias(p, lex_take(p));
    if (!alias) parser_fail_at(p, t.start, "the type alias '%.*s' is not defined", TOKEN_TEXT(t));
    return alias ? alias->type : NULL;
  }
  if (token_is(t, "(")) return parse_function_type(p);
  if (shaped_kind(t) != IR_TYPE_OPAQUE) return parse_shaped(p);
  const ir_type *scalar = scalar_named(p->ctx, t);
  if (scalar) return lex_take(p), scalar;
  if (names_other_builtin(t)) return parse_opaque_type(p);
  parser_expected(p, "a type");
  return NULL;
}

const ir_type *parse_type(parser *p) {
  const ir_type *type = NULL;
  if (parser_enter(p)) {
    type = parse_any_type(p);
    parser_leave(p);
  }
  return type && !p->failed ? type : ir_type_index(p->ctx);
}

ir_types parse_types(parser *p) {
  ir_types types = {0};
  do VEC_PUSH(&p->memory, types, parse_type(p));
  while (parse_accept(p, ","));
  return types;
}

ir_types parse_result_types(parser *p) {
  if (parse_peek(p, "(")) return parse_type_list(p, "(", ")");
  ir_types types = {0};
  VEC_PUSH(&p->memory, types, parse_type(p));
  return types;
}
