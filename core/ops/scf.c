// scf.c: structured control flow. In memory every region that has ops ends with its terminator,
// which the text may leave out when it passes nothing on. A terminator checks only its place; what
// it passes on is a rule of the op around it.
#include "core/ops/scf.h"

#include "core/ops/linalg.h"
#include "core/ops/rules.h"

static void ensure_terminator(parser *p, const ir_op_state *state, ir_block *block,
                              ir_op_kind kind) {
  if (parse_failed(p) || ir_has_trait(block->last, IR_TRAIT_TERMINATOR)) return;
  ir_block_insert(block, NULL,
                  ir_op_create(parse_context(p), &(ir_op_state){kind, .loc = state->loc}));
}

// `(%arg = %init, ...)`. Appends to `*args` and to the operands, and returns the inits.
static ir_values parse_carried(parser *p, ir_op_state *state, parse_args *args) {
  ir_values inits = {0};
  parse_expect(p, "(");
  for (size_t i = 0; parse_more(p, i, ")"); i++) {
    parse_arg arg = parse_arg_name(p);
    parse_expect(p, "=");
    ir_value *init = parse_value(p);
    arg.type = init->type;
    VEC_PUSH(parse_memory(p), *args, arg);
    VEC_PUSH(parse_memory(p), inits, init);
  }
  VEC_APPEND(parse_memory(p), state->operands, inits);
  return inits;
}

static void print_carried(printer *p, ir_values args, ir_values inits) {
  for (size_t i = 0; i < inits.count; i++)
    print(p, i ? ", %v = %v" : "(%v = %v", args.at[i], inits.at[i]);
  print(p, ")");
}

// `KEYWORD(%arg = %init) -> (type)`, if it is there. Returns how many values the loop carries.
static size_t parse_loop_results(parser *p, ir_op_state *state, const char *keyword,
                                 parse_args *args) {
  if (!parse_accept(p, keyword)) return 0;
  ir_values inits = parse_carried(p, state, args);
  parse_expect(p, "->");
  state->types = parse_result_types(p);
  parse_check_types(p, inits, state->types);
  return inits.count;
}

static void print_loop_results(printer *p, const ir_op *op, const char *keyword) {
  if (!op->results.count) return;
  print(p, " %s", keyword);
  print_carried(p, loop_carried(op), loop_inits(op));
  print(p, " -> (%Y)", op->results);
}

static void print_body(printer *p, const ir_block *block) {
  print(p, " ");
  print_region(p, block, PRINT_OMIT_EMPTY_TERMINATOR);
}

// That a loop has `ivs` induction variables of this type, and carries its last operands.
static kiln_status verify_loop_values(ir_context *ctx, const ir_op *op, size_t ivs,
                                      const ir_type *iv_type, ir_values inits) {
  ir_types carried = ir_value_types(ctx, inits), args = {0};
  for (size_t i = 0; i < ivs; i++) VEC_PUSH(ctx->scratch, args, iv_type);
  VEC_APPEND(ctx->scratch, args, carried);
  TRY(rule_types(ctx, op, "results", op->results, carried));
  return rule_types(ctx, op, "block arguments", ir_body(op)->args, args);
}

static kiln_status verify_yields(ir_context *ctx, const ir_op *op, size_t region, ir_values to) {
  TRY(rule_ends_with(ctx, op, region, IR_SCF_YIELD));
  const ir_op *yield = op->regions.at[region]->last;
  return rule_types(ctx, yield, "operands", yield->operands, ir_value_types(ctx, to));
}

static const char *const before_bound[LOOP_BOUNDS] = {"=", "to", "step"};

static void parse_for(parser *p, ir_op_state *state) {
  if (parse_accept(p, "unsigned"))
    parse_add_attr(p, state, "unsignedCmp", ir_attr_unit(parse_context(p)));
  parse_args args = {0};
  VEC_PUSH(parse_memory(p), args, parse_arg_name(p));
  for (size_t i = 0; i < LOOP_BOUNDS; i++) {
    parse_expect(p, before_bound[i]);
    VEC_PUSH(parse_memory(p), state->operands, parse_value(p));
  }
  parse_loop_results(p, state, "iter_args", &args);
  if (parse_accept(p, ":")) args.at[0].type = parse_type(p);
  for (size_t i = 0; i < LOOP_BOUNDS; i++)
    parse_check_type(p, state->operands.at[i], args.at[0].type);
  ensure_terminator(p, state, parse_region(p, state, args), IR_SCF_YIELD);
  parse_attr_dict(p, state);
}

