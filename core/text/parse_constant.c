// parse_constant.c: reads numbers, `dense<...>`, `dense_resource<...>` and the resource section.
// A constant's type follows its data, so the data is skipped, and then read straight into its final
// place. Nothing is allocated for more elements than the text can hold.
#include "core/text/parser.h"

#include "core/text/text.h"

#include <stdlib.h>

// Rounds to f64 and then to the type, as MLIR does.
static uint64_t float_bits(parser *p, token number, bool negative, dtype type) {
  char small[64], *end;
  char *digits =
      number.length < sizeof small ? small : arena_allocate(&p->memory, number.length + 1, 1);
  memcpy(digits, number.start, number.length);
  digits[number.length] = '\0';
  double value = strtod(digits, &end);
  if (*end) parser_fail_at(p, number.start, "numbers can only be read in the \"C\" locale");
  return scalar_from_float(type, negative ? -value : value);
}

static uint64_t integer_bits(parser *p, token number, bool negative, dtype type) {
  uint64_t magnitude = parser_magnitude(p, number), mask = dtype_mask(type);
  char name[DTYPE_NAME_SIZE];
  if (dtype_is_float(type) && (negative || number.length < 3 || number.start[1] != 'x'))
    parser_fail_at(p, number.start,
                   "a value of type %s needs a decimal point, or its bits in hexadecimal",
                   dtype_name(type, name));
  // An integer has no sign of its own, so 255 and -1 both fit in an i8.
  uint64_t most = negative ? mask / 2 + 1 : type.kind == DTYPE_INDEX ? mask / 2 : mask;
  if (magnitude > most)
    parser_fail_at(p, number.start, "%s%.*s does not fit in %s", negative ? "-" : "",
                   TOKEN_TEXT(number), dtype_name(type, name));
  return (negative ? 0 - magnitude : magnitude) & mask;
}

uint64_t parser_scalar(parser *p, dtype type) {
  if (type.width == 1 && p->next.kind == TOKEN_WORD) {
    if (parse_accept(p, "true")) return 1;
    if (parse_accept(p, "false")) return 0;
  }
  bool negative = parse_accept(p, "-");
  if (p->next.kind == TOKEN_FLOAT && dtype_is_float(type))
    return float_bits(p, lex_take(p), negative, type);
  token number = parser_take(p, TOKEN_INTEGER, dtype_is_float(type) ? "a number" : "an integer");
  return p->failed ? 0 : integer_bits(p, number, negative, type);
}

// The digits of a string `"0x..."`.
typedef struct {
  const char *digits;
  size_t bytes;
} hex_blob;

static hex_blob hex_of(parser *p, token string) {
  if (string.length < 4 || memcmp(string.start, "\"0x", 3) != 0 || string.length % 2) {
    parser_fail_at(p, string.start,
                   "expected \"0x\" and then two hexadecimal digits for each byte");
    return (hex_blob){0};
  }
  return (hex_blob){string.start + 3, (string.length - 4) / 2};
}

static uint8_t hex_byte(parser *p, hex_blob blob, size_t index) {
  const char *at = blob.digits + 2 * index;
  int high = lex_hex_digit(at[0]), low = lex_hex_digit(at[1]);
  if (high >= 0 && low >= 0) return (uint8_t)(high * 16 + low);
  parser_fail_at(p, at + (high >= 0), "expected a hexadecimal digit");
  return 0;
}

// In a blob an element takes whole bytes, least significant first.
static size_t blob_element_size(dtype type) { return (type.width + 7) / 8; }

static uint64_t hex_element(parser *p, hex_blob blob, dtype type, size_t index) {
  size_t size = blob_element_size(type);
  uint64_t bits = 0;
  for (size_t i = 0; i < size; i++)
    bits |= (uint64_t)hex_byte(p, blob, index * size + i) << (8 * i);
  return type.width == 1 ? bits != 0 : bits & dtype_mask(type);
}

static size_t element_count(const ir_type *type) { return (size_t)ir_shape_count(type->shape); }

static void *allocate_elements(parser *p, const ir_type *type) {
  return arena_allocate(p->ctx->memory, element_count(type), dtype_size(type->scalar));
}

static const ir_attr *dense_of_blob(parser *p, hex_blob blob, const ir_type *type, bool packed) {
  size_t count = element_count(type);
  if (!count) return ir_attr_splat(p->ctx, type, 0);
  uint8_t *data = allocate_elements(p, type);
  bool same_layout = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ &&
                     type->scalar.width == 8 * dtype_size(type->scalar);
  for (size_t i = 0; same_layout && i < blob.bytes; i++) data[i] = hex_byte(p, blob, i);
  for (size_t i = 0; !same_layout && i < count; i++)
    scalar_store(type->scalar, data, i,
                 packed ? (hex_byte(p, blob, i / 8) >> (i % 8)) & 1U
                        : hex_element(p, blob, type->scalar, i));
  return ir_attr_dense(p->ctx, type, data);
}

