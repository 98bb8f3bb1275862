// rules.h: the verifier rules and bits of syntax that the tables of control flow, modules and
// other projects' ops share. Each rule reports at the op and trusts nothing about it.
#pragma once

#include "core/text/syntax.h"
#include "core/text/text.h"

// Reports "'op.name' ..." and has the value KILN_REFUSED.
#define rule_error(ctx, op, format, ...)                                                           \
  diag_error((ctx)->diag, (op)->loc, "'%s' " format, (op)->def->name, ##__VA_ARGS__)

#define ANY_COUNT SIZE_MAX
// `what` is a plural.
kiln_status rule_count(ir_context *ctx, const ir_op *op, const char *what, size_t found,
                       size_t wanted);
kiln_status rule_counts(ir_context *ctx, const ir_op *op, size_t operands, size_t results);
kiln_status rule_attr(ir_context *ctx, const ir_op *op, const char *name, ir_attr_kind kind);
kiln_status rule_optional_attr(ir_context *ctx, const ir_op *op, const char *name,
                               ir_attr_kind kind);
// An integer attribute that is not negative.
kiln_status rule_natural_attr(ir_context *ctx, const ir_op *op, const char *name);
// A number, or a dense constant that is a tensor.
kiln_status rule_constant_attr(ir_context *ctx, const ir_op *op, const char *name);
// That `operandSegmentSizes` has this many groups.
kiln_status rule_segments(ir_context *ctx, const ir_op *op, size_t count);
// `what` names the values in the message, in the plural: "operands".
kiln_status rule_types(ir_context *ctx, const ir_op *op, const char *what, ir_values values,
                       ir_types types);
kiln_status rule_all_of_type(ir_context *ctx, const ir_op *op, const char *what, ir_values values,
                             const ir_type *type);
kiln_status rule_ends_with(ir_context *ctx, const ir_op *op, size_t region, ir_op_kind terminator);
// A name and a valid visibility, directly in an op that holds symbols.
kiln_status rule_symbol(ir_context *ctx, const ir_op *op);
// An op such as a module: no operands, results, arguments or terminator, and no name twice.
kiln_status rule_symbol_table(ir_context *ctx, const ir_op *op);

// `{...} %a, %b : type, type`, each part optional.
extern const op_syntax forwarding_syntax;
// `%a, %b : type, type`, if it is there.
void parse_typed_operands(parser *p, ir_op_state *state);
// `keyword(%a, %b : t, t)`, if it is there. Returns the number of operands.
size_t parse_operand_group(parser *p, ir_op_state *state, const char *keyword);
void parse_result_type(parser *p, ir_op_state *state);
void parse_add_segments(parser *p, ir_op_state *state, int_span sizes);
// `public`, `private` or `nested`, if it is there.
void parse_visibility(parser *p, ir_op_state *state);
// `@name` as `sym_name`, and as a reference to another op.
void parse_symbol_name(parser *p, ir_op_state *state);
void parse_symbol_use(parser *p, ir_op_state *state, const char *attr_name);
// `attributes {...}`, if it is there.
void parse_attr_dict_with_keyword(parser *p, ir_op_state *state);

// A table entry for an op that kiln reads in custom form, and writes only in generic form.
#define FOREIGN_OP(op_name, op_traits, op_parse, op_verify)                                        \
  {.name = (op_name),                                                                              \
   .traits = IR_TRAIT_GENERIC_FORM | (op_traits),                                                  \
   .regions = ((op_traits) & IR_TRAIT_ISOLATED) != 0,                                              \
   .syntax = &(const op_syntax){.parse = (op_parse)},                                              \
   .verify = (op_verify)}