static void print_for(printer *p, const ir_op *op) {
  const ir_value *iv = ir_body(op)->args.at[0];
  print(p, " %v = %v to %v step %v", iv, ir_operand(op, 0), ir_operand(op, 1), ir_operand(op, 2));
  print_loop_results(p, op, "iter_args");
  if (!ir_is_index(iv->type)) print(p, " : %t", iv->type);
  print_body(p, ir_body(op));
  print_attr_dict(p, op, "");
}

static kiln_status verify_for(ir_context *ctx, const ir_op *op) {
  if (op->operands.count < LOOP_BOUNDS) return rule_error(ctx, op, "needs two bounds and a step");
  if (ir_op_attr(op, "unsignedCmp"))
    return rule_error(ctx, op, "with unsigned bounds is not supported");
  const ir_type *type = ir_operand(op, 0)->type;
  if (!ir_is_scalar(type) || ir_holds_floats(type))
    return rule_error(ctx, op, "must count with integers or indices, not %s",
                      text_of_type(ctx, type));
  TRY(rule_all_of_type(ctx, op, "bounds and a step", SPAN_PART(op->operands, 0, LOOP_BOUNDS),
                       type));
  TRY(verify_loop_values(ctx, op, 1, type,
                         SPAN_PART(op->operands, LOOP_BOUNDS, op->operands.count - LOOP_BOUNDS)));
  return verify_yields(ctx, op, 0, op->results);
}

const char *const forall_lists[] = {"staticLowerBound", "staticUpperBound", "staticStep"};
// What `in (...)` leaves out.
static int64_t forall_default(size_t list) { return list == FORALL_STEP; }

static void parse_forall(parser *p, ir_op_state *state) {
  parse_args args = {0};
  parse_expect(p, "(");
  for (size_t i = 0; parse_more(p, i, ")"); i++) VEC_PUSH(parse_memory(p), args, parse_arg_name(p));

  int64_t segments[FORALL_OUTS + 1];
  bool normalized = parse_accept(p, "in");
  for (size_t list = 0; list < LOOP_BOUNDS; list++) {
    size_t before = state->operands.count;
    int_span statics = {0};
    if (!normalized) parse_expect(p, before_bound[list]);
    if (!normalized || list == FORALL_UPPER)
      statics = parse_mixed(p, "(", ")", &state->operands);
    else
      while (statics.count < args.count) VEC_PUSH(parse_memory(p), statics, forall_default(list));
    parse_add_attr(p, state, forall_lists[list], ir_attr_ints(parse_context(p), 64, statics));
    segments[list] = (int64_t)(state->operands.count - before);
  }
  segments[FORALL_OUTS] = (int64_t)parse_loop_results(p, state, "shared_outs", &args);
  ensure_terminator(p, state, parse_region(p, state, args), IR_SCF_IN_PARALLEL);
  parse_attr_dict(p, state);
  parse_add_segments(p, state, (int_span){segments, COUNT_OF(segments)});
}

static bool forall_has_default(const ir_op *op, size_t list) {
  int_span statics = ir_op_ints(op, forall_lists[list]);
  for (size_t i = 0; i < statics.count; i++)
    if (statics.at[i] != forall_default(list)) return false;
  return true;
}

static void print_forall(printer *p, const ir_op *op) {
  bool normalized = forall_has_default(op, FORALL_LOWER) && forall_has_default(op, FORALL_STEP);
  print(p, " (%V)", loop_ivs(op));
  for (size_t list = 0; list < LOOP_BOUNDS; list++) {
    if (normalized && list != FORALL_UPPER) continue;
    print(p, " %s ", normalized ? "in" : before_bound[list]);
    print_mixed(p, "(", ")", ir_op_ints(op, forall_lists[list]), ir_op_segment(op, list));
  }
  print_loop_results(p, op, "shared_outs");
  print_body(p, ir_body(op));
  print_attr_dict(p, op, "staticLowerBound staticUpperBound staticStep " IR_SEGMENTS);
}