static const ir_attr *parse_hex_elements(parser *p, const ir_type *type) {
  token string = lex_take(p);
  hex_blob blob = hex_of(p, string);
  if (p->failed) return NULL;
  size_t count = element_count(type), size = blob_element_size(type->scalar);
  // MLIR packs `i1` elements eight to a byte here, though not in a resource.
  if (ir_holds_bools(type) && blob.bytes == (count + 7) / 8)
    return dense_of_blob(p, blob, type, true);
  if (blob.bytes == count * size) return dense_of_blob(p, blob, type, false);
  if (blob.bytes == size) return ir_attr_splat(p->ctx, type, hex_element(p, blob, type->scalar, 0));
  parser_fail_at(p, string.start, "this string holds %zu bytes, but %s takes %zu", blob.bytes,
                 text_of_type(p->ctx, type), count * size);
  return NULL;
}

typedef struct {
  const ir_type *type;
  void *data; // NULL if the text is too short for the type: reading then only finds the fault.
  size_t stored;
} element_sink;

static void parse_nested_elements(parser *p, element_sink *sink, size_t dim) {
  int_span shape = sink->type->shape;
  const char *start = p->next.start;
  if (parse_peek(p, "[") != (dim < shape.count) && !p->failed) {
    parse_error(p, "these lists must be nested %zu deep to match %s", shape.count,
                text_of_type(p->ctx, sink->type));
    return;
  }
  if (dim == shape.count) {
    uint64_t bits = parser_scalar(p, sink->type->scalar);
    if (sink->data && !p->failed)
      scalar_store(sink->type->scalar, sink->data, sink->stored++, bits);
    return;
  }
  lex_take(p);
  size_t count = 0, extent = (size_t)shape.at[dim];
  for (; parse_more(p, count, "]"); count++) {
    if (count == extent) sink->data = NULL;
    parse_nested_elements(p, sink, dim + 1);
  }
  if (count != extent && !p->failed)
    parser_fail_at(p, start, "this list has %zu elements, but dimension %zu of %s has %zu", count,
                   dim, text_of_type(p->ctx, sink->type), extent);
}

static const ir_attr *parse_elements(parser *p, const ir_type *type, size_t text_length) {
  size_t count = element_count(type);
  if (token_is(p->next, "...") || token_is(p->next, "\"...\""))
    parse_error(p, ELIDED_CONSTANT_MESSAGE);
  if (p->next.kind == TOKEN_STRING) return parse_hex_elements(p, type);
  if (!count && parse_peek(p, ">")) return ir_attr_splat(p->ctx, type, 0);
  if (!parse_peek(p, "[")) return ir_attr_splat(p->ctx, type, parser_scalar(p, type->scalar));

  element_sink sink = {type, count && count <= text_length ? allocate_elements(p, type) : NULL};
  parse_nested_elements(p, &sink, 0);
  return sink.data ? ir_attr_dense(p->ctx, type, sink.data) : ir_attr_splat(p->ctx, type, 0);
}

static const ir_type *parse_constant_type(parser *p) {
  parse_expect(p, ":");
  const char *start = p->next.start;
  const ir_type *type = parse_type(p);
  if (!ir_is_shaped(type) || !ir_shape_is_static(type->shape))
    parser_fail_at(p, start, "a dense constant needs a type with a static shape, not %s",
                   text_of_type(p->ctx, type));
  return type;
}

const ir_attr *parser_dense(parser *p, const ir_type *type) {
  lex_take(p);
  const char *open = p->next.start;
  if (!parse_peek(p, "<")) parser_expected(p, "'<'");
  parse_skip_group(p);
  if (!type) type = parse_constant_type(p);
  if (p->failed) return NULL;
  if (!ir_holds_numbers(type)) return ir_attr_type(p->ctx, type);

  const char *end = p->previous_end;
  lex_seek(p, open + 1);
  const ir_attr *attr = parse_elements(p, type, (size_t)(end - open));
  parse_expect(p, ">");
  lex_seek(p, end);
  return attr;
}

typedef struct {
  token string;
  const ir_attr *decoded; // As the type of its last use.
} resource;

static const char *parse_resource_name(parser *p) {
  return p->next.kind == TOKEN_STRING ? parse_string(p) : parse_keyword(p);
}

