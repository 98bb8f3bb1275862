// source.h: what a front end is written with. A *source op* is an op of a dialect that kiln reads
// but never schedules, such as StableHLO. Each is one row of a family's table, and is lowered to
// linalg on tensors in one pass down the function.
//
// Nothing has verified a source op, so its lowering trusts none of it. Errors are sticky, as the
// parser's are: an accessor that fails reports why and returns a harmless stand-in, and the next
// SOURCE_REQUIRE or SOURCE_CHECK returns. One of the two must come before anything is built on what
// was read. Lowering then goes on with the next op, so one run lists all that is refused.
#pragma once

#include "core/import/passes.h"
#include "core/ops/rules.h"

typedef struct lowering lowering;

// `{1, 3}`, or `{1, ANY_COUNT}`.
typedef struct {
  size_t least, most;
} count_range;
#define ANY_NUMBER {0, ANY_COUNT}
#define ONE_OR_MORE {1, ANY_COUNT}

typedef struct {
  const char *name; // With its dialect: "stablehlo.add", "onnx.Add".
  // Builds at the insertion point, and sets `results`.
  kiln_status (*lower)(lowering *l);
  count_range operands; // With tuples flattened. The first `least` are never NULL.
  // The attributes that it honours or that change no result, with spaces between them. Any other is
  // refused, unless it has a dialect's prefix, as `mhlo.sharding` has.
  const char *attrs;
  const void *row;     // More about the op, for a `lower` that several rows share.
  count_range results; // As for operands. Left out, it means one.
  count_range regions; // Left out, it means none.
  const char *limits;  // For the manual: what is refused of this op.
} source_op;
#define NO_RESULTS ANY_NUMBER // An op with a result that `lower` does not set is refused.

typedef struct {
  const char *title;
  const source_op *ops; // Ends with a row that has no name.
} source_family;

typedef struct {
  const char *title;
  const char *prefixes[6]; // Of its ops' names: "stablehlo.".
  // An op with the first of these prefixes and no row of its own has the row with the second.
  const char *old_prefix, *new_prefix;
  const char *terminator;  // The op that ends its regions; it needs no row.
  const op_syntax *syntax; // Of all its ops, also those without a row, so that all can be listed.
  const source_family *const *families; // Ends with NULL.
  // A result or a region's argument that is declared with rank 0 may then have any, so a lowering
  // takes a result's rank from the operands wherever it can.
  bool writes_unknown_rank_as_0;
  bool takes_none;    // `none` may stand for an operand or a result that its op can do without.
  bool takes_scalars; // Its operands may be scalars, and its regions are on scalars.
} front_end;

// tables.c
extern const front_end *const front_ends[]; // Ends with NULL.
// The definition of a source op, made when first asked for; NULL if the name has no front end's
// prefix. Its `row` is the `source_op`, or NULL if the op is not supported. A syntax may put
// another op's in `state->def`, as `torch.operator "onnx.Add"` does.
const ir_op_def *source_def(ir_context *ctx, const char *name);

// The op that is being lowered.
struct lowering {
  importer *im; // For `require`, which makes the run-time checks.
  rewriter *rw;
  ir_context *ctx;
  arena *scratch; // Restored after each op.
  const ir_op *op;
  const void *row; // The `row` of its `source_op`.
  // The lowered operands: signless tensors, with tuples flattened and tokens left out. NULL stands
  // for `none`. Their types may say more of a shape than the text does, never less.
  ir_values operands;
  ir_types types; // Of the results, likewise.
  // One for each of `types`, to be set. Each needs that element type and rank; its extents are
  // checked against the type, at run time if need be.
  ir_values results;
  ir_types written_operands, written_results; // Flattened, but with their signs.
  bool failed;
  struct translator *translator;
};

// attrs.c

// Reports "'op.name' ...", unless the op has failed already. Returns KILN_REFUSED.
kiln_status source_error(lowering *l, const char *format, ...) PRINTF_LIKE(2, 3);
#define SOURCE_CHECK(l)                                                                            \
  do {                                                                                             \
    if ((l)->failed) return KILN_REFUSED;                                                          \
  } while (0)
#define SOURCE_REQUIRE(l, condition, ...)                                                          \
  do {                                                                                             \
    if ((l)->failed || !(condition)) return source_error((l), __VA_ARGS__);                        \
  } while (0)