static kiln_status verify_forall_list(ir_context *ctx, const ir_op *op, size_t list) {
  TRY(rule_attr(ctx, op, forall_lists[list], IR_ATTR_INTS));
  int_span statics = ir_op_ints(op, forall_lists[list]);
  if (statics.count != ir_op_ints(op, forall_lists[0]).count)
    return rule_error(ctx, op, "needs two bounds and a step for each induction variable");
  for (size_t i = 0; list == FORALL_STEP && i < statics.count; i++)
    if (statics.at[i] != IR_DYNAMIC && statics.at[i] <= 0)
      return rule_error(ctx, op, "needs positive steps, not %" PRId64, statics.at[i]);
  if (ir_dynamic_count(statics) != ir_op_segment(op, list).count)
    return rule_error(ctx, op, "needs an operand for each dynamic entry of '%s'",
                      forall_lists[list]);
  return rule_all_of_type(ctx, op, "bounds and steps", ir_op_segment(op, list), ir_type_index(ctx));
}

static kiln_status verify_forall(ir_context *ctx, const ir_op *op) {
  TRY(rule_segments(ctx, op, FORALL_OUTS + 1));
  for (size_t list = 0; list < LOOP_BOUNDS; list++) TRY(verify_forall_list(ctx, op, list));
  size_t ivs = ir_op_ints(op, forall_lists[0]).count;
  ir_values outs = ir_op_segment(op, FORALL_OUTS);
  if (!ivs) return rule_error(ctx, op, "needs at least one induction variable");
  if (ivs > MAX_LOOPS)
    return rule_error(ctx, op, "has more than %d induction variables", MAX_LOOPS);
  for (size_t i = 0; i < outs.count; i++)
    if (!ir_is_tensor(outs.at[i]->type))
      return rule_error(ctx, op, "can share only tensors, not %s",
                        text_of_type(ctx, outs.at[i]->type));
  TRY(verify_loop_values(ctx, op, ivs, ir_type_index(ctx), outs));
  return rule_ends_with(ctx, op, 0, IR_SCF_IN_PARALLEL);
}

static void parse_in_parallel(parser *p, ir_op_state *state) {
  parse_region(p, state, (parse_args){0});
  parse_attr_dict(p, state);
}

static void print_in_parallel(printer *p, const ir_op *op) {
  print_body(p, ir_body(op));
  print_attr_dict(p, op, "");
}

static kiln_status verify_in_parallel(ir_context *ctx, const ir_op *op) {
  if (!ir_is(ir_parent(op), IR_SCF_FORALL)) return rule_error(ctx, op, "must end an 'scf.forall'");
  TRY(rule_counts(ctx, op, 0, 0));
  TRY(rule_types(ctx, op, "block arguments", ir_body(op)->args, (ir_types){0}));
  IR_FOR_OPS (insert, ir_body(op)) {
    if (!ir_is(insert, IR_TENSOR_PARALLEL_INSERT_SLICE))
      return rule_error(ctx, insert, "cannot be in '%s'", op->def->name);
    if (slice_whole(insert)->block != op->block)
      return rule_error(ctx, insert, "must write to one of its loop's shared_outs");
  }
  return KILN_OK;
}

static void parse_if(parser *p, ir_op_state *state) {
  VEC_PUSH(parse_memory(p), state->operands, parse_value(p));
  if (parse_accept(p, "->")) state->types = parse_result_types(p);
  do ensure_terminator(p, state, parse_region(p, state, (parse_args){0}), IR_SCF_YIELD);
  while (state->regions.count == 1 && parse_accept(p, "else"));
  parse_attr_dict(p, state);
}

static void print_if(printer *p, const ir_op *op) {
  print(p, " %V", op->operands);
  if (op->results.count) print(p, " -> (%Y)", op->results);
  print_body(p, ir_body(op));
  if (op->regions.at[1]->first) {
    print(p, " else");
    print_body(p, op->regions.at[1]);
  }
  print_attr_dict(p, op, "");
}

static kiln_status verify_if(ir_context *ctx, const ir_op *op) {
  TRY(rule_counts(ctx, op, 1, ANY_COUNT));
  TRY(rule_all_of_type(ctx, op, "a condition", op->operands, ir_type_int(ctx, 1)));
  for (size_t i = 0; i < op->regions.count; i++)
    TRY(rule_types(ctx, op, "block arguments", op->regions.at[i]->args, (ir_types){0}));
  TRY(verify_yields(ctx, op, 0, op->results));
  if (op->regions.at[1]->first) return verify_yields(ctx, op, 1, op->results);
  return op->results.count ? rule_error(ctx, op, "with results needs an 'else' region") : KILN_OK;
}