// A list of `key: value` and `key: {...}`. The blobs are in `dialect_resources`, under `builtin`.
static void parse_metadata_entries(parser *p, const char *close, bool holds_blobs) {
  if (!parser_enter(p)) return;
  for (size_t i = 0; parse_more(p, i, close); i++) {
    const char *key = parse_resource_name(p);
    parse_expect(p, ":");
    if (parse_accept(p, "{")) {
      parse_metadata_entries(p, "}", str_equal(key, "builtin"));
      continue;
    }
    token value =
        parser_take(p, p->next.kind == TOKEN_WORD ? TOKEN_WORD : TOKEN_STRING, "a string");
    if (!holds_blobs || p->failed) continue;
    void **slot = byte_map_slot(&p->memory, &p->resources, key, strlen(key));
    const resource *known = *slot;
    if (!known)
      *slot = arena_copy(&p->memory, &(resource){value}, 1, sizeof(resource));
    else if (known->string.start != value.start)
      parser_fail_at(p, value.start, "the resource '%s' is defined twice", key);
  }
  parser_leave(p);
}

void parser_file_metadata(parser *p) {
  parse_expect(p, "{-#");
  parse_metadata_entries(p, "#-}", false);
}

// Resources stand at the end of the file, so the first use looks ahead for them. This pass knows
// only strings and comments, and leaves every other fault to be found in its turn.
static void index_resources(parser *p) {
  const char *resume = p->previous_end;
  p->resources_indexed = true;
  for (const char *at = lex_skip_blanks(p, resume); at < p->end && !p->failed;) {
    const char *after = at + 1;
    if (*at == '"') {
      while (after < p->end && *after != '"' && *after != '\n')
        after += *after == '\\' && after + 1 < p->end ? 2 : 1;
      after += after < p->end;
    } else if (p->end - at >= 3 && memcmp(at, "{-#", 3) == 0) {
      lex_seek(p, at);
      parser_file_metadata(p);
      after = p->previous_end;
    }
    at = lex_skip_blanks(p, after);
  }
  lex_seek(p, resume);
}

static const ir_attr *decode_resource(parser *p, const char *name, const char *use, token string,
                                      const ir_type *type) {
  enum { ALIGNMENT_BYTES = 4 }; // A blob starts with the alignment that its writer asks for.
  hex_blob blob = hex_of(p, string);
  if (blob.bytes < ALIGNMENT_BYTES) {
    parser_fail_at(p, use, "the resource '%s' lacks its four-byte alignment header", name);
    return NULL;
  }
  uint64_t alignment = hex_element(p, blob, (dtype){DTYPE_INT, 32}, 0);
  if (alignment & (alignment - 1))
    parser_fail_at(p, use, "the resource '%s' must start with an alignment, a power of two", name);
  blob = (hex_blob){blob.digits + (size_t)2 * ALIGNMENT_BYTES, blob.bytes - ALIGNMENT_BYTES};
  size_t needed = element_count(type) * blob_element_size(type->scalar);
  if (blob.bytes != needed)
    parser_fail_at(p, use, "the resource '%s' holds %zu bytes, but %s takes %zu", name, blob.bytes,
                   text_of_type(p->ctx, type), needed);
  return p->failed ? NULL : dense_of_blob(p, blob, type, false);
}

const ir_attr *parser_dense_resource(parser *p, const ir_type *type) {
  const char *start = lex_take(p).start;
  parse_expect(p, "<");
  const char *name = parse_resource_name(p);
  parse_expect(p, ">");
  if (str_equal(name, "__elided__")) parser_fail_at(p, start, ELIDED_CONSTANT_MESSAGE);
  if (!type) type = parse_constant_type(p);
  if (!p->resources_indexed) index_resources(p);
  if (p->failed) return NULL;
  if (!ir_holds_numbers(type)) return ir_attr_type(p->ctx, type);

  resource *found = byte_map_get(&p->resources, name, strlen(name));
  if (!found) {
    parser_fail_at(p, start,
                   "the file has no data for the resource '%s'; it may have been elided when the "
                   "IR was printed, or the file cut short",
                   name);
    return NULL;
  }
  if (!found->decoded || found->decoded->type != type)
    found->decoded = decode_resource(p, name, start, found->string, type);
  return found->decoded;
}

const ir_attr *parse_untyped_constant(parser *p, const ir_type *type) {
  const ir_attr *attr = NULL;
  if (parse_peek(p, "dense"))
    attr = parser_dense(p, type);
  else if (parse_peek(p, "dense_resource"))
    attr = parser_dense_resource(p, type);
  else
    parser_expected(p, "'dense' or 'dense_resource'");
  return attr ? attr : ir_attr_unit(p->ctx);
}