// NULL past the end, as for an optional operand that is left out.
static inline ir_value *source_operand(const lowering *l, size_t i) {
  return i < l->operands.count ? l->operands.at[i] : NULL;
}
// Whether an operand or result has `uiN` or `i1` elements, which compare and extend alike.
bool source_unsigned(const lowering *l, size_t operand);
bool source_unsigned_result(const lowering *l, size_t result);

#define SOURCE_NEEDED INT64_MIN // As a default: the attribute must be there.
// An integer or a boolean.
int64_t source_int(lowering *l, const char *name, int64_t otherwise);
double source_float(lowering *l, const char *name, double otherwise);
// A string; with a NULL default it must be there.
const char *source_string(lowering *l, const char *name, const char *otherwise);
// The position of a string, or of an enumeration's case (`#stablehlo<comparison_direction GE>`),
// among `choices`, which have spaces between them.
int64_t source_choice(lowering *l, const char *name, const char *choices, int64_t otherwise);
// Whether an attribute, which may be NULL, is that string or case.
bool source_is_choice(const ir_attr *attr, const char *choice);
// A list in any spelling (`array<i64: 1>`, `[1]`, `dense<1>`), free to change. Empty if it is
// absent.
int_span source_ints(lowering *l, const char *name);
// The same for rows of this length, which may be ANY_COUNT, one after another. They may also be
// written so.
int_span source_table(lowering *l, const char *name, size_t columns);
// As `source_ints`, but there must be `count` of them; an absent or empty list repeats `otherwise`.
int_span source_ints_of(lowering *l, const char *name, size_t count, int64_t otherwise);
// A dense attribute, made signless; NULL if it is absent.
const ir_attr *source_dense(lowering *l, const char *name);
// Checks that `axis` is a dimension of `rank`; a negative one counts from the end.
size_t source_axis(lowering *l, int64_t axis, size_t rank);
// The same for each, and that none comes twice. Empty on failure.
int_span source_axes(lowering *l, int_span axes, size_t rank);
// Checks that the values, but for NULL ones, have one element type.
void source_same_elements(lowering *l, ir_values values);

// sizes.c. Small tensors are read through the ops that compute them, so shape arithmetic is done on
// `index` values and leaves no tensor op behind. What cannot be read so is extracted at run time.

// The elements of an integer tensor, which must have a static shape. Each is a constant where that
// can be known, and equal sizes have equal forms. Empty on failure.
syms source_sizes(lowering *l, ir_value *tensor);
// The same for an operand, whose elements may be unsigned.
syms source_operand_sizes(lowering *l, size_t operand);
// Whether they are all constants, and which.
bool source_constant_sizes(lowering *l, ir_value *tensor, int_span *out);
// The one element of a tensor of any type: an `arith.constant` where that can be known.
ir_value *source_scalar(lowering *l, ir_value *tensor);
// A signed scalar as a size, but one that need not be a size: it wraps as its type does.
const sym *source_exact_integer(lowering *l, ir_value *integer);
// The reverse of `source_sizes`: a tensor of this static type and these elements.
ir_value *source_tensor_of_sizes(lowering *l, syms sizes, const ir_type *type);

// broadcast.c. An extent that is 1 only at run time broadcasts too, at the cost of a branch. Sizes
// that are provably equal cost nothing.

// Whether `size` is what `part` has been broadcast to.
bool source_absorbs(lowering *l, const sym *size, const sym *part);
// The shape that two broadcast to.
syms source_common_shape(lowering *l, syms a, syms b);
// `value`, lined up with the end of `shape`, with each extent either that of `shape` or 1 in its
// type. It keeps its rank.
ir_value *source_stretch(lowering *l, ir_value *value, syms shape);

// lower.c

// How many values a type stands for: a tuple as many as its members do, a token none.
size_t source_leaf_count(const ir_type *type);
// The lowered types of a region's arguments.
ir_types source_region_types(lowering *l, size_t region);
// Lowers the ops of a region at the insertion point, and gives what its terminator passes on. The
// arguments are cast to the region's types. May be called more than once for a region.
kiln_status source_inline_region(lowering *l, size_t region, ir_values args, ir_values *yielded);
// The same for a region on tensors of one element, such as a reduction's, but from scalars to
// scalars and with only scalar ops, so that it can be the body of a `linalg.generic`.
kiln_status source_inline_scalars(lowering *l, size_t region, ir_values args, ir_values *yielded);
// What a tensor of the text has become, once the op that makes it is lowered.
ir_value *source_lowered(lowering *l, ir_value *written);
// `value` as exactly this type, as a loop or a branch needs it. Fails if it cannot be one.
ir_value *source_cast(lowering *l, ir_value *value, const ir_type *type);