static void parse_while(parser *p, ir_op_state *state) {
  parse_args args = {0};
  if (parse_peek(p, "(")) parse_carried(p, state, &args);
  parse_expect(p, ":");
  parse_signature(p, state);
  parse_region(p, state, args);
  parse_expect(p, "do");
  parse_region(p, state, (parse_args){0});
  parse_attr_dict_with_keyword(p, state);
}

static void print_while(printer *p, const ir_op *op) {
  if (op->operands.count) {
    print(p, " ");
    print_carried(p, ir_body(op)->args, op->operands);
  }
  print_signature(p, op);
  print(p, " ");
  print_region(p, ir_body(op), 0);
  print(p, " do ");
  print_region(p, op->regions.at[1], PRINT_BLOCK_ARGS);
  print_attr_dict_with_keyword(p, op, "");
}

static kiln_status verify_while(ir_context *ctx, const ir_op *op) {
  ir_types results = ir_value_types(ctx, op->results);
  TRY(rule_types(ctx, op, "block arguments", ir_body(op)->args, ir_value_types(ctx, op->operands)));
  TRY(rule_types(ctx, op, "arguments after 'do'", op->regions.at[1]->args, results));
  TRY(rule_ends_with(ctx, op, 0, IR_SCF_CONDITION));
  const ir_op *condition = ir_body(op)->last;
  TRY(rule_types(ctx, condition, "forwarded values",
                 SPAN_PART(condition->operands, 1, condition->operands.count - 1), results));
  return verify_yields(ctx, op, 1, op->operands);
}

static void parse_condition(parser *p, ir_op_state *state) {
  parse_expect(p, "(");
  VEC_PUSH(parse_memory(p), state->operands, parse_value(p));
  parse_expect(p, ")");
  forwarding_syntax.parse(p, state);
}

static void print_condition(printer *p, const ir_op *op) {
  ir_values forwarded = SPAN_PART(op->operands, 1, op->operands.count - 1);
  print(p, "(%v)", ir_operand(op, 0));
  print_attr_dict(p, op, "");
  if (forwarded.count) print(p, " %V : %Y", forwarded, forwarded);
}

static kiln_status verify_condition(ir_context *ctx, const ir_op *op) {
  if (!ir_is(ir_parent(op), IR_SCF_WHILE)) return rule_error(ctx, op, "must be in an 'scf.while'");
  if (!op->operands.count || ir_operand(op, 0)->type != ir_type_int(ctx, 1))
    return rule_error(ctx, op, "needs a condition of type i1");
  return rule_counts(ctx, op, ANY_COUNT, 0);
}

static kiln_status verify_yield(ir_context *ctx, const ir_op *op) {
  const ir_op *parent = ir_parent(op);
  if (!ir_is(parent, IR_SCF_FOR) && !ir_is(parent, IR_SCF_IF) && !ir_is(parent, IR_SCF_WHILE))
    return rule_error(ctx, op, "must be in an 'scf.for', 'scf.if' or 'scf.while'");
  return rule_counts(ctx, op, ANY_COUNT, 0);
}

#define SYNTAX(name) &(const op_syntax){.parse = parse_##name, .print = print_##name}

static const ir_op_def ops[] = {
    {"scf.for", IR_SCF_FOR, IR_TRAIT_LOOP, .regions = 1, SYNTAX(for), verify_for},
    {"scf.forall", IR_SCF_FORALL, IR_TRAIT_LOOP, .regions = 1, SYNTAX(forall), verify_forall},
    {"scf.forall.in_parallel", IR_SCF_IN_PARALLEL, IR_TRAIT_TERMINATOR, .regions = 1,
     SYNTAX(in_parallel), verify_in_parallel},
    {"scf.if", IR_SCF_IF, .regions = 2, SYNTAX(if), verify_if},
    {"scf.while", IR_SCF_WHILE, .regions = 2, SYNTAX(while), verify_while},
    {"scf.condition", IR_SCF_CONDITION, IR_TRAIT_TERMINATOR, .syntax = SYNTAX(condition), verify_condition},
    {"scf.yield", IR_SCF_YIELD, IR_TRAIT_TERMINATOR, .syntax = &forwarding_syntax, verify_yield},
    {0},
};

static const ir_op_alias aliases[] = {
    {"scf.foreach_thread", "scf.forall"},
    {"scf.foreach_thread.perform_concurrently", "scf.forall.in_parallel"},
    {0},
};

const ir_dialect scf_dialect = {ops, aliases};
