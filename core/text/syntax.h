// syntax.h: what an op's custom syntax is written with.
// A parse error is sticky: after the first one every call does nothing, accepts nothing and returns
// a harmless stand-in, never NULL. So a syntax reads straight through, and looks at
// `parse_failed` only to end a loop or before it relies on what it read.
#pragma once

#include "core/ir/op.h"

typedef struct parser parser;
typedef struct printer printer;

struct op_syntax {
  // Reads what follows the op's name into `state`, whose `def` and `loc` are set and whose lists
  // grow in `parse_memory`. NULL if there is no custom form.
  void (*parse)(parser *p, ir_op_state *state);
  // Optional. Runs after either form is read, before the op is made, to bring `state` into the form
  // that ops have in memory. After the generic form nothing in `state` can be trusted.
  void (*complete)(parser *p, ir_op_state *state);
  // Writes what follows the op's name, from the first space on. The op is verified.
  void (*print)(printer *p, const ir_op *op);
  // Optional. The attributes to show in generic form, where those in memory are not MLIR's.
  const ir_attr *(*generic_attrs)(ir_context *ctx, const ir_op *op);
  // Optional. A more general op to print this one as, where MLIR would refuse its name; or NULL.
  const ir_op_def *(*printed_as)(ir_context *ctx, const ir_op *op);
};

ir_context *parse_context(parser *p);
arena *parse_memory(parser *p); // Lasts at least until the op is made.
// The old spelling that the op being read was written in, or NULL.
const ir_op_alias *parse_alias(parser *p);
bool parse_failed(const parser *p);
void parse_error(parser *p, const char *format, ...) PRINTF_LIKE(2, 3);    // At the next token.
void parse_op_error(parser *p, const char *format, ...) PRINTF_LIKE(2, 3); // At the op.

// `text` is punctuation, such as "(" or "->", or a keyword. `parse_peek` also takes a sigil or a
// quote, such as "@", for any token that starts with it.
bool parse_peek(parser *p, const char *text);
bool parse_accept(parser *p, const char *text);
void parse_expect(parser *p, const char *text);
// Drives a comma-separated list up to and including `close`:
//   for (size_t i = 0; parse_more(p, i, ")"); i++) ...
bool parse_more(parser *p, size_t index, const char *close);
// Skips a bracketed group, whatever is in it. The next token is its opening bracket.
void parse_skip_group(parser *p);
// Reads all of `text`, such as the body of an opaque attribute, with `read`. Errors point at the
// op.
void parse_fragment(parser *p, const char *text, void (*read)(parser *p, ir_op_state *state),
                    ir_op_state *state);

bool parse_at_keyword(parser *p);
bool parse_at_integer(parser *p); // Or at a minus sign.
const char *parse_keyword(parser *p);
const char *parse_string(parser *p);
const char *parse_symbol(parser *p); // Without the `@`.
int64_t parse_int(parser *p);
int_span parse_ints(parser *p); // `[1, 2]`
const ir_type *parse_type(parser *p);
ir_types parse_types(parser *p);        // One or more, with commas.
ir_types parse_result_types(parser *p); // After `->`: one type, or a list in parentheses.
const ir_attr *parse_attr(parser *p);
// `dense<...>` or `dense_resource<...>` with no type after it. `type` is a static tensor type.
const ir_attr *parse_untyped_constant(parser *p, const ir_type *type);
// `<...>`, as the opaque attribute whose name, such as "#vector.kind", the text leaves out.
const ir_attr *parse_attr_body(parser *p, const char *name);
void parse_attr_dict(parser *p, ir_op_state *state); // `{...}`, if it is there.
void parse_add_attr(parser *p, ir_op_state *state, const char *name, const ir_attr *value);
void parse_rename_attr(parser *p, ir_op_state *state, const char *from, const char *to);
// From `state`, or NULL.
const ir_attr *parse_find_attr(const ir_op_state *state, const char *name);

bool parse_at_value(parser *p);
ir_value *parse_value(parser *p);  // A use of a value that is defined already.
ir_values parse_values(parser *p); // None or more, with commas.
// `[%a, 4]`, between any two brackets. Returns the static part and appends to `*dynamics`.
int_span parse_mixed(parser *p, const char *open, const char *close, ir_values *dynamics);
// Fails unless the values have these types, one each.
void parse_check_type(parser *p, const ir_value *value, const ir_type *type);
void parse_check_types(parser *p, ir_values values, ir_types types);
// `(types) -> types`: checks the operands in `state`, and adds the results.
void parse_signature(parser *p, ir_op_state *state);

// A block argument that is named before its region starts.
typedef struct {
  const char *name;
  const ir_type *type;
  const location *loc;
} parse_arg;
typedef VEC(parse_arg) parse_args;
parse_arg parse_arg_name(parser *p);  // `%x`; the caller sets the type.
parse_arg parse_typed_arg(parser *p); // `%x: f32`
void parse_optional_location(parser *p);
// `{...}`, added to `state`. With no `args` the block may declare its own in a `^label(...):`.
ir_block *parse_region(parser *p, ir_op_state *state, parse_args args);
// Puts an op in front of the one being read, for an operand that an old spelling leaves implicit.
ir_op *parse_insert_op(parser *p, const ir_op_state *state);

ir_context *print_context(printer *p);
// As `printf`, with only these conversions: %s a string, %d an `int64_t`, %v a value, %V
// `ir_values` with commas, %t a type, %T `ir_types` with commas, %Y the types of `ir_values`, %a an
// attribute, %I an `int_span` as `[1, 2]`, %@ a symbol name, %q a quoted string.
void print(printer *p, const char *format, ...);
void print_mixed(printer *p, const char *open, const char *close, int_span statics,
                 ir_values dynamics);
void print_untyped_constant(printer *p, const ir_attr *dense);
void print_result_types(printer *p, ir_types types); // What follows `-> `.
void print_signature(printer *p, const ir_op *op);   // ` : (types) -> types`
// ` {...}` with all attributes but those in `hidden`, a list of names with spaces between them.
void print_attr_dict(printer *p, const ir_op *op, const char *hidden);
// The same, as ` attributes {...}`.
void print_attr_dict_with_keyword(printer *p, const ir_op *op, const char *hidden);
enum { PRINT_BLOCK_ARGS = 1, PRINT_OMIT_EMPTY_TERMINATOR = 2 };
void print_region(printer *p, const ir_block *block, unsigned flags); // From `{` to `}`.
